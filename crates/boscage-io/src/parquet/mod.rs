//! Parquet, through the library's column interface, which needs no Arrow.

mod read;
mod write;

pub(crate) use read::open;
pub(crate) use write::ParquetWriter;
