//! Random thresholds in a tiny node.
//!
//! Finding a threshold's key in a whole column would take longer than the rest of the search. So each
//! row's own value is compared with the threshold, and the row is counted by its side.

use std::hint::select_unpredictable;

use boscage_data::CodedColumn;
use boscage_sample::Rng;

use super::{QUAD, Tiny};
use crate::binary::choice::Test;
use crate::binary::orders::{ALL_PRESENT, MISSING_LAST};
use crate::binary::search::bins::Drawn;

/// In place of the key of a row that goes left. One that goes right has the next.
const LEFT: i32 = 1;

/// Each lane is cut at its threshold, and between missing and present values.
pub(super) const CUTS: [[i32; QUAD]; QUAD] =
    [[0; QUAD], [LEFT; QUAD], [LEFT; QUAD], [ALL_PRESENT as i32; QUAD]];

impl Tiny {
    /// Draws the threshold of each of the first `n_lanes`, and writes the side of each row.
    #[inline(always)]
    pub(super) fn draw_thresholds<const ROWS: usize>(
        &mut self,
        n_lanes: usize,
        columns: &[CodedColumn],
        rng: &Rng,
    ) {
        let quads = self.quads.iter().zip(&mut self.sides);
        for ((quad, sides), first) in quads.zip((0..n_lanes).step_by(QUAD)) {
            let (mut below_lowest, mut highest) = ([u32::MAX; QUAD], [0; QUAD]);
            for keys in &quad[..ROWS] {
                for at in 0..QUAD {
                    let key = if keys[at] == MISSING_LAST as i32 { 0 } else { keys[at] as u32 };
                    below_lowest[at] = below_lowest[at].min(key.wrapping_sub(1));
                    highest[at] = highest[at].max(key);
                }
            }
            for at in 0..QUAD.min(n_lanes - first) {
                let feature = self.lanes[first + at].0 as usize;
                let column = &columns[feature];
                let drawn = Drawn::new(feature, column, [below_lowest[at] + 1, highest[at]], rng);
                for (sides, keys) in sides.iter_mut().zip(&quad[..ROWS]) {
                    let key = keys[at] as u32;
                    let is_present = key.wrapping_sub(1) < ALL_PRESENT;
                    let side = LEFT
                        + i32::from(
                            drawn.is_below(select_unpredictable(is_present, key, 1), column),
                        );
                    sides[at] = select_unpredictable(is_present, side, keys[at]);
                }
                self.drawn[first + at] = drawn;
            }
        }
    }

    /// The test of one of a lane's [`CUTS`].
    #[inline(always)]
    pub(super) fn random_test<const ROWS: usize>(&self, lane: usize, cut: u32) -> Test {
        if cut != LEFT as u32 {
            return Test::AtMost(cut);
        }
        let rows = self.quads[lane / QUAD][..ROWS].iter().zip(&self.sides[lane / QUAD]);
        let at = lane % QUAD;
        let lefts = rows.map(|(keys, sides)| select_unpredictable(sides[at] == LEFT, keys[at], 0));
        self.drawn[lane].test(lefts.fold(0, i32::max) as u32)
    }
}
