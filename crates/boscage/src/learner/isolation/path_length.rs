//! The leaves of an isolation tree.

use boscage_cpu::Lazy;
use boscage_data::Target;
use boscage_split::{Error, NodeView};
use boscage_tree::{LeafModel, RegressionLeaves};

/// A leaf predicts how many splits it takes to isolate one of its rows: those above it, which an
/// [`IsolationSplitter`](boscage_split::IsolationSplitter) gives as the node's lower bound, and as
/// many more as its rows would [usually need](Self::among).
#[derive(Clone, Copy, Debug, Default)]
pub struct PathLength;

impl PathLength {
    /// The mean number of random splits that isolate one of `n_rows`, as Liu, Ting and Zhou
    /// approximate it.
    #[inline]
    pub fn among(n_rows: usize) -> f64 {
        fn approximate(n_rows: usize) -> f64 {
            let (n, others) = (n_rows as f64, n_rows.saturating_sub(1) as f64);
            match n_rows {
                0..=2 => others,
                _ => 2.0 * (libm::log(others) + std::f64::consts::EULER_GAMMA) - 2.0 * others / n,
            }
        }
        static OF_FEW: Lazy<[f64; 257]> = Lazy::new(|| std::array::from_fn(approximate));
        OF_FEW.get(n_rows).copied().unwrap_or_else(|| approximate(n_rows))
    }
}

impl LeafModel for PathLength {
    type Leaves = RegressionLeaves;

    fn check(&self, target: &Target) -> Result<(), Error> {
        let wrong = || Error::needs("a path length", "a target of one number, which it ignores");
        target.as_values().map(drop).ok_or_else(wrong)
    }

    fn empty(&self, _target: &Target) -> RegressionLeaves {
        RegressionLeaves::new(1)
    }

    #[inline]
    fn fit(&self, node: &NodeView<'_>, leaves: &mut RegressionLeaves) {
        leaves.push(node.bounds().low.max(0.0) + Self::among(node.rows().len()));
    }
}
