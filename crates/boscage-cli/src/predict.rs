//! `boscage predict`.

use std::path::PathBuf;

use boscage::data::{self, Unseen};
use boscage::evaluate::{Drift, DriftMonitor};
use boscage::{Column, ColumnKind, Model, Notice, Table, Task, Uncertainty};
use boscage_io::{Batch, Batches, Request, Source, StoredType};
use boscage_survival::Curves;
use clap::Args;

use crate::args::{Reading, Threshold, Writing};
use crate::failure::{Failure, Result};
use crate::files::Opened;
use crate::progress::Progress;
use crate::report;

/// Bounds the memory of predictions, in which each row has a number for each class.
pub(crate) const NUMBERS_AT_ONCE: usize = 1 << 22;

pub(crate) type Columns = Vec<(String, Column<'static>)>;

/// Predict each row of a table, in order and in constant memory
#[derive(Args)]
#[command(
    allow_negative_numbers = true,
    after_help = "\
Examples:
  boscage predict titanic.bsc new.csv --keep PassengerId --proba
  boscage predict houses.bsc listings.parquet --output prices.parquet
  boscage predict houses.bsc listings.csv --quantiles 0.1,0.5,0.9 --interval 0.95"
)]
pub(crate) struct Predict {
    /// A model that was saved by `train`, from Python or from Rust
    model: PathBuf,

    /// The table, with the model's features in any order; `-` is standard input
    data: PathBuf,

    /// Columns to copy before the prediction, spelled as in the table
    #[arg(long, value_name = "A,B", value_delimiter = ',')]
    keep: Vec<String>,

    /// Add the probability of each class
    #[arg(long)]
    proba: bool,

    /// Add these quantiles of each row's target, from 0 to 1
    #[arg(long, value_name = "Q,Q", value_delimiter = ',')]
    quantiles: Vec<f64>,

    /// Add a range (`low`, `high`) or a `set` of labels that holds the truth in this share of rows
    #[arg(long, value_name = "COVERAGE")]
    interval: Option<f64>,

    /// With a survival forest, add the chance of having had no event by each of these times
    #[arg(long, value_name = "T,T", value_delimiter = ',')]
    at: Vec<f64>,

    #[command(flatten)]
    threshold: Threshold,

    #[command(flatten)]
    writing: Writing,

    #[command(flatten)]
    reading: Reading,
}

impl Predict {
    pub(crate) fn run(self) -> Result {
        self.writing.check(&[&self.model, &self.data])?;
        let is_on_screen = self.writing.is_on_screen();
        let progress =
            if is_on_screen { Progress::hidden() } else { Progress::new("reading the model") };
        let mut opened = Opened::load(&self.model)?;
        self.threshold.apply(&mut opened.model, None)?;
        let model = &opened.model;
        if self.proba && model.task() == Task::Regression {
            return Err(Failure::Usage(
                "--proba needs classes, but this model predicts numbers".into(),
            ));
        }
        if !self.quantiles.is_empty() && model.task() == Task::Classification {
            return Err(Failure::Usage(
                "--quantiles needs numbers, but this model predicts classes".into(),
            ));
        }
        if !self.at.is_empty() && Curves::of(model).is_err() {
            return Err(Failure::Usage("--at needs a survival forest".into()));
        }
        self.uncertainty().check(model)?;
        let mut request = Request { keep: &self.keep, ..opened.request() };
        let (mut source, options) = (Source::path(&self.data), self.reading.options());
        let mut types = self.writing.kept_types(&mut source, &mut request, &options)?;
        types.extend(label_types(model));
        let batches = Batches::open(&source, request, &options)?;
        let notices = self
            .writing
            .write_typed(types, |write| self.write(model, batches, write, &progress))?;
        notices.iter().for_each(|notice| progress.note(notice));
        Ok(())
    }

    fn uncertainty(&self) -> Uncertainty<'_> {
        Uncertainty { quantiles: &self.quantiles, interval: self.interval }
    }

    /// Writes the predictions, and returns the notices of new levels and of drift.
    fn write(
        &self,
        model: &Model,
        batches: Batches<'_>,
        write: &mut dyn FnMut(&Table<'_>) -> Result,
        progress: &Progress,
    ) -> Result<Vec<Notice>> {
        let runner = self.reading.runner();
        let (mut unseen, mut drift, mut n_rows) = (Vec::new(), DriftMonitor::new(model), 0);
        let width: usize = model
            .outputs()
            .iter()
            .map(|output| output.classes.len().max(1) + self.quantiles.len())
            .sum();
        for batch in batches {
            let batch = batch?;
            batch.notices.iter().for_each(|notice| progress.note(notice));
            drift.add(&batch.table)?;
            for (features, kept) in pieces(batch, (NUMBERS_AT_ONCE / width).max(1)) {
                let predictions = model.predict_on(&features, &runner)?;
                let mut columns = predictions.columns(self.proba);
                columns.extend(self.uncertainty().columns(&predictions, &features, &runner)?);
                if let Ok(curves) = Curves::of(model) {
                    columns.extend(curves.columns(&features, &self.at, &runner)?);
                }
                let table = side_by_side(kept, columns)?;
                write(&table)?;
                Unseen::merge(&mut unseen, predictions.unseen);
                n_rows += table.n_rows();
                progress.say(format!("predicted {}", report::counted(n_rows, "row")));
            }
        }
        Ok([Unseen::notices(&unseen, model.schema()), Drift::notices(&drift.finish())].concat())
    }
}

/// The type of each column of predicted labels, unless they were text in training.
fn label_types(model: &Model) -> impl Iterator<Item = (String, StoredType)> {
    let is_alone = model.outputs().len() == 1;
    let typed = model.outputs().iter().filter(|output| output.kind != ColumnKind::Categorical);
    typed.map(move |output| {
        let name =
            if is_alone { "prediction".into() } else { format!("prediction_{}", output.name) };
        (name, StoredType::of(output.classes.iter().map(String::as_str)))
    })
}

/// The features and kept columns of a batch, in pieces of at most `most` rows.
pub(crate) fn pieces(
    batch: Batch,
    most: usize,
) -> Box<dyn Iterator<Item = (Table<'static>, Columns)>> {
    let Batch { table, kept, .. } = batch;
    let n_rows = table.n_rows();
    if n_rows <= most {
        return Box::new(std::iter::once((table, kept)));
    }
    Box::new((0..n_rows).step_by(most).map(move |first| {
        let rows: Vec<usize> = (first..n_rows.min(first + most)).collect();
        let cut = |(name, column): &(String, Column<'_>)| (name.clone(), column.select(&rows));
        (table.select(&rows), kept.iter().map(cut).collect())
    }))
}

pub(crate) fn side_by_side(kept: Columns, predictions: Columns) -> Result<Table<'static>> {
    Table::from_columns(kept.into_iter().chain(predictions)).map_err(|error| match error {
        data::Error::RepeatedColumn(name) => {
            Failure::Usage(format!("--keep would give the output two columns `{name}`"))
        }
        other => boscage::Error::from(other).into(),
    })
}
