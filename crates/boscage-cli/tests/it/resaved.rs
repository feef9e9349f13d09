//! A table gives the same predictions and scores however it was saved.

use std::io::Write;

use serde_json::Value;

use crate::desk::{Desk, TITANIC, noise, rows, table};

type Rows = Vec<Vec<String>>;

fn write(rows: &Rows, delimiter: u8) -> String {
    let mut writer = csv::WriterBuilder::new().delimiter(delimiter).from_writer(Vec::new());
    rows.iter().for_each(|row| writer.write_record(row).unwrap());
    String::from_utf8(writer.into_inner().unwrap()).unwrap()
}

/// The rows with the cells of some columns spelled anew.
fn respell(rows: &Rows, names: &[&str], spell: impl Fn(&str) -> String) -> Rows {
    let mut new = rows.clone();
    for at in (0..rows[0].len()).filter(|&at| names.contains(&&*rows[0][at])) {
        new[1..].iter_mut().for_each(|row| row[at] = spell(&row[at]));
    }
    new
}

/// Each form of a clean CSV. Those about one kind of cell know the columns by name.
fn forms(clean: &str) -> Vec<(&'static str, Vec<u8>)> {
    let rows = rows(clean);
    let plain = write(&rows, b',');
    let every: Vec<&str> = rows[0].iter().map(String::as_str).collect();
    let cells = |names: &[&str], delimiter, spell: &dyn Fn(&str) -> String| {
        write(&respell(&rows, names, spell), delimiter)
    };
    let or_else =
        |empty: &'static str| move |c: &str| if c.is_empty() { empty } else { c }.to_owned();
    let date =
        |c: &str, order: [usize; 3], gap| order.map(|at| c.split('-').nth(at).unwrap()).join(gap);
    let thousands = |c: &str| format!("{},{}", &c[..c.len() - 3], &c[c.len() - 3..]);
    let texts = [
        ("semicolons", write(&rows, b';')),
        ("tabs", write(&rows, b'\t')),
        ("bars", write(&rows, b'|')),
        ("byte order mark", format!("\u{feff}{plain}")),
        ("CRLF", plain.replace('\n', "\r\n")),
        ("CR", plain.replace('\n', "\r")),
        ("no last line end", plain.trim_end().into()),
        ("title", format!("Exported on Monday\n\n{plain}")),
        ("empty rows", plain.replacen('\n', "\n\n", 9) + &",".repeat(every.len() - 1)),
        ("empty columns", plain.replace('\n', ",,\n")),
        ("padding", cells(&every, b',', &|c| format!(" {c}  "))),
        (
            "decimal commas",
            cells(&["Age", "Fare", "price", "rating"], b';', &|c| c.replace('.', ",")),
        ),
        (
            "currency",
            cells(&["Fare", "price"], b',', &|c| {
                if c.is_empty() { c.into() } else { format!("${c}") }
            }),
        ),
        ("percent", cells(&["seen"], b',', &|c| format!("{}%", &c[2..]))),
        ("thousands", cells(&["votes"], b',', &thousands)),
        ("NA", cells(&["Age", "price"], b',', &or_else("NA"))),
        ("#N/A", cells(&every, b',', &or_else("#N/A"))),
        ("NULL", cells(&every, b',', &or_else("NULL"))),
        ("TRUE", cells(&["rented"], b',', &str::to_uppercase)),
        ("yes", cells(&["rented"], b',', &|c| if c == "true" { "yes" } else { "no" }.into())),
        ("day first", cells(&["day"], b',', &|c| date(c, [2, 1, 0], "."))),
        ("month first", cells(&["day"], b',', &|c| date(c, [1, 2, 0], "/"))),
    ];
    let mut forms: Vec<_> = texts
        .into_iter()
        .filter(|(_, text)| *text != plain)
        .map(|(name, text)| (name, text.into_bytes()))
        .collect();
    let mut gzip = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::fast());
    gzip.write_all(plain.as_bytes()).unwrap();
    forms.extend([
        ("gzip", gzip.finish().unwrap()),
        ("UTF-16", format!("\u{feff}{plain}").encode_utf16().flat_map(u16::to_le_bytes).collect()),
        ("Windows-1252", encoding_rs::WINDOWS_1252.encode(&plain).0.into()),
        #[cfg(feature = "parquet")]
        ("Parquet", parquet(&plain)),
        #[cfg(feature = "xlsx")]
        ("xlsx", xlsx(&rows)),
    ]);
    forms
}

