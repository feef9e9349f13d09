//! Adding a node's rows to the histogram of a section.

use std::cell::RefCell;

use boscage_cpu::Runner;
use boscage_cpu::simd::{Level, prefetch_at};
use fearless_simd::{dispatch, i32x16, prelude::*};

use super::fixed_point::{BLOCK_ROWS, unpack};
use super::layout::{Bundle, Slot};
use super::{Cells, Histogram, LANES, Section, combine};
use crate::bins::BYTE_BINS;
use crate::rows::{self, Word};

/// Bundles that are counted in one pass over the rows: as many as the first cache holds.
const PASS: usize = 16;

/// What a tree learns from.
#[derive(Clone, Copy)]
pub(crate) struct Source<'a> {
    /// A bit for each row that was drawn.
    pub(crate) drawn: &'a [u64],
    /// Each row's [packed](super::fixed_point) gradient and hessian.
    pub(crate) packed: &'a [u64],
    pub(crate) level: Level,
}

/// A packed sum for each code of a bundle. The spare line keeps equal codes of different bundles
/// from looking like one address to the processor.
#[derive(Clone, Copy)]
#[repr(align(64))]
struct Counts([u64; BYTE_BINS + 8]);

/// One thread's working space. The counts are all 0 between uses.
struct Scratch {
    rows: [u32; BLOCK_ROWS],
    counts: [Counts; PASS],
    cells: Vec<u64>,
}

thread_local! {
    static SCRATCH: RefCell<Box<Scratch>> = RefCell::new(Box::new(Scratch {
        rows: [0; BLOCK_ROWS],
        counts: [Counts([0; BYTE_BINS + 8]); PASS],
        cells: Vec::new(),
    }));
}

