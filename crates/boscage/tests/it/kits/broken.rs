//! For each law, a part that breaks it and is caught. A part's `&str` names the law that it breaks.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::atomic::{AtomicU32, Ordering::Relaxed};

use boscage::data::{Dataset, Inputs, Outputs, Row, Schema, Target};
use boscage::ndarray::Array2;
use boscage::sample::{AllRows, Bag, Bootstrap, Rng};
use boscage::split::{
    BinaryRule, BinarySplitter, Criterion, Cuts, FindRule, Growth, LeafLimits, NodeView, Response,
    RowSplitter, Rule, Split, SplitOptions, SquaredError, Sums,
};
use boscage::testkit::{self, data};
use boscage::tree::{
    DecisionTree, Grower, LeafModel, Leaves, MeanValue, NodeId, RegressionLeaves, TreeLimits,
};
use boscage::{Ensemble, Runner, Sampler, Splitter, Table, Tree, ensemble};

/// `check` passes with no fault, and with each law as the fault it fails by that law's name.
fn assert_catches(laws: &[&'static str], check: impl Fn(&'static str)) {
    check("");
    for law in laws {
        let panic = catch_unwind(AssertUnwindSafe(|| check(law))).expect_err(law);
        let message = panic.downcast_ref::<String>().map(String::as_str);
        let message = message.or(panic.downcast_ref::<&str>().copied()).unwrap();
        assert!(message.contains(law), "{law} was reported as: {message}");
    }
}

/// A different number on every call.
fn whim() -> u32 {
    static CALLS: AtomicU32 = AtomicU32::new(0);
    CALLS.fetch_add(1, Relaxed)
}

