//! A [`FindRule`] that returns the built-in rule: the median forest of Duroux and Scornet (2018),
//! whose splits never read the target.

use boscage::data::Row;
use boscage::sample::Rng;
use boscage::split::{BinaryTest, FindRule, NodeView, Split};

/// Cuts a random feature at the median of its distinct values. A category sends a random half of its levels right.
#[derive(Clone, Copy, Debug)]
pub struct MedianSplit;

impl FindRule for MedianSplit {
    type Rule = BinaryTest;

    fn find(&self, node: &NodeView<'_>, rng: &mut Rng) -> Option<Split<BinaryTest>> {
        let mut features = Vec::from_iter(0..node.data().n_features());
        rng.shuffle(&mut features);
        let test = features.into_iter().find_map(|feature| {
            let values = node.rows().iter().map(|&row| node.row(row as usize).value(feature));
            let mut values = Vec::from_iter(values.filter(|value| !value.is_nan()));
            values.sort_by(f64::total_cmp);
            values.dedup();
            let (half, missing_right) = (values.len() / 2, rng.below(2) == 0);
            (half > 0).then(|| match node.data().columns()[feature].is_categorical() {
                true => {
                    let levels = rng.choose(&mut values, half).iter().map(|&level| level as u32);
                    BinaryTest::levels(feature, levels.collect(), missing_right)
                }
                false => BinaryTest::threshold(
                    feature,
                    values[half - 1].midpoint(values[half]),
                    missing_right,
                ),
            })
        })?;
        Some(Split { plan: test, gain: 0.0 })
    }
}

#[cfg(test)]
mod tests {
    use boscage::Runner;
    use boscage::ensemble::{Forest, ForestParams};
    use boscage::sample::Bootstrap;
    use boscage::split::{BinaryRule, RowSplitter};
    use boscage::testkit::{check_finder, data};
    use boscage::tree::{ClassShares, ProbabilityLeaves};

    use super::*;
    use crate::toy::{n_wrong, points};

    #[test]
    fn it_keeps_the_laws() {
        check_finder(MedianSplit, &data::classes(3));
    }

    #[test]
    fn it_grows_a_forest_of_the_built_in_kind() {
        let ((_, data), sampler) = (points(1000, 0, |x, y| x > y), Bootstrap::default());
        let (splitter, runner) = (RowSplitter::new(&data, MedianSplit), Runner::new());
        let forest: Forest<BinaryRule, ProbabilityLeaves> =
            ForestParams::default().fit(&sampler, &splitter, &ClassShares, &runner).unwrap();
        assert!(n_wrong(&forest.out_of_bag(&sampler, &data, &runner).unwrap(), &data) < 40);
    }
}
