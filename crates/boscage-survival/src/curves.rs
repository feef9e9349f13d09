//! Curves, which are built from a row's leaves when they are asked for.

use boscage::cpu::Cancelled;
use boscage::data::{Inputs, SettingError};
use boscage::ensemble::LeafFold;
use boscage::model::TestRows;
use boscage::ndarray::{Array2, Axis};
use boscage::{Column, Ensemble, Error, Examples, Model, Runner, Table};

use crate::{Survival, Trees};

/// A survival forest's curves. Each is the mean over the trees of that of a row's leaf.
#[derive(Clone, Copy, Debug)]
pub struct Curves<'a> {
    model: &'a Model,
    trees: &'a Trees,
    times: &'a [f64],
}

impl<'a> Curves<'a> {
    /// Those of a model, which must be a survival forest.
    pub fn of(model: &'a Model) -> Result<Self, Error> {
        let (head, trees) = (model.head_as::<Survival>().zip(model.forest().downcast()))
            .ok_or_else(|| SettingError::needs("a survival curve", "a survival forest"))?;
        Ok(Self { model, trees, times: &head.times })
    }

    /// The distinct times of training, rising. Curves step only at these, and are flat after the last.
    pub fn times(&self) -> &'a [f64] {
        self.times
    }

    /// For each row, the chance of having had no event by each of some times.
    pub fn survival(
        &self,
        table: &Table<'_>,
        at: &[f64],
        runner: &Runner,
    ) -> Result<Array2<f64>, Error> {
        self.fold(&self.at(at, true)?, table, runner)
    }

    /// For each row, the cumulative hazard at each of some times.
    pub fn cumulative_hazard(
        &self,
        table: &Table<'_>,
        at: &[f64],
        runner: &Runner,
    ) -> Result<Array2<f64>, Error> {
        self.fold(&self.at(at, false)?, table, runner)
    }

    /// For each row, the first time at which its survival is a half or less; NaN if it never is.
    pub fn median_times(&self, table: &Table<'_>, runner: &Runner) -> Result<Vec<f64>, Error> {
        Ok(self.fold(&Median(*self), table, runner)?.into_iter().collect())
    }

    /// As [`survival`](Self::survival) for the training rows, each by the trees that did not see it.
    pub fn survival_out_of_bag(
        &self,
        training: &Examples<'_>,
        at: &[f64],
        runner: &Runner,
    ) -> Result<Array2<f64>, Error> {
        self.fold_out_of_bag(&self.at(at, true)?, training, runner)
    }

    /// As [`cumulative_hazard`](Self::cumulative_hazard), out of bag.
    pub fn cumulative_hazard_out_of_bag(
        &self,
        training: &Examples<'_>,
        at: &[f64],
        runner: &Runner,
    ) -> Result<Array2<f64>, Error> {
        self.fold_out_of_bag(&self.at(at, false)?, training, runner)
    }

    /// As [`median_times`](Self::median_times), out of bag.
    pub fn median_times_out_of_bag(
        &self,
        training: &Examples<'_>,
        runner: &Runner,
    ) -> Result<Vec<f64>, Error> {
        Ok(self.fold_out_of_bag(&Median(*self), training, runner)?.into_iter().collect())
    }

    /// The columns `median_time`, and `survival_T` for each distinct time T.
    pub fn columns(
        &self,
        table: &Table<'_>,
        at: &[f64],
        runner: &Runner,
    ) -> Result<Vec<(String, Column<'static>)>, Error> {
        let mut columns = vec![("median_time".into(), self.median_times(table, runner)?.into())];
        if !at.is_empty() {
            let survival = self.survival(table, at, runner)?;
            for (place, shares) in survival.axis_iter(Axis(1)).enumerate() {
                if !at[..place].contains(&at[place]) {
                    columns.push((format!("survival_{}", at[place]), shares.to_vec().into()));
                }
            }
        }
        Ok(columns)
    }

    pub(crate) fn survival_of(&self, rows: TestRows<'_>, at: &[f64]) -> Result<Array2<f64>, Error> {
        Ok(rows.fold(self.trees, &self.at(at, true)?)?)
    }

    fn fold(
        &self,
        fold: &impl LeafFold,
        table: &Table<'_>,
        runner: &Runner,
    ) -> Result<Array2<f64>, Error> {
        Ok(self.trees.fold_leaves(fold, &Inputs::new(self.model.schema(), table)?, runner)?)
    }

    fn fold_out_of_bag(
        &self,
        fold: &impl LeafFold,
        training: &Examples<'_>,
        runner: &Runner,
    ) -> Result<Array2<f64>, Error> {
        self.model.only_training_rows(training, runner)?.fold(self.trees, fold, runner)
    }

    fn at(&self, times: &[f64], is_survival: bool) -> Result<At<'a>, SettingError> {
        if let Some(time) = times.iter().find(|time| time.is_nan() || **time < 0.0) {
            return Err(SettingError::setting("at", time, "times that are not negative"));
        } else if times.is_empty() {
            return Err(SettingError::needs("a survival curve", "at least one time"));
        }
        let mut order = Vec::from_iter(0..times.len());
        order.sort_by(|&a, &b| times[a].total_cmp(&times[b]));
        let first_after = |&time: &f64| order.partition_point(|&asked| times[asked] < time) as u32;
        let cells = self.times.iter().map(first_after).collect();
        Ok(At { trees: self.trees, order, cells, is_survival })
    }
}

