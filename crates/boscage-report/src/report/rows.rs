//! The rows and columns that a report reads.

use boscage::sample::Rng;
use boscage::{ColumnKind, Error, Examples, Model, Table};

/// The examples with just the model's columns, in its order, as categories where it has those.
pub(super) fn in_columns_of<'a>(
    model: &Model,
    examples: &Examples<'a>,
) -> Result<Examples<'a>, Error> {
    let (schema, table) = (model.schema(), examples.table());
    let positions = model.positions_in(table)?;
    let is_category = |at: usize| schema.kind(at) == ColumnKind::Categorical;
    let is_ready = |(at, &position): (usize, &usize)| {
        at == position && (!is_category(at) || table.column(at).kind() == ColumnKind::Categorical)
    };
    if positions.len() == table.n_columns() && positions.iter().enumerate().all(is_ready) {
        return Ok(examples.clone());
    }
    let column = |(at, position)| {
        let column = table.column(position);
        let levels = || column.to_categories().into_owned().into();
        (schema.name(at), if is_category(at) { levels() } else { column.into_owned() })
    };
    let table = match schema.n_columns() {
        0 => Table::without_columns(table.n_rows()),
        _ => Table::from_columns(positions.into_iter().enumerate().map(column))?,
    };
    examples.with_table(table)
}

/// At most `most` of the rows, drawn at random but always alike, in their order.
pub(super) fn sample(mut rows: Vec<usize>, most: usize) -> Vec<usize> {
    if rows.len() > most {
        Rng::new(0).choose(&mut rows, most);
        rows.truncate(most);
        rows.sort_unstable();
    }
    rows
}
