//! The recipe of a survival forest.

use boscage::data::SettingError;
use boscage::data::words::counted;
use boscage::ensemble::ForestParams;
use boscage::split::{BinarySplitter, SplitOptions};
use boscage::tree::TreeLimits;
use boscage::{
    ColumnKind, Error, Examples, Fitted, Kind, MaxFeatures, Runner, Sampling, Size, Trainer,
    TrainingJob, TrainingOptions,
};
use serde::{Deserialize, Serialize};

use crate::leaves::NelsonAalen;
use crate::{LogRank, Survival, Times};

/// The settings of a survival forest. Its examples have two targets: the time, and
/// [then](Examples::with_target) whether it ended in the event.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(default)]
pub struct SurvivalForest {
    /// The number of trees, the limits on their size, and the seed: 100 trees, with leaves of 15 rows.
    pub forest: ForestParams,
    /// How each tree's rows are drawn: a bootstrap.
    pub sampling: Sampling,
    /// How many features are tried at each node: the square root.
    pub max_features: MaxFeatures,
    /// Whether training scores the rows out of bag.
    pub out_of_bag: bool,
    /// The threads, and who watches the work. It never changes the model.
    #[serde(skip)]
    pub runner: Runner,
}

impl Default for SurvivalForest {
    fn default() -> Self {
        let limits = TreeLimits { min_leaf: 15, ..TreeLimits::default() };
        Self {
            forest: ForestParams { limits, ..ForestParams::default() },
            sampling: Sampling::Bootstrap(Size::default()),
            max_features: MaxFeatures::Sqrt,
            out_of_bag: true,
            runner: Runner::new(),
        }
    }
}

impl Kind for SurvivalForest {
    const KIND: &str = "survival forest";
}

impl Trainer for SurvivalForest {
    fn grow(&self, job: &TrainingJob<'_>) -> Result<Fitted, Error> {
        let times = Times::of(&job.rows)?;
        let options = SplitOptions::for_forest(self.max_features);
        let splitter =
            BinarySplitter::with_response(job.data()?, LogRank(&times), LogRank(&times), options)?;
        let forest = self.forest.fit(
            &self.sampling.sampler(),
            &splitter,
            &NelsonAalen::new(&times),
            job.runner,
        )?;
        Ok(Fitted::new(forest).head(Survival { times: times.distinct.clone() }))
    }

    fn options(&self) -> TrainingOptions {
        TrainingOptions {
            sampler: (self.sampling != Sampling::AllRows).then(|| self.sampling.sampler()),
            skip_out_of_bag: !self.out_of_bag,
            seed: self.forest.seed,
            runner: self.runner.clone(),
            ..TrainingOptions::default()
        }
    }

    fn check_examples(&self, examples: &Examples<'_>) -> Result<(), Error> {
        self.forest.check()?;
        if examples.targets()[0].output().kind == ColumnKind::Time {
            let needs = "the time that passed, and not a date; subtract each row's start";
            return Err(SettingError::needs("a survival forest", needs).into());
        }
        examples.check_numbers(0, "a time that is not negative", |time| time >= 0.0)?;
        let expected =
            "1 for an event or 0 for a censored time, unless the positive label is named";
        examples.check_numbers(1, expected, |event| event == 0.0 || event == 1.0)
    }

    fn describe(&self, n_trees: usize) -> String {
        format!("Survival forest of {}", counted(n_trees, "tree"))
    }
}
