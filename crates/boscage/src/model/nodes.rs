//! The nodes of a model's trees, and the ways that rows take through them.
//!
//! Here a tree's nodes are numbered together from 0, depth first: a split, then each of its
//! children with all that is below it.

use boscage_cpu::Runner;
use boscage_cpu::memory::{Purpose, try_with_capacity, try_zeroed};
use boscage_data::words::counted;
use boscage_data::{Inputs, SettingError, Table};
use boscage_split::{BinaryRule, RuleTables};
use boscage_tree::{Cover, NodeId, PruningStep, Router};
use ndarray::{Array2, ArrayView1, Axis};

use crate::error::Error;
use crate::model::{AnyTree, Model};

/// A binary tree as flat lists, each with an entry for each node.
#[derive(Clone, Debug)]
pub struct Nodes {
    /// What a node asks; `None` for a leaf.
    pub splits: Vec<Option<NodeSplit>>,
    /// The training rows that reached it.
    pub covers: Vec<Cover>,
    /// A leaf's prediction. For a split, the mean of those below it, by their weight.
    pub values: Array2<f64>,
    /// What the rules need to answer, as in [`BinaryRule::threshold`].
    pub tables: RuleTables,
}

/// A split among [`Nodes`].
#[derive(Clone, Copy, Debug)]
pub struct NodeSplit {
    /// Which way a row goes.
    pub rule: BinaryRule,
    /// The numbers of the left and the right child.
    pub children: [usize; 2],
}

/// The nodes that rows pass through, as a matrix in compressed sparse row form.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct DecisionPaths {
    /// Row `i` passes through `nodes[starts[i]..starts[i + 1]]`.
    pub starts: Vec<usize>,
    /// Rising for each row. Each tree's numbers follow those of the tree before.
    pub nodes: Vec<usize>,
    /// The number of each tree's root, and last the number of all nodes.
    pub roots: Vec<usize>,
}

/// The number of each of a tree's nodes.
struct Numbering {
    splits: Vec<u32>,
    leaves: Vec<u32>,
}

impl Numbering {
    fn new(tree: &dyn AnyTree) -> Self {
        let mut numbering =
            Self { splits: vec![0; tree.n_splits()], leaves: vec![0; tree.n_leaves()] };
        for ((node, _), number) in tree.walk().into_iter().zip(0..) {
            node.split().into_iter().for_each(|split| numbering.splits[split] = number);
            node.leaf().into_iter().for_each(|leaf| numbering.leaves[leaf] = number);
        }
        numbering
    }

    fn of(&self, node: NodeId) -> usize {
        let split = node.split().map(|split| self.splits[split]);
        split.or_else(|| Some(self.leaves[node.leaf()?])).unwrap_or_default() as usize
    }

    fn n_nodes(&self) -> usize {
        self.splits.len() + self.leaves.len()
    }
}

impl Model {
    /// Rows are read this many at a time.
    const BLOCK_ROWS: usize = 1024;

    /// The nodes of one tree, counted from 0. ID3 trees are not binary, and have none.
    pub fn nodes(&self, tree: usize) -> Result<Nodes, Error> {
        self.check_tree(tree)?;
        let needs = || {
            SettingError::needs(
                "a list of nodes",
                "binary trees whose leaves read nothing of the row",
            )
        };
        Ok(Nodes::of(self.forest.tree(tree))
            .filter(|_| !self.forest.reads_rows())
            .ok_or_else(needs)?)
    }

    /// The subtrees that [`Learner::ccp_alpha`](crate::Learner::ccp_alpha) can make of one tree.
    pub fn pruning_path(&self, tree: usize) -> Result<Vec<PruningStep>, Error> {
        self.check_tree(tree)?;
        Ok(self.forest.tree(tree).pruning_path())
    }

    /// For each row and each tree, the number of the leaf that the row ends in.
    pub fn apply(&self, table: &Table<'_>, runner: &Runner) -> Result<Array2<usize>, Error> {
        let inputs = Inputs::new(self.schema(), table)?;
        let shape = (inputs.n_rows(), self.n_trees());
        let leaves = try_zeroed(shape.0.saturating_mul(shape.1), || purpose("leaves", shape))?;
        let mut leaves = Array2::from_shape_vec(shape, leaves).expect("the length is the product");
        let trees = Vec::from_iter(self.forest.trees());
        let numberings = runner.map(&trees, |&tree| Numbering::new(tree));
        let blocks = leaves.axis_chunks_iter_mut(Axis(0), Self::BLOCK_ROWS).enumerate();
        let scratch = || (Router::default(), Vec::new());
        let done = runner.map_with(blocks, scratch, |(router, buffer), (number, mut nodes)| {
            let (first, mut leaves) = (number * Self::BLOCK_ROWS, vec![0; nodes.nrows()]);
            let block = inputs.block(first..first + leaves.len(), buffer);
            for ((tree, numbering), mut nodes) in
                trees.iter().zip(&numberings).zip(nodes.columns_mut())
            {
                runner.check()?;
                tree.route(&block, router, &mut leaves);
                nodes
                    .iter_mut()
                    .zip(&leaves)
                    .for_each(|(node, &leaf)| *node = numbering.leaves[leaf as usize] as usize);
            }
            Ok(())
        });
        done.into_iter().collect::<Result<(), Error>>()?;
        Ok(leaves)
    }

