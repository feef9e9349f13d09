//! The columns of the matrix that the trees read, made as the trees ask for them.
//!
//! A number has one. A category has one for each order of its levels, which holds a level's place
//! in that order: a split is then a threshold, however many levels it divides.

use std::collections::BTreeMap;

use boscage::ColumnKind;
use boscage::data::Schema;
use foldhash::HashMap;

/// A column of the matrix, numbered in the order of asking.
pub(crate) type Slot = u32;

/// The place of a category's first level in their own order. onnxruntime turns a set of numbers
/// below this into a node for each.
pub(crate) const FIRST_PLACE: u32 = 64;

/// Where the levels of a mask are in an order.
#[derive(Clone, Copy)]
pub(crate) struct Run {
    pub(crate) slot: Slot,
    /// The first place after the cut.
    pub(crate) cut: u32,
    /// Whether they are the levels before the cut, or those after.
    pub(crate) is_first: bool,
}

/// The place of each level; NaN for one that is to act as missing.
pub(crate) type Places = Vec<f32>;

pub(crate) struct Slots<'a> {
    pub(crate) schema: &'a Schema,
    /// For each feature that is read, its slots. A number's has no places.
    pub(crate) of_features: BTreeMap<usize, Vec<(Slot, Places)>>,
    own: HashMap<usize, Slot>,
    runs: HashMap<(usize, u32), Run>,
    sets: HashMap<(usize, Vec<usize>), Slot>,
    pub(crate) n_slots: usize,
    pub(crate) n_bytes: usize,
}

impl<'a> Slots<'a> {
    pub(crate) fn new(schema: &'a Schema) -> Self {
        let (of_features, own, runs, sets) = Default::default();
        Self { schema, of_features, own, runs, sets, n_slots: 0, n_bytes: 0 }
    }

    pub(crate) fn add(&mut self, feature: usize, places: Places) -> Slot {
        let slot = self.n_slots as Slot;
        self.n_slots += 1;
        self.n_bytes += size_of_val(&places[..]);
        self.of_features.entry(feature).or_default().push((slot, places));
        slot
    }

    /// The slot of a feature's value, or of a level's position counted from [`FIRST_PLACE`].
    pub(crate) fn own(&mut self, feature: usize) -> Slot {
        self.own.get(&feature).copied().unwrap_or_else(|| {
            let places = (FIRST_PLACE..).take(self.n_levels(feature)).map(|place| place as f32);
            let slot = self.add(feature, places.collect());
            self.own.insert(feature, slot);
            slot
        })
    }

    /// What the [`own`](Self::own) slot of a category or a boolean holds for a level.
    pub(crate) fn own_place(&self, feature: usize, level: u32) -> f64 {
        let is_category = self.schema.kind(feature) == ColumnKind::Categorical;
        f64::from(level + if is_category { FIRST_PLACE } else { 0 })
    }

    /// A threshold on a feature's value, as one on its own slot. An ordered category has them.
    pub(crate) fn own_threshold(&self, feature: usize, threshold: f64) -> f64 {
        match self.schema.kind(feature) {
            ColumnKind::Categorical => threshold.floor() + f64::from(FIRST_PLACE),
            _ => threshold,
        }
    }

    /// A slot that is 0 for the levels with these [own places](Self::own_place), and else 1.
    pub(crate) fn of_set(&mut self, feature: usize, own_places: &[f64]) -> Slot {
        let level = |&place: &f64| place as usize - FIRST_PLACE as usize;
        let set = (feature, own_places.iter().map(level).collect::<Vec<_>>());
        self.sets.get(&set).copied().unwrap_or_else(|| {
            let mut places = vec![1.0; self.n_levels(feature)];
            set.1.iter().for_each(|&level| places[level] = 0.0);
            let slot = self.add(feature, places);
            self.sets.insert(set, slot);
            slot
        })
    }

    pub(crate) fn n_levels(&self, feature: usize) -> usize {
        self.schema.levels(feature).len()
    }

    /// An order in which the levels of a mask come first or last, if there is one yet.
    pub(crate) fn run(&self, feature: usize, mask: u32) -> Option<Run> {
        self.runs.get(&(feature, mask & self.all_levels(feature))).copied()
    }

    /// Adds one order for those of a tree's masks that have no [`run`](Self::run). It serves them
    /// all if each holds the smaller ones, as in a forest. Trees share orders where they can, since
    /// every row pays for every slot.
    pub(crate) fn add_order_for(&mut self, feature: usize, mut masks: Vec<u32>) {
        masks.retain(|&mask| self.run(feature, mask).is_none());
        if masks.is_empty() || self.n_levels(feature) > u32::BITS as usize {
            return;
        }
        let mut levels: Vec<usize> = (0..self.n_levels(feature)).collect();
        levels.sort_by_cached_key(|level| {
            masks.iter().filter(|&mask| mask >> level & 1 == 1).count()
        });
        let mut places = vec![0.0; levels.len()];
        levels.iter().enumerate().for_each(|(place, &level)| places[level] = place as f32);
        let (slot, all) = (self.add(feature, places), self.all_levels(feature));
        for cut in 0..=levels.len() {
            let first = levels[..cut].iter().fold(0, |mask, level| mask | 1 << level);
            for (mask, is_first) in [(first, true), (all & !first, false)] {
                self.runs.entry((feature, mask)).or_insert(Run { slot, cut: cut as u32, is_first });
            }
        }
    }

    fn all_levels(&self, feature: usize) -> u32 {
        !u32::MAX.unbounded_shl(self.n_levels(feature) as u32)
    }
}
