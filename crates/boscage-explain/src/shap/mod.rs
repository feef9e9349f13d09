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
    LeafValues::check(forest)?;
    let (mut values, mut sums) = (LeafValues::of(forest), vec![0.0; forest.outputs().width()]);
    for tree in 0..forest.members().len() {
        sums.iter_mut().zip(values.mean(tree)).for_each(|(sum, mean)| *sum += mean);
    }
    forest.aggregation().finish(&mut sums, forest.total_weight());
    Ok(sums)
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
    shap_values_at(boscage_cpu::simd::level(), forest, inputs, places, runner)
}

fn shap_values_at<R: Rule, L: Leaves>(
    level: Level,
    forest: &Forest<R, L>,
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
        let waves = trees.chunks(wave_trees);
        let needed = wanted.needed(0..shape.0);
        runner.begin("explaining rows", waves.len() * shape.0.div_ceil(block_rows));
        for (trees, first) in waves.zip((0..).step_by(wave_trees)) {
            let plan = |values: &mut _, (tree, number)| {
                Plan::new(tree, number, schema, outputs, values, &needed)
            };
            let numbered = trees.iter().zip(first..first + trees.len());
            let plans = runner.map_with(numbered, || LeafValues::of(forest), plan);
            let wave = Wave { forest, trees, plans, inputs, wanted: &wanted, runner };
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
        let mut needed = vec![false; self.sources.len()];
        match self.places {
            Places::All => self.sources.iter().for_each(|&source| needed[source] = true),
            Places::OfEachRow(chosen) => {
                chosen[rows].iter().for_each(|&place| needed[self.sources[place]] = true);
            }
        }
        needed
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
    plans: Vec<Plan>,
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
        for ((tree, plan), followers) in trees.iter().zip(plans).zip(&mut *followers) {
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
                walk.run(plan, followers, terms, points, credits);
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
    fn every_simd_level_gives_the_same_bits() {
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
            let at_level = shap_values_at(level, &forest, &inputs, Places::All, &runner);
            assert_eq!(at_level.unwrap(), values, "{name}");
        }
    }
}
