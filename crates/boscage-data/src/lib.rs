//! Tables as given, their schema, and data sets coded for growing trees.
//!
//! A [`Table`] is what the user has. For training it becomes a [`Dataset`], in which each value is
//! replaced by its rank. For prediction it is read by the training [`Schema`] into [`Inputs`].
//!
//! ```
//! use boscage_data::{Dataset, Table, Target};
//!
//! let table = Table::from_columns([
//!     ("height", vec![1.8, f64::NAN, 1.6].into()),
//!     ("town", vec!["Ely", "Bath", "Ely"].into()),
//! ])?;
//! let data = Dataset::new(&table, Target::classes([0, 1, 1]))?;
//!
//! let height = &data.columns()[0];
//! assert_eq!([height.code(0), height.code(1), height.code(2)], [2, 0, 1]);
//! assert_eq!(data.schema().levels(1), ["Bath", "Ely"]);
//! # Ok::<(), boscage_data::Error>(())
//! ```

mod by_column;
mod categories;
mod cells;
mod coded;
mod coding;
mod column;
mod dataset;
mod error;
mod input_words;
mod inputs;
mod lookup;
mod meaning;
mod notice;
mod records;
mod row;
mod schema;
mod setting_error;
mod sparse;
mod stack;
mod table;
mod target;
#[cfg(feature = "testkit")]
pub mod testkit;
mod text;
mod text_list;
mod time;
mod warnings;
pub mod words;
mod zone;

pub use by_column::{ByColumn, Strip, Tiles};
pub use categories::Categories;
pub use coded::{CodedColumn, Codes, SparseLayout};
pub use column::{Column, ColumnKind};
pub use dataset::{Dataset, check_weights};
pub use error::Error;
pub use inputs::{Block, Inputs, Unseen};
pub use lookup::Lookup;
pub use meaning::{DateOrder, Meaning, Quantity};
pub use notice::{Notice, Topic};
pub use records::{Features, Number, RecordReader, Text, spell};
pub use row::{DenseRows, Row, Rows, SparseRows};
pub use schema::{ColumnSchema, LevelCounts, Schema};
pub use setting_error::SettingError;
pub use sparse::SparseMatrix;
pub use table::Table;
pub use target::{Labels, Outputs, Target, likeliest};
pub use text::Tokenizer;
pub use text_list::{Interner, TextList};
pub use time::{TimePart, spell_clock, spell_time};
pub use warnings::{Totals, numbers_rows, training_notices};
pub use zone::Zone;

/// The most rows that one [`Dataset`] holds. Counting is done in 32-bit lanes.
pub const MAX_ROWS: usize = 250_000_000;

/// The most features that a [`Dataset`] holds.
pub const MAX_FEATURES: usize = 100_000_000;

/// The most classes that a [`Target`] has, over all its outputs.
pub const MAX_CLASSES: usize = 1_000_000;
