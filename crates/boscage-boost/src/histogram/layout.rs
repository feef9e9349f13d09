//! Bins row by row, for filling histograms, and where each feature's cells lie in one.

use std::ops::Range;
use std::sync::Arc;

use boscage_cpu::Runner;

use super::LANES;
use crate::bins::{BYTE_BINS, Column, Feature};

/// The features in sections, each small enough for its histogram to stay cached.
#[derive(Debug)]
pub(crate) struct Layout {
    pub(crate) n_rows: usize,
    pub(crate) features: Vec<Arc<Feature>>,
    pub(crate) sections: Vec<Section>,
}

/// A run of features that are counted and searched together.
#[derive(Debug, Default)]
pub(crate) struct Section {
    pub(crate) features: Range<usize>,
    /// One for each feature.
    pub(crate) slots: Vec<Slot>,
    pub(crate) n_cells: usize,
    /// About how many additions a row takes.
    pub(crate) row_cost: usize,
    pub(super) bundles: Vec<Bundle>,
    /// For each row, a byte for each bundle.
    pub(super) bytes: Vec<u8>,
    /// The features that are in no bundle, being sparse or wide.
    pub(super) entries: Option<Entries>,
}

/// The cells of one feature.
///
/// A category has one for each bin. In an ordered feature each also holds all lower bins, so that
/// it is the left side of a threshold; if values are missing, a second run follows without them.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Slot {
    pub(crate) start: usize,
    pub(crate) n_bins: usize,
    pub(crate) is_ordered: bool,
    pub(crate) has_missing: bool,
    /// For a sparse feature, the cell of the rows that have no entry.
    pub(super) usual: Option<usize>,
}

impl Slot {
    pub(crate) fn cells(&self) -> Range<usize> {
        let n_runs = 1 + usize::from(self.is_ordered && self.has_missing);
        self.start..self.start + n_runs * self.n_bins
    }
}

/// Features of few bins that share a byte as its digits, the first highest. One addition counts a
/// row for them all.
#[derive(Debug)]
pub(super) struct Bundle {
    /// Positions among the section's slots.
    pub(super) members: Vec<usize>,
    pub(super) n_codes: usize,
}

/// The cells that each row adds to.
#[derive(Debug)]
pub(super) struct Entries {
    starts: Vec<usize>,
    cells: Vec<u32>,
}

impl Entries {
    #[inline]
    pub(super) fn of(&self, row: usize) -> &[u32] {
        &self.cells[self.starts[row]..self.starts[row + 1]]
    }
}

impl Layout {
    pub(crate) fn new(features: Vec<Arc<Feature>>, n_rows: usize, runner: &Runner) -> Self {
        // Taking a bundle's histogram apart must cost less than its rows save in a typical node.
        let most_codes = (n_rows / 32).clamp(16, BYTE_BINS);
        let mut sections = vec![Section::default()];
        for (at, feature) in features.iter().enumerate() {
            if !sections.last_mut().is_some_and(|section| section.push(feature, most_codes)) {
                let mut section = Section { features: at..at, ..Section::default() };
                section.push(feature, most_codes);
                sections.push(section);
            }
        }
        runner.map(&mut sections, |section| {
            let features = &features[section.features.clone()];
            section.n_cells = section.n_cells.next_multiple_of(LANES);
            section.write_bytes(features, n_rows, runner);
            section.list_entries(features, n_rows);
            let n_entries = section.entries.as_ref().map_or(0, |entries| entries.cells.len());
            section.row_cost = 2 + section.bundles.len() + 2 * n_entries / n_rows;
        });
        Self { n_rows, features, sections }
    }
}

impl Section {
    pub(super) const MOST_BUNDLES: usize = 32;

    /// Takes the next feature, unless the section is full.
    fn push(&mut self, feature: &Feature, most_codes: usize) -> bool {
        let n_bins = feature.n_bins();
        if matches!(feature.column, Column::Bytes(_)) {
            let fits = |bundle: &Bundle| bundle.n_codes * n_bins <= most_codes;
            let at = self.bundles.iter().position(fits).unwrap_or(self.bundles.len());
            if at == Self::MOST_BUNDLES {
                return false;
            } else if at == self.bundles.len() {
                self.bundles.push(Bundle { members: Vec::new(), n_codes: 1 });
            }
            self.bundles[at].members.push(self.slots.len());
            self.bundles[at].n_codes *= n_bins;
        }
        let start = self.n_cells.next_multiple_of(if n_bins >= 2 * LANES { LANES } else { 1 });
        let usual = match feature.column {
            Column::Sparse { usual, .. } => Some(start + usize::from(usual) - feature.first_bin()),
            _ => None,
        };
        let (is_ordered, has_missing) = (feature.is_ordered(), feature.has_missing);
        let slot = Slot { start, n_bins, is_ordered, has_missing, usual };
        (self.n_cells, self.features.end) = (slot.cells().end, self.features.end + 1);
        self.slots.push(slot);
        true
    }

    fn write_bytes(&mut self, features: &[Arc<Feature>], n_rows: usize, runner: &Runner) {
        const ROWS: usize = 1024;
        let (bundles, width) = (&self.bundles, self.bundles.len());
        self.bytes = vec![0; n_rows * width];
        runner.map(self.bytes.chunks_mut(ROWS * width.max(1)).enumerate(), |(job, bytes)| {
            for (at, bundle) in bundles.iter().enumerate() {
                let mut codes = [0u8; ROWS];
                for feature in bundle.members.iter().map(|&member| &features[member]) {
                    let Column::Bytes(bins) = &feature.column else { continue };
                    let (radix, first) = (feature.n_bins() as u8, feature.first_bin() as u8);
                    for (code, &bin) in codes.iter_mut().zip(&bins[job * ROWS..]) {
                        *code = code.wrapping_mul(radix).wrapping_add(bin.wrapping_sub(first));
                    }
                }
                bytes.chunks_exact_mut(width).zip(codes).for_each(|(row, code)| row[at] = code);
            }
        });
    }

    fn list_entries(&mut self, features: &[Arc<Feature>], n_rows: usize) {
        if features.iter().all(|feature| matches!(feature.column, Column::Bytes(_))) {
            return;
        }
        let for_each = |visit: &mut dyn FnMut(usize, u32)| {
            for (feature, slot) in features.iter().zip(&self.slots) {
                let cell = |bin: u32| slot.start as u32 + bin - feature.first_bin() as u32;
                match &feature.column {
                    Column::Bytes(_) => {}
                    Column::Wide(bins) => (0..n_rows).for_each(|row| visit(row, cell(bins[row]))),
                    Column::Sparse { rows, bins, .. } => {
                        let entries = rows.iter().zip(bins);
                        entries.for_each(|(&row, &bin)| visit(row as usize, cell(bin.into())));
                    }
                }
            }
        };
        // Each row's start is kept one place late, so that filling it leaves the next one's.
        let mut starts = vec![0; n_rows + 2];
        for_each(&mut |row, _| starts[row + 2] += 1);
        (1..starts.len()).for_each(|at| starts[at] += starts[at - 1]);
        let mut cells = vec![0; starts[n_rows + 1]];
        for_each(&mut |row, cell| {
            cells[starts[row + 1]] = cell;
            starts[row + 1] += 1;
        });
        self.entries = Some(Entries { starts, cells });
    }
}
