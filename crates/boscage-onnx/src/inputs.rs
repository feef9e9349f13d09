//! The graph's inputs, and the matrix of numbers that is made from them.

use std::collections::{BTreeMap, BTreeSet};

use boscage::ColumnKind::{Boolean, Categorical, Numeric, Time};
use boscage::data::{Schema, Zone};

use crate::graph::Graph;
use crate::proto::{Attribute, Element, Tensor};
use crate::slots::{FIRST_PLACE, Places, Slot, Slots};
use crate::{Error, Precision, calendar, zones};

/// Single precision holds each place up to here.
const MAX_LEVELS: usize = (1 << f32::MANTISSA_DIGITS) - FIRST_PLACE as usize;

pub(crate) struct Inputs {
    /// One for each column, or just one for a matrix.
    names: Vec<String>,
    /// For each column of instants, the zone whose clock the trees read.
    zones: Vec<Option<Zone>>,
    is_matrix: bool,
    /// Of the numbers that come in.
    given: Precision,
    /// Of the trees. Single precision would put a time out by minutes.
    pub(crate) precision: Precision,
}

impl Inputs {
    pub(crate) fn declare(
        graph: &mut Graph,
        schema: &Schema,
        given: Precision,
    ) -> Result<Self, Error> {
        let columns = 0..schema.n_columns();
        if columns.is_empty() {
            return Err(Error::NoColumns);
        }
        if let Some(column) = columns.clone().find(|&at| schema.levels(at).len() > MAX_LEVELS) {
            return Err(Error::TooManyLevels {
                name: schema.name(column).into(),
                limit: MAX_LEVELS,
            });
        }
        let has = |kind| columns.clone().any(|column| schema.kind(column) == kind);
        let is_matrix = !has(Categorical) && !has(Time);
        let precision = if has(Time) { Precision::Double } else { given };
        let element = |column| match schema.kind(column) {
            Numeric | Boolean => given.into(),
            Categorical => Element::String,
            Time => Element::Double,
        };
        let zone = |at| {
            let Some(zone) = &schema.meaning(at).zone else { return Ok(None) };
            let unknown =
                || Error::UnknownZone { name: schema.name(at).into(), zone: zone.clone() };
            Zone::named(zone).ok_or_else(unknown).map(Some)
        };
        let zones = columns.clone().map(zone).collect::<Result<_, _>>()?;
        let names = match is_matrix {
            true => vec![graph.input("X", given.into(), Some(columns.len()))],
            false => columns.map(|at| graph.input(&schema.name(at), element(at), None)).collect(),
        };
        Ok(Self { names, zones, is_matrix, given, precision })
    }

    /// The matrix, and which of its columns each slot is.
    pub(crate) fn matrix(&self, graph: &mut Graph, slots: Slots<'_>) -> (String, Vec<u32>) {
        let (schema, mut places) = (slots.schema, vec![0; slots.n_slots]);
        if self.is_matrix {
            for (feature, slots) in slots.of_features {
                places[slots[0].0 as usize] = feature as u32;
            }
            return (self.names[0].clone(), places);
        }
        let all = slots.of_features.values().flatten();
        all.zip(0..).for_each(|((slot, _), place)| places[*slot as usize] = place);
        let mut clocks = BTreeMap::new();
        let block = |(feature, slots): (usize, Vec<_>)| {
            let column = schema.column_of(feature);
            let input = &self.names[column];
            let input = match &self.zones[column] {
                Some(zone) => {
                    clocks.entry(column).or_insert_with(|| zones::clock(graph, input, zone))
                }
                None => input,
            };
            let numbers = match (schema.kind(feature), schema.time_part(feature)) {
                (Categorical, _) => {
                    return self.look_up(graph, input, (schema, feature), &slots);
                }
                (_, Some(part)) => calendar::part(graph, input, part),
                (Time, _) => input.clone(),
                _ => graph.cast(input, [self.given, self.precision]),
            };
            graph.with("Unsqueeze", &numbers, Tensor::integers([1]))
        };
        let blocks: Vec<String> = slots.of_features.into_iter().map(block).collect();
        let blocks: Vec<&str> = blocks.iter().map(String::as_str).collect();
        (graph.apply("Concat", &blocks, [Attribute::int("axis", 1)]), places)
    }

    /// Each row's place in each of the orders: its text is looked up once, and picks a row of a
    /// table. The last row, which any other text picks, is missing values.
    fn look_up(
        &self,
        graph: &mut Graph,
        texts: &str,
        (schema, feature): (&Schema, usize),
        orders: &[(Slot, Places)],
    ) -> String {
        let levels = schema.levels(feature);
        let (places, keys) = spellings(schema, feature).into_iter().unzip();
        let attributes = [
            Attribute::ints("values_int64s", places),
            Attribute::strings("keys_strings", keys),
            Attribute::int("default_int64", levels.len() as i64),
        ];
        let level = graph.apply("LabelEncoder", &[texts], attributes);
        let cells = (0..=levels.len()).flat_map(|level| {
            orders
                .iter()
                .map(move |(_, places)| places.get(level).unwrap_or(&f32::NAN).to_le_bytes())
        });
        let table = Tensor::of(Element::Float, cells).shaped(&[levels.len() + 1, orders.len()]);
        let table = graph.constant(table);
        let places = graph.apply("Gather", &[&table, &level], []);
        graph.cast(&places, [Precision::Single, self.precision])
    }
}

/// The texts that stand for the levels of a feature, each after its level's position. No operator
/// changes letter case without a locale, so the usual other cases of a few levels are listed.
fn spellings(schema: &Schema, feature: usize) -> Vec<(u32, String)> {
    const MAX_LEVELS_IN_ANY_CASE: usize = 256;
    let levels = schema.levels(feature);
    if levels.is_empty() {
        // An empty list is no attribute.
        return vec![(0, String::new())];
    }
    let cases = |level: &String| {
        let lower = level.trim().to_lowercase();
        let (first, rest) = lower.split_at(lower.ceil_char_boundary(1));
        [first.to_uppercase() + rest, lower.to_uppercase(), lower]
    };
    let few = levels.iter().filter(|_| levels.len() <= MAX_LEVELS_IN_ANY_CASE);
    let texts = BTreeSet::from_iter(levels.iter().cloned().chain(few.flat_map(cases)));
    let known = |text: String| Some((schema.find_level(feature, &text)? as u32, text));
    texts.into_iter().filter_map(known).collect()
}
