//! Saving and loading.

use std::path::Path;

use boscage::sample::Rng;
use boscage::{Examples, Learner, Runner};
use boscage_recommend::Recommender;
use serde_json::Value;

use crate::{genres, rated, recipe, tribes};

#[test]
fn a_loaded_recommender_answers_alike() {
    let (table, runner) = (tribes(120), Runner::new());
    let fitted = recipe().fit(&rated(&table).with_items(&genres()).unwrap()).unwrap();
    let loaded = Recommender::from_bytes(&fitted.to_bytes().unwrap()).unwrap();
    assert_eq!(loaded.predict(&table, &runner).unwrap(), fitted.predict(&table, &runner).unwrap());
    let [before, after] = [&fitted, &loaded].map(|model| model.top(None, 5, &runner).unwrap());
    assert!(before.iter().eq(after.iter()));
}

/// Each file was saved by 0.2.0, beside what its `recommend top` then printed.
#[test]
fn a_recommender_of_format_2_gives_the_same_lists() {
    for name in ["v2-rated", "v2-timed"] {
        let path = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/fixtures").join(name);
        let recommender = Recommender::load(path.with_extension("bsc")).unwrap();
        let saved_again = Recommender::from_bytes(&recommender.to_bytes().unwrap()).unwrap();
        let printed = std::fs::read_to_string(path.with_extension("csv")).unwrap();
        for recommender in [recommender, saved_again] {
            let lists = recommender.top(None, 3, &Runner::new()).unwrap();
            assert_eq!(lists.iter().count(), printed.lines().count() - 1);
            for (entry, line) in lists.iter().zip(printed.lines().skip(1)) {
                let (ids, score) = line.rsplit_once(',').unwrap();
                assert_eq!(format!("{},{},{}", entry.user, entry.item, entry.rank), ids);
                assert_eq!(entry.score, score.parse::<f64>().unwrap(), "{name}: {line}");
            }
        }
    }
}

#[test]
fn a_forest_for_tables_is_not_taken_for_one() {
    let forest = Learner::tree().fit(&Examples::from_table(tribes(2), "rating").unwrap()).unwrap();
    let error = Recommender::from_bytes(&forest.to_bytes().unwrap()).unwrap_err();
    assert!(error.to_string().contains("not a recommender"), "{error}");
}

/// Halves one list, or replaces one number.
fn alter(value: &mut Value, rng: &mut Rng) {
    match value {
        Value::Object(fields) if !fields.is_empty() => {
            let at = rng.below(fields.len());
            alter(fields.values_mut().nth(at).unwrap(), rng);
        }
        Value::Array(values) if rng.below(4) == 0 => values.truncate(values.len() / 2),
        Value::Array(values) if !values.is_empty() => {
            let at = rng.below(values.len());
            alter(&mut values[at], rng);
        }
        Value::Number(_) => *value = [0, 3, 200, u32::MAX][rng.below(4)].into(),
        _ => {}
    }
}

#[test]
fn an_altered_state_with_a_valid_checksum_is_refused_or_harmless() {
    let (table, runner) = (tribes(4), Runner::new().threads(1));
    let state =
        serde_json::json!(recipe().fit(&rated(&table).with_items(&genres()).unwrap()).unwrap());
    let (mut rng, mut n_refused, mut n_used) = (Rng::new(0), 0, 0);
    for _ in 0..300 {
        let mut altered = state.clone();
        alter(&mut altered, &mut rng);
        let Ok(altered) = serde_json::from_value::<Recommender>(altered) else { continue };
        match Recommender::from_bytes(&altered.to_bytes().unwrap()) {
            Ok(loaded) => {
                loaded.predict(&table, &runner).unwrap();
                loaded.top(None, 5, &runner).unwrap().to_table().unwrap();
                n_used += 1;
            }
            Err(_) => n_refused += 1,
        }
    }
    assert!(n_refused > 10 && n_used > 10, "{n_refused} refused, {n_used} used");
}
