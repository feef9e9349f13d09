//! Whether the parts of an ensemble fit together.

use boscage_data::{Outputs, SettingError};
use boscage_tree::Tree;

use crate::{Aggregation, Ensemble, Error, Voting};

/// The default [`Ensemble::check`].
pub(crate) fn check_whole(ensemble: &impl Ensemble) -> Result<(), Error> {
    check_form(ensemble)?;
    ensemble.members().iter().enumerate().try_for_each(|(member, tree)| {
        check_member(ensemble, tree, ensemble.weight(member), ensemble.first_output(member))
    })
}

/// Checks all that does not depend on a single member.
pub(crate) fn check_form(ensemble: &impl Ensemble) -> Result<(), Error> {
    if ensemble.members().is_empty() && *ensemble.aggregation() == Aggregation::Mean {
        return Err(SettingError::needs("a mean of trees", "at least one tree").into());
    }
    check_outputs(ensemble.outputs(), ensemble.voting(), ensemble.aggregation())
}

pub(crate) fn check_outputs(
    outputs: &Outputs,
    voting: Voting,
    aggregation: &Aggregation,
) -> Result<(), Error> {
    let (part, needs) = match (outputs, aggregation) {
        _ if !(1..=boscage_data::MAX_CLASSES).contains(&outputs.width())
            || outputs.class_ranges().any(|classes| classes.is_empty()) =>
        {
            ("an ensemble", "from one to a million outputs, and a class in each output of classes")
        }
        (Outputs::Values(_), _) if voting == Voting::Majority => {
            ("a majority vote", "classes, but the target is numbers")
        }
        (Outputs::Classes(_), Aggregation::Sum { .. }) => {
            ("a sum of trees", "outputs of numbers, such as margins, and not probabilities")
        }
        (Outputs::Values(width), Aggregation::Sum { base_score })
            if base_score.len() != *width || base_score.iter().any(|base| !base.is_finite()) =>
        {
            ("a sum of trees", "a finite base score for each output")
        }
        _ => return Ok(()),
    };
    Err(SettingError::needs(part, needs).into())
}

/// Checks that a tree can be a member.
pub(crate) fn check_member(
    ensemble: &impl Ensemble,
    tree: &impl Tree,
    weight: f64,
    first_output: Option<usize>,
) -> Result<(), Error> {
    let (width, is_mean) =
        (ensemble.outputs().width(), *ensemble.aggregation() == Aggregation::Mean);
    if !weight.is_finite() || (is_mean && weight <= 0.0) {
        let expected = if is_mean { "a finite number above 0" } else { "a finite number" };
        return Err(SettingError::setting("the weight of a tree", weight, expected).into());
    }
    match first_output {
        None => Ok(boscage_tree::Error::check_width(tree.width(), width)?),
        Some(_) if is_mean => {
            Err(SettingError::needs("a tree for some of the outputs", "a sum, not a mean").into())
        }
        Some(first) if tree.width() == 0 || first.saturating_add(tree.width()) > width => {
            let expected = format!("room for its {} numbers among {width} outputs", tree.width());
            Err(SettingError::setting("the first output of a tree", first, expected).into())
        }
        Some(_) => Ok(()),
    }
}
