//! The conformance kit: each law of [`Sampler`] as a check, which panics with the law's name.
//!
//! ```
//! use boscage_sample::{Bootstrap, testkit};
//!
//! testkit::check_sampler(&Bootstrap::default(), &boscage_data::testkit::classes(2));
//! ```

use boscage_data::Dataset;
use boscage_data::testkit::weighted;

use crate::{Bag, Rng, Sampler};

const N_TREES: usize = 20;

/// Checks every law on `data`, which the sampler must accept both as it is and with uneven weights.
pub fn check_sampler(sampler: &impl Sampler, data: &Dataset) {
    for data in [data, &weighted(data)] {
        assert_eq!(sampler.check(data), Ok(()), "the sampler refuses the data");
        counts_every_row(sampler, data);
        skips_weightless_rows(sampler, data);
        depends_on_its_arguments_alone(sampler, data);
    }
}

/// A bag has one count for each row, and at least one is above 0.
pub fn counts_every_row(sampler: &impl Sampler, data: &Dataset) {
    for (tree, bag) in bags(sampler, data).enumerate() {
        assert_eq!(bag.counts().len(), data.n_rows(), "counts_every_row: tree {tree}");
        assert!(bag.rows().next().is_some(), "counts_every_row: the bag of tree {tree} is empty");
    }
}

/// A row of weight 0 has count 0.
pub fn skips_weightless_rows(sampler: &impl Sampler, data: &Dataset) {
    let Some(weights) = data.weights() else { return };
    for (tree, bag) in bags(sampler, data).enumerate() {
        let drawn = bag.rows().find(|&row| weights[row as usize] == 0.0);
        assert_eq!(drawn, None, "skips_weightless_rows: tree {tree}");
    }
}

/// A bag is the same when it is drawn again, after any others.
pub fn depends_on_its_arguments_alone(sampler: &impl Sampler, data: &Dataset) {
    let first: Vec<Bag> = bags(sampler, data).collect();
    let is_repeated = bags(sampler, data).rev().eq(first.into_iter().rev());
    assert!(is_repeated, "depends_on_its_arguments_alone: a bag changed when drawn again");
}

fn bags(sampler: &impl Sampler, data: &Dataset) -> impl DoubleEndedIterator<Item = Bag> {
    (0..N_TREES).map(|tree| sampler.draw(data, tree, &mut Rng::new(tree as u64)))
}
