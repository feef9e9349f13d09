//! The page around the sections, and the section of the tree.

use boscage::ensemble::Aggregation;
use boscage::tree::Escaped;
use boscage::{Error, Examples, Model};
use maud::{DOCTYPE, Markup, PreEscaped, html};

use super::parts::{name, section};
use crate::drawing::{Drawing, Size};
use crate::words::counted;

pub(super) fn whole(model: &Model, examples: &Examples<'_>, sections: &[Markup]) -> Markup {
    let output = &model.outputs()[0];
    let n_unlabelled = examples.n_rows() - examples.labelled_rows().count();
    html! {
        (DOCTYPE)
        html lang="en" {
            head {
                meta charset="utf-8";
                meta name="viewport" content="width=device-width, initial-scale=1";
                meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'";
                title { "Predicting " (Escaped(&output.name)) }
                style { (PreEscaped(include_str!("page.css"))) }
            }
            body {
                header {
                    h1 { "Predicting " (name(&output.name)) }
                    p {
                        (model.description()) " that predicts "
                        @match output.classes.len() {
                            0 => "a number",
                            n_classes => { "one of " (counted(n_classes, "class")) }
                        }
                        " from " (counted(model.schema().n_columns(), "column"))
                        ". It learned from " (counted(model.n_rows(), "row")) "."
                        @if n_unlabelled > 0 {
                            " This page leaves out " (counted(n_unlabelled, "row")) " without a target."
                        }
                    }
                }
                main { @for section in sections { (section) "\n" } }
                footer { "Made by boscage " (env!("CARGO_PKG_VERSION")) }
            }
        }
    }
}

pub(super) fn tree(model: &Model) -> Result<Markup, Error> {
    let drawing =
        Drawing::of_size(model, 0, if model.n_trees() > 1 { Size::HALF_PAGE } else { Size::PAGE })?;
    let value = match model.forest().aggregation() {
        Aggregation::Mean => "the prediction",
        Aggregation::Sum { .. } => "the tree's part of the sum,",
    };
    let guide = html! {
        @if model.n_trees() > 1 {
            "The first of the " (counted(model.n_trees(), "tree")) ". "
        }
        "A row starts on the left, and goes on to the box whose test it passes. Each box gives "
        (value) " and the number of training rows there."
        @if drawing.is_cut() { " Dashed boxes split further." }
    };
    let heading = if model.n_trees() > 1 { "One tree" } else { "The tree" };
    Ok(section("tree", heading, guide, html! { div.scroll { (drawing.markup()) } }))
}
