//! The order of rows in time.

use boscage_data::{Column, ColumnKind, SettingError};

use crate::error::Error;
use crate::examples::Examples;

/// The blocks that rows are cut into by time. One is the reach of the forecast that is scored.
pub(crate) const N_BLOCKS: usize = 8;

impl Examples<'_> {
    /// Orders the rows by a column of dates or numbers, which may also be a feature. Scores, tuning,
    /// early stopping and intervals then rest on later rows that were predicted from earlier ones.
    pub fn times(mut self, name: &str, times: &Column<'_>) -> Result<Self, Error> {
        self.check_length("the column of times", times.n_rows())?;
        // A last row of totals has no time.
        let rest = self.without_totals().0;
        rest.check_times(times)?;
        (self.times, self.named.time) = (Some(times.to_numbers()), Some(name.into()));
        Ok(self)
    }

    pub(crate) fn check_times(&self, times: &Column<'_>) -> Result<(), Error> {
        self.check_length("the column of times", times.n_rows().min(self.n_rows()))?;
        if times.kind() == ColumnKind::Categorical {
            let needs = "a column of dates or numbers, but this one is text";
            return Err(SettingError::needs("validation in time order", needs).into());
        }
        match self.labelled_rows().find(|&row| times.number(row).is_nan()) {
            Some(row) => Err(boscage_data::Error::MissingTime { row }.into()),
            None => Ok(()),
        }
    }
}

/// The rows, rising, of about the latest `share` of some times. Rows of one time stay together, and
/// neither the earliest nor any without a time are among them.
pub(crate) fn latest(times: &[f64], share: f64) -> Vec<usize> {
    let mut known = Vec::from_iter(times.iter().copied().filter(|time| !time.is_nan()));
    let Some(last) = known.len().checked_sub(1) else { return Vec::new() };
    let earliest = known.iter().copied().fold(f64::INFINITY, f64::min);
    let place = ((known.len() as f64 * (1.0 - share)) as usize).min(last);
    let cut = *known.select_nth_unstable_by(place, f64::total_cmp).1;
    (0..times.len()).filter(|&row| times[row] >= cut && times[row] > earliest).collect()
}

#[test]
fn the_latest_rows_never_part_a_time() {
    assert_eq!(latest(&[4.0, 1.0, 3.0, 2.0], 0.25), [0]);
    assert_eq!(latest(&[3.0, 1.0, 3.0, f64::NAN, 2.0], 0.25), [0, 2]);
    assert_eq!(latest(&[1.0, 1.0, 1.0, 2.0], 0.5), [3]);
    assert!(latest(&[1.0; 4], 0.5).is_empty());
}
