//! How the prediction moves with each of the most important columns.

use boscage::data::Quantity;
use boscage::model::spell_cell;
use boscage::ndarray::Array2;
use boscage::{Column, ColumnKind, Error, Examples, Model, Runner};
use maud::{Markup, html};

use super::parts::{self, THIRD, figure, key, labelled, largest_first, name};
use super::rows;
use crate::axis::{Axis, extent};
use crate::colour::Colour;
use crate::plot::{Mark, Plot};
use crate::words::{alike, counted, percent};

const MOST_COLUMNS: usize = 6;
const MOST_ROWS: usize = 1000;
const MOST_CLASSES: usize = 4;
const N_POINTS: usize = 30;
const MOST_LEVELS: usize = 8;
const HEIGHT: u32 = 200;

/// The mean prediction at each of some values of one column.
struct Dependence {
    column: usize,
    grid: Column<'static>,
    /// A row for each value, and a column for each class.
    means: Array2<f64>,
    /// The classes that are drawn.
    places: Vec<usize>,
}

pub(super) fn section(
    model: &Model,
    examples: &Examples<'_>,
    ranking: &[usize],
    positive: Option<usize>,
    runner: &Runner,
) -> Result<Markup, Error> {
    let present = examples.present_rows();
    let (n_rows, sample) = (present.len(), rows::sample(present, MOST_ROWS));
    let weights: Vec<f64> = sample.iter().map(|&row| examples.weight(row)).collect();
    let table = examples.table().select(&sample);
    let mut all = Vec::new();
    for &column in
        ranking.iter().filter(|&&at| model.schema().words(at).is_empty()).take(MOST_COLUMNS)
    {
        let is_category = model.schema().kind(column) == ColumnKind::Categorical;
        let grid = model.dependence_grid(
            &table,
            column,
            if is_category { MOST_LEVELS } else { N_POINTS },
        )?;
        let means = model.partial_dependence(&table, column, &grid, Some(&weights), runner)?;
        all.push(Dependence { column, grid, places: Vec::new(), means });
    }
    let places = positive.map_or_else(|| most_moved(&all), |class| vec![class]);
    all.iter_mut().for_each(|one| one.places.clone_from(&places));
    if all.is_empty() {
        return Ok(html! {});
    }
    let output = &model.outputs()[0];
    let means =
        all.iter().flat_map(|one| one.places.iter().flat_map(|&place| one.means.column(place)));
    let scale = |n_ticks| match output.classes.len() {
        0 => Axis::of_kind(output.kind, means.clone().copied(), n_ticks),
        _ => Axis::around(means.clone().copied(), n_ticks).in_percent(),
    };
    let guide = html! {
        "The mean "
        @match (output.classes.len(), positive) {
            (0, _) => "prediction",
            (_, Some(class)) => { "probability " (parts::that_class(output, class)) }
            (..=MOST_CLASSES, _) => "probability of each class",
            _ => "probability of the classes that move most",
        }
        " if every row had one value of a column and kept its others, over "
        (crate::words::some_of(sample.len(), n_rows)) ". All charts have one scale. They show what the model does, \
         which need not be cause and effect."
    };
    let charts = html! { div.thirds { @for one in &all { (one.figure(model, &scale)) } } };
    Ok(parts::section("dependence", "How the prediction depends on each column", guide, charts))
}

/// Every chart has the same classes, so that each keeps its colour.
fn most_moved(all: &[Dependence]) -> Vec<usize> {
    let moved = |place: usize| {
        let extents = all.iter().map(|one| extent(one.means.column(place).iter().copied()));
        extents.map(|(low, high)| high - low).sum()
    };
    let width = all.first().map_or(0, |one| one.means.ncols());
    let mut places = largest_first(&Vec::from_iter((0..width).map(moved)));
    places.truncate(MOST_CLASSES);
    places.sort_unstable();
    places
}

impl Dependence {
    fn series(&self) -> impl Iterator<Item = (usize, Colour)> {
        self.places.iter().enumerate().map(|(number, &place)| (place, Colour::series(number)))
    }

    fn figure(&self, model: &Model, scale: &dyn Fn(u8) -> Axis) -> Markup {
        let (schema, classes) = (model.schema(), &model.outputs()[0].classes);
        let is_line = matches!(self.grid.kind(), ColumnKind::Numeric | ColumnKind::Time);
        let quantity = &schema.meaning(self.column).quantity;
        let chart = if is_line { self.lines(quantity, scale(6)) } else { self.dots(scale(4)) };
        let missing = (0..self.grid.n_rows()).find(|&point| self.grid.number(point).is_nan());
        let n_levels = schema.levels(self.column).len();
        let note = html! {
            @if self.places.len() > 1 {
                @for (place, colour) in self.series() { (key(colour, name(&classes[place]))) }
            } @else if let (Some(point), true) = (missing, is_line) {
                @let mean = self.means[[point, self.places[0]]];
                "If it is missing: " @if classes.is_empty() { (alike([mean])[0]) } @else { (percent(mean)) } ". "
            }
            @if n_levels > MOST_LEVELS { "The commonest of " (counted(n_levels, "level")) "." }
        };
        figure(html! { div.clip { (name(&schema.name(self.column))) } }, chart, note)
    }

    fn lines(&self, quantity: &Quantity, y: Axis) -> Markup {
        const MOST_DOTTED: usize = 12;
        let (values, mut marks) = (self.grid.to_numbers(), Vec::new());
        for (place, colour) in self.series() {
            let points = values.iter().copied().zip(self.means.column(place).to_vec());
            let points: Vec<_> = points.filter(|(value, _)| value.is_finite()).collect();
            let dotted = points.iter().filter(|_| points.len() <= MOST_DOTTED);
            marks.extend(dotted.map(|&at| Mark::Dot(at, 3.3, colour)));
            marks.push(Mark::Line(points, colour));
        }
        // Whole numbers get no ticks between them.
        let (low, high) = extent(values.iter().copied());
        let are_whole = values.iter().all(|value| value.is_nan() || value.fract() == 0.0);
        let n_ticks = if are_whole { (high - low + 1.0).min(6.0) as u8 } else { 6 };
        let x = match quantity {
            Quantity::Duration | Quantity::TimeOfDay => {
                Axis::of_kind(ColumnKind::Time, values, n_ticks).spelled(quantity)
            }
            _ => Axis::of_kind(self.grid.kind(), values, n_ticks),
        };
        Plot { x, y, marks }.svg(THIRD, HEIGHT)
    }

    fn dots(&self, x: Axis) -> Markup {
        let order = match self.places[..] {
            [place] => largest_first(&self.means.column(place).to_vec()),
            _ => (0..self.grid.n_rows()).collect(),
        };
        let row_height = (HEIGHT - Plot::LABELS) / order.len().max(1) as u32;
        let (mut marks, hair) = (Vec::new(), 0.5 / f64::from(row_height));
        for (row, &point) in order.iter().enumerate() {
            let y = row as f64;
            marks.push(Mark::Bar((x.low, y - hair), (x.high, y + hair), Colour::RULE));
            marks
                .extend(self.series().map(|(place, colour)| {
                    Mark::Dot((self.means[[point, place]], y), 4.5, colour)
                }));
        }
        let labels: Vec<_> =
            order.iter().map(|&point| name(&spell_cell(&self.grid, point))).collect();
        labelled(&labels, &[], x, marks, (192, row_height))
    }
}
