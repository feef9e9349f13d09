//! The scores, and how the error falls as trees are added.

use boscage::evaluate::Score;
use boscage::tree::Escaped;
use boscage::{Basis, Model, Notice, Scores, Task};
use maud::{Markup, html};

use super::parts::{name, section as titled};
use crate::axis::Axis;
use crate::colour::Colour;
use crate::plot::{Mark, Plot};
use crate::words::{alike, counted};
use boscage::training::Evaluation;

pub(super) fn section(evaluation: &Evaluation) -> Markup {
    let Some(scores) = evaluation.scores() else {
        return titled("scores", "No scores", html! { (evaluation.account) }, html! {});
    };
    let kept = evaluation.kept.as_ref().filter(|kept| kept.basis != evaluation.scored_on);
    html! {
        @if let Some(verdict) = scores.verdict() {
            section id="verdict" { h2 { "Verdict" } p { (Escaped(&verdict)) } }
        }
        (cards(scores, &evaluation.account, &evaluation.notices, kept))
    }
}

pub(super) fn cards(
    scores: &Scores,
    account: &str,
    notices: &[Notice],
    kept: Option<&Scores>,
) -> Markup {
    let guide = html! {
        (account) " After ± comes the standard error, for "
        (counted(scores.n_rows, "row")) "."
        @if let Some(label) = scores.positive_label() { " The positive class is " (name(label)) "." }
    };
    let body = html! {
        @for notice in notices { p.caution { (Escaped(&notice.message)) } }
        div.cards {
            @for score in &scores.metrics {
                (card(score, kept.and_then(|kept| Some((kept.basis, kept.get(&score.name)?)))))
            }
        }
    };
    titled("scores", &format!("Scores on {}", scores.basis), guide, body)
}

fn card(score: &Score, in_training: Option<(Basis, f64)>) -> Markup {
    let kept = in_training.map_or(0.0, |(_, value)| value);
    let [value, error, guess, kept] = alike([score.value, score.standard_error, score.guess, kept]);
    let heading = match score.name.as_str() {
        "accuracy" => "Accuracy",
        "balanced_accuracy" => "Balanced accuracy",
        "roc_auc" => "Area under the ROC curve",
        "cost" => "Mean cost of a row",
        "rmse" => "Root mean squared error",
        "mae" => "Mean absolute error",
        "r2" => "R², the share of variance explained",
        other => other,
    };
    html! {
        div.card {
            h3 { (heading) }
            b { (value) }
            @if !score.standard_error.is_nan() { " ± " (error) }
            @if !score.guess.is_nan() { small { "Always guessing the same: " (guess) } }
            @if let Some((basis, _)) = in_training {
                small { "In training, on " (basis.to_string()) ": " (kept) }
            }
        }
    }
}

pub(super) fn by_trees(model: &Model, evaluation: &Evaluation) -> Markup {
    const MOST_POINTS: usize = 500;
    let errors = &evaluation.error_by_trees;
    if errors.len() < 2 {
        return html! {};
    }
    let points = errors.iter().zip(1..).map(|(&error, n_trees)| (f64::from(n_trees), error));
    let points = points.filter(|(_, error)| error.is_finite()).collect::<Vec<_>>();
    let points: Vec<_> =
        points.into_iter().rev().step_by(errors.len().div_ceil(MOST_POINTS)).collect();
    let y = Axis::around(points.iter().map(|&(_, error)| error), 6);
    let y = match model.task() {
        Task::Classification => y.in_percent().titled("Rows predicted wrongly"),
        Task::Regression => y.titled("Root mean squared error"),
    };
    let n_ticks = errors.len().min(12) as u8;
    let x = Axis::around([0.0, errors.len() as f64], n_ticks).titled("Trees");
    let chart = Plot { x, y, marks: vec![Mark::Line(points, Colour::BLUE)] }.svg(960, 240);
    let guide = html! {
        "The error of the first tree, of the first two, and so on. If it is still falling on the \
         right, more trees would help."
    };
    titled("trees", "Out-of-bag error by number of trees", guide, chart)
}
