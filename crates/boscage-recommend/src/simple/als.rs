//! Matrix factorisation by alternating least squares.
//!
//! Each row takes a few conjugate-gradient steps from where it was, so a pass costs the cells times
//! the factors, where an exact solution would cost their square.

use boscage::Runner;
use boscage::cpu::Cancelled;
use boscage::cpu::simd::level;
use boscage::sample::Rng;
use fearless_simd::{Simd, dispatch};
use nalgebra::{SMatrix, SVector};
use serde::{Deserialize, Serialize};

use crate::blocks::BLOCK;
use crate::sparse::{Cell, Sparse};

const N_STEPS: usize = 3;

/// What is minimised, besides `ridge` times the squares of all the factors.
#[derive(Clone, Copy)]
pub(crate) enum Objective {
    /// The squared errors of the cells.
    Ratings { ridge: f32 },
    /// The squared errors of the whole matrix, in which a cell is 1 and weighs `1 + boost`, and the
    /// rest is 0 (Hu, Koren and Volinsky).
    Implicit { ridge: f32, boost: f32 },
}

/// `K` numbers for each user and each item.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Factors<const K: usize> {
    users: Vec<f32>,
    items: Vec<f32>,
}

impl<const K: usize> Factors<K> {
    pub(crate) fn fit(
        [by_user, by_item]: [&Sparse; 2],
        objective: Objective,
        n_passes: usize,
        mut rng: Rng,
        runner: &Runner,
    ) -> Result<Self, Cancelled> {
        let mut users = vec![0.0; by_user.n_rows() * K];
        let mut items: Vec<_> =
            (0..by_item.n_rows() * K).map(|_| 0.2 * (rng.unit() as f32 - 0.5)).collect();
        for _ in 0..n_passes {
            Problem::<K>::new(&items, objective, runner).improve(&mut users, by_user, runner)?;
            Problem::<K>::new(&users, objective, runner).improve(&mut items, by_item, runner)?;
        }
        Ok(Self { users, items })
    }

    pub(crate) fn user(&self, user: u32) -> SVector<f32, K> {
        vector(&self.users, user)
    }

    /// What fitting any one user to these items has in common.
    pub(crate) fn shared(&self, objective: Objective) -> Shared<K> {
        let Problem { shared, weights, .. } =
            Problem::<K>::new(&self.items, objective, &Runner::new().threads(1));
        Shared(shared, weights)
    }

    /// The factors of a user with these cells, with those of the items held as they are.
    pub(crate) fn fold_in(
        &self,
        &Shared(shared, weights): &Shared<K>,
        cells: &[Cell],
    ) -> SVector<f32, K> {
        /// As many times [`N_STEPS`] from nothing come as near as training does from its last pass.
        const N_STARTS: usize = 4;
        let problem = Problem { fixed: &self.items, shared, weights };
        (0..N_STARTS).fold(
            SVector::zeros(),
            |start, _| dispatch!(level(), simd => problem.descend(simd, start, cells)),
        )
    }

    pub(crate) fn item(&self, item: u32) -> SVector<f32, K> {
        vector(&self.items, item)
    }

    pub(crate) fn predict(&self, user: u32, item: u32) -> f32 {
        self.user(user).dot(&self.item(item))
    }
}

#[inline(always)]
fn vector<const K: usize>(factors: &[f32], id: u32) -> SVector<f32, K> {
    factors.as_chunks::<K>().0.get(id as usize).copied().unwrap_or([0.0; K]).into()
}

/// The least squares of one side while the other is fixed.
struct Problem<'f, const K: usize> {
    fixed: &'f [f32],
    /// The part of the normal matrix that all rows share.
    shared: SMatrix<f32, K, K>,
    /// The weight of a cell in the normal matrix, and in the right-hand side.
    weights: (f32, f32),
}

impl<'f, const K: usize> Problem<'f, K> {
    fn new(fixed: &'f [f32], objective: Objective, runner: &Runner) -> Self {
        let identity = SMatrix::<f32, K, K>::identity();
        let gram = |block: &[f32]| {
            let mut gram = SMatrix::<f32, K, K>::zeros();
            for factors in block.as_chunks::<K>().0.iter().copied().map(SVector::from) {
                gram.ger(1.0, &factors, &factors, 1.0);
            }
            gram
        };
        let (shared, weights) = match objective {
            Objective::Ratings { ridge } => (identity * ridge, (1.0, 1.0)),
            Objective::Implicit { ridge, boost } => {
                let grams = runner.map(fixed.chunks(BLOCK * K), gram);
                (grams.iter().fold(identity * ridge, |sum, gram| sum + gram), (boost, 1.0 + boost))
            }
        };
        Self { fixed, shared, weights }
    }

    fn improve(
        &self,
        factors: &mut [f32],
        matrix: &Sparse,
        runner: &Runner,
    ) -> Result<(), Cancelled> {
        let blocks = factors.as_chunks_mut::<K>().0.chunks_mut(BLOCK).zip((0..).step_by(BLOCK));
        runner.map(blocks, |(block, first)| {
            for (factors, row) in block.iter_mut().zip(first..) {
                let (start, cells) = ((*factors).into(), matrix.row(row));
                *factors = dispatch!(level(), simd => self.descend(simd, start, cells)).into();
            }
        });
        runner.check()
    }

    #[inline(always)]
    fn descend(&self, _: impl Simd, mut x: SVector<f32, K>, cells: &[Cell]) -> SVector<f32, K> {
        if cells.is_empty() {
            return SVector::zeros();
        }
        let mut residual = -self.apply(&x, cells, self.weights.1);
        let (mut direction, mut squares) = (residual, residual.norm_squared());
        for _ in 0..N_STEPS {
            if squares < 1e-20 {
                break;
            }
            let image = self.apply(&direction, cells, 0.0);
            let step = squares / direction.dot(&image);
            x += direction * step;
            residual -= image * step;
            let before = std::mem::replace(&mut squares, residual.norm_squared());
            direction = residual + direction * (squares / before);
        }
        x
    }

    /// The normal matrix times `x`, less the right-hand side with cells of weight `target`.
    #[inline(always)]
    fn apply(&self, x: &SVector<f32, K>, cells: &[Cell], target: f32) -> SVector<f32, K> {
        let mut image = self.shared * x;
        for &(column, value) in cells {
            let other = vector::<K>(self.fixed, column);
            image += other * (self.weights.0 * other.dot(x) - target * value);
        }
        image
    }
}

/// See [`Factors::shared`].
#[derive(Clone, Debug)]
pub(crate) struct Shared<const K: usize>(SMatrix<f32, K, K>, (f32, f32));
