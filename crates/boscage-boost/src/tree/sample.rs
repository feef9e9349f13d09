//! Drawing a tree's rows, and turning their gradients into whole numbers.

use boscage_cpu::Runner;
use boscage_cpu::simd::Level;
use boscage_sample::Rng;
use fearless_simd::{dispatch, f32x16, i32x16, mask32x16, prelude::*, u32x16};

use crate::Subsample;
use crate::histogram::fixed_point::{Scales, Sizes, pack};
use crate::histogram::{LANES, Sums};
use crate::rows::WORD;

/// The rows of a job. It is fixed, because sums of floats depend on where they are cut.
pub(crate) const SHARD_ROWS: usize = 1 << 13;

/// Each row's gradient and hessian for one margin, padded with zeros to whole words.
#[derive(Clone, Debug)]
pub(crate) struct Gradients {
    pub(crate) gradients: Vec<f32>,
    pub(crate) hessians: Vec<f32>,
}

/// The rows that may be learnt from.
#[derive(Debug)]
pub(crate) struct Training {
    /// A bit for each row.
    pub(crate) rows: Vec<u64>,
    pub(crate) n_rows: usize,
    /// Each row's weight in units, padded to whole words; `None` if all are 1.
    pub(crate) weights: Option<Vec<f32>>,
    /// A power of two near the mean weight, so that any weights fit single precision.
    pub(crate) unit: f64,
}

impl Training {
    pub(crate) fn has(&self, row: usize) -> bool {
        self.rows[row / WORD] >> (row % WORD) & 1 == 1
    }

    pub(crate) fn weight(&self, row: usize) -> f64 {
        self.weights.as_ref().map_or(1.0, |weights| weights[row].into())
    }
}

/// The rows of one tree.
#[derive(Debug, Default)]
pub(crate) struct Sample {
    /// A bit for each row.
    pub(crate) drawn: Vec<u64>,
    /// Each row's gradient and hessian in fixed point.
    pub(crate) packed: Vec<u64>,
}

impl Sample {
    /// Draws rows, weighs their `gradients` and sets the others' to 0. Returns the scales of the
    /// whole numbers and their total, unless a gradient is not finite.
    pub(crate) fn draw(
        &mut self,
        gradients: &mut Gradients,
        training: &Training,
        (subsample, mut rng): (Subsample, Rng),
        (level, runner): (Level, &Runner),
    ) -> Option<(Scales, Sums)> {
        self.drawn.clone_from(&training.rows);
        self.packed.resize(gradients.gradients.len(), 0);
        let mut weigh_all = |weights: Option<&[f32]>, chance: Option<Chance>| {
            let shards = gradients.shards().zip(self.drawn.chunks_mut(SHARD_ROWS / WORD));
            let sizes = runner.map(shards.enumerate(), |(shard, (values, drawn))| {
                let first = shard * SHARD_ROWS;
                let weights = weights.map(|weights| &weights[first..]);
                dispatch!(level, simd => weigh(simd, first, values, drawn, weights, chance))
            });
            sizes.into_iter().fold([Sizes::default(); 2], |[a, b], [c, d]| [a.and(c), b.and(d)])
        };
        let (weights, seed) = (training.weights.as_deref(), rng.bits() as u32);
        let sizes = match subsample {
            Subsample::All => weigh_all(weights, None),
            Subsample::Uniform(share) => {
                weigh_all(weights, Some(Chance { seed, least: share as f32, slope: None }))
            }
            Subsample::ByGradient(share) => {
                /// The part of the sample that is drawn evenly, which bounds the weights.
                const EVEN: f64 = 0.2;
                let total = weigh_all(weights, None)[0].sum.max(1e-30);
                let slope = (1.0 - EVEN) * share * training.n_rows as f64 / total;
                let (least, slope) = ((EVEN * share) as f32, Some(slope.min(1e30) as f32));
                weigh_all(None, Some(Chance { seed, least, slope }))
            }
        };
        if !sizes.iter().all(|sizes| sizes.sum.is_finite()) {
            return None;
        }
        let scales = Scales::new(sizes, training.n_rows);
        let shards = gradients.shards().zip(self.packed.chunks_mut(SHARD_ROWS));
        let totals = runner.map(
            shards,
            |(values, packed)| dispatch!(level, simd => round(simd, values, scales, packed)),
        );
        let n_rows = self.drawn.iter().map(|bits| bits.count_ones() as i32).sum();
        Some((scales, totals.into_iter().fold(Sums { n_rows, ..Sums::default() }, |a, b| a + b)))
    }
}

type Shard<'a> = [&'a mut [[f32; LANES]]; 2];

