//! Any of the learners that have a target.

use boscage::learner::BoostLearner;
use boscage::{
    ClassWeights, Error, Examples, Folds, Kind, Learner, Monotone, NamedMetric, Runner, Scores,
    Trainer, Training,
};
use boscage_causal::CausalForest;
use boscage_survival::SurvivalForest;

#[expect(clippy::large_enum_variant, reason = "a run makes one")]
pub(crate) enum Supervised {
    Forest(Learner),
    Boost(BoostLearner),
    Survival(SurvivalForest),
    Causal(CausalForest),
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
            Supervised::Survival(learner) => {
                let $learner = SurvivalForest { runner: $runner, ..learner.clone() };
                $body
            }
            Supervised::Causal(learner) => {
                let $learner = CausalForest { runner: $runner, ..learner.clone() };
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
        matches!(self, Self::Boost(_) | Self::Forest(Learner { tune: true, .. }))
    }

    /// The number of trees, if it is known before training.
    pub(crate) fn n_trees(&self) -> Option<usize> {
        match self {
            Self::Forest(learner) => Some(learner.forest.n_trees),
            Self::Boost(_) => None,
            Self::Survival(learner) => Some(learner.forest.n_trees),
            Self::Causal(learner) => Some(learner.forest.n_trees),
        }
    }

    pub(crate) fn describe(&self) -> String {
        let of = |n_trees| on!(self, Runner::new(), learner => learner.describe(n_trees));
        self.n_trees().map_or("Gradient boosting".into(), of)
    }

    /// What its models' [`kind`](boscage::Model::kind) is, if that is not the target's task.
    pub(crate) fn kind(&self) -> Option<&'static str> {
        match self {
            Self::Survival(_) => Some(boscage_survival::Survival::KIND),
            Self::Causal(_) => Some(boscage_causal::Effect::KIND),
            _ => None,
        }
    }

    /// The settings that are given by the names of columns and of classes.
    pub(super) fn named_settings(&mut self) -> Option<(&mut Vec<Monotone>, &mut ClassWeights)> {
        match self {
            Self::Forest(learner) => Some((&mut learner.monotone, &mut learner.class_weights)),
            Self::Boost(learner) => Some((&mut learner.given.monotone, &mut learner.class_weights)),
            _ => None,
        }
    }
}
