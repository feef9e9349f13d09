//! Tables in and out: CSV, Parquet, xlsx and LIBSVM, as people save them.
//!
//! [`read`] loads a whole table and guesses each column's kind. [`Batches`] streams a table by a
//! model's schema and guesses nothing. [`Frame`] and [`FrameReader`] do the same for columns
//! in memory, so a table means one thing by every route. [`Writer`] writes results batch by batch.
//!
//! Inside, a `format` or a `frame` gives `raw` columns, which `interpret` reads with the parsers in
//! `cell`. The drivers for files are in `file`.
//!
//! ```
//! use boscage_data::ColumnKind;
//! use boscage_io::{ReadOptions, Source, read};
//!
//! let text = "Sales in March\nday;price;sold\n30.03.2024;1,50 €;yes\n31.03.2024;n/a;no\n";
//! let loaded = read(&Source::bytes("sales.csv", text), &ReadOptions::default())?;
//! let kinds: Vec<_> = (0..3).map(|at| loaded.table.column(at).kind()).collect();
//! assert_eq!(kinds, [ColumnKind::Time, ColumnKind::Numeric, ColumnKind::Boolean]);
//! assert_eq!(loaded.table.column(1).number(0), 1.5);
//! assert_eq!(loaded.places.of(1).to_string(), "line 4");
//! # Ok::<(), boscage_io::Error>(())
//! ```

mod cell;
mod error;
mod file;
mod format;
mod frame;
mod interpret;
mod limits;
mod options;
mod places;
mod raw;
mod write;

pub use error::{Cell, Error, Problem};
pub use file::batches::{Batches, kept_types};
pub use file::guessed::{Loaded, TargetColumn};
pub use file::request::{Batch, Field, Request};
pub use file::source::Source;
pub use file::whole::read;
pub use frame::{Frame, FrameReader, KindSummary, Values};
pub use limits::{MAX_CELL_BYTES, MAX_COLUMNS, MAX_ROW_BYTES, MAX_SPARSE_COLUMNS};
pub use options::{Decimal, ReadOptions, Spelling};
pub use places::{Place, Places};
pub use raw::value::Value;
pub use write::Writer;
pub use write::types::StoredType;

/// The seconds since 1970 that a date or time shows, if it can be read only one way.
pub fn parse_time(text: &str) -> Option<f64> {
    cell::time::parse(text.trim())?.only()
}
