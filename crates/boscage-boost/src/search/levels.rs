//! Dividing the levels of a category.

use std::cell::RefCell;

use boscage_split::Monotone;
use fearless_simd::Simd;

use super::scan::Scan;
use super::{Candidate, Search};
use crate::bins::Test;
use crate::histogram::{Cells, LANES, Slot, Sums, cell};

thread_local! {
    /// Each level's sort key above its cell, and the sums of runs of levels.
    static SCRATCH: RefCell<(Vec<u64>, Vec<Cells>)> = const { RefCell::new((Vec::new(), Vec::new())) };
}

/// The best set of levels from either end of their order by mean gradient. Levels with too few rows
/// to be placed stay out of it. It is `None` unless its score is at least `to_beat`.
#[inline(always)]
pub(super) fn best_set<S: Simd>(
    simd: S,
    search: &Search<'_>,
    histogram: &[Cells],
    (feature, slot): (usize, &Slot),
    to_beat: f32,
) -> Option<Candidate> {
    let (mut order, mut runs) = SCRATCH.take();
    order.clear();
    let mut placed = Sums::default();
    for at in slot.cells() {
        let sums = cell(histogram, at);
        if sums.n_rows >= search.min_level_rows {
            let mean = sums.gradient as f32 / (sums.hessian as f32 + search.smoothing);
            let bits = mean.to_bits() as i32;
            order.push(u64::from((bits ^ ((bits >> 31) | i32::MIN)) as u32) << 32 | at as u64);
            placed = placed + sums;
        }
    }
    order.sort_unstable();

    // With no level left over, a run from the top is the other side of one from the bottom.
    let n_placed = order.len();
    let n_runs = if placed == search.constraints.total { n_placed } else { 2 * n_placed };
    runs.resize(n_runs.div_ceil(LANES), Cells::default());
    let mut put = |at: usize, Sums { gradient, hessian, n_rows }| {
        let Cells([gradients, hessians, counts]) = &mut runs[at / LANES];
        (gradients[at % LANES], hessians[at % LANES]) = (gradient, hessian);
        counts[at % LANES] = n_rows;
    };
    let mut lower = Sums::default();
    for (rank, &key) in order.iter().enumerate() {
        if n_runs > n_placed {
            put(n_placed + rank, placed - lower);
        }
        lower = lower + cell(histogram, key as u32 as usize);
        put(rank, lower);
    }
    let mut scan = Scan::new(simd, &search.constraints);
    scan.try_cells(&runs, 0..n_runs, Monotone::Free);
    let best = scan.best().filter(|&(score, _)| score >= to_beat).map(|(score, run)| {
        let keys = if run < n_placed { &order[..=run] } else { &order[run - n_placed..] };
        let mut cells = Vec::from_iter(keys.iter().map(|&key| key as u32 as usize));
        cells.sort_unstable();
        let left = cell(&runs, run);
        let test = test(histogram, slot, &cells, left, search.constraints.total);
        Candidate { score, feature, test, left }
    });
    SCRATCH.set((order, runs));
    best
}

/// The test that sends some `cells`, which rise, left. Levels that the node lacks go with its missing
/// values, and without any, to the larger side.
pub(super) fn test(
    histogram: &[Cells],
    slot: &Slot,
    cells: &[usize],
    left: Sums,
    total: Sums,
) -> Test {
    let missing_right = if slot.has_missing && cell(histogram, slot.start).n_rows > 0 {
        cells[0] != slot.start
    } else {
        2 * left.n_rows <= total.n_rows
    };
    let bin = |at: usize| (at - slot.start + usize::from(!slot.has_missing)) as u32;
    let bins = if missing_right {
        cells.iter().map(|&at| bin(at)).collect()
    } else {
        let is_right =
            |at: &usize| cell(histogram, *at).n_rows > 0 && cells.binary_search(at).is_err();
        slot.cells().filter(is_right).map(bin).collect()
    };
    Test::Listed { bins, missing_right }
}
