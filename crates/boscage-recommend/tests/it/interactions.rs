//! Reading and splitting interactions.

use boscage::{Column, Runner, Table};
use boscage_recommend::{Columns, Interactions, Recipe, Recommender, Split};

use crate::{columns, numbers, predict, rated, recipe, tribes};

fn table(users: Column<'static>, ratings: Column<'static>) -> Table<'static> {
    let (items, times) = (vec!["x"; 3].into(), vec![2, 1, 3].into());
    Table::from_columns([("user", users), ("item", items), ("rating", ratings), ("time", times)])
        .unwrap()
}

#[test]
fn a_repeated_pair_keeps_its_latest_rating() {
    let table = table(vec!["a"; 3].into(), vec![1.0, 2.0, f64::NAN].into());
    for (time, expected, fate) in
        [(None, 2.0, "left out"), (Some("time"), 1.0, "that count only as repeats")]
    {
        let data = Interactions::new(&table, columns().time(time)).unwrap();
        assert_eq!(
            data.notices()[0].message,
            format!("rows {fate} because their pair has a later one: 2")
        );
        assert_eq!(predict(&recipe().fit(&data).unwrap(), &[("a", "x")]), [expected]);
    }
}

#[test]
fn ids_keep_their_spelling_and_numbers_find_it() {
    let data = rated(&table(vec!["007", "7.0", "08"].into(), vec![1, 3, 5].into()));
    assert_eq!(data.users(), ["08", "007", "7.0"]);
    let recommender = recipe().fit(&data).unwrap();
    let n_new = |users| {
        let pairs = table(users, vec![0; 3].into());
        recommender.predict(&pairs, &Runner::new()).unwrap().n_new_users
    };
    assert_eq!(n_new(vec!["8", "08", "007"].into()), 1);
    assert_eq!(n_new(vec![8, 8, 7].into()), 1);
}

#[test]
fn bad_tables_are_refused_by_their_place() {
    let error = |users: Vec<f64>, ratings: Column<'static>| {
        Interactions::new(&table(users.into(), ratings), columns()).unwrap_err().to_string()
    };
    let stars = || vec![1, 2, 3].into();
    assert!(error(vec![1.0, f64::NAN, 2.0], stars()).contains("`user` has nothing in row 1"));
    assert!(error(vec![1.0, 2.0, 1e17], stars()).contains("give long ids as text"));
    assert!(error(vec![1.0; 3], vec!["good"; 3].into()).contains("`rating` has `good` in row 0"));
    assert!(error(vec![1.0; 3], vec![f64::NAN; 3].into()).contains("no value in any row"));

    let with_items = |items: Vec<&str>| {
        let items = Table::from_columns([("item", items.into())]).unwrap();
        rated(&table(stars(), stars())).with_items(&items).unwrap_err().to_string()
    };
    assert!(with_items(vec!["x", "x"]).contains("`x` in row 1; expected each id once"));
    assert!(with_items(vec!["y"]).contains("here is `y`, for example, and there `x`"));
}

#[test]
fn each_split_holds_out_what_it_says() {
    let table = tribes(100);
    let data = Interactions::new(&table, columns().time("time")).unwrap();
    let (users, times) = (numbers(&table, "user"), numbers(&table, "time"));
    for &(name, split) in Split::NAMED {
        let parts = Recipe { split: Some(split), ..recipe() }.split(&data).unwrap();
        let (is_held, test) = (parts.mask(&table).unwrap(), parts.test);
        assert_eq!(parts.train.n_pairs() + test.n_pairs(), table.n_rows());
        assert_eq!(is_held.iter().filter(|&&held| held).count(), test.n_pairs());
        assert!((test.n_pairs() as f64 / data.n_pairs() as f64 - 0.2).abs() < 0.02, "{name}");

        let (held, kept): (Vec<usize>, Vec<usize>) =
            (0..table.n_rows()).partition(|&row| is_held[row]);
        let pairs = || kept.iter().flat_map(|&a| held.iter().map(move |&b| (a, b)));
        let is_in_order = pairs().all(|(a, b)| times[a] < times[b]);
        let is_in_own_order = pairs().all(|(a, b)| users[a] != users[b] || times[a] <= times[b]);
        let is_even = (0..100).all(|user| {
            let count = |rows: &[usize]| {
                rows.iter().filter(|&&row| users[row] == f64::from(user)).count() as f64
            };
            (0.8 * count(&held) - 0.2 * count(&kept)).abs() < 1.0
        });
        let expected = match split {
            Split::Random => (false, false, false),
            Split::PerUser => (false, false, true),
            Split::Time => (true, true, false),
            Split::Latest => (false, true, true),
        };
        assert_eq!((is_in_order, is_in_own_order, is_even), expected, "{name}");
        assert_eq!(split.name(), name);
    }
}

