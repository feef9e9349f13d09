//! Averages of doubly robust scores, with standard errors that allow for groups.

use boscage::metric::Estimate;

/// One row that has an effect and some weight.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Unit {
    pub(crate) effect: f64,
    /// Its expectation is the row's true effect, if either the outcome or the treatment is well modelled.
    pub(crate) score: f64,
    /// Centred, as is the treatment.
    pub(crate) outcome: f64,
    pub(crate) treatment: f64,
    pub(crate) weight: f64,
    pub(crate) group: u32,
}

/// The weighted mean of a number for each unit.
pub(crate) fn mean(units: &[Unit], term: impl Fn(usize, &Unit) -> f64) -> Estimate {
    let total: f64 = units.iter().map(|unit| unit.weight).sum();
    let terms = || units.iter().enumerate().map(|(at, unit)| (unit, term(at, unit)));
    let value = terms().map(|(unit, term)| unit.weight * term).sum::<f64>() / total;
    // The group of rows that have none is `u32::MAX`.
    let place = |unit: &Unit| unit.group.wrapping_add(1) as usize;
    let mut by_group = vec![None; units.iter().map(place).fold(0, usize::max) + 1];
    terms().for_each(|(unit, term)| {
        *by_group[place(unit)].get_or_insert(0.0) += unit.weight * (term - value) / total
    });
    let sums = by_group.iter().flatten();
    let (n_groups, squares) = (sums.clone().count() as f64, sums.map(|sum| sum * sum).sum::<f64>());
    Estimate { value, standard_error: (squares * n_groups / (n_groups - 1.0)).sqrt() }
}

/// The slope of the true effects on the predicted ones: the best linear predictor of Chernozhukov,
/// Demirer, Duflo and Fernández-Val (2018). It is 1 if they vary as predicted, and 0 if not at all.
pub(crate) fn heterogeneity(units: &[Unit]) -> Estimate {
    let of = |term: &dyn Fn(&Unit) -> f64| mean(units, |_, unit| term(unit));
    let squares = of(&|unit| unit.treatment.powi(2)).value;
    // Measured from this mean, the two regressors are orthogonal.
    let centre = of(&|unit| unit.treatment.powi(2) * unit.effect).value / squares;
    let regressor = |unit: &Unit| unit.treatment * (unit.effect - centre);
    let (level, spread) = (
        of(&|unit| unit.treatment * unit.outcome).value / squares,
        of(&|unit| regressor(unit).powi(2)).value,
    );
    let value = of(&|unit| regressor(unit) * unit.outcome).value / spread;
    let residual = |unit: &Unit| unit.outcome - level * unit.treatment - value * regressor(unit);
    Estimate {
        value,
        standard_error: of(&|unit| regressor(unit) * residual(unit) / spread).standard_error,
    }
}

/// For units in falling order of effect: the share of the weight up to the end of each run of equal
/// effects, and the mean gain over all rows from treating those.
pub(crate) fn gains(units: &[Unit]) -> impl Iterator<Item = (&[Unit], f64, f64)> {
    let total: f64 = units.iter().map(|unit| unit.weight).sum();
    units.chunk_by(|a, b| a.effect == b.effect).scan((0.0, 0.0), move |(share, gain), tied| {
        *share += tied.iter().map(|unit| unit.weight / total).sum::<f64>();
        *gain += tied.iter().map(|unit| unit.weight / total * unit.score).sum::<f64>();
        Some((tied, *share, *gain))
    })
}

/// The area between the curve of those [`gains`] and that of treating at random.
pub(crate) fn qini(units: &[Unit]) -> Estimate {
    let (average, mut leads, mut before) =
        (mean(units, |_, unit| unit.score).value, Vec::new(), 0.0);
    for (tied, share, _) in gains(units) {
        let middle = share.midpoint(std::mem::replace(&mut before, share));
        leads.extend(std::iter::repeat_n(0.5 - middle, tied.len()));
    }
    mean(units, |at, unit| (unit.score - average) * leads[at])
}
