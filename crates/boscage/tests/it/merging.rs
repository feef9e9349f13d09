//! Forests that are grown in pieces, on all the rows or on shards of them.

use boscage::data::Schema;
use boscage::{Categories, Column, Examples, Learner, Model, Plan, Runner, Survey, Table, Voting};

use crate::tables::{NAN, classifier, numbers, table_of, values};

const N_ROWS: usize = 600;

/// Sorted by all that a part could lack: classes, levels, missing values, and parts of times.
fn sorted_table() -> Table<'static> {
    let rows = 0..N_ROWS as i32;
    let towns = rows.clone().map(|row| (row % 50 != 0).then_some(row / 7));
    let sizes = rows.clone().map(|row| if row > 590 { NAN } else { (row * 37 % 101).into() });
    Table::from_columns([
        ("size", sizes.collect::<Vec<_>>().into()),
        ("town", Categories::from_keys(towns, |town| format!("t{town}")).into()),
        ("open", rows.clone().map(|row| row % 3 == 0).collect::<Vec<_>>().into()),
        ("day", Column::Time(numbers(rows.clone(), |row| row / 200 * 86_400 * 28))),
        ("band", numbers(rows, |row| row / 100).into()),
    ])
    .unwrap()
}

/// The examples of some rows, made without knowing the others.
fn part(rows: &[usize], has_classes: bool) -> Examples<'static> {
    let table = sorted_table().select(rows);
    let answer = |&row: &usize| if row % 97 == 5 { NAN } else { (row / 200 * 5) as f64 };
    let targets: Vec<f64> = rows.iter().map(answer).collect();
    match has_classes {
        true => Examples::classification(table, targets).unwrap(),
        false => Examples::regression(table, targets).unwrap(),
    }
}

fn all_rows() -> Vec<usize> {
    (0..N_ROWS).collect()
}

fn survey(has_classes: bool) -> Survey {
    let mut survey = Survey::of(&part(&[], has_classes)).unwrap();
    for rows in all_rows().chunks(50).rev() {
        survey.merge(Survey::of(&part(rows, has_classes)).unwrap()).unwrap();
    }
    survey
}

fn grown(plan: &Plan, has_classes: bool) -> Model {
    let mut dealer = plan.dealer(0);
    let shards: Vec<_> = (0..N_ROWS as u64).map(|row| dealer.deal(row)).collect();
    let models = plan.jobs().iter().map(|job| {
        let rows: Vec<_> = (0..N_ROWS).filter(|&row| shards[row] == job.shard).collect();
        plan.grow(job, &part(&rows, has_classes), &Runner::new()).unwrap()
    });
    Model::from_bytes(&Model::merge(models).unwrap().to_bytes().unwrap()).unwrap()
}

#[test]
fn the_surveys_of_parts_give_the_schema_and_classes_of_the_whole() {
    let (survey, model) = (survey(true), Learner::tree().fit(&part(&all_rows(), true)).unwrap());
    assert_eq!((&survey.schema().unwrap(), survey.outputs()), (model.schema(), model.outputs()));
    assert_eq!(model.schema().n_features(), 6, "the month varies, but in no one part");
    assert_eq!(survey.outputs()[0].classes, ["0", "5", "10"]);
    assert_eq!((survey.n_rows(), survey.n_labelled()), (N_ROWS, model.n_rows()));
}

#[test]
fn trees_that_are_spread_over_workers_are_those_of_one_machine() {
    let learners = [Learner::forest(), Learner::extra_trees(), Learner::id3_forest()];
    for (learner, has_classes) in learners.into_iter().zip([false, true, true]) {
        let learner = learner.n_trees(7).seed(3);
        let alone = learner.fit(&part(&all_rows(), has_classes)).unwrap();
        let expected = Model::merge([alone.clone()]).unwrap().to_bytes().unwrap();
        for n_workers in [1, 3, 20] {
            let plan = Plan::new(learner.clone(), &survey(has_classes), 1, n_workers).unwrap();
            let merged = grown(&plan, has_classes);
            assert_eq!(plan.jobs().len(), n_workers.min(7));
            assert_eq!(values(&merged, &sorted_table()), values(&alone, &sorted_table()));
            assert!(merged.to_bytes().unwrap() == expected && merged.out_of_bag().is_none());
        }
    }
}

#[test]
fn shards_of_sorted_rows_learn_every_class_on_any_number_of_workers() {
    let plan = |n| Plan::new(Learner::forest().n_trees(30), &survey(true), 4, n).unwrap();
    let (model, examples) = (grown(&plan(1), true), part(&all_rows(), true));
    assert_eq!(values(&model, examples.table()), values(&grown(&plan(9), true), examples.table()));
    let predictions = model.predict(examples.table()).unwrap();
    assert!(predictions.classes(0).iter().zip(0..).all(|(&class, row)| class == row / 200));
    assert_eq!((model.n_trees(), model.n_rows()), (30, survey(true).n_labelled()));
}

#[test]
fn parts_that_lack_classes_and_levels_merge_if_they_are_given_them() {
    let (whole, learner) = (survey(true), Learner::forest().n_trees(2));
    let parts = [part(&all_rows()[..200], true), part(&all_rows()[400..], true)];
    let alone =
        [100..300, 300..500].map(|rows| learner.fit(&part(&all_rows()[rows], true)).unwrap());
    assert!(Model::merge(alone).is_err());
    let fit = |part| learner.fit_with(&whole.schema().unwrap(), whole.outputs(), part).unwrap();
    let merged = Model::merge(parts.iter().map(fit)).unwrap();
    assert_eq!(values(&merged, &sorted_table().select(&[0])), [0.5, 0.0, 0.5]);

    let narrow = Survey::of(&parts[0]).unwrap();
    let error = learner.fit_with(&narrow.schema().unwrap(), narrow.outputs(), &parts[1]);
    assert!(error.unwrap_err().to_string().contains("the class `10`"));
}

