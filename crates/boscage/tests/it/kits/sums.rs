//! What a criterion and a response are shown, held to brute force.

use boscage::data::{Dataset, Row, Rows, Target};
use boscage::ensemble::ForestParams;
use boscage::sample::{AllRows, Bootstrap, Rng, Sampler};
use boscage::split::{
    BinaryRule, BinarySplitter, Criterion, NodeView, Response, SplitOptions, SquaredError,
    Standardized, Sums,
};
use boscage::testkit::{check_criterion, check_response, data};
use boscage::tree::{ClassShares, DecisionTree, Grower, MeanValue, RegressionLeaves, TreeLimits};
use boscage::{CategorySplits, Ensemble, MaxFeatures, Runner, Table};

/// The second-order gain of boosting, on sums of gradients and hessians, with a penalty on the
/// leaves. Neither centring nor scaling either sum leaves it as it is.
struct Newton(f64);

impl Criterion for Newton {
    fn gain(&self, children: &[Sums<'_>]) -> f64 {
        children.iter().map(|child| child.sums[0].powi(2) / (child.sums[1] + self.0)).sum()
    }
}

fn uniform(n_rows: usize, rng: &mut Rng) -> Vec<f64> {
    (0..n_rows).map(|_| rng.unit()).collect()
}

fn stump(
    splitter: &BinarySplitter<'_>,
    data: &Dataset,
) -> DecisionTree<BinaryRule, RegressionLeaves> {
    let limits = TreeLimits { max_depth: Some(1), ..TreeLimits::default() };
    let bag = AllRows.draw(data, 0, &mut Rng::new(0));
    let mut grower = Grower::new(splitter, &MeanValue, &limits).unwrap();
    grower.grow(&bag, Rng::new(0), &Runner::new()).unwrap()
}

#[test]
fn a_textbook_criterion_finds_the_best_root_at_any_scale_of_each_output() {
    for seed in 0..40 {
        let (mut rng, n_rows) = (Rng::new(seed), [20, 90][seed as usize % 2]);
        let [gradient_scale, hessian_scale] =
            [[1.0, 1.0], [1e9, 1e-6], [1e-40, 1e3], [1e60, 1.0]][seed as usize / 2 % 4];
        let [a, b, gradients, hessians, weights] = [(); 5].map(|()| uniform(n_rows, &mut rng));
        let gradients = Vec::from_iter(gradients.iter().map(|it| (it - 0.3) * gradient_scale));
        let hessians = Vec::from_iter(hessians.iter().map(|it| (it + 0.1) * hessian_scale));
        let weights = if seed < 16 { vec![1.0; n_rows] } else { weights };
        let table = Table::from_columns([("a", a.into()), ("b", b.into())]).unwrap();
        let data = Dataset::new(&table, Target::Values(vec![gradients.clone(), hessians.clone()]));
        let data = data.unwrap().with_weights(weights.clone()).unwrap();

        let penalty = 3.0 * hessian_scale;
        let gain_at = |feature: usize, threshold: f64| {
            let mut sums = [[0.0; 2]; 2];
            for row in 0..n_rows {
                let side = &mut sums[usize::from(data.row(row).value(feature) > threshold)];
                side[0] += weights[row] * gradients[row];
                side[1] += weights[row] * hessians[row];
            }
            let gain = sums.iter().map(|[g, h]| g * g / (h + penalty)).sum::<f64>();
            if sums[1][1] > 0.0 { gain } else { 0.0 }
        };
        let cuts = (0..n_rows).flat_map(|row| [0, 1].map(|at| (at, data.row(row).value(at))));
        let best = cuts.map(|(feature, value)| gain_at(feature, value)).fold(0.0, f64::max);

        let splitter = BinarySplitter::new(&data, Newton(penalty), SplitOptions::default());
        let tree = stump(&splitter.unwrap(), &data);
        let found = gain_at(tree.rule(0).feature(), tree.rule(0).threshold(tree.tables()).unwrap());
        assert!(found >= best * (1.0 - 1e-5), "seed {seed}: {found} against {best}");
        // A gain is reported as the mean over the outputs.
        assert!((2.0 * tree.gains()[0] / found - 1.0).abs() < 1e-5, "seed {seed}");
        check_criterion(&Newton(penalty), &data);
    }
}

#[test]
fn standardizing_gives_a_small_output_its_say() {
    let mut rng = Rng::new(0);
    let [a, b, noise] = [(); 3].map(|()| uniform(300, &mut rng));
    let large = a.iter().zip(noise).map(|(a, noise)| 1e12 * (a + noise)).collect();
    let small = b.iter().map(|&b| f64::from(b > 0.5)).collect();
    let table = Table::from_columns([("a", a.into()), ("b", b.into())]).unwrap();
    let data = Dataset::new(&table, Target::Values(vec![large, small])).unwrap();

    let (response, options) = (Standardized::new(&data).unwrap(), SplitOptions::default());
    check_response(&response, &SquaredError, &data);
    let plain = BinarySplitter::new(&data, SquaredError, options.clone());
    let equal = BinarySplitter::with_response(&data, response, SquaredError, options);
    assert_eq!([plain, equal].map(|it| stump(&it.unwrap(), &data).rule(0).feature()), [0, 1]);
}

/// Relabels each row with an auxiliary column.
struct Auxiliary;

impl Response for Auxiliary {
    fn relabel(&self, node: &NodeView<'_>, statistics: &mut [Vec<f64>]) {
        let values = node.data().auxiliary("other").unwrap();
        statistics[0].extend(node.rows().iter().map(|&row| values[row as usize]));
    }
}

#[test]
fn a_response_splits_as_the_same_numbers_would_as_a_target() {
    let values = data::values();
    let other = values.target().as_values().unwrap().to_vec();
    let classes = data::classes(3).with_auxiliary("other", other).unwrap();
    for categories in [CategorySplits::ByTarget, CategorySplits::Mixed, CategorySplits::EachNode] {
        let options =
            SplitOptions { categories, ..SplitOptions::for_forest(MaxFeatures::Count(3)) };
        let plain = BinarySplitter::new(&values, SquaredError, options.clone()).unwrap();
        let relabelled = BinarySplitter::with_response(&classes, Auxiliary, SquaredError, options);
        let (params, runner) =
            (ForestParams { n_trees: 5, ..ForestParams::default() }, Runner::new());
        let expected = params.fit(&Bootstrap::default(), &plain, &MeanValue, &runner).unwrap();
        let found = params.fit(&Bootstrap::default(), &relabelled.unwrap(), &ClassShares, &runner);
        for (found, expected) in found.unwrap().members().iter().zip(expected.members()) {
            let rules = (0..expected.n_splits()).map(|split| expected.rule(split));
            assert!(
                (0..found.n_splits()).map(|split| found.rule(split)).eq(rules),
                "{categories:?}"
            );
        }
    }
}
