//! Few rows and classes, weights, limits and out-of-bag predictions.

use boscage::evaluate::Unscored;
use boscage::ndarray::Array2;
use boscage::{ClassWeights, Ensemble, Examples, Learner, Monotone, Sampling, Size, Tree, Voting};

use crate::random_tables::RandomTable;
use crate::tables::*;

#[test]
fn one_class_or_one_row_is_enough() {
    let (forest, nine) = (Learner::forest(), table_of(vec![9.0]));
    let model = classifier(&forest, &table_of(vec![1.0, 2.0, 3.0]), vec!["u"; 3]);
    assert_eq!(model.predict(&nine).unwrap().labels(0), ["u"]);
    assert_eq!((values(&model, &nine), model.impurity_importance()), (vec![1.0], vec![0.0]));
    assert_eq!(values(&regressor(&forest, &table_of(vec![1.0]), &[2.5]), &nine), [2.5]);
}

#[test]
fn a_class_that_a_bag_lacks_keeps_its_column() {
    let y = [vec!["a"; 10], vec!["b"], vec!["c"; 10]].concat();
    let model = classifier(&Learner::forest().n_trees(200), &table_of(numbers(0..21, |i| i)), y);
    let shares = model.predict(&table_of(vec![0.0, 10.0, 20.0])).unwrap().values;
    assert_eq!(model.outputs()[0].classes, ["a", "b", "c"]);
    assert!(shares.rows().into_iter().all(|row| (row.sum() - 1.0).abs() < 1e-12));
    assert!(
        shares[[0, 0]] > 0.95 && shares[[2, 2]] > 0.95 && (0.5..0.8).contains(&shares[[1, 1]]),
        "{shares}"
    );
}

fn four_rows() -> Examples<'static> {
    Examples::regression(table_of(numbers(0..4, |i| i)), vec![5.0, 5.0, 100.0, 100.0]).unwrap()
}

#[test]
fn a_row_of_weight_zero_is_absent() {
    let examples = four_rows().weights(vec![1.0, 1.0, 0.0, 0.0]).unwrap();
    let size = Size::Fraction(0.5);
    for sampling in
        [Sampling::Bootstrap(Size::default()), Sampling::Subsample(size), Sampling::AllRows]
    {
        let model = Learner::forest().n_trees(200).sampling(sampling).fit(&examples).unwrap();
        assert_eq!(values(&model, examples.table()), [5.0; 4]);
    }
}

#[test]
fn bad_weights_are_refused() {
    let refusal = |weights: [f64; 4]| {
        let model = four_rows()
            .weights(weights.into())
            .and_then(|examples| Learner::forest().fit(&examples));
        model.unwrap_err().to_string()
    };
    assert!(refusal([1.0, 1.0, -1.0, 1.0]).contains("row 2 is -1"));
    assert!(refusal([1.0, 1.0, NAN, 1.0]).contains("row 2 is NaN"));
    assert!(refusal([0.0; 4]).contains("every weight is zero"));
}

#[test]
fn whole_weights_act_as_copies_and_only_ratios_matter() {
    for seed in 0..20 {
        let table = RandomTable {
            n_rows: 90,
            n_classes: seed as usize % 2 * 3,
            ..RandomTable::from_seed(seed)
        };
        let examples = table.examples();
        let copies: Vec<usize> = (0..90).flat_map(|row| vec![row; 1 + row % 3]).collect();
        let learner = Learner::tree().categories(boscage::CategorySplits::Shuffled).max_depth(3);
        let expected = values(&learner.fit(&examples.select(&copies)).unwrap(), examples.table());
        for scale in [1.0, 0.1, 1e-200, 3e200] {
            let weighted = examples
                .clone()
                .weights((0..90).map(|row| scale * f64::from(1 + row % 3)).collect());
            let found = values(&learner.fit(&weighted.unwrap()).unwrap(), examples.table());
            assert!(
                found.iter().zip(&expected).all(|(a, b)| (a - b).abs() < 1e-9),
                "seed {seed}, scale {scale}"
            );
        }
    }
}

#[test]
fn balanced_class_weights_even_out_the_classes() {
    let table = table_of(vec![0.0; 10]);
    let learner = Learner::tree().class_weights(ClassWeights::Balanced);
    let shares = values(&classifier(&learner, &table, numbers(0..10, |i| i / 9)), &table);
    assert!(shares.iter().all(|share| (share - 0.5).abs() < 1e-12), "{shares:?}");
}

