//! Choosing features per split, leaf size and the order of categories, on small pilot forests.

use std::sync::Arc;

use boscage_cpu::{Monitor, Runner};
use boscage_data::{Dataset, Schema};
use boscage_ensemble::Link;
use boscage_sample::{Rng, Size};
use boscage_split::{CategorySplits, MaxFeatures};

use crate::error::Error;
use crate::evaluate::{TrainingData, Unscored};
use crate::examples::{Examples, Task, latest};
use crate::learner::{Learner, Method};
use crate::model::{Model, TestRows};
use crate::settings::{ClassWeights, Sampling};
use crate::training::{Trainer, TrainingJob};

/// The most pilot forests that are grown.
const MOST_PILOTS: usize = 24;

/// Which settings tuning may change.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Tunable {
    /// [`Learner::max_features`].
    pub max_features: bool,
    /// [`Learner::min_leaf`].
    pub min_leaf: bool,
    /// [`Learner::categories`].
    pub categories: bool,
}

/// The settings whose setters were never called.
#[derive(Clone, Copy)]
pub(crate) struct Unset(pub(crate) Tunable);

impl Default for Unset {
    fn default() -> Self {
        Self(Tunable { max_features: true, min_leaf: true, categories: true })
    }
}

/// How a learner came by its settings is not among them, so equal settings print alike.
impl std::fmt::Debug for Unset {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str("..")
    }
}

impl Learner {
    /// The settings that tuning may change: those that were not set, even to their defaults.
    pub fn tunable(&self) -> Tunable {
        Tunable {
            max_features: self.unset.0.max_features && self.max_features.is_none(),
            min_leaf: self.unset.0.min_leaf && self.forest.limits.min_leaf == 1,
            categories: self.unset.0.categories
                && self.categories == CategorySplits::Mixed
                && self.method != Method::Id3,
        }
    }

    /// This learner with the [`tunable`](Self::tunable) settings that suit some examples best. Fitting
    /// does this first if [`tune`](Self::tune) is on.
    ///
    /// From the defaults, one setting at a time moves for as long as the out-of-bag squared error of
    /// a pilot forest falls, or with [times](Examples::times) that of the latest quarter of the rows.
    /// The pilots have a seed of their own, so that the luck of their bags does not carry over into
    /// the model's out-of-bag scores.
    pub fn tuned(&self, examples: &Examples<'_>) -> Result<Self, Error> {
        self.clone().tune(true).check_examples(examples)?;
        let (examples, _) = examples.without_totals();
        let examples = &*examples.labelled()?;
        let data = examples.code(
            Schema::of(&examples.table),
            self.class_weights.row_weights(examples)?,
            &self.runner,
        )?;
        self.tuned_on(examples, &TrainingData::new(data, examples))
    }

    fn tuned_on(&self, examples: &Examples<'_>, coded: &TrainingData) -> Result<Self, Error> {
        let (mut search, data) = (Search::new(self, examples, coded)?, &coded.data);
        let start = search.best;
        let Tunable { max_features, min_leaf, categories } = self.tunable();
        let has_orders = data.columns().iter().any(|c| c.is_categorical() && c.n_levels() > 2);
        self.runner.begin("tuning", MOST_PILOTS);
        loop {
            let before = search.best;
            if max_features {
                search.climb_features()?;
            }
            if min_leaf {
                search.climb_leaves()?;
            }
            if categories && has_orders && before == start {
                search.try_categories()?;
            }
            if search.best == before {
                break;
            }
        }
        (search.pilots.len()..MOST_PILOTS).for_each(|_| self.runner.step());
        let mut tuned = search.best.applied_to(self).tune(false);
        if search.best.max_features == start.max_features {
            tuned.max_features = self.max_features;
        }
        Ok(tuned)
    }

    /// The learner to grow with: one that keeps the choice of any `earlier` trees, or else a tuned one.
    pub(super) fn settled(&self, job: &TrainingJob<'_>) -> Result<Self, Error> {
        let Some(earlier) = job.earlier.and_then(Model::trainer::<Self>) else {
            return self.tuned_on(job.examples, job.coded()?);
        };
        let (mut learner, open) = (self.clone().tune(false), self.tunable());
        if open.max_features {
            learner.max_features = earlier.max_features;
        }
        if open.min_leaf {
            learner.forest.limits.min_leaf = earlier.forest.limits.min_leaf;
        }
        if open.categories {
            learner.categories = earlier.categories;
        }
        Ok(learner)
    }

