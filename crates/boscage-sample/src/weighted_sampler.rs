//! Drawing with replacement, in proportion to weight.

use crate::Rng;

/// Picks positions in a list of weights, each draw in constant expected time.
pub(crate) struct WeightedSampler {
    /// The share of all weight that lies up to and including each position.
    cumulative: Vec<f64>,
    /// For each of `n` equal steps from 0 to 1, the first position that a draw in it can pick.
    guide: Vec<u32>,
}

impl WeightedSampler {
    /// Some weight must be above 0.
    pub(crate) fn new(weights: impl Iterator<Item = f64>) -> Self {
        let mut total = 0.0;
        let running = weights.map(|weight| {
            total += weight;
            total
        });
        let mut cumulative: Vec<f64> = running.collect();
        cumulative.iter_mut().for_each(|share| *share /= total);
        let mut guide = vec![0; cumulative.len() + 2];
        cumulative.iter().for_each(|&share| guide[step(share, cumulative.len()) + 1] += 1);
        (1..guide.len()).for_each(|i| guide[i] += guide[i - 1]);
        Self { cumulative, guide }
    }

    #[inline]
    pub(crate) fn draw(&self, rng: &mut Rng) -> usize {
        let uniform = rng.unit();
        let mut position = self.guide[step(uniform, self.cumulative.len())] as usize;
        while self.cumulative[position] <= uniform {
            position += 1;
        }
        position
    }
}

#[inline]
fn step(share: f64, n_steps: usize) -> usize {
    (share * n_steps as f64) as usize
}