#[test]
fn only_rows_out_of_bag_are_predicted_and_scored() {
    let examples =
        Examples::regression(table_of(numbers(0..20, |i| i)), numbers(100..120, |i| i)).unwrap();
    let training = Learner::forest().n_trees(1).train(&examples).unwrap();
    let (predictions, fitted) =
        (training.out_of_bag.unwrap(), values(&training.model, examples.table()));
    // A tree repeats the target of just the rows that it was grown on.
    let errors: Vec<f64> = (0..20).map(|row| fitted[row] - (100 + row) as f64).collect();
    for (row, &prediction) in predictions.iter().enumerate() {
        assert!(if errors[row] == 0.0 { prediction.is_nan() } else { prediction == fitted[row] });
    }
    let (scores, n_rows) =
        (training.model.out_of_bag().unwrap(), errors.iter().filter(|e| **e != 0.0).count());
    assert_eq!(scores.n_rows, n_rows);
    assert_eq!(
        scores.get("mae"),
        Some(errors.iter().map(|e| e.abs()).sum::<f64>() / n_rows as f64)
    );
}

#[test]
fn out_of_bag_scores_never_leave_out_a_heavy_class() {
    // The target is noise, and one row in fifty has the rare class.
    let x = numbers(0..2000, |i| i * 7919 % 2003);
    let examples =
        Examples::classification(table_of(x), numbers(0..2000, |i| i32::from(i * i % 97 < 2)))
            .unwrap();
    let weighted =
        Learner::forest().class_weights(ClassWeights::Balanced).train(&examples).unwrap();
    assert_eq!((weighted.unscored, weighted.model.out_of_bag()), (Some(Unscored::HeavyRows), None));
    let balanced = Learner::forest().balanced().fit(&examples).unwrap();
    let scores = balanced.out_of_bag().unwrap();
    assert!(scores.n_rows == 2000 && scores.get("balanced_accuracy") < Some(0.6), "{scores:?}");
}

#[test]
fn very_many_classes_train_without_out_of_bag_scores() {
    let examples = Examples::classification(
        table_of(numbers(0..40_000, |i| i % 2)),
        numbers(0..40_000, |i| i / 2),
    );
    let training = Learner::forest().n_trees(1).train(&examples.unwrap()).unwrap();
    assert_eq!(training.unscored, Some(Unscored::TooLarge));
}

#[test]
fn extreme_weights_and_targets_do_not_overflow() {
    for (weight, target) in [(1e300, 1e10), (1e-300, 1e-30), (1e200, 1e60)] {
        let y = [0.0, 1.0, 8.0, 8.0].map(|y| y * target);
        let examples = Examples::regression(table_of(numbers(0..4, |i| i)), y.to_vec()).unwrap();
        let examples = examples.weights([1.0, 1.5, 0.7, 1.0].map(|w| w * weight).into()).unwrap();
        let model = Learner::tree().max_depth(1).fit(&examples).unwrap();
        assert!((values(&model, examples.table())[0] / target - 0.6).abs() < 1e-12);
        assert_eq!(model.impurity_importance(), [1.0]);
    }
}

#[test]
fn a_monotone_constraint_on_a_time_overrules_its_seasons() {
    let table = table_of(boscage::Column::Time(numbers(0..200, |day| day * 86_400)));
    let learner = Learner::tree().monotone(vec![Monotone::Rising]);
    for learner in [learner.clone(), learner.criterion(boscage::CriterionKind::AbsoluteError)] {
        let predictions = values(
            &regressor(&learner, &table, &numbers(0..200, |day| day + day % 7 * 20)),
            &table,
        );
        assert!(predictions.is_sorted() && predictions[0] < predictions[199]);
    }
}

#[test]
fn rows_without_an_answer_are_left_out() {
    let examples =
        Examples::regression(table_of(numbers(0..3, |i| i)), vec![1.0, NAN, 1.0]).unwrap();
    let model = Learner::forest().fit(&examples).unwrap();
    assert_eq!((model.n_rows(), values(&model, examples.table())), (2, vec![1.0; 3]));
}

