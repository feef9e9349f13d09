//! What times add: trending items, the ages of items, and what tends to follow what.
//!
//! A time may be in any unit, so an *age* is the share of all interactions that came later.

use boscage::Runner;
use boscage::cpu::Cancelled;
use serde::{Deserialize, Serialize};

use crate::blocks::in_blocks;
use crate::history::Visitor;
use crate::interactions::Interactions;
use crate::sparse::{Cell, Sparse, Sum, at, highest};

/// The ages at which an interaction counts half, in each of an item's recent shares.
const HALF_LIVES: [f32; 4] = [1.0 / 512.0, 1.0 / 128.0, 1.0 / 32.0, 1.0 / 8.0];
/// The one of those that makes an item trending.
const TRENDING: usize = 1;
/// An item is followed by so many of its user's next ones, the later counting less.
const N_FOLLOWING: usize = 4;
const N_FOLLOWERS: usize = 50;
/// So many of a user's last items say what they want now, each counting `FADE` times the next.
const N_RECENT: usize = 10;
const FADE: f32 = 0.75;
const N_QUANTILES: usize = 1024;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Recency {
    /// Of the times, rising.
    quantiles: Vec<f64>,
    /// A row for each user, with the age at which they last had each item.
    ages: Sparse,
    /// For each user, the interactions that repeat an earlier one.
    user_repeats: Vec<f32>,
    items: Vec<Item>,
    /// A row for each item, with how often each of its commonest followers comes after it.
    pub(crate) followers: Sparse,
}

#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
struct Item {
    shares: [f32; HALF_LIVES.len()],
    /// The ages of its first and last interactions.
    first: f32,
    last: f32,
    /// The share of its interactions that are repeats.
    repeats: f32,
}

/// What the times of one user's interactions say.
pub(crate) struct Habits {
    /// Their last items, by weight.
    pub(crate) recent: Vec<Cell>,
    features: [f32; 6],
}

impl Recency {
    pub(crate) fn fit(data: &Interactions, runner: &Runner) -> Result<Self, Cancelled> {
        let (n_users, n_items) = data.catalogue.shape();
        let mut times = Vec::from_iter(data.with_repeats().map(|row| row.time));
        times.sort_unstable_by(f64::total_cmp);
        let n_times = times.len() as f32;
        let quantiles = Vec::from_iter((0..=N_QUANTILES).filter_map(|part| {
            times.get(part * times.len().saturating_sub(1) / N_QUANTILES).copied()
        }));
        drop(times);

        let mut items = vec![Item { first: f32::NAN, last: f32::NAN, ..Item::default() }; n_items];
        let (mut counts, mut user_repeats) = (vec![0.0_f32; n_items], vec![0.0; n_users]);
        let mut ages = Vec::from_iter(data.rows.iter().map(|row| age(&quantiles, row.time)));
        for row in data.with_repeats() {
            let (age, item) = (age(&quantiles, row.time), &mut items[row.item as usize]);
            (item.first, item.last) = (item.first.max(age), item.last.min(age));
            for (share, half_life) in item.shares.iter_mut().zip(HALF_LIVES) {
                *share += libm::exp2f(-age / half_life) / (n_times * half_life);
            }
            counts[row.item as usize] += 1.0;
        }
        for row in &data.repeats {
            items[row.item as usize].repeats += 1.0 / counts[row.item as usize];
            user_repeats[row.user as usize] += 1.0;
            if let Some(at) = data.place_of(row.pair()) {
                ages[at] = ages[at].min(age(&quantiles, row.time));
            }
        }
        let cells = data.rows.iter().zip(ages).map(|(row, age)| (row.user, row.item, age));
        let ages = Sparse::from_sorted((n_users, n_items), cells);
        Ok(Self { followers: followers(&ages, runner)?, quantiles, ages, user_repeats, items })
    }

    /// The first time and the last.
    pub(crate) fn span(&self) -> Option<(f64, f64)> {
        Some((*self.quantiles.first()?, *self.quantiles.last()?))
    }

    /// Every item that has been had, with its recent share, the highest first.
    pub(crate) fn trending(&self) -> Vec<Cell> {
        let had = (0..).zip(&self.items).filter(|(_, item)| !item.last.is_nan());
        highest(had.map(|(id, item)| (id, item.shares[TRENDING])), usize::MAX, |_| true)
    }

