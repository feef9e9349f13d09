//! The `TreeEnsemble` operator.
//!
//! One of its leaves adds to one target. So a tree is written in *layers*: the first has each leaf's
//! first term, the second only the paths to leaves that have a second, and so on. A tree of pure
//! leaves is one layer, however many classes there are.

use boscage::model::AnyForest;
use boscage::{Runner, Voting};

use crate::graph::Graph;
use crate::lowering::{Lower, Next, Node, Test, Typed, Values, bisect, lower};
use crate::proto::{Attribute, Element, Tensor};
use crate::slots::Slots;
use crate::{Error, Precision};

const BRANCH_LEQ: u8 = 0;
const BRANCH_MEMBER: u8 = 6;

/// A node takes at least this many bytes beside its threshold: one in each list.
const NODE_BYTES: usize = 7;

/// What a leaf adds to one target.
type Term = (usize, f64);

/// The terms of each leaf of one tree.
struct LeafTerms {
    starts: Vec<usize>,
    terms: Vec<Term>,
}

impl LeafTerms {
    fn new(forest: &dyn AnyForest, number: usize) -> Self {
        let (tree, weight) = (forest.tree(number), forest.weight(number));
        let first = forest.first_output(number).unwrap_or(0);
        let (mut starts, mut terms, mut own) = (vec![0], Vec::new(), Vec::new());
        for leaf in 0..tree.n_leaves() {
            own.clear();
            tree.leaf_values(leaf, &mut own);
            match forest.voting() {
                Voting::Average => {
                    terms.extend(own.iter().map(|&(place, value)| (first + place, weight * value)))
                }
                Voting::Majority => terms.extend(forest.outputs().class_ranges().map(|classes| {
                    own.retain(|&(class, _)| class >= classes.start);
                    let shares = own.iter().take_while(|(class, _)| classes.contains(class));
                    let likeliest =
                        boscage::data::likeliest(&Vec::from_iter(shares.map(|term| term.1)));
                    (own.get(likeliest).map_or(classes.start, |term| term.0), weight)
                })),
            }
            starts.push(terms.len());
        }
        Self { starts, terms }
    }

    fn of(&self, leaf: usize) -> &[Term] {
        &self.terms[self.starts[leaf]..self.starts[leaf + 1]]
    }

    /// The least that the tree takes in a file: about a node for each term, and most terms' own bytes.
    fn least_bytes(&self, precision: Precision) -> usize {
        let n_layers = self.starts.windows(2).map(|ends| ends[1] - ends[0]).max().unwrap_or(0);
        let n_own = self.terms.iter().filter(|(_, weight)| *weight != 1.0).count();
        (self.terms.len() - n_layers) * (precision.n_bytes() + NODE_BYTES)
            + n_own * (precision.n_bytes() + 1)
    }
}

/// The operator's lists.
#[derive(Default)]
pub(crate) struct TreeEnsemble {
    precision: Precision,
    n_targets: usize,
    roots: Vec<u32>,
    slots: Vec<u32>,
    modes: Vec<u8>,
    thresholds: Vec<f64>,
    members: Vec<f64>,
    holds_for_missing: Vec<bool>,
    /// For the branch on which a test holds, and for the other.
    children: [Vec<u32>; 2],
    are_leaves: [Vec<bool>; 2],
    /// All nodes share the first: a 1 for each target, and then a leaf that adds nothing.
    leaves: Vec<(u32, f64)>,
}

