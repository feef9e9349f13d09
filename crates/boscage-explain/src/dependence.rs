//! Partial dependence: the mean prediction when every row is given the same value in one column.
//!
//! Each tree is walked once, with a list of rows and a list of grid points. A split on the column
//! divides the points and any other split divides the rows, so a leaf is reached by each pair of a
//! row and a point that arrive there. Where that cannot be done, every such pair is predicted.

use std::ops::Range;

use boscage_cpu::{Cancelled, Runner};
use boscage_data::{DenseRows, Inputs, Row, Rows, Schema, check_weights, with_rows};
use boscage_ensemble::{Ensemble, Error, Forest};
use boscage_split::Rule;
use boscage_tree::{DecisionTree, Leaves, NodeId, Tree};
use ndarray::Array2;

use crate::leaf_values::{LeafValues, has_simple_rules, reads_rows, zeros};
use crate::one_feature::OneFeature;

/// For each value of the `grid`, the mean prediction of the rows if they all had it in `column`.
///
/// Values are as in a [`Row`]: a number, a time, a level's position, or NaN for a missing one.
pub fn partial_dependence<R: Rule, L: Leaves>(
    forest: &Forest<R, L>,
    inputs: &Inputs<'_>,
    column: usize,
    grid: &[f64],
    weights: Option<&[f64]>,
    runner: &Runner,
) -> Result<Array2<f64>, Error> {
    linked_dependence(forest, None, inputs, column, grid, weights, runner)
}

/// What makes predictions of the sums of some rows, such as a link.
pub type Predict<'a> = &'a (dyn Fn(Array2<f64>) -> Array2<f64> + Sync);

/// As [`partial_dependence`], for what `predict` makes of the forest's sums.
pub fn linked_dependence<R: Rule, L: Leaves>(
    forest: &Forest<R, L>,
    predict: Option<Predict<'_>>,
    inputs: &Inputs<'_>,
    column: usize,
    grid: &[f64],
    weights: Option<&[f64]>,
    runner: &Runner,
) -> Result<Array2<f64>, Error> {
    /// Rows share their visits to nodes, so blocks are as large as the cache allows.
    const BLOCK_BYTES: usize = 1 << 21;
    /// Bounds the memory of the sums of trees that wait to be added in order.
    const WAVE_SUMS: usize = 1 << 20;
    let (schema, trees, n_rows) = (forest.schema(), forest.members(), inputs.n_rows());
    if column >= schema.n_columns() {
        let expected = format!("below {}", schema.n_columns());
        return Err(boscage_split::Error::setting("column", column, expected).into());
    }
    if !schema.words(column).is_empty() {
        let needs = format!("numbers or levels, but `{}` is text", schema.name(column));
        return Err(boscage_split::Error::needs("partial dependence", needs).into());
    }
    if n_rows == 0 {
        return Err(boscage_data::Error::NoRows.into());
    }
    weights.map(|weights| check_weights(weights, n_rows)).transpose()?;
    let total = weights.map_or(n_rows as f64, |weights| weights.iter().sum());
    let shares = weights.map(|weights| Vec::from_iter(weights.iter().map(|each| each / total)));
    let link = predict.unwrap_or(&|sums| sums);
    let width = link(Array2::zeros((1, forest.outputs().width()))).ncols();
    let (grid, mut sums) = (Grid::new(schema, column, grid), zeros(grid.len(), width)?);
    let block_rows = (BLOCK_BYTES / inputs.row_bytes().max(1)).max(256);
    if predict.is_some() || reads_rows(forest) || !has_simple_rules(forest) {
        let share = |row: usize| shares.as_ref().map_or(1.0 / total, |shares| shares[row]);
        let points = sums.chunks_mut(width).enumerate();
        runner.begin("varying a column", grid.n_points);
        // Here a block's predictions are kept too.
        let block_rows = block_rows.min(2048);
        let done = runner.map(points, |(point, sums)| {
            let mut buffer = Vec::new();
            for first in (0..n_rows).step_by(block_rows) {
                runner.check()?;
                let block = inputs.block(first..n_rows.min(first + block_rows), &mut buffer);
                let margins = with_rows!(&block, rows => grid.predict(forest, rows, point, runner));
                let predictions = link(margins?);
                for (row, prediction) in (first..).zip(predictions.rows()) {
                    sums.iter_mut().zip(prediction).for_each(|(sum, own)| *sum += share(row) * own);
                }
            }
            runner.step();
            Ok::<(), Error>(())
        });
        done.into_iter().collect::<Result<(), Error>>()?;
        return Ok(
            Array2::from_shape_vec((grid.n_points, width), sums).expect("the sizes are equal")
        );
    }
    let wave = (WAVE_SUMS / sums.len().max(1)).max(runner.n_threads());
    let mut buffer = Vec::new();
    runner.begin("varying a column", n_rows.div_ceil(block_rows) * trees.len());
    for first in (0..n_rows).step_by(block_rows) {
        let block = inputs.block(first..n_rows.min(first + block_rows), &mut buffer);
        let weigh = |rows: &[u32]| match &shares {
            Some(shares) => rows.iter().map(|&row| shares[first + row as usize]).sum(),
            None => rows.len() as f64 / total,
        };
        for first_tree in (0..trees.len()).step_by(wave) {
            let of_trees = runner.map_with(
                first_tree..trees.len().min(first_tree + wave),
                || LeafValues::of(forest),
                |values, number| {
                    let walk = Walk { tree: &trees[number], number, width, grid: &grid, runner };
                    with_rows!(&block, rows => walk.sums(rows, weigh, values))
                },
            );
            for of_tree in of_trees {
                add(&mut sums, &of_tree?);
            }
        }
    }
    forest.aggregation().finish(&mut sums, forest.total_weight());
    Ok(Array2::from_shape_vec((grid.n_points, width), sums).expect("the sizes are equal"))
}

