//! Forests that are put together a tree at a time, with weights.

use std::ops::Range;

use boscage_data::{Outputs, Schema, SettingError};
use boscage_split::Rule;
use boscage_tree::{DecisionTree, Leaves};
use serde::{Deserialize, Serialize};

use crate::checks::{check_member, check_whole};
use crate::origin::Origin;
use crate::{Aggregation, Ensemble, Error, Forest, Voting};

/// How the trees of a forest that is not [bagged](Forest::is_bagged) add up: their weights, their
/// outputs and any base score. Read it through [`Ensemble`]; this type is for saving.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Composition {
    pub(crate) aggregation: Aggregation,
    /// One for each tree.
    pub(crate) terms: Vec<Term>,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Term {
    pub(crate) weight: f64,
    pub(crate) first_output: Option<usize>,
}

impl Composition {
    /// What an ensemble says of itself.
    pub(crate) fn of_ensemble(ensemble: &impl Ensemble) -> Self {
        let term = |member| Term {
            weight: ensemble.weight(member),
            first_output: ensemble.first_output(member),
        };
        let terms = (0..ensemble.members().len()).map(term).collect();
        Self { aggregation: ensemble.aggregation().clone(), terms }
    }

    /// That of two forests as one, which is bagged if both are.
    pub(crate) fn of_merged<R: Rule, L: Leaves>(
        first: &Forest<R, L>,
        second: &Forest<R, L>,
    ) -> Result<Option<Self>, Error> {
        if first.is_bagged() && second.is_bagged() {
            return Ok(None);
        }
        let both = [first, second].map(Self::of_ensemble);
        if both.iter().any(|composition| composition.aggregation != Aggregation::Mean) {
            return Err(SettingError::needs("merging", "means of trees, not sums").into());
        }
        Ok(Some(Self { aggregation: Aggregation::Mean, terms: both.map(|it| it.terms).concat() }))
    }

    /// That of some of the trees.
    pub(crate) fn of(&self, trees: Range<usize>) -> Self {
        Self { aggregation: self.aggregation.clone(), terms: self.terms[trees].to_vec() }
    }

    pub(crate) fn n_trees(&self) -> usize {
        self.terms.len()
    }
}

impl<R: Rule, L: Leaves> Forest<R, L> {
    /// A forest that predicts the weighted mean of the trees that are [pushed](Self::push) to it.
    pub fn weighted_mean(schema: Schema, outputs: Outputs, voting: Voting) -> Self {
        Self::empty(schema, outputs, voting).composed(Composition::default())
    }

    /// A forest that adds the trees that are [pushed](Self::push) to it to a base score. It has an
    /// output for each number of that, and predicts it while it has no tree.
    pub fn weighted_sum(schema: Schema, base_score: Vec<f64>) -> Self {
        let forest = Self::empty(schema, Outputs::Values(base_score.len()), Voting::Average);
        forest.composed(Composition { aggregation: Aggregation::Sum { base_score }, terms: vec![] })
    }

    /// A copy of any ensemble of these trees, which predicts the same to the last bit.
    pub fn from_ensemble(
        ensemble: &impl Ensemble<Member = DecisionTree<R, L>>,
    ) -> Result<Self, Error>
    where
        DecisionTree<R, L>: Clone,
    {
        check_whole(ensemble)?;
        let mut forest =
            Self::empty(ensemble.schema().clone(), ensemble.outputs().clone(), ensemble.voting());
        forest.trees = ensemble.members().to_vec();
        forest.head.origins =
            (0..forest.trees.len()).map(|number| Origin::new(0, number)).collect();
        Ok(forest.composed(Composition::of_ensemble(ensemble)))
    }

    /// Appends a tree that is as wide as the outputs. The forest is then not bagged.
    pub fn push(&mut self, tree: DecisionTree<R, L>, weight: f64) -> Result<(), Error> {
        self.push_term(tree, Term { weight, first_output: None })
    }

    /// Appends to a sum a tree that adds only to the outputs from `first_output` on.
    pub fn push_at(
        &mut self,
        first_output: usize,
        tree: DecisionTree<R, L>,
        weight: f64,
    ) -> Result<(), Error> {
        self.push_term(tree, Term { weight, first_output: Some(first_output) })
    }

    /// What a file must keep beside the [`head`](Self::head); `None` for a bagged forest.
    #[inline]
    pub fn composition(&self) -> Option<&Composition> {
        self.head.composition.as_ref()
    }

    pub(crate) fn composed(mut self, composition: Composition) -> Self {
        self.head.composition = Some(composition);
        self
    }

    fn push_term(&mut self, tree: DecisionTree<R, L>, term: Term) -> Result<(), Error> {
        check_member(self, &tree, term.weight, term.first_output)?;
        if !tree.is_sound(self.schema()) {
            return Err(boscage_tree::Error::OtherFeatures.into());
        }
        let mut composition =
            self.head.composition.take().unwrap_or_else(|| Composition::of_ensemble(self));
        composition.terms.push(term);
        self.head.composition = Some(composition);
        self.head.origins.push(Origin::new(0, self.trees.len()));
        self.trees.push(tree);
        Ok(())
    }
}
