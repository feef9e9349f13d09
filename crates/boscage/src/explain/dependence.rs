//! How a model's mean prediction depends on one column.

use boscage_cpu::Runner;
use boscage_data::{Categories, Column, ColumnKind, Inputs, Meaning, Table, check_weights};
use boscage_sample::Rng;
use ndarray::Array2;

use crate::error::Error;
use crate::model::Model;

impl Model {
    /// The most rows that [`partial_dependence`](Self::partial_dependence) takes the mean of. Its
    /// standard error is then a hundredth of the spread of the rows' predictions.
    pub const DEPENDENCE_ROWS: usize = 10_000;

    /// For each value of the `grid`, the mean prediction of the table's rows if they all had that
    /// value in the model's `column`. It is laid out as [`Predictions::values`](crate::Predictions).
    /// Of a table with over [`DEPENDENCE_ROWS`](Self::DEPENDENCE_ROWS), that many are drawn.
    ///
    /// A level that training never saw is missing, as it is in a prediction. Times are on the clock
    /// of the model's zone, and durations are seconds.
    pub fn partial_dependence(
        &self,
        table: &Table<'_>,
        column: usize,
        grid: &Column<'_>,
        weights: Option<&[f64]>,
        runner: &Runner,
    ) -> Result<Array2<f64>, Error> {
        self.partial_dependence_within(Self::DEPENDENCE_ROWS, table, column, grid, weights, runner)
    }

    /// As [`partial_dependence`](Self::partial_dependence), on at most `max_rows`. A larger table
    /// always gives the same sample, in proportion to any weights.
    pub fn partial_dependence_within(
        &self,
        max_rows: usize,
        table: &Table<'_>,
        column: usize,
        grid: &Column<'_>,
        weights: Option<&[f64]>,
        runner: &Runner,
    ) -> Result<Array2<f64>, Error> {
        self.check_column(column)?;
        if max_rows == 0 {
            return Err(boscage_split::Error::setting("max_rows", max_rows, "at least 1").into());
        }
        weights.map(|weights| check_weights(weights, table.n_rows())).transpose()?;
        let sample = (table.n_rows() > max_rows).then(|| {
            let (rows, weights) = sample(table.n_rows(), weights, max_rows);
            (table.select(&rows), weights)
        });
        let (table, weights) = match &sample {
            Some((table, weights)) => (table.borrowed(), Some(&weights[..])),
            None => (table.borrowed(), weights),
        };
        let inputs = Inputs::new(self.schema(), &table)?;
        let grid = Inputs::values_of(self.schema(), column, grid, Meaning::plain())?;
        let predict: boscage_explain::Predict<'_> = &|sums| self.predictions_of(sums);
        let is_plain =
            self.link() == boscage_ensemble::Link::Identity && self.calibration().is_none();
        Ok(self.forest.partial_dependence(
            (!is_plain).then_some(predict),
            &inputs,
            column,
            &grid,
            weights,
            runner,
        )?)
    }

    /// A grid for the model's `column`: the values that the table has in it, if they are fewer than
    /// `n_points`. Otherwise there are `n_points` of them:
    ///
    /// - numbers, evenly spaced from the 5th to the 95th percentile;
    /// - times that occur, from the first to the last, since others may fall on a weekday or at an
    ///   hour that never does;
    /// - the commonest levels.
    ///
    /// A missing value comes last, if the table has one.
    pub fn dependence_grid(
        &self,
        table: &Table<'_>,
        column: usize,
        n_points: usize,
    ) -> Result<Column<'static>, Error> {
        if n_points < 2 {
            return Err(boscage_split::Error::setting("n_points", n_points, "at least 2").into());
        }
        self.check_column(column)?;
        let position = self.positions_in(table)?[column];
        let cells = table.column(position);
        let mut values = Inputs::values_of(self.schema(), column, &cells, table.meaning(position))?;
        let missing = values.iter().any(|value| value.is_nan()).then_some(f64::NAN);
        values.retain(|value| value.is_finite());
        values.sort_unstable_by(f64::total_cmp);
        let runs = values.chunk_by(|a, b| a == b).map(|run| (run[0], run.len()));
        let (mut distinct, kind): (Vec<_>, _) = (runs.collect(), self.schema().kind(column));
        let mut points: Vec<f64> = match kind {
            ColumnKind::Numeric if distinct.len() >= n_points => spaced(&values, n_points),
            ColumnKind::Time if distinct.len() > n_points => {
                let nth = |point: usize| distinct[point * (distinct.len() - 1) / (n_points - 1)].0;
                (0..n_points).map(nth).collect()
            }
            _ => {
                distinct.sort_by_key(|&(_, n_rows)| std::cmp::Reverse(n_rows));
                distinct.iter().take(n_points).map(|&(value, _)| value).collect()
            }
        };
        points.sort_unstable_by(f64::total_cmp);
        points.extend(missing);
        let present = points.iter().map(|point| (!point.is_nan()).then_some(*point as usize));
        Ok(match (kind, &*cells) {
            (ColumnKind::Categorical, _) => {
                let levels = self.schema().levels(column);
                Categories::from_keys(present, |&level| levels[level].clone()).into()
            }
            (ColumnKind::Time, _) => Column::Time(points),
            (_, Column::Boolean(_)) => Column::Boolean(present.map(|p| Some(p? == 1)).collect()),
            (_, Column::F32(_)) => Vec::from_iter(points.iter().map(|&p| p as f32)).into(),
            _ => points.into(),
        })
    }

    fn check_column(&self, column: usize) -> Result<(), Error> {
        let n_columns = self.schema().n_columns();
        if column >= n_columns {
            let expected = format!("below {n_columns}");
            return Err(boscage_split::Error::setting("column", column, expected).into());
        }
        Ok(())
    }
}

/// At most `n` rows, and weights that make them stand for all. The total weight is cut into `n` equal
/// strata, and a row is drawn from each; unless there are no more rows with weight than that.
fn sample(n_rows: usize, weights: Option<&[f64]>, n: usize) -> (Vec<usize>, Vec<f64>) {
    let weight = |row: usize| weights.map_or(1.0, |weights| weights[row]);
    let present = (0..n_rows).filter(|&row| weight(row) > 0.0);
    if present.clone().nth(n).is_none() {
        return present.map(|row| (row, weight(row))).unzip();
    }
    let (total, mut rng, mut reached) = ((0..n_rows).map(weight).sum::<f64>(), Rng::new(0), 0.0);
    let mut draws = (0..n).map(|stratum| (stratum as f64 + rng.unit()) / n as f64).peekable();
    let times_drawn = |row: usize| {
        reached += weight(row);
        let times = std::iter::from_fn(|| draws.next_if(|&share| share <= reached / total)).count();
        (times > 0).then_some((row, times as f64))
    };
    present.filter_map(times_drawn).unzip()
}

/// Evenly spaced numbers over the middle of some sorted ones, or over all if the middle is one value.
fn spaced(sorted: &[f64], n_points: usize) -> Vec<f64> {
    let between = |low: f64, high: f64, share: f64| match low == high {
        true => low,
        false => low * (1.0 - share) + high * share,
    };
    let percentile = |share: f64| {
        let at = share * (sorted.len() - 1) as f64;
        between(sorted[at as usize], sorted[at.ceil() as usize], at.fract())
    };
    let middle = Some([0.05, 0.95].map(percentile)).filter(|[low, high]| low < high);
    let [low, high] = middle.unwrap_or([0.0, 1.0].map(percentile));
    (0..n_points).map(|point| between(low, high, point as f64 / (n_points - 1) as f64)).collect()
}
