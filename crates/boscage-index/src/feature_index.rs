use boscage_cpu::simd::level;

use crate::IndexSet;
use crate::kernel::dense;

/// Up to this many levels, a bitmap for each takes no more than twice the memory of listing the rows.
const MAX_DENSE_LEVELS: usize = 64;

/// The rows of each class, and of each level of each feature.
///
/// Features are added one at a time with [`push_feature`](Self::push_feature). To build them on
/// several threads, call [`sets_by_level`] in each job and [`extend`](Extend::extend) the index with
/// the results.
#[derive(Clone, Debug)]
pub struct FeatureIndex<S> {
    classes: Vec<S>,
    features: Vec<Vec<S>>,
}

impl<S: IndexSet> FeatureIndex<S> {
    /// An index with no features yet, from the class of each row.
    pub fn new(classes: impl IntoIterator<Item: Into<u32>>, n_classes: usize) -> Self {
        Self { classes: sets_by_level(classes, n_classes), features: Vec::new() }
    }

    /// Adds a feature, from the level of each row.
    pub fn push_feature(&mut self, levels: impl IntoIterator<Item: Into<u32>>, n_levels: usize) {
        self.features.push(sets_by_level(levels, n_levels));
    }

    /// The rows of each class.
    pub fn classes(&self) -> &[S] {
        &self.classes
    }

    /// The number of features.
    pub fn n_features(&self) -> usize {
        self.features.len()
    }

    /// The rows of each level of a feature.
    ///
    /// # Panics
    /// If `feature` is not below [`n_features`](Self::n_features).
    pub fn feature(&self, feature: usize) -> &[S] {
        &self.features[feature]
    }
}

/// Adds features, each given as its sets.
impl<S> Extend<Vec<S>> for FeatureIndex<S> {
    fn extend<I: IntoIterator<Item = Vec<S>>>(&mut self, features: I) {
        self.features.extend(features);
    }
}

/// The rows of each level, from the level of each row.
///
/// A row whose level is `n_levels` or more is in no set, which suits padding.
pub fn sets_by_level<S: IndexSet>(
    levels: impl IntoIterator<Item: Into<u32>>,
    n_levels: usize,
) -> Vec<S> {
    let levels = levels.into_iter().map(Into::into);
    if n_levels <= MAX_DENSE_LEVELS {
        let codes: Vec<u8> = levels.map(|level| level.min(u8::MAX.into()) as u8).collect();
        let mut words = vec![0; codes.len().div_ceil(64)];
        let set_of = |code| {
            dense::mark_equal(level(), &codes, code, &mut words);
            S::from_words(&words)
        };
        return (0..n_levels as u8).map(set_of).collect();
    }
    let mut rows_by_level = vec![Vec::new(); n_levels];
    for (level, row) in levels.zip(0..) {
        if let Some(rows) = rows_by_level.get_mut(level as usize) {
            rows.push(row);
        }
    }
    rows_by_level.into_iter().map(S::from_sorted).collect()
}
