//! Tables that are laid out, packed or spelled in less usual ways.

use std::io::Write;

use boscage_data::{ColumnKind, Schema};

use super::*;

fn message(bytes: impl Into<Vec<u8>>) -> String {
    try_load(bytes, &ReadOptions::default()).unwrap_err().to_string()
}

fn rows(n_rows: usize, row: impl Fn(usize) -> String) -> String {
    String::from_iter((0..n_rows).map(|at| row(at) + "\n"))
}

#[test]
fn other_separators_are_found() {
    for text in [
        "\"n\" \"m\" \"town\"\n\"1\" 1.5 7 \"Le Mans\"\n\"2\" NA 8 \"Ely\"\n",
        "n\tm\ttown\n1\t1.5\t7\tLe Mans\n2\tNA\t8\tEly\n",
        "n::m::town\n1.5::7::Le Mans\n::8::Ely\n",
        "   n    m  town\n 1.5    7  \"Le Mans\"  \r\n  NA    8  Ely\r\n",
    ] {
        let table = load(text).table;
        assert_eq!(table.names().unwrap(), ["n", "m", "town"], "{text}");
        assert_eq!(columns(&table), ["numeric 1.5|_", "numeric 7|8", "categorical Le Mans|Ely"]);
    }
    assert_eq!(load("day\n5 Mar 2024\n6 Mar 2024\n").table.n_columns(), 1);
    assert_eq!(load("item name\nitem 1\nitem 2\n").table.n_columns(), 1);
    assert!(message("a,b\n1,2,5\n2,3,5\n3,4\n").contains("cell(s)"));
}

#[test]
fn a_format_that_is_not_read_is_named() {
    assert!(message("% Iris\n@RELATION iris\n@ATTRIBUTE a REAL\n@DATA\n1\n").contains("ARFF"));
    assert!(message("[\n  {\"a\": 1, \"b\": 2}\n]").contains("JSON"));
    assert!(message(&b"\xfd7zXZ\0"[..]).contains("xz"));
}

#[test]
fn a_year_that_may_come_first_is_not_guessed() {
    for separator in ["-", "/", "."] {
        let days = |format: fn(usize, usize) -> [usize; 3]| {
            let day = |i: usize| {
                format(1 + i / 28, 1 + i % 28).map(|it| format!("{it:02}")).join(separator)
            };
            format!("d,k\n{}", rows(84, |i| format!("{},a", day(i))))
        };
        let (year_first, year_last) =
            (days(|month, day| [24, month, day]), days(|month, day| [day, month, 24]));
        assert!(message(year_first.clone()).contains("--year-first"));
        let options = ReadOptions { year_first: true, ..Default::default() };
        let table = try_load(year_first, &options).unwrap().table;
        assert_eq!(table.column(0).number(0), 1_704_067_200.0);
        assert_eq!(columns(&table), columns(&load(year_last).table));
    }
}

#[test]
fn the_years_of_a_monthly_table_are_not_taken_for_days() {
    const ENDS: [usize; 12] = [31, 28, 31, 30, 31, 30, 31, 31, 30, 31, 30, 31];
    let starts = rows(60, |i| format!("{}/{:02}/01,a", 20 + i / 12, 1 + i % 12));
    let ends = rows(60, |i| format!("{}.{:02}.{},a", 20 + i / 12, 1 + i % 12, ENDS[i % 12]));
    for year_first in [starts, ends] {
        assert!(message(format!("d,k\n{year_first}")).contains("--year-first"));
    }
    let year_last = rows(12, |i| format!("{}/{:02}/23,a", ENDS[i], 1 + i));
    // `date -u -d 2023-01-31 +%s`
    assert_eq!(load(format!("d,k\n{year_last}")).table.column(0).number(0), 1_675_123_200.0);
}

#[test]
fn points_are_not_read_month_first_in_silence() {
    let trained = load("d,k\n3/28/2024,1\n");
    let schema = Schema::of(&trained.table);
    let request = Request { schema: Some(&schema), ..request(&trained) };
    let batches = stream("d,k\n05.03.2024,1\n", request).unwrap();
    assert!(batches[0].notices.iter().any(|notice| notice.message.contains("--day-first")));
}

