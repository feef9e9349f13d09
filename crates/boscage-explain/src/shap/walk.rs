//! The walk over a tree, with a row in each lane; or for a row alone, a point in each.
//!
//! On the way down, each node gets the product of the factors of its path. On the way up, it gets
//! the sum of the products of the leaves below, times their values, and credits its own column.
//! Where a column is tested again, the later branch replaces the earlier one's factor and credit.

use std::ops::Range;

use fearless_simd::{f64x8, mask64x8, prelude::*};

use super::block::ROWS;
use super::plan::{Node, Plan, Term};
use super::quadrature::{POINTS, Points};

/// Two vectors of rows, whose masks just fit the registers.
type Tile<S> = [f64x8<S>; 2];

/// The rows of a [`Tile`].
pub(super) const TILE: usize = 16;

/// A number for each row of a block.
#[derive(Clone, Copy)]
#[repr(align(64))]
pub(super) struct Lanes(pub(super) [f64; ROWS]);

/// What a split on the current path holds, for one point and one tile.
#[derive(Clone, Copy)]
struct Cell<S: Simd> {
    product: Tile<S>,
    sum: Tile<S>,
}

/// One thread's working space.
pub(super) struct Walk<S: Simd> {
    simd: S,
    n_tiles: usize,
    /// By depth, then tile, then point.
    cells: Vec<Cell<S>>,
    path: Vec<usize>,
}

impl<S: Simd> Walk<S> {
    #[inline(always)]
    pub(super) fn new(simd: S, n_rows: usize) -> Self {
        Self { simd, n_tiles: n_rows.div_ceil(TILE), cells: Vec::new(), path: Vec::new() }
    }

    /// Adds what some points give to the `credits` of each column.
    #[inline(always)]
    pub(super) fn run<const ALONE: bool>(
        &mut self,
        plan: &Plan,
        followers: &[u64],
        terms: &[Term],
        points: &Points,
        credits: &mut [Lanes],
    ) {
        let Self { simd, n_tiles, ref mut cells, ref mut path } = *self;
        let (nodes, per_split) =
            (&plan.nodes[..], if ALONE { 1 } else { n_tiles * points.n_points });
        let zero = [f64x8::splat(simd, 0.0); 2];
        let room = cells.len().max(plan.depth * per_split);
        cells.resize(room, Cell { product: zero, sum: zero });
        for (cell, &weight) in
            cells.iter_mut().zip(points.weights[..points.n_points].iter().cycle()).take(per_split)
        {
            *cell = Cell { product: [f64x8::splat(simd, weight); 2], sum: zero };
        }
        if ALONE {
            cells[0].product[0] = f64x8::load_array_ref(simd, &points.weights);
        }
        let branches = Branches::<_, ALONE> { simd, nodes, followers, points };
        let (mut terms, mut at) = (terms.iter(), 1);
        loop {
            let term = terms.next();
            let leaf = term.map_or(nodes.len(), |term| term.node as usize);
            while let Some(node) = path.pop_if(|node| nodes[*node].end as usize <= leaf) {
                let (parent, own) = cells[path.len() * per_split..].split_at_mut(per_split);
                branches.to(node).leave(parent, own, credits);
            }
            let Some(term) = term else { return };
            while at < leaf {
                if nodes[at].end as usize <= leaf {
                    at = nodes[at].end as usize;
                    continue;
                }
                let (parent, own) = cells[path.len() * per_split..].split_at_mut(per_split);
                branches.to(at).enter(parent, own);
                path.push(at);
                at += 1;
            }
            let parent = &mut cells[path.len() * per_split..][..per_split];
            branches.to(leaf).visit_leaf(term.value, parent, credits);
            at += 1;
        }
    }
}

struct Branches<'a, S, const ALONE: bool> {
    simd: S,
    nodes: &'a [Node],
    followers: &'a [u64],
    points: &'a Points,
}

impl<S: Simd, const ALONE: bool> Branches<'_, S, ALONE> {
    #[inline(always)]
    fn to(&self, at: usize) -> Branch<S, ALONE> {
        let Node { column, earlier, share, earlier_share, .. } = self.nodes[at];
        let (simd, whole_share) = (self.simd, earlier_share * share);
        let t = f64x8::load_array_ref(simd, &self.points.at);
        let rest = f64x8::splat(simd, 1.0) - t;
        let left = rest * whole_share;
        let (followed, undone) = (t + left, (t + rest * earlier_share).recip());
        let earlier_credit = undone * (1.0 - earlier_share);
        Branch {
            simd,
            n_points: self.points.n_points,
            column: column as usize,
            rows: [self.followers[at], self.followers[earlier as usize]],
            factors: [followed * undone, left * undone, f64x8::splat(simd, share)],
            credits: [
                f64x8::splat(simd, 1.0 - whole_share) / followed - earlier_credit,
                -(rest.recip() + earlier_credit),
            ],
        }
    }
}

/// A branch at each point. A row follows it, or leaves the path here, or has left it at an earlier
/// branch on the same column and gets no further credit.
struct Branch<S: Simd, const ALONE: bool> {
    simd: S,
    n_points: usize,
    column: usize,
    /// The rows that follow it, and those that have not left earlier.
    rows: [u64; 2],
    factors: [f64x8<S>; 3],
    credits: [f64x8<S>; 2],
}

