//! Exponentials and logarithms in single precision that the compiler turns into vectors. They use
//! only operations that IEEE 754 fixes to the bit, so every processor gives the same result.

use std::f32::consts::LOG2_E;

/// `e` to a power, which is taken as at least -60 and at most 80.
#[inline(always)]
pub(super) fn exp(power: f32) -> f32 {
    /// Adding this rounds to a whole number, and leaves it in the low bits.
    const SHIFTER: f32 = (3 << 22) as f32;
    /// The logarithm of 2 in two parts, of which the first has few bits.
    const LN_2: [f32; 2] = [355.0 / 512.0, (std::f64::consts::LN_2 - 355.0 / 512.0) as f32];
    let power = power.clamp(-60.0, 80.0);
    let shifted = power * LOG2_E + SHIFTER;
    let doublings = shifted - SHIFTER;
    let rest = power - doublings * LN_2[0] - doublings * LN_2[1];
    let mut series = 1.0 / 5040.0;
    for term in [1.0 / 720.0, 1.0 / 120.0, 1.0 / 24.0, 1.0 / 6.0, 0.5, 1.0, 1.0] {
        series = series * rest + term;
    }
    f32::from_bits(series.to_bits().wrapping_add(shifted.to_bits() << 23))
}

/// The logarithm of 1 plus a number that is not negative.
#[inline(always)]
pub(super) fn ln_1p(x: f32) -> f32 {
    // 1 + x is a power of two times a number near 1, whose logarithm is 2 atanh of `ratio`.
    let doublings = ((1.0 + x) * std::f32::consts::SQRT_2).to_bits() >> 23;
    let power = f32::from_bits(doublings << 23);
    let ratio = (x + (1.0 - power)) / (x + (1.0 + power));
    let mut series = 2.0 / 9.0;
    for term in [2.0 / 7.0, 2.0 / 5.0, 2.0 / 3.0, 2.0] {
        series = series * (ratio * ratio) + term;
    }
    (doublings as i32 - 127) as f32 * std::f32::consts::LN_2 + series * ratio
}

#[test]
fn both_are_right_to_a_few_units_in_the_last_place() {
    for power in (-6000..8000).map(|step| step as f32 / 100.0) {
        let (found, exact) = (exp(power), f64::from(power).exp());
        assert!((f64::from(found) / exact - 1.0).abs() < 3e-7, "exp({power})");
        assert!((f64::from(ln_1p(found)) / exact.ln_1p() - 1.0).abs() < 6e-7, "ln_1p({found})");
    }
}
