//! Seeded properties: nothing panics, and what is written is read back.

use boscage_io::Writer;
use proptest::collection::vec;
use proptest::prelude::*;
use proptest::sample::select;
use proptest::test_runner::RngSeed;

use super::*;

const PIECES: &[&str] = &[
    ",",
    ",",
    ";",
    "\t",
    "\n",
    "\n",
    "\r",
    "\"",
    " ",
    "'",
    "a",
    "b",
    "0",
    "1",
    "007",
    "1.234",
    "-",
    ".",
    "NA",
    "true",
    "1/2/2024",
    "2024-03-05",
    "14:30",
    " 3:1",
    "€",
    "%",
    "\u{feff}",
    "=",
    "\0",
];

fn write(table: &Table) -> Vec<u8> {
    let mut writer = Writer::csv(Vec::new(), false);
    writer.write(table).unwrap();
    writer.finish().unwrap()
}

proptest! {
    #![proptest_config(ProptestConfig {
        rng_seed: RngSeed::Fixed(7),
        failure_persistence: None,
        ..ProptestConfig::default()
    })]

    #[test]
    fn any_text_is_refused_or_has_the_same_rows_by_its_schema(pieces in vec(select(PIECES), 0..24)) {
        let text = pieces.concat();
        let options = ReadOptions { header: Some(false), ..Default::default() };
        let _ = try_load(text.clone(), &ReadOptions::default());
        if let Ok(loaded) = try_load(text.clone(), &options) {
            let batches = Batches::open(&Source::bytes("t", text), request(&loaded), &options);
            let batch = batches.unwrap().next().unwrap().unwrap();
            prop_assert_eq!(columns(&batch.table), columns(&loaded.table));
        }
    }

    #[test]
    fn any_bytes_are_read_or_refused_by_name(bytes in vec(any::<u8>(), 0..64)) {
        match try_load(bytes, &ReadOptions::default()) {
            Ok(loaded) => prop_assert!(loaded.table.n_rows() > 0),
            Err(error) => prop_assert_eq!(error.file, "t.csv"),
        }
    }

    #[test]
    fn doubles_are_read_back_exactly(values in vec(any::<f64>(), 1..20)) {
        let table = Table::from_columns([("n", values.into())]).unwrap();
        let options = ReadOptions { numeric: list(&["n"]), ..Default::default() };
        prop_assert_eq!(columns(&try_load(write(&table), &options).unwrap().table), columns(&table));
    }

    #[test]
    fn texts_are_read_back_exactly(texts in vec("[a1=+'é][-a1=,;'\" \n|]{0,6}[a1\"]", 1..8)) {
        let column: Column = texts.iter().map(String::as_str).collect::<Vec<_>>().into();
        let table = Table::from_columns([("s", column.clone()), ("t", column)]).unwrap();
        let keep = list(&["t"]);
        let batches = stream(write(&table), Request { keep: &keep, ..Request::default() }).unwrap();
        prop_assert_eq!(cells(&batches[0].kept[0].1), texts);
    }
}