    pub(crate) fn habits(&self, visitor: &Visitor<'_>) -> Habits {
        // Training's last items are of age 0, as all later ones are, so a step back for each fresh
        // item keeps the order.
        let fresh_age = |place: usize, time: f64| {
            let own = if time.is_nan() { 0.0 } else { age(&self.quantiles, time) };
            own - 1e-7 * (place + 1) as f32
        };
        let stored = self.ages.row(visitor.user);
        let history = visitor.added_to(stored, fresh_age);
        let n_fresh_repeats = stored.len() + visitor.fresh.len() - history.len();
        let mut latest =
            highest(history.iter().map(|&(item, age)| (item, -age)), N_RECENT, |_| true);
        let idle = latest.first().map_or(f32::NAN, |cell| -cell.1);
        let n_items = history.len() as f32;
        let mean = |term: &dyn Fn(&Cell) -> f32| history.iter().map(term).sum::<f32>() / n_items;
        let item = |cell: &Cell| self.items.get(cell.0 as usize).copied().unwrap_or_default();
        let features = [
            idle,
            mean(&|cell| cell.1),
            // Whether they have items while those are new, and whether those are still in demand.
            mean(&|cell| (item(cell).first - cell.1).max(0.0)),
            mean(&|cell| item(cell).shares[TRENDING + 1]),
            n_items * mean(&|cell| f32::from(cell.1 < HALF_LIVES[3])),
            (at(&self.user_repeats, visitor.user) + n_fresh_repeats as f32) / n_items,
        ];
        latest.iter_mut().zip(0..).for_each(|(cell, place)| cell.1 = FADE.powi(place));
        Habits { recent: latest, features }
    }

    pub(crate) fn describe(&self, habits: &Habits, item: u32, row: &mut Vec<f32>) {
        let Item { shares, first, last, repeats } =
            self.items.get(item as usize).copied().unwrap_or_default();
        row.extend(shares);
        row.extend([shares[0] / shares[2], shares[1] / shares[3], first, last, repeats]);
        row.extend([habits.features[0] - first]);
        row.extend(habits.features);
    }

    pub(crate) fn is_sound(&self, n_items: usize) -> bool {
        self.ages.is_sound(n_items)
            && self.followers.is_sound(n_items)
            && self.items.len() == n_items
    }
}

/// The share of the times that are later, taken to be even between their quantiles.
fn age(quantiles: &[f64], time: f64) -> f32 {
    let next = quantiles.partition_point(|&quantile| quantile <= time);
    let Some((&high, &low)) = quantiles.get(next).zip(quantiles.get(next.wrapping_sub(1))) else {
        return f32::from(next == 0);
    };
    (1.0 - ((next - 1) as f64 + (time - low) / (high - low)) / N_QUANTILES as f64) as f32
}

fn followers(ages: &Sparse, runner: &Runner) -> Result<Sparse, Cancelled> {
    /// An item's followers are counted as if this many more of its users had gone on to nothing.
    const SHRINKAGE: f32 = 10.0;
    let in_order = |row: &[Cell]| {
        Vec::from_iter(
            highest(row.iter().copied(), usize::MAX, |_| true).into_iter().map(|cell| cell.0),
        )
    };
    // A row for each interaction, of the items that came next.
    let (mut owners, n_items) = (Vec::new(), ages.n_columns());
    let next = ages.rows().map(in_order).flat_map(|items| {
        owners.extend(items.iter().map(|&item| [(item, 1.0)]));
        (0..items.len()).map(move |at| {
            let later = items[at + 1..].iter().zip(1..=N_FOLLOWING);
            Vec::from_iter(later.map(|(&item, distance)| (item, 1.0 / distance as f32)))
        })
    });
    let next = Sparse::from_rows(n_items, next);
    let occurrences = Sparse::from_rows(n_items, owners).transposed();
    let blocks = in_blocks(
        n_items,
        runner,
        || Sum::new(n_items),
        |sum, block| {
            let of_item = |item: usize| {
                let own = occurrences.row(item as u32);
                sum.set(own, &next);
                highest(
                    sum.cells()
                        .map(|(other, count)| (other, count / (own.len() as f32 + SHRINKAGE))),
                    N_FOLLOWERS,
                    |_| true,
                )
            };
            Vec::from_iter(block.map(of_item))
        },
    )?;
    Ok(Sparse::from_rows(n_items, blocks.into_iter().flatten()))
}
