//! Where rows end up in one tree when a group of their columns comes from a donor.
//!
//! Such a row keeps to its own path until the first split on the group that sends the donor another
//! way. Only then is there a *detour*, and only from there is it walked. A walk needs no mixed row: at
//! each split it steps as the donor if the split reads the group, and as itself if not. So all groups
//! and repeats are in flight together, in the tree's own vectorised [`Tree::step`].

use boscage_cpu::simd::{Level, gather};
use boscage_data::Rows;
use boscage_tree::{NodeId, Tree};
use fearless_simd::{dispatch, prelude::*, u32x16};

use super::{Mixed, Plan};

const LANES: usize = 16;

/// The end of one detour. Rows are places in the block.
pub(super) struct Detour {
    pub(super) row: usize,
    pub(super) donor: usize,
    pub(super) group: u32,
    pub(super) slot: usize,
    pub(super) leaf: usize,
}

/// Finds the detours of a block of rows, one tree at a time.
#[derive(Default)]
pub(super) struct Detours {
    n_groups: usize,
    n_donors: usize,
    /// Counts the trees of the block, from 1.
    stamp: u32,
    /// For each slot, the last tree in which it had a detour.
    stamps: Vec<u32>,
    own_leaves: Vec<u32>,
    /// The rows on their own paths.
    own: Walks,
    /// Each split of those paths at which a donor goes another way, the earlier splits first.
    forks: Walks,
    flying: Walks,
    arrived: Walks,
    /// The row that each walk steps as, and where two ways of stepping take it.
    steps: [Vec<u32>; 3],
}

impl Detours {
    pub(super) fn begin(&mut self, n_rows: usize, n_groups: usize, n_donors: usize) {
        assert!(n_rows + n_donors < 1 << 16, "a place in the block takes 16 bits");
        (self.n_groups, self.n_donors, self.stamp) = (n_groups, n_donors, 0);
        self.stamps.clear();
        self.stamps.resize(n_rows * n_groups * n_donors, 0);
        self.own_leaves.resize(n_rows, 0);
    }

    /// The leaf of a chosen row with nothing shuffled.
    #[inline]
    pub(super) fn own_leaf(&self, row: usize) -> usize {
        (self.own_leaves[row] ^ first_leaf()) as usize
    }

    /// Whether a row has had a detour for a group in any tree.
    #[inline]
    pub(super) fn has_any(&self, row: usize, group: usize) -> bool {
        let first = (row * self.n_groups + group) * self.n_donors;
        self.stamps[first..][..self.n_donors].iter().any(|&stamp| stamp > 0)
    }

    /// The detours in the last tree, at most one for each slot.
    #[inline]
    pub(super) fn found(&self) -> impl Iterator<Item = Detour> {
        self.arrived.iter().map(|[pair, group, node]| {
            let (row, donor) = (pair as u16 as usize, (pair >> 16) as usize);
            let leaf = (node ^ first_leaf()) as usize;
            Detour { row, donor, group, slot: self.slot(pair, group), leaf }
        })
    }

    #[inline(always)]
    fn slot(&self, pair: u32, group: u32) -> usize {
        let (row, donor) = (pair as u16 as usize, (pair >> 16) as usize);
        (row * self.n_groups + group as usize) * self.n_donors + (donor - row - 1)
    }

    /// Finds them for the `chosen` rows, in a tree whose splits each read one of the `groups`.
    pub(super) fn find(
        &mut self,
        tree: &impl Tree,
        groups: &[u32],
        rows: &impl Rows,
        chosen: &[u32],
    ) {
        self.find_at(boscage_cpu::simd::level(), tree, groups, rows, chosen);
    }

    fn find_at(
        &mut self,
        level: Level,
        tree: &impl Tree,
        groups: &[u32],
        rows: &impl Rows,
        chosen: &[u32],
    ) {
        self.stamp += 1;
        self.arrived.len = 0;
        if tree.root().leaf().is_some() {
            return chosen.iter().for_each(|&row| self.own_leaves[row as usize] = first_leaf());
        }
        tree.expect_rows(chosen.len() * self.n_donors);
        // Few enough rows at once that their detours stay in the first cache.
        for chosen in chosen.chunks((256 / self.n_donors).max(1).next_multiple_of(LANES)) {
            dispatch!(level, simd => self.find_forks(simd, tree, groups, rows, chosen));
            self.keep_first_forks();
            dispatch!(level, simd => self.walk(simd, tree, groups, rows));
        }
    }

