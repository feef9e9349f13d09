//! The outputs of a target, as `_targets.py` hands them over.

use boscage::{Column, ColumnKind, Output, Targets, Task};
use numpy::PyReadonlyArray1;
use numpy::prelude::*;
use pyo3::prelude::*;

use crate::error::exception;

/// The targets for one output.
#[derive(FromPyObject)]
pub(crate) enum PyTargets<'py> {
    Values { name: String, values: PyReadonlyArray1<'py, f64> },
    Classes { name: String, kind: String, labels: Vec<String>, codes: PyReadonlyArray1<'py, u32> },
}

impl PyTargets<'_> {
    pub(crate) fn read(&self) -> PyResult<Targets> {
        match self {
            Self::Values { name, values } => {
                let column = Column::F64(values.as_slice()?.into());
                Targets::new(name, &column, Some(Task::Regression)).map_err(exception)
            }
            Self::Classes { name, kind, labels, codes } => {
                let (kind, class_values) = match kind.as_str() {
                    "numeric" => {
                        let values = labels.iter().map(|label| label.parse());
                        (ColumnKind::Numeric, values.collect::<Result<_, _>>()?)
                    }
                    "boolean" => {
                        let values = labels.iter().map(|label| f64::from(label == "true"));
                        (ColumnKind::Boolean, values.collect())
                    }
                    _ => (ColumnKind::Categorical, Vec::new()),
                };
                let output =
                    Output { name: name.clone(), kind, classes: labels.clone(), class_values };
                Ok(Targets::numbered(output, codes.to_vec()?))
            }
        }
    }
}

/// What a model knows of one output.
#[derive(IntoPyObject)]
pub(crate) struct PyOutput<'a> {
    kind: String,
    labels: &'a [String],
    values: &'a [f64],
}

impl<'a> From<&'a Output> for PyOutput<'a> {
    fn from(output: &'a Output) -> Self {
        Self {
            kind: output.kind.to_string(),
            labels: &output.classes,
            values: &output.class_values,
        }
    }
}
