//! Tag affinity: how users take to the tags of items, and items to the tags of users.

use serde::{Deserialize, Serialize};

use crate::interactions::Catalogue;
use crate::sparse::{Cell, Sparse, Sum};

/// Each mean starts from this many rows of 0.
const SHRINKAGE: f32 = 5.0;

/// What is measured for a tag.
#[derive(Clone, Copy)]
pub(crate) enum Measure {
    /// The mean value of the cells that have it.
    Mean,
    /// The share of the cells that have it, over that share in the whole matrix.
    Lift,
}

/// The features that the tables of users and items give a pair.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct TagAffinity {
    /// A row for each user, and a column for each tag of items.
    of_users: Sparse,
    /// A row for each item, and a column for each tag of users.
    of_items: Sparse,
}

impl TagAffinity {
    pub(crate) fn fit(
        [by_user, by_item]: [&Sparse; 2],
        catalogue: &Catalogue,
        measure: Measure,
    ) -> Self {
        Self {
            of_users: by_tag(by_user, &catalogue.items.profiles.tags, measure),
            of_items: by_tag(by_item, &catalogue.users.profiles.tags, measure),
        }
    }

    /// Adds each side's mean measure over the other's tags, and the numbers of both.
    pub(crate) fn describe(&self, catalogue: &Catalogue, user: u32, item: u32, row: &mut Vec<f32>) {
        self.describe_with(self.of_users.row(user), catalogue, user, item, row);
    }

    /// As [`describe`](Self::describe), for a user whose measures are `own`.
    pub(crate) fn describe_with(
        &self,
        own: &[Cell],
        catalogue: &Catalogue,
        user: u32,
        item: u32,
        row: &mut Vec<f32>,
    ) {
        let (users, items) = (&catalogue.users.profiles, &catalogue.items.profiles);
        for (all, measures, tags) in [
            (&self.of_users, own, items.tags.row(item)),
            (&self.of_items, self.of_items.row(item), users.tags.row(user)),
        ] {
            if all.n_columns() > 0 {
                let find =
                    |&(tag, _): &Cell| measures.binary_search_by_key(&tag, |cell| cell.0).ok();
                let sum: f32 = tags.iter().filter_map(find).map(|at| measures[at].1).sum();
                row.push(sum / tags.len().max(1) as f32);
            }
        }
        row.extend(users.numbers(user).chain(items.numbers(item)));
    }

    pub(crate) fn of_user(&self, user: u32) -> &[Cell] {
        self.of_users.row(user)
    }

    pub(crate) fn is_sound(&self, catalogue: &Catalogue) -> bool {
        self.of_users.is_sound(catalogue.items.profiles.tags.n_columns())
            && self.of_items.is_sound(catalogue.users.profiles.tags.n_columns())
    }
}

/// The measure for each row of `matrix` and each of the `tags` of its columns.
fn by_tag(matrix: &Sparse, tags: &Sparse, measure: Measure) -> Sparse {
    if tags.n_columns() == 0 {
        return Sparse::default();
    }
    let shares = TagShares::of(matrix, tags);
    Sparse::from_rows(
        tags.n_columns(),
        matrix.rows().map(|row| shares.measures(row, tags, measure)),
    )
}

/// For each tag, the share of a matrix's cells that have it.
#[derive(Clone, Debug)]
pub(crate) struct TagShares(Vec<f32>);

impl TagShares {
    pub(crate) fn of(matrix: &Sparse, tags: &Sparse) -> Self {
        let mut shares = Sum::new(tags.n_columns());
        let share = |count: usize| count as f32 / matrix.cells().len() as f32;
        shares.set(&Vec::from_iter((0..).zip(matrix.column_counts().into_iter().map(share))), tags);
        Self((0..tags.n_columns() as u32).map(|tag| shares.get(tag)).collect())
    }

    /// The measure of one row for each tag that it has.
    pub(crate) fn measures(&self, row: &[Cell], tags: &Sparse, measure: Measure) -> Vec<Cell> {
        let [mut sums, mut counts] = [(); 2].map(|()| Sum::new(tags.n_columns()));
        sums.set(row, tags);
        counts.set(&row.iter().map(|&(column, _)| (column, 1.0)).collect::<Vec<_>>(), tags);
        let of_tag = |(tag, count): Cell| match measure {
            Measure::Mean => (tag, sums.get(tag) / (count + SHRINKAGE)),
            Measure::Lift => (tag, count / (row.len() as f32 + SHRINKAGE) / self.0[tag as usize]),
        };
        // A fresh row may have a tag that the matrix lacks, whose lift would be infinite.
        let is_had = |cell: &Cell| self.0[cell.0 as usize] > 0.0;
        let mut cells: Vec<_> = counts.cells().filter(is_had).map(of_tag).collect();
        cells.sort_unstable_by_key(|&(tag, _)| tag);
        cells
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn measures_equal_sums_by_hand() {
        let tags = Sparse::from_rows(2, [vec![(0, 1.0)], vec![(0, 1.0), (1, 1.0)], vec![]]);
        let matrix = Sparse::from_rows(3, [vec![(0, 3.0), (1, 4.0), (2, 9.0)], vec![(0, -6.0)]]);
        let means = [vec![(0, 7.0 / 7.0), (1, 4.0 / 6.0)], vec![(0, -6.0 / 6.0)]];
        assert_eq!(by_tag(&matrix, &tags, Measure::Mean), Sparse::from_rows(2, means));
        let lifts = [vec![(0, 0.25 / 0.75), (1, 0.125 / 0.25)], vec![(0, 1.0 / 6.0 / 0.75)]];
        assert_eq!(by_tag(&matrix, &tags, Measure::Lift), Sparse::from_rows(2, lifts));
    }

    #[test]
    fn a_tag_that_nobody_has_had_has_no_lift() {
        let tags = Sparse::from_rows(2, [[(0, 1.0)], [(1, 1.0)]]);
        let shares = TagShares::of(&Sparse::from_rows(2, [[(0, 1.0)]]), &tags);
        let lifts = shares.measures(&[(0, 1.0), (1, 1.0)], &tags, Measure::Lift);
        assert_eq!(lifts, [(0, 1.0 / 7.0)]);
    }
}
