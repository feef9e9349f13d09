//! Named metrics on plain slices.

use std::borrow::Cow;

use boscage_cpu::Runner;

use crate::curve::Curve;
use crate::{Area, Confusion, Error, Evaluation, Evaluator, Forecast, Pair, ZeroDivision};

/// The `what` of an [`Error::Value`] that is about an actual value and not a prediction.
pub const ACTUAL_VALUE: &str = "actual value";

/// Actual and predicted values or classes, paired by position.
///
/// A row of weight 0 is absent, so its prediction may be anything, NaN too.
#[derive(Clone, Copy, Debug, Default)]
pub struct Rows<'a> {
    n_rows: usize,
    values: Option<Pair<&'a [f64]>>,
    actual: Option<&'a [u32]>,
    pub(crate) n_classes: usize,
    predicted: Option<&'a [u32]>,
    probabilities: Option<&'a [f64]>,
    weights: Option<&'a [f64]>,
    positive: Option<u32>,
    pub(crate) averaged_over: Option<&'a [u32]>,
    pub(crate) zero_division: ZeroDivision,
}

impl<'a> Rows<'a> {
    /// Actual and predicted numbers.
    pub fn values(actual: &'a [f64], predicted: &'a [f64]) -> Self {
        Self { n_rows: actual.len(), values: Some(Pair::new(actual, predicted)), ..Self::default() }
    }

    /// Actual classes, each below `n_classes`. Add [`predicted`](Self::predicted) classes,
    /// [`probabilities`](Self::probabilities) or both.
    pub fn classes(actual: &'a [u32], n_classes: usize) -> Self {
        Self { n_rows: actual.len(), actual: Some(actual), n_classes, ..Self::default() }
    }

    /// The predicted classes. Without them, each row's first most probable class is taken.
    pub fn predicted(self, classes: &'a [u32]) -> Self {
        Self { predicted: Some(classes), ..self }
    }

    /// A row-major matrix with a column for each class, or one column for the positive class.
    pub fn probabilities(self, probabilities: &'a [f64]) -> Self {
        Self { probabilities: Some(probabilities), ..self }
    }

    /// The weight of each row, as a slice or an option of one.
    pub fn weights(self, weights: impl Into<Option<&'a [f64]>>) -> Self {
        Self { weights: weights.into(), ..self }
    }

    /// The class that `precision`, `roc_auc` and the like score against the rest, which
    /// [`positive_class`](crate::positive_class) can choose. Of two classes, `None` means 1.
    pub fn positive(self, class: impl Into<Option<u32>>) -> Self {
        Self { positive: class.into(), ..self }
    }

    /// Averages over these classes, rather than over those that are seen on either side.
    pub fn averaged_over(self, classes: &'a [u32]) -> Self {
        Self { averaged_over: Some(classes), ..self }
    }

    /// Sets what a precision, recall or F-score of 0/0 counts as.
    pub fn zero_division(self, zero_division: ZeroDivision) -> Self {
        Self { zero_division, ..self }
    }

    /// The confusion matrix.
    pub fn confusion(&self, runner: &Runner) -> Result<Confusion, Error> {
        let rows = self.evaluator(runner)?;
        let lacking = || Error::Needs { metric: "confusion".into(), needs: crate::Input::Classes };
        let Pair { actual, predicted } = self.class_pairs(&rows)?.ok_or_else(lacking)?;
        let mut confusion = Confusion::default();
        rows.visit(0..self.n_rows, |row, w| {
            confusion.add(Pair::new(actual[row], predicted[row]), w)
        });
        Ok(confusion)
    }

    /// These rows or, if all their weights are 0, none of the same form.
    pub(crate) fn none_if_weightless(self) -> Self {
        if !self.weights.is_some_and(|weights| weights.iter().all(|&weight| weight == 0.0)) {
            return self;
        }
        Self {
            n_rows: 0,
            values: self.values.map(|_| Pair::new(&[][..], &[][..])),
            actual: self.actual.map(|_| &[][..]),
            predicted: self.predicted.map(|_| &[][..]),
            probabilities: self.probabilities.map(|_| &[][..]),
            weights: None,
            ..self
        }
    }

    pub(crate) fn evaluator(&self, runner: &'a Runner) -> Result<Evaluator<'a>, Error> {
        runner.check()?;
        let rows = Evaluator::new(self.n_rows, runner);
        self.weights.map_or(Ok(rows), |weights| rows.weights(weights))
    }

    pub(crate) fn value_pairs(&self, rows: &Evaluator) -> Result<Option<Pair<&'a [f64]>>, Error> {
        let Some(pairs) = self.values else { return Ok(None) };
        Error::check_length("the predictions", pairs.predicted.len(), self.n_rows)?;
        for (what, values) in [(ACTUAL_VALUE, pairs.actual), ("prediction", pairs.predicted)] {
            if let Some(row) = rows.find(|row| !values[row].is_finite()) {
                return Err(Error::Value {
                    what,
                    row,
                    value: values[row],
                    expected: "a finite number",
                });
            }
        }
        Ok(Some(pairs))
    }

    fn check_classes(&self, classes: &[u32], rows: &Evaluator) -> Result<(), Error> {
        Error::check_length("the predicted classes", classes.len(), self.n_rows)?;
        let n_classes = self.n_classes;
        match rows.find(|row| classes[row] as usize >= n_classes) {
            Some(row) => {
                Err(boscage_data::Error::Class { row, class: classes[row], n_classes }.into())
            }
            None => Ok(()),
        }
    }

