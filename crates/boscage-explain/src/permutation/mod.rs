//! How far a score falls when a column is shuffled.
//!
//! The rows are put in a ring at random. In repeat `r`, each takes the column's value from its
//! *donor*, the row `r + 1` places on, so no row keeps its own. Over one repeat fewer than there are
//! rows, every row has had every other as its donor.

mod by_metric;
mod detours;
mod measure;
mod plan;
mod totals;

use boscage_cpu::{Cancelled, Runner};
use boscage_data::{Outputs, Row, Rows};
use boscage_ensemble::{Contributions, Ensemble, Error};
use boscage_sample::Rng;
use boscage_split::{Error as Setting, Rule};
use boscage_tree::Leaves;

use self::by_metric::{ByMetric, Predictions};
use self::detours::Detours;
pub use self::measure::Measure;
use self::plan::Plan;
use self::totals::{N_BATCHES, Totals};
use crate::HeldOut;
use crate::held_out::{BLOCK_BYTES, Block, N_JOBS};
use crate::loss::Loss;

/// How columns are shuffled.
#[derive(Clone, Debug, PartialEq)]
pub struct Shuffling {
    /// How many times each column is shuffled; 5 by default.
    pub repeats: usize,
    /// The seed of the shuffles.
    pub seed: u64,
    /// What falls; by default the [covariance](Measure::Covariance).
    pub measure: Option<Measure>,
    /// The class that a metric such as recall is about; by default the model's.
    pub positive: Option<usize>,
    /// Named groups of columns that are shuffled together. Every other column stands alone.
    pub groups: Vec<(String, Vec<String>)>,
    /// If there are more rows than this, so many are drawn at random.
    pub max_rows: Option<usize>,
    /// For a model that can tell its training rows: `true` insists on them, and `false` lets every
    /// tree judge every row. A [`HeldOut`] has settled this already.
    pub out_of_bag: Option<bool>,
}

impl Shuffling {
    /// The most repeats.
    pub const MAX_REPEATS: usize = 1000;
}

impl Default for Shuffling {
    fn default() -> Self {
        let groups = Vec::new();
        Self {
            repeats: 5,
            seed: 0,
            measure: None,
            positive: None,
            groups,
            max_rows: None,
            out_of_bag: None,
        }
    }
}

/// The fall in a score when one column, or one group of them, is shuffled.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Importance {
    /// The name of the column or group.
    pub name: String,
    /// The mean of the repeats.
    pub mean: f64,
    /// Their standard deviation.
    pub spread: f64,
    /// How much the mean would vary between samples of as many rows, or groups of rows, for the same
    /// forest.
    pub standard_error: f64,
    /// The fall in each repeat.
    pub repeats: Vec<f64>,
}

impl Importance {
    fn new(name: String, repeats: Vec<f64>, standard_error: f64) -> Self {
        let mean = repeats.iter().sum::<f64>() / repeats.len() as f64;
        let squares: f64 = repeats.iter().map(|rise| (rise - mean) * (rise - mean)).sum();
        Self {
            name,
            mean,
            spread: (squares / repeats.len() as f64).sqrt(),
            standard_error,
            repeats,
        }
    }
}

/// What [`HeldOut::permutation_importance`] finds.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Shuffled {
    /// The kind of score.
    pub measure: Measure,
    /// The [score](Measure::score_name) with nothing shuffled.
    pub score: f64,
    /// The number of rows that were scored.
    pub n_rows: usize,
    /// In the order of the columns. A group stands where its first column does.
    pub columns: Vec<Importance>,
}