#[test]
fn merging_keeps_the_quantiles_and_drops_what_was_found_out_of_bag() {
    let (table, runner) = (sorted_table(), Runner::new());
    let examples = Examples::regression(table.clone(), numbers(0..600, |row| row * row % 89));
    let (examples, learner) = (examples.unwrap(), Learner::forest().n_trees(40).min_leaf(9));
    let alone = learner.fit(&examples).unwrap();
    let plan = Plan::new(learner, &Survey::of(&examples).unwrap(), 1, 3).unwrap();
    let pieces = plan.jobs().iter().map(|job| plan.grow(job, &examples, &runner).unwrap());
    let merged = Model::from_bytes(&Model::merge(pieces).unwrap().to_bytes().unwrap()).unwrap();
    let quantiles = |model: &Model| model.predict_quantiles(&table, &[0.1, 0.9], &runner).unwrap();
    assert_eq!(quantiles(&merged), quantiles(&alone));

    assert!(alone.predict_interval(&table, 0.9, &runner).is_ok());
    let doubled = Model::merge([alone.clone(), alone]).unwrap();
    assert!(doubled.predict_interval(&table, 0.9, &runner).is_err());
    assert!(doubled.out_of_bag().is_none());
}

#[test]
fn models_that_mean_different_things_do_not_merge() {
    let (table, learner) = (table_of(vec![1, 2]), Learner::forest().n_trees(2));
    let first = classifier(&learner, &table, vec!["a", "b"]);
    for (other, reason) in [
        (classifier(&learner, &table, vec!["a", "c"]), "classes"),
        (classifier(&learner, &table_of(vec!["u", "v"]), vec!["a", "b"]), "columns"),
        (classifier(&learner.clone().voting(Voting::Majority), &table, vec!["a", "b"]), "voting"),
        (classifier(&Learner::id3(), &table, vec!["a", "b"]), "rules"),
        (Learner::isolation().n_trees(2).isolate(&table, None).unwrap(), "isolation"),
    ] {
        let error = Model::merge([first.clone(), other]).unwrap_err().to_string();
        assert!(error.contains(reason), "{error}");
    }
    assert!(Model::merge([]).is_err());
}

#[test]
fn dealing_is_even_and_ignores_the_order_of_the_rows() {
    let plan = Plan::new(Learner::forest(), &survey(true), 4, 1).unwrap();
    let dealt = |keys: &mut dyn Iterator<Item = u64>| {
        let mut dealer = plan.dealer(7);
        let mut dealt: Vec<_> = keys.map(|key| (dealer.deal(key), key)).collect();
        dealt.sort_unstable();
        dealt
    };
    // Half of the rows are the same, and the rest have keys in a pattern.
    let keys = (0..8000).map(|row| row % 2 * row * 4);
    let rows = dealt(&mut keys.clone());
    assert_eq!(rows, dealt(&mut keys.rev()));
    for shard in rows.chunk_by(|a, b| a.0 == b.0) {
        assert_eq!(shard.iter().filter(|row| row.1 == 0).count(), 1000);
        assert!((1900..2100).contains(&shard.len()), "{}", shard.len());
    }
}

#[test]
fn a_column_of_ids_keeps_only_the_levels_that_it_is_told_to() {
    let of = |ids: std::ops::Range<usize>| {
        let y = vec![0.0; ids.len()];
        let ids = Categories::from_keys(ids.map(Some), usize::to_string);
        Survey::of(&Examples::regression(table_of(ids), y).unwrap()).unwrap()
    };
    let mut survey = of(0..60_000);
    survey.merge(of(50_000..Survey::MAX_LEVELS)).unwrap();
    assert_eq!(survey.schema().unwrap().levels(0).len(), 10_000, "those that occur twice");
    survey.merge(of(Survey::MAX_LEVELS..Survey::MAX_LEVELS + 1)).unwrap();
    survey.merge(of(0..1)).unwrap();
    assert_eq!(survey.crowded_columns(), [0]);
    survey.keep_levels(0, &vec!["7", "12"].into());
    assert_eq!(survey.schema().unwrap(), Schema::of(&table_of(vec!["12", "7"])));
}

#[test]
fn a_plan_fits_the_shards_to_the_memory_and_the_trees_to_the_shards() {
    let survey = survey(false);
    assert_eq!(Plan::fewest_shards(&survey, 1 << 20), 1);
    assert!(Plan::fewest_shards(&survey, survey.n_bytes()) > 3);
    let plan = |n_shards| Plan::new(Learner::forest().n_trees(3), &survey, n_shards, 2);
    let jobs =
        Vec::from_iter(plan(9).unwrap().jobs().iter().map(|job| (job.shard, job.trees.len())));
    assert_eq!(jobs, [(0, 1), (1, 1), (2, 1)]);
    assert!(plan(30).unwrap_err().to_string().contains("from 1 to 29"));
    assert!(Plan::new(Learner::forest(), &Survey::of(&part(&[5], true)).unwrap(), 1, 1).is_err());
}