#[cfg(feature = "parquet")]
fn parquet(text: &str) -> Vec<u8> {
    let loaded = boscage_io::read(&boscage_io::Source::bytes("", text), &Default::default());
    let mut writer = boscage_io::Writer::parquet(Vec::new());
    writer.write(&loaded.unwrap().table).unwrap();
    writer.finish().unwrap()
}

#[cfg(feature = "xlsx")]
fn xlsx(rows: &Rows) -> Vec<u8> {
    let mut book = rust_xlsxwriter::Workbook::new();
    let sheet = book.add_worksheet();
    for (cells, row) in rows.iter().zip(0..) {
        for (cell, column) in cells.iter().zip(0..) {
            match (cell.parse::<f64>(), cell.parse::<bool>()) {
                (Ok(number), _) => sheet.write(row, column, number),
                (_, Ok(truth)) => sheet.write(row, column, truth),
                _ => sheet.write(row, column, cell),
            }
            .unwrap();
        }
    }
    book.save_to_buffer().unwrap()
}

fn ratings() -> String {
    let films = ["Amélie", "Léon", "Les Misérables", "Café Society", "Up, again"];
    table("user,film,day,price,seen,votes,rented,rating", 200, |row| {
        let draw = |salt: usize, limit| noise(8 * row + salt, limit);
        let (user, film) = (row / 5, row % 5);
        let day = format!("2024-{:02}-{:02}", 1 + draw(0, 12), 1 + draw(1, 28));
        let price = if row % 9 == 0 { String::new() } else { format!("{}.99", draw(2, 20)) };
        let (seen, votes, rented) = (10 + draw(3, 90), 1000 + draw(4, 90_000), draw(5, 2) == 0);
        let rating = (1 + film + user % 3 + draw(6, 3)) as f64 / 2.0;
        format!("u{user},\"{}\",{day},{price},0.{seen},{votes},{rented},{rating}", films[film])
    })
}

/// Training on each form, and predicting and scoring each form, all equal the clean file's.
fn check_forms(clean: &str, target: &str, keys: &str) {
    let desk = Desk::with(&[("clean", clean)]);
    let results = |file: &str| -> ([String; 2], [Value; 3]) {
        let train = desk.json(&format!("train {file} --target {target} --trees 8 -o {file}.bsc"));
        let predict = |model: &str, data: &str| desk.ok(&format!("predict {model}.bsc {data}")).out;
        desk.ok(&format!("predict clean.bsc clean --keep {keys} --output out.csv"));
        let score = format!("score --actual {file} --actual-column {target} --on {keys}");
        let score = desk.json(&format!("{score} --predicted out.csv"));
        let evaluate = desk.json(&format!("evaluate clean.bsc {file}"));
        (
            [predict(file, "clean"), predict("clean", file)],
            [train["oob"].clone(), evaluate["metrics"].clone(), score],
        )
    };
    let expected = results("clean");
    for (name, bytes) in forms(clean) {
        println!("{name}");
        desk.write("form", bytes);
        let found = results("form");
        assert_eq!(found.1, expected.1, "{name}");
        assert!(found.0 == expected.0, "{name}: the predictions differ");
    }
}

#[test]
fn titanic_in_every_form() {
    check_forms(TITANIC, "Survived", "PassengerId");
}

#[test]
fn ratings_in_every_form() {
    check_forms(&ratings(), "rating", "user,film");
}

#[test]
fn a_table_without_a_header_or_with_quoted_newlines_scores_the_same() {
    let rows = rows(TITANIC);
    let headless = write(&rows[1..].to_vec(), b',');
    let broken = write(&respell(&rows, &["Name"], |name| name.replace(", ", ",\n")), b',');
    let desk = Desk::with(&[("headless", &headless), ("broken", &broken)]);
    let oob = |args: &str| desk.json(&format!("train {args} --trees 8"))["oob"].clone();
    let expected = oob("titanic.csv --target Survived --ignore Name");
    assert_eq!(oob("headless --target x1 --ignore x3"), expected);
    assert_eq!(oob("broken --target Survived --ignore Name"), expected);
}
