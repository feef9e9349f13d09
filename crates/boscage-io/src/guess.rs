//! The kind of a column that is not plainly numbers.

use boscage_data::{Categories, ColumnKind};

use crate::Problem;
use crate::cell::{number, time, word};
use crate::draft::{Context, Draft, Times};
use crate::error::{Result, a};
use crate::numbers::Numbers;
use crate::texts::Texts;

/// With this share of numbers or dates in a column, its other cells are taken for mistakes.
const MOSTLY: f64 = 0.95;
/// From this share on, a column that stays text gets a notice.
const LARGELY: f64 = 0.8;
/// One word among more distinct numbers than this is a mistake, however often it occurs.
const FEW_LEVELS: usize = 20;

/// Guesses the kind of a column, perhaps with something to say about it.
pub(crate) fn guess(texts: Texts, context: Context) -> Result<(Draft, Option<String>)> {
    if texts.levels.iter().all(|text| context.is_missing(text, ColumnKind::Categorical)) {
        return Ok((Draft::Numbers(vec![f64::NAN; texts.codes.len()].into()), None));
    }
    if are_booleans(&texts, context)
        && let Ok(draft) = context.booleans(&texts)
    {
        return Ok((draft, None));
    }
    let mut counts = vec![0; texts.levels.len()];
    texts.codes.iter().for_each(|&code| counts[code as usize] += 1);
    for (text, count) in texts.levels.iter().zip(&mut counts) {
        *count *= usize::from(!context.is_missing(text, ColumnKind::Numeric));
    }
    let is_number = |text: &str| number::parse(text).is_some();
    let misfit = if let Some(fit) = Fit::of(&texts, &counts, is_number) {
        let numbers = Numbers::parse(texts.cells(), context.options, false);
        if numbers.are_ids() {
            let why = "leading zeros or more digits than a number keeps";
            let notice =
                format!("column `{}` has {why}, so it is read as categories", context.name);
            return Ok((Draft::Done(categories(texts, context).into()), Some(notice)));
        }
        match fit.strays.first().map(|&level| texts.example(level)).or(numbers.stray.clone()) {
            None => return Ok((Draft::Numbers(numbers), None)),
            Some(example) => Some((fit, example, ColumnKind::Numeric)),
        }
    } else if may_be_times(&texts, &counts) {
        match context.readings(&texts) {
            Ok(readings) => return Ok((Draft::Times(Times { readings, texts }), None)),
            Err(example) => Fit::of(&texts, &counts, |text| time::parse(text).is_some())
                .map(|fit| (fit, example, ColumnKind::Time)),
        }
    } else {
        None
    };
    let notice = match misfit {
        Some((fit, example, kind)) if fit.is_mistake() => {
            return Err(Problem::Stray { cell: context.cell(example), kind });
        }
        Some((fit, example, kind)) if fit.share >= LARGELY => Some(format!(
            "{} is not {}, so the column is read as categories; --missing reads it as missing",
            context.cell(example),
            a(kind)
        )),
        _ => None,
    };
    Ok((Draft::Done(categories(texts, context).into()), notice))
}

/// Reads texts as levels, with the usual spellings of a missing value.
pub(crate) fn categories(texts: Texts, context: Context) -> Categories {
    let others = || texts.levels.iter().filter(|text| !word::is_missing(text));
    let is_code = |text: &String| {
        (2..=5).contains(&text.len()) && text.bytes().all(|byte| byte.is_ascii_uppercase())
    };
    // Namibia, or North America.
    let na_is_code = texts.levels.contains("NA")
        && 2 * others().filter(|text| is_code(text)).count() > others().count()
        && !context.is_declared_missing("NA");
    texts.into_categories(|text| {
        let missing = context.is_missing(text, ColumnKind::Categorical);
        (!missing || (na_is_code && text == "NA")).then(|| word::tidy(text))
    })
}

/// Whether the levels are one pair of words for false and true.
fn are_booleans(texts: &Texts, context: Context) -> bool {
    let levels = texts.levels.iter().filter(|t| !context.is_missing(t, ColumnKind::Categorical));
    let words: Option<Vec<_>> = levels.map(|text| word::boolean(text)).collect();
    let Some(words @ &[(first, pair), ..]) = words.as_deref() else { return false };
    let both = words.iter().any(|&(truth, _)| truth != first);
    // A lone `F` or `No` may be one level of many, and `t` and `T` may be two.
    words.iter().all(|word| word.1 == pair)
        && match word::BOOLEANS[pair][0] {
            "f" | "n" => both && words.len() == 2,
            "no" => both,
            _ => true,
        }
}

/// Whether most cells are dates, judged on a sample since each is slow to try.
fn may_be_times(texts: &Texts, counts: &[usize]) -> bool {
    let step = counts.len().div_ceil(200);
    let (mut n_dates, mut n_cells) = (0, 0);
    for (text, &count) in texts.levels.iter().zip(counts).step_by(step) {
        n_cells += count;
        n_dates += if time::parse(text).is_some() { count } else { 0 };
    }
    2 * n_dates > n_cells
}

/// How well a column fits a kind that most of its cells have.
struct Fit {
    share: f64,
    n_levels: usize,
    strays: Vec<usize>,
}

impl Fit {
    fn of(texts: &Texts, counts: &[usize], fits: impl Fn(&str) -> bool) -> Option<Self> {
        let n_cells: usize = counts.iter().sum();
        let (mut n_misfits, mut strays) = (0, Vec::new());
        for (level, text) in texts.levels.iter().enumerate() {
            if counts[level] > 0 && !fits(text) {
                n_misfits += counts[level];
                strays.push(level);
                if 2 * n_misfits > n_cells {
                    return None;
                }
            }
        }
        let share = (n_cells - n_misfits) as f64 / n_cells as f64;
        (n_cells > 0).then_some(Self { share, n_levels: counts.len(), strays })
    }

    fn is_mistake(&self) -> bool {
        self.share >= MOSTLY || (self.strays.len() == 1 && self.n_levels > FEW_LEVELS + 1)
    }
}
