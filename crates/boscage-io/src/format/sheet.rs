//! From a file's blocks of rows to its columns, on all threads.

use boscage_data::{Notice, Topic};

use crate::error::{Problem, Result};
use crate::options::ReadOptions;
use crate::places::Places;
use crate::raw::Raw;

/// Blocks in a round: enough to keep threads busy, few enough for memory to be reused.
const ROUND: usize = 32;

/// The form in which a column is wanted.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Want {
    /// Whichever is quickest. Text may come as numbers or times, if that is all it is.
    Any,
    /// Text as numbers, whatever else it holds.
    Numbers,
    /// As `Numbers`, with durations and periods as the whole numbers that store them.
    Ticks,
    /// Text as text, and typed cells as they are.
    Cells,
    /// Every cell as text.
    Texts,
    /// Every cell as a text from which its type can be given back whole.
    Lossless,
}

/// Some rows of a file, split into cells.
pub(crate) trait Block {
    fn places(&self) -> &Places;
    fn column(&self, at: usize, want: Want, options: &ReadOptions) -> Result<Raw<'static>>;
    /// The first line that was not taken for a row, for each reason that is worth telling.
    fn passed_over(&self) -> Vec<(u64, &'static str)> {
        Vec::new()
    }
}

/// The work of making a block, which any thread may do.
pub(crate) type Job = Box<dyn FnOnce() -> Result<Box<dyn Block>> + Send>;

/// The rows of one format.
pub(crate) trait Blocks: Send {
    /// The next block, which must hold the given columns.
    fn next(&mut self, columns: &[usize]) -> Result<Option<Job>>;

    /// The type of a column, if the format declares one.
    #[cfg(feature = "parquet")]
    fn stored_type(&self, _column: usize) -> Option<arrow_schema::DataType> {
        None
    }
}

/// An open table, with its rows still to be read.
pub(crate) struct Sheet {
    /// Empty for a column that the header leaves unnamed.
    pub(crate) header: Vec<String>,
    pub(crate) delimiter: Option<u8>,
    pub(crate) notices: Vec<Notice>,
    pub(crate) blocks: Box<dyn Blocks>,
}

/// Columns that are all in memory, as one block.
#[derive(Default)]
pub(crate) struct Held {
    pub(crate) columns: Vec<Raw<'static>>,
    pub(crate) places: Places,
    pub(crate) passed_over: Vec<(u64, &'static str)>,
}

impl Blocks for Option<Held> {
    fn next(&mut self, _: &[usize]) -> Result<Option<Job>> {
        Ok(self.take().map(|held| -> Job { Box::new(move || Ok(Box::new(held))) }))
    }
}

impl Block for Held {
    fn places(&self) -> &Places {
        &self.places
    }

    fn column(&self, at: usize, want: Want, _: &ReadOptions) -> Result<Raw<'static>> {
        Ok(as_wanted(self.columns[at].clone(), want))
    }

    fn passed_over(&self) -> Vec<(u64, &'static str)> {
        self.passed_over.clone()
    }
}

/// Cells of a typed format, which become text only if text is asked for.
pub(crate) fn as_wanted(raw: Raw<'static>, want: Want) -> Raw<'static> {
    if matches!(want, Want::Texts | Want::Lossless) { Raw::Texts(raw.into_texts()) } else { raw }
}

/// Columns being read.
pub(crate) struct Gathered {
    wanted: Vec<(usize, Want)>,
    pub(crate) columns: Vec<Raw<'static>>,
    pub(crate) places: Places,
    /// The reasons for passing over a line that have been told.
    told: foldhash::HashSet<&'static str>,
}

impl Gathered {
    pub(crate) fn new(wanted: Vec<(usize, Want)>) -> Self {
        let columns = wanted.iter().map(|_| Raw::blank(0)).collect();
        Self { columns, wanted, places: Places::default(), told: Default::default() }
    }
}

impl Sheet {
    /// The name of each column; its position, as `x3`, if it has none.
    pub(crate) fn names(&self) -> Vec<String> {
        let name = |(at, name): (usize, &String)| match name.as_str() {
            "" => format!("x{at}"),
            _ => name.clone(),
        };
        self.header.iter().enumerate().map(name).collect()
    }

    /// Adds a round of rows to `into`. Returns false if none were left.
    pub(crate) fn gather(&mut self, into: &mut Gathered, options: &ReadOptions) -> Result<bool> {
        options.runner.check()?;
        let positions: Vec<usize> = into.wanted.iter().map(|&(column, _)| column).collect();
        // A block of a very wide table is large.
        let n_blocks = (ROUND * 8192 / positions.len().max(1)).clamp(2, ROUND);
        let mut failed = false;
        let jobs = std::iter::from_fn(|| {
            let job = (!failed).then(|| self.blocks.next(&positions).transpose())??;
            failed = job.is_err();
            Some(job)
        });
        let blocks = options.runner.map(jobs.fuse().take(n_blocks), |job| -> Result<_> {
            let block = job?()?;
            let part = |(&(at, want), so_far): (&(usize, Want), &Raw)| match (so_far, want) {
                (Raw::Mixed, _) => Ok(Raw::Mixed),
                (Raw::Texts(_), Want::Any) => block.column(at, Want::Cells, options),
                _ => block.column(at, want, options),
            };
            let parts = into.wanted.iter().zip(&into.columns).map(part);
            Ok((parts.collect::<Result<Vec<_>>>()?, block.places().clone(), block.passed_over()))
        });
        let any = !blocks.is_empty();
        let mut by_column: Vec<_> =
            positions.iter().map(|_| Vec::with_capacity(blocks.len())).collect();
        for block in blocks {
            let (parts, places, passed_over) = block?;
            by_column.iter_mut().zip(parts).for_each(|(column, part)| column.push(part));
            into.places.append(&places);
            for (line, why) in passed_over.into_iter().filter(|(_, why)| into.told.insert(why)) {
                let message = format!("line {line} {why}, and is passed over like any such line");
                self.notices.push(Topic::UnusedRows.notice(message));
            }
        }
        options.runner.map(into.columns.iter_mut().zip(by_column), |(raw, parts)| {
            parts.into_iter().for_each(|part| raw.append(part));
        });
        Ok(any)
    }
}

/// Fails unless so much more memory could be had. A failed allocation would end the process.
pub(crate) fn check_room(n_bytes: usize, n_rows: usize) -> Result<()> {
    const TRIFLE: usize = 64 << 20;
    let mut probe = Vec::<u8>::new();
    let has_room = n_bytes < TRIFLE || probe.try_reserve_exact(n_bytes).is_ok();
    // Without this, the compiler may assume that an allocation which is never used succeeds.
    std::hint::black_box(&probe);
    if has_room { Ok(()) } else { Err(Problem::Memory { n_rows, megabytes: n_bytes >> 20 }) }
}
