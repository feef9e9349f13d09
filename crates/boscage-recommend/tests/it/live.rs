//! Times, fresh history, candidates and similar items.

use boscage::sample::Rng;
use boscage::{Runner, Table};
use boscage_recommend::{Columns, Interactions, Query, Recipe, Recommender};

use crate::{genres, numbers, rated, recipe, tribes};

fn ids(name: &str, ids: &[i32]) -> Table<'static> {
    Table::from_columns([(name, ids.to_vec().into())]).unwrap()
}

fn items(recommender: &Recommender, query: Query<'_>, k: usize) -> Vec<i32> {
    let lists = recommender.top_for(query, k, &Runner::new()).unwrap();
    lists.iter().map(|entry| entry.item.parse().unwrap()).collect()
}

fn had(user: i32, items: &[i32]) -> Table<'static> {
    Table::from_columns([("user", vec![user; items.len()].into()), ("item", items.to_vec().into())])
        .unwrap()
}

#[test]
fn fresh_history_moves_the_list_of_a_new_user_and_of_a_known_one() {
    let table = tribes(240);
    let recommender = Recipe::default().fit(&rated(&table).with_items(&genres()).unwrap()).unwrap();
    for tribe in 0..3 {
        let clicks = [tribe, tribe + 3, tribe + 6, tribe + 9];
        let found =
            items(&recommender, Query { history: Some(&had(999, &clicks)), ..Query::default() }, 5);
        assert!(found.iter().all(|item| item % 3 == tribe && !clicks.contains(item)), "{found:?}");
    }
    let before =
        items(&recommender, Query { users: Some(&ids("user", &[0])), ..Query::default() }, 90);
    let mut after = items(
        &recommender,
        Query { history: Some(&had(0, &[before[0], 777])), ..Query::default() },
        90,
    );
    let mut expected = before[1..].to_vec();
    after.sort_unstable();
    expected.sort_unstable();
    assert_eq!(after, expected);
}

#[test]
fn candidates_keep_the_order_of_the_whole_list() {
    let recommender = Recipe::default().fit(&rated(&tribes(120))).unwrap();
    let (user, stock) = (ids("user", &[4]), Vec::from_iter((0..200).step_by(7)));
    let query = Query { users: Some(&user), ..Query::default() };
    let expected = Vec::from_iter(
        items(&recommender, query, 90).into_iter().filter(|item| item % 7 == 0).take(5),
    );
    let stock = ids("item", &stock);
    let query = Query { candidates: Some(&stock), ..query };
    assert_eq!(items(&recommender, query, 5), expected);
    let notices = recommender.top_for(query, 5, &Runner::new()).unwrap().notices();
    assert!(notices[0].message.contains("16 rows of the candidates"), "{notices:?}");
}

#[test]
fn similar_items_have_the_highest_cosines() {
    let table = tribes(60);
    let recommender = Recipe { n_trees: 2, ..Recipe::default() }.fit(&rated(&table)).unwrap();
    let pairs = Vec::from_iter(numbers(&table, "user").into_iter().zip(numbers(&table, "item")));
    let users = |item: i32| {
        Vec::from_iter(pairs.iter().filter(|pair| pair.1 == f64::from(item)).map(|pair| pair.0))
    };
    let cosine = |other| {
        let n_shared = users(other).iter().filter(|user| users(5).contains(user)).count();
        n_shared as f64 / (((users(5).len() * users(other).len()) as f64).sqrt() + 10.0)
    };
    let mut expected = Vec::from_iter((0..90).filter(|&other| other != 5).map(cosine));
    expected.sort_by(|a, b| b.total_cmp(a));
    let found = numbers(&recommender.similar(Some(&ids("item", &[5])), 4).unwrap(), "similarity");
    assert!(found.len() == 4 && found.iter().zip(expected).all(|(a, b)| (a - b).abs() < 1e-6));
    assert!(
        recommender.similar(Some(&ids("item", &[500])), 4).unwrap_err().to_string().contains("500")
    );
}

