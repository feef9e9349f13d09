//! Rows with targets, each predicted by the trees that did not see it.

use boscage_cpu::{Cancelled, Runner};
use boscage_data::{Dataset, DenseRows, Outputs, Row, Rows};
use boscage_ensemble::{Contributions, Ensemble, Error, Forest, Link};
use boscage_sample::Sampler;
use boscage_split::Rule;
use boscage_tree::{DecisionTree, Leaves, Router};

use crate::loss::Loss;

/// A forest, and rows to judge it on: new ones, or each tree's own out-of-bag rows.
pub struct HeldOut<'a, R: Rule, L> {
    pub(crate) forest: &'a Forest<R, L>,
    pub(crate) trees: &'a [DecisionTree<R, L>],
    pub(crate) data: &'a Dataset,
    link: Link,
    /// The form of a prediction.
    pub(crate) outputs: Outputs,
    weights: Option<&'a [f64]>,
    /// For each tree, a bit for each row that is out of its bag; `None` if all are.
    absent: Option<Vec<Vec<u64>>>,
}

impl<'a, R: Rule, L: Leaves> HeldOut<'a, R, L> {
    /// Every row is judged by every tree. `data` must have the forest's schema, and may have more
    /// classes than it knows.
    pub fn new(forest: &'a Forest<R, L>, data: &'a Dataset) -> Result<Self, Error> {
        Self::linked(forest, Link::Identity, data)
    }

    /// As [`new`](Self::new), for the predictions that a `link` makes of the forest's sums.
    pub fn linked(forest: &'a Forest<R, L>, link: Link, data: &'a Dataset) -> Result<Self, Error> {
        let outputs = link.outputs(forest.outputs())?;
        if data.schema() != forest.schema() {
            return Err(Error::Mismatch("columns or their levels"));
        }
        let shape = |outputs: &Outputs| match outputs {
            Outputs::Classes(n_classes) => (true, n_classes.len()),
            Outputs::Values(n_outputs) => (false, *n_outputs),
        };
        if shape(&data.target().outputs()) != shape(&outputs) {
            return Err(Error::Mismatch("outputs"));
        }
        Ok(Self {
            forest,
            trees: forest.members(),
            data,
            link,
            outputs,
            weights: data.weights(),
            absent: None,
        })
    }

    /// Only the first `n_trees` judge.
    #[must_use]
    pub fn first_trees(self, n_trees: usize) -> Self {
        Self { trees: &self.trees[..n_trees.max(1).min(self.trees.len())], ..self }
    }

    /// A tree judges only the rows that its bag lacks. `sampler` and the data must be those that the
    /// forest was grown with.
    pub fn out_of_bag(
        self,
        sampler: &(impl Sampler + ?Sized),
        runner: &Runner,
    ) -> Result<Self, Error> {
        let absent = self.forest.out_of_bag_masks(self.trees.len(), sampler, self.data, runner)?;
        Ok(Self { absent: Some(absent), ..self })
    }

    /// Scores count the rows by these weights, or equally, and not by the data's.
    pub fn weights(self, weights: Option<&'a [f64]>) -> Result<Self, Error> {
        let check = |weights| boscage_data::check_weights(weights, self.data.n_rows());
        weights.map(check).transpose()?;
        Ok(Self { weights, ..self })
    }

    /// The error rate, or the root mean squared error, of the first tree, the first two, and so on.
    /// Each is over the rows that those trees judge, and is NaN if there are none.
    pub fn error_by_trees(&self, runner: &Runner) -> Result<Vec<f64>, Error> {
        let is_numbers = matches!(self.outputs, Outputs::Values(_));
        let loss = Loss::error_rate(self.data.target(), &self.outputs);
        let shares = self.weighted_rows().collect::<Vec<_>>();
        let parts = runner.map(shares.chunks(shares.len().div_ceil(N_JOBS)), |shares| {
            // What each tree adds to the weighted loss, and to the weight that is judged.
            let mut changes = vec![[0.0; 2]; self.trees.len()];
            for shares in shares.chunks(self.block_rows()) {
                let rows: Vec<usize> = shares.iter().map(|&(row, _)| row).collect();
                let (mut losses, mut prediction) = (vec![None; rows.len()], Vec::new());
                self.follow(
                    &rows,
                    runner,
                    |Contribution { tree, at, sums, total_weight, .. }| {
                        self.predict(sums, total_weight, &mut prediction);
                        let (now, weight) = (loss.of(rows[at], &prediction), shares[at].1);
                        let before = losses[at].replace(now);
                        changes[tree][0] += weight * (now - before.unwrap_or(0.0));
                        changes[tree][1] += weight * f64::from(before.is_none());
                    },
                )?;
            }
            Ok(changes)
        });
        let parts = parts.into_iter().collect::<Result<Vec<_>, Cancelled>>()?;
        let (mut total, mut weight) = (0.0, 0.0);
        let error = |tree: usize| {
            total += parts.iter().map(|changes| changes[tree][0]).sum::<f64>();
            weight += parts.iter().map(|changes| changes[tree][1]).sum::<f64>();
            let mean = if weight > 0.0 { total.max(0.0) / weight } else { f64::NAN };
            if is_numbers { mean.sqrt() } else { mean }
        };
        Ok((0..self.trees.len()).map(error).collect())
    }

