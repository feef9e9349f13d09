//! Any of the learners that have a target.

use boscage::learner::BoostLearner;
use boscage::{
    ClassWeights, Error, Examples, Folds, Learner, Monotone, NamedMetric, Runner, Scores, Trainer,
    Training,
};

#[expect(clippy::large_enum_variant, reason = "a run makes one")]
pub(crate) enum Supervised {
    Forest(Learner),
    Boost(BoostLearner),
}

/// Runs an expression on the learner inside, on the threads of a runner.
macro_rules! on {
    ($supervised:expr, $runner:expr, $learner:ident => $body:expr) => {
        match $supervised {
            Supervised::Forest(learner) => {
                let $learner = learner.clone().runner($runner);
                $body
            }
            Supervised::Boost(learner) => {
                let $learner = learner.clone().runner($runner);
                $body
            }
        }
    };
}

impl Supervised {
    pub(crate) fn train(&self, examples: &Examples<'_>, runner: Runner) -> Result<Training, Error> {
        on!(self, runner, learner => learner.train(examples))
    }

    pub(crate) fn cross_validate(
        &self,
        examples: &Examples<'_>,
        folds: &Folds<'_>,
        metrics: &[NamedMetric],
        runner: Runner,
    ) -> Result<Scores, Error> {
        on!(self, runner, learner => learner.cross_validate(examples, folds, metrics))
    }

    /// Whether it chooses some of its settings.
    pub(crate) fn is_tuned(&self) -> bool {
        !matches!(self, Self::Forest(learner) if !learner.tune)
    }

    /// The number of trees, if it is known before training.
    pub(crate) fn n_trees(&self) -> Option<usize> {
        match self {
            Self::Forest(learner) => Some(learner.forest.n_trees),
            Self::Boost(_) => None,
        }
    }

    pub(crate) fn describe(&self) -> String {
        match self {
            Self::Forest(learner) => learner.describe(learner.forest.n_trees),
            Self::Boost(_) => "Gradient boosting".into(),
        }
    }

    /// The settings that are given by the names of columns and of classes.
    pub(super) fn named_settings(&mut self) -> (&mut Vec<Monotone>, &mut ClassWeights) {
        match self {
            Self::Forest(learner) => (&mut learner.monotone, &mut learner.class_weights),
            Self::Boost(learner) => (&mut learner.given.monotone, &mut learner.class_weights),
        }
    }
}
