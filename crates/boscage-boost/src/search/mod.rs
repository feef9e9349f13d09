//! Finding a node's best split in its histogram.

mod levels;
mod scan;

use boscage_cpu::simd::Level;
use boscage_sample::Rng;
use boscage_split::Monotone;
use fearless_simd::{Simd, dispatch};

pub(crate) use self::scan::Constraints;
use self::scan::Scan;
use crate::bins::Test;
use crate::histogram::{Cells, Section, Slot, Sums, cell};

/// How one node is searched.
pub(crate) struct Search<'a> {
    pub(crate) constraints: Constraints,
    /// The features to try, in rising order.
    pub(crate) features: &'a [u32],
    /// For each feature, or for none.
    pub(crate) monotone: &'a [Monotone],
    /// How many thresholds to draw for each feature, or `None` to try all.
    pub(crate) n_thresholds: Option<usize>,
    /// A category of up to this many bins is split one level against the rest.
    pub(crate) few_levels: usize,
    pub(crate) min_level_rows: i32,
    /// Added to a level's hessian when levels are put in order.
    pub(crate) smoothing: f32,
    pub(crate) rng: Rng,
    pub(crate) level: Level,
}

/// A split that could be made.
#[derive(Clone, Debug)]
pub(crate) struct Candidate {
    score: f32,
    pub(crate) feature: usize,
    pub(crate) test: Test,
    pub(crate) left: Sums,
}

impl Candidate {
    /// The one of higher score; of equals, that of the lower feature.
    pub(crate) fn better(a: Option<Self>, b: Option<Self>) -> Option<Self> {
        match (a, b) {
            (Some(a), Some(b)) if (b.score, a.feature) > (a.score, b.feature) => Some(b),
            (a, b) => a.or(b),
        }
    }
}

impl Search<'_> {
    /// The best split on a feature of one section.
    pub(crate) fn best(&self, section: &Section, histogram: &[Cells]) -> Option<Candidate> {
        dispatch!(self.level, simd => self.best_with(simd, section, histogram))
    }

    #[inline(always)]
    fn best_with<S: Simd>(
        &self,
        simd: S,
        section: &Section,
        histogram: &[Cells],
    ) -> Option<Candidate> {
        let place = |feature| self.features.partition_point(|&it| (it as usize) < feature);
        let features = &self.features[place(section.features.start)..place(section.features.end)];
        let slots = features.iter().map(|&feature| {
            (feature as usize, &section.slots[feature as usize - section.features.start])
        });
        let needs_sorting = |slot: &Slot| !slot.is_ordered && slot.n_bins > self.few_levels;

        // Neighbours' cells are scanned as one run, so features of few bins share vectors.
        let mut scan = Scan::new(simd, &self.constraints);
        let (mut run, mut order, mut sorts) = (0..0, Monotone::Free, false);
        for (feature, slot) in slots.clone() {
            let own_order = self.monotone.get(feature).copied().unwrap_or_default();
            let n_drawn = self.n_thresholds.filter(|&n| slot.is_ordered && n + 1 < slot.n_bins);
            if needs_sorting(slot) {
                sorts = true;
                continue;
            } else if slot.start != run.end || own_order != order || n_drawn.is_some() {
                scan.try_cells(histogram, run, order);
                (run, order) = (slot.start..slot.start, own_order);
            }
            let Some(n_drawn) = n_drawn else {
                run.end = slot.cells().end;
                continue;
            };
            let mut rng = self.rng.child(feature as u64);
            for start in slot.cells().step_by(slot.n_bins) {
                let allowed = scan.allowed(histogram, start..start + slot.n_bins);
                // One from each of some equal parts, which keeps them rising.
                for part in 0..n_drawn.min(allowed.len()) {
                    let n_parts = n_drawn.min(allowed.len());
                    let at =
                        allowed.start + (part * allowed.len() + rng.below(allowed.len())) / n_parts;
                    scan.try_cells(histogram, at..at + 1, order);
                }
            }
            run = 0..0;
        }
        scan.try_cells(histogram, run, order);

        let mut best = scan.best().map(|(score, at)| {
            let place = section.slots.partition_point(|slot| slot.start <= at) - 1;
            let (slot, left, total) =
                (&section.slots[place], cell(histogram, at), self.constraints.total);
            let (test, left) = if slot.is_ordered {
                threshold(histogram, slot, at, total)
            } else {
                (levels::test(histogram, slot, &[at], left, total), left)
            };
            Candidate { score, feature: section.features.start + place, test, left }
        });
        if sorts {
            for slot in slots.filter(|(_, slot)| needs_sorting(slot)) {
                let to_beat = best.as_ref().map_or(0.0, |best| best.score);
                best =
                    Candidate::better(best, levels::best_set(simd, self, histogram, slot, to_beat));
            }
        }
        best
    }
}

/// The test for the cell `at` of an ordered feature, and the sums on its left.
fn threshold(histogram: &[Cells], slot: &Slot, at: usize, total: Sums) -> (Test, Sums) {
    let (left, first_bin) = (cell(histogram, at), usize::from(!slot.has_missing));
    let missing = if slot.has_missing { cell(histogram, slot.start) } else { Sums::default() };
    let is_second_run = at >= slot.start + slot.n_bins;
    let present_left = if is_second_run { left } else { left - missing };
    if present_left.n_rows == 0 || present_left.n_rows == total.n_rows - missing.n_rows {
        return (
            Test::Threshold { last_left: slot.n_bins - 1, missing_right: true },
            total - missing,
        );
    }
    // The threshold goes half way across the bins in which the node has no row.
    let start = slot.start + usize::from(is_second_run) * slot.n_bins;
    let is_same = |at: &usize| cell(histogram, *at).n_rows == left.n_rows;
    let lowest = (start..=at).rev().take_while(is_same).last().unwrap_or(at);
    let highest = (at..start + slot.n_bins).take_while(is_same).last().unwrap_or(at);
    let missing_right =
        if missing.n_rows > 0 { is_second_run } else { 2 * left.n_rows <= total.n_rows };
    (
        Test::Threshold { last_left: lowest.midpoint(highest) - start + first_bin, missing_right },
        left,
    )
}
