//! The one way in for Arrow arrays, whether from Parquet, Python or Spark.

use arrow_array::cast::AsArray;
use arrow_array::types::{Decimal128Type, Float32Type, Float64Type, Int64Type, UInt64Type};
use arrow_array::{Array, ArrayRef, new_empty_array};
use arrow_cast::cast;
use arrow_schema::{DataType, Field, TimeUnit};
use boscage_data::{Error, Quantity};

use super::Raw;
use super::texts::Texts;
use super::times::Times;
use crate::cell::epoch::from_ticks;

/// Whether pandas stored the labels of its rows under this name, for want of one of their own.
pub(crate) fn is_row_label(name: &str) -> bool {
    let level = name.strip_prefix("__index_level_").and_then(|rest| rest.strip_suffix("__"));
    level.is_some_and(crate::cell::number::is_digits)
}

/// The column that some chunks make. Floats that lie in one piece are borrowed.
pub(crate) fn column<'a>(field: &Field, chunks: &[&'a ArrayRef]) -> Result<Raw<'a>, Error> {
    let [only] = chunks else {
        let mut all = Raw::blank(0);
        all.append(chunk(field, &new_empty_array(field.data_type()))?);
        chunks.iter().try_for_each(|it| chunk(field, it).map(|more| all.append(more)))?;
        return Ok(all);
    };
    Ok(match (only.data_type(), only.null_count()) {
        (DataType::Float64, 0) => {
            Raw::Doubles(only.as_primitive::<Float64Type>().values()[..].into(), Quantity::Plain)
        }
        (DataType::Float32, 0) => {
            Raw::Singles(only.as_primitive::<Float32Type>().values()[..].into())
        }
        _ => chunk(field, only)?,
    })
}

/// The cells of one array.
pub(crate) fn chunk(field: &Field, array: &dyn Array) -> Result<Raw<'static>, Error> {
    use DataType as Type;
    let unsupported = || Error::ColumnType {
        name: field.name().clone(),
        found: format!("the type {}", field.data_type()),
        expected: "numbers, text, booleans or dates",
    };
    let to = |kind: &Type| cast(array, kind).map_err(|_| unsupported());
    let seconds = |per_second: i64| -> Result<Vec<f64>, Error> {
        let ticks = to(&Type::Int64)?;
        let read = |ticks: Option<i64>| ticks.map_or(f64::NAN, |it| from_ticks(it, per_second));
        Ok(ticks.as_primitive::<Int64Type>().iter().map(read).collect())
    };
    let naive = |clock, quantity| Raw::Times(Times::naive(clock, quantity));
    Ok(match array.data_type() {
        Type::Null => Raw::blank(array.len()),
        Type::Boolean => Raw::Booleans(array.as_boolean().iter().collect()),
        Type::Utf8 => texts(array.as_string::<i32>().iter()),
        Type::LargeUtf8 => texts(array.as_string::<i64>().iter()),
        Type::Utf8View => texts(array.as_string_view().iter()),
        Type::Binary | Type::LargeBinary | Type::BinaryView => {
            texts(to(&Type::BinaryView)?.as_binary_view().iter())
        }
        Type::FixedSizeBinary(16) => {
            let ids = array.as_fixed_size_binary().iter();
            let ids =
                Vec::from_iter(ids.map(|id| Some(uuid(u128::from_be_bytes(id?.try_into().ok()?)))));
            texts(ids.iter().map(Option::as_ref))
        }
        Type::Float16 | Type::Float32 => {
            let singles = to(&Type::Float32)?;
            let singles = singles.as_primitive::<Float32Type>().iter();
            Raw::Singles(singles.map(|value| value.unwrap_or(f32::NAN)).collect())
        }
        Type::Int64 => {
            let wholes = array.as_primitive::<Int64Type>().iter();
            match period_frequency(field) {
                Some(frequency) => Raw::periods(wholes, &frequency).ok_or_else(unsupported)?,
                None => Raw::wholes(wholes.map(|whole| whole.map(i128::from))),
            }
        }
        Type::UInt64 => {
            Raw::wholes(array.as_primitive::<UInt64Type>().iter().map(|it| it.map(i128::from)))
        }
        Type::Decimal64(_, 0) | Type::Decimal128(_, 0) | Type::Decimal256(..=38, 0) => {
            Raw::wholes(to(&Type::Decimal128(38, 0))?.as_primitive::<Decimal128Type>().iter())
        }
        // Its digits give the double that a CSV of the same table does, which dividing may not.
        Type::Decimal128(16.., _) | Type::Decimal256(..) => {
            let digits = to(&Type::LargeUtf8)?;
            let read = |text: Option<&str>| text.and_then(|text| fast_float2::parse(text).ok());
            let values = digits.as_string::<i64>().iter().map(read);
            Raw::doubles(values.map(|value| value.unwrap_or(f64::NAN)).collect())
        }
        kind if kind.is_numeric() => {
            let doubles = to(&Type::Float64)?;
            let doubles = doubles.as_primitive::<Float64Type>().iter();
            Raw::doubles(doubles.map(|value| value.unwrap_or(f64::NAN)).collect())
        }
        Type::Date32 => {
            naive(seconds(1)?.into_iter().map(|days| days * 86_400.0).collect(), Quantity::Plain)
        }
        Type::Date64 => naive(seconds(1000)?, Quantity::Plain),
        Type::Timestamp(unit, None) => naive(seconds(per_second(unit))?, Quantity::Plain),
        Type::Timestamp(unit, Some(zone)) => {
            Raw::Times(Times::zoned(seconds(per_second(unit))?, zone)?)
        }
        Type::Time32(unit) | Type::Time64(unit) => {
            naive(seconds(per_second(unit))?, Quantity::TimeOfDay)
        }
        Type::Duration(unit) => Raw::Doubles(seconds(per_second(unit))?.into(), Quantity::Duration),
        Type::Dictionary(_, kind) => {
            let (dictionary, ordered) = (array.as_any_dictionary(), is_ordered(field));
            // A few rows need not spell a whole dictionary, unless it gives their order.
            if dictionary.values().is_empty() || !ordered && array.len() < 16 {
                return Ok(chunk(field, &to(kind)?)?.into_dictionary(0..array.len(), ordered));
            }
            let keys = dictionary.normalized_keys().into_iter().enumerate();
            let keys = keys.map(|(row, key)| if array.is_null(row) { usize::MAX } else { key });
            chunk(field, dictionary.values())?.into_dictionary(keys, ordered)
        }
        Type::List(item) | Type::LargeList(item) | Type::FixedSizeList(item, _) => {
            let lists = lists(array, item.data_type()).ok_or_else(unsupported)?;
            texts(lists.iter().map(Option::as_ref))
        }
        Type::RunEndEncoded(_, values) => chunk(field, &to(values.data_type())?)?,
        _ => return Err(unsupported()),
    })
}

