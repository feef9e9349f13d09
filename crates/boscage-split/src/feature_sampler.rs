//! Drawing features one at a time, without replacement.

use boscage_sample::Rng;

/// Features to draw from. Refilling restores their order, so that a node's draws do not depend on
/// the nodes before it.
#[derive(Debug, Default)]
pub(crate) struct FeatureSampler {
    features: Vec<u32>,
    /// Where each draw came from.
    swapped_with: Vec<usize>,
}

impl FeatureSampler {
    pub(crate) fn new(features: Vec<u32>) -> Self {
        Self { features, swapped_with: Vec::new() }
    }

    /// A feature that has not been drawn since the last refill, if any is left.
    #[inline]
    pub(crate) fn draw(&mut self, rng: &mut Rng) -> Option<usize> {
        let front = self.swapped_with.len();
        (front < self.features.len()).then(|| {
            let drawn = front + rng.below(self.features.len() - front);
            self.features.swap(front, drawn);
            self.swapped_with.push(drawn);
            self.features[front] as usize
        })
    }

    /// Puts back what was drawn, at a cost that follows the draws and not the features.
    pub(crate) fn refill(&mut self) {
        while let Some(drawn) = self.swapped_with.pop() {
            self.features.swap(self.swapped_with.len(), drawn);
        }
    }
}
