//! The range of a chart's axis, and its round numbers.

use std::ops::Range;

use boscage::data::Quantity;
use boscage::model::spell_cell;
use boscage::{Column, ColumnKind};
use plotters::coord::ranged1d::{DefaultFormatting, KeyPointHint, Ranged};

/// It stands in for the axis of `plotters`, which has no dates and fails on a very narrow range.
#[derive(Clone, Debug)]
pub(crate) struct Axis {
    pub(crate) low: f64,
    pub(crate) high: f64,
    ticks: Vec<(f64, String)>,
    pub(crate) title: &'static str,
}

impl Axis {
    /// Without ticks.
    pub(crate) fn bare(low: f64, high: f64) -> Self {
        Self { low, high, ticks: Vec::new(), title: "" }
    }

    /// From 0% to 100%.
    pub(crate) fn of_shares() -> Self {
        let ticks = (0..=4).map(|quarter| (f64::from(quarter) / 4.0, format!("{}%", 25 * quarter)));
        Self { ticks: ticks.collect(), ..Self::bare(-0.02, 1.02) }
    }

    /// A little wider than the finite values, with up to about `n_ticks` round numbers.
    pub(crate) fn around(values: impl IntoIterator<Item = f64>, n_ticks: u8) -> Self {
        let (low, high) = extent(values);
        let size = low.abs().max(high.abs());
        let margin = match high - low {
            span if span > 1e-12 * size => 0.04 * span,
            _ if size > 0.0 => 0.1 * size,
            _ => 1.0,
        };
        let (low, high) = (low - margin, high + margin);
        let size = low.abs().max(high.abs());
        let least_step = (high - low) / f64::from(n_ticks);
        let unit = 10_f64.powf(least_step.log10().floor());
        let steps = [1.0, 2.0, 5.0].map(|factor| factor * unit);
        let step = steps.into_iter().find(|&step| step >= least_step).unwrap_or(10.0 * unit);
        let ticks = (0..=n_ticks).map(|number| ((low / step).ceil() + f64::from(number)) * step);
        let ticks = ticks.filter(|&tick| tick <= high).map(|tick| (tick, spell(tick, step, size)));
        Self { ticks: ticks.collect(), ..Self::bare(low, high) }
    }

    /// As [`around`](Self::around), for the values of a column of this kind.
    pub(crate) fn of_kind(
        kind: ColumnKind,
        values: impl IntoIterator<Item = f64>,
        n_ticks: u8,
    ) -> Self {
        const DAY: f64 = 86_400.0;
        let axis @ Self { low, high, .. } = Self::around(values, n_ticks);
        if kind != ColumnKind::Time {
            return axis;
        }
        let unit = [DAY, 3600.0, 60.0].into_iter().find(|unit| high - low > 6.0 * unit);
        let round = |time: f64| unit.map_or(time, |unit| (time / unit).round() * unit).round();
        let shares = if unit == Some(DAY) { &[0.15, 0.5, 0.85][..] } else { &[0.25, 0.75] };
        let times = shares.iter().map(|share| round(low + share * (high - low)));
        let ticks = times.map(|time| (time, spell_cell(&Column::Time(vec![time]), 0)));
        Self { ticks: ticks.collect(), ..axis }
    }

    /// Spells the ticks, which are seconds, as durations or times of day.
    pub(crate) fn spelled(mut self, quantity: &Quantity) -> Self {
        for (tick, label) in &mut self.ticks {
            *label = quantity.spell(*tick).unwrap_or_default();
        }
        self
    }

    /// Spells the ticks, which are shares, in percent.
    pub(crate) fn in_percent(mut self) -> Self {
        let step = self.ticks.windows(2).next().map_or(1e-3, |pair| pair[1].0 - pair[0].0);
        self.ticks.retain(|(tick, _)| (0.0..1.0 + 1e-9).contains(tick));
        for (tick, label) in &mut self.ticks {
            *label = spell(100.0 * *tick, 100.0 * step, 100.0) + "%";
        }
        self
    }

