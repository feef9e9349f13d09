//! A fitted model: any ensemble, a head that says what its sums mean, and metadata.

mod columns;
mod decision;
mod diagnostics;
mod forest;
mod head;
mod merge;
mod metadata;
mod nodes;
mod predictions;
mod save;
mod text;
mod tree;

use std::any::Any;

use boscage_data::{Outputs, Schema, SettingError};
use boscage_ensemble::{Aggregation, Forest, Link};
use boscage_split::BinaryRule;
use boscage_tree::RegressionLeaves;
pub use columns::spell_cell;
pub use diagnostics::{Chart, Diagnose, Diagnostics};
pub use forest::{AnyForest, TestRows};
pub use head::{Head, TargetHead};
pub use metadata::TrainingOptions;
pub(crate) use metadata::{AnyTrainer, Metadata, Saved};
pub use nodes::{DecisionPaths, NodeSplit, Nodes};
pub use predictions::Predictions;
pub(crate) use save::{ATTACHED, HEAD, METADATA, TRAINER};
pub use tree::{AnyTree, TreeLabels};

use crate::error::Error;
pub use crate::examples::Decision;
use crate::examples::{Examples, Output, Task};
use crate::file::{Kind, ModelFile};
pub use crate::scores::Calibration;
use crate::scores::{Basis, Scores};

/// Trees with all that is needed to read a table and to name what they predict. It holds no
/// training rows. Any [`Trainer`](crate::Trainer) makes one.
#[derive(Clone, Debug)]
pub struct Model {
    pub(crate) forest: Box<dyn AnyForest>,
    head: Saved<dyn Head>,
    form: Outputs,
    pub(crate) trainer: Saved<dyn AnyTrainer>,
    pub(crate) metadata: Metadata,
    pub(crate) attachments: ModelFile,
    pub(crate) shap: boscage_explain::ShapCache,
}

impl Model {
    /// A model without metadata yet.
    pub(crate) fn new(
        forest: Box<dyn AnyForest>,
        head: Saved<dyn Head>,
        trainer: Saved<dyn AnyTrainer>,
    ) -> Result<Self, SettingError> {
        let link = head.value.as_ref().map(|head| head.link()).unwrap_or_default();
        let form = link.outputs(forest.outputs())?;
        Ok(Self {
            forest,
            head,
            form,
            trainer,
            metadata: Metadata::default(),
            attachments: ModelFile::new(),
            shap: Default::default(),
        })
    }

    /// Whether the metadata fits the forest.
    pub(crate) fn is_sound(&self) -> bool {
        let Metadata { outputs, prior, sketch, positive, conformal, .. } = &self.metadata;
        let n_classes = outputs.iter().map(|output| output.classes.len());
        (prior.len() == self.form.width() || self.targets("").is_err())
            && sketch.as_ref().is_none_or(|sketch| sketch.suits(self.schema()))
            && positive.is_none_or(|class| n_classes.clone().next() > Some(class))
            && conformal.as_ref().is_none_or(|scores| scores.suits(&self.form))
            && self.metadata.decision.suits(outputs)
            && self
                .calibration()
                .is_none_or(|it| matches!(&outputs[..], [only] if it.suits(only.classes.len())))
            && self.metadata.profiles.iter().all(|profile| profile.suits(self.schema()))
            && outputs.iter().all(|output| output.class_values.len() <= output.classes.len())
            && match &self.form {
                Outputs::Classes(expected) => n_classes.eq(expected.iter().copied()),
                Outputs::Values(n_outputs) => n_classes.eq(std::iter::repeat_n(0, *n_outputs)),
            }
    }

    /// The trees.
    pub fn forest(&self) -> &dyn AnyForest {
        &*self.forest
    }

    /// The trees, if it predicts the plain mean of regression trees.
    pub(crate) fn plain_mean(&self) -> Option<&Forest<BinaryRule, RegressionLeaves>> {
        let is_plain = *self.forest.aggregation() == Aggregation::Mean
            && self.link() == Link::Identity
            && (0..self.n_trees()).all(|tree| self.forest.weight(tree) == 1.0);
        self.forest.downcast().filter(|_| is_plain)
    }

    /// What their sums mean.
    pub fn head(&self) -> &dyn Head {
        self.head.value.as_deref().expect("a model opens only if its head is known")
    }

    /// The head itself, if it is of this type.
    pub fn head_as<H: Head>(&self) -> Option<&H> {
        (self.head() as &dyn Any).downcast_ref()
    }

