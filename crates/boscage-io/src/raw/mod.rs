//! A column as its source holds it: text that is still to be read, or values that are typed.
//!
//! Every route ends here, so all that follows is written once.

#[cfg(feature = "arrow")]
pub(crate) mod arrow;
pub(crate) mod numbers;
pub(crate) mod texts;
pub(crate) mod times;
pub(crate) mod value;
pub(crate) mod wholes;

use std::borrow::Cow;

use boscage_data::{Categories, Column, Error, Meaning, Quantity, spell_clock, spell_time};

use self::numbers::Numbers;
use self::texts::{TextKind, Texts};
use self::times::Times;
use self::wholes::{EXACT, Wholes};
use crate::cell::period::Frequency;

#[derive(Clone)]
pub(crate) enum Raw<'a> {
    /// Text that was read as numbers at once, or nothing but nulls.
    Numbers(Numbers),
    Texts(Texts),
    Doubles(Cow<'a, [f64]>, Quantity),
    Singles(Cow<'a, [f32]>),
    Wholes(Wholes),
    Booleans(Vec<Option<bool>>),
    Times(Times),
    /// Rows of different forms, which must be read again as texts.
    Mixed,
}

impl<'a> Raw<'a> {
    pub(crate) fn blank(n_rows: usize) -> Self {
        Self::Numbers(vec![f64::NAN; n_rows].into())
    }

    pub(crate) fn doubles(values: Vec<f64>) -> Self {
        Self::Doubles(values.into(), Quantity::Plain)
    }

    /// A table's column, whose levels are texts of `kind` unless they are ordered.
    pub(crate) fn of(column: Column<'a>, meaning: &Meaning, kind: TextKind) -> Result<Self, Error> {
        Ok(match column {
            Column::F64(values) => Self::Doubles(values, meaning.quantity.clone()),
            Column::F32(values) => Self::Singles(values),
            Column::Boolean(truths) => Self::Booleans(truths),
            Column::Time(clock) => Self::Times(Times::meant(clock, meaning)?),
            Column::Categorical(levels) => Self::Texts(Texts::of(
                &levels,
                if meaning.ordered { TextKind::Ordered } else { kind },
            )),
        })
    }

    /// Doubles, unless that could lose a digit.
    pub(crate) fn wholes(mut wholes: impl Iterator<Item = Option<i128>>) -> Self {
        let mut doubles = Vec::with_capacity(wholes.size_hint().0);
        for whole in wholes.by_ref() {
            if whole.is_some_and(|whole| whole.unsigned_abs() > EXACT) {
                let before =
                    doubles.into_iter().map(|it: f64| (!it.is_nan()).then_some(it as i128));
                return Self::Wholes(before.chain([whole]).chain(wholes).collect());
            }
            doubles.push(whole.map_or(f64::NAN, |whole| whole as i64 as f64));
        }
        Self::doubles(doubles)
    }

    /// The starts of periods, if their frequency is known.
    pub(crate) fn periods(ordinals: impl Iterator<Item = Option<i64>>, name: &str) -> Option<Self> {
        let frequency = Frequency::named(name)?;
        let starts = ordinals.map(|ordinal| ordinal.map_or(f64::NAN, |at| frequency.start(at)));
        Some(Self::Times(Times::naive(starts.collect(), Quantity::Period(name.into()))))
    }

    /// A category in which row `i` has the row `codes[i]` of this column, if there is one.
    pub(crate) fn into_dictionary(self, codes: impl Iterator<Item = usize>, ordered: bool) -> Self {
        let mut texts = self.into_texts();
        texts.codes =
            codes.map(|at| *texts.codes.get(at).unwrap_or(&Categories::MISSING)).collect();
        texts.typed.clear();
        if !ordered {
            let used = Categories::from_levels(texts.levels, texts.codes);
            return Self::Texts(Texts::of(&used, TextKind::Levels));
        }
        texts.kind = TextKind::Ordered;
        Self::Texts(texts)
    }

    pub(crate) fn n_rows(&self) -> usize {
        match self {
            Self::Numbers(numbers) => numbers.values.len(),
            Self::Texts(texts) => texts.codes.len(),
            Self::Doubles(values, _) => values.len(),
            Self::Singles(values) => values.len(),
            Self::Wholes(wholes) => wholes.n_rows(),
            Self::Booleans(truths) => truths.len(),
            Self::Times(times) => times.clock.len(),
            Self::Mixed => 0,
        }
    }

    /// About how much memory it takes.
    pub(crate) fn n_bytes(&self) -> usize {
        match self {
            Self::Texts(texts) => {
                4 * texts.codes.len() + 8 * texts.levels.len() + texts.levels.joined().len()
            }
            _ => 8 * self.n_rows(),
        }
    }

    /// The cells as levels. Each typed value has one spelling, whichever route it came by.
    pub(crate) fn into_texts(self) -> Texts {
        let spell_times = |times: Times| {
            let is_clock = times.quantity == Quantity::TimeOfDay;
            let spell = if is_clock { spell_clock } else { spell_time };
            let keys = times.clock.iter().map(|time| (!time.is_nan()).then_some(time.to_bits()));
            Categories::from_keys(keys, |&bits| spell(f64::from_bits(bits)))
        };
        let spelled = |column: Column<'_>| column.to_categories().into_owned();
        let levels = match self {
            Self::Texts(texts) => return texts,
            Self::Numbers(numbers) => spelled(numbers.values.into()),
            Self::Doubles(values, _) => spelled(Column::F64(values)),
            Self::Singles(values) => spelled(Column::F32(values)),
            Self::Booleans(truths) => spelled(Column::Boolean(truths)),
            Self::Wholes(wholes) => Categories::from_keys(wholes.iter(), i128::to_string),
            Self::Times(times) => spell_times(times),
            Self::Mixed => Categories::default(),
        };
        Texts::of(&levels, TextKind::Cells)
    }

    /// Makes the typed numbers that are among `markers` missing.
    pub(crate) fn drop_markers(&mut self, markers: &[String]) {
        for marker in markers.iter().filter_map(|marker| marker.parse::<f64>().ok()) {
            match self {
                Self::Doubles(values, _) => {
                    values
                        .to_mut()
                        .iter_mut()
                        .filter(|v| **v == marker)
                        .for_each(|v| *v = f64::NAN);
                }
                Self::Singles(values) => {
                    let found = values.to_mut().iter_mut().filter(|v| **v == marker as f32);
                    found.for_each(|value| *value = f32::NAN);
                }
                Self::Wholes(wholes) => {
                    *wholes = wholes.iter().map(|w| w.filter(|&w| w as f64 != marker)).collect();
                }
                _ => {}
            }
        }
    }

    /// So many nulls, in the same form.
    fn nulls(&self, n_rows: usize) -> Self {
        match self {
            Self::Numbers(_) => Self::blank(n_rows),
            Self::Texts(_) => {
                let mut texts = Texts::default();
                texts.pad(n_rows);
                Self::Texts(texts)
            }
            Self::Doubles(_, quantity) => {
                Self::Doubles(vec![f64::NAN; n_rows].into(), quantity.clone())
            }
            Self::Singles(_) => Self::Singles(vec![f32::NAN; n_rows].into()),
            Self::Wholes(_) => Self::Wholes(std::iter::repeat_n(None, n_rows).collect()),
            Self::Booleans(_) => Self::Booleans(vec![None; n_rows]),
            Self::Times(times) => {
                let mut nulls = Times::naive(vec![f64::NAN; n_rows], times.quantity.clone());
                nulls.zone = times.zone.clone();
                Self::Times(nulls)
            }
            Self::Mixed => Self::Mixed,
        }
    }

    /// Adds rows, or becomes [`Mixed`](Self::Mixed) if they are of another form.
    pub(crate) fn append(&mut self, more: Self) {
        let widen = |values: &[f32]| Self::doubles(values.iter().map(|&v| v.into()).collect());
        let exact = |values: &[f64]| Wholes::of_numbers(values).map(Self::Wholes);
        match (&mut *self, more) {
            (Self::Mixed, _) => {}
            (_, Self::Mixed) => *self = Self::Mixed,
            (Self::Numbers(numbers), Self::Numbers(more)) => numbers.append(more),
            (Self::Texts(texts), Self::Texts(more)) => texts.append(more),
            (Self::Singles(values), Self::Singles(more)) => values.to_mut().extend(&*more),
            (Self::Wholes(wholes), Self::Wholes(more)) => wholes.append(more),
            (Self::Booleans(truths), Self::Booleans(more)) => truths.extend(more),
            (Self::Doubles(values, ours), Self::Doubles(more, theirs)) if *ours == theirs => {
                values.to_mut().extend(&*more);
            }
            (Self::Times(times), Self::Times(more)) if times.quantity == more.quantity => {
                times.append(more);
            }
            (_, Self::Numbers(more)) if more.are_blank() => {
                self.append(self.nulls(more.values.len()))
            }
            (Self::Numbers(numbers), more) if numbers.are_blank() => {
                *self = more.nulls(numbers.values.len());
                self.append(more);
            }
            (Self::Doubles(..), Self::Singles(more)) => self.append(widen(&more)),
            (Self::Wholes(wholes), Self::Doubles(more, Quantity::Plain)) => match exact(&more) {
                Some(more) => self.append(more),
                None => *self = Self::doubles([&wholes.to_numbers(), &*more].concat()),
            },
            (Self::Doubles(values, Quantity::Plain), Self::Wholes(more)) => match exact(values) {
                Some(wholes) => {
                    *self = wholes;
                    self.append(Self::Wholes(more));
                }
                None => values.to_mut().extend(more.to_numbers()),
            },
            (Self::Singles(values), more @ Self::Doubles(..)) => {
                *self = widen(values);
                self.append(more);
            }
            _ => *self = Self::Mixed,
        }
    }
}
