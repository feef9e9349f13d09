//! Adding one round of trees after another.

use std::collections::HashSet;
use std::ops::Range;
use std::sync::Arc;

use boscage_cpu::Runner;
use boscage_cpu::memory::{Purpose, check_available};
use boscage_data::{SettingError, Table};
use boscage_ensemble::{Ensemble, Forest};
use boscage_sample::Rng;

use crate::bins::{Feature, N_FOLDS};
use crate::histogram::Layout;
use crate::objective::batches;
use crate::rows::{WORD, bitset};
use crate::tree::{FeatureRules, Gradients, Grower, Training, Workspace, for_rows};
use crate::{Batch, BinnedData, BoostParams, BoostedForest, Derivatives, Error, Objective};

/// A model in the making, for those who want to look at it between rounds.
/// [`BoostParams::fit`] is the short way.
pub struct Booster<'a> {
    pub(crate) data: &'a BinnedData<'a>,
    pub(crate) objective: &'a dyn Objective,
    pub(crate) params: BoostParams,
    layout: Arc<Layout>,
    features: FeatureRules,
    training: Training,
    batches: Vec<Range<usize>>,
    forest: BoostedForest,
    /// For each margin, that of every row, held out or not.
    margins: Vec<Vec<f64>>,
    gradients: Vec<Gradients>,
    /// One for each tree that grows at once.
    workspaces: Vec<Workspace>,
}

impl<'a> Booster<'a> {
    /// A model of only the base score, which will learn from all rows but those `held_out`.
    pub fn new(
        params: &BoostParams,
        data: &'a BinnedData<'a>,
        objective: &'a dyn Objective,
        held_out: &[usize],
    ) -> Result<Self, Error> {
        params.check()?;
        let (n_rows, n_margins) = (data.n_rows(), objective.n_margins(data.target)?);
        check_available(n_rows.saturating_mul(16 * n_margins), || {
            Purpose::new(
                format!("boosting {n_rows} rows of {n_margins} classes or outputs"),
                "use a forest",
            )
        })?;
        let layout = Arc::clone(&data.layout);
        let features = FeatureRules::new(params, &data.schema, &layout)?;
        if n_margins > 1 && !features.monotone.is_empty() && data.target.as_labels().is_some() {
            return Err(
                SettingError::needs("a monotone constraint", "two classes, or numbers").into()
            );
        }
        let groups = groups_read(data, objective)?;
        let (training, weights) = training_rows(data, held_out)?;
        let base_score = objective.base_score(data.target, &weights);
        drop(weights);
        if base_score.len() != n_margins || !base_score.iter().all(|score| score.is_finite()) {
            return Err(
                SettingError::needs("boosting", "a finite base score for each margin").into()
            );
        }
        Ok(Self {
            data,
            objective,
            params: params.clone(),
            layout,
            features,
            training,
            batches: batches(n_rows, groups),
            margins: base_score.iter().map(|&score| vec![score; n_rows]).collect(),
            gradients: (0..n_margins).map(|_| Gradients::new(n_rows)).collect(),
            forest: Forest::weighted_sum(data.schema.clone(), base_score),
            workspaces: Vec::new(),
        })
    }

    /// Goes on from a model that was fitted before. `table` is the one that was binned.
    pub fn resume(
        &mut self,
        model: BoostedForest,
        table: &Table<'_>,
        runner: &Runner,
    ) -> Result<(), Error> {
        use boscage_ensemble::Error::Mismatch;
        if *model.schema() != self.data.schema {
            return Err(Mismatch("columns or their levels").into());
        } else if model.outputs() != self.forest.outputs() {
            return Err(Mismatch("outputs or their classes").into());
        }
        boscage_data::Error::check_length("the table", table.n_rows(), self.data.n_rows())?;
        self.margins =
            model.predict(table, runner)?.columns().into_iter().map(|it| it.to_vec()).collect();
        self.forest = model;
        Ok(())
    }

