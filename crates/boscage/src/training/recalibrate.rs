//! Calibrating a model again, on rows that came after it.

use boscage_cpu::Runner;
use boscage_data::words::{counted, quoted};
use boscage_data::{Inputs, SettingError};

use crate::error::Error;
use crate::examples::Examples;
use crate::model::Model;
use crate::scores::{Basis, Scale, Spreads, rows_by_class};
use crate::training::unseen_rows::Unseen;

impl Model {
    /// Fits its intervals or label sets to some recent rows, and its probabilities too if they are
    /// calibrated or it has costs. The trees stay as they are, and must not have learned from the rows.
    pub fn recalibrate(&mut self, examples: &Examples<'_>, runner: &Runner) -> Result<(), Error> {
        /// A few old rows among the new narrow an interval by less than chance does.
        const MOST_OVERLAP: f64 = 0.05;
        const FEWEST_ROWS: usize = 20;
        /// With fewer, a set could not cover nine in ten of them.
        const FEWEST_OF_A_CLASS: usize = 9;
        let needs = |what: String| Err(SettingError::needs("calibrating again", what).into());
        self.targets("calibrating again")?;
        let (examples, _) = examples.without_totals();
        let examples = &*self.in_own_classes(&examples)?;
        for (targets, known) in examples.targets.iter().zip(self.outputs()) {
            if let Some(new) = targets.output.classes.get(known.classes.len()) {
                return Err(Error::target(
                    &known.name,
                    format!("has the class {}, which the model lacks", quoted(new)),
                ));
            }
        }
        let n_rows = examples.present_rows().len();
        if n_rows < FEWEST_ROWS {
            return needs(format!(
                "{FEWEST_ROWS} rows with a target, but there are {}",
                counted(n_rows, "row")
            ));
        }
        if let ([only], Some(_)) = (&examples.targets[..], self.positive()) {
            let by_class = rows_by_class(examples, 0, |_| true);
            if let Some(class) = by_class.iter().position(|rows| rows.len() < FEWEST_OF_A_CLASS) {
                let label = quoted(&only.output.classes[class]);
                return needs(format!(
                    "{FEWEST_OF_A_CLASS} rows of each class, but {label} has {}",
                    by_class[class].len()
                ));
            }
        }
        let overlap = self.overlap(examples, runner)?;
        let is_seen = overlap.share().is_none_or(|share| share > MOST_OVERLAP);
        if let Some(notice) = overlap.notice("its errors on them are too small").filter(|_| is_seen)
        {
            return needs(format!("rows that the model did not learn from, but {notice}"));
        }
        let inputs = Inputs::new(self.schema(), examples.table())?;
        let predictions = self.link().apply_rows(self.forest.predict_inputs(&inputs, runner)?);
        let of_leaves = self.plain_mean().map(|forest| {
            let centres = Scale::centres(examples);
            let spreads =
                Spreads::of_leaves(forest, (&centres, self.options().criterion), &inputs, runner);
            spreads.map(|spreads| (spreads, Scale::Leaves(centres)))
        });
        let unseen = Unseen {
            predictions,
            of_leaves: of_leaves.transpose()?,
            guesses: None,
            basis: Basis::NewRows,
        };
        let probabilities = self.calibration().is_some()
            || self.decision().costs.is_some()
            || self.options().calibrate;
        let earlier = self.metadata.conformal.take().map_or(Vec::new(), |scores| scores.limits);
        self.calibrate(unseen, probabilities, examples);
        // A summer without frost does not put a floor under the winter.
        for (output, limits) in
            self.metadata.conformal.iter_mut().flat_map(|scores| &mut scores.limits).enumerate()
        {
            limits.stops_at_zero &=
                earlier.get(output).is_some_and(|earlier| earlier.stops_at_zero);
        }
        // They were of other probabilities.
        self.metadata.scores.take_if(|_| probabilities);
        Ok(())
    }
}
