//! Finding the best cut of a node.

mod bins;
mod entries;
mod histogram;
mod judge;
mod subsets;
mod tiny;

pub(super) use bins::{Binning, KeyRange, Probe};
pub(super) use entries::Entries;
pub(super) use histogram::{BATCH, Counter, Histogram};
pub(super) use judge::{Judge, Scores, Standard};
pub(super) use tiny::{TINY, Tiny};
