//! Rows that a model does not learn from, and its loss on them.

use std::collections::BTreeMap;

use boscage_data::{Labels, Target};
use boscage_sample::Rng;

use crate::objective::batches;
use crate::{Batch, BinnedData, Objective};

impl BinnedData<'_> {
    /// About a `share` of the rows, drawn at random and in rising order, to hold out for validation.
    ///
    /// Groups are taken whole, and each class gives its share. At least one row or group
    /// of each class is left to learn from.
    pub fn hold_out(&self, share: f64, seed: u64) -> Vec<usize> {
        let strata = self.strata(0..self.n_rows(), seed);
        let n_rows: usize = strata.iter().map(|units| units.rows.len()).sum();
        let (mut held_out, mut n_seen) = (Vec::new(), 0);
        for units in &strata {
            n_seen += units.rows.len();
            let wanted = (share * n_rows as f64).ceil() * n_seen as f64 / n_rows as f64;
            for unit in units.iter().skip(1) {
                if held_out.is_empty() || held_out.len() as f64 + unit.len() as f64 / 2.0 <= wanted
                {
                    held_out.extend(unit);
                }
            }
        }
        held_out.sort_unstable();
        held_out
    }

    /// The rows in up to `n_folds` folds of about equal size, each in rising order. Groups stay
    /// whole, and each class is spread evenly.
    pub fn folds(&self, n_folds: usize, seed: u64) -> Vec<Vec<usize>> {
        self.deal(&Vec::from_iter(0..self.n_rows()), n_folds, seed)
    }

    /// As [`folds`](Self::folds), of only some rows.
    pub(crate) fn deal(&self, rows: &[usize], n_folds: usize, seed: u64) -> Vec<Vec<usize>> {
        let mut folds = vec![Vec::new(); n_folds];
        for unit in self.strata(rows.iter().copied(), seed).iter().flat_map(Units::iter) {
            folds
                .iter_mut()
                .min_by_key(|fold| fold.len())
                .into_iter()
                .for_each(|it| it.extend(unit));
        }
        folds.retain(|fold| !fold.is_empty());
        folds.iter_mut().for_each(|fold| fold.sort_unstable());
        folds
    }

    /// The rows of weight above 0 in a random order, for each class or for all. A group counts for
    /// the class of its first row.
    fn strata(&self, rows: impl Iterator<Item = usize>, seed: u64) -> Vec<Units> {
        let mut rng = Rng::new(seed).child(u64::MAX);
        let class = |row: usize| self.target.as_labels().map(|labels| labels.classes[row]);
        let (rows, mut strata) =
            (rows.filter(|&row| self.weight(row) > 0.0), BTreeMap::<_, Units>::new());
        if let Some(groups) = self.groups {
            let mut keyed =
                Vec::from_iter(rows.map(|row| (rng.child(groups[row].into()).bits(), row)));
            keyed.sort_unstable();
            for group in keyed.chunk_by(|a, b| a.0 == b.0) {
                let Units { rows, ends } = strata.entry(class(group[0].1)).or_default();
                rows.extend(group.iter().map(|&(_, row)| row));
                ends.get_or_insert_default().push(rows.len());
            }
        } else {
            rows.for_each(|row| strata.entry(class(row)).or_default().rows.push(row));
            strata.values_mut().for_each(|units| rng.shuffle(&mut units.rows));
        }
        strata.into_values().collect()
    }
}

/// Rows in runs that are held out together.
#[derive(Default)]
struct Units {
    rows: Vec<usize>,
    /// `None` if each row is on its own.
    ends: Option<Vec<usize>>,
}

impl Units {
    fn iter(&self) -> impl Iterator<Item = &[usize]> {
        let n_units = self.ends.as_ref().map_or(self.rows.len(), Vec::len);
        let start = |unit: usize| match &self.ends {
            Some(ends) if unit > 0 => ends[unit - 1],
            _ => unit,
        };
        (0..n_units).map(move |unit| &self.rows[start(unit)..start(unit + 1)])
    }
}

/// Measures a model's loss on some rows, round after round.
pub struct Scorer<'a> {
    data: &'a BinnedData<'a>,
    objective: &'a dyn Objective,
    rows: Vec<usize>,
    target: Target,
    groups: Option<Vec<u32>>,
    /// They add up to 1.
    weights: Vec<f64>,
    margins: Vec<Vec<f64>>,
    losses: Vec<f64>,
}

impl<'a> Scorer<'a> {
    /// A scorer of those of some `rows`, which rise, whose weight is above 0.
    ///
    /// # Panics
    /// If a row is not one of the data's.
    pub fn new(data: &'a BinnedData<'a>, objective: &'a dyn Objective, rows: &[usize]) -> Self {
        let rows = Vec::from_iter(rows.iter().copied().filter(|&row| data.weight(row) > 0.0));
        let target = match data.target {
            Target::Values(outputs) => {
                Target::Values(outputs.iter().map(|it| select(it, &rows)).collect())
            }
            Target::Classes(outputs) => Target::Classes(
                outputs
                    .iter()
                    .map(|it| Labels { classes: select(&it.classes, &rows), ..*it })
                    .collect(),
            ),
        };
        let groups = data.groups.filter(|_| objective.reads_groups()).map(|it| select(it, &rows));
        let total: f64 = rows.iter().map(|&row| data.weight(row)).sum();
        let weights = rows.iter().map(|&row| data.weight(row) / total).collect();
        let (margins, losses) = (Vec::new(), vec![0.0; rows.len()]);
        Self { data, objective, rows, target, groups, weights, margins, losses }
    }

    /// The rows that are scored.
    pub fn rows(&self) -> &[usize] {
        &self.rows
    }

    /// The weighted mean loss, given the [`margins`](crate::Booster::margins) of all rows.
    pub fn loss(&mut self, margins: &[Vec<f64>]) -> f64 {
        let mut own = std::mem::take(&mut self.margins);
        own.resize(margins.len(), Vec::new());
        for (own, all) in own.iter_mut().zip(margins) {
            own.clear();
            own.extend(self.rows.iter().map(|&row| all[row]));
        }
        let loss = self.loss_of_own(&own);
        self.margins = own;
        loss
    }

    /// As [`loss`](Self::loss), given the margins of only its own rows.
    pub(crate) fn loss_of_own(&mut self, margins: &[Vec<f64>]) -> f64 {
        let (target, groups, level) = (&self.target, self.groups.as_deref(), self.data.level);
        for rows in batches(self.rows.len(), groups) {
            let losses = &mut self.losses[rows.clone()];
            self.objective.losses(&Batch { target, margins, groups, rows, level }, losses);
        }
        self.losses.iter().zip(&self.weights).map(|(loss, weight)| loss * weight).sum()
    }

    /// What the other rows, and those that are `chosen`, added to the last loss.
    pub(crate) fn parts_of_last_loss(&self, chosen: &[bool]) -> [f64; 2] {
        let rows = self.losses.iter().zip(&self.weights).zip(chosen);
        rows.fold([0.0; 2], |[others, own], ((loss, weight), &is_chosen)| {
            let part = loss * weight;
            [others + if is_chosen { 0.0 } else { part }, own + if is_chosen { part } else { 0.0 }]
        })
    }
}

pub(crate) fn select<T: Copy>(values: &[T], rows: &[usize]) -> Vec<T> {
    rows.iter().map(|&row| values[row]).collect()
}
