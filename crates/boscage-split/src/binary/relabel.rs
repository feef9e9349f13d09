//! Asking a [`Response`] for a node's statistics.

use boscage_data::{Dataset, Target};
use boscage_sample::Bag;

use super::node_stats::Scored;
use crate::{Growth, NodeView, Response};

/// One thread's room for the statistics of a node.
#[derive(Debug, Default)]
pub(super) struct Relabelled {
    statistics: Vec<Vec<f64>>,
    /// 0, 1, 2 and so on: statistics lie in the node's order, where a target lies by row.
    positions: Vec<u32>,
}

impl Relabelled {
    /// The statistics of a node, or `None` if it is to be a leaf.
    pub(super) fn of(
        &mut self,
        response: &dyn Response,
        node: &NodeView<'_>,
    ) -> Option<Scored<'_>> {
        let n_rows = node.rows().len();
        self.positions.extend(self.positions.len() as u32..n_rows as u32);
        relabel(response, node, &mut self.statistics)
            .then(|| Scored::Values(&self.statistics, &self.positions[..n_rows]))
    }
}

/// Returns whether the statistics can be used.
fn relabel(response: &dyn Response, node: &NodeView<'_>, statistics: &mut Vec<Vec<f64>>) -> bool {
    statistics.resize(response.n_statistics(), Vec::new());
    statistics.iter_mut().for_each(Vec::clear);
    response.relabel(node, statistics);
    if statistics.iter().all(Vec::is_empty) {
        return false;
    }
    assert!(
        statistics.iter().all(|values| values.len() == node.rows().len()),
        "the response broke its laws: each statistic needs one number for each row of the node"
    );
    statistics.iter().flatten().fold(true, |all, value| all & (value.abs() <= Target::MAX_VALUE))
}

/// The statistics at the root of a bag as a target, with 0 for the rows outside it; `None` if the
/// root is a leaf.
pub(crate) fn root_target(response: &dyn Response, data: &Dataset, bag: &Bag) -> Option<Target> {
    let (rows, mut statistics) = (Vec::from_iter(bag.rows()), Vec::new());
    let by_row = |values: Vec<f64>| {
        let mut by_row = vec![0.0; data.n_rows()];
        rows.iter().zip(values).for_each(|(&row, value)| by_row[row as usize] = value);
        by_row
    };
    relabel(response, &NodeView::new(data, Growth::new(bag), &rows), &mut statistics)
        .then(|| Target::Values(statistics.into_iter().map(by_row).collect()))
}
