//! What boosting minimises.

mod classes;
mod math;
mod values;

use std::ops::Range;

use boscage_cpu::simd::Level;
use boscage_data::{SettingError, Target};

pub use self::classes::LogLoss;
pub use self::values::{GammaLoss, PoissonLoss, QuantileLoss, SquaredLoss};

/// A loss of each row's *margins*: the sums of the trees, before any link such as the logistic.
///
/// Boosting applies the rows' weights itself.
///
/// # Laws
/// - A gradient is the derivative of the batch's total loss by that margin of that row.
/// - A hessian is finite and not negative. It is the second derivative, or any number that makes
///   `-gradient / hessian` a step of the right size.
/// - A row's results do not depend on the batch that it is in. If the objective
///   [reads groups](Self::reads_groups), that holds for a group instead.
/// - No other margins that are the same for all rows have a lower weighted loss than the base score.
/// - Results are finite for margins from -30 to 30.
pub trait Objective: Sync {
    /// The number of margins that a row has, or why the target does not suit the loss.
    fn n_margins(&self, target: &Target) -> Result<usize, SettingError>;

    /// The margins that every row starts from. Rows that are held out have weight 0.
    fn base_score(&self, target: &Target, weights: &[f64]) -> Vec<f64>;

    /// Writes the derivatives of the batch's rows, for each margin.
    fn gradients(&self, batch: &Batch<'_>, derivatives: &mut [Derivatives<'_>]);

    /// Writes the loss of each row of the batch.
    fn losses(&self, batch: &Batch<'_>, losses: &mut [f64]);

    /// Whether a row's loss depends on the other rows of its group, as in ranking. The rows of each
    /// group must then be next to each other, and a batch holds whole groups.
    fn reads_groups(&self) -> bool {
        false
    }

    /// The largest Newton step to trust, for a loss whose hessian changes fast. Boosting that
    /// [chooses its own settings](crate::AutoParams) keeps to it.
    fn safe_step(&self) -> Option<f64> {
        None
    }

    /// For a loss whose hessian is in the target's units, that of a typical row. Boosting that
    /// [chooses its own settings](crate::AutoParams) scales its penalties by it.
    fn hessian_unit(&self, _target: &Target) -> f64 {
        1.0
    }

    /// For a loss whose hessian says nothing, the quantile of its rows' residuals that a leaf takes
    /// in place of the Newton step. The target must be one list of numbers.
    fn leaf_quantile(&self) -> Option<f64> {
        None
    }
}

/// A run of rows, as an [`Objective`] sees them. Every list has an entry for each of them.
#[derive(Clone, Debug)]
pub struct Batch<'a> {
    pub(crate) target: &'a Target,
    pub(crate) margins: &'a [Vec<f64>],
    pub(crate) groups: Option<&'a [u32]>,
    pub(crate) rows: Range<usize>,
    pub(crate) level: Level,
}

impl<'a> Batch<'a> {
    /// The number of rows.
    pub fn n_rows(&self) -> usize {
        self.rows.len()
    }

    /// The rows' values of one margin.
    pub fn margins(&self, margin: usize) -> &'a [f64] {
        &self.margins[margin][self.rows.clone()]
    }

    /// The rows' values of one output of a target of numbers; empty for classes.
    pub fn values(&self, output: usize) -> &'a [f64] {
        match self.target {
            Target::Values(outputs) => &outputs[output][self.rows.clone()],
            Target::Classes(_) => &[],
        }
    }

    /// The rows' classes; empty unless the target is one output of classes.
    pub fn classes(&self) -> &'a [u32] {
        self.target.as_labels().map_or(&[], |labels| &labels.classes[self.rows.clone()])
    }

    /// The positions in the batch of each group's rows, if the objective
    /// [reads groups](Objective::reads_groups).
    pub fn groups(&self) -> impl Iterator<Item = Range<usize>> + use<'a> {
        let groups = self.groups.map_or(&[][..], |groups| &groups[self.rows.clone()]);
        let sizes = groups.chunk_by(u32::eq).map(<[_]>::len);
        sizes.scan(0, |end, size| Some(std::mem::replace(end, *end + size)..*end))
    }

    /// The SIMD level to work at.
    pub fn simd(&self) -> Level {
        self.level
    }
}

/// Where an [`Objective`] writes the derivatives of a batch's losses by one margin.
#[derive(Debug)]
pub struct Derivatives<'a> {
    /// The first derivative for each row.
    pub gradients: &'a mut [f32],
    /// The second derivative for each row.
    pub hessians: &'a mut [f32],
}

impl Derivatives<'_> {
    /// Writes what `derive` makes of each row's margin and target.
    #[inline(always)]
    pub fn fill<T: Copy>(
        &mut self,
        margins: &[f64],
        targets: &[T],
        derive: impl Fn(f64, T) -> [f32; 2],
    ) {
        let slots = self.gradients.iter_mut().zip(&mut *self.hessians);
        for ((gradient, hessian), (&margin, &target)) in slots.zip(margins.iter().zip(targets)) {
            [*gradient, *hessian] = derive(margin, target);
        }
    }
}

/// The rows in runs that stay cached, which end with a group if there are `groups`.
pub(crate) fn batches(n_rows: usize, groups: Option<&[u32]>) -> Vec<Range<usize>> {
    const ROWS: usize = 2048;
    let end_after = |&start: &usize| {
        let is_inside = |&end: &usize| groups.is_some_and(|groups| groups[end] == groups[end - 1]);
        (start < n_rows)
            .then(|| (start + ROWS..n_rows).find(|end| !is_inside(end)).unwrap_or(n_rows))
    };
    let ends = Vec::from_iter(std::iter::successors(Some(0), end_after));
    ends.windows(2).map(|ends| ends[0]..ends[1]).collect()
}

/// The value that has a share `level` of the weight below it; of a range of such, the middle.
/// It reorders `values`, each of which has a weight above 0.
pub(crate) fn quantile(mut values: &mut [(f64, f64)], level: f64) -> f64 {
    let weight = |values: &[(f64, f64)]| values.iter().map(|(_, weight)| weight).sum::<f64>();
    let mut wanted = level * weight(values);
    let tolerance = 1e-12 * wanted;
    // The least value that has been set aside as too high.
    let mut next = None;
    loop {
        let (lower, &mut (value, own), higher) =
            values.select_nth_unstable_by(values.len() / 2, |a, b| a.0.total_cmp(&b.0));
        let below = weight(lower);
        if !lower.is_empty() && below >= wanted - tolerance {
            (values, next) = (lower, Some(value));
        } else if !higher.is_empty() && below + own < wanted - tolerance {
            (values, wanted) = (higher, wanted - below - own);
        } else {
            let next = higher.iter().map(|&(value, _)| value).chain(next).reduce(f64::min);
            let is_tied = below + own <= wanted + tolerance;
            return next.filter(|_| is_tied).map_or(value, |next| value.midpoint(next));
        }
    }
}
