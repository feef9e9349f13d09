//! Finding the best cut of a node.

mod bins;
mod entries;
mod evaluator;
mod histogram;
mod reader;
mod subsets;
mod tiny;

pub(super) use bins::{Binning, FeatureBins, KeyRange};
pub(super) use entries::Entries;
pub(super) use evaluator::{Constraints, Scores, SplitEvaluator};
pub(super) use histogram::{Counter, Histogram};
pub(super) use reader::Reader;
pub(super) use tiny::{TINY, Tiny, TinyNode};
