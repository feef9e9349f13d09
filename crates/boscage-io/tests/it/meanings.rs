//! What a column means, kept on the way to explanations, reports and written files.

use boscage_data::{Categories, Inputs, Meaning, Quantity, Schema};
use boscage_io::StoredType;

use super::*;

fn meant(column: Column<'static>, meaning: Meaning) -> Table<'static> {
    let mut table = Table::from_columns([("c", column)]).unwrap();
    table.set_meaning(0, meaning);
    table
}

#[test]
fn a_schemas_columns_train_with_its_order_however_they_came() {
    let order = list(&["low", "mid", "high"]);
    let sizes = Categories::new(order.clone(), vec![2, 0, 1]);
    let schema = Schema::of(&meant(sizes.into(), Meaning { ordered: true, ..<_>::default() }));
    let text = || Column::from(vec!["high", "new", "low"]);
    for given in [vec![("c", text())], vec![("other", vec![1, 2, 3].into()), ("c", text())]] {
        let given = Table::from_columns(given).unwrap();
        let own = schema.columns_of(&given).unwrap();
        assert_eq!(cells(&own.column(0)), ["high", "_", "low"]);
        assert_eq!(Schema::of(&own), schema);
    }
}

#[test]
fn cells_are_read_on_the_schemas_clock() {
    let zoned = |zone: &str| Meaning { zone: Some(zone.into()), ..<_>::default() };
    let midnight = Column::Time(vec![0.0]);
    let schema = Schema::of(&meant(midnight.clone(), zoned("Asia/Tokyo")));
    let read = |meaning: &Meaning| Inputs::values_of(&schema, 0, &midnight, meaning).unwrap();
    assert_eq!([read(&zoned("UTC")), read(Meaning::plain())], [[9.0 * 3600.0], [0.0]]);
}

#[test]
fn durations_and_times_of_day_are_spelled_as_such() {
    let table = load("wait,opens,day\n1 days 02:00:00,14:30,2024-03-05\n3 days,09:00,2024-03-06\n");
    let schema = Schema::of(&table.table);
    let spelled = [0, 1, 2].map(|column| schema.spell_threshold(column, 95_400.002).unwrap());
    assert_eq!(spelled, ["1d 2h 30m", "02:30:00", "1970-01-02T02:30:00.002"]);
    assert_eq!(Quantity::Duration.spell(0.153).unwrap(), "153ms");
    for beyond in [f64::NAN, f64::INFINITY, 1e300, -1e300] {
        assert_eq!(Quantity::Duration.spell(beyond), None);
    }
}

#[test]
fn a_long_id_is_never_written_as_a_double() {
    let id = "9007199254740993";
    assert_eq!([[id, "1.5"], ["1.5", id]].map(StoredType::of), [["a"], ["a"]].map(StoredType::of));
}

#[cfg(feature = "parquet")]
#[test]
fn an_order_that_parquet_did_not_store_is_not_made_up() {
    use arrow_array::{DictionaryArray, RecordBatch, StringArray};
    use parquet::file::properties::WriterProperties;
    use std::sync::Arc;

    let levels = Arc::new(StringArray::from(vec!["low", "high"]));
    let array = DictionaryArray::new(arrow_array::Int32Array::from(vec![0, 1, 0]), levels);
    let field = arrow_schema::Field::new("c", arrow_array::Array::data_type(&array).clone(), false);
    let schema = Arc::new(arrow_schema::Schema::new(vec![field.with_dict_is_ordered(true)]));
    let batch = RecordBatch::try_new(schema.clone(), vec![Arc::new(array)]).unwrap();
    for has_page in [true, false] {
        let settings = WriterProperties::builder().set_dictionary_enabled(has_page).build();
        let writer = parquet::arrow::ArrowWriter::try_new(vec![], schema.clone(), Some(settings));
        let mut writer = writer.unwrap();
        writer.write(&batch).unwrap();
        assert_eq!(load(writer.into_inner().unwrap()).table.meaning(0).ordered, has_page);
    }
}
