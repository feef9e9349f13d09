//! What a model asks of a file, and what it gets.

use boscage_data::{Column, ColumnKind, Notice, Schema, Table};

use crate::options::Spelling;
use crate::places::Places;

/// A column as a model knows it.
#[derive(Clone, Copy, Debug)]
pub struct Field<'a> {
    /// Its name.
    pub name: &'a str,
    /// What it held in training.
    pub kind: ColumnKind,
    /// The levels of a categorical column. A cell that respells one, as `1.0` does `1`, is given
    /// the known spelling; and `NA` is missing unless it is among them.
    pub levels: &'a [String],
}

/// What to read from a table.
#[derive(Clone, Debug, Default)]
pub struct Request<'a> {
    /// The model's features, and then any other columns.
    pub features: Vec<Field<'a>>,
    /// The model's schema, which says what the first of the features mean.
    pub schema: Option<&'a Schema>,
    /// The true values, if predictions are to be scored.
    pub target: Option<Field<'a>>,
    /// Columns to pass on as they are spelled; only an empty cell is missing.
    pub keep: &'a [String],
    /// Whether the kept columns are to be [given their types again](crate::Writer::with_types).
    pub keep_types: bool,
    /// How the training file was spelled, if the model was trained on one.
    pub spelling: Option<Spelling>,
}

/// Some rows of a table.
#[derive(Clone, Debug)]
pub struct Batch {
    /// The features, with the names, kinds and order of the request.
    pub table: Table<'static>,
    /// The target, if one was requested.
    pub target: Option<Column<'static>>,
    /// The kept columns, by their names in the file. Each is categorical.
    pub kept: Vec<(String, Column<'static>)>,
    /// Where each row was.
    pub places: Places,
    /// What a user should be told, since the batch before.
    pub notices: Vec<Notice>,
}
