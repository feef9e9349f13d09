//! Prediction intervals and label sets, from a model's conformal scores.

use boscage_cpu::Runner;
use boscage_data::{Inputs, Table, likeliest};
use ndarray::{Array2, Array3};

use crate::error::Error;
use crate::examples::Task;
use crate::file::FileError;
use crate::model::{Model, Predictions};
use crate::scores::{ConformalScores, Limits, Scale, Spreads, coverages, nonconformity};

impl Model {
    /// For each row and each output, the low and the high end of a range around the prediction.
    ///
    /// The target of a new row that is like those of training is in its range with a chance of about
    /// `coverage`. A range is wider where the trees disagree or their leaves are mixed.
    pub fn predict_interval(
        &self,
        table: &Table<'_>,
        coverage: f64,
        runner: &Runner,
    ) -> Result<Array3<f64>, Error> {
        if self.task() == Task::Classification {
            let reason = "it predicts classes; ask for sets of labels".into();
            return Err(Error::Unavailable { asked: "intervals", reason });
        }
        self.check_coverage("coverage", coverage)?;
        let inputs = Inputs::new(self.schema(), table)?;
        if self.head().has_standard_errors() {
            let found = self.head().standard_errors(self, &inputs, runner)?;
            let z = boscage_metric::normal_quantile(coverage.midpoint(1.0));
            let end =
                |(row, _, end): (_, _, usize)| found[[row, 0]] + [-z, z][end] * found[[row, 1]];
            return Ok(Array3::from_shape_fn((found.nrows(), 1, 2), end));
        }
        let limits = self.limits("coverage", coverage)?;
        let spreads = match self.metadata.conformal.as_ref().map(|scores| &scores.scale) {
            Some(Scale::Prediction(errors)) => {
                Spreads::of_predictions(&self.predict_inputs(&inputs, runner)?.values, errors)
            }
            Some(Scale::Leaves(centres)) if let Some(forest) = self.plain_mean() => {
                Spreads::of_leaves(forest, (centres, self.options().criterion), &inputs, runner)?
            }
            _ => return Err(FileError::Unsound.into()),
        };
        Ok(Array3::from_shape_fn((inputs.n_rows(), limits.len(), 2), |(row, output, end)| {
            let (score, Limits { least_variance, stops_at_zero, .. }) = limits[output];
            let reach = score * (spreads.variance(row, output) + least_variance).sqrt();
            let end = spreads.mean(row, output) + [-reach, reach][end];
            if *stops_at_zero { end.max(0.0) } else { end }
        }))
    }

    /// For each row, whether each class is in its set. See [`Predictions::sets`].
    pub fn predict_set(
        &self,
        table: &Table<'_>,
        coverage: f64,
        runner: &Runner,
    ) -> Result<Array2<bool>, Error> {
        self.limits("coverage", coverage)?;
        self.predict_on(table, runner)?.sets(coverage)
    }

    /// Says why the model cannot reach a coverage, which the caller knows by `name`.
    pub(super) fn check_coverage(&self, name: &'static str, coverage: f64) -> Result<(), Error> {
        match self.head().has_standard_errors() {
            true if coverage > 0.0 && coverage < 1.0 => Ok(()),
            true => Err(boscage_split::Error::setting(name, coverage, "between 0 and 1").into()),
            false => self.limits(name, coverage).map(drop),
        }
    }

    /// For each output, the score that gives a coverage.
    fn limits(&self, name: &'static str, coverage: f64) -> Result<Vec<(f64, &Limits)>, Error> {
        self.targets("a prediction interval")?;
        let level = level_of(coverage).ok_or_else(|| {
            boscage_split::Error::setting(name, coverage, "a share above 0 and at most 0.9999")
        })?;
        let asked = if self.task() == Task::Regression { "intervals" } else { "sets of labels" };
        let Some(ConformalScores { limits: outputs, .. }) = &self.metadata.conformal else {
            let options = self.options();
            let was_asked_for = options.sampler.is_some() && !options.skip_out_of_bag;
            let reason = if was_asked_for {
                "it has no out-of-bag or held-out scores. A model has none if it was merged, grown further \
                 on other rows or saved in format version 1, or if weights put its heaviest rows in \
                 every tree; --balanced, or class_weight=\"balanced_subsample\", avoids that"
            } else {
                "it has no out-of-bag or held-out scores. Train it again as one forest, with a bootstrap \
                 (--sampler bootstrap) and with out-of-bag scores (in Python, oob_score=True), \
                 or as boosting that holds rows out (in Python, tune=True or early_stopping=True); \
                 or recalibrate it on new rows"
            };
            return Err(Error::Unavailable { asked, reason: reason.into() });
        };
        let too_few = |n_levels: usize| {
            let reason = format!("too few rows were out of bag for a coverage of {coverage}");
            let reason = match coverages().take(n_levels).last() {
                Some(most) => format!("{reason}; they reach {most}"),
                None => reason,
            };
            Error::Unavailable { asked, reason }
        };
        let scores = outputs.iter().map(|limits| match limits.scores.get(level) {
            Some(&score) => Ok((score, limits)),
            None => Err(too_few(limits.scores.len())),
        });
        scores.collect()
    }
}

/// The place of the first of the [`coverages`] that is no lower.
fn level_of(coverage: f64) -> Option<usize> {
    coverages().position(|known| known >= coverage - 1e-12).filter(|_| coverage > 0.0)
}

impl Predictions<'_> {
    /// In the shape of the [`values`](Self::values), whether each class is in the row's set: the
    /// likeliest, and any other that is likely enough.
    ///
    /// However rare a class is, a new row of it that is like those of training has it in its set with
    /// a chance of about `coverage`, or more if the likeliest alone is right more often than that.
    pub fn sets(&self, coverage: f64) -> Result<Array2<bool>, Error> {
        if self.model.task() == Task::Regression {
            let reason = "it predicts numbers; ask for intervals".into();
            return Err(Error::Unavailable { asked: "sets of labels", reason });
        }
        let limits = self.model.limits("coverage", coverage)?;
        let of_class = |place: usize| {
            self.model.metadata.conformal.as_ref()?.of_class(place, level_of(coverage)?)
        };
        let outputs = self.model.form().class_ranges().zip(limits).map(|(range, (pooled, _))| {
            (range.clone(), Vec::from_iter(range.map(|place| of_class(place).unwrap_or(pooled))))
        });
        let (outputs, mut sets) = (Vec::from_iter(outputs), Vec::with_capacity(self.values.len()));
        for shares in self.values.as_standard_layout().rows() {
            for (range, limits) in &outputs {
                let shares = &shares.to_slice().unwrap_or_default()[range.clone()];
                let likeliest = likeliest(shares);
                sets.extend(
                    (0..)
                        .zip(limits)
                        .map(|(class, &limit)| nonconformity(shares, class, likeliest) <= limit),
                );
            }
        }
        Ok(Array2::from_shape_vec(self.values.dim(), sets).expect("the sizes are equal"))
    }
}
