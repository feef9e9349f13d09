//! The cells that a plot of SHAP values is coloured and labelled by.

use std::collections::HashMap;

use boscage_data::{Column, ColumnKind, Quantity, Table};

use super::spell_briefly;
use crate::error::Error;
use crate::model::Model;

/// One column's cells, for a plot.
#[derive(Clone, Debug, PartialEq)]
pub struct PlottedColumn {
    /// A number for each row, or NaN if it is missing. A time is in seconds. A level is its position
    /// among the model's [levels](boscage_data::Schema::levels), and any other text comes after those.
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
            PlottedColumn {
                numbers: match kind {
                    ColumnKind::Categorical => self.level_numbers(column, &cells),
                    _ => cells.to_numbers(),
                },
                labels: (!is_plain).then(|| (0..cells.n_rows()).map(label).collect()),
            }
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

fn shortened(text: String) -> String {
    const MOST_CHARACTERS: usize = 40;
    match text.char_indices().nth(MOST_CHARACTERS) {
        Some((end, _)) => format!("{}…", &text[..end]),
        None => text,
    }
}
