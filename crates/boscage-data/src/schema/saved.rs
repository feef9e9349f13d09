//! A schema as a file holds it.

use serde::{Deserialize, Serialize};

use super::{Levels, Schema};
use crate::{ColumnKind, DateOrder, Meaning, Quantity, TimePart, Tokenizer};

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

fn tags(meaning: &Meaning, words: &[String]) -> Vec<Tag> {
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
        meaning.text.map(|tokenizer| ("text", tokenizer.name())),
        flag("empty", meaning.empty),
        flag("hides_rare", meaning.hides_rare),
    ];
    let words = words.iter().map(|word| ("word", word.as_str()));
    all.into_iter()
        .flatten()
        .chain(words)
        .map(|(name, value)| (name.into(), value.into()))
        .collect()
}

fn meaning(tags: Vec<Tag>) -> Result<(Meaning, Vec<String>), String> {
    let (mut meaning, mut words) = (Meaning::default(), Vec::new());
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
            "text" if value == "words" => meaning.text = Some(Tokenizer::Words),
            "text" if value == "tags" => meaning.text = Some(Tokenizer::Tags),
            "word" => words.push(value),
            "empty" => meaning.empty = true,
            "hides_rare" => meaning.hides_rare = true,
            _ => return Err(format!("a column is marked `{name}`, which needs a later boscage")),
        }
    }
    Ok((meaning, words))
}

impl From<Schema> for Saved {
    fn from(schema: Schema) -> Self {
        let levels = schema.levels.iter().map(|(at, levels)| (*at, levels.texts.clone())).collect();
        let names = schema.names().map(<[_]>::to_vec);
        let tagged = |(at, meaning)| (at, tags(meaning, schema.words(at)));
        let meanings = schema.meanings.iter().map(tagged).collect();
        let columns = Columns { kinds: schema.kinds, levels, time_parts: schema.time_parts };
        match names {
            _ if schema.has_meanings => Self::WithMeanings(names, columns, meanings),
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
        let mut words = Vec::new();
        let read = |(at, tags)| {
            let (meaning, own) = meaning(tags)?;
            words.extend((!own.is_empty()).then(|| (at, Levels::new(own))));
            Ok((at, meaning))
        };
        let meanings = meanings.into_iter().flatten().map(read).collect::<Result<_, String>>()?;
        Ok(Self {
            names: names.map(Into::into),
            kinds,
            levels: levels.into_iter().map(|(at, texts)| (at, Levels::new(texts))).collect(),
            time_parts,
            words: words.into(),
            meanings,
            has_meanings,
        })
    }
}