    /// Takes the rows down their own paths, and tries each donor at each split.
    #[inline(always)]
    fn find_forks<S: Simd>(
        &mut self,
        simd: S,
        tree: &impl Tree,
        groups: &[u32],
        rows: &impl Rows,
        chosen: &[u32],
    ) {
        let Self { own, forks, steps: [donors, next, theirs], own_leaves, .. } = self;
        (own.len, forks.len) = (0, 0);
        own.reserve(chosen.len());
        chosen.iter().for_each(|&row| own.push_if(true, [row, 0, 0]));
        while own.len > 0 {
            let (n_own, padded) = (own.len, own.pad());
            let [own_rows, own_groups, nodes] = &mut own.fields;
            let (own_rows, nodes) = (&own_rows[..padded], &nodes[..padded]);
            for (groups_here, nodes) in vectors_mut(own_groups).iter_mut().zip(vectors(nodes)) {
                gather(simd, groups, nodes, |lane, &group| groups_here[lane] = group);
            }
            nodes.clone_into(next);
            tree.step(rows, own_rows, next);
            forks.reserve(padded * self.n_donors);
            for offset in 1..=self.n_donors as u32 {
                donors.clear();
                donors.extend(own_rows.iter().map(|row| row + offset));
                nodes.clone_into(theirs);
                tree.step(rows, donors, theirs);
                for at in (0..n_own).step_by(LANES) {
                    let (own_rows, theirs) = (load(simd, own_rows, at), load(simd, theirs, at));
                    let differs =
                        is_below(simd, n_own - at) & !theirs.simd_eq(load(simd, next, at));
                    let pairs = own_rows | (own_rows + offset) << 16;
                    forks.push_lanes(differs, [pairs, load(simd, own_groups, at), theirs]);
                }
            }
            own.len = 0;
            for (at, &node) in next[..n_own].iter().enumerate() {
                let row = own.fields[0][at];
                own_leaves[row as usize] = node;
                own.push_if(node < first_leaf(), [row, 0, node]);
            }
        }
    }

    /// Below a slot's first fork, the row is no longer on its own path.
    fn keep_first_forks(&mut self) {
        self.flying.len = 0;
        self.flying.reserve(self.forks.len);
        for walk @ [pair, group, _] in self.forks.iter() {
            let slot = self.slot(pair, group);
            let last = std::mem::replace(&mut self.stamps[slot], self.stamp);
            self.flying.push_if(last != self.stamp, walk);
        }
    }

    /// Takes the flying detours to their leaves.
    #[inline(always)]
    fn walk<S: Simd>(&mut self, simd: S, tree: &impl Tree, groups: &[u32], rows: &impl Rows) {
        let Self { flying, arrived, steps: [stepping, ..], .. } = self;
        arrived.reserve(flying.len);
        while flying.len > 0 {
            let n_flying = std::mem::take(&mut flying.len);
            for at in (0..n_flying).step_by(LANES) {
                let [pairs, groups, nodes] = &flying.fields;
                let walks = [load(simd, pairs, at), load(simd, groups, at), load(simd, nodes, at)];
                let (is_walk, is_leaf) =
                    (is_below(simd, n_flying - at), walks[2].simd_ge(first_leaf()));
                arrived.push_lanes(is_walk & is_leaf, walks);
                flying.push_lanes(is_walk & !is_leaf, walks);
            }
            let padded = flying.pad();
            let [pairs, shuffled, nodes] = &mut flying.fields;
            stepping.resize(padded, 0);
            for (at, stepping) in vectors_mut(stepping).iter_mut().enumerate() {
                let mut read = [0; LANES];
                gather(simd, groups, &vectors(nodes)[at], |lane, &group| read[lane] = group);
                let is_donor =
                    load(simd, shuffled, at * LANES).simd_eq(u32x16::load_array(simd, read));
                let pairs = load(simd, pairs, at * LANES);
                *stepping = is_donor.select(pairs >> 16, pairs & 0xffff).to_array();
            }
            tree.step(rows, stepping, &mut nodes[..padded]);
        }
    }

    /// For any tree: walks every slot from the root, and calls each a detour.
    pub(super) fn find_singly(
        &mut self,
        tree: &impl Tree,
        plan: &Plan,
        rows: &impl Rows,
        chosen: &[u32],
    ) {
        let leaf = |leaf| NodeId::of_leaf(leaf).to_bits();
        self.stamp += 1;
        self.arrived.len = 0;
        self.arrived.reserve(chosen.len() * self.n_groups * self.n_donors);
        for &row in chosen {
            self.own_leaves[row as usize] = leaf(tree.leaf(&rows.row(row as usize)));
            for group in 0..self.n_groups as u32 {
                for donor in row + 1..=row + self.n_donors as u32 {
                    let mixed = Mixed::new(rows, plan, row as usize, donor as usize, group);
                    let pair = row | donor << 16;
                    let slot = self.slot(pair, group);
                    self.stamps[slot] = self.stamp;
                    self.arrived.push_if(true, [pair, group, leaf(tree.leaf(&mixed))]);
                }
            }
        }
    }
}

