//! What coding needs of `f32` and `f64`.

use std::ops::{Add, Sub};

use crate::coded::Values;

pub(super) trait Number:
    Copy + Default + PartialOrd + Add<Output = Self> + Sub<Output = Self> + Into<f64> + Send + Sync
{
    /// A whole number as wide as `Self`.
    type Key: Copy + Default + Ord + Into<u64> + From<bool> + Add<Output = Self::Key> + Send;

    /// Sorts as the number does. Both zeros have one key, and every NaN has key 0, the lowest.
    fn key(self) -> Self::Key;

    /// The number, if it is a whole one that is small enough; garbage that differs from it if not.
    fn to_small_integer(self) -> i32;

    fn from_integer(integer: i32) -> Self;

    fn is_missing(self) -> bool;

    fn into_values(values: Vec<Self>) -> Values;
}

macro_rules! number {
    ($float:ty, $key:ty, $values:ident) => {
        impl Number for $float {
            type Key = $key;

            #[inline(always)]
            fn key(self) -> $key {
                let bits = (self + 0.0).to_bits();
                let sign = 1 << (<$key>::BITS - 1);
                let key = if bits & sign == 0 { bits | sign } else { !bits };
                if self.is_nan() { 0 } else { key }
            }

            #[inline(always)]
            fn to_small_integer(self) -> i32 {
                // Adding this leaves the integer in the low bits. Unlike `as`, it vectorises.
                const SHIFTER: $float = (3u64 << (<$float>::MANTISSA_DIGITS - 2)) as $float;
                (self + SHIFTER).to_bits().wrapping_sub(SHIFTER.to_bits()) as i32
            }

            #[inline(always)]
            fn from_integer(integer: i32) -> Self {
                integer as $float
            }

            #[inline(always)]
            fn is_missing(self) -> bool {
                self.is_nan()
            }

            fn into_values(values: Vec<Self>) -> Values {
                Values::$values(values)
            }
        }
    };
}

number!(f32, u32, F32);
number!(f64, u64, F64);
