//! A weighted sum of trees: gradient boosting (Friedman, 2001) of the log loss, with a tree for each
//! class in each round. The trees are one number wide, and each adds to the margin of its class.

use boscage::Runner;
use boscage::data::{Dataset, SettingError, Target};
use boscage::ensemble::{Error, Forest};
use boscage::sample::{AllRows, Rng, Sampler};
use boscage::split::{BinaryRule, BinarySplitter, SplitOptions, SquaredError};
use boscage::tree::{Grower, MeanValue, RegressionLeaves, TreeLimits};

/// Predicts a margin for each class, whose [`softmax`] is its probability.
pub fn boost(
    data: &Dataset,
    n_rounds: usize,
    learning_rate: f64,
) -> Result<Forest<BinaryRule, RegressionLeaves>, Error> {
    let labels = data.target().as_labels();
    let labels = labels.ok_or_else(|| SettingError::needs("boosting", "one target of classes"))?;
    let limits = TreeLimits { max_depth: Some(3), ..TreeLimits::default() };
    let bag = AllRows.draw(data, 0, &mut Rng::new(0));

    let mut counts = vec![1.0; labels.n_classes];
    bag.rows()
        .for_each(|row| counts[labels.classes[row as usize] as usize] += bag.weight(row as usize));
    let base_score = Vec::from_iter(counts.into_iter().map(f64::ln));
    let mut margins = vec![base_score.clone(); data.n_rows()];
    let mut forest = Forest::weighted_sum(data.schema().clone(), base_score);
    for round in 0..n_rounds {
        let probabilities = Vec::from_iter(margins.iter().map(|margins| softmax(margins)));
        for class in 0..labels.n_classes {
            let rows = labels.classes.iter().zip(&probabilities);
            let residuals = rows.map(|(&own, p)| f64::from(own as usize == class) - p[class]);
            let relabelled = data.with_target(Target::values(Vec::from_iter(residuals)))?;
            let splitter = BinarySplitter::new(&relabelled, SquaredError, SplitOptions::default())?;

            let mut leaves = Vec::new();
            let note =
                |leaf, rows: &[u32]| leaves.extend(rows.iter().map(|&row| (row as usize, leaf)));
            let mut grower = Grower::new(&splitter, &MeanValue, &limits)?;
            let tree = grower.grow_visiting(&bag, Rng::new(round as u64), &Runner::new(), note)?;
            for (row, leaf) in leaves {
                margins[row][class] += learning_rate * tree.leaves().get(leaf)[0];
            }
            forest.push_at(class, tree, learning_rate)?;
        }
    }
    Ok(forest)
}

/// The probabilities that some margins stand for.
pub fn softmax(margins: &[f64]) -> Vec<f64> {
    let highest = margins.iter().copied().fold(f64::MIN, f64::max);
    let odds = margins.iter().map(|margin| (margin - highest).exp());
    let total: f64 = odds.clone().sum();
    odds.map(|odds| odds / total).collect()
}

#[cfg(test)]
mod tests {
    use boscage::Ensemble;
    use boscage::testkit::{check_ensemble, data};

    use super::*;
    use crate::toy::{n_wrong, points};

    #[test]
    fn it_keeps_the_laws_with_any_number_of_rounds() {
        for n_rounds in [0, 5] {
            check_ensemble(&boost(&data::classes(3), n_rounds, 0.5).unwrap(), &data::table());
        }
    }

    #[test]
    fn later_rounds_mend_what_the_first_got_wrong() {
        let in_circle = |x: f64, y: f64| (x - 0.5).hypot(y - 0.5) < 0.4;
        let ((_, train), (table, test)) = (points(1000, 0, in_circle), points(1000, 1, in_circle));
        let forest = boost(&train, 60, 1.0).unwrap();
        let [first, all] = [2, 120].map(|n_trees| {
            n_wrong(&forest.slice(0..n_trees).predict(&table, &Runner::new()).unwrap(), &test)
        });
        assert!(first > 100 && all < 45, "{first} and {all} of 1000 are wrong");
    }
}
