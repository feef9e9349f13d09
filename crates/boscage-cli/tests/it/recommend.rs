//! `recommend` trains, predicts, lists and evaluates from files.

use crate::desk::{Desk, column, noise, numbers, table};

const DATA: &str = "ratings.csv --user who --item film --rating stars --items films.csv --trees 5";

/// Each of 60 users has 10 of 30 films, and likes those of their own parity.
fn desk() -> Desk {
    let ratings = table("who,film,stars", 600, |row| {
        let (user, film) = (row / 10, row % 10 * 3 + noise(row, 3));
        format!("u{user},{film:04},{}", if user % 2 == film % 2 { 5 } else { 1 })
    });
    let films = table("film,title,genres", 30, |film| {
        format!("{film:04},Film {film} ({}),{}", 1990 + film, ["Crime|Drama", "Comedy"][film % 2])
    });
    Desk::with(&[("ratings.csv", &ratings), ("films.csv", &films)])
}

#[test]
fn a_saved_recommender_predicts_and_lists() {
    let desk = desk();
    assert_eq!(desk.json(&format!("recommend train {DATA} --output model"))["interactions"], 600);
    let printed =
        desk.ok_with_input("recommend predict model -", "film,who\n0002,u0\n0003,u0\n0003,new\n");
    let ratings = numbers(&column(&printed.out, "prediction"));
    assert!(ratings.len() == 3 && ratings[0] > ratings[1] + 1.0, "{ratings:?}");
    assert!(printed.err.contains("`who` is new in 1 row"), "{}", printed.err);

    let lists = desk.ok("recommend top model -k 3").out;
    let seen = String::from_utf8(desk.read("ratings.csv")).unwrap();
    assert_eq!(column(&lists, "rank"), ["1", "2", "3"].repeat(60));
    for (user, film) in column(&lists, "who").iter().zip(column(&lists, "film")) {
        assert!(film.len() == 4 && !seen.contains(&format!("{user},{film},")), "{user},{film}");
    }
}

#[test]
fn evaluate_sets_the_forest_beside_each_simple_model() {
    let (desk, args) = (desk(), format!("recommend evaluate {DATA} -k 5"));
    let json = desk.json(&args);
    assert!(
        json["metrics"]["rmse"].as_f64().unwrap()
            < json["models"]["biases"]["rmse"].as_f64().unwrap()
    );
    let out = desk.ok(&args).out;
    assert!(
        ["popularity", "ease", "ndcg@5", "diversity@5"].iter().all(|word| out.contains(word)),
        "{out}"
    );
}

#[test]
fn a_split_that_tied_times_enlarge_is_announced() {
    let seen = table("user,item,year", 200, |row| {
        format!("{},{},{}", row % 20, row % 41, 2020 + row / 100)
    });
    let desk = Desk::with(&[("seen.csv", &seen)]);
    let run = desk.ok("recommend evaluate seen.csv --user user --item item --time year");
    assert!(
        run.out.contains("100 interactions") && run.err.contains("50% of the rows"),
        "{}",
        run.err
    );
}

#[test]
fn mistakes_are_named() {
    let desk = desk();
    desk.write("gap.csv", "who,film\na,1\n,2\n");
    desk.refuses("recommend train gap.csv --user who --item film", 1, &["gap.csv", "line 3"]);
    desk.refuses(&format!("recommend train {DATA} --output films.csv"), 2, &["same file"]);
    desk.refuses(&format!("recommend evaluate {DATA} --split time"), 2, &["column of times"]);
    desk.refuses(&format!("recommend evaluate {DATA} -k 0"), 2, &["-k is 0"]);
    desk.refuses("recommend top films.csv", 1, &["not a boscage model"]);
}

#[test]
fn lists_take_fresh_history_and_candidates_and_items_have_neighbours() {
    let desk = desk();
    desk.ok(&format!("recommend train {DATA} --output model"));
    std::fs::write(desk.path("clicks.csv"), "who,film\nvisitor,0003\n").unwrap();
    std::fs::write(desk.path("stock.csv"), "film\n0003\n0004\n0005\n").unwrap();
    let lists = desk.ok("recommend top model --history clicks.csv --candidates stock.csv").out;
    let mut films = column(&lists, "film");
    films.sort();
    assert!(films == ["0004", "0005"] && column(&lists, "who")[0] == "visitor", "{lists}");
    desk.refuses(
        "recommend top model --history clicks.csv --candidates films.csv --users stock.csv",
        1,
        &["stock.csv", "who"],
    );

    let nearest = desk.ok("recommend similar model --item 0003 -k 2").out;
    assert_eq!(numbers(&column(&nearest, "rank")), [1.0, 2.0]);
    desk.refuses("recommend similar model --item 9999", 2, &["9999"]);
}
