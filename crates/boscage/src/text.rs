//! A model's trees as text.

use std::fmt;

use boscage_ensemble::Ensemble;
use boscage_split::Rule;
use boscage_tree::{DecisionTree, Leaves, NodeText, TreeText};

use crate::{Error, Model, with_forest};

impl Model {
    /// One tree, counted from 0, as text: all of it, or down to `max_depth` splits.
    ///
    /// See [`TreeText`] for the form.
    pub fn tree_text(
        &self,
        tree: usize,
        max_depth: Option<usize>,
    ) -> Result<impl fmt::Display + '_, Error> {
        self.check_tree(tree)?;
        Ok(fmt::from_fn(move |f| {
            with_forest!(self.trees(), forest => {
                fmt::Display::fmt(&self.text_of(&forest.members()[tree], max_depth), f)
            })
        }))
    }

    /// The nodes of [`tree_text`](Self::tree_text), depth first, to be drawn in some other way.
    pub fn node_texts(
        &self,
        tree: usize,
        max_depth: Option<usize>,
    ) -> Result<Vec<NodeText>, Error> {
        self.check_tree(tree)?;
        Ok(with_forest!(self.trees(), forest => {
            self.text_of(&forest.members()[tree], max_depth).with_colons().nodes().collect()
        }))
    }

    fn text_of<'a, R: Rule, L: Leaves>(
        &'a self,
        tree: &'a DecisionTree<R, L>,
        max_depth: Option<usize>,
    ) -> TreeText<'a, R, L> {
        let mut text = tree.text(self.schema());
        for output in self.outputs() {
            text = text.output(&output.name, &output.classes);
        }
        text.with_missing(&self.about.with_missing).max_depth(max_depth.unwrap_or(usize::MAX))
    }
}

/// Every tree in full, each under its number if there are several.
impl fmt::Display for Model {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        for tree in 0..self.n_trees() {
            if self.n_trees() > 1 {
                writeln!(f, "{}Tree {tree}", if tree == 0 { "" } else { "\n" })?;
            }
            self.tree_text(tree, None).map_err(|_| fmt::Error)?.fmt(f)?;
        }
        Ok(())
    }
}
