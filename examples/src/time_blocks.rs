//! A [`Sampler`]: the moving-block bootstrap of Künsch (1989), for rows in time order.

use std::num::NonZeroUsize;

use boscage::Sampler;
use boscage::data::Dataset;
use boscage::sample::{Bag, Rng};

/// Draws runs of this many consecutive rows, wrapping round at the end.
///
/// Neighbours in time are alike, so a row that a plain bootstrap leaves out is all but known from
/// the next one. Here they are left out together, and out-of-bag scores flatter far less.
#[derive(Clone, Copy, Debug)]
pub struct TimeBlocks(pub NonZeroUsize);

impl Sampler for TimeBlocks {
    fn draw(&self, data: &Dataset, _tree: usize, rng: &mut Rng) -> Bag {
        let has_weight = |&row: &usize| data.weights().is_none_or(|weights| weights[row] > 0.0);
        let rows: Vec<usize> = (0..data.n_rows()).filter(has_weight).collect();
        let mut counts = vec![0; data.n_rows()];
        let length = self.0.get().min(rows.len());
        for _ in 0..rows.len() / length {
            let start = rng.below(rows.len());
            (start..start + length).for_each(|at| counts[rows[at % rows.len()]] += 1);
        }
        Bag::weighted(counts, data.weights())
    }
}

#[cfg(test)]
mod tests {
    use boscage::data::Target;
    use boscage::ensemble::ForestParams;
    use boscage::metric::{Pair, RatingLoss};
    use boscage::sample::Bootstrap;
    use boscage::split::{BinarySplitter, SplitOptions, SquaredError};
    use boscage::testkit::{check_sampler, data};
    use boscage::tree::MeanValue;
    use boscage::{Metric, Runner, Table};

    use super::*;

    const MONTHS: TimeBlocks = TimeBlocks(NonZeroUsize::new(30).unwrap());

    #[test]
    fn it_keeps_the_laws() {
        check_sampler(&MONTHS, &data::values());
    }

    #[test]
    fn it_shows_that_a_random_walk_is_hard_to_predict() {
        let mut rng = Rng::new(0);
        let step = |price: &f64| Some(price + rng.unit() - 0.5);
        let prices = Vec::from_iter(std::iter::successors(Some(0.0), step).take(1000));
        let days = Table::from_columns([("day", Vec::from_iter((0..1000).map(f64::from)).into())]);
        let data = Dataset::new(&days.unwrap(), Target::values(prices.clone())).unwrap();
        let splitter = BinarySplitter::new(&data, SquaredError, SplitOptions::default()).unwrap();

        let error = |sampler: &dyn Sampler| {
            let runner = Runner::new();
            let forest =
                ForestParams::default().fit(sampler, &splitter, &MeanValue, &runner).unwrap();
            let predicted = forest.out_of_bag(sampler, &data, &runner).unwrap();
            RatingLoss::Rmse.of(prices.iter().zip(predicted).map(|(&a, p)| Pair::new(a, p)))
        };
        let (by_row, by_block) = (error(&Bootstrap::default()), error(&MONTHS));
        assert!(by_block > 2.0 * by_row, "{by_block} against {by_row}");
    }
}
