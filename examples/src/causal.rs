//! A [`Response`] that reads an auxiliary column: the causal forest of Athey, Tibshirani and Wager
//! (2019), for a treatment that was given at random.

use boscage::Runner;
use boscage::data::{Dataset, Outputs, SettingError, Target};
use boscage::ensemble::{Error, Forest, ForestParams};
use boscage::sample::{Size, Subsample};
use boscage::split::{
    BinaryRule, BinarySplitter, MaxFeatures, NodeView, Response, SplitOptions, SquaredError,
};
use boscage::tree::{Grower, LeafModel, RegressionLeaves, TreeLimits};

/// Each tree draws half of the rows. Pass it again to predict out of bag.
pub const SAMPLER: Subsample = Subsample(Size::Fraction(0.5));

/// The name of the auxiliary column that has each row's treatment.
pub const TREATMENT: &str = "treatment";

/// A forest whose predictions give the treatment's [`effect`] on the target.
pub fn causal_forest(
    data: &Dataset,
    runner: &Runner,
) -> Result<Forest<BinaryRule, RegressionLeaves>, Error> {
    let options = SplitOptions::for_forest(MaxFeatures::All);
    let splitter = BinarySplitter::with_response(data, PseudoOutcomes, SquaredError, options)?;
    let outputs = Moments.outputs(data.target());
    let limits = TreeLimits { min_leaf: 5, ..TreeLimits::default() };
    ForestParams::default().fit_with(&SAMPLER, data, outputs, runner, |bag, mut rng| {
        let [for_splits, for_leaves] = bag.split(0.5, data.groups(), &mut rng);
        let tree = Grower::new(&splitter, &Moments, &limits)?.grow(&for_splits, rng, runner)?;
        tree.refit(&Moments, data, &for_leaves)
    })
}

/// The slope of the outcome on the treatment, from their [`Moments`].
pub fn effect([y, w, yw, ww]: [f64; 4]) -> f64 {
    (yw - y * w) / (ww - w * w)
}

/// How much each row pulls on its node's estimate of the effect.
#[derive(Clone, Copy, Debug)]
pub struct PseudoOutcomes;

impl Response for PseudoOutcomes {
    fn check(&self, data: &Dataset) -> Result<(), SettingError> {
        let needs = || SettingError::needs("a causal forest", "one numeric target and a treatment");
        columns(data).map(drop).ok_or_else(needs)
    }

    fn relabel(&self, node: &NodeView<'_>, statistics: &mut [Vec<f64>]) {
        let (outcomes, treatments) = columns(node.data()).expect("the data was checked");
        let moments @ [mean_y, mean_w, ..] = moments(node);
        let rows = node.rows().iter().map(|&row| row as usize);
        // Where all were treated alike there is no effect to estimate, so the node stays a leaf.
        if rows.clone().all(|row| treatments[row] == treatments[node.rows()[0] as usize]) {
            return;
        }
        let centred = rows.map(|row| (outcomes[row] - mean_y, treatments[row] - mean_w));
        statistics[0].extend(centred.map(|(y, w)| w * (y - effect(moments) * w)));
    }
}

/// A leaf holds four means: of the outcome `y`, the treatment `w`, `y w` and `w w`. They are averaged
/// over the trees before any is divided, so a leaf needs no rows of both kinds.
#[derive(Clone, Copy, Debug)]
pub struct Moments;

impl LeafModel for Moments {
    type Leaves = RegressionLeaves;

    fn outputs(&self, _target: &Target) -> Outputs {
        Outputs::Values(4)
    }

    fn empty(&self, _target: &Target) -> RegressionLeaves {
        RegressionLeaves::new(4)
    }

    fn fit(&self, node: &NodeView<'_>, leaves: &mut RegressionLeaves) {
        moments(node).into_iter().for_each(|mean| leaves.push(mean));
    }
}

fn columns(data: &Dataset) -> Option<(&[f64], &[f64])> {
    data.target().as_values().zip(data.auxiliary(TREATMENT))
}

fn moments(node: &NodeView<'_>) -> [f64; 4] {
    let (y, w) = columns(node.data()).expect("the data was checked");
    let mean = |term: &dyn Fn(usize) -> f64| {
        node.weighted_rows().map(|(row, weight)| weight * term(row)).sum::<f64>() / node.weight()
    };
    [node.mean(y), node.mean(w), mean(&|row| y[row] * w[row]), mean(&|row| w[row] * w[row])]
}

#[cfg(test)]
mod tests {
    use boscage::data::{Row, Rows};
    use boscage::sample::Rng;
    use boscage::testkit::{check_leaf_model, check_response, data};

    use super::*;
    use crate::toy::points;

    fn coins(n: usize) -> Vec<f64> {
        let mut rng = Rng::new(7);
        (0..n).map(|_| rng.below(2) as f64).collect()
    }

    #[test]
    fn it_keeps_the_laws() {
        assert!(causal_forest(&data::values(), &Runner::new()).is_err());
        let data = data::values().with_auxiliary(TREATMENT, coins(240)).unwrap();
        check_response(&PseudoOutcomes, &SquaredError, &data);
        check_leaf_model(&Moments, &data);
    }

    #[test]
    fn it_splits_on_what_changes_the_effect_and_not_the_outcome() {
        let ((_, data), treated, runner) =
            (points(4000, 0, |_, _| true), coins(4000), Runner::new());
        let true_effect = |row| if data.row(row).value(0) > 0.5 { 2.0 } else { 0.0 };
        let outcome = |row| 3.0 * data.row(row).value(1) + treated[row] * true_effect(row);
        let trial = data.with_target(Target::values(Vec::from_iter((0..4000).map(outcome))));
        let trial = trial.unwrap().with_auxiliary(TREATMENT, treated.clone()).unwrap();

        let forest = causal_forest(&trial, &runner).unwrap();
        let moments = forest.out_of_bag(&SAMPLER, &trial, &runner).unwrap();
        let error = |row| effect(std::array::from_fn(|at| moments[[row, at]])) - true_effect(row);
        let rmse = ((0..4000).map(|row| error(row).powi(2)).sum::<f64>() / 4000.0).sqrt();
        assert!(rmse < 0.3, "{rmse}");
        assert!(
            (0..100).all(|tree| boscage::Ensemble::members(&forest)[tree].rule(0).feature() == 0)
        );
    }
}
