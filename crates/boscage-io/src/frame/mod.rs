//! Tables that a program holds: data frames, Arrow batches, and single records.

mod columns;
mod summary;
mod values;

pub use columns::{Frame, FrameReader};
pub use summary::KindSummary;
pub use values::Values;
