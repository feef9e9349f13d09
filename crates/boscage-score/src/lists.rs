//! List metrics on the rows of joined tables, user by user.

use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;

use boscage_cpu::Runner;
use boscage_cpu::bulk::{CHUNK, chunks};
use boscage_data::Column;
use boscage_metric::{
    Catalogue, CatalogueCoverage, Evaluation, Evaluator, List, ListMetric, Mean, Metric, PerUser,
};
use foldhash::HashMap;

use crate::error::Error;
use crate::join::{Keys, Sorted};
use crate::ranks::{Positions, is_position_list};
use crate::scoring::Scoring;
use crate::source::Source;

/// One table's rows, sorted by user and item, with their grades or scores.
pub(crate) struct Side<'s> {
    sorted: &'s Sorted,
    values: Vec<f64>,
}

impl<'s> Side<'s> {
    pub(crate) fn new(
        sorted: &'s Sorted,
        value: impl Fn(usize) -> f64 + Copy + Sync,
        runner: &Runner,
    ) -> Self {
        Self { sorted, values: sorted.map_rows(runner, value) }
    }

    /// Stops at the first list that does not count its places, which is nearly always the first.
    pub(crate) fn positions(&self, keys: &Keys) -> Positions {
        let (mut start, mut n_rows) = (0, 0);
        while start < self.values.len() {
            let user = keys.user(self.sorted.key(start));
            let list = &self.values[start..self.sorted.skip(start, |key| keys.user(key) == user)];
            if !is_position_list(list) {
                return Positions(None);
            }
            n_rows += if list.len() > 1 { list.len() } else { 0 };
            start += list.len();
        }
        Positions(Some(n_rows))
    }

    /// The (item, value) pairs of `user`, which start at `next`; moves `next` past them.
    fn take(
        &self,
        keys: &Keys,
        user: u32,
        next: &mut usize,
    ) -> impl ExactSizeIterator<Item = (u32, f64)> + Clone {
        let start = *next;
        *next = self.sorted.skip(start, |key| keys.user(key) == user);
        let items = (start..*next).map(|at| keys.item(self.sorted.key(at)));
        items.zip(self.values[start..*next].iter().copied())
    }
}

/// One metric of one table's lists.
#[derive(Clone, Default)]
pub(crate) struct UserValues {
    values: Vec<f64>,
    /// How much each user counts: 0 if left out.
    counts: Vec<f64>,
    /// The items shown, for catalogue coverage, which has no value for each user.
    shown: <CatalogueCoverage as Metric>::State,
    coverage: Option<CatalogueCoverage>,
}

/// The mean of values that are already computed.
struct Computed;

impl Metric for Computed {
    type Observation<'a> = f64;
    type State = Mean;

    fn update(&self, state: &mut Mean, value: f64, weight: f64) {
        state.add(value, weight);
    }

    fn merge(&self, state: &mut Mean, other: &Mean) {
        state.merge(other);
    }

    fn finish(&self, state: &Mean) -> f64 {
        state.value()
    }

    fn influence(&self, state: &Mean, value: f64) -> Option<f64> {
        Some(state.influence(value))
    }
}

impl UserValues {
    pub(crate) fn evaluate(&self, runner: &Runner) -> Result<Evaluation, Error> {
        if self.counts.iter().all(|&count| count == 0.0) {
            return Ok(Evaluation::bare(
                self.coverage.map_or(f64::NAN, |metric| metric.finish(&self.shown)),
            ));
        }
        let users = Evaluator::new(self.values.len(), runner).weights(&self.counts)?;
        Ok(users.evaluate(&Computed, |user| self.values[user]))
    }

    pub(crate) fn mean(&self) -> Mean {
        let mut mean = Mean::default();
        self.values.iter().zip(&self.counts).for_each(|(&value, &count)| mean.add(value, count));
        mean
    }

    /// Each user's value, or NaN; nothing if the metric has no value for each user.
    pub(crate) fn by_user(&self) -> Option<Vec<f64>> {
        let value = |(&value, &count): (&f64, &f64)| if count > 0.0 { value } else { f64::NAN };
        self.coverage.is_none().then(|| self.values.iter().zip(&self.counts).map(value).collect())
    }
}

/// The values of each metric for one table's lists, and the users that lack something.
#[derive(Default)]
pub(crate) struct Scored {
    pub(crate) positions: Positions,
    pub(crate) metrics: Vec<UserValues>,
    pub(crate) n_without_relevant: usize,
    pub(crate) n_without_list: usize,
}

/// What the lists of all the predicted tables are scored against.
pub(crate) struct Lists<'s> {
    pub(crate) scoring: &'s Scoring<'s>,
    pub(crate) kinds: Vec<ListMetric>,
    pub(crate) keys: &'s Keys<'s>,
    /// Every user of any table, so that the tables can be paired.
    pub(crate) users: Vec<u32>,
    pub(crate) grades: Side<'s>,
    pub(crate) catalogue: Catalogue,
    pub(crate) runner: &'s Runner,
}

/// The codes that occur in any of `columns`, in order.
pub(crate) fn occurring(columns: &[Vec<u32>], n_codes: usize, runner: &Runner) -> Vec<u32> {
    let occurs: Vec<_> = (0..n_codes).map(|_| AtomicBool::new(false)).collect();
    runner.map(columns.iter().flat_map(|codes| codes.chunks(CHUNK)), |codes| {
        // Reading first spares the threads a fight over lines of the cache.
        let flags = codes.iter().map(|&code| &occurs[code as usize]);
        flags.filter(|flag| !flag.load(Relaxed)).for_each(|flag| flag.store(true, Relaxed));
    });
    (0..n_codes as u32).filter(|&code| occurs[code as usize].load(Relaxed)).collect()
}

