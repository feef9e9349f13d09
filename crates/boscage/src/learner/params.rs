//! The numbers of the trees, for learners that grow each on its own.

use boscage_data::SettingError;
use boscage_ensemble::ForestParams;

use crate::error::Error;
use crate::model::{AnyForest, Model};

/// The parameters of only the trees that a model lacks, if it lacks any.
pub(super) fn rest_after(
    params: &ForestParams,
    model: &Model,
) -> Result<Option<ForestParams>, Error> {
    let Some(n_trees) = params.n_trees.checked_sub(model.n_trees()) else {
        let expected = format!("at least the {} that the model has", model.n_trees());
        return Err(SettingError::setting("n_trees", params.n_trees, expected).into());
    };
    let first_tree = params.first_tree.wrapping_add(model.n_trees());
    Ok((n_trees > 0).then(|| ForestParams { n_trees, first_tree, ..params.clone() }))
}

/// The parameters that begin with a forest's first tree, and have as many.
pub(super) fn params_of(
    params: &ForestParams,
    forest: &dyn AnyForest,
) -> Result<ForestParams, Error> {
    let (seed, first_tree) = forest.origin(0);
    let params = ForestParams { n_trees: forest.n_trees(), seed, first_tree, ..params.clone() };
    params.check()?;
    Ok(params)
}
