//! The colours of drawings and charts.

use std::fmt;

/// Red, green and blue. It prints as `#rrggbb`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Colour(pub(crate) [u8; 3]);

impl Colour {
    pub(crate) const WHITE: Self = Self::hex(0xffffff);
    pub(crate) const INK: Self = Self::hex(0x1f2933);
    pub(crate) const FAINT_INK: Self = Self::hex(0x566370);
    pub(crate) const GREY: Self = Self::hex(0xa9b3bd);
    pub(crate) const RULE: Self = Self::hex(0xe1e5ea);
    pub(crate) const WASH: Self = Self::hex(0xf5f7f9);
    pub(crate) const BAR: Self = Self::hex(0x74b0d4);
    pub(crate) const BLUE: Self = Self::hex(0x0072b2);
    pub(crate) const ORANGE: Self = Self::hex(0xe08a00);

    /// After Okabe and Ito's palette, which colour-blind readers can tell apart.
    pub(crate) const SERIES: [Self; 8] = [
        Self::BLUE,
        Self::ORANGE,
        Self::hex(0x009e73),
        Self::hex(0xcc79a7),
        Self::hex(0x56b4e9),
        Self::hex(0xc8442c),
        Self::hex(0xb5a81e),
        Self::hex(0x6f5aa8),
    ];

    const fn hex(rgb: u32) -> Self {
        let [_, red, green, blue] = rgb.to_be_bytes();
        Self([red, green, blue])
    }

    /// The colour of a class or a line; they repeat.
    pub(crate) fn series(number: usize) -> Self {
        Self::SERIES[number % Self::SERIES.len()]
    }

    /// The colour `share` of the way from this one to another.
    pub(crate) fn towards(self, other: Self, share: f64) -> Self {
        Self(std::array::from_fn(|at| {
            let (from, to) = (f64::from(self.0[at]), f64::from(other.0[at]));
            (from + share.clamp(0.0, 1.0) * (to - from)).round() as u8
        }))
    }
}

impl fmt::Display for Colour {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let [red, green, blue] = self.0;
        write!(f, "#{red:02x}{green:02x}{blue:02x}")
    }
}
