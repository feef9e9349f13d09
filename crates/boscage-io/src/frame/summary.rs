//! Agreeing on the kinds of a table's columns, when no one machine has all its rows.

use std::collections::BTreeMap;

use boscage_data::{Categories, ColumnKind, ColumnSchema, Error, Notice, Schema, words};
use serde::{Deserialize, Serialize};

use super::columns::Frame;
use super::values::Values;
use crate::cell::{duration, number, time, word};
use crate::raw::Raw;
use crate::raw::texts::TextKind;

/// The texts that are kept of each shape. More than any rule of guessing counts.
const MOST_TEXTS: usize = 128;

/// Enough of a frame to guess its kinds. The summaries of parts merge, in any order, into one that
/// guesses as the whole would.
///
/// Read each part with a [`FrameReader`](crate::FrameReader) of its [`schema`](Self::schema).
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct KindSummary {
    /// The columns whose type says what they are. The others are numeric here.
    typed: Schema,
    untyped: BTreeMap<usize, Witnesses>,
}

/// Some cells of each shape that a column has. A guess depends on little else.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
struct Witnesses {
    /// The first few texts of each shape, and whether each occurs more than once.
    by_shape: BTreeMap<String, BTreeMap<String, bool>>,
    are_wholes: bool,
    is_declared: bool,
}

impl KindSummary {
    /// Summarises a frame, whose columns at the positions `categorical` are declared so.
    pub fn of(frame: Frame<'_>, categorical: &[usize]) -> Result<Self, Error> {
        let (labels, mut untyped, mut columns) = (frame.labels()?, BTreeMap::new(), Vec::new());
        for (at, (values, name)) in frame.columns.into_iter().zip(&labels).enumerate() {
            let (raw, is_declared) = (values.into_raw(name)?, categorical.contains(&at));
            let mut column = ColumnSchema::of_kind(ColumnKind::Numeric);
            match raw {
                Raw::Texts(ref texts) if texts.kind == TextKind::Cells => {
                    untyped.insert(at, Witnesses::of(raw, is_declared));
                }
                _ if is_declared || matches!(raw, Raw::Texts(_)) => {
                    (column.kind, column.meaning.declared) = (ColumnKind::Categorical, is_declared);
                }
                Raw::Wholes(_) => _ = untyped.insert(at, Witnesses::of(raw, false)),
                Raw::Doubles(_, quantity) => column.meaning.quantity = quantity,
                Raw::Booleans(_) => column.kind = ColumnKind::Boolean,
                Raw::Times(times) => {
                    column.kind = ColumnKind::Time;
                    (column.meaning.quantity, column.meaning.zone) = (times.quantity, times.zone);
                }
                _ => {}
            }
            columns.push(column);
        }
        Ok(Self { typed: Schema::new(frame.names.as_deref(), columns), untyped })
    }

    /// Adds the summary of other rows, whose columns must have the same names and types.
    pub fn merge(&mut self, other: Self) -> Result<(), Error> {
        if self.typed != other.typed {
            let (found, expected) = ("parts of different types".into(), "one type");
            let differs = |&at: &usize| self.typed.kind(at) != other.typed.kind(at);
            let at = (0..self.typed.n_columns()).find(differs);
            let name = at.map_or(String::new(), |at| self.typed.name(at).into());
            return Err(Error::ColumnType { name, found, expected });
        }
        for (at, theirs) in other.untyped {
            let ours = self.untyped.entry(at).or_default();
            (ours.are_wholes, ours.is_declared) = (theirs.are_wholes, theirs.is_declared);
            for (shape, texts) in theirs.by_shape {
                texts.iter().for_each(|(text, &recurs)| ours.add(&shape, text, recurs));
            }
        }
        Ok(())
    }

