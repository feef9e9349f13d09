//! Leaves that name a training target by its place in a list that the trees share.
//!
//! Nearly every leaf of a fully grown tree predicts one of the targets. A place takes half the
//! memory of a value, and a third of its bytes in a file.

use std::hint::select_unpredictable;
use std::sync::{Arc, OnceLock};

use boscage_cpu::sort::{ordered_bits, sort};
use boscage_split::Rule;
use serde::{Deserialize, Serialize};
use serde_bytes::ByteBuf;

use crate::{DecisionTree, RegressionLeaves};

/// The leaves of one tree, of one output.
#[derive(Clone, Debug)]
pub(super) struct Shared {
    /// Rising values.
    pub(super) targets: Arc<[f64]>,
    /// For each leaf. The places after the targets are those of the tree's own values.
    pub(super) places: Vec<u32>,
}

/// The targets of the training rows.
#[derive(Debug)]
pub(super) struct RowTargets {
    of_rows: Vec<f64>,
    /// The distinct ones, and the place of each row's. They are sorted when a tree first shares them.
    sorted: OnceLock<(Arc<[f64]>, Vec<u32>)>,
}

impl RowTargets {
    pub(super) fn new(of_rows: &[f64]) -> Arc<Self> {
        Arc::new(Self { of_rows: of_rows.to_vec(), sorted: OnceLock::new() })
    }

    fn sort(&self) -> (Arc<[f64]>, Vec<u32>) {
        let mut rows =
            Vec::from_iter(self.of_rows.iter().map(|&target| ordered_bits(target)).zip(0u32..));
        sort(&mut rows, &mut Vec::new());
        let (mut distinct, mut places) = (Vec::new(), vec![0; rows.len()]);
        for run in rows.chunk_by(|a, b| a.0 == b.0) {
            run.iter().for_each(|&(_, row)| places[row as usize] = distinct.len() as u32);
            distinct.push(self.of_rows[run[0].1 as usize]);
        }
        (distinct.into(), places)
    }
}

/// The leaves of one tree as they are fitted. Looking up all their places at the end spares waiting for each.
#[derive(Clone, Debug)]
pub(super) struct Unshared {
    pub(super) targets: Arc<RowTargets>,
    /// For each leaf, a row whose target it predicts, or else [`Self::NO_ROW`].
    pub(super) rows: Vec<u32>,
}

impl Unshared {
    pub(super) const NO_ROW: u32 = u32::MAX;

    /// Takes the targets out of the leaves' `values`, if a few such trees save what the list costs.
    pub(super) fn share(self, values: &mut Vec<f64>) -> Option<Shared> {
        const MOST_ROWS_PER_LEAF: usize = 8;
        let n_own = self.rows.iter().filter(|&&row| row == Self::NO_ROW).count();
        let is_small = values.len() * MOST_ROWS_PER_LEAF < self.targets.of_rows.len();
        if is_small || 2 * n_own >= values.len() || self.rows.len() != values.len() {
            return None;
        }
        let (targets, of_rows) = self.targets.sorted.get_or_init(|| self.targets.sort());
        let mut own = Vec::with_capacity(n_own);
        let place = |(&row, &value): (&u32, &f64)| {
            of_rows.get(row as usize).copied().unwrap_or_else(|| {
                own.push(value);
                (targets.len() + own.len() - 1) as u32
            })
        };
        let places = self.rows.iter().zip(&*values).map(place).collect();
        *values = own;
        Some(Shared { targets: targets.clone(), places })
    }
}

impl Shared {
    #[inline(always)]
    pub(super) fn get<'a>(&'a self, leaf: usize, own: &'a [f64]) -> &'a f64 {
        let (place, targets) = (self.places[leaf] as usize, &self.targets[..]);
        let own = (own, place.wrapping_sub(targets.len()));
        let (values, at) = select_unpredictable(place < targets.len(), (targets, place), own);
        &values[at]
    }

    pub(super) fn is_sound(&self, n_leaves: usize, own: &[f64]) -> bool {
        let highest = self.places.iter().fold(0, |highest, &place| place.max(highest));
        self.places.len() == n_leaves && (highest as usize) < self.targets.len() + own.len()
    }
}

/// The targets that the leaves of some trees name, and no others, as a file has them.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(try_from = "Steps", into = "Steps")]
pub struct SharedTargets {
    values: Arc<[f64]>,
    /// Each list that they came from, with the new place of each old one.
    sources: Vec<(Arc<[f64]>, Vec<u32>)>,
}

impl SharedTargets {
    /// Those that are needed to [pack](PackedPlaces::take) these trees.
    pub fn of<R: Rule>(trees: &[DecisionTree<R, RegressionLeaves>]) -> Self {
        let mut sources: Vec<(Arc<[f64]>, Vec<u32>)> = Vec::new();
        for Shared { targets, places } in
            trees.iter().filter_map(|tree| tree.leaves.shared.as_ref())
        {
            let known = sources.iter().rposition(|(known, _)| Arc::ptr_eq(known, targets));
            let source = known.unwrap_or_else(|| {
                sources.push((targets.clone(), vec![0; targets.len() + 1]));
                sources.len() - 1
            });
            let is_used = &mut sources[source].1;
            places.iter().for_each(|&place| is_used[targets.len().min(place as usize)] = 1);
        }
        let mut used = Vec::new();
        for (targets, is_used) in &sources {
            used.extend(
                targets
                    .iter()
                    .zip(is_used)
                    .filter(|(_, is_used)| **is_used == 1)
                    .map(|(target, _)| target),
            );
        }
        // Each source is in order, which this sort is quick to find.
        used.sort_by(f64::total_cmp);
        used.dedup_by_key(|value| value.to_bits());
        for (targets, places) in &mut sources {
            let mut rest = &used[..];
            for (target, place) in targets.iter().zip(places).filter(|(_, is_used)| **is_used == 1)
            {
                rest = &rest
                    [rest.iter().take_while(|value| value.total_cmp(target).is_lt()).count()..];
                *place = (used.len() - rest.len()) as u32;
            }
        }
        Self { values: used.into(), sources }
    }
}

