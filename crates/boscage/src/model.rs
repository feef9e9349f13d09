//! A fitted model.

use std::path::Path;

use boscage_cpu::Runner;
use boscage_data::{
    Categories, Column, ColumnKind, Inputs, Outputs, Schema, Table, Unseen, likeliest,
};
use boscage_ensemble::{Ensemble, Forest};
use boscage_metric::NamedMetric;
use boscage_split::{BinaryRule, MultiwayRule};
use boscage_tree::{Means, Shares};
use ndarray::Array2;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use crate::evaluate::Sketch;
use crate::uncertainty::Calibration;
use crate::{Error, Examples, FileError, Learner, ModelFile, Output, Scores, Task};

/// Trees with all that is needed to read a table and to name their answers. It holds no training rows.
#[derive(Clone, Debug)]
pub struct Model {
    pub(crate) trees: Trees,
    pub(crate) about: About,
    /// It holds for these very trees, so no model that is made from this one has it.
    pub(crate) calibration: Option<Calibration>,
    /// Of all the rows that it learned from, so a merged model has none.
    pub(crate) sketch: Option<Sketch>,
    pub(crate) positive: Option<usize>,
    attachments: ModelFile,
}

/// The forest inside a [`Model`]; a single tree is a forest of one. See [`with_forest`](crate::with_forest).
#[derive(Clone, Debug)]
pub enum Trees {
    /// Binary trees that predict classes.
    Shares(Forest<BinaryRule, Shares>),
    /// Binary trees that predict numbers.
    Means(Forest<BinaryRule, Means>),
    /// ID3 trees, which predict classes.
    Multiway(Forest<MultiwayRule, Shares>),
}

/// Runs an expression on the [`Forest`] inside some [`Trees`], compiled for each kind.
#[macro_export]
macro_rules! with_forest {
    ($trees:expr, $forest:ident => $body:expr) => {
        match $trees {
            $crate::Trees::Shares($forest) => $body,
            $crate::Trees::Means($forest) => $body,
            $crate::Trees::Multiway($forest) => $body,
        }
    };
}

/// What a model keeps of its training.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct About {
    pub(crate) learner: Learner,
    pub(crate) outputs: Vec<Output>,
    pub(crate) n_rows: usize,
    /// The features that had a missing value, rising.
    pub(crate) with_missing: Vec<usize>,
    /// What the bags were drawn from; `None` if that differs between the trees.
    pub(crate) bags_fingerprint: Option<u64>,
    pub(crate) prior: Vec<f64>,
    pub(crate) out_of_bag: Option<Scores>,
}

impl About {
    fn usual_positive(&self) -> Option<usize> {
        let [output] = &self.outputs[..] else { return None };
        output.usual_positive(&self.prior)
    }
}

impl Model {
    const ABOUT: &str = "about";
    const CALIBRATION: &str = "calibration";
    const CENTRES: &str = "centres";
    const POSITIVE: &str = "positive";
    const SKETCH: &str = "sketch";

    pub(crate) fn new(trees: Trees, mut about: About) -> Self {
        // A monitor belongs to one piece of work, and must not outlive it.
        about.learner.runner = Runner::new();
        let positive = about.usual_positive();
        Self {
            trees,
            about,
            calibration: None,
            sketch: None,
            positive,
            attachments: ModelFile::new(),
        }
    }

    /// Takes over what still holds of a model whose trees this one has.
    pub(crate) fn inherit(&mut self, earlier: &Self) {
        self.attachments = earlier.attachments.clone();
        self.sketch.clone_from(&earlier.sketch);
        self.positive = earlier.positive.or(self.positive);
        self.about.learner.forest.voting = earlier.learner().forest.voting;
        let with_missing = &mut self.about.with_missing;
        with_missing.extend(&earlier.about.with_missing);
        with_missing.sort_unstable();
        with_missing.dedup();
    }

    /// The trees.
    pub fn trees(&self) -> &Trees {
        &self.trees
    }

    /// The number of trees.
    pub fn n_trees(&self) -> usize {
        with_forest!(&self.trees, forest => forest.members().len())
    }

    /// The columns that it reads.
    pub fn schema(&self) -> &Schema {
        with_forest!(&self.trees, forest => forest.schema())
    }

    /// The name and classes of each output.
    pub fn outputs(&self) -> &[Output] {
        &self.about.outputs
    }

    /// The place among its classes of the one that precision, recall, curves and reasons are about.
    ///
    /// Unless it was [named](Examples::positive), it is 1 or true where those are labels; else the
    /// class of under a quarter of the rows; else the second. Of more than two classes, it is none.
    pub fn positive(&self) -> Option<usize> {
        self.positive
    }

