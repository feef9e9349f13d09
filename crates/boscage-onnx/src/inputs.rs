//! The graph's inputs, and the matrix of numbers that is made from them.

use boscage::ColumnKind::{Boolean, Categorical, Numeric, Time};
use boscage::data::Schema;

use crate::graph::Graph;
use crate::proto::{Attribute, Element, Tensor};
use crate::slots::{FIRST_PLACE, Places, Slot, Slots};
use crate::{Error, Precision, calendar};

/// Single precision holds each place up to here.
const MAX_LEVELS: usize = (1 << f32::MANTISSA_DIGITS) - FIRST_PLACE as usize;

pub(crate) struct Inputs {
    /// One for each column, or just one for a matrix.
    names: Vec<String>,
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
        let names = match is_matrix {
            true => vec![graph.input("X", given.into(), Some(columns.len()))],
            false => columns.map(|at| graph.input(&schema.name(at), element(at), None)).collect(),
        };
        Ok(Self { names, is_matrix, given, precision })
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
        let block = |(feature, slots): (usize, Vec<_>)| {
            let input = &self.names[schema.column_of(feature)];
            let numbers = match (schema.kind(feature), schema.time_part(feature)) {
                (Categorical, _) => {
                    return self.look_up(graph, input, schema.levels(feature), &slots);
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
        levels: &[String],
        orders: &[(Slot, Places)],
    ) -> String {
        // An empty list is no attribute.
        let keys = if levels.is_empty() { vec![String::new()] } else { levels.to_vec() };
        let attributes = [
            Attribute::ints("values_int64s", (0..keys.len() as u32).collect()),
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
