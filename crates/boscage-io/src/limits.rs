//! The largest inputs that are read.

/// The most columns in a CSV file.
pub const MAX_COLUMNS: usize = 1 << 20;
/// The most columns in a LIBSVM file.
pub const MAX_SPARSE_COLUMNS: usize = 1 << 22;

/// The most bytes in one cell.
pub const MAX_CELL_BYTES: usize = 16 << 20;
/// The most bytes in one row of text.
pub const MAX_ROW_BYTES: usize = 128 << 20;