    /// Replaces the head with one that has the same link, such as one with another threshold.
    pub fn set_head<H: Head + Kind + serde::Serialize>(&mut self, head: H) -> Result<(), Error> {
        if (head.link(), head.without_target()) != (self.link(), self.head().without_target()) {
            return Err(
                SettingError::needs("a new head", "the link and the target of the old").into()
            );
        }
        self.head = Saved::head(head)?;
        Ok(())
    }

    /// What makes predictions of the trees' sums.
    pub fn link(&self) -> Link {
        self.head().link()
    }

    /// The settings that it was fitted with, if a trainer of this type fitted it.
    pub fn trainer<T: Any>(&self) -> Option<&T> {
        (self.trainer.value.as_deref()? as &dyn Any).downcast_ref()
    }

    /// Those of its trainer, or the defaults if this program does not know its kind.
    pub(crate) fn options(&self) -> TrainingOptions {
        self.trainer.value.as_ref().map(|trainer| trainer.training_options()).unwrap_or_default()
    }

    /// What it is, such as `Random forest of 100 trees`.
    pub fn description(&self) -> &str {
        &self.metadata.description
    }

    /// The number of trees.
    pub fn n_trees(&self) -> usize {
        self.forest.n_trees()
    }

    /// The columns that it reads.
    pub fn schema(&self) -> &Schema {
        self.forest.schema()
    }

    /// The name and classes of each output.
    pub fn outputs(&self) -> &[Output] {
        &self.metadata.outputs
    }

    /// The outputs, if they estimate a target. Otherwise the error says that `part` needs one.
    pub fn targets(&self, part: &'static str) -> Result<&[Output], Error> {
        let Some(what) = self.head().without_target() else { return Ok(self.outputs()) };
        let needs = format!("a model of classes or numbers, but this is {what}");
        Err(SettingError::needs(part, needs).into())
    }

    /// The columns of targets that it is scored on: its outputs, or those that its head
    /// [judges](Diagnose) it by. If there are none, the error says that `part` needs them.
    pub fn scored_targets(&self, part: &'static str) -> Result<&[Output], Error> {
        match self.head().diagnoser() {
            Some(_) if !self.metadata.targets.is_empty() => Ok(&self.metadata.targets),
            _ => self.targets(part),
        }
    }

    /// The label that stood for 1 in its [last target](Examples::with_target), if one was named.
    pub fn indicated_label(&self) -> Option<&str> {
        self.metadata.indicated.as_deref()
    }

    /// What kind of problem it is for: its [`task`](Self::task), or else its head's [`Kind`].
    pub fn kind(&self) -> String {
        self.targets("").map_or_else(|_| self.head.tagged.kind.clone(), |_| self.task().to_string())
    }

    /// The place among its classes of the one that precision, recall, curves and reasons are about.
    ///
    /// Unless it was [named](Examples::positive), it is the costlier; else 1 or true where those
    /// are labels; else the class of under a quarter of the rows; else the second. Of more than two
    /// classes, it is none.
    pub fn positive(&self) -> Option<usize> {
        self.metadata.positive
    }

    /// The positive class that some examples name, or else its own.
    pub fn positive_for(&self, examples: &Examples<'_>) -> Result<Option<usize>, Error> {
        let named = examples.named.positive.as_ref().map(|label| self.outputs()[0].class(label));
        Ok(named.transpose()?.or(self.positive()))
    }

    /// Whether it predicts classes or numbers.
    pub fn task(&self) -> Task {
        match self.form {
            Outputs::Classes(_) => Task::Classification,
            Outputs::Values(_) => Task::Regression,
        }
    }

    /// The form of a prediction.
    pub fn form(&self) -> &Outputs {
        &self.form
    }

    /// The name of the [times](Examples::times) that its scores and intervals look forward in.
    pub fn time(&self) -> Option<&str> {
        self.metadata.time.as_deref()
    }

    /// The number of rows that it was fitted on.
    pub fn n_rows(&self) -> usize {
        self.metadata.n_rows
    }

    /// The scores that training found on rows which the trees did not learn from: out of bag, held
    /// out or later. `None` if there were no such rows, or the target has several outputs.
    pub fn scores(&self) -> Option<&Scores> {
        self.metadata.scores.as_ref()
    }

    /// Its [`scores`](Self::scores), if they are of the training rows, each predicted by the trees
    /// that did not see it.
    pub fn out_of_bag(&self) -> Option<&Scores> {
        self.scores().filter(|scores| scores.basis == Basis::OutOfBag)
    }

    /// Each column's share of the fall in impurity. It favours columns with many values: a row
    /// number can outrank a column that matters.
    pub fn impurity_importance(&self) -> Vec<f64> {
        self.forest.impurity_importance()
    }
}
