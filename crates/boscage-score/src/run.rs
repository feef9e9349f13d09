//! From tables to a report.

use boscage_cpu::Runner;
use boscage_data::{ColumnKind, Table};
use boscage_metric::{
    Catalogue, Evaluation, Input, ListMetric, NamedMetric, Partial, Quality, Ties,
};

use crate::error::Error;
use crate::ids::Order;
use crate::join::{ABSENT, Keys, Shared, Sorted, partners};
use crate::lists::{Lists, Scored, Side, occurring, with_features, with_history};
use crate::paired::Paired;
use crate::parts::{PartialModel, PartialReport};
use crate::ranks::{Positions, is_named_for_ranks};
use crate::report::{ModelReport, Report, Score, UserReport, Users};
use crate::scoring::Scoring;
use crate::source::{Field, Source};

impl Scoring<'_> {
    /// Scores each named table of predictions, and tests each later one against the first.
    ///
    /// Rating and label metrics use the rows that every table has. List metrics use all rows.
    pub fn score(
        &self,
        actual: &Table,
        predicted: &[(&str, &Table)],
        runner: &Runner,
    ) -> Result<Report, Error> {
        Run::new(self, actual, predicted, runner)?.report()
    }

    /// As [`score`](Self::score), for a part of the tables: all the rows of some keys or, for list
    /// metrics, of some users. It may be empty.
    ///
    /// Label metrics need a threshold or the [`whole_values`](Self::whole_values). Of the metrics
    /// beyond accuracy, only `user_coverage` and `prediction_coverage` can be taken in parts.
    pub fn partial(
        &self,
        actual: &Table,
        predicted: &[(&str, &Table)],
        runner: &Runner,
    ) -> Result<PartialReport, Error> {
        for metric in &self.metrics {
            if let Some(ListMetric::Quality(..) | ListMetric::CatalogueCoverage(_)) =
                metric.list_metric()
            {
                return Err(metric.unusable("it needs the whole tables on one machine").into());
            }
        }
        Run::new(self, actual, predicted, runner)?.partial()
    }

    /// The mergeable state of each metric, all of them ranking metrics, for tables that hold all
    /// the rows of some of the users.
    pub fn partial_rankings(
        &self,
        actual: &Table,
        predicted: &Table,
        runner: &Runner,
    ) -> Result<Vec<Partial>, Error> {
        let is_ranking =
            |metric: &&NamedMetric| matches!(metric.list_metric(), Some(ListMetric::Ranking(..)));
        if let Some(other) = self.metrics.iter().find(|metric| !is_ranking(metric)) {
            return Err(other.unusable("it is not a ranking metric").into());
        }
        let report = self.partial(actual, &[("the predicted table", predicted)], runner)?;
        report.models.iter().try_for_each(|model| model.positions.check(&model.name).map(drop))?;
        Ok(report.models.into_iter().flat_map(|model| model.states).collect())
    }
}

/// Checked and joined tables. They are numbered from the actual one, which is 0.
struct Run<'s> {
    scoring: &'s Scoring<'s>,
    runner: &'s Runner,
    metrics: Vec<NamedMetric>,
    tables: Vec<Source<'s>>,
    /// The value column of each table. It starts at table 1 if the actual table has only keys.
    fields: Vec<Field<'s>>,
    keys: Option<Keys<'s>>,
    /// Each table's sorted rows, if there are keys.
    sorted: Vec<Sorted>,
}

impl<'s> Run<'s> {
    fn new(
        scoring: &'s Scoring<'s>,
        actual: &'s Table,
        predicted: &[(&'s str, &'s Table)],
        runner: &'s Runner,
    ) -> Result<Self, Error> {
        let mut tables = vec![Source { name: &scoring.actual_name, table: actual }];
        tables.extend(predicted.iter().map(|&(name, table)| Source { name, table }));
        let metrics = scoring.metrics.clone();
        let mut run = Self {
            scoring,
            runner,
            metrics,
            tables,
            fields: Vec::new(),
            keys: None,
            sorted: Vec::new(),
        };
        run.check_settings()?;
        if !scoring.on.is_empty() {
            run.join()?;
        }
        for table in 0..run.tables.len() {
            if let Some(column) = run.value_column(table)? {
                run.fields.push(run.tables[table].field(column, runner)?);
            }
        }
        if run.metrics.is_empty() {
            let is_numeric = run.fields[0].column.kind() == ColumnKind::Numeric;
            run.metrics = NamedMetric::parse_all(if is_numeric {
                &["rmse", "mae"][..]
            } else {
                &["accuracy"]
            })?;
        }
        Ok(run)
    }

