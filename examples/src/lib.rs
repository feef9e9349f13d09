//! Parts and learners built as a downstream crate would build them, on boscage's public API alone.
//!
//! Each module is one example. Its tests run the trait's conformance kit and show the part at work:
//! `cargo test -p boscage-examples`. `docs/guides/extend.md` walks through one.

pub mod adaboost;
pub mod boosting;
pub mod by_hand;
pub mod cost;
pub mod expectile;
pub mod hellinger;
pub mod linear_leaves;
pub mod median_split;
pub mod oblique;
pub mod time_blocks;

/// The code in the manual runs as tests.
#[cfg(doctest)]
mod manual {
    #[doc = include_str!("../../docs/guides/get-started.md")]
    struct GetStarted;

    #[doc = include_str!("../../docs/guides/extend.md")]
    struct Extend;

    #[doc = include_str!("../../docs/reference/rust.md")]
    struct Reference;
}

#[cfg(test)]
mod toy {
    use boscage::Table;
    use boscage::data::{Dataset, Target, likeliest};
    use boscage::ndarray::Array2;
    use boscage::sample::Rng;

    /// Random points `x`, `y` in the unit square, and whether each is inside a shape.
    pub(crate) fn points(
        n: usize,
        seed: u64,
        is_inside: fn(f64, f64) -> bool,
    ) -> (Table<'static>, Dataset) {
        let mut rng = Rng::new(seed);
        let points = Array2::from_shape_simple_fn((n, 2), || rng.unit());
        let classes = points.rows().into_iter().map(|point| is_inside(point[0], point[1]).into());
        let target = Target::classes(classes.collect::<Vec<_>>());
        let table = Table::from(points).with_names(vec!["x".into(), "y".into()]).unwrap();
        let data = Dataset::new(&table, target).unwrap();
        (table, data)
    }

    /// The number of rows whose likeliest class is not their own.
    pub(crate) fn n_wrong(shares: &Array2<f64>, data: &Dataset) -> usize {
        let rows = shares.rows().into_iter().zip(&data.target().as_labels().unwrap().classes);
        rows.filter(|(row, class)| likeliest(row.as_slice().unwrap()) != **class as usize).count()
    }
}
