//! How the values of a column were spread in training.

use boscage_data::{ColumnKind, Error, Inputs, Row, Rows, Schema, Table};
use boscage_sample::Rng;
use serde::{Deserialize, Serialize};

/// A histogram of a sample of the rows, and the range of all.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct ColumnProfile {
    pub(crate) column: usize,
    /// The least and the greatest value, of a column of numbers or times.
    pub(crate) range: Option<[f64; 2]>,
    /// About the deciles. Each has a bin of its own, as do the gaps, so levels and ties need no other rule.
    edges: Vec<f64>,
    /// Missing values first.
    pub(crate) counts: Vec<u32>,
}

impl ColumnProfile {
    /// Of some `columns` of the `rows`, which are those of the `table`.
    pub(crate) fn of(
        schema: &Schema,
        (rows, table): (&impl Rows, &Table<'_>),
        columns: &[usize],
        range_of: impl Fn(usize) -> [f64; 2],
    ) -> Result<Vec<Self>, Error> {
        const N_FOR_EDGES: usize = 100;
        let sample = Self::sample(rows.n_rows(), 1000);
        let profile = |&column: &usize| {
            let values = match schema.words(column) {
                [] => Vec::from_iter(sample.iter().map(|&row| rows.row(row).value(column))),
                _ => Self::values(
                    schema,
                    column,
                    table,
                    table.position(&schema.name(column))?,
                    &sample,
                )?,
            };
            let mut few = Vec::from_iter(values.iter().copied().filter(|it| !it.is_nan()));
            few = few.iter().copied().step_by(few.len() / N_FOR_EDGES + 1).collect();
            few.sort_unstable_by(f64::total_cmp);
            let mut edges = Vec::from_iter(
                (1..10).filter_map(|tenth| few.get(few.len() * tenth / 10).copied()),
            );
            edges.dedup();
            let has_range = matches!(schema.kind(column), ColumnKind::Numeric | ColumnKind::Time);
            let range = has_range.then(|| range_of(column)).filter(|[low, high]| low <= high);
            let mut profile = Self { column, range, counts: vec![0; 2 * edges.len() + 2], edges };
            for value in values {
                let bin = profile.bin(value);
                profile.counts[bin] += 1;
            }
            Ok(profile)
        };
        columns.iter().map(profile).collect()
    }

    /// The values of a schema's `column`, which a table has `at` a place, in some rows. A text is 1
    /// if it has a known word, and is otherwise missing.
    pub(crate) fn values(
        schema: &Schema,
        column: usize,
        table: &Table<'_>,
        at: usize,
        rows: &[usize],
    ) -> Result<Vec<f64>, Error> {
        let cells = table.cells(at, rows);
        if schema.words(column).is_empty() {
            return Inputs::values_of(schema, column, &cells, table.meaning(at));
        }
        let texts = cells.to_categories();
        let value = |row| {
            let mut value = f64::NAN;
            schema.find_words(column, texts.level(row).unwrap_or_default(), |_| value = 1.0);
            value
        };
        Ok((0..rows.len()).map(value).collect())
    }

    /// The rows that stand for so many: one at random from each of at `most` so many runs.
    pub(crate) fn sample(n_rows: usize, most: usize) -> Vec<usize> {
        let (n_runs, mut rng) = (n_rows.min(most), Rng::new(0));
        (0..n_runs).map(|run| run * n_rows / n_runs + rng.below(n_rows / n_runs)).collect()
    }

    pub(crate) fn bin(&self, value: f64) -> usize {
        let passed =
            self.edges.iter().map(|&edge| usize::from(value > edge) + usize::from(value >= edge));
        usize::from(!value.is_nan()) + passed.sum::<usize>()
    }

    pub(crate) fn suits(&self, schema: &Schema) -> bool {
        self.column < schema.n_columns() && self.counts.len() == 2 * self.edges.len() + 2
    }
}
