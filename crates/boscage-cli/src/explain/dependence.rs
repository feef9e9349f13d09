//! The mean prediction along the values of each column.

use boscage::data::{Inputs, Quantity};
use boscage::model::spell_cell;
use boscage::ndarray::{Array2, Axis};
use boscage::{Column, ColumnKind, Model, Subject, Table};
use boscage_io::Batch;
use clap::Args;
use serde_json::{Map, Value, json};

use super::{Explain, bar, find};
use crate::args::labelled::read_whole;
use crate::failure::{Failure, Result};
use crate::files::Opened;
use crate::progress::Progress;
use crate::report::{self, Grid, Report, words};

/// Without `--columns`, a wider table gets only so many.
const MOST_COLUMNS: usize = 20;
const MOST_CLASSES_SHOWN: usize = 8;

#[derive(Args)]
#[group(id = "dependence")]
#[command(next_help_heading = "Partial dependence")]
pub(super) struct Options {
    /// The columns to vary [default: all, or the 20 that the trees gained most from]
    #[arg(long, value_name = "A,B", value_delimiter = ',')]
    pub(super) columns: Vec<String>,

    /// The most values of a column to try, besides a missing one [default: 20]
    #[arg(long, value_name = "N")]
    pub(super) points: Option<usize>,
}

struct Curve<'a> {
    name: &'a str,
    quantity: &'a Quantity,
    grid: Column<'static>,
    /// By point, and then by heading.
    means: Array2<f64>,
}

impl Explain {
    pub(super) fn dependence(&self, opened: &Opened, progress: Progress) -> Result {
        let model = &opened.model;
        let (places, headings) = chosen_places(model, self.subject(model, &progress)?)?;
        let columns = self.chosen_columns(opened, &progress)?;
        let request = self.labelled.features_and_weight(opened);
        let Batch { mut table, places: lines, .. } =
            read_whole(request, &self.source(), &self.reading, &progress)?;
        let in_file = |error| Failure::in_file(error, &self.source(), &lines);
        let weights = self.labelled.weights(opened, &mut table).map_err(in_file)?;
        let inputs = Inputs::new(model.schema(), &table).map_err(|error| in_file(error.into()))?;
        report::unseen(inputs.unseen(), model.schema()).for_each(|text| progress.note(text));

        let runner = progress.watch(self.reading.runner(), 1);
        let max_rows = self.max_rows.unwrap_or(Model::DEPENDENCE_ROWS);
        let curve = |column| {
            let grid =
                model.dependence_grid(&table, column, self.dependence.points.unwrap_or(20))?;
            let all = model.partial_dependence_within(
                max_rows,
                &table,
                column,
                &grid,
                weights.as_deref(),
                &runner,
            )?;
            let (name, quantity) =
                (&opened.names[column], &model.schema().meaning(column).quantity);
            Ok(Curve { name, quantity, grid, means: all.select(Axis(1), &places) })
        };
        let curves: Vec<_> =
            columns.into_iter().map(curve).collect::<Result<_, _>>().map_err(in_file)?;
        drop(progress);
        if self.is_table() {
            return self.writing.write(|write| {
                curves.iter().try_for_each(|curve| write(&curve.to_table(&headings)))
            });
        }

        let mut report = Report::new(self.json);
        report.field("method", json!("dependence"));
        report.field("rows", json!(table.n_rows()));
        report.field("max_rows", json!(max_rows));
        report.field("columns", curves.iter().map(|curve| curve.to_json(&headings)).collect());
        let mut rows = report::counted(table.n_rows(), "row");
        if table.n_rows() > max_rows {
            rows = format!("a sample of {} from {rows}", report::counted(max_rows, "row"));
        }
        report.paragraph(format!("The mean for {rows}, when all are given each value in turn"));
        if headings.len() > MOST_CLASSES_SHOWN {
            report
                .line("Only the first classes are shown; --class picks one, and --output has all.");
        }
        // One scale for all the bars, so that columns can be compared.
        let last = curves.iter().flat_map(|curve| curve.means.column(places.len() - 1));
        let range =
            last.fold([f64::MAX, f64::MIN], |[low, high], &mean| [low.min(mean), high.max(mean)]);
        curves
            .iter()
            .for_each(|curve| report.paragraph(curve.to_grid(&headings, range).to_string()));
        report.print()
    }

