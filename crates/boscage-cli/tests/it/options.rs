//! Each option reaches the library.

use boscage::{
    CategorySplits, ClassWeights, CriterionKind, Learner, MaxFeatures, Model, Monotone, Sampling,
    Size, Voting,
};

use crate::desk::{Desk, assert_near, noise, table};

#[test]
fn the_model_has_the_settings_that_were_typed() {
    let desk = Desk::with(&[("data.csv", "a,b,g,y\n1,4,p,u\n2,3,p,u\n3,2,q,v\n4,1,q,v\n")]);
    let (forest, half) = (Learner::forest, Size::Fraction(0.5));
    for (options, expected) in [
        ("", forest()),
        ("--learner extra-trees", Learner::extra_trees()),
        ("--learner tree", Learner::tree()),
        ("--learner id3", Learner::id3()),
        ("--learner id3 --trees 3", Learner::id3_forest().n_trees(3)),
        ("--seed 4 --exact --no-oob", forest().seed(4).exact().out_of_bag(false)),
        ("--max-depth 3 --max-leaves 4", forest().max_depth(3).max_leaves(4)),
        ("--min-split 3 --min-leaf 2", forest().min_split(3).min_leaf(2)),
        ("--min-gain 0.1 --min-leaf-share 0.2", forest().min_gain(0.1).min_leaf_share(0.2)),
        ("--ccp-alpha 0.1", forest().ccp_alpha(0.1)),
        ("--max-features 1", forest().max_features(MaxFeatures::Count(1))),
        ("--max-features 1.0", forest().max_features(MaxFeatures::Fraction(1.0))),
        ("--max-features log2", forest().max_features(MaxFeatures::Log2)),
        ("--criterion entropy", forest().criterion(CriterionKind::Entropy)),
        ("--majority-vote", forest().voting(Voting::Majority)),
        ("--category-splits by-target", forest().categories(CategorySplits::ByTarget)),
        ("--balanced", forest().balanced()),
        ("--class-weight v=3", forest().class_weights(ClassWeights::Given(vec![vec![1.0, 3.0]]))),
        ("--sample-size 3", forest().sampling(Sampling::Bootstrap(Size::Count(3)))),
        ("--sampler subsample --sample-size 0.5", forest().sampling(Sampling::Subsample(half))),
        ("--group g", forest().sampling(Sampling::ByGroup(Size::default()))),
        (
            "--rising b --falling a --ignore g",
            forest().monotone(vec![Monotone::Falling, Monotone::Rising]),
        ),
    ] {
        desk.ok(&format!("train data.csv --target y --output model {options}"));
        let model = Model::load(desk.path("model")).unwrap();
        assert_eq!(format!("{:?}", model.learner()), format!("{expected:?}"), "{options}");
    }
}

#[test]
fn weights_and_groups_are_not_features_but_times_are() {
    let desk = Desk::with(&[]);
    let names = |options: &str| {
        let json = desk.json(&format!(
            "cv titanic.csv --target Survived --trees 2 --ignore Name,Cabin,Age,Parch,SibSp {options}"
        ));
        let features = json["features"].as_array().unwrap().iter();
        features.map(|feature| feature["name"].as_str().unwrap()).collect::<Vec<_>>().join(" ")
    };
    assert_eq!(names("--weight fare --group Ticket"), "PassengerId Pclass Sex Embarked");
    assert_eq!(names("--time PassengerId"), "PassengerId Pclass Sex Ticket Fare Embarked");
}

#[test]
fn groups_are_held_out_whole() {
    // The label is noise for each patient, whom `x` gives away.
    let data = table("patient,x,visit,y", 400, |row| {
        format!("p{0},{0},{1},{2}", row / 5, row % 5, noise(row / 5, 2))
    });
    let desk = Desk::with(&[("data.csv", &data)]);
    let accuracy = |args: &str, key: &str| desk.json(args)[key]["accuracy"].as_f64().unwrap();
    assert!(accuracy("cv data.csv --target y --trees 20 --max-features all", "metrics") > 0.9);
    assert!(accuracy("cv data.csv --target y --trees 20 --group patient", "metrics") < 0.7);
    assert!(accuracy("train data.csv --target y --group patient", "oob") < 0.7);
}

#[test]
fn a_fold_in_time_sees_only_the_past() {
    // Blocks of 10 days, newest first. Each is predicted by the last value before it.
    let line = |day: usize| format!("2024-01-{:02},{day},{day}.5", day + 1);
    let desk = Desk::with(&[("data.csv", &table("day,x,y", 30, |row| line(29 - row)))]);
    let json = desk.json(
        "cv data.csv --target y --time day --ignore day --folds 2 --learner tree --metrics mae",
    );
    assert_near(&json["metrics"]["mae"], 5.5);
    assert_eq!(json["rows_scored"], 20);
}

#[test]
fn cv_saves_the_model_that_train_would() {
    let desk = Desk::with_model();
    desk.ok("cv titanic.csv --target Survived --trees 10 --output other");
    assert!(desk.read("other") == desk.read("model"));
}

#[test]
fn reading_options_settle_what_a_file_cannot() {
    let desk = Desk::with(&[("data.csv", "day;size;y\n01/02/2024;1,250;a\n03/01/2024;-999;b\n")]);
    let train = "train data.csv --target y --learner tree --output model";
    desk.refuses(&format!("{train} --day-first"), 1, &["line 2", "--decimal"]);
    desk.refuses(&format!("{train} --decimal ,"), 1, &["line 2", "--day-first"]);
    let json = desk.json(&format!("{train} --decimal , --day-first --missing -999"));
    assert_eq!(json["features"][1]["missing"], 1);
    for (order, dates) in
        [("--day-first", "2024-02-01\n2024-01-03"), ("--month-first", "2024-01-02\n2024-03-01")]
    {
        desk.ok(&format!("{train} --ignore size {order}"));
        assert_eq!(desk.predict(&format!("day\n{dates}\n")), ["a", "b"]);
        // The model remembers the order, so a file as short as its own needs no option.
        assert_eq!(desk.predict("day\n01/02/2024\n03/01/2024\n"), ["a", "b"]);
    }
}

#[test]
fn libsvm_and_standard_input_train() {
    let (desk, data) = (Desk::with(&[]), "1 1:2 5:1\n-1 2:3\n1 1:3\n-1 2:1 5:1\n");
    desk.ok_with_input("train - --target label --learner tree --output model", data);
    assert_eq!(desk.predict(data), ["1", "-1", "1", "-1"]);
}
