//! How boscage uses the machine: which SIMD level, how many threads, how much memory, and who is
//! told of progress.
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

pub mod bulk;
mod fork;
pub mod memory;
mod pool;
mod runner;
pub mod simd;
pub mod sort;

pub use fork::{Lazy, PerProcess};
pub use memory::OutOfMemory;
pub use runner::{Cancelled, Monitor, Runner};
