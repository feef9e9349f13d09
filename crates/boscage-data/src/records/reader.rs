//! Records read as a model needs them.

use std::sync::Arc;

use super::{Feature, Features, table_of};
use crate::{ColumnKind, Error, Lookup, Schema, Table};

/// [`Features`] matched to a training [`Schema`] by name. A level that training never saw is missing.
pub struct RecordReader<T> {
    /// The feature for each of the schema's columns.
    columns: Vec<Arc<Feature<T>>>,
    schema: Schema,
}

impl<T> RecordReader<T> {
    /// Finds a feature of the right kind for each of the schema's columns. The rest are ignored.
    pub fn new(features: &Features<T>, schema: &Schema) -> Result<Self, Error> {
        features.check()?;
        let names: Vec<_> = features.features.iter().map(|feature| &feature.name).collect();
        let lookup = Lookup::new(&names);
        let find = |column| {
            let name = schema.name(column);
            let found = lookup.find(&name).ok_or_else(|| Error::absent_columns(&[&name]))?;
            let feature = &features.features[found];
            match (feature.kind(), schema.kind(column)) {
                (ColumnKind::Numeric, ColumnKind::Boolean) => {}
                (found, expected) if found == expected => {}
                (found, expected) => {
                    return Err(Error::Kind { name: name.into(), found, expected });
                }
            }
            Ok(feature.clone())
        };
        let columns = (0..schema.n_columns()).map(find).collect::<Result<_, _>>()?;
        Ok(Self { columns, schema: schema.clone() })
    }

    /// One record as a [`Row`](crate::Row) of the schema.
    pub fn row(&self, record: &T) -> Result<Vec<f64>, Error> {
        let (mut row, mut text) = (vec![0.0; self.schema.n_features()], String::new());
        for (at, feature) in self.columns.iter().enumerate() {
            let value = feature.value(record, &mut text, |text| {
                self.schema.find_words(at, text, |word| row[word] = 1.0);
                self.schema.exact_level(at, text)
            });
            row[at] = value.map_err(|problem| feature.error(None, problem))?;
        }
        Ok(row)
    }

    /// Many records as a table that the schema reads just as it does each [`row`](Self::row).
    pub fn table(&self, records: &[T]) -> Result<Table<'static>, Error> {
        let columns = self.columns.iter().enumerate().map(|(at, feature)| {
            if !self.schema.words(at).is_empty() {
                return Ok((&*feature.name, feature.column(records)?));
            }
            let values = feature.values(records, |text| self.schema.exact_level(at, text))?;
            Ok((&*feature.name, feature.column_of(values, self.schema.levels(at).to_vec())))
        });
        table_of(records.len(), columns)
    }
}
