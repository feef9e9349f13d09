//! Names, numbers and notices, as people read them.

use boscage::data::{Schema, Unseen};
pub(crate) use boscage_report::words::{alike, amount, count, counted, percent};

use crate::terminal::plain;

/// A user's name for a column or a class, safe and short enough for a cell.
pub(crate) fn name(text: &str) -> String {
    console::truncate_str(&plain(text), 40, "…").into()
}

pub(crate) fn duration(seconds: f64) -> String {
    match seconds {
        ..0.01 => format!("{:.1} ms", 1e3 * seconds),
        ..1.0 => format!("{:.0} ms", 1e3 * seconds),
        _ => format!("{seconds:.1} s"),
    }
}

/// The notice for rows that have no target, if there are any.
pub(crate) fn unlabelled(n_rows: usize, target: &str) -> Option<String> {
    (n_rows > 0).then(|| format!("left out {} with no `{target}`", counted(n_rows, "row")))
}

/// The notices for levels that training never saw.
pub(crate) fn unseen(unseen: &[Unseen], schema: &Schema) -> impl Iterator<Item = String> {
    Unseen::notices(unseen, schema).into_iter().map(|notice| notice.message)
}
