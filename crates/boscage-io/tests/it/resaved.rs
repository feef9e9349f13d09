//! A table saved in any usual form is the same table, in training and at prediction.

use std::io::Write;

use super::*;

type Cells = Vec<Vec<String>>;
type Respell = fn(&str) -> String;

fn titanic() -> Cells {
    let text = include_str!("../../../../examples/data/titanic.csv");
    let records = csv::ReaderBuilder::new().has_headers(false).from_reader(text.as_bytes());
    let mut rows: Cells =
        records.into_records().map(|row| row.unwrap().iter().map(Into::into).collect()).collect();
    rows[1][3] = "Müller, Mr. José\n(Pépé) — “Groß”".into();
    rows
}

fn ratings() -> Cells {
    let row = |i: u64| {
        vec![
            format!("{:05}", i * 7 % 31),
            (9_007_199_254_740_993 + i % 17).to_string(),
            (0.5 * (1 + i * 13 % 10) as f64).to_string(),
            format!("2024-{:02}-{:02} {:02}:30:00", 1 + i % 12, 1 + i * 5 % 28, i % 24),
            format!("{}.{:02}", i * 7919 % 2_000_000, i % 100),
            format!("0.{:03}", i * 37 % 1000),
            ["true", "false", ""][i as usize % 3].into(),
            ["DE", "NA", "US", "FR"][i as usize % 4].into(),
        ]
    };
    let header = list(&["user", "item", "rating", "when", "paid", "seen", "liked", "country"]);
    [header].into_iter().chain((0..300).map(row)).collect()
}

fn join(rows: &Cells, delimiter: &str, line_end: &str) -> String {
    let quote = |cell: &String| match cell.contains([',', '"', '\n']) && !is_number(cell)
        || cell.contains(delimiter.trim_matches(' '))
    {
        true => format!("\"{}\"", cell.replace('"', "\"\"")),
        false => cell.clone(),
    };
    let line = |row: &Vec<String>| row.iter().map(quote).collect::<Vec<_>>().join(delimiter) + "\n";
    rows.iter().map(line).collect::<String>().replace('\n', line_end)
}

fn is_number(cell: &str) -> bool {
    cell.bytes().all(|byte| byte.is_ascii_digit() || b".,".contains(&byte))
}

/// The rows with each cell of the named columns respelled; of all columns if none is named.
fn respelled(rows: &Cells, names: &[&str], respell: impl Fn(&str) -> String) -> Cells {
    let mut new = rows.clone();
    for (name, cell) in new[1..].iter_mut().flat_map(|row| rows[0].iter().zip(row)) {
        if names.is_empty() || (names.contains(&name.as_str()) && !cell.is_empty()) {
            *cell = respell(cell);
        }
    }
    new
}

fn grouped(number: &str, separator: &str, mark: &str) -> String {
    let (whole, fraction) = number.split_once('.').unwrap_or((number, "0"));
    let groups = whole.as_bytes().rchunks(3).rev().map(|group| str::from_utf8(group).unwrap());
    format!("{}{mark}{fraction}", groups.collect::<Vec<_>>().join(separator))
}