    fn chosen_columns(&self, opened: &Opened, progress: &Progress) -> Result<Vec<usize>> {
        let (asked, names) = (&self.dependence.columns, &opened.names);
        if !asked.is_empty() {
            return asked.iter().map(|name| find("--columns", name, names)).collect();
        }
        let mut columns = Vec::from_iter(
            (0..names.len()).filter(|&at| opened.model.schema().words(at).is_empty()),
        );
        if columns.len() > MOST_COLUMNS {
            let gains = opened.model.impurity_importance();
            columns.sort_by(|&a, &b| gains[b].total_cmp(&gains[a]));
            columns.truncate(MOST_COLUMNS);
            progress.note(format!(
                "these are the {MOST_COLUMNS} columns that the trees gained most from; --columns picks others"
            ));
        }
        Ok(columns)
    }
}

/// The numbers of a prediction that are asked for, and the heading of each.
fn chosen_places(model: &Model, subject: Subject) -> Result<(Vec<usize>, Vec<String>)> {
    let (first, classes) = (model.first_place(subject)?, &model.outputs()[subject.output].classes);
    if classes.is_empty() {
        return Ok((vec![first], vec![model.name_of_prediction()]));
    }
    let chosen = subject.class.map_or(0..classes.len(), |class| class..class + 1);
    Ok(chosen.map(|class| (first + class, format!("probability_{}", classes[class]))).unzip())
}

impl Curve<'_> {
    fn to_table(&self, headings: &[String]) -> Table<'static> {
        let points = 0..self.grid.n_rows();
        let spelled =
            |point| (!self.grid.number(point).is_nan()).then(|| spell_cell(&self.grid, point));
        let values = boscage::Categories::from_keys(points.clone().map(spelled), String::clone);
        let keys = [("column", vec![self.name; points.len()].into()), ("value", values.into())];
        let means = self.means.columns().into_iter().map(|means| means.to_vec().into());
        let columns = keys.into_iter().chain(headings.iter().map(String::as_str).zip(means));
        Table::from_columns(columns).expect("the names differ and the lengths agree")
    }

    fn to_json(&self, headings: &[String]) -> Value {
        let value = |point| match (self.grid.kind(), self.grid.number(point)) {
            (_, number) if number.is_nan() => Value::Null,
            (ColumnKind::Numeric, number) => json!(number),
            (ColumnKind::Boolean, number) => json!(number != 0.0),
            _ => json!(spell_cell(&self.grid, point)),
        };
        let mut object = Map::new();
        object.insert("name".into(), json!(self.name));
        object.insert("values".into(), (0..self.grid.n_rows()).map(value).collect());
        let means = self.means.columns().into_iter().map(|means| json!(means.to_vec()));
        object.extend(headings.iter().cloned().zip(means));
        object.into()
    }

    /// With a bar for the last heading, unless there are more than two.
    fn to_grid(&self, headings: &[String], [low, high]: [f64; 2]) -> Grid {
        let shown = headings.iter().take(MOST_CLASSES_SHOWN).map(String::as_str);
        let titles = [self.name].into_iter().chain(shown).chain([""]).map(words::name);
        let alignments = ["<><", "<>><"].get(headings.len() - 1).unwrap_or(&"<>");
        let mut grid = Grid::new(alignments, titles);
        let scale = if headings[0] == "prediction" { high - low } else { 0.5 };
        for (label, means) in self.labels().into_iter().zip(self.means.rows()) {
            let digits = |&mean| report::alike([scale, mean])[1].clone();
            let length = if headings.len() <= 2 { means[headings.len() - 1] - low } else { 0.0 };
            let means = means.iter().take(MOST_CLASSES_SHOWN).map(digits);
            grid.push([label].into_iter().chain(means).chain([bar(length, high - low)]));
        }
        grid
    }

    /// The points in words. Evenly spaced numbers have more digits than they need.
    fn labels(&self) -> Vec<String> {
        let numbers = self.grid.to_numbers();
        let spelled = Vec::from_iter((0..numbers.len()).map(|point| spell_cell(&self.grid, point)));
        let is_long =
            self.grid.kind() == ColumnKind::Numeric && spelled.iter().any(|text| text.len() > 10);
        let step = numbers.windows(2).map(|pair| pair[1] - pair[0]).fold(f64::INFINITY, f64::min);
        let label = |(text, &number): (&String, &f64)| match is_long && (step + number).is_finite()
        {
            true => report::alike([10.0 * step, number])[1].clone(),
            false => words::name(text),
        };
        let label =
            |point: (_, &f64)| self.quantity.spell(*point.1).unwrap_or_else(|| label(point));
        spelled.iter().zip(&numbers).map(label).collect()
    }
}
