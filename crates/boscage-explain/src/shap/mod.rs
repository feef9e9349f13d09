//! Exact path-dependent SHAP values, by quadrature.
//!
//! The players are the columns. Given only some of them, a row takes its own branch at a split on
//! one of those, and at any other goes every way in the shares that training rows did.
//!
//! Take one leaf. For each distinct column `j` on its path, let `z[j]` be the product of the shares
//! of the branches on it, and `o[j]` 1 if the row takes them all and otherwise 0. The Shapley weight
//! of a set is a Beta integral, so the sum over all sets comes to
//!
//! ```text
//! value * (o[i] - z[i]) * ∫ ∏ (t * o[j] + (1 - t) * z[j]) dt,   over j ≠ i and t from 0 to 1
//! ```
//!
//! for column `i`. That is a polynomial, which a few Gauss-Legendre points integrate exactly. No
//! factor is negative, so no digits are lost at any depth. The idea is Quadrature-TreeSHAP's
//! (arXiv 2605.04497).

mod block;
mod plan;
mod quadrature;
mod walk;

use std::ops::Range;
use std::sync::{Arc, OnceLock};

use boscage_cpu::simd::Level;
use boscage_cpu::{Cancelled, Runner};
use boscage_data::{Inputs, with_rows};
use boscage_ensemble::{Ensemble, Error, Forest};
use boscage_split::Rule;
use boscage_tree::{DecisionTree, Leaves};
use fearless_simd::dispatch;
use ndarray::Array3;

use self::block::{Block, ROWS};
use self::plan::Plan;
use self::walk::{Lanes, TILE, Walk};
use crate::leaf_values::{LeafValues, has_simple_rules, zeros};

/// Which numbers of a prediction are explained. A place is an output, or a class of one.
#[derive(Clone, Copy, Debug)]
pub enum Places<'a> {
    /// All of them.
    All,
    /// One for each row.
    OfEachRow(&'a [usize]),
}

/// The forest's mean prediction for its training rows, from which SHAP values start.
pub fn expected_value<R: Rule, L: Leaves>(forest: &Forest<R, L>) -> Result<Vec<f64>, Error> {
    ShapCache::default().expected_value(forest)
}

/// What each column adds to each row's prediction, by row, column and place. With the
/// [`expected_value`], a row's values add up to its prediction.
///
/// They are the same to the last bit alone or in any table, on any number of threads.
pub fn shap_values<R: Rule, L: Leaves>(
    forest: &Forest<R, L>,
    inputs: &Inputs<'_>,
    places: Places<'_>,
    runner: &Runner,
) -> Result<Array3<f64>, Error> {
    shap_values_at(boscage_cpu::simd::level(), forest, None, inputs, places, runner)
}

/// What does not depend on the rows, kept from one call to the next. It must always be given the
/// same forest. Clones share it.
#[derive(Clone, Default)]
pub struct ShapCache {
    expected: Arc<OnceLock<Vec<f64>>>,
    plans: Arc<OnceLock<Vec<Plan>>>,
}

impl ShapCache {
    /// See [`expected_value`].
    pub fn expected_value<R: Rule, L: Leaves>(
        &self,
        forest: &Forest<R, L>,
    ) -> Result<Vec<f64>, Error> {
        LeafValues::check(forest)?;
        let find = || {
            let (mut values, mut sums) =
                (LeafValues::of(forest), vec![0.0; forest.outputs().width()]);
            for tree in 0..forest.members().len() {
                sums.iter_mut().zip(values.mean(tree)).for_each(|(sum, mean)| *sum += mean);
            }
            forest.aggregation().finish(&mut sums, forest.total_weight());
            sums
        };
        Ok(self.expected.get_or_init(find).clone())
    }

    /// See [`shap_values`]. Laying out the trees takes longer than explaining a few rows does, so a
    /// call for few keeps the layout, unless it could take over 256 MB.
    pub fn shap_values<R: Rule, L: Leaves>(
        &self,
        forest: &Forest<R, L>,
        inputs: &Inputs<'_>,
        places: Places<'_>,
        runner: &Runner,
    ) -> Result<Array3<f64>, Error> {
        const MOST_BYTES: usize = 256_000_000;
        let n_bytes: usize = forest.members().iter().map(Plan::most_bytes).sum();
        let kept = (inputs.n_rows() <= TILE && n_bytes <= MOST_BYTES).then_some(&*self.plans);
        shap_values_at(boscage_cpu::simd::level(), forest, kept, inputs, places, runner)
    }
}

impl std::fmt::Debug for ShapCache {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("ShapCache").finish_non_exhaustive()
    }
}

