//! Forests that are composed by hand, and the misuses that they refuse.

use boscage::data::{Dataset, Outputs, Rows, Schema, Target};
use boscage::ensemble::{Composition, Error, Forest, ForestParams};
use boscage::sample::{AllRows, Bag, Bootstrap, Rng, Subsample};
use boscage::split::{BinaryRule, BinarySplitter, NodeView, SplitOptions, SquaredError};
use boscage::testkit::{check_ensemble, data};
use boscage::tree::{
    self, DecisionTree, Grower, LeafModel, MeanValue, Pruning, RegressionLeaves, TreeLimits,
};
use boscage::{Ensemble, ModelFile, Runner, Sampler, Size, Tree, Voting};

type Regressor = DecisionTree<BinaryRule, RegressionLeaves>;

fn splitter(data: &Dataset) -> BinarySplitter<'_> {
    BinarySplitter::new(data, SquaredError, SplitOptions::default()).unwrap()
}

fn grow(data: &Dataset, bag: &Bag, rng: Rng) -> Result<Regressor, tree::Error> {
    Grower::new(&splitter(data), &MeanValue, &TreeLimits::default())?.grow(bag, rng, &Runner::new())
}

fn of_depth(data: &Dataset, max_depth: usize) -> Regressor {
    let limits = TreeLimits { max_depth: Some(max_depth), ..TreeLimits::default() };
    DecisionTree::fit(&splitter(data), &MeanValue, &limits, 0).unwrap()
}

fn params() -> ForestParams {
    ForestParams { n_trees: 8, ..ForestParams::default() }
}

/// Base scores of 5 and -5, a tree for the second output, one for the first and one for both.
fn sum_of_trees(data: &Dataset) -> Forest<BinaryRule, RegressionLeaves> {
    let values = data.target().as_values().unwrap().to_vec();
    let both = Target::Values(vec![values.iter().map(|value| value % 2.0).collect(), values]);
    let mut forest = Forest::weighted_sum(data.schema().clone(), vec![5.0, -5.0]);
    forest.push_at(1, of_depth(data, 2), 0.5).unwrap();
    forest.push_at(0, of_depth(data, 3), -2.0).unwrap();
    forest.push(of_depth(&data.with_target(both).unwrap(), 4), 0.25).unwrap();
    forest
}

#[test]
fn a_sum_adds_each_tree_by_weight_to_its_own_outputs() {
    let data = data::values();
    let mut forest = sum_of_trees(&data);
    check_ensemble(&forest, &data::table());
    for row in (0..240).map(|row| data.row(row)) {
        let [a, b, c] = [0, 1, 2].map(|tree| forest.members()[tree].predict(&row));
        let expected = [-2.0 * b[0] + 0.25 * c[0] + 5.0, 0.5 * a[0] + 0.25 * c[1] - 5.0];
        assert_eq!(forest.predict_row(&row), expected);
        assert_eq!(forest.slice(1..2).predict_row(&row), [-2.0 * b[0] + 5.0, -5.0]);
    }
    forest.truncate(0);
    assert_eq!(forest.predict_row(&data.row(0)), [5.0, -5.0]);
}

#[test]
fn a_composition_is_saved_beside_the_head_and_checked_on_loading() {
    let (forest, runner) = (sum_of_trees(&data::values()), Runner::new());
    let load = |composition: Option<&Composition>| {
        let mut file = ModelFile::new();
        file.put("parts", &(forest.head(), composition)).unwrap();
        let (head, composition): (boscage::ensemble::ForestHead, _) = file.get("parts").unwrap();
        Forest::assemble(head.with_composition(composition), forest.members().to_vec(), &runner)
    };
    let (loaded, table) = (load(forest.composition()).unwrap(), data::table());
    assert_eq!(loaded.predict(&table, &runner), forest.predict(&table, &runner));
    assert!(load(None).is_none() && load(forest.slice(0..1).composition()).is_none());
}

#[test]
fn a_tree_that_does_not_suit_the_forest_is_refused() {
    let data = data::values();
    let (tree, mut sum) = (of_depth(&data, 1), sum_of_trees(&data));
    assert!(sum.push(tree.clone(), 1.0).is_err() && sum.push_at(2, tree.clone(), 1.0).is_err());
    assert!(sum.push_at(0, tree.clone(), f64::NAN).is_err() && sum.clone().merge(sum).is_err());
    let mut mean =
        Forest::weighted_mean(data.schema().clone(), Outputs::Values(1), Voting::Average);
    assert!(mean.predict(&data::table(), &Runner::new()).is_err());
    assert!(mean.push(tree.clone(), 0.0).is_err() && mean.push_at(0, tree, 1.0).is_err());
}

