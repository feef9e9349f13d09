//! A row's gradient, its hessian and a count of 1 in one 64-bit integer, so that it takes one
//! addition to put a row in a bin.
//!
//! From the top, the fields have 27, 25 and 12 bits. That is room for a block of rows, after which
//! the sums move to 32 bits each.

use fearless_simd::{i32x16, prelude::*, u32x16, u64x8};

use super::LANES;

const COUNT_BITS: u32 = 12;
const HESSIAN_BITS: u32 = 25;
const GRADIENT_BITS: u32 = 64 - COUNT_BITS - HESSIAN_BITS;

/// The most rows whose packed values can be added up.
pub(crate) const BLOCK_ROWS: usize = (1 << COUNT_BITS) - 1;

/// The sum and the largest of the sizes of some numbers.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Sizes {
    pub(crate) sum: f64,
    pub(crate) largest: f64,
}

impl Sizes {
    pub(crate) fn and(self, other: Self) -> Self {
        Self { sum: self.sum + other.sum, largest: self.largest.max(other.largest) }
    }

    /// The finest scale at which any block fits in `bits`, and all rows in an `i32`.
    fn scale(self, bits: u32, n_rows: usize) -> f32 {
        /// Covers the rounding of the sizes' own sum.
        const SLACK: f64 = 1.001;
        let room = |bits: u32, n_rows: usize| (1u64 << bits) as f64 - n_rows as f64;
        let in_a_block = self.sum.min(self.largest * BLOCK_ROWS as f64);
        let scale = (room(bits, BLOCK_ROWS) / in_a_block).min(room(31, n_rows) / self.sum);
        (scale / SLACK).min(1e37) as f32
    }
}

/// How many whole units stand for a gradient of 1, and for a hessian of 1.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Scales {
    pub(crate) gradient: f32,
    pub(crate) hessian: f32,
}

impl Scales {
    pub(crate) fn new([gradients, hessians]: [Sizes; 2], n_rows: usize) -> Self {
        Self {
            gradient: gradients.scale(GRADIENT_BITS - 1, n_rows),
            hessian: hessians.scale(HESSIAN_BITS, n_rows),
        }
    }
}

/// Packs a vector of rows whose gradients and hessians are already whole numbers.
#[inline(always)]
pub(crate) fn pack<S: Simd>(gradients: i32x16<S>, hessians: i32x16<S>, packed: &mut [u64; LANES]) {
    let low = (hessians << COUNT_BITS) | 1;
    let high = (gradients << (32 - GRADIENT_BITS)) | (hessians >> (32 - COUNT_BITS));
    let (first, second) = low.interleave(high);
    first.bitcast::<u64x8<S>>().store_slice(&mut packed[..LANES / 2]);
    second.bitcast::<u64x8<S>>().store_slice(&mut packed[LANES / 2..]);
}

/// The gradients, hessians and numbers of rows of a vector of packed sums.
#[inline(always)]
pub(crate) fn unpack<S: Simd>(simd: S, packed: &[u64; LANES]) -> [i32x16<S>; 3] {
    let first: u32x16<S> = u64x8::from_slice(simd, &packed[..LANES / 2]).bitcast();
    let second: u32x16<S> = u64x8::from_slice(simd, &packed[LANES / 2..]).bitcast();
    let (low, high) = first.deinterleave(second);
    let hessians = ((high << GRADIENT_BITS) >> (32 - HESSIAN_BITS)) | (low >> COUNT_BITS);
    [
        high.bitcast::<i32x16<S>>() >> (32 - GRADIENT_BITS),
        hessians.bitcast(),
        (low & BLOCK_ROWS as u32).bitcast(),
    ]
}