fn shap_values_at<R: Rule, L: Leaves>(
    level: Level,
    forest: &Forest<R, L>,
    kept: Option<&OnceLock<Vec<Plan>>>,
    inputs: &Inputs<'_>,
    places: Places<'_>,
    runner: &Runner,
) -> Result<Array3<f64>, Error> {
    /// Trees are laid out a wave at a time, since a plan is several times the size of its tree.
    const WAVE_LEAVES: usize = 1 << 17;
    let (schema, outputs, trees) = (forest.schema(), forest.outputs(), forest.members());
    LeafValues::check(forest)?;
    if !has_simple_rules(forest) {
        return Err(
            boscage_data::SettingError::needs("SHAP", "rules that each read one feature").into()
        );
    }
    let wanted = Wanted::new(forest, inputs.n_rows(), places)?;
    let shape = (inputs.n_rows(), schema.n_columns(), wanted.n_slots);
    let per_row = shape.1.saturating_mul(shape.2);
    let mut sums = zeros(shape.0, per_row)?;
    if !sums.is_empty() {
        let block_rows = shape.0.div_ceil(runner.n_threads()).next_multiple_of(TILE).min(ROWS);
        let most_leaves = trees.iter().map(DecisionTree::n_leaves).fold(1, usize::max);
        let wave_trees = (WAVE_LEAVES / most_leaves).max(8);
        let lay_out = |numbers: Range<usize>, needed: &[bool]| {
            let plan = |values: &mut _, number| {
                Plan::new(&trees[number], number, schema, outputs, values, needed)
            };
            runner.map_with(numbers, || LeafValues::of(forest), plan)
        };
        let kept = kept.map(|kept| match kept.get() {
            Some(plans) => plans,
            // A thread that waited here for another could hold up the pool that the other needs.
            None => {
                let plans = lay_out(0..trees.len(), &wanted.all_needed());
                kept.get_or_init(|| plans)
            }
        });
        let needed = wanted.needed(0..shape.0);
        runner.begin(
            "explaining rows",
            trees.len().div_ceil(wave_trees) * shape.0.div_ceil(block_rows),
        );
        for first in (0..trees.len()).step_by(wave_trees) {
            let numbers = first..trees.len().min(first + wave_trees);
            let plans = match kept {
                Some(plans) => &plans[numbers.clone()],
                None => &lay_out(numbers.clone(), &needed),
            };
            let wave =
                Wave { forest, trees: &trees[numbers], plans, inputs, wanted: &wanted, runner };
            let blocks = sums.chunks_mut(block_rows * per_row).zip((0..).step_by(block_rows));
            let done = runner.map_with(blocks, Scratch::default, |scratch, (sums, first)| {
                let rows = first..first + sums.len() / per_row;
                wave.add(level, rows, sums, scratch)
            });
            done.into_iter().collect::<Result<(), _>>()?;
        }
    }
    let divisor = forest.aggregation().divisor(forest.total_weight());
    sums.iter_mut().for_each(|sum| *sum /= divisor);
    Ok(Array3::from_shape_vec(shape, sums).expect("the sizes are equal"))
}

/// The places that are asked for, and those that are worked out to get them.
struct Wanted<'a> {
    places: Places<'a>,
    /// The values that a row has for each column.
    n_slots: usize,
    /// For each place, the one that is worked out. That is itself, except that the first of two
    /// classes gets the opposite of the second's values.
    sources: Vec<usize>,
}

impl<'a> Wanted<'a> {
    fn new(forest: &impl Ensemble, n_rows: usize, places: Places<'a>) -> Result<Self, Error> {
        let width = forest.outputs().width();
        let mut sources: Vec<usize> = (0..width).collect();
        let pairs = forest.outputs().class_ranges().filter(|classes| classes.len() == 2);
        pairs.for_each(|pair| sources[pair.start] += 1);
        let Places::OfEachRow(chosen) = places else {
            return Ok(Self { places, n_slots: width, sources });
        };
        boscage_data::Error::check_length("the list of places", chosen.len(), n_rows)?;
        match chosen.iter().find(|&&place| place >= width) {
            Some(place) => {
                Err(boscage_split::Error::setting("place", place, format!("below {width}")).into())
            }
            None => Ok(Self { places, n_slots: 1, sources }),
        }
    }

    /// Whether each place has to be worked out for some rows.
    fn needed(&self, rows: Range<usize>) -> Vec<bool> {
        let Places::OfEachRow(chosen) = self.places else { return self.all_needed() };
        let mut needed = vec![false; self.sources.len()];
        chosen[rows].iter().for_each(|&place| needed[self.sources[place]] = true);
        needed
    }

    fn all_needed(&self) -> Vec<bool> {
        self.sources.iter().enumerate().map(|(place, &source)| place == source).collect()
    }

    /// The slots of a row that get the values of `source`, each with a sign.
    fn slots(&self, row: usize, source: usize) -> impl Iterator<Item = (usize, f64)> {
        let places =
            (source.saturating_sub(1)..=source).filter(move |&p| self.sources[p] == source);
        places.filter_map(move |place| {
            let slot = match self.places {
                Places::All => Some(place),
                Places::OfEachRow(chosen) => (chosen[row] == place).then_some(0),
            };
            Some((slot?, if place == source { 1.0 } else { -1.0 }))
        })
    }
}

