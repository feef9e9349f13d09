//! The formats, each of which gives a [`Sheet`](sheet::Sheet) of raw cells.

pub(crate) mod csv;
#[cfg(feature = "parquet")]
pub(crate) mod folder;
mod header;
pub(crate) mod libsvm;
#[cfg(feature = "parquet")]
pub(crate) mod parquet;
pub(crate) mod sheet;
#[cfg(feature = "xlsx")]
pub(crate) mod xlsx;
