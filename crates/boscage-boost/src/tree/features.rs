//! Which features a node may try.

use boscage_data::{ColumnKind, Schema, SettingError};
use boscage_sample::Rng;
use boscage_split::{MaxFeatures, Monotone};

use crate::histogram::Layout;
use crate::{BoostParams, Interactions};

/// The settings that concern columns, applied to the features that vary.
#[derive(Debug)]
pub(crate) struct FeatureRules {
    /// Those that may be split on at all.
    usable: Vec<u32>,
    /// The column of each feature.
    columns: Vec<usize>,
    /// For each feature, or for none.
    pub(crate) monotone: Vec<Monotone>,
    /// Any lists are sorted, and cover all columns.
    interactions: Interactions,
    max_features: MaxFeatures,
}

impl FeatureRules {
    pub(crate) fn new(
        params: &BoostParams,
        schema: &Schema,
        layout: &Layout,
    ) -> Result<Self, SettingError> {
        check_monotone(&params.monotone, schema)?;
        let sources = || layout.features.iter().map(|feature| feature.source);
        let columns = Vec::from_iter(sources().map(|source| schema.column_of(source)));
        let order = |&column: &usize| params.monotone.get(column).copied().unwrap_or_default();
        let mut monotone = Vec::from_iter(columns.iter().map(order));
        // The month of a date does not rise with it, so a monotone date does without its parts.
        let is_usable = |&(at, source): &(u32, usize)| {
            source < schema.n_columns() || monotone[at as usize] == Monotone::Free
        };
        let usable = (0..).zip(sources()).filter(is_usable).map(|(at, _)| at).collect();
        if monotone.iter().all(|&order| order == Monotone::Free) {
            monotone.clear();
        }
        let mut interactions = params.interactions.clone();
        if let Interactions::Within(lists) = &mut interactions {
            complete(lists, schema.n_columns())?;
        }
        Ok(Self { usable, columns, monotone, interactions, max_features: params.max_features })
    }

    /// The distinct columns on a path that has gone on through `feature`, if they matter.
    pub(crate) fn path_through(&self, path: &[usize], feature: usize) -> Vec<usize> {
        let column = self.columns[feature];
        match self.interactions {
            Interactions::Any => Vec::new(),
            _ => path.iter().copied().filter(|&other| other != column).chain([column]).collect(),
        }
    }

    /// The features to try at the end of a path, in rising order.
    pub(crate) fn draw<'a>(
        &'a self,
        path: &[usize],
        rng: &mut Rng,
        drawn: &'a mut Vec<u32>,
    ) -> &'a [u32] {
        if path.is_empty() && self.max_features == MaxFeatures::All {
            return &self.usable;
        }
        drawn.clone_from(&self.usable);
        let column = |feature: &u32| &self.columns[*feature as usize];
        match &self.interactions {
            Interactions::AtMost(most) if path.len() >= *most => {
                drawn.retain(|feature| path.contains(column(feature)));
            }
            Interactions::Within(lists) if !path.is_empty() => {
                let has = |list: &Vec<usize>, column| list.binary_search(column).is_ok();
                let open =
                    Vec::from_iter(lists.iter().filter(|list| path.iter().all(|it| has(list, it))));
                drawn.retain(|feature| open.iter().any(|list| has(list, column(feature))));
            }
            _ => {}
        }
        // Each is kept with the chance that fills the places left, so every subset is as likely.
        let (n_allowed, mut n_kept) = (drawn.len(), 0);
        let n_wanted = self.max_features.of(n_allowed).unwrap_or(n_allowed);
        for at in 0..n_allowed {
            drawn[n_kept] = drawn[at];
            n_kept += usize::from(rng.below(n_allowed - at) < n_wanted - n_kept);
        }
        &drawn[..n_kept]
    }
}

fn check_monotone(monotone: &[Monotone], schema: &Schema) -> Result<(), SettingError> {
    if !monotone.is_empty() && monotone.len() != schema.n_columns() {
        let (found, expected) = (format!("of length {}", monotone.len()), schema.n_columns());
        return Err(SettingError::setting(
            "monotone",
            found,
            format!("{expected}, one for each column"),
        ));
    }
    let is_unordered = |&column: &usize| {
        monotone[column] != Monotone::Free
            && schema.kind(column) == ColumnKind::Categorical
            && !schema.meaning(column).ordered
    };
    (0..monotone.len()).find(is_unordered).map_or(Ok(()), |column| {
        let needs = format!("a column with an order, but `{}` is categorical", schema.name(column));
        Err(SettingError::needs("a monotone constraint", needs))
    })
}

/// Sorts each list, and adds one of the columns that are in none.
fn complete(lists: &mut Vec<Vec<usize>>, n_columns: usize) -> Result<(), SettingError> {
    let mut is_listed = vec![false; n_columns];
    for &column in lists.iter().flatten() {
        let expected = || format!("a position below {n_columns}");
        let error = || SettingError::setting("a column of the interactions", column, expected());
        *is_listed.get_mut(column).ok_or_else(error)? = true;
    }
    lists.iter_mut().for_each(|list| list.sort_unstable());
    lists.push((0..n_columns).filter(|&column| !is_listed[column]).collect());
    Ok(())
}