/// Some trees, ready to explain any of the rows.
struct Wave<'a, 'i, R: Rule, L> {
    forest: &'a Forest<R, L>,
    trees: &'a [DecisionTree<R, L>],
    plans: &'a [Plan],
    inputs: &'a Inputs<'i>,
    wanted: &'a Wanted<'a>,
    runner: &'a Runner,
}

#[derive(Default)]
struct Scratch {
    buffer: Vec<f64>,
    block: Block,
    /// For each tree and each of its nodes.
    followers: Vec<Vec<u64>>,
    /// For each column.
    credits: Vec<Lanes>,
}

impl<R: Rule, L: Leaves> Wave<'_, '_, R, L> {
    /// Adds the trees' values for a block of rows to `sums`.
    fn add(
        &self,
        level: Level,
        rows: Range<usize>,
        sums: &mut [f64],
        Scratch { buffer, block, followers, credits }: &mut Scratch,
    ) -> Result<(), Cancelled> {
        let Self { forest, trees, plans, inputs, wanted, runner } = self;
        runner.check()?;
        let (n_features, n_columns) = (forest.schema().n_features(), forest.schema().n_columns());
        with_rows!(inputs.block(rows.clone(), buffer), rows => block.read(&rows, n_features));
        followers.resize_with(trees.len(), Vec::new);
        for ((tree, plan), followers) in trees.iter().zip(*plans).zip(&mut *followers) {
            dispatch!(level, simd => block.follow(simd, tree, &plan.nodes, followers));
        }
        let needed = wanted.needed(rows.clone());
        for place in (0..needed.len()).filter(|&place| needed[place]) {
            credits.clear();
            credits.resize(n_columns, Lanes([0.0; ROWS]));
            walk_trees(level, plans, followers, (place, rows.len()), credits, runner)?;
            for (lane, sums) in sums.chunks_exact_mut(n_columns * wanted.n_slots).enumerate() {
                for (slot, sign) in wanted.slots(rows.start + lane, place) {
                    let sums = sums[slot..].iter_mut().step_by(wanted.n_slots);
                    sums.zip(&*credits).for_each(|(sum, credit)| *sum += sign * credit.0[lane]);
                }
            }
        }
        runner.step();
        Ok(())
    }
}

/// Adds what each tree credits each column with, for one place of a block of `n_rows`. It is apart
/// from the forest's types so that the walk is compiled only once for each SIMD level.
fn walk_trees(
    level: Level,
    plans: &[Plan],
    followers: &[Vec<u64>],
    (place, n_rows): (usize, usize),
    credits: &mut [Lanes],
    runner: &Runner,
) -> Result<(), Cancelled> {
    dispatch!(level, simd => {
        let mut walk = Walk::new(simd, n_rows);
        for (plan, followers) in plans.iter().zip(followers) {
            let terms = plan.terms(place);
            for points in plan.passes.iter().filter(|_| !terms.is_empty()) {
                runner.check()?;
                match n_rows {
                    1 => walk.run::<true>(plan, followers, terms, points, credits),
                    _ => walk.run::<false>(plan, followers, terms, points, credits),
                }
            }
        }
        Ok(())
    })
}

#[cfg(test)]
mod tests {
    use boscage_data::{Dataset, Table, Target};
    use boscage_ensemble::ForestParams;
    use boscage_sample::{Bootstrap, Rng};
    use boscage_split::{BinarySplitter, SplitOptions, SquaredError};
    use boscage_tree::MeanValue;
    use ndarray::Array2;

    use super::*;

    #[test]
    fn every_simd_level_gives_the_same_bits_together_and_alone() {
        let mut rng = Rng::new(1);
        let mut cell = |_| Some(rng.unit()).filter(|&value| value > 0.1).unwrap_or(f64::NAN);
        let table = Table::from(Array2::from_shape_fn((150, 20), &mut cell));
        let target = Target::values(Vec::from_iter((0..150).map(|row| f64::from(row).sin())));
        let (data, runner) = (Dataset::new(&table, target).unwrap(), Runner::new());
        let splitter = BinarySplitter::new(&data, SquaredError, SplitOptions::default()).unwrap();
        let params = ForestParams { n_trees: 3, ..ForestParams::default() };
        let forest = params.fit(&Bootstrap::default(), &splitter, &MeanValue, &runner).unwrap();
        let inputs = Inputs::new(forest.schema(), &table).unwrap();
        let values = shap_values(&forest, &inputs, Places::All, &runner).unwrap();
        assert!(values.iter().any(|&value| value != 0.0));
        for (name, level) in boscage_cpu::simd::levels() {
            let at_level = shap_values_at(level, &forest, None, &inputs, Places::All, &runner);
            assert_eq!(at_level.unwrap(), values, "{name}");
            let kept = OnceLock::new();
            for row in 0..9 {
                let table = table.select(&[row]);
                let inputs = Inputs::new(forest.schema(), &table).unwrap();
                let alone =
                    shap_values_at(level, &forest, Some(&kept), &inputs, Places::All, &runner);
                assert_eq!(alone.unwrap(), values.select(ndarray::Axis(0), &[row]), "{name}");
            }
        }
    }
}