#[test]
fn units_are_read_and_placeholders_are_shown() {
    let table =
        |cell: fn(usize) -> String| format!("k,c\n{}", rows(200, |i| format!("a,{}", cell(i))));
    assert_eq!(load(table(|i| format!("{i}.5 mm"))).table.column(1).number(39), 39.5);
    assert!(
        message(table(|i| format!("{i} {}", if i == 50 { "cm" } else { "mm" })))
            .contains("`50 cm` (line 52")
    );
    assert!(
        message(table(|i| if i % 5 == 0 { i.to_string() } else { "unknown".into() }))
            .contains("`unknown`")
    );
    let dates =
        table(
            |i| if i % 8 == 0 { format!("2024-01-{:02}", 1 + i / 8) } else { "0000-00-00".into() },
        );
    assert!(message(dates).contains("`0000-00-00` (line 3"));
    assert_eq!(load(table(|i| format!("{i}B"))).table.column(1).kind(), ColumnKind::Categorical);
}

#[test]
fn a_row_of_totals_does_not_turn_years_into_text() {
    for label in ["All", "Total"] {
        let years = rows(10, |i| format!("{},{},2", 2000 + i, i + 1));
        let text = format!("year,a,b\n{years}{label},55,20\n");
        let trained = load(&*text);
        assert_eq!(
            columns(&stream(text, request(&trained)).unwrap()[0].table),
            columns(&trained.table)
        );
        let table = trained.table;
        assert_eq!((table.column(0).kind(), table.n_rows()), (ColumnKind::Numeric, 11));
        assert!(boscage_data::Totals::default().in_last_row(&table, &[]).is_some());
    }
}

#[test]
fn a_whole_name_wins_over_a_list() {
    let options = ReadOptions { ignore: list(&["a", "Income", " annual"]), ..Default::default() };
    let table = try_load("a,Income,annual,\"Income, annual\"\n1,2,3,4\n", &options).unwrap().table;
    assert_eq!(table.names().unwrap(), ["Income", "annual"]);
}

#[test]
fn a_column_of_ids_is_read_whole_although_it_is_not_interned() {
    const N: usize = 200_000;
    let id = |i: usize| if i == N - 2 { "NA".into() } else { format!("user-{}", i % (N - 1)) };
    let table = load(format!("id,k\n{}", rows(N, |i| format!("{},1", id(i))))).table;
    let ids = table.column(0).to_categories().into_owned();
    assert!((0..N).all(|row| ids.level(row).unwrap_or("NA") == id(row)));
    assert_eq!((ids.n_levels(), ids.code(N - 1), ids.code(N - 2)), (N - 2, ids.code(0), None));
    assert_eq!(Schema::of(&table).levels(0), ["user-0"]);
}

#[test]
fn libsvm_columns_never_shift_in_silence() {
    let read = |schema: &Schema, text: &str, first_index| {
        let names = Vec::from_iter((0..schema.n_columns()).map(|at| schema.name(at)));
        let features =
            names.iter().map(|name| Field { name, kind: ColumnKind::Numeric, levels: &[] });
        let request =
            Request { features: features.collect(), schema: Some(schema), ..Default::default() };
        let options = ReadOptions { first_index, ..Default::default() };
        let batch = Batches::open(&Source::bytes("t", text), request, &options).unwrap().joined();
        batch.map(|batch| columns(&batch.table).join(", ")).map_err(|error| error.to_string())
    };
    let matrix = Schema::of(&Table::from_unnamed_columns(vec![vec![1.0].into(); 2]).unwrap());
    let from_one = Schema::of(&load("1 1:1 2:1\n").table);
    let both = Ok("numeric 5, numeric 6".into());
    assert_eq!(read(&matrix, "1 1:5 2:6\n", None), both);
    assert_eq!(read(&matrix, "1 0:5 1:6\n", None), both);
    assert!(read(&matrix, "1 1:5\n", None).unwrap_err().contains("--first-index"));
    assert_eq!(read(&matrix, "1 1:5\n", Some(1)).unwrap(), "numeric 5, numeric 0");
    assert!(read(&from_one, "1 0:5 1:6\n", None).unwrap_err().contains("--first-index"));
    assert_eq!(read(&from_one, "1 0:5 1:6\n", Some(0)), both);
}