/// Rows on their way down a tree. Each has a row in the low half of a word and any donor in the high
/// half, a group, and a node.
#[derive(Default)]
struct Walks {
    fields: [Vec<u32>; 3],
    len: usize,
}

impl Walks {
    /// Makes room for `more`, and for the whole vector that is written after the last.
    fn reserve(&mut self, more: usize) {
        let room = (self.len + more).next_multiple_of(LANES) + LANES;
        self.fields.iter_mut().for_each(|field| field.resize(field.len().max(room), 0));
    }

    /// Fills up the last vector with the first row at the root, and returns the length with those.
    #[inline(always)]
    fn pad(&mut self) -> usize {
        self.fields.iter_mut().for_each(|field| field[self.len..][..LANES].fill(0));
        self.len.next_multiple_of(LANES)
    }

    #[inline(always)]
    fn iter(&self) -> impl Iterator<Item = [u32; 3]> {
        let [pairs, groups, nodes] = &self.fields;
        pairs[..self.len].iter().zip(groups).zip(nodes).map(|((&a, &b), &c)| [a, b, c])
    }

    #[inline(always)]
    fn push_if(&mut self, is_kept: bool, walk: [u32; 3]) {
        self.fields.iter_mut().zip(walk).for_each(|(field, word)| field[self.len] = word);
        self.len += usize::from(is_kept);
    }

    #[inline(always)]
    fn push_lanes<S: Simd>(&mut self, kept: fearless_simd::mask32x16<S>, walks: [u32x16<S>; 3]) {
        for (field, words) in self.fields.iter_mut().zip(walks) {
            words.compress(kept).store_slice(&mut field[self.len..][..LANES]);
        }
        self.len += kept.to_bitmask().count_ones() as usize;
    }
}

#[inline(always)]
fn first_leaf() -> u32 {
    NodeId::of_leaf(0).to_bits()
}

#[inline(always)]
fn load<S: Simd>(simd: S, words: &[u32], at: usize) -> u32x16<S> {
    u32x16::from_slice(simd, &words[at..at + LANES])
}

/// The first `n_lanes`.
#[inline(always)]
fn is_below<S: Simd>(simd: S, n_lanes: usize) -> fearless_simd::mask32x16<S> {
    u32x16::from_fn(simd, |lane| lane as u32).simd_lt(n_lanes as u32)
}

#[inline(always)]
fn vectors(words: &[u32]) -> &[[u32; LANES]] {
    words.as_chunks().0
}

#[inline(always)]
fn vectors_mut(words: &mut [u32]) -> &mut [[u32; LANES]] {
    words.as_chunks_mut().0
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeMap;

    use boscage_cpu::Runner;
    use boscage_data::{Dataset, Table, Target};
    use boscage_sample::Rng;
    use boscage_split::{BinarySplitter, SplitOptions, SquaredError};
    use boscage_tree::{DecisionTree, MeanValue, TreeLimits};
    use ndarray::Array2;

    use super::*;

    #[test]
    fn every_level_finds_the_leaves_that_a_walk_from_the_root_does() {
        let mut rng = Rng::new(1);
        let mut cell = || Some(rng.unit()).filter(|&value| value > 0.1).unwrap_or(f64::NAN);
        let table = Table::from(Array2::from_shape_simple_fn((400, 5), &mut cell));
        let target = Target::values(Vec::from_iter((0..400).map(|_| rng.unit())));
        let data = Dataset::new(&table, target).unwrap();
        let splitter = BinarySplitter::new(&data, SquaredError, SplitOptions::default()).unwrap();
        let trees = [DecisionTree::fit(&splitter, &MeanValue, &TreeLimits::default(), 0).unwrap()];
        let pair = [("pair".into(), vec!["x1".into(), "x3".into()])];
        let plan = Plan::new(&trees, data.schema(), &pair, &Runner::new()).unwrap();
        let mut buffer = Vec::new();
        let rows = data.decode(0..400, &mut buffer);
        let moved = |find: &dyn Fn(&mut Detours)| {
            let mut detours = Detours::default();
            detours.begin(397, plan.n_used(), 3);
            find(&mut detours);
            let moved = detours.found().filter(|found| found.leaf != detours.own_leaf(found.row));
            moved.map(|found| (found.slot, found.leaf)).collect::<BTreeMap<_, _>>()
        };
        for n_chosen in [0, 1, 15, 16, 17, 397] {
            let chosen = Vec::from_iter(0..n_chosen);
            let expected = moved(&|detours| detours.find_singly(&trees[0], &plan, &rows, &chosen));
            assert!(expected.len() >= n_chosen as usize);
            for (name, level) in boscage_cpu::simd::levels() {
                let groups = plan.groups_of_splits(0).unwrap();
                let found =
                    moved(&|detours| detours.find_at(level, &trees[0], groups, &rows, &chosen));
                assert_eq!(found, expected, "{name}, {n_chosen} rows");
            }
        }
    }
}
