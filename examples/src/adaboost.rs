//! An [`Ensemble`]: AdaBoost, in the form for many classes of Zhu, Zou, Rosset and Hastie (2009).

use boscage::data::{Dataset, Outputs, Rows, Schema, likeliest};
use boscage::sample::{Bag, Rng};
use boscage::split::{self, BinaryRule, BinarySplitter, Gini, SplitOptions};
use boscage::tree::{ClassShares, DecisionTree, Error, Grower, Shares, TreeLimits};
use boscage::{Ensemble, Runner, Tree, Voting};

/// Stumps that vote, each grown with more weight on the rows that those before it got wrong.
#[derive(Clone, Debug)]
pub struct AdaBoost {
    schema: Schema,
    outputs: Outputs,
    stumps: Vec<DecisionTree<BinaryRule, Shares>>,
    votes: Vec<f64>,
}

impl AdaBoost {
    /// Grows up to `n_rounds` stumps, and stops at one that is no better than chance.
    pub fn fit(data: &Dataset, n_rounds: usize) -> Result<Self, Error> {
        let needs = |what| split::Error::needs("AdaBoost", what);
        let labels = data.target().as_labels().ok_or_else(|| needs("one target of classes"))?;
        let splitter = BinarySplitter::new(data, Gini, SplitOptions::default())?;
        let limits = TreeLimits { max_depth: Some(1), ..TreeLimits::default() };
        let mut grower = Grower::new(&splitter, &ClassShares, &limits)?;

        let mut weights = data.weights().map_or_else(|| vec![1.0; data.n_rows()], Vec::from);
        let (mut stumps, mut votes) = (Vec::new(), Vec::new());
        for round in 0..n_rounds {
            let bag = Bag::weighted(vec![1; data.n_rows()], Some(&weights));
            let stump = grower.grow(&bag, Rng::new(round as u64), &Runner::new())?;
            let class = |row| likeliest(&stump.predict(&data.row(row))) as u32;
            let wrong =
                Vec::from_iter((0..data.n_rows()).filter(|&row| class(row) != labels.classes[row]));

            let total: f64 = weights.iter().sum();
            let error = (wrong.iter().map(|&row| weights[row]).sum::<f64>() / total).max(1e-10);
            let odds = (1.0 - error) / error * (labels.n_classes - 1) as f64;
            if odds <= 1.0 {
                break;
            }
            wrong.into_iter().for_each(|row| weights[row] *= odds);
            weights.iter_mut().for_each(|weight| *weight /= total);
            stumps.push(stump);
            votes.push(odds.ln());
        }
        if stumps.is_empty() {
            return Err(needs("a first stump that does better than chance").into());
        }
        Ok(Self { schema: data.schema().clone(), outputs: data.target().outputs(), stumps, votes })
    }
}

/// This much gives it threaded prediction of whole tables, with columns matched by name.
impl Ensemble for AdaBoost {
    type Member = DecisionTree<BinaryRule, Shares>;

    fn members(&self) -> &[Self::Member] {
        &self.stumps
    }

    fn schema(&self) -> &Schema {
        &self.schema
    }

    fn outputs(&self) -> &Outputs {
        &self.outputs
    }

    fn weight(&self, member: usize) -> f64 {
        self.votes[member]
    }

    fn voting(&self) -> Voting {
        Voting::Majority
    }
}

#[cfg(test)]
mod tests {
    use boscage::testkit::{check_ensemble, data};

    use super::*;
    use crate::toy::{n_wrong, points};

    #[test]
    fn it_keeps_the_laws() {
        check_ensemble(&AdaBoost::fit(&data::classes(3), 20).unwrap(), &data::table());
    }

    #[test]
    fn many_stumps_draw_a_circle_that_one_cannot() {
        let in_circle = |x: f64, y: f64| (x - 0.5).hypot(y - 0.5) < 0.4;
        let ((_, train), (table, test)) = (points(1000, 0, in_circle), points(1000, 1, in_circle));
        let [one, many] = [1, 200].map(|n_rounds| {
            let model = AdaBoost::fit(&train, n_rounds).unwrap();
            n_wrong(&model.predict(&table, &Runner::new()).unwrap(), &test)
        });
        assert!(one > 300 && many < 50, "{one} and {many} of 1000 are wrong");
    }
}
