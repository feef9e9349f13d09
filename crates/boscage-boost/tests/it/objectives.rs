//! The built-in losses, and one from outside.

use boscage_boost::testkit::check_objective;
use boscage_boost::{
    Batch, Binning, BoostParams, Derivatives, GammaLoss, LogLoss, Objective, PoissonLoss,
    QuantileLoss, Scorer, SquaredLoss,
};
use boscage_cpu::Runner;
use boscage_data::{SettingError, Table, Target};

use crate::{bin, classes, fit, mixed, predict, rounds};

fn amounts(n_rows: usize) -> Vec<f64> {
    mixed(n_rows, 0).1.iter().map(|value| (value / 2.0).exp()).collect()
}

#[test]
fn the_built_in_losses_keep_the_laws() {
    let (signal, amounts) = (mixed(50, 0).1, amounts(50));
    check_objective(&LogLoss, &classes(&signal, 2));
    check_objective(&LogLoss, &classes(&signal, 4));
    check_objective(&SquaredLoss, &Target::Values(vec![signal.clone(), amounts.clone()]));
    check_objective(&QuantileLoss(0.9), &Target::values(signal));
    check_objective(
        &PoissonLoss,
        &Target::values(Vec::from_iter(amounts.iter().map(|it| it.floor()))),
    );
    check_objective(&GammaLoss, &Target::values(amounts));
}

#[test]
fn a_leaf_is_the_newton_step_of_the_textbook_loss() {
    type Loss = fn(f64, f64) -> f64;
    let (amounts, flags) = (amounts(200), Vec::from_iter((0..200).map(|row| row % 3 == 0)));
    let (table, target) = (
        Table::from_columns([("x", flags.clone().into())]).unwrap(),
        Target::values(amounts.clone()),
    );
    let cases: [(&dyn Objective, Loss); 3] = [
        (&SquaredLoss, |margin, y| (margin - y).powi(2) / 2.0),
        (&PoissonLoss, |margin, y| y * (y / margin.exp()).ln() - y + margin.exp()),
        (&GammaLoss, |margin, y| (margin.exp() / y).ln() + y / margin.exp() - 1.0),
    ];
    for (objective, loss) in cases {
        let base = objective.base_score(&target, &[1.0; 200])[0];
        let total =
            |step: f64| amounts.iter().step_by(3).map(|&y| loss(base + step, y)).sum::<f64>();
        let slope = (total(1e-4) - total(-1e-4)) / 2e-4;
        let curvature = (total(1e-4) - 2.0 * total(0.0) + total(-1e-4)) / 1e-8;
        let model =
            fit(&BoostParams { learning_rate: 1.0, ..rounds(1) }, &table, &target, objective);
        assert!((predict(&model, &table)[0] - (base - slope / curvature)).abs() < 1e-5);

        let data = bin(&table, &target, Binning::default());
        let mut scorer = Scorer::new(&data, objective, &Vec::from_iter((0..200).step_by(3)));
        assert!((scorer.loss(&[vec![base; 200]]) - total(0.0) / 67.0).abs() < 1e-9);
    }
}

#[test]
fn a_quantile_model_has_its_share_of_the_rows_below_it() {
    let (table, signal) = mixed(3000, 1);
    let model = fit(&rounds(60), &table, &Target::values(signal.clone()), &QuantileLoss(0.9));
    let n_below =
        predict(&model, &table).iter().zip(&signal).filter(|(high, value)| value < high).count();
    assert!(n_below.abs_diff(2700) < 60, "{n_below}");
}

#[test]
fn a_target_that_a_loss_cannot_take_is_refused_with_its_row() {
    let error = |objective: &dyn Objective| {
        objective.n_margins(&Target::values([1.0, 0.0, -2.0])).unwrap_err().to_string()
    };
    assert!(error(&PoissonLoss).ends_with("row 2 has -2"));
    assert!(error(&GammaLoss).ends_with("row 1 has 0"));
    assert!(error(&QuantileLoss(1.0)).contains("quantile is 1"));
    assert!(error(&LogLoss).contains("classes"));
}

/// The squared error of each row once its group's mean error is taken off, times `slope` in the
/// gradient. It ranks rows within groups.
struct WithinGroups {
    slope: f64,
}

impl WithinGroups {
    fn errors(batch: &Batch<'_>) -> Vec<f64> {
        let mut errors =
            Vec::from_iter(batch.margins(0).iter().zip(batch.values(0)).map(|(a, b)| a - b));
        for rows in batch.groups() {
            let mean = errors[rows.clone()].iter().sum::<f64>() / rows.len() as f64;
            errors[rows].iter_mut().for_each(|error| *error -= mean);
        }
        errors
    }
}

impl Objective for WithinGroups {
    fn n_margins(&self, _: &Target) -> Result<usize, SettingError> {
        Ok(1)
    }

    fn base_score(&self, _: &Target, _: &[f64]) -> Vec<f64> {
        vec![0.0]
    }

    fn gradients(&self, batch: &Batch<'_>, derivatives: &mut [Derivatives<'_>]) {
        derivatives[0].fill(batch.margins(0), &Self::errors(batch), |_, error| {
            [(self.slope * error) as f32, 2.0]
        });
    }

    fn losses(&self, batch: &Batch<'_>, losses: &mut [f64]) {
        losses.iter_mut().zip(Self::errors(batch)).for_each(|(loss, error)| *loss = error * error);
    }

    fn reads_groups(&self) -> bool {
        true
    }
}

#[test]
#[should_panic(expected = "gradients_are_derivatives")]
fn the_kit_catches_a_wrong_gradient() {
    check_objective(&WithinGroups { slope: 1.0 }, &Target::values(amounts(30)));
}

#[test]
fn an_objective_sees_whole_groups() {
    let objective = WithinGroups { slope: 2.0 };
    check_objective(&objective, &Target::values(amounts(30)));

    // A group that was cut in two would be centred twice, and its halves would pull apart.
    let (groups, places): (Vec<u32>, Vec<f64>) =
        (0..7000).map(|row| (row / 7, f64::from(row % 7))).unzip();
    let target = Target::values(Vec::from_iter(
        groups.iter().zip(&places).map(|(&group, place)| f64::from(group) + place),
    ));
    let table = Table::from_columns([("place", places.into())]).unwrap();
    let fit = |groups| {
        let data = bin(&table, &target, Binning { groups, ..Binning::default() });
        BoostParams { learning_rate: 1.0, ..rounds(1) }.fit(&data, &objective, &Runner::new())
    };
    assert_eq!(
        predict(&fit(Some(&groups)).unwrap(), &table)[..7],
        [-3.0, -2.0, -1.0, 0.0, 1.0, 2.0, 3.0]
    );
    assert!(fit(None).unwrap_err().to_string().contains("needs groups"));
    let apart = Vec::from_iter((0..7000).map(|row| row % 7));
    assert!(fit(Some(&apart)).unwrap_err().to_string().contains("group 0 are apart"));
}
