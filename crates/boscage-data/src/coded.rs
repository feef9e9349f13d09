//! One feature as small whole numbers.

use std::sync::Arc;

use boscage_cpu::memory::zeroed;

/// A feature coded for training: 0 is missing, and 1 to [`n_levels`](Self::n_levels) are its
/// distinct values in rising order, or the levels of a category.
///
/// Clones share their codes, as all the empty columns of a sparse matrix do.
#[derive(Clone, Debug)]
pub struct CodedColumn(Arc<Coded>);

#[derive(Debug)]
pub(crate) struct Coded {
    pub(crate) has_missing: bool,
    pub(crate) codes: Codes,
    pub(crate) values: Values,
    pub(crate) sparse: Option<SparseLayout>,
}

impl From<Coded> for CodedColumn {
    fn from(coded: Coded) -> Self {
        Self(Arc::new(coded))
    }
}

/// The value that each code from 1 stands for.
#[derive(Clone, Debug)]
pub(crate) enum Values {
    F32(Vec<f32>),
    F64(Vec<f64>),
    /// The code, less 1, is the level.
    Levels(u32),
}

/// Which rows of a sparse column have a code of their own.
#[derive(Clone, Debug)]
pub struct SparseLayout {
    /// The rows, in rising order, that [`CodedColumn::codes`] has an entry for.
    pub rows: Vec<u32>,
    /// The code of every other row.
    pub zero_code: u32,
}

impl CodedColumn {
    /// The number of distinct values or levels, not counting missing.
    #[inline]
    pub fn n_levels(&self) -> u32 {
        match &self.0.values {
            Values::F32(values) => values.len() as u32,
            Values::F64(values) => values.len() as u32,
            Values::Levels(n_levels) => *n_levels,
        }
    }

    /// Whether the codes are the levels of a category, which have no order.
    #[inline]
    pub fn is_categorical(&self) -> bool {
        matches!(self.0.values, Values::Levels(_))
    }

    /// Whether any row is missing.
    #[inline]
    pub fn has_missing(&self) -> bool {
        self.0.has_missing
    }

    /// The code of a row.
    #[inline]
    pub fn code(&self, row: usize) -> u32 {
        match &self.0.sparse {
            None => self.0.codes.get(row),
            Some(sparse) => {
                let entry = sparse.rows.binary_search(&(row as u32));
                entry.map_or(sparse.zero_code, |entry| self.0.codes.get(entry))
            }
        }
    }

    /// The value that a code stands for, as a [`Row`](crate::Row) would give it.
    #[inline]
    pub fn value(&self, code: u32) -> f64 {
        let Some(level) = code.checked_sub(1) else { return f64::NAN };
        match &self.0.values {
            Values::F32(values) => values[level as usize].into(),
            Values::F64(values) => values[level as usize],
            Values::Levels(_) => level.into(),
        }
    }

    /// The highest code whose value is at most `value`, kept within `lowest..=highest`, which are
    /// not missing.
    #[inline]
    pub fn code_at_most(&self, value: f64, lowest: u32, highest: u32) -> u32 {
        let above_lowest = lowest as usize..highest as usize;
        lowest
            + match &self.0.values {
                Values::F32(values) => count_at_most(&values[above_lowest], value),
                Values::F64(values) => count_at_most(&values[above_lowest], value),
                Values::Levels(_) => ((value + 1.0) as u32).clamp(lowest, highest) - lowest,
            }
    }

    /// The stored codes: one for each row, unless the column is [`sparse`](Self::sparse).
    #[inline]
    pub fn codes(&self) -> &Codes {
        &self.0.codes
    }

    /// For a column of a sparse matrix, the rows that are stored.
    #[inline]
    pub fn sparse(&self) -> Option<&SparseLayout> {
        self.0.sparse.as_ref()
    }
}

/// How many of some sorted values are at most `limit`. Each round reads seven of them side by side,
/// where a binary search would wait for three in turn.
#[inline]
fn count_at_most<T: Copy + Into<f64>>(sorted: &[T], limit: f64) -> u32 {
    const PARTS: usize = 8;
    let is_low = |at: usize| sorted.get(at).is_some_and(|&value| value.into() <= limit);
    let (mut n_low, mut part) = (0, sorted.len() + 1);
    while part > 1 {
        part = part.div_ceil(PARTS);
        let last = |parts: usize| (n_low + parts * part).min(sorted.len()) - 1;
        n_low += part * (1..PARTS).map(|parts| usize::from(is_low(last(parts)))).sum::<usize>();
    }
    n_low.min(sorted.len()) as u32
}

/// Codes in the narrowest of 1, 2 or 4 little-endian bytes each.
///
/// Three bytes of padding follow the last, so any code is read the same way, without a branch on
/// its width: four bytes from `index << shift`, and a mask.
#[derive(Clone, Debug)]
pub struct Codes {
    bytes: Vec<u8>,
    shift: u32,
}

impl Codes {
    const PADDING: usize = 3;

    /// Packs codes that are at most `highest`.
    #[inline(always)]
    pub(crate) fn pack(highest: u32, codes: impl ExactSizeIterator<Item = u32>) -> Self {
        #[inline(always)]
        fn write<const WIDTH: usize>(codes: impl ExactSizeIterator<Item = u32>) -> Codes {
            let mut bytes = zeroed(codes.len() * WIDTH + Codes::PADDING);
            for (slot, code) in bytes.as_chunks_mut::<WIDTH>().0.iter_mut().zip(codes) {
                slot.copy_from_slice(&code.to_le_bytes()[..WIDTH]);
            }
            Codes { bytes, shift: WIDTH.ilog2() }
        }
        match highest {
            0..=0xff => write::<1>(codes),
            0x100..=0xffff => write::<2>(codes),
            _ => write::<4>(codes),
        }
    }

    /// The code at an index.
    #[inline]
    pub fn get(&self, index: usize) -> u32 {
        let bytes = self.bytes[index << self.shift..].first_chunk().expect("the codes are padded");
        u32::from_le_bytes(*bytes) & self.mask()
    }

    /// The bytes of the codes, with their padding.
    #[inline]
    pub fn bytes(&self) -> &[u8] {
        &self.bytes
    }

    /// The base-2 logarithm of a code's width in bytes.
    #[inline]
    pub fn shift(&self) -> u32 {
        self.shift
    }

    /// The bits of four bytes that belong to the code which they begin with.
    #[inline]
    pub fn mask(&self) -> u32 {
        u32::MAX >> (32 - (8 << self.shift))
    }
}

#[test]
fn the_search_counts_the_values_up_to_any_limit() {
    for len in (0..80).chain([511, 512, 513]) {
        let sorted = Vec::from_iter((0..len).map(f64::from));
        for limit in -1..=len {
            assert_eq!(count_at_most(&sorted, limit.into()) as i32, len.min(limit + 1));
        }
    }
}