fn forms(rows: &Cells) -> Vec<(String, Vec<u8>)> {
    let clean = join(rows, ",", "\n");
    let empty_row = ",".repeat(rows[0].len() - 1);
    let (top, bottom) = (join(&rows[..9].into(), ",", "\n"), join(&rows[9..].into(), ",", "\n"));
    let header = join(&rows[..1].into(), ",", "\n");
    let quoted = |cell: &String| format!("\"{}\"", cell.replace('"', "\"\""));
    let quoted = rows.iter().map(|row| row.iter().map(quoted).collect::<Vec<_>>().join(",") + "\n");
    let indexed = rows.iter().enumerate().map(|(i, row)| {
        [vec![i.checked_sub(1).map_or(String::new(), |i| i.to_string())], row.clone()].concat()
    });
    let trailing = rows.iter().map(|row| [row.clone(), list(&["", ""])].concat()).collect();
    let mut texts = vec![
        ("byte order mark".into(), format!("\u{feff}{clean}")),
        ("no last line end".into(), clean.trim_end().into()),
        ("all quoted".into(), quoted.collect()),
        ("title".into(), format!("Our data, as of March\n\n{clean}")),
        ("padded title".into(), format!("Our data{empty_row}\n{empty_row}\n{clean}")),
        ("sep line".into(), format!("sep=;\n{}", join(rows, ";", "\r\n"))),
        ("empty rows".into(), format!("\n{top}\n  \n{empty_row}\n{bottom}{empty_row}\n\n")),
        ("header again".into(), format!("{top}\nPart two\n{header}{bottom}")),
        ("trailing columns".into(), join(&trailing, ",", "\n")),
        ("index column".into(), join(&indexed.collect(), ",", "\n")),
    ];
    for delimiter in [",", ";", "\t", "|", ", ", "  ; "] {
        for end in ["\n", "\r\n", "\r"] {
            texts.push((format!("{delimiter:?} {end:?}"), join(rows, delimiter, end)));
        }
    }
    for marker in ["NA", "N/A", "?", "NaN", "null", "NULL", "#N/A", "\\N"] {
        let mark = |cell: &str| if cell.is_empty() { marker } else { cell }.to_owned();
        texts.push((marker.into(), join(&respelled(rows, &[], mark), ",", "\n")));
    }
    let amounts = &["Age", "Fare", "rating", "paid", "seen"][..];
    let respellings: [(&[&str], Respell); 11] = [
        (amounts, |cell| cell.replace('.', ",")),
        (amounts, |cell| format!("${}", grouped(cell, ",", "."))),
        (amounts, |cell| format!("{}\u{a0}€", grouped(cell, ".", ","))),
        (amounts, |cell| grouped(cell, " ", ",")),
        (&["seen"], |cell| format!("{}.{}%", &cell[2..4], &cell[4..])),
        (&["liked"], |cell| cell.to_uppercase()),
        (&["liked"], |cell| if cell == "true" { "Yes" } else { "No" }.into()),
        (&["when"], |cell| cell.replace(' ', "T") + "Z"),
        (&["when"], |c| format!("{}/{}/{} {}", &c[8..10], &c[5..7], &c[..4], &c[11..16])),
        (&["when"], |c| format!("{}/{}/{} {}", &c[5..7], &c[8..10], &c[2..4], &c[11..])),
        (&["when"], |c| format!("{}.{}.{} {}", &c[8..10], &c[5..7], &c[..4], &c[11..16])),
    ];
    for (i, (names, respell)) in respellings.into_iter().enumerate() {
        for delimiter in [",", ";", "\t"] {
            let text = join(&respelled(rows, names, respell), delimiter, "\n");
            texts.push((format!("respelling {i} with {delimiter:?}"), text));
        }
    }
    let utf16 = |bytes: fn(u16) -> [u8; 2]| {
        format!("\u{feff}{}", join(rows, "\t", "\r\n")).encode_utf16().flat_map(bytes).collect()
    };
    let mut gzip = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::fast());
    gzip.write_all(clean.as_bytes()).unwrap();
    let binaries = [
        ("UTF-16LE".into(), utf16(u16::to_le_bytes)),
        ("UTF-16BE".into(), utf16(u16::to_be_bytes)),
        ("Windows-1252".into(), encoding_rs::WINDOWS_1252.encode(&clean).0.into()),
        ("gzip".into(), gzip.finish().unwrap()),
        ("our CSV".into(), formats::written(boscage_io::Writer::csv(Vec::new(), false), &clean)),
        #[cfg(feature = "parquet")]
        ("Parquet".into(), formats::written(boscage_io::Writer::parquet(Vec::new()), &clean)),
        #[cfg(feature = "xlsx")]
        ("xlsx".into(), workbook(rows)),
    ];
    texts.into_iter().map(|(form, text): (_, String)| (form, text.into())).chain(binaries).collect()
}

#[cfg(feature = "xlsx")]
fn workbook(rows: &Cells) -> Vec<u8> {
    use rust_xlsxwriter::{ExcelDateTime, Format, Workbook};
    let mut book = Workbook::new();
    book.add_worksheet();
    let sheet = book.add_worksheet();
    sheet.write(0, 1, "Our data").unwrap();
    for (row, y) in rows.iter().zip(2..) {
        for ((cell, name), x) in row.iter().zip(&rows[0]).zip(1..) {
            match (cell.parse::<f64>(), cell.parse::<bool>()) {
                (Ok(number), _) if name != "user" && name != "item" => sheet.write(y, x, number),
                (_, Ok(truth)) => sheet.write(y, x, truth),
                _ if name == "when" && y > 2 => {
                    let format = Format::new().set_num_format("dd/mm/yyyy hh:mm");
                    sheet.write_with_format(
                        y,
                        x,
                        ExcelDateTime::parse_from_str(cell).unwrap(),
                        &format,
                    )
                }
                _ => sheet.write(y, x, cell),
            }
            .unwrap();
        }
    }
    book.save_to_buffer().unwrap()
}

fn assert_every_form_is_the_same(rows: &Cells) -> Loaded {
    let clean = load(join(rows, ",", "\n"));
    let expected = columns(&clean.table);
    for (form, bytes) in forms(rows) {
        let loaded = try_load(bytes.clone(), &ReadOptions::default());
        let table = loaded.unwrap_or_else(|error| panic!("{form}: {error}")).table;
        assert_eq!(table.names().unwrap(), rows[0], "{form}");
        assert!(columns(&table) == expected, "{form}");
        let batches =
            stream(bytes, request(&clean)).unwrap_or_else(|error| panic!("{form}: {error}"));
        assert!(columns(&batches[0].table) == expected, "{form}, by schema");
    }
    assert!(columns(&load(join(&rows[1..].into(), ",", "\n")).table) == expected, "no header");
    clean
}

fn kinds(table: &Table) -> String {
    columns(table).iter().map(|column| &column[..1]).collect()
}

#[test]
fn titanic_is_the_same_in_every_form() {
    let table = assert_every_form_is_the_same(&titanic()).table;
    assert_eq!((table.n_rows(), kinds(&table).as_str()), (891, "nnnccnnncncc"));
    let n_missing: Vec<_> = (0..12).map(|at| table.column(at).n_missing()).collect();
    assert_eq!(n_missing, [0, 0, 0, 0, 0, 177, 0, 0, 0, 0, 687, 2]);
}

#[test]
fn ratings_are_the_same_in_every_form() {
    let table = assert_every_form_is_the_same(&ratings()).table;
    assert_eq!(kinds(&table), "ccntnnbc");
    let row: Vec<_> = (0..8).map(|at| cells(&table.column(at))[1].clone()).collect();
    // `date -u -d '2024-02-06 01:30' +%s`
    assert_eq!(
        row,
        ["00007", "9007199254740994", "2", "1707183000", "7919.01", "0.037", "false", "NA"]
    );
}
