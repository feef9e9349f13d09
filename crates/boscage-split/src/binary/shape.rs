//! What a splitter settles once, from its options and the shape of the data.

use boscage_data::{CodedColumn, Dataset, Target};

use super::scan::WIDEST;
use crate::{CategorySplits, Counting, Error, Monotone, SplitOptions, Thresholds};

#[derive(Debug)]
pub(super) struct Shape {
    pub(super) max_features: usize,

    pub(super) categorical: Vec<usize>,
    pub(super) left_out: Vec<usize>,
    pub(super) usable: Vec<u32>,
    /// The features that the scan reads row by row.
    pub(super) by_row: Vec<usize>,
    /// Nodes with more rows than this are sets, and the rest are scanned.
    pub(super) set_rows: usize,
    /// Whether tiny nodes can be searched by comparing all pairs.
    pub(super) compares_pairs: bool,
}

impl Shape {
    pub(super) fn new(data: &Dataset, options: &SplitOptions) -> Result<Self, Error> {
        check_monotone(data, &options.monotone)?;
        let columns = data.columns();
        let max_features = options.max_features.of(columns.len())?;
        let categorical: Vec<usize> =
            (0..columns.len()).filter(|&at| columns[at].is_categorical()).collect();
        let searches_subsets =
            options.categories == CategorySplits::EachNode && !categorical.is_empty();
        let is_sparse = columns.iter().any(|column| column.sparse().is_some());
        let set_rows = match options.counting {
            _ if data.target().as_labels().is_none() => usize::MAX,
            Counting::Scan => usize::MAX,
            Counting::Intersect => 0,
            Counting::Auto => automatic_set_rows(data, max_features),
        };
        let left_out = left_out(data, options);
        let is_usable = |at: &usize| left_out.binary_search(at).is_err();
        Ok(Self {
            max_features,
            by_row: features_by_row(data, options),
            usable: (0..columns.len()).filter(is_usable).map(|at| at as u32).collect(),
            left_out,
            categorical,
            set_rows,
            compares_pairs: !searches_subsets && !is_sparse,
        })
    }
}

/// The node size above which intersecting is quicker than scanning. `docs/counting.md` has the
/// measurements behind it.
fn automatic_set_rows(data: &Dataset, _max_features: usize) -> usize {
    let n_sets: usize = data.columns().iter().map(|column| column.n_levels() as usize).sum();
    if n_sets <= 5 * data.n_features() && data.n_rows() > 20 * data.n_features() {
        128
    } else {
        usize::MAX
    }
}

/// The features with few levels, if they are enough for a pass over whole rows to pay. Numeric
/// targets would take two such passes, and other thresholds do not give each level a bin.
fn features_by_row(data: &Dataset, options: &SplitOptions) -> Vec<usize> {
    const FEW_LEVELS: u32 = 20;
    let suits = |column: &CodedColumn| {
        let has_subsets = column.is_categorical() && options.categories == CategorySplits::EachNode;
        column.n_levels() <= FEW_LEVELS && column.sparse().is_none() && !has_subsets
    };
    let features: Vec<_> =
        (0..data.n_features()).filter(|&at| suits(&data.columns()[at])).collect();
    let pays = (data.n_features() * 2 / 3..=WIDEST).contains(&features.len());
    let is_possible =
        data.target().as_labels().is_some() && options.thresholds != Thresholds::Random;
    if pays && is_possible { features } else { Vec::new() }
}

/// Whether a category would let a tree learn single rows by name.
pub(crate) fn is_like_an_id(column: &CodedColumn, data: &Dataset) -> bool {
    const FEWEST_ROWS: usize = 100;
    let mut counts = vec![0; column.n_levels() as usize + 1];
    data.weighty_rows().for_each(|row| counts[column.code(row) as usize] += 1);
    let (n_rows, n_single) =
        (counts.iter().sum::<usize>(), counts[1..].iter().filter(|&&count| count == 1).count());
    n_rows >= FEWEST_ROWS && 2 * n_single > n_rows - counts[0]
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
            && is_like_an_id(column, data)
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
