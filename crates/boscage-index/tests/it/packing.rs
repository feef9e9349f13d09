use boscage_index::{Bitset, IndexSet, Packing, SortedVec};

#[test]
fn values_follow_their_rows_through_repeats_and_padding() {
    let mut packing = Packing::new();
    packing.append(&Bitset::from_sorted(10..200), 0..64);
    packing.append(&SortedVec::from_sorted([11, 70]), 0..64);
    packing.align();
    packing.append(&Bitset::from_sorted([5, 64, 99]), 64..128);

    let mut packed = Vec::new();
    packing.gather(&Vec::from_iter(1000..1100), 0, &mut packed);
    let expected = [Vec::from_iter(1010..1064), vec![1011], vec![0; 9], vec![1064, 1099]].concat();
    assert_eq!(packed, expected);
    assert_eq!(packing.len(), 66);
}

#[test]
fn a_cleared_packing_starts_again() {
    let mut packing = Packing::new();
    packing.append(&Bitset::from_sorted(0..100), 0..128);
    packing.clear();
    assert!(packing.is_empty());

    packing.append(&Bitset::from_sorted([7, 9]), 0..64);
    assert_eq!(Bitset::from_sorted(8..100).pack(&packing), Bitset::from_sorted([1]));
}