/// Makes `histogram` that of the drawn rows of `words`, counted in `n_jobs` parts.
pub(crate) fn fill(
    section: &Section,
    words: &[Word],
    source: Source<'_>,
    histogram: &mut Histogram,
    (n_jobs, runner): (usize, &Runner),
) {
    let fill_part = |words, histogram: &mut Histogram| {
        histogram.resize(section.n_cells / LANES, Cells::default());
        SCRATCH.with_borrow_mut(|scratch| {
            dispatch!(source.level, simd => scratch.fill(simd, section, words, source, histogram));
        });
    };
    if n_jobs <= 1 {
        return fill_part(words, histogram);
    }
    let parts = words.chunks(words.len().div_ceil(n_jobs));
    let mut others = vec![Histogram::new(); parts.len() - 1];
    let jobs = parts.zip(std::iter::once(&mut *histogram).chain(&mut others));
    runner.map(jobs, |(words, histogram)| fill_part(words, histogram));
    for other in &others {
        dispatch!(source.level, simd => combine(simd, histogram, other, #[inline(always)] |a, b| a + b));
    }
}

impl Scratch {
    #[inline(always)]
    fn fill<S: Simd>(
        &mut self,
        simd: S,
        section: &Section,
        mut words: &[Word],
        Source { drawn, packed, .. }: Source<'_>,
        histogram: &mut [Cells],
    ) {
        if self.cells.len() < section.n_cells + LANES {
            self.cells.resize(section.n_cells + LANES, 0);
        }
        let skip = self.cells.as_ptr().align_offset(align_of::<Cells>()).min(LANES);
        let cells = &mut self.cells[skip..][..section.n_cells];
        let mut is_first = true;
        while is_first || !words.is_empty() {
            let keep = |word: Word| word.bits & drawn[word.index as usize];
            let n_rows = rows::list(simd, &mut words, keep, &mut self.rows);
            let rows = &self.rows[..n_rows];
            // A bundle writes over its cells, and entries add to theirs.
            if section.entries.is_some() {
                cells.fill(0);
            }
            let width = section.bundles.len();
            let per_pass = width.div_ceil(width.div_ceil(PASS).max(1)).max(1);
            for (bundles, first) in section.bundles.chunks(per_pass).zip((0..).step_by(per_pass)) {
                let bytes = &section.bytes[first..];
                count(&mut self.counts[..bundles.len()], bytes, width, rows, packed, first == 0);
                for (bundle, counts) in bundles.iter().zip(&mut self.counts) {
                    unbundle(simd, bundle, &section.slots, &mut counts.0, cells);
                }
            }
            if let Some(entries) = &section.entries {
                let mut total = 0u64;
                for &row in rows {
                    let row_sums = packed[row as usize];
                    total = total.wrapping_add(row_sums);
                    for &cell in entries.of(row as usize) {
                        cells[cell as usize] = cells[cell as usize].wrapping_add(row_sums);
                    }
                }
                section.slots.iter().for_each(|slot| finish_sparse(slot, total, cells));
            }
            for (packed, sums) in cells.as_chunks().0.iter().zip(&mut *histogram) {
                for (part, sums) in unpack(simd, packed).into_iter().zip(&mut sums.0) {
                    let part =
                        if is_first { part } else { part + i32x16::load_array_ref(simd, sums) };
                    part.store_array(sums);
                }
            }
            is_first = false;
        }
    }
}

/// Adds each of the `rows` to the sum of its code in each bundle.
// Scalar code is the quickest here, so it is kept out of reach of the vector instructions.
#[inline(never)]
fn count(
    counts: &mut [Counts],
    bytes: &[u8],
    width: usize,
    rows: &[u32],
    packed: &[u64],
    is_cold: bool,
) {
    /// Smaller tables stay in the second cache.
    const LARGE: usize = 1 << 19;
    let prefetches = is_cold && bytes.len() > LARGE;
    macro_rules! by_number {
        ($($n:literal)*) => {
            match (counts.len(), prefetches) {
                $(($n, false) => count_with::<$n, false>(counts, bytes, width, rows, packed),)*
                $(($n, true) => count_with::<$n, true>(counts, bytes, width, rows, packed),)*
                _ => unreachable!("a pass has 1 to 16 bundles"),
            }
        };
    }
    by_number!(1 2 3 4 5 6 7 8 9 10 11 12 13 14 15 16);
}

#[inline(never)]
fn count_with<const N: usize, const PREFETCHES: bool>(
    counts: &mut [Counts],
    bytes: &[u8],
    width: usize,
    rows: &[u32],
    packed: &[u64],
) {
    const AHEAD: usize = 32;
    let counts = counts.first_chunk_mut::<N>().expect("there are N bundles");
    for (at, &row) in rows.iter().enumerate() {
        if PREFETCHES && let Some(&later) = rows.get(at + AHEAD) {
            prefetch_at(bytes, later as usize * width);
            prefetch_at(bytes, later as usize * width + width - 1);
            prefetch_at(packed, later as usize);
        }
        let (row_sums, start) = (packed[row as usize], row as usize * width);
        for (counts, &code) in counts.iter_mut().zip(&bytes[start..start + N]) {
            let sum = &mut counts.0[usize::from(code)];
            *sum = sum.wrapping_add(row_sums);
        }
    }
}

/// Moves the `counts` of a bundle's codes to the cells of its members, and leaves zeros.
#[inline(always)]
fn unbundle<S: Simd>(
    simd: S,
    bundle: &Bundle,
    slots: &[Slot],
    counts: &mut [u64; BYTE_BINS + 8],
    cells: &mut [u64],
) {
    let mut n_codes = bundle.n_codes;
    for slot in bundle.members.iter().map(|&member| &slots[member]) {
        let cells = &mut cells[slot.cells()];
        // Each member's digit is summed out of the counts, which leaves those of the later members.
        n_codes /= slot.n_bins;
        if n_codes == 1 {
            move_bins(simd, &mut counts[..slot.n_bins], &mut cells[..slot.n_bins], slot.is_ordered);
        } else {
            let (rest, higher) = counts[..n_codes * slot.n_bins].split_at_mut(n_codes);
            let mut total = rest.iter().fold(0u64, |total, &sum| total.wrapping_add(sum));
            cells[0] = total;
            for (cell, higher) in cells[1..].iter_mut().zip(higher.chunks_exact_mut(n_codes)) {
                total = if slot.is_ordered { total } else { 0 };
                for (sum, higher) in rest.iter_mut().zip(higher) {
                    let higher = std::mem::take(higher);
                    (*sum, total) = (sum.wrapping_add(higher), total.wrapping_add(higher));
                }
                *cell = total;
            }
        }
        leave_out_missing(slot, cells);
    }
}

/// Moves `counts` to `cells` and leaves zeros. If they `accumulate`, each cell gets the lower too.
#[inline(always)]
fn move_bins<S: Simd>(simd: S, counts: &mut [u64], cells: &mut [u64], accumulate: bool) {
    let mut done: usize = 0;
    let lanes = S::u64s::LEN;
    if accumulate && lanes >= 4 {
        let mut carry = S::u64s::splat(simd, 0);
        for (counts, cells) in counts.chunks_exact_mut(lanes).zip(cells.chunks_exact_mut(lanes)) {
            let sums = S::u64s::from_slice(simd, counts);
            counts.fill(0);
            let sums = sums + sums.shift_elements_right::<1>(0);
            let sums = sums + sums.shift_elements_right::<2>(0);
            let sums = if lanes > 4 { sums + sums.shift_elements_right::<4>(0) } else { sums };
            (sums + carry).store_slice(cells);
            (carry, done) = (carry + sums[lanes - 1], done + lanes);
        }
    }
    let mut total = done.checked_sub(1).map_or(0, |last| cells[last]);
    for (cell, count) in cells[done..].iter_mut().zip(&mut counts[done..]) {
        total = std::mem::take(count).wrapping_add(if accumulate { total } else { 0 });
        *cell = total;
    }
}

/// Completes the cells of a sparse feature, given the `total` of all rows.
#[inline(always)]
fn finish_sparse(slot: &Slot, total: u64, cells: &mut [u64]) {
    let Some(usual) = slot.usual else { return };
    let (cells, usual) = (&mut cells[slot.cells()], usual - slot.start);
    let mut stored = 0u64;
    for cell in &mut cells[..slot.n_bins] {
        stored = stored.wrapping_add(*cell);
        *cell = stored;
    }
    let others = total.wrapping_sub(stored);
    cells[usual..slot.n_bins].iter_mut().for_each(|cell| *cell = cell.wrapping_add(others));
    leave_out_missing(slot, cells);
}

/// Writes the second run of a feature's `cells`, if it has one.
#[inline(always)]
fn leave_out_missing(slot: &Slot, cells: &mut [u64]) {
    let (with, without) = cells.split_at_mut(slot.n_bins);
    let missing = with[0];
    without.iter_mut().zip(with).for_each(|(cell, with)| *cell = with.wrapping_sub(missing));
}