#[derive(Clone, Copy)]
struct Faulty(&'static str);

impl Sampler for Faulty {
    fn draw(&self, data: &Dataset, _tree: usize, _rng: &mut Rng) -> Bag {
        let counts = |count| vec![count; data.n_rows()];
        match self.0 {
            "counts_every_row" => Bag::new(vec![1]),
            "skips_weightless_rows" => Bag::new(counts(1)),
            "depends_on_its_arguments_alone" => Bag::weighted(counts(1 + whim()), data.weights()),
            _ => Bag::weighted(counts(1), data.weights()),
        }
    }
}

#[test]
fn samplers() {
    let laws = ["counts_every_row", "skips_weightless_rows", "depends_on_its_arguments_alone"];
    assert_catches(&laws, |law| testkit::check_sampler(&Faulty(law), &data::values()));
}

impl Criterion for Faulty {
    fn gain(&self, children: &[Sums<'_>]) -> f64 {
        let gain = SquaredError.gain(children);
        match self.0 {
            "gains_are_not_negative" => -gain,
            "ignores_the_order_of_children" => gain * children[0].weight,
            // Adding one constant to both outputs would leave this as it is.
            "ignores_offset_if_it_says_so" => {
                children.iter().map(|it| (it.sums[0] - it.sums[1]).abs()).sum()
            }
            "ignores_tiny_outputs_if_it_shares_one_scale" => {
                let gap = |at: usize| {
                    children[0].sums[at] / children[0].weight
                        - children[1].sums[at] / children[1].weight
                };
                gain * (gap(0) * gap(1)).abs().powf(0.01)
            }
            _ => gain,
        }
    }

    fn ignores_offset(&self) -> bool {
        self.0 != "ignores_tiny_outputs_if_it_shares_one_scale"
    }

    fn shares_one_scale(&self) -> bool {
        true
    }

    fn score_cuts(&self, cuts: &Cuts, scores: &mut [f32]) {
        SquaredError.score_cuts(cuts, scores);
        if self.0 == "scores_cuts_in_the_order_of_score" {
            scores.iter_mut().for_each(|score| *score = -*score);
        }
    }
}

#[test]
fn criteria() {
    let laws = [
        "gains_are_not_negative",
        "ignores_the_order_of_children",
        "ignores_offset_if_it_says_so",
        "ignores_tiny_outputs_if_it_shares_one_scale",
        "scores_cuts_in_the_order_of_score",
    ];
    let data = data::values();
    let first = data.target().as_values().unwrap().to_vec();
    let second = first.iter().map(|value| value % 3.0).collect();
    let data = data.with_target(Target::Values(vec![first, second])).unwrap();
    assert_catches(&laws, |law| testkit::check_criterion(&Faulty(law), &data));
}

impl Response for Faulty {
    fn relabel(&self, node: &NodeView<'_>, statistics: &mut [Vec<f64>]) {
        let targets = node.data().target().as_values().unwrap();
        let values = node.rows().iter().map(|&row| targets[row as usize]);
        let origin = match self.0 {
            "labels_every_row_or_none" if node.rows().len() == 2 => f64::NAN,
            "ignores_the_order_of_rows" => targets[node.rows()[0] as usize],
            _ => 0.0,
        };
        statistics[0].extend(values.map(|value| value - origin));
    }
}

#[test]
fn responses() {
    let laws = ["labels_every_row_or_none", "ignores_the_order_of_rows"];
    assert_catches(&laws, |law| {
        testkit::check_response(&Faulty(law), &SquaredError, &data::values())
    });
}

/// Whether feature 0 is above a threshold.
struct Above(f64, &'static str);

impl Rule for Above {
    type Tables = ();

    fn branch(&self, row: &impl Row, (): &()) -> usize {
        match self.1 {
            "has_a_branch_for_every_row" if row.value(0).is_nan() => 2,
            "reads_only_its_features" if row.value(1).is_nan() => 0,
            _ => usize::from(row.value(0) > self.0),
        }
    }

    fn features(&self) -> impl Iterator<Item = usize> {
        std::iter::once(0)
    }

    fn is_sound(&self, _schema: &Schema, (): &()) -> bool {
        self.1 != "is_sound_and_described"
    }
}

impl FindRule for Faulty {
    type Rule = Above;

    fn find(&self, node: &NodeView<'_>, _rng: &mut Rng) -> Option<Split<Above>> {
        let values = node.weighted_rows().map(|(row, _)| node.row(row).value(0));
        let mean = values.sum::<f64>() / node.rows().len() as f64;
        let gain = match self.0 {
            "gains_are_finite_and_not_negative" => f64::NAN,
            "depends_on_the_node_and_streams_alone" => whim().into(),
            _ => 1.0,
        };
        Some(Split { plan: Above(mean, self.0), gain })
    }
}

#[test]
fn rules_and_their_finders() {
    let laws = [
        "has_a_branch_for_every_row",
        "reads_only_its_features",
        "is_sound_and_described",
        "gains_are_finite_and_not_negative",
        "depends_on_the_node_and_streams_alone",
    ];
    assert_catches(&laws, |law| testkit::check_finder(Faulty(law), &data::values()));
}

struct FaultySplitter<S>(S, &'static str);

impl<S: Splitter> Splitter for FaultySplitter<S> {
    type Rule = S::Rule;
    type Node = S::Node;
    type Plan = S::Plan;
    type Scratch = S::Scratch;

    fn data(&self) -> &Dataset {
        self.0.data()
    }

    fn root(&self, growth: Growth<'_>, rng: &mut Rng, scratch: &mut S::Scratch) -> S::Node {
        let all_rows = Bag::new(vec![1; self.data().n_rows()]);
        let bag = if self.1 == "starts_with_the_bag" { &all_rows } else { growth.bag };
        self.0.root(Growth { bag, ..growth }, rng, scratch)
    }

    fn n_rows(&self, node: &S::Node) -> usize {
        self.0.n_rows(node)
    }

    fn find(
        &self,
        node: &mut S::Node,
        mut growth: Growth<'_>,
        rng: &mut Rng,
        scratch: &mut S::Scratch,
    ) -> Option<Split<S::Plan>> {
        if self.1 == "keeps_to_the_leaf_limits" {
            growth.limits = LeafLimits { min_rows: 1, min_weight: 0.0 };
        }
        self.0.find(node, growth, rng, scratch)
    }

    fn apply(
        &self,
        node: S::Node,
        plan: S::Plan,
        growth: Growth<'_>,
        scratch: &mut S::Scratch,
        children: &mut Vec<S::Node>,
    ) -> S::Rule {
        let rule = self.0.apply(node, plan, growth, scratch, children);
        if self.1 == "sends_rows_where_the_rule_does" {
            children.reverse();
        }
        rule
    }

    fn view<'a>(
        &'a self,
        node: &S::Node,
        growth: Growth<'a>,
        scratch: &'a mut S::Scratch,
    ) -> NodeView<'a> {
        self.0.view(node, growth, scratch)
    }
}

#[test]
fn splitters() {
    let laws =
        ["starts_with_the_bag", "sends_rows_where_the_rule_does", "keeps_to_the_leaf_limits"];
    assert_catches(&laws, |law| {
        testkit::check_splitter(&FaultySplitter(
            RowSplitter::new(&data::values(), Faulty("")),
            law,
        ));
    });
}

struct FaultyLeaves(Vec<f64>, &'static str);

impl LeafModel for Faulty {
    type Leaves = FaultyLeaves;

    fn outputs(&self, target: &Target) -> Outputs {
        match self.0 {
            "gives_probabilities_for_classes" => Outputs::Classes(vec![1]),
            _ => target.outputs(),
        }
    }

    fn empty(&self, _target: &Target) -> FaultyLeaves {
        FaultyLeaves(Vec::new(), self.0)
    }

    fn fit(&self, node: &NodeView<'_>, leaves: &mut FaultyLeaves) {
        match self.0 {
            "appends_one_leaf" => leaves.0.insert(0, node.weight()),
            "depends_on_its_rows_alone" => leaves.0.push(node.rows()[0].into()),
            "predicts_finite_numbers" => leaves.0.push(1.0 / (node.weight() - 1.0)),
            _ => leaves.0.push(node.weight()),
        }
    }
}

impl Leaves for FaultyLeaves {
    fn width(&self) -> usize {
        1
    }

    fn add_prediction(&self, leaf: usize, row: &impl Row, weight: f64, sums: &mut [f64]) {
        let reads_the_row = self.1 == "describes_leaves_that_read_the_row";
        sums[0] += weight * if reads_the_row { row.value(0).max(0.0) } else { self.0[leaf] };
    }

    fn is_sound(&self, n_leaves: usize, _schema: &Schema) -> bool {
        self.0.len() == n_leaves
    }
}

#[test]
fn leaf_models() {
    let laws = [
        "appends_one_leaf",
        "depends_on_its_rows_alone",
        "predicts_finite_numbers",
        "gives_probabilities_for_classes",
        "describes_leaves_that_read_the_row",
    ];
    assert_catches(&laws, |law| testkit::check_leaf_model(&Faulty(law), &data::values()));
}

/// One split and two leaves.
struct Stump([NodeId; 2], &'static str);

impl Tree for Stump {
    fn width(&self) -> usize {
        1
    }

    fn root(&self) -> NodeId {
        NodeId::of_split(0)
    }

    fn children(&self, _split: usize) -> &[NodeId] {
        if self.1 == "sends_rows_to_its_children" { &self.0[..1] } else { &self.0 }
    }

    fn child(&self, _split: usize, row: &impl Row) -> NodeId {
        self.0[usize::from(row.value(0) > 5.0)]
    }

    fn add_prediction(&self, leaf: usize, _row: &impl Row, weight: f64, sums: &mut [f64]) {
        let before = if self.1 == "adds_the_same_prediction_by_weight" { 0.0 } else { sums[0] };
        sums[0] = before + weight * leaf as f64;
    }

    fn leaf(&self, row: &impl Row) -> usize {
        usize::from(row.value(0) > 5.0 && self.1 != "agrees_with_the_default_methods")
    }
}

#[test]
fn trees() {
    let laws = [
        "gives_each_node_one_parent",
        "sends_rows_to_its_children",
        "adds_the_same_prediction_by_weight",
        "agrees_with_the_default_methods",
    ];
    assert_catches(&laws, |law| {
        let leaves = [0, usize::from(law != laws[0])].map(NodeId::of_leaf);
        testkit::check_tree(&Stump(leaves, law), &data::values());
    });
}

struct Committee(Vec<DecisionTree<BinaryRule, RegressionLeaves>>, Schema, &'static str);

impl Ensemble for Committee {
    type Member = DecisionTree<BinaryRule, RegressionLeaves>;

    fn members(&self) -> &[Self::Member] {
        &self.0
    }

    fn schema(&self) -> &Schema {
        &self.1
    }

    fn outputs(&self) -> &Outputs {
        if self.2 == "has_parts_that_fit_together" {
            &Outputs::Values(2)
        } else {
            &Outputs::Values(1)
        }
    }

    fn weight(&self, _member: usize) -> f64 {
        if self.2 == "adds_its_members_in_order" { f64::from(1 + whim() % 7) } else { 1.0 }
    }

    fn predict(&self, table: &Table<'_>, runner: &Runner) -> Result<Array2<f64>, ensemble::Error> {
        let predictions = self.predict_inputs(&Inputs::new(&self.1, table)?, runner)?;
        let is_rounded = self.2 == "predicts_the_same_in_any_table";
        Ok(predictions.mapv(|value| if is_rounded { (value as f32).into() } else { value }))
    }
}

#[test]
fn ensembles() {
    let data = data::values();
    let splitter = BinarySplitter::new(&data, SquaredError, SplitOptions::default()).unwrap();
    let tree = |max_depth| {
        let limits = TreeLimits { max_depth: Some(max_depth), ..TreeLimits::default() };
        DecisionTree::fit(&splitter, &MeanValue, &limits, 0).unwrap()
    };
    let laws = [
        "has_parts_that_fit_together",
        "adds_its_members_in_order",
        "predicts_the_same_in_any_table",
    ];
    assert_catches(&laws, |law| {
        let committee = Committee(vec![tree(1), tree(3)], data.schema().clone(), law);
        testkit::check_ensemble(&committee, &data::table());
    });
}

#[test]
fn tree_functions() {
    assert_catches(&["learns_from_its_bag_alone"], |law| {
        let grow = |data: &Dataset, bag: &Bag, mut rng: Rng| {
            let splitter =
                BinarySplitter::new(data, SquaredError, SplitOptions::default()).unwrap();
            let mut grower = Grower::new(&splitter, &MeanValue, &TreeLimits::default()).unwrap();
            // Splits that were chosen on every row leak, although the leaves count only the bag's.
            let all_rows = AllRows.draw(data, 0, &mut rng);
            let tree =
                grower.grow(if law.is_empty() { bag } else { &all_rows }, rng, &Runner::new());
            tree.unwrap().refit(&MeanValue, data, bag).unwrap()
        };
        testkit::check_tree_function(grow, &Bootstrap::default(), &data::values());
    });
}
