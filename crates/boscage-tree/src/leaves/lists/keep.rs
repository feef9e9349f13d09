//! Listing the targets of leaves as they are fitted.

use std::cell::RefCell;
use std::sync::{Arc, OnceLock};

use boscage_data::{Dataset, SettingError, Target};
use boscage_split::NodeView;

use super::Lists;
use super::grid::{MOST_PLACES, Quantized};
use crate::leaves::shared::{RowTargets, Unshared};
use crate::{LeafModel, Leaves, RegressionLeaves, TreeLimits};

/// The longest list. A leaf with more distinct targets keeps this many of its quantiles.
pub(super) const MOST_ENTRIES: usize = 64;

/// Fits leaves as `M` does, and keeps the targets that reached each, for quantiles.
///
/// A leaf with over 64 distinct targets keeps 64 of its quantiles. If the data has more distinct
/// targets than 65,536, or than the leaves can hold, they are rounded to that many.
#[derive(Debug)]
pub struct KeepTargets<'a, M> {
    leaf_model: M,
    data: &'a Dataset,
    n_places: usize,
    /// For each output, made when the first mixed leaf needs it.
    quantized: Vec<OnceLock<Quantized>>,
    /// What the leaves may share, if there is one output.
    targets: Option<Arc<RowTargets>>,
}

impl<'a, M> KeepTargets<'a, M> {
    /// For trees that grow on `data` within `limits`.
    pub fn new(leaf_model: M, data: &'a Dataset, limits: &TreeLimits) -> Self {
        const FEWEST_PLACES: usize = 2048;
        // A fine grid would be most of a forest of small trees, whose lists are coarser anyway.
        let most_leaves = (data.rows_with_weight().count() / limits.min_leaf.max(1))
            .min(limits.max_leaves.unwrap_or(usize::MAX))
            .min(1 << limits.max_depth.unwrap_or(usize::MAX).min(16));
        let n_places = (most_leaves * MOST_ENTRIES).clamp(FEWEST_PLACES, MOST_PLACES);
        let quantized = (0..data.target().n_outputs()).map(|_| OnceLock::new()).collect();
        let targets = data.target().as_values().map(RowTargets::new);
        Self { leaf_model, data, n_places, quantized, targets }
    }

    #[inline(never)]
    fn list(
        &self,
        node: &NodeView<'_>,
        output: usize,
        targets: &[f64],
        leaves: &mut RegressionLeaves,
    ) {
        thread_local! {
            static HISTOGRAM: RefCell<WeightHistogram> = RefCell::default();
        }
        let Quantized { grid, places } = self.quantized[output]
            .get_or_init(|| Quantized::new(targets, self.data.rows_with_weight(), self.n_places));
        let leaf = leaves.n_leaves() - 1;
        let lists = &mut leaves.lists[output];
        if lists.grid.is_empty() {
            lists.grid = grid.clone();
        }
        let rows = node.weighted_rows().map(|(row, weight)| (places[row], weight));
        HISTOGRAM.with_borrow_mut(|histogram| match histogram.of(rows, grid.len()) {
            entries if entries.len() <= MOST_ENTRIES => lists.push(leaf, entries),
            entries => lists.push(leaf, &summary(entries)),
        });
    }
}

impl<M: LeafModel<Leaves = RegressionLeaves>> LeafModel for KeepTargets<'_, M> {
    type Leaves = RegressionLeaves;

    fn check(&self, target: &Target) -> Result<(), SettingError> {
        self.leaf_model.check(target)
    }

    fn empty(&self, target: &Target) -> RegressionLeaves {
        let mut leaves = self.leaf_model.empty(target);
        leaves.lists = vec![Lists::default(); target.n_outputs()];
        let targets = self.targets.clone().filter(|_| leaves.width() == 1);
        leaves.unshared = targets.map(|targets| Unshared { targets, rows: Vec::new() });
        leaves
    }

    #[inline]
    fn fit(&self, node: &NodeView<'_>, leaves: &mut RegressionLeaves) {
        self.leaf_model.fit(node, leaves);
        let Target::Values(outputs) = self.data.target() else { return };
        for (output, targets) in outputs.iter().enumerate() {
            let prediction = leaves.last()[output];
            let is_mixed = node.rows().iter().any(|&row| targets[row as usize] != prediction);
            if is_mixed {
                self.list(node, output, targets, leaves);
            }
            if let Some(Unshared { rows, .. }) = &mut leaves.unshared {
                rows.push(if is_mixed { Unshared::NO_ROW } else { node.rows()[0] });
            }
        }
    }
}

/// A thread's working space for adding up weights by place.
#[derive(Default)]
struct WeightHistogram {
    /// The weight at each place; all 0 between leaves.
    weights: Vec<f64>,
    places: Vec<u16>,
    entries: Vec<(u16, f64)>,
}

impl WeightHistogram {
    /// The distinct places of some rows, rising, each with its weight.
    fn of(
        &mut self,
        rows: impl ExactSizeIterator<Item = (u16, f64)>,
        n_places: usize,
    ) -> &[(u16, f64)] {
        /// With more places than this for each row, sorting is quicker than looking at them all.
        const PLACES_PER_ROW: usize = 8;
        let Self { weights, places, entries } = self;
        weights.resize(n_places.max(weights.len()), 0.0);
        places.clear();
        if rows.len() * PLACES_PER_ROW < n_places {
            places.extend(rows.map(|(place, weight)| {
                weights[usize::from(place)] += weight;
                place
            }));
            places.sort_unstable();
        } else {
            rows.for_each(|(place, weight)| weights[usize::from(place)] += weight);
            places.extend(0..=(n_places - 1) as u16);
        }
        entries.resize(places.len().max(entries.len()), (0, 0.0));
        let mut n_entries = 0;
        for &place in &*places {
            let weight = std::mem::take(&mut weights[usize::from(place)]);
            entries[n_entries] = (place, weight);
            n_entries += usize::from(weight > 0.0);
        }
        &entries[..n_entries]
    }
}

/// Cuts a long list into slices, and keeps the median of each, or the far end of the outer two.
/// Slices hold 2.3% of the weight in the middle, and narrow to 0.13% in the tails.
fn summary(entries: &[(u16, f64)]) -> [(u16, f64); MOST_ENTRIES] {
    let width = |slice: usize| ((slice + 1) * (MOST_ENTRIES - slice) / 5) as f64;
    let total: f64 = entries.iter().map(|(_, weight)| weight).sum();
    let unit = total / (0..MOST_ENTRIES).map(width).sum::<f64>();
    let (mut at, mut reached, mut start) = (0, entries[0].1, 0.0);
    let mut summary = std::array::from_fn(|slice| {
        let middle = (start + width(slice) / 2.0) * unit;
        start += width(slice);
        while reached < middle && at + 1 < entries.len() {
            at += 1;
            reached += entries[at].1;
        }
        (entries[at].0, width(slice))
    });
    summary[0].0 = entries[0].0;
    summary[MOST_ENTRIES - 1].0 = entries[entries.len() - 1].0;
    summary
}
