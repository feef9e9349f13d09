//! Holding interactions out.

use boscage::data::words::{counted, percent};
use boscage::sample::Rng;
use boscage::{Notice, Table, Topic};
use serde::{Deserialize, Serialize};

use crate::error::Error;
use crate::ids::times;
use crate::interactions::{Interaction, Interactions};

/// Which interactions are held out.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Split {
    /// A share of all, at random.
    Random,
    /// A share of each user's, at random.
    PerUser,
    /// The latest share of all. Equal times stay on one side, so the share may be another.
    Time,
    /// The latest share of each user's.
    Latest,
}

impl Split {
    /// Each split with its name.
    pub const NAMED: &[(&str, Self)] = &[
        ("random", Self::Random),
        ("per-user", Self::PerUser),
        ("time", Self::Time),
        ("latest", Self::Latest),
    ];

    /// The split's name.
    pub fn name(self) -> &'static str {
        Self::NAMED[self as usize].0
    }

    pub(crate) fn is_by_time(self) -> bool {
        matches!(self, Self::Time | Self::Latest)
    }
}

impl std::str::FromStr for Split {
    type Err = Error;

    fn from_str(name: &str) -> Result<Self, Error> {
        let found = Self::NAMED.iter().find(|(known, _)| *known == name.replace('_', "-"));
        let unknown = || Error::setting("split", name, "random, per-user, time or latest");
        found.map(|&(_, split)| split).ok_or_else(unknown)
    }
}

/// Interactions in two parts, which have no pair in common.
///
/// A split by time divides the rows before their repeats are merged. A pair that has a row among the
/// earlier ones is trained on as it then stood, and its later rows are in neither part.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct HeldOut {
    /// The interactions to train on.
    pub train: Interactions,
    /// Those to test on.
    pub test: Interactions,
    /// The split that was made: the one asked for, unless the times cannot give it.
    pub split: Split,
    /// Where the split is not as asked.
    pub notices: Vec<Notice>,
}

impl HeldOut {
    /// For each row of the table that the interactions were read from, whether it is kept from
    /// training.
    pub fn mask(&self, table: &Table<'_>) -> Result<Vec<bool>, Error> {
        let train = &self.train;
        let last_times = train.pair_times(f64::max);
        let time = train.columns().time.as_ref();
        let times = time.map(|name| times(table, name)).transpose()?;
        let is_held = |(row, pair): (usize, _)| {
            let is_later = |at: usize| times.as_ref().is_some_and(|all| all[row] > last_times[at]);
            train.place_of(pair).is_none_or(is_later)
        };
        Ok(train.catalogue.pairs(table)?.into_iter().enumerate().map(is_held).collect())
    }
}

impl Interactions {
    pub(crate) fn hold_out(&self, split: Split, share: f64, rng: Rng) -> HeldOut {
        let mut notices = Vec::new();
        let is_held: Vec<bool> = match split {
            Split::Time => match self.first_held_time(share) {
                Some(first) => self.with_repeats().map(|row| row.time >= first).collect(),
                None => {
                    let mut held = self.hold_out(Split::PerUser, share, rng);
                    held.notices.push(Topic::Score.notice(
                        "every pair first occurs at the same time, so a random share of each user's is held out",
                    ));
                    return held;
                }
            },
            Split::Latest => choose(&self.with_repeats().collect::<Vec<_>>(), split, share, rng),
            Split::Random | Split::PerUser => {
                let of_pairs = choose(&self.rows.iter().collect::<Vec<_>>(), split, share, rng);
                let with_pair =
                    |row: &Interaction| self.place_of(row.pair()).is_some_and(|at| of_pairs[at]);
                self.repeats.iter().map(with_pair).chain(of_pairs.iter().copied()).collect()
            }
        };
        let part = |held| {
            self.with_repeats()
                .zip(&is_held)
                .filter(move |(_, own)| **own == held)
                .map(|(row, _)| *row)
        };
        let train = Self::merged(self.catalogue.clone(), part(false).collect());
        let is_new =
            |row: &Interaction| self.repeats.is_empty() || train.place_of(row.pair()).is_none();
        let test = Self::merged(self.catalogue.clone(), part(true).filter(is_new).collect());

        let (n_held, n_wanted) = (part(true).count(), share * is_held.len() as f64);
        if split == Split::Time && (n_held as f64 - n_wanted).abs() > (0.05 * n_wanted).max(1.0) {
            let (found, wanted) = (percent(n_held as f64 / is_held.len() as f64), percent(share));
            notices.push(Topic::Score.notice(format!(
                "{found} of the rows are held out and not {wanted}, to keep equal times on one side and leave new pairs to test"
            )));
        }
        if let n_repeats @ 1.. = n_held - test.with_repeats().count() {
            let rows = counted(n_repeats, "held-out row");
            let message =
                format!("a repeat of a pair in training is no hit, which leaves {rows} unscored");
            notices.push(Topic::Score.notice(message));
        }
        HeldOut { train, test, split, notices }
    }

    /// For each pair, the time that `pick` prefers among those of its rows.
    fn pair_times(&self, pick: fn(f64, f64) -> f64) -> Vec<f64> {
        let mut times: Vec<f64> = self.rows.iter().map(|row| row.time).collect();
        for repeat in &self.repeats {
            if let Some(at) = self.place_of(repeat.pair()) {
                times[at] = pick(times[at], repeat.time);
            }
        }
        times
    }

    /// The time from which the share of the rows is nearest to `share`, among those that leave a row
    /// before them and a new pair from them on.
    fn first_held_time(&self, share: f64) -> Option<f64> {
        let last_new = self.pair_times(f64::min).into_iter().reduce(f64::max)?;
        let mut times: Vec<f64> = self.with_repeats().map(|row| row.time).collect();
        times.sort_unstable_by(f64::total_cmp);
        let n_kept = times.len() - (times.len() as f64 * share).round() as usize;
        let cuts =
            (1..times.len()).filter(|&at| times[at - 1] < times[at] && times[at] <= last_new);
        cuts.min_by_key(|at| at.abs_diff(n_kept)).map(|at| times[at])
    }
}

/// Whether each of `rows` is among the share that is chosen at random, or as its user's latest.
///
/// A user's share is rounded up or down at random, so that it is right on average.
fn choose(rows: &[&Interaction], split: Split, share: f64, mut rng: Rng) -> Vec<bool> {
    let is_per_user = split != Split::Random;
    let mut order: Vec<usize> = (0..rows.len()).collect();
    order.sort_by_key(|&at| rows[at].user);
    let mut is_held = vec![false; rows.len()];
    for group in order.chunk_by_mut(|&a, &b| !is_per_user || rows[a].user == rows[b].user) {
        rng.shuffle(group);
        if split == Split::Latest {
            group.sort_by(|&a, &b| rows[b].time.total_cmp(&rows[a].time));
        }
        let rounding = if is_per_user { rng.unit() } else { 0.5 };
        let n_held = (group.len() as f64 * share + rounding) as usize;
        group.iter().take(n_held).for_each(|&at| is_held[at] = true);
    }
    is_held
}
