//! The public behaviour of the readers and writers.

mod errors;
mod formats;
mod frames;
mod kinds;
mod layouts;
mod meanings;
mod properties;
mod resaved;
#[cfg(feature = "parquet")]
mod routes;
mod schema;
#[cfg(feature = "xlsx")]
mod workbooks;

use boscage_data::{Column, Table};
use boscage_io::{Batch, Batches, Error, Field, Loaded, ReadOptions, Request, Source, read};

fn try_load(bytes: impl Into<Vec<u8>>, options: &ReadOptions) -> Result<Loaded, Error> {
    read(&Source::bytes("t.csv", bytes), options)
}

fn load(bytes: impl Into<Vec<u8>>) -> Loaded {
    try_load(bytes, &ReadOptions::default()).unwrap()
}

fn stream(bytes: impl Into<Vec<u8>>, request: Request) -> Result<Vec<Batch>, Error> {
    Batches::open(&Source::bytes("t.csv", bytes), request, &ReadOptions::default())?.collect()
}

fn list(names: &[&str]) -> Vec<String> {
    names.iter().map(|&name| name.into()).collect()
}

/// Each cell as text, with `_` for a missing one.
fn cells(column: &Column) -> Vec<String> {
    let levels = column.to_categories();
    (0..column.n_rows()).map(|row| levels.level(row).unwrap_or("_").into()).collect()
}

/// Each column as its kind and cells, such as `numeric 1|_|3`.
fn columns(table: &Table) -> Vec<String> {
    let describe = |column: &Column| format!("{} {}", column.kind(), cells(column).join("|"));
    (0..table.n_columns()).map(|at| describe(&table.column(at))).collect()
}

/// What a model that was trained on `table` would ask for.
fn fields<'a>(table: &'a Table<'static>) -> Vec<Field<'a>> {
    let field = |(at, name): (usize, &'a String)| {
        let levels = match table.column(at) {
            std::borrow::Cow::Borrowed(Column::Categorical(categories)) => categories.levels(),
            _ => &[],
        };
        Field { name, kind: table.column(at).kind(), levels }
    };
    table.names().unwrap().iter().enumerate().map(field).collect()
}

fn request(trained: &Loaded) -> Request<'_> {
    Request {
        features: fields(&trained.table),
        spelling: Some(trained.spelling),
        ..Request::default()
    }
}
