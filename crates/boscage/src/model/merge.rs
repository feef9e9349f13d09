//! Models made of the trees of others.

use std::ops::Range;

use boscage_data::SettingError;
use boscage_ensemble::Error::Mismatch;

use crate::error::Error;
use crate::model::Model;

impl Model {
    /// One model with the trees of all these, in their order. Each tree counts alike.
    ///
    /// The models need the same columns, levels, classes and way of voting: they have them if they
    /// were fitted on the same rows, or [with the same schema](crate::Learner::fit_with). Give each
    /// its own seed or [`first_tree`](boscage_ensemble::ForestParams::first_tree), or the same rows
    /// will give the same trees again.
    ///
    /// The result has the first model's settings and attachments, and predicts quantiles if they
    /// all do. It has no out-of-bag results, and so no calibration, intervals or label sets
    /// until it is [recalibrated](Self::recalibrate).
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
        let mut merged =
            models.next().ok_or_else(|| SettingError::needs("merging", "at least one model"))?;
        models.try_for_each(|model| merged.absorb(model))?;
        (merged.metadata.fingerprint, merged.metadata.sketch) = (None, None);
        merged.metadata.profiles.clear();
        merged.with_other_trees()
    }

    fn absorb(&mut self, other: Self) -> Result<(), Error> {
        let mut outputs = self.targets("merging")?.iter().zip(other.targets("merging")?);
        if outputs.any(|(ours, theirs)| ours.classes != theirs.classes)
            || self.link() != other.link()
        {
            return Err(Mismatch("outputs or their classes").into());
        }
        if self.decision() != other.decision() {
            return Err(Mismatch("costs or thresholds").into());
        }
        if self.forest.voting() != other.forest.voting() {
            return Err(Mismatch("ways of voting").into());
        }
        let share = other.n_trees() as f64 / (self.n_trees() + other.n_trees()) as f64;
        self.forest.merge(other.forest)?;
        self.shap = Default::default();
        let (ours, theirs) = (&mut self.metadata, other.metadata);
        ours.n_rows = ours.n_rows.max(theirs.n_rows);
        ours.prior
            .iter_mut()
            .zip(&theirs.prior)
            .for_each(|(own, other)| *own += share * (other - *own));
        ours.add_missing(&theirs.with_missing);
        Ok(())
    }

    /// One of the trees, counted from 0, as a model of its own, without costs or a threshold.
    pub fn member(&self, tree: usize) -> Result<Self, Error> {
        let mut member = self.members(tree..tree + 1)?;
        member.metadata.decision = Default::default();
        Ok(member)
    }

    /// Some of the trees as a model of their own. Of a boosted model, the first few are an earlier stage.
    pub fn members(&self, trees: Range<usize>) -> Result<Self, Error> {
        self.check_tree(trees.end.saturating_sub(1).max(trees.start))?;
        let (head, trainer) = (self.head.clone(), self.trainer.clone());
        let model = Self::new(
            self.forest.slice(trees.start..trees.end.max(trees.start + 1)),
            head,
            trainer,
        )?;
        let (metadata, attachments) = (self.metadata.clone(), self.attachments.clone());
        Self { metadata, attachments, ..model }.with_other_trees()
    }

    /// Without what held only for the trees that it had.
    fn with_other_trees(mut self) -> Result<Self, Error> {
        (self.metadata.scores, self.metadata.conformal, self.metadata.calibration) =
            (None, None, None);
        self.trainer.value.clone().map_or(Ok(()), |trainer| trainer.adopt(&mut self))?;
        Ok(self)
    }

    pub(crate) fn check_tree(&self, tree: usize) -> Result<(), Error> {
        if tree < self.n_trees() {
            return Ok(());
        }
        let expected = format!("a number from 0 to {}", self.n_trees().saturating_sub(1));
        Err(SettingError::setting("tree", tree, expected).into())
    }
}