    /// The number of rounds so far.
    pub fn n_rounds(&self) -> usize {
        self.forest.members().len() / self.margins.len()
    }

    /// For each margin, that of every row.
    pub fn margins(&self) -> &[Vec<f64>] {
        &self.margins
    }

    /// The model so far.
    pub fn forest(&self) -> &BoostedForest {
        &self.forest
    }

    /// The model.
    pub fn into_forest(self) -> BoostedForest {
        self.forest
    }

    /// Adds a tree for each margin.
    pub fn step(&mut self, runner: &Runner) -> Result<(), Error> {
        // Inside the pool, a thread that waits for another looks for work and does not go to sleep.
        match for_rows(runner, self.data.n_rows()).n_threads() {
            1 => self.add_round(runner),
            _ => runner.install(|| self.add_round(runner)),
        }
    }

    fn add_round(&mut self, runner: &Runner) -> Result<(), Error> {
        runner.check()?;
        self.derive(runner);
        if let Some(most_levels) = self.params.categories.encode_above.take() {
            self.encode_categories(most_levels, runner)?;
        }
        let (round, n_margins, data) = (self.n_rounds(), self.margins.len(), self.data);
        let grower = Grower {
            schema: &data.schema,
            layout: &self.layout,
            params: &self.params,
            features: &self.features,
            training: &self.training,
            leaf_quantile: self.objective.leaf_quantile().zip(data.target.as_values()),
            level: data.level,
        };
        // The trees of a round share the threads, and each gets those that are left over.
        let n_at_once = n_margins.min(runner.n_threads());
        let own_runner =
            if 2 * n_at_once > runner.n_threads() { &runner.clone().threads(1) } else { runner };
        self.workspaces.resize_with(n_at_once, Workspace::default);
        let workspaces = std::sync::Mutex::new(self.workspaces.iter_mut());
        let take = || workspaces.lock().ok().and_then(|mut spare| spare.next());
        let rng = Rng::new(self.params.seed).child(round as u64);
        let jobs = self.gradients.iter_mut().zip(&mut self.margins).enumerate();
        let trees = runner.map_with(jobs, take, |workspace, (margin, (gradients, margins))| {
            let workspace = workspace.as_mut().expect("there is a workspace for each thread");
            grower.grow(
                (gradients, margins),
                (round, rng.child(margin as u64)),
                workspace,
                own_runner,
            )
        });
        for (margin, tree) in trees.into_iter().enumerate() {
            push(&mut self.forest, margin, tree?, 1.0)?;
        }
        Ok(())
    }

    /// Replaces each category of more than `most_levels` with orders of its levels.
    fn encode_categories(&mut self, most_levels: usize, runner: &Runner) -> Result<(), Error> {
        /// Each level starts from this many average rows with no gradient.
        const PRIOR_ROWS: f64 = 3.0;
        let is_kept = |feature: &Feature| feature.is_ordered() || feature.n_bins() <= most_levels;
        if self.layout.features.iter().all(|feature| is_kept(feature)) {
            return Ok(());
        }
        let (data, training) = (self.data, &self.training);
        let mut folds = vec![None; data.n_rows()];
        let rows = Vec::from_iter((0..data.n_rows()).filter(|&row| training.has(row)));
        for (fold, rows) in (0..).zip(data.deal(&rows, N_FOLDS, !self.params.seed)) {
            rows.into_iter().for_each(|row| folds[row] = Some(fold));
        }
        let by_mean = |feature: &Feature, Gradients { gradients, hessians }: &Gradients| {
            let weighed = |row: usize| {
                [gradients[row], hessians[row]].map(|it| f64::from(it) * training.weight(row))
            };
            let total: f64 = rows.iter().map(|&row| weighed(row)[1]).sum();
            feature.by_mean(&folds, weighed, PRIOR_ROWS * total / training.n_rows as f64)
        };
        let features = runner.map(&self.layout.features, |feature| {
            if is_kept(feature) {
                return vec![Arc::clone(feature)];
            }
            let orders = self.gradients.iter().map(|gradients| by_mean(feature, gradients));
            let orders = orders.chain([feature.by_count(&folds)]);
            orders.filter(|order| order.n_bins() > 1).map(Arc::new).collect()
        });
        self.layout = Arc::new(Layout::new(features.concat(), data.n_rows(), runner));
        self.features = FeatureRules::new(&self.params, &data.schema, &self.layout)?;
        Ok(())
    }

