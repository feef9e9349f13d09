//! A model as the shap package's `TreeExplainer` takes it, or the reason why it cannot be.

mod thresholds;
mod tree;

use boscage_cpu::Runner;
use boscage_data::{ColumnKind, Notice, Quantity, Schema, Table, Topic};
use boscage_ensemble::Link;
use boscage_split::BinaryRule;

use self::thresholds::Thresholds;
pub use self::tree::ShapTree;
use crate::error::Error;
use crate::examples::Task;
use crate::model::{AnyTree, Model};

/// The entries of shap's dictionary format. The trees' leaves add up, with the `base_offset`, to
/// what the model's [SHAP values](Model::shap_values) explain.
#[derive(Clone, Debug)]
pub struct ShapModel {
    /// The model's trees, of which a large one is given as several that add up to it.
    pub trees: Vec<ShapTree>,
    /// The [expected value](Model::expected_value). Leaves are centred on it, since with background
    /// data shap keeps only seven digits of each.
    pub base_offset: Vec<f64>,
    /// What the sums are: `probability`, `log_odds` or `raw_value`.
    pub tree_output: &'static str,
    /// The loss, if shap knows how to work it out from the sums.
    pub objective: Option<&'static str>,
    /// Whether shap is to round its input to `f32`, as the model does at every split.
    pub rounds_input: bool,
    /// What shap may get wrong.
    pub notices: Vec<Notice>,
}

impl Model {
    /// The model for shap, which reads only numbers and booleans, by position.
    ///
    /// `release` is shap's major and minor version. With background data, one before 0.55 rounds
    /// thresholds to `f32`, which can send a value next to one the wrong way. Given the `rows` that
    /// it will see, the thresholds are placed so that none of those goes wrong, or else this fails.
    pub fn to_shap(
        &self,
        release: (u32, u32),
        rows: Option<&Table<'_>>,
        runner: &Runner,
    ) -> Result<ShapModel, Error> {
        self.check_for_shap()?;
        let (thresholds, notice) = match release < (0, 55) {
            true => Thresholds::new(self, rows)?,
            false => (Thresholds::Unmoved, None),
        };
        let of_tree = |number| {
            runner.check()?;
            tree::export(self, number, &thresholds)
        };
        let trees = runner.map(0..self.n_trees(), of_tree).into_iter();
        let is_probability = self.task() == Task::Classification && self.scale().is_none();
        let is_log_odds = self.link() == Link::Logit && self.calibration().is_none();
        Ok(ShapModel {
            trees: trees.collect::<Result<Vec<_>, _>>()?.into_iter().flatten().collect(),
            base_offset: self.expected_value(),
            tree_output: match (is_probability, is_log_odds) {
                (true, _) => "probability",
                (_, true) => "log_odds",
                _ => "raw_value",
            },
            objective: is_log_odds.then_some("binary_crossentropy"),
            rounds_input: thresholds.rounds_input(),
            notices: notice.into_iter().chain(self.long_paths()).collect(),
        })
    }

    fn check_for_shap(&self) -> Result<(), Error> {
        let schema = self.schema();
        let refuse = |problem: String, remedy: &str| {
            Err(unavailable(format!("{problem}. Use `explain` for its SHAP values{remedy}")))
        };
        if let Link::Custom(_) = self.link() {
            return refuse("its prediction is not a sum over trees".into(), "");
        }
        for column in 0..schema.n_columns() {
            if let Some((holds, remedy)) = beyond_numbers(schema, column) {
                let name = schema.name(column);
                let problem =
                    format!("column `{name}` holds {holds}, and shap splits only numbers");
                return refuse(problem, &format!(", or fit on {remedy}"));
            }
        }
        let is_other =
            |tree: &&dyn AnyTree| tree.n_splits() > 0 && tree.rule::<BinaryRule>(0).is_none();
        if let Some(tree) = self.forest.trees().find(is_other) {
            let name = schema.name(tree.features(0).first().copied().unwrap_or(0));
            let problem = format!("it splits column `{name}` otherwise than in two at a threshold");
            return refuse(problem, ", or fit binary trees");
        }
        Ok(())
    }

    fn long_paths(&self) -> Option<Notice> {
        /// Past this, the binomial coefficients of shap's interventional method overflow 32 bits.
        const MOST_COLUMNS: usize = 30;
        let of_tree = |tree| most_columns_on_a_path(tree, self.schema().n_columns());
        let most = self.forest.trees().map(of_tree).max().filter(|&most| most > MOST_COLUMNS)?;
        Some(Topic::Export.notice(format!(
            "a path in a tree tests {most} different columns, and past {MOST_COLUMNS} shap's own \
             arithmetic can give wrong values. Use `explain`, or fit shallower trees"
        )))
    }
}

fn unavailable(reason: String) -> Error {
    Error::Unavailable { asked: "trees in shap's format", reason }
}

/// What a column holds and what to fit on instead, if shap would not read it as the model does.
fn beyond_numbers(schema: &Schema, column: usize) -> Option<(&'static str, &'static str)> {
    let meaning = schema.meaning(column);
    match schema.kind(column) {
        _ if meaning.empty => None,
        _ if !schema.words(column).is_empty() => Some(("words", "a column for each word")),
        ColumnKind::Categorical => {
            Some(("categories", "one-hot columns of floats, or on codes that are not categorical"))
        }
        ColumnKind::Time => Some(("dates or times", "numbers such as the year and the weekday")),
        _ if meaning.quantity == Quantity::Duration => Some(("durations", "seconds")),
        ColumnKind::Numeric | ColumnKind::Boolean => None,
    }
}

fn most_columns_on_a_path(tree: &dyn AnyTree, n_columns: usize) -> usize {
    let (mut path, mut counts) = (Vec::new(), vec![0_u32; n_columns]);
    let (mut n_distinct, mut most) = (0, 0);
    for (node, depth) in tree.walk() {
        for column in path.drain(depth..) {
            counts[column] -= 1;
            n_distinct -= usize::from(counts[column] == 0);
        }
        if let Some(split) = node.split() {
            let column: usize = tree.features(split)[0];
            n_distinct += usize::from(counts[column] == 0);
            counts[column] += 1;
            path.push(column);
            most = most.max(n_distinct);
        }
    }
    most
}
