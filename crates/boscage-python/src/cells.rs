//! Python's objects as the library's [`Value`]s.

use boscage_io::{Value, Values};
use pyo3::prelude::*;
use pyo3::sync::PyOnceLock;
use pyo3::types::{PyBool, PyFloat, PyInt, PyString, PyTuple};

use crate::columns::Place;

/// A column of objects, and whether any of them is text.
pub(crate) fn values(
    mut objects: Vec<Bound<'_, PyAny>>,
    place: Place<'_>,
) -> PyResult<(Values<'static>, bool)> {
    static PLAIN_CELL: PyOnceLock<Py<PyAny>> = PyOnceLock::new();
    let has_text = objects.iter().any(|object| object.is_instance_of::<PyString>());
    for object in objects.iter_mut().filter(|object| !is_plain(object)) {
        let plain_cell = PLAIN_CELL.import(object.py(), "boscage._columns", "plain_cell")?;
        *object = plain_cell.call1((&*object, place.name(), place.as_levels || has_text))?;
    }
    let values = objects.iter().map(value).collect::<PyResult<Vec<_>>>()?;
    let has_text = has_text || values.iter().any(|value| matches!(value, Value::Text(_)));
    Ok((Values::cells(&values), has_text))
}

fn is_plain(object: &Bound<'_, PyAny>) -> bool {
    object.is_none()
        || object.is_instance_of::<PyString>()
        || object.is_instance_of::<PyInt>()
        || object.is_instance_of::<PyFloat>()
}

/// The value of an object that [is plain](is_plain), or of a `Time` of `_columns.py`.
fn value<'a>(object: &'a Bound<'_, PyAny>) -> PyResult<Value<'a>> {
    Ok(if let Ok(text) = object.cast::<PyString>() {
        Value::Text(text.to_str()?)
    } else if let Ok(flag) = object.cast::<PyBool>() {
        Value::Boolean(flag.is_true())
    } else if let Ok(whole) = object.cast::<PyInt>() {
        match whole.extract::<i64>().map(i128::from).or_else(|_| whole.extract()) {
            Ok(whole) => Value::Whole(whole),
            Err(_) => {
                let infinity = if whole.lt(0)? { f64::NEG_INFINITY } else { f64::INFINITY };
                Value::Number(whole.extract().unwrap_or(infinity))
            }
        }
    } else if let Ok(number) = object.cast::<PyFloat>() {
        Some(number.value()).filter(|number| !number.is_nan()).map_or(Value::Missing, Value::Number)
    } else if object.is_none() {
        Value::Missing
    } else {
        let (kind, seconds, offset, zone) = object.cast::<PyTuple>()?.extract()?;
        match (kind, offset) {
            ("duration", _) => Value::Duration(seconds),
            ("time of day", _) => Value::TimeOfDay(seconds),
            (_, Some(offset)) => Value::Instant { seconds, offset, zone },
            _ => Value::Time(seconds),
        }
    })
}
