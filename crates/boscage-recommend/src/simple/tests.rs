//! Each simple model against its definition, on a dense matrix.

use boscage::Runner;
use boscage::sample::Rng;
use nalgebra::{DMatrix, DVector};

use super::*;
use crate::sparse::{Sparse, highest};

const SHAPE: (usize, usize) = (40, 60);

/// A matrix that is `share` full, as it is and with zeros for its gaps.
fn matrix(share: f64, value: fn(&mut Rng) -> f32) -> (Sparse, DMatrix<f32>) {
    let mut rng = Rng::new(3);
    let dense =
        DMatrix::from_fn(
            SHAPE.0,
            SHAPE.1,
            |_, _| if rng.unit() < share { value(&mut rng) } else { 0.0 },
        );
    let row = |user| {
        (0..SHAPE.1)
            .map(|item| (item as u32, dense[(user, item)]))
            .filter(|cell| cell.1 != 0.0)
            .collect::<Vec<_>>()
    };
    (Sparse::from_rows(SHAPE.1, (0..SHAPE.0).map(row)), dense)
}

fn rating(rng: &mut Rng) -> f32 {
    4.0 * rng.unit() as f32 - 2.0
}

#[track_caller]
fn assert_near(found: f32, expected: f32, tolerance: f32) {
    assert!((found - expected).abs() <= tolerance, "{found} is not {expected}");
}

#[test]
fn biases_solve_their_ridge_regression() {
    let (sparse, _) = matrix(0.1, rating);
    let n = SHAPE.0 + SHAPE.1;
    let (mut normal, mut sums) = (DMatrix::<f32>::identity(n, n) * 5.0, DVector::<f32>::zeros(n));
    for (user, row) in sparse.rows().enumerate() {
        for &(item, rating) in row {
            let both = [user, SHAPE.0 + item as usize];
            for a in both {
                sums[a] += rating;
                both.iter().for_each(|&b| normal[(a, b)] += 1.0);
            }
        }
    }
    let (exact, biases) = (normal.lu().solve(&sums).unwrap(), Biases::fit(&sparse));
    for (&found, &expected) in biases.users.iter().chain(&biases.items).zip(&exact) {
        assert_near(found, expected, 1e-4);
    }
}

#[test]
fn factors_have_no_gradient_left() {
    let ratings = (Objective::Ratings { ridge: 3.0 }, matrix(0.3, rating), (1.0, 0.0));
    let implicit =
        (Objective::Implicit { ridge: 3.0, boost: 2.0 }, matrix(0.3, |_| 1.0), (3.0, 1.0));
    for (objective, (sparse, dense), (of_cell, of_gap)) in [ratings, implicit] {
        let both = [&sparse, &sparse.transposed()];
        let factors = Factors::<2>::fit(both, objective, 200, Rng::new(0), &Runner::new()).unwrap();
        let users = DMatrix::from_fn(SHAPE.0, 2, |user, at| factors.user(user as u32)[at]);
        let items = DMatrix::from_fn(SHAPE.1, 2, |item, at| factors.item(item as u32)[at]);
        let weights = dense.map(|value| if value == 0.0 { of_gap } else { of_cell });
        let errors = (&users * items.transpose() - dense).component_mul(&weights);
        assert!(users.norm() > 1.0);
        assert_near((&errors * &items + &users * 3.0).amax(), 0.0, 0.02);
        assert_near((errors.transpose() * &users + &items * 3.0).amax(), 0.0, 0.02);
    }
}

#[test]
fn ease_regresses_each_item_on_the_others() {
    let (sparse, dense) = matrix(0.3, |_| 1.0);
    let ease = Ease::fit(&sparse, 7.0, &Runner::new()).unwrap();
    for item in (0..SHAPE.1).step_by(7) {
        let others = dense.clone().remove_column(item);
        let normal =
            others.transpose() * &others + DMatrix::identity(SHAPE.1 - 1, SHAPE.1 - 1) * 7.0;
        let fitted =
            &others * normal.lu().solve(&(others.transpose() * dense.column(item))).unwrap();
        for (row, &expected) in sparse.rows().zip(&fitted) {
            assert_near(ease.scores(row.iter().copied())[item], expected, 1e-4);
        }
    }
}

