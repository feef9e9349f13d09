//! Numbering the ids or labels of several columns alike, however each was read.

use boscage_cpu::Runner;
use boscage_cpu::bulk::{chunks, filled, mapped};
use boscage_cpu::sort::ordered_bits;
use boscage_data::{Categories, Column, ColumnKind, spell_time};
use foldhash::{HashMap, HashSet};

use crate::distinct::Distinct;
use crate::error::Error;

/// From here on, different whole numbers can be read as the same `f64`.
pub(crate) const EXACT_LIMIT: f64 = (1u64 << 53) as f64;

/// Up to this many ids are put in order even if any would do. That costs little, and sums then
/// round alike whether the ids came as numbers or as text.
const FEW_IDS: usize = 1 << 14;

/// Adding this rounds a number under a third of its size, and leaves it in the low bits. Unlike a
/// cast, an addition vectorises.
const ROUNDER: f64 = (3u64 << 51) as f64;

/// The range of some numbers, and the farthest that one is from being whole.
#[derive(Clone, Copy)]
struct Span {
    low: f64,
    high: f64,
    fraction: f64,
}

impl Span {
    const EMPTY: Self = Self { low: f64::INFINITY, high: f64::NEG_INFINITY, fraction: 0.0 };

    fn of(numbers: &[f64]) -> Self {
        let one = |&x: &f64| Self { low: x, high: x, fraction: (x + ROUNDER - ROUNDER - x).abs() };
        // Several running spans, so that no step waits for the one before.
        let (blocks, rest) = numbers.as_chunks::<4>();
        let mut lanes = [Self::EMPTY; 4];
        for block in blocks {
            lanes = std::array::from_fn(|lane| lanes[lane].join(one(&block[lane])));
        }
        rest.iter().map(one).chain(lanes).fold(Self::EMPTY, Self::join)
    }

    #[inline]
    fn join(self, other: Self) -> Self {
        let larger = |a: f64, b: f64| if a > b { a } else { b };
        let low = if self.low < other.low { self.low } else { other.low };
        Self {
            low,
            high: larger(self.high, other.high),
            fraction: larger(self.fraction, other.fraction),
        }
    }
}

/// The same number for the same id in every column. The numbers do not depend on the order of rows.
pub(crate) struct Ids {
    /// For each column, each row's number.
    pub(crate) codes: Vec<Vec<u32>>,
    /// Every number is below this.
    pub(crate) n_codes: usize,
    spelling: Spelling,
}

enum Spelling {
    /// The id is the number plus this.
    Offset(i64),
    /// Empty for many ids in [`Order::Any`].
    Texts(Vec<String>),
}

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Order {
    /// Any that does not depend on the order of rows, for ids that are never shown.
    Any,
    /// By value if every id is a number, and otherwise by text.
    Natural,
    Text,
}

impl Ids {
    /// Numbers `columns`, which have no missing values. Some numbers may go unused.
    pub(crate) fn new(columns: &[&Column], order: Order, runner: &Runner) -> Result<Self, Error> {
        let by_offset = (order != Order::Text).then(|| Self::by_offset(columns, runner)).flatten();
        by_offset.map_or_else(|| Self::by_text(columns, order, runner), Ok)
    }

    pub(crate) fn text(&self, code: u32) -> String {
        match &self.spelling {
            Spelling::Offset(offset) => (offset + i64::from(code)).to_string(),
            Spelling::Texts(texts) => texts[code as usize].clone(),
        }
    }

    /// Whole numbers in a narrow range need no dictionary.
    fn by_offset(columns: &[&Column], runner: &Runner) -> Option<Self> {
        let columns = columns.iter().map(|column| match column {
            Column::F64(values) => Some(&**values),
            _ => None,
        });
        let columns: Vec<&[f64]> = columns.collect::<Option<_>>()?;
        let pieces =
            columns.iter().flat_map(|all| chunks(all.len(), 1 << 16, 32).map(|rows| &all[rows]));
        let spans = runner.map(pieces.collect::<Vec<_>>(), Span::of);
        let Span { low, high, fraction } = spans.into_iter().reduce(Span::join)?;
        let n_rows: usize = columns.iter().map(|column| column.len()).sum();
        let is_narrow = high - low < n_rows.min(u32::MAX as usize) as f64;
        (fraction == 0.0 && is_narrow && low.abs().max(high.abs()) < ROUNDER / 3.0).then(|| {
            let code =
                |ids: &&[f64]| mapped(ids, runner, move |id| (id - low + ROUNDER).to_bits() as u32);
            let (n_codes, low) = ((high - low) as usize + 1, low as i64);
            Self {
                codes: columns.iter().map(code).collect(),
                n_codes,
                spelling: Spelling::Offset(low),
            }
        })
    }

