//! Coding one numeric column as the ranks of its distinct values.

use fearless_simd::{Level, dispatch};

use super::Number;
use super::pairwise::count_below;
use crate::Codes;
use crate::coded::Coded;

/// Codes columns, keeping its working space from one to the next.
pub(super) struct Ranker<T: Number> {
    level: Level,
    keys: Vec<T::Key>,
    entries: Vec<(T::Key, u32)>,
    spare: Vec<(T::Key, u32)>,
    slots: Vec<u32>,
    code_of_slot: Vec<u32>,
}

impl<T: Number> Default for Ranker<T> {
    fn default() -> Self {
        let level = boscage_cpu::simd::level();
        Self {
            level,
            keys: vec![],
            entries: vec![],
            spare: vec![],
            slots: vec![],
            code_of_slot: vec![],
        }
    }
}

impl<T: Number> Ranker<T> {
    /// Up to here, comparing all pairs beats sorting.
    const FEW_ROWS: usize = 384;

    pub(super) fn code(&mut self, column: &[T]) -> Coded {
        dispatch!(self.level, _ => self.code_vectorised(column))
    }

    #[inline(always)]
    fn code_vectorised(&mut self, column: &[T]) -> Coded {
        let has_missing = column.iter().fold(false, |any, value| any | value.is_missing());
        let (codes, values) = match integer_range(column) {
            Some((lowest, span)) if span < 32 => code_tiny_integers(column, lowest),
            Some((lowest, span)) if span as usize <= 8 * column.len() => {
                self.code_integers(column, lowest, span)
            }
            _ if column.len() <= Self::FEW_ROWS => self.code_few(column),
            _ => self.code_by_sorting(column),
        };
        Coded { codes, values: T::into_values(values), has_missing, sparse: None }
    }

    /// Each integer marks its slot in a table.
    #[inline(always)]
    fn code_integers(&mut self, column: &[T], lowest: i32, span: u32) -> (Codes, Vec<T>) {
        let slot = |value: &T| value.to_small_integer().wrapping_sub(lowest).wrapping_add(1) as u32;
        self.slots.clear();
        self.slots
            .extend(column.iter().map(|value| if value.is_missing() { 0 } else { slot(value) }));
        self.code_slots(column, span as usize + 1)
    }

    #[inline(always)]
    fn code_few(&mut self, column: &[T]) -> (Codes, Vec<T>) {
        self.keys.clear();
        self.keys.extend(column.iter().map(|value| value.key()));
        count_below::<T>(&self.keys, &mut self.slots);
        for (slot, value) in self.slots.iter_mut().zip(column) {
            *slot = if value.is_missing() { 0 } else { *slot + 1 };
        }
        self.code_slots(column, column.len())
    }

    /// Closes the gaps among `self.slots`, which rise with the values up to `highest`; 0 is missing.
    #[inline(always)]
    fn code_slots(&mut self, column: &[T], highest: usize) -> (Codes, Vec<T>) {
        let Self { slots, code_of_slot, .. } = self;
        code_of_slot.clear();
        code_of_slot.resize(highest + 1, 0);
        slots.iter().for_each(|&slot| code_of_slot[slot as usize] = 1);
        code_of_slot[0] = 0;
        let mut n_levels = 0;
        for code in code_of_slot.iter_mut() {
            n_levels += *code;
            *code = n_levels;
        }
        // Missing values land on a last entry, which is then dropped.
        let mut values = vec![T::default(); n_levels as usize + 1];
        for (slot, &value) in slots.iter_mut().zip(column) {
            *slot = code_of_slot[*slot as usize];
            values[slot.wrapping_sub(1).min(n_levels) as usize] = value + T::default();
        }
        values.pop();
        (Codes::pack(n_levels, slots.iter().copied()), values)
    }

    #[inline(always)]
    fn code_by_sorting(&mut self, column: &[T]) -> (Codes, Vec<T>) {
        self.entries.clear();
        self.entries
            .extend(column.iter().enumerate().map(|(row, value)| (value.key(), row as u32)));
        boscage_cpu::sort::sort(&mut self.entries, &mut self.spare);
        let (mut n_levels, mut last_key) = (0, T::Key::default());
        self.slots.resize(column.len(), 0);
        self.code_of_slot.resize(column.len() + 1, 0);
        let row_of_code = &mut self.code_of_slot;
        for &(key, row) in &self.entries {
            n_levels += u32::from(key != last_key);
            last_key = key;
            self.slots[row as usize] = n_levels;
            row_of_code[n_levels as usize] = row;
        }
        let rows = &row_of_code[1..=n_levels as usize];
        let values = rows.iter().map(|&row| column[row as usize] + T::default()).collect();
        (Codes::pack(n_levels, self.slots.iter().copied()), values)
    }
}

