//! Tables in and out: CSV, Parquet, xlsx and LIBSVM, as people save them.
//!
//! [`read`] loads a whole table and guesses each column's kind. [`Batches`] streams a table by a
//! model's schema and guesses nothing. [`Writer`] writes results batch by batch.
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
mod csv;
mod draft;
mod error;
mod gather;
mod guess;
mod joined;
mod levels;
mod libsvm;
mod numbers;
mod options;
#[cfg(feature = "parquet")]
mod parquet;
mod places;
mod settle;
mod source;
mod stream;
mod texts;
mod whole;
mod write;
#[cfg(feature = "xlsx")]
mod xlsx;

pub use error::{Cell, Error, Problem};
pub use options::{Decimal, ReadOptions, Spelling};
pub use places::{Place, Places};
pub use source::Source;
pub use stream::{Batch, Batches, Field, Request};
pub use whole::{Loaded, TargetColumn, read};
pub use write::Writer;

/// The most columns in a CSV file.
pub const MAX_COLUMNS: usize = 1 << 20;
/// The most columns in a LIBSVM file.
pub const MAX_SPARSE_COLUMNS: usize = 1 << 22;

/// The most bytes in one cell.
pub const MAX_CELL_BYTES: usize = 16 << 20;
/// The most bytes in one row of text.
pub const MAX_ROW_BYTES: usize = 128 << 20;
