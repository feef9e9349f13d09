//! Telling ranks from scores. Taken for scores, ranks would turn each list upside down.

use boscage_data::{Notice, Topic};
use serde::{Deserialize, Serialize};

use crate::error::Error;

/// Fewer rows than this can be whole scores that count from 1 to k by chance.
const CONVINCING_ROWS: usize = 6;

pub(crate) fn is_named_for_ranks(column: &str) -> bool {
    ["rank", "position"].iter().any(|name| column.eq_ignore_ascii_case(name))
}

/// Whether the values are 1 to k or 0 to k − 1, in any order.
pub(crate) fn is_position_list(values: &[f64]) -> bool {
    let mut values = values.to_vec();
    values.sort_unstable_by(f64::total_cmp);
    [0, 1].into_iter().any(|first| values.iter().zip(first..).all(|(&x, at)| x == f64::from(at)))
}

/// While every list counts its places, and nothing says what the values are: the rows in lists of
/// two or more.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct Positions(pub(crate) Option<usize>);

impl Positions {
    pub(crate) fn merge(&mut self, other: Self) {
        self.0 = self.0.zip(other.0).map(|(ours, theirs)| ours + theirs);
    }

    /// Refuses a whole table whose values look like ranks.
    pub(crate) fn check(self, table: &str) -> Result<Option<Notice>, Error> {
        match self.0 {
            None | Some(0) => Ok(None),
            Some(CONVINCING_ROWS..) => Err(Error::MaybeRanks.within(table)),
            Some(_) => Ok(Some(Topic::ColumnKind.notice(format!(
                "{table}: the values may be ranks, but are taken as scores, highest first."
            )))),
        }
    }
}
