//! The kind of a column of texts.

use boscage_data::{Column, ColumnKind, Meaning, Quantity, words};
use foldhash::HashSet;

use super::dates::Dates;
use super::draft::{Context, Draft};
use crate::cell::{duration, number, time};
use crate::error::{Problem, Result, a};
use crate::raw::numbers::Example;
use crate::raw::texts::Texts;
use crate::raw::wholes::Wholes;

/// With this share of numbers or dates in a column, its other cells are taken for mistakes.
const MOSTLY: f64 = 0.95;
/// From this share on, a column that stays text gets a notice.
const LARGELY: f64 = 0.8;
/// More distinct numbers than this are measurements, and not the levels of a category.
const FEW_LEVELS: usize = 20;
/// Among measurements, up to so many words are placeholders, however often they occur.
const FEW_WORDS: usize = 3;

/// What a column was taken for, perhaps with something to say about it.
pub(crate) struct Guess<'a> {
    pub(crate) draft: Draft<'a>,
    pub(crate) meaning: Meaning,
    pub(crate) notice: Option<String>,
}

impl<'a> Guess<'a> {
    pub(crate) fn new(draft: Draft<'a>, quantity: Quantity) -> Self {
        Self { draft, meaning: Meaning::of(quantity), notice: None }
    }

    pub(crate) fn done(column: impl Into<Column<'a>>) -> Self {
        Self::new(Draft::Done(column.into()), Quantity::Plain)
    }
}

/// Guesses the kind of a column.
pub(crate) fn guess(texts: Texts, context: Context) -> Result<Guess<'static>> {
    if texts.levels.iter().all(|text| context.is_missing(text, ColumnKind::Categorical)) {
        return Ok(Guess::done(vec![f64::NAN; texts.codes.len()]));
    }
    if are_booleans(&texts, context)
        && let Ok(column) = context.booleans(&texts)
    {
        return Ok(Guess::done(column));
    }
    let sample = Sample::of(&texts, context);
    let mut misfit = None;
    if sample.may_be(is_number) {
        let numbers = texts.numbers(context.options, false);
        if numbers.are_ids() && must_keep_digits(&texts) {
            let why = "leading zeros or more digits than a number keeps";
            let notice =
                format!("column `{}` has {why}, so it is read as categories", context.name);
            let notice = (!context.is_frame).then_some(notice);
            return Ok(Guess { notice, ..Guess::done(context.categories(texts)) });
        }
        let fit = Fit::of(&texts, context, is_number);
        match fit.first_stray.map(|level| texts.example(level)).or(numbers.stray.clone()) {
            None if fit.n_fitting > 0 => {
                return Ok(Guess::new(Draft::Numbers(numbers), Quantity::Plain));
            }
            stray => misfit = stray.map(|example| (fit, example, ColumnKind::Numeric)),
        }
    }
    let is_time = |text: &str| time::parse(text).is_some();
    if !misfit.as_ref().is_some_and(|(fit, ..)| fit.share() > 0.5) && sample.may_be(is_time) {
        match context.readings(&texts, |_| None) {
            Ok(readings) => {
                return Ok(Guess::new(Draft::Dates(Dates { readings, texts }), Quantity::Plain));
            }
            Err(example) => {
                misfit = Some((Fit::of(&texts, context, is_time), example, ColumnKind::Time));
            }
        }
    }
    if sample.may_be(|text| duration::parse(text).is_some())
        && let Ok(column) = context.durations(&texts)
    {
        return Ok(Guess::new(Draft::Done(column), Quantity::Duration));
    }
    if let Some(unit) = sample.unit() {
        let bare = texts.clone().cut(|text| number::without_unit(text, &unit));
        let (fit, numbers) =
            (Fit::of(&bare, context, is_number), bare.numbers(context.options, false));
        match numbers.stray.clone() {
            _ if fit.n_fitting <= FEW_LEVELS || numbers.are_ids() => {}
            None => return Ok(Guess::new(Draft::Numbers(numbers), Quantity::Unit(unit))),
            Some(example) if context.is_frame => {
                let notice = Some(stays_text(&example, &format!("a number in {unit}"), context));
                return Ok(Guess { notice, ..Guess::done(context.categories(texts)) });
            }
            Some(example) => return Err(Problem::Unit { cell: context.cell(example), unit }),
        }
    }
    let notice = match misfit {
        Some((fit, example, kind)) if fit.is_mistake() && !context.is_frame => {
            return Err(Problem::Stray { cell: context.cell(example), kind });
        }
        Some((fit, example, kind)) if fit.is_mistake() || fit.is_notable(context.is_frame) => {
            Some(stays_text(&example, a(kind), context))
        }
        _ => sample.unread_value().map(|text| {
            format!(
                "column `{}` seems to hold dates or amounts, but {} is not a known spelling, so it \
                 is read as categories; write dates as 2024-03-05, and amounts as plain numbers",
                context.name,
                words::quoted(text)
            )
        }),
    };
    Ok(Guess { notice, ..Guess::done(context.categories(texts)) })
}

