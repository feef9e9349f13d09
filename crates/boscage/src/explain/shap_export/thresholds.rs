//! Thresholds that divide values as the model does, in both of shap's methods.
//!
//! Its path-dependent method compares a value with the threshold. In shap 0.51 the interventional
//! method rounds the threshold to `f32` first, but not the value; 0.55 rounds neither. Most of our
//! rules round the value instead, so 0.7 is at most `0.7f32` here, and above it there.

use boscage_data::{Notice, Table, Topic};
use boscage_split::BinaryRule;

use super::unavailable;
use crate::error::Error;
use crate::model::{AnyTree, Model};

/// The values for which a rounded threshold has to be right.
pub(super) enum Thresholds {
    /// Those of each column, sorted.
    ForValues(Vec<Vec<f64>>),
    /// Short decimals, which often lie just half way between two others. shap must round its input:
    /// that hides the move of a threshold from the path-dependent method.
    ForDecimals,
    /// None, since shap rounds nothing or some rule needs unrounded input.
    Unmoved,
}

impl Thresholds {
    /// For a shap that rounds thresholds, with a notice if interventional values are at risk.
    pub(super) fn new(
        model: &Model,
        rows: Option<&Table<'_>>,
    ) -> Result<(Self, Option<Notice>), Error> {
        if let Some(rows) = rows {
            let sorted = |position| {
                let mut values = rows.column(position).to_numbers();
                values.retain(|value| !value.is_nan());
                values.sort_by(f64::total_cmp);
                values
            };
            let columns = model.positions_in(rows)?.into_iter().map(sorted);
            return Ok((Self::ForValues(columns.collect()), None));
        }
        let (thresholds, column) = match column_with(model, needs_doubles) {
            Some(column) => (Self::Unmoved, Some(column)),
            None => (Self::ForDecimals, column_with(model, is_far_from_decimals)),
        };
        let notice = |column| {
            Topic::Export.notice(format!(
                "with background data, this release of shap rounds thresholds to float32, and can \
                 then go wrong on column `{}`. Give `to_shap` the background and the rows to \
                 explain, or use shap 0.55 or later. Without background data all is right",
                model.schema().name(column)
            ))
        };
        Ok((thresholds, column.map(notice)))
    }

    pub(super) fn rounds_input(&self) -> bool {
        matches!(self, Self::ForDecimals)
    }

    /// What shap is given for a rule whose highest value on the left is `exact`.
    pub(super) fn place(&self, model: &Model, column: usize, exact: f64) -> Result<f64, Error> {
        let single = exact as f32;
        let values = match self {
            Self::ForValues(columns) => &columns[column][..],
            Self::ForDecimals => &Vec::from_iter(short_decimal(single))[..],
            Self::Unmoved => &[],
        };
        let (left, right) = values.split_at(values.partition_point(|&value| value <= exact));
        let divides = |threshold: f64| {
            left.last().is_none_or(|&low| low <= threshold)
                && right.first().is_none_or(|&high| threshold < high)
        };
        let nearest = [exact, exact.next_up(), single.next_down().into(), single.next_up().into()];
        let is_right = |&threshold: &f64| divides(threshold) && divides((threshold as f32).into());
        nearest.into_iter().find(is_right).ok_or_else(|| {
            unavailable(format!(
                "it splits column `{}` between {:?} and {:?}, which this shap cannot do with \
                 background data, as it rounds thresholds to float32. Centre the column and fit \
                 again, or use shap 0.55 or later",
                model.schema().name(column),
                left.last().unwrap_or(&exact),
                right.first().unwrap_or(&exact),
            ))
        })
    }
}

/// A column that is split at such a threshold.
fn column_with(model: &Model, is_such: fn(f64) -> bool) -> Option<usize> {
    let of_split = |tree: &dyn AnyTree, split| {
        let (rule, tables) = tree.rule::<BinaryRule>(split)?;
        let threshold = rule.threshold(tables).filter(|&threshold| threshold < f64::INFINITY)?;
        is_such(threshold).then(|| rule.feature())
    };
    model.forest().trees().find_map(|tree| (0..tree.n_splits()).find_map(|at| of_split(tree, at)))
}

/// Whether it divides two numbers that round to one `f32`.
fn needs_doubles(threshold: f64) -> bool {
    threshold as f32 == threshold.next_up() as f32
}

/// Whether the values next to it can be other than short decimals, as those of a scaled column are.
fn is_far_from_decimals(threshold: f64) -> bool {
    let single = threshold as f32;
    [single.next_down(), single, single.next_up()].into_iter().all(|it| short_decimal(it).is_none())
}

/// The decimal of up to six digits that rounds to a number, if there is one.
fn short_decimal(single: f32) -> Option<f64> {
    format!("{single:.5e}").parse().ok().filter(|&decimal| decimal as f32 == single)
}
