//! Categories, column names and times.

use boscage::sample::Rng;
use boscage::{Categories, CategorySplits, Column, Examples, Learner, Table};

use crate::tables::*;

fn levels(of_row: impl Iterator<Item = usize>) -> Categories {
    Categories::from_keys(of_row.map(Some), |level| format!("k{level:03}"))
}

#[test]
fn c1_levels_are_matched_by_their_text() {
    let declared = |levels: &[&str], codes: &[u32]| {
        table_of(Categories::new(
            levels.iter().map(|level| level.to_string()).collect(),
            codes.into(),
        ))
    };
    for learner in trees() {
        let model = regressor(&learner, &table_of(vec!["a", "b", "c"]), &[10.0, 20.0, 30.0]);
        assert_eq!(values(&model, &declared(&["c", "b", "a"], &[2, 1, 0])), [10.0, 20.0, 30.0]);
        assert_eq!(values(&model, &declared(&["c"], &[0])), [30.0]);
        assert_eq!(values(&model, &table_of(vec!["B", " c "])), [20.0, 30.0]);
    }
}

#[test]
fn c2_an_unseen_level_is_missing_and_is_counted() {
    for learner in trees() {
        let model = regressor(&learner, &table_of(vec!["b", "d", "d", "d"]), &[1.0, 5.0, 5.0, 5.0]);
        let predictions = model.predict(&table_of(vec!["a", "z", "b"])).unwrap();
        assert_eq!(predictions.values.column(0).to_vec(), [5.0, 5.0, 1.0]);
        assert_eq!((predictions.unseen[0].n_rows, &*predictions.unseen[0].example), (2, "a"));
    }
}

#[test]
fn c3_columns_are_matched_by_name() {
    let column = |name| {
        let values = match name {
            "a" => vec![0, 0, 1, 1],
            "b" | "B" => vec![1, 1, 0, 0],
            _ => vec![9; 4],
        };
        (name, Column::from(values))
    };
    let table =
        |names: &[&'static str]| Table::from_columns(names.iter().copied().map(column)).unwrap();
    let model = classifier(&Learner::tree(), &table(&["a", "b"]), vec![0, 0, 1, 1]);
    for names in [&["b", "a"][..], &["z", "a", "b"], &["B", "a"]] {
        assert_eq!(classes(&model, &table(names)), [0, 0, 1, 1]);
    }
    assert!(model.predict(&table(&["a"])).unwrap_err().to_string().ends_with("needs: `b`"));
}

#[test]
fn c4_there_is_no_limit_on_levels() {
    let (table, y): (_, Vec<i32>) =
        (table_of(levels((0..600).map(|i| i % 300))), (0..600).map(|i| i % 2).collect());
    assert_eq!(classes(&classifier(&Learner::tree().max_depth(1), &table, y.clone()), &table), y);
    for method in [CategorySplits::Shuffled, CategorySplits::ByTarget] {
        for learner in trees() {
            assert_eq!(
                classes(&classifier(&learner.categories(method), &table, y.clone()), &table),
                y
            );
        }
    }
}

#[test]
fn c5_a_column_of_ids_does_not_leak_out_of_bag() {
    let mut rng = Rng::new(5);
    let y: Vec<i32> = (0..200).map(|_| rng.below(2) as i32).collect();
    for method in [CategorySplits::Mixed, CategorySplits::ByTarget] {
        let model =
            classifier(&Learner::forest().categories(method), &table_of(levels(0..200)), y.clone());
        assert!(model.out_of_bag().unwrap().get("accuracy").unwrap() <= 0.65);
    }
}

#[test]
fn a_single_tree_leaves_out_a_column_of_names() {
    let table = Table::from_columns([
        ("name", levels(0..100).into()),
        ("x", numbers(0..100, |i| i / 50).into()),
    ]);
    let examples = Examples::classification(table.unwrap(), numbers(0..100, |i| i / 49)).unwrap();
    let training = Learner::tree().train(&examples).unwrap();
    assert_eq!(
        (training.left_out, training.model.impurity_importance()),
        (vec!["name".into()], vec![0.0, 1.0])
    );
}

#[test]
fn weightless_rows_do_not_make_a_column_look_like_names() {
    let table = table_of(levels((0..160).map(|row| if row < 60 { row % 2 } else { row })));
    let examples = Examples::classification(table, numbers(0..160, |i| i % 2)).unwrap();
    let examples = examples.weights(numbers(0..160, |i| i32::from(i < 60))).unwrap();
    assert_eq!(classes(&Learner::tree().fit(&examples).unwrap(), examples.table())[..2], [0, 1]);
}

#[test]
fn the_weekday_of_a_time_carries_into_later_rows() {
    // Day 0, the first of January 1970, was a Thursday.
    let days = |days| table_of(Column::Time(numbers(days, |day| day * 86_400)));
    let weekend = |days: std::ops::Range<i32>| {
        days.map(|day| i32::from(matches!(day % 7, 2 | 3))).collect::<Vec<_>>()
    };
    let model = classifier(&Learner::tree(), &days(0..100), weekend(0..100));
    assert_eq!(classes(&model, &days(1000..1020)), weekend(1000..1020));
    assert_eq!(model.impurity_importance(), [1.0]);
}
