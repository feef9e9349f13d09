//! The report: what is measured, and then a section of the page for each module.

mod columns;
mod confusion;
mod dependence;
mod fit;
mod importance;
mod page;
mod parts;
mod rows;
mod scores;
mod shap;

mod trial;

use std::io::Write;
use std::path::Path;

use boscage::data::Inputs;
use boscage::{Error, Examples, Model, Runner, Scores};
use maud::html;

pub use self::trial::ScoredOn;
use self::trial::Trial;

/// How good a model is and what it has learned, as one HTML page with no script and no link.
///
/// No row is scored by a tree that learned from it: see [`ScoredOn`]. The costly charts use a sample
/// of the rows, and say so. The same model and rows always give the same page.
#[derive(Clone, Debug)]
pub struct Report {
    html: String,
    scores: Option<Scores>,
    scored_on: ScoredOn,
    cautions: Vec<String>,
}

impl Report {
    /// Reports on a model of one output, with its training examples or with new ones.
    pub fn new(model: &Model, examples: &Examples<'_>, runner: &Runner) -> Result<Self, Error> {
        model.check_has_target("a report")?;
        model.check_assessable(examples)?;
        let unseen = Inputs::new(model.schema(), examples.table())?.unseen().to_vec();
        let examples = &*rows::in_columns_of(model, examples)?;
        let trial = Trial::new(model, examples, runner)?;
        let shap = shap::Summary::new(model, examples, runner)?;
        let ranking = trial.ranking().unwrap_or_else(|| shap.ranking());
        let sections = [
            scores::section(&trial),
            confusion::section(&trial),
            fit::section(model, &trial, runner)?,
            scores::by_trees(model, &trial),
            importance::section(model, &trial),
            dependence::section(model, examples, &ranking, runner)?,
            shap.section(model),
            page::tree(model)?,
            columns::section(model, examples, &ranking, &unseen),
        ];
        let html = page::whole(model, examples, &sections).into_string();
        let (scores, cautions) = (trial.scores().cloned(), trial.cautions);
        Ok(Self { html, scores, scored_on: trial.scored_on, cautions })
    }

    /// The page.
    pub fn html(&self) -> &str {
        &self.html
    }

    /// The page in a frame, to be put into another, such as a notebook, without mixing their styles.
    pub fn framed(&self) -> String {
        let style = "width: 100%; height: 760px; border: 1px solid #d5dbe1; resize: vertical";
        html! { iframe title="Report" sandbox="" style=(style) srcdoc=(self.html) {} }.into_string()
    }

    /// Writes the page. If that fails or is interrupted, an earlier file stays whole.
    pub fn save(&self, path: impl AsRef<Path>) -> Result<(), Error> {
        save(path.as_ref(), &self.html)
    }

    /// The scores at the top of the page; `None` if there were too few rows for any.
    pub fn scores(&self) -> Option<&Scores> {
        self.scores.as_ref()
    }

    /// Which rows the scores are of.
    pub fn scored_on(&self) -> ScoredOn {
        self.scored_on
    }

    /// What the page warns of, beside its scores.
    pub fn cautions(&self) -> &[String] {
        &self.cautions
    }
}

pub(crate) fn save(path: &Path, text: &str) -> Result<(), Error> {
    let failed = |cause| Error::Io { action: "write", path: path.into(), cause };
    boscage::write_atomically(path, |file| file.write_all(text.as_bytes()).map_err(failed))
}
