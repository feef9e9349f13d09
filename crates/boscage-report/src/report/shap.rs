//! The SHAP values of a sample of rows, as a swarm of dots for each column.

use boscage::ndarray::{Array2, Axis as Along};
use boscage::{
    Column, ColumnKind, Ensemble, Error, Examples, Model, Runner, Subject, Table, with_forest,
};
use maud::{Markup, html};

use super::parts::{self, key, labelled, largest_first, level_counts, name};
use super::rows;
use crate::axis::Axis;
use crate::colour::Colour;
use crate::plot::{Mark, Plot};

const MOST_COLUMNS: usize = 12;
const MOST_LEVELS: usize = 3;
const LOW: Colour = Colour::BLUE;
const HIGH: Colour = Colour::SERIES[5];

pub(super) struct Summary {
    sample: Table<'static>,
    /// The number of rows that it was drawn from.
    n_rows: usize,
    /// For each row of the sample, and each column.
    values: Array2<f64>,
}

impl Summary {
    /// Of two classes the second is explained, and of more each row's likeliest.
    pub(super) fn new(
        model: &Model,
        examples: &Examples<'_>,
        runner: &Runner,
    ) -> Result<Self, Error> {
        /// The time goes as rows times leaves, and the memory as rows times columns.
        const MOST_ROW_LEAVES: usize = 500_000_000;
        const MOST_CELLS: usize = 5_000_000;
        let n_leaves: usize = with_forest!(model.trees(), forest => {
            forest.members().iter().map(|tree| tree.n_leaves()).sum()
        });
        let affordable =
            (MOST_ROW_LEAVES / n_leaves).min(MOST_CELLS / model.schema().n_columns().max(1));
        let present = rows::present(examples);
        let n_rows = present.len();
        let sample = examples.table().select(&rows::sample(present, affordable.clamp(64, 250)));
        let class = (model.outputs()[0].classes.len() == 2).then_some(1);
        let values = model.explain(&sample, Subject { output: 0, class }, runner)?.values;
        Ok(Self { sample, n_rows, values })
    }

    /// The columns, by the mean size of their values.
    pub(super) fn ranking(&self) -> Vec<usize> {
        largest_first(&self.values.abs().sum_axis(Along(0)).to_vec())
    }

    pub(super) fn section(&self, model: &Model) -> Markup {
        let columns: Vec<_> = self.ranking().into_iter().take(MOST_COLUMNS).collect();
        if columns.is_empty() {
            return html! {};
        }
        let values = columns.iter().flat_map(|&column| self.values.column(column));
        let x = Axis::around(values.copied().chain([0.0]), 9);
        let mut marks = vec![Mark::Guide((0.0, -0.5), (0.0, columns.len() as f64 - 0.5))];
        let (mut labels, mut legends) = (Vec::new(), Vec::new());
        for (row, &column) in columns.iter().enumerate() {
            let (values, cells) = (self.values.column(column).to_vec(), self.sample.column(column));
            let (colours, legend) = match cells.kind() {
                ColumnKind::Numeric | ColumnKind::Time => by_rank(&cells),
                _ => by_level(&cells),
            };
            let dots = values.iter().zip(swarm(&values, &x)).zip(colours);
            marks.extend(dots.map(|((&value, offset), colour)| {
                Mark::Speck((value, row as f64 + offset), colour)
            }));
            labels.push(name(&model.schema().name(column)));
            legends.push(legend);
        }
        let guide = html! {
            "Each dot is a row, coloured by its value, and placed by how far that value raises or lowers "
            @match &model.outputs()[0].classes[..] {
                [] => "its prediction",
                [_, second] => { "its probability of " (name(second)) }
                _ => "the probability of its predicted class",
            }
            ". Grey is a missing value or another level. These are the exact SHAP values of "
            (rows::some_of(self.sample.n_rows(), self.n_rows)) ", for the columns that move them most."
        };
        let chart = labelled(&labels, Plot::rows(x, columns.len(), marks, 540), &legends);
        parts::section("shap", "What moves each prediction (SHAP)", guide, chart)
    }
}

/// How far above or below its line each dot lies: dots of about one value pile up on both sides.
fn swarm(values: &[f64], x: &Axis) -> Vec<f64> {
    const N_PILES: usize = 120;
    let mut heights = [0_u32; N_PILES];
    let step = |value: &f64| {
        let pile = ((value - x.low) / (x.high - x.low) * N_PILES as f64) as usize;
        let height = &mut heights[pile.min(N_PILES - 1)];
        *height += 1;
        f64::from(*height / 2) * if height.is_multiple_of(2) { 1.0 } else { -1.0 }
    };
    let steps: Vec<f64> = values.iter().map(step).collect();
    let spacing = (0.36 / steps.iter().copied().fold(0.0, f64::max)).min(0.08);
    steps.iter().map(|step| step * spacing).collect()
}

/// The colour of each row, from the lowest value to the highest, and their legend.
fn by_rank(column: &Column<'_>) -> (Vec<Colour>, Markup) {
    let values = column.to_numbers();
    let mut distinct: Vec<f64> = values.iter().copied().filter(|value| !value.is_nan()).collect();
    distinct.sort_by(f64::total_cmp);
    distinct.dedup();
    let colour = |value: &f64| {
        let rank = distinct.partition_point(|lower| lower < value) as f64;
        if value.is_nan() {
            Colour::GREY
        } else {
            LOW.towards(HIGH, rank / (distinct.len().max(2) - 1) as f64)
        }
    };
    let ramp = format!("background:linear-gradient(90deg,{LOW},{HIGH})");
    let [low, high] =
        if column.kind() == ColumnKind::Time { ["early", "late"] } else { ["low", "high"] };
    (values.iter().map(colour).collect(), html! { (low) i.ramp style=(ramp) {} (high) })
}

/// The colour of each row, if it has one of the commonest levels, and their legend.
fn by_level(column: &Column<'_>) -> (Vec<Colour>, Markup) {
    let categories = column.to_categories();
    let counts = level_counts(&categories);
    let common = largest_first(&counts).into_iter().take(MOST_LEVELS);
    let common: Vec<_> = common.filter(|&level| counts[level] > 1.0).collect();
    let colour = |&code: &u32| {
        common.iter().position(|&level| level == code as usize).map_or(Colour::GREY, Colour::series)
    };
    let legend = html! {
        @for (number, &level) in common.iter().enumerate() {
            (key(Colour::series(number), name(&categories.levels()[level])))
        }
    };
    (categories.codes().iter().map(colour).collect(), legend)
}
