//! What a splitter settles once, from its options and the shape of the data.

use boscage_data::{CodedColumn, Dataset, Target};

use super::draw::FEW;
use super::scan::WIDEST;
use crate::{CategorySplits, Counting, Error, Monotone, SplitOptions, Thresholds};

/// With more codes than this, a small node would wait for each apart, where its rows lie in a few lines.
const CACHED_BYTES: usize = 1 << 21;
/// Of a wider row, a node and those below it read too little to pay for the copy.
const WIDEST_ROW: usize = 1024;

#[derive(Debug)]
pub(super) struct Strategy {
    pub(super) max_features: usize,
    /// Where there are words: how many of a node's first draws are among the other features, and how
    /// many of those are usable. The rest of its draws are among the words.
    pub(super) before_words: [usize; 2],
    pub(super) categorical: Vec<usize>,
    pub(super) left_out: Vec<usize>,
    pub(super) usable: Vec<u32>,
    pub(super) is_sparse: bool,
    /// The features of few levels that the scan counts all at once.
    pub(super) with_lanes: Vec<usize>,
    /// The features that are kept row by row as well, which those are among.
    pub(super) by_row: Vec<usize>,
    /// A node of up to this many rows reads any feature by row.
    pub(super) most_by_row: usize,
    /// Nodes with more rows than this are sets, and the rest are scanned.
    pub(super) set_rows: usize,
    /// Whether tiny nodes can be searched by comparing all pairs.
    pub(super) compares_pairs: bool,
}

impl Strategy {
    /// `has_labels` says whether splits are scored on one output of classes.
    pub(super) fn new(
        data: &Dataset,
        options: &SplitOptions,
        has_labels: bool,
    ) -> Result<Self, Error> {
        check_monotone(data, &options.monotone)?;
        let columns = data.columns();
        let first_word = data.schema().first_word();
        let (max_features, n_words) =
            (options.max_features.of(first_word)?, columns.len() - first_word);
        let categorical: Vec<usize> =
            (0..columns.len()).filter(|&at| columns[at].is_categorical()).collect();
        let searches_subsets =
            options.categories == CategorySplits::EachNode && !categorical.is_empty();
        let is_sparse = columns.iter().any(|column| column.sparse().is_some());
        let set_rows = match options.counting {
            _ if !has_labels => usize::MAX,
            Counting::Scan => usize::MAX,
            Counting::Intersect => 0,
            // Sets would take far more memory than a sparse matrix does.
            Counting::Auto if is_sparse => usize::MAX,
            Counting::Auto => automatic_set_rows(data),
        };
        let left_out = left_out(data, options);
        // Among many features a constant one counts as drawn. Where most are constant, as hashed
        // words are, that is done at once: they are skipped, and fewer of the rest are drawn.
        let n_varying = columns.iter().filter(|column| n_sets(column) > 0).count();
        let skips_constants = n_words == 0 && columns.len() > FEW.max(2 * n_varying);
        let may_vary = |at: usize| !skips_constants || n_sets(&columns[at]) > 0;
        let is_usable = |at: &usize| may_vary(*at) && left_out.binary_search(at).is_err();
        let usable = Vec::from_iter((0..columns.len()).filter(is_usable).map(|at| at as u32));
        let share = usable.len() as f64 / (columns.len() - left_out.len()).max(1) as f64;
        let with_lanes = if has_labels { features_with_lanes(data, options) } else { Vec::new() };
        let row_bytes: usize = columns.iter().map(|column| 1 << column.codes().shift()).sum();
        let is_tall = row_bytes <= WIDEST_ROW && row_bytes * data.n_rows() > CACHED_BYTES;
        let keeps_all = !is_sparse && (row_bytes <= WIDEST || (is_tall && with_lanes.is_empty()));
        let max_features = (max_features as f64 * share).ceil().max(1.0) as usize;
        let (before_words, max_words) = match usable.len() - n_words {
            _ if n_words == 0 => ([0; 2], 0),
            n_others => ([max_features.min(n_others), n_others], options.max_words.of(n_words)?),
        };
        Ok(Self {
            before_words,
            max_features: max_features + max_words,
            by_row: if keeps_all { (0..columns.len()).collect() } else { with_lanes.clone() },
            with_lanes,
            // A larger node reads most of each line of a column.
            most_by_row: if keeps_all && is_tall { data.n_rows() / 4 } else { 0 },
            usable,
            is_sparse,
            left_out,
            categorical,
            set_rows,
            compares_pairs: !searches_subsets && !is_sparse,
        })
    }
}

