//! The rows that a report reads.

use boscage::sample::Rng;

/// At most `most` of the rows, drawn at random but always alike, in their order.
pub(super) fn sample(mut rows: Vec<usize>, most: usize) -> Vec<usize> {
    if rows.len() > most {
        Rng::new(0).choose(&mut rows, most);
        rows.truncate(most);
        rows.sort_unstable();
    }
    rows
}