/// The features of a column, at each point.
struct Grid {
    n_points: usize,
    /// The column itself, and any parts of its time.
    features: Vec<(usize, Vec<f64>)>,
}

impl Grid {
    fn new(schema: &Schema, column: usize, points: &[f64]) -> Self {
        let parts = (schema.n_columns()..schema.n_features())
            .filter(|&feature| schema.column_of(feature) == column)
            .filter_map(|feature| Some((feature, schema.time_part(feature)?)))
            .map(|(feature, part)| (feature, points.iter().map(|&time| part.of(time)).collect()));
        let features = std::iter::once((column, points.to_vec())).chain(parts).collect();
        Self { n_points: points.len(), features }
    }

    /// The sums for some rows at one point. Dense rows are copied, as trees read those fastest.
    fn predict(
        &self,
        ensemble: &impl Ensemble,
        rows: &impl Rows,
        point: usize,
        runner: &Runner,
    ) -> Result<Array2<f64>, Error> {
        let Some(dense) = rows.as_dense() else {
            return ensemble.predict_block(&AtPoint(rows, self, point), runner);
        };
        let mut cells: Vec<f64> = dense.values().iter().map(|&value| value.into()).collect();
        for row in cells.chunks_mut(dense.n_features()) {
            self.features.iter().for_each(|(feature, values)| row[*feature] = values[point]);
        }
        ensemble.predict_block(&DenseRows::new(&cells, rows.n_rows(), dense.n_features()), runner)
    }

    #[inline]
    fn values(&self, feature: usize) -> Option<&[f64]> {
        self.features.iter().find(|(known, _)| *known == feature).map(|(_, values)| &values[..])
    }
}

/// A row, or rows, whose column has the value of one point of a grid.
struct AtPoint<'a, T>(T, &'a Grid, usize);

impl<T: Row> Row for AtPoint<'_, T> {
    #[inline]
    fn value(&self, feature: usize) -> f64 {
        self.1.values(feature).map_or_else(|| self.0.value(feature), |values| values[self.2])
    }
}

impl<T: Rows> Rows for AtPoint<'_, &T> {
    fn n_rows(&self) -> usize {
        self.0.n_rows()
    }

    #[inline]
    fn row(&self, row: usize) -> impl Row {
        AtPoint(self.0.row(row), self.1, self.2)
    }
}

/// Something left to do. Rows and points are ranges of lists that are only ever reordered within
/// the range of the current node, so that every range keeps its members.
enum Task {
    Visit {
        node: NodeId,
        rows: Range<usize>,
    },
    /// Visit with fewer points, and with sums of their own.
    Open {
        node: NodeId,
        rows: Range<usize>,
        points: Range<usize>,
    },
    /// Hand the sums to their points, and go back to these.
    Close {
        outer: Range<usize>,
    },
}

