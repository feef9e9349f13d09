//! A model's columns as the user's table has them.

use boscage_data::{Column, Table, spell_time};

use crate::error::Error;
use crate::model::Model;

impl Model {
    /// What explanations call a predicted number. Without a target, that is not a `prediction`.
    pub fn name_of_prediction(&self) -> String {
        let own = |_| self.outputs()[0].name.replace(' ', "_");
        self.head().without_target().map_or("prediction".into(), own)
    }

    /// Where each of the model's columns is in a table: by name if both have names.
    pub fn positions_in(&self, table: &Table<'_>) -> Result<Vec<usize>, Error> {
        let found = self.schema().positions(table.names(), table.n_columns())?;
        Ok(found.unwrap_or_else(|| (0..table.n_columns()).collect()))
    }
}

/// A cell in words, such as `female`, `3.5`, `2024-01-31` or `missing`.
pub fn spell_cell(column: &Column<'_>, row: usize) -> String {
    let number = column.number(row) + 0.0;
    let short = |digits: String| digits.strip_suffix(".0").unwrap_or(&digits).to_owned();
    match column {
        _ if number.is_nan() => "missing".into(),
        Column::F64(_) => short(format!("{number:?}")),
        Column::F32(_) => short(format!("{:?}", number as f32)),
        Column::Boolean(_) => (number != 0.0).to_string(),
        Column::Categorical(categories) => categories.level(row).unwrap_or_default().into(),
        Column::Time(_) => spell_time(number),
    }
}
