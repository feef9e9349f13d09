//! Splits that part rows by their effect, and leave each child rows of high and low treatment.

use boscage::cpu::simd::level;
use boscage::split::{Criterion, Cuts, NodeView, Response, Sums};
use fearless_simd::dispatch;

use crate::moments::{means, rows, slope};

/// Each child keeps this share of its parent's rows on either side of the mean treatment.
const LEAST_SHARE: f64 = 0.05;

/// As a response, it gives each row its pull on the node's effect, and counts it as below or above the
/// node's mean treatment. As a criterion, it is the squared error of the first.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Heterogeneity {
    /// The fewest rows of a child on each side of that mean.
    pub(crate) min_rows: usize,
}

impl Heterogeneity {
    /// Half a row less, as counts are rounded.
    fn fewest_of(self, n_rows: f64) -> f64 {
        (self.min_rows as f64 - 0.5).max(LEAST_SHARE * n_rows - 0.01)
    }
}

impl Response for Heterogeneity {
    fn n_statistics(&self) -> usize {
        3
    }

    fn relabel(&self, node: &NodeView<'_>, statistics: &mut [Vec<f64>]) {
        let [pulls, below, above] = statistics else { return };
        if node.rows().len() < 4 * self.min_rows {
            return;
        }
        let means @ [mean_y, mean_w, ..] = means(node);
        let (effect, n_below) = (slope(means), rows(node).filter(|[_, w, _]| *w < mean_w).count());
        if effect.is_nan() || n_below.min(node.rows().len() - n_below) < 2 * self.min_rows {
            return;
        }
        for [y, w, weight] in rows(node) {
            let (y, w) = (y - mean_y, w - mean_w);
            pulls.push(w * (y - effect * w));
            // The splitter multiplies by the weight, which leaves a count.
            below.push(f64::from(w < 0.0) / weight);
            above.push(f64::from(w >= 0.0) / weight);
        }
    }
}

impl Criterion for Heterogeneity {
    fn gain(&self, children: &[Sums<'_>]) -> f64 {
        let has_enough = |side: usize| {
            let fewest = self.fewest_of(children.iter().map(|child| child.sums[side]).sum());
            children.iter().all(|child| child.sums[side] >= fewest)
        };
        let gain = children.iter().map(|child| child.sums[0].powi(2) / child.weight).sum();
        if has_enough(1) && has_enough(2) { gain } else { f64::NAN }
    }

    fn score_cuts(&self, cuts: &Cuts, scores: &mut [f32]) {
        let ((weights, weight), (pulls, pull)) = (cuts.weights(), cuts.sums(0));
        let [(belows, below), (aboves, above)] = [1, 2].map(|side| {
            let ((counts, total), unit) = (cuts.sums(side), cuts.sum_unit(side));
            let fewest = (self.fewest_of(f64::from(total) * unit) / unit).ceil() as i32;
            (counts, (fewest, total.saturating_sub(fewest)))
        });
        let within = |count: i32, (low, high): (i32, i32)| (low <= count) & (count <= high);
        let cells = scores.iter_mut().zip(weights).zip(pulls).zip(belows.iter().zip(aboves));
        dispatch!(level(), _ => for (((score, &a), &left), (&n_below, &n_above)) in cells {
            let (left, right) = (left as f32, (pull - left) as f32);
            let (a, b) = (a as f32, (weight - a) as f32);
            let gain = (left * left * b + right * right * a) / (a * b);
            *score = if within(n_below, below) & within(n_above, above) { gain } else { f32::NAN };
        });
    }
}

#[test]
fn the_parts_keep_the_laws() {
    use boscage::data::Target;
    use boscage::testkit::{check_leaf_model, check_response, data};
    let data = data::values();
    let outcomes = data.target().as_values().unwrap().to_vec();
    let treatments = (0..data.n_rows()).map(|row| f64::from(row % 3 > 0)).collect();
    let data = data.with_target(Target::Values(vec![outcomes, treatments])).unwrap();
    let heterogeneity = Heterogeneity { min_rows: 2 };
    check_response(&heterogeneity, &heterogeneity, &data);
    check_leaf_model(&crate::moments::Moments, &data);
}
