//! A whole table with its right answers, read by a model's schema.

use boscage::{Answers, ColumnKind, Examples, Table};
use boscage_io::{Batch, Batches, Field, Request, Source};
use clap::Args;

use super::Reading;
use crate::failure::{Failure, Result};
use crate::files::Opened;
use crate::progress::Progress;
use crate::report;

#[derive(Args)]
pub(crate) struct Answered {
    /// The column of right answers [default: the one that the model was trained on]
    #[arg(short, long, value_name = "COL")]
    pub(crate) target: Option<String>,

    /// The column of each row's weight. Training rows are known again only with their weights
    #[arg(long, value_name = "COL")]
    pub(crate) weight: Option<String>,

    /// The column of each row's group, if these are the training rows and `train` was given one
    #[arg(long, value_name = "COL")]
    pub(crate) group: Option<String>,
}

impl Answered {
    /// Every row, with its answer and any weight and group.
    pub(crate) fn read(
        &self,
        opened: &Opened,
        source: &Source,
        reading: &Reading,
        progress: &Progress,
    ) -> Result<Examples<'static>> {
        let (model, mut request) = (&opened.model, opened.request());
        let output = &model.outputs()[0];
        let target = self.target.as_ref().unwrap_or(&output.name);
        request.target = Some(Field { name: target, kind: output.kind, levels: &output.classes });
        request.keep = self.group.as_slice();
        let is_feature = |name: &str| request.features.iter().any(|field| field.name == name);
        let extra = self.weight.as_deref().filter(|name| !is_feature(name));
        let numbers = |name| Field { name, kind: ColumnKind::Numeric, levels: &[] };
        request.features.extend(extra.map(numbers));

        let Batch { mut table, target: answers, kept, places, .. } =
            read_whole(request, source, reading, progress)?;
        let examples = (|| {
            let answers = answers.expect("a target was asked for");
            let answers = Answers::new(target, &answers, Some(model.task()))?;
            let weights = self.weights(&mut table, extra.is_some())?;
            let mut examples = Examples::new(table, [answers])?;
            if let Some(weights) = weights {
                examples = examples.weights(weights)?;
            }
            kept.iter().try_fold(examples, |examples, (_, groups)| examples.groups(groups))
        })();
        let examples = examples.map_err(|error| Failure::in_file(error, source, &places))?;
        let n_unanswered = examples.n_rows() - examples.answered_rows().count();
        report::unanswered(n_unanswered, target).inspect(|text| progress.note(text));
        Ok(examples)
    }

    /// The weights are a column of the table: an extra one, which is taken out, or a feature.
    pub(crate) fn weights(
        &self,
        table: &mut Table<'_>,
        is_extra: bool,
    ) -> Result<Option<Vec<f64>>, boscage::Error> {
        let Some(name) = &self.weight else { return Ok(None) };
        let weights = match is_extra {
            true => table.remove(name)?,
            false => table.column(table.position(name)?).into_owned(),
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
