//! What `--tune` chose.

use boscage::{ColumnKind, Learner, Model};
use serde_json::{Map, Value, json};

use super::Report;
use crate::failure::Result;

impl Report {
    /// The settings of a model that were left to tuning, as the options that would repeat them.
    pub(crate) fn tuned(&mut self, asked: &Learner, model: &Model) -> Result {
        if !asked.tune {
            return Ok(());
        }
        let (open, chosen, schema) = (asked.tunable(), model.learner(), model.schema());
        let max_features = chosen.split_options(model.task()).max_features.of(schema.n_features());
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
