//! Ratings and lists.

use std::collections::BTreeSet;

use boscage::{Runner, Table};
use boscage_recommend::{Columns, Interactions, Recipe};

use crate::{genres, numbers, predict, rated, recipe, tribes};

#[test]
fn the_forest_finds_what_the_plainest_models_miss() {
    let evaluation =
        recipe().evaluate(&rated(&tribes(300)).with_items(&genres()).unwrap(), 5).unwrap();
    let value = |model, metric| evaluation.value(model, metric).unwrap();
    assert!(value("forest", "rmse") < 0.5 * value("biases", "rmse"));
    assert!(value("forest", "ndcg@5") > 1.5 * value("popularity", "ndcg@5"));
    assert_eq!(evaluation.value("popularity", "rmse"), None);
}

#[test]
fn lists_hold_every_unseen_item_once_and_no_seen_one() {
    let table = tribes(60);
    let seen: BTreeSet<_> = (numbers(&table, "user").into_iter().zip(numbers(&table, "item")))
        .map(|(user, item)| (user.to_string(), item.to_string()))
        .collect();
    let data = rated(&table).with_items(&genres()).unwrap();
    let recommender = recipe().fit(&data).unwrap();
    let lists = recommender.top(None, usize::MAX, &Runner::new()).unwrap();
    let entries: Vec<_> = lists.iter().collect();
    let listed: BTreeSet<_> =
        entries.iter().map(|e| (e.user.to_owned(), e.item.to_owned())).collect();
    assert!(listed.is_disjoint(&seen));
    assert_eq!((listed.len(), entries.len()), (60 * 93 - seen.len(), listed.len()));
    assert!(entries.windows(2).all(|two| two[1].rank == 1 || two[0].score >= two[1].score));
}

#[test]
fn new_users_get_popular_items_and_new_items_go_by_their_genre() {
    let table = tribes(300);
    let recommender = recipe().fit(&rated(&table).with_items(&genres()).unwrap()).unwrap();
    let users = Table::from_columns([("user", vec!["new", "new"].into())]).unwrap();
    let lists = recommender.top(Some(&users), 3, &Runner::new()).unwrap();
    let items = numbers(&table, "item");
    let mut popular: Vec<u8> = (0..90).collect();
    popular.sort_by_key(|&item| items.iter().filter(|&&other| other != f64::from(item)).count());
    assert_eq!(
        lists.iter().map(|entry| entry.item.parse().unwrap()).collect::<Vec<u8>>(),
        popular[..3]
    );

    let ratings = predict(&recommender, &[("0", "90"), ("0", "91"), ("new", "new")]);
    assert!(ratings[0] > ratings[1] + 0.3 && (1.0..=5.0).contains(&ratings[2]), "{ratings:?}");
}

#[test]
fn without_ratings_a_pair_gets_its_score_in_a_list() {
    let data = Interactions::new(&tribes(120), Columns::new("user", "item")).unwrap();
    let recommender = recipe().fit(&data).unwrap();
    let lists = recommender.top(None, 3, &Runner::new()).unwrap();
    let (pairs, scores): (Vec<_>, Vec<_>) =
        lists.iter().map(|e| ((e.user, e.item), e.score)).unzip();
    assert_eq!(predict(&recommender, &pairs), scores);
    assert!(predict(&recommender, &[]).is_empty());
}

#[test]
fn neither_threads_nor_the_order_of_rows_change_the_bytes() {
    let table = tribes(300);
    let bytes = |table: &Table, n_threads| {
        let recipe = Recipe { runner: Runner::new().threads(n_threads), ..recipe() };
        recipe.fit(&rated(table).with_items(&genres()).unwrap()).unwrap().to_bytes().unwrap()
    };
    let (expected, reversed) = (bytes(&table, 1), (0..table.n_rows()).rev().collect::<Vec<_>>());
    assert!(bytes(&table, 2) == expected && bytes(&table.select(&reversed), 7) == expected);
}

#[test]
fn one_interaction_is_enough() {
    let table = tribes(1).select(&[0]);
    let recommender = recipe().fit(&rated(&table)).unwrap();
    assert_eq!(predict(&recommender, &[("a", "b")]), numbers(&table, "rating"));
    assert_eq!(recommender.top(None, 5, &Runner::new()).unwrap().iter().count(), 0);
    assert!(
        recipe().evaluate(&rated(&table), 5).unwrap_err().to_string().contains("split leaves no")
    );
}
