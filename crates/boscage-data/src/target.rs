//! What a learner is to predict.

use std::ops::Range;

use serde::{Deserialize, Serialize};

use crate::Error;

/// What is to be predicted for the training rows: one list for each output, of which most jobs have one.
#[derive(Clone, Debug, PartialEq)]
pub enum Target {
    /// Classes, for classification.
    Classes(Vec<Labels>),
    /// Numbers, for regression.
    Values(Vec<Vec<f64>>),
}

/// One output of a classification target.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Labels {
    /// The number of classes. Some may have no row.
    pub n_classes: usize,
    /// The class of each row, from 0.
    pub classes: Vec<u32>,
}

impl Target {
    /// Beyond this, sums of squares overflow.
    pub const MAX_VALUE: f64 = 1e100;

    /// One output of classes numbered from 0 to the highest given.
    pub fn classes(classes: impl Into<Vec<u32>>) -> Self {
        let classes = classes.into();
        let n_classes = classes.iter().max().map_or(0, |&highest| highest as usize + 1);
        Self::Classes(vec![Labels { n_classes, classes }])
    }

    /// One output of numbers.
    pub fn values(values: impl Into<Vec<f64>>) -> Self {
        Self::Values(vec![values.into()])
    }

    /// The number of outputs.
    pub fn n_outputs(&self) -> usize {
        match self {
            Self::Classes(outputs) => outputs.len(),
            Self::Values(outputs) => outputs.len(),
        }
    }

    /// The form of a prediction of this target.
    pub fn outputs(&self) -> Outputs {
        match self {
            Self::Classes(outputs) => {
                Outputs::Classes(outputs.iter().map(|labels| labels.n_classes).collect())
            }
            Self::Values(outputs) => Outputs::Values(outputs.len()),
        }
    }

    /// The labels, if this is one output of classes.
    #[inline]
    pub fn as_labels(&self) -> Option<&Labels> {
        match self {
            Self::Classes(outputs) if outputs.len() == 1 => outputs.first(),
            _ => None,
        }
    }

    /// The numbers, if this is one output of them.
    #[inline]
    pub fn as_values(&self) -> Option<&[f64]> {
        match self {
            Self::Values(outputs) if outputs.len() == 1 => Some(&outputs[0]),
            _ => None,
        }
    }

    /// Says why this cannot be the target of `n_rows` rows.
    pub fn check(&self, n_rows: usize) -> Result<(), Error> {
        let check_length = |found| Error::check_length("the target", found, n_rows);
        match self {
            _ if self.n_outputs() == 0 => Err(Error::NoOutputs),
            Self::Classes(outputs) => {
                outputs.iter().try_for_each(|Labels { n_classes, classes }| {
                    check_length(classes.len())?;
                    Error::check_limit("classes", self.outputs().width(), crate::MAX_CLASSES)?;
                    match classes.iter().position(|&class| class as usize >= *n_classes) {
                        Some(row) => {
                            Err(Error::Class { row, class: classes[row], n_classes: *n_classes })
                        }
                        None => Ok(()),
                    }
                })
            }
            Self::Values(outputs) => outputs.iter().try_for_each(|values| {
                check_length(values.len())?;
                match values
                    .iter()
                    .position(|value| value.is_nan() || value.abs() > Self::MAX_VALUE)
                {
                    Some(row) => Err(Error::TargetValue { row, value: values[row] }),
                    None => Ok(()),
                }
            }),
        }
    }
}

/// The form of a prediction, which is one list of numbers for all outputs.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Outputs {
    /// A probability for each class of each output; these are the numbers of classes.
    Classes(Vec<usize>),
    /// One number for each of this many outputs.
    Values(usize),
}

impl Outputs {
    /// The length of a prediction.
    #[inline]
    pub fn width(&self) -> usize {
        match self {
            Self::Classes(n_classes) => n_classes.iter().fold(0, |sum, &n| n.saturating_add(sum)),
            Self::Values(n_outputs) => *n_outputs,
        }
    }

    /// For each output of classes, where its probabilities lie in a prediction.
    pub fn class_ranges(&self) -> impl Iterator<Item = Range<usize>> {
        let n_classes = if let Self::Classes(n_classes) = self { &n_classes[..] } else { &[] };
        n_classes
            .iter()
            .scan(0, |end, n_classes| Some(std::mem::replace(end, *end + n_classes)..*end))
    }
}

/// The class with the largest share; of several, the first.
#[inline]
pub fn likeliest(shares: &[f64]) -> usize {
    let mut best = (0, f64::NEG_INFINITY);
    for (class, &share) in shares.iter().enumerate() {
        if share > best.1 {
            best = (class, share);
        }
    }
    best.0
}
