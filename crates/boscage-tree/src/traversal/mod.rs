//! The SIMD kernels that take many rows through a tree of [`BinaryRule`](boscage_split::BinaryRule)s.

mod columnar;
mod step;

pub(crate) use columnar::traverse_columns;
pub(crate) use step::step;

/// The most 32-bit lanes in a vector.
pub(crate) const LANES: usize = 16;
