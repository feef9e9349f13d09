//! The report: what is measured, and then a section of the page for each module.

mod columns;
mod confusion;
mod dependence;
mod diagnosis;
mod fit;
mod importance;
mod page;
mod parts;
mod rows;
mod scores;
mod shap;
mod thresholds;

use std::io::Write;
use std::path::Path;

use boscage::data::Inputs;
use boscage::training::Evaluation;
use boscage::{Basis, Error, Examples, Model, Notice, Runner, Scores, Shuffling, Topic};
use maud::html;

/// Which rows a report's scores are of.
pub type ScoredOn = Basis;

/// How good a model is and what it has learned, as one HTML page with no script and no link.
///
/// No row is scored by a tree that learned from it: see [`scored_on`](Self::scored_on). The costly charts use a sample
/// of the rows, and say so. The same model and rows always give the same page.
#[derive(Clone, Debug)]
pub struct Report {
    html: String,
    scores: Option<Scores>,
    scored_on: Basis,
    notices: Vec<Notice>,
}

impl Report {
    /// Reports on a model of one output, with its training examples or with new ones.
    pub fn new(model: &Model, examples: &Examples<'_>, runner: &Runner) -> Result<Self, Error> {
        if let Some(diagnoser) = model.head().diagnoser() {
            return Self::of_diagnosis(model, diagnoser.guide(), examples, runner);
        }
        model.targets("a report")?;
        model.check_assessable(examples)?;
        let unseen = Inputs::new(model.schema(), examples.table())?.unseen().to_vec();
        let (examples, totals) = examples.without_totals();
        // The page must not show the names and ids that the model leaves out.
        let mut examples = examples.with_table(model.schema().columns_of(examples.table())?)?;
        let positive = model.positive_for(&examples)?;
        if let Some(class) = positive {
            // A second model must not choose its own.
            examples = examples.positive(&model.outputs()[0].classes[class]);
        }
        let examples = &examples;
        let mut evaluation = Evaluation::new(model, examples, runner)?;
        evaluation.notices.extend(totals);
        // Charts of what such a model does would pass its noise off as findings.
        let is_chance = evaluation.is_chance();
        let shap = match (!is_chance).then(|| shap::Summary::new(model, examples, positive, runner))
        {
            Some(Err(Error::Setting(beyond))) => {
                evaluation.notices.push(
                    Topic::Score.notice(format!("there is no chart of SHAP values: {beyond}")),
                );
                None
            }
            other => other.transpose()?,
        };
        let importances = evaluation.measured.as_ref().and_then(|found| found.importances.as_ref());
        let ranking = match (importances, &shap) {
            _ if is_chance => Vec::new(),
            (Some(found), _) => parts::largest_first(&Vec::from_iter(
                found.columns.iter().map(|column| column.mean),
            )),
            (None, Some(shap)) => shap.ranking(),
            (None, None) => parts::largest_first(&model.impurity_importance()),
        };
        let sections = [
            scores::section(&evaluation),
            confusion::section(&evaluation),
            thresholds::section(model, &evaluation),
            fit::section(model, &evaluation, runner)?,
            scores::by_trees(model, &evaluation),
            importances.map_or_else(Default::default, importance::section),
            dependence::section(model, examples, &ranking, positive, runner)?,
            shap.map_or_else(Default::default, |shap| shap.section(model)),
            page::tree(model)?,
            columns::section(model, &*model.in_own_classes(examples)?, &ranking, &unseen),
        ];
        let html = page::whole(model, examples, &sections).into_string();
        let (scores, notices) = (evaluation.scores().cloned(), evaluation.notices);
        Ok(Self { html, scores, scored_on: evaluation.scored_on, notices })
    }

    /// For a model whose head judges it.
    fn of_diagnosis(
        model: &Model,
        guide: &str,
        examples: &Examples<'_>,
        runner: &Runner,
    ) -> Result<Self, Error> {
        let unseen = Inputs::new(model.schema(), examples.table())?.unseen().to_vec();
        let found = model.diagnose(examples, runner)?;
        let shuffling = Shuffling { repeats: 1, max_rows: Some(5000), ..Shuffling::default() };
        let importances = match found.importance(model, &shuffling, runner) {
            Err(Error::Setting(_)) => None,
            other => Some(other?),
        };
        let top = importances.iter().flat_map(|all| all.top(usize::MAX));
        let is_named = |column: usize, name: &str| model.schema().name(column) == name;
        let ranking =
            Vec::from_iter(top.filter_map(|top| {
                (0..model.schema().n_columns()).find(|&at| is_named(at, &top.name))
            }));
        let examples = examples.without_totals().0;
        let examples = &examples.with_table(model.schema().columns_of(examples.table())?)?;
        let sections = [
            scores::cards(&found.scores, guide, &found.scores.notices, None),
            diagnosis::section(&found.charts),
            importances.as_ref().map_or_else(Default::default, importance::section),
            dependence::section(model, examples, &ranking, None, runner)?,
            columns::section(model, examples, &[], &unseen),
        ];
        let (html, scores) = (page::whole(model, examples, &sections).into_string(), found.scores);
        Ok(Self {
            html,
            scored_on: scores.basis,
            notices: scores.notices.clone(),
            scores: Some(scores),
        })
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
    pub fn cautions(&self) -> &[Notice] {
        &self.notices
    }
}

pub(crate) fn save(path: &Path, text: &str) -> Result<(), Error> {
    let failed = |cause| Error::Io { action: "write", path: path.into(), cause };
    boscage::file::write_atomically(path, |file| file.write_all(text.as_bytes()).map_err(failed))
}
