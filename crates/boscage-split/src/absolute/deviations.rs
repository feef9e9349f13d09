//! The absolute deviation from the median, of a set of rows that grows.

use crate::NodeView;

/// Sums of weights that differ by less than this share are equal but for rounding.
const ROUNDING: f64 = 1e-12;

impl NodeView<'_> {
    /// The weighted median of `values`, which has an entry for each row of the data. If a value
    /// ends exactly half of the weight, it is the middle between that one and the next.
    pub fn median(&self, values: &[f64]) -> f64 {
        let mut rows: Vec<_> = self.weighted_rows().map(|(row, w)| (values[row], w)).collect();
        rows.sort_by(|a, b| a.0.total_cmp(&b.0));
        let half = self.weight() / 2.0;
        let first_past = |weight: f64| {
            let mut sum = 0.0;
            let found = rows.iter().find(|(_, own)| {
                sum += own;
                sum > weight
            });
            found.unwrap_or(&rows[rows.len() - 1]).0
        };
        first_past(half * (1.0 - ROUNDING)).midpoint(first_past(half * (1.0 + ROUNDING)))
    }
}

/// A set's median, and the weighted sum of its distances from it.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Fit {
    pub(super) median: f64,
    pub(super) loss: f64,
}

/// One output of a node's rows, which are known here by their places in the node.
pub(super) struct Deviations {
    /// The values are measured from this one, so that a large offset costs no precision.
    origin: f64,
    sorted: Vec<f64>,
    /// For each row, its place in `sorted` and its weight.
    rows: Vec<(usize, f64)>,
    /// A Fenwick tree of the weights and the weighted values of the rows added so far.
    sums: Vec<(f64, f64)>,
}

impl Deviations {
    pub(super) fn new(node: &NodeView<'_>, values: &[f64]) -> Self {
        let value = |place: usize| values[node.rows()[place] as usize];
        let mut order: Vec<usize> = (0..node.rows().len()).collect();
        order.sort_by(|&a, &b| value(a).total_cmp(&value(b)));
        let origin = value(order[order.len() / 2]);
        let mut rows: Vec<_> = node.weighted_rows().map(|(_, weight)| (0, weight)).collect();
        order.iter().enumerate().for_each(|(rank, &place)| rows[place].0 = rank);
        let sorted = order.iter().map(|&place| value(place) - origin).collect();
        Self { origin, sorted, sums: vec![(0.0, 0.0); rows.len() + 1], rows }
    }

    /// Adds rows to an empty set, in O(log n) each. After each that `is_wanted`, by its number from
    /// 0, the set's fit goes to `report`.
    pub(super) fn sweep(
        &mut self,
        places: impl Iterator<Item = usize>,
        is_wanted: impl Fn(usize) -> bool,
        mut report: impl FnMut(usize, Fit),
    ) {
        self.sums.fill((0.0, 0.0));
        let mut total = (0.0, 0.0);
        for (number, place) in places.enumerate() {
            let (rank, weight) = self.rows[place];
            let moment = weight * self.sorted[rank];
            total = (total.0 + weight, total.1 + moment);
            let mut at = rank + 1;
            while let Some(sums) = self.sums.get_mut(at) {
                *sums = (sums.0 + weight, sums.1 + moment);
                at += at & at.wrapping_neg();
            }
            if is_wanted(number) {
                report(number, self.fit(total));
            }
        }
    }

    fn fit(&self, (weight, moment): (f64, f64)) -> Fit {
        let (mut n_below, mut below) = (0, (0.0, 0.0));
        for step in (0..=self.sorted.len().ilog2()).rev().map(|bit| 1 << bit) {
            if let Some(sums) = self.sums.get(n_below + step)
                && below.0 + sums.0 < weight / 2.0
            {
                (n_below, below) = (n_below + step, (below.0 + sums.0, below.1 + sums.1));
            }
        }
        let median = self.sorted[n_below.min(self.sorted.len() - 1)];
        let loss = moment - 2.0 * below.1 + median * (2.0 * below.0 - weight);
        Fit { median: self.origin + median, loss }
    }
}
