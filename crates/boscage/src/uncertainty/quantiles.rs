//! Quantile regression forests (Meinshausen, 2006).

use boscage_cpu::{Cancelled, Runner};
use boscage_data::{Inputs, Table};
use boscage_ensemble::{Ensemble, Forest, LeafFold};
use boscage_split::BinaryRule;
use boscage_tree::{DecisionTree, LeafTargets, RegressionLeaves};
use ndarray::Array3;

use super::select::Selector;
use crate::error::Error;
use crate::examples::Task;
use crate::model::Model;

impl Model {
    /// Quantiles of each row's target, by row, output and quantile.
    ///
    /// Every tree has the same weight, which it shares among the training rows in the row's leaf.
    /// Quantile `q` is the least of their targets that has a share `q` of the weight at or below it.
    ///
    /// ```
    /// use boscage::{Examples, Learner, Runner, Table};
    ///
    /// let table = Table::from_columns([("x", vec![0.0; 5].into())])?;
    /// let model = Learner::tree().fit(&Examples::regression(table.clone(), vec![1, 2, 3, 4, 100])?)?;
    /// let quantiles = model.predict_quantiles(&table, &[0.5, 0.9], &Runner::new())?;
    /// assert_eq!([quantiles[[0, 0, 0]], quantiles[[0, 0, 1]]], [3.0, 100.0]);
    /// # Ok::<(), boscage::Error>(())
    /// ```
    pub fn predict_quantiles(
        &self,
        table: &Table<'_>,
        quantiles: &[f64],
        runner: &Runner,
    ) -> Result<Array3<f64>, Error> {
        let forest = self.forest_for_quantiles(quantiles)?;
        let (inputs, n_outputs) = (Inputs::new(self.schema(), table)?, self.outputs().len());
        let fold = Quantiles { trees: forest.members(), n_outputs, quantiles };
        let found = forest.fold_leaves(&fold, &inputs, runner)?;
        let shape = (inputs.n_rows(), n_outputs, quantiles.len());
        Ok(found.into_shape_with_order(shape).expect("the sizes are equal"))
    }

    /// The same model without the targets of its leaves. It gives no quantiles, and is smaller if
    /// its leaves have many rows.
    #[must_use]
    pub fn without_quantiles(mut self) -> Self {
        if let Some(forest) = self.forest.downcast::<BinaryRule, RegressionLeaves>() {
            self.forest = Box::new(
                forest.clone().map_trees(&Runner::new(), |_, tree| tree.without_targets()),
            );
        }
        self
    }

    /// The forest, if it can give these quantiles.
    pub(super) fn forest_for_quantiles(
        &self,
        quantiles: &[f64],
    ) -> Result<&Forest<BinaryRule, RegressionLeaves>, Error> {
        self.targets("a quantile")?;
        let wrong = quantiles.iter().find(|&quantile| !(0.0..=1.0).contains(quantile));
        let wrong =
            wrong.map(f64::to_string).or_else(|| quantiles.is_empty().then(|| "empty".into()));
        if let Some(wrong) = wrong {
            return Err(
                boscage_split::Error::setting("quantiles", wrong, "numbers from 0 to 1").into()
            );
        }
        let refuse =
            |reason: &str| Err(Error::Unavailable { asked: "quantiles", reason: reason.into() });
        match self.plain_mean() {
            Some(forest) if forest.members().iter().all(|tree| tree.leaves().has_targets()) => {
                Ok(forest)
            }
            Some(_) => refuse(
                "its leaves do not keep their targets, as none did in format version 1; train it again",
            ),
            None if self.task() == Task::Regression => refuse(
                "it is not a plain mean of regression trees; ask for intervals, or boost with a quantile loss",
            ),
            None => refuse("it predicts classes"),
        }
    }
}

/// Notes what each tree's leaf holds while that tree is in the cache, and then pools them.
struct Quantiles<'a> {
    trees: &'a [DecisionTree<BinaryRule, RegressionLeaves>],
    n_outputs: usize,
    quantiles: &'a [f64],
}

impl LeafFold for Quantiles<'_> {
    type Cell = LeafTargets;

    fn n_cells(&self) -> usize {
        self.n_outputs * self.trees.len()
    }

    fn n_numbers(&self) -> usize {
        self.n_outputs * self.quantiles.len()
    }

    #[inline]
    fn add(&self, tree: usize, leaf: usize, cells: &mut [LeafTargets]) {
        for output in 0..self.n_outputs {
            cells[output * self.trees.len() + tree] = self.trees[tree].leaves().held(leaf, output);
        }
    }

    fn finish(
        &self,
        cells: &[LeafTargets],
        numbers: &mut [f64],
        runner: &Runner,
    ) -> Result<(), Cancelled> {
        let mut selector = Selector::new(self.quantiles);
        let pools = cells.chunks(self.trees.len()).zip((0..self.n_outputs).cycle());
        for ((cells, output), numbers) in pools.zip(numbers.chunks_mut(self.quantiles.len())) {
            runner.check()?;
            let leaves = self.trees.iter().map(DecisionTree::leaves).zip(cells);
            let mut add =
                selector.begin(leaves.clone().map(|(leaves, &held)| leaves.extent(held, output)));
            for (leaves, &held) in leaves {
                leaves.for_each_target(held, output, &mut add);
            }
            drop(add);
            selector.select(self.trees.len() as f64, numbers);
        }
        Ok(())
    }
}
