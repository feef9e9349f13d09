//! Every kernel, at every level, against a plain reference.

use std::collections::BTreeSet;

use boscage_cpu::simd::levels;
use proptest::collection::{btree_set, vec};
use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use super::{dense, pack, sorted};

fn words() -> impl Strategy<Value = Vec<u64>> {
    let sparse = any::<[u64; 4]>().prop_map(|[a, b, c, d]| a & b & c & d);
    let word = prop_oneof![Just(0), Just(u64::MAX), any::<u64>(), sparse];
    prop_oneof![vec(word.clone(), 0..10), vec(word, 0..70)]
}

fn ends() -> impl Strategy<Value = Vec<u32>> {
    let length = prop_oneof![40 => 0..3_u32, 4 => 0..30_u32, 1 => Just(1 << 16)];
    prop_oneof![vec(length.clone(), 0..5), vec(length, 0..40)].prop_map(|lengths| {
        (1..=lengths.len()).map(|n| 64 * lengths[..n].iter().sum::<u32>()).collect()
    })
}

fn rows() -> impl Strategy<Value = BTreeSet<u32>> {
    // Some rows have the top bit set, which a signed comparison would get wrong.
    let row = prop_oneof![9 => 0..1000_u32, 1 => u32::MAX - 100..=u32::MAX];
    let runs = vec((0..5000_u32, 0..900_u32), 0..4)
        .prop_map(|runs| runs.into_iter().flat_map(|(start, len)| start..start + len).collect());
    prop_oneof![
        btree_set(row.clone(), 0..6),
        btree_set(row.clone(), 0..40),
        btree_set(row, 0..500),
        runs
    ]
}

fn bit(words: &[u64], row: u32) -> bool {
    words.get(row as usize / 64).is_some_and(|word| word >> (row % 64) & 1 == 1)
}

fn set_bits(words: &[u64]) -> Vec<u32> {
    (0..64 * words.len() as u32).filter(|&row| bit(words, row)).collect()
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn dense_weights_equal_adding_bit_by_bit(planes in vec(words(), 0..7), others in vec(words(), 1..4), ends in ends()) {
        let weight = |row| planes.iter().zip(0..).map(|(plane, k)| u32::from(bit(plane, row)) << k).sum::<u32>();
        let mut expected = vec![0; others.len() * ends.len()];
        for (j, other) in others.iter().enumerate() {
            for row in set_bits(other) {
                if let Some(segment) = ends.iter().position(|&end| row < end) {
                    expected[j * ends.len() + segment] += weight(row);
                }
            }
        }
        let planes = Vec::from_iter(planes.iter().map(Vec::as_slice));
        for (name, level) in levels() {
            let mut sums = vec![u32::MAX; expected.len()];
            dense::weigh_segments(level, &planes, others.iter().map(Vec::as_slice), &ends, &mut sums);
            prop_assert_eq!(&sums, &expected, "{}", name);
        }
    }

    #[test]
    fn the_heaviest_words_do_not_overflow(n_planes in 1..8_usize, n_words in 31..34_usize) {
        let (full, n_bits) = (vec![u64::MAX; n_words], 64 * n_words as u32);
        for (name, level) in levels() {
            let mut sums = [0];
            dense::weigh_segments(level, &vec![&full[..]; n_planes], [&full[..]].into_iter(), &[n_bits], &mut sums);
            prop_assert_eq!(sums, [n_bits * ((1 << n_planes) - 1)], "{}", name);
        }
    }

    #[test]
    fn dense_counts_and_lists_equal_going_bit_by_bit(a in words(), b in words()) {
        let n_shared = set_bits(&a).into_iter().filter(|&row| bit(&b, row)).count();
        for (name, level) in levels() {
            prop_assert_eq!(dense::count(level, &a, &b), n_shared as u64, "{}", name);
            let mut rows = vec![7];
            dense::list(level, &a, &mut rows);
            prop_assert_eq!(rows, set_bits(&a), "{}", name);
        }
    }

    #[test]
    fn combining_touches_only_words_with_a_partner(a in words(), b in words()) {
        let expected = Vec::from_iter(set_bits(&a).into_iter().filter(|&row| !bit(&b, row)));
        for (name, level) in levels() {
            let mut words = a.clone();
            dense::combine(level, &mut words, &b, |a, b| a & !b);
            prop_assert_eq!(&set_bits(&words), &expected, "{}", name);
        }
    }

    #[test]
    fn marks_are_the_rows_with_the_code(codes in vec(0..3_u8, 0..200)) {
        let expected = Vec::from_iter((0..codes.len() as u32).filter(|&row| codes[row as usize] == 0));
        for (name, level) in levels() {
            let mut words = vec![u64::MAX; codes.len().div_ceil(64)];
            dense::mark_equal(level, &codes, 0, &mut words);
            prop_assert_eq!(&set_bits(&words), &expected, "{}", name);
        }
    }

    #[test]
    fn packing_equals_moving_row_by_row(chosen in words(), source in words(), values in vec(any::<u32>(), 0..2000)) {
        let rows = set_bits(&chosen);
        let expected_bits = Vec::from_iter((0..rows.len() as u32).filter(|&at| bit(&source, rows[at as usize])));
        let mut expected_values = Vec::from_iter(rows.iter().map(|&row| *values.get(row as usize).unwrap_or(&7)));
        expected_values.extend([7; 20]);
        for (name, level) in levels() {
            let mut steps = Vec::new();
            let words = (0..).zip(chosen.iter().copied()).filter(|&(_, word)| word != 0);
            prop_assert_eq!(pack::plan(level, words, 0, &mut steps) as usize, rows.len(), "{}", name);

            let mut packed = vec![u64::MAX; rows.len().div_ceil(64)];
            pack::pack_words(level, &steps, &source, &mut packed);
            prop_assert_eq!(&set_bits(&packed), &expected_bits, "{}", name);

            let mut gathered = vec![1, 2, 3];
            pack::gather(level, steps.into_iter(), expected_values.len(), &values, 7, &mut gathered);
            prop_assert_eq!(&gathered, &expected_values, "{}", name);
        }
    }

    #[test]
    fn galloping_finds_values_however_they_bunch(
        small in btree_set(prop_oneof![0..30_u32, 0..8000_u32, 7000..7030_u32], 0..60),
        large in (0..50_u32, 1..4_usize).prop_map(|(start, step)| Vec::from_iter((start..7500).step_by(step))),
    ) {
        let shared = Vec::from_iter(large.iter().copied().filter(|row| small.contains(row)));
        let small = Vec::from_iter(small);
        for (name, level) in levels() {
            prop_assert_eq!(&sorted::filter(level, &small, &large, true), &shared, "{}", name);
            prop_assert_eq!(&sorted::filter(level, &large, &small, true), &shared, "{}", name);
        }
    }

    #[test]
    fn sorted_slices_combine_as_btree_sets_do(a in rows(), b in rows()) {
        let (x, y) = (Vec::from_iter(a.clone()), Vec::from_iter(b.clone()));
        for (name, level) in levels() {
            prop_assert_eq!(sorted::count(level, &x, &y), (&a & &b).len(), "{}", name);
            prop_assert_eq!(sorted::filter(level, &x, &y, true), Vec::from_iter(&a & &b), "{}", name);
            prop_assert_eq!(sorted::filter(level, &x, &y, false), Vec::from_iter(&a - &b), "{}", name);
        }
        prop_assert_eq!(sorted::union(&x, &y), Vec::from_iter(&a | &b));
    }
}
