//! Guessing kinds and headers, and the options that override the guesses.

use boscage_cpu::Runner;
use boscage_io::{Decimal, Place};

use super::*;

fn column_of(cells: &[&str]) -> String {
    let rows: String = cells.iter().map(|cell| format!("a,\"{cell}\"\n")).collect();
    columns(&load(format!("key,value\n{rows}")).table).remove(1)
}

#[test]
fn a_column_gets_the_kind_of_its_cells() {
    for (cells, expected) in [
        (&["01", "12", "-", "None", "***"][..], "numeric 1|12|_|_|_"),
        (&["007", "7", ""], "categorical 007|7|_"),
        (&["007", "7.5"], "numeric 7|7.5"),
        (&["9007199254740993", "1"], "numeric 9007199254740992|1"),
        (
            &["9007199254740993", "9007199254740992"],
            "categorical 9007199254740993|9007199254740992",
        ),
        (&["-9007199254740993", "007"], "categorical -9007199254740993|007"),
        (&[" $1.50 ", " $(2.50)", " $-   "], "numeric 1.5|-2.5|0"),
        (&["1,234", "12"], "numeric 1234|12"),
        (&["1,234", "1,5"], "numeric 1.234|1.5"),
        (&["inf", "-Infinity", "nan"], "numeric inf|-inf|_"),
        (&["NA", "", "?"], "numeric _|_|_"),
        (&["US", "NA", "?"], "categorical US|NA|_"),
        (&["red", "NA", "None"], "categorical red|_|None"),
        (&["None", "None"], "categorical None|None"),
        (&["yes", "NO", "NA"], "boolean true|false|_"),
        (&["yes", "no", "none"], "categorical yes|no|none"),
        (&["F", "F"], "categorical F|F"),
        (&["n", "t"], "categorical n|t"),
        (&["hid", "hId"], "categorical hid|hId"),
        (&["e\u{301}", "é\u{a0}"], "categorical é|é"),
        (&["1", "2", "3", "more"], "categorical 1|2|3|more"),
        (&["", "1970-01-02", "1970-01-01T01:00:00.5Z"], "time _|86400|3600.5"),
        (&["02/01/1970", "13/01/1970", "-"], "time 86400|1036800|_"),
    ] {
        assert_eq!(column_of(cells), expected);
    }
}

#[test]
fn a_header_is_told_from_data() {
    for (text, names) in [
        ("colour,shape\nred,round\nred,flat\n", "colour shape"),
        ("red,round\nred,flat\nblue,round\n", "x0 x1"),
        ("1,2.5\n", "x0 x1"),
        ("0,1,2\n5,6,8\n", "0 1 2"),
        ("land,2019,2020,2021\nPeru,5,6,7\n", "land 2019 2020 2021"),
        (",value\na,1\nb,2\n", "x0 value"),
        (",,a,b\n,0,5,6\n,1,7,8\n", "a b"),
        ("full name\nAnn Lee\nBo Kim\n", "full name"),
        ("by,Ann\non,2024-01-01\na,b,c\n1,2,3\n4,5,6\n", "a b c"),
        ("size,,look,\nw,h,hue,tone\n1,2,red,dark\n", "w h hue tone"),
    ] {
        assert_eq!(load(text).table.names().unwrap().join(" "), names, "{text}");
    }
    let target = |name: &str| ReadOptions { target: Some(name.into()), ..Default::default() };
    let loaded = try_load("size,size,look\nw,h,hue\n1,2,red\n", &target("HUE")).unwrap();
    assert_eq!((loaded.table.n_rows(), loaded.target.unwrap().name.as_str()), (1, "hue"));
    assert_eq!(try_load("a,b\nc,d\n", &target("x1")).unwrap().table.n_rows(), 2);
}

#[test]
fn a_sparse_first_row_and_a_late_last_column_are_data() {
    let table = load(format!("1,2,,,,\n{}1,2,3,4,5,6\n", "1,2,3,4,5,\n".repeat(100))).table;
    assert_eq!((table.n_rows(), table.n_columns()), (102, 6));
}

