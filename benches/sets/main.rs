//! The sets of rows alone. Each benchmark checks its answer before it is timed.

mod intersection;
mod rows;
mod training;

use std::time::Duration;

use criterion::Criterion;

fn main() {
    let mut criterion = Criterion::default()
        .warm_up_time(Duration::from_millis(30))
        .measurement_time(Duration::from_millis(100))
        .sample_size(20)
        .nresamples(2_000)
        .configure_from_args();
    intersection::by_size(&mut criterion);
    intersection::by_density(&mut criterion);
    intersection::by_skew(&mut criterion);
    intersection::by_clustering(&mut criterion);
    training::count_by_segment(&mut criterion);
    training::pack(&mut criterion);
    criterion.final_summary();
}
