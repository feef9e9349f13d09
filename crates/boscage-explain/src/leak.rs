//! Columns that give the target away.

use std::collections::HashSet;

use boscage_data::{CodedColumn, Dataset, Target};
use boscage_sample::Rng;

/// Enough to hold some rows of a class that one row in thousands has.
const MOST_ROWS: usize = 100_000;

/// With fewer pairs than this that differ by chance, agreement may be luck.
const FEWEST_PAIRS: usize = 20;

/// Those of some `columns` that alone predict an output of some `rows` almost perfectly.
///
/// Each row is compared with another that has the same value, or failing that the next lower number.
/// A column is named if such pairs differ in class a twentieth as often as random pairs do, or in
/// number by a seventh as much, which is an R² of about 0.98. No row is compared with itself or with
/// one of its group, so an id earns nothing by being unique.
/// Of duplicate rows, give one.
pub fn likely_leaks(data: &Dataset, mut rows: Vec<usize>, columns: &[usize]) -> Vec<usize> {
    let n_drawn = Rng::new(0).choose(&mut rows, MOST_ROWS).len();
    rows.truncate(n_drawn);
    if let Some(groups) = data.groups() {
        let mut seen = HashSet::new();
        rows.retain(|&row| seen.insert(groups[row]));
    }
    let mut leaks: Vec<usize> = match data.target() {
        Target::Classes(outputs) => Vec::from_iter(outputs.iter().flat_map(|labels| {
            let differ = |a: usize, b: usize| (labels.classes[a] != labels.classes[b]).into();
            leaks_of_output(data, columns, &rows, differ, 1.0 / 20.0)
        })),
        Target::Values(outputs) => Vec::from_iter(outputs.iter().flat_map(|values| {
            let distance = |a: usize, b: usize| (values[a] - values[b]).abs();
            leaks_of_output(data, columns, &rows, distance, 1.0 / 7.0)
        })),
    };
    leaks.sort_unstable();
    leaks.dedup();
    leaks
}

/// For `rows` in a random order, and the `gap` between two rows' targets.
fn leaks_of_output(
    data: &Dataset,
    columns: &[usize],
    rows: &[usize],
    gap: impl Fn(usize, usize) -> f64,
    share_of_chance: f64,
) -> Vec<usize> {
    let gaps = rows.windows(2).map(|pair| gap(pair[0], pair[1]));
    let (total, n_apart) =
        gaps.fold((0.0, 0), |(sum, n), gap| (sum + gap, n + usize::from(gap > 0.0)));
    if n_apart < FEWEST_PAIRS {
        return Vec::new();
    }
    let (schema, chance) = (data.schema(), total / (rows.len() - 1) as f64);
    let parts = schema.n_columns()..schema.n_features();
    let parts = parts.filter(|&part| columns.contains(&schema.column_of(part)));
    let gives_away = |&feature: &usize| {
        neighbours_agree(&data.columns()[feature], rows, &gap, chance, share_of_chance * chance)
    };
    let features = columns.iter().copied().chain(parts);
    features.filter(gives_away).map(|feature| schema.column_of(feature)).collect()
}

/// Whether the mean gap between neighbours is at most `allowed`. A row without any has `chance`.
fn neighbours_agree(
    column: &CodedColumn,
    rows: &[usize],
    gap: impl Fn(usize, usize) -> f64,
    chance: f64,
    allowed: f64,
) -> bool {
    // For each code, its last row so far and whether that is its only one.
    let mut last = vec![None::<(u32, bool)>; column.n_levels() as usize + 1];
    let (mut total, mut n_pairs) = (0.0, 0);
    for &row in rows {
        let last = &mut last[column.code(row) as usize];
        if let Some((before, _)) = *last {
            (total, n_pairs) = (total + gap(before as usize, row), n_pairs + 1);
            if total > allowed * rows.len() as f64 {
                return false;
            }
        }
        *last = Some((row as u32, last.is_none()));
    }
    // Levels that occur once have only that in common, so they are paired in the rows' random order.
    let is_single =
        |code: u32| code > 0 && last[code as usize].is_some_and(|(_, is_alone)| is_alone);
    let in_order: Vec<(u32, bool)> = match column.is_categorical() {
        true => rows
            .iter()
            .filter(|&&row| is_single(column.code(row)))
            .map(|&row| (row as u32, true))
            .collect(),
        false => last[1..].iter().copied().flatten().collect(),
    };
    let mut before = None;
    for (row, is_alone) in in_order {
        let before = before.replace(row as usize);
        if is_alone {
            total += before.map_or(chance, |before| gap(before, row as usize));
            n_pairs += 1;
        }
    }
    total <= allowed * f64::from(n_pairs)
}
