//! A weighted mean of trees: AdaBoost, in the form for many classes of Zhu, Zou, Rosset and Hastie
//! (2009).

use boscage::data::{Dataset, Rows, SettingError, likeliest};
use boscage::ensemble::{Error, Forest};
use boscage::sample::{Bag, Rng};
use boscage::split::{BinaryRule, BinarySplitter, Gini, SplitOptions};
use boscage::tree::{ClassShares, Grower, ProbabilityLeaves, TreeLimits};
use boscage::{Ensemble, Runner, Tree, Voting};

/// Up to `n_rounds` stumps that vote, each grown with more weight on the rows that those before it
/// got wrong. It stops at a stump that is no better than chance.
pub fn adaboost(
    data: &Dataset,
    n_rounds: usize,
) -> Result<Forest<BinaryRule, ProbabilityLeaves>, Error> {
    let needs = |what| SettingError::needs("AdaBoost", what);
    let labels = data.target().as_labels().ok_or_else(|| needs("one target of classes"))?;
    let splitter = BinarySplitter::new(data, Gini, SplitOptions::default())?;
    let limits = TreeLimits { max_depth: Some(1), ..TreeLimits::default() };
    let mut grower = Grower::new(&splitter, &ClassShares, &limits)?;

    let mut weights = data.weights().map_or_else(|| vec![1.0; data.n_rows()], Vec::from);
    let mut stumps =
        Forest::weighted_mean(data.schema().clone(), data.target().outputs(), Voting::Majority);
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
        stumps.push(stump, odds.ln())?;
    }
    if stumps.members().is_empty() {
        return Err(needs("a first stump that does better than chance").into());
    }
    Ok(stumps)
}

#[cfg(test)]
mod tests {
    use boscage::testkit::{check_ensemble, data};

    use super::*;
    use crate::toy::{n_wrong, points};

    #[test]
    fn it_keeps_the_laws() {
        check_ensemble(&adaboost(&data::classes(3), 20).unwrap(), &data::table());
    }

    #[test]
    fn many_stumps_draw_a_circle_that_one_cannot() {
        let in_circle = |x: f64, y: f64| (x - 0.5).hypot(y - 0.5) < 0.4;
        let ((_, train), (table, test)) = (points(1000, 0, in_circle), points(1000, 1, in_circle));
        let [one, many] = [1, 200].map(|n_rounds| {
            let model = adaboost(&train, n_rounds).unwrap();
            n_wrong(&model.predict(&table, &Runner::new()).unwrap(), &test)
        });
        assert!(one > 300 && many < 50, "{one} and {many} of 1000 are wrong");
    }
}
