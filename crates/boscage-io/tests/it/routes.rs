//! A table gives a model the same features by every route, whichever one it was trained through.

use std::sync::Arc;

use arrow_array::types::Int8Type;
use arrow_array::{
    ArrayRef, BooleanArray, Date32Array, Decimal128Array, DictionaryArray,
    DurationMillisecondArray, Float32Array, Float64Array, Int8Array, Int64Array, RecordBatch,
    StringArray, Time64MicrosecondArray, TimestampNanosecondArray, TimestampSecondArray,
};
use arrow_schema::Field as ArrowField;
use boscage_data::{ColumnKind, Inputs, Row, Rows, Schema};
use boscage_io::{Frame, FrameReader, Value, Values};
use parquet::arrow::ArrowWriter;
use parquet::basic::Compression;
use parquet::file::properties::WriterProperties;

use super::*;

/// One column `c`, as one route holds it.
#[derive(Clone, Debug)]
enum Route {
    Csv(Vec<&'static str>),
    Cells(Vec<Value<'static>>),
    Arrow(RecordBatch),
    Parquet(RecordBatch),
}

fn parquet(batch: &RecordBatch) -> Vec<u8> {
    let brotli = WriterProperties::builder().set_compression(Compression::BROTLI(<_>::default()));
    let mut writer =
        ArrowWriter::try_new(Vec::new(), batch.schema(), Some(brotli.build())).unwrap();
    writer.write(batch).unwrap();
    writer.into_inner().unwrap()
}

impl Route {
    fn file(&self) -> Option<Vec<u8>> {
        match self {
            Self::Csv(cells) => {
                let rows = String::from_iter(cells.iter().map(|cell| format!("\"{cell}\"\n")));
                Some(format!("c\n{rows}").into())
            }
            Self::Parquet(batch) => Some(parquet(batch)),
            Self::Cells(_) | Self::Arrow(_) => None,
        }
    }

    fn frame(&self) -> Frame<'_> {
        match self {
            Self::Cells(cells) => Frame::new(Some(list(&["c"])), vec![Values::cells(cells)]),
            Self::Arrow(batch) => {
                Frame::from_arrow(batch.schema_ref(), std::slice::from_ref(batch))
            }
            Self::Csv(_) | Self::Parquet(_) => unreachable!("these are files"),
        }
    }

    fn train(&self, is_declared: bool) -> Table<'_> {
        let categorical = list(&["c"][..usize::from(is_declared)]);
        match self.file() {
            Some(bytes) => {
                let options = ReadOptions { categorical, header: Some(true), ..Default::default() };
                try_load(bytes, &options).unwrap().table
            }
            None => self.frame().guess(&[0][..categorical.len()]).unwrap().0,
        }
    }

    fn predict(&self, schema: &Schema) -> Result<String, String> {
        let table = match self.file() {
            Some(bytes) => {
                let field = Field { name: "c", kind: schema.kind(0), levels: schema.levels(0) };
                let request =
                    Request { features: vec![field], schema: Some(schema), ..Default::default() };
                stream(bytes, request).map_err(|error| error.to_string())?.remove(0).table
            }
            None => FrameReader::new(schema).read(self.frame()).map_err(|it| it.to_string())?.0,
        };
        Ok(features(schema, &table))
    }
}

fn features(schema: &Schema, table: &Table) -> String {
    let inputs = Inputs::new(schema, table).unwrap();
    assert_eq!(inputs.unseen(), []);
    let row = |row| Vec::from_iter((0..schema.n_features()).map(|at| inputs.row(row).value(at)));
    format!("{:?}", Vec::from_iter((0..table.n_rows()).map(row)))
}