    /// For each row, the squared error, over the target's variance, to expect of a forest of `n_trees` such trees; NaN
    /// if fewer than two judge the row, or it has no weight.
    ///
    /// It is for a plain mean of trees. The squared error of a mean of `k` predictions is that of an endless forest, plus their variance
    /// over `k`. That part is estimated without bias, and replaced with the variance over `n_trees`.
    ///
    /// Timid probabilities pick classes no worse than bold ones. So they are first stretched away from
    /// the classes' shares, by the one factor that lowers the loss most.
    pub fn expected_losses(&self, n_trees: usize, runner: &Runner) -> Result<Vec<f64>, Error> {
        let loss =
            Loss::squared(self.data.target(), &self.outputs).relative_to(self.weighted_rows());
        let (rows, weights): (Vec<usize>, Vec<f64>) = self.weighted_rows().unzip();
        let guess = loss.class_shares();
        let block_rows = self.block_rows().min(rows.len().div_ceil(runner.n_threads()));
        let blocks = runner.map(rows.chunks(block_rows), |rows| {
            let mut apart = vec![0.0; rows.len()];
            let (mut sums, counts) =
                self.follow(rows, runner, |Contribution { at, own, .. }| {
                    apart[at] += loss.of(rows[at], own);
                })?;
            // At a stretch `s`, the loss is `expected + slope (s - 1) + curve (s - 1)²`.
            let parabola = |(at, mean): (usize, &mut [f64])| {
                let k = counts[at];
                mean.iter_mut().for_each(|sum| *sum /= k);
                let together = loss.of(rows[at], mean);
                let variance = (apart[at] - k * together) / (k - 1.0);
                let excess = variance / k - variance / n_trees as f64;
                let [slope, curve] = guess.map_or([0.0; 2], |guess| {
                    mean.iter_mut().zip(guess).for_each(|(own, share)| *own = 2.0 * *own - share);
                    let (none, twice) = (loss.of(rows[at], guess), loss.of(rows[at], mean));
                    [(twice - none) / 2.0 - 2.0 * excess, (twice + none) / 2.0 - together - excess]
                });
                (k >= 2.0).then_some([together - excess, slope, curve])
            };
            Ok(sums.chunks_mut(self.width()).enumerate().map(parabola).collect())
        });
        let parabolas = blocks.into_iter().collect::<Result<Vec<Vec<_>>, Cancelled>>()?.concat();
        let total = |term: usize| -> f64 {
            parabolas
                .iter()
                .zip(&weights)
                .filter_map(|(row, weight)| Some(weight * (*row)?[term]))
                .sum()
        };
        let more = if total(2) > 0.0 { (-total(1) / (2.0 * total(2))).max(0.0) } else { 0.0 };
        let mut losses = vec![f64::NAN; self.data.n_rows()];
        for (&row, parabola) in rows.iter().zip(parabolas) {
            if let Some([expected, slope, curve]) = parabola {
                losses[row] = expected + more * (slope + more * curve);
            }
        }
        Ok(losses)
    }