#[test]
fn a_file_that_is_replaced_is_still_the_one_that_was_opened() {
    let folder = tempfile::tempdir().unwrap();
    let (path, other) = (folder.path().join("t.csv"), folder.path().join("other.csv"));
    std::fs::write(&path, "a\n1\n").unwrap();
    std::fs::write(&other, "a\n2\n").unwrap();
    let source = Source::path(&path).rereadable().unwrap();
    let mut first = std::fs::File::options().append(true).open(&path).unwrap();
    std::fs::rename(other, &path).unwrap();
    assert_eq!(columns(&read(&source, &ReadOptions::default()).unwrap().table), ["numeric 1"]);
    first.write_all(b"3\n").unwrap();
    assert!(read(&source, &ReadOptions::default()).unwrap_err().to_string().contains("changed"));
}

#[cfg(feature = "parquet")]
#[test]
fn a_folder_of_parquet_parts_is_a_table() {
    let folder = tempfile::tempdir().unwrap();
    let put = |path: &str, bytes: Vec<u8>| {
        let path = folder.path().join(path);
        std::fs::create_dir_all(path.parent().unwrap()).unwrap();
        std::fs::write(path, bytes).unwrap();
    };
    let part = |csv| formats::written(boscage_io::Writer::parquet(Vec::new()), csv);
    let open = || read(&Source::path(folder.path()), &ReadOptions::default());
    put("_SUCCESS", Vec::new());
    assert!(open().unwrap_err().to_string().contains("no Parquet file"));
    put("year=2023/town=Le%20Mans/part-0.parquet", part("n,__index_level_1__,m\n1,0,5\n2,1,6\n"));
    put("year=2024/town=__HIVE_DEFAULT_PARTITION__/part-0.parquet", part("m,n\n7,3\n"));
    put("year=2024/.part-0.parquet.crc", b"crc".into());
    put("_temporary/part-9.parquet", part("n,m\n9,9\n"));
    let table = open().unwrap().table;
    assert_eq!(table.names().unwrap(), ["n", "m", "year", "town"]);
    let expected = [
        "numeric 1|2|3",
        "numeric 5|6|7",
        "numeric 2023|2023|2024",
        "categorical Le Mans|Le Mans|_",
    ];
    assert_eq!(columns(&table), expected);
    put("year=2025/town=Ely/part-0.parquet", part("n\n4\n"));
    assert!(open().unwrap_err().to_string().contains("lacks the column `m`"));
}

#[cfg(feature = "parquet")]
#[test]
fn a_table_whose_parts_include_deleted_rows_is_refused() {
    for (log, format) in [("_delta_log", "Delta"), (".hoodie", "Hudi")] {
        let folder = tempfile::tempdir().unwrap();
        let partition = folder.path().join("year=2024");
        std::fs::create_dir(&partition).unwrap();
        std::fs::create_dir(folder.path().join(log)).unwrap();
        for path in [folder.path(), partition.as_path()] {
            let error = read(&Source::path(path), &ReadOptions::default()).unwrap_err();
            assert!(error.to_string().contains(format), "{error}");
        }
    }
}

#[cfg(feature = "xlsx")]
#[test]
fn a_zip_of_one_table_is_read() {
    let zip = |names: &[&str]| {
        let mut archive = zip::ZipWriter::new(std::io::Cursor::new(Vec::new()));
        for name in names {
            archive.start_file(*name, zip::write::SimpleFileOptions::default()).unwrap();
            archive.write_all(b"a\n1\n").unwrap();
        }
        archive.finish().unwrap().into_inner()
    };
    assert_eq!(columns(&load(zip(&["t.csv", "__MACOSX/._t.csv"])).table), ["numeric 1"]);
    assert!(message(zip(&["train.csv", "test.csv"])).contains("`train.csv`, `test.csv`"));
}
