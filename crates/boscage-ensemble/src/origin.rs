//! Where a tree's random choices come from.

use boscage_data::Dataset;
use boscage_sample::{Bag, Rng, Sampler};
use serde::{Deserialize, Serialize};

/// A seed and a tree's number, from which its bag and its stream follow.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub(crate) struct Origin {
    pub(crate) seed: u64,
    pub(crate) number: usize,
    /// The first few rows of its bag, by which the bag of another sampler is noticed. Files lack them.
    #[serde(skip)]
    first_rows: [Option<u32>; 8],
}

impl Origin {
    pub(crate) fn new(seed: u64, number: usize) -> Self {
        Self { seed, number, first_rows: Default::default() }
    }

    pub(crate) fn rng(&self) -> Rng {
        Rng::new(self.seed).child(self.number as u64)
    }

    pub(crate) fn bag(&self, sampler: &(impl Sampler + ?Sized), data: &Dataset) -> Bag {
        sampler.draw(data, self.number, &mut self.rng().child(0))
    }

    /// Draws the bag that the tree is about to grow on, and gives the stream to grow it with.
    pub(crate) fn start(
        &mut self,
        sampler: &(impl Sampler + ?Sized),
        data: &Dataset,
    ) -> (Bag, Rng) {
        let bag = self.bag(sampler, data);
        self.first_rows.iter_mut().zip(bag.rows()).for_each(|(slot, row)| *slot = Some(row));
        (bag, self.rng().child(1))
    }

    /// Whether a bag holds the rows that the tree saw, as far as they are known.
    pub(crate) fn is_within(&self, bag: &Bag) -> bool {
        let holds = |&row: &u32| bag.counts().get(row as usize).is_some_and(|&count| count > 0);
        self.first_rows.iter().flatten().all(holds)
    }
}
