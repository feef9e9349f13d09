//! The recipe of a causal forest.

use boscage::data::words::counted;
use boscage::data::{Dataset, Target};
use boscage::ensemble::ForestParams;
use boscage::split::{BinarySplitter, SplitOptions};
use boscage::tree::TreeLimits;
use boscage::{
    Error, Examples, Fitted, Kind, MaxFeatures, Runner, Trainer, TrainingJob, TrainingOptions,
};
use serde::{Deserialize, Serialize};

use crate::Effect;
use crate::centring::{Centred, columns};
use crate::honesty::{HalfSamples, honest_forest};
use crate::moments::Moments;
use crate::splitting::Heterogeneity;

/// The settings of a causal forest, whose defaults are grf's. Its examples have two targets: the
/// outcome, and [then](Examples::with_target) the treatment. Their groups are clusters.
///
/// # Method
/// 1. Honest regression forests of a quarter as many trees centre outcome and treatment out of bag.
/// 2. Each pair of trees shares half of the rows. A tree splits on half of those, by each row's
///    influence on its node's effect.
/// 3. The other half fill the leaves with four means. A row's effect is the slope that their
///    averages over the trees give.
/// 4. Its variance is that between pairs of trees, less what the variance within pairs explains.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(default)]
pub struct CausalForest {
    /// The number of trees, the limits on their size, and the seed: 2,000 trees. `min_leaf`, which
    /// is 5, counts a child's rows on each side of its parent's mean treatment.
    pub forest: ForestParams,
    /// How many features are tried at each node. By default it is 20 more than their square root.
    pub max_features: Option<MaxFeatures>,
    /// The threads, and who watches the work. It never changes the model.
    #[serde(skip)]
    pub runner: Runner,
}

impl Default for CausalForest {
    fn default() -> Self {
        let limits = TreeLimits { min_leaf: 5, ..TreeLimits::default() };
        let forest = ForestParams { n_trees: 2000, limits, ..ForestParams::default() };
        Self { forest, max_features: None, runner: Runner::new() }
    }
}

impl CausalForest {
    pub(crate) fn features_of(&self, data: &Dataset) -> MaxFeatures {
        let n_features = data.schema().first_word().max(1);
        self.max_features.unwrap_or(MaxFeatures::Count(n_features.min(n_features.isqrt() + 20)))
    }
}

impl Kind for CausalForest {
    const KIND: &str = "causal forest";
}

impl Trainer for CausalForest {
    fn grow(&self, job: &TrainingJob<'_>) -> Result<Fitted, Error> {
        columns(&job.rows)?;
        let centred = Centred::of(job.data()?, self, job.runner)?;
        let target = Target::Values(vec![centred.outcomes.clone(), centred.treatments.clone()]);
        let data = job.data()?.with_target(target)?;

        let heterogeneity = Heterogeneity { min_rows: self.forest.limits.min_leaf };
        let options = SplitOptions::for_forest(self.features_of(&data));
        let splitter = BinarySplitter::with_response(&data, heterogeneity, heterogeneity, options)?;
        // The criterion counts the rows, which spares the splitter a count of its own.
        let limits = TreeLimits { min_leaf: 1, ..self.forest.limits };
        let forest = honest_forest(
            &ForestParams { limits, ..self.forest.clone() },
            &splitter,
            &Moments,
            job.runner,
        )?;
        let fitted = Fitted::new(forest).head(Effect {});
        Ok(centred
            .into_auxiliary()
            .fold(fitted, |fitted, (name, values)| fitted.auxiliary(name, values)))
    }

    fn options(&self) -> TrainingOptions {
        let (seed, runner) = (self.forest.seed, self.runner.clone());
        TrainingOptions { seed, runner, ..TrainingOptions::bagged(HalfSamples { seed }) }
    }

    fn check_examples(&self, examples: &Examples<'_>) -> Result<(), Error> {
        self.forest.check()?;
        examples.check_numbers(1, "a treatment within ±1e50", |treatment| treatment.abs() <= 1e50)
    }

    fn describe(&self, n_trees: usize) -> String {
        format!("Causal forest of {}", counted(n_trees, "tree"))
    }
}
