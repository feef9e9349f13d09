//! Turning a node's numeric targets into whole numbers.

use fearless_simd::{f64x8, i32x16, prelude::*};

use crate::criterion::LANES;

/// Each row's distance from one of the node's own targets, output by output.
#[derive(Debug, Default)]
pub(super) struct Offsets {
    offsets: Vec<f64>,
    means: Vec<f64>,
}

/// What [`Offsets::measure`] found.
pub(super) struct Spread {
    pub(super) varies: bool,
    /// The value from which the last output's offsets are measured.
    pub(super) origin: f64,
    /// Two to this power is above the weighted sum of the rows' distances from their mean.
    pub(super) exponent: i32,
}

impl Offsets {
    /// Measures the rows from one of them and about their mean, or from 0 unless it `centres`.
    #[inline]
    pub(super) fn measure(
        &mut self,
        outputs: &[Vec<f64>],
        rows: &[u32],
        weights: &[u32],
        centres: bool,
    ) -> Spread {
        if self.offsets.len() < rows.len() * outputs.len() + LANES {
            self.offsets.resize(rows.len() * outputs.len() + LANES, 0.0);
        }
        self.means.clear();
        let (mut varies, mut origin, mut squared_bound) = (false, 0.0, 0.0);
        for (output, values) in outputs.iter().enumerate() {
            let first = values[rows[0] as usize];
            origin = if centres { first } else { 0.0 };
            let [weight, sum, squares] =
                moments(values, origin, rows, weights, &mut self.offsets[output * rows.len()..]);
            // Squares can underflow, or be of distances from 0.
            varies |=
                (squares > 0.0 && centres) || rows.iter().any(|&row| values[row as usize] != first);
            let sum = if centres { sum } else { 0.0 };
            // The square of the weight times the standard deviation, with a margin for rounding.
            squared_bound += weight * squares * (1.0 + 1e-6) - sum * sum;
            self.means.push(sum / weight);
        }
        if exponent(squared_bound) > -800 || !varies {
            return Spread { varies, origin, exponent: exponent(squared_bound) / 2 + 1 };
        }
        // The squares may have underflowed. No distance from the mean is above twice the largest.
        let largest = self.offsets[..rows.len() * outputs.len()]
            .iter()
            .fold(0.0, |most, offset| offset.abs().max(most));
        let weight: f64 = weights[..rows.len()].iter().copied().map(f64::from).sum();
        Spread { varies, origin, exponent: exponent(weight * largest).max(-990) + 2 }
    }

    /// An output's offsets, followed by at least a vector of anything, and their mean.
    #[inline]
    pub(super) fn of(&self, output: usize, n_rows: usize) -> (&[f64], f64) {
        (&self.offsets[output * n_rows..], self.means[output])
    }
}

/// Writes each row's offset from `origin`, and returns their weight, sum and sum of squares.
/// Out of line, the sums stay in registers.
#[inline(never)]
fn moments(
    values: &[f64],
    origin: f64,
    rows: &[u32],
    weights: &[u32],
    offsets: &mut [f64],
) -> [f64; 3] {
    let (mut total, mut sum, mut squares) = (0, 0.0, 0.0);
    for ((&row, &weight), offset) in rows.iter().zip(weights).zip(offsets) {
        *offset = values[row as usize] - origin;
        let weighted = f64::from(weight) * *offset;
        (total, sum, squares) = (total + weight, sum + weighted, squares + weighted * *offset);
    }
    [total.into(), sum, squares]
}

/// Adding this rounds a number to a whole one, and leaves it in the low bits.
pub(super) const ROUNDER: f64 = (3u64 << 51) as f64;

#[inline(always)]
pub(super) fn round_lanes<S: Simd>(low: f64x8<S>, high: f64x8<S>) -> i32x16<S> {
    (low + ROUNDER).bitcast::<i32x16<S>>().unzip_low((high + ROUNDER).bitcast::<i32x16<S>>())
}

/// The base-2 logarithm of a number's size, rounded down.
#[inline(always)]
pub(super) fn exponent(value: f64) -> i32 {
    (value.abs().to_bits() >> 52) as i32 - 1023
}

#[inline(always)]
pub(super) fn power_of_two(exponent: i32) -> f64 {
    f64::from_bits(((exponent.clamp(-1022, 1023) + 1023) as u64) << 52)
}
