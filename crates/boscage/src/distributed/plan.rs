//! Spreading the growth of a forest over workers: which of them gets which rows and which trees.

use std::ops::Range;

use boscage_cpu::Runner;
use boscage_sample::Rng;
use foldhash::HashMap;

use crate::distributed::Survey;
use crate::error::Error;
use crate::examples::{Examples, Output};
use crate::learner::Learner;
use crate::model::Model;

/// How a forest is grown by several workers, each on all the rows or on a random shard of them.
///
/// With one shard, the merged trees are those that one machine grows from the same rows.
///
/// ```
/// use boscage::{Examples, Learner, Model, Plan, Survey, Table};
///
/// let table = Table::from_columns([("x", Vec::from_iter(0..100).into())])?;
/// let examples = Examples::classification(table, Vec::from_iter((0..100).map(|x| x / 50)))?;
/// let plan = Plan::new(Learner::forest().n_trees(10), &Survey::of(&examples)?, 2, 2)?;
///
/// let mut dealer = plan.dealer(0);
/// let shards: Vec<usize> = (0..100).map(|row| dealer.deal(row)).collect();
/// let models = plan.jobs().iter().map(|job| {
///     let rows: Vec<usize> = (0..100).filter(|&row| shards[row] == job.shard).collect();
///     plan.grow(job, &examples.select(&rows), &Default::default())
/// });
/// assert_eq!(Model::merge(models.collect::<Result<Vec<_>, _>>()?)?.n_trees(), 10);
/// # Ok::<(), boscage::Error>(())
/// ```
#[derive(Clone, Debug, serde::Serialize, serde::Deserialize)]
pub struct Plan {
    learner: Learner,
    schema: boscage_data::Schema,
    outputs: Vec<Output>,
    n_rows: usize,
    n_shards: usize,
    jobs: Vec<Job>,
}

/// One worker's piece of a [`Plan`].
#[derive(Clone, Debug, PartialEq, Eq, serde::Serialize, serde::Deserialize)]
pub struct Job {
    /// The shard of the rows that it needs.
    pub shard: usize,
    /// The trees that it grows, counted from 0.
    pub trees: Range<usize>,
}

impl Plan {
    /// With this many rows for each shard, the chance that one gets none is 2 in a billion.
    pub const MIN_SHARD_ROWS: usize = 20;

    /// Plans a job for each shard, or more where that keeps `n_workers` busy. Their number never
    /// changes the model. With more shards than trees, those beyond are not used.
    pub fn new(
        learner: Learner,
        survey: &Survey,
        n_shards: usize,
        n_workers: usize,
    ) -> Result<Self, Error> {
        learner.check()?;
        match (survey.n_rows(), survey.n_labelled(), survey.n_with_weight(), survey.outputs()) {
            (0, ..) => return Err(boscage_data::Error::NoRows.into()),
            (_, 0, _, [output, ..]) => {
                return Err(Error::target(&output.name, "is missing in every row"));
            }
            (_, _, 0, _) => return Err(boscage_data::Error::ZeroWeights.into()),
            _ => {}
        }
        let most = (survey.n_with_weight() / Self::MIN_SHARD_ROWS).max(1);
        if !(1..=most).contains(&n_shards) {
            let expected = format!("from 1 to {most}, for {} rows", survey.n_with_weight());
            let name = "the number of shards";
            return Err(boscage_split::Error::setting(name, n_shards, expected).into());
        }
        let shards = cut(0..learner.forest.n_trees, n_shards);
        let per_shard = (n_workers / shards.len()).max(1);
        let jobs = shards.enumerate().flat_map(|(shard, trees)| {
            cut(trees, per_shard).map(move |trees| Job { shard, trees })
        });
        Ok(Self {
            jobs: jobs.collect(),
            learner,
            schema: survey.schema()?,
            outputs: survey.outputs().to_vec(),
            n_rows: survey.n_labelled(),
            n_shards,
        })
    }

    /// The fewest shards of which each can be received, sorted and trained on in about `n_bytes`,
    /// not counting the trees.
    pub fn fewest_shards(survey: &Survey, n_bytes: usize) -> usize {
        /// The rows as values, their codes, and the scratch space of coding were measured at 3.6.
        const N_COPIES: usize = 4;
        /// A row's target, its key, and the splitter's working space.
        const ROW_BYTES: usize = 100;
        let needed = N_COPIES * survey.n_bytes() + ROW_BYTES * survey.n_rows();
        // Shards vary a little in size, so they stay well within what a data set holds.
        let for_rows = survey.n_rows().div_ceil(boscage_data::MAX_ROWS / 10 * 9);
        needed.div_ceil(n_bytes.max(1)).max(for_rows).max(1)
    }

    /// The schema that every worker reads its rows by.
    pub fn schema(&self) -> &boscage_data::Schema {
        &self.schema
    }

    /// The number of shards that the rows are dealt into.
    pub fn n_shards(&self) -> usize {
        self.n_shards
    }

    /// The jobs, in the order in which their models are to be [merged](Model::merge).
    pub fn jobs(&self) -> &[Job] {
        &self.jobs
    }

    /// What deals the rows of the part with this number into shards.
    pub fn dealer(&self, part: u64) -> Dealer {
        // No tree has this number, so dealing shares no stream with growing.
        let rng = Rng::new(self.learner.forest.seed).child(u64::MAX).child(part);
        Dealer { rng, n_shards: self.n_shards, n_seen: HashMap::default() }
    }

    /// Grows a job's trees on its shard of the rows.
    pub fn grow(&self, job: &Job, shard: &Examples<'_>, runner: &Runner) -> Result<Model, Error> {
        let mut learner = self.learner.clone().n_trees(job.trees.len()).runner(runner.clone());
        learner.forest.first_tree = learner.forest.first_tree.wrapping_add(job.trees.start);
        let mut model = learner.fit_with(&self.schema, &self.outputs, shard)?;
        model.metadata.n_rows = self.n_rows;
        Ok(model)
    }
}

/// Cuts a range into `n` even pieces, or into single numbers if it has fewer.
fn cut(range: Range<usize>, n: usize) -> impl ExactSizeIterator<Item = Range<usize>> {
    let n = n.min(range.len());
    let end = move |piece: usize| range.start + piece * range.len() / n;
    (0..n).map(move |piece| end(piece)..end(piece + 1))
}

/// Deals the rows of one part of a table into random shards. The order in which they come changes
/// nothing, so a part that is read again is dealt as before.
#[derive(Clone, Debug)]
pub struct Dealer {
    rng: Rng,
    n_shards: usize,
    n_seen: HashMap<u64, usize>,
}

impl Dealer {
    /// The shard of a row, given a key such as a hash of its values. Rows that have the same key go
    /// to each shard in turn: were they kept together, a table of few distinct rows would give
    /// shards that are nothing like it.
    pub fn deal(&mut self, key: u64) -> usize {
        let n_seen = self.n_seen.entry(key).or_default();
        *n_seen += 1;
        (self.rng.child(key).below(self.n_shards) + *n_seen) % self.n_shards
    }
}
