//! Seeded tables with every kind of column.

use boscage::sample::Rng;
use boscage::{Categories, Column, Examples, Table, Targets, Task};

#[derive(Clone, Debug)]
pub(crate) struct RandomTable {
    pub(crate) seed: u64,
    pub(crate) n_rows: usize,
    /// 0 for regression.
    pub(crate) n_classes: usize,
    pub(crate) n_outputs: usize,
    /// The number of levels of each column, whether it is categorical, and its share of missing values.
    pub(crate) columns: Vec<(usize, bool, f64)>,
}

impl RandomTable {
    pub(crate) fn from_seed(seed: u64) -> Self {
        let mut rng = Rng::new(seed);
        let mut pick = |options: &[usize]| options[rng.below(options.len())];
        let n_columns = pick(&[3, 4, 7, 20]);
        let column = |_| {
            (
                pick(&[1, 2, 2, 3, 6, 9, 40, 70, 300, 5000]),
                pick(&[0, 0, 1]) == 1,
                pick(&[0, 0, 2]) as f64 / 10.0,
            )
        };
        let columns = (0..n_columns).map(column).collect();
        Self {
            seed,
            columns,
            n_rows: pick(&[5, 20, 33, 150, 700, 3000]),
            n_classes: pick(&[0, 2, 2, 3, 11]),
            n_outputs: 1,
        }
    }

    pub(crate) fn numeric(mut self) -> Self {
        self.columns.iter_mut().for_each(|column| column.1 = false);
        self
    }

    /// The cells column by column, with each level as its number, and the targets output by output.
    pub(crate) fn cells(&self) -> (Vec<Vec<f64>>, Vec<Vec<f64>>) {
        let mut rng = Rng::new(self.seed).child(1);
        let column = |&(n_levels, _, missing): &(usize, bool, f64)| {
            // The lower of two draws, so that some levels are commoner.
            let mut cell = || {
                if rng.unit() < missing {
                    f64::NAN
                } else {
                    rng.below(n_levels).min(rng.below(n_levels)) as f64
                }
            };
            (0..self.n_rows).map(|_| cell()).collect()
        };
        let columns: Vec<Vec<f64>> = self.columns.iter().map(column).collect();
        let mut target = |row: usize| {
            let signal = columns
                .iter()
                .zip(&self.columns)
                .take(3)
                .map(|(cells, kind)| cells[row].max(0.0) / kind.0 as f64);
            let value = signal.sum::<f64>() + rng.unit();
            if self.n_classes == 0 {
                value
            } else {
                (value * 0.6 * self.n_classes as f64).floor() % self.n_classes as f64
            }
        };
        let targets =
            (0..self.n_outputs).map(|_| (0..self.n_rows).map(&mut target).collect()).collect();
        (columns, targets)
    }

    pub(crate) fn targets(&self) -> Vec<Targets> {
        let task = if self.n_classes == 0 { Task::Regression } else { Task::Classification };
        self.cells()
            .1
            .into_iter()
            .map(|values| Targets::new("y", &values.into(), Some(task)).unwrap())
            .collect()
    }

    pub(crate) fn examples(&self) -> Examples<'static> {
        let column =
            |(cells, &(_, is_categorical, _)): (Vec<f64>, &(usize, bool, f64))| -> Column<'static> {
                let levels = cells.iter().map(|cell| (!cell.is_nan()).then_some(*cell as u32));
                if is_categorical {
                    Categories::from_keys(levels, u32::to_string).into()
                } else {
                    cells.into()
                }
            };
        let columns = self.cells().0.into_iter().zip(&self.columns).map(column).collect();
        Examples::new(Table::from_unnamed_columns(columns).unwrap(), self.targets()).unwrap()
    }
}
