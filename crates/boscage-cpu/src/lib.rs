//! How boscage uses the processor: which SIMD level, how many threads, and who is told of progress.
//!
//! Neither the level nor the number of threads ever changes a result.
//!
//! ```
//! use boscage_cpu::Runner;
//!
//! let squares = Runner::new().threads(2).map(0..4, |i| i * i);
//! assert_eq!(squares, [0, 1, 4, 9]);
//! ```
//!
//! To show progress or to stop long work, implement [`Monitor`] and pass it to [`Runner::monitor`].

mod pool;
mod runner;
pub mod simd;

pub use runner::{Cancelled, Monitor, Runner};
