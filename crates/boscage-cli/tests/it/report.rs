//! `report`, and the drawings of `show`.

use crate::desk::{Desk, noise, table};

#[test]
fn a_drawing_is_cut_to_a_page_unless_a_depth_is_given() {
    let desk = Desk::with_model();
    let (page, top) =
        (desk.ok("show model --format svg"), desk.ok("show model --format dot --depth 1"));
    assert!(page.out.starts_with("<svg") && page.err.contains("cut at depth"), "{}", page.err);
    assert!(top.out.matches(" -> ").count() == 2 && !top.err.contains("cut"), "{}", top.out);
    desk.refuses("show model --format svg --tree 10", 2, &["--tree", "0 to 9"]);
}

#[test]
fn the_training_file_gets_the_scores_that_train_gave() {
    // Several batches long, with levels that the first batch lacks.
    let line = |row: usize| {
        let (x, level, padding) = (noise(row, 1000), row / 700, "x".repeat(600));
        format!("{x},k{level},{},g{},{padding},{}", 1 + row % 3, row / 5, x + noise(row + 1, 300))
    };
    let desk = Desk::with(&[("data.csv", &table("x,level,w,g,note,y", 4000, line))]);
    let trained =
        desk.json("train data.csv -t y --weight w --group g --ignore note --trees 8 -o model");
    for options in ["--weight w --group g", ""] {
        let reported = desk.json(&format!("report model data.csv --output page.html {options}"));
        assert_eq!(reported["scored_on"], "out-of-bag rows");
        assert_eq!(reported["metrics"], trained["oob"]);
        let page = String::from_utf8(desk.read("page.html")).unwrap();
        assert_eq!(page.contains("by number of trees"), !options.is_empty());
    }
}

#[test]
fn a_report_overwrites_no_input_and_refuses_what_has_no_targets() {
    let desk = Desk::with_model();
    desk.refuses("report model titanic.csv --output titanic.csv", 2, &["same file"]);
    desk.refuses("report model titanic.csv --output model", 2, &["same file"]);
    desk.refuses("report model titanic.csv --output page.html --target Fate", 1, &["`Fate`"]);
    desk.ok("train titanic.csv --learner isolation --trees 3 --output odd");
    desk.refuses("report odd titanic.csv --output page.html", 1, &["report", "isolation"]);
    assert!(desk.ok("show odd --format svg").out.contains("path length"));
    assert_eq!(desk.list(), ["model", "odd", "titanic.csv"]);
}

/// A folder whose `data.csv` has a target of `No` and `Yes`, which is read as a boolean.
fn yes_and_no() -> Desk {
    let line = |row: usize| format!("{},{}", noise(row, 1000), ["No", "Yes"][row % 2]);
    Desk::with(&[("data.csv", &table("x,y", 200, line))])
}

#[test]
fn a_report_spells_the_classes_as_training_did() {
    let desk = yes_and_no();
    for learner in ["tree", "forest --trees 20"] {
        desk.ok(&format!("train data.csv -t y -o model --learner {learner}"));
        let printed = desk.ok("report model data.csv --output page.html").out;
        assert!(printed.contains("The positive class is Yes"), "{printed}");
        let page = String::from_utf8(desk.read("page.html")).unwrap();
        assert!(
            page.contains("Yes") && !page.replace("false positive", "").contains("false"),
            "{learner}"
        );
    }
}

#[test]
fn a_report_says_which_rows_the_scores_of_training_are_of() {
    let desk = yes_and_no();
    let line = |row: usize| format!("{row}.5,{}", ["No", "Yes"][noise(row, 2)]);
    desk.write("new.csv", table("x,y", 100, line));
    for (learner, rows) in [("forest", "out-of-bag rows"), ("boost", "held-out rows")] {
        desk.ok(&format!("train data.csv -t y --learner {learner} --trees 20 -o model"));
        let page = |data: &str| desk.ok(&format!("report model {data} --output -")).out;
        assert!(page("new.csv").contains(&format!("In training, on {rows}: ")), "{learner}");
        assert!(!page("data.csv").contains("In training, on"), "{learner}");
    }
}
