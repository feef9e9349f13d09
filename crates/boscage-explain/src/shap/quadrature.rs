//! Gauss-Legendre rules on the interval from 0 to 1.

use std::f64::consts::PI;

/// The most points that one pass over a tree takes. They fill a vector.
pub(super) const POINTS: usize = 8;

/// Some of a rule's points. The places after the first `n_points` are padding.
#[derive(Clone, Debug)]
pub(super) struct Points {
    pub(super) n_points: usize,
    pub(super) at: [f64; POINTS],
    pub(super) weights: [f64; POINTS],
}

/// How many points integrate a product of fewer than `n_columns` factors `t * o + (1 - t) * z`.
///
/// Half as many as the columns are exact. As `o` and `z` are at most 1, such a product is at most
/// `cosh(s)^d` on the ellipse with foci 0 and 1 and radius `e^s`. So the error of `n` points falls
/// as `exp(-2 n² / d)`, and past 80 columns fewer points leave it below the rounding of an `f64`.
pub(super) fn n_points(n_columns: usize) -> usize {
    n_columns.div_ceil(2).min((20 * n_columns).isqrt() + 1)
}

/// The rule of `n` points, in as few passes as hold it.
pub(super) fn passes(n: usize) -> Vec<Points> {
    let rule: Vec<_> = (0..n).map(|number| point(n, number)).collect();
    let pass = |points: &[(f64, f64)]| {
        let point = |at: usize| points.get(at).copied().unwrap_or((0.5, 0.0));
        Points {
            n_points: points.len(),
            at: std::array::from_fn(|at| point(at).0),
            weights: std::array::from_fn(|at| point(at).1),
        }
    };
    rule.chunks(POINTS).map(pass).collect()
}

/// A root of the Legendre polynomial of degree `n`, by Newton's method, and its weight.
fn point(n: usize, number: usize) -> (f64, f64) {
    /// The first guess has two digits, and each step doubles them.
    const STEPS: usize = 6;
    let mut x = libm::cos(PI * (number as f64 + 0.75) / (n as f64 + 0.5));
    let mut slope = 0.0;
    for _ in 0..STEPS {
        let (lower, value) = (1..=n).map(|k| k as f64).fold((0.0, 1.0), |(lower, value), k| {
            (value, ((2.0 * k - 1.0) * x * value - (k - 1.0) * lower) / k)
        });
        slope = n as f64 * (lower - x * value) / ((1.0 - x) * (1.0 + x));
        x -= value / slope;
    }
    ((1.0 - x) / 2.0, 1.0 / ((1.0 - x) * (1.0 + x) * slope * slope))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_points_give_every_shapley_weight() {
        for n_columns in [1, 2, 3, 16, 17, 80, 81, 300, 5000] {
            let passes = passes(n_points(n_columns));
            let points = || passes.iter().flat_map(|pass| pass.at.into_iter().zip(pass.weights));
            // The weight of a set of `k` among `m` others is `k! (m - k)! / (m + 1)!`.
            let (m, mut weight) = (n_columns as i32 - 1, 1.0 / n_columns as f64);
            for k in 0..=m.min(40) {
                let sum: f64 = points().map(|(t, w)| w * t.powi(k) * (1.0 - t).powi(m - k)).sum();
                assert!((sum - weight).abs() < 1e-15, "{n_columns}, {k}: {sum} is not {weight}");
                weight *= f64::from(k + 1) / f64::from(m - k);
            }
        }
    }
}
