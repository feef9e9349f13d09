//! One table from several that hold some of its rows each.

use crate::table::Cells;
use crate::{Categories, Column, Error, SparseMatrix, Table};

impl Table<'_> {
    /// The rows of each part in turn. The parts have the same columns, as the batches of a file do.
    pub fn stack(parts: &[Self]) -> Result<Table<'static>, Error> {
        let first = parts.first().ok_or(Error::NoRows)?;
        let n_columns = first.n_columns();
        if let Some(odd) = parts.iter().find(|part| part.n_columns() != n_columns) {
            return Err(Error::ColumnCount { found: odd.n_columns(), expected: n_columns });
        }
        let sparse = parts.iter().map(|part| match &part.cells {
            Cells::Sparse(matrix) => Some(matrix),
            _ => None,
        });
        let stack_column = |at| {
            let pieces: Vec<_> = parts.iter().map(|part| part.column(at)).collect();
            match pieces.iter().find(|piece| piece.kind() != pieces[0].kind()) {
                None => Ok(Column::stack(pieces.iter().map(|piece| &**piece))),
                Some(odd) => {
                    let (name, expected) = (first.name(at).into(), pieces[0].kind());
                    Err(Error::Kind { name, found: odd.kind(), expected })
                }
            }
        };
        let table = match sparse.collect::<Option<Vec<_>>>() {
            _ if n_columns == 0 => Table::without_columns(parts.iter().map(Table::n_rows).sum()),
            Some(matrices) => stack_sparse(&matrices, n_columns)?.into(),
            None => {
                let columns = (0..n_columns).map(stack_column).collect::<Result<_, _>>()?;
                Table::from_unnamed_columns(columns)?
            }
        };
        Ok(Table { names: first.names.clone(), meanings: first.meanings.clone(), ..table })
    }
}

impl<'a> Column<'a> {
    /// The rows of each piece in turn, as a column of the first one's kind.
    pub fn stack<'p>(pieces: impl Iterator<Item = &'p Self> + Clone) -> Column<'static>
    where
        'a: 'p,
    {
        let numbers = pieces.clone().flat_map(Column::to_numbers);
        match pieces.clone().next() {
            Some(Self::Categorical(_)) => {
                let pieces: Vec<_> = pieces.map(Column::to_categories).collect();
                Categories::stack(pieces.iter().map(|piece| &**piece)).into()
            }
            Some(Self::Boolean(_)) => {
                Column::Boolean(numbers.map(|bit| (!bit.is_nan()).then_some(bit != 0.0)).collect())
            }
            Some(Self::Time(_)) => Column::Time(numbers.collect()),
            _ if pieces.clone().all(|piece| matches!(piece, Self::F32(_))) => {
                numbers.map(|number| number as f32).collect::<Vec<_>>().into()
            }
            _ => numbers.collect::<Vec<_>>().into(),
        }
    }
}

fn stack_sparse(
    parts: &[&SparseMatrix<'_>],
    n_columns: usize,
) -> Result<SparseMatrix<'static>, Error> {
    let (mut starts, mut columns, mut values) = (vec![0], Vec::new(), Vec::new());
    for row in parts.iter().flat_map(|part| (0..part.n_rows()).map(|row| part.row(row))) {
        columns.extend(row.0);
        values.extend(row.1);
        starts.push(values.len());
    }
    SparseMatrix::new(n_columns, starts, columns, values)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_parts_of_a_table_stack_up_to_it() {
        let dense = Table::from_columns([
            ("number", vec![1.5, 2.0, 3.0].into()),
            ("single", vec![0.1_f32, 2.0, 3.0].into()),
            ("flag", Column::Boolean(vec![Some(true), None, Some(false)])),
            ("level", vec!["b", "a", "b"].into()),
            ("time", Column::Time(vec![0.0, 60.0, 9.0])),
        ]);
        let sparse = SparseMatrix::new(3, vec![0, 1, 1, 3], vec![2, 0, 1], vec![4.0, 5.0, 6.0]);
        for whole in [dense.unwrap(), sparse.unwrap().into(), Table::without_columns(3)] {
            let parts = [whole.select(&[0]), whole.select(&[]), whole.select(&[1, 2])];
            assert_eq!(format!("{:?}", Table::stack(&parts).unwrap()), format!("{whole:?}"));
        }
    }
}