impl TreeEnsemble {
    /// `trees` are the forest's.
    pub(crate) fn of<R: Lower>(
        forest: &dyn AnyForest,
        trees: Vec<Typed<'_, R>>,
        precision: Precision,
        slots: &mut Slots<'_>,
        check_size: impl Fn(usize) -> Result<(), Error>,
        runner: &Runner,
    ) -> Result<Self, Error> {
        let measures = runner.map(trees.iter().copied().enumerate(), |(number, tree)| {
            let terms = runner.check().map(|()| LeafTerms::new(forest, number))?;
            let largest = terms.terms.iter().fold(0.0, |most, term| term.1.abs().max(most));
            let place_bytes = size_of::<f32>() * R::n_places(tree, forest.schema());
            Ok::<_, Error>((terms.least_bytes(precision) + place_bytes, largest))
        });
        let measures = measures.into_iter().collect::<Result<Vec<_>, _>>()?;
        check_size(measures.iter().map(|(n_bytes, _)| n_bytes).sum())?;
        let largest_sum = measures.iter().map(|(_, largest)| largest).sum();
        if precision == Precision::Single && largest_sum > f32::MAX.into() {
            return Err(Error::TooLargeForSingle(largest_sum));
        }

        let n_targets = forest.outputs().width();
        let leaves = (0..n_targets as u32).map(|target| (target, 1.0)).chain([(0, 0.0)]).collect();
        let mut ensemble = Self { precision, n_targets, leaves, ..Self::default() };
        runner.begin("exporting trees", trees.len());
        // The operator needs a tree, even if it adds nothing.
        for number in 0..trees.len().max(1) {
            let (mut nodes, terms) = match trees.get(number) {
                Some(&tree) => (lower(tree, slots), LeafTerms::new(forest, number)),
                None => (Vec::new(), LeafTerms { starts: vec![0, 0], terms: Vec::new() }),
            };
            if nodes.is_empty() {
                nodes.push(Node { test: Test::present(slots.own(0)), next: [Next::Leaf(0); 2] });
            }
            let n_layers = n_layers(&nodes, &terms);
            for layer in 0..n_layers[0].max(1) {
                runner.check()?;
                ensemble.add_layer(&nodes, &terms, &n_layers, layer);
                check_size(ensemble.least_bytes() + slots.n_bytes)?;
            }
            runner.step();
        }
        Ok(ensemble)
    }

    /// One tree for a step function of slot 0, which takes the next of its `values` at each of
    /// the rising `starts`.
    pub(crate) fn of_steps(starts: &[f64], values: impl Iterator<Item = f64>) -> Self {
        let terms = Vec::from_iter(values.map(|value| (0, value)));
        let terms = LeafTerms { starts: (0..=terms.len()).collect(), terms };
        let nodes = bisect(0, starts);
        let leaves = vec![(0, 1.0), (0, 0.0)];
        let mut tree = Self { n_targets: 1, leaves, ..Self::default() };
        tree.add_layer(&nodes, &terms, &n_layers(&nodes, &terms), 0);
        tree
    }

    fn add_layer(&mut self, nodes: &[Node], terms: &LeafTerms, n_layers: &[usize], layer: usize) {
        let root = self.modes.len();
        self.roots.push(root as u32);
        let mut to_come = vec![0];
        while let Some(&node) = to_come.get(self.modes.len() - root) {
            let is_root = node == 0;
            self.add_test(&nodes[node].test);
            for (branch, next) in nodes[node].next.into_iter().enumerate() {
                let (child, is_leaf) = match next {
                    Next::Node(node) if n_layers[node] > layer => {
                        to_come.push(node);
                        (root + to_come.len() - 1, false)
                    }
                    Next::Node(_) => (self.leaf(None, is_root), true),
                    Next::Leaf(leaf) => (self.leaf(terms.of(leaf).get(layer), is_root), true),
                };
                self.children[branch].push(child as u32);
                self.are_leaves[branch].push(is_leaf);
            }
            if is_root {
                self.part_branches(root);
            }
        }
    }

    /// onnxruntime 1.21 to 1.23 take a root for a leaf if its branches have the same number, even
    /// though one is a node's and the other a leaf's. The leaf then gets a copy, which has another.
    fn part_branches(&mut self, root: usize) {
        if self.children[0][root] == self.children[1][root] {
            let leaf = &mut self.children[usize::from(self.are_leaves[1][root])][root];
            self.leaves.push(self.leaves[*leaf as usize]);
            *leaf = self.leaves.len() as u32 - 1;
        }
    }