    /// The nodes that each row passes through, in all the trees.
    pub fn decision_paths(
        &self,
        table: &Table<'_>,
        runner: &Runner,
    ) -> Result<DecisionPaths, Error> {
        let leaves = self.apply(table, runner)?;
        let parents = runner.map(Vec::from_iter(self.forest.trees()), parents);
        let lengths = runner.map(&parents, |parents| path_lengths(parents));
        let of_row = |leaves: ArrayView1<usize>| -> usize {
            leaves.iter().zip(&lengths).map(|(&leaf, lengths)| lengths[leaf] as usize).sum()
        };
        let n_nodes = leaves.rows().into_iter().map(of_row).sum();
        let nodes = try_with_capacity(n_nodes, || purpose("paths", leaves.dim()))?;
        let mut starts = try_with_capacity(leaves.nrows() + 1, || purpose("paths", leaves.dim()))?;
        starts.push(0);
        let mut paths = DecisionPaths { starts, nodes, roots: vec![0] };
        for (tree, parents) in parents.iter().enumerate() {
            paths.roots.push(paths.roots[tree] + parents.len());
        }
        for leaves in leaves.rows() {
            runner.check()?;
            for ((&leaf, parents), root) in leaves.iter().zip(&parents).zip(&paths.roots) {
                let start = paths.nodes.len();
                let upward =
                    std::iter::successors(Some(leaf), |&node| (node > 0).then(|| parents[node]));
                paths.nodes.extend(upward.map(|node| root + node));
                paths.nodes[start..].reverse();
            }
            paths.starts.push(paths.nodes.len());
        }
        Ok(paths)
    }
}

fn purpose(what: &str, (n_rows, n_trees): (usize, usize)) -> Purpose {
    let what = format!("the {what} of {} in {}", counted(n_rows, "row"), counted(n_trees, "tree"));
    Purpose::new(what, "pass fewer rows at a time, or lower `n_trees`")
}

/// The number of each node's parent; 0 for the root.
fn parents(tree: &dyn AnyTree) -> Vec<usize> {
    let mut path = Vec::new();
    let parent = |(number, (_, depth))| {
        path.truncate(depth);
        let parent = path.last().copied().unwrap_or(0);
        path.push(number);
        parent
    };
    tree.walk().into_iter().enumerate().map(parent).collect()
}

/// The number of nodes from the root to each node. A parent comes before its children.
fn path_lengths(parents: &[usize]) -> Vec<u32> {
    let mut lengths = vec![1; parents.len()];
    (1..parents.len()).for_each(|node| lengths[node] += lengths[parents[node]]);
    lengths
}

impl Nodes {
    fn of(tree: &dyn AnyTree) -> Option<Self> {
        let (numbering, split_covers) = (Numbering::new(tree), tree.split_covers());
        let mut nodes = Self {
            splits: vec![None; numbering.n_nodes()],
            covers: vec![Cover::default(); numbering.n_nodes()],
            values: Array2::zeros((numbering.n_nodes(), tree.width())),
            tables: match tree.n_splits() {
                0 => RuleTables::default(),
                _ => tree.rule::<BinaryRule>(0)?.1.clone(),
            },
        };
        let mut values = Vec::new();
        for (leaf, &node) in numbering.leaves.iter().enumerate() {
            nodes.covers[node as usize] = tree.leaf_cover(leaf);
            tree.leaf_values(leaf, &mut values);
            values
                .drain(..)
                .for_each(|(place, value)| nodes.values[[node as usize, place]] = value);
        }
        for (split, &node) in numbering.splits.iter().enumerate().rev() {
            let node = node as usize;
            let children = [0, 1].map(|branch| numbering.of(tree.children(split)[branch]));
            nodes.splits[node] = Some(NodeSplit { rule: *tree.rule(split)?.0, children });
            nodes.covers[node] = split_covers[split];
            let share = nodes.share(children[1], node);
            for at in 0..tree.width() {
                let [left, right] = children.map(|child| nodes.values[[child, at]]);
                nodes.values[[node, at]] = left + share * (right - left);
            }
        }
        Some(nodes)
    }

    /// The mean prediction when only some features are known. At a split on any other, the row goes
    /// both ways, in the shares that training rows did.
    pub fn predict_given(&self, known: impl Fn(usize) -> Option<f64>) -> Vec<f64> {
        let mut sums = ndarray::Array1::zeros(self.values.ncols());
        let mut stack = vec![(0, 1.0)];
        while let Some((node, share)) = stack.pop() {
            let Some(NodeSplit { rule, children }) = self.splits[node] else {
                sums.scaled_add(share, &self.values.row(node));
                continue;
            };
            match known(rule.feature()) {
                Some(value) => {
                    stack.push((children[usize::from(rule.goes_right(value, &self.tables))], share))
                }
                None => {
                    stack.extend(children.map(|child| (child, share * self.share(child, node))))
                }
            }
        }
        sums.to_vec()
    }

    fn share(&self, child: usize, parent: usize) -> f64 {
        self.covers[child].weight / self.covers[parent].weight
    }
}