    /// Shows `visit` each tree's contribution for each of the `rows` that it judges, tree by tree.
    /// Returns each row's sums, and the weight of its trees.
    fn follow(
        &self,
        rows: &[usize],
        runner: &Runner,
        mut visit: impl FnMut(Contribution<'_>),
    ) -> Result<(Vec<f64>, Vec<f64>), Cancelled> {
        let (width, mut buffer) = (self.width(), Vec::new());
        let block = Block::new(self.data, rows, &mut buffer);
        let (mut all_sums, mut counts) = (vec![0.0; rows.len() * width], vec![0.0; rows.len()]);
        let (mut router, mut chosen, mut own) = (Router::default(), Vec::new(), vec![0.0; width]);
        let (mut contributions, mut leaves) =
            (Contributions::new(self.forest), vec![0; rows.len()]);
        for (number, tree) in self.trees.iter().enumerate() {
            runner.check()?;
            self.choose(number, rows, &mut chosen);
            // The order of arrival may differ between processors, and `visit` adds floats.
            router.route(tree, &block, &chosen).for_each(|(at, leaf)| leaves[at] = leaf);
            for at in chosen.iter().map(|&at| at as usize) {
                own.fill(0.0);
                contributions.add(number, leaves[at], &block.row(at), 1.0, &mut own);
                let sums = &mut all_sums[at * width..][..width];
                sums.iter_mut().zip(&own).for_each(|(sum, own)| *sum += own);
                counts[at] += self.forest.weight(number);
                visit(Contribution { tree: number, at, own: &own, sums, total_weight: counts[at] });
            }
        }
        Ok((all_sums, counts))
    }

    /// The prediction that trees of `total_weight` make with these sums.
    #[inline]
    pub(crate) fn predict(&self, sums: &[f64], total_weight: f64, prediction: &mut Vec<f64>) {
        sums.clone_into(prediction);
        self.forest.aggregation().finish(prediction, total_weight);
        self.link.apply(prediction);
    }

    /// Of the sums.
    pub(crate) fn width(&self) -> usize {
        self.forest.outputs().width()
    }

    fn block_rows(&self) -> usize {
        let n_cells = self.width() + self.data.n_features().min(Block::FEW_FEATURES);
        (BLOCK_BYTES / (8 * n_cells)).max(1)
    }

    /// The rows that have some weight, each with it as a share of the heaviest.
    pub(crate) fn weighted_rows(
        &self,
    ) -> impl Iterator<Item = (usize, f64)> + Clone + use<'a, R, L> {
        let weights = self.weights;
        let heaviest = weights.unwrap_or_default().iter().copied().fold(0.0, f64::max);
        let weighted = move |row| (row, weights.map_or(1.0, |weights| weights[row] / heaviest));
        (0..self.data.n_rows()).map(weighted).filter(|&(_, weight)| weight > 0.0)
    }

    #[inline]
    pub(crate) fn judges(&self, tree: usize, row: usize) -> bool {
        self.absent.as_ref().is_none_or(|absent| absent[tree][row / 64] >> (row % 64) & 1 == 1)
    }

    /// Lists the places among `rows` of those that a tree judges.
    pub(crate) fn choose(&self, tree: usize, rows: &[usize], chosen: &mut Vec<u32>) {
        chosen.resize(rows.len(), 0);
        let mut n_chosen = 0;
        for (&row, at) in rows.iter().zip(0..) {
            chosen[n_chosen] = at;
            n_chosen += usize::from(self.judges(tree, row));
        }
        chosen.truncate(n_chosen);
    }
}

/// Rows are cut into at most this many parts whatever the threads, so that sums keep their order.
pub(crate) const N_JOBS: usize = 32;

/// About what the rows that are worked on together may take.
pub(crate) const BLOCK_BYTES: usize = 1 << 21;

/// What one tree adds for the row `at` a place in a block.
struct Contribution<'a> {
    tree: usize,
    at: usize,
    own: &'a [f64],
    /// Of the row's trees so far, with this one.
    sums: &'a [f64],
    total_weight: f64,
}

/// Some rows of a data set, in any order.
pub(crate) struct Block<'a> {
    data: &'a Dataset,
    rows: &'a [usize],
    decoded: Option<DenseRows<'a, f64>>,
}

impl<'a> Block<'a> {
    /// With more features than this, the trees read fewer values than there are to decode.
    const FEW_FEATURES: usize = 256;

    pub(crate) fn new(data: &'a Dataset, rows: &'a [usize], buffer: &'a mut Vec<f64>) -> Self {
        let n_features = data.n_features();
        if n_features > Self::FEW_FEATURES {
            return Self { data, rows, decoded: None };
        }
        buffer.resize(rows.len() * n_features, 0.0);
        for (feature, column) in data.columns().iter().enumerate() {
            for (cells, &row) in buffer.chunks_exact_mut(n_features).zip(rows) {
                cells[feature] = column.value(column.code(row));
            }
        }
        Self { data, rows, decoded: Some(DenseRows::new(buffer, rows.len(), n_features)) }
    }
}

impl Rows for Block<'_> {
    fn n_rows(&self) -> usize {
        self.rows.len()
    }

    #[inline]
    fn row(&self, row: usize) -> impl Row {
        self.data.row(self.rows[row])
    }

    fn as_dense(&self) -> Option<DenseRows<'_, impl Copy + Into<f64> + Sync>> {
        self.decoded
    }
}