impl<R: Rule, L: Leaves> HeldOut<'_, R, L> {
    /// The fall in the forest's score when each column is shuffled. The parts of a date move with it.
    pub fn permutation_importance(
        &self,
        shuffling: &Shuffling,
        runner: &Runner,
    ) -> Result<Shuffled, Error> {
        /// The most sums that one row may need, which take 2 GB.
        const MAX_SUMS: usize = 1 << 28;
        let (outputs, repeats) = (&self.outputs, shuffling.repeats);
        let measure = shuffling.measure.clone().unwrap_or_default();
        if measure == Measure::Accuracy && matches!(outputs, Outputs::Values(_)) {
            return Err(Setting::needs("accuracy", "classes, but the target is numbers").into());
        }
        if !(1..=Shuffling::MAX_REPEATS).contains(&repeats) {
            let expected = format!("from 1 to {}", Shuffling::MAX_REPEATS);
            return Err(Setting::setting("repeats", repeats, expected).into());
        }
        let plan = Plan::new(self.trees, self.forest.schema(), &shuffling.groups, runner)?;
        let n_sums = (plan.n_used() * repeats).saturating_mul(self.width());
        boscage_data::Error::check_limit("columns times repeats times classes", n_sums, MAX_SUMS)?;

        let ring = self.ring(shuffling)?;
        let target = self.data.target();
        let unsuited =
            |error| Setting::needs("the measure", format!("to suit the target: {error}"));
        let by_metric = match &measure {
            Measure::Metric(_) if target.n_outputs() > 1 => {
                return Err(Setting::needs("that measure", "a target of one output").into());
            }
            Measure::Metric(metric) => {
                let what = "shuffled predictions to keep for that measure (score fewer rows)";
                boscage_data::Error::check_limit(
                    what,
                    n_sums.saturating_mul(ring.len()),
                    2 * MAX_SUMS,
                )?;
                let by_metric = ByMetric::new(metric, target, &ring, shuffling.positive, runner);
                by_metric.evaluate(&vec![0.0; ring.len() * outputs.width()]).map_err(unsuited)?;
                Some(by_metric)
            }
            _ => None,
        };
        let loss = if measure == Measure::Accuracy { Loss::error_rate } else { Loss::squared };
        let loss = loss(target, outputs).relative_to(ring.iter().copied());
        let job = Job {
            held_out: self,
            plan: &plan,
            measure: &measure,
            loss,
            ring: &ring,
            repeats,
            runner,
        };
        let job_rows = ring.len().div_ceil(N_JOBS).max(ring.len().div_ceil(4).min(512));
        // A block of few rows reads each tree from memory for little work, so memory gives way.
        let fewest_rows = (32 * BLOCK_BYTES / (8 * n_sums + 1)).clamp(1, 64);
        let block_rows = (BLOCK_BYTES / (8 * n_sums + 1)).clamp(fewest_rows, 2048);
        let starts = (0..ring.len()).step_by(job_rows);
        runner.begin("shuffling columns", starts.len());
        let parts = runner.map_with(starts, Scratch::default, |scratch, start| {
            let (end, mut totals) = (ring.len().min(start + job_rows), job.no_totals());
            let block_rows = (end - start).div_ceil((end - start).div_ceil(block_rows));
            for start in (start..end).step_by(block_rows) {
                job.add_block(start..end.min(start + block_rows), scratch, &mut totals)?;
            }
            runner.step();
            Ok::<_, Cancelled>(totals)
        });
        let mut totals = job.no_totals();
        for part in parts {
            totals.merge(part?);
        }
        let groups = Vec::from_iter(plan.into_groups());
        let widenings = Vec::from_iter(
            groups.iter().map(|(_, used)| used.map_or(1.0, |used| totals.widening(used))),
        );
        let (score, mut columns): (f64, Vec<Importance>) = match by_metric {
            None => {
                let importance = |(name, used)| totals.importance(name, used, repeats);
                (1.0 - totals.loss / totals.weight, groups.into_iter().map(importance).collect())
            }
            Some(metric) => {
                let all = &totals.predictions;
                let found = metric.evaluate(&all.plain).and_then(|plain| {
                    let importance =
                        |(name, used)| metric.importance(name, used, all, &plain, repeats);
                    let columns = runner.map(groups, importance);
                    Ok((plain.estimate().value, columns.into_iter().collect::<Result<_, _>>()?))
                });
                runner.check()?;
                found.map_err(unsuited)?
            }
        };
        columns.iter_mut().zip(widenings).for_each(|(column, by)| column.standard_error *= by);
        Ok(Shuffled { measure, score, n_rows: ring.len(), columns })
    }

    /// The rows to score with their weights, in a random order.
    fn ring(&self, shuffling: &Shuffling) -> Result<Vec<(usize, f64)>, Setting> {
        let is_judged =
            |row| self.trees.is_empty() || (0..self.trees.len()).any(|tree| self.judges(tree, row));
        let mut rows: Vec<_> = self.weighted_rows().collect();
        let n_drawn = Rng::new(shuffling.seed)
            .choose(&mut rows, shuffling.max_rows.unwrap_or(usize::MAX))
            .len();
        rows.truncate(n_drawn);
        rows.retain(|&(row, _)| is_judged(row));
        if rows.len() < 2 {
            let needs = format!("at least 2 rows to score, but there are {}", rows.len());
            return Err(Setting::needs("permutation importance", needs));
        }
        Ok(rows)
    }
}

/// What every block of rows shares.
struct Job<'a, R: Rule, L> {
    held_out: &'a HeldOut<'a, R, L>,
    plan: &'a Plan,
    measure: &'a Measure,
    loss: Loss<'a>,
    ring: &'a [(usize, f64)],
    repeats: usize,
    runner: &'a Runner,
}

/// One thread's working space. A *slot* is a row of the block, a group and a repeat.
#[derive(Default)]
struct Scratch {
    values: Vec<f64>,
    chosen: Vec<u32>,
    detours: Detours,
    /// For each slot, how the sums of the row's trees change.
    changes: Vec<f64>,
}

