//! What can go wrong in scoring.

use crate::Input;

/// A name or an input that cannot be scored. Rows are counted from 0.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
#[non_exhaustive]
#[expect(missing_docs, reason = "each message explains its variant and fields")]
pub enum Error {
    #[error("there is no metric `{name}`; the metrics are {known}")]
    UnknownMetric { name: String, known: String },
    #[error("the metric `{name}` cannot be read: {reason}")]
    MetricName { name: String, reason: &'static str },
    #[error("the metric `{metric}` needs {needs}")]
    Needs { metric: String, needs: Input },
    #[error(
        "the metric `{metric}` scores one class, but there are {n_classes}; name the positive \
         class, or ask for `{metric}_macro`, `{metric}_micro` or `{metric}_weighted`"
    )]
    NotBinary { metric: String, n_classes: usize },
    #[error("{what} have {found} values; expected {expected}")]
    Length { what: &'static str, found: usize, expected: usize },
    #[error("the {what} of row {row} is {value}; expected {expected}")]
    Value { what: &'static str, row: usize, value: f64, expected: &'static str },
    #[error("there is no class {class}; there are {n_classes}, numbered from 0")]
    Class { class: u32, n_classes: usize },
    #[error(transparent)]
    Data(#[from] boscage_data::Error),
    #[error(transparent)]
    Cancelled(#[from] boscage_cpu::Cancelled),
}

impl Error {
    pub(crate) fn check_length(
        what: &'static str,
        found: usize,
        expected: usize,
    ) -> Result<(), Self> {
        if found == expected { Ok(()) } else { Err(Self::Length { what, found, expected }) }
    }
}
