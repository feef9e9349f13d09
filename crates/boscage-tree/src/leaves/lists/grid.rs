//! The values that the lists of a forest name by place.

use std::sync::Arc;

/// The most values on a grid.
pub(super) const MOST_PLACES: usize = 1 << 16;

/// A grid for one output, with the place of each row's target.
#[derive(Debug)]
pub(super) struct Quantized {
    pub(super) grid: Arc<[f64]>,
    pub(super) places: Vec<u16>,
}

impl Quantized {
    /// Each target gets the nearest value of a grid of at most `n_places`, taken from those of `rows`.
    pub(super) fn new(targets: &[f64], rows: impl Iterator<Item = usize>, n_places: usize) -> Self {
        let mut sorted: Vec<f64> = rows.map(|row| targets[row]).collect();
        sorted.sort_unstable_by(f64::total_cmp);
        let grid = thinned(&sorted, n_places);
        let nearest = |&target: &f64| {
            let above = grid.partition_point(|&value| value < target).min(grid.len() - 1);
            let is_below = above > 0 && target - grid[above - 1] < grid[above] - target;
            (above - usize::from(is_below)) as u16
        };
        Self { places: targets.iter().map(nearest).collect(), grid: grid.into() }
    }
}

/// All the distinct values if they fit. Otherwise half the places follow the ranks, which keeps
/// any common value, and half follow the distances, which keeps the far ones of a long tail.
fn thinned(sorted: &[f64], n_places: usize) -> Vec<f64> {
    let runs = sorted.chunk_by(|a, b| a == b);
    if runs.clone().count() <= n_places {
        return runs.map(|run| run[0]).collect();
    }
    let (lowest, highest, n_steps) = (sorted[0], sorted[sorted.len() - 1], n_places / 2 - 2);
    let (most_rows, most_distance) =
        (sorted.len().div_ceil(n_steps), (highest - lowest) / n_steps as f64);
    let (mut grid, mut n_rows) = (vec![lowest], 0);
    for run in runs.skip(1) {
        n_rows += run.len();
        let is_far = run[0] - grid[grid.len() - 1] > most_distance;
        if n_rows >= most_rows || is_far || run[0] == highest {
            grid.push(run[0]);
            n_rows = 0;
        }
    }
    grid
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_thinned_grid_keeps_common_and_far_values_and_is_near_the_rest() {
        let tail = (0..20_000).map(|row| (f64::from(row) / 1000.0).exp() - 7.5);
        let targets: Vec<f64> = tail.chain([0.0; 900]).chain([-1e6, 1e9]).collect();
        let Quantized { grid, places } = Quantized::new(&targets, 0..targets.len(), 256);
        assert!(grid.len() <= 256 && [0.0, -1e6, 1e9].iter().all(|value| grid.contains(value)));
        for (&target, &place) in targets.iter().zip(&places).step_by(97) {
            let found = grid[usize::from(place)];
            let between = targets.iter().filter(|&&other| (other - target) * (other - found) < 0.0);
            assert!(between.count() <= targets.len() / 125, "{target} became {found}");
            assert!((found - target).abs() <= (1e9 + 1e6) / 125.0);
        }
    }
}