/// Text in a file, in a frame, in Arrow and in Parquet.
fn texts(cells: &[&'static str]) -> Vec<Route> {
    let mut routes = typed(StringArray::from(cells.to_vec()));
    routes.push(Route::Csv(cells.to_vec()));
    routes.push(Route::Cells(cells.iter().map(|cell| Value::Text(cell)).collect()));
    routes
}

fn typed(array: impl arrow_array::Array + 'static) -> Vec<Route> {
    with_field(ArrowField::new("c", array.data_type().clone(), true), Arc::new(array))
}

fn with_field(field: ArrowField, array: ArrayRef) -> Vec<Route> {
    let batch = RecordBatch::try_new(arrow_schema::Schema::new(vec![field]).into(), vec![array]);
    let batch = batch.unwrap();
    vec![Route::Arrow(batch.clone()), Route::Parquet(batch)]
}

fn values(cells: &[Value<'static>]) -> Vec<Route> {
    vec![Route::Cells(cells.to_vec())]
}

/// Trains through each of `fits`, and predicts through them and through `others`.
#[track_caller]
fn assert_agree(kind: ColumnKind, is_declared: bool, fits: &[Vec<Route>], others: &[Vec<Route>]) {
    for fit in fits.iter().flatten() {
        let table = fit.train(is_declared);
        let config = bincode::config::standard();
        let saved = bincode::serde::encode_to_vec(Schema::of(&table), config).unwrap();
        let schema: Schema = bincode::serde::decode_from_slice(&saved, config).unwrap().0;
        assert_eq!(schema.kind(0), kind, "{fit:?}");
        for route in fits.iter().chain(others).flatten() {
            assert_eq!(
                route.predict(&schema),
                Ok(features(&schema, &table)),
                "{fit:?} to {route:?}"
            );
        }
    }
}

#[test]
fn numbers_agree() {
    let routes = [
        texts(&["1.5", "?", " 1234 "]),
        texts(&["1,5", "NA", "1.234"]),
        typed(Float64Array::from(vec![Some(1.5), None, Some(1234.0)])),
        typed(Float32Array::from(vec![1.5, f32::NAN, 1234.0])),
        typed(
            Decimal128Array::from(vec![Some(150), None, Some(123_400)])
                .with_precision_and_scale(20, 2)
                .unwrap(),
        ),
        values(&[Value::Number(1.5), Value::Text("?"), Value::Whole(1234)]),
    ];
    assert_agree(ColumnKind::Numeric, false, &routes, &[]);
}

#[test]
fn booleans_agree_also_as_levels() {
    let routes = [
        texts(&["yes", "no", ""]),
        texts(&["Y", "N", "NA"]),
        texts(&["True", "False", "?"]),
        typed(BooleanArray::from(vec![Some(true), Some(false), None])),
    ];
    let numbers = [typed(Int64Array::from(vec![Some(1), Some(0), None]))];
    assert_agree(ColumnKind::Boolean, false, &routes, &numbers);
    assert_agree(ColumnKind::Categorical, true, &routes, &numbers);
}

#[test]
fn levels_agree_however_they_are_padded_or_typed() {
    let words = [texts(&[" red", "blue ", "NA"]), texts(&["red", "blue", ""])];
    assert_agree(ColumnKind::Categorical, false, &words, &[]);
    let codes = [
        texts(&["007", "12"]),
        texts(&["7.0", "12.0"]),
        typed(Int64Array::from(vec![7, 12])),
        typed(Float64Array::from(vec![7.0, 12.0])),
    ];
    assert_agree(ColumnKind::Categorical, true, &codes, &[]);
    let singles = [
        texts(&["0.1", "0.7"]),
        typed(Float32Array::from(vec![0.1, 0.7])),
        typed(Float64Array::from(vec![f64::from(0.1_f32), f64::from(0.7_f32)])),
    ];
    assert_agree(ColumnKind::Categorical, true, &singles, &[]);
}

#[test]
fn dates_agree_from_the_year_1_to_9999_also_as_levels() {
    let routes = [
        texts(&["0001-01-01", "2024-03-05", "9999-12-31"]),
        typed(Date32Array::from(vec![-719_162, 19_787, 2_932_896])),
        values(&[-719_162.0, 19_787.0, 2_932_896.0].map(|days| Value::Time(days * 86_400.0))),
    ];
    assert_agree(ColumnKind::Time, false, &routes, &[]);
    assert_agree(ColumnKind::Categorical, true, &routes, &[]);
    let table = routes[1][0].train(false);
    assert!(features(&Schema::of(&table), &table).ends_with("4.0, 12.0]]"), "a Friday in December");
}

#[test]
fn the_same_instants_agree_in_any_zone() {
    // Noon in January, and both times that New York's clock showed 01:30 on 3 November 2024.
    let utc = [1_705_338_000, 1_730_611_800, 1_730_615_400];
    let zoned = |zone: &str| typed(TimestampSecondArray::from(utc.to_vec()).with_timezone(zone));
    let instant = |seconds| Value::Instant { seconds: seconds as f64, offset: 3600, zone: None };
    let routes = [
        zoned("America/New_York"),
        zoned("UTC"),
        zoned("+05:30"),
        typed(
            TimestampNanosecondArray::from(utc.map(|it| it * 1_000_000_000).to_vec())
                .with_timezone("Asia/Tokyo"),
        ),
        texts(&[
            "2024-01-15 12:00:00-05:00",
            "2024-11-03 01:30:00-04:00",
            "2024-11-03 01:30:00-05:00",
        ]),
        texts(&["2024-01-15T17:00:00Z", "2024-11-03T05:30:00Z", "Sun, 03 Nov 2024 06:30:00 GMT"]),
        values(&utc.map(instant)),
    ];
    assert_agree(ColumnKind::Time, false, &routes, &[]);
    let (new_york, london) = (routes[0][0].train(false), routes[1][0].train(false));
    let schema = Schema::of(&new_york);
    assert_eq!(features(&schema, &london), features(&schema, &new_york));
    assert!(features(&schema, &london).ends_with("11.0, 1.0]]"), "November, at one o'clock");
}

#[test]
fn durations_times_of_day_and_periods_agree() {
    let durations = [
        texts(&["1 days 02:00:00", "-1 days +23:00:00", "NaT"]),
        texts(&["P1DT2H", "-PT1H", ""]),
        typed(DurationMillisecondArray::from(vec![Some(93_600_000), Some(-3_600_000), None])),
        values(&[Value::Duration(93_600.0), Value::Duration(-3600.0), Value::Missing]),
    ];
    assert_agree(ColumnKind::Numeric, false, &durations, &[]);
    let clocks = [
        texts(&["14:00:00", "00:00"]),
        texts(&["2 PM", "12 am"]),
        typed(Time64MicrosecondArray::from(vec![50_400_000_000, 0])),
    ];
    assert_agree(ColumnKind::Time, false, &clocks, &[]);
    let periods = |frequency: &str, ordinals: Vec<i64>| {
        let about = [
            ("ARROW:extension:name".to_owned(), "pandas.period".to_owned()),
            ("ARROW:extension:metadata".to_owned(), format!(r#"{{"freq": "{frequency}"}}"#)),
        ];
        let field = ArrowField::new("c", arrow_schema::DataType::Int64, true);
        with_field(
            field.with_metadata(std::collections::HashMap::from(about)),
            Arc::new(Int64Array::from(ordinals)),
        )
    };
    for (frequency, ordinals, spelled) in [
        ("M", vec![650, 651], ["2024-03", "2024-04"]),
        ("Q-MAR", vec![216, 217], ["2024Q1", "2024Q2"]),
        ("Y-DEC", vec![54, 55], ["2024", "2025"]),
    ] {
        assert_agree(ColumnKind::Time, false, &[periods(frequency, ordinals)], &[texts(&spelled)]);
    }
    assert_agree(
        ColumnKind::Numeric,
        false,
        &[texts(&["2024", "2025"])],
        &[periods("Y-DEC", vec![54, 55])],
    );
}

#[test]
fn another_quantity_is_refused() {
    let (durations, numbers) =
        (typed(DurationMillisecondArray::from(vec![5])), typed(Int64Array::from(vec![5])));
    let (clocks, dates) = (texts(&["14:00"]), texts(&["2024-03-05"]));
    for (fit, later) in
        [(&durations, &numbers), (&numbers, &durations), (&clocks, &dates), (&dates, &numbers)]
    {
        let schema = Schema::of(&fit[0].train(false));
        for message in later.iter().map(|route| route.predict(&schema).unwrap_err()) {
            assert!(message.contains("`c`") && message.contains("in training"), "{message}");
        }
    }
}

#[test]
fn large_measurements_stay_ordered_and_large_ids_distinct() {
    let nanos = [
        texts(&["1700000000123456789", "1700000001123456789"]),
        typed(Int64Array::from(vec![1_700_000_000_123_456_789, 1_700_000_001_123_456_789])),
    ];
    assert_agree(ColumnKind::Numeric, false, &nanos, &[]);
    let big = 10_i128.pow(20);
    let ids = [
        texts(&["100000000000000000001", "100000000000000000002"]),
        typed(
            Decimal128Array::from(vec![big + 1, big + 2]).with_precision_and_scale(38, 0).unwrap(),
        ),
        values(&[Value::Whole(big + 1), Value::Whole(big + 2)]),
    ];
    assert_agree(ColumnKind::Categorical, false, &ids, &[]);
}

#[test]
fn a_dictionary_keeps_its_order_and_is_never_parsed() {
    let dictionary = |levels: Vec<&str>, ordered| {
        let keys = Int8Array::from(vec![Some(2), Some(0), None]);
        let array = DictionaryArray::<Int8Type>::new(keys, Arc::new(StringArray::from(levels)));
        let field = ArrowField::new("c", arrow_array::Array::data_type(&array).clone(), true);
        with_field(field.with_dict_is_ordered(ordered), Arc::new(array))
    };
    let mut sizes = dictionary(vec!["small", "medium", "large"], true);
    // This library's writer stores a dictionary in the order of the rows.
    let written = sizes.split_off(1);
    let table = sizes[0].train(false);
    assert_eq!(features(&Schema::of(&table), &table), "[[2.0], [0.0], [NaN]]");
    assert_agree(
        ColumnKind::Categorical,
        false,
        &[sizes.clone()],
        &[written, texts(&["large", "small", ""])],
    );
    assert_agree(
        ColumnKind::Categorical,
        false,
        &[dictionary(vec!["1", "2", "3"], false)],
        &[texts(&["3", "1", ""])],
    );
}

#[test]
fn a_column_that_was_empty_has_no_effect() {
    let empty = [
        texts(&["", "NA"]),
        typed(Float64Array::from(vec![None, None])),
        values(&[Value::Missing; 2]),
    ];
    assert_agree(
        ColumnKind::Numeric,
        false,
        &empty,
        &[texts(&["red", "blue"]), typed(Date32Array::from(vec![1, 2]))],
    );
}

#[test]
fn one_row_is_read_as_the_training_table_was_spelled() {
    for (training, row, same) in [
        (["03.28.2024", "01.01.2024"], "03.04.2024", "2024-03-04"),
        (["28/03/2024", "01/01/2024"], "03/04/2024", "2024-04-03"),
        (["99-03-28", "24-01-01"], "24-03-05", "2024-03-05"),
        (["0,5", "2"], "1.234", "1234"),
    ] {
        for fit in texts(&training) {
            let schema = Schema::of(&fit.train(false));
            let expected = Route::Csv(vec![same]).predict(&schema).unwrap();
            for route in texts(&[row]) {
                assert_eq!(route.predict(&schema).as_ref(), Ok(&expected), "{fit:?} to {route:?}");
            }
        }
    }
}

#[test]
fn a_model_without_meanings_reads_durations_as_it_did() {
    // A schema of format 2: one numeric column `c`, with no levels and no parts of times.
    let saved = [1, 1, 1, b'c', 1, 0, 0, 0];
    let config = bincode::config::standard();
    let schema: Schema = bincode::serde::decode_from_slice(&saved, config).unwrap().0;
    assert_eq!(bincode::serde::encode_to_vec(&schema, config).unwrap(), saved);
    let routes = typed(DurationMillisecondArray::from(vec![5000]));
    assert!(routes.iter().all(|route| route.predict(&schema).unwrap() == "[[5.0]]"));
    let features = vec![Field { name: "c", kind: ColumnKind::Numeric, levels: &[] }];
    let spelling = Some(Default::default());
    let of_file = Request { features, schema: Some(&schema), spelling, ..Default::default() };
    let batches = stream(routes[1].file().unwrap(), of_file).unwrap();
    assert_eq!(columns(&batches[0].table), ["numeric 5000"]);
}
