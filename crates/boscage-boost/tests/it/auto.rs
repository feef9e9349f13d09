//! Boosting that chooses its own settings.

use boscage_boost::{AutoFit, AutoParams, Binning, LogLoss, SquaredLoss};
use boscage_cpu::Runner;
use boscage_data::{Table, Target};
use boscage_ensemble::Ensemble;
use boscage_sample::Rng;

use crate::{bin, bytes, classes, first_of_mixed, fit, mixed, predict, rmse, rounds};

fn choose(params: &AutoParams, table: &Table<'_>, values: &[f64], binning: Binning<'_>) -> AutoFit {
    let target = Target::values(values);
    params.fit(&bin(table, &target, binning), &SquaredLoss, None, &Runner::new()).unwrap()
}

fn held_out_error(fit: &AutoFit, values: &[f64]) -> f64 {
    let own = Vec::from_iter(fit.held_out_rows.iter().map(|&row| values[row]));
    rmse(fit.held_out_margins.as_slice().unwrap(), &own)
}

#[test]
fn it_beats_the_default_settings_on_all_rows_and_knows_its_own_error() {
    let (table, signal) = first_of_mixed(7, 4000, 0);
    let train = table.select(&Vec::from_iter(0..1000));
    let auto = choose(&AutoParams::default(), &train, &signal[..1000], Binning::default());
    let fixed = fit(&rounds(100), &train, &Target::values(&signal[..1000]), &SquaredLoss);
    let [error, other] =
        [&auto.forest, &fixed].map(|model| rmse(&predict(model, &table)[1000..], &signal[1000..]));
    assert!(error < 0.95 * other, "{error} against {other}");
    let reported = held_out_error(&auto, &signal);
    assert!((error..1.2 * error).contains(&reported), "{reported} against {error}");
    assert!(
        auto.forest
            .members()
            .iter()
            .all(|tree| tree.split_covers().first().is_none_or(|it| it.n_rows == 1000))
    );
}

#[test]
fn a_rows_own_target_has_no_say_in_its_held_out_margin() {
    let (table, mut signal) = mixed(300, 1);
    let target_margins = |signal: &[f64]| {
        let target = Target::values(signal);
        let (data, validation) =
            (bin(&table, &target, Binning::default()), Vec::from_iter(200..300));
        AutoParams::default()
            .fit(&data, &SquaredLoss, Some(&validation), &Runner::new())
            .unwrap()
            .held_out_margins
    };
    let before = target_margins(&signal);
    signal[250] = -300.0;
    let after = target_margins(&signal);
    assert_eq!(before[[50, 0]], after[[50, 0]]);
    assert_ne!(before, after);
}

#[test]
fn copies_of_a_row_do_not_flatter_the_score_when_they_are_a_group() {
    let mut rng = Rng::new(0);
    let copies = Vec::from_iter((0..600).map(|row| row / 4));
    let (table, noise) =
        (mixed(150, 2).0.select(&copies), Vec::from_iter((0..150).map(|_| rng.unit())));
    let values = Vec::from_iter(copies.iter().map(|&row| noise[row] * 12f64.sqrt()));
    let groups = Vec::from_iter(copies.iter().map(|&row| row as u32));
    let [apart, together] = [None, Some(&groups[..])].map(|groups| {
        held_out_error(
            &choose(
                &AutoParams::default(),
                &table,
                &values,
                Binning { groups, ..Binning::default() },
            ),
            &values,
        )
    });
    assert!(apart < 0.5 && together > 0.93, "{apart} and {together}");
}

#[test]
fn given_settings_are_kept_and_threads_change_nothing() {
    let (table, signal) = mixed(400, 3);
    let target = classes(&signal, 3);
    let data = bin(&table, &target, Binning::default());
    let fit = |params: &AutoParams, n_threads| {
        params.fit(&data, &LogLoss, None, &Runner::new().threads(n_threads)).unwrap()
    };
    assert_eq!(
        fit(&AutoParams { n_rounds: Some(17), ..AutoParams::default() }, 2).forest.members().len(),
        17 * 3
    );
    let params = AutoParams { learning_rate: Some(0.3), ..AutoParams::default() };
    let (one, many) = (fit(&params, 1), fit(&params, 5));
    assert!(one.parts.iter().all(|(params, _)| params.learning_rate == 0.3));
    assert!(
        bytes(&one.forest) == bytes(&many.forest) && one.held_out_margins == many.held_out_margins
    );
}

#[test]
fn a_few_rows_or_one_group_still_give_a_model() {
    for (n_rows, n_held_out) in [(1, 0), (2, 2), (7, 7)] {
        let (table, signal) = mixed(n_rows, 4);
        let fit = choose(&AutoParams::default(), &table, &signal, Binning::default());
        assert_eq!(fit.held_out_rows.len(), n_held_out);
        assert!(predict(&fit.forest, &table).iter().all(|margin| margin.is_finite()));
    }
    let (table, signal) = mixed(50, 5);
    let fit = choose(
        &AutoParams::default(),
        &table,
        &signal,
        Binning { groups: Some(&[3; 50]), ..Binning::default() },
    );
    assert!(fit.held_out_rows.is_empty() && !fit.forest.members().is_empty());
}
