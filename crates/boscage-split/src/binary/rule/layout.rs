//! The bits of a [`BinaryRule`], for kernels that test many rows at once.
//!
//! A rule is two words. The *tag* has, from the top, three bits of kind, the bit [`MISSING_RIGHT`]
//! and the feature. The kind says what the *payload* means. Saved models depend on all of this.

use super::{BinaryRule, RuleTables};

/// The value, rounded to `f32`, goes right if it is above the payload.
pub const SINGLE: u32 = 0;
/// A level goes right if its bit of the payload is set.
pub const MASK: u32 = 1;
/// The value goes right if it is above `thresholds[payload]`.
pub const DOUBLE: u32 = 2;
/// A level goes right if its shuffled key is above the payload.
pub const SHUFFLED: u32 = 3;
/// A level goes right if its place in `orders[high half]` is above the payload's low half.
pub const ORDERED: u32 = 4;
/// The levels in `lists[payload]` go the other way from missing values, and the rest go with them.
pub const LISTED: u32 = 5;

/// A tag shifted right by this is its kind.
pub const KIND_SHIFT: u32 = 29;
/// The bit of a tag that sends missing values right. The bits below it are the feature.
pub const MISSING_RIGHT: u32 = 1 << 28;

/// A level's key in a shuffled order, from 1 to 2^30.
#[inline(always)]
pub fn shuffled_key(salt: u32, feature: usize, level: u32) -> u32 {
    let bits = (level ^ salt).wrapping_mul(0x9e37_79b1).wrapping_add(feature as u32);
    let bits = (bits ^ (bits >> 16)).wrapping_mul(0x85eb_ca6b);
    let bits = (bits ^ (bits >> 13)).wrapping_mul(0xc2b2_ae35);
    ((bits ^ (bits >> 16)) >> 2) + 1
}

impl BinaryRule {
    /// The tag and the payload.
    #[inline(always)]
    pub fn to_bits(self) -> [u32; 2] {
        [self.tag, self.payload]
    }

    /// The rule that gives these bits.
    #[inline(always)]
    pub fn from_bits([tag, payload]: [u32; 2]) -> Self {
        Self { tag, payload }
    }
}

impl RuleTables {
    /// The seed of the tree's [shuffled keys](shuffled_key).
    #[inline(always)]
    pub fn salt(&self) -> u32 {
        self.salt
    }
}
