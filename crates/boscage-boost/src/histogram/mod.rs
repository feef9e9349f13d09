//! Sums of gradients, hessians and rows on the left of each candidate split.
//!
//! The sums are whole numbers. So they do not depend on the order of rows or threads, and a node's
//! histogram is exactly its parent's less its sibling's.

mod fill;
pub(crate) mod fixed_point;
mod layout;

use std::ops::{Add, Sub};

use fearless_simd::{i32x16, prelude::*};

pub(crate) use self::fill::{Source, fill};
pub(crate) use self::layout::{Layout, Section, Slot};

/// The cells of a [`Cells`].
pub(crate) const LANES: usize = 16;

/// What some rows add up to, in the units of [`fixed_point`].
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct Sums {
    pub(crate) gradient: i32,
    pub(crate) hessian: i32,
    pub(crate) n_rows: i32,
}

impl Add for Sums {
    type Output = Self;

    #[inline]
    fn add(self, other: Self) -> Self {
        Self {
            gradient: self.gradient + other.gradient,
            hessian: self.hessian + other.hessian,
            n_rows: self.n_rows + other.n_rows,
        }
    }
}

impl Sub for Sums {
    type Output = Self;

    #[inline]
    fn sub(self, other: Self) -> Self {
        Self {
            gradient: self.gradient - other.gradient,
            hessian: self.hessian - other.hessian,
            n_rows: self.n_rows - other.n_rows,
        }
    }
}

/// The gradients, hessians and numbers of rows of a vector of cells.
#[derive(Clone, Copy, Debug, Default)]
#[repr(align(64))]
pub(crate) struct Cells(pub(crate) [[i32; LANES]; 3]);

/// The cells of one [`Section`].
pub(crate) type Histogram = Vec<Cells>;

#[inline(always)]
pub(crate) fn cell(histogram: &[Cells], cell: usize) -> Sums {
    let (Cells([gradients, hessians, counts]), lane) = (&histogram[cell / LANES], cell % LANES);
    Sums { gradient: gradients[lane], hessian: hessians[lane], n_rows: counts[lane] }
}

/// Replaces each number of `histogram` with what `combine` makes of it and of that of `other`.
#[inline(always)]
pub(crate) fn combine<S: Simd>(
    simd: S,
    histogram: &mut [Cells],
    other: &[Cells],
    combine: impl Fn(i32x16<S>, i32x16<S>) -> i32x16<S>,
) {
    for (own, other) in histogram.iter_mut().zip(other) {
        for (own, other) in own.0.iter_mut().zip(&other.0) {
            let both = (i32x16::load_array_ref(simd, own), i32x16::load_array_ref(simd, other));
            combine(both.0, both.1).store_array(own);
        }
    }
}
