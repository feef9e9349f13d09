//! Which classes are taken for which.

use boscage::Scores;
use boscage::metric::ConfusionCell;
use console::style;
use serde_json::{Value, json};

use super::grid::Grid;
use super::words::{self, amount, counted, percent};

/// Of more classes than this, only the [`WORST`] are listed.
const MOST_LISTED: usize = 30;
const WORST: usize = 10;

/// The cells that are not zero.
pub(super) fn to_json(scores: &Scores) -> impl Iterator<Item = Value> {
    scores.confusion.cells().map(|ConfusionCell { actual, predicted, weight }| {
        let [actual, predicted] = [actual, predicted].map(|class| &scores.classes[class as usize]);
        json!({ "actual": actual, "predicted": predicted, "weight": weight })
    })
}

/// The matrix if it fits in `width`, and otherwise a line for each class.
pub(super) fn describe(scores: &Scores, width: usize) -> String {
    let mut rows = rows(scores);
    if scores.classes.len() <= MOST_LISTED {
        let matrix = matrix(scores, &rows);
        return if matrix.width() <= width { matrix } else { list(scores, "Class", &rows) }
            .to_string();
    }
    let heading = format!("Most errors, of {}", counted(scores.classes.len(), "class"));
    rows.sort_by(|a, b| (b.total - b.right).total_cmp(&(a.total - a.right)));
    list(scores, &heading, &rows[..rows.len().min(WORST)]).to_string()
}

/// How the rows of one actual class were predicted.
struct Row {
    class: u32,
    total: f64,
    right: f64,
    commonest_mistake: Option<ConfusionCell>,
}

fn rows(scores: &Scores) -> Vec<Row> {
    let cells: Vec<_> = scores.confusion.cells().collect();
    let row = |cells: &[ConfusionCell]| {
        let class = cells[0].actual;
        let mistakes = cells.iter().rev().copied().filter(|cell| cell.predicted != class);
        Row {
            class,
            total: cells.iter().map(|cell| cell.weight).sum(),
            right: scores.confusion.get(class, class),
            commonest_mistake: mistakes.max_by(|a, b| a.weight.total_cmp(&b.weight)),
        }
    };
    cells.chunk_by(|a, b| a.actual == b.actual).map(row).collect()
}

fn matrix(scores: &Scores, rows: &[Row]) -> Grid {
    let labels = scores.classes.iter().map(|label| words::name(label));
    let heading = ["Actual \\ predicted".into()].into_iter().chain(labels).chain(["right".into()]);
    let mut grid = Grid::new("<>", heading);
    for row in rows {
        let cells = (0..scores.classes.len() as u32).map(|predicted| {
            match scores.confusion.get(row.class, predicted) {
                0.0 => style("·".to_owned()).dim(),
                right if predicted == row.class => style(amount(right)).bold(),
                wrong => style(amount(wrong)),
            }
            .to_string()
        });
        let right = percent(row.right / row.total);
        grid.push([label(scores, row.class)].into_iter().chain(cells).chain([right]));
    }
    grid
}

fn list(scores: &Scores, heading: &str, rows: &[Row]) -> Grid {
    let mut grid = Grid::new("<>><", [heading, "total", "right", "most often taken for"]);
    for row in rows {
        let mistake = row.commonest_mistake.map_or(String::new(), |cell| {
            format!("{} ({})", label(scores, cell.predicted), amount(cell.weight))
        });
        let right = percent(row.right / row.total);
        grid.push([label(scores, row.class), amount(row.total), right, mistake]);
    }
    grid
}

fn label(scores: &Scores, class: u32) -> String {
    words::name(scores.classes.get(class as usize).map_or("?", String::as_str))
}
