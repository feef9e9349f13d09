//! What can go wrong in scoring.

use crate::Input;

/// A name or an input that cannot be scored. Rows are counted from 0.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
#[non_exhaustive]
#[expect(missing_docs, reason = "each message explains its variant and fields")]
pub enum Error {
    #[error("there is no metric `{name}`; the metrics are {known}")]
    UnknownMetric { name: String, known: String },
    #[error("the metric `{metric}` cannot be used: {reason}")]
    Unusable { metric: String, reason: &'static str },
    #[error("the metric `{metric}` needs {needs}")]
    Needs { metric: String, needs: Input },
    #[error(
        "the metric `{metric}` scores one class against the rest, but there are {n_classes}; {advice}"
    )]
    NotBinary { metric: String, n_classes: usize, advice: &'static str },
    #[error("the states are of different metrics, and cannot be merged")]
    DifferentMetrics,
    #[error("{name} is {value}; expected {expected}")]
    Setting { name: &'static str, value: f64, expected: &'static str },
    #[error("{what} have {found} values; expected {expected}")]
    Length { what: &'static str, found: usize, expected: usize },
    #[error("the {what} of row {row} is {value}; expected {expected}")]
    Value { what: &'static str, row: usize, value: f64, expected: &'static str },
    #[error("there is no class {class}; there are {n_classes}, numbered from 0")]
    Class { class: u32, n_classes: usize },
    #[error("item {item} has more than one {what} in the list")]
    RepeatedItem { what: &'static str, item: u32 },
    #[error("there is no label `{label}`; the labels include `{known}`")]
    UnknownLabel { label: String, known: String },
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