/// A curve at some times. A row has a cell for the steps up to each, and a last that counts trees.
struct At<'a> {
    trees: &'a Trees,
    /// The places of those times, from the earliest.
    order: Vec<usize>,
    /// For each time of training.
    cells: Vec<u32>,
    is_survival: bool,
}

impl LeafFold for At<'_> {
    type Cell = f64;

    fn n_cells(&self) -> usize {
        self.order.len() + 1
    }

    fn n_numbers(&self) -> usize {
        self.order.len()
    }

    fn add(&self, tree: usize, leaf: usize, cells: &mut [f64]) {
        let (leaves, (cells, n_trees)) =
            (self.trees.members()[tree].leaves(), cells.split_at_mut(self.order.len()));
        n_trees[0] += 1.0;
        let add = |(time, step): (usize, f64)| {
            *cells.get_mut(*self.cells.get(time)? as usize)? += step;
            Some(())
        };
        match self.is_survival {
            true => leaves.falls(leaf).try_for_each(add),
            false => leaves.steps(leaf).try_for_each(add),
        };
    }

    fn finish(
        &self,
        cells: &[f64],
        numbers: &mut [f64],
        _runner: &Runner,
    ) -> Result<(), Cancelled> {
        for (cells, numbers) in
            cells.chunks(self.n_cells()).zip(numbers.chunks_mut(self.order.len()))
        {
            let (mut sum, n_trees) = (0.0, cells[self.order.len()]);
            for (&place, step) in self.order.iter().zip(cells) {
                sum += step;
                numbers[place] = if self.is_survival {
                    1.0 - (sum / n_trees).clamp(0.0, 1.0)
                } else {
                    sum / n_trees
                };
            }
        }
        Ok(())
    }
}

/// The median time. A row has a cell for each tree, which holds its leaf.
struct Median<'a>(Curves<'a>);

impl LeafFold for Median<'_> {
    type Cell = Option<u32>;

    fn n_cells(&self) -> usize {
        self.0.trees.members().len()
    }

    fn n_numbers(&self) -> usize {
        1
    }

    fn add(&self, tree: usize, leaf: usize, cells: &mut [Option<u32>]) {
        cells[tree] = Some(leaf as u32);
    }

    fn finish(
        &self,
        cells: &[Option<u32>],
        medians: &mut [f64],
        runner: &Runner,
    ) -> Result<(), Cancelled> {
        let mut all = Vec::new();
        for (leaves, median) in cells.chunks(self.n_cells()).zip(medians) {
            runner.check()?;
            all.clear();
            for (tree, leaf) in self.0.trees.members().iter().zip(leaves) {
                all.extend(leaf.iter().flat_map(|&leaf| tree.leaves().falls(leaf as usize)));
            }
            // Hazards are kept in single precision, so a curve that meets a half may seem just above it.
            let half = (0.5 - 1e-7) * leaves.iter().flatten().count() as f64;
            let time = first_reaching(&mut all, half).and_then(|time| self.0.times.get(time));
            *median = time.copied().unwrap_or(f64::NAN);
        }
        Ok(())
    }
}

/// The first time by which some falls add up to `wanted`, found without sorting them all.
fn first_reaching(mut falls: &mut [(usize, f64)], mut wanted: f64) -> Option<usize> {
    let mut found = None;
    while !falls.is_empty() {
        let (earlier, &mut (time, own), later) =
            falls.select_nth_unstable_by_key(falls.len() / 2, |it| it.0);
        let fallen = own + earlier.iter().map(|(_, fall)| fall).sum::<f64>();
        if fallen >= wanted {
            (falls, found) = (earlier, Some(time));
        } else {
            (falls, wanted) = (later, wanted - fallen);
        }
    }
    found
}
