//! Models with a head of the user's own.

use boscage::data::{Dataset, Outputs, Target};
use boscage::ensemble::ForestParams;
use boscage::evaluate::Overlap;
use boscage::sample::{AllRows, Rng};
use boscage::split::{BinarySplitter, SplitOptions, SquaredError};
use boscage::tree::MeanValue;
use boscage::{Error, Examples, Fitted, Head, Kind, Kinds, Output, Runner, Trainer, TrainingJob};
use serde::{Deserialize, Serialize};

use crate::tables::*;

/// Names its output for the target, and is scored first by a metric of which more is better.
#[derive(Debug, Serialize, Deserialize)]
struct Estimate {
    prefix: String,
}

impl Kind for Estimate {
    const KIND: &str = "tests/estimate";
}

impl Head for Estimate {
    fn outputs(&self, targets: &[Output], _form: &Outputs) -> Vec<Output> {
        vec![Output::numbers(format!("{} {}", self.prefix, targets[0].name))]
    }

    fn default_metrics(&self, _output: &Output) -> Vec<String> {
        ["r2"].map(String::from).into()
    }
}

#[derive(Clone, Debug, Serialize, Deserialize)]
struct FullTrees(ForestParams);

impl FullTrees {
    fn one() -> Self {
        Self(ForestParams { n_trees: 1, ..ForestParams::default() })
    }

    fn fitted(&self, data: &Dataset, runner: &Runner) -> Result<Fitted, Error> {
        let splitter = BinarySplitter::new(data, SquaredError, SplitOptions::default())?;
        Ok(Fitted::new(self.0.fit(&AllRows, &splitter, &MeanValue, runner)?))
    }
}

impl Kind for FullTrees {
    const KIND: &str = "tests/full trees";
}

impl Trainer for FullTrees {
    fn grow(&self, job: &TrainingJob<'_>) -> Result<Fitted, Error> {
        Ok(self.fitted(job.data()?, job.runner)?.head(Estimate { prefix: "mean".into() }))
    }
}

fn noise(n_rows: usize) -> Examples<'static> {
    let mut rng = Rng::new(0);
    let [x, y] = [(); 2].map(|()| Vec::from_iter((0..n_rows).map(|_| rng.unit())));
    Examples::regression(table_of(x), y).unwrap()
}

#[test]
fn a_head_names_its_outputs_from_the_targets() {
    let bytes = FullTrees::one().fit(&noise(50)).unwrap().to_bytes().unwrap();
    let model = Kinds::default().head::<Estimate>().from_bytes(&bytes).unwrap();
    assert_eq!(model.outputs(), [Output::numbers("mean y")]);
}

#[test]
fn a_model_without_examples_needs_a_head_without_a_target() {
    let data = Dataset::new(&table_of(vec![1.0, 2.0]), Target::values(vec![1.0, 2.0])).unwrap();
    let trainer = FullTrees::one();
    let error = trainer.fitted(&data, &Runner::new()).unwrap().into_model(&trainer, 2).unwrap_err();
    assert!(error.to_string().contains("a head that has no target"), "{error}");
}

#[test]
fn training_rows_are_suspected_by_whichever_metric_the_head_puts_first() {
    let all = noise(20_100);
    let pick = |rows: std::ops::Range<usize>| all.select(&Vec::from_iter(rows));
    let model = FullTrees::one().fit(&pick(0..20_000)).unwrap();
    let overlap = |rows| model.overlap(&pick(rows), &Runner::new()).unwrap();
    // The sketch of so many rows knows few of these.
    for first in (0..400).step_by(40) {
        assert!(matches!(overlap(first..first + 40), Overlap::Suspected | Overlap::Partial(_)));
    }
    assert!(matches!(overlap(20_000..20_100), Overlap::None));
}
