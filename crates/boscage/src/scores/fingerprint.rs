//! A hash of all that bags are drawn from, which is the same only if they can be drawn again.

use boscage_data::{Dataset, Target};
use serde::{Deserialize, Serialize};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Fingerprint {
    /// Where the hash starts. Only formats 1 and 2 have another than 0.
    pub(crate) seed: u64,
    pub(crate) hash: u64,
}

impl Fingerprint {
    /// Of the targets, weights and groups of `data`. The `leaf` that the first tree gives each of
    /// some rows stands for their features, in any layout.
    pub(crate) fn new(seed: u64, data: &Dataset, leaf: impl Fn(usize) -> usize) -> Self {
        let floats =
            |hash, values: &[f64]| values.iter().map(|v| v.to_bits()).fold(hash, Self::mix);
        let codes =
            |hash, codes: &[u32]| codes.iter().map(|&code| code.into()).fold(hash, Self::mix);
        let hash = floats(seed, data.weights().unwrap_or_default());
        let hash = codes(hash, data.groups().unwrap_or_default());
        let rows = (0..data.n_rows()).step_by(data.n_rows().div_ceil(512));
        let hash = rows.map(|row| leaf(row) as u64).fold(hash, Self::mix);
        let hash = match data.target() {
            Target::Classes(outputs) => {
                outputs.iter().fold(hash, |hash, labels| codes(hash, &labels.classes))
            }
            Target::Values(outputs) => {
                outputs.iter().fold(hash, |hash, values| floats(hash, values))
            }
        };
        Self { seed, hash }
    }

    pub(crate) fn mix(hash: u64, word: u64) -> u64 {
        (hash.rotate_left(23) ^ word).wrapping_mul(0x9e37_79b9_7f4a_7c15)
    }
}
