//! Who survived the Titanic? ID3 trees and a forest, learned from plain structs.
//!
//! Run it with `cargo run --release --example titanic`.

use boscage::{Classifier, Features, Learner, MaxFeatures, Sampling, Size};
use serde::Deserialize;

type Result<T> = std::result::Result<T, Box<dyn std::error::Error>>;

#[derive(Deserialize)]
#[serde(rename_all = "PascalCase")]
struct Passenger {
    survived: Fate,
    sex: Sex,
    pclass: u8,
    age: Option<f64>,
    sib_sp: u8,
    parch: u8,
    embarked: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
enum Fate {
    #[serde(rename = "0")]
    Died,
    #[serde(rename = "1")]
    Survived,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "lowercase")]
enum Sex {
    Female,
    Male,
}

fn passengers() -> Result<Vec<Passenger>> {
    let mut reader = csv::Reader::from_reader(&include_bytes!("data/titanic.csv")[..]);
    Ok(reader.deserialize().collect::<csv::Result<_>>()?)
}

/// Four sets of features, each with more than the last.
fn feature_sets() -> [(&'static str, Features<Passenger>); 4] {
    let none = Features::<Passenger>::new();
    let one = none.clone().category("Sex", |p| p.sex);
    let three = one.clone().category("Class", |p| p.pclass).bins("Age", [10.0], |p| p.age);
    let six = three.clone().category("SibSp", |p| p.sib_sp).category("Parch", |p| p.parch);
    let six = six.text("Embarked", |p| &p.embarked);
    [("no feature", none), ("Sex", one), ("Sex, Class and Age", three), ("all six", six)]
}

fn tree() -> Learner {
    Learner::id3().min_split(5)
}

fn forest() -> Learner {
    let learner = Learner::id3_forest().n_trees(50).min_split(5).seed(42);
    learner.sampling(Sampling::Bootstrap(Size::Fraction(0.75))).max_features(MaxFeatures::Count(2))
}

/// A model, and how many of its training rows it gets right.
fn fit(
    learner: Learner,
    passengers: &[Passenger],
    features: &Features<Passenger>,
) -> Result<(Classifier<Passenger, Fate>, usize)> {
    let model = learner.classifier(passengers, features, "Fate", |p| p.survived)?;
    let fates = model.predict_all(passengers)?;
    let n_right = passengers.iter().zip(fates).filter(|(p, fate)| p.survived == **fate).count();
    Ok((model, n_right))
}

fn main() -> Result<()> {
    let (passengers, sets) = (passengers()?, feature_sets());
    println!("Training rows right, out of {}:", passengers.len());
    for (name, features) in &sets {
        println!("{:5}  one ID3 tree on {name}", fit(tree(), &passengers, features)?.1);
    }

    let [.., (_, three), (_, six)] = &sets;
    let (model, n_right) = fit(forest(), &passengers, six)?;
    let accuracy = n_right as f64 / passengers.len() as f64;
    let out_of_bag = model.model().out_of_bag().and_then(|scores| scores.get("accuracy"));
    let out_of_bag = out_of_bag.ok_or("no row was out of bag")?;
    println!("{n_right:5}  a forest on all six: {accuracy:.3}, and {out_of_bag:.3} out of bag");

    let (model, _) = fit(tree(), &passengers, three)?;
    println!("\nThe tree on Sex, Class and Age:\n{}", model.model());
    Ok(())
}

#[test]
fn the_trees_get_the_known_counts_right() -> Result<()> {
    let passengers = passengers()?;
    let counts = feature_sets().map(|(_, features)| fit(tree(), &passengers, &features).unwrap().1);
    assert_eq!(counts, [549, 701, 722, 761]);
    main()
}

#[test]
fn the_forest_scores_less_out_of_bag_than_on_its_training_rows() -> Result<()> {
    let (model, n_right) = fit(forest(), &passengers()?, &feature_sets()[3].1)?;
    let accuracy = n_right as f64 / 891.0;
    assert!((0.84..=0.87).contains(&accuracy), "{accuracy}");
    let out_of_bag = model.model().out_of_bag().and_then(|scores| scores.get("accuracy")).unwrap();
    assert!((0.78..accuracy).contains(&out_of_bag), "{out_of_bag}");
    Ok(())
}
