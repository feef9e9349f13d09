//! A model's trees as text.

use std::fmt;

use boscage_ensemble::Ensemble;

use crate::{Error, Model, with_forest};

impl Model {
    /// One tree, counted from 0, as text: all of it, or down to `max_depth` splits.
    ///
    /// See [`TreeText`](boscage_tree::TreeText) for the form.
    pub fn tree_text(
        &self,
        tree: usize,
        max_depth: Option<usize>,
    ) -> Result<impl fmt::Display + '_, Error> {
        self.check_tree(tree)?;
        Ok(fmt::from_fn(move |f| {
            with_forest!(self.trees(), forest => {
                let mut text = forest.members()[tree].text(self.schema());
                for output in self.outputs() {
                    text = text.output(&output.name, &output.classes);
                }
                let text = text.with_missing(&self.about.with_missing);
                fmt::Display::fmt(&text.max_depth(max_depth.unwrap_or(usize::MAX)), f)
            })
        }))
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
