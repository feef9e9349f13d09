//! The conformance kit: each law of [`IndexSet`] as a check against `BTreeSet`.
//!
//! ```
//! boscage_index::testkit::check::<boscage_index::SortedVec>();
//! ```
//!
//! [`check`] uses sets of its own. The other functions take yours, for instance from a property
//! test. All of them panic with the name of the broken law. That `intersection_len` never allocates
//! is not checked here, since only a test's own allocator can tell.

use std::collections::BTreeSet;

use crate::{IndexSet, Packing};

/// The reference that a set is held to.
pub type Rows = BTreeSet<u32>;

/// Checks every law on every pair of some sets that differ in size, density and reach.
pub fn check<S: IndexSet>() {
    let samples = samples();
    for a in &samples {
        for b in &samples {
            check_pair::<S>(a, b);
        }
    }
}

/// Checks every law on two sets of rows below 2³¹.
pub fn check_pair<S: IndexSet>(a: &Rows, b: &Rows) {
    holds_its_rows::<S>(a);
    converts_to_and_from_words::<S>(a);
    combines_as_sets_do::<S>(a, b);
    counts_the_intersection::<S>(a, b);
    counts_by_segment::<S>(a, b);
    packs_rows_to_their_positions::<S>(a, b);
}

/// `iter`, `list_into`, `len`, `is_empty` and `contains` tell of the rows that the set was built from.
pub fn holds_its_rows<S: IndexSet>(rows: &Rows) {
    assert_holds(&build::<S>(rows), rows, "holds_its_rows");
}

/// `from_words` and `words_in` agree with the rows.
pub fn converts_to_and_from_words<S: IndexSet>(rows: &Rows) {
    let end = end_of(rows) + 64;
    let mut words = vec![0; end as usize / 64];
    for &row in rows {
        words[row as usize / 64] |= 1 << (row % 64);
    }
    assert_holds(&S::from_words(&words), rows, "converts_to_and_from_words: from_words");

    let set = build::<S>(rows);
    for range in [0..end, 0..0, 64..192, end..end + 64] {
        let expected = (0..)
            .zip(words.iter().copied())
            .filter(|&(index, word)| word != 0 && range.contains(&(index * 64)));
        assert!(
            set.words_in(range.clone()).eq(expected),
            "converts_to_and_from_words: words_in({range:?})"
        );
    }
}

/// `intersection`, `difference` and `union` are those of `BTreeSet`.
pub fn combines_as_sets_do<S: IndexSet>(a: &Rows, b: &Rows) {
    let (x, y) = (build::<S>(a), build::<S>(b));
    assert_holds(&x.intersection(&y), &(a & b), "combines_as_sets_do: intersection");
    assert_holds(&x.difference(&y), &(a - b), "combines_as_sets_do: difference");
    assert_holds(&x.union(&y), &(a | b), "combines_as_sets_do: union");
}

/// `intersection_len` is the size of the intersection.
pub fn counts_the_intersection<S: IndexSet>(a: &Rows, b: &Rows) {
    assert_eq!(build::<S>(a).intersection_len(&build(b)), (a & b).len(), "counts_the_intersection");
}

/// Counting and weighing by segment overwrite every count, whether segments are empty, stop short of
/// the rows or run past them.
pub fn counts_by_segment<S: IndexSet>(a: &Rows, b: &Rows) {
    let (set, others) = (build::<S>(a), [build::<S>(b), build::<S>(a)]);
    let word_by_word = Vec::from_iter((1..=26).map(|word| 64 * word));
    for ends in [&[][..], &[64], &[0, 128, 128, 1024, 1 << 16, 1 << 20], &word_by_word] {
        let count = |rows: &Rows| {
            let starts = [0].iter().chain(ends);
            Vec::from_iter(
                starts.zip(ends).map(|(start, end)| rows.range(start..end).count() as u32),
            )
        };
        let both = a & b;

        let mut counts = vec![u32::MAX; ends.len()];
        set.count_by_segment(&others[0], ends, &mut counts);
        assert_eq!(counts, count(&both), "counts_by_segment: ends {ends:?}");

        // The rows of `a` weigh 1, and those of `b` weigh 4 more.
        let planes = [set.clone(), build(&Rows::new()), build(b)];
        let weigh = |ones, fours| {
            Vec::from_iter(count(ones).iter().zip(count(fours)).map(|(one, four)| one + 4 * four))
        };
        let mut sums = vec![u32::MAX; 2 * ends.len()];
        S::weigh_by_segment(&planes, others.iter(), ends, &mut sums);
        let expected = [weigh(&both, b), weigh(a, &both)].concat();
        assert_eq!(sums, expected, "counts_by_segment: weights, ends {ends:?}");
    }
}

/// `pack` and `pack_into` give the positions whose source row is in the set, with repeats and padding.
pub fn packs_rows_to_their_positions<S: IndexSet>(rows: &Rows, chosen: &Rows) {
    let (mut packing, mut sources) = (Packing::new(), Vec::new());
    let chosen_set = build::<S>(chosen);
    for (range, aligned) in [(64..256, false), (0..end_of(chosen), true), (0..128, false)] {
        packing.append(&chosen_set, range.clone());
        sources.extend(chosen.range(range).map(Some));
        if aligned {
            packing.align();
            sources.resize(sources.len().next_multiple_of(64), None);
        }
    }
    let is_held =
        |&position: &u32| sources[position as usize].is_some_and(|row| rows.contains(row));
    let expected = (0..sources.len() as u32).filter(is_held).collect();

    let (set, mut reused) = (build::<S>(rows), chosen_set);
    assert_holds(&set.pack(&packing), &expected, "packs_rows_to_their_positions: pack");
    set.pack_into(&packing, &mut reused);
    assert_holds(&reused, &expected, "packs_rows_to_their_positions: pack_into");
}

fn assert_holds<S: IndexSet>(set: &S, rows: &Rows, law: &str) {
    assert_eq!(Vec::from_iter(set.iter()), Vec::from_iter(rows.iter().copied()), "{law}: iter");
    let mut listed = vec![u32::MAX];
    set.list_into(&mut listed);
    assert!(listed.iter().eq(rows), "{law}: list_into");
    assert_eq!(set.len(), rows.len(), "{law}: len");
    assert_eq!(set.is_empty(), rows.is_empty(), "{law}: is_empty");
    for row in rows.iter().flat_map(|&row| [row, row + 1]).chain([0, u32::MAX]) {
        assert_eq!(set.contains(row), rows.contains(&row), "{law}: contains({row})");
    }
}

fn build<S: IndexSet>(rows: &Rows) -> S {
    S::from_sorted(rows.iter().copied())
}

/// The first multiple of 64 above every row.
fn end_of(rows: &Rows) -> u32 {
    rows.last().map_or(0, |last| (last + 1).next_multiple_of(64))
}

fn samples() -> Vec<Rows> {
    let scattered = |end: u32, one_in: u32| {
        let hash = |row: u32| (row ^ row >> 3 ^ end).wrapping_mul(0x9E37_79B9) >> 12;
        (0..end).filter(|&row| hash(row) % one_in == 0).collect()
    };
    vec![
        Rows::new(),
        Rows::from([0]),
        Rows::from([63, 64, 511, 512, 65_535, 65_536]),
        (0..64).collect(),
        (1..600).collect(),
        scattered(200, 2),
        scattered(2_000, 3),
        scattered(10_000, 2),
        scattered(140_000, 300),
    ]
}
