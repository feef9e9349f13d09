//! Calibrating probabilities on rows that the trees did not see.

use boscage_ensemble::softmax;
use ndarray::Array2;
use serde::{Deserialize, Serialize};

use super::conformal::rows_by_class;
use crate::examples::{Examples, at_most};

/// Makes each class's probability proportional to `(p + floor)^power * exp(offset)`.
///
/// The floor lifts a forest's zeros, the power makes its timid probabilities bolder, and the offsets
/// undo any class weights. Few numbers are fitted, so a small table is not overfitted.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Calibration {
    /// Above 0.
    pub floor: f64,
    /// Above 0, so that two classes keep the order of their rows.
    pub power: f64,
    /// One for each class.
    pub offsets: Vec<f64>,
}

/// The power, and those of each class's share and of that over its mean prediction.
type Powers = [f64; 3];
const UNCHANGED: Powers = [1.0, 0.0, 0.0];

impl Calibration {
    /// Calibrates one row's probabilities.
    pub fn apply(&self, probabilities: &mut [f64]) {
        for (own, offset) in probabilities.iter_mut().zip(&self.offsets) {
            *own = self.power * libm::log(*own + self.floor) + offset;
        }
        softmax(probabilities);
    }

    pub(crate) fn apply_rows(&self, probabilities: &mut Array2<f64>) {
        probabilities
            .rows_mut()
            .into_iter()
            .filter_map(|row| row.into_slice())
            .for_each(|row| self.apply(row));
    }

    pub(crate) fn suits(&self, n_classes: usize) -> bool {
        self.offsets.len() == n_classes && self.floor > 0.0 && self.power > 0.0
    }

    /// That of the least log loss for the `predictions` that are not NaN; `None` if there are none.
    pub(crate) fn fit(predictions: &Array2<f64>, examples: &Examples<'_>) -> Option<Self> {
        const FLOORS: [f64; 8] = [0.3, 0.1, 0.03, 0.01, 3e-3, 1e-3, 1e-4, 1e-6];
        let mut sample = Sample::of(predictions, examples)?;
        let (mut floor, mut powers, mut least) = (FLOORS[0], UNCHANGED, f64::INFINITY);
        for next in FLOORS {
            let cells = sample.rows.iter().flat_map(|&(row, ..)| predictions.row(row));
            sample.logs = cells.map(|probability| libm::log(probability + next)).collect();
            let (own, loss) = sample.minimise(powers);
            if loss >= least {
                break;
            }
            (floor, powers, least) = (next, own, loss);
        }
        let offsets = sample.of_classes.iter().map(|[a, b]| powers[1] * a + powers[2] * b);
        Some(Self { floor, power: powers[0], offsets: offsets.collect() })
    }
}

struct Sample {
    /// Each row with its class and weight. The weights add up to the number of rows.
    rows: Vec<(usize, usize, f64)>,
    /// The logarithm of each of their probabilities, with the floor.
    logs: Vec<f64>,
    /// The logarithms that the other two powers multiply.
    of_classes: Vec<[f64; 2]>,
}

impl Sample {
    fn of(predictions: &Array2<f64>, examples: &Examples<'_>) -> Option<Self> {
        const MOST_ROWS: usize = 1 << 13;
        const MOST_CELLS: usize = 1 << 16;
        let n_classes = predictions.ncols();
        let most = (MOST_ROWS.min(MOST_CELLS / n_classes) / n_classes).max(1);
        let by_class = rows_by_class(examples, 0, |row| !predictions[[row, 0]].is_nan());
        let mut rows = Vec::new();
        for (class, all) in by_class.into_iter().enumerate() {
            let (n_all, own) = (all.len(), at_most(most, all));
            let stands_for = n_all as f64 / own.len() as f64;
            rows.extend(own.iter().map(|&row| (row, class, stands_for * examples.weight(row))));
        }
        let mean_weight = rows.iter().map(|row| row.2).sum::<f64>() / rows.len() as f64;
        rows.iter_mut().for_each(|row| row.2 /= mean_weight);
        // Half a row more keeps an absent class from the logarithm of 0.
        let (mut actual, mut predicted) = (vec![0.5; n_classes], vec![0.5; n_classes]);
        for &(row, class, weight) in &rows {
            actual[class] += weight;
            predicted
                .iter_mut()
                .zip(predictions.row(row))
                .for_each(|(sum, own)| *sum += weight * own);
        }
        let logs = |(actual, predicted): (&f64, f64)| {
            [actual / rows.len() as f64, actual / predicted].map(libm::log)
        };
        let of_classes = actual.iter().zip(predicted).map(logs).collect();
        (!rows.is_empty()).then_some(Self { rows, logs: Vec::new(), of_classes })
    }

