//! The SHAP values of a sample of rows, as a swarm of dots for each column.

use boscage::ndarray::{Array2, Axis as Along};
use boscage::{Column, ColumnKind, Error, Examples, Model, Runner, Subject, Table};
use maud::{Markup, html};

use super::parts::{self, key, labelled, largest_first, level_counts, name};
use super::rows;
use crate::axis::Axis;
use crate::colour::Colour;
use crate::plot::Mark;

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
    positive: Option<usize>,
    /// The class that each row's values are for, if there is no positive one.
    classes: Option<Column<'static>>,
}

impl Summary {
    /// The `positive` class is explained, or else each row's likeliest.
    pub(super) fn new(
        model: &Model,
        examples: &Examples<'_>,
        positive: Option<usize>,
        runner: &Runner,
    ) -> Result<Self, Error> {
        /// The time goes as rows times leaves, and the memory as rows times columns.
        const MOST_ROW_LEAVES: usize = 500_000_000;
        const MOST_CELLS: usize = 5_000_000;
        let n_leaves = model.forest().trees().map(|tree| tree.n_leaves()).sum::<usize>().max(1);
        let affordable =
            (MOST_ROW_LEAVES / n_leaves).min(MOST_CELLS / model.schema().n_columns().max(1));
        let present = examples.present_rows();
        let n_rows = present.len();
        let sample = examples.table().select(&rows::sample(present, affordable.clamp(64, 250)));
        let n_classes = model.outputs()[0].classes.len();
        let subject = Subject { output: 0, class: positive };
        let explanation = model.explain(&sample, subject, runner)?;
        let classes = (0..sample.n_rows()).filter_map(|row| explanation.class(row));
        let classes = (n_classes > 0 && positive.is_none()).then(|| Vec::from_iter(classes).into());
        let values = explanation.values;
        Ok(Self { sample, n_rows, values, positive, classes })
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
        // Where rows are explained for different classes, a high value has no one direction.
        let by_class =
            self.classes.as_ref().map(|classes| by_level(classes, Colour::SERIES.len(), 0.0));
        let (mut labels, mut legends) = (Vec::new(), Vec::new());
        for (row, &column) in columns.iter().enumerate() {
            let (values, cells) = (self.values.column(column).to_vec(), self.sample.column(column));
            let (colours, legend) = match (&by_class, cells.kind()) {
                (Some((colours, _)), _) => (colours.clone(), html! {}),
                _ if !model.schema().words(column).is_empty() => {
                    (vec![Colour::GREY; values.len()], html! { "text" })
                }
                (_, ColumnKind::Numeric | ColumnKind::Time) => by_rank(&cells),
                _ => by_level(&cells, MOST_LEVELS, 0.05),
            };
            let dots = values.iter().zip(swarm(&values, &x)).zip(colours);
            marks.extend(dots.map(|((&value, offset), colour)| {
                Mark::Speck((value, row as f64 + offset), colour)
            }));
            labels.push(name(&model.schema().name(column)));
            legends.push(legend);
        }
        let guide = html! {
            "Each dot is a row, placed by how far its value in the column raises or lowers "
            @match (self.positive, &self.classes) {
                (None, None) => "its prediction",
                (Some(class), _) => { "the probability " (parts::that_class(&model.outputs()[0], class)) }
                _ => "the probability of its predicted class",
            }
            @if let Some(scale) = model.scale() { ", as its " (scale) }
            @if by_class.is_some() { ". Its colour is that class, or grey for a rare one" }
            @else { ". Its colour is that value, or grey if it is missing or rare" }
            ". These are the exact SHAP values of "
            (crate::words::some_of(self.sample.n_rows(), self.n_rows)) ", for the columns that move them most."
        };
        let chart = labelled(&labels, &legends, x, marks, (500, 32));
        let chart =
            html! { (chart) @if let Some((_, legend)) = by_class { p.legend { (legend) } } };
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

/// The colour of each row, if it has one of the `most` commonest levels, and their legend. A level
/// with less than `least_share` of the rows gets none.
fn by_level(column: &Column<'_>, most: usize, least_share: f64) -> (Vec<Colour>, Markup) {
    let categories = column.to_categories();
    let counts = level_counts(&categories);
    let common = largest_first(&counts).into_iter().take(most);
    let least = least_share * column.n_rows() as f64;
    let mut common: Vec<_> = common.filter(|&level| counts[level] > least).collect();
    common.sort_by_key(|&level| &categories.levels()[level]);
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