    fn add_test(&mut self, Test { slot, holds_for, holds_for_missing }: &Test) {
        let (mode, threshold) = match (holds_for, self.precision) {
            (Values::Among { places, .. }, _) => {
                self.members.extend(places.iter().chain(&[f64::NAN]));
                (BRANCH_MEMBER, 0.0)
            }
            // The nearest single may be above the threshold, and must then not pass.
            (&Values::AtMost(double), Precision::Single) if f64::from(double as f32) > double => {
                (BRANCH_LEQ, (double as f32).next_down().into())
            }
            (&Values::AtMost(threshold), _) => (BRANCH_LEQ, threshold),
        };
        self.slots.push(*slot);
        self.modes.push(mode);
        self.thresholds.push(threshold);
        self.holds_for_missing.push(*holds_for_missing);
    }

    /// A root gets leaves of its own: onnxruntime misreads one whose branches have the same leaf.
    fn leaf(&mut self, term: Option<&Term>, is_root: bool) -> usize {
        match term {
            Some(&(target, 1.0)) if !is_root => target,
            None if !is_root => self.n_targets,
            _ => {
                let (target, weight) = term.copied().unwrap_or_default();
                self.leaves.push((target as u32, weight));
                self.leaves.len() - 1
            }
        }
    }

    fn least_bytes(&self) -> usize {
        let n_numbers = self.thresholds.len() + self.members.len() + self.leaves.len();
        n_numbers * self.precision.n_bytes() + self.modes.len() * NODE_BYTES + self.leaves.len()
    }

    /// Applies the operator to a matrix, whose column for each slot is in `places`.
    pub(crate) fn add_to(self, graph: &mut Graph, matrix: &str, places: &[u32]) -> String {
        let flags = |name, flags: Vec<bool>| {
            Attribute::ints(name, flags.into_iter().map(u32::from).collect())
        };
        let numbers = |name, values: Vec<f64>| {
            Attribute::tensor(name, Tensor::numbers(self.precision, values))
        };
        let ([true_ids, false_ids], [true_leaves, false_leaves]) = (self.children, self.are_leaves);
        let (targets, weights) = self.leaves.into_iter().unzip();
        let features = self.slots.into_iter().map(|slot| places[slot as usize]);
        let modes = Tensor::of(Element::Uint8, self.modes.into_iter().map(u8::to_le_bytes));
        let attributes = [
            Attribute::int("n_targets", self.n_targets as i64),
            Attribute::int("aggregate_function", 1), // The sum.
            Attribute::int("post_transform", 0),
            Attribute::ints("tree_roots", self.roots),
            Attribute::ints("nodes_featureids", features.collect()),
            Attribute::tensor("nodes_modes", modes),
            numbers("nodes_splits", self.thresholds),
            flags("nodes_missing_value_tracks_true", self.holds_for_missing),
            Attribute::ints("nodes_truenodeids", true_ids),
            flags("nodes_trueleafs", true_leaves),
            Attribute::ints("nodes_falsenodeids", false_ids),
            flags("nodes_falseleafs", false_leaves),
            Attribute::ints("leaf_targetids", targets),
            numbers("leaf_weights", weights),
        ];
        let sums = graph.apply("TreeEnsemble", &[matrix], attributes);
        if !self.members.is_empty() {
            graph.add_attribute(numbers("membership_values", self.members));
        }
        sums
    }
}

/// For each node, the most terms that a leaf below it has.
fn n_layers(nodes: &[Node], terms: &LeafTerms) -> Vec<usize> {
    let mut n_layers = vec![0; nodes.len()];
    for (at, Node { next, .. }) in nodes.iter().enumerate().rev() {
        let [first, second] = next.map(|next| match next {
            Next::Node(node) => n_layers[node],
            Next::Leaf(leaf) => terms.of(leaf).len(),
        });
        n_layers[at] = first.max(second);
    }
    n_layers
}
