//! Categories, column names and times.

use boscage::sample::Rng;
use boscage::{Categories, CategorySplits, Column, Examples, Learner, Table};

use crate::tables::*;

fn levels(of_row: impl Iterator<Item = usize>) -> Categories {
    Categories::from_keys(of_row.map(Some), |level| format!("k{level:03}"))
}

#[test]
fn levels_are_matched_by_their_text() {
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
fn an_unseen_level_is_missing_and_is_counted() {
    for learner in trees() {
        let model = regressor(&learner, &table_of(vec!["b", "d", "d", "d"]), &[1.0, 5.0, 5.0, 5.0]);
        let predictions = model.predict(&table_of(vec!["a", "z", "b"])).unwrap();
        assert_eq!(predictions.values.column(0).to_vec(), [5.0, 5.0, 1.0]);
        assert_eq!((predictions.unseen[0].n_rows, &*predictions.unseen[0].example), (2, "a"));
    }
}

#[test]
fn columns_are_matched_by_name() {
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
fn there_is_no_limit_on_levels() {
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
fn a_column_of_ids_does_not_leak_out_of_bag() {
    let mut rng = Rng::new(5);
    let y: Vec<i32> = (0..200).map(|_| rng.below(2) as i32).collect();
    for method in [CategorySplits::Mixed, CategorySplits::ByTarget] {
        let model =
            classifier(&Learner::forest().categories(method), &table_of(levels(0..200)), y.clone());
        assert!(model.out_of_bag().unwrap().get("accuracy").unwrap() <= 0.65);
    }
}

#[test]
fn a_single_tree_leaves_out_even_a_declared_column_of_names() {
    let table = Table::from_columns([
        ("name", levels(0..100).into()),
        ("x", numbers(0..100, |i| i / 50).into()),
    ]);
    let mut table = table.unwrap();
    table.make_categorical(0).unwrap();
    let examples = Examples::classification(table, numbers(0..100, |i| i / 49)).unwrap();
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

/// A name of its own in each row but the first two, beside a number that tells the class.
fn passengers(n_rows: usize) -> Examples<'static> {
    let names = (0..n_rows).map(|row| Some(row.max(1)));
    let table = Table::from_columns([
        ("name", Categories::from_keys(names, |row| format!("Passenger {row}")).into()),
        ("fare", Vec::from_iter((0..n_rows).map(|row| (row % 7) as f64)).into()),
    ]);
    let classes = Vec::from_iter((0..n_rows).map(|row| row % 7 > 3));
    Examples::classification(table.unwrap(), classes).unwrap()
}

#[test]
fn names_that_occur_once_are_kept_only_in_a_small_or_declared_column() {
    let levels = |examples: &Examples<'_>| {
        let model = Learner::forest().n_trees(3).fit(examples).unwrap();
        let model = boscage::Model::from_bytes(&model.to_bytes().unwrap()).unwrap();
        assert_eq!(model.predict(examples.table()).unwrap().unseen, []);
        model.schema().levels(0).to_vec()
    };
    let all = passengers(100);
    assert_eq!(levels(&all), ["Passenger 1"]);
    assert_eq!(levels(&all.select(&Vec::from_iter(0..50))), ["Passenger 1"], "a fold");
    assert_eq!(levels(&passengers(99)).len(), 98);
    let mut declared = all.table().clone();
    declared.make_categorical(0).unwrap();
    assert_eq!(levels(&Examples::new(declared, all.targets()).unwrap()).len(), 99);

    let survey = |row| boscage::Survey::of(&all.select(&[row])).unwrap();
    let mut whole = survey(0);
    (1..100).for_each(|row| whole.merge(survey(row)).unwrap());
    assert_eq!(whole.schema().unwrap().levels(0), ["Passenger 1"]);
    assert!(whole.notices()[0].message.contains("`name`"));
}

#[test]
fn an_ordered_category_is_split_by_its_order() {
    let sizes = |codes: Vec<u32>| {
        let levels = ["small", "medium", "large", "huge"].map(String::from);
        let mut table = table_of(Categories::new(levels.into(), codes));
        table.set_meaning(0, boscage::data::Meaning { ordered: true, ..Default::default() });
        table
    };
    let examples = Examples::regression(sizes(vec![0, 1, 1, 2]), vec![1, 2, 2, 9]).unwrap();
    let model = Learner::tree().fit(&examples).unwrap();
    let model = boscage::Model::from_bytes(&model.to_bytes().unwrap()).unwrap();
    let later = table_of(vec!["huge", "small", "medium"]);
    assert_eq!(Vec::from_iter(model.predict(&later).unwrap().values), [9.0, 1.0, 2.0]);
}
