//! What every ensemble can do.

use boscage_cpu::Runner;
use boscage_data::{Inputs, Outputs, Row, Schema, Table, likeliest, with_rows};
use boscage_tree::Tree;
use ndarray::Array2;
use serde::{Deserialize, Serialize};

use crate::Error;
use crate::sums::{Adder, in_blocks};

/// What each member contributes to a prediction of classes.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub enum Voting {
    /// Its shares of the classes.
    #[default]
    Average,
    /// One vote, for its likeliest class.
    Majority,
}

/// Trees, and how their answers combine: they are added up by weight, and then `finish`ed.
///
/// # Laws
/// - There is at least one member, and each has the width of the `outputs`.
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

    /// The weight of a member's answer.
    fn weight(&self, _member: usize) -> f64 {
        1.0
    }

    /// What a member contributes to a prediction of classes.
    fn voting(&self) -> Voting {
        Voting::Average
    }

    /// Turns the sum of answers that weigh `weight` in all into a prediction. By default, their mean.
    fn finish(&self, sums: &mut [f64], weight: f64) {
        sums.iter_mut().for_each(|sum| *sum /= weight);
    }

    /// The prediction for one row.
    fn predict_row(&self, row: &impl Row) -> Vec<f64> {
        let mut sums = vec![0.0; self.outputs().width()];
        Adder::new(self).predict_row(row, &mut sums);
        sums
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
            |adder, buffer, range, sums| with_rows!(inputs.block(range, buffer), rows => adder.predict_rows(&rows, sums, runner)),
        )
    }

    /// The likeliest class of each output for each row, without keeping the shares of all rows.
    fn classify_inputs(&self, inputs: &Inputs<'_>, runner: &Runner) -> Result<Array2<u32>, Error> {
        let (outputs, width) =
            (self.outputs().class_ranges().collect::<Vec<_>>(), self.outputs().width());
        let shape = (inputs.n_rows(), outputs.len());
        in_blocks(self, shape, inputs.row_bytes(), runner, |adder, buffer, range, classes| {
            let mut shares = vec![0.0; range.len() * width];
            with_rows!(inputs.block(range, buffer), rows => adder.predict_rows(&rows, &mut shares, runner))?;
            let of_rows = shares
                .chunks_exact(width)
                .flat_map(|shares| outputs.iter().map(|output| &shares[output.clone()]));
            classes
                .iter_mut()
                .zip(of_rows)
                .for_each(|(class, shares)| *class = likeliest(shares) as u32);
            Ok(())
        })
    }
}