    /// Newton's method. Returns the powers and their loss.
    fn minimise(&self, mut powers: Powers) -> (Powers, f64) {
        const LEAST_POWER: f64 = 0.01;
        let ((mut loss, mut step), mut size) = (self.loss_and_step(powers), 1.0);
        for _ in 0..30 {
            let mut next: Powers = std::array::from_fn(|at| powers[at] - size * step[at]);
            next[0] = next[0].max(LEAST_POWER);
            let (next_loss, next_step) = self.loss_and_step(next);
            let is_done = (loss - next_loss).abs() < 0.01;
            if next_loss < loss {
                (powers, loss, step, size) = (next, next_loss, next_step, 1.0);
            } else {
                size /= 2.0;
            }
            if is_done {
                break;
            }
        }
        (powers, loss)
    }

    /// The log loss, with a ridge that holds the powers where there is little to go by.
    fn loss_and_step(&self, powers: Powers) -> (f64, Powers) {
        let dot = |a: Powers, b: Powers| a[0] * b[0] + a[1] * b[1] + a[2] * b[2];
        let mut gradient: Powers = std::array::from_fn(|at| powers[at] - UNCHANGED[at]);
        let mut loss = dot(gradient, gradient) / 2.0;
        let mut hessian = [[1.0, 0.0, 0.0], [0.0, 1.0, 0.0], [0.0, 0.0, 1.0]];
        let mut shares = vec![0.0; self.of_classes.len()];
        for (&(_, class, weight), logs) in self.rows.iter().zip(self.logs.chunks(shares.len())) {
            // Measured from the row's own class, whose term is then 0.
            let ([a, b], own) = (self.of_classes[class], logs[class]);
            let terms = logs
                .iter()
                .zip(&self.of_classes)
                .map(|(log, it)| [log - own, it[0] - a, it[1] - b]);
            shares
                .iter_mut()
                .zip(terms.clone())
                .for_each(|(share, terms)| *share = dot(powers, terms));
            let (most, total) = softmax(&mut shares);
            loss += weight * (most + libm::log(total));
            let mut mean = [0.0; 3];
            for (share, terms) in shares.iter().zip(terms) {
                for i in 0..3 {
                    mean[i] += share * terms[i];
                    (0..3).for_each(|j| hessian[i][j] += weight * share * terms[i] * terms[j]);
                }
            }
            for i in 0..3 {
                gradient[i] += weight * mean[i];
                (0..3).for_each(|j| hessian[i][j] -= weight * mean[i] * mean[j]);
            }
        }
        // Cramer's rule.
        let minor = |a: Powers, b: Powers| -> Powers {
            std::array::from_fn(|i| {
                a[(i + 1) % 3] * b[(i + 2) % 3] - a[(i + 2) % 3] * b[(i + 1) % 3]
            })
        };
        let step = |i: usize| {
            let cofactors = minor(hessian[(i + 1) % 3], hessian[(i + 2) % 3]);
            dot(cofactors, gradient) / dot(cofactors, hessian[i])
        };
        (loss, std::array::from_fn(step))
    }
}