impl<R: Rule, L: Leaves> Job<'_, R, L> {
    fn no_totals(&self) -> Totals {
        let n_used = self.plan.n_used();
        let (rises, moments) = (vec![0.0; n_used * self.repeats], vec![[0.0; 2]; n_used]);
        let n_kept = if matches!(self.measure, Measure::Metric(_)) { n_used } else { 0 };
        let predictions =
            Predictions { plain: Vec::new(), shuffled: vec![Default::default(); n_kept] };
        let n_batches = self.held_out.data.groups().map_or(0, |_| N_BATCHES);
        Totals {
            weight: 0.0,
            squared_weight: 0.0,
            loss: 0.0,
            rises,
            moments,
            batch_weights: vec![0.0; n_batches],
            batch_rises: vec![0.0; n_used * n_batches],
            predictions,
        }
    }

    /// Adds the rows at some places of the ring.
    fn add_block(
        &self,
        places: std::ops::Range<usize>,
        Scratch { values, chosen, detours, changes }: &mut Scratch,
        totals: &mut Totals,
    ) -> Result<(), Cancelled> {
        let Self { held_out, plan, ring, repeats, .. } = *self;
        let (n_rows, n_used, width) = (places.len(), plan.n_used(), held_out.width());
        // The block goes on round the ring to its last donor.
        let n_donors = repeats.min(ring.len() - 1);
        let around = ring[places.start..].iter().chain(ring.iter().cycle());
        let rows: Vec<usize> = around.take(n_rows + n_donors).map(|&(row, _)| row).collect();
        let block = Block::new(held_out.data, &rows, values);
        let (mut sums, mut counts) = (vec![0.0; n_rows * width], vec![0.0; n_rows]);
        let mut contributions = Contributions::new(held_out.forest);
        changes.resize(changes.len().max(n_rows * n_used * n_donors * width), 0.0);
        detours.begin(n_rows, n_used, n_donors);

        for (number, tree) in held_out.trees.iter().enumerate() {
            self.runner.check()?;
            held_out.choose(number, &rows[..n_rows], chosen);
            match plan.groups_of_splits(number) {
                Some(groups) => detours.find(tree, groups, &block, chosen),
                None => detours.find_singly(tree, plan, &block, chosen),
            }
            for at in chosen.iter().map(|&at| at as usize) {
                let sums = &mut sums[at * width..][..width];
                contributions.add(number, detours.own_leaf(at), &block.row(at), 1.0, sums);
                counts[at] += held_out.forest.weight(number);
            }
            for detour in detours.found() {
                let change = &mut changes[detour.slot * width..][..width];
                let mixed = Mixed::new(&block, plan, detour.row, detour.donor, detour.group);
                contributions.add(number, detours.own_leaf(detour.row), &mixed.own, -1.0, change);
                contributions.add(number, detour.leaf, &mixed, 1.0, change);
            }
        }

        let (mut rises, mut prediction) = (vec![0.0; n_donors], Vec::new());
        let Predictions { mut plain, mut shuffled } = std::mem::take(&mut totals.predictions);
        let cost = |row, prediction: &[f64]| match self.measure {
            Measure::Covariance => -self.loss.covariance(row, prediction),
            _ => self.loss.of(row, prediction),
        };
        // Taking a leaf out of a sum of probabilities can round to just below 0.
        let least = self.loss.class_shares().map_or(f64::MIN, |_| 0.0);
        for (at, &(row, weight)) in ring[places.clone()].iter().enumerate() {
            let sums = &sums[at * width..][..width];
            held_out.predict(sums, counts[at], &mut prediction);
            let usual = cost(row, &prediction);
            let batch = held_out.data.groups().map(|groups| groups[row] as usize % N_BATCHES);
            totals.add_row(batch, weight, self.loss.of(row, &prediction));
            if matches!(self.measure, Measure::Metric(_)) {
                plain.extend(&prediction);
            }
            for group in (0..n_used).filter(|&group| detours.has_any(at, group)) {
                let first = (at * n_used + group) * n_donors * width;
                let mut kept = shuffled.get_mut(group);
                kept.iter_mut().for_each(|(rows, _)| rows.push(places.start + at));
                for (rise, change) in rises.iter_mut().zip(changes[first..].chunks_mut(width)) {
                    change.iter_mut().zip(sums).for_each(|(change, sum)| *change += sum);
                    held_out.predict(change, counts[at], &mut prediction);
                    *rise = cost(row, &prediction) - usual;
                    if let Some((_, values)) = &mut kept {
                        values.extend(prediction.iter().map(|value| value.max(least)));
                    }
                    change.fill(0.0);
                }
                totals.add_rises(group, batch, weight, repeats, &rises);
            }
        }
        totals.predictions = Predictions { plain, shuffled };
        Ok(())
    }
}

/// A row with one group's features from its donor.
struct Mixed<'a, T> {
    own: T,
    donor: T,
    group: u32,
    plan: &'a Plan,
}

impl<'a> Mixed<'a, ()> {
    #[inline(always)]
    fn new(
        rows: &'a impl Rows,
        plan: &'a Plan,
        row: usize,
        donor: usize,
        group: u32,
    ) -> Mixed<'a, impl Row> {
        Mixed { own: rows.row(row), donor: rows.row(donor), group, plan }
    }
}

impl<T: Row> Row for Mixed<'_, T> {
    fn value(&self, feature: usize) -> f64 {
        let is_shuffled = self.plan.group_of_feature(feature) == self.group;
        if is_shuffled { &self.donor } else { &self.own }.value(feature)
    }
}
