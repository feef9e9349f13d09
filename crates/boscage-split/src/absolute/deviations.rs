//! The absolute deviation from the median, of a set of rows that shrinks.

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
    /// The rows by rising value, between two that stand for the ends of the list.
    sorted: Vec<Mass>,
    values: Vec<f64>,
    /// For each row, its place in `sorted`.
    ranks: Vec<u32>,
    /// For each row still in the set, its neighbours there.
    neighbours: Vec<[u32; 2]>,
}

/// The weight of some rows, and the sum of their values times their weights.
#[derive(Clone, Copy, Default)]
struct Mass {
    weight: f64,
    moment: f64,
}

impl Mass {
    #[inline]
    fn plus(self, factor: f64, other: Self) -> Self {
        Self {
            weight: self.weight + factor * other.weight,
            moment: self.moment + factor * other.moment,
        }
    }
}

impl Deviations {
    pub(super) fn new(node: &NodeView<'_>, values: &[f64]) -> Self {
        let rows = node.weighted_rows().zip(0..);
        let mut order: Vec<_> =
            rows.map(|((row, weight), place)| (values[row], weight, place)).collect();
        order.sort_by(|a, b| a.0.total_cmp(&b.0));
        let origin = order[order.len() / 2].0;
        let (mut sorted, mut values) =
            (vec![Mass::default(); order.len() + 2], vec![0.0; order.len() + 2]);
        let mut ranks = vec![0; order.len()];
        for ((value, weight, place), rank) in order.into_iter().zip(1..) {
            (ranks[place], values[rank]) = (rank as u32, value - origin);
            sorted[rank] = Mass { weight, moment: weight * values[rank] };
        }
        Self { origin, sorted, values, ranks, neighbours: Vec::new() }
    }

    /// Takes rows out of the whole set, but never all of them. After each, `report` gets the fit of
    /// those that are left. The median only moves to a neighbour, so each takes constant time.
    pub(super) fn sweep(
        &mut self,
        places: impl Iterator<Item = usize>,
        mut report: impl FnMut(Fit),
    ) {
        let Self { origin, sorted, values, ranks, neighbours } = self;
        let end = sorted.len() as u32 - 1;
        neighbours.clear();
        neighbours.extend((0..=end).map(|rank| [rank.wrapping_sub(1), rank + 1]));
        let mut all = sorted.iter().fold(Mass::default(), |all, &row| all.plus(1.0, row));
        // The row at the median, and the mass of the rows up to it and with it.
        let (mut middle, mut lower) = (1, sorted[1]);
        for rank in places.map(|place| ranks[place] as usize) {
            let [before, after] = neighbours[rank];
            (neighbours[before as usize][1], neighbours[after as usize][0]) = (after, before);
            all = all.plus(-1.0, sorted[rank]);
            lower = lower.plus(-f64::from(rank <= middle), sorted[rank]);
            middle = if rank == middle { before as usize } else { middle };
            while (middle == 0 || 2.0 * lower.weight < all.weight) && neighbours[middle][1] != end {
                middle = neighbours[middle][1] as usize;
                lower = lower.plus(1.0, sorted[middle]);
            }
            while 2.0 * (lower.weight - sorted[middle].weight) >= all.weight
                && neighbours[middle][0] != 0
            {
                lower = lower.plus(-1.0, sorted[middle]);
                middle = neighbours[middle][0] as usize;
            }
            let balance = all.plus(-2.0, lower);
            let loss = balance.moment - values[middle] * balance.weight;
            report(Fit { median: *origin + values[middle], loss });
        }
    }
}
