//! The forest inside a model, with its types.

/// Runs an expression on the forest of a model of a built-in kind.
macro_rules! with_types {
    ($model:expr, $forest:ident => $body:expr) => {{
        use boscage::split::{BinaryRule, MultiwayRule};
        use boscage::tree::{ProbabilityLeaves, RegressionLeaves};
        let any = $model.forest();
        match (
            any.downcast::<BinaryRule, ProbabilityLeaves>(),
            any.downcast::<BinaryRule, RegressionLeaves>(),
        ) {
            (Some($forest), _) => $body,
            (_, Some($forest)) => $body,
            _ => {
                let $forest = any.downcast::<MultiwayRule, ProbabilityLeaves>().unwrap();
                $body
            }
        }
    }};
}

pub(crate) use with_types;
