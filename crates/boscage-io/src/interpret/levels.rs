//! Giving levels the spelling that they had in training.

use std::borrow::Cow;
use std::sync::OnceLock;

use boscage_data::{Categories, ColumnKind, Schema, words};
use foldhash::HashMap;

use super::draft::Context;
use crate::cell::{duration, number, time, word};
use crate::raw::texts::Texts;

/// Finds the level that a text respells, among those that a model knows for one column.
#[derive(Debug, Default)]
pub(crate) struct Respellings(OnceLock<Keys>);

#[derive(Debug)]
struct Keys {
    /// `None` where two known levels have one key.
    levels: HashMap<String, Option<usize>>,
    /// Dates are slow to try, so they are tried only where some level is one, or in ISO 8601.
    has_times: bool,
    /// Whether `007` is `7`. For a model that recorded no meanings it never was.
    drops_zeros: bool,
}

impl Respellings {
    /// Reads texts as levels. One that is not known stays, to be counted as unseen.
    pub(crate) fn read(
        &self,
        texts: Texts,
        schema: &Schema,
        at: usize,
        drops_zeros: bool,
        context: Context,
    ) -> Categories {
        let known = schema.levels(at);
        texts.into_categories(|text| match schema.exact_level(at, text) {
            _ if context.is_declared_missing(text) => None,
            Some(_) => Some(text.into()),
            None => match self.find(text, known, drops_zeros) {
                Some(level) => Some(known[level].clone().into()),
                None if context.is_missing(text.trim(), ColumnKind::Categorical) => None,
                None => Some(word::tidy(text)),
            },
        })
    }

    fn find(&self, text: &str, known: &[String], drops_zeros: bool) -> Option<usize> {
        if known.is_empty() || text.is_empty() {
            return None;
        }
        let keys = self.0.get_or_init(|| Keys::of(known, drops_zeros));
        let by_key = keys.levels.get(&*key(text, keys.has_times, keys.drops_zeros)).copied();
        by_key
            .or_else(|| keys.levels.get(truth_key(text).filter(|_| known.len() <= 2)?).copied())?
    }
}

impl Keys {
    fn of(known: &[String], drops_zeros: bool) -> Self {
        let has_times = known.iter().take(20).any(|level| time::parse(level).is_some());
        // `Y` and `N` are true and false only as a pair.
        let truths = Vec::from_iter(known.iter().filter_map(|level| words::boolean(level)));
        let is_paired = |(truth, pair): (bool, _)| truths.contains(&(!truth, pair));
        let mut levels = HashMap::default();
        for (at, level) in known.iter().enumerate() {
            let truth = truth_key(level).filter(|_| words::boolean(level).is_some_and(is_paired));
            let key =
                truth.map_or_else(|| key(level, has_times, drops_zeros).into_owned(), String::from);
            levels.entry(key).and_modify(|found| *found = None).or_insert(Some(at));
        }
        Self { levels, has_times, drops_zeros }
    }
}

fn truth_key(text: &str) -> Option<&'static str> {
    words::boolean(text.trim()).map(|(truth, _)| if truth { "1" } else { "0" })
}

fn seconds(text: &str, may_be_time: bool) -> Option<f64> {
    let time = match may_be_time {
        true => time::parse(text).and_then(|reading| reading.only()),
        false => time::iso(text.as_bytes()).map(|(seconds, _)| seconds),
    };
    time.or_else(|| duration::parse(text))
}

/// One text for the ways in which routes respell a level: `1`, `1.0`, `01`, `1,0`, `TRUE`; a single
/// and its double; a date and its seconds.
fn key(text: &str, may_be_time: bool, drops_zeros: bool) -> Cow<'_, str> {
    let text = word::tidy(text);
    if number::is_padded(&text) && !drops_zeros {
        return text;
    }
    if let Ok(whole) = text.parse::<i128>() {
        return whole.to_string().into();
    }
    if let Some(truth) = truth_key(&text).filter(|_| text.len() > 1) {
        return truth.into();
    }
    let number = number::parse(&text).filter(|_| !number::is_id(&text)).map(|(value, _)| value);
    match number.or_else(|| seconds(&text, may_be_time)) {
        Some(value)
            if value.fract() != 0.0 && (value.abs() < 1e3 || f64::from(value as f32) == value) =>
        {
            (value as f32).to_string().into()
        }
        Some(value) => (value + 0.0).to_string().into(),
        None => text,
    }
}
