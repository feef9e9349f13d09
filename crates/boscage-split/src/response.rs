//! Scoring splits on numbers that are worked out afresh at each node.

use boscage_data::{Dataset, Target};

use crate::{Error, NodeView};

/// Relabels a node's rows with the statistics that its split is scored on: gradients and hessians,
/// a causal forest's pseudo-outcomes, or the events and hazards of the log-rank test.
///
/// [`BinarySplitter::with_response`](crate::BinarySplitter::with_response) adds up each statistic,
/// by the rows' weights, on both sides of every cut. The [`Criterion`](crate::Criterion) gets those
/// as its [`Sums`](crate::Sums), in place of the target's. Leaves are still fitted to the data set.
///
/// # Laws
/// - `relabel` gives each statistic one finite number for each row, or leaves them all empty.
/// - A row's statistics depend on the node's rows and weights alone: up to rounding, not on their
///   order.
pub trait Response: Sync {
    /// The number of statistics that a row has, at least one.
    fn n_statistics(&self) -> usize {
        1
    }

    /// Says why the response does not suit a data set, before any work begins.
    fn check(&self, _data: &Dataset) -> Result<(), Error> {
        Ok(())
    }

    /// Every row of the data, in the order in which nodes had best list theirs, such as by time. It
    /// spares `relabel` the cost of sorting, but is not always followed.
    fn row_order(&self) -> Option<&[u32]> {
        None
    }

    /// Fills each of the empty `statistics` with a number for each of the node's
    /// [`rows`](NodeView::rows), in their order. Do not multiply by the rows' weights.
    ///
    /// The node becomes a leaf if they are left empty, if none of them varies, or if any number is
    /// NaN or beyond [`Target::MAX_VALUE`].
    fn relabel(&self, node: &NodeView<'_>, statistics: &mut [Vec<f64>]);
}

impl<R: Response + ?Sized> Response for &R {
    fn n_statistics(&self) -> usize {
        (**self).n_statistics()
    }

    fn check(&self, data: &Dataset) -> Result<(), Error> {
        (**self).check(data)
    }

    fn row_order(&self) -> Option<&[u32]> {
        (**self).row_order()
    }

    fn relabel(&self, node: &NodeView<'_>, statistics: &mut [Vec<f64>]) {
        (**self).relabel(node, statistics);
    }
}

/// The numeric outputs of a data set, each divided by its standard deviation, so that all have an
/// equal say in a split whatever their units.
#[derive(Clone, Debug)]
pub struct Standardized {
    /// For each output, its mean and its standard deviation.
    moments: Vec<(f64, f64)>,
}

impl Standardized {
    /// Measures the outputs of `data`.
    pub fn new(data: &Dataset) -> Result<Self, Error> {
        let Target::Values(outputs) = data.target() else {
            return Err(Error::needs("standardizing", "numbers, but the target is classes"));
        };
        let weight = |row: usize| data.weights().map_or(1.0, |weights| weights[row]);
        let total: f64 = (0..data.n_rows()).map(weight).sum();
        let mean_of = |term: &dyn Fn(usize) -> f64| -> f64 {
            (0..data.n_rows()).map(|row| weight(row) / total * term(row)).sum()
        };
        let moments = |values: &Vec<f64>| {
            let mean = mean_of(&|row| values[row]);
            let deviation = mean_of(&|row| (values[row] - mean).powi(2)).sqrt();
            (mean, if deviation > 0.0 { deviation } else { 1.0 })
        };
        Ok(Self { moments: outputs.iter().map(moments).collect() })
    }
}

impl Response for Standardized {
    fn n_statistics(&self) -> usize {
        self.moments.len()
    }

    fn check(&self, data: &Dataset) -> Result<(), Error> {
        match data.target() {
            Target::Values(outputs) if outputs.len() == self.moments.len() => Ok(()),
            _ => Err(Error::needs("standardizing", "the outputs that were measured")),
        }
    }

    fn relabel(&self, node: &NodeView<'_>, statistics: &mut [Vec<f64>]) {
        let Target::Values(outputs) = node.data().target() else { return };
        for ((scaled, values), (mean, deviation)) in
            statistics.iter_mut().zip(outputs).zip(&self.moments)
        {
            scaled.extend(node.rows().iter().map(|&row| (values[row as usize] - mean) / deviation));
        }
    }
}
