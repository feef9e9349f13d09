//! Delimited text.

mod chunks;
mod decode;
mod grid;
mod layout;
mod rows;
mod separator;
mod unquoted;

use std::sync::Arc;

pub(crate) use self::chunks::{Chunk, Chunks};
pub(crate) use self::decode::Input;
use self::grid::Grid;
use self::layout::Layout;
use self::separator::Separator;
use super::sheet::{Blocks, Job, Sheet};
use crate::error::{Problem, Result};
use crate::options::ReadOptions;

/// Bytes in a chunk: small enough for its cells to stay in a core's cache.
const CHUNK_BYTES: usize = 512 << 10;

pub(crate) fn open(mut chunks: Chunks, options: &ReadOptions, named: &[&str]) -> Result<Sheet> {
    let sample = chunks.sample()?;
    if 20 * memchr::memchr_iter(0, sample).count() > sample.len() {
        return Err(Problem::UnknownFormat);
    }
    let separator = Separator::find(sample, options);
    let delimiter = separator.shown();

    let size = CHUNK_BYTES.max(4 * sample.len());
    let mut first = chunks.next(size, delimiter)?.ok_or(Problem::Empty)?;
    separator.rewrite(&mut first);
    let (layout, notices) = Layout::find(&mut first, separator, options.header, named)?;
    if options.delimiter.is_none() && layout.may_cut_numbers(&first) {
        return Err(Problem::AmbiguousDelimiter { line: first.first_line });
    }
    let header = layout.header.names();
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
        let size = CHUNK_BYTES.max(64 * self.layout.header.width);
        let (layout, is_first) = (Arc::clone(&self.layout), self.first.is_some());
        let chunk = match self.first.take() {
            None => self.chunks.next(size, layout.separator.shown())?,
            first => first,
        };
        Ok(chunk.map(|mut chunk| -> Job {
            Box::new(move || {
                if !is_first {
                    layout.separator.rewrite(&mut chunk);
                }
                Ok(Box::new(Grid::new(chunk, &layout)?))
            })
        }))
    }
}
