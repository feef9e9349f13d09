//! The rows' times in order, and the hazard of any set of rows.

use boscage::Error;
use boscage::data::{Dataset, SettingError, Target};
use boscage::split::NodeView;

/// The times and events of a data set, ranked once for all its nodes.
#[derive(Clone, Debug)]
pub struct Times {
    /// Rising. Rows of weight 0 have no part in them.
    pub(crate) distinct: Vec<f64>,
    /// For each row, twice its place among them, plus 1 for an event.
    codes: Vec<u32>,
    pub(crate) rows_in_order: Vec<u32>,
}

/// One row of a node.
pub(crate) struct AtRisk {
    pub(crate) time: u32,
    pub(crate) is_event: bool,
    pub(crate) position: u32,
    weight: f64,
}

/// The times and the events of a target, once they are known to be such.
pub(crate) fn columns(data: &Dataset) -> Result<(&[f64], &[f64]), Error> {
    let needs = |what: String| Err(SettingError::needs("a survival forest", what).into());
    let Target::Values(outputs) = data.target() else { return needs("numbers as times".into()) };
    let [times, events] = &outputs[..] else {
        return needs("a time and an event for each row".into());
    };
    if let Some(time) = times.iter().find(|&&time| time < 0.0) {
        return needs(format!("times that are not negative, but one is {time}"));
    }
    match events.iter().find(|&&event| event != 0.0 && event != 1.0) {
        Some(event) => needs(format!(
            "events that are 1, or 0 where the time is censored, but one is {event}; or name the \
             value that means an event as the positive label"
        )),
        None => Ok((times, events)),
    }
}

impl Times {
    /// Of a target of two outputs: a time, and 1 if it ended in the event or 0 if it was censored.
    pub fn of(data: &Dataset) -> Result<Self, Error> {
        let (times, events) = columns(data)?;
        if !data.rows_with_weight().any(|row| events[row] == 1.0) {
            let needs = "some events, but every time is censored";
            return Err(SettingError::needs("a survival forest", needs).into());
        }
        let mut rows_in_order = Vec::from_iter(0..times.len() as u32);
        rows_in_order.sort_by(|&a, &b| times[a as usize].total_cmp(&times[b as usize]));
        let (mut distinct, mut codes) = (Vec::new(), vec![0; times.len()]);
        for row in rows_in_order.iter().map(|&row| row as usize) {
            if data.weights().is_none_or(|weights| weights[row] > 0.0) {
                if distinct.last() != Some(&times[row]) {
                    distinct.push(times[row]);
                }
                codes[row] = 2 * (distinct.len() as u32 - 1) + events[row] as u32;
            }
        }
        Ok(Self { distinct, codes, rows_in_order })
    }

    /// For each distinct time, the number of times from it on at which there is an event.
    pub(crate) fn n_event_times_from(&self) -> Vec<u32> {
        let mut counts = vec![0; self.distinct.len() + 1];
        self.codes.iter().for_each(|code| counts[*code as usize / 2] |= code & 1);
        (0..self.distinct.len()).rev().for_each(|time| counts[time] += counts[time + 1]);
        counts
    }

    /// Shows `visit` a node's rows time by time, with the share of those at risk that have the event.
    pub(crate) fn hazards(&self, node: &NodeView<'_>, mut visit: impl FnMut(&[AtRisk], f64)) {
        let at_risk = |((row, weight), position): ((usize, f64), u32)| {
            let code = self.codes[row];
            AtRisk { time: code / 2, is_event: code & 1 == 1, position, weight }
        };
        let mut rows = Vec::from_iter(node.weighted_rows().zip(0..).map(at_risk));
        // The splitter keeps them in order, and then this is one pass.
        rows.sort_unstable_by_key(|row| row.time);
        // Summing from the end leaves the last few at risk with their exact weight.
        let mut later = 0.0;
        for row in rows.iter_mut().rev() {
            later += row.weight;
            row.weight = later;
        }
        let mut start = 0;
        for tied in rows.chunk_by(|a, b| a.time == b.time) {
            let after = |at: usize| rows.get(at + 1).map_or(0.0, |next| next.weight);
            let own =
                |(row, at): (&AtRisk, usize)| f64::from(row.is_event) * (row.weight - after(at));
            let events: f64 = tied.iter().zip(start..).map(own).sum();
            visit(tied, (events / tied[0].weight).min(1.0));
            start += tied.len();
        }
    }
}
