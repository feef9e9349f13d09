//! What a new model relies on, for its summary.

use boscage_cpu::Runner;
use boscage_explain::Shuffling;

use crate::error::Error;
use crate::examples::Examples;
use crate::explain::Importances;
use crate::model::TestRows;
use crate::training::Training;

impl Training {
    /// Quick importances, out of bag or in the trainer's [folds](crate::Fitted::fold). `None` if
    /// the model has no scores. The examples are those that it was trained on.
    pub fn quick_importance(
        &self,
        examples: &Examples<'_>,
        runner: &Runner,
    ) -> Result<Option<Importances>, Error> {
        /// A wide table is shuffled on fewer rows.
        const MOST_CELLS: usize = 100_000;
        if self.model.out_of_bag().is_some() {
            return self.rows().map_or(Ok(None), |rows| rows.quick_importance(runner));
        }
        let (model, labelled) = (&self.model, Vec::from_iter(examples.labelled_rows()));
        let max_rows = Some((MOST_CELLS / model.schema().n_columns().max(1)).clamp(200, 5_000));
        let shuffling =
            Shuffling { repeats: 1, seed: model.options().seed, max_rows, ..Shuffling::default() };
        let mut folds = Vec::new();
        for (forest, rows) in &self.folds {
            let held_out = examples.select(&Vec::from_iter(rows.iter().map(|&row| labelled[row])));
            let data = model.code_new_rows(&held_out, runner)?;
            match forest
                .permutation_importance(TestRows::new(&data, model.link(), runner), &shuffling)
            {
                // A fold of one row, or of one class, says nothing.
                Err(boscage_ensemble::Error::Setting(_)) => {}
                shuffled => folds.push(shuffled?),
            }
        }
        Ok(Importances::of_folds(folds))
    }

    /// The [likely leaks](crate::evaluate::TrainingRows::likely_leaks) among the columns of the
    /// examples that it was trained on.
    pub fn likely_leaks(
        &self,
        examples: &Examples<'_>,
        runner: &Runner,
    ) -> Result<Vec<String>, Error> {
        let rows = match self.rows() {
            None => self.model.training_rows(examples, runner)?,
            rows => rows,
        };
        Ok(rows.map(|rows| rows.likely_leaks()).unwrap_or_default())
    }
}
