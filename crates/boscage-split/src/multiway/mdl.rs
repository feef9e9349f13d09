//! Cutting a number into intervals by Fayyad and Irani's minimum description length rule (1993).
//!
//! The cut that leaves the least entropy is made if it saves more bits than it takes to describe,
//! and then each side is cut in the same way. The evidence is the number of distinct rows: weights
//! and a bootstrap's repeats set only the shares of the classes.

use std::ops::Range;

use boscage_cpu::Lazy;

use super::cells::{Cell, Size, by_code};
use crate::LeafLimits;

/// Working space for cutting.
#[derive(Debug, Default)]
pub(super) struct Mdl {
    /// The cells, with each run of values of one class merged under its highest code. The best cut
    /// never lies inside such a run.
    cells: Vec<Cell>,
    /// For each place in the range being searched, the bits and the size of all that follows.
    rights: Vec<(f64, Size)>,
    waiting: Vec<Range<usize>>,
    side: Side,
}

impl Mdl {
    /// Sets `cuts` to the last code of each interval but the final one. No cell is missing.
    pub(super) fn cut(
        &mut self,
        cells: &[Cell],
        n_classes: usize,
        limits: LeafLimits,
        cuts: &mut Vec<u32>,
    ) {
        self.merge_runs(cells);
        self.side.classes.resize(self.side.classes.len().max(n_classes), Class::default());
        self.waiting.push(0..self.cells.len());
        cuts.clear();
        while let Some(range) = self.waiting.pop() {
            let best = self.best_cut(range.clone(), limits);
            if let Some(at) = best.filter(|&at| self.pays(range.clone(), at)) {
                cuts.push(self.cells[at - 1].code);
                self.waiting.extend([range.start..at, at..range.end]);
            }
        }
        cuts.sort_unstable();
    }

    fn merge_runs(&mut self, cells: &[Cell]) {
        self.cells.clear();
        let mut last_is_pure = false;
        for value in by_code(cells) {
            match (self.cells.last_mut(), value) {
                (Some(last), [only]) if last_is_pure && last.class == only.class => {
                    last.code = only.code;
                    last.size += only.size;
                }
                _ => self.cells.extend_from_slice(value),
            }
            last_is_pure = value.len() == 1;
        }
    }

    /// Where the right side of the allowed cut with the least entropy starts; of several, the first.
    fn best_cut(&mut self, range: Range<usize>, limits: LeafLimits) -> Option<usize> {
        /// Cuts that differ by less than this share of the weight differ only in rounding.
        const TIE: f64 = 1e-11;
        let (cells, side) = (&self.cells[range.clone()], &mut self.side);
        if cells.first()?.code == cells.last()?.code {
            return None;
        }
        self.rights.clear();
        self.rights.extend(cells.iter().rev().map(|cell| {
            side.add(cell);
            (side.bits(), side.size)
        }));
        let margin = TIE * side.size.weight;
        side.clear(cells);
        let (mut best, mut least) = (None, f64::INFINITY);
        for (at, &(right_bits, right)) in self.rights.iter().rev().enumerate().skip(1) {
            side.add(&cells[at - 1]);
            if cells[at - 1].code != cells[at].code
                && side.size.meets(limits)
                && right.meets(limits)
            {
                let bits = side.bits() + right_bits;
                if bits < least - margin {
                    (best, least) = (Some(range.start + at), bits);
                }
            }
        }
        side.clear(cells);
        best
    }

    /// Whether cutting a range before `at` saves more bits than it costs.
    fn pays(&mut self, range: Range<usize>, at: usize) -> bool {
        let [whole, left, right] = [range.clone(), range.start..at, at..range.end]
            .map(|range| self.side.measure(&self.cells[range]));
        let n_rows = f64::from(whole.size.n_rows);
        let gain = (whole.bits - left.bits - right.bits) / whole.size.weight;
        // log2(3^k - 2), in a form that many classes cannot overflow.
        let class_sets = whole.n_classes * LOG2_3
            + libm::log2(1.0 - 2.0 * libm::exp2(-whole.n_classes * LOG2_3));
        let codes = left.code_book() + right.code_book() - whole.code_book();
        n_rows * gain > libm::log2(n_rows - 1.0) + class_sets + codes
    }
}

const LOG2_3: f64 = 1.584_962_500_721_156;

/// One side of a cut, which grows a cell at a time at a cost that does not depend on the classes.
#[derive(Debug, Default)]
struct Side {
    classes: Vec<Class>,
    size: Size,
    n_classes: u32,
    /// The sum of the classes' terms.
    terms: f64,
}

#[derive(Clone, Copy, Debug, Default)]
struct Class {
    weight: f64,
    /// `x_log_x` of the weight.
    term: f64,
}

struct Measure {
    size: Size,
    n_classes: f64,
    bits: f64,
}

impl Side {
    #[inline]
    fn add(&mut self, cell: &Cell) {
        let class = &mut self.classes[cell.class as usize];
        self.n_classes += u32::from(class.weight == 0.0);
        class.weight += cell.size.weight;
        let term = x_log_x(class.weight);
        self.terms += term - std::mem::replace(&mut class.term, term);
        self.size += cell.size;
    }

    /// The entropy times the weight.
    #[inline]
    fn bits(&self) -> f64 {
        x_log_x(self.size.weight) - self.terms
    }

    /// Empties a side that holds only some of `cells`.
    fn clear(&mut self, cells: &[Cell]) {
        cells.iter().for_each(|cell| self.classes[cell.class as usize] = Class::default());
        (self.size, self.n_classes, self.terms) = Default::default();
    }

    fn measure(&mut self, cells: &[Cell]) -> Measure {
        cells.iter().for_each(|cell| self.add(cell));
        let measure =
            Measure { size: self.size, n_classes: self.n_classes.into(), bits: self.bits() };
        self.clear(cells);
        measure
    }
}

impl Measure {
    /// The bits of a code for each class.
    fn code_book(&self) -> f64 {
        self.n_classes * self.bits / self.size.weight
    }
}

/// Most weights are small whole numbers, and logarithms would take most of the time.
#[inline]
fn x_log_x(x: f64) -> f64 {
    fn work_out(x: f64) -> f64 {
        if x > 0.0 { x * libm::log2(x) } else { 0.0 }
    }
    static OF_WHOLE: Lazy<Vec<f64>> = Lazy::new(|| (0..4096).map(|x| work_out(x.into())).collect());
    let whole = x as u32;
    match OF_WHOLE.get(whole as usize) {
        Some(&known) if f64::from(whole) == x => known,
        _ => work_out(x),
    }
}
