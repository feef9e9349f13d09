//! Finding out that a table's scores would flatter a forecast.

use boscage_data::words::quoted;
use boscage_data::{ColumnKind, Dataset, Notice, Quantity, Topic};
use boscage_ensemble::Link;
use boscage_split::MaxFeatures;

use super::tuning::{Pilot, quiet};
use crate::error::Error;
use crate::evaluate::TrainingData;
use crate::examples::{Task, latest};
use crate::learner::Learner;
use crate::model::TestRows;
use crate::training::TrainingJob;

/// Says so if the latest rows by a column of dates are predicted much worse from earlier rows than
/// out of bag. Two small forests on a sample find that out, whatever the learner.
pub(crate) fn forecast_notice(job: &TrainingJob<'_>) -> Result<Option<Notice>, Error> {
    const ROWS: [usize; 2] = [200, 10_000];
    const MOST_COLUMNS: usize = 2;
    let (examples, schema) = (job.examples, &job.schema);
    let is_date = |&at: &usize| {
        schema.kind(at) == ColumnKind::Time && schema.meaning(at).quantity != Quantity::TimeOfDay
    };
    let dates = Vec::from_iter((0..schema.n_columns()).filter(is_date).take(MOST_COLUMNS));
    if dates.is_empty()
        || !job.is_scored
        || examples.times.is_some()
        || job.earlier.is_some()
        || examples.present_rows().len() < ROWS[0]
    {
        return Ok(None);
    }
    let sample = examples.select(&examples.sample_rows(ROWS[1]));
    let runner = quiet(job.runner);
    let coded =
        TrainingData::new(sample.code(schema.clone(), sample.weights.clone(), &runner)?, &sample);
    let sampling = Learner::forest().sampling.changed(None, None, sample.groups.is_some())?;
    let features = if sample.task() == Task::Regression {
        MaxFeatures::Fraction(0.3)
    } else {
        MaxFeatures::Sqrt
    };
    let pilot =
        Learner::forest().n_trees(16).sampling(sampling).max_features(features).runner(runner);
    let (data, grow) =
        (&coded.data, |data: &Dataset| pilot.grow_on(data, sample.task()).map(|grown| grown.0));
    let (of_all, seen) = (grow(data)?, coded.seen_by(sampling.sampler()));
    for column in dates {
        let coded_times = &data.columns()[column];
        let times =
            Vec::from_iter((0..data.n_rows()).map(|row| coded_times.value(coded_times.code(row))));
        let Some(Pilot { data: earlier, weights: Some(weights) }) =
            Pilot::forward(data, data.weights(), &latest(&times, 0.2))?
        else {
            continue;
        };
        let test = |data| TestRows {
            weights: Some(&weights),
            seen: Some(&seen),
            ..TestRows::new(data, Link::Identity, &pilot.runner)
        };
        let out_of_bag = of_all.expected_losses(test(data), 100)?;
        let forward = grow(&earlier)?.expected_losses(test(&earlier), 100)?;
        if let Some(ratio) = much_worse(&out_of_bag, &forward) {
            return Ok(Some(Topic::Score.notice(format!(
                "the latest fifth of the rows by {} has {ratio:.1} times the squared error when it is \
                 predicted from earlier rows alone, so these scores flatter a forecast; to predict \
                 later rows, train by time (--time, or time= in Python)",
                quoted(&schema.name(column))
            ))));
        }
    }
    Ok(None)
}

/// The ratio of two lists of losses, over the target's variance, if the second is far higher and not by chance.
fn much_worse(losses: &[f64], others: &[f64]) -> Option<f64> {
    let pairs = losses.iter().zip(others).filter(|(a, b)| (*a + *b).is_finite());
    let n_rows = pairs.clone().count() as f64;
    let mean = pairs.clone().map(|(loss, _)| loss).sum::<f64>() / n_rows;
    let rise = pairs.clone().map(|(loss, other)| other - loss).sum::<f64>() / n_rows;
    let error =
        pairs.map(|(loss, other)| (other - loss - rise).powi(2)).sum::<f64>().sqrt() / n_rows;
    (rise > (0.3 * mean).max(0.01).max(3.0 * error)).then(|| 1.0 + rise / mean.max(1e-3))
}