impl Gradients {
    pub(crate) fn new(n_rows: usize) -> Self {
        let zeros = vec![0.0; n_rows.next_multiple_of(WORD)];
        Self { gradients: zeros.clone(), hessians: zeros }
    }

    fn shards(&mut self) -> impl Iterator<Item = Shard<'_>> {
        let shards =
            self.gradients.chunks_mut(SHARD_ROWS).zip(self.hessians.chunks_mut(SHARD_ROWS));
        shards
            .map(|(gradients, hessians)| [gradients.as_chunks_mut().0, hessians.as_chunks_mut().0])
    }
}

/// A row's chance of being drawn: the `least`, plus any `slope` times the size of its gradient.
#[derive(Clone, Copy)]
struct Chance {
    seed: u32,
    least: f32,
    slope: Option<f32>,
}

#[inline(always)]
fn weigh<S: Simd>(
    simd: S,
    first_row: usize,
    [gradients, hessians]: Shard<'_>,
    drawn: &mut [u64],
    weights: Option<&[f32]>,
    chance: Option<Chance>,
) -> [Sizes; 2] {
    let zero = f32x16::splat(simd, 0.0);
    let (mut sums, mut largest) = ([zero; 2], [zero; 2]);
    let mut rows = u32x16::from_fn(simd, |lane| (first_row + lane) as u32);
    for (at, (gradients, hessians)) in gradients.iter_mut().zip(hessians).enumerate() {
        let (word, shift) = (&mut drawn[at * LANES / WORD], at * LANES % WORD);
        let mut is_drawn = mask32x16::from_bitmask(simd, *word >> shift & 0xffff);
        let mut gradient = f32x16::load_array_ref(simd, gradients);
        let mut hessian = f32x16::load_array_ref(simd, hessians).abs();
        if let Some(weights) = weights {
            let weights = f32x16::from_slice(simd, &weights[at * LANES..][..LANES]);
            (gradient, hessian) = (gradient * weights, hessian * weights);
        }
        if let Some(Chance { seed, least, slope }) = chance {
            let mut chance = f32x16::splat(simd, least);
            if let Some(slope) = slope {
                chance = (chance + gradient.abs() * slope).min(1.0);
                (gradient, hessian) = (gradient / chance, hessian / chance);
            }
            let is_dropped = uniform(rows, seed).simd_ge(chance);
            *word &= !(is_dropped.to_bitmask() << shift);
            (is_drawn, rows) = (is_drawn & !is_dropped, rows + LANES as u32);
        }
        let (gradient, hessian) = (is_drawn.select(gradient, zero), is_drawn.select(hessian, zero));
        gradient.store_array(gradients);
        hessian.store_array(hessians);
        sums = [sums[0] + gradient.abs(), sums[1] + hessian];
        largest = [largest[0].max(gradient.abs()), largest[1].max(hessian)];
    }
    let sum = |at: usize| sums[at].to_array().map(f64::from).iter().sum();
    [0, 1].map(|at| Sizes { sum: sum(at), largest: largest[at].reduce_max().into() })
}

/// A number from 0 up to 1 for each row, by hashing it with the seed.
#[inline(always)]
fn uniform<S: Simd>(rows: u32x16<S>, seed: u32) -> f32x16<S> {
    let bits = (rows * 0x9e37_79b9) ^ seed;
    let bits = (bits ^ (bits >> 16)) * 0x85eb_ca6b;
    let bits = (bits ^ (bits >> 13)) * 0xc2b2_ae35;
    (bits >> 8).bitcast::<i32x16<S>>().to_float::<f32x16<S>>() * (1.0 / (1 << 24) as f32)
}

#[inline(always)]
fn round<S: Simd>(
    simd: S,
    [gradients, hessians]: Shard<'_>,
    scales: Scales,
    packed: &mut [u64],
) -> Sums {
    let mut sums = [i32x16::splat(simd, 0); 2];
    for ((gradients, hessians), packed) in
        gradients.iter().zip(&*hessians).zip(packed.as_chunks_mut().0)
    {
        let gradients = f32x16::load_array_ref(simd, gradients) * scales.gradient;
        let hessians = f32x16::load_array_ref(simd, hessians) * scales.hessian;
        let gradients: i32x16<S> = gradients.round_ties_even().to_int();
        let hessians: i32x16<S> = hessians.round_ties_even().to_int();
        pack(gradients, hessians, packed);
        sums = [sums[0] + gradients, sums[1] + hessians];
    }
    Sums { gradient: sums[0].reduce_sum(), hessian: sums[1].reduce_sum(), n_rows: 0 }
}
