//! A schema as a file holds it.

use serde::{Deserialize, Serialize};

use super::{Levels, Schema};
use crate::{ColumnKind, DateOrder, Meaning, Quantity, TimePart};

/// Formats 1 and 2 began a schema with an `Option` of names, whose two tags are encoded as those
/// of the first two variants. So every format is read alike, wherever the schema lies.
#[derive(Serialize, Deserialize)]
pub(super) enum Saved {
    Unnamed(Columns),
    Named(Vec<String>, Columns),
    WithMeanings(Option<Vec<String>>, Columns, Vec<(usize, Vec<Tag>)>),
}

#[derive(Serialize, Deserialize)]
pub(super) struct Columns {
    kinds: Vec<ColumnKind>,
    levels: Vec<(usize, Vec<String>)>,
    time_parts: Vec<(usize, TimePart)>,
}

/// A name and a value. A new name needs no new format, and an older reader refuses it.
type Tag = (String, String);

fn tags(meaning: &Meaning) -> Vec<Tag> {
    let flag = |name, is_set: bool| is_set.then_some((name, ""));
    let quantity = match &meaning.quantity {
        Quantity::Plain => None,
        Quantity::Duration => Some(("duration", "")),
        Quantity::TimeOfDay => Some(("time_of_day", "")),
        Quantity::Period(frequency) => Some(("period", frequency.as_str())),
        Quantity::Unit(unit) => Some(("unit", unit.as_str())),
    };
    let all = [
        quantity,
        meaning.zone.as_deref().map(|zone| ("zone", zone)),
        meaning.date_order.map(|order| ("date_order", order.first())),
        flag("decimal_comma", meaning.decimal_comma),
        meaning.first_index.map(|first| ("first_index", if first == 0 { "0" } else { "1" })),
        flag("ordered", meaning.ordered),
        flag("declared", meaning.declared),
        flag("empty", meaning.empty),
        flag("hides_rare", meaning.hides_rare),
    ];
    all.into_iter().flatten().map(|(name, value)| (name.into(), value.into())).collect()
}

fn meaning(tags: Vec<Tag>) -> Result<Meaning, String> {
    let mut meaning = Meaning::default();
    for (name, value) in tags {
        let order = DateOrder::ALL.into_iter().find(|order| order.first() == value);
        match name.as_str() {
            "duration" => meaning.quantity = Quantity::Duration,
            "time_of_day" => meaning.quantity = Quantity::TimeOfDay,
            "period" => meaning.quantity = Quantity::Period(value),
            "unit" => meaning.quantity = Quantity::Unit(value),
            "zone" => meaning.zone = Some(value),
            "date_order" if order.is_some() => meaning.date_order = order,
            "decimal_comma" => meaning.decimal_comma = true,
            "first_index" => meaning.first_index = Some((value != "0").into()),
            "ordered" => meaning.ordered = true,
            "declared" => meaning.declared = true,
            "empty" => meaning.empty = true,
            "hides_rare" => meaning.hides_rare = true,
            _ => return Err(format!("a column is marked `{name}`, which needs a later boscage")),
        }
    }
    Ok(meaning)
}

impl From<Schema> for Saved {
    fn from(schema: Schema) -> Self {
        let levels = schema.levels.iter().map(|(at, levels)| (*at, levels.texts.clone())).collect();
        let names = schema.names().map(<[_]>::to_vec);
        let columns = Columns { kinds: schema.kinds, levels, time_parts: schema.time_parts };
        match names {
            _ if schema.has_meanings => {
                let meanings = schema.meanings.iter().map(|(at, meaning)| (at, tags(meaning)));
                Self::WithMeanings(names, columns, meanings.collect())
            }
            Some(names) => Self::Named(names, columns),
            None => Self::Unnamed(columns),
        }
    }
}

impl TryFrom<Saved> for Schema {
    type Error = String;

    fn try_from(saved: Saved) -> Result<Self, String> {
        let (names, Columns { kinds, levels, time_parts }, meanings) = match saved {
            Saved::Unnamed(columns) => (None, columns, None),
            Saved::Named(names, columns) => (Some(names), columns, None),
            Saved::WithMeanings(names, columns, meanings) => (names, columns, Some(meanings)),
        };
        let has_meanings = meanings.is_some();
        let meanings = meanings.into_iter().flatten().map(|(at, tags)| Ok((at, meaning(tags)?)));
        Ok(Self {
            names: names.map(Into::into),
            kinds,
            levels: levels.into_iter().map(|(at, texts)| (at, Levels::new(texts))).collect(),
            time_parts,
            meanings: meanings.collect::<Result<_, String>>()?,
            has_meanings,
        })
    }
}
