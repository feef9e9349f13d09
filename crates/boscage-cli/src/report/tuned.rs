//! What `--tune`, or boosting, chose.

use boscage::boost::BoostParams;
use boscage::learner::BoostLearner;
use boscage::{ColumnKind, Learner, Model};
use serde_json::{Map, Value, json};

use super::{Grid, Report};
use crate::args::Supervised;
use crate::failure::Result;

impl Report {
    /// The settings that a model chose by itself, if any.
    pub(crate) fn tuned(&mut self, asked: &Supervised, model: &Model) -> Result {
        if let Some(learner) = model.trainer::<BoostLearner>() {
            self.boosted_parts(&learner.history.parts);
        }
        match asked {
            Supervised::Forest(asked) if asked.tune => self.tuned_forest(asked, model),
            _ => Ok(()),
        }
    }

    fn boosted_parts(&mut self, parts: &[(BoostParams, f64)]) {
        let mut grid =
            Grid::new("<>>>>", ["Boosting chose", "rounds", "learning rate", "leaves", "weight"]);
        let mut fields = Vec::new();
        for (params, weight) in parts {
            let BoostParams { n_rounds, learning_rate, max_leaves, .. } = params;
            let thresholds = if params.n_thresholds.is_some() { "random" } else { "best" };
            let leaves = max_leaves.map(|n| n.to_string()).unwrap_or_default();
            grid.push([
                format!("{thresholds} thresholds"),
                n_rounds.to_string(),
                format!("{learning_rate:.3}"),
                leaves,
                format!("{weight:.2}"),
            ]);
            fields.push(json!({
                "thresholds": thresholds,
                "rounds": n_rounds,
                "learning_rate": learning_rate,
                "max_leaves": max_leaves,
                "weight": weight,
            }));
        }
        self.paragraph(grid.to_string());
        self.field("parts", fields.into());
    }

    /// The settings that were left to tuning, as the options that would repeat them.
    fn tuned_forest(&mut self, asked: &Learner, model: &Model) -> Result {
        let (open, chosen, schema) = (asked.tunable(), model.learner(), model.schema());
        let max_features = chosen.split_options(model.task()).max_features.of(schema.first_word());
        let max_features = max_features.map_err(boscage::Error::from)?;
        let has_categories =
            (0..schema.n_columns()).any(|at| schema.kind(at) == ColumnKind::Categorical);
        let settings = [
            (open.max_features, "max_features", json!(max_features)),
            (open.min_leaf, "min_leaf", json!(chosen.forest.limits.min_leaf)),
            (
                open.categories && has_categories,
                "category_splits",
                json!(chosen.category_splits_name()),
            ),
        ];
        let settings = settings.into_iter().filter(|(is_open, ..)| *is_open);
        let settings: Map<_, _> = settings.map(|(_, name, value)| (name.into(), value)).collect();
        let option = |(name, value): (&String, &Value)| {
            format!(" --{} {}", name.replace('_', "-"), value.to_string().trim_matches('"'))
        };
        self.paragraph(match settings.iter().map(option).collect::<String>().as_str() {
            "" => "Nothing was left to tune.".into(),
            options => format!("Tuning chose{options}"),
        });
        self.field("tuned", settings.into());
        Ok(())
    }
}
