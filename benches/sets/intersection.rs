//! `intersection_len` of each set, beside plain merges.

use std::cmp::Ordering;
use std::hint::black_box;

use boscage_index::{Bitset, IndexSet, Roaring, SortedVec};
use criterion::Criterion;

use crate::rows;

const MILLION: usize = 1 << 20;

/// Two sets of equal size, each with a quarter of the rows.
pub(crate) fn by_size(criterion: &mut Criterion) {
    for len in [16, 64, 256, 4_096, 65_536, MILLION] {
        compare(criterion, &format!("size/{len}"), Shape { lens: [len; 2], end: 4 * len, run: 1 });
    }
}

/// Two sets of equal size among a million rows.
pub(crate) fn by_density(criterion: &mut Criterion) {
    for one_in in [2, 8, 32, 256, 4_096] {
        let shape = Shape { lens: [MILLION / one_in; 2], end: MILLION, run: 1 };
        compare(criterion, &format!("density/1_in_{one_in}"), shape);
    }
}

/// A set of 65,536 among a million rows, and a smaller one.
pub(crate) fn by_skew(criterion: &mut Criterion) {
    for ratio in [4, 16, 64, 256, 1_024] {
        let shape = Shape { lens: [65_536 / ratio, 65_536], end: MILLION, run: 1 };
        compare(criterion, &format!("skew/1_to_{ratio}"), shape);
    }
}

/// Two sets of 65,536 among a million rows, in runs.
pub(crate) fn by_clustering(criterion: &mut Criterion) {
    for run in [1, 16, 1_024] {
        let shape = Shape { lens: [65_536; 2], end: MILLION, run };
        compare(criterion, &format!("clustering/runs_of_{run}"), shape);
    }
}

#[derive(Clone, Copy)]
struct Shape {
    lens: [usize; 2],
    end: usize,
    run: usize,
}

fn compare(criterion: &mut Criterion, name: &str, shape: Shape) {
    // With one small pair, the processor would learn every branch by heart.
    let n_pairs = (131_072 / shape.lens[1]).max(1) as u64;
    let draw = |seed, len| rows::random(seed, len, shape.end, shape.run);
    let pairs =
        (0..n_pairs).map(|at| [draw(2 * at, shape.lens[0]), draw(2 * at + 1, shape.lens[1])]);
    let mut contest = Contest { criterion, name, pairs: pairs.collect() };

    contest.enter("merge", Vec::from_iter, |a, b| merge(a, b));
    contest.enter("branchless_merge", Vec::from_iter, |a, b| branchless_merge(a, b));
    contest.enter("sorted_vec", SortedVec::from_sorted, SortedVec::intersection_len);
    contest.enter("roaring", Roaring::from_sorted, Roaring::intersection_len);
    contest.enter("bitset", Bitset::from_sorted, Bitset::intersection_len);
}

struct Contest<'a> {
    criterion: &'a mut Criterion,
    name: &'a str,
    pairs: Vec<[Vec<u32>; 2]>,
}

impl Contest<'_> {
    fn enter<S>(
        &mut self,
        name: &str,
        build: impl Fn(Vec<u32>) -> S,
        count: impl Fn(&S, &S) -> usize,
    ) {
        let build_checked = |pair: &[Vec<u32>; 2]| {
            let [a, b] = pair.clone().map(&build);
            assert_eq!(count(&a, &b), rows::shared(&pair[0], &pair[1]).count());
            (a, b)
        };
        let sets =
            std::cell::LazyCell::new(|| Vec::from_iter(self.pairs.iter().map(build_checked)));
        let mut at = 0;
        self.criterion.bench_function(&format!("{}/{name}", self.name), |bencher| {
            let sets = sets.as_slice();
            bencher.iter(|| {
                at = if at + 1 < sets.len() { at + 1 } else { 0 };
                let (a, b) = black_box(&sets[at]);
                count(a, b)
            });
        });
    }
}

/// The textbook merge.
fn merge(a: &[u32], b: &[u32]) -> usize {
    let (mut i, mut j, mut count) = (0, 0, 0);
    while i < a.len() && j < b.len() {
        match a[i].cmp(&b[j]) {
            Ordering::Less => i += 1,
            Ordering::Greater => j += 1,
            Ordering::Equal => (i, j, count) = (i + 1, j + 1, count + 1),
        }
    }
    count
}

fn branchless_merge(a: &[u32], b: &[u32]) -> usize {
    let (mut i, mut j, mut count) = (0, 0, 0);
    while let (Some(x), Some(y)) = (a.get(i), b.get(j)) {
        count += usize::from(x == y);
        i += usize::from(x <= y);
        j += usize::from(y <= x);
    }
    count
}
