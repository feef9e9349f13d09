//! What each column holds.

use boscage::data::{Quantity, Schema, Unseen};
use boscage::explain::spell_briefly;
use boscage::{Column, ColumnKind, Examples, Model};
use maud::{Markup, html};

use super::parts::{self, largest_first, level_counts, name};
use crate::axis::{Axis, extent};
use crate::colour::Colour;
use crate::plot::{Mark, Plot, histogram};
use crate::words::{count, counted, percent};

const MOST_COLUMNS: usize = 30;
const N_BARS: usize = 20;
const MOST_NAMED_LEVELS: usize = 3;

pub(super) fn section(
    model: &Model,
    examples: &Examples<'_>,
    ranking: &[usize],
    unseen: &[Unseen],
) -> Markup {
    let (schema, present) = (model.schema(), examples.present_rows());
    let in_order = Vec::from_iter(0..schema.n_columns());
    let (ranking, order) =
        if ranking.is_empty() { (&in_order[..], "") } else { (ranking, ", by importance,") };
    let target = examples.targets()[0].to_column().select(&present);
    let guide = html! {
        "The target and " @if ranking.len() > MOST_COLUMNS { "the first " (MOST_COLUMNS) " of " }
        "the " (counted(ranking.len(), "column")) (order) " in this table's "
        (counted(present.len(), "row")) "."
    };
    let table = html! {
        div.scroll { table.list {
            thead { tr { th { "Column" } th { "Kind" } th.number { "Missing" } th { "Spread" } th { "Values" } } }
            (line(html! { (name(&examples.targets()[0].output().name)) " " small { "target" } }, &target, &Quantity::Plain, None))
            @for &column in ranking.iter().take(MOST_COLUMNS) {
                @let cells = examples.table().column(column).select(&present);
                @let heading = html! {
                    (name(&schema.name(column)))
                    @if schema.meaning(column).hides_rare { " " small { "values that occur once count as missing" } }
                };
                @if schema.words(column).is_empty() {
                    (line(heading, &cells, &schema.meaning(column).quantity, unseen.iter().find(|found| found.column == column)))
                } @else {
                    (words(schema, column, &cells))
                }
            }
        } }
    };
    parts::section("columns", "Columns", guide, table)
}

fn line(
    heading: Markup,
    column: &Column<'_>,
    quantity: &Quantity,
    unseen: Option<&Unseen>,
) -> Markup {
    let (kind, (chart, values)) = match column.kind() {
        ColumnKind::Numeric | ColumnKind::Time => {
            (column.kind().to_string(), numbers(column, quantity))
        }
        ColumnKind::Boolean => (column.kind().to_string(), levels(column)),
        ColumnKind::Categorical => {
            let n_levels =
                level_counts(&column.to_categories()).iter().filter(|&&n| n > 0.0).count();
            (counted(n_levels, "level"), levels(column))
        }
    };
    row(heading, column, &kind, (chart, values), unseen)
}

/// The line of a column of text, which shows only words that the model keeps.
fn words(schema: &Schema, column: usize, cells: &Column<'_>) -> Markup {
    const MOST_ROWS: usize = 10_000;
    let (texts, mut found) = (cells.to_categories(), Vec::new());
    for text in (0..cells.n_rows())
        .step_by(cells.n_rows() / MOST_ROWS + 1)
        .filter_map(|row| texts.level(row))
    {
        schema
            .find_words(column, text, |feature| found.extend(schema.word(feature).map(|it| it.1)));
    }
    let kind = counted(schema.words(column).len(), "word");
    row(name(&schema.name(column)), cells, &kind, levels(&found.into()), None)
}

fn row(
    heading: Markup,
    column: &Column<'_>,
    kind: &str,
    (chart, values): (Plot, Markup),
    unseen: Option<&Unseen>,
) -> Markup {
    let n_missing = column.n_missing();
    html! {
        tr {
            th scope="row" { (heading) }
            td { div.clip { (kind) } }
            td.number {
                @if n_missing > 0 {
                    (count(n_missing)) " " small { "(" (percent(n_missing as f64 / column.n_rows() as f64)) ")" }
                }
            }
            td { (chart.svg(150, 22)) }
            td {
                div.clip { (values) }
                @if let Some(Unseen { n_rows, example, .. }) = unseen {
                    div.clip { small {
                        "Read as missing in " (counted(*n_rows, "row")) ", for new levels such as " (name(example))
                    } }
                }
            }
        }
    }
}

/// A histogram, and the least, middle and greatest value.
fn numbers(column: &Column<'_>, quantity: &Quantity) -> (Plot, Markup) {
    let values = column.to_numbers();
    let (low, high) = extent(values.iter().copied());
    let x = Axis::bare(low, if high > low { high } else { low + low.abs() + 1.0 });
    let marks = histogram(values.iter().map(|&value| (value, 1.0)), &x, N_BARS);
    let mut rows: Vec<usize> = (0..values.len()).filter(|&row| !values[row].is_nan()).collect();
    let last = rows.len().checked_sub(1);
    let mut nth = |rank: usize| {
        let (_, &mut row, _) =
            rows.select_nth_unstable_by(rank, |&a, &b| values[a].total_cmp(&values[b]));
        spell_briefly(column, quantity, row)
    };
    let words = html! {
        @if let Some(last) = last { (nth(0)) " to " (nth(last)) ", median " (nth(last / 2)) }
    };
    (Plot { x, y: Axis::bare(0.0, 1.0), marks }, words)
}

/// The sizes of the commonest levels, and the names of a few.
fn levels(column: &Column<'_>) -> (Plot, Markup) {
    let categories = column.to_categories();
    let counts = level_counts(&categories);
    let mut common = largest_first(&counts);
    common.retain(|&level| counts[level] > 0.0);
    let bar = |(at, &level): (usize, &usize)| {
        let top = (counts[level] / counts[common[0]]).max(0.02);
        Mark::Bar((at as f64 + 0.1, top), (at as f64 + 0.9, 0.0), Colour::GREY)
    };
    let marks = common.iter().take(N_BARS).enumerate().map(bar).collect();
    let words = html! {
        @for (at, &level) in common.iter().take(MOST_NAMED_LEVELS).enumerate() {
            @if at > 0 { ", " }
            (name(&categories.levels()[level])) " " small { "(" (percent(counts[level] / column.n_rows() as f64)) ")" }
        }
        @if common.len() > MOST_NAMED_LEVELS { ", …" }
    };
    let x = Axis::bare(0.0, common.len().clamp(N_BARS / 2, N_BARS) as f64);
    (Plot { x, y: Axis::bare(0.0, 1.0), marks }, words)
}
