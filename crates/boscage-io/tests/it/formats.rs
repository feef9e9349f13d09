//! The formats besides CSV, and the writers.

use boscage_io::Writer;

use super::*;

/// A CSV's table, written in three batches of which the first is empty.
pub(crate) fn written(mut writer: Writer<Vec<u8>>, csv: &str) -> Vec<u8> {
    let table = load(csv).table;
    let rows: Vec<usize> = (0..table.n_rows()).collect();
    for batch in [&[], &rows[..1], &rows[1..]] {
        writer.write(&table.select(batch)).unwrap();
    }
    writer.finish().unwrap()
}

#[test]
fn csv_is_written_in_its_shortest_form() {
    let text =
        "n,b,t,s\n0.1,true,2024-03-05,\"a,\"\"b\"\"\"\n3,,2024-03-05T14:30:00.25,\n,false,,c\n";
    assert_eq!(written(Writer::csv(Vec::new(), false), text), text.as_bytes());
    let one_column = "n\n\"\"\n1\n";
    assert_eq!(written(Writer::csv(Vec::new(), false), one_column), one_column.as_bytes());
}

#[test]
fn formulas_are_guarded_and_the_guard_is_undone() {
    let labels = ["=1+1", "@home", "-a", "+", "-1", "+2.5", "'=x", "'tis"];
    let table = Table::from_columns([("=name", labels.to_vec().into())]).unwrap();
    let write = |raw| {
        let mut writer = Writer::csv(Vec::new(), raw);
        writer.write(&table).unwrap();
        String::from_utf8(writer.finish().unwrap()).unwrap()
    };
    assert_eq!(write(false), "'=name\n'=1+1\n'@home\n'-a\n+\n-1\n+2.5\n''=x\n'tis\n");
    assert_eq!(write(true), format!("=name\n{}\n", labels.join("\n")));
    let read = load(write(false)).table;
    assert_eq!((read.names(), columns(&read)), (table.names(), columns(&table)));
}

#[test]
fn libsvm_is_a_sparse_table_and_a_label() {
    let options = ReadOptions { target: Some("label".into()), ..Default::default() };
    let loaded = try_load("# made\n+1 1:0.5 3:2\n\n-1 qid:4 2:1e1 # why\n+1\n", &options).unwrap();
    assert_eq!(loaded.table.names().unwrap(), ["x1", "x2", "x3"]);
    assert_eq!(columns(&loaded.table), ["numeric 0.5|0|0", "numeric 0|10|0", "numeric 2|0|0"]);
    assert_eq!(cells(&loaded.target.clone().unwrap().labels.into()), ["+1", "-1", "+1"]);
    assert_eq!(loaded.places.of(1).to_string(), "line 4");

    let classes = list(&["+1", "-1"]);
    let target = Field { name: "y", kind: boscage_data::ColumnKind::Categorical, levels: &classes };
    let later =
        stream("1 2:7 9:1\n", Request { target: Some(target), ..request(&loaded) }).unwrap();
    assert_eq!(columns(&later[0].table), ["numeric 0", "numeric 7", "numeric 0"]);
    assert_eq!(cells(later[0].target.as_ref().unwrap()), ["+1"]);

    let message = try_load("1 1:2\n1 1:2 3:x\n", &options).unwrap_err().to_string();
    assert!(message.contains("line 2 has `3:x`"), "{message}");
}

/// Written by pyarrow, in two groups of rows, with zstd, gzip, LZ4, Snappy and no compression.
#[cfg(feature = "parquet")]
const PARQUET: &[u8] = include_bytes!("../data/kinds.parquet");

#[cfg(feature = "parquet")]
#[test]
fn parquet_from_pyarrow_keeps_its_types() {
    let options = ReadOptions { ignore: list(&["list"]), ..Default::default() };
    let path = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/data/kinds.parquet");
    let expected = [
        "numeric 1|_|-3",
        "numeric 0.5|1.5|_",
        "numeric 18446744073709552000|7|_",
        "numeric -1.1|_|1234.56",
        "boolean true|_|false",
        "time 1709596800|_|-86400",
        "time 1709649000|_|1709683200",
        "categorical é|_|b",
    ];
    assert_eq!(columns(&read(&Source::path(path), &options).unwrap().table), expected);
    let all = try_load(PARQUET, &ReadOptions::default()).unwrap().table;
    assert_eq!(columns(&all)[expected.len()], "categorical [1]|[]|_");
    assert!(try_load(&PARQUET[..PARQUET.len() - 9], &options).is_err());
}

#[cfg(feature = "xlsx")]
#[test]
fn a_sheet_is_picked_by_name_or_number() {
    let mut book = rust_xlsxwriter::Workbook::new();
    for (name, value) in [("Old", 1.125), ("New", 2.0)] {
        let sheet = book.add_worksheet().set_name(name).unwrap();
        sheet.write(0, 0, "a").unwrap().write(3, 0, value).unwrap();
    }
    let bytes = book.save_to_buffer().unwrap();
    let sheet = |sheet: &str| {
        try_load(bytes.clone(), &ReadOptions { sheet: Some(sheet.into()), ..Default::default() })
    };
    let first = load(bytes.clone());
    assert_eq!(columns(&first.table), ["numeric 1.125"]);
    assert_eq!(first.places.of(0).to_string(), "line 4");
    assert!(first.notices[0].message.contains("--sheet"));
    assert_eq!(columns(&sheet("new").unwrap().table), ["numeric 2"]);
    assert_eq!(columns(&sheet("2").unwrap().table), ["numeric 2"]);
    assert!(sheet("3").unwrap_err().to_string().ends_with("the sheets are `Old`, `New`"));
}

/// Midnight UTC on 1 January and 1 July 2024, written by pyarrow for Berlin, -03:30 and UTC.
#[cfg(feature = "parquet")]
#[test]
fn a_zoned_parquet_time_is_the_one_that_its_csv_shows() {
    let options = ReadOptions::default();
    let parquet = try_load(include_bytes!("../data/zones.parquet"), &options).unwrap();
    let csv = b"berlin,offset,utc\n\
        2024-01-01 01:00:00+01:00,2023-12-31 20:30:00-03:30,2024-01-01 00:00:00+00:00\n\
        2024-07-01 02:00:00+02:00,2024-06-30 20:30:00-03:30,2024-07-01 00:00:00+00:00\n\
        NA,NA,NA\n";
    assert_eq!(columns(&parquet.table), columns(&try_load(csv, &options).unwrap().table));
}
