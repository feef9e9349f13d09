//! Delimited text.

mod chunks;
mod decode;
mod grid;
mod layout;

use std::sync::Arc;

use csv_nose::Sniffer;

pub(crate) use self::chunks::{Chunk, Chunks};
use self::grid::Grid;
use self::layout::Layout;
use crate::error::Result;
use crate::gather::{Blocks, Job, Sheet};
use crate::{Problem, ReadOptions};

/// Bytes in a chunk: small enough for its cells to stay in a core's cache.
const CHUNK_BYTES: usize = 512 << 10;

pub(crate) fn open(mut chunks: Chunks, options: &ReadOptions, named: &[&str]) -> Result<Sheet> {
    let sample = chunks.sample()?;
    if 20 * memchr::memchr_iter(0, sample).count() > sample.len() {
        return Err(Problem::UnknownFormat);
    }
    let sniff = || options.runner.install(|| Sniffer::new().sniff_bytes(sample).ok());
    let found = || sniff().map(|found| found.dialect.delimiter).filter(|d| b";\t|".contains(d));
    let delimiter = options.delimiter.or_else(found).unwrap_or(b',');

    let size = CHUNK_BYTES.max(4 * sample.len());
    let mut first = chunks.next(size, delimiter)?.ok_or(Problem::Empty)?;
    let (layout, notices) = Layout::find(&mut first, delimiter, options.header, named)?;
    if options.delimiter.is_none() && layout.may_cut_numbers(&first) {
        return Err(Problem::AmbiguousDelimiter { line: first.first_line });
    }
    let header = layout.header();
    let blocks = Box::new(Text { first: Some(first), chunks, layout: Arc::new(layout) });
    Ok(Sheet { header, delimiter: Some(delimiter), notices, blocks })
}

struct Text {
    first: Option<Chunk>,
    chunks: Chunks,
    layout: Arc<Layout>,
}

impl Blocks for Text {
    fn next(&mut self, _: &[usize]) -> Result<Option<Job>> {
        // A wide table needs more bytes for each column to get a fair run of cells.
        let size = CHUNK_BYTES.max(64 * self.layout.width);
        let chunk = match self.first.take() {
            None => self.chunks.next(size, self.layout.delimiter)?,
            first => first,
        };
        let layout = Arc::clone(&self.layout);
        Ok(chunk
            .map(|chunk| -> Job { Box::new(move || Ok(Box::new(Grid::new(&chunk, &layout)?))) }))
    }
}