    /// The positive class that some examples name, or else its own.
    pub fn positive_for(&self, examples: &Examples<'_>) -> Result<Option<usize>, Error> {
        let named = examples.positive.as_ref().map(|label| self.outputs()[0].class(label));
        Ok(named.transpose()?.or(self.positive))
    }

    /// Whether it predicts classes or numbers.
    pub fn task(&self) -> Task {
        match self.form() {
            Outputs::Classes(_) => Task::Classification,
            Outputs::Values(_) => Task::Regression,
        }
    }

    pub(crate) fn form(&self) -> &Outputs {
        with_forest!(&self.trees, forest => forest.outputs())
    }

    /// The settings that it was fitted with.
    pub fn learner(&self) -> &Learner {
        &self.about.learner
    }

    /// The number of rows that it was fitted on.
    pub fn n_rows(&self) -> usize {
        self.about.n_rows
    }

    /// The scores of the training rows, each predicted by the trees that did not see it. `None` if
    /// there were no such rows, they were not asked for, or the target has several outputs.
    pub fn out_of_bag(&self) -> Option<&Scores> {
        self.about.out_of_bag.as_ref()
    }

    /// Each column's share of the fall in impurity. It favours columns with many values: a row
    /// number can outrank a column that matters.
    pub fn impurity_importance(&self) -> Vec<f64> {
        with_forest!(&self.trees, forest => forest.impurity_importance())
    }

    /// Predicts each row of a table, on every core. Columns are matched by name if both have names.
    pub fn predict(&self, table: &Table<'_>) -> Result<Predictions<'_>, Error> {
        self.predict_on(table, &Runner::new())
    }

    /// As [`predict`](Self::predict), on `runner`'s threads.
    pub fn predict_on(&self, table: &Table<'_>, runner: &Runner) -> Result<Predictions<'_>, Error> {
        let inputs = Inputs::new(self.schema(), table)?;
        let values = with_forest!(&self.trees, forest => forest.predict_inputs(&inputs, runner))?;
        Ok(Predictions { model: self, values, unseen: inputs.unseen().to_vec() })
    }

    /// The likeliest class of each output for each row, by its number. It is what
    /// [`Predictions::classes`] gives, without the memory of every probability.
    pub fn classify(&self, table: &Table<'_>, runner: &Runner) -> Result<Array2<u32>, Error> {
        let inputs = Inputs::new(self.schema(), table)?;
        Ok(with_forest!(&self.trees, forest => forest.classify_inputs(&inputs, runner))?)
    }

    /// Scores its predictions for the rows that have an answer, by `metrics` or else by the defaults.
    /// Also returns the levels that training never saw.
    ///
    /// Its own training rows get their out-of-bag scores. [`Scores::basis`] and the notices say so,
    /// or that the scores are of rows that the trees saw.
    pub fn evaluate(
        &self,
        examples: &Examples<'_>,
        metrics: &[NamedMetric],
        runner: &Runner,
    ) -> Result<(Scores, Vec<Unseen>), Error> {
        let mut scorer = crate::Scorer::new(self, runner);
        scorer.add(examples)?;
        scorer.finish(metrics)
    }

    /// Keeps a value with the model and in its file, under a name of the caller's choice.
    pub fn attach(&mut self, name: &str, value: &impl Serialize) -> Result<(), Error> {
        Ok(self.attachments.put(&format!("attached/{name}"), value)?)
    }

    /// The value that was [attached](Self::attach) under a name.
    pub fn attachment<T: DeserializeOwned>(&self, name: &str) -> Result<Option<T>, Error> {
        Ok(self.attachments.optional(&format!("attached/{name}"))?)
    }

    /// The bytes of its file.
    pub fn to_bytes(&self) -> Result<Vec<u8>, Error> {
        Ok(self.to_file()?.to_bytes())
    }

    /// The model that some bytes of a file hold.
    pub fn from_bytes(bytes: &[u8]) -> Result<Self, Error> {
        Ok(Self::from_file(ModelFile::from_bytes(bytes)?)?)
    }

    /// Writes its file. If that fails or is interrupted, an earlier file stays whole.
    pub fn save(&self, path: impl AsRef<Path>) -> Result<(), Error> {
        self.to_file()?.save(path)
    }

    /// Reads a model's file.
    pub fn load(path: impl AsRef<Path>) -> Result<Self, Error> {
        let path = path.as_ref();
        Self::from_file(ModelFile::load(path)?)
            .map_err(|problem| Error::ModelFile { path: path.into(), problem })
    }

    fn to_file(&self) -> Result<ModelFile, FileError> {
        let mut file = self.attachments.clone();
        with_forest!(&self.trees, forest => file.put_forest(forest))?;
        file.put(Self::ABOUT, &self.about)?;
        if let Trees::Means(forest) = &self.trees {
            file.put_targets(forest)?;
        }
        if let Some(calibration) = &self.calibration {
            file.put(Self::CALIBRATION, calibration)?;
            file.put(Self::CENTRES, &calibration.centres)?;
        }
        if let Some(sketch) = &self.sketch {
            file.put(Self::SKETCH, sketch)?;
        }
        file.put(Self::POSITIVE, &self.positive)?;
        Ok(file)
    }

    fn from_file(mut file: ModelFile) -> Result<Self, FileError> {
        let trees = if file.holds::<BinaryRule, Shares>() {
            Trees::Shares(file.forest()?)
        } else if file.holds::<BinaryRule, Means>() {
            Trees::Means(file.forest_with_targets(&file.get::<About>(Self::ABOUT)?.learner)?)
        } else if file.holds::<MultiwayRule, Shares>() {
            Trees::Multiway(file.forest()?)
        } else {
            return Err(FileError::Kind(file.kind()?));
        };
        let mut about: About = file.get(Self::ABOUT)?;
        let mut calibration: Option<Calibration> = file.optional(Self::CALIBRATION)?;
        if let Some(calibration) = &mut calibration {
            calibration.centres = file.optional(Self::CENTRES)?.unwrap_or(about.prior.clone());
        }
        let sketch = file.optional(Self::SKETCH)?;
        let positive = file.optional(Self::POSITIVE)?.unwrap_or(about.usual_positive());
        about.out_of_bag.iter_mut().for_each(|scores| scores.positive = positive);
        file.retain(|name| name.starts_with("attached/"));
        let model = Self { trees, about, calibration, sketch, positive, attachments: file };
        if model.is_sound() { Ok(model) } else { Err(FileError::Unsound) }
    }

    /// Whether the names, the prior and the calibration fit the forest.
    fn is_sound(&self) -> bool {
        let n_classes = self.outputs().iter().map(|output| output.classes.len());
        self.about.prior.len() == self.form().width()
            && self.sketch.as_ref().is_none_or(|sketch| sketch.suits(self.schema()))
            && self.positive.is_none_or(|class| n_classes.clone().next() > Some(class))
            && self.calibration.as_ref().is_none_or(|calibration| calibration.suits(self))
            && self.outputs().iter().all(|output| output.class_values.len() <= output.classes.len())
            && match self.form() {
                Outputs::Classes(expected) => n_classes.eq(expected.iter().copied()),
                Outputs::Values(n_outputs) => n_classes.eq(std::iter::repeat_n(0, *n_outputs)),
            }
    }
}

/// What a model predicts for the rows of a table.
#[derive(Clone, Debug)]
pub struct Predictions<'m> {
    pub(crate) model: &'m Model,
    /// A row for each of the table's: the probability of each class of each output, or a number
    /// for each output.
    pub values: Array2<f64>,
    /// The levels that training never saw, which were treated as missing.
    pub unseen: Vec<Unseen>,
}

impl<'m> Predictions<'m> {
    /// The likeliest class of an output for each row, by its number; empty for regression.
    pub fn classes(&self, output: usize) -> Vec<u32> {
        let Some(range) = self.model.form().class_ranges().nth(output) else { return Vec::new() };
        let rows = self.values.rows().into_iter().filter_map(|row| row.to_slice());
        rows.map(|shares| likeliest(&shares[range.clone()]) as u32).collect()
    }

