//! A rule on a category as a whole, for those who cannot ask it about each level in turn.

use super::{BinaryRule, LISTED, MASK, ORDERED, RuleTables, SHUFFLED, shuffled_key};

/// How a [`BinaryRule`] divides the levels of a category.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum LevelTest<'a> {
    /// The levels whose bits are set go right.
    Mask(u32),
    /// A level goes left if its [key](BinaryRule::level_key) is at most `last_left`.
    Ordered {
        /// A tree's rules on one feature give the same keys if this is the same.
        order: u32,
        /// The highest key that goes left.
        last_left: u32,
    },
    /// These levels, which rise, go the other way from missing values and all other levels.
    Listed(&'a [u32]),
}

impl BinaryRule {
    /// How it divides levels; `None` if it has a [`threshold`](Self::threshold) instead.
    pub fn level_test<'a>(&self, tables: &'a RuleTables) -> Option<LevelTest<'a>> {
        let payload = self.payload;
        Some(match self.kind() {
            MASK => LevelTest::Mask(payload),
            SHUFFLED => LevelTest::Ordered { order: u32::MAX, last_left: payload },
            ORDERED => LevelTest::Ordered { order: payload >> 16, last_left: payload & 0xffff },
            LISTED => LevelTest::Listed(&tables.lists[payload as usize]),
            _ => return None,
        })
    }

    /// A level's key in a [`LevelTest::Ordered`]. A level that has none acts as missing.
    pub fn level_key(&self, level: u32, tables: &RuleTables) -> Option<u32> {
        match self.kind() {
            SHUFFLED => Some(shuffled_key(tables.salt, self.feature(), level)),
            ORDERED => {
                let places = &tables.orders[self.payload as usize >> 16];
                places.get(level as usize).map(|&place| place.into())
            }
            _ => None,
        }
    }
}