    /// The kind and meaning of each column, without its levels, and what a user should be told.
    pub fn schema(&self) -> Result<(Schema, Vec<Notice>), Error> {
        let cells = Vec::from_iter(self.untyped.values().map(Witnesses::cells));
        let n_rows = cells.iter().map(Vec::len).max().unwrap_or(0);
        let specimen = |(witnesses, mut cells): (&Witnesses, Vec<Option<&str>>)| {
            cells.resize(n_rows, None);
            match witnesses.are_wholes {
                true => Values::wholes(cells.iter().map(|cell| (*cell)?.parse().ok())),
                false => Values::text(Categories::from_keys(cells, |&text| text.into())),
            }
        };
        let specimens = self.untyped.values().zip(cells).map(specimen).collect();
        let names = self.untyped.keys().map(|&at| self.typed.name(at).into()).collect();
        let declared = self.untyped.values().enumerate().filter(|(_, it)| it.is_declared);
        let declared = Vec::from_iter(declared.map(|(at, _)| at));
        let (table, notices) = Frame::new(Some(names), specimens).guess(&declared)?;

        let describe = |kind, meaning: &_| ColumnSchema {
            meaning: Clone::clone(meaning),
            ..ColumnSchema::of_kind(kind)
        };
        let typed = |at| describe(self.typed.kind(at), self.typed.meaning(at));
        let mut columns = Vec::from_iter((0..self.typed.n_columns()).map(typed));
        for (specimen, &at) in self.untyped.keys().enumerate() {
            let column = table.column(specimen);
            columns[at] = describe(column.kind(), table.meaning(specimen));
            // A reader takes `NA` for missing unless it is a level.
            if column.kind() == ColumnKind::Categorical {
                columns[at].levels = column.to_categories().sorted_levels();
                columns[at].levels.retain(|level| word::is_missing(level));
            }
        }
        Ok((Schema::new(self.typed.names(), columns), notices))
    }
}

impl Witnesses {
    fn of(raw: Raw<'_>, is_declared: bool) -> Self {
        let are_wholes = matches!(raw, Raw::Wholes(_));
        let mut witnesses = Self { are_wholes, is_declared, ..Self::default() };
        let levels = raw.into_texts().cut(str::trim).into_verbatim();
        levels.count_levels(|text, count| {
            // With so many words it stays text, and the slow parsers can be spared.
            let is_text = witnesses.by_shape.get(WORD).is_some_and(|it| it.len() == MOST_TEXTS);
            witnesses.add(&shape(text, is_text || is_declared), text, count > 1);
        });
        witnesses
    }

    fn add(&mut self, shape: &str, text: &str, recurs: bool) {
        let texts = self.by_shape.entry(shape.into()).or_default();
        if texts.len() < MOST_TEXTS || texts.last_key_value().is_some_and(|last| text <= &**last.0)
        {
            texts.entry(text.into()).and_modify(|seen| *seen = true).or_insert(recurs);
        }
        if texts.len() > MOST_TEXTS {
            texts.pop_last();
        }
    }

    fn cells(&self) -> Vec<Option<&str>> {
        let texts = self.by_shape.values().flatten();
        texts
            .flat_map(|(text, &recurs)| std::iter::repeat_n(Some(&**text), 1 + usize::from(recurs)))
            .collect()
    }
}

const WORD: &str = "word";

/// All that guessing asks of one cell.
fn shape(text: &str, is_text: bool) -> String {
    if word::is_no_value(text) || words::boolean(text).is_some() {
        return "marker".into();
    }
    if let Some((_, clue)) = number::parse(text) {
        return format!("{clue:?} {} {}", number::is_id(text), number::is_padded(text));
    }
    if let Some(reading) = (!is_text).then(|| time::parse(text)).flatten() {
        // The years that it could be in tell the order, and the month tells the zone.
        let year = |seconds: f64| (seconds / (365.25 * 86_400.0)).floor();
        let [day, month, first] = reading.seconds.map(year);
        let years = if first == day || first.is_nan() { None } else { Some(first) };
        let season = reading.offset.map(|_| boscage_data::TimePart::Month.of(reading.seconds[0]));
        let valid = [day, month, first].map(f64::is_nan);
        return format!("{:?} {valid:?} {years:?} {:?} {season:?}", reading.form, reading.offset);
    }
    match number::unit(text) {
        _ if !is_text && duration::parse(text).is_some() => "duration".into(),
        Some(unit) if !is_text => format!("unit {}", unit.len()),
        _ if word::is_code(text) => "code".into(),
        _ => WORD.into(),
    }
}