    #[expect(clippy::type_complexity, reason = "the parts are plain, and it is named once")]
    pub(crate) fn class_pairs(
        &self,
        rows: &Evaluator,
    ) -> Result<Option<Pair<&'a [u32], Cow<'a, [u32]>>>, Error> {
        let Some(actual) = self.actual else { return Ok(None) };
        if let Some(predicted) = self.predicted {
            self.check_classes(actual, rows)?;
            self.check_classes(predicted, rows)?;
            return Ok(Some(Pair::new(actual, predicted.into())));
        }
        let Some(scores) = self.scores(rows, false)? else { return Ok(None) };
        let likeliest = |row: &[f64]| {
            (0..row.len()).fold(0, |best, class| if row[class] > row[best] { class } else { best })
                as u32
        };
        let predicted = match scores.positive {
            Some(positive) if scores.n_columns == 1 && self.n_classes == 2 => {
                let both = |&p: &f64| if positive == 1 { [1.0 - p, p] } else { [p, 1.0 - p] };
                scores.matrix.iter().map(|p| likeliest(&both(p))).collect()
            }
            _ if scores.n_columns == self.n_classes => {
                scores.matrix.chunks_exact(scores.n_columns).map(likeliest).collect()
            }
            _ => return Ok(None),
        };
        Ok(Some(Pair::new(actual, Cow::Owned(predicted))))
    }

    pub(crate) fn positive_class(&self) -> Result<Option<u32>, Error> {
        match self.positive {
            Some(class) if class as usize >= self.n_classes => {
                Err(Error::Class { class, n_classes: self.n_classes })
            }
            _ => Ok(self.positive.or((self.n_classes <= 2).then_some(1))),
        }
    }

    pub(crate) fn scores(
        &self,
        rows: &Evaluator,
        are_probabilities: bool,
    ) -> Result<Option<Scores<'a>>, Error> {
        let (Some(actual), Some(matrix)) = (self.actual, self.probabilities) else {
            return Ok(None);
        };
        self.check_classes(actual, rows)?;
        let mut positive = self.positive_class()?;
        let is_column = positive.is_some() && matrix.len() == self.n_rows;
        let n_columns = if is_column { 1 } else { self.n_classes.max(1) };
        Error::check_length(
            "the probabilities",
            matrix.len(),
            self.n_rows.saturating_mul(n_columns),
        )?;
        if self.n_classes == 1 {
            positive = Some(0);
        }
        let scores = Scores { actual, matrix, n_columns, positive };
        // Sums of votes may pass 1 by a rounding error.
        let (allowed, what, expected) = match are_probabilities {
            true => (0.0..=1.0 + 1e-6, "probability", "a number from 0 to 1"),
            false => (f64::NEG_INFINITY..=f64::INFINITY, "score", "a number"),
        };
        let wrong = |row| scores.row(row).iter().copied().find(|score| !allowed.contains(score));
        match rows.find(|row| wrong(row).is_some()).and_then(|row| Some((row, wrong(row)?))) {
            Some((row, value)) => Err(Error::Value { what, row, value, expected }),
            None => Ok(Some(scores)),
        }
    }
}

/// Checked classes and scores. A single column belongs to the positive class.
pub(crate) struct Scores<'a> {
    actual: &'a [u32],
    matrix: &'a [f64],
    pub(crate) n_columns: usize,
    pub(crate) positive: Option<u32>,
}

impl<'a> Scores<'a> {
    #[inline]
    fn row(&self, row: usize) -> &'a [f64] {
        &self.matrix[row * self.n_columns..][..self.n_columns]
    }

    #[inline]
    pub(crate) fn against_rest(&self, class: u32, row: usize) -> Pair<bool, f64> {
        let column = if self.n_columns == 1 { 0 } else { class as usize };
        Pair::new(self.actual[row] == class, self.matrix[row * self.n_columns + column])
    }

    #[inline]
    pub(crate) fn forecast(&self, row: usize) -> Forecast<'a> {
        match (self.row(row), self.positive) {
            (&[probability], Some(class)) => {
                Forecast::Binary(self.actual[row] == class, probability)
            }
            (all, _) => Forecast::Classes(self.actual[row], all),
        }
    }

    /// The area of the positive class, or else the mean area of the classes that occur.
    pub(crate) fn area(
        &self,
        area: Area,
        rows: &Evaluator,
        with_error: bool,
    ) -> Result<Evaluation, Error> {
        let classes = self.positive.map(|class| vec![class]).unwrap_or_else(|| {
            let mut occurs = vec![false; self.n_columns];
            rows.visit(0..rows.n_rows, |row, _| occurs[self.actual[row] as usize] = true);
            (0..self.n_columns as u32).filter(|&class| occurs[class as usize]).collect()
        });
        let n_classes = classes.len() as f64;
        let mut deviations = vec![0.0; if with_error { rows.n_rows } else { 0 }];
        let mut sum = 0.0;
        for class in classes {
            rows.runner.check()?;
            let observe = |row| self.against_rest(class, row);
            let curve = Curve::new(rows.n_rows, observe, |row| rows.weight(row), rows.runner);
            sum += match with_error {
                true => curve.area_and_influences(area, |row, influence| {
                    deviations[row] += rows.weight(row) * influence / n_classes;
                }),
                false => curve.area(area).0,
            };
        }
        Ok(Evaluation { value: sum / n_classes, deviations, n_units: rows.n_present() })
    }
}
