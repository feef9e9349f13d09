//! What a model keeps of its rows, to know them again and to notice drift.

use boscage_data::{Inputs, Row, Rows};

use crate::error::Error;
use crate::evaluate::{TrainingData, fingerprint};
use crate::model::{Model, TrainingOptions};
use crate::scores::{ColumnProfile, Sketch, row_hash};
use crate::training::TrainingJob;

/// Gives a model what it knows its rows by. Returns whether all of its trees learned from them.
pub(super) fn remember_rows(
    model: &mut Model,
    job: &TrainingJob<'_>,
    options: &TrainingOptions,
) -> Result<bool, Error> {
    let (forest, earlier) = (model.forest(), job.earlier.map(|model| &model.metadata));
    let splits =
        forest.trees().flat_map(|tree| (0..tree.n_splits()).map(move |split| (tree, split)));
    let features =
        Sketch::features(&job.schema, splits.flat_map(|(tree, split)| tree.features(split)));
    let seed = earlier.and_then(|earlier| earlier.fingerprint).map_or(0, |known| known.seed);
    let watched = watched_columns(model, job);
    let (hashes, fingerprint, with_missing, profiles) = match job.coded.get() {
        Some(TrainingData { data, .. }) => {
            let with_missing =
                (0..data.n_features()).filter(|&at| data.columns()[at].has_missing());
            (
                row_hash::of_coded_on(data, &features, job.runner),
                fingerprint(seed, forest, &job.rows, data),
                with_missing.collect(),
                ColumnProfile::of(&job.schema, (data, &job.examples.table), &watched, |at| {
                    let column = &data.columns()[at];
                    [column.n_levels().min(1), column.n_levels()].map(|code| column.value(code))
                })?,
            )
        }
        None => {
            let (inputs, n_missing) = (
                Inputs::new(&job.schema, &job.examples.table)?,
                job.examples.table.missing_counts(),
            );
            let positions = model.positions_in(&job.examples.table)?;
            let with_missing = (0..job.schema.n_features())
                .filter(|&at| n_missing[positions[job.schema.column_of(at)]] > 0);
            (
                row_hash::of_inputs(&inputs, &features),
                fingerprint(seed, forest, &job.rows, &inputs),
                with_missing.collect(),
                ColumnProfile::of(&job.schema, (&inputs, &job.examples.table), &watched, |at| {
                    let values = (0..inputs.n_rows()).map(|row| inputs.row(row).value(at));
                    values.fold([f64::NAN; 2], |[low, high], it| [low.min(it), high.max(it)])
                })?,
            )
        }
    };
    let is_same = job.earlier.is_none_or(|earlier| {
        let bag = |options: &TrainingOptions| {
            let sampler =
                options.sampler.as_deref().filter(|sampler| sampler.check(&job.rows).is_ok());
            sampler.filter(|_| forest.is_bagged()).map(|sampler| forest.bag(0, sampler, &job.rows))
        };
        earlier.metadata.fingerprint == Some(fingerprint) && bag(&earlier.options()) == bag(options)
    });
    let metadata = &mut model.metadata;
    (metadata.fingerprint, metadata.with_missing) = (is_same.then_some(fingerprint), with_missing);
    metadata.profiles = if is_same { profiles } else { Vec::new() };
    metadata.sketch = Some(Sketch::of(&job.rows, features, hashes));
    if let Some(earlier) = job.earlier {
        metadata.add_missing(&earlier.metadata.with_missing);
        metadata.positive = earlier.positive_for(job.examples)?;
        model.attachments = earlier.attachments.clone();
    }
    Ok(is_same)
}

/// The columns that are watched for drift. Those of a matrix without names are not, which would add
/// a tenth to a small fit.
fn watched_columns(model: &Model, job: &TrainingJob<'_>) -> Vec<usize> {
    const MOST: usize = 100;
    let schema = &job.schema;
    if schema.names().is_none() || !job.is_scored {
        return Vec::new();
    }
    let importance = model.impurity_importance();
    // New rows always have later times and new names.
    let is_watched = |&column: &usize| {
        importance[column] > 0.0
            && (!schema.meaning(column).hides_rare || !schema.words(column).is_empty())
            && Some(&*schema.name(column)) != job.examples.named.time.as_deref()
    };
    let mut columns = Vec::from_iter((0..schema.n_columns()).filter(is_watched));
    columns.sort_by(|&a, &b| importance[b].total_cmp(&importance[a]));
    columns.truncate(MOST);
    columns
}
