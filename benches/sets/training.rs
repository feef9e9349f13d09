//! The operations that training runs at each node.

use std::hint::black_box;

use boscage_index::{Bitset, IndexSet, Packing, Roaring, SortedVec};
use criterion::Criterion;

use crate::rows;

const N_CANDIDATES: usize = 16;

/// As many as a bootstrap's counts usually need.
const N_PLANES: usize = 3;

/// A node's planes against 16 candidates. Every set has half of the rows.
pub(crate) fn count_by_segment(criterion: &mut Criterion) {
    for (n_segments, words_each) in [(2, 1), (7, 2), (26, 1), (2, 20), (26, 3), (26, 20), (2, 500)]
    {
        let ends = Vec::from_iter((1..=n_segments).map(|segment| segment * words_each * 64));
        let name = format!("segments/{n_segments}_of_{words_each}_words");
        count_with::<Bitset>(criterion, &format!("{name}/bitset"), &ends);
        count_with::<SortedVec>(criterion, &format!("{name}/sorted_vec"), &ends);
        count_with::<Roaring>(criterion, &format!("{name}/roaring"), &ends);
    }
}

fn count_with<S: IndexSet>(criterion: &mut Criterion, name: &str, ends: &[u32]) {
    let end = ends[ends.len() - 1] as usize;
    let seeds = 0..(N_PLANES + N_CANDIDATES) as u64;
    let lists = Vec::from_iter(seeds.map(|seed| rows::random(seed, end / 2, end, 1)));
    let sets = Vec::from_iter(lists.iter().cloned().map(S::from_sorted));
    let (planes, candidates) = sets.split_at(N_PLANES);

    let mut sums = vec![0; N_CANDIDATES * ends.len()];
    let mut expected = sums.clone();
    for (expected, list) in expected.chunks_mut(ends.len()).zip(&lists[N_PLANES..]) {
        for (bit, plane) in lists[..N_PLANES].iter().enumerate() {
            for row in rows::shared(plane, list) {
                expected[ends.partition_point(|&end| end <= row)] += 1 << bit;
            }
        }
    }
    S::weigh_by_segment(planes, candidates.iter(), ends, &mut sums);
    assert_eq!(sums, expected);

    criterion.bench_function(name, |bencher| {
        bencher.iter(|| {
            S::weigh_by_segment(black_box(planes), candidates.iter(), ends, black_box(&mut sums))
        });
    });
}

/// Packing within a node that holds a quarter of the rows.
pub(crate) fn pack(criterion: &mut Criterion) {
    for n_words in [8, 1_000] {
        let (name, end) = (format!("pack/{n_words}_words"), 64 * n_words);
        let (chosen, half) = (rows::random(0, end / 4, end, 1), rows::random(1, end / 2, end, 1));
        let node = Bitset::from_sorted(chosen.iter().copied());
        let plan = |packing: &mut Packing| {
            packing.clear();
            packing.append(black_box(&node), 0..end as u32);
        };
        let (mut packing, mut gathered) = (Packing::new(), Vec::new());
        let row_numbers = Vec::from_iter(0..end as u32);
        plan(&mut packing);
        packing.gather(&row_numbers, 0, &mut gathered);
        assert_eq!(gathered, chosen);

        criterion
            .bench_function(&format!("{name}/plan"), |bencher| bencher.iter(|| plan(&mut packing)));
        criterion.bench_function(&format!("{name}/gather"), |bencher| {
            bencher.iter(|| packing.gather(&row_numbers, 0, black_box(&mut gathered)));
        });
        pack_with::<Bitset>(criterion, &format!("{name}/bitset"), &packing, &chosen, &half);
        pack_with::<SortedVec>(criterion, &format!("{name}/sorted_vec"), &packing, &chosen, &half);
        pack_with::<Roaring>(criterion, &format!("{name}/roaring"), &packing, &chosen, &half);
    }
}

fn pack_with<S: IndexSet>(
    criterion: &mut Criterion,
    name: &str,
    packing: &Packing,
    chosen: &[u32],
    list: &[u32],
) {
    let set = S::from_sorted(list.iter().copied());
    let mut packed = set.pack(packing);
    assert!(packed.iter().map(|position| chosen[position as usize]).eq(rows::shared(chosen, list)));
    criterion.bench_function(name, |bencher| {
        bencher.iter(|| black_box(&set).pack_into(packing, black_box(&mut packed)));
    });
}
