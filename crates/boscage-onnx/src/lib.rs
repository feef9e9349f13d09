//! Writes a model as an ONNX file, for serving from another language.
//!
//! ```
//! use boscage::{Examples, Learner, Runner, Table};
//! use boscage_onnx::{Precision, export};
//!
//! let table = Table::from_columns([("coat", vec!["fur", "feathers"].into())])?;
//! let model = Learner::tree().fit(&Examples::classification(table, vec!["cat", "hen"])?)?;
//! let bytes = export(&model, Precision::Double, &Runner::new())?;
//! assert!(bytes.windows(12).any(|word| word == b"TreeEnsemble"));
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```
//!
//! The graph has three parts. `inputs` makes a matrix of numbers, one `TreeEnsemble` adds up the
//! trees' leaves, and `outputs` makes results of the sums. `docs/reference/onnx.md` says what goes
//! in and out.

mod calendar;
mod ensemble;
mod graph;
mod inputs;
mod lowering;
mod outputs;
mod proto;
mod slots;
mod zones;

use boscage::cpu::Cancelled;
use boscage::split::{BinaryRule, MultiwayRule};
use boscage::{Model, Runner};
use prost::Message;

use crate::ensemble::TreeEnsemble;
use crate::graph::Graph;
use crate::inputs::Inputs;
use crate::lowering::Typed;
use crate::slots::Slots;

/// The most bytes that protobuf, and so an ONNX file, can hold.
pub const MAX_BYTES: usize = i32::MAX as usize;

/// The type of the numbers that go in and come out.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Precision {
    /// `float64`.
    #[default]
    Double,
    /// `float32`. Each row still takes the path that the model gives those numbers.
    Single,
}

impl Precision {
    fn n_bytes(self) -> usize {
        if self == Self::Double { 8 } else { 4 }
    }
}

/// Why a model was not exported.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
#[non_exhaustive]
#[expect(missing_docs, reason = "each message explains its variant and fields")]
pub enum Error {
    #[error(
        "the model needs at least {:.2} GB as ONNX, whose files end at 2.14 GB; \
         fit fewer trees, or trees with larger leaves",
        *.0 as f64 / 1e9
    )]
    TooLarge(usize),
    #[error("ONNX trees cannot hold this model, whose {0}")]
    Unsupported(&'static str),
    #[error(
        "ONNX cannot cut text into words as the model does; train it again without `{0}` \
         (--ignore '{0}'), or with that as a category (--categorical '{0}')"
    )]
    Text(String),
    #[error("the model reads no columns, and ONNX trees need one")]
    NoColumns,
    #[error("column `{name}` has over {limit} levels, which is the limit for ONNX")]
    TooManyLevels { name: String, limit: usize },
    #[error("column `{name}` is in the time zone `{zone}`, which is not known here")]
    UnknownZone { name: String, zone: String },
    #[error("the sum of the trees' predictions may reach {0:e}, which needs float64")]
    TooLargeForSingle(f64),
    #[error(transparent)]
    Cancelled(#[from] Cancelled),
}

/// The bytes of an ONNX file that predicts as `model` does.
pub fn export(model: &Model, precision: Precision, runner: &Runner) -> Result<Vec<u8>, Error> {
    export_within(MAX_BYTES, model, precision, runner)
}

fn export_within(
    max_bytes: usize,
    model: &Model,
    precision: Precision,
    runner: &Runner,
) -> Result<Vec<u8>, Error> {
    let check_size =
        |n_bytes| if n_bytes > max_bytes { Err(Error::TooLarge(n_bytes)) } else { Ok(()) };
    let texts = Vec::from_iter(model.schema().text_columns().map(|at| model.schema().name(at)));
    if !texts.is_empty() {
        return Err(Error::Text(texts.join(",")));
    }
    let mut graph = Graph::default();
    let inputs = Inputs::declare(&mut graph, model.schema(), precision)?;
    let mut slots = Slots::new(model.schema());
    let forest = model.forest();
    let trees = if forest.reads_rows() {
        return Err(Error::Unsupported("leaves read the row"));
    } else if matches!(model.link(), boscage::Link::Custom(_)) {
        return Err(Error::Unsupported("prediction is not a sum over its trees"));
    } else if let Some(trees) = forest.trees().map(Typed::<BinaryRule>::of).collect() {
        TreeEnsemble::of(forest, trees, inputs.precision, &mut slots, check_size, runner)?
    } else if let Some(trees) = forest.trees().map(Typed::<MultiwayRule>::of).collect() {
        TreeEnsemble::of(forest, trees, inputs.precision, &mut slots, check_size, runner)?
    } else {
        return Err(Error::Unsupported("rules are not the built-in tests of one column"));
    };
    let (matrix, places) = inputs.matrix(&mut graph, slots);
    let sums = trees.add_to(&mut graph, &matrix, &places);
    outputs::declare(&mut graph, model, &sums, [inputs.precision, precision]);
    let file = graph.finish(outputs::metadata(model));
    check_size(file.encoded_len())?;
    Ok(file.encode_to_vec())
}

#[cfg(test)]
mod tests {
    use std::sync::Arc;

    use boscage::{Examples, Learner, Monitor, Table};

    use super::*;

    fn model(n_trees: usize) -> Model {
        let x = Table::from_columns([("x", Vec::from_iter(0..500).into())]).unwrap();
        let y = Vec::from_iter((0..500).map(|row| row * row % 7));
        let learner = Learner::forest().n_trees(n_trees).min_leaf(2);
        learner.fit(&Examples::classification(x, y).unwrap()).unwrap()
    }

    #[test]
    fn a_file_is_refused_only_past_the_limit_and_with_a_size_that_it_really_needs() {
        let model = model(10);
        let export = |limit| export_within(limit, &model, Precision::Double, &Runner::new());
        let size = export(MAX_BYTES).unwrap().len();
        assert!(export(size).is_ok());
        assert_eq!(export(size - 1), Err(Error::TooLarge(size)));
        let Err(Error::TooLarge(foreseen)) = export(10) else { panic!("ten bytes are too few") };
        assert!((size / 2..size).contains(&foreseen), "{foreseen} of {size}");
    }

    #[test]
    fn the_work_can_be_cancelled() {
        struct Stop;
        impl Monitor for Stop {
            fn is_cancelled(&self) -> bool {
                true
            }
        }
        let result = export(&model(1), Precision::Double, &Runner::new().monitor(Arc::new(Stop)));
        assert_eq!(result, Err(Cancelled.into()));
    }

    #[test]
    fn a_model_without_columns_is_refused() {
        let examples = Examples::regression(Table::without_columns(2), vec![1.0, 2.0]).unwrap();
        let model = Learner::tree().fit(&examples).unwrap();
        assert_eq!(export(&model, Precision::Double, &Runner::new()), Err(Error::NoColumns));
    }
}