/// The node size above which intersecting is quicker than scanning.
/// `docs/performance/counting.md` has the measurements behind it.
fn automatic_set_rows(data: &Dataset) -> usize {
    const SCAN: usize = usize::MAX;
    /// About the most cells that the scan finds in the cache.
    const CACHED: usize = 8_000_000;
    let (n_rows, n_features) = (data.n_rows(), data.n_features());
    let n_classes = data.target().as_labels().map_or(0, |labels| labels.n_classes) as f64;
    let all_sets = data.columns().iter().map(|column| f64::from(n_sets(column))).sum::<f64>();
    let sets = (all_sets / n_features as f64).max(1.0);
    // Sets must be used often enough to repay their making.
    let above = |rows: f64| if n_rows as f64 > 4.0 * rows { rows as usize } else { SCAN };
    let break_even = 24.0 * n_classes * sets * sets;
    match n_rows * n_features {
        _ if sets > 8.0 => SCAN,
        // A narrow table is scanned a whole row at a time, which is far harder to beat.
        _ if n_features <= WIDEST => above(16.0 * break_even),
        ..CACHED if n_rows <= 4000 && sets <= 4.0 && is_mostly_one_value(data) => above(32.0),
        // Here a scan that took over from sets would find none of its columns cached.
        CACHED.. if sets <= 1.5 && is_mostly_one_value(data) => 0,
        CACHED.. if n_features > n_rows => SCAN,
        cells if cells >= 2 * CACHED && n_rows >= 16_000 && sets * n_classes <= 4.0 => 0,
        _ => above(break_even),
    }
}

/// Whether two rows seldom differ in a feature, going by a sample. Trees then grow deep, and many
/// features are drawn only to be found constant.
fn is_mostly_one_value(data: &Dataset) -> bool {
    const N_PAIRS: usize = 512;
    let half = data.n_rows() / 2;
    let differs = |&pair: &usize| {
        let column = &data.columns()[pair * data.n_features() / N_PAIRS];
        let row = pair * half / N_PAIRS;
        column.code(row) != column.code(row + half)
    };
    (0..N_PAIRS).filter(differs).count() < N_PAIRS * 3 / 10
}

/// The sets that intersection needs for a column: one for each code but the commonest.
pub(super) fn n_sets(column: &CodedColumn) -> u32 {
    (column.n_levels() + u32::from(column.has_missing())).saturating_sub(1)
}

/// The features with few levels, if they are enough for a pass over whole rows to pay. Numeric
/// targets would take two such passes, and other thresholds do not give each level a bin.
fn features_with_lanes(data: &Dataset, options: &SplitOptions) -> Vec<usize> {
    const FEW_LEVELS: u32 = 20;
    let suits = |column: &CodedColumn| {
        let has_subsets = column.is_categorical() && options.categories == CategorySplits::EachNode;
        column.n_levels() <= FEW_LEVELS && column.sparse().is_none() && !has_subsets
    };
    let features: Vec<_> =
        (0..data.n_features()).filter(|&at| suits(&data.columns()[at])).collect();
    let pays = (data.n_features() * 2 / 3..=WIDEST).contains(&features.len());
    if pays && options.thresholds != Thresholds::Random { features } else { Vec::new() }
}

/// Whether a category would let a tree learn single rows by name.
pub(crate) fn is_like_an_id(feature: usize, data: &Dataset) -> bool {
    const FEWEST_ROWS: usize = 100;
    let column = &data.columns()[feature];
    let mut counts = vec![0; column.n_levels() as usize + 1];
    data.rows_with_weight().for_each(|row| counts[column.code(row) as usize] += 1);
    let (n_rows, n_single) =
        (counts.iter().sum::<usize>(), counts[1..].iter().filter(|&&count| count == 1).count());
    // The values that a schema hides occurred once, and are coded as missing.
    let n_hidden = if data.schema().meaning(feature).hides_rare { counts[0] } else { 0 };
    n_rows >= FEWEST_ROWS && 2 * (n_single + n_hidden) > n_rows - counts[0] + n_hidden
}

/// The features that are never split on: ids, where levels are divided at each node; and the
/// seasonal parts of a time that is under a monotone constraint, which they would break.
pub(crate) fn left_out(data: &Dataset, options: &SplitOptions) -> Vec<usize> {
    let is_left_out = |&feature: &usize| {
        let (column, source) = (&data.columns()[feature], data.schema().column_of(feature));
        if source != feature {
            return options.monotone.get(source).is_some_and(|&way| way != Monotone::Free);
        }
        options.categories == CategorySplits::EachNode
            && column.is_categorical()
            && is_like_an_id(feature, data)
    };
    (0..data.n_features()).filter(is_left_out).collect()
}

pub(crate) fn check_monotone(data: &Dataset, monotone: &[Monotone]) -> Result<(), Error> {
    const NAME: &str = "a monotone constraint";
    let schema = data.schema();
    if monotone.is_empty() {
        return Ok(());
    }
    if monotone.len() != schema.n_columns() {
        let expected = format!("one for each of the {} columns", schema.n_columns());
        return Err(Error::setting("the number of monotone constraints", monotone.len(), expected));
    }
    match data.target() {
        Target::Classes(outputs) if outputs.len() == 1 && outputs[0].n_classes <= 2 => {}
        Target::Values(outputs) if outputs.len() == 1 => {}
        _ => return Err(Error::needs(NAME, "one output, of numbers or of two classes")),
    }
    match (0..monotone.len())
        .find(|&at| monotone[at] != Monotone::Free && data.columns()[at].is_categorical())
    {
        Some(at) => Err(Error::needs(
            NAME,
            format!("an ordered column, but `{}` is categorical", schema.name(at)),
        )),
        None => Ok(()),
    }
}
