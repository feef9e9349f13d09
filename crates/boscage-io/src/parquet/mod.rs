//! Parquet, through the library's column interface.

mod read;
mod write;
mod zones;

pub(crate) use read::open;
pub(crate) use write::ParquetWriter;
