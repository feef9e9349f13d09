//! What a user should be told beside a result.

use std::fmt;

/// Something that was decided or found on the way to a result, and that its user may not expect.
///
/// Libraries return notices and never print them. The command writes each on standard error, and
/// Python and Spark warn with it, so a message names no option that only one of them has.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Notice {
    /// What it is about.
    pub topic: Topic,
    /// One sentence, which names the column or the place.
    pub message: String,
}

/// What a [`Notice`] is about, so that a program can pick out those that it cares for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Topic {
    /// How a file is laid out: its title lines, sheets or parts.
    Layout,
    /// What a column, or some of its cells, was read as.
    ColumnKind,
    /// Levels that training never saw.
    UnseenLevels,
    /// A column, or some of its values, that is left out or should be.
    UnusedColumn,
    /// Rows that are left out.
    UnusedRows,
    /// The target and its classes.
    Target,
    /// Rows that are copies of others.
    Duplicates,
    /// What a score rests on, or why there is none.
    Score,
    /// Columns of new rows that are unlike those of training.
    Drift,
    /// What another program may get wrong about an exported model.
    Export,
}

impl Topic {
    /// Its name, as Python and JSON give it.
    pub fn name(self) -> &'static str {
        match self {
            Self::Layout => "layout",
            Self::ColumnKind => "column_kind",
            Self::UnseenLevels => "unseen_levels",
            Self::UnusedColumn => "unused_column",
            Self::UnusedRows => "unused_rows",
            Self::Target => "target",
            Self::Duplicates => "duplicates",
            Self::Score => "score",
            Self::Drift => "drift",
            Self::Export => "export",
        }
    }

    /// A notice on this topic.
    pub fn notice(self, message: impl Into<String>) -> Notice {
        Notice { topic: self, message: message.into() }
    }
}

impl fmt::Display for Notice {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(&self.message)
    }
}
