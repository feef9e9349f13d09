//! A column of dates, each read in every order of day, month and year.

use boscage_data::DateOrder::{self, DayFirst, MonthFirst, YearFirst};
use boscage_data::{Quantity, TimePart};

use crate::cell::time::{Form, Reading};
use crate::raw::numbers::Example;
use crate::raw::texts::Texts;
use crate::raw::times::Times;

pub(crate) struct Dates {
    /// One for each level.
    pub(crate) readings: Vec<Reading>,
    pub(crate) texts: Texts,
}

impl Dates {
    fn find(&self, test: impl Fn(&Reading) -> bool) -> Option<Example> {
        let is_it = |reading: &Reading| reading.form != Form::Missing && test(reading);
        self.readings.iter().position(is_it).map(|level| self.texts.example(level))
    }

    /// What is between the numbers of the first date that is only numbers.
    pub(crate) fn separator(&self) -> Option<u8> {
        self.readings.iter().find_map(|reading| match reading.form {
            Form::Numbers(separator) => Some(separator),
            _ => None,
        })
    }

    /// A cell that is no date in an order.
    pub(crate) fn against(&self, order: DateOrder) -> Option<Example> {
        self.find(|reading| reading.seconds[order as usize].is_nan())
    }

    /// A cell that is different dates in two of these orders.
    pub(crate) fn doubt(&self, orders: &[DateOrder]) -> Option<Example> {
        self.find(|reading| {
            let all = orders.iter().map(|&order| reading.seconds[order as usize]);
            let mut valid = all.filter(|seconds| !seconds.is_nan());
            valid.next().is_some_and(|first| valid.any(|other| other != first))
        })
    }

    /// Whether dates such as `13/03/24` end in their year, although they could begin with it.
    ///
    /// A table has few years and many days. Slashes and points put the year last by custom, so only
    /// dashes need a whole month of days to show it. But a monthly table has few days, and the same
    /// short run of first fields in month after month is likelier to be its years.
    pub(crate) fn seem_to_end_in_years(&self) -> bool {
        const YEAR: f64 = 365.25 * 86_400.0;
        /// The years 02 to 27, counted from 1970. Other first fields may begin or end a month.
        const MID_MONTH: std::ops::Range<i64> = 32..58;
        let distinct = |order: DateOrder, part: fn(f64) -> f64| {
            let numbers = self.readings.iter().filter(|it| matches!(it.form, Form::Numbers(_)));
            let parts = numbers.map(|reading| part(reading.seconds[order as usize]) as i64);
            foldhash::HashSet::from_iter(parts)
        };
        let year: fn(f64) -> f64 = |seconds| ((seconds + 86_400.0 / 2.0) / YEAR).floor();
        let last = if self.against(DayFirst).is_none() { DayFirst } else { MonthFirst };
        let (n_last, first) = (distinct(last, year).len(), distinct(YearFirst, year));
        if self.separator() == Some(b'-') {
            return first.len() >= 25 && n_last < first.len();
        }
        let is_run = first.len() < 25
            && first.iter().any(|it| MID_MONTH.contains(it))
            && first.iter().filter(|&&it| !first.contains(&(it + 1))).count() == 1;
        let is_monthly = || distinct(YearFirst, |seconds| TimePart::Month.of(seconds)).len() >= 6;
        n_last <= first.len() && !(is_run && is_monthly())
    }

    /// The times in an order, or in their only one where they have none in that.
    pub(crate) fn into_times(self, order: Option<DateOrder>) -> Times {
        let is_clock = |reading: &Reading| matches!(reading.form, Form::Clock | Form::Missing);
        let mut times = Times::default();
        if self.readings.iter().all(is_clock) {
            times.quantity = Quantity::TimeOfDay;
        }
        for &code in &self.texts.codes {
            let reading = self.readings.get(code as usize).unwrap_or(&Reading::MISSING);
            let asked = order.map(|order| reading.seconds[order as usize]);
            let found = asked.into_iter().chain(reading.seconds).find(|it| !it.is_nan());
            times.push(found.unwrap_or(f64::NAN), reading.offset);
        }
        times
    }
}
