//! Three learners that become models from outside boscage.

mod honest;
mod models;

use boscage::ensemble::ForestParams;
use boscage::sample::Bootstrap;
use boscage::split::RowSplitter;
use boscage::tree::{ClassShares, ProbabilityLeaves};
use boscage::{Error, Fitted, Kind, Kinds, Trainer, TrainingJob, TrainingOptions};
use boscage_examples::{adaboost, oblique};
use honest::HonestForest;
use serde::{Deserialize, Serialize};

/// What opens their files.
fn kinds() -> Kinds {
    let kinds = Kinds::default().forest::<oblique::Line, ProbabilityLeaves>();
    kinds.trainer::<HonestForest>().trainer::<AdaBoost>().trainer::<ObliqueForest>()
}

#[derive(Clone, Debug, Serialize, Deserialize)]
struct AdaBoost {
    n_rounds: usize,
}

impl Kind for AdaBoost {
    const KIND: &str = "downstream/AdaBoost";
}

impl Trainer for AdaBoost {
    fn grow(&self, job: &TrainingJob<'_>) -> Result<Fitted, Error> {
        Ok(Fitted::new(adaboost::adaboost(job.data()?, self.n_rounds)?))
    }
}

#[derive(Clone, Debug, Serialize, Deserialize)]
struct ObliqueForest {
    forest: ForestParams,
    n_tries: usize,
}

impl Kind for ObliqueForest {
    const KIND: &str = "downstream/oblique forest";
}

impl Trainer for ObliqueForest {
    fn grow(&self, job: &TrainingJob<'_>) -> Result<Fitted, Error> {
        let splitter = RowSplitter::new(job.data()?, oblique::Oblique { n_tries: self.n_tries });
        Ok(Fitted::new(self.forest.fit(
            &Bootstrap::default(),
            &splitter,
            &ClassShares,
            job.runner,
        )?))
    }

    fn options(&self) -> TrainingOptions {
        TrainingOptions::bagged(Bootstrap::default())
    }
}