    fn by_text(columns: &[&Column], order: Order, runner: &Runner) -> Result<Self, Error> {
        let has = |kind| columns.iter().any(|column| column.kind() == kind);
        let categories = runner.map(columns, |column| column.to_categories());
        let mut levels = runner.map(&categories, |categories| used_levels(categories, runner));
        if has(ColumnKind::Categorical) || has(ColumnKind::Boolean) {
            respell_numbers(columns, &mut levels)?;
        }

        let starts = levels.iter().scan(0, |n, own| Some(std::mem::replace(n, *n + own.len())));
        let (starts, n_levels): (Vec<_>, _) = (starts.collect(), levels.iter().map(Vec::len).sum());
        if n_levels > u32::MAX as usize {
            let limit = u32::MAX as usize;
            return Err(boscage_data::Error::TooMany { what: "ids", found: n_levels, limit }.into());
        }
        let text = |at: usize| {
            let column = starts[1..].iter().filter(|&&start| start <= at).count();
            levels[column][at - starts[column]].unwrap_or_default()
        };
        let Distinct { mut codes, places } = Distinct::of(n_levels, text, runner);
        let mut texts = Vec::new();
        if order != Order::Any || places.len() <= FEW_IDS {
            let sorted = in_order(places.iter().map(|&at| text(at as usize)), order);
            let mut new_codes = vec![0; places.len()];
            sorted.iter().zip(0..).for_each(|(&(_, old), new)| new_codes[old as usize] = new);
            codes = mapped(&codes, runner, |old| new_codes[old as usize]);
            let are_times = columns.iter().all(|column| column.kind() == ColumnKind::Time);
            let spell =
                |text: &str| number(text).filter(|_| are_times).map_or(text.into(), spell_time);
            texts = sorted.into_iter().map(|(text, _)| spell(text)).collect();
        }
        let recode = |(categories, &start): (&Categories, &usize)| {
            let new = &codes[start..];
            mapped(categories.as_given().1, runner, move |old| new[old as usize])
        };
        Ok(Self {
            codes: categories.iter().map(|own| &**own).zip(&starts).map(recode).collect(),
            n_codes: places.len(),
            spelling: Spelling::Texts(texts),
        })
    }
}

/// Each text with its place among those given.
fn in_order<'t>(texts: impl Iterator<Item = &'t str>, order: Order) -> Vec<(&'t str, u32)> {
    let mut texts: Vec<_> = texts.zip(0..).collect();
    texts.sort_unstable();
    if order != Order::Text && texts.iter().all(|(text, _)| number(text).is_some()) {
        texts.sort_by_cached_key(|(text, _)| number(text).map(ordered_bits));
    }
    texts
}

/// The text of each level. One that no row has takes the first row's, so that it adds no id.
///
/// Each is `Some`, since a vector of `None` needs no filling before threads can share it.
fn used_levels<'c>(categories: &'c Categories, runner: &Runner) -> Vec<Option<&'c str>> {
    let (texts, codes) = categories.as_given();
    let Some(&first) = codes.first() else { return Vec::new() };
    let mut is_used = vec![false; texts.len()];
    codes.iter().for_each(|&code| is_used[code as usize] = true);
    filled(texts.len(), runner, |code| {
        Some(&texts[if is_used[code] { code } else { first as usize }])
    })
}

/// The number that a text stands for, where true is 1.
pub(crate) fn number(text: &str) -> Option<f64> {
    match text.trim() {
        text if text.eq_ignore_ascii_case("true") => Some(1.0),
        text if text.eq_ignore_ascii_case("false") => Some(0.0),
        text => {
            text.parse::<f64>().ok().filter(|number| number.is_finite()).map(|number| number + 0.0)
        }
    }
}

/// A column that was read as numbers has lost its spelling. Gives 7 the one that the columns of
/// text have for it, such as `007` or `7.0`; likewise for booleans.
fn respell_numbers<'t>(
    columns: &[&Column],
    levels: &mut [Vec<Option<&'t str>>],
) -> Result<(), Error> {
    let has_text = columns.iter().any(|column| column.kind() == ColumnKind::Categorical);
    let keeps_spelling = if has_text { ColumnKind::Categorical } else { ColumnKind::Boolean };
    let (spelled, mut unspelled): (Vec<_>, Vec<_>) =
        columns.iter().zip(levels).partition(|(column, _)| column.kind() == keeps_spelling);
    if unspelled.is_empty() {
        return Ok(());
    }
    let texts: HashSet<&'t str> =
        spelled.iter().flat_map(|(_, all)| all.iter().flatten().copied()).collect();
    let mut spellings: HashMap<u64, Vec<&'t str>> = HashMap::default();
    for (number, text) in texts.iter().filter_map(|&text| Some((number(text)?, text))) {
        spellings.entry(number.to_bits()).or_default().push(text);
    }
    for level in unspelled.iter_mut().flat_map(|(_, all)| all.iter_mut().flatten()) {
        match number(level).and_then(|number| spellings.get_mut(&number.to_bits())) {
            Some(found) if found.len() == 1 => *level = found[0],
            Some(found) if !texts.contains(level) => {
                found.sort_unstable();
                return Err(Error::AmbiguousId {
                    id: level.to_string(),
                    spellings: found.join("`, `"),
                });
            }
            _ => {}
        }
    }
    Ok(())
}
