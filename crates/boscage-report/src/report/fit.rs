//! Predictions against targets: ROC and calibration for classes, and residuals for numbers.

use boscage::data::likeliest;
use boscage::evaluate::Assessment;
use boscage::metric::Rows;
use boscage::{ColumnKind, Error, Model, NamedMetric, Runner};
use maud::{Markup, html};

use super::parts::{self, HALF, THIRD, figure, key, largest_first, name};
use super::rows;
use crate::axis::Axis;
use crate::colour::Colour;
use crate::plot::{Mark, Plot, Point, histogram};
use crate::words::{alike, counted};
use boscage::training::{Evaluation, Measured};

const MOST_CURVES: usize = Colour::SERIES.len();
const MOST_SPECKS: usize = 800;

/// Whether something held for a row, and how likely the model thought it.
#[derive(Clone, Copy)]
struct Forecast {
    came_true: bool,
    chance: f64,
    weight: f64,
}

pub(super) fn section(
    model: &Model,
    evaluation: &Evaluation,
    runner: &Runner,
) -> Result<Markup, Error> {
    let Some(Measured { on, assessment, .. }) = &evaluation.measured else { return Ok(html! {}) };
    let scored = (0..assessment.actual.len()).filter(|&row| assessment.weights[row] > 0.0);
    let scored: Vec<usize> = scored.collect();
    if assessment.scores.classes.is_empty() {
        let guide = html! {
            "A residual is the actual value less the predicted one, here for the " (on) ". The dots are "
            (crate::words::some_of(MOST_SPECKS, scored.len())) "."
        };
        let charts = residuals(assessment, scored, model.outputs()[0].kind);
        return Ok(parts::section("residuals", "Residuals", guide, charts));
    }
    let guide = html! { "How well the probabilities sort the " (on) ", and how far they can be taken at their word." };
    let charts = html! { div.halves { (roc(assessment, &scored, runner)?) (calibration(assessment, &scored)) } };
    Ok(parts::section("curves", "ROC and calibration", guide, charts))
}

fn forecasts(of: &Assessment, rows: &[usize], class_of: impl Fn(usize) -> usize) -> Vec<Forecast> {
    let forecast = |&row: &usize| {
        let class = class_of(row);
        let (came_true, weight) = (of.actual[row] == class as f64, of.weights[row]);
        Forecast { came_true, chance: of.predictions[[row, class]], weight }
    };
    rows.iter().map(forecast).collect()
}

fn roc(assessment: &Assessment, rows: &[usize], runner: &Runner) -> Result<Markup, Error> {
    let (labels, n_classes) = (&assessment.scores.classes, assessment.predictions.ncols());
    let mut sizes = vec![0.0; labels.len()];
    rows.iter().for_each(|&row| sizes[assessment.actual[row] as usize] += 1.0);
    let has_curve = |&class: &usize| sizes[class] > 0.0 && sizes[class] < rows.len() as f64;
    let mut classes = assessment
        .scores
        .positive
        .map_or_else(|| largest_first(&sizes[..n_classes]), |class| vec![class]);
    classes = classes.into_iter().filter(has_curve).take(MOST_CURVES).collect();
    classes.sort_unstable();

    let (mut marks, mut keys) = (vec![Mark::Guide((0.0, 0.0), (1.0, 1.0))], Vec::new());
    for (number, &class) in classes.iter().enumerate() {
        runner.check()?;
        let (forecasts, colour) = (forecasts(assessment, rows, |_| class), Colour::series(number));
        let [area] = alike([area(&forecasts, runner)?]);
        keys.push(key(
            colour,
            html! { @if n_classes == 2 { "Class " } (name(&labels[class])) ": area " (area) },
        ));
        marks.push(Mark::Line(roc_curve(forecasts), colour));
    }
    let x = Axis::of_shares().titled("False positive rate");
    let plot = Plot { x, y: Axis::of_shares().titled("True positive rate"), marks };
    let note = html! {
        @if classes.is_empty() { "A curve needs rows of two classes." } @else {
            "A curve nearer the top left is better; the dashed line is chance. "
            @if classes.len() == MOST_CURVES && n_classes > MOST_CURVES { "These are the commonest of " (counted(n_classes, "class")) ". " }
            @if n_classes > 2 { "Each class is set against the rest." }
            div { @for key in keys { (key) } }
        }
    };
    Ok(figure(html! { "ROC curve" }, plot.svg(HALF, 340), note))
}

