//! How good some predictions are, beside always guessing the same.

mod calibration;
mod conformal;
mod duplicates;
mod fingerprint;
mod profile;
pub(crate) mod row_hash;
mod sketch;
mod spread;
mod thresholds;
mod verdict;

use std::borrow::Cow;
use std::fmt;

use boscage_cpu::Runner;
use boscage_data::Notice;
use boscage_metric::{Confusion, Estimate, Input, NamedMetric, Rows};
use ndarray::{Array2, ArrayView1, ArrayView2, s};
use serde::{Deserialize, Serialize};

pub use self::calibration::Calibration;
pub(crate) use self::conformal::{
    ConformalScores, Limits, coverages, nonconformity, rows_by_class,
};
pub(crate) use self::duplicates::{Duplicates, WithDuplicates};
pub(crate) use self::fingerprint::Fingerprint;
pub(crate) use self::profile::ColumnProfile;
pub(crate) use self::sketch::{Matches, Sketch};
pub(crate) use self::spread::{Scale, Spreads};
pub use self::thresholds::{OperatingPoint, Thresholds};
use crate::error::Error;
use crate::examples::{Decision, TargetValues, Targets};

/// The name of the score that a model with [costs](Decision::costs) has: the mean cost of a row.
const COST: &str = "cost";

/// The rows that scores or importances were measured on.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub enum Basis {
    /// The training rows, each predicted by the trees that did not see it.
    #[default]
    OutOfBag,
    /// Rows that the model did not learn from.
    NewRows,
    /// Rows that were predicted by another model with the same settings, which did not see them.
    HeldOut,
    /// The training rows, predicted by trees that saw them. The result flatters the model.
    TrainingRows,
    /// Rows of which some are, or seem to be, training rows. The result flatters the model.
    Overlapping,
    /// The latest training rows, each predicted by a model with the same settings from earlier ones.
    LaterRows,
}

impl fmt::Display for Basis {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Self::OutOfBag => "out-of-bag rows",
            Self::NewRows => "new rows",
            Self::HeldOut => "held-out rows",
            Self::TrainingRows => "training rows",
            Self::Overlapping => "rows partly from training",
            Self::LaterRows => "later rows",
        })
    }
}

/// One metric of some predictions.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Score {
    /// The metric's name, as it was asked for.
    pub name: String,
    /// Its value, or NaN where it is undefined.
    pub value: f64,
    /// How much the value would vary between samples of this size.
    pub standard_error: f64,
    /// Its value for always predicting the training rows' commonest class, class shares or mean.
    pub guess: f64,
}

/// The scores of predictions for one output.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Scores {
    /// The number of rows scored: those with a target, a prediction and some weight.
    pub n_rows: usize,
    /// Each metric. The first of the defaults is the headline, such as `accuracy` or `rmse`.
    pub metrics: Vec<Score>,
    /// The labels that the confusion matrix numbers: the model's, then any that it never saw.
    pub classes: Vec<String>,
    /// The confusion matrix; empty for regression.
    pub confusion: Confusion,
    /// The place in `classes` of the one that precision, recall and the like are about.
    pub positive: Option<usize>,
    /// What other thresholds on its probability would do.
    pub thresholds: Thresholds,
    /// Which rows these are.
    pub basis: Basis,
    /// From [`Model::evaluate`](crate::Model::evaluate), the estimated share of the rows that training had.
    #[serde(skip)]
    pub overlap: Option<f64>,
    /// What to know in reading them.
    #[serde(skip)]
    pub notices: Vec<Notice>,
}

impl Scores {
    /// The value of the metric with this name.
    pub fn get(&self, name: &str) -> Option<f64> {
        self.metrics.iter().find(|score| score.name == name).map(|score| score.value)
    }

    /// The label of the [`positive`](Self::positive) class.
    pub fn positive_label(&self) -> Option<&str> {
        self.classes.get(self.positive?).map(String::as_str)
    }

