//! What an ensemble is made of, and what every ensemble can do.

use boscage_cpu::Runner;
use boscage_data::{Inputs, Outputs, Row, Rows, Schema, Table, likeliest, with_rows};
use boscage_tree::Tree;
use ndarray::Array2;
use serde::{Deserialize, Serialize};

use crate::Error;
use crate::checks::check_whole;
use crate::sums::{Accumulator, in_blocks};

/// What each member contributes to a prediction of classes.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub enum Voting {
    /// Its probabilities.
    #[default]
    Average,
    /// One vote, for its likeliest class.
    Majority,
}

/// How the members' weighted contributions become a prediction.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub enum Aggregation {
    /// Their sum is divided by the total weight, as in a random forest or AdaBoost.
    #[default]
    Mean,
    /// Their sum is added to a base score, as in gradient boosting.
    Sum {
        /// One number for each output.
        base_score: Vec<f64>,
    },
}

impl Aggregation {
    /// What a sum of contributions is divided by, if its members weigh `total_weight` in all. A
    /// difference of predictions, such as a SHAP value, needs only this.
    pub fn divisor(&self, total_weight: f64) -> f64 {
        match self {
            Self::Mean => total_weight,
            Self::Sum { .. } => 1.0,
        }
    }

    /// Turns such sums into predictions, for any number of rows laid end to end.
    #[inline]
    pub fn finish(&self, sums: &mut [f64], total_weight: f64) {
        match self {
            Self::Mean => sums.iter_mut().for_each(|sum| *sum /= total_weight),
            Self::Sum { base_score } => {
                sums.iter_mut().zip(base_score.iter().cycle()).for_each(|(sum, base)| *sum += base);
            }
        }
    }
}

/// Trees whose predictions are added up by weight.
///
/// The first seven methods say what it is made of, and they alone fix its predictions. So whatever
/// is written against them holds for every ensemble: see [`Contributions`](crate::Contributions). A
/// link, such as the logistic function, is applied afterwards by whoever knows what the sums mean.
///
/// [`Forest`](crate::Forest) can hold any such ensemble of `DecisionTree`s. Implement this trait for
/// trees that are stored in another way, or to keep more beside them.
///
/// # Laws
/// - It passes its own [`check`](Self::check).
/// - Members are added in their order, so a row's prediction is the same to the last bit alone or
///   in any table, on any number of threads.
pub trait Ensemble: Sync + Sized {
    /// The kind of tree.
    type Member: Tree;

    /// The trees.
    fn members(&self) -> &[Self::Member];

    /// The features that the trees read.
    fn schema(&self) -> &Schema;

    /// The form of a prediction.
    fn outputs(&self) -> &Outputs;

    /// The weight of a member: above 0 in a mean, and any finite number in a sum.
    fn weight(&self, _member: usize) -> f64 {
        1.0
    }

    /// What a member contributes to a prediction of classes.
    fn voting(&self) -> Voting {
        Voting::Average
    }

    /// Whether a prediction is a mean or a sum. Probabilities of classes are always a mean.
    fn aggregation(&self) -> &Aggregation {
        &Aggregation::Mean
    }

    /// In a sum, the first of the outputs that a narrower member adds to, as a boosted tree adds to
    /// the margin of one class. `None` if it is as wide as the outputs.
    fn first_output(&self, _member: usize) -> Option<usize> {
        None
    }

    /// The sum of the members' weights.
    fn total_weight(&self) -> f64 {
        (0..self.members().len()).map(|member| self.weight(member)).sum()
    }

    /// Says which of the parts above do not fit together. Prediction does this first.
    fn check(&self) -> Result<(), Error> {
        check_whole(self)
    }

    /// The prediction for one row.
    ///
    /// # Panics
    /// If the ensemble fails its [`check`](Self::check).
    fn predict_row(&self, row: &impl Row) -> Vec<f64> {
        self.check().unwrap_or_else(|error| panic!("the ensemble cannot predict: {error}"));
        let mut sums = vec![0.0; self.outputs().width()];
        Accumulator::new(self).predict_row(row, &mut sums);
        sums
    }

    /// The predictions for one block of rows, on the caller's thread.
    fn predict_block(&self, rows: &impl Rows, runner: &Runner) -> Result<Array2<f64>, Error> {
        self.check()?;
        let shape = (rows.n_rows(), self.outputs().width());
        let mut sums = vec![0.0; shape.0 * shape.1];
        Accumulator::new(self).predict_rows(rows, &mut sums, runner)?;
        Ok(Array2::from_shape_vec(shape, sums).expect("the sizes are equal"))
    }

    /// The prediction for each row of a table, whose columns are matched by name.
    fn predict(&self, table: &Table<'_>, runner: &Runner) -> Result<Array2<f64>, Error> {
        self.predict_inputs(&Inputs::new(self.schema(), table)?, runner)
    }

    /// As [`predict`](Self::predict), for a table that has been read by this ensemble's schema.
    fn predict_inputs(&self, inputs: &Inputs<'_>, runner: &Runner) -> Result<Array2<f64>, Error> {
        let shape = (inputs.n_rows(), self.outputs().width());
        in_blocks(
            self,
            shape,
            inputs.row_bytes(),
            runner,
            |accumulator, buffer, range, sums| with_rows!(inputs.block(range, buffer), rows => accumulator.predict_rows(&rows, sums, runner)),
        )
    }

    /// The likeliest class of each output for each row, without keeping the probabilities of all rows.
    fn classify_inputs(&self, inputs: &Inputs<'_>, runner: &Runner) -> Result<Array2<u32>, Error> {
        let (outputs, width) =
            (self.outputs().class_ranges().collect::<Vec<_>>(), self.outputs().width());
        let shape = (inputs.n_rows(), outputs.len());
        in_blocks(self, shape, inputs.row_bytes(), runner, |accumulator, buffer, range, classes| {
            let mut probabilities = vec![0.0; range.len() * width];
            with_rows!(inputs.block(range, buffer), rows => accumulator.predict_rows(&rows, &mut probabilities, runner))?;
            let of_rows = probabilities.chunks_exact(width).flat_map(|probabilities| {
                outputs.iter().map(|output| &probabilities[output.clone()])
            });
            classes
                .iter_mut()
                .zip(of_rows)
                .for_each(|(class, probabilities)| *class = likeliest(probabilities) as u32);
            Ok(())
        })
    }
}