impl Lists<'_> {
    pub(crate) fn score(&self, scores: &Side) -> Result<Scored, Error> {
        self.runner.check()?;
        let start = |kind: &ListMetric| match *kind {
            ListMetric::CatalogueCoverage(k) => {
                let n_items =
                    occurring(&self.keys.items, self.keys.n_item_codes, self.runner).len();
                UserValues {
                    coverage: Some(CatalogueCoverage { k, n_items }),
                    ..UserValues::default()
                }
            }
            _ => UserValues::default(),
        };
        let empty: Vec<_> = self.kinds.iter().map(start).collect();
        let parts = self.runner.map(chunks(self.users.len(), 64, 64), |users| {
            self.score_users(&self.users[users], scores, empty.clone())
        });
        let mut all = Scored { metrics: empty, ..Scored::default() };
        for part in parts {
            all.n_without_relevant += part.n_without_relevant;
            all.n_without_list += part.n_without_list;
            for (all, part) in all.metrics.iter_mut().zip(part.metrics) {
                all.values.extend(part.values);
                all.counts.extend(part.counts);
                all.coverage.inspect(|metric| metric.merge(&mut all.shown, &part.shown));
            }
        }
        Ok(all)
    }

    fn score_users(&self, users: &[u32], scores: &Side, metrics: Vec<UserValues>) -> Scored {
        let keys = self.keys;
        let depth = self.kinds.iter().map(ListMetric::depth).max().unwrap_or(1);
        let first = |side: &Side| side.sorted.search(|key| keys.user(key) < users[0]);
        let (mut next_grade, mut next_score) = (first(&self.grades), first(scores));
        let mut scored = Scored { metrics, ..Scored::default() };
        let mut list = List::default();
        for &user in users {
            let grades = self.grades.take(keys, user, &mut next_grade);
            list.refill(grades, scores.take(keys, user, &mut next_score), depth);
            scored.n_without_relevant += usize::from(list.n_relevant() == 0);
            scored.n_without_list += usize::from(list.n_relevant() > 0 && list.listed().is_empty());
            for (kind, metric) in self.kinds.iter().zip(&mut scored.metrics) {
                let (value, count) = match *kind {
                    ListMetric::Ranking(score, k) => self.scoring.ranking(score, k).term(&list),
                    ListMetric::Quality(quality, k) => quality.at(k, &self.catalogue).term(&list),
                    ListMetric::Coverage(coverage) => coverage.term(&list),
                    ListMetric::CatalogueCoverage(_) => {
                        metric
                            .coverage
                            .inspect(|coverage| coverage.update(&mut metric.shown, &list, 1.0));
                        continue;
                    }
                };
                metric.values.push(value);
                metric.counts.push(count);
            }
        }
        scored
    }
}

/// Adds the popularity of the items in table number `table`. A pair that repeats counts once.
pub(crate) fn with_history(
    catalogue: Catalogue,
    keys: &Keys,
    table: usize,
    runner: &Runner,
) -> Catalogue {
    let sorted = keys.sorted(table, runner);
    let mut pairs: Vec<_> = (0..sorted.len()).map(|at| sorted.key(at)).collect();
    pairs.dedup();
    let mut n_users_by_item = vec![0; keys.n_item_codes];
    pairs.iter().for_each(|&key| n_users_by_item[keys.item(key) as usize] += 1);
    catalogue
        .popularity(n_users_by_item, pairs.chunk_by(|&a, &b| keys.user(a) == keys.user(b)).count())
}

/// Adds the features in the item table: numbers as they are, and a flag for each word of a text
/// column, where `|` parts the words.
pub(crate) fn with_features(
    catalogue: Catalogue,
    keys: &Keys,
    source: Source,
    on: &[String],
) -> Result<Catalogue, Error> {
    let table = keys.items.len() - 1;
    let items = &keys.items[table];
    let mut row_of = vec![None; keys.n_item_codes];
    for (row, &item) in items.iter().enumerate() {
        if let Some(first) = row_of[item as usize].replace(row) {
            return Err(keys.repeated(1, table, [first, row]));
        }
    }
    let columns = source.other_columns(&on.iter().collect::<Vec<_>>());
    let columns: Vec<_> = columns.into_iter().map(|at| source.table.column(at)).collect();
    let mut features: HashMap<(usize, &str), u32> = HashMap::default();
    let mut vectors = vec![Vec::new(); keys.n_item_codes];
    for (row, &item) in items.iter().enumerate() {
        let vector = &mut vectors[item as usize];
        for (at, column) in columns.iter().enumerate() {
            let mut add = |word, value| {
                let n_features = features.len() as u32;
                vector.push((*features.entry((at, word)).or_insert(n_features), value));
            };
            match &**column {
                Column::Categorical(categories) => {
                    let words = categories.level(row).unwrap_or_default().split('|').map(str::trim);
                    words.filter(|word| !word.is_empty()).for_each(|word| add(word, 1.0));
                }
                numbers if numbers.number(row).is_finite() => add("", numbers.number(row)),
                _ => {}
            }
        }
        vector.sort_unstable_by_key(|&(feature, _)| feature);
        vector.dedup();
    }
    Ok(catalogue.features(vectors))
}
