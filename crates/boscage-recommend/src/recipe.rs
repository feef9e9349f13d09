//! The settings of a recommender.

use boscage::boost::BoostParams;
use boscage::ndarray::Array2;
use boscage::sample::Rng;
use boscage::{Column, ColumnKind, Examples, Learner, MaxFeatures, Model, Runner, Table, Trainer};

use crate::error::Error;
use crate::interactions::Interactions;
use crate::split::{HeldOut, Split};

/// How to fit a [`Recommender`](crate::Recommender), and how to hold interactions out to evaluate it.
#[derive(Clone, Debug)]
pub struct Recipe {
    /// The number of trees that are boosted for ratings, and for lists; 200 by default.
    pub n_trees: usize,
    /// The seed of every random choice; 0 by default.
    pub seed: u64,
    /// If set, lists aim at items rated this or higher; otherwise at any that the user goes on to have.
    pub threshold: Option<f64>,
    /// How interactions are held out. By default [`Split::Time`] if they have times, and otherwise
    /// [`Split::PerUser`]. Lists learn from interactions that are held out in the same way.
    pub split: Option<Split>,
    /// The share that is held out to evaluate; 0.2 by default.
    pub test_share: f64,
    /// The threads, and who watches the work. It never changes the model.
    pub runner: Runner,
}

impl Default for Recipe {
    fn default() -> Self {
        let runner = Runner::new();
        Self { n_trees: 200, seed: 0, threshold: None, split: None, test_share: 0.2, runner }
    }
}

/// The uses of randomness, each with a stream of its own.
#[derive(Clone, Copy)]
pub(crate) enum Stream {
    Test,
    Folds,
    Labels,
    Users,
    Factors,
}

impl Recipe {
    /// The interactions to train on, and those held out to test.
    pub fn split(&self, data: &Interactions) -> Result<HeldOut, Error> {
        self.check_for(data)?;
        match data.hold_out(self.split_for(data), self.test_share, self.rng(Stream::Test)) {
            held if held.train.n_pairs() == 0 => Err(Error::EmptyPart("interaction to train on")),
            held if held.test.n_pairs() == 0 => Err(Error::EmptyPart("new interaction to test")),
            held => Ok(held),
        }
    }

    /// Says which setting, if any, is out of range whatever the data.
    pub fn check(&self) -> Result<(), Error> {
        Learner::forest().n_trees(self.n_trees).check()?;
        if !(self.test_share > 0.0 && self.test_share < 1.0) {
            return Err(Error::setting("test_share", self.test_share, "a share between 0 and 1"));
        }
        Ok(())
    }

    pub(crate) fn check_for(&self, data: &Interactions) -> Result<(), Error> {
        self.check()?;
        if self.split_for(data).is_by_time() && data.columns().time.is_none() {
            return Err(Error::Needs { what: "a split by time", column: "times" });
        }
        match self.threshold {
            Some(_) if data.columns().rating.is_none() => {
                Err(Error::Needs { what: "a threshold", column: "ratings" })
            }
            Some(good) if !data.rows.iter().any(|row| row.rating >= good) => {
                Err(Error::setting("threshold", good, "a value that some rating reaches"))
            }
            _ => Ok(()),
        }
    }

    pub(crate) fn split_for(&self, data: &Interactions) -> Split {
        let has_times = data.columns().time.is_some();
        self.split.unwrap_or(if has_times { Split::Time } else { Split::PerUser })
    }

    pub(crate) fn rng(&self, stream: Stream) -> Rng {
        Rng::new(self.seed).child(stream as u64)
    }

    /// Boosted trees of these `params` for rows of features, or `None` if they are too few to split.
    pub(crate) fn grow(
        &self,
        features: Vec<f32>,
        targets: Column<'_>,
        params: BoostParams,
    ) -> Result<Option<Model>, Error> {
        /// The rounds times the learning rate.
        const DISTANCE: f64 = 10.0;
        if targets.n_rows() < 10 * params.min_leaf {
            return Ok(None);
        }
        let params = BoostParams {
            n_rounds: self.n_trees,
            learning_rate: (DISTANCE / self.n_trees as f64).min(0.3),
            l2: 10.0,
            max_features: MaxFeatures::Fraction(0.4),
            seed: self.seed,
            ..params
        };
        let table = table(features, targets.n_rows());
        let examples = match targets.kind() {
            ColumnKind::Boolean => Examples::classification(table, targets),
            _ => Examples::regression(table, targets),
        };
        Ok(Some(Learner::boost().fixed(params).runner(self.runner.clone()).fit(&examples?)?))
    }
}

fn table(features: Vec<f32>, n_rows: usize) -> Table<'static> {
    let shape = (n_rows, features.len() / n_rows);
    Array2::from_shape_vec(shape, features).expect("every row has the same features").into()
}

/// What a forest from [`Recipe::grow`] predicts for rows of features: a number, or the chance of true.
pub(crate) fn predict(
    forest: &Model,
    features: Vec<f32>,
    n_rows: usize,
    runner: &Runner,
) -> Result<Vec<f64>, Error> {
    if n_rows == 0 {
        return Ok(Vec::new());
    }
    let values = forest.predict_on(&table(features, n_rows), runner)?.values;
    Ok(values.column(values.ncols() - 1).to_vec())
}
