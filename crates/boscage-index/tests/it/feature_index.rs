use boscage_cpu::Runner;
use boscage_index::{Bitset, FeatureIndex, IndexSet, Roaring, SortedVec, sets_by_level};
use proptest::collection::vec;
use proptest::prelude::*;

fn rows_by_level<S: IndexSet>(levels: &[u16], n_levels: usize) -> Vec<Vec<u32>> {
    sets_by_level::<S>(levels.iter().copied(), n_levels)
        .iter()
        .map(|set| set.iter().collect())
        .collect()
}

proptest! {
    #![proptest_config(crate::seeded())]

    #[test]
    fn each_level_maps_to_its_rows(levels in vec(0..300_u16, 0..700), n_levels in 0..130_u16) {
        let rows_of = |level| (0..levels.len() as u32).filter(|&row| levels[row as usize] == level).collect();
        let expected: Vec<Vec<u32>> = (0..n_levels).map(rows_of).collect();
        prop_assert_eq!(&rows_by_level::<Bitset>(&levels, n_levels.into()), &expected);
        prop_assert_eq!(&rows_by_level::<SortedVec>(&levels, n_levels.into()), &expected);
        prop_assert_eq!(&rows_by_level::<Roaring>(&levels, n_levels.into()), &expected);
    }
}

#[test]
fn features_from_parallel_jobs_keep_their_order() {
    let columns = [[0_u8, 1, 1], [1, 0, 1]];
    let mut index = FeatureIndex::<Bitset>::new([0_u8, 0, 1], 2);
    index.extend(Runner::new().threads(2).map(0..2, |feature| sets_by_level(columns[feature], 2)));

    assert_eq!(index.n_features(), 2);
    assert_eq!(index.feature(1), [Bitset::from_sorted([1]), Bitset::from_sorted([0, 2])]);
    assert_eq!(index.classes(), [Bitset::from_sorted([0, 1]), Bitset::from_sorted([2])]);
}