impl<S: Simd, const ALONE: bool> Branch<S, ALONE> {
    #[inline(always)]
    fn enter(&self, parent: &[Cell<S>], own: &mut [Cell<S>]) {
        if ALONE {
            own[0].product[0] = parent[0].product[0] * self.factors_alone();
            return own[0].sum[0] = f64x8::splat(self.simd, 0.0);
        }
        for (tile, cells) in self.tiles(parent.len()) {
            let masks = self.masks(tile);
            let cells = parent[cells.clone()].iter().zip(&mut own[cells]);
            for (point, (parent, own)) in (0..POINTS).zip(cells) {
                for (half, masks) in masks.into_iter().enumerate() {
                    own.product[half] = parent.product[half] * self.factor(point, masks);
                    own.sum[half] = f64x8::splat(self.simd, 0.0);
                }
            }
        }
    }

    #[inline(always)]
    fn leave(&self, parent: &mut [Cell<S>], own: &[Cell<S>], credits: &mut [Lanes]) {
        if ALONE {
            return self.add_alone(own[0].sum[0], &mut parent[0], credits);
        }
        for (tile, cells) in self.tiles(parent.len()) {
            let (masks, mut credit) = (self.masks(tile), [f64x8::splat(self.simd, 0.0); 2]);
            let cells = parent[cells.clone()].iter_mut().zip(&own[cells]);
            for (point, (parent, own)) in (0..POINTS).zip(cells) {
                for (half, masks) in masks.into_iter().enumerate() {
                    parent.sum[half] += own.sum[half];
                    credit[half] += own.sum[half] * self.credit(point, masks);
                }
            }
            self.add(tile, masks, credit, credits);
        }
    }

    /// Enters and leaves at once, so that a leaf needs no cells.
    #[inline(always)]
    fn visit_leaf(mut self, value: f64, parent: &mut [Cell<S>], credits: &mut [Lanes]) {
        for factor in &mut self.factors {
            *factor *= value;
        }
        if ALONE {
            return self.add_alone(
                parent[0].product[0] * self.factors_alone(),
                &mut parent[0],
                credits,
            );
        }
        for (tile, cells) in self.tiles(parent.len()) {
            let (masks, mut credit) = (self.masks(tile), [f64x8::splat(self.simd, 0.0); 2]);
            for (point, parent) in (0..POINTS).zip(&mut parent[cells]) {
                for (half, masks) in masks.into_iter().enumerate() {
                    let sum = parent.product[half] * self.factor(point, masks);
                    parent.sum[half] += sum;
                    credit[half] += sum * self.credit(point, masks);
                }
            }
            self.add(tile, masks, credit, credits);
        }
    }

    /// The masks of the first row, in every lane.
    #[inline(always)]
    fn masks_alone(&self) -> [mask64x8<S>; 2] {
        let [follow, stay] = self.rows.map(|rows| (rows & 1).wrapping_neg());
        [mask64x8::from_bitmask(self.simd, follow), mask64x8::from_bitmask(self.simd, stay)]
    }

    #[inline(always)]
    fn factors_alone(&self) -> f64x8<S> {
        let ([followed, left, gone], [follow, stay]) = (self.factors, self.masks_alone());
        follow.select(followed, stay.select(left, gone))
    }

    /// The points are added in their order, so that a row gets the bits that it does among others.
    #[inline(always)]
    fn add_alone(&self, sum: f64x8<S>, parent: &mut Cell<S>, credits: &mut [Lanes]) {
        let ([followed, left], [follow, stay]) = (self.credits, self.masks_alone());
        parent.sum[0] += sum;
        let terms = stay.select(sum * follow.select(followed, left), f64x8::splat(self.simd, 0.0));
        credits[self.column].0[0] += terms.to_array().iter().sum::<f64>();
    }

    /// Each tile, with the range of its cells among those of a split.
    #[inline(always)]
    fn tiles(&self, n_cells: usize) -> impl Iterator<Item = (usize, Range<usize>)> + use<S, ALONE> {
        let n_points = self.n_points;
        let tiles =
            (0..ROWS / TILE).map(move |tile| (tile, tile * n_points..(tile + 1) * n_points));
        tiles.take_while(move |(_, cells)| cells.end <= n_cells)
    }

    #[inline(always)]
    fn masks(&self, tile: usize) -> [[mask64x8<S>; 2]; 2] {
        let (simd, follow, stay) =
            (self.simd, self.rows[0] >> (TILE * tile), self.rows[1] >> (TILE * tile));
        [
            [mask64x8::from_bitmask(simd, follow), mask64x8::from_bitmask(simd, stay)],
            [mask64x8::from_bitmask(simd, follow >> 8), mask64x8::from_bitmask(simd, stay >> 8)],
        ]
    }

    #[inline(always)]
    fn factor(&self, point: usize, [follow, stay]: [mask64x8<S>; 2]) -> f64x8<S> {
        let [followed, left, gone] = &self.factors;
        let other = stay.select(f64x8::splat(self.simd, left[point]), *gone);
        follow.select(f64x8::splat(self.simd, followed[point]), other)
    }

    #[inline(always)]
    fn credit(&self, point: usize, [follow, _]: [mask64x8<S>; 2]) -> f64x8<S> {
        let [followed, left] = &self.credits;
        follow
            .select(f64x8::splat(self.simd, followed[point]), f64x8::splat(self.simd, left[point]))
    }

    #[inline(always)]
    fn add(&self, tile: usize, masks: [[mask64x8<S>; 2]; 2], credit: Tile<S>, to: &mut [Lanes]) {
        let totals = &mut to[self.column].0.as_chunks_mut::<8>().0[2 * tile..];
        for (half, [_, stay]) in masks.into_iter().enumerate() {
            let total = f64x8::load_array_ref(self.simd, &totals[half]);
            stay.select(total + credit[half], total).store_array(&mut totals[half]);
        }
    }
}
