//! Which columns of new rows are unlike those that a model learned from.

use boscage_data::words::{counted, percent, quoted, rounded};
use boscage_data::{ColumnKind, Notice, Table, Topic, spell_time};

use crate::error::Error;
use crate::model::Model;
use crate::scores::ColumnProfile;

/// Compares rows, which may come in batches, with a model's training rows.
#[derive(Debug)]
pub struct DriftMonitor<'m> {
    model: &'m Model,
    /// For each of its profiles, the rows in each bin and then those outside the range.
    counts: Vec<(Vec<f64>, f64)>,
    n_rows: usize,
    n_sampled: usize,
}

/// A column whose new values are unlike those of training.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Drift {
    /// Its name.
    pub column: String,
    /// The population stability index. Above 0.25 is the usual sign of a large shift.
    pub stability_index: f64,
    /// The share of the rows that lie outside the range of training.
    pub outside: f64,
    /// Whether all rows have about one value within that range, as a stuck sensor gives, or a what-if question.
    pub is_narrow: bool,
    /// The finding in words.
    pub message: String,
}

impl Model {
    /// The columns of a table that have drifted from training, or lie outside its range.
    pub fn drift(&self, table: &Table<'_>) -> Result<Vec<Drift>, Error> {
        let mut monitor = DriftMonitor::new(self);
        monitor.add(table)?;
        Ok(monitor.finish())
    }
}

impl<'m> DriftMonitor<'m> {
    /// A monitor that has seen no rows.
    pub fn new(model: &'m Model) -> Self {
        let counts = model.metadata.profiles.iter().map(|it| (vec![0.0; it.counts.len()], 0.0));
        Self { model, counts: counts.collect(), n_rows: 0, n_sampled: 0 }
    }

    /// Counts a sample of a batch.
    pub fn add(&mut self, table: &Table<'_>) -> Result<(), Error> {
        if self.counts.is_empty() {
            return Ok(());
        }
        let (rows, positions) =
            (ColumnProfile::sample(table.n_rows(), 500), self.model.positions_in(table)?);
        let stands_for = table.n_rows() as f64 / rows.len() as f64;
        for (profile, (bins, outside)) in self.model.metadata.profiles.iter().zip(&mut self.counts)
        {
            let (at, [low, high]) =
                (positions[profile.column], profile.range.unwrap_or([f64::NAN; 2]));
            // The same numbers may come in single precision.
            let slack = if self.model.schema().kind(profile.column) == ColumnKind::Time {
                0.0
            } else {
                1e-7
            };
            for value in
                ColumnProfile::values(self.model.schema(), profile.column, table, at, &rows)?
            {
                bins[profile.bin(value)] += stands_for;
                if value < low - slack * low.abs() || value > high + slack * high.abs() {
                    *outside += stands_for;
                }
            }
        }
        (self.n_rows, self.n_sampled) = (self.n_rows + table.n_rows(), self.n_sampled + rows.len());
        Ok(())
    }

    /// The columns that differ by much, and by more than chance; the most important first.
    pub fn finish(self) -> Vec<Drift> {
        let profiles = self.model.metadata.profiles.iter().zip(&self.counts);
        profiles
            .filter_map(|(profile, (bins, outside))| self.judge(profile, bins, *outside))
            .collect()
    }

    fn judge(&self, profile: &ColumnProfile, bins: &[f64], n_outside: f64) -> Option<Drift> {
        let (schema, n_rows, n_sampled) =
            (self.model.schema(), self.n_rows as f64, self.n_sampled as f64);
        let (column, kind) = (profile.column, schema.kind(profile.column));
        let old = Vec::from_iter(profile.counts.iter().map(|&count| f64::from(count)));
        let new = Vec::from_iter(bins.iter().map(|count| count / n_rows * n_sampled));
        let (stability_index, has_shifted) = stability(&old, &new);
        // Any new row is the least or the greatest of all with this chance.
        let (outside, by_chance) = (n_outside / n_rows, 2.0 / (self.model.n_rows() + 1) as f64);
        let is_outside = outside > 0.05 + 3.0 * by_chance
            && n_outside * n_sampled / n_rows >= 3.0_f64.min(n_sampled);
        let name = quoted(&schema.name(column));
        let [was_missing, is_missing] =
            [&old, &new].map(|counts| counts[0] / counts.iter().sum::<f64>());
        let is_narrow =
            !is_outside && new[0] == 0.0 && new.iter().filter(|&&count| count > 0.0).count() == 1;
        let message = match profile.range {
            Some(range) if is_outside => {
                let [low, high] =
                    range.map(|end| match schema.meaning(column).quantity.spell(end) {
                        None if kind == ColumnKind::Time => spell_time(end),
                        words => words
                            .unwrap_or_else(|| rounded(end, 0.1 * (range[1] - range[0]).max(1e-9))),
                    });
                format!(
                    "{name} lies outside its training range, {low} to {high}, in {} of the rows; \
                     trees do not extrapolate",
                    percent(outside)
                )
            }
            _ if !has_shifted => return None,
            _ if (is_missing - was_missing).abs() > 0.1 => format!(
                "{name} {} in {} of the rows, against {} in training",
                match kind {
                    _ if !schema.words(column).is_empty() => "has no known word",
                    ColumnKind::Categorical => "is missing or new",
                    _ => "is missing",
                },
                percent(is_missing),
                percent(was_missing)
            ),
            _ if is_narrow => format!("{name} is about the same in all rows, unlike in training"),
            _ => format!(
                "{name} has drifted from training, with a population stability index of {stability_index:.2}"
            ),
        };
        Some(Drift {
            column: schema.name(column).into(),
            stability_index,
            outside,
            is_narrow,
            message,
        })
    }
}

/// The population stability index of two histograms, and whether it is both large and beyond chance.
fn stability(old: &[f64], new: &[f64]) -> (f64, bool) {
    const LARGE: f64 = 0.25;
    /// Without drift, the index over `1/n + 1/m` is about chi-squared, and seldom above this.
    const BY_CHANCE: f64 = 40.0;
    let [n, m] = [old, new].map(|counts| counts.iter().sum::<f64>());
    // Half a row of the smaller sample keeps an empty bin from the logarithm of 0.
    let term = |(old, new): (&f64, &f64)| {
        let [p, q] = [old / n, new / m].map(|share| share + 0.5 / n.min(m));
        (p - q) * libm::log(p / q)
    };
    let index: f64 = old.iter().zip(new).map(term).sum();
    (index, index > LARGE + BY_CHANCE * (1.0 / n + 1.0 / m))
}

impl Drift {
    /// A notice for each of the first few, and one for the rest.
    pub fn notices(all: &[Self]) -> Vec<Notice> {
        const MOST: usize = 5;
        let rest = all.get(MOST..).filter(|rest| !rest.is_empty()).map(|rest| {
            let names = Vec::from_iter(rest.iter().map(|it| &it.column));
            format!(
                "training differs in {} too: {}",
                counted(names.len(), "more column"),
                boscage_data::words::list(&names)
            )
        });
        let messages = all.iter().take(MOST).map(|it| it.message.clone()).chain(rest);
        messages.map(|message| Topic::Drift.notice(message)).collect()
    }
}
