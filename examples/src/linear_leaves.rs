//! A [`Tree`](boscage::Tree) whose leaves are lines, by way of [`LeafModel`] and [`Leaves`].

use boscage::data::{Row, Schema, Target};
use boscage::split::{Error, NodeView};
use boscage::tree::{LeafModel, Leaves};

/// Each leaf fits the target to one feature by least squares, so that a trend carries on past the
/// training rows. A row that lacks the feature is given the leaf's mean of it.
#[derive(Clone, Copy, Debug)]
pub struct LinearIn {
    /// The feature.
    pub feature: usize,
}

/// The lines of one tree.
#[derive(Clone, Debug)]
pub struct Lines {
    feature: usize,
    lines: Vec<Line>,
}

/// The line of a slope through the point of means.
#[derive(Clone, Copy, Debug)]
struct Line {
    x: f64,
    y: f64,
    slope: f64,
}

impl LeafModel for LinearIn {
    type Leaves = Lines;

    fn check(&self, target: &Target) -> Result<(), Error> {
        target
            .as_values()
            .map(drop)
            .ok_or_else(|| Error::needs("a linear leaf", "one numeric target"))
    }

    fn empty(&self, _target: &Target) -> Lines {
        Lines { feature: self.feature, lines: Vec::new() }
    }

    fn fit(&self, node: &NodeView<'_>, leaves: &mut Lines) {
        let targets = node.data().target().as_values().expect("the target was checked");
        let point = |(row, weight)| (node.row(row).value(self.feature), targets[row], weight);
        let points = node.weighted_rows().map(point).filter(|(x, ..)| x.is_finite());
        let sum = |term: &dyn Fn(f64, f64) -> f64| -> f64 {
            points.clone().map(|(x, y, weight)| weight * term(x, y)).sum()
        };
        let (x, y) = (sum(&|x, _| x) / sum(&|_, _| 1.0), node.mean(targets));
        let spread = sum(&|a, _| (a - x) * (a - x));
        let varies = spread > 1e-20 * sum(&|a, _| a * a);
        let slope = if varies { sum(&|a, b| (a - x) * (b - y)) / spread } else { 0.0 };
        leaves.lines.push(Line { x, y, slope });
    }
}

impl Leaves for Lines {
    fn width(&self) -> usize {
        1
    }

    fn add_prediction(&self, leaf: usize, row: &impl Row, weight: f64, sums: &mut [f64]) {
        let Line { x, y, slope } = self.lines[leaf];
        let rise = slope * (row.value(self.feature) - x);
        sums[0] += weight * if rise.is_nan() { y } else { y + rise };
    }

    fn is_sound(&self, n_leaves: usize, schema: &Schema) -> bool {
        self.lines.len() == n_leaves && self.feature < schema.n_features()
    }

    fn describe(&self, leaf: usize, schema: &Schema) -> Option<String> {
        let Line { x, y, slope } = self.lines[leaf];
        let start = if slope == 0.0 { y } else { y - slope * x };
        Some(format!("{start:.2} {slope:+.2} {}", schema.name(self.feature)))
    }
}

#[cfg(test)]
mod tests {
    use boscage::data::Dataset;
    use boscage::split::{BinaryRule, BinarySplitter, SplitOptions, SquaredError};
    use boscage::testkit::{check_leaf_model, check_tree, data};
    use boscage::tree::{DecisionTree, TreeLimits};
    use boscage::{Table, Tree};

    use super::*;

    fn grow(data: &Dataset, feature: usize, max_depth: usize) -> DecisionTree<BinaryRule, Lines> {
        let splitter = BinarySplitter::new(data, SquaredError, SplitOptions::default()).unwrap();
        let limits = TreeLimits { max_depth: Some(max_depth), ..TreeLimits::default() };
        DecisionTree::fit(&splitter, &LinearIn { feature }, &limits, 0).unwrap()
    }

    #[test]
    fn it_keeps_the_laws() {
        let data = data::weighted(&data::values());
        for feature in 0..data.n_features() {
            check_leaf_model(&LinearIn { feature }, &data);
            check_tree(&grow(&data, feature, 4), &data);
        }
    }

    #[test]
    fn it_carries_two_tariffs_past_the_training_rows() {
        let km = Vec::from_iter((0..20).map(f64::from));
        let fares = km.iter().map(|km| if *km < 10.0 { 3.0 + 2.0 * km } else { 100.0 + 0.5 * km });
        let target = Target::values(Vec::from_iter(fares));
        let data =
            Dataset::new(&Table::from_columns([("km", km.into())]).unwrap(), target).unwrap();

        let tree = grow(&data, 0, 1);
        assert!((tree.predict(&[1000.0].as_slice())[0] - 600.0).abs() < 1e-9);
        let text = "\
20 rows
├─ km <= 9.5 (10 rows): 3.00 +2.00 km
└─ km > 9.5 (10 rows): 100.00 +0.50 km
";
        assert_eq!(tree.text(data.schema()).with_missing(&[]).to_string(), text);
    }
}
