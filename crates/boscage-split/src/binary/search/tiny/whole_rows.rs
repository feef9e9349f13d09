//! Reading a tiny node whose rows each fit a vector.
//!
//! One pass tells which features vary, and a shuffle of each row fills four lanes.

use fearless_simd::{i32x16, prelude::*, u8x64, u32x4, u32x16};

use super::{QUAD, Tiny, TinyNode};
use crate::binary::draw::FeatureDraw;
use crate::binary::scan::load_row;
use crate::binary::search::evaluator::Missing;
use crate::binary::search::reader::FewRows;
use crate::criterion::LANES;

impl Tiny {
    /// Draws and loads a batch of features. Returns the lanes that they take, and whether more may follow.
    #[inline(always)]
    pub(super) fn load_rows<S: Simd, const ROWS: usize, const WIDTH: usize>(
        &mut self,
        simd: S,
        node: &TinyNode<'_>,
        few: &FewRows<ROWS>,
        draw: &mut FeatureDraw<'_>,
    ) -> (usize, bool) {
        let (rows, readers) =
            (few.of(node.features.row_codes.rows::<WIDTH>()), &node.features.readers[..]);
        let (first, mut differences) = (load_row(simd, rows[0]), u8x64::splat(simd, 0));
        for row in &rows[1..] {
            differences |= load_row(simd, row) ^ first;
        }
        let varying = differences.simd_ne(0).to_bitmask();
        let place = |feature: usize| u32::from(readers[feature].place.unwrap_or(0));
        let varies = |feature: usize| {
            varying.wrapping_shr(place(feature)) & ((1 << readers[feature].width()) - 1) != 0
        };
        let mut drawn = [0; LANES];
        let n_drawn = draw.find_varying(&mut drawn, varies);
        let mut are_plain = true;
        for (number, features) in
            drawn.as_chunks::<QUAD>().0[..n_drawn.div_ceil(QUAD)].iter().enumerate()
        {
            let [mut places, mut masks] = [[0; QUAD]; 2];
            for (at, &feature) in features.iter().enumerate() {
                let reader = &readers[feature as usize];
                (places[at], masks[at]) =
                    (place(feature as usize) * 0x0101_0101 + 0x0302_0100, reader.mask());
                are_plain &= reader.is_plain | (number * QUAD + at >= n_drawn);
                self.lanes[number * QUAD + at] = (feature, Missing::Absent);
            }
            let places = u32x16::block_splat(u32x4::load_array(simd, places)).bitcast::<u8x64<S>>();
            let masks = u32x16::block_splat(u32x4::load_array(simd, masks));
            let slots = self.quads[number].as_flattened_mut().chunks_exact_mut(LANES);
            for (slots, four) in slots.zip(rows.as_chunks::<QUAD>().0) {
                let codes: i32x16<S> = (shuffle(simd, four, places) & masks).bitcast();
                codes.store_slice(slots);
            }
        }
        let mut n_lanes = n_drawn;
        if !are_plain {
            n_lanes = 0;
            for &feature in &drawn[..n_drawn] {
                n_lanes += self.load(n_lanes, feature as usize, node, few);
            }
        }
        (n_lanes, n_drawn == LANES)
    }
}

/// Each quarter has the bytes at `places` of one of the rows.
#[inline(always)]
fn shuffle<S: Simd, const WIDTH: usize>(
    simd: S,
    rows: &[&[u8; WIDTH]; QUAD],
    places: u8x64<S>,
) -> u32x16<S> {
    let mut codes = u8x64::splat(simd, 0);
    for part in 0..WIDTH / 16 {
        let mut blocks = [fearless_simd::u8x16::splat(simd, 0); QUAD];
        for (block, row) in blocks.iter_mut().zip(rows) {
            *block = SimdBase::from_slice(simd, &row[16 * part..][..16]);
        }
        let blocks = blocks[0].combine(blocks[1]).combine(blocks[2].combine(blocks[3]));
        let these = blocks.swizzle_dyn_within_blocks(places & 15);
        codes =
            if part == 0 { these } else { places.simd_ge(16 * part as u8).select(these, codes) };
    }
    codes.bitcast()
}
