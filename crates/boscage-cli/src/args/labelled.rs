//! A table with its targets, read by a model's schema.

use boscage::{ColumnKind, Examples, Model, Output, Table, Targets};
use boscage_io::{Batch, Batches, Field, Request, Source};
use clap::Args;

use super::Reading;
use crate::failure::{Failure, Result};
use crate::files::Opened;
use crate::progress::Progress;
use crate::report;

#[derive(Args)]
pub(crate) struct Labelled {
    /// The column of targets [default: the one that the model was trained on]
    #[arg(short, long, value_name = "COL")]
    pub(crate) target: Option<String>,

    /// The column of each row's weight. Training rows are known again only with their weights
    #[arg(long, value_name = "COL")]
    pub(crate) weight: Option<String>,

    /// The column of each row's group, if these are the training rows and `train` was given one
    #[arg(long, value_name = "COL")]
    pub(crate) group: Option<String>,

    /// The class that precision, recall, curves and reasons are about [default: the model's]
    #[arg(long, value_name = "LABEL")]
    pub(crate) positive: Option<String>,
}

impl Labelled {
    /// The name of the column of targets.
    pub(crate) fn target<'a>(&'a self, model: &'a Model) -> &'a str {
        self.target.as_ref().unwrap_or(&targets_of(model)[0].name)
    }

    /// The model's features, and any weight that is not one of them.
    pub(crate) fn features_and_weight<'a>(&'a self, opened: &'a Opened) -> Request<'a> {
        let mut request = opened.request();
        let extra = self.weight.iter().filter(|name| !opened.names.contains(name));
        request.features.extend(extra.map(|name| Field {
            name,
            kind: ColumnKind::Numeric,
            levels: &[],
        }));
        request
    }

    /// All that [`examples`](Self::examples) needs.
    pub(crate) fn request<'a>(&'a self, opened: &'a Opened) -> Request<'a> {
        let (mut request, output) =
            (self.features_and_weight(opened), &targets_of(&opened.model)[0]);
        request.target = Some(Field {
            name: self.target(&opened.model),
            kind: output.kind,
            levels: &output.classes,
        });
        let second = second_target(&opened.model);
        request.features.extend(second.map(|Output { name, kind, .. }| Field {
            name,
            kind: *kind,
            levels: &[],
        }));
        request.keep = self.group.as_slice();
        request
    }

    /// The rows of a batch, each with its target and any weight and group.
    pub(crate) fn examples(
        &self,
        opened: &Opened,
        batch: Batch,
        source: &Source,
    ) -> Result<Examples<'static>> {
        let (Batch { mut table, target: targets, kept, places, .. }, model) =
            (batch, &opened.model);
        let convert = || {
            let targets = targets.expect("a target was asked for");
            let targets = Targets::new(self.target(model), &targets, Some(model.task()))?;
            let weights = self.weights(opened, &mut table)?;
            let second = second_target(model)
                .map(|output| table.remove(&output.name).map(|column| (&output.name, column)));
            let (second, positive) =
                (second.transpose()?, self.positive.as_deref().or(model.indicated_label()));
            let examples =
                positive.into_iter().fold(Examples::new(table, [targets])?, Examples::positive);
            let examples = second.into_iter().try_fold(examples, |examples, (name, column)| {
                examples.with_target(name, &column)
            })?;
            let examples = weights.into_iter().try_fold(examples, Examples::weights)?;
            kept.iter().try_fold(examples, |examples, (_, groups)| examples.groups(groups))
        };
        convert().map_err(|error| Failure::in_file(error, source, &places))
    }

    /// The [`examples`](Self::examples) of a whole table.
    pub(crate) fn read(
        &self,
        opened: &Opened,
        source: &Source,
        reading: &Reading,
        progress: &Progress,
    ) -> Result<Examples<'static>> {
        let whole = read_whole(self.request(opened), source, reading, progress)?;
        let (examples, target) =
            (self.examples(opened, whole, source)?, self.target(&opened.model));
        let n_unlabelled = examples.n_rows() - examples.labelled_rows().count();
        report::unlabelled(n_unlabelled, target).inspect(|text| progress.note(text));
        Ok(examples)
    }

    /// The weights are a column of the table: an extra one, which is taken out, or a feature.
    pub(crate) fn weights(
        &self,
        opened: &Opened,
        table: &mut Table<'_>,
    ) -> Result<Option<Vec<f64>>, boscage::Error> {
        let Some(name) = &self.weight else { return Ok(None) };
        let weights = match opened.names.contains(name) {
            true => table.column(table.position(name)?).into_owned(),
            false => table.remove(name)?,
        };
        if weights.kind() != ColumnKind::Numeric {
            let needs = format!("numbers, but `{name}` is {}", weights.kind());
            return Err(boscage::split::Error::needs("--weight", needs).into());
        }
        Ok(Some(weights.to_numbers()))
    }
}

/// Every row of what is requested, such as a model's [features](Opened::request).
pub(crate) fn read_whole(
    request: Request<'_>,
    source: &Source,
    reading: &Reading,
    progress: &Progress,
) -> Result<Batch> {
    progress.say("reading".into());
    let whole = Batches::open(source, request, &reading.options())?.joined()?;
    whole.notices.iter().for_each(|notice| progress.note(notice));
    Ok(whole)
}

fn targets_of(model: &Model) -> &[Output] {
    model.scored_targets("").unwrap_or(model.outputs())
}

/// The event or the treatment.
fn second_target(model: &Model) -> Option<&Output> {
    model.head().diagnoser().and(targets_of(model).get(1))
}