/// Interactions from (user, item, time), with their table.
fn timed(rows: impl Iterator<Item = [i32; 3]> + Clone) -> (Interactions, Table<'static>) {
    let column = |at: usize| rows.clone().map(|row| row[at]).collect::<Vec<_>>().into();
    let table =
        Table::from_columns([("user", column(0)), ("item", column(1)), ("time", column(2))]);
    let table = table.unwrap();
    (Interactions::new(&table, Columns::new("user", "item").time("time")).unwrap(), table)
}

#[test]
fn a_later_repeat_neither_moves_its_first_purchase_nor_is_a_hit() {
    let firsts = (0..200).map(|user| [user, 0, 0]);
    let others = (0..1000).map(|at| [at % 200, 1 + at * 7 % 499, 1 + at]);
    let (data, table) = timed(firsts.chain(others).chain((0..100).map(|user| [user, 0, 2000])));
    for split in [Split::Latest, Split::Time] {
        let parts = Recipe { split: Some(split), ..recipe() }.split(&data).unwrap();
        let is_held = parts.mask(&table).unwrap();
        assert!(!is_held[..200].contains(&true) && !is_held[1200..].contains(&false));
        assert_eq!(parts.train.n_pairs() + parts.test.n_pairs(), 1200);
        assert!(parts.notices[0].message.contains("100 held-out rows"));
    }
    let evaluation = recipe().evaluate(&data, 1).unwrap();
    assert_eq!(
        (evaluation.n_test, evaluation.value("popularity", "ndcg@1") < Some(0.02)),
        (160, true)
    );
}

#[test]
fn training_has_the_rating_that_a_pair_had_before_the_split() {
    let table = Table::from_columns([
        ("user", vec!["a", "b", "a"].into()),
        ("item", vec!["x"; 3].into()),
        ("rating", vec![1, 3, 5].into()),
        ("time", vec![1, 2, 3].into()),
    ]);
    let data = Interactions::new(&table.unwrap(), columns().time("time")).unwrap();
    let train = recipe().split(&data).unwrap().train;
    assert_eq!(predict(&recipe().fit(&train).unwrap(), &[("a", "x")]), [1.0]);
}

#[test]
fn tied_times_give_the_nearest_split_and_say_so() {
    type Time = fn(i32) -> i32;
    let cases: [(Time, _, _); 3] = [
        (|at| at / 50, 50, "50% of the rows are held out and not 20%"),
        (|at| i32::from(at >= 75) + i32::from(at >= 99), 25, "25% of the rows"),
        (|_| 7, 20, "the same time"),
    ];
    for (time, n_test, notice) in cases {
        let parts = recipe().split(&timed((0..100).map(|at| [at % 10, at, time(at)])).0).unwrap();
        assert_eq!(parts.test.n_pairs(), n_test);
        assert!(parts.notices[0].message.contains(notice), "{:?}", parts.notices);
    }
}

#[test]
fn a_model_keeps_no_text_of_the_side_tables_but_ids() {
    let texts = |prefix: &str| -> Column<'static> {
        let texts = (0..90).map(|at| Some(format!("{prefix} {at} (1995)")));
        boscage::Categories::from_keys(texts, String::clone).into()
    };
    let side = |key| {
        let names = ["Secret name|Secret tag"; 90].to_vec().into();
        Table::from_columns([
            (key, Vec::from_iter(0..90).into()),
            ("a", texts("Secret")),
            ("b", names),
        ])
    };
    let data = rated(&tribes(90)).with_items(&side("item").unwrap()).unwrap();
    let fitted = recipe().fit(&data.with_users(&side("user").unwrap()).unwrap()).unwrap();
    let all = format!("{:?}", Recommender::from_bytes(&fitted.to_bytes().unwrap()).unwrap());
    assert!(all.contains(r#""89""#) && !all.contains("Secret"));
}