    fn list_metrics(&self) -> impl Iterator<Item = (&NamedMetric, ListMetric)> {
        self.metrics.iter().filter_map(|metric| Some((metric, metric.list_metric()?)))
    }

    fn needs_pairs(&self) -> bool {
        self.scoring.by_class
            || self.metrics.is_empty()
            || self.metrics.iter().any(|metric| metric.input() != Input::Lists)
    }

    fn check_settings(&self) -> Result<(), Error> {
        let scoring = self.scoring;
        if self.tables.len() < 2 {
            return Err(Error::NoPredictions);
        }
        Evaluation::bare(0.0).interval(scoring.confidence)?;
        if let Some(value) = [scoring.threshold, scoring.predicted_threshold]
            .into_iter()
            .flatten()
            .find(|t| t.is_nan())
        {
            let (name, expected) = ("threshold", "a number");
            return Err(boscage_metric::Error::Setting { name, value, expected }.into());
        }
        if let Some(large) =
            self.tables.iter().find(|source| source.table.n_rows() >= ABSENT as usize)
        {
            let (found, limit) = (large.table.n_rows(), ABSENT as usize - 1);
            return Err(Error::from(boscage_data::Error::TooMany { what: "rows", found, limit })
                .within(large.name));
        }
        for (metric, kind) in self.list_metrics() {
            let reason = match kind {
                _ if scoring.on.len() < 2 => return Err(metric.lacks_input().into()),
                _ if scoring.weight_column.is_some() => {
                    "it is a mean over users, and takes no row weights"
                }
                ListMetric::Quality(Quality::Diversity, _) if scoring.items.is_none() => {
                    "it needs a table of item features"
                }
                ListMetric::Quality(Quality::Diversity, _) => continue,
                ListMetric::Quality(..)
                    if scoring.history.is_none_or(|history| history.table.n_rows() == 0) =>
                {
                    "it needs the history: the interactions that the model was trained on"
                }
                _ => continue,
            };
            return Err(metric.unusable(reason).into());
        }
        Ok(())
    }

    fn join(&mut self) -> Result<(), Error> {
        let scoring = self.scoring;
        let describes_lists = self.list_metrics().any(|(_, kind)| {
            matches!(kind, ListMetric::Quality(..) | ListMetric::CatalogueCoverage(_))
        });
        let orders = [
            if scoring.by_user { Order::Natural } else { Order::Any },
            if describes_lists || scoring.ties == Ties::ByItem { Order::Text } else { Order::Any },
        ];
        let [history, items] =
            [scoring.history, scoring.items].map(|table| table.filter(|_| describes_lists));
        let tables: Vec<_> = self.tables.iter().copied().chain(history).collect();
        let keys = Keys::new(scoring, &tables, items, orders, self.runner)?;
        let sorted = (0..self.tables.len()).map(|table| keys.sorted_distinct(table, self.runner));
        self.sorted = sorted.collect::<Result<_, _>>()?;
        self.keys = Some(keys);
        Ok(())
    }

    fn value_column(&self, table: usize) -> Result<Option<usize>, Error> {
        let (scoring, source) = (self.scoring, self.tables[table]);
        if let Some(name) =
            if table == 0 { &scoring.actual_column } else { &scoring.predicted_column }
        {
            return source.position(name).map(Some);
        }
        let others = source
            .other_columns(&scoring.on.iter().chain(&scoring.weight_column).collect::<Vec<_>>());
        let prediction =
            source.table.position("prediction").ok().filter(|at| table > 0 && others.contains(at));
        match (&others[..], prediction) {
            (&[column], _) | (_, Some(column)) => Ok(Some(column)),
            ([], _) if table == 0 && !self.needs_pairs() && scoring.threshold.is_none() => Ok(None),
            ([], _) => Err(Error::NoValueColumn.within(source.name)),
            _ => {
                let names: Vec<_> =
                    others.iter().take(20).map(|&at| source.table.name(at)).collect();
                Err(Error::ValueColumns(names.join("`, `")).within(source.name))
            }
        }
    }