/// The lowest value and the distance to the highest, if all are small whole numbers or missing.
#[inline(always)]
fn integer_range<T: Number>(column: &[T]) -> Option<(i32, u32)> {
    const LIMIT: i32 = 1 << 22;
    let (mut lowest, mut highest) = (i32::MAX, i32::MIN);
    // In pieces, so that a column of fractions is turned down at once.
    for piece in column.chunks(2048) {
        let mut all_whole = true;
        for value in piece {
            let integer = value.to_small_integer();
            all_whole &= (T::from_integer(integer) == *value) | value.is_missing();
            lowest = lowest.min(if value.is_missing() { i32::MAX } else { integer });
            highest = highest.max(if value.is_missing() { i32::MIN } else { integer });
        }
        if !all_whole {
            return None;
        }
    }
    (-LIMIT < lowest && lowest <= highest && highest < LIMIT)
        .then(|| (lowest, highest.abs_diff(lowest)))
}

/// Integers within 32 of each other: one word marks which occur, and a code is a count of its bits.
#[inline(always)]
fn code_tiny_integers<T: Number>(column: &[T], lowest: i32) -> (Codes, Vec<T>) {
    let bit = |value: &T| {
        let offset = value.to_small_integer().wrapping_sub(lowest) as u32;
        u32::from(!value.is_missing()).wrapping_shl(offset)
    };
    let present = column.iter().fold(0, |present, value| present | bit(value));
    let code = |bit: u32| (present & (bit | bit.saturating_sub(1))).count_ones();
    let offsets = (0..32 - present.leading_zeros()).filter(|offset| present >> offset & 1 == 1);
    let values = offsets.map(|offset| T::from_integer(lowest + offset as i32)).collect();
    (Codes::pack(32, column.iter().map(|value| code(bit(value)))), values)
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;
    use crate::CodedColumn;

    fn assert_ranked<T: Number>(column: &[T]) {
        let present = column.iter().filter(|value| !value.is_missing());
        let mut distinct: Vec<f64> = present.map(|&value| value.into() + 0.0).collect();
        distinct.sort_by(f64::total_cmp);
        distinct.dedup();
        for (_, level) in boscage_cpu::simd::levels() {
            let coded = CodedColumn::from(Ranker { level, ..Ranker::default() }.code(column));
            let values: Vec<_> = (1..=coded.n_levels()).map(|code| coded.value(code)).collect();
            assert_eq!(values, distinct);
            assert_eq!(coded.has_missing(), column.iter().any(|value| value.is_missing()));
            for (row, &value) in column.iter().enumerate() {
                let at_most = distinct.partition_point(|&other| other <= value.into());
                assert_eq!(coded.code(row) as usize, at_most);
            }
        }
    }

    fn columns() -> impl Strategy<Value = Vec<f64>> {
        let scales = prop::sample::select(vec![1.0, 0.1, 1e-300, 1e300]);
        let offsets = prop::sample::select(vec![0.0, -7.0, 4194300.0, 16777210.0, 4e9]);
        let odd = prop::sample::select(vec![
            f64::NAN,
            -f64::NAN,
            -0.0,
            0.5,
            f64::INFINITY,
            f64::NEG_INFINITY,
        ]);
        let sizes = prop_oneof![1usize..70, 380usize..390, Just(5000)];
        let spans = prop::sample::select(vec![1, 3, 32, 33, 300, 100_000]);
        (scales, offsets, prop::option::of(odd), sizes, spans).prop_flat_map(
            |(scale, offset, odd, size, span)| {
                let value = (0..span, 0..9).prop_map(move |(step, chance)| {
                    odd.filter(|_| chance == 0).unwrap_or(f64::from(step) * scale + offset)
                });
                prop::collection::vec(value, size)
            },
        )
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: prop::test_runner::RngSeed::Fixed(1), ..ProptestConfig::default() })]

        #[test]
        fn codes_are_the_ranks_of_the_distinct_values_at_every_simd_level(column in columns()) {
            assert_ranked(&column);
            assert_ranked(&column.iter().map(|&value| value as f32).collect::<Vec<_>>());
        }
    }
}