fn stays_text(example: &Example, expected: &str, context: Context) -> String {
    let (value, name) = (words::quoted(&example.1), context.name);
    match context.is_frame {
        true => format!(
            "{value} in column `{name}` is not {expected}, as others are, so the column is read \
             as categories; make such cells missing if it should not be"
        ),
        false => format!(
            "{} is not {expected}, so the column is read as categories; --missing reads it as missing",
            context.cell(example.clone())
        ),
    }
}

fn is_number(text: &str) -> bool {
    number::parse(text).is_some()
}

/// Whether a text looks like a date, a time or an amount: `5 mai 2024`, `59:07 min`, `Rs. 1,250`.
fn resembles_value(text: &str) -> bool {
    const LONGEST: usize = 48;
    if text.len() > LONGEST {
        return false;
    }
    let is_other = |c: char| !c.is_ascii_digit();
    let fields = text.split(is_other).filter(|field| !field.is_empty());
    let is_year = |field: &str| field.len() == 4 && matches!(&field[..2], "19" | "20");
    let is_date = fields.clone().any(is_year) && fields.clone().any(|field| field.len() <= 2);
    let (before, rest) = text.split_at(text.len() - text.trim_start_matches(is_other).len());
    let digits = rest.trim_end_matches(is_other);
    let is_amount = match digits.split_once(':') {
        Some((_, sixtieths)) => sixtieths.len() == 2,
        // `Room 450` has a whole number too, and `E11.9` is a code.
        None => digits.contains(['.', ',']) && is_number(digits),
    };
    is_date || (is_amount && !before.ends_with(char::is_alphabetic))
}

/// Whether whole numbers would lose something as numbers: leading zeros, or their distinctness.
fn must_keep_digits(texts: &Texts) -> bool {
    let is_lost = |text: &str| number::is_padded(text) || number::is_id(text) && text.len() > 38;
    texts.levels.iter().any(is_lost)
        || Wholes::from_iter((0..texts.codes.len()).map(|row| texts.cell(row).parse().ok()))
            .are_ids()
}

/// Whether the levels are one pair of words for false and true.
fn are_booleans(texts: &Texts, context: Context) -> bool {
    let levels = texts.levels.iter().filter(|t| !context.is_missing(t, ColumnKind::Categorical));
    let truths: Option<Vec<_>> = levels.clone().map(words::boolean).collect();
    let Some(truths @ &[(first, pair), ..]) = truths.as_deref() else { return false };
    let both = truths.iter().any(|&(truth, _)| truth != first);
    // A lone `F` or `No` may be one level of many, and `t` and `T` may be two.
    truths.iter().all(|word| word.1 == pair)
        && match words::BOOLEANS[pair][0] {
            "f" | "n" => both && HashSet::from_iter(levels).len() == 2,
            "no" => both,
            _ => true,
        }
}

/// Some cells and some levels of a column, which rule out most kinds without a pass over it all.
struct Sample<'t> {
    cells: Vec<&'t str>,
    levels: Vec<&'t str>,
}

