//! Balancing the classes of each bag by weight.

use boscage_data::{Dataset, Target};

use crate::{Bag, Error, Rng, Sampler};

/// Another sampler's rows, weighted so that each class in the bag has the same weight in all. The
/// factors of several outputs multiply.
#[derive(Clone, Copy, Debug, Default)]
pub struct BalancedByWeight<S>(pub S);

impl<S: Sampler> Sampler for BalancedByWeight<S> {
    fn check(&self, data: &Dataset) -> Result<(), Error> {
        match data.target() {
            Target::Classes(_) => self.0.check(data),
            Target::Values(_) => Err(Error::Needs("classes to balance".into())),
        }
    }

    fn draw(&self, data: &Dataset, tree: usize, rng: &mut Rng) -> Bag {
        let bag = self.0.draw(data, tree, rng);
        let Target::Classes(outputs) = data.target() else { return bag };
        let rows = || bag.rows().map(|row| row as usize);
        let mut weights = bag.weights().map_or_else(|| vec![bag.unit(); data.n_rows()], Vec::from);
        for labels in outputs {
            let mut totals = vec![0.0; labels.n_classes];
            rows().for_each(|row| totals[labels.classes[row] as usize] += bag.weight(row));
            let n_present = totals.iter().filter(|&&total| total > 0.0).count();
            let each = totals.iter().sum::<f64>() / n_present as f64;
            rows().for_each(|row| weights[row] *= each / totals[labels.classes[row] as usize]);
        }
        Bag::weighted(bag.counts().to_vec(), Some(&weights))
    }
}

#[cfg(test)]
mod tests {
    use boscage_data::Table;

    use super::*;
    use crate::Bootstrap;

    #[test]
    fn the_same_rows_are_drawn_and_each_class_weighs_the_same() {
        let classes: Vec<u32> =
            (0..90).map(|row| u32::from(row >= 10) + u32::from(row >= 27)).collect();
        let data = Dataset::new(&Table::without_columns(90), Target::classes(classes)).unwrap();
        let plain = Bootstrap::default().draw(&data, 0, &mut Rng::new(5));
        let bag = BalancedByWeight(Bootstrap::default()).draw(&data, 0, &mut Rng::new(5));
        for class in [0..10, 10..27, 27..90] {
            let n_draws: f64 = class.clone().map(|row| plain.weight(row)).sum();
            for row in class {
                assert!((bag.weight(row) - plain.weight(row) * 30.0 / n_draws).abs() < 1e-12);
            }
        }
    }
}