#[test]
fn options_force_kinds_and_spellings() {
    let options = ReadOptions {
        categorical: list(&["a"]),
        numeric: list(&["b"]),
        ignore: list(&["c"]),
        missing: list(&["-999"]),
        decimal: Some(Decimal::Comma),
        day_first: Some(false),
        ..Default::default()
    };
    let text = "a;b;c;d;e\n1.50;007;1/2/2024;1.234;1/2/1970\n2;oops;1/3/2024;-999;1/3/1970\n";
    let loaded = try_load(text, &options).unwrap();
    let expected = ["categorical 1.50|2", "numeric 7|_", "numeric 1234|_", "time 86400|172800"];
    assert_eq!(columns(&loaded.table), expected);
    assert!(loaded.notices[0].message.starts_with("`oops` (line 3, column `b`) is not a number"));
}

#[test]
fn one_column_settles_the_spelling_of_another() {
    let table = load("a;b;c;d\n1.234;0,5;2/1/1970;13/1/1970\n").table;
    assert_eq!(columns(&table), ["numeric 1234", "numeric 0.5", "time 86400", "time 1036800"]);
}

#[test]
fn labels_keep_their_spelling() {
    for (labels, values, spelled) in [
        ("TRUE\nFALSE\ntrue\nNA", "true false true _", "TRUE FALSE TRUE _"),
        ("01\n1.0\n2.0\n?", "1 1 2 _", "01 01 2.0 _"),
    ] {
        let options = ReadOptions { target: Some("y".into()), ..Default::default() };
        let target = try_load(format!("y\n{labels}"), &options).unwrap().target.unwrap();
        assert_eq!(cells(&target.column).join(" "), values);
        assert_eq!(cells(&target.labels.into()).join(" "), spelled);
    }
}

#[test]
fn iso_dates_may_give_way_to_others_far_into_a_file() {
    let text = format!("d,k\n{}3 Jan 1970,a\n", "1970-01-02,a\n".repeat(100_000));
    assert_eq!(columns(&load(text).table.select(&[0, 100_000]))[0], "time 86400|172800");
}

#[test]
fn a_long_file_is_the_same_on_any_number_of_threads() {
    const N: usize = 60_000;
    // Each column shows what it is only far into the file.
    let row = |i: usize| {
        let code = if i < N / 2 { format!("{}.0", i % 5) } else { format!("c{}", i % 5) };
        let (amount, note) = if i == N - 1 { ("1.234,5", "Café") } else { ("1.234", "") };
        format!("{code};{amount};{note}; \"two;\r\nlines\";5\" nail\r\n")
    };
    let text = "code;amount;note;text;size\r\n".to_owned() + &(0..N).map(row).collect::<String>();
    for n_threads in [1, 3] {
        let options =
            ReadOptions { runner: Runner::new().threads(n_threads), ..Default::default() };
        let loaded = try_load(encoding_rs::WINDOWS_1252.encode(&text).0, &options).unwrap();
        let table = loaded.table.select(&[1, N - 1]);
        let expected = [
            "categorical 1.0|c4",
            "numeric 1234|1234.5",
            "categorical _|Café",
            "categorical two;\nlines|two;\nlines",
            "categorical 5\" nail|5\" nail",
        ];
        assert_eq!(columns(&table), expected);
        assert_eq!(loaded.places.of(N - 1), Place::Line(2 * N as u64));
    }
}

#[test]
fn a_title_that_looks_like_a_row_is_passed_over() {
    let options = ReadOptions { target: Some("y".into()), ..Default::default() };
    for title in ["Sales, by town\n", "# one, two\n# three\n"] {
        let loaded = try_load(format!("{title}town,y\nRome,1\nOslo,2\n"), &options).unwrap();
        assert_eq!(columns(&loaded.table), ["categorical Rome|Oslo"]);
    }
}

#[test]
fn a_line_that_may_have_been_a_row_is_not_passed_over_in_silence() {
    for (text, notice) in [
        ("a,b\n1,2\n,\n3,4\n,\n", Some("line 3 is empty")),
        ("a\n1\n\n3\n", Some("line 3 is empty")),
        ("a\r\n1\r\n\r\n3\r\n", Some("line 3 is empty")),
        ("\u{feff}a,b\n1,2\n\u{feff}a,b\n3,4\n", Some("line 3 repeats")),
        ("a,b\n1,2\n\n3,4\n,\n", None),
        ("a\r\n1\r\n3\r\n\r\n", None),
    ] {
        let Loaded { table, notices, .. } = load(text);
        assert_eq!((table.n_rows(), notices.len()), (2, notice.iter().len()), "{text:?}");
        assert!(notice.is_none_or(|notice| notices[0].message.starts_with(notice)), "{notices:?}");
    }
}
