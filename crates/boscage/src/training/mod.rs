//! From examples to a model, whatever grows its trees.

mod cross_validation;
mod evaluation;
mod insight;
mod job;
mod recalibrate;
mod remember;
mod trainer;
mod unseen_rows;

use boscage_data::{Notice, Schema, SettingError, Table, Topic};
pub use cross_validation::Folds;
pub use evaluation::{Evaluation, Measured};
pub use job::{Fitted, TrainingJob};
use ndarray::Array2;
pub use trainer::Trainer;

use crate::error::Error;
use crate::evaluate::{TrainingData, TrainingRows, Unscored};
use crate::examples::Examples;
use crate::model::{AnyForest, Model, TrainingOptions};

/// A model, and what training found that the model does not keep.
#[derive(Debug)]
#[non_exhaustive]
pub struct Training {
    /// The model.
    pub model: Model,
    /// For each of the [`Examples::labelled_rows`], the prediction of the trees that did not see it,
    /// or NaN if all did. `None` if it was not asked for, every tree has every row, or
    /// [earlier trees](Trainer::train_more) had other rows.
    pub out_of_bag: Option<Array2<f64>>,
    /// Why the model has no out-of-bag scores, if that is not for want of asking or of bags.
    pub unscored: Option<Unscored>,
    /// Columns that a single tree or ID3 did not use, because most of their values occur once.
    pub left_out: Vec<String>,
    /// The weight that each of those rows was drawn with, class weights included; `None` if all are 1.
    pub weights: Option<Vec<f64>>,
    /// All that a user should be told of the table, the target and the scores.
    pub notices: Vec<Notice>,
    coded: Option<TrainingData>,
    /// Like ensembles, each with the rows that it did not learn from.
    folds: Vec<(Box<dyn AnyForest>, Vec<usize>)>,
}

impl Training {
    /// Its rows, without coding them again. `None` if earlier trees had others, or the trainer did
    /// not code them.
    pub fn rows(&self) -> Option<TrainingRows<'_>> {
        Some(TrainingRows::new(&self.model, std::borrow::Cow::Borrowed(self.coded.as_ref()?)))
    }

    /// Adds a last row that no tree drew or predicted.
    fn add_absent_row(&mut self) {
        self.weights.get_or_insert_with(|| vec![1.0; self.model.n_rows()]).push(0.0);
        if let Some(predictions) = &mut self.out_of_bag {
            let none = vec![f64::NAN; predictions.ncols()];
            predictions.push_row(ndarray::aview1(&none)).expect("the widths are equal");
        }
    }
}

fn train(
    trainer: &impl Trainer,
    all: &Examples<'_>,
    earlier: Option<&Model>,
) -> Result<Training, Error> {
    trainer.check_examples(all)?;
    let (rows, totals) = all.without_totals();
    let mut notices = Vec::from_iter(totals);
    let recoded =
        earlier.map(|model| rows.in_classes_of(model.targets("adding trees")?)).transpose()?;
    let examples = recoded.as_ref().unwrap_or(&rows);
    if earlier.is_none() {
        notices.extend(examples.check_target()?);
    }
    let examples = &*examples.labelled()?;
    let schema =
        earlier.map_or_else(|| Schema::of(&examples.table), |model| model.schema().clone());
    if earlier.is_none() {
        notices.extend(boscage_data::training_notices(&examples.table, &schema));
    }
    let mut training =
        run(trainer, trainer.options(), examples, schema, earlier, Purpose::Training)?;
    training.notices.splice(0..0, notices);
    if examples.n_rows() < all.labelled_rows().count() {
        training.add_absent_row();
    }
    Ok(training)
}

/// Fits a model to a part of some examples, with any `schema` that it must have.
pub(crate) fn fit_unscored(
    trainer: &impl Trainer,
    options: TrainingOptions,
    examples: &Examples<'_>,
    schema: Option<&Schema>,
) -> Result<Model, Error> {
    trainer.check_examples(examples)?;
    let examples = &*examples.labelled()?;
    let schema = schema.map_or_else(|| Schema::of(&examples.table), Schema::clone);
    Ok(run(trainer, options, examples, schema, None, Purpose::Unscored)?.model)
}

