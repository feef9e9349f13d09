//! Counting a node's rows by value and class.

use std::ops::AddAssign;

use boscage_data::CodedColumn;
use boscage_sample::Bag;

use crate::LeafLimits;

/// How many rows, and what they weigh.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(super) struct Size {
    pub(super) n_rows: u32,
    pub(super) weight: f64,
}

impl Size {
    pub(super) fn of(cells: &[Cell]) -> Self {
        let mut size = Self::default();
        cells.iter().for_each(|cell| size += cell.size);
        size
    }

    pub(super) fn meets(self, limits: LeafLimits) -> bool {
        limits.allow(self.n_rows as usize, self.weight)
    }
}

impl AddAssign for Size {
    #[inline]
    fn add_assign(&mut self, other: Self) {
        self.n_rows += other.n_rows;
        self.weight += other.weight;
    }
}

/// The rows of a node that have one code of a feature, and one class.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) struct Cell {
    pub(super) code: u32,
    /// Numbered among the classes that the node has.
    pub(super) class: u32,
    pub(super) size: Size,
}

/// The cells of each code in turn.
pub(super) fn by_code(cells: &[Cell]) -> impl Iterator<Item = &[Cell]> {
    cells.chunk_by(|a, b| a.code == b.code)
}

/// Counts one node, feature after feature.
#[derive(Debug, Default)]
pub(super) struct Counter {
    entries: Vec<Entry>,
    pub(super) n_classes: usize,
    /// A size for each code and class. It is all zero between uses.
    table: Vec<Size>,
    keys: Vec<u64>,
    cells: Vec<Cell>,
}

#[derive(Clone, Copy, Debug)]
struct Entry {
    row: u32,
    class: u32,
    weight: f64,
}

impl Counter {
    /// Reading back a table of this many cells for each row takes as long as sorting the rows.
    const CELLS_PER_ROW: usize = 8;

    /// Starts on a node whose `rows` come class by class.
    pub(super) fn load(&mut self, rows: &[u32], classes: &[u32], bag: &Bag) {
        self.entries.clear();
        self.n_classes = 0;
        for rows in rows.chunk_by(|&a, &b| classes[a as usize] == classes[b as usize]) {
            let class = self.n_classes as u32;
            let entry = |&row: &u32| Entry { row, class, weight: bag.weight(row as usize) };
            self.entries.extend(rows.iter().map(entry));
            self.n_classes += 1;
        }
    }

    /// The cells that have rows, by rising code and then class.
    pub(super) fn count(&mut self, column: &CodedColumn) -> &[Cell] {
        self.cells.clear();
        let n_cells = (column.n_levels() as usize + 1).saturating_mul(self.n_classes);
        if n_cells <= Self::CELLS_PER_ROW * self.entries.len() {
            self.count_in_table(column, n_cells);
        } else {
            self.count_by_sorting(column);
        }
        &self.cells
    }

    fn count_in_table(&mut self, column: &CodedColumn, n_cells: usize) {
        if self.table.len() < n_cells {
            self.table.resize(n_cells, Size::default());
        }
        let (table, n_classes) = (&mut self.table[..n_cells], self.n_classes);
        for &Entry { row, class, weight } in &self.entries {
            let code = column.code(row as usize) as usize;
            table[code * n_classes + class as usize] += Size { n_rows: 1, weight };
        }
        for (sizes, code) in table.chunks_exact_mut(n_classes).zip(0..) {
            for (size, class) in sizes.iter_mut().zip(0..).filter(|(size, _)| size.n_rows > 0) {
                self.cells.push(Cell { code, class, size: std::mem::take(size) });
            }
        }
    }

    fn count_by_sorting(&mut self, column: &CodedColumn) {
        let key =
            |(entry, at): (&Entry, u64)| u64::from(column.code(entry.row as usize)) << 32 | at;
        self.keys.clear();
        self.keys.extend(self.entries.iter().zip(0..).map(key));
        self.keys.sort_unstable();
        for &key in &self.keys {
            let Entry { class, weight, .. } = self.entries[key as u32 as usize];
            let (code, size) = ((key >> 32) as u32, Size { n_rows: 1, weight });
            match self.cells.last_mut() {
                Some(last) if (last.code, last.class) == (code, class) => last.size += size,
                _ => self.cells.push(Cell { code, class, size }),
            }
        }
    }
}