struct Walk<'a, R: Rule, L> {
    tree: &'a DecisionTree<R, L>,
    number: usize,
    /// Of the forest's sums.
    width: usize,
    grid: &'a Grid,
    runner: &'a Runner,
}

impl<R: Rule, L: Leaves> Walk<'_, R, L> {
    /// For each point, the sum of the tree's predictions for the rows, by their weights.
    fn sums(
        &self,
        block: &impl Rows,
        weigh: impl Fn(&[u32]) -> f64,
        values: &mut LeafValues<'_, R, L>,
    ) -> Result<Vec<f64>, Cancelled> {
        let Self { tree, number, width, grid, runner } = *self;
        runner.check()?;
        let mut points = 0..grid.n_points;
        let mut all_rows: Vec<u32> = (0..block.n_rows() as u32).collect();
        let mut all_points: Vec<u32> = (0..grid.n_points as u32).collect();
        let (mut sums, mut open_sums) = (vec![0.0; grid.n_points * width], Vec::new());
        let mut tasks =
            vec![Task::Open { node: tree.root(), rows: 0..all_rows.len(), points: points.clone() }];
        while let Some(task) = tasks.pop() {
            let (node, rows) = match task {
                Task::Visit { node, rows } => (node, rows),
                Task::Open { node, rows, points: inner } => {
                    tasks.push(Task::Close { outer: std::mem::replace(&mut points, inner) });
                    open_sums.resize(open_sums.len() + width, 0.0);
                    (node, rows)
                }
                Task::Close { outer } => {
                    let start = open_sums.len() - width;
                    for &point in &all_points[std::mem::replace(&mut points, outer)] {
                        add(&mut sums[point as usize * width..], &open_sums[start..]);
                    }
                    open_sums.truncate(start);
                    continue;
                }
            };
            if let Some(leaf) = node.leaf() {
                let start = open_sums.len() - width;
                values.add(number, leaf, weigh(&all_rows[rows]), &mut open_sums[start..]);
                continue;
            }
            let split = node.to_bits() as usize;
            let feature = tree.rule(split).feature();
            match grid.values(feature) {
                Some(values) => self.divide(
                    split,
                    (&mut all_points, points.clone()),
                    |point| values[point],
                    |node, fewer| {
                        let rows = rows.clone();
                        tasks.push(match fewer == points {
                            true => Task::Visit { node, rows },
                            false => Task::Open { node, rows, points: fewer },
                        });
                    },
                ),
                None => self.divide(
                    split,
                    (&mut all_rows, rows),
                    |row| block.row(row).value(feature),
                    |node, rows| tasks.push(Task::Visit { node, rows }),
                ),
            }
        }
        runner.step();
        Ok(sums)
    }

    /// Orders a range of a list by the branches of a split, and tells of each child that gets any.
    #[inline(always)]
    fn divide(
        &self,
        split: usize,
        (list, range): (&mut [u32], Range<usize>),
        value: impl Fn(usize) -> f64,
        mut tell: impl FnMut(NodeId, Range<usize>),
    ) {
        let (rule, children) = (self.tree.rule(split), self.tree.children(split));
        let branch = |item: u32| rule.branch_of(value(item as usize), self.tree.tables());
        let (items, mut start) = (&mut list[range.clone()], range.start);
        if let [left, right] = *children {
            let mut n_left = 0;
            for at in 0..items.len() {
                items.swap(at, n_left);
                n_left += usize::from(branch(items[n_left]) == 0);
            }
            let middle = start + n_left;
            for (child, range) in [(right, middle..range.end), (left, start..middle)] {
                if !range.is_empty() {
                    tell(child, range);
                }
            }
            return;
        }
        items.sort_by_cached_key(|&item| branch(item) as u32);
        let mut rest = &items[..];
        while let Some(&first) = rest.first() {
            let taken = branch(first);
            let n_items = rest.partition_point(|&item| branch(item) == taken);
            tell(children[taken], start..start + n_items);
            (rest, start) = (&rest[n_items..], start + n_items);
        }
    }
}

#[inline]
fn add(sums: &mut [f64], more: &[f64]) {
    sums.iter_mut().zip(more).for_each(|(sum, more)| *sum += more);
}
