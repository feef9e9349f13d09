//! Finding which entries of a sparse column are in a node.

use boscage_data::SparseLayout;

/// The position of each row in the node that it was last in.
#[derive(Debug, Default)]
pub(super) struct Positions {
    of_row: Vec<u32>,
    are_current: bool,
}

impl Positions {
    /// Call this on moving to another node.
    #[inline]
    pub(super) fn forget(&mut self) {
        self.are_current = false;
    }

    /// Calls `visit(position, entry)` for each of `rows` that the column stores, by walking the
    /// shorter of the two lists.
    #[inline]
    pub(super) fn visit(
        &mut self,
        rows: &[u32],
        layout: &SparseLayout,
        mut visit: impl FnMut(usize, usize),
    ) {
        /// About what a binary search costs, in steps of the other loop.
        const SEARCH: usize = 16;
        if rows.len() * SEARCH < layout.rows.len() {
            for (position, row) in rows.iter().enumerate() {
                if let Ok(entry) = layout.rows.binary_search(row) {
                    visit(position, entry);
                }
            }
            return;
        }
        self.update(rows);
        for (entry, &row) in layout.rows.iter().enumerate() {
            // A position left over from another node fails this test, so none needs clearing.
            let position = self.of_row.get(row as usize).map_or(0, |&position| position as usize);
            if rows[position.min(rows.len() - 1)] == row {
                visit(position, entry);
            }
        }
    }

    #[inline]
    fn update(&mut self, rows: &[u32]) {
        if std::mem::replace(&mut self.are_current, true) {
            return;
        }
        let n_rows = rows.iter().max().map_or(0, |&last| last as usize + 1);
        self.of_row.resize(self.of_row.len().max(n_rows), 0);
        rows.iter().zip(0..).for_each(|(&row, position)| self.of_row[row as usize] = position);
    }
}
