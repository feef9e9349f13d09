//! The log-rank test in two sums (Sverdrup, Yang and LeBlanc, arXiv 2510.03665).

use boscage::cpu::simd::level;
use boscage::split::{Criterion, Cuts, NodeView, Response, Sums};
use fearless_simd::dispatch;

use crate::Times;

/// As a response, it gives each row its events less those that its node's hazard expects by its
/// time, and that expectation. As a criterion, it weighs the first against the second in each child.
#[derive(Clone, Copy, Debug)]
pub struct LogRank<'a>(pub &'a Times);

impl Response for LogRank<'_> {
    fn n_statistics(&self) -> usize {
        2
    }

    fn row_order(&self) -> Option<&[u32]> {
        Some(&self.0.rows_in_order)
    }

    fn relabel(&self, node: &NodeView<'_>, statistics: &mut [Vec<f64>]) {
        let [excess, expected] = statistics else { return };
        excess.resize(node.rows().len(), 0.0);
        expected.resize(node.rows().len(), 0.0);
        let mut cumulative = 0.0;
        self.0.hazards(node, |tied, hazard| {
            cumulative += hazard;
            for row in tied {
                excess[row.position as usize] = f64::from(row.is_event) - cumulative;
                expected[row.position as usize] = cumulative;
            }
        });
        if excess.iter().all(|excess| excess.abs() < 1e-12) {
            excess.clear();
            expected.clear();
        }
    }
}

impl Criterion for LogRank<'_> {
    fn gain(&self, children: &[Sums<'_>]) -> f64 {
        children.iter().map(|child| child.sums[0].powi(2) / child.sums[1]).sum()
    }

    fn score_cuts(&self, cuts: &Cuts, scores: &mut [f32]) {
        let ((excesses, excess), (expectations, expected)) = (cuts.sums(0), cuts.sums(1));
        let cells = scores.iter_mut().zip(excesses).zip(expectations);
        dispatch!(level(), _ => for ((score, &left), &a) in cells {
            let (left, right) = (left as f32, (excess - left) as f32);
            let (a, b) = (a as f32, (expected - a) as f32);
            let gain = (left * left * b + right * right * a) / (a * b);
            *score = if a.min(b) > 0.0 { gain } else { f32::NAN };
        });
    }
}
