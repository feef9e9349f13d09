//! The words of a table's rows, as a sparse matrix.

use std::sync::OnceLock;

use crate::{Inputs, Row, Rows, Schema, SparseMatrix, Table};

#[derive(Debug)]
pub(crate) struct Words {
    pub(crate) alone: SparseMatrix<'static>,
    /// Only prediction needs this.
    with_others: OnceLock<SparseMatrix<'static>>,
}

impl Words {
    /// `None` if the schema has no words. `position_of` finds its columns in the table.
    pub(crate) fn find(
        schema: &Schema,
        table: &Table<'_>,
        position_of: impl Fn(usize) -> usize,
    ) -> Option<Self> {
        schema.text_columns().next()?;
        // Each distinct text is cut once, and its rows share that part of this list.
        let (mut listed, mut own) = (Vec::new(), Vec::new());
        let spans = Vec::from_iter(schema.text_columns().map(|column| {
            table.column(position_of(column)).to_categories().map_rows([0; 2], |text| {
                schema.find_words(column, text, |feature| own.push(feature as u32));
                own.sort_unstable();
                own.dedup();
                let start = listed.len();
                listed.append(&mut own);
                [start, listed.len()]
            })
        }));
        let of_row = |row: usize| {
            let features = spans.iter().map(move |spans| spans[row]);
            features.flat_map(|[start, end]| &listed[start..end]).map(|&feature| (feature, 1.0))
        };
        let alone = matrix(schema.n_features(), (0..table.n_rows()).map(of_row));
        Some(Self { alone, with_others: OnceLock::new() })
    }

    /// The matrix of all the features.
    pub(crate) fn with_other_features(&self, inputs: &Inputs<'_>) -> &SparseMatrix<'static> {
        let of_row = |row: usize| {
            let others = (0..inputs.schema.first_word())
                .map(move |at| (at as u32, inputs.row(row).value(at)));
            let words = self.alone.row(row).0.iter().map(|&feature| (feature, 1.0));
            others.filter(|&(_, value)| value != 0.0).chain(words)
        };
        self.with_others
            .get_or_init(|| matrix(self.alone.n_columns(), (0..inputs.n_rows()).map(of_row)))
    }
}

fn matrix(
    n_columns: usize,
    rows: impl Iterator<Item: Iterator<Item = (u32, f64)>>,
) -> SparseMatrix<'static> {
    let (mut starts, mut entries) = (vec![0], (Vec::new(), Vec::new()));
    for row in rows {
        entries.extend(row);
        starts.push(entries.0.len());
    }
    SparseMatrix::new(n_columns, starts, entries.0, entries.1).expect("each is a feature")
}
