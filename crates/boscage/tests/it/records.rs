//! Learning from the user's own structs.

use boscage::{Classifier, Examples, Features, Learner, Model, Regressor, Table};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Cover {
    None,
    Basic,
    Full,
}

/// Not even `Clone`.
#[derive(Debug, PartialEq, Eq)]
enum Risk {
    Low,
    High { code: u8 },
}

#[derive(Clone, Debug)]
struct Driver<'a> {
    cover: Option<Cover>,
    town: &'a str,
    age: String,
    claims: u64,
}

fn drivers(towns: &str) -> Vec<Driver<'_>> {
    let towns: Vec<_> = towns.split(',').collect();
    let driver = |row: usize| Driver {
        cover: [None, Some(Cover::None), Some(Cover::Basic), Some(Cover::Full)][row % 4],
        town: towns[row % towns.len()],
        age: if row.is_multiple_of(7) { String::new() } else { format!(" {}", 18 + row % 50) },
        claims: row as u64 % 5,
    };
    (0..120).map(driver).collect()
}

fn features<'a>() -> Features<Driver<'a>> {
    Features::<Driver<'a>>::new()
        .category("cover", |d| d.cover)
        .text("town", |d| d.town)
        .parsed("age", |d| &d.age)
        .number("claims", |d| d.claims)
}

/// It takes telling `Cover::None` from a missing cover.
fn risk(driver: &Driver<'_>) -> Risk {
    if driver.cover == Some(Cover::None) { Risk::High { code: 7 } } else { Risk::Low }
}

#[test]
fn records_make_the_table_that_one_would_by_hand() {
    let towns = String::from("Ely, ,Bath ");
    let features = features().bins("band", [1.0, 2.0], |d| d.claims.checked_sub(1));
    let table = features.table(&drivers(&towns)[..4]).unwrap();
    let levels = |at| {
        let column = table.column(at).to_categories().into_owned();
        Vec::from_iter((0..4).map(|row| column.level(row).unwrap_or("?").to_owned()))
    };
    assert_eq!(levels(0), ["?", "None", "Basic", "Full"]);
    assert_eq!(levels(1), ["Ely", "?", "Bath", "Ely"]);
    assert_eq!(levels(2), ["?", "19", "20", "21"]);
    assert_eq!(levels(4), ["?", "under 1", "1 to under 2", "2 and over"]);
}

#[test]
fn every_learner_returns_the_users_own_labels() {
    let drivers = drivers("Ely,,Bath");
    let learners =
        [Learner::forest, Learner::extra_trees, Learner::tree, Learner::id3, Learner::id3_forest];
    for learner in learners {
        let model = learner().classifier(&drivers, &features(), "risk", risk).unwrap();
        for (driver, in_batch) in drivers.iter().zip(model.predict_all(&drivers).unwrap()) {
            assert_eq!([model.predict(driver).unwrap(), in_batch], [&risk(driver); 2]);
        }
        let probabilities = model.probabilities(&drivers[1]).unwrap();
        assert!(probabilities.iter().all(|&(label, p)| (*label == Risk::Low) == (p < 0.5)));
    }
}

#[test]
fn a_record_is_predicted_as_its_row_of_a_table_is() {
    let cost = |d: &Driver<'_>| (d.claims > 0).then_some(d.claims as f64 + d.town.len() as f64);
    let model =
        Learner::forest().regressor(&drivers("Ely,,Bath"), &features(), "cost", cost).unwrap();
    assert_eq!(model.model().n_rows(), 96);

    let new = drivers("York,Bath,Ely");
    let from_table = model.model().predict(&features().table(&new).unwrap()).unwrap().values;
    let one_by_one: Vec<_> = new.iter().map(|driver| model.predict(driver).unwrap()).collect();
    assert_eq!(one_by_one, from_table.column(0).to_vec());
    assert_eq!(one_by_one, model.predict_all(&new).unwrap());
    assert!((one_by_one[1] - 5.0).abs() < 0.2, "{}", one_by_one[1]);
}

#[test]
fn a_saved_model_takes_its_features_again_by_name() {
    let drivers = drivers("Ely,Bath");
    let fitted = Learner::id3().classifier(&drivers, &features(), "risk", risk).unwrap();
    let load = || Model::from_bytes(&fitted.model().to_bytes().unwrap()).unwrap();
    let reordered =
        Features::<Driver<'_>>::new().number("extra", |_| 0).number("claims", |d| d.claims);
    let reordered = reordered.parsed("age", |d| &d.age).text("town", |d| d.town);
    let labels = || [Risk::Low, Risk::High { code: 7 }];

    let model =
        Classifier::new(load(), &reordered.clone().category("cover", |d| d.cover), labels());
    assert_eq!(
        model.unwrap().predict_all(&drivers).unwrap(),
        fitted.predict_all(&drivers).unwrap()
    );

    let errors = [
        (Classifier::new(load(), &reordered, labels()).unwrap_err(), "needs: `cover`"),
        (
            Classifier::new(load(), &reordered.number("cover", |_| 0), labels()).unwrap_err(),
            "`cover` is numeric",
        ),
        (
            Classifier::new(load(), &features(), [Risk::Low]).unwrap_err(),
            "class `High { code: 7 }`",
        ),
        (Regressor::new(load(), &features()).unwrap_err(), "for regression"),
    ];
    for (error, expected) in errors {
        assert!(error.to_string().contains(expected), "{error}");
    }
}

#[test]
fn a_model_of_records_reads_a_plain_table() {
    let features = Features::<&str>::new().category("word", |word| word.to_string());
    let label = |word: &&str| (!word.is_empty()).then_some(word.len());
    let model =
        Learner::id3().classifier(&["it's", "\"a\"", ""], &features, "length", label).unwrap();
    let table = Table::from_columns([("word", vec!["\"a\"", "it's"].into())]).unwrap();
    assert_eq!(model.model().predict(&table).unwrap().labels(0), ["3", "4"]);
    assert_eq!(model.model().n_rows(), 2);
}

#[test]
fn bad_records_and_definitions_are_named() {
    let mut drivers = drivers("Ely");
    let error = |drivers: &[_], features| {
        Examples::classes_of(drivers, &features, "risk", risk).unwrap_err().to_string()
    };
    assert_eq!(error(&drivers, features().number("age", |_| 0)), "two columns are named `age`");
    for edges in [vec![], vec![2.0, 1.0], vec![f64::NAN]] {
        assert!(
            error(&drivers, features().bins("b", edges, |_| 0))
                .starts_with("feature `b` has the edges")
        );
    }
    let model = Learner::tree().classifier(&drivers, &features(), "risk", risk).unwrap();

    drivers[5].claims = u64::MAX;
    assert!(
        error(&drivers, features())
            .starts_with("feature `claims` of row 5 is 18446744073709551615")
    );
    drivers[3].age = "forty".into();
    let problem = "is \"forty\"; expected a number or nothing";
    assert_eq!(error(&drivers, features()), format!("feature `age` of row 3 {problem}"));
    assert_eq!(
        model.predict(&drivers[3]).unwrap_err().to_string(),
        format!("feature `age` {problem}")
    );

    let error = Learner::tree().classifier(&[], &features(), "risk", risk).unwrap_err();
    assert_eq!(error.to_string(), "the table has no rows");
}
