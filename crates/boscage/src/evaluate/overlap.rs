//! The one test of whether a model learned from the rows that it is scored on.

use boscage_cpu::Runner;
use boscage_data::words::percent;
use boscage_data::{Notice, Topic};
use boscage_metric::NamedMetric;

use crate::error::Error;
use crate::evaluate::{Scorer, TrainingRows};
use crate::examples::Examples;
use crate::model::Model;
use crate::scores::{Basis, Matches, Scores};

/// What some rows have in common with those that a model learned from.
#[derive(Debug)]
#[non_exhaustive]
pub enum Overlap<'m> {
    /// They are its training rows, with the same order, weights and groups.
    Same(TrainingRows<'m>),
    /// They are its training rows, but it is unknown which tree saw which.
    Reordered,
    /// About this share of them are training rows.
    Partial(f64),
    /// The model's sketch cannot tell, but it scores far too well on them.
    Suspected,
    /// They are new.
    None,
}

impl Model {
    /// Whether it learned from some examples, or from a part of them.
    pub fn overlap(&self, examples: &Examples<'_>, runner: &Runner) -> Result<Overlap<'_>, Error> {
        if let Some(rows) = self.training_rows(examples, runner)? {
            return Ok(Overlap::Same(rows));
        }
        let mut matches = self.metadata.sketch.as_ref().map(Matches::new);
        self.add_matches(&mut matches, &*self.in_own_classes(examples)?)?;
        self.judge_overlap(matches, || {
            let mut scorer = Scorer::of_new_rows(self, runner);
            scorer.add(examples)?;
            scorer.on_all_trees(&[])
        })
    }

    /// The examples all have a target, in the model's classes.
    pub(super) fn add_matches(
        &self,
        matches: &mut Option<Matches<'_>>,
        examples: &Examples<'_>,
    ) -> Result<(), Error> {
        let Some(matches) = matches else { return Ok(()) };
        let inputs = boscage_data::Inputs::new(self.schema(), examples.table())?;
        matches.add(&inputs, &examples.target(), |row| examples.weight(row) > 0.0);
        Ok(())
    }

    /// For rows that are not the [`training_rows`](Self::training_rows). Their default `scores` are
    /// needed only where there is no sketch, or it is too thin a sample of a large table.
    pub(super) fn judge_overlap(
        &self,
        matches: Option<Matches<'_>>,
        scores: impl FnOnce() -> Result<Scores, Error>,
    ) -> Result<Overlap<'_>, Error> {
        Ok(match matches.as_ref().and_then(Matches::share) {
            _ if matches.as_ref().is_some_and(Matches::are_all) => Overlap::Reordered,
            Some(0.0) => Overlap::None,
            Some(share) => Overlap::Partial(share),
            None if matches!(self.targets(""), Ok([_])) && self.is_too_good(&scores()?) => {
                Overlap::Suspected
            }
            None => Overlap::None,
        })
    }

    /// Whether the first metric is better than in training by more than chance or, if there is no
    /// such score, perfect.
    fn is_too_good(&self, scores: &Scores) -> bool {
        /// Fewer rows than this can all be right by luck.
        const FEWEST_ROWS: usize = 30;
        let Some(score) = scores.metrics.first() else { return false };
        let higher_is_better =
            score.name.parse::<NamedMetric>().is_ok_and(|metric| metric.higher_is_better());
        let kept = self.scores().and_then(|kept| Some((kept.metrics.first()?, kept.n_rows)));
        let Some((kept, n_rows)) = kept else {
            let error = |score: f64| if higher_is_better { 1.0 - score } else { score };
            return scores.n_rows >= FEWEST_ROWS && error(score.value) < 1e-6 * error(score.guess);
        };
        // A perfect score has no error of its own, so the error is that of so many rows out of bag.
        let error = kept.standard_error * (1.0 + n_rows as f64 / scores.n_rows as f64).sqrt();
        (score.value - kept.value) * if higher_is_better { 1.0 } else { -1.0 } > 3.0 * error
    }
}

impl Overlap<'_> {
    /// What these rows are, if every tree predicts them.
    pub fn basis(&self) -> Basis {
        match self {
            Self::Same(_) | Self::Reordered => Basis::TrainingRows,
            Self::Partial(_) | Self::Suspected => Basis::Overlapping,
            Self::None => Basis::NewRows,
        }
    }

    /// The share of the rows that training had, if it is known.
    pub fn share(&self) -> Option<f64> {
        match *self {
            Self::Same(_) | Self::Reordered => Some(1.0),
            Self::Partial(share) => Some(share),
            Self::Suspected => None,
            Self::None => Some(0.0),
        }
    }

    /// Says that the model saw these rows, and `so` what follows from that.
    pub fn notice(&self, so: &str) -> Option<Notice> {
        let what = match self {
            Self::Same(_) => "these are the training rows".into(),
            Self::Reordered => {
                "these are the training rows, in another order or with other weights or groups"
                    .into()
            }
            Self::Partial(0.99..) => "all or nearly all of these rows are training rows".into(),
            Self::Partial(share) => {
                format!("about {} of these rows are training rows", percent(*share))
            }
            Self::Suspected => "the model scores so well on these rows that some may be training \
                                rows"
                .to_string(),
            Self::None => return None,
        };
        Some(Topic::Score.notice(format!("{what}, so {so}")))
    }
}