    /// The likeliest class of an output for each row, spelled as in training; empty for regression.
    pub fn labels(&self, output: usize) -> Vec<&'m str> {
        let label = |class: u32| self.model.outputs()[output].classes[class as usize].as_str();
        self.classes(output).into_iter().map(label).collect()
    }

    /// The predictions as named columns: `prediction`, and with `probabilities` one column
    /// `probability_LABEL` for each class. Of several outputs, each puts its name after the first word.
    pub fn columns(&self, probabilities: bool) -> Vec<(String, Column<'static>)> {
        if let Some(isolation) = self.model.isolation() {
            return isolation.columns(self);
        }
        let outputs = self.model.outputs();
        let (mut columns, mut numbers) = (Vec::new(), self.values.columns().into_iter());
        for (number, Output { name, kind, classes, .. }) in outputs.iter().enumerate() {
            let suffix = if outputs.len() == 1 { String::new() } else { format!("_{name}") };
            let prediction = match (self.model.task(), kind) {
                (Task::Classification, _) => {
                    Categories::new(classes.clone(), self.classes(number)).into()
                }
                (_, ColumnKind::Time) => Column::Time(self.values.column(number).to_vec()),
                _ => self.values.column(number).to_vec().into(),
            };
            columns.push((format!("prediction{suffix}"), prediction));
            for (label, shares) in classes.iter().filter(|_| probabilities).zip(&mut numbers) {
                columns.push((format!("probability{suffix}_{label}"), shares.to_vec().into()));
            }
        }
        columns
    }
}