    /// A small forest like this one, in which rows are out of bag.
    fn pilot(&self, coded: &TrainingData) -> Self {
        /// A loss is as steady as the rows times the trees make it.
        const ROWS_TIMES_TREES: usize = 500_000;
        let data = &coded.data;
        let is_seldom = |sampling: Sampling| coded.seldom_out_of_bag(&*sampling.sampler(), 0.2);
        let sampling = match self.sampling {
            Sampling::AllRows if data.groups().is_some() => Sampling::ByGroup(Size::default()),
            Sampling::AllRows => Sampling::Subsample(Size::Fraction(0.7)),
            // A subsample leaves heavy rows out as often as light ones, and they keep their weight.
            sampling if is_seldom(sampling) == Some(Unscored::HeavyRows) => {
                Sampling::Subsample(Size::Fraction(0.7))
            }
            sampling => sampling,
        };
        // Duplicates are out of bag only together, so each is drawn less often.
        let sampling = match is_seldom(sampling) {
            Some(Unscored::Duplicates) => {
                let sets = coded.duplicates().sets();
                let size = sets.iter().map(Vec::len).sum::<usize>() as f64 / sets.len() as f64;
                Sampling::Subsample(Size::Fraction(1.0 - libm::exp(-1.0 / size)))
            }
            _ => sampling,
        };
        self.clone()
            .n_trees((ROWS_TIMES_TREES / data.n_rows()).clamp(16, 64))
            .seed(Rng::new(self.forest.seed).child(u64::MAX).bits())
            .sampling(sampling)
            .runner(quiet(&self.runner))
    }
}

pub(super) fn quiet(runner: &Runner) -> Runner {
    runner.clone().monitor(Arc::new(OnlyCancelling(runner.clone())))
}

/// The rows that pilot forests learn from, and what each counts for in their loss.
pub(super) struct Pilot {
    pub(super) data: Dataset,
    pub(super) weights: Option<Vec<f64>>,
}

impl Pilot {
    /// They are judged on the `later` rows, and learn from the others. `None` if either have no weight.
    pub(super) fn forward(
        data: &Dataset,
        weights: Option<&[f64]>,
        later: &[usize],
    ) -> Result<Option<Self>, Error> {
        let mut earlier = data.weights().map_or(vec![1.0; data.n_rows()], Vec::from);
        let mut judged = vec![0.0; data.n_rows()];
        for &row in later {
            (earlier[row], judged[row]) = (0.0, weights.map_or(1.0, |weights| weights[row]));
        }
        if [&earlier, &judged].iter().any(|weights| weights.iter().all(|&weight| weight == 0.0)) {
            return Ok(None);
        }
        Ok(Some(Self { data: data.clone().with_weights(earlier)?, weights: Some(judged) }))
    }
}

/// Keeps the pilots' stages from a monitor, which sees the search as one.
struct OnlyCancelling(Runner);

impl Monitor for OnlyCancelling {
    fn is_cancelled(&self) -> bool {
        self.0.check().is_err()
    }
}

#[derive(Clone, Copy, Debug, PartialEq)]
struct Choice {
    max_features: usize,
    min_leaf: usize,
    categories: CategorySplits,
}

impl Choice {
    fn applied_to(self, learner: &Learner) -> Learner {
        let learner = learner.clone().max_features(MaxFeatures::Count(self.max_features));
        learner.min_leaf(self.min_leaf).categories(self.categories)
    }
}

struct Search<'a> {
    learner: &'a Learner,
    pilot: Learner,
    data: Dataset,
    coded: &'a TrainingData,
    task: Task,
    /// What each row counts for.
    weights: Option<Vec<f64>>,
    /// The choices that were tried.
    pilots: Vec<Choice>,
    best: Choice,
    /// Each row's loss with the best choice, once that has been tried.
    best_losses: Vec<f64>,
}

impl<'a> Search<'a> {
    fn new(
        learner: &'a Learner,
        examples: &Examples<'_>,
        coded: &'a TrainingData,
    ) -> Result<Self, Error> {
        let (task, data) = (examples.task(), &coded.data);
        // Judged by the plain rows, the best forest would be the one that undid most of the balancing.
        let is_balanced = matches!(learner.sampling, Sampling::Balanced(_))
            || learner.class_weights == ClassWeights::BalancedInEachBag;
        let weights = if is_balanced && task == Task::Classification {
            ClassWeights::Balanced.row_weights(examples)?
        } else {
            data.weights().map(Vec::from)
        };
        let best = Choice {
            max_features: learner
                .split_options(task)
                .max_features
                .of(data.schema().first_word())?,
            min_leaf: learner.forest.limits.min_leaf,
            categories: learner.categories,
        };
        let later = examples.times.as_ref().map_or(Vec::new(), |times| latest(times, 0.25));
        let Pilot { data, weights } = match Pilot::forward(data, weights.as_deref(), &later)? {
            Some(forward) => forward,
            None => Pilot { data: data.clone(), weights },
        };
        let (pilot, pilots, best_losses) = (learner.pilot(coded), Vec::new(), Vec::new());
        Ok(Self { learner, pilot, data, coded, task, weights, pilots, best, best_losses })
    }

