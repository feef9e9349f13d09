//! The rows that lists learn from: candidates, and whether their users went on to have them.

use crate::blocks::in_blocks;
use crate::candidates::{DEPTH, Models};
use crate::error::Error;
use crate::history::Visitor;
use crate::interactions::Interactions;
use crate::recipe::{Recipe, Stream};
use crate::split::{HeldOut, Split};

/// The candidates of at most this many users are learned from.
const MAX_USERS: usize = 20_000;
/// With fewer, the interactions are split again.
const ENOUGH_USERS: usize = 2000;
/// The most splits of one kind.
const N_SPLITS: u64 = 3;
/// The share of the rows after each cut in time, and of each user's otherwise, that serve as labels.
const TIME_SHARE: f64 = 0.15;
const USER_SHARE: f64 = 0.2;

#[derive(Default)]
pub(crate) struct Labelled {
    pub(crate) features: Vec<f32>,
    pub(crate) labels: Vec<bool>,
    n_users: usize,
}

impl Labelled {
    pub(crate) fn of(data: &Interactions, recipe: &Recipe) -> Result<Self, Error> {
        let (mut all, split) = (Self::default(), recipe.split_for(data));
        let rng = |number| recipe.rng(Stream::Labels).child(number);
        // Only at a cut in time do the features know no more than they will in use.
        let mut earlier = None;
        for cut in (0..N_SPLITS).filter(|_| split == Split::Time) {
            let HeldOut { train, test, .. } =
                earlier.as_ref().unwrap_or(data).hold_out(split, TIME_SHARE, rng(cut));
            all.add(&train, &test, recipe)?;
            earlier = Some(train);
            if all.n_users == MAX_USERS {
                break;
            }
        }
        drop(earlier);
        let (split, n_splits) =
            if split.is_by_time() { (Split::Latest, 1) } else { (Split::PerUser, N_SPLITS) };
        for number in 0..n_splits {
            if all.n_users < ENOUGH_USERS {
                let HeldOut { train, test, .. } = data.hold_out(split, USER_SHARE, rng(number));
                all.add(&train, &test, recipe)?;
            }
        }
        Ok(all)
    }

    fn add(
        &mut self,
        kept: &Interactions,
        held: &Interactions,
        recipe: &Recipe,
    ) -> Result<(), Error> {
        let wanted = held.matrix(|row| row.is_relevant(recipe.threshold).then_some(1.0));
        let mut users = Vec::from_iter(
            (0..wanted.n_rows() as u32).filter(|&user| !wanted.row(user).is_empty()),
        );
        let users = recipe.rng(Stream::Users).choose(&mut users, MAX_USERS - self.n_users);
        if users.is_empty() || kept.n_pairs() == 0 {
            return Ok(());
        }
        let models = Models::fit(kept, recipe)?;
        let blocks = in_blocks(
            users.len(),
            &recipe.runner,
            || models.scratch(),
            |scratch, block| {
                let mut own = Self::default();
                for &user in &users[block] {
                    let simple =
                        models.user_scores(&kept.catalogue, &Visitor::known(user), DEPTH, scratch);
                    // The catalogue knows the future: an item that nobody has had is in it
                    // because someone will.
                    let items = simple.candidates(&simple.proposals);
                    for item in items.into_iter().filter(|&item| simple.share(item) > 0.0) {
                        simple.describe(item, &mut own.features);
                        own.labels.push(wanted.get(user, item).is_some());
                    }
                }
                own
            },
        )?;
        for block in blocks {
            self.features.extend(block.features);
            self.labels.extend(block.labels);
        }
        self.n_users += users.len();
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use boscage::Table;

    use super::*;
    use crate::interactions::Columns;

    #[test]
    fn an_item_that_only_the_future_knows_is_not_learned_from() {
        let (users, items) = (vec!["ann", "bob", "bob"], vec!["cup", "pot", "tea"]);
        let table = Table::from_columns([("user", users.into()), ("item", items.into())]).unwrap();
        let data = Interactions::new(&table, Columns::new("user", "item")).unwrap();
        let (kept, held) = (data.select(|at| at < 2), data.select(|at| at == 2));
        let mut labelled = Labelled::default();
        labelled.add(&kept, &held, &Recipe::default()).unwrap();
        assert_eq!(labelled.labels, [false]);
    }
}