#[test]
fn a_majority_vote_counts_trees() {
    let examples =
        RandomTable { n_rows: 200, n_classes: 3, ..RandomTable::from_seed(1) }.numeric().examples();
    let model =
        Learner::forest().n_trees(7).max_depth(2).voting(Voting::Majority).fit(&examples).unwrap();
    let forest = model
        .forest()
        .downcast::<boscage::split::BinaryRule, boscage::tree::ProbabilityLeaves>()
        .unwrap();
    let mut expected = Array2::<f64>::zeros((200, 3));
    for (row, tree) in (0..200).flat_map(|row| forest.members().iter().map(move |tree| (row, tree)))
    {
        let table = examples.table();
        let cells: Vec<f64> =
            (0..table.n_columns()).map(|at| table.column(at).number(row)).collect();
        expected[[row, boscage::data::likeliest(&tree.predict(&cells.as_slice()))]] += 1.0;
    }
    assert_eq!(model.predict(examples.table()).unwrap().values, expected / 7.0);
}

#[test]
fn trees_keep_to_their_limits() {
    for n_classes in [0, 3] {
        let examples =
            RandomTable { n_rows: 2000, n_classes, ..RandomTable::from_seed(2) }.examples();
        let learner =
            Learner::forest().n_trees(3).max_depth(7).max_leaves(20).min_split(50).min_leaf(9);
        let model = learner.min_leaf_share(0.006).min_gain(1e-4).fit(&examples).unwrap();
        crate::forest_of::with_types!(model, forest => for tree in forest.members() {
            let splits = tree.split_covers();
            assert!(tree.depth() <= 7 && tree.n_leaves() == 20 && splits[0].weight == 2000.0);
            assert!((0..19).all(|split| splits[split].n_rows >= 50 && tree.gains()[split] >= 0.2));
            assert!((0..20).map(|leaf| tree.leaf_cover(leaf)).all(|leaf| leaf.n_rows >= 9 && leaf.weight >= 12.0));
        });
    }
}

#[test]
fn a_limit_on_leaves_keeps_the_splits_that_gain_most() {
    let table = table_of(numbers(0..4, |i| i));
    let model = regressor(&Learner::tree().max_leaves(3), &table, &[0.0, 2.0, 100.0, 110.0]);
    assert_eq!(values(&model, &table), [1.0, 1.0, 100.0, 110.0]);
}

#[test]
fn predictions_follow_monotone_constraints() {
    let grid = Array2::from_shape_fn((900, 2), |(row, column)| [row % 30, row / 30][column] as f64);
    let noisy: Vec<f64> = (0..900)
        .map(|row| f64::from(row % 30 - row / 30) + 20.0 * f64::from(row * row).sin())
        .collect();
    let positive: Vec<bool> = noisy.iter().map(|&y| y > 0.0).collect();
    let examples =
        [Examples::regression(grid.view(), noisy), Examples::classification(grid.view(), positive)];
    for (examples, learner) in
        examples.iter().flatten().flat_map(|examples| trees().map(|learner| (examples, learner)))
    {
        let model = learner
            .n_trees(20)
            .monotone(vec![Monotone::Rising, Monotone::Falling])
            .fit(examples)
            .unwrap();
        let predictions = model.predict(examples.table()).unwrap().values;
        let at = |a: usize, b: usize| predictions[[a + 30 * b, predictions.ncols() - 1]];
        assert!(
            (0..29).all(|a| (0..29).all(|b| at(a, b) <= at(a + 1, b) && at(a, b) >= at(a, b + 1)))
        );
        assert!(at(29, 0) - at(0, 29) > 0.5, "{:?}", model.learner());
    }
}

#[test]
fn bad_settings_are_refused_by_name() {
    let forest = Learner::forest;
    let learners = [
        ("n_trees is 0", forest().n_trees(0)),
        ("max_depth is 0", forest().max_depth(0)),
        ("min_leaf is 0", forest().min_leaf(0)),
        ("min_gain is NaN", forest().min_gain(NAN)),
        ("max_features is 1.5", forest().max_features(boscage::MaxFeatures::Fraction(1.5))),
        ("sample_size is -0.5", forest().sampling(Sampling::Bootstrap(Size::Fraction(-0.5)))),
        ("Gini criterion needs classes", forest().criterion(boscage::CriterionKind::Gini)),
    ];
    for (expected, learner) in learners {
        let error = learner.fit(&four_rows()).unwrap_err().to_string();
        assert!(error.contains(expected), "{error}");
    }
}
