//! Reading and splitting interactions.

use boscage::{Column, Runner, Table};
use boscage_recommend::{Interactions, Recipe, Split};

use crate::{columns, numbers, predict, rated, recipe, tribes};

fn table(users: Column<'static>, ratings: Column<'static>) -> Table<'static> {
    let (items, times) = (vec!["x"; 3].into(), vec![2, 1, 3].into());
    Table::from_columns([("user", users), ("item", items), ("rating", ratings), ("time", times)])
        .unwrap()
}

#[test]
fn a_repeated_pair_keeps_its_latest_rating() {
    let table = table(vec!["a"; 3].into(), vec![1.0, 2.0, f64::NAN].into());
    for (time, expected) in [(None, 2.0), (Some("time"), 1.0)] {
        let data = Interactions::new(&table, columns().time(time)).unwrap();
        assert_eq!(data.notices(), ["rows left out because their pair has a later one: 2"]);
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
        let (train, test) = Recipe { split: Some(split), ..recipe() }.split(&data).unwrap();
        let (is_kept, is_held) = (train.contains(&table).unwrap(), test.contains(&table).unwrap());
        assert!(is_kept.iter().zip(&is_held).all(|(kept, held)| kept != held));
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
