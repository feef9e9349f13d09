//! Sums of squares that neither underflow nor overflow.

use serde::{Deserialize, Serialize};

/// Numbers outside this range have squares that a float loses, or soon will.
const TINY: f64 = 1e-120;
const HUGE: f64 = 1e120;
/// 2⁶⁰⁰, which brings any number outside the range into one that can be squared.
const SHIFT: f64 = f64::from_bits((1023 + 600) << 52);

/// A weighted sum of squares, with tiny and huge numbers summed apart, each on a scale of its own.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct Squares {
    tiny: f64,
    plain: f64,
    huge: f64,
}

impl Squares {
    #[inline]
    pub(crate) fn add(&mut self, number: f64, weight: f64) {
        let size = number.abs();
        if (size < TINY) & (size > 0.0) {
            self.tiny += (number * SHIFT) * (number * SHIFT) * weight;
        } else if size > HUGE {
            self.huge += (number / SHIFT) * (number / SHIFT) * weight;
        } else {
            self.plain += number * number * weight;
        }
    }

    #[inline]
    pub(crate) fn merge(&mut self, other: &Self) {
        self.tiny += other.tiny;
        self.plain += other.plain;
        self.huge += other.huge;
    }

    /// A factor, 1 for ordinary numbers, and the sum of the squares of the numbers times it.
    #[inline]
    pub(crate) fn scaled(&self) -> (f64, f64) {
        match (self.tiny > 0.0, self.plain > 0.0, self.huge > 0.0) {
            (false, _, false) => (1.0, self.plain),
            (_, _, true) => (1.0 / SHIFT, self.huge + self.plain / SHIFT / SHIFT),
            (_, true, _) => (1.0, self.plain + self.tiny / SHIFT / SHIFT),
            _ => (SHIFT, self.tiny),
        }
    }

    /// The sum of the squares of the numbers times `factor`.
    #[inline]
    pub(crate) fn times(&self, factor: f64) -> f64 {
        let (own, sum) = self.scaled();
        if own == factor || sum == 0.0 { sum } else { sum * (factor / own) * (factor / own) }
    }

    /// The root of the sum over `divisor`.
    #[inline]
    pub(crate) fn root(&self, divisor: f64) -> f64 {
        let (factor, sum) = self.scaled();
        (sum / divisor).sqrt() / factor
    }

    pub(crate) fn is_zero(&self) -> bool {
        *self == Self::default()
    }
}