/// Whether a dictionary's levels have an order. Before 1.36, polars says so only in metadata.
fn is_ordered(field: &Field) -> bool {
    let marks_enum = |(key, value): (&String, &String)| {
        key.starts_with("_PL_ENUM_VALUES") || key == "POLARS.CATEGORICAL_TYPE" && value == "ENUM"
    };
    field.dict_is_ordered() == Some(true) || field.metadata().iter().any(marks_enum)
}

fn texts<'a, T: AsRef<[u8]> + ?Sized + 'a>(
    cells: impl ExactSizeIterator<Item = Option<&'a T>>,
) -> Raw<'static> {
    Raw::Texts(Texts::collect(cells.map(|cell| cell.map(T::as_ref)), |text| text))
}

/// Lists of texts or whole numbers as Python prints them, which is how a CSV of the table has them.
fn lists(array: &dyn Array, item: &DataType) -> Option<Vec<Option<String>>> {
    let is_text = item.is_string() || item.is_null() || matches!(item, DataType::Dictionary(..));
    let of_texts = DataType::LargeList(Field::new_list_field(DataType::LargeUtf8, true).into());
    let lists = (is_text || item.is_integer()).then(|| cast(array, &of_texts).ok())??;
    let quoted = |item: &str| match item.contains('\'') {
        _ if !is_text => item.to_owned(),
        true => format!("\"{item}\""),
        false => format!("'{item}'"),
    };
    let spell = |list: ArrayRef| {
        let items = Vec::from_iter(list.as_string::<i64>().iter().flatten().map(quoted));
        format!("[{}]", items.join(", "))
    };
    Some(lists.as_list::<i64>().iter().map(|list| list.map(spell)).collect())
}

fn uuid(bits: u128) -> String {
    let hex = format!("{bits:032x}");
    [&hex[..8], &hex[8..12], &hex[12..16], &hex[16..20], &hex[20..]].join("-")
}

fn per_second(unit: &TimeUnit) -> i64 {
    match unit {
        TimeUnit::Second => 1,
        TimeUnit::Millisecond => 1000,
        TimeUnit::Microsecond => 1_000_000,
        TimeUnit::Nanosecond => 1_000_000_000,
    }
}

/// The frequency of a column of pandas periods, which are stored as their numbers.
fn period_frequency(field: &Field) -> Option<String> {
    field.extension_type_name().filter(|&name| name == "pandas.period")?;
    let about: serde_json::Value = serde_json::from_str(field.extension_type_metadata()?).ok()?;
    about["freq"].as_str().map(String::from)
}
