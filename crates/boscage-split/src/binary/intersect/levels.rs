//! The set of each level of each feature, which all trees share.

use std::sync::OnceLock;

use boscage_data::{CodedColumn, Dataset};
use boscage_index::{IndexSet, sets_by_level};
use smallvec::SmallVec;

use super::frame::Layout;
use crate::binary::rows::ByClass;
use crate::binary::strategy::{Strategy, n_sets};
use crate::{Counting, Error};

/// The most memory that the sets of all levels may take.
const MAX_BYTES: u64 = 4 << 30;

/// A frame pays if each feature will be drawn about this often in it. In a small node of a wide table,
/// most would be packed to be counted once.
const REDRAWS: usize = 2;

/// A feature's sets are built when it is first drawn.
pub(in crate::binary) struct LevelIndex<S> {
    /// The positions that the sets are made of.
    pub(super) layout: Layout,
    features: Vec<OnceLock<Levels<S>>>,
    /// The fewest rows that a node needs for a frame of its own to pay.
    pub(super) packing_rows: usize,
}

/// The levels of one feature.
pub(super) struct Levels<S> {
    /// The code of each set.
    pub(super) codes: SmallVec<[u32; 4]>,
    /// The commonest code. It has no set, as its count is whatever the others leave.
    pub(super) other_code: u32,
    pub(super) sets: Box<[S]>,
}

impl<S: IndexSet> LevelIndex<S> {
    /// The index, which is empty if no node will be a set; or a refusal, if it could grow too large.
    pub(in crate::binary) fn new(
        data: &Dataset,
        strategy: &Strategy,
        order: &ByClass,
        counting: Counting,
    ) -> Result<Self, Error> {
        if strategy.set_rows >= data.n_rows() {
            return Ok(Self { layout: Layout::default(), features: vec![], packing_rows: 0 });
        }
        let layout = Layout::of(order);
        // The automatic choice takes at most about as much memory as the columns do.
        if counting == Counting::Intersect {
            check_size::<S>(data, layout.rows.len() as u32)?;
        }
        // About how many of a node's rows there are for each set that is split below it.
        let rows_per_split = 4 + strategy.set_rows / 2;
        Ok(Self {
            layout,
            features: data.columns().iter().map(|_| OnceLock::new()).collect(),
            packing_rows: REDRAWS * rows_per_split * data.n_features() / strategy.max_features,
        })
    }

    pub(super) fn n_features(&self) -> usize {
        self.features.len()
    }

    #[inline]
    pub(super) fn levels(&self, feature: usize, data: &Dataset) -> &Levels<S> {
        let build = || Levels::new(&data.columns()[feature], data.n_rows(), &self.layout.rows);
        self.features[feature].get_or_init(build)
    }
}

fn check_size<S: IndexSet>(data: &Dataset, n_positions: u32) -> Result<(), Error> {
    let bytes_of = |column: &CodedColumn| {
        let n_rows = column.sparse().map_or(data.n_rows(), |layout| layout.rows.len());
        S::bytes_needed(n_sets(column).into(), n_rows as u64, n_positions)
    };
    let bytes = data.columns().iter().map(bytes_of).fold(0, u64::saturating_add);
    if bytes <= MAX_BYTES {
        return Ok(());
    }
    let (gib, limit) = (bytes.div_ceil(1 << 30), MAX_BYTES >> 30);
    let needs = format!(
        "a set of rows for each value of each column, which here would take up to {gib} GiB; the \
         limit is {limit} GiB. Scan instead, or leave the way of counting automatic"
    );
    Err(Error::needs("counting by intersection", needs))
}

impl<S: IndexSet> Levels<S> {
    /// `rows` has the row at each position.
    fn new(column: &CodedColumn, n_rows: usize, rows: &[u32]) -> Self {
        let (codes, n_codes) = (column.codes(), column.n_levels() as usize + 1);
        let sets: Vec<S> = if column.sparse().is_none() && codes.shift() == 0 {
            sets_of(codes.bytes(), rows, n_codes)
        } else {
            sets_of(&code_of_each_row(column, n_rows), rows, n_codes)
        };
        let commonest = sets.iter().zip(0..).max_by_key(|(set, _)| set.len());
        let other_code = commonest.map_or(0, |(_, code)| code);
        let kept = (0..).zip(sets).filter(|(code, set)| *code != other_code && !set.is_empty());
        let (codes, sets): (_, Vec<S>) = kept.unzip();
        Self { codes, other_code, sets: sets.into() }
    }
}

/// The positions of each code, from the code of each row and the row at each position.
fn sets_of<S: IndexSet>(codes: &[impl Copy + Into<u32>], rows: &[u32], n_codes: usize) -> Vec<S> {
    let code = |&row: &u32| codes.get(row as usize).map_or(u32::MAX, |&code| code.into());
    sets_by_level(rows.iter().map(code), n_codes)
}

fn code_of_each_row(column: &CodedColumn, n_rows: usize) -> Vec<u32> {
    let Some(layout) = column.sparse() else {
        return (0..n_rows).map(|row| column.codes().get(row)).collect();
    };
    let mut codes = vec![layout.zero_code; n_rows];
    for (entry, &row) in layout.rows.iter().enumerate() {
        codes[row as usize] = column.codes().get(entry);
    }
    codes
}
