//! A [`FindRule`] with a [`Rule`] of its own: splits along slanted lines, which can be saved.

use boscage::Kind;
use boscage::data::{Row, Schema};
use boscage::sample::Rng;
use boscage::split::{Criterion, FindRule, Gini, NodeView, Rule, Split, Sums};
use serde::{Deserialize, Serialize};

/// Whether a weighted sum of two features is above a threshold. With a missing value it is not.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Line {
    terms: [(f64, usize); 2],
    threshold: f64,
}

impl Rule for Line {
    type Tables = ();

    fn branch(&self, row: &impl Row, (): &()) -> usize {
        let [a, b] = self.terms.map(|(weight, feature)| weight * row.value(feature));
        usize::from(a + b > self.threshold)
    }

    fn features(&self) -> impl Iterator<Item = usize> {
        self.terms.iter().map(|&(_, feature)| feature)
    }

    fn describe(&self, branch: usize, schema: &Schema, (): &()) -> String {
        let [a, b] = self.terms.map(|(weight, at)| format!("{weight:+.3} {}", schema.name(at)));
        format!("{a} {b} {} {:.3}", ["<=", ">"][branch], self.threshold)
    }
}

/// A name is all that a serde rule needs to go in a model file.
impl Kind for Line {
    const KIND: &str = "boscage-examples/line";
}

/// Tries lines that pass half way between two rows of the node, and keeps the best by Gini. It is
/// for classes, and for numeric features of like scale.
#[derive(Clone, Copy, Debug)]
pub struct Oblique {
    /// How many lines each node tries.
    pub n_tries: usize,
}

impl FindRule for Oblique {
    type Rule = Line;

    fn find(&self, node: &NodeView<'_>, rng: &mut Rng) -> Option<Split<Line>> {
        let lines = (0..self.n_tries).map(|_| random_line(node, rng));
        let splits = lines.filter_map(|line| Some(Split { gain: gain(&line, node)?, plan: line }));
        splits.max_by(|a, b| a.gain.total_cmp(&b.gain))
    }
}

fn random_line(node: &NodeView<'_>, rng: &mut Rng) -> Line {
    let [from, to] = [(); 2].map(|()| node.row(node.rows()[rng.below(node.rows().len())] as usize));
    // Two features that differ, if there are two: the same one twice would give an upright line.
    let n_features = node.data().n_features();
    let first = rng.below(n_features);
    let features = [first, (first + 1 + rng.below(n_features.max(2) - 1)) % n_features];
    let terms = features.map(|feature| (to.value(feature) - from.value(feature), feature));
    let middle = |&(weight, at): &(f64, usize)| weight * from.value(at).midpoint(to.value(at));
    Line { terms, threshold: terms.iter().map(middle).sum() }
}

/// `None` if either side is too small for a leaf.
fn gain(line: &Line, node: &NodeView<'_>) -> Option<f64> {
    let labels = node.data().target().as_labels()?;
    let mut sides = [(); 2].map(|()| (0, vec![0.0; labels.n_classes]));
    for (row, weight) in node.weighted_rows() {
        let (n_rows, sums) = &mut sides[line.branch(&node.row(row), &())];
        *n_rows += 1;
        sums[labels.classes[row] as usize] += weight;
    }
    let children = sides.each_ref().map(|(_, sums)| Sums { weight: sums.iter().sum(), sums });
    let is_allowed = |side: usize| node.limits().allow(sides[side].0, children[side].weight);
    (is_allowed(0) && is_allowed(1)).then(|| Gini.gain(&children))
}

#[cfg(test)]
mod tests {
    use boscage::ensemble::{Forest, ForestParams};
    use boscage::sample::Bootstrap;
    use boscage::split::RowSplitter;
    use boscage::testkit::{check_finder, data};
    use boscage::tree::{ClassShares, ProbabilityLeaves};
    use boscage::{Ensemble, Model, ModelFile, Runner};

    use super::*;
    use crate::by_hand::random_forest;
    use crate::toy::{n_wrong, points};

    const FINDER: Oblique = Oblique { n_tries: 20 };

    fn grow(data: &boscage::data::Dataset, runner: &Runner) -> Forest<Line, ProbabilityLeaves> {
        let splitter = RowSplitter::new(data, FINDER);
        ForestParams::default().fit(&Bootstrap::default(), &splitter, &ClassShares, runner).unwrap()
    }

    #[test]
    fn it_keeps_the_laws() {
        check_finder(FINDER, &data::classes(3));
    }

    #[test]
    fn it_follows_a_diagonal_better_than_upright_splits_do() {
        let ((_, data), runner) = (points(2000, 0, |x, y| x > y), Runner::new());
        let oblique = grow(&data, &runner).out_of_bag(&Bootstrap::default(), &data, &runner);
        let upright = random_forest(&data, &runner).unwrap();
        let upright = upright.out_of_bag(&Bootstrap::default(), &data, &runner);
        let n_wrong = [oblique, upright].map(|shares| n_wrong(&shares.unwrap(), &data));
        assert!(2 * n_wrong[0] < n_wrong[1], "{n_wrong:?}");
    }

    #[test]
    fn it_is_saved_and_loaded_and_the_same_on_any_threads() {
        let (table, data) = points(100, 0, |x, y| x > y);
        let mut file = ModelFile::new();
        file.put_forest(&grow(&data, &Runner::new().threads(1))).unwrap();
        let bytes = file.to_bytes();

        let loaded: Forest<Line, ProbabilityLeaves> =
            ModelFile::from_bytes(&bytes).unwrap().forest().unwrap();
        let runner = Runner::new().threads(7);
        assert_eq!(loaded.predict(&table, &runner), grow(&data, &runner).predict(&table, &runner));
        assert!(Model::from_bytes(&bytes).unwrap_err().to_string().contains(Line::KIND));
    }
}
