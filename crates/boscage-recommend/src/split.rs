//! Holding interactions out.

use boscage::sample::Rng;
use serde::{Deserialize, Serialize};

use crate::{Error, Interactions};

/// Which interactions are held out.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Split {
    /// A share of all, at random.
    Random,
    /// A share of each user's, at random.
    PerUser,
    /// The latest share of all. Equal times stay on one side.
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

impl Interactions {
    /// The interactions that are kept, and those that are held out.
    ///
    /// A user's share is rounded up or down at random, so that it is right on average.
    pub(crate) fn hold_out(&self, split: Split, share: f64, mut rng: Rng) -> (Self, Self) {
        let is_per_user = matches!(split, Split::PerUser | Split::Latest);
        let mut order: Vec<usize> = (0..self.rows.len()).collect();
        let mut is_held = vec![false; order.len()];
        let time = |at: usize| self.rows[at].time;
        let together =
            |&a: &usize, &b: &usize| !is_per_user || self.rows[a].user == self.rows[b].user;
        for group in order.chunk_by_mut(together) {
            rng.shuffle(group);
            if split.is_by_time() {
                group.sort_by(|&a, &b| time(b).total_cmp(&time(a)));
            }
            let rounding = if is_per_user { rng.unit() } else { 0.5 };
            let n_held = ((group.len() as f64 * share + rounding) as usize).min(group.len());
            let last_kept = group.get(n_held).filter(|_| split == Split::Time).map(|&at| time(at));
            group[..n_held].iter().for_each(|&at| is_held[at] = Some(time(at)) != last_kept);
        }
        (self.select(|at| !is_held[at]), self.select(|at| is_held[at]))
    }
}