/// An ensemble of one's own, with weights of 1, 2 and so on.
struct Ranked(Vec<Regressor>, Schema, Outputs);

impl Ensemble for Ranked {
    type Member = Regressor;

    fn members(&self) -> &[Regressor] {
        &self.0
    }

    fn schema(&self) -> &Schema {
        &self.1
    }

    fn outputs(&self) -> &Outputs {
        &self.2
    }

    fn weight(&self, member: usize) -> f64 {
        1.0 + member as f64
    }
}

#[test]
fn any_ensemble_becomes_a_forest_that_predicts_the_same() {
    let (data, table, runner) = (data::values(), data::table(), Runner::new());
    let trees = vec![of_depth(&data, 1), of_depth(&data, 4)];
    let ranked = Ranked(trees, data.schema().clone(), Outputs::Values(1));
    let forest = Forest::from_ensemble(&ranked).unwrap();
    let mut merged = forest.slice(0..1);
    merged.merge(forest.slice(1..2)).unwrap();
    for forest in [forest, merged] {
        assert_eq!(
            forest.predict(&table, &runner).unwrap(),
            ranked.predict(&table, &runner).unwrap()
        );
    }
    let too_wide = Ranked(ranked.0, ranked.1, Outputs::Values(2));
    assert!(
        too_wide.predict(&table, &runner).is_err() && Forest::from_ensemble(&too_wide).is_err()
    );
}

/// Leaves of this many numbers, whatever the outputs.
struct OfWidth(usize);

impl LeafModel for OfWidth {
    type Leaves = RegressionLeaves;

    fn empty(&self, _target: &Target) -> RegressionLeaves {
        RegressionLeaves::new(self.0)
    }

    fn fit(&self, _node: &NodeView<'_>, leaves: &mut RegressionLeaves) {
        (0..self.0).for_each(|_| leaves.push(0.5));
    }
}

#[test]
fn leaves_wider_or_narrower_than_the_outputs_are_refused() {
    let (data, runner) = (data::classes(2), Runner::new());
    let splitter =
        BinarySplitter::new(&data, boscage::split::Gini, SplitOptions::default()).unwrap();
    let error = |width| params().fit(&AllRows, &splitter, &OfWidth(width), &runner).err();
    let wrong = |found| Some(Error::Tree(tree::Error::Width { found, expected: 2 }));
    assert_eq!([1, 2, 3].map(error), [wrong(1), None, wrong(3)]);

    let values = data::values();
    let grow = |bag: &Bag, rng| grow(&values, bag, rng);
    assert_eq!(
        params().fit_with(&AllRows, &values, Outputs::Values(2), &runner, grow).err(),
        wrong(1)
    );
}

#[test]
fn a_tree_function_predicts_out_of_bag_as_the_grower_does() {
    let (data, sampler, runner) = (data::values(), Bootstrap::default(), Runner::new());
    let usual = params().fit(&sampler, &splitter(&data), &MeanValue, &runner).unwrap();
    let own = params()
        .fit_with(&sampler, &data, Outputs::Values(1), &runner, |bag, rng| grow(&data, bag, rng));
    let bits = |forest: &Forest<_, _>| {
        forest.out_of_bag(&sampler, &data, &runner).unwrap().mapv(f64::to_bits)
    };
    assert_eq!(bits(&own.unwrap()), bits(&usual));
}

#[test]
fn rows_that_a_tree_saw_are_never_taken_for_out_of_bag() {
    let (data, sampler, runner) = (data::values(), Bootstrap::default(), Runner::new());
    let on_own_bag = |mut rng: Rng| grow(&data, &sampler.draw(&data, 0, &mut rng), rng);
    let other_bag = Some(Error::Tree(tree::Error::OtherBag));

    let forest =
        params().fit_without_bags(data.schema().clone(), Outputs::Values(1), &runner, on_own_bag);
    assert_eq!(forest.unwrap().out_of_bag(&sampler, &data, &runner).err(), Some(Error::NotBagged));
    let forest =
        params().fit_with(&sampler, &data, Outputs::Values(1), &runner, |_, rng| on_own_bag(rng));
    assert_eq!(forest.err(), other_bag);

    let forest = params().fit(&sampler, &splitter(&data), &MeanValue, &runner).unwrap();
    let half = Subsample(Size::Fraction(0.5));
    assert_eq!(forest.out_of_bag(&half, &data, &runner).err(), other_bag);
    // More draws from the same stream hold every row that the tree saw.
    assert!(forest.out_of_bag(&Bootstrap(Size::Fraction(1.5)), &data, &runner).is_ok());
    let pruning = Pruning { alpha: 0.01, is_monotone: false };
    assert_eq!(forest.pruned(pruning, &half, &MeanValue, &data, &runner).err(), other_bag);
}
