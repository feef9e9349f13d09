//! The cells that a plot of SHAP values is coloured and labelled by.

use std::collections::HashMap;

use boscage_data::{Column, ColumnKind, Quantity, Table};

use super::spell_briefly;
use crate::error::Error;
use crate::model::Model;

/// One column's cells, for a plot.
#[derive(Clone, Debug, PartialEq)]
pub struct PlottedColumn {
    /// A number for each row. A time is in seconds. A level is its position among the model's
    /// [levels](boscage_data::Schema::levels), and any other text comes after those. A missing cell
    /// is NaN in a column without labels, and otherwise below the others, since a plot puts a tick there.
    pub numbers: Vec<f64>,
    /// Each row in words, unless the numbers speak for themselves. Long texts are cut.
    pub labels: Option<Vec<String>>,
}

impl Model {
    /// The cells of a table in each of the model's columns.
    pub fn plotted_columns(&self, table: &Table<'_>) -> Result<Vec<PlottedColumn>, Error> {
        let schema = self.schema();
        let plotted = |(column, position)| {
            let (cells, kind) = (table.column(position), schema.kind(column));
            let quantity = &schema.meaning(column).quantity;
            let label = |row| shortened(spell_briefly(&cells, quantity, row));
            let is_plain = kind == ColumnKind::Numeric && *quantity != Quantity::Duration;
            let mut numbers = match kind {
                ColumnKind::Categorical => self.level_numbers(column, &cells),
                _ => cells.to_numbers(),
            };
            let missing = match kind {
                _ if is_plain => return PlottedColumn { numbers, labels: None },
                ColumnKind::Categorical | ColumnKind::Boolean => -1.0,
                _ => below(&numbers),
            };
            numbers.iter_mut().filter(|number| number.is_nan()).for_each(|it| *it = missing);
            PlottedColumn { numbers, labels: Some((0..cells.n_rows()).map(label).collect()) }
        };
        Ok(self.positions_in(table)?.into_iter().enumerate().map(plotted).collect())
    }

    fn level_numbers(&self, column: usize, cells: &Column<'_>) -> Vec<f64> {
        let (schema, cells, mut others) = (self.schema(), cells.to_categories(), HashMap::new());
        let mut number = |text| {
            let next = schema.levels(column).len() + others.len();
            schema.find_level(column, text).unwrap_or_else(|| *others.entry(text).or_insert(next))
        };
        let texts = (0..cells.n_rows()).map(|row| cells.level(row));
        texts.map(|text| text.map_or(f64::NAN, |text| number(text) as f64)).collect()
    }
}

/// A number that is a tenth of their range below some others.
fn below(numbers: &[f64]) -> f64 {
    let [low, high] = [f64::min, f64::max].map(|pick| numbers.iter().copied().fold(f64::NAN, pick));
    if low.is_nan() { -1.0 } else { low - ((high - low) / 10.0).floor().max(1.0) }
}

fn shortened(text: String) -> String {
    const MOST_CHARACTERS: usize = 40;
    match text.char_indices().nth(MOST_CHARACTERS) {
        Some((end, _)) => format!("{}…", &text[..end]),
        None => text,
    }
}
