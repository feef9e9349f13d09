//! Quantile regression forests, against the definition worked out from the training rows.

use boscage::data::{Dataset, Target};
use boscage::ndarray::{Array3, s};
use boscage::sample::Rng;
use boscage::{CriterionKind, Examples, Learner, Model, Runner, Sampling, Table};

use crate::random_tables::RandomTable;
use crate::tables::*;

const QUANTILES: [f64; 8] = [0.9, 0.0, 0.003, 0.1, 0.25, 0.5, 0.99, 1.0];

fn quantiles(model: &Model, table: &Table<'_>) -> Array3<f64> {
    model.predict_quantiles(table, &QUANTILES, &Runner::new()).unwrap()
}

fn random(n_rows: usize, n_outputs: usize) -> RandomTable {
    let columns = vec![(3, true, 0.2), (12, true, 0.0), (9, false, 0.2)];
    RandomTable { seed: 1, n_rows, n_classes: 0, n_outputs, columns }
}

/// The most by which the share of weight below and up to a predicted quantile misses that quantile.
fn worst_miss(model: &Model, table: &RandomTable, weights: &[f64]) -> f64 {
    let (examples, targets, n_rows) = (table.examples(), table.cells().1, table.n_rows);
    let rows = Dataset::new(examples.table(), Target::values(&targets[0][..])).unwrap();
    let (rows, sampler) = (rows.with_weights(weights.to_vec()).unwrap(), model.learner().sampler());
    let bag = |tree| model.forest().bag(tree, &*sampler, &rows);
    let bags: Vec<_> = (0..model.n_trees()).map(bag).collect();
    let leaves = model.apply(examples.table(), &Runner::new()).unwrap();
    let (found, mut worst) = (quantiles(model, examples.table()), 0.0f64);
    for row in (0..n_rows).step_by(n_rows / 40) {
        let mut shares = vec![0.0; n_rows];
        for (tree, bag) in bags.iter().enumerate() {
            let mates = (0..n_rows).filter(|&other| leaves[[other, tree]] == leaves[[row, tree]]);
            let total = bags.len() as f64 * mates.clone().map(|mate| bag.weight(mate)).sum::<f64>();
            mates.for_each(|mate| shares[mate] += bag.weight(mate) / total);
        }
        for (output, targets) in targets.iter().enumerate() {
            for (quantile, &value) in QUANTILES.iter().zip(found.slice(s![row, output, ..])) {
                let share = |counts: fn(&f64, &f64) -> bool| -> f64 {
                    (0..n_rows)
                        .filter(|&at| counts(&targets[at], &value))
                        .map(|at| shares[at])
                        .sum()
                };
                assert!(n_rows > 2000 || share(f64::eq) > 0.0, "{value} is no neighbour's target");
                worst = worst.max(share(f64::lt) - quantile).max(quantile - share(f64::le));
            }
        }
    }
    worst
}

#[test]
fn quantiles_come_from_the_targets_although_no_tree_splits() {
    let table = table_of(vec![0.0; 5]);
    let learner = Learner::forest().sampling(Sampling::AllRows);
    let model = regressor(&learner, &table, &[1.0, 2.0, 3.0, 4.0, 100.0]);
    let found =
        model.predict_quantiles(&table, &[0.0, 0.5, 1.0, 0.4, 0.6], &Runner::new()).unwrap();
    assert_eq!(found.slice(s![0, 0, ..]).to_vec(), [1.0, 3.0, 100.0, 2.0, 3.0]);
}

#[test]
fn small_leaves_give_the_exact_quantiles_also_after_saving() {
    let forest = || Learner::forest().n_trees(7);
    let learners = [
        (forest(), 1),
        (forest().min_leaf(5), 2),
        (forest().ccp_alpha(0.0005), 1),
        (forest().min_leaf(3).criterion(CriterionKind::AbsoluteError), 1),
        (forest().min_leaf(3).criterion(CriterionKind::Poisson), 1),
        (Learner::extra_trees().n_trees(5).min_leaf(2), 3),
        (Learner::tree(), 1),
    ];
    let mut rng = Rng::new(2);
    let weightings =
        [vec![1.0; 200], numbers(0..200, |row| row % 4), (0..200).map(|_| rng.unit()).collect()];
    for ((learner, n_outputs), weights) in
        learners.iter().flat_map(|case| weightings.iter().map(move |w| (case, w)))
    {
        let table = random(200, *n_outputs);
        let examples = table.examples().weights(weights.clone()).unwrap();
        let model = learner.fit(&examples).unwrap();
        assert!(worst_miss(&model, &table, weights) < 1e-6, "{learner:?}");
        let opened = Model::from_bytes(&model.to_bytes().unwrap()).unwrap();
        assert_eq!(quantiles(&opened, examples.table()), quantiles(&model, examples.table()));
    }
}

#[test]
fn large_leaves_keep_a_bounded_summary_that_is_close() {
    let table = random(9000, 1);
    for learner in [Learner::tree().max_depth(2), Learner::forest().n_trees(5).max_depth(3)] {
        let model = learner.fit(&table.examples()).unwrap();
        let miss = worst_miss(&model, &table, &vec![1.0; 9000]);
        assert!((1e-4..0.014).contains(&miss), "{miss}");
        assert!(model.to_bytes().unwrap().len() < 20_000);
    }
}

#[test]
fn trees_keep_their_targets_when_added_to_or_taken_from_a_model() {
    let (table, learner) = (random(200, 1), |n| Learner::forest().min_leaf(4).n_trees(n));
    let examples = table.examples();
    let first = Model::from_bytes(&learner(2).fit(&examples).unwrap().to_bytes().unwrap()).unwrap();
    let more = learner(6).train_more(&first, &examples).unwrap().model;
    for model in [more.member(4).unwrap(), more] {
        let opened = Model::from_bytes(&model.to_bytes().unwrap()).unwrap();
        assert!(worst_miss(&opened, &table, &[1.0; 200]) < 1e-6);
    }
}

#[test]
fn one_row_or_none_is_predicted_as_in_a_table() {
    let examples = random(200, 2).examples();
    let model = Learner::forest().n_trees(9).min_leaf(3).fit(&examples).unwrap();
    let all = quantiles(&model, examples.table());
    assert_eq!(quantiles(&model, &examples.table().select(&[7])), all.slice(s![7..8, .., ..]));
    assert_eq!(quantiles(&model, &examples.table().select(&[])).dim(), (0, 2, 8));
}

#[test]
fn what_cannot_be_answered_is_refused() {
    let table = table_of(vec![0.0, 0.0, 1.0]);
    let refusal = |model: &Model, asked: &[f64]| {
        model.predict_quantiles(&table, asked, &Runner::new()).unwrap_err().to_string()
    };
    let model = regressor(&Learner::tree(), &table, &[1.0, 2.0, 3.0]);
    for wrong in [&[0.5, 90.0][..], &[-0.1], &[NAN], &[]] {
        assert!(refusal(&model, wrong).contains("numbers from 0 to 1"));
    }
    let bare = Model::from_bytes(&model.without_quantiles().to_bytes().unwrap()).unwrap();
    assert!(refusal(&bare, &[0.5]).contains("train it again"));
    let isolation = Learner::isolation().isolate(&table, None).unwrap();
    assert!(refusal(&isolation, &[0.5]).contains("isolation forest"));
    let classes = Examples::classification(table.clone(), vec![1, 2, 3]).unwrap();
    assert!(refusal(&Learner::tree().fit(&classes).unwrap(), &[0.5]).contains("predicts classes"));
}
