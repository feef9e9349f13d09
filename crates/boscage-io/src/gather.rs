//! From a file's blocks of rows to its columns, on all threads.

use boscage_data::Lookup;

use crate::cell::word::tidy;
use crate::error::Result;
use crate::numbers::Numbers;
use crate::texts::{Piece, Texts};
use crate::{Places, Problem, ReadOptions};

/// Blocks in a round: enough to keep threads busy, few enough for memory to be reused.
const ROUND: usize = 32;

/// Some rows of a file, split into cells.
pub(crate) trait Block {
    fn places(&self) -> &Places;
    fn numbers(&self, column: usize, options: &ReadOptions, guessing: bool) -> Numbers;
    fn texts(&self, column: usize) -> Piece;
    /// The column, if it is all ISO dates: a short cut past its texts, which are mostly distinct.
    fn iso_times(&self, _column: usize) -> Option<Vec<f64>> {
        None
    }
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
}

/// An open table, with its rows still to be read.
pub(crate) struct Sheet {
    /// Empty for a column that the header leaves unnamed.
    pub(crate) header: Vec<String>,
    pub(crate) delimiter: Option<u8>,
    pub(crate) notices: Vec<String>,
    pub(crate) blocks: Box<dyn Blocks>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Mode {
    Guess,
    Numbers,
    Texts,
}

/// The cells of a column so far.
pub(crate) enum Raw {
    Numbers(Numbers),
    Texts(Texts),
    Times(Vec<f64>),
    /// Some cells were kept as numbers or times before others proved to be text.
    Mixed,
}

enum Part {
    Numbers(Numbers),
    Texts(Piece),
    Times(Vec<f64>),
}

/// Columns being read.
pub(crate) struct Gathered {
    wanted: Vec<(usize, Mode)>,
    pub(crate) columns: Vec<Raw>,
    pub(crate) places: Places,
    /// The reasons for passing over a line that have been told.
    told: foldhash::HashSet<&'static str>,
}

impl Gathered {
    pub(crate) fn new(wanted: Vec<(usize, Mode)>) -> Self {
        let empty = |&(_, mode): &(usize, Mode)| match mode {
            Mode::Texts => Raw::Texts(Texts::default()),
            _ => Raw::Numbers(Numbers::default()),
        };
        let columns = wanted.iter().map(empty).collect();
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
            let columns = into.wanted.iter().zip(&into.columns);
            let parts =
                columns.map(|(&(column, mode), raw)| raw.part(&*block, column, mode, options));
            Ok((parts.collect::<Vec<_>>(), block.places().clone(), block.passed_over()))
        });
        let any = !blocks.is_empty();
        let mut by_column: Vec<_> =
            positions.iter().map(|_| Vec::with_capacity(blocks.len())).collect();
        for block in blocks {
            let (parts, places, passed_over) = block?;
            by_column.iter_mut().zip(parts).for_each(|(column, part)| column.extend(part));
            into.places.append(&places);
            for (line, why) in passed_over.into_iter().filter(|(_, why)| into.told.insert(why)) {
                self.notices
                    .push(format!("line {line} {why}, and is passed over like any such line"));
            }
        }
        options.runner.map(into.columns.iter_mut().zip(by_column), |(raw, parts)| {
            parts.into_iter().for_each(|part| raw.append(part));
        });
        Ok(any)
    }
}

impl Raw {
    /// This column's cells in one more block.
    fn part(
        &self,
        block: &dyn Block,
        at: usize,
        mode: Mode,
        options: &ReadOptions,
    ) -> Option<Part> {
        match self {
            Self::Mixed => return None,
            Self::Texts(_) => return Some(Part::Texts(block.texts(at))),
            Self::Numbers(_) | Self::Times(_) => {}
        }
        let numbers = block.numbers(at, options, mode == Mode::Guess);
        if mode == Mode::Numbers || numbers.are_convincing() {
            return Some(Part::Numbers(numbers));
        }
        let times = options.missing.is_empty().then(|| block.iso_times(at)).flatten();
        Some(times.map_or_else(|| Part::Texts(block.texts(at)), Part::Times))
    }

    fn append(&mut self, part: Part) {
        match (&mut *self, part) {
            (Self::Numbers(numbers), Part::Numbers(more)) => numbers.append(more),
            (Self::Texts(texts), Part::Texts(more)) => texts.append(more),
            (Self::Texts(texts), Part::Numbers(more)) if more.are_blank() => {
                texts.append(Piece::blank(more.values.len()));
            }
            (Self::Numbers(numbers), Part::Texts(more)) if numbers.are_blank() => {
                let mut texts = Texts::default();
                texts.append(Piece::blank(numbers.values.len()));
                texts.append(more);
                *self = Self::Texts(texts);
            }
            (Self::Times(times), Part::Times(more)) => times.extend(more),
            (Self::Numbers(numbers), Part::Times(more)) if numbers.are_blank() => {
                *self = Self::Times([&numbers.values[..], &more].concat());
            }
            _ => *self = Self::Mixed,
        }
    }
}

/// Finds columns by the names that a user or a model gives.
pub(crate) struct Finder<'a> {
    names: &'a [String],
    lookup: Lookup<'a>,
    repeated: foldhash::HashSet<&'a str>,
}

impl<'a> Finder<'a> {
    pub(crate) fn new(names: &'a [String]) -> Self {
        let mut seen = foldhash::HashSet::default();
        let repeated = names.iter().map(String::as_str).filter(|&name| !seen.insert(name));
        Self { names, lookup: Lookup::new(names), repeated: repeated.collect() }
    }

    pub(crate) fn find(&self, name: &str) -> Option<usize> {
        self.lookup.find(name).or_else(|| self.lookup.find(&tidy(name)))
    }

    pub(crate) fn require(&self, name: &str) -> Result<usize> {
        Ok(self.find(name).ok_or_else(|| boscage_data::Error::unknown_column(name, self.names))?)
    }

    /// Fails if a column that is to be read shares its name with another.
    pub(crate) fn check_unique(&self, columns: impl IntoIterator<Item = usize>) -> Result<()> {
        let mut names = columns.into_iter().map(|at| self.names[at].as_str());
        let repeated = names.find(|name| self.repeated.contains(name));
        repeated.map_or(Ok(()), |name| Err(Problem::RepeatedName(name.into())))
    }
}
