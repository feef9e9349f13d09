//! Whole numbers, some of which are beyond what a double holds exactly.

use boscage_data::LevelCounts;

/// Up to this, a double holds every whole number.
pub(crate) const EXACT: u128 = 1 << 53;

const NULL: i128 = i128::MIN;

#[derive(Clone, Debug, Default)]
pub(crate) struct Wholes(Vec<i128>);

impl Wholes {
    pub(crate) fn n_rows(&self) -> usize {
        self.0.len()
    }

    pub(crate) fn iter(&self) -> impl Iterator<Item = Option<i128>> {
        self.0.iter().map(|&whole| (whole != NULL).then_some(whole))
    }

    /// Some numbers, if they are all whole or missing.
    pub(crate) fn of_numbers(numbers: &[f64]) -> Option<Self> {
        let is_whole = |number: &f64| number.is_nan() || number.fract() == 0.0;
        let whole = |number: &f64| (!number.is_nan()).then_some(*number as i128);
        numbers.iter().all(is_whole).then(|| numbers.iter().map(whole).collect())
    }

    pub(crate) fn append(&mut self, other: Self) {
        self.0.extend(other.0);
    }

    pub(crate) fn to_numbers(&self) -> Vec<f64> {
        self.iter().map(|whole| whole.map_or(f64::NAN, to_number)).collect()
    }

    /// Whether they must be levels to stay distinct. Where most occur once they are measurements,
    /// or ids that no model would keep, and their order is worth more than their last digits.
    pub(crate) fn are_ids(&self) -> bool {
        let mut sorted = Vec::from_iter(self.iter().flatten());
        sorted.sort_unstable();
        let merge = |pair: &[i128]| pair[0] != pair[1] && to_number(pair[0]) == to_number(pair[1]);
        let mut counts = LevelCounts { n_cells: sorted.len(), ..LevelCounts::default() };
        for run in sorted.chunk_by(|a, b| a == b) {
            *if run.len() == 1 { &mut counts.n_once } else { &mut counts.n_repeated } += 1;
        }
        sorted.windows(2).any(merge) && !counts.are_identifying(self.n_rows())
    }
}

/// The processor converts 64 bits in one step, and 128 only by a routine.
fn to_number(whole: i128) -> f64 {
    i64::try_from(whole).map_or_else(|_| whole as f64, |whole| whole as f64)
}

impl FromIterator<Option<i128>> for Wholes {
    fn from_iter<I: IntoIterator<Item = Option<i128>>>(wholes: I) -> Self {
        Self(wholes.into_iter().map(|whole| whole.unwrap_or(NULL)).collect())
    }
}