/// The places of the leaves of some trees, as a file has them.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct PackedPlaces {
    /// For each tree; 0 if it shares none.
    n_places: Vec<usize>,
    places: Steps,
}

impl PackedPlaces {
    /// Copies some of the trees that `shared` was made of, and takes the places out of the copies.
    /// Those cannot be used until the places are [restored](Self::restore).
    pub fn take<R: Rule>(
        trees: &[DecisionTree<R, RegressionLeaves>],
        shared: &SharedTargets,
    ) -> (Self, Vec<DecisionTree<R, RegressionLeaves>>)
    where
        DecisionTree<R, RegressionLeaves>: Clone,
    {
        let (mut trees, mut n_places, mut all) = (trees.to_vec(), Vec::new(), Vec::new());
        for own in trees.iter_mut().map(|tree| tree.leaves.shared.take()) {
            n_places.push(own.as_ref().map_or(0, |own| own.places.len()));
            let Some(Shared { targets, places }) = own else { continue };
            let source = shared.sources.iter().find(|(known, _)| Arc::ptr_eq(known, &targets));
            let (_, new_places) = source.expect("the targets are those of these trees");
            // A tree's own values come in their order, so one place stands for the next of them.
            let new = |place: u32| match (place as usize) < targets.len() {
                true => u64::from(new_places[place as usize]),
                false => shared.values.len() as u64,
            };
            all.extend(places.into_iter().map(new));
        }
        (Self { n_places, places: Steps::of(&all) }, trees)
    }

    /// Gives trees their places again. `None` if these cannot be theirs.
    pub fn restore<R: Rule>(
        &self,
        trees: &mut [DecisionTree<R, RegressionLeaves>],
        shared: &SharedTargets,
    ) -> Option<()> {
        let (all, first_own) = (self.places.numbers(), shared.values.len() as u32);
        let mut rest =
            Some(&all[..]).filter(|all| all.iter().all(|&place| place <= first_own.into()))?;
        for (tree, &n_places) in trees.iter_mut().zip(&self.n_places).filter(|(_, n)| **n > 0) {
            let mut next_own = first_own;
            let place = |&place: &u64| {
                let is_own = place as u32 == first_own;
                next_own += u32::from(is_own);
                select_unpredictable(is_own, next_own.wrapping_sub(1), place as u32)
            };
            let places = rest.split_off(..n_places)?.iter().map(place).collect();
            tree.leaves.shared = Some(Shared { targets: shared.values.clone(), places });
        }
        (trees.len() == self.n_places.len() && rest.is_empty()).then_some(())
    }
}

/// Numbers by the step from each to the next, with its sign as the lowest bit. Like bytes lie
/// together, the lowest first, so that they compress well.
#[derive(Clone, Debug, Serialize, Deserialize)]
struct Steps(Vec<ByteBuf>);

impl Steps {
    fn of(numbers: &[u64]) -> Self {
        let step = |(number, before): (&u64, &u64)| {
            let step = number.wrapping_sub(*before) as i64;
            (step << 1 ^ step >> 63) as u64
        };
        let steps =
            Vec::from_iter(numbers.iter().zip(std::iter::once(&0).chain(numbers)).map(step));
        let n_bytes = steps.iter().fold(1, |bits, step| bits | step).ilog2() / 8 + 1;
        let plane = |byte| {
            ByteBuf::from(Vec::from_iter(steps.iter().map(|step| (step >> (8 * byte)) as u8)))
        };
        Self((0..n_bytes).map(plane).collect())
    }

    fn numbers(&self) -> Vec<u64> {
        let mut numbers = vec![0u64; self.0.first().map_or(0, |plane| plane.len())];
        for (plane, byte) in self.0.iter().zip(0..8) {
            numbers
                .iter_mut()
                .zip(plane.iter())
                .for_each(|(step, &part)| *step |= u64::from(part) << (8 * byte));
        }
        numbers.iter_mut().fold(0u64, |before, step| {
            *step = before.wrapping_add(*step >> 1 ^ (*step & 1).wrapping_neg());
            *step
        });
        numbers
    }
}

impl From<SharedTargets> for Steps {
    fn from(shared: SharedTargets) -> Self {
        Self::of(&Vec::from_iter(shared.values.iter().map(|value| value.to_bits())))
    }
}

impl TryFrom<Steps> for SharedTargets {
    type Error = &'static str;

    fn try_from(steps: Steps) -> Result<Self, &'static str> {
        let values: Arc<[f64]> = steps.numbers().into_iter().map(f64::from_bits).collect();
        let are_rising = values.is_sorted_by(|a, b| a.total_cmp(b).is_lt());
        are_rising.then_some(Self { values, sources: Vec::new() }).ok_or("its targets do not rise")
    }
}

#[test]
fn steps_give_back_any_numbers() {
    for numbers in [vec![], vec![0], vec![7, 7, 300, 2], vec![u64::MAX, 0, 1 << 63, 5]] {
        assert_eq!(Steps::of(&numbers).numbers(), numbers);
    }
}
