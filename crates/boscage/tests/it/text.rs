//! Trees as text.

use boscage::{Examples, Learner, Model, Table, Targets};

use crate::id3::weather;

fn of_x(x: Vec<f64>) -> Table<'static> {
    Table::from_columns([("x", x.into())]).unwrap()
}

#[test]
fn the_weather_tree_is_quinlans() {
    let model = Learner::id3().fit(&weather()).unwrap();
    let expected = "\
14 rows: yes 64%, no 36%
├─ outlook is overcast (4 rows): yes 100%
├─ outlook is rainy (5 rows): yes 60%, no 40%
│  ├─ windy is false (3 rows): yes 100%
│  └─ windy is true (2 rows): no 100%
└─ outlook is sunny (5 rows): no 60%, yes 40%
   ├─ humidity is high (3 rows): no 100%
   └─ humidity is normal (2 rows): yes 100%
";
    assert_eq!(model.to_string(), expected);
    assert_eq!(Model::from_bytes(&model.to_bytes().unwrap()).unwrap().to_string(), expected);
}

#[test]
fn a_depth_cuts_the_text_and_says_what_is_below() {
    let model = Learner::id3().fit(&weather()).unwrap();
    let text = |depth| model.tree_text(0, Some(depth)).unwrap().to_string();
    assert_eq!(text(0), "14 rows: yes 64%, no 36% [5 leaves below]\n");
    assert!(text(1).ends_with("sunny (5 rows): no 60%, yes 40% [2 leaves below]\n"), "{}", text(1));
    assert_eq!(text(2), model.to_string());
    let error = model.tree_text(1, None).err().unwrap();
    assert_eq!(error.to_string(), "tree is 1; expected a number from 0 to 0");
}

#[test]
fn missing_values_are_mentioned_only_where_they_can_come() {
    let text = |first| {
        let examples =
            Examples::regression(of_x(vec![first, 1.0, 2.0, 3.0]), vec![0.0, 0.0, 9.0, 10.0]);
        Learner::tree().fit(&examples.unwrap()).unwrap().to_string()
    };
    let expected = "\
4 rows: y 4.75
├─ x <= 1.5 or missing (2 rows): y 0
└─ x > 1.5 (2 rows): y 9.5
   ├─ x <= 2.5 (1 row): y 9
   └─ x > 2.5 (1 row): y 10
";
    assert_eq!(text(f64::NAN), expected);
    assert_eq!(text(0.0), expected.replace(" or missing", ""));
}

#[test]
fn shares_follow_weights_and_each_output_is_named() {
    let targets = |name, labels: Vec<&str>| Targets::new(name, &labels.into(), None).unwrap();
    let outputs =
        [targets("one", vec!["a", "b", "c", "d", "e", "f"]), targets("two", vec!["z"; 6])];
    let examples = Examples::new(of_x(vec![0.0; 6]), outputs).unwrap();
    let examples = examples.weights(vec![1.0, 1.0, 1.0, 1.0, 1.0, 2000.0]).unwrap();
    let expected = "6 rows: one: f >99%, a <1%, b <1%, c <1%, and 2 more; two: z 100%\n";
    assert_eq!(Learner::tree().fit(&examples).unwrap().to_string(), expected);
}

#[test]
fn a_threshold_on_a_time_is_spelled_as_one() {
    // Mondays of one month, so that only the time itself varies.
    let days = [[5.0; 10], [19.0; 10]].concat().into_iter().map(|day| (day - 1.0) * 86_400.0);
    let table = Table::from_columns([("day", boscage::Column::Time(days.collect()))]).unwrap();
    let examples = Examples::classification(table, [["a"; 10], ["b"; 10]].concat()).unwrap();
    for learner in [Learner::tree(), Learner::id3()] {
        let text = learner.fit(&examples).unwrap().to_string();
        assert!(text.contains("day <= 1970-01-12") && text.contains("day > 1970-01-12"), "{text}");
    }
}

#[test]
fn names_cannot_break_lines_or_drive_a_terminal() {
    let table = Table::from_columns([("a\nb", vec!["\x1b[2J", "é\u{202e}"].into())]).unwrap();
    let examples = Examples::classification(table, vec!["x\r", "y"]).unwrap();
    let expected = r"2 rows: x\r 50%, y 50%
├─ a\nb is \u{1b}[2J (1 row): x\r 100%
└─ a\nb is é\u{202e} (1 row): y 100%
";
    assert_eq!(Learner::id3().fit(&examples).unwrap().to_string(), expected);
}

#[test]
fn a_deep_tree_prints_on_a_small_stack_in_short_lines() {
    let x = Vec::from_iter((0..3000).map(f64::from));
    let examples =
        Examples::classification(of_x(x.clone()), Vec::from_iter(x.iter().map(|x| x % 2.0)));
    let model = Learner::tree().fit(&examples.unwrap()).unwrap();
    let thread = std::thread::Builder::new().stack_size(256 << 10).spawn(move || model.to_string());
    let text = thread.unwrap().join().unwrap();
    assert_eq!(text.lines().count(), 5999);
    assert!(text.contains("[depth 2000] ") && text.lines().all(|line| line.chars().count() < 160));
}
