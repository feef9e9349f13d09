//! The simple models, whose answers are the forests' features.

mod als;
mod biases;
mod ease;
mod neighbours;
#[cfg(test)]
mod tests;

pub(crate) use als::{Factors, Objective, Shared};
pub(crate) use biases::Biases;
use boscage::cpu::simd::level;
pub(crate) use ease::Ease;
use fearless_simd::{Simd, dispatch};
pub(crate) use neighbours::{RatingNeighbours, similar_items};

/// The sum of rows of `width` values, each times its weight.
pub(crate) fn weighted_sum<'r>(
    width: usize,
    rows: impl Iterator<Item = (f32, &'r [f32])>,
) -> Vec<f32> {
    #[inline(always)]
    fn add(_: impl Simd, sums: &mut [f32], weight: f32, row: &[f32]) {
        for (sum, value) in sums.iter_mut().zip(row) {
            *sum += weight * value;
        }
    }
    let mut sums = vec![0.0; width];
    rows.for_each(|(weight, row)| dispatch!(level(), simd => add(simd, &mut sums, weight, row)));
    sums
}