    /// Whether some metric is better than for always guessing, by over three standard errors.
    pub(crate) fn beats_guessing(&self) -> bool {
        self.metrics.iter().any(|Score { name, value, standard_error, guess }| {
            let gain = match name.parse::<NamedMetric>().map(|metric| metric.higher_is_better()) {
                Ok(true) => value - guess,
                Err(_) if name != COST => 0.0,
                _ => guess - value,
            };
            gain > 3.0 * standard_error
        })
    }

    /// The same scores, about another positive class.
    pub(crate) fn about(self, positive: Option<usize>) -> Self {
        if positive == self.positive {
            self
        } else {
            Self { positive, thresholds: Thresholds::default(), ..self }
        }
    }

    /// Just these metrics, if it has them all; for none, those that it has.
    pub(crate) fn only(&self, metrics: &[NamedMetric]) -> Option<Self> {
        let find = |metric: &NamedMetric| self.metrics.iter().find(|own| own.name == metric.name());
        let found: Vec<_> =
            metrics.iter().map(|metric| find(metric).cloned()).collect::<Option<_>>()?;
        Some(if found.is_empty() { self.clone() } else { Self { metrics: found, ..self.clone() } })
    }
}

/// All that scoring needs but the predictions.
#[derive(Clone)]
pub(crate) struct Scoring<'a> {
    pub(crate) targets: &'a Targets,
    pub(crate) weights: Option<&'a [f64]>,
    /// The prediction that ignores the features: one for each row, or one for all.
    pub(crate) guesses: ArrayView2<'a, f64>,
    pub(crate) positive: Option<usize>,
    pub(crate) decision: &'a Decision,
    pub(crate) basis: Basis,
    pub(crate) metrics: &'a [NamedMetric],
    /// The names of those to use if there are no `metrics`.
    pub(crate) defaults: Vec<String>,
}

impl Scoring<'_> {
    /// Scores the rows whose prediction is not NaN; `None` if there is no such row.
    pub(crate) fn of(
        self,
        predictions: ArrayView2<'_, f64>,
        runner: &Runner,
    ) -> Result<Option<Scores>, Error> {
        let Self { targets, weights, guesses, positive, decision, basis, metrics, defaults } = self;
        let is_default = metrics.is_empty();
        let classes = targets.output.classes.clone();
        let firsts = predictions.column(0).into_iter().enumerate();
        let weight = |(row, first): (usize, &f64)| {
            if first.is_nan() { 0.0 } else { weights.map_or(1.0, |weights| weights[row]) }
        };
        let weights: Vec<f64> = firsts.map(weight).collect();
        let n_rows = weights.iter().filter(|&&weight| weight > 0.0).count();
        if n_rows == 0 {
            return Ok(None);
        }
        let weights = weights.iter().any(|&weight| weight != 1.0).then_some(&weights[..]);
        let defaults = NamedMetric::parse_all(defaults)?;
        let metrics = if metrics.is_empty() { &defaults } else { metrics };
        let needs_shares = metrics.iter().any(|metric| metric.input() == Input::Probabilities);

        let guesses =
            guesses.broadcast(predictions.dim()).expect("a guess is as wide as a prediction");
        let [predicted, guessed] =
            [(predictions.view(), decision), (guesses, &Decision::default())].map(
                |(matrix, decision)| Predicted::new(matrix, classes.len(), decision, needs_shares),
            );
        let [rows, guess_rows] = [&predicted, &guessed].map(|predicted| {
            predicted.beside(targets).weights(weights).positive(positive.map(|class| class as u32))
        });
        let score = |metric: &NamedMetric| {
            let Estimate { value, standard_error } = metric.estimate(&rows, runner)?;
            Ok(Score {
                name: metric.name().into(),
                value,
                standard_error,
                guess: metric.value(&guess_rows, runner)?,
            })
        };
        let mut metrics = metrics.iter().map(score).collect::<Result<Vec<_>, Error>>()?;
        let mut scores = Scores { n_rows, positive, basis, ..Scores::default() };
        if let TargetValues::Classes(actual) = &targets.given {
            scores.confusion = rows.confusion(runner)?;
            let weight = |row: usize| weights.map_or(1.0, |weights| weights[row]);
            let scored = (0..actual.len()).filter(|&row| weight(row) > 0.0);
            // A class that training never saw costs 1.
            let cost = |class: usize| {
                *decision.costs.iter().find_map(|costs| costs.get(class)).unwrap_or(&1.0)
            };
            if let (Some(class), 2, 2) = (positive, classes.len(), predictions.ncols()) {
                let each = scored.clone().map(|row| {
                    (predictions[[row, class]], actual[row] as usize == class, weight(row))
                });
                scores.thresholds = Thresholds::of(each, [1 - class, class].map(cost));
            }
            if decision.costs.is_some() {
                let each = scored.map(|row| {
                    (actual[row] as usize, predicted.classes[row] as usize, weight(row))
                });
                let place = if is_default { 0 } else { metrics.len() };
                metrics
                    .insert(place, mean_cost(each, &Vec::from_iter((0..classes.len()).map(cost))));
            }
        }
        Ok(Some(Scores { metrics, classes, ..scores }))
    }
}

