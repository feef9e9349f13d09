//! What a causal forest predicts, and what it finds about a whole table.

use boscage::data::words::percent;
use boscage::data::{Dataset, Inputs, Outputs, SettingError};
use boscage::evaluate::Score;
use boscage::metric::Estimate;
use boscage::model::{Chart, Diagnose, Diagnostics, TestRows};
use boscage::ndarray::Array2;
use boscage::{Error, Examples, Head, Kind, Link, Model, Notice, Output, Runner, Topic};
use serde::{Deserialize, Serialize};
use statrs::distribution::{ContinuousCDF, Normal};

use crate::CausalForest;
use crate::centring::{Centred, columns, mean_of, two_levels};
use crate::honesty::Trees;
use crate::inference::{Unit, gains, heterogeneity, mean, qini};
use crate::moments::SLOPE;
use crate::variance::LittleBags;

/// The [`Head`] of a causal forest. A prediction is the change in the outcome for one more unit of
/// treatment.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Effect {}

impl Effect {
    /// For each training row, its effect and the standard error of that, by the trees that did not see it.
    pub fn out_of_bag(
        model: &Model,
        training: &Examples<'_>,
        runner: &Runner,
    ) -> Result<Array2<f64>, Error> {
        let trees = trees(model)?;
        model.only_training_rows(training, runner)?.fold(trees, &LittleBags(trees), runner)
    }
}

fn trees(model: &Model) -> Result<&Trees, SettingError> {
    let trees = model.head_as::<Effect>().and(model.forest().downcast());
    trees.ok_or_else(|| SettingError::needs("a treatment effect", "a causal forest"))
}

impl Kind for Effect {
    const KIND: &str = "causal";
}

impl Head for Effect {
    fn link(&self) -> Link {
        SLOPE
    }

    fn without_target(&self) -> Option<&str> {
        Some("a causal forest")
    }

    fn outputs(&self, _targets: &[Output], _form: &Outputs) -> Vec<Output> {
        vec![Output::numbers("effect")]
    }

    fn diagnoser(&self) -> Option<&dyn Diagnose> {
        Some(self)
    }

    fn has_standard_errors(&self) -> bool {
        true
    }

    fn standard_errors(
        &self,
        model: &Model,
        inputs: &Inputs<'_>,
        runner: &Runner,
    ) -> Result<Array2<f64>, Error> {
        let trees = trees(model)?;
        Ok(trees.fold_leaves(&LittleBags(trees), inputs, runner)?)
    }
}

impl Diagnose for Effect {
    fn guide(&self) -> &str {
        "The average effect is doubly robust. Heterogeneity is 1 if effects vary as predicted and 0 \
         if they do not, and its p-value tests for the second. Qini is the mean gain from treating \
         rows in order of their effect and not at random. All hold only if the columns have \
         everything that drives both treatment and outcome."
    }

    fn diagnose(
        &self,
        model: &Model,
        rows: TestRows<'_>,
        effects: &[f64],
    ) -> Result<Diagnostics, Error> {
        let learner = model.trainer::<CausalForest>().cloned().unwrap_or_default();
        let (centred, weights) =
            (Centred::of(rows.data, &learner, rows.runner)?, rows.weights_of(effects));
        let unit = |row: usize| {
            let (outcome, treatment, effect) =
                (centred.outcomes[row], centred.treatments[row], effects[row]);
            let score =
                effect + treatment / centred.variances[row] * (outcome - effect * treatment);
            let group = rows.data.groups().map_or(row as u32, |groups| groups[row]);
            Unit { effect, score, outcome, treatment, weight: weights[row], group }
        };
        let pseudo_targets = Vec::from_iter((0..effects.len()).map(|row| unit(row).score));
        let mut units =
            Vec::from_iter((0..effects.len()).map(unit).filter(|unit| unit.weight > 0.0));
        units.sort_by(|a, b| b.effect.total_cmp(&a.effect));

        let (average, slope) = (mean(&units, |_, unit| unit.score), heterogeneity(&units));
        let named = [
            ("average_effect", average),
            ("heterogeneity", slope),
            ("heterogeneity_p_value", Estimate { value: f64::NAN, standard_error: f64::NAN }),
            ("qini", qini(&units)),
        ];
        let mut metrics = named.map(|(name, Estimate { value, standard_error })| Score {
            name: name.into(),
            value,
            standard_error,
            guess: f64::NAN,
        });
        self.derive(&mut metrics);
        let notices = Vec::from_iter(poor_overlap(rows.data, columns(rows.data)?.1, &centred));
        Ok(Diagnostics {
            metrics: metrics.into(),
            pseudo_targets,
            charts: charts(&units, average.value),
            notices,
        })
    }

    fn derive(&self, metrics: &mut [Score]) {
        if let [_, slope, p_value, _] = metrics {
            let z = slope.value / slope.standard_error;
            p_value.value = if z.is_nan() { 1.0 } else { Normal::standard().sf(z) };
        }
    }
}

/// Says so if the features nearly fix the treatment of many rows.
fn poor_overlap(data: &Dataset, treatments: &[f64], centred: &Centred) -> Option<Notice> {
    let (least, what) = match two_levels(data, treatments) {
        Some([low, high]) => {
            (0.05 * 0.95 * (high - low).powi(2), "a chance of treatment under 5% or over 95%")
        }
        None => {
            let mean = mean_of(data, |row| treatments[row]);
            let variance = mean_of(data, |row| (treatments[row] - mean).powi(2));
            (0.05 * variance, "a treatment that their features nearly fix")
        }
    };
    let share = mean_of(data, |row| f64::from(centred.variances[row] < least));
    (share >= 0.01).then(|| {
        Topic::Score.notice(format!(
            "overlap is poor: {} of the rows have {what}, so few rows show what they would do otherwise. \
             Their effects, and the average, are less sure than they look",
            percent(share)
        ))
    })
}

/// The units are in falling order of effect.
fn charts(units: &[Unit], average: f64) -> Vec<Chart> {
    const MOST_POINTS: usize = 200;
    let curve = Vec::from_iter(gains(units).map(|(_, share, gain)| (100.0 * share, gain)));
    let thinned = curve.iter().copied().rev().step_by(curve.len().div_ceil(MOST_POINTS));
    let qini = Chart::new(
        "Gain from treating the top-ranked rows",
        "Rows treated, %",
        "Mean gain over all rows",
    )
    .note("The Qini curve. The dashed line treats rows at random.")
    .guide([(0.0, 0.0), (100.0, average)])
    .line("by predicted effect", thinned.chain([(0.0, 0.0)]));
    let fifths = Vec::from_iter(units.chunks(units.len().div_ceil(5)).map(|fifth| {
        (mean(fifth, |_, unit| unit.effect).value, mean(fifth, |_, unit| unit.score))
    }));
    let measured = |errors: f64| {
        fifths.iter().map(move |(predicted, found)| {
            (*predicted, found.value + errors * found.standard_error)
        })
    };
    let ends = [fifths[0].0, fifths[fifths.len() - 1].0];
    let by_fifth = Chart::new(
        "Predicted against measured effects",
        "Mean predicted effect",
        "Doubly robust estimate",
    )
    .note("For each fifth of the rows. If effects vary as predicted, they follow the dashed line.")
    .guide(ends.map(|effect| (effect, effect)))
    .line("estimate", measured(0.0))
    .line("95% upper bound", measured(1.96))
    .line("95% lower bound", measured(-1.96));
    vec![qini, by_fifth]
}
