//! A column as texts, most of which it holds only once.

use std::borrow::Cow;

use boscage_data::{Categories, Interner, TextList};
use foldhash::{HashMap, HashMapExt};

use super::numbers::{Example, Numbers};
use crate::options::ReadOptions;

const MISSING: u32 = Categories::MISSING;

/// What the source says of its texts.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) enum TextKind {
    /// Nothing, so they may spell numbers or dates.
    #[default]
    Cells,
    /// They are the levels of a category.
    Levels,
    /// They are the levels of a category, in rising order.
    Ordered,
}

/// Texts in order of appearance, and which one each row has; a null has none.
#[derive(Clone, Default)]
pub(crate) struct Texts {
    pub(crate) levels: TextList,
    pub(crate) codes: Vec<u32>,
    pub(crate) kind: TextKind,
    /// The rows that are typed as numbers, in order. Their text serves only as a level.
    pub(crate) typed: Vec<(usize, f64)>,
    /// Whether a text may be among the levels twice.
    may_repeat: bool,
    interner: Option<Interner>,
}

impl Texts {
    pub(crate) fn new(levels: TextList, codes: Vec<u32>) -> Self {
        Self { levels, codes, may_repeat: true, ..Self::default() }
    }

    /// The levels that some row has; all of them, if they are ordered.
    pub(crate) fn of(categories: &Categories, kind: TextKind) -> Self {
        let mut levels = TextList::default();
        if kind == TextKind::Ordered {
            let (all, codes) = categories.as_given();
            let known = |&code: &u32| if (code as usize) < all.len() { code } else { MISSING };
            return Self { kind, ..Self::new(all.clone(), codes.iter().map(known).collect()) };
        }
        let codes = categories.map_rows(MISSING, |text| levels.push(text));
        Self { kind, ..Self::new(levels, codes) }
    }

