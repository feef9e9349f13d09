//! Small, awkward data for the conformance kits of the other crates.

use crate::{Categories, Column, Dataset, Table, Target};

const N_ROWS: u64 = 240;

/// 240 rows of numbers, categories and booleans, with ties, missing values and a constant column.
pub fn table() -> Table<'static> {
    let numbers = |value: fn(u64) -> f64| Column::from(Vec::from_iter((0..N_ROWS).map(value)));
    let levels = |salt, n_levels: u64| {
        let keys = (0..N_ROWS).map(|row| draw(row, salt, n_levels + 1).checked_sub(1));
        Categories::from_keys(keys, |level| format!("level {level}")).into()
    };
    let flags = (0..N_ROWS).map(|row| [None, Some(false), Some(true)][draw(row, 6, 3) as usize]);
    let columns = [
        ("smooth", numbers(|row| draw(row, 1, 10_000) as f64 / 1000.0)),
        ("stepped", numbers(|row| draw(row, 2, 5) as f64)),
        ("gappy", numbers(|row| if row % 7 == 0 { f64::NAN } else { draw(row, 3, 60) as f64 })),
        ("few", levels(4, 3)),
        ("many", levels(5, 40)),
        ("flag", Column::Boolean(flags.collect())),
        ("constant", numbers(|_| 1.0)),
    ];
    Table::from_columns(columns).expect("the columns have one length")
}

/// The [`table`] with classes that follow some of its columns, though not exactly.
pub fn classes(n_classes: u32) -> Dataset {
    let class = |row| (signal(row) / 4.0) as u32 % n_classes;
    with_target(Target::classes(Vec::from_iter((0..N_ROWS).map(class))))
}

/// The [`table`] with positive numbers that follow some of its columns, though not exactly.
pub fn values() -> Dataset {
    with_target(Target::values(Vec::from_iter((0..N_ROWS).map(signal))))
}

/// The same data with uneven weights, which are 0 for every third row.
pub fn weighted(data: &Dataset) -> Dataset {
    let weight = |row| if row % 3 == 2 { 0.0 } else { 0.3 + draw(row, 8, 1000) as f64 / 317.0 };
    let weights = (0..data.n_rows() as u64).map(weight).collect();
    data.clone().with_weights(weights).expect("the first weight is above 0")
}

fn with_target(target: Target) -> Dataset {
    Dataset::new(&table(), target).expect("the target suits the table")
}

fn signal(row: u64) -> f64 {
    let noise = draw(row, 7, 100) as f64 / 50.0;
    0.1 + draw(row, 1, 10_000) as f64 / 1000.0 + draw(row, 4, 4) as f64 + noise
}

/// A fixed, random-looking number below `n`.
fn draw(row: u64, salt: u64, n: u64) -> u64 {
    let mix = |bits: u64| (bits ^ bits >> 31).wrapping_mul(0x9e37_79b9_7f4a_7c15);
    (mix(mix(row << 8 | salt)) >> 32) % n
}
