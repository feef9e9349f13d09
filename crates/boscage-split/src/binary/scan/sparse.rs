//! Finding which entries of a sparse column are in a node.

/// The position of each row in the node that it was last in.
#[derive(Debug, Default)]
pub(super) struct Positions {
    /// With the stamp of that node, so that none needs clearing.
    of_row: Vec<(u32, u32)>,
    stamp: u32,
    are_current: bool,
}

impl Positions {
    /// Call this on moving to another node.
    #[inline]
    pub(super) fn forget(&mut self) {
        self.are_current = false;
    }

    /// Calls `visit(position, entry)` for each of `rows` that is among the `stored`, by walking the
    /// shorter of the two lists.
    #[inline]
    pub(super) fn visit(
        &mut self,
        rows: &[u32],
        stored: &[u32],
        mut visit: impl FnMut(usize, usize),
    ) {
        /// About what a binary search costs, in steps of the other loop.
        const SEARCH: usize = 16;
        if rows.len() * SEARCH < stored.len() {
            for (position, row) in rows.iter().enumerate() {
                if let Ok(entry) = stored.binary_search(row) {
                    visit(position, entry);
                }
            }
            return;
        }
        self.update(rows);
        for (entry, &row) in stored.iter().enumerate() {
            if let Some(&(stamp, position)) = self.of_row.get(row as usize)
                && stamp == self.stamp
            {
                visit(position as usize, entry);
            }
        }
    }

    #[inline]
    fn update(&mut self, rows: &[u32]) {
        if std::mem::replace(&mut self.are_current, true) {
            return;
        }
        // After the last stamp, no earlier one may be left to match.
        self.stamp = self.stamp.checked_add(1).unwrap_or_else(|| {
            self.of_row.clear();
            1
        });
        for (&row, position) in rows.iter().zip(0..) {
            if self.of_row.len() <= row as usize {
                self.of_row.resize(row as usize + 1, (0, 0));
            }
            self.of_row[row as usize] = (self.stamp, position);
        }
    }
}
