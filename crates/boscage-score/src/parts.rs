//! Scoring tables that are spread over machines, a part at a time.

use boscage_metric::{Evaluation, NamedMetric, Partial};
use serde::{Deserialize, Serialize};

use crate::error::Error;
use crate::ranks::Positions;
use crate::report::{ModelReport, Report, Score, Users};

/// What [`Scoring::partial`](crate::Scoring::partial) found in some parts of the tables. Its size
/// does not grow with their rows.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct PartialReport {
    pub(crate) metrics: Vec<NamedMetric>,
    pub(crate) confidence: f64,
    /// The labels, in the order of their numbers in the states.
    pub(crate) labels: Vec<String>,
    pub(crate) positive: Option<String>,
    pub(crate) n_actual: usize,
    pub(crate) n_scored: Option<usize>,
    pub(crate) users: Option<Users>,
    pub(crate) models: Vec<PartialModel>,
}

/// The part of a [`PartialReport`] that concerns one table of predictions.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct PartialModel {
    pub(crate) name: String,
    pub(crate) n_rows: usize,
    pub(crate) n_matched: usize,
    pub(crate) n_without_list: usize,
    pub(crate) positions: Positions,
    /// One for each metric.
    pub(crate) states: Vec<Partial>,
}

impl PartialReport {
    /// Adds what the same scoring found in other parts.
    pub fn merge(&mut self, other: &Self) -> Result<(), Error> {
        if self.metrics != other.metrics || self.models.len() != other.models.len() {
            return Err(boscage_metric::Error::DifferentMetrics.into());
        }
        if self.labels != other.labels || self.positive != other.positive {
            return Err(Error::DifferentLabels);
        }
        for (ours, theirs) in self.models.iter_mut().zip(&other.models) {
            let mut states = ours.states.iter_mut().zip(&theirs.states);
            states.try_for_each(|(state, other)| state.merge(other))?;
            ours.positions.merge(theirs.positions);
            ours.n_rows += theirs.n_rows;
            ours.n_matched += theirs.n_matched;
            ours.n_without_list += theirs.n_without_list;
        }
        self.n_actual += other.n_actual;
        self.n_scored = self.n_scored.zip(other.n_scored).map(|(ours, theirs)| ours + theirs);
        if let Some((ours, theirs)) = self.users.as_mut().zip(other.users) {
            ours.n_users += theirs.n_users;
            ours.n_without_relevant += theirs.n_without_relevant;
        }
        Ok(())
    }

    /// The report on all the parts. It has no intervals or tests, which need every row at once.
    pub fn finish(&self) -> Result<Report, Error> {
        if self.n_actual == 0 {
            return Err(Error::from(boscage_data::Error::NoRows).within("the actual table"));
        }
        if self.n_scored == Some(0) {
            let matched = |model: &PartialModel| {
                format!("{} has {} of the actual rows", model.name, model.n_matched)
            };
            let counts: Vec<_> = self.models.iter().map(matched).collect();
            return Err(Error::NothingShared(counts.join("; ")));
        }
        let models = self.models.iter().map(|model| self.model_report(model));
        Ok(Report::new(
            models.collect::<Result<_, _>>()?,
            self.confidence,
            (self.n_actual, self.n_scored),
            self.positive.clone(),
            self.users,
        ))
    }

    fn model_report(&self, model: &PartialModel) -> Result<ModelReport, Error> {
        let score = |(metric, state): (_, &Partial)| {
            let score = Score::new(metric, &Evaluation::bare(state.value()), None, self.confidence);
            score.map(|score| Score { error_bound: state.error_bound(), ..score })
        };
        Ok(ModelReport {
            name: model.name.clone(),
            n_rows: model.n_rows,
            n_matched: model.n_matched,
            n_only_actual: self.n_actual - model.n_matched,
            n_only_predicted: model.n_rows - model.n_matched,
            n_users_without_list: self.users.map(|_| model.n_without_list),
            scores: self.metrics.iter().zip(&model.states).map(score).collect::<Result<_, _>>()?,
            maybe_ranks: model.positions.check(&model.name)?,
            by_class: None,
            by_user: None,
        })
    }
}
