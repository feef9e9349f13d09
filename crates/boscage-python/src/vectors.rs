//! A matrix from one Arrow column: of Spark's vectors, dense or sparse, or of lists of doubles.

use arrow_array::cast::AsArray;
use arrow_array::types::{Float64Type, Int32Type};
use arrow_array::{Array, ArrayRef, ListArray};
use boscage::Table;
use boscage::data::SparseMatrix;
use boscage::ndarray::Array2;

/// A matrix is kept sparse if it has more cells than this for each entry.
const MAX_CELLS_PER_ENTRY: usize = 3;

/// One row.
struct Vector<'a> {
    size: usize,
    /// The place of each value; `None` if there is a value for every place.
    places: Option<&'a [i32]>,
    values: &'a [f64],
}

impl Vector<'_> {
    fn place(&self, entry: usize) -> usize {
        self.places.map_or(entry, |places| places[entry] as usize)
    }
}

/// The lists of one chunk, with NaN for a null among their values.
struct Chunk<'a> {
    rows: &'a ArrayRef,
    lists: &'a ListArray,
    values: std::borrow::Cow<'a, [f64]>,
    sparse: Option<(&'a ListArray, &'a [i32], &'a [i32])>,
}

impl<'a> Chunk<'a> {
    fn new(rows: &'a ArrayRef) -> Option<Self> {
        let (lists, sparse) = match rows.as_struct_opt() {
            None => (rows.as_list_opt()?, None),
            Some(fields) => {
                let integers = |array: &'a ArrayRef| {
                    Some(&array.as_primitive_opt::<Int32Type>()?.values()[..])
                };
                let places: &ListArray = fields.column_by_name("indices")?.as_list_opt()?;
                let sizes = integers(fields.column_by_name("size")?)?;
                let sparse = (places, integers(places.values())?, sizes);
                (fields.column_by_name("values")?.as_list_opt()?, Some(sparse))
            }
        };
        let numbers = lists.values().as_primitive_opt::<Float64Type>()?;
        let values = match numbers.null_count() {
            0 => numbers.values()[..].into(),
            _ => numbers.iter().map(|value| value.unwrap_or(f64::NAN)).collect(),
        };
        Some(Self { rows, lists, values, sparse })
    }

    fn vector(&self, row: usize) -> Result<Vector<'_>, String> {
        let span = |lists: &ListArray| {
            lists.value_offsets()[row] as usize..lists.value_offsets()[row + 1] as usize
        };
        if self.rows.is_null(row) {
            return Err("is null in a row; a missing feature is NaN within the vector".into());
        }
        let values = &self.values[span(self.lists)];
        let Some((lists, places, sizes)) = self.sparse.filter(|(lists, ..)| lists.is_valid(row))
        else {
            return Ok(Vector { size: values.len(), places: None, values });
        };
        let (places, size) = (&places[span(lists)], sizes[row].max(0));
        if places.len() != values.len() || places.iter().any(|place| !(0..size).contains(place)) {
            return Err(format!("has a sparse vector whose indices do not fit its size, {size}"));
        }
        Ok(Vector { size: size as usize, places: Some(places), values })
    }
}

/// The matrix, or else what is wrong with the column. It is dense if it `must_be_dense`, and
/// otherwise in whichever form suits the number of entries.
pub(crate) fn matrix(chunks: &[ArrayRef], must_be_dense: bool) -> Result<Table<'static>, String> {
    let chunks: Option<Vec<_>> = chunks.iter().map(Chunk::new).collect();
    let chunks = chunks.ok_or("holds neither vectors nor arrays of doubles")?;
    let vectors =
        || chunks.iter().flat_map(|chunk| (0..chunk.rows.len()).map(|row| chunk.vector(row)));
    let (mut n_rows, mut n_entries, mut size) = (0usize, 0, None);
    for vector in vectors() {
        let vector = vector?;
        let first = *size.get_or_insert(vector.size);
        if vector.size != first {
            return Err(format!("has vectors of both {first} and {} features", vector.size));
        }
        (n_rows, n_entries) = (n_rows + 1, n_entries + vector.values.len());
    }
    let size = size.unwrap_or(0);
    if must_be_dense || n_rows.saturating_mul(size) <= MAX_CELLS_PER_ENTRY * n_entries {
        let mut cells = vec![0.0; n_rows * size];
        for (row, vector) in cells.chunks_mut(size.max(1)).zip(vectors().flatten()) {
            vector.values.iter().enumerate().for_each(|(at, &value)| row[vector.place(at)] = value);
        }
        let matrix = Array2::from_shape_vec((n_rows, size), cells);
        return Ok(matrix.map_err(|error| error.to_string())?.into());
    }
    let mut starts = vec![0];
    let mut places = Vec::with_capacity(n_entries);
    let mut values = Vec::<f64>::with_capacity(n_entries);
    for vector in vectors().flatten() {
        places.extend((0..vector.values.len()).map(|at| vector.place(at) as u32));
        values.extend(vector.values);
        starts.push(values.len());
    }
    let matrix = SparseMatrix::new(size, starts, places, values);
    Ok(matrix.map_err(|error| error.to_string())?.into())
}