    fn derive(&mut self, runner: &Runner) {
        let Self { data, objective, margins, gradients, batches, .. } = self;
        let mut rests = Vec::from_iter(
            gradients.iter_mut().map(|it| (&mut it.gradients[..], &mut it.hessians[..])),
        );
        let jobs = batches.iter().map(|rows| {
            let parts = rests.iter_mut().map(|(gradients, hessians)| Derivatives {
                gradients: gradients.split_off_mut(..rows.len()).unwrap_or_default(),
                hessians: hessians.split_off_mut(..rows.len()).unwrap_or_default(),
            });
            (rows.clone(), Vec::from_iter(parts))
        });
        let (target, level) = (data.target, data.level);
        let groups = data.groups.filter(|_| objective.reads_groups());
        // A loss on groups compares pairs of rows, so each costs several times as much.
        let work = data.n_rows() * margins.len() * if groups.is_some() { 16 } else { 1 };
        for_rows(runner, work).map(jobs, |(rows, mut derivatives)| {
            objective.gradients(&Batch { target, margins, groups, rows, level }, &mut derivatives);
        });
    }
}

/// Appends a tree that adds to one margin.
pub(crate) fn push(
    forest: &mut BoostedForest,
    margin: usize,
    tree: <BoostedForest as Ensemble>::Member,
    weight: f64,
) -> Result<(), boscage_ensemble::Error> {
    match forest.outputs().width() {
        1 => forest.push(tree, weight),
        _ => forest.push_at(margin, tree, weight),
    }
}

/// The groups, if the objective reads them.
fn groups_read<'a>(
    data: &BinnedData<'a>,
    objective: &dyn Objective,
) -> Result<Option<&'a [u32]>, SettingError> {
    if !objective.reads_groups() {
        return Ok(None);
    }
    let groups = data.groups.ok_or(SettingError::needs("the objective", "groups of rows"))?;
    let mut seen = HashSet::new();
    match groups.chunk_by(u32::eq).find(|run| !seen.insert(run[0])) {
        Some(run) => {
            let needs =
                format!("each group's rows together, but those of group {} are apart", run[0]);
            Err(SettingError::needs("the objective", needs))
        }
        None => Ok(Some(groups)),
    }
}

/// The rows to learn from, and each row's weight among them.
fn training_rows(
    data: &BinnedData<'_>,
    held_out: &[usize],
) -> Result<(Training, Vec<f64>), SettingError> {
    let mut weights = Vec::from_iter((0..data.n_rows()).map(|row| data.weight(row)));
    for &row in held_out {
        let expected = || format!("one below {}", data.n_rows());
        *weights
            .get_mut(row)
            .ok_or_else(|| SettingError::setting("a held-out row", row, expected()))? = 0.0;
    }
    let n_rows = weights.iter().filter(|&&weight| weight > 0.0).count();
    if n_rows == 0 {
        return Err(SettingError::needs("boosting", "a row that is not held out"));
    }
    let mean = (weights.iter().sum::<f64>() / n_rows as f64).max(f64::MIN_POSITIVE);
    let unit = libm::scalbn(1.0, libm::ilogb(mean));
    weights.iter_mut().for_each(|weight| *weight /= unit);
    let singles = data.weights.map(|_| {
        let padded = weights.iter().map(|&weight| weight as f32).chain(std::iter::repeat(0.0));
        padded.take(weights.len().next_multiple_of(WORD)).collect()
    });
    let rows = bitset(weights.len(), |row| weights[row] as f32 > 0.0);
    Ok((Training { rows, n_rows, weights: singles, unit }, weights))
}