    fn climb_features(&mut self) -> Result<(), Error> {
        let most = self.data.schema().first_word().max(1);
        let up = |best: Choice| Choice { max_features: (2 * best.max_features).min(most), ..best };
        let down = |best: Choice| Choice { max_features: best.max_features.div_ceil(2), ..best };
        self.climb(up, down)
    }

    /// Through 1, 3, 7, 15 and so on.
    fn climb_leaves(&mut self) -> Result<(), Error> {
        let most = (self.data.n_rows() / 8).max(1);
        let up = |best: Choice| match 2 * best.min_leaf + 1 {
            min_leaf if min_leaf <= most => Choice { min_leaf, ..best },
            _ => best,
        };
        self.climb(up, |best| Choice { min_leaf: (best.min_leaf / 2).max(1), ..best })?;
        // On noisy data one step may gain too little to tell from chance, where two do not.
        while self.offer(up(up(self.best)))? {}
        Ok(())
    }

    fn try_categories(&mut self) -> Result<(), Error> {
        use CategorySplits::{ByTarget, EachNode, Shuffled};
        for categories in [Shuffled, ByTarget, EachNode] {
            self.offer(Choice { categories, ..self.best })?;
        }
        Ok(())
    }

    /// Steps up while that helps, or else down.
    fn climb(
        &mut self,
        up: impl Fn(Choice) -> Choice,
        down: impl Fn(Choice) -> Choice,
    ) -> Result<(), Error> {
        let start = self.best;
        while self.offer(up(self.best))? {}
        if self.best == start {
            while self.offer(down(self.best))? {}
        }
        Ok(())
    }

    /// Takes a choice that is new and clearly better than the best, and says whether it did.
    fn offer(&mut self, choice: Choice) -> Result<bool, Error> {
        if choice == self.best || self.pilots.contains(&choice) || self.pilots.len() == MOST_PILOTS
        {
            return Ok(false);
        }
        if self.pilots.is_empty() {
            self.best_losses = self.losses(self.best)?;
        }
        let losses = self.losses(choice)?;
        let is_better = self.is_clearly_lower(&losses);
        if is_better {
            (self.best, self.best_losses) = (choice, losses);
        }
        Ok(is_better)
    }

    /// Each row's loss, as the whole forest would have it. Every pilot has the same bags.
    fn losses(&mut self, choice: Choice) -> Result<Vec<f64>, Error> {
        let (pilot, data) = (choice.applied_to(&self.pilot), &self.data);
        let (forest, _) = pilot.grow_on(data, self.task)?;
        let seen = self.coded.seen_by(pilot.sampling.sampler());
        let rows = TestRows {
            weights: self.weights.as_deref(),
            seen: Some(&seen),
            ..TestRows::new(data, Link::Identity, &pilot.runner)
        };
        let losses = forest.expected_losses(rows, self.learner.forest.n_trees)?;
        self.pilots.push(choice);
        self.learner.runner.step();
        Ok(losses)
    }

    /// Whether the mean loss is below the best's, by a margin for chance in the rows and trees.
    fn is_clearly_lower(&self, losses: &[f64]) -> bool {
        /// Less would follow noise away from good defaults, and more would miss small gains.
        const STANDARD_ERRORS: f64 = 0.5;
        let weight = |row: usize| self.weights.as_ref().map_or(1.0, |weights| weights[row]);
        let falls = (0..losses.len()).map(|row| (weight(row), self.best_losses[row] - losses[row]));
        let falls = falls.filter(|(_, fall)| !fall.is_nan());
        let total: f64 = falls.clone().map(|(weight, _)| weight).sum();
        let falls = falls.map(|(weight, fall)| (weight / total, fall));
        let mean: f64 = falls.clone().map(|(share, fall)| share * fall).sum();
        let deviations = falls.map(|(share, fall)| share * (fall - mean));
        let variance: f64 = deviations.map(|deviation| deviation * deviation).sum();
        mean > STANDARD_ERRORS * variance.sqrt()
    }
}
