//! The public behaviour of the sets, the packing and the index.

mod allocation;
mod feature_index;
mod laws;
mod packing;

fn seeded() -> proptest::test_runner::Config {
    proptest::test_runner::Config {
        cases: 64,
        rng_seed: proptest::test_runner::RngSeed::Fixed(1),
        failure_persistence: None,
        ..Default::default()
    }
}
