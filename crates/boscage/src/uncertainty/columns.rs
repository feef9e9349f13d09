//! Quantiles, intervals and label sets as named columns.

use boscage_cpu::Runner;
use boscage_data::{Categories, Column, ColumnKind, Table};
use ndarray::{ArrayView1, ArrayView2, s};

use crate::error::Error;
use crate::examples::Task;
use crate::model::{Model, Predictions};

/// What to write beside each prediction.
#[derive(Clone, Copy, Debug, Default)]
pub struct Uncertainty<'a> {
    /// Each gives a column, such as `quantile_0.1`.
    pub quantiles: &'a [f64],
    /// A coverage. It gives the columns `low` and `high` for numbers, or `set` for classes.
    pub interval: Option<f64>,
}

impl Uncertainty<'_> {
    /// Says why a model cannot give these.
    pub fn check(&self, model: &Model) -> Result<(), Error> {
        if !self.quantiles.is_empty() {
            model.forest_for_quantiles(self.quantiles)?;
        }
        let mut sorted = self.quantiles.to_vec();
        sorted.sort_by(f64::total_cmp);
        if let Some(pair) = sorted.windows(2).find(|pair| pair[0] == pair[1]) {
            let twice = format!("{} twice", pair[0]);
            return Err(boscage_split::Error::setting("quantiles", twice, "each once").into());
        }
        self.interval.map_or(Ok(()), |coverage| model.check_coverage("interval", coverage))
    }

    /// The columns for the rows of `table`, whose `predictions` these are. Of several outputs, each
    /// puts its name after the first word.
    ///
    /// A set is its labels with `|` between them, and with `\` before any `|` or `\` in a label.
    pub fn columns(
        &self,
        predictions: &Predictions<'_>,
        table: &Table<'_>,
        runner: &Runner,
    ) -> Result<Vec<(String, Column<'static>)>, Error> {
        let (model, mut columns) = (predictions.model, Vec::new());
        let outputs = model.outputs();
        let name = |word: &str, output: usize| match outputs {
            [_] => word.to_string(),
            _ => format!("{word}_{}", outputs[output].name),
        };
        let numbers = |values: ArrayView1<'_, f64>, output: usize| match outputs[output].kind {
            ColumnKind::Time => Column::Time(values.to_vec()),
            _ => values.to_vec().into(),
        };
        if !self.quantiles.is_empty() {
            let found = model.predict_quantiles(table, self.quantiles, runner)?;
            for (output, at) in ndarray::indices((outputs.len(), self.quantiles.len())) {
                let name = format!("{}_{}", name("quantile", output), self.quantiles[at]);
                columns.push((name, numbers(found.slice(s![.., output, at]), output)));
            }
        }
        match (self.interval, model.task()) {
            (None, _) => {}
            (Some(coverage), Task::Regression) => {
                let ends = model.predict_interval(table, coverage, runner)?;
                for (output, end) in ndarray::indices((outputs.len(), 2)) {
                    let column = numbers(ends.slice(s![.., output, end]), output);
                    columns.push((name(["low", "high"][end], output), column));
                }
            }
            (Some(coverage), Task::Classification) => {
                let sets = predictions.sets(coverage)?;
                for (output, classes) in model.form().class_ranges().enumerate() {
                    let column = spelled(sets.slice(s![.., classes]), &outputs[output].classes);
                    columns.push((name("set", output), column));
                }
            }
        }
        Ok(columns)
    }
}

fn spelled(sets: ArrayView2<'_, bool>, labels: &[String]) -> Column<'static> {
    let spell = |set: &ArrayView1<'_, bool>| {
        let labels = labels.iter().zip(set).filter(|(_, is_in)| **is_in);
        let labels = labels.map(|(label, _)| label.replace('\\', r"\\").replace('|', r"\|"));
        labels.collect::<Vec<_>>().join("|")
    };
    Categories::from_keys(sets.rows().into_iter().map(Some), spell).into()
}
