//! Lists of measurements in as few bytes as they need.

use serde::{Deserialize, Serialize};

/// Numbers that are not negative: whole ones exactly, and others in single precision but of any size.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) enum Compact {
    /// As the impurities of a fully grown tree are.
    Zeros,
    Bytes(#[serde(with = "serde_bytes")] Vec<u8>),
    Shorts(Vec<u16>),
    Words(Vec<u32>),
    /// Multiples of a power of two.
    Scaled(f64, Vec<f32>),
    /// Not kept, as they follow from something else.
    Implied,
    /// As the rows in the leaves of a fully grown regression tree are.
    Ones,
}

impl Compact {
    pub(crate) fn new(values: &[f64]) -> Self {
        const EXPONENT: u64 = 0x7ff << 52;
        /// Adding this rounds a number to a whole one, and leaves it in the low bits.
        const ROUNDER: f64 = (1u64 << 52) as f64;
        let highest = values
            .iter()
            .fold(0.0, |highest, &value| if value > highest { value } else { highest });
        let are_whole = values.iter().all(|&value| value + ROUNDER - ROUNDER == value);
        let wholes = values.iter().map(|value| (value + ROUNDER).to_bits());
        match if are_whole { highest as u64 } else { u64::MAX } {
            0 => Self::Zeros,
            1 if !values.contains(&0.0) => Self::Ones,
            1..=0xff => Self::Bytes(wholes.map(|whole| whole as u8).collect()),
            0x100..=0xffff => Self::Shorts(wholes.map(|whole| whole as u16).collect()),
            0x1_0000..=0xffff_ffff => Self::Words(wholes.map(|whole| whole as u32).collect()),
            _ => {
                let unit = f64::from_bits(highest.to_bits() & EXPONENT)
                    .clamp(f64::MIN_POSITIVE, 1.0 / f64::MIN_POSITIVE);
                Self::Scaled(
                    unit,
                    values.iter().map(|value| (value.max(0.0) * (1.0 / unit)) as f32).collect(),
                )
            }
        }
    }

    pub(crate) fn heap_bytes(&self) -> usize {
        match self {
            Self::Zeros | Self::Ones | Self::Implied => 0,
            Self::Bytes(values) => size_of_val(&values[..]),
            Self::Shorts(values) => size_of_val(&values[..]),
            Self::Words(values) => size_of_val(&values[..]),
            Self::Scaled(_, values) => size_of_val(&values[..]),
        }
    }

    /// A number; 0 if there are too few, as there may be in a file.
    #[inline]
    pub(crate) fn get(&self, at: usize) -> f64 {
        fn of<T: Copy + Into<f64>>(values: &[T], at: usize) -> f64 {
            values.get(at).map_or(0.0, |&value| value.into())
        }
        match self {
            Self::Zeros | Self::Implied => 0.0,
            Self::Ones => 1.0,
            Self::Bytes(values) => of(values, at),
            Self::Shorts(values) => of(values, at),
            Self::Words(values) => of(values, at),
            Self::Scaled(unit, values) => unit * of(values, at),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn whole_numbers_stay_exact_and_others_close() {
        for highest in [0.0, 1.0, 255.0, 256.0, 65536.0, 249_999_999.0] {
            assert_eq!(Compact::new(&[0.0, highest]).get(1), highest);
        }
        for value in [0.1, 1e-300, 5e9 + 1.0, 1e300] {
            assert!((Compact::new(&[value, 0.0]).get(0) / value - 1.0).abs() < 1e-7);
        }
    }
}
