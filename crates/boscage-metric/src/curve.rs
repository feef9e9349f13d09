//! Areas under the curves that a moving threshold draws.

use boscage_cpu::Runner;
use boscage_cpu::sort::{ordered_bits, sorted};
use serde::{Deserialize, Serialize};

use crate::{Metric, Pair};

/// How well scores put positive rows above negative ones. Higher is better.
///
/// These are exact, so their state holds every row.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Area {
    /// The chance that a positive row outscores a negative one, where a tie counts half.
    /// It is undefined unless there are both.
    RocAuc,
    /// The mean, over the positive rows, of the precision among the rows that score at least as
    /// high. It is 0 if there are none.
    AveragePrecision,
}

/// The state of an [`Area`]: each row's class, score and weight.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct ScoredRows(Vec<(bool, f64, f64)>);

/// The weight of some positive and negative rows.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct Weights {
    pub(crate) positive: f64,
    pub(crate) negative: f64,
}

impl Weights {
    #[inline]
    pub(crate) fn one(is_positive: bool, weight: f64) -> Self {
        let positive = weight * f64::from(is_positive);
        Self { positive, negative: weight - positive }
    }

    #[inline]
    pub(crate) fn plus(self, other: Self) -> Self {
        Self { positive: self.positive + other.positive, negative: self.negative + other.negative }
    }

    #[inline]
    pub(crate) fn precision(self) -> f64 {
        if self.positive > 0.0 { self.positive / (self.positive + self.negative) } else { 0.0 }
    }
}

impl Area {
    /// The area, from the weights at each distinct score, best score first; and their total.
    pub(crate) fn of_steps(self, steps: impl Iterator<Item = Weights>) -> (f64, Weights) {
        let (mut sum, mut above) = (0.0, Weights::default());
        for step in steps {
            sum += match self {
                Self::RocAuc => step.negative * (above.positive + step.positive / 2.0),
                Self::AveragePrecision => step.positive * above.plus(step).precision(),
            };
            above = above.plus(step);
        }
        let area = match self {
            Self::RocAuc => sum / above.positive / above.negative,
            Self::AveragePrecision if above.positive == 0.0 && above.negative > 0.0 => 0.0,
            Self::AveragePrecision => sum / above.positive,
        };
        (area, above)
    }
}

/// A key that falls with the score, and the row's number, doubled, plus 1 if it is positive.
type Record = (u64, u64);

/// Rows sorted by falling score.
pub(crate) struct Curve<W> {
    records: Vec<Record>,
    weight: W,
}

impl<W: Fn(usize) -> f64> Curve<W> {
    pub(crate) fn new(
        n_rows: usize,
        observe: impl Fn(usize) -> Pair<bool, f64> + Sync,
        weight: W,
        runner: &Runner,
    ) -> Self {
        let record = |row| {
            let Pair { actual, predicted } = observe(row);
            (!ordered_bits(predicted), (row as u64) << 1 | u64::from(actual))
        };
        Self { records: sorted(n_rows, record, runner), weight }
    }

    /// Runs of equal scores, best first.
    fn ties(&self) -> impl DoubleEndedIterator<Item = &[Record]> {
        self.records.chunk_by(|a, b| a.0 == b.0)
    }

    #[inline]
    fn weights(&self, tied: &[Record]) -> Weights {
        let one = |&(_, tag): &Record| Weights::one(tag & 1 == 1, (self.weight)(tag as usize / 2));
        tied.iter().map(one).fold(Weights::default(), Weights::plus)
    }

    pub(crate) fn area(&self, area: Area) -> (f64, Weights) {
        area.of_steps(self.ties().map(|tied| self.weights(tied)))
    }

    /// As [`area`](Self::area), also telling `note` each row's influence. For ROC AUC these are
    /// DeLong's components.
    pub(crate) fn area_and_influences(&self, area: Area, mut note: impl FnMut(usize, f64)) -> f64 {
        let (value, total) = self.area(area);
        let (mut above, mut below) = (total, Weights::default());
        // How fast the precisions from here down change with one more positive or negative row.
        let mut slopes = Weights::default();
        for tied in self.ties().rev() {
            let step = self.weights(tied);
            let influences = match area {
                Area::RocAuc => [
                    ((above.positive - step.positive / 2.0) / total.positive - value)
                        / total.negative,
                    ((below.negative + step.negative / 2.0) / total.negative - value)
                        / total.positive,
                ],
                Area::AveragePrecision => {
                    let precision = above.precision();
                    if step.positive > 0.0 {
                        let share = step.positive / (above.positive + above.negative);
                        slopes.positive += share * (1.0 - precision);
                        slopes.negative -= share * precision;
                    }
                    [slopes.negative, slopes.positive + precision - value]
                        .map(|x| x / total.positive)
                }
            };
            tied.iter().for_each(|&(_, tag)| note(tag as usize / 2, influences[tag as usize & 1]));
            below = below.plus(step);
            above = above.plus(Weights { positive: -step.positive, negative: -step.negative });
        }
        value
    }
}

impl Metric for Area {
    /// Whether the row is positive, and its score.
    type Observation<'a> = Pair<bool, f64>;
    type State = ScoredRows;

    fn update(&self, state: &mut ScoredRows, row: Pair<bool, f64>, weight: f64) {
        state.0.push((row.actual, row.predicted, weight));
    }

    fn merge(&self, state: &mut ScoredRows, other: &ScoredRows) {
        state.0.extend(&other.0);
    }

    fn finish(&self, ScoredRows(rows): &ScoredRows) -> f64 {
        let observe = |row: usize| Pair::new(rows[row].0, rows[row].1);
        Curve::new(rows.len(), observe, |row| rows[row].2, &Runner::new().threads(1)).area(*self).0
    }
}
