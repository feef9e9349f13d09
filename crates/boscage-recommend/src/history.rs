//! What a user has had: in training, and since.

use std::borrow::Cow;

use crate::sparse::Cell;

/// One user, as the simple models see them.
#[derive(Clone, Debug)]
pub(crate) struct Visitor<'a> {
    /// Their number, or [`NEW`](crate::ids::NEW).
    pub(crate) user: u32,
    /// The items that they have had since training, each with its time or NaN, the latest last.
    pub(crate) fresh: &'a [(u32, f64)],
}

impl Visitor<'_> {
    pub(crate) fn known(user: u32) -> Self {
        Self { user, fresh: &[] }
    }

    /// Their `stored` cells, and for each fresh item the `value` of its place and time. An item that
    /// comes again keeps its lowest value.
    pub(crate) fn added_to<'c>(
        &self,
        stored: &'c [Cell],
        value: impl Fn(usize, f64) -> f32,
    ) -> Cow<'c, [Cell]> {
        if self.fresh.is_empty() {
            return stored.into();
        }
        let fresh =
            self.fresh.iter().enumerate().map(|(place, &(item, time))| (item, value(place, time)));
        let mut cells = Vec::from_iter(stored.iter().copied().chain(fresh));
        cells.sort_by(|a, b| a.0.cmp(&b.0).then(a.1.total_cmp(&b.1)));
        cells.dedup_by_key(|cell| cell.0);
        cells.into()
    }
}
