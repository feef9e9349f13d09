//! Turning the columns of a table into [`CodedColumn`]s.

mod number;
mod pairwise;
mod rank;

use boscage_cpu::{Cancelled, Runner};
use ndarray::{ArrayView2, Axis};

use self::number::Number;
use self::rank::Ranker;
use crate::coded::{Coded, Values};
use crate::inputs::Source;
use crate::table::Cells;
use crate::{CodedColumn, Codes, Column, Inputs, SparseLayout, SparseMatrix};

/// Below this many cells, another thread takes longer to wake than to help.
const CELLS_PER_JOB: usize = 8192;

pub(crate) fn code(inputs: &Inputs<'_>, runner: &Runner) -> Result<Vec<CodedColumn>, Cancelled> {
    match (&inputs.table.cells, &inputs.sources) {
        (_, Some(sources)) => {
            let mut columns = code_sources(inputs, sources, runner)?;
            if let Some(words) = inputs.words() {
                columns.extend(code_sparse(words, runner)?.drain(sources.len()..));
            }
            Ok(columns)
        }
        (Cells::F32(matrix), None) => code_matrix(matrix.view(), runner),
        (Cells::F64(matrix), None) => code_matrix(matrix.view(), runner),
        (Cells::Sparse(matrix), None) => code_sparse(matrix, runner),
        (Cells::Columns { .. }, None) => unreachable!("columns always have sources"),
    }
}

/// Codes `n_columns` columns, `per_job` at a time, with one scratch value for each thread.
fn in_jobs<S: Default>(
    n_columns: usize,
    per_job: usize,
    runner: &Runner,
    code: impl Fn(&mut S, std::ops::Range<usize>) -> Vec<CodedColumn> + Sync,
) -> Result<Vec<CodedColumn>, Cancelled> {
    let jobs = runner.map_with((0..n_columns).step_by(per_job), S::default, |scratch, first| {
        runner.check().map(|()| code(scratch, first..n_columns.min(first + per_job)))
    });
    let mut columns = Vec::with_capacity(n_columns);
    for job in jobs {
        columns.append(&mut job?);
    }
    Ok(columns)
}

fn code_sources(
    inputs: &Inputs<'_>,
    sources: &[Source<'_>],
    runner: &Runner,
) -> Result<Vec<CodedColumn>, Cancelled> {
    type Rankers = (Ranker<f32>, Ranker<f64>);
    let code_one = |(single, double): &mut Rankers, feature: usize| match &sources[feature] {
        Source::Levels(levels) => code_levels(levels, inputs.schema.levels(feature).len() as u32),
        Source::Numbers(column) => match &**column {
            Column::F32(values) => single.code(values),
            Column::F64(values) => double.code(values),
            Column::Time(values) => double.code(values),
            other => {
                let numbers = (0..other.n_rows()).map(|row| other.number(row) as f32);
                single.code(&numbers.collect::<Vec<_>>())
            }
        },
    };
    in_jobs(sources.len(), CELLS_PER_JOB.div_ceil(inputs.n_rows()), runner, |rankers, features| {
        features.map(|feature| code_one(rankers, feature).into()).collect()
    })
}

fn code_levels(levels: &[u32], n_levels: u32) -> Coded {
    // Missing is `u32::MAX`, which wraps to code 0.
    let codes = levels.iter().map(|level| level.wrapping_add(1));
    Coded {
        has_missing: codes.clone().any(|code| code == 0),
        codes: Codes::pack(n_levels, codes),
        values: Values::Levels(n_levels),
        sparse: None,
    }
}

fn code_matrix<T: Number>(
    matrix: ArrayView2<'_, T>,
    runner: &Runner,
) -> Result<Vec<CodedColumn>, Cancelled> {
    /// Enough to use whole cache lines of each row, and few enough for the copies to stay cached.
    const TILE_CELLS: usize = 1 << 16;
    let (n_rows, n_columns) = matrix.dim();
    let fair_share = n_columns.div_ceil(2 * runner.n_threads());
    let per_job = (TILE_CELLS / n_rows).max(16).min(fair_share).max(CELLS_PER_JOB.div_ceil(n_rows));
    in_jobs(n_columns, per_job, runner, |(ranker, copy): &mut (Ranker<T>, Vec<T>), columns| {
        let tile = matrix.slice_axis(Axis(1), columns.into());
        if let Some(columns) =
            tile.columns().into_iter().map(|c| c.to_slice()).collect::<Option<Vec<_>>>()
        {
            return columns.into_iter().map(|column| ranker.code(column).into()).collect();
        }
        transpose(tile, copy);
        copy.chunks_exact(n_rows).map(|column| ranker.code(column).into()).collect()
    })
}

/// Copies a matrix column by column, a band of rows at a time so that each is read from memory once.
fn transpose<T: Number>(matrix: ArrayView2<'_, T>, copy: &mut Vec<T>) {
    const BAND: usize = 16;
    let n_rows = matrix.nrows();
    copy.resize(matrix.len(), T::default());
    for (first, band) in (0..).step_by(BAND).zip(matrix.axis_chunks_iter(Axis(0), BAND)) {
        let slices: [&[T]; BAND] = std::array::from_fn(|i| {
            band.index_axis_move(Axis(0), i % band.nrows()).to_slice().unwrap_or(&[])
        });
        let is_quick = band.nrows() == BAND && slices.iter().all(|row| row.len() == band.ncols());
        for (at, column) in copy.chunks_exact_mut(n_rows).enumerate() {
            let cells = &mut column[first..first + band.nrows()];
            if is_quick {
                cells.iter_mut().zip(slices).for_each(|(cell, row)| *cell = row[at]);
            } else {
                cells.iter_mut().zip(band.column(at)).for_each(|(cell, &value)| *cell = value);
            }
        }
    }
}

fn code_sparse(matrix: &SparseMatrix<'_>, runner: &Runner) -> Result<Vec<CodedColumn>, Cancelled> {
    let by_column = matrix.transposed();
    let code_one = |(ranker, values): &mut (Ranker<f64>, Vec<f64>),
                    (rows, entries): (&[u32], &[f64])| {
        // A zero at the end gets the code for the rows without an entry, if there are any.
        values.clear();
        values.extend(entries.iter().chain((rows.len() < matrix.n_rows()).then_some(&0.0)));
        let coded = ranker.code(values);
        let layout =
            SparseLayout { rows: rows.to_vec(), zero_code: coded.codes.get(values.len() - 1) };
        CodedColumn::from(Coded { sparse: Some(layout), ..coded })
    };
    let mut columns = vec![code_one(&mut Default::default(), (&[], &[])); matrix.n_columns()];
    let filled = Vec::from_iter((0..columns.len()).filter(|&at| !by_column.row(at).0.is_empty()));
    let per_job = (CELLS_PER_JOB * filled.len() / matrix.n_entries().max(1)).max(1);
    let coded = in_jobs(filled.len(), per_job, runner, |scratch, part| {
        filled[part].iter().map(|&at| code_one(scratch, by_column.row(at))).collect()
    })?;
    filled.into_iter().zip(coded).for_each(|(at, column)| columns[at] = column);
    Ok(columns)
}