    fn field(&self, table: usize) -> Option<&Field<'s>> {
        self.fields.get((table + self.fields.len()).checked_sub(self.tables.len())?)
    }

    /// For each predicted table, the number of its rows that the actual one has too; and the rows
    /// that all share, if a metric needs them.
    fn pair(&self) -> Result<(Vec<usize>, Option<Shared>), Error> {
        let n_actual = self.tables[0].table.n_rows();
        let Some((actual, predicted)) = self.sorted.split_first() else {
            return match self.tables.iter().find(|source| source.table.n_rows() != n_actual) {
                Some(other) => {
                    Err(Error::RowCount { found: other.table.n_rows(), expected: n_actual }
                        .within(other.name))
                }
                None => {
                    Ok((vec![n_actual; self.tables.len() - 1], Some(Shared::by_position(n_actual))))
                }
            };
        };
        let partners: Vec<_> =
            predicted.iter().map(|sorted| partners(actual, sorted, self.runner)).collect();
        let n_matched: Vec<_> =
            partners.iter().map(|rows| rows.iter().filter(|&&row| row != ABSENT).count()).collect();
        let shared = self.needs_pairs().then(|| Shared::by_key(actual, partners, self.runner));
        Ok((n_matched, shared))
    }

    /// Fails if there is nothing to score, as there may be in a part but not in whole tables.
    fn check_not_empty(&self, shared: Option<&Shared>) -> Result<(), Error> {
        if self.tables[0].table.n_rows() == 0 {
            return Err(Error::from(boscage_data::Error::NoRows).within(self.tables[0].name));
        }
        let (Some(keys), Some(Shared { n_rows: 0, .. })) = (&self.keys, shared) else {
            return Ok(());
        };
        let tables =
            self.tables.iter().enumerate().map(|(table, source)| match source.table.n_rows() {
                0 => format!("{} is empty", source.name),
                _ => format!("{} starts with {}", source.name, keys.show(0, table, 0)),
            });
        Err(Error::NothingShared(tables.collect::<Vec<_>>().join("; ")))
    }

    fn paired(&'s self, shared: Option<&'s Shared>) -> Result<Option<Paired<'s>>, Error> {
        let (scoring, actual) = (self.scoring, self.tables[0]);
        let weights = scoring.weight_column.as_ref();
        let weights = weights.map(|name| actual.field(actual.position(name)?, self.runner));
        let weights = weights.transpose()?;
        let paired = |shared| {
            Paired::new(scoring, &self.metrics, &self.fields, weights, shared, self.runner)
        };
        shared.map(paired).transpose()
    }

    fn users(&self, users: &[u32], lists: &[Scored]) -> Option<Users> {
        lists.first().map(|scored| Users {
            n_users: users.len(),
            n_without_relevant: scored.n_without_relevant,
            without_relevant: self.scoring.without_relevant,
        })
    }

    /// The users, and the list metrics of each predicted table.
    fn score_lists(&self) -> Result<(Vec<u32>, Vec<Scored>), Error> {
        let (scoring, runner) = (self.scoring, self.runner);
        let kinds: Vec<_> = self.list_metrics().map(|(_, kind)| kind).collect();
        let Some(keys) = self.keys.as_ref().filter(|_| !kinds.is_empty()) else {
            return Ok(Default::default());
        };
        let mut catalogue = Catalogue::default();
        if kinds.iter().any(|kind| matches!(kind, ListMetric::Quality(..))) {
            if scoring.history.is_some() {
                catalogue = with_history(catalogue, keys, self.tables.len(), runner);
            }
            if let Some(items) = scoring.items {
                catalogue = with_features(catalogue, keys, items, &scoring.on)?;
            }
        }
        let ratings = self.field(0).map(|field| field.finite_numbers(runner)).transpose()?;
        let grades = match (ratings.as_deref(), scoring.threshold) {
            (None, _) => Side::new(&self.sorted[0], |_| 1.0, runner),
            (Some(ratings), None) => Side::new(&self.sorted[0], |row| ratings[row], runner),
            (Some(ratings), Some(good)) => {
                Side::new(&self.sorted[0], |row| f64::from(ratings[row] >= good), runner)
            }
        };
        let users = occurring(&keys.users.codes[..self.tables.len()], keys.users.n_codes, runner);
        let lists = Lists { scoring, kinds, keys, users, grades, catalogue, runner };
        let predicted =
            self.fields[self.fields.len() + 1 - self.tables.len()..].iter().zip(&self.sorted[1..]);
        let scored = predicted.map(|(field, sorted)| {
            let are_ranks = scoring.ranks.or(is_named_for_ranks(&field.name).then_some(true));
            let (scores, sign) =
                (&*field.numbers()?, if are_ranks == Some(true) { -1.0 } else { 1.0 });
            let side = Side::new(sorted, move |row| sign * scores[row], runner);
            let positions =
                if are_ranks.is_none() { side.positions(keys) } else { Positions(None) };
            Ok(Scored { positions, ..lists.score(&side)? })
        });
        let scored = scored.collect::<Result<_, Error>>()?;
        Ok((lists.users, scored))
    }

    fn partial(self) -> Result<PartialReport, Error> {
        let (n_matched, shared) = self.pair()?;
        let (users, lists) = self.score_lists()?;
        let paired = self.paired(shared.as_ref())?;
        let mut models = Vec::new();
        for (model, (source, n_matched)) in self.tables[1..].iter().zip(n_matched).enumerate() {
            let scored = lists.get(model);
            let mut means = scored.iter().flat_map(|all| &all.metrics).map(|values| values.mean());
            let states = self.metrics.iter().map(|metric| {
                match (metric.list_metric().and_then(|kind| Some((kind, means.next()?))), &paired) {
                    (Some((ListMetric::Ranking(score, k), mean)), _) => {
                        Ok((self.scoring.ranking(score, k), mean).into())
                    }
                    (Some((ListMetric::Coverage(coverage), mean)), _) => {
                        Ok((coverage, mean).into())
                    }
                    (None, Some(paired)) => paired.partial(metric, model + 1),
                    _ => Err(metric.lacks_input().into()),
                }
            });
            models.push(PartialModel {
                name: source.name.into(),
                n_rows: source.table.n_rows(),
                n_matched,
                n_without_list: scored.map_or(0, |scored| scored.n_without_list),
                positions: scored.map_or(Positions(None), |scored| scored.positions),
                states: states.collect::<Result<_, _>>()?,
            });
        }
        Ok(PartialReport {
            metrics: self.metrics.clone(),
            confidence: self.scoring.confidence,
            labels: paired.as_ref().map_or(Vec::new(), |paired| paired.labels().to_vec()),
            positive: paired.as_ref().and_then(Paired::positive),
            n_actual: self.tables[0].table.n_rows(),
            n_scored: shared.as_ref().map(|shared| shared.n_rows),
            users: self.users(&users, &lists),
            models,
        })
    }

    fn report(mut self) -> Result<Report, Error> {
        let (scoring, runner) = (self.scoring, self.runner);
        self.check_not_empty(None)?;
        let (n_matched, shared) = self.pair()?;
        self.check_not_empty(shared.as_ref())?;
        let (users, lists) = self.score_lists()?;
        self.sorted = Vec::new();
        let paired = self.paired(shared.as_ref())?;

        let n_actual = self.tables[0].table.n_rows();
        let mut models = Vec::new();
        for (model, (source, n_matched)) in self.tables[1..].iter().zip(n_matched).enumerate() {
            let scored = lists.get(model);
            models.push(ModelReport {
                name: source.name.into(),
                n_rows: source.table.n_rows(),
                n_matched,
                n_only_actual: n_actual - n_matched,
                n_only_predicted: source.table.n_rows() - n_matched,
                n_users_without_list: scored.map(|scored| scored.n_without_list),
                maybe_ranks: scored
                    .map_or(Ok(None), |scored| scored.positions.check(source.name))?,
                scores: Vec::new(),
                by_class: paired
                    .as_ref()
                    .filter(|_| scoring.by_class)
                    .map(|paired| paired.by_class(model + 1))
                    .transpose()?,
                by_user: scored
                    .filter(|_| scoring.by_user)
                    .map(|scored| self.by_user(&users, scored)),
            });
        }
        let mut n_list_metrics = 0;
        for metric in &self.metrics {
            let mut baseline: Option<Evaluation> = None;
            for (model, report) in models.iter_mut().enumerate() {
                let evaluation = match paired.as_ref().filter(|_| metric.input() != Input::Lists) {
                    Some(paired) => paired.evaluate(metric, model + 1)?,
                    None => lists[model].metrics[n_list_metrics].evaluate(runner)?,
                };
                report.scores.push(Score::new(
                    metric,
                    &evaluation,
                    baseline.as_ref(),
                    scoring.confidence,
                )?);
                baseline.get_or_insert(evaluation);
            }
            n_list_metrics += usize::from(metric.input() == Input::Lists);
        }
        let counts = (n_actual, shared.as_ref().map(|shared| shared.n_rows));
        let positive = paired.as_ref().and_then(Paired::positive);
        Ok(Report::new(models, scoring.confidence, counts, positive, self.users(&users, &lists)))
    }

    fn by_user(&self, users: &[u32], scored: &Scored) -> UserReport {
        let spell = |keys: &Keys| users.iter().map(|&user| keys.users.text(user)).collect();
        let metrics = self.list_metrics().zip(&scored.metrics);
        UserReport {
            users: self.keys.as_ref().map(spell).unwrap_or_default(),
            metrics: metrics
                .filter_map(|((metric, _), values)| Some((metric.name().into(), values.by_user()?)))
                .collect(),
        }
    }
}
