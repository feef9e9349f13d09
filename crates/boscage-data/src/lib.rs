//! Tables as given, their schema, and data sets coded for growing trees.

mod column;
mod error;
mod lookup;
mod sparse;
mod table;

pub use column::{Categories, Column, ColumnKind};
pub use error::Error;
pub use lookup::Lookup;
pub use sparse::SparseMatrix;
pub use table::Table;
