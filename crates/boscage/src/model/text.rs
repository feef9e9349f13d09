//! A model's trees as text.

use std::borrow::Cow;
use std::fmt;

use boscage_ensemble::Aggregation;
use boscage_tree::NodeText;

use crate::error::Error;
use crate::examples::{Output, Task};
use crate::model::{Model, TreeLabels};

impl Model {
    /// One tree, counted from 0, as text: all of it, or down to `max_depth` splits.
    ///
    /// See [`TreeText`](boscage_tree::TreeText) for the form.
    pub fn tree_text(
        &self,
        tree: usize,
        max_depth: Option<usize>,
    ) -> Result<impl fmt::Display + '_, Error> {
        let labels = self.labels(tree, max_depth)?;
        Ok(fmt::from_fn(move |f| self.forest.tree(tree).write_text(&labels, f)))
    }

    /// The nodes of [`tree_text`](Self::tree_text), depth first, to be drawn in some other way.
    pub fn node_texts(
        &self,
        tree: usize,
        max_depth: Option<usize>,
    ) -> Result<Vec<NodeText>, Error> {
        let labels = self.labels(tree, max_depth)?;
        Ok(self.forest.tree(tree).node_texts(&labels))
    }

    /// What the leaves of one tree hold: the outputs or, if the trees are added up, its parts of the sums.
    pub fn tree_outputs(&self, tree: usize) -> Result<Cow<'_, [Output]>, Error> {
        self.check_tree(tree)?;
        let first = self.forest.first_output(tree).unwrap_or(0);
        let places = first..first + self.forest.tree(tree).width();
        if let boscage_ensemble::Link::Custom(link) = self.link() {
            return Ok(link.sums[places].iter().copied().map(Output::numbers).collect());
        }
        let Some(scale) = self.link().scale() else {
            let own = self.outputs().get(places).filter(|_| self.task() == Task::Regression);
            let change = |output: &Output| Output::numbers(format!("change in {}", output.name));
            return Ok(match (own, self.forest.aggregation()) {
                (Some(own), Aggregation::Sum { .. }) => own.iter().map(change).collect(),
                _ => own.unwrap_or(self.outputs()).into(),
            });
        };
        let output = |place: usize| {
            let classes = &self.outputs()[0].classes;
            let class =
                classes.get(place + classes.len().saturating_sub(self.forest.outputs().width()));
            Output::numbers(format!(
                "{scale} of {}",
                class.unwrap_or_else(|| &self.outputs()[place].name)
            ))
        };
        Ok(places.map(output).collect())
    }

    fn labels(&self, tree: usize, max_depth: Option<usize>) -> Result<TreeLabels<'_>, Error> {
        Ok(TreeLabels {
            schema: self.schema(),
            outputs: self.tree_outputs(tree)?,
            with_missing: &self.metadata.with_missing,
            max_depth: max_depth.unwrap_or(usize::MAX),
        })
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