fn cosine(dense: &DMatrix<f32>, a: usize, b: usize, shrinkage: f32) -> f32 {
    let (a, b) = (dense.column(a), dense.column(b));
    a.dot(&b) / (a.norm() * b.norm() + shrinkage)
}

#[test]
fn similar_items_have_the_highest_cosines() {
    let (sparse, dense) = matrix(0.3, |_| 1.0);
    let similar = similar_items([&sparse, &sparse.transposed()], 5, 2.0, &Runner::new()).unwrap();
    for (item, row) in similar.rows().enumerate() {
        let others = (0..SHAPE.1).filter(|&other| other != item);
        let mut cosines: Vec<_> = others.map(|other| cosine(&dense, item, other, 2.0)).collect();
        cosines.sort_by(|a, b| b.total_cmp(a));
        assert_eq!(row.len(), 5);
        for (&(other, value), expected) in row.iter().zip(cosines) {
            assert_near(value, expected, 1e-6);
            assert_near(value, cosine(&dense, item, other as usize, 2.0), 1e-6);
        }
    }
}

#[test]
fn rating_neighbours_average_the_forty_most_similar() {
    // Mostly positive values make more than forty items similar.
    let (sparse, dense) = matrix(0.9, |rng| rating(rng) + 0.7);
    let pairs: Vec<_> = (0..200).map(|at| (at % 40, at * 7 % 60)).collect();
    let found = RatingNeighbours::new(sparse).predict(&pairs, &Runner::new()).unwrap();
    for ((user, item), (residual, weight)) in pairs.into_iter().zip(found) {
        let (user, item) = (user as usize, item as usize);
        let rated = (0..SHAPE.1).filter(|&other| other != item && dense[(user, other)] != 0.0);
        let mut near: Vec<_> = rated
            .map(|other| (cosine(&dense, item, other, 20.0).max(0.0), dense[(user, other)]))
            .collect();
        near.sort_by(|a, b| b.0.total_cmp(&a.0));
        near.truncate(40);
        assert_near(weight, near.iter().map(|(s, _)| s).sum(), 1e-4);
        assert_near(residual, near.iter().map(|(s, e)| s * e).sum::<f32>() / (weight + 0.2), 1e-4);
    }
}

#[test]
fn only_heavy_users_are_sampled_to_fit_the_budget() {
    let rows = [1000, 10, 0].map(|n_items| (0..n_items).map(|item| (item, 1.0)));
    let matrix = Sparse::from_rows(1000, rows);
    let thin = neighbours::thinned(&matrix, 1000 * 50 + 10 * 10, true);
    assert_eq!(thin.row(0).iter().map(|cell| cell.1).collect::<Vec<_>>(), [20.0; 50]);
    assert_eq!(thin.row(1), matrix.row(1));
    assert_eq!(neighbours::thinned(&matrix, 1000 * 1000 + 10 * 10, true), matrix);
}

#[test]
fn the_highest_cells_are_those_of_a_full_sort() {
    let mut rng = Rng::new(5);
    let cells: Vec<_> = (0..500).rev().map(|column| (column, rng.below(40) as f32)).collect();
    let mut sorted: Vec<_> = cells.iter().copied().filter(|cell| cell.0 % 3 > 0).collect();
    sorted.sort_by_key(|&(column, value)| (-(value as i32), column));
    for n in [1, 7, 100, usize::MAX] {
        let found = highest(cells.iter().copied(), n, |column| column % 3 > 0);
        assert_eq!(found, sorted[..n.min(sorted.len())]);
    }
}
