//! Parquet stores a time in UTC, and its zone apart. A CSV file of the same table shows the zone's clock.

use arrow_schema::DataType;
use foldhash::HashMap;
use jiff::Timestamp;
use jiff::fmt::temporal::DateTimeParser;
use jiff::tz::TimeZone;
use parquet::arrow::parquet_to_arrow_schema;
use parquet::errors::ParquetError;
use parquet::file::metadata::FileMetaData;

/// The zone of each column that has one, by the column's name.
pub(super) fn zones(file: &FileMetaData) -> Result<HashMap<String, TimeZone>, ParquetError> {
    let schema = parquet_to_arrow_schema(file.schema_descr(), file.key_value_metadata())?;
    let mut zones = HashMap::default();
    for field in schema.fields() {
        if let DataType::Timestamp(_, Some(zone)) = field.data_type() {
            let name = field.name();
            let zone = DateTimeParser::new().parse_time_zone(&**zone).map_err(|_| {
                ParquetError::General(format!("column `{name}` has the unknown zone `{zone}`"))
            })?;
            zones.insert(name.clone(), zone);
        }
    }
    Ok(zones)
}

/// Seconds since 1970 in UTC, as a clock in `zone` shows them.
pub(super) fn on_clock(seconds: f64, zone: Option<&TimeZone>) -> f64 {
    let offset = zone.zip(Timestamp::from_second(seconds.floor() as i64).ok());
    seconds + offset.map_or(0.0, |(zone, time)| zone.to_offset(time).seconds().into())
}
