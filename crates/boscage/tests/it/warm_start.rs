//! Adding trees to a model, and taking one out.

use boscage::{Examples, Learner, Model, Table};

fn examples(rows: std::ops::Range<i32>, n_classes: i32) -> Examples<'static> {
    let x: Vec<i32> = rows.clone().map(|row| row * 7 % 31).collect();
    let y: Vec<i32> = rows.map(|row| row * row / 5 % n_classes).collect();
    Examples::classification(Table::from_columns([("x", x.into())]).unwrap(), y).unwrap()
}

#[test]
fn growing_in_steps_gives_the_model_grown_at_once() {
    let (examples, learner) = (examples(0..80, 3), |n| Learner::forest().seed(4).n_trees(n));
    let mut model = learner(3).fit(&examples).unwrap();
    for n_trees in [8, 8, 20] {
        model = learner(n_trees).train_more(&model, &examples).unwrap().model;
    }
    assert!(model.out_of_bag().is_some());
    assert_eq!(model.to_bytes().unwrap(), learner(20).fit(&examples).unwrap().to_bytes().unwrap());
    assert!(learner(19).train_more(&model, &examples).is_err());
}

#[test]
fn other_rows_end_the_out_of_bag_results_and_may_bring_no_new_class() {
    let (first, second) = (examples(0..80, 3), examples(1..81, 2));
    let model = Learner::forest().n_trees(5).fit(&first).unwrap();
    let more = Learner::forest().n_trees(9).train_more(&model, &second).unwrap();
    let again = Learner::forest().n_trees(12).train_more(&more.model, &second).unwrap();
    assert!(more.out_of_bag.is_none() && again.out_of_bag.is_none());
    assert_eq!(again.model.outputs(), model.outputs());
    let error = Learner::forest().train_more(&model, &examples(0..80, 4)).unwrap_err();
    assert!(error.to_string().contains("the class `3`"), "{error}");
}

#[test]
fn rows_that_have_moved_under_the_same_targets_end_them_too() {
    let first = examples(0..80, 3);
    let moved =
        Examples::new(first.table().select(&Vec::from_iter((0..80).rev())), first.targets())
            .unwrap();
    let model = Learner::forest().n_trees(5).fit(&first).unwrap();
    let more = Learner::forest().n_trees(9).train_more(&model, &moved).unwrap();
    assert_eq!(
        (more.unscored, more.model.out_of_bag()),
        (Some(boscage::evaluate::Unscored::OtherRows), None)
    );
}

#[test]
fn a_forest_is_the_mean_of_its_members() {
    let examples = examples(0..80, 3);
    let model = Learner::forest().n_trees(4).fit(&examples).unwrap();
    let predict = |model: &Model| model.predict(examples.table()).unwrap().values;
    let members = (0..4).map(|tree| predict(&model.member(tree).unwrap()));
    assert_eq!(members.reduce(|a, b| a + b).unwrap() / 4.0, predict(&model));
    assert!(model.member(4).is_err());
}
