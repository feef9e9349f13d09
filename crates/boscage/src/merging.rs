//! Growing a forest in pieces, and putting the pieces together.

use boscage_data::{Outputs, Schema};
use boscage_ensemble::{Error::Mismatch, Forest};

use crate::model::About;
use crate::{Error, Examples, Learner, Method, Model, Output, Trees};

impl Learner {
    /// Fits a model that has these columns, levels and classes, whichever of them the examples
    /// have, so that it [merges](Model::merge) with others that were given the same.
    ///
    /// A level that the schema lacks is missing, and a class that the outputs lack is an error.
    /// There are no out-of-bag results.
    pub fn fit_with(
        &self,
        schema: &Schema,
        outputs: &[Output],
        examples: &Examples<'_>,
    ) -> Result<Model, Error> {
        self.check()?;
        let learner = self.clone().out_of_bag(false);
        let mut model = learner.train_more(&learner.treeless(schema, outputs), examples)?.model;
        model.about.learner.out_of_bag = self.out_of_bag;
        Ok(model)
    }

    /// A model that is only the frame for more trees.
    fn treeless(&self, schema: &Schema, outputs: &[Output]) -> Model {
        let (schema, voting) = (schema.clone(), self.forest.voting);
        let n_classes: Vec<_> = outputs.iter().map(|output| output.classes.len()).collect();
        let trees = if n_classes.contains(&0) {
            Trees::Means(Forest::empty(schema, Outputs::Values(outputs.len()), voting))
        } else if self.method == Method::Id3 {
            Trees::Multiway(Forest::empty(schema, Outputs::Classes(n_classes), voting))
        } else {
            Trees::Shares(Forest::empty(schema, Outputs::Classes(n_classes), voting))
        };
        let about = About {
            learner: self.clone(),
            outputs: outputs.to_vec(),
            n_rows: 0,
            with_missing: Vec::new(),
            bags_fingerprint: None,
            prior: Vec::new(),
            out_of_bag: None,
        };
        Model::new(trees, about)
    }
}

impl Model {
    /// One model with the trees of all these, in their order. Each tree counts alike.
    ///
    /// The models need the same columns, levels, classes and way of voting: they have them if they
    /// were fitted on the same rows, or [with the same schema](Learner::fit_with). Give each its
    /// own seed or [`first_tree`](boscage_ensemble::ForestParams::first_tree), or the same rows
    /// will give the same trees again.
    ///
    /// The result has the first model's settings and attachments, and predicts quantiles if they
    /// all do. It has no out-of-bag results, and so no intervals or label sets.
    ///
    /// ```
    /// use boscage::{Examples, Learner, Model, Table};
    ///
    /// let table = Table::from_columns([("x", vec![1, 2, 8, 9].into())])?;
    /// let examples = Examples::classification(table, vec!["low", "low", "high", "high"])?;
    /// let fit = |seed| Learner::forest().n_trees(10).seed(seed).fit(&examples);
    /// assert_eq!(Model::merge([fit(1)?, fit(2)?])?.n_trees(), 20);
    /// # Ok::<(), boscage::Error>(())
    /// ```
    pub fn merge(models: impl IntoIterator<Item = Self>) -> Result<Self, Error> {
        let mut models = models.into_iter();
        let none = || boscage_split::Error::needs("merging", "at least one model");
        let mut merged = models.next().ok_or_else(none)?;
        merged.check_has_target("merging")?;
        models.try_for_each(|model| merged.absorb(model))?;
        merged.about.learner.forest.n_trees = merged.n_trees();
        merged.about.learner.forest.check()?;
        (merged.about.bags_fingerprint, merged.about.out_of_bag) = (None, None);
        (merged.calibration, merged.sketch) = (None, None);
        Ok(merged)
    }

    fn absorb(&mut self, other: Self) -> Result<(), Error> {
        other.check_has_target("merging")?;
        let mut outputs = self.outputs().iter().zip(other.outputs());
        if outputs.any(|(ours, theirs)| ours.classes != theirs.classes) {
            return Err(Mismatch("outputs or their classes").into());
        }
        if self.learner().forest.voting != other.learner().forest.voting {
            return Err(Mismatch("ways of voting").into());
        }
        let share = other.n_trees() as f64 / (self.n_trees() + other.n_trees()) as f64;
        self.trees.merge(other.trees)?;
        let (about, more) = (&mut self.about, other.about);
        about.n_rows = about.n_rows.max(more.n_rows);
        about
            .prior
            .iter_mut()
            .zip(more.prior)
            .for_each(|(ours, theirs)| *ours += share * (theirs - *ours));
        about.with_missing.extend(more.with_missing);
        about.with_missing.sort_unstable();
        about.with_missing.dedup();
        Ok(())
    }
}
