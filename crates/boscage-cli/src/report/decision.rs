//! The verdict, how a model decides, and what other thresholds would do.

use boscage::{Model, Scores};
use serde_json::json;

use super::{Grid, Report, words};
use crate::terminal::{self, plain};

impl Report {
    /// It goes just below the title.
    pub(super) fn verdict(&mut self, scores: &Scores) {
        let verdict = scores.verdict();
        self.field("verdict", json!(verdict));
        if let Some(verdict) = verdict {
            let text = textwrap::fill(&plain(&verdict), terminal::width().min(100));
            self.paragraphs.insert(self.paragraphs.len().min(1), text);
        }
    }

    /// In words, the table is shown only for a rare class or a model with costs.
    pub(super) fn thresholds(&mut self, scores: &Scores) {
        let (all, has_costs) = (scores.thresholds.points(), scores.get("cost").is_some());
        let Some((everything, label)) = all.first().zip(scores.positive_label()) else { return };
        let points = scores.thresholds.round_points();
        self.field("thresholds", json!(points));
        if points.is_empty() || (everything.precision >= 0.25 && !has_costs) {
            return;
        }
        let heading = format!("Threshold for {}", words::name(label));
        let cost = if has_costs { "cost" } else { "error rate" };
        let mut grid =
            Grid::new("<>", [&heading, "rows flagged", "precision", "recall", "lift", cost]);
        for point in points {
            let [flagged, precision, recall] =
                [point.flagged, point.precision, point.recall].map(words::percent);
            let [cost] = words::alike([point.cost]);
            grid.push([
                point.threshold.to_string(),
                flagged,
                precision,
                recall,
                format!("{:.1}", point.lift),
                cost,
            ]);
        }
        self.paragraph(grid.to_string());
    }

    pub(crate) fn decision(&mut self, model: &Model) {
        let (decision, classes) = (model.decision(), &model.outputs()[0].classes);
        let costs = decision.costs.as_ref().map(|costs| {
            serde_json::Map::from_iter(
                classes.iter().cloned().zip(costs.iter().map(|cost| json!(cost))),
            )
        });
        self.field("calibrated", json!(model.calibration().is_some()));
        self.field("costs", json!(costs));
        self.field("threshold", json!(decision.threshold.map(|(_, threshold)| threshold)));
        self.field("time", json!(model.time()));
        match (decision.threshold, costs) {
            (Some((class, least)), _) => self.paragraph(format!(
                "The model predicts {} where its probability is at least {least}.",
                words::name(&classes[class])
            )),
            (_, Some(_)) => self.paragraph(
                "The model predicts the class of least expected cost, by calibrated probabilities.",
            ),
            _ if model.calibration().is_some() => {
                self.paragraph("The probabilities are calibrated.")
            }
            _ => {}
        }
        if let Some(time) = model.time() {
            self.paragraph(format!(
                "Scores and intervals are of the latest rows by {}, each predicted from earlier ones alone.",
                words::name(time)
            ));
        }
    }
}
