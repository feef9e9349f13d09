//! Which rows each tree is grown from, and the random streams that decide it.
//!
//! A [`Sampler`] turns a data set into a [`Bag`]: a count for each row.
//!
//! ```
//! use boscage_data::{Dataset, Table, Target};
//! use boscage_sample::{Bootstrap, Rng, Sampler, Size};
//!
//! let data = Dataset::new(&Table::without_columns(100), Target::values([0.0; 100]))?;
//! let bag = Bootstrap(Size::Fraction(0.75)).draw(&data, 0, &mut Rng::new(42));
//! assert_eq!(bag.counts().iter().sum::<u32>(), 75);
//! # Ok::<(), boscage_data::Error>(())
//! ```
//!
//! To plug in your own, implement [`Sampler::draw`] and hand it to a forest.

mod bag;
mod reweighted;
mod rng;
mod samplers;
#[cfg(feature = "testkit")]
pub mod testkit;
mod weighted_sampler;

pub use bag::Bag;
use boscage_data::Dataset;
pub use reweighted::BalancedByWeight;
pub use rng::Rng;
pub use samplers::{AllRows, Balanced, Bootstrap, ByGroup, Size, Subsample};

/// Chooses the rows of each tree.
///
/// # Laws
/// - The bag has one count for each row of the data, and at least one is above 0.
/// - A row of weight 0 has count 0.
/// - The bag depends on the arguments alone. It is never stored: a forest draws it again to find
///   the rows that are out of bag.
pub trait Sampler: Sync {
    /// Says why this sampler cannot draw from `data`, before any work begins.
    fn check(&self, _data: &Dataset) -> Result<(), Error> {
        Ok(())
    }

    /// The bag of tree number `tree`, whose own random stream is `rng`.
    fn draw(&self, data: &Dataset, tree: usize, rng: &mut Rng) -> Bag;

    /// About how likely each row is to be out of a bag. Rows that seldom are get no out-of-bag
    /// score, which would mislead. By default it is as in a bootstrap.
    fn out_of_bag_chances(&self, data: &Dataset) -> Vec<f64> {
        vec![1.0 / std::f64::consts::E; data.n_rows()]
    }
}

impl<S: Sampler + ?Sized> Sampler for Box<S> {
    fn check(&self, data: &Dataset) -> Result<(), Error> {
        (**self).check(data)
    }

    fn draw(&self, data: &Dataset, tree: usize, rng: &mut Rng) -> Bag {
        (**self).draw(data, tree, rng)
    }

    fn out_of_bag_chances(&self, data: &Dataset) -> Vec<f64> {
        (**self).out_of_bag_chances(data)
    }
}

/// Why a sampler cannot draw from a data set.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
#[non_exhaustive]
#[expect(missing_docs, reason = "each message explains its variant and fields")]
pub enum Error {
    #[error("the sample size is {size}; expected one above 0 that comes to at most {limit} draws")]
    Size { size: Size, limit: usize },
    #[error("the sampler needs {0}")]
    Needs(String),
}
