//! Which columns are shuffled together, and which splits read them.

use boscage_cpu::Runner;
use boscage_data::{Lookup, Schema};
use boscage_ensemble::Error;
use boscage_split::Rule;
use boscage_tree::{DecisionTree, Leaves};

/// The groups of columns. Only those that some tree reads are *used*, and have a number, so that a
/// wide table costs no more than the trees make of it.
pub(super) struct Plan {
    /// The name of each group, and its number if it is used.
    groups: Vec<(String, Option<usize>)>,
    n_used: usize,
    of_features: Vec<u32>,
    /// For each tree, the group that each split reads; `None` if a rule reads several, or its leaves
    /// read the row.
    of_splits: Vec<Option<Vec<u32>>>,
}

impl Plan {
    const UNUSED: u32 = u32::MAX;

    pub(super) fn new<R: Rule, L: Leaves>(
        trees: &[DecisionTree<R, L>],
        schema: &Schema,
        given: &[(String, Vec<String>)],
        runner: &Runner,
    ) -> Result<Self, Error> {
        let (names, of_columns) = group_columns(schema, given)?;
        let group_of = |feature| of_columns[schema.column_of(feature)];
        let mut of_splits = runner.map(trees, |tree| {
            let only_group = |split| {
                let mut groups = tree.rule(split).features().map(group_of);
                groups.next().filter(|&first| groups.all(|group| group == first))
            };
            let are_leaves_plain = tree.leaves().describe(0, schema).is_none();
            are_leaves_plain.then(|| (0..tree.n_splits()).map(only_group).collect())?
        });
        let mut is_used = vec![of_splits.contains(&None::<Vec<u32>>); names.len()];
        of_splits.iter().flatten().flatten().for_each(|&group| is_used[group as usize] = true);
        let mut numbers = 0..;
        let used: Vec<_> = is_used.iter().map(|is_used| is_used.then(|| numbers.next())?).collect();
        let renumber = |group: u32| used[group as usize].map_or(Self::UNUSED, |used| used as u32);
        if numbers.start < names.len() {
            of_splits.iter_mut().flatten().flatten().for_each(|group| *group = renumber(*group));
        }
        let of_features = (0..schema.n_features()).map(group_of).map(renumber).collect();
        let groups = names.into_iter().zip(used).collect();
        Ok(Self { groups, n_used: numbers.start, of_features, of_splits })
    }

    pub(super) fn n_used(&self) -> usize {
        self.n_used
    }

    pub(super) fn group_of_feature(&self, feature: usize) -> u32 {
        self.of_features[feature]
    }

    pub(super) fn groups_of_splits(&self, tree: usize) -> Option<&[u32]> {
        self.of_splits[tree].as_deref()
    }

    pub(super) fn into_groups(self) -> impl Iterator<Item = (String, Option<usize>)> {
        self.groups.into_iter()
    }
}

/// The names of all groups in the order of their first columns, and the group of each column.
fn group_columns(
    schema: &Schema,
    given: &[(String, Vec<String>)],
) -> Result<(Vec<String>, Vec<u32>), Error> {
    let columns: Vec<_> = (0..schema.n_columns()).map(|column| schema.name(column)).collect();
    let lookup = std::cell::LazyCell::new(|| Lookup::new(&columns));
    let wrong = |needs: String| Err(boscage_split::Error::needs("each group", needs).into());
    let mut given_of = vec![None; columns.len()];
    for (number, (group, members)) in given.iter().enumerate() {
        if given[..number].iter().any(|(earlier, _)| earlier == group) {
            return wrong(format!("its own name, but two are `{group}`"));
        } else if members.is_empty() {
            return wrong(format!("a column, but `{group}` has none"));
        }
        for name in members {
            let unknown = || boscage_data::Error::unknown_column(name, &columns);
            let earlier = given_of[lookup.find(name).ok_or_else(unknown)?].replace(number);
            if let Some(other) = earlier.filter(|&other| other != number) {
                let other = &given[other].0;
                return wrong(format!(
                    "its own columns, but `{name}` is in `{other}` and `{group}`"
                ));
            }
        }
    }
    let (mut names, mut places) = (Vec::with_capacity(columns.len()), vec![None; given.len()]);
    let mut add = |name: &str| {
        names.push(name.into());
        names.len() as u32 - 1
    };
    let place = |(column, number): (usize, Option<usize>)| match number {
        Some(number) => *places[number].get_or_insert_with(|| add(&given[number].0)),
        None => add(&columns[column]),
    };
    let of_columns = given_of.into_iter().enumerate().map(place).collect();
    Ok((names, of_columns))
}
