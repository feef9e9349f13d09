//! Finding the best cut of a node.

mod bins;
mod entries;
mod histogram;
mod judge;
mod reader;
mod subsets;
mod tiny;

pub(super) use bins::{Binning, KeyRange, Probe};
pub(super) use entries::Entries;
pub(super) use histogram::{Counter, Histogram};
pub(super) use judge::{Judge, Scores, Standard};
pub(super) use reader::Reader;
pub(super) use tiny::{TINY, Tiny, TinyNode};
