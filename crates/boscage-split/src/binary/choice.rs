//! The split that a search chose, and the rule that it becomes.

use boscage_data::CodedColumn;

use super::BinaryRule;
use super::draw::Candidates;
use super::orders::{ALL_PRESENT, MISSING_LAST, Orders};

/// A split of a [`BinarySplitter`](super::BinarySplitter) that has been chosen but not carried out.
#[derive(Clone, Debug)]
pub struct Choice {
    pub(super) feature: usize,
    pub(super) test: Test,
    pub(super) missing_right: bool,
    /// The weight on each side, to the precision of the search.
    pub(super) weights: [f64; 2],
    /// In a tiny node, how the rows fall; and a bit for each that goes left.
    pub(super) known: Option<(Partition, u32)>,
    /// Under a monotone constraint, the prediction that separates the children's.
    pub(super) middle: Option<f64>,
    /// The features that the children may draw.
    pub(super) candidates: Candidates,
}

/// Which of the values that are present go left.
#[derive(Clone, Debug)]
pub(super) enum Test {
    /// Keys up to this one.
    AtMost(u32),
    /// Keys up to this one, which stands for a threshold drawn at random.
    Drawn(u32, f64),
    /// The sorted codes that the node has on the left, and on the right.
    Levels(Box<[Vec<u32>; 2]>),
}

/// How a node's rows fell.
#[derive(Clone, Copy, Debug)]
pub(super) struct Partition {
    pub(super) n_left: usize,
    pub(super) highest_left: u32,
    /// [`MISSING_LAST`] if only missing values went right.
    pub(super) lowest_right: u32,
}

impl Test {
    /// The highest of the [`side keys`](Self::side_key) that goes left.
    #[inline]
    pub(super) fn last_left(&self) -> u32 {
        match self {
            Self::AtMost(key) | Self::Drawn(key, _) => *key,
            Self::Levels(_) => 1,
        }
    }

    /// A key changed so that the test is a threshold on it, as all but `Levels` already are.
    #[inline]
    pub(super) fn side_key(&self, key: u32) -> u32 {
        match self {
            Self::Levels(sides) if key > 0 => 1 + u32::from(sides[0].binary_search(&key).is_err()),
            _ => key,
        }
    }
}

impl Choice {
    #[inline(always)]
    pub(super) fn into_rule(
        self,
        column: &CodedColumn,
        partition: Partition,
        orders: &mut Orders,
    ) -> BinaryRule {
        /// Of a column with more, each value that is read is likely to miss the cache.
        const CACHED_LEVELS: u32 = 1 << 15;
        let Self { feature, missing_right, .. } = self;
        let Partition { highest_left, lowest_right, .. } = partition;
        let gap = || [column.value(highest_left), column.value(lowest_right)];
        let by_presence = lowest_right == MISSING_LAST;
        match self.test {
            Test::Levels(sides) => {
                let codes = &sides[usize::from(!missing_right)];
                let levels = codes.iter().map(|code| code - 1).collect();
                BinaryRule::by_levels(
                    feature,
                    column.n_levels(),
                    levels,
                    missing_right,
                    &mut orders.tables,
                )
            }
            _ if column.is_categorical() => {
                let last_left =
                    if by_presence { ALL_PRESENT } else { highest_left.midpoint(lowest_right) };
                orders.rule(feature, column.n_levels(), last_left, missing_right)
            }
            _ if by_presence => BinaryRule::by_presence(feature),
            Test::AtMost(_) if column.n_levels() > CACHED_LEVELS => {
                orders.rule_for_later(feature, [highest_left, lowest_right], missing_right)
            }
            Test::AtMost(_) => {
                BinaryRule::between(feature, gap(), missing_right, &mut orders.tables)
            }
            Test::Drawn(_, value) => {
                BinaryRule::near(feature, value, gap(), missing_right, &mut orders.tables)
            }
        }
    }
}