    pub(crate) fn titled(self, title: &'static str) -> Self {
        Self { title, ..self }
    }

    pub(crate) fn label(&self, at: f64) -> String {
        self.ticks
            .iter()
            .find(|(tick, _)| *tick == at)
            .map(|(_, label)| label.clone())
            .unwrap_or_default()
    }

    /// The length of the longest label; 0 if there is none.
    pub(crate) fn n_letters(&self) -> usize {
        self.ticks.iter().map(|(_, label)| label.chars().count()).max().unwrap_or(0)
    }
}

/// The least and the greatest of the values, without those whose differences could overflow.
pub(crate) fn extent(values: impl IntoIterator<Item = f64>) -> (f64, f64) {
    let values = values.into_iter().filter(|value| value.abs() < 1e300).map(|value| (value, value));
    values.reduce(|a, b| (a.0.min(b.0), a.1.max(b.1))).unwrap_or_default()
}

/// A multiple of `step` with the digits that tell it from the next, on an axis that reaches `size`.
fn spell(tick: f64, step: f64, size: f64) -> String {
    let decimals = |unit: f64| (-(step / unit * 1.01).log10().floor()).max(0.0) as usize;
    let (unit, suffix) = match size {
        _ if tick == 0.0 => return "0".into(),
        _ if !(1e-4..1e12).contains(&size) => {
            return format!("{tick:.*e}", decimals(10_f64.powf(tick.abs().log10().floor())));
        }
        1e9.. if step >= 1e8 => (1e9, "bn"),
        1e6.. if step >= 1e5 => (1e6, "M"),
        1e4.. if step >= 1e3 => (1e3, "k"),
        _ => (1.0, ""),
    };
    format!("{:.*}{suffix}", decimals(unit), tick / unit)
}

impl Ranged for Axis {
    type FormatOption = DefaultFormatting;
    type ValueType = f64;

    fn map(&self, value: &f64, (start, end): (i32, i32)) -> i32 {
        let share = ((value - self.low) / (self.high - self.low)).clamp(0.0, 1.0);
        start + (share * f64::from(end - start)).round() as i32
    }

    fn key_points<Hint: KeyPointHint>(&self, hint: Hint) -> Vec<f64> {
        let ticks = self.ticks.iter().filter(|_| !hint.weight().allow_light_points());
        ticks.map(|&(tick, _)| tick).collect()
    }

    fn range(&self) -> Range<f64> {
        self.low..self.high
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn labels(axis: Axis) -> Vec<String> {
        axis.ticks.into_iter().map(|(_, label)| label).collect()
    }

    #[test]
    fn ticks_are_round_and_distinct_at_any_scale() {
        let between = |low, high| labels(Axis::around([low, f64::INFINITY, high, f64::NAN], 5));
        assert_eq!(between(-0.21, 0.5), ["-0.2", "0", "0.2", "0.4"]);
        assert_eq!(between(15_000.0, 500_001.0), ["0", "200k", "400k"]);
        assert_eq!(between(1e9, 1e9 + 1.0), ["1000000000.0", "1000000000.5", "1000000001.0"]);
        assert_eq!(between(0.0, 1e-9), ["0", "5e-10", "1.0e-9"]);
        assert_eq!(between(0.0, 0.0), ["-1.0", "-0.5", "0", "0.5", "1.0"]);
        assert_eq!(labels(Axis::around([0.4, 1.0], 4).in_percent()), ["40%", "60%", "80%", "100%"]);
    }

    #[test]
    fn times_are_spelled_as_dates() {
        let days = labels(Axis::of_kind(ColumnKind::Time, [0.0, 100.0 * 86_400.0], 5));
        assert_eq!(days, ["1970-01-13", "1970-02-20", "1970-03-30"]);
    }
}