/// What a model is fitted for.
#[derive(Clone, Copy, PartialEq)]
enum Purpose {
    Training,
    /// To predict as a trained one would, with any calibration and costs.
    Unscored,
    /// Only to give the sums of rows that another model did not hold out itself.
    Fold,
}

fn run(
    trainer: &impl Trainer,
    options: TrainingOptions,
    examples: &Examples<'_>,
    schema: Schema,
    earlier: Option<&Model>,
    purpose: Purpose,
) -> Result<Training, Error> {
    let decision = examples.decision()?;
    let calibrate = options.calibrate || decision.costs.is_some();
    calibrate.then(|| examples.only_classes("calibration")).transpose()?;
    let options = TrainingOptions { calibrate, ..options };
    examples.positive_among(&examples.targets[0].output, &[])?;
    let (weights, runner) = (options.class_weights.row_weights(examples)?, &options.runner);
    let featureless = examples.with_table(Table::without_columns(examples.n_rows()))?;
    let rows = featureless.code(Schema::of(&featureless.table), weights, runner)?;
    let mut job = TrainingJob {
        examples,
        schema,
        rows,
        earlier,
        is_scored: purpose == Purpose::Training,
        runner,
        coded: Default::default(),
    };
    let mut fitted = trainer.grow(&job)?;
    let (held_out, notices) = (fitted.held_out.take(), std::mem::take(&mut fitted.notices));
    let folds = std::mem::take(&mut fitted.folds);
    if let Some(coded) = job.coded.get_mut() {
        for (name, values) in fitted.auxiliary.drain(..) {
            coded.data = coded.data.clone().with_auxiliary(name, values)?;
        }
    }
    let is_column = |&&at: &&usize| at < job.schema.n_columns() && job.schema.words(at).is_empty();
    let columns = fitted.left_out.iter().filter(is_column);
    let left_out = columns.map(|&column| job.schema.name(column).into()).collect();
    let mut model = fitted.into_unnamed_model(trainer, examples.n_rows())?;
    model.metadata.decision = decision;
    let weights = job.rows.weights().map(Vec::from);
    let training = Training {
        model,
        out_of_bag: None,
        unscored: None,
        left_out,
        weights,
        notices,
        coded: None,
        folds,
    };
    if purpose == Purpose::Fold { Ok(training) } else { finish(training, job, &options, held_out) }
}

/// Gives the model all that does not depend on its trainer's type.
fn finish(
    mut training: Training,
    mut job: TrainingJob<'_>,
    options: &TrainingOptions,
    held_out: Option<Array2<f64>>,
) -> Result<Training, Error> {
    training.notices.extend(training.left_out.iter().map(|name| {
        let message = format!("`{name}` is left out, because most of its values occur once");
        Topic::UnusedColumn.notice(message)
    }));
    let (model, examples) = (&mut training.model, job.examples);
    if model.schema() != &job.schema {
        return Err(
            SettingError::needs("a trainer", "to give a forest with its job's schema").into()
        );
    }
    let targets = Vec::from_iter(examples.targets.iter().map(|targets| targets.output.clone()));
    model.metadata.outputs = model.head().outputs(&targets, model.form());
    if model.head().without_target().is_none() {
        model.metadata.prior = model.head().guess(examples);
        model.metadata.positive = examples.positive_among(&targets[0], &model.metadata.prior)?;
    }
    if !model.is_sound() {
        let needs = format!(
            "a head that names its predictions, {:?}, as they are not of the target's form",
            model.form()
        );
        return Err(SettingError::needs("a trainer", needs).into());
    }
    let is_diagnosed = model.head().diagnoser().is_some();
    if is_diagnosed {
        (model.metadata.targets, model.metadata.indicated) =
            (targets, examples.named.indicated.clone());
    } else if model.head().without_target().is_some() {
        return Ok(training);
    }
    let is_same = remember::remember_rows(model, &job, options)?;
    training.coded = job.coded.take().filter(|_| is_same);
    if job.is_scored || options.calibrate {
        training.score(held_out, examples, options, job.is_scored)?;
    }
    Ok(training)
}
