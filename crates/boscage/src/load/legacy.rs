//! Models of formats 1 and 2, whose settings and scores were saved by the order of their fields.
//!
//! Format 2 has no `composition`, `shared`, `places/` or schema tags. In place of `head`, `trainer`
//! and `metadata` it has `about`, `calibration` and `attached/isolation`, in bincode. Format 1 also
//! has no `grids`, `targets/` or `calibration`, and no isolation forests.

use boscage_cpu::Runner;
use boscage_ensemble::ForestParams;
use boscage_metric::Confusion;
use boscage_sample::Size;
use boscage_split::{BinaryRule, CategorySplits, MaxFeatures, Monotone, Thresholds};
use boscage_tree::RegressionLeaves;
use serde::Deserialize;

use crate::examples::Output;
use crate::file::{FileError, ModelFile};
use crate::learner::{Isolation, IsolationLearner, Learner, Method};
use crate::model::{AnyForest, Metadata, Model, Saved, TargetHead};
use crate::scores::{ConformalScores, Fingerprint, Scale, Score, Scores};
use crate::settings::{ClassWeights, CriterionKind, Sampling};
use crate::training::Trainer;

#[derive(Deserialize)]
struct About {
    settings: Settings,
    outputs: Vec<Output>,
    n_rows: usize,
    with_missing: Vec<usize>,
    fingerprint: Option<u64>,
    prior: Vec<f64>,
    out_of_bag: Option<(usize, Vec<Score>, Vec<String>, Confusion)>,
}

#[derive(Deserialize)]
struct Settings {
    /// The place of a [`Method`], or 4 for an isolation forest.
    method: u32,
    forest: ForestParams,
    sampling: Sampling,
    criterion: Option<CriterionKind>,
    max_features: Option<MaxFeatures>,
    thresholds: Thresholds,
    categories: CategorySplits,
    monotone: Vec<Monotone>,
    class_weights: ClassWeights,
    ccp_alpha: f64,
    out_of_bag: bool,
}

pub(super) fn migrate(
    mut forest: Box<dyn AnyForest>,
    file: &mut ModelFile,
) -> Result<Model, FileError> {
    let About { settings, outputs, n_rows, with_missing, fingerprint, prior, out_of_bag } =
        file.get("about")?;
    let methods = [Method::Forest, Method::ExtraTrees, Method::Tree, Method::Id3];
    let fingerprint =
        fingerprint.map(|hash| Fingerprint { seed: seed_of(settings.sampling), hash });
    let (head, trainer, description) = match methods.get(settings.method as usize) {
        Some(&method) => {
            // Format 1 has no targets. A pure leaf predicts its own, unless a constraint moved it.
            if let Some(trees) = forest.downcast::<BinaryRule, RegressionLeaves>()
                && !file.has_targets()
                && settings.monotone.iter().all(|&way| way == Monotone::Free)
            {
                forest = Box::new(
                    trees.clone().map_trees(&Runner::new(), |_, tree| tree.with_targets_if_pure()),
                );
            }
            let learner = settings.learner(method);
            (
                Saved::head(TargetHead::default())?,
                Saved::trainer(&learner)?,
                learner.describe(forest.n_trees()),
            )
        }
        None => {
            const THRESHOLD: &str = "attached/isolation";
            let (Sampling::Subsample(Size::Count(sample_size))
            | Sampling::Bootstrap(Size::Count(sample_size))) = settings.sampling
            else {
                return Err(FileError::Unsound);
            };
            let (threshold, contamination) = file.optional(THRESHOLD)?.unwrap_or((0.5, None));
            file.retain(|name| name != THRESHOLD);
            let Settings { forest: params, sampling, max_features, .. } = settings;
            let learner =
                IsolationLearner { forest: params, sampling, max_features, runner: Runner::new() };
            let head = Saved::head(Isolation { sample_size, threshold, contamination })?;
            (head, Saved::trainer(&learner)?, learner.describe(forest.n_trees()))
        }
    };
    let mut model = Model::new(forest, head, trainer).map_err(|_| FileError::Unsound)?;
    let positive = if let [output] = &outputs[..] { output.usual_positive(&prior) } else { None };
    let scores = out_of_bag.map(|(n_rows, metrics, classes, confusion)| Scores {
        n_rows,
        metrics,
        classes,
        confusion,
        positive,
        ..Scores::default()
    });
    let limits = file.optional("calibration")?;
    let conformal = limits.map(|limits| ConformalScores {
        limits,
        scale: Scale::Leaves(prior.clone()),
        by_class: Vec::new(),
    });
    model.metadata = Metadata {
        description,
        outputs,
        positive,
        n_rows,
        with_missing,
        prior,
        fingerprint,
        scores,
        conformal,
        ..Metadata::default()
    };
    Ok(model)
}

impl Settings {
    fn learner(self, method: Method) -> Learner {
        Learner {
            method,
            forest: self.forest,
            sampling: self.sampling,
            criterion: self.criterion,
            max_features: self.max_features,
            thresholds: self.thresholds,
            categories: self.categories,
            monotone: self.monotone,
            class_weights: self.class_weights,
            ccp_alpha: self.ccp_alpha,
            out_of_bag: self.out_of_bag,
            ..Learner::forest()
        }
    }
}

/// Those formats began a fingerprint with the sampling, in these very words.
fn seed_of(sampling: Sampling) -> u64 {
    let with = |name: &str, size| match size {
        Size::Fraction(share) => format!("{name}(Fraction({share:?}))"),
        Size::Count(count) => format!("{name}(Count({count}))"),
    };
    let text = match sampling {
        Sampling::AllRows => "AllRows".into(),
        Sampling::Bootstrap(size) => with("Bootstrap", size),
        Sampling::Subsample(size) => with("Subsample", size),
        Sampling::Balanced(size) => with("Balanced", size),
        Sampling::ByGroup(size) => with("ByGroup", size),
    };
    text.bytes().map(u64::from).fold(0, Fingerprint::mix)
}
