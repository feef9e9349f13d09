//! Reading single cells of [`Inputs`], for work that needs too few of them to be worth a copy.

use crate::inputs::Source;
use crate::table::Cells;
use crate::{Block, Categories, DenseRows, Inputs, Row, Rows};

impl Inputs<'_> {
    /// All the rows as one block, if they lie row by row already.
    pub fn in_place(&self) -> Option<Block<'_>> {
        let (n_rows, n_features) = (self.n_rows(), self.schema.n_features());
        Some(match (&self.table.cells, &self.sources) {
            (Cells::F32(matrix), None) => {
                Block::F32(DenseRows::new(matrix.as_slice()?, n_rows, n_features))
            }
            (Cells::F64(matrix), None) => {
                Block::F64(DenseRows::new(matrix.as_slice()?, n_rows, n_features))
            }
            _ => return None,
        })
    }
}

impl Rows for Inputs<'_> {
    fn n_rows(&self) -> usize {
        self.table.n_rows()
    }

    #[inline(always)]
    fn row(&self, row: usize) -> impl Row {
        InputRow { inputs: self, row }
    }
}

struct InputRow<'r, 'a> {
    inputs: &'r Inputs<'a>,
    row: usize,
}

impl Row for InputRow<'_, '_> {
    #[inline(always)]
    fn value(&self, feature: usize) -> f64 {
        let Self { inputs, row } = *self;
        match (&inputs.table.cells, &inputs.sources) {
            (_, Some(sources)) => match sources.get(feature) {
                Some(Source::Numbers(column)) => column.number(row),
                Some(Source::Levels(levels)) if levels[row] == Categories::MISSING => f64::NAN,
                Some(Source::Levels(levels)) => levels[row].into(),
                None => inputs.words().map_or(0.0, |words| words.get(row, feature)),
            },
            (Cells::F32(matrix), None) => matrix[[row, feature]].into(),
            (Cells::F64(matrix), None) => matrix[[row, feature]],
            (Cells::Sparse(matrix), None) => matrix.get(row, feature),
            (Cells::Columns { .. }, None) => unreachable!("columns always have sources"),
        }
    }
}
