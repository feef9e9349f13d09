//! The forest beside each simple model, on interactions that none of them saw.

use boscage::metric::{Report, Scoring};
use boscage::{Column, NamedMetric, Notice, Table};
use serde::Serialize;

use crate::error::Error;
use crate::history::Visitor;
use crate::interactions::{Catalogue, Interaction, Interactions};
use crate::rater;
use crate::recipe::Recipe;
use crate::recommender::{Recommender, check_k};
use crate::split::{HeldOut, Split};

const KEYS: [&str; 2] = ["user", "item"];

/// The scores of each model. In each report the forest is first, and the others are tested
/// against it.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Evaluation {
    /// How interactions were held out.
    pub split: Split,
    /// The number of interactions that were trained on.
    pub n_train: usize,
    /// The number that were held out.
    pub n_test: usize,
    /// The errors of the predicted ratings, if there are ratings.
    pub ratings: Option<Report>,
    /// The scores of the lists, for the users who have a relevant item among those held out.
    pub lists: Report,
    /// Where the split is not as asked.
    #[serde(skip)]
    pub notices: Vec<Notice>,
}

impl Evaluation {
    fn reports(&self) -> impl Iterator<Item = &Report> {
        self.ratings.iter().chain([&self.lists])
    }

    /// The names of the metrics.
    pub fn metrics(&self) -> Vec<&str> {
        self.reports().flat_map(|report| &report.metrics).map(|(name, _)| &**name).collect()
    }

    /// The names of the models, the forest first.
    pub fn models(&self) -> Vec<&str> {
        let mut names = Vec::new();
        for model in self.reports().flat_map(|report| &report.models) {
            if !names.contains(&&*model.name) {
                names.push(&*model.name);
            }
        }
        names
    }

    /// A model's value for a metric, if it makes that kind of prediction.
    pub fn value(&self, model: &str, metric: &str) -> Option<f64> {
        let models = self.reports().flat_map(|report| &report.models);
        models.filter(|found| found.name == model).find_map(|found| found.value(metric))
    }
}

impl Recipe {
    /// Holds interactions out, fits the rest, and scores every model's ratings and lists of `k`.
    pub fn evaluate(&self, data: &Interactions, k: usize) -> Result<Evaluation, Error> {
        check_k(k)?;
        let HeldOut { train, test, split, notices } = self.split(data)?;
        if !test.rows.iter().any(|row| row.is_relevant(self.threshold)) {
            return Err(Error::EmptyPart("relevant interaction to test"));
        }
        let recommender = self.fit(&train)?;
        self.runner.begin("scoring", 1);
        Ok(Evaluation {
            split,
            notices,
            n_train: train.n_pairs(),
            n_test: test.n_pairs(),
            ratings: self.score_ratings(&recommender, &test)?,
            lists: self.score_lists(&recommender, &train, &test, k)?,
        })
    }

    fn score_ratings(
        &self,
        model: &Recommender,
        test: &Interactions,
    ) -> Result<Option<Report>, Error> {
        let rated = test.rows.iter().filter(|row| row.is_rated());
        let (pairs, actual): (Vec<_>, Vec<_>) = rated.map(|row| (row.pair(), row.rating)).unzip();
        let Some(rater) = model.rater.as_ref().filter(|_| !pairs.is_empty()) else {
            return Ok(None);
        };
        let each = rater.predict_each(&model.catalogue, &pairs, &self.runner)?;
        let table = |values: Vec<f64>| Table::from_columns([("rating", values.into())]);
        let tables =
            (0..rater::MODELS.len()).map(|at| table(each.iter().map(|all| all[at]).collect()));
        let tables: Vec<_> = tables.collect::<Result<_, _>>()?;
        let named: Vec<_> = rater::MODELS.into_iter().zip(&tables).collect();
        let scoring = Scoring::new(NamedMetric::parse_all(["rmse", "mae"])?);
        Ok(Some(scoring.score(&table(actual)?, &named, &self.runner)?))
    }

    fn score_lists(
        &self,
        Recommender { catalogue, ranker, .. }: &Recommender,
        train: &Interactions,
        test: &Interactions,
        k: usize,
    ) -> Result<Report, Error> {
        let relevant = test.rows.iter().filter(|row| row.is_relevant(self.threshold));
        let mut users: Vec<_> = relevant.clone().map(|row| row.user).collect();
        users.dedup();
        let ranked = |lists: Vec<Vec<u32>>| {
            let pairs = users
                .iter()
                .zip(&lists)
                .flat_map(|(&user, list)| list.iter().map(move |&item| (user, item)));
            let ranks: Vec<_> =
                lists.iter().flat_map(|list| (1..=list.len()).map(|rank| rank as f64)).collect();
            keyed(catalogue, pairs, Some(ranks.into()))
        };
        let visitors = Vec::from_iter(users.iter().copied().map(Visitor::known));
        let best = ranker.top(catalogue, &visitors, None, k, &self.runner)?;
        let mut tables =
            vec![ranked(best.iter().map(|list| list.iter().map(|e| e.0).collect()).collect())?];
        let simple = ranker.simple_lists(catalogue, &users, k, &self.runner)?;
        for at in 0..ranker.models.names().len() {
            tables.push(ranked(simple.iter().map(|lists| lists[at].clone()).collect())?);
        }
        let named: Vec<_> = ["forest"]
            .into_iter()
            .chain(ranker.models.names().iter().copied())
            .zip(&tables)
            .collect();

        let has_tags = catalogue.items.profiles.tags.n_columns() > 0;
        let ranking = ["ndcg", "precision", "recall", "map"];
        let beyond = ["catalogue_coverage", "novelty", "serendipity"];
        let names = ranking.into_iter().chain(beyond).chain(has_tags.then_some("diversity"));
        let metrics = NamedMetric::parse_all(names.map(|name| format!("{name}@{k}")))?;
        let history = keyed(catalogue, train.rows.iter().map(Interaction::pair), None)?;
        let items = tagged_items(catalogue)?;
        let scoring = Scoring::new(metrics).on(KEYS).history(&history).items(&items);
        let actual = keyed(catalogue, relevant.map(Interaction::pair), None)?;
        Ok(scoring.score(&actual, &named, &self.runner)?)
    }
}

fn keyed(
    catalogue: &Catalogue,
    pairs: impl Iterator<Item = (u32, u32)> + Clone,
    ranks: Option<Column<'static>>,
) -> Result<Table<'static>, Error> {
    let users = catalogue.users.ids.column(pairs.clone().map(|pair| pair.0));
    let items = catalogue.items.ids.column(pairs.map(|pair| pair.1));
    let keys = KEYS.into_iter().zip([users, items]);
    Ok(Table::from_columns(keys.chain(ranks.map(|ranks| ("rank", ranks))))?)
}

/// Every item with its tags, as the metrics read them.
fn tagged_items(catalogue: &Catalogue) -> Result<Table<'static>, Error> {
    let items = 0..catalogue.shape().1 as u32;
    let spell = |item| {
        catalogue.items.profiles.tags.row(item).iter().map(|tag| format!("{}|", tag.0)).collect()
    };
    let tags: Vec<String> = items.clone().map(spell).collect();
    Ok(Table::from_columns([
        (KEYS[1], catalogue.items.ids.column(items)),
        ("tags", tags.iter().map(String::as_str).collect::<Vec<_>>().into()),
    ])?)
}