fn area(forecasts: &[Forecast], runner: &Runner) -> Result<f64, Error> {
    let truths: Vec<u32> = forecasts.iter().map(|row| row.came_true.into()).collect();
    let (chances, weights): (Vec<_>, Vec<_>) =
        forecasts.iter().map(|row| (row.chance, row.weight)).unzip();
    let rows = Rows::classes(&truths, 2).probabilities(&chances).weights(&weights[..]);
    Ok("roc_auc".parse::<NamedMetric>()?.value(&rows, runner)?)
}

/// The shares of false and true positives as the threshold falls, to within about a pixel.
fn roc_curve(mut forecasts: Vec<Forecast>) -> Vec<Point> {
    const PIXEL: f64 = 0.003;
    forecasts.sort_by(|a, b| b.chance.total_cmp(&a.chance));
    let weight = |rows: &[Forecast], came_true: bool| -> f64 {
        rows.iter().filter(|row| row.came_true == came_true).map(|row| row.weight).sum()
    };
    let (negatives, positives) = (weight(&forecasts, false), weight(&forecasts, true));
    let (mut points, mut at, mut last) = (vec![(0.0, 0.0)], (0.0, 0.0), 0.0);
    for tied in forecasts.chunk_by(|a, b| a.chance == b.chance) {
        at = (at.0 + weight(tied, false) / negatives, at.1 + weight(tied, true) / positives);
        if at.0 + at.1 - last >= PIXEL {
            points.push(at);
            last = at.0 + at.1;
        }
    }
    points.push((1.0, 1.0));
    points
}

fn calibration(assessment: &Assessment, rows: &[usize]) -> Markup {
    let positive = assessment.scores.positive;
    let predicted = |row: usize| assessment.predictions.row(row).as_slice().map_or(0, likeliest);
    let bins = calibration_bins(&forecasts(assessment, rows, |row| {
        positive.unwrap_or_else(|| predicted(row))
    }));
    let line = Mark::Line(bins.iter().map(|&(at, _)| at).collect(), Colour::BAR);
    let dots =
        bins.iter().map(|&(at, share)| Mark::Dot(at, 2.5 + 9.0 * share.sqrt(), Colour::BLUE));
    let marks = [Mark::Guide((0.0, 0.0), (1.0, 1.0)), line].into_iter().chain(dots).collect();
    let x = Axis::of_shares().titled("Predicted probability");
    let plot = Plot { x, y: Axis::of_shares().titled("How often it came true"), marks };
    let note = html! {
        "Rows are grouped by the probability of "
        @if let Some(label) = assessment.scores.positive_label() { "class " (name(label)) } @else { "their predicted class" }
        "; a larger dot has more of them. On the dashed line, what is given 70% happens 70% of the time."
    };
    figure(html! { "Calibration" }, plot.svg(HALF, 340), note)
}

/// For each tenth of the chances that has rows: their mean chance, how often they came true, and
/// their share of the weight.
fn calibration_bins(forecasts: &[Forecast]) -> Vec<(Point, f64)> {
    const N_BINS: usize = 10;
    let mut bins = [[0.0; 3]; N_BINS];
    for &Forecast { came_true, chance, weight } in forecasts {
        let sums = &mut bins[((chance * N_BINS as f64) as usize).min(N_BINS - 1)];
        let terms = [chance, came_true.into(), 1.0];
        sums.iter_mut().zip(terms).for_each(|(sum, term)| *sum += weight * term);
    }
    let total: f64 = bins.iter().map(|[_, _, weight]| weight).sum();
    let filled = bins.into_iter().filter(|&[_, _, weight]| weight > 0.0);
    filled
        .map(|[chance, truth, weight]| ((chance / weight, truth / weight), weight / total))
        .collect()
}