/// From each row's actual class, predicted class and weight. The guess is the best constant decision.
fn mean_cost(rows: impl Iterator<Item = (usize, usize, f64)> + Clone, costs: &[f64]) -> Score {
    let total: f64 = rows.clone().map(|(.., weight)| weight).sum();
    let rows = rows.map(|(actual, predicted, weight)| {
        (actual, if actual == predicted { 0.0 } else { costs[actual] }, weight / total)
    });
    let value = rows.clone().map(|(_, cost, share)| share * cost).sum::<f64>();
    let (mut at_stake, mut variance) = (vec![0.0; costs.len()], 0.0);
    for (class, cost, share) in rows {
        at_stake[class] += share * costs[class];
        variance += (share * (cost - value)).powi(2);
    }
    let guess = at_stake.iter().sum::<f64>() - at_stake.iter().copied().fold(0.0, f64::max);
    Score { name: COST.into(), value, standard_error: variance.sqrt(), guess }
}

/// Predictions in the forms that metrics read.
struct Predicted<'a> {
    classes: Vec<u32>,
    /// The values, or else the probabilities if they are needed.
    numbers: Option<Cow<'a, [f64]>>,
}

impl<'a> Predicted<'a> {
    fn new(
        matrix: ArrayView2<'a, f64>,
        n_classes: usize,
        decision: &Decision,
        needs_shares: bool,
    ) -> Self {
        let class = |shares: ArrayView1<'_, f64>| {
            shares.as_slice().map_or(0, |own| decision.of(own)) as u32
        };
        let classes = if n_classes == 0 {
            Vec::new()
        } else {
            matrix.rows().into_iter().map(class).collect()
        };
        let numbers = (n_classes == 0 || needs_shares).then(|| match matrix.to_slice() {
            Some(numbers) if n_classes <= matrix.ncols() => numbers.into(),
            _ => {
                // A class that training never saw has probability 0.
                let mut wider = Array2::zeros((matrix.nrows(), n_classes.max(1)));
                wider.slice_mut(s![.., ..matrix.ncols()]).assign(&matrix);
                wider.into_raw_vec_and_offset().0.into()
            }
        });
        Self { classes, numbers }
    }

    fn beside<'r>(&'r self, targets: &'r Targets) -> Rows<'r> {
        match (&targets.given, self.numbers.as_deref()) {
            (TargetValues::Values(actual), numbers) => {
                Rows::values(actual, numbers.unwrap_or_default())
            }
            (TargetValues::Classes(actual), shares) => {
                let rows =
                    Rows::classes(actual, targets.output.classes.len()).predicted(&self.classes);
                shares.map_or(rows, |shares| rows.probabilities(shares))
            }
        }
    }
}
