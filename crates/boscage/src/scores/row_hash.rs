//! A hash of each row, by its values as a model reads them.
//!
//! It is a sum over the cells, to which zero adds nothing, so it is the same for a dense table, a
//! sparse one and a coded one. Saved [sketches](super::Sketch) depend on every bit of it.

use boscage_data::{Dataset, Inputs, Row, Rows, Target, with_rows};

/// The hashes of some features of each coded row.
pub(crate) fn of_coded(data: &Dataset, features: &[usize]) -> Vec<u64> {
    let (mut hashes, mut of_code) = (vec![0_u64; data.n_rows()], Vec::new());
    for &feature in features {
        let column = &data.columns()[feature];
        of_code.clear();
        of_code.extend((0..=column.n_levels()).map(|code| cell(feature, column.value(code))));
        let mut add = |(entry, row): (usize, usize)| {
            hashes[row] = hashes[row].wrapping_add(of_code[column.codes().get(entry) as usize]);
        };
        match column.sparse() {
            Some(sparse) => sparse.rows.iter().map(|&row| row as usize).enumerate().for_each(add),
            None => (0..data.n_rows()).for_each(|row| add((row, row))),
        }
    }
    hashes
}

/// The same for rows that are not coded.
pub(crate) fn of_inputs(inputs: &Inputs<'_>, features: &[usize]) -> Vec<u64> {
    fn hash(row: impl Row, features: &[usize]) -> u64 {
        features.iter().map(|&at| cell(at, row.value(at))).fold(0, u64::wrapping_add)
    }
    let (n_rows, block_rows) = (inputs.n_rows(), (1 << 18) / (inputs.row_bytes() + 1) + 1);
    let (mut hashes, mut buffer) = (Vec::with_capacity(n_rows), Vec::new());
    for first in (0..n_rows).step_by(block_rows) {
        with_rows!(inputs.block(first..n_rows.min(first + block_rows), &mut buffer), rows => {
            hashes.extend((0..rows.n_rows()).map(|row| hash(rows.row(row), features)));
        });
    }
    hashes
}

/// Adds each row's target to its hash.
pub(crate) fn add_target(hashes: &mut [u64], target: &Target) {
    for output in 0..target.n_outputs() {
        for (row, hash) in hashes.iter_mut().enumerate() {
            let value = match target {
                Target::Classes(outputs) => outputs[output].classes[row].into(),
                Target::Values(outputs) => outputs[output][row],
            };
            *hash = mix(hash.wrapping_add(cell(!output, value)));
        }
    }
}

#[inline]
fn cell(feature: usize, value: f64) -> u64 {
    // A table that went through single precision still has the same rows. Larger numbers, such as
    // times, need all their digits to tell rows apart.
    let bits = match value {
        0.0 => return 0,
        _ if value.is_nan() => 1,
        _ if value.abs() < 16_777_216.0 => f64::from(value as f32).to_bits(),
        _ => value.to_bits(),
    };
    mix(bits ^ mix(feature as u64))
}

/// SplitMix64's finaliser.
#[inline]
fn mix(word: u64) -> u64 {
    let word = word.wrapping_add(0x9e37_79b9_7f4a_7c15);
    let word = (word ^ word >> 30).wrapping_mul(0xbf58_476d_1ce4_e5b9);
    let word = (word ^ word >> 27).wrapping_mul(0x94d0_49bb_1331_11eb);
    word ^ word >> 31
}
