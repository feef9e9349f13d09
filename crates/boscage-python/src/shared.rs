//! NumPy's memory, read in place.

#![expect(unsafe_code, reason = "arrays are read in place")]

use boscage::ndarray::{ArrayView, Axis, Dimension, Ix1, Ix2, RawArrayView};
use numpy::prelude::*;
use numpy::{Element, PyArray};
use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;

/// The numbers of a NumPy array, which it keeps alive. Any thread can read them.
pub(crate) struct SharedArray<T, D> {
    view: RawArrayView<T, D>,
    _owner: Py<PyAny>,
}

// SAFETY: it gives out only shared views of its elements, as a `&[T]` does.
unsafe impl<T: Sync, D: Send> Send for SharedArray<T, D> {}
// SAFETY: as for `Send`.
unsafe impl<T: Sync, D: Sync> Sync for SharedArray<T, D> {}

impl<T: Element + Copy, D: Dimension> SharedArray<T, D> {
    /// `None` for another type or shape, for unaligned elements, and for a subclass such as a masked
    /// array, which may not mean what its memory holds.
    pub(crate) fn new(array: &Bound<'_, PyAny>) -> Option<Self> {
        let array = array.cast_exact::<PyArray<T, D>>().ok()?;
        let is_whole = |stride: &isize| stride.unsigned_abs().is_multiple_of(size_of::<T>());
        (array.is_aligned() && array.strides().iter().all(is_whole))
            .then(|| Self { view: array.as_raw_array(), _owner: array.clone().into_any().unbind() })
    }

    /// As [`new`](Self::new), for an array that the package itself has made.
    pub(crate) fn expect(array: &Bound<'_, PyAny>) -> PyResult<Self> {
        Self::new(array).ok_or_else(|| PyValueError::new_err("expected another type of array"))
    }

    pub(crate) fn view(&self) -> ArrayView<'_, T, D> {
        // SAFETY: the elements are aligned, and NumPy keeps them in place while `_owner` lives. As
        // with NumPy's own routines, callers must not write to them meanwhile.
        unsafe { self.view.clone().deref_into_view() }
    }
}

impl<T: Element + Copy> SharedArray<T, Ix1> {
    /// A vector, or with `row` that row of a matrix.
    pub(crate) fn line(array: &Bound<'_, PyAny>, row: Option<usize>) -> Option<Self> {
        let Some(row) = row else { return Self::new(array) };
        let SharedArray { view, _owner } = SharedArray::<T, Ix2>::new(array)?;
        (row < view.nrows()).then(|| Self { view: view.index_axis_move(Axis(0), row), _owner })
    }

    /// The numbers, which are copied only if there are gaps between them.
    pub(crate) fn values(&self) -> std::borrow::Cow<'_, [T]> {
        self.view().to_slice().map_or_else(|| self.view().to_vec().into(), Into::into)
    }
}
