//! What each column was taken for.

use boscage::data::Schema;
use boscage::{ColumnKind, Table};
use serde_json::{Value, json};

use super::grid::Grid;
use super::words::{self, count, counted};

/// More columns than this are summed up by kind.
const MOST_LISTED: usize = 30;

pub(super) struct Summary {
    name: String,
    kind: ColumnKind,
    n_levels: Option<usize>,
    n_words: usize,
    n_missing: usize,
    missing_share: f64,
}

impl Summary {
    pub(super) fn to_json(&self) -> Value {
        let Self { name, kind, n_missing, n_levels, n_words, .. } = self;
        match n_words {
            0 => {
                json!({ "name": name, "kind": kind.to_string(), "missing": n_missing, "levels": n_levels })
            }
            _ => json!({ "name": name, "kind": "text", "missing": n_missing, "words": n_words }),
        }
    }
}

pub(super) fn of(table: &Table<'_>, schema: &Schema) -> Vec<Summary> {
    let summary = |(at, n_missing)| Summary {
        name: schema.name(at).into(),
        kind: schema.kind(at),
        n_levels: (schema.kind(at) == ColumnKind::Categorical).then(|| schema.levels(at).len()),
        n_words: schema.words(at).len(),
        n_missing,
        missing_share: n_missing as f64 / table.n_rows() as f64,
    };
    table.missing_counts().into_iter().enumerate().map(summary).collect()
}

pub(super) fn describe(columns: &[Summary]) -> String {
    match columns.len() {
        0 => "There are no features, so every row gets the same prediction.".into(),
        1..=MOST_LISTED => each(columns).to_string(),
        _ => by_kind(columns).to_string(),
    }
}

fn each(columns: &[Summary]) -> Grid {
    let any_missing = columns.iter().any(|column| column.n_missing > 0);
    let missing = if any_missing { "missing" } else { "none missing" };
    let mut grid = Grid::new("<<>", [&counted(columns.len(), "feature"), "taken for", missing, ""]);
    for column in columns {
        let kind = match column.n_levels {
            _ if column.n_words > 0 => format!("text, {}", counted(column.n_words, "word")),
            Some(n_levels) => format!("{}, {}", column.kind, counted(n_levels, "level")),
            None => column.kind.to_string(),
        };
        let [n_missing, share] = match column.n_missing {
            0 => Default::default(),
            n_missing => [count(n_missing), words::percent(column.missing_share)],
        };
        grid.push([words::name(&column.name), kind, n_missing, share]);
    }
    grid
}

fn by_kind(columns: &[Summary]) -> Grid {
    use ColumnKind::{Boolean, Categorical, Numeric, Time};
    let heading = [&counted(columns.len(), "feature"), "columns", "missing cells", "names"];
    let mut grid = Grid::new("<>><", heading);
    for kind in [Numeric, Categorical, Boolean, Time] {
        let alike: Vec<_> = columns.iter().filter(|column| column.kind == kind).collect();
        let names: Vec<_> = alike.iter().take(20).map(|column| column.name.as_str()).collect();
        let n_missing = count(alike.iter().map(|column| column.n_missing).sum());
        if !alike.is_empty() {
            grid.push([
                kind.to_string(),
                count(alike.len()),
                n_missing,
                words::name(&names.join(", ")),
            ]);
        }
    }
    grid
}