/// Each item is in demand for a short while, and half the time a user goes on to the next of a series.
fn fashions() -> Table<'static> {
    let (mut rng, mut last, mut rows) = (Rng::new(0), [0; 400], [(); 3].map(|()| Vec::new()));
    for time in 0..8000 {
        let user = rng.below(400);
        let is_next = (1000..1090).contains(&last[user]) && rng.unit() < 0.9;
        last[user] = match rng.below(3) {
            _ if is_next && last[user] % 3 < 2 => last[user] + 1,
            0 => 1002 + 3 * rng.below(29),
            _ => time / 400 + rng.below(12),
        };
        rows.iter_mut()
            .zip([user, last[user], time])
            .for_each(|(column, value)| column.push(value as f64));
    }
    Table::from_columns(["user", "item", "time"].into_iter().zip(rows.map(Into::into))).unwrap()
}

fn timed(table: &Table) -> Interactions {
    Interactions::new(table, Columns::new("user", "item").time("time")).unwrap()
}

#[test]
fn times_find_what_is_trending_and_what_comes_next() {
    let data = timed(&fashions());
    let evaluation = Recipe { test_share: 0.08, ..Recipe::default() }.evaluate(&data, 5).unwrap();
    let [forest, trending, popular] =
        ["forest", "trending", "popularity"].map(|name| evaluation.value(name, "ndcg@5").unwrap());
    assert!(forest > 1.1 * trending && trending > 1.5 * popular, "{forest}, {trending}, {popular}");

    let recommender =
        Recommender::from_bytes(&Recipe::default().fit(&data).unwrap().to_bytes().unwrap())
            .unwrap();
    for (clicks, next) in [([25, 1032, 1062], 1063), ([25, 1062, 1032], 1033)] {
        let found = items(
            &recommender,
            Query { history: Some(&had(999, &clicks)), ..Query::default() },
            90,
        );
        assert_eq!(found.into_iter().find(|&item| item > 1000), Some(next));
    }
    let for_anyone =
        items(&recommender, Query { users: Some(&ids("user", &[999])), ..Query::default() }, 3);
    assert!(for_anyone.iter().all(|item| (18..31).contains(item)), "{for_anyone:?}");
}

#[test]
fn the_order_of_repeats_does_not_change_the_bytes() {
    let table = fashions();
    let bytes = |table: &Table| recipe().fit(&timed(table)).unwrap().to_bytes().unwrap();
    let reversed = Vec::from_iter((0..table.n_rows()).rev());
    assert!(bytes(&table) == bytes(&table.select(&reversed)));
}

#[test]
fn a_missing_time_in_a_history_is_refused_by_its_row() {
    let recommender = recipe().fit(&timed(&tribes(3))).unwrap();
    let history = Table::from_columns([
        ("user", vec![999, 999].into()),
        ("item", vec![0, 3].into()),
        ("time", vec![100.0, f64::NAN].into()),
    ])
    .unwrap();
    let query = Query { history: Some(&history), ..Query::default() };
    let error = recommender.top_for(query, 5, &Runner::new()).unwrap_err().to_string();
    assert!(error.contains("`time` has nothing in row 1"), "{error}");
}

#[test]
fn a_number_finds_the_history_of_the_new_user_who_spells_it() {
    let recommender = recipe().fit(&rated(&tribes(3))).unwrap();
    let history = Table::from_columns([
        ("user", vec!["0999"].into()),
        ("item", vec![numbers(&tribes(3), "item")[0]].into()),
    ])
    .unwrap();
    let users = ids("user", &[998, 999]);
    let query = Query { users: Some(&users), history: Some(&history), candidates: None };
    assert_eq!(recommender.top_for(query, 5, &Runner::new()).unwrap().n_new_users(), 1);
}