fn residuals(assessment: &Assessment, scored: Vec<usize>, kind: ColumnKind) -> Markup {
    const HEIGHT: u32 = 280;
    let Assessment { actual, predictions, weights, .. } = assessment;
    let predicted = |row: usize| predictions[[row, 0]];
    let residual = |row: usize| actual[row] - predicted(row);
    let sample = rows::sample(scored.clone(), MOST_SPECKS);
    let scatter = |x: &Axis, y: Axis, guide: Mark, y_of: &dyn Fn(usize) -> f64| {
        let specks =
            sample.iter().map(|&row| Mark::Speck((predicted(row), y_of(row)), Colour::BLUE));
        let marks = specks.chain([guide]).collect();
        Plot { x: x.clone().titled("Predicted"), y, marks }.svg(THIRD, HEIGHT)
    };
    let values = sample.iter().flat_map(|&row| [actual[row], predicted(row)]);
    let x @ Axis { low, high, .. } = &Axis::of_kind(kind, values, 6);
    let errors =
        Axis::around(sample.iter().map(|&row| residual(row)).chain([0.0]), 6).titled("Residual");
    let mut bars = histogram(scored.iter().map(|&row| (residual(row), weights[row])), &errors, 40);
    bars.push(Mark::Guide((0.0, 0.0), (0.0, 1.0)));
    html! {
        div.thirds {
            (figure(
                html! { "Actual against predicted" },
                scatter(x, x.clone().titled("Actual"), Mark::Guide((*low, *low), (*high, *high)), &|row| actual[row]),
                html! { "A perfect prediction lies on the dashed line." },
            ))
            (figure(
                html! { "Residual against predicted" },
                scatter(x, errors.clone(), Mark::Guide((*low, 0.0), (*high, 0.0)), &residual),
                html! { "A cloud that widens shows where predictions are less sure." },
            ))
            (figure(
                html! { "Spread of the residuals" },
                Plot { x: errors.clone(), y: Axis::bare(0.0, 1.03), marks: bars }.svg(THIRD, HEIGHT),
                html! { "Of all the rows; the outer bars hold any beyond them." },
            ))
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn forecasts(rows: &[(bool, f64, f64)]) -> Vec<Forecast> {
        rows.iter()
            .map(|&(came_true, chance, weight)| Forecast { came_true, chance, weight })
            .collect()
    }

    #[test]
    fn tied_chances_are_one_slanted_step() {
        let rows =
            forecasts(&[(false, 0.1, 1.0), (false, 0.5, 1.0), (true, 0.5, 1.0), (true, 0.9, 1.0)]);
        assert_eq!(area(&rows, &Runner::new()).unwrap(), 0.875);
        assert_eq!(roc_curve(rows)[..4], [(0.0, 0.0), (0.0, 0.5), (0.5, 1.0), (1.0, 1.0)]);
    }

    #[test]
    fn a_long_curve_is_thinned_and_keeps_its_area() {
        let mut rng = boscage::sample::Rng::new(1);
        let mut row = |chance: f64| (rng.unit() < chance, chance, 1.0 + rng.unit());
        let rows = forecasts(&Vec::from_iter((0..20_000).map(|at| row(f64::from(at) / 2e4))));
        let (expected, points) = (area(&rows, &Runner::new()).unwrap(), roc_curve(rows));
        let strips =
            points.windows(2).map(|pair| (pair[1].0 - pair[0].0) * (pair[0].1 + pair[1].1) / 2.0);
        assert!(points.len() < 700 && (strips.sum::<f64>() - expected).abs() < 1e-4);
    }

    #[test]
    fn calibration_follows_the_weights() {
        let rows = forecasts(&[(true, 0.25, 1.0), (false, 0.25, 3.0), (true, 1.0, 4.0)]);
        assert_eq!(calibration_bins(&rows), [((0.25, 0.25), 0.5), ((1.0, 1.0), 0.5)]);
    }
}
