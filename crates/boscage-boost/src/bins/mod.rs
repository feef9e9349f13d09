//! Features as bin numbers, column by column.

mod edges;
mod encode;
mod read;

use boscage_split::{BinaryRule, RuleTables};

use self::edges::Edges;
pub(crate) use self::encode::N_FOLDS;
pub(crate) use self::read::bin;

/// The most bins whose numbers fit in a byte, with that of missing values.
pub(crate) const BYTE_BINS: usize = 256;

/// One feature that varies. Bin 0 holds its missing values.
#[derive(Debug)]
pub(crate) struct Feature {
    /// Its number in the schema.
    pub(crate) source: usize,
    pub(crate) bins: Bins,
    pub(crate) has_missing: bool,
    pub(crate) column: Column,
}

/// What a feature's bins stand for.
#[derive(Clone, Debug)]
pub(crate) enum Bins {
    /// Ranges of numbers.
    Numbers(Edges),
    /// This many levels of a category: each level's bin is its position plus 1.
    Levels(usize),
    /// Places in an order of a category's levels: that of missing values, and then of each level.
    Ranks { of_levels: Vec<u8>, len: usize },
}

/// The bin of each row.
#[derive(Debug)]
pub(crate) enum Column {
    /// Padded to whole words of a row set.
    Bytes(Vec<u8>),
    /// For a category with more levels than a byte holds.
    Wide(Vec<u32>),
    /// The bins of some rows, which rise. The others are in the `usual` bin.
    Sparse { rows: Vec<u32>, bins: Vec<u8>, usual: u8 },
}

impl Bins {
    fn len(&self) -> usize {
        match self {
            Self::Numbers(edges) => edges.n_bins(),
            Self::Levels(n_levels) => n_levels + 1,
            Self::Ranks { len, .. } => *len,
        }
    }
}

impl Feature {
    /// The lowest bin that can hold a row.
    pub(crate) fn first_bin(&self) -> usize {
        usize::from(!self.has_missing)
    }

    /// The number of bins from the [first](Self::first_bin) on.
    pub(crate) fn n_bins(&self) -> usize {
        self.bins.len() - self.first_bin()
    }

    /// Whether its bins have an order to put thresholds in.
    pub(crate) fn is_ordered(&self) -> bool {
        !matches!(self.bins, Bins::Levels(_))
    }

    /// Whether a test sends only missing values right.
    pub(crate) fn tests_presence(&self, test: &Test) -> bool {
        matches!(*test, Test::Threshold { last_left, .. } if last_left + 1 == self.bins.len())
    }

    /// The rule that divides values as `test` divides their bins.
    pub(crate) fn rule(&self, test: &Test, tables: &mut RuleTables) -> BinaryRule {
        let source = self.source;
        match (&self.bins, test) {
            (Bins::Numbers(_), _) if self.tests_presence(test) => BinaryRule::by_presence(source),
            (Bins::Numbers(edges), &Test::Threshold { last_left, missing_right }) => {
                BinaryRule::between(source, edges.gap_above(last_left), missing_right, tables)
            }
            (&Bins::Levels(n_levels), Test::Listed { bins, missing_right }) => {
                let levels = bins.iter().map(|bin| bin - 1).collect();
                BinaryRule::by_levels(source, n_levels as u32, levels, *missing_right, tables)
            }
            (Bins::Ranks { of_levels, .. }, _) => {
                let mut sides = of_levels.iter().map(|&bin| test.goes_right(bin.into()));
                let (missing_right, n_levels) = (sides.next() == Some(true), sides.len() as u32);
                let levels = (0..).zip(sides).filter(|&(_, side)| side != missing_right);
                let levels = levels.map(|(level, _)| level).collect();
                BinaryRule::by_levels(source, n_levels, levels, missing_right, tables)
            }
            _ => unreachable!("numbers are tested by thresholds, and levels by lists"),
        }
    }
}

/// A division of a feature's bins.
#[derive(Clone, Debug)]
pub(crate) enum Test {
    /// Bins from 1 to `last_left` go left, and higher ones right.
    Threshold { last_left: usize, missing_right: bool },
    /// These bins, which rise from 1, go the other way from missing values and all other bins.
    Listed { bins: Vec<u32>, missing_right: bool },
}

impl Test {
    pub(crate) fn goes_right(&self, bin: u32) -> bool {
        match *self {
            Self::Threshold { missing_right, .. } if bin == 0 => missing_right,
            Self::Threshold { last_left, .. } => bin as usize > last_left,
            Self::Listed { ref bins, missing_right } => {
                bins.binary_search(&bin).is_ok() != missing_right
            }
        }
    }
}
