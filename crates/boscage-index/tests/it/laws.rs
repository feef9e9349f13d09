use boscage_index::testkit::{self, Rows};
use boscage_index::{Bitset, IndexSet, Roaring, SortedVec};
use proptest::collection::{btree_set, vec};
use proptest::prelude::*;

/// A set with only the required methods. If `BROKEN`, its count misses row 64.
#[derive(Clone)]
struct Plain<const BROKEN: bool>(Rows);

impl<const BROKEN: bool> IndexSet for Plain<BROKEN> {
    fn from_sorted(rows: impl IntoIterator<Item = u32>) -> Self {
        Self(rows.into_iter().collect())
    }

    fn len(&self) -> usize {
        self.0.len()
    }

    fn iter(&self) -> impl Iterator<Item = u32> {
        self.0.iter().copied()
    }

    fn contains(&self, row: u32) -> bool {
        self.0.contains(&row)
    }

    fn intersection(&self, other: &Self) -> Self {
        Self(&self.0 & &other.0)
    }

    fn difference(&self, other: &Self) -> Self {
        Self(&self.0 - &other.0)
    }

    fn union(&self, other: &Self) -> Self {
        Self(&self.0 | &other.0)
    }

    fn intersection_len(&self, other: &Self) -> usize {
        self.0.intersection(&other.0).filter(|&&row| !(BROKEN && row == 64)).count()
    }
}

#[test]
fn built_in_sets_pass_the_kit() {
    testkit::check::<Bitset>();
    testkit::check::<SortedVec>();
    testkit::check::<Roaring>();
}

#[test]
fn default_bodies_pass_the_kit() {
    testkit::check::<Plain<false>>();
}

#[test]
#[should_panic(expected = "counts_the_intersection")]
fn a_broken_set_fails_the_kit() {
    testkit::check::<Plain<true>>();
}

#[test]
fn bitsets_are_equal_when_their_rows_are() {
    assert_eq!(Bitset::from_words(&[5, 0, 0]), Bitset::from_sorted([0, 2]));
    assert_ne!(Bitset::from_words(&[5, 0, 1]), Bitset::from_sorted([0, 2]));
}

/// Sets that are inline and on the heap, tiny and large, and in both of Roaring's forms.
fn rows() -> impl Strategy<Value = Rows> {
    let runs = vec((0..70_000_u32, 0..3_000_u32), 0..4)
        .prop_map(|runs| runs.into_iter().flat_map(|(start, len)| start..start + len).collect());
    prop_oneof![btree_set(0..500_u32, 0..20), btree_set(0..2_000_u32, 0..900), runs]
}

proptest! {
    #![proptest_config(crate::seeded())]

    #[test]
    fn every_set_acts_as_a_btree_set(a in rows(), b in rows()) {
        testkit::check_pair::<Bitset>(&a, &b);
        testkit::check_pair::<SortedVec>(&a, &b);
        testkit::check_pair::<Roaring>(&a, &b);
    }
}