    /// Collects cells, each distinct one as `spell` gives it.
    pub(crate) fn collect<'a>(
        cells: impl ExactSizeIterator<Item = Option<&'a [u8]>>,
        spell: impl Fn(&str) -> &str,
    ) -> Self {
        // After so many cells that nearly all differ, the rest are not looked up.
        let trial = (cells.len() / 256).clamp(256, 1 << 15);
        /// A longer cell may be one text that many rows point to, which must not be copied.
        const LONG: usize = 256;
        let mut levels = TextList::default();
        let mut add = |cell: &[u8]| match str::from_utf8(cell) {
            Ok(text) => levels.push(spell(text)),
            Err(_) => levels.push(spell(&String::from_utf8_lossy(cell))),
        };
        // A short cell packs into an integer, which is quicker to hash and to compare.
        let pack = |cell: &[u8]| cell.iter().fold(1, |key, &byte| key << 8 | u64::from(byte));
        let (mut short, mut others, mut by_address) =
            (HashMap::new(), HashMap::new(), HashMap::new());
        let mut is_unique = cells.len() == 1;
        let code = |(row, cell): (usize, Option<&'a [u8]>)| {
            is_unique |= row == trial && short.len() + others.len() > trial - trial / 64;
            let Some(cell) = cell else { return MISSING };
            match cell.len() {
                LONG.. => *by_address
                    .entry(std::ptr::from_ref(cell))
                    .or_insert_with(|| *others.entry(cell).or_insert_with(|| add(cell))),
                _ if is_unique => add(cell),
                ..8 => *short.entry(pack(cell)).or_insert_with(|| add(cell)),
                _ => *others.entry(cell).or_insert_with(|| add(cell)),
            }
        };
        let codes = cells.enumerate().map(code).collect();
        Self::new(levels, codes)
    }

    /// Adds rows. Equal texts are merged, until the column proves to be one of ids.
    pub(crate) fn append(&mut self, more: Self) {
        const TRIAL: usize = 1 << 15;
        let n_rows = self.codes.len();
        if self.levels.is_empty() {
            (self.kind, self.may_repeat, self.interner) = (more.kind, false, Some(<_>::default()));
        } else if self.levels.len() > TRIAL.max(n_rows / 100 * 99) && self.kind == TextKind::Cells {
            self.interner = None;
        }
        self.typed.extend(more.typed.iter().map(|&(row, value)| (n_rows + row, value)));
        let Some(interner) = &mut self.interner else {
            let first = self.levels.len() as u32;
            self.levels.append(&more.levels);
            self.codes.extend(more.codes.iter().map(|code| code.saturating_add(first)));
            self.may_repeat = true;
            return;
        };
        let new = Vec::from_iter(more.levels.iter().map(|t| interner.intern(&mut self.levels, t)));
        self.codes
            .extend(more.codes.iter().map(|&code| *new.get(code as usize).unwrap_or(&MISSING)));
    }

    pub(crate) fn pad(&mut self, n_rows: usize) {
        self.codes.resize(self.codes.len() + n_rows, MISSING);
    }

    /// The same rows, with each level cut down by `cut`.
    pub(crate) fn cut(mut self, cut: impl Fn(&str) -> &str) -> Self {
        if self.levels.iter().any(|level| cut(level).len() < level.len()) {
            self.levels = self.levels.iter().map(cut).collect();
            (self.may_repeat, self.interner) = (true, None);
        }
        self
    }

    /// A row's text, which is empty for a null.
    pub(crate) fn cell(&self, row: usize) -> &str {
        self.levels.get(self.codes[row] as usize).unwrap_or_default()
    }

    /// Reads the cells as numbers. Those that are typed stay as they are.
    pub(crate) fn numbers(&self, options: &ReadOptions, guessing: bool) -> Numbers {
        let mut typed = self.typed.iter().peekable();
        let cells = (0..self.codes.len()).map(|row| match typed.next_if(|typed| typed.0 == row) {
            Some(_) => &[],
            None => self.cell(row).as_bytes(),
        });
        let mut numbers = Numbers::parse(cells, options, guessing);
        let is_kept = |row| !options.missing.iter().any(|marker| marker == self.cell(row));
        for &(row, value) in self.typed.iter().filter(|&&(row, _)| is_kept(row)) {
            numbers.values.get_mut(row).into_iter().for_each(|cell| *cell = value);
        }
        numbers
    }

    /// For each row, the entry of `by_level` for its level.
    pub(crate) fn spread<T: Copy>(&self, by_level: &[T], null: T) -> Vec<T> {
        self.codes.iter().map(|&code| *by_level.get(code as usize).unwrap_or(&null)).collect()
    }

    /// The first row that has a level.
    pub(crate) fn example(&self, level: usize) -> Example {
        let row = self.codes.iter().position(|&code| code as usize == level);
        (row.unwrap_or(0), self.levels[level].into())
    }

    /// The column with each level as `respell` gives it; `None` is missing.
    pub(crate) fn into_categories(
        mut self,
        mut respell: impl FnMut(&str) -> Option<Cow<'_, str>>,
    ) -> Categories {
        // Few levels change, so a new spelling is added and the others stay where they are.
        let (mut added, mut changes) = (TextList::default(), Vec::new());
        for (level, text) in self.levels.iter().enumerate() {
            match respell(text) {
                Some(new) if std::ptr::eq(&*new, text) || new == text => {}
                Some(new) => changes.push((level, self.levels.len() as u32 + added.push(&new))),
                None => changes.push((level, MISSING)),
            }
        }
        if !changes.is_empty() {
            let mut new_codes = Vec::from_iter(0..self.levels.len() as u32);
            changes.iter().for_each(|&(level, code)| new_codes[level] = code);
            self.codes = self.spread(&new_codes, MISSING);
            self.levels.append(&added);
        }
        match self.kind {
            TextKind::Ordered if changes.is_empty() => {
                Categories::from_levels(self.levels, self.codes)
            }
            _ if self.may_repeat || !changes.is_empty() => {
                Categories::from_texts(self.levels, self.codes)
            }
            _ => Categories::from_levels(self.levels, self.codes),
        }
    }

    /// The column as it is spelled: only an empty cell is missing.
    pub(crate) fn into_verbatim(self) -> Categories {
        self.into_categories(|level| (!level.is_empty()).then_some(level.into()))
    }
}