impl<'t> Sample<'t> {
    fn of(texts: &'t Texts, context: Context) -> Self {
        const SIZE: usize = 100;
        let spaced = |n: usize| (0..n).step_by(n.div_ceil(SIZE).max(1));
        let has_value = |text: &&str| !context.is_missing(text, ColumnKind::Numeric);
        let cells = spaced(texts.codes.len()).map(|row| texts.cell(row));
        let levels = spaced(texts.levels.len()).map(|level| &texts.levels[level]);
        let mut cells = Vec::from_iter(cells.filter(has_value));
        cells.sort_unstable();
        Self { cells, levels: levels.filter(has_value).collect() }
    }

    /// Whether a good part of the cells, or of the levels, fit.
    fn may_be(&self, fits: impl Fn(&str) -> bool) -> bool {
        let many = |texts: &[&str]| {
            let runs = texts.chunk_by(|a, b| a == b).filter(|run| fits(run[0]));
            3 * runs.map(<[_]>::len).sum::<usize>() > texts.len()
        };
        many(&self.levels) || many(&self.cells)
    }

    /// A level that cannot be read, if there are many and nearly all resemble dates or amounts.
    fn unread_value(&self) -> Option<&'t str> {
        let mut alike = self.levels.clone();
        alike.retain(|text| resembles_value(text));
        let are_most = alike.len() as f64 >= LARGELY * self.levels.len() as f64;
        if !are_most || HashSet::from_iter(alike.iter().copied()).len() <= FEW_LEVELS {
            return None;
        }
        alike.into_iter().find(|&text| !is_number(text) && time::parse(text).is_none())
    }

    /// The commonest unit, if nearly all the levels are numbers with one of a few.
    fn unit(&self) -> Option<String> {
        let mut units = Vec::from_iter(self.levels.iter().filter_map(|text| number::unit(text)));
        units.sort_unstable();
        let runs = Vec::from_iter(units.chunk_by(|a, b| a == b));
        let are_most = units.len() as f64 >= LARGELY * self.levels.len() as f64;
        let commonest = runs.iter().max_by_key(|run| run.len())?;
        (are_most && runs.len() <= FEW_WORDS).then(|| commonest[0].into())
    }
}

/// How well a column fits a kind.
#[derive(Default)]
struct Fit {
    /// The cells that are not missing, and those of them that do not fit.
    n_cells: usize,
    n_misfits: usize,
    /// The distinct texts that fit and that do not, counted only as far as matters.
    n_fitting: usize,
    n_strays: usize,
    first_stray: Option<usize>,
}

impl Fit {
    fn of(texts: &Texts, context: Context, fits: impl Fn(&str) -> bool) -> Self {
        const MOST: usize = 100 * FEW_LEVELS;
        let mut counts = vec![0; texts.levels.len()];
        for &code in &texts.codes {
            counts.get_mut(code as usize).into_iter().for_each(|count| *count += 1);
        }
        let (mut fit, mut distinct) = (Self::default(), [(); 2].map(|()| HashSet::default()));
        for (level, (text, count)) in texts.levels.iter().zip(counts).enumerate() {
            if count == 0 || context.is_missing(text, ColumnKind::Numeric) {
                continue;
            }
            let is_stray = !fits(text);
            fit.n_cells += count;
            if is_stray {
                fit.n_misfits += count;
                fit.first_stray.get_or_insert(level);
            }
            let distinct = &mut distinct[usize::from(is_stray)];
            if distinct.len() < MOST {
                distinct.insert(text);
            }
        }
        Self { n_fitting: distinct[0].len(), n_strays: distinct[1].len(), ..fit }
    }

    fn share(&self) -> f64 {
        (self.n_cells - self.n_misfits) as f64 / self.n_cells as f64
    }

    fn is_mistake(&self) -> bool {
        self.share() >= MOSTLY || (self.n_strays <= FEW_WORDS && self.n_fitting > FEW_LEVELS)
    }

    fn is_notable(&self, is_frame: bool) -> bool {
        let are_measurements = self.n_fitting > FEW_LEVELS;
        let by_level = self.n_fitting as f64 / (self.n_fitting + self.n_strays) as f64;
        // Nobody has seen a frame's kinds printed, as the command prints a file's.
        self.share() >= LARGELY
            || are_measurements && (by_level >= LARGELY || is_frame && self.share() > 0.5)
    }
}
