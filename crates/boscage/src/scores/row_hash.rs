//! A hash of each row, by its values as a model reads them.
//!
//! It is a sum over the cells, to which zero adds nothing, so it is the same for a dense table, a
//! sparse one and a coded one. Saved [sketches](super::Sketch) depend on every bit of it.

use boscage_cpu::Runner;
use boscage_data::{Dataset, Inputs, Row, Rows, Target, with_rows};

/// As [`of_coded`], on several threads.
pub(crate) fn of_coded_on(data: &Dataset, features: &[usize], runner: &Runner) -> Vec<u64> {
    /// With fewer, another thread takes longer to wake than to help.
    const FEWEST_CELLS: usize = 1 << 16;
    let per_job = features
        .len()
        .div_ceil(runner.n_threads().min(8))
        .max(FEWEST_CELLS.div_ceil(data.n_rows()));
    let parts = runner.map(features.chunks(per_job), |features| of_coded(data, features));
    let add = |mut sums: Vec<u64>, part: Vec<u64>| {
        sums.iter_mut().zip(part).for_each(|(sum, hash)| *sum = sum.wrapping_add(hash));
        sums
    };
    parts.into_iter().reduce(add).unwrap_or_else(|| vec![0; data.n_rows()])
}

/// The hashes of some features of each coded row.
pub(crate) fn of_coded(data: &Dataset, features: &[usize]) -> Vec<u64> {
    let (mut hashes, mut of_code) = (vec![0_u64; data.n_rows()], Vec::new());
    for &feature in features {
        let (column, codes) = (&data.columns()[feature], data.columns()[feature].codes());
        of_code.clear();
        of_code.extend((0..=column.n_levels()).map(|code| cell(feature, column.value(code))));
        let add = |hash: &mut u64, code: u32| *hash = hash.wrapping_add(of_code[code as usize]);
        match (column.sparse(), codes.shift()) {
            (Some(sparse), _) => sparse
                .rows
                .iter()
                .enumerate()
                .for_each(|(at, &row)| add(&mut hashes[row as usize], codes.get(at))),
            (None, 0) => hashes
                .iter_mut()
                .zip(codes.bytes())
                .for_each(|(hash, &code)| add(hash, code.into())),
            (None, _) => {
                hashes.iter_mut().enumerate().for_each(|(row, hash)| add(hash, codes.get(row)))
            }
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
