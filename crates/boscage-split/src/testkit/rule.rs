//! The laws of [`Rule`].

use boscage_data::{Dataset, Row, Rows};

use crate::Rule;

/// Checks every law on rows that are made from those of `data`.
pub fn check_rule<R: Rule>(rule: &R, tables: &R::Tables, data: &Dataset) {
    has_a_branch_for_every_row(rule, tables, data);
    reads_only_its_features(rule, tables, data);
    is_sound_and_described(rule, tables, data);
}

/// There are at least two branches, and any row takes one: missing, infinite or of any level.
pub fn has_a_branch_for_every_row<R: Rule>(rule: &R, tables: &R::Tables, data: &Dataset) {
    let n_branches = rule.n_branches();
    assert!(n_branches >= 2, "has_a_branch_for_every_row: there are {n_branches} branches");
    for row in some_rows(data) {
        for row in rule.features().flat_map(|feature| variants(&row, feature, data)) {
            let branch = rule.branch(&row.as_slice(), tables);
            assert!(branch < n_branches, "has_a_branch_for_every_row: {row:?} takes {branch}");
        }
    }
}

/// A feature that the rule does not list never changes the branch.
pub fn reads_only_its_features<R: Rule>(rule: &R, tables: &R::Tables, data: &Dataset) {
    let unlisted = (0..data.n_features()).filter(|&at| rule.features().all(|listed| listed != at));
    for feature in unlisted {
        for row in some_rows(data) {
            let branch = |row: &[f64]| rule.branch(&row, tables);
            let stays = variants(&row, feature, data).all(|other| branch(&other) == branch(&row));
            assert!(stays, "reads_only_its_features: feature {feature} is read");
        }
    }
}

/// A rule that was made for a schema is sound for it, and has words for each branch.
pub fn is_sound_and_described<R: Rule>(rule: &R, tables: &R::Tables, data: &Dataset) {
    assert!(rule.is_sound(data.schema(), tables), "is_sound_and_described: it is not sound");
    for branch in 0..rule.n_branches() {
        let words = rule.describe(branch, data.schema(), tables);
        assert!(!words.is_empty(), "is_sound_and_described: branch {branch} has no words");
    }
}

/// A dozen rows from all over the data.
fn some_rows(data: &Dataset) -> impl Iterator<Item = Vec<f64>> {
    let values = |row| (0..data.n_features()).map(|at| data.row(row).value(at)).collect();
    (0..data.n_rows()).step_by(data.n_rows().div_ceil(12)).map(values)
}

/// A row with each awkward value of one feature in turn.
fn variants(row: &[f64], feature: usize, data: &Dataset) -> impl Iterator<Item = Vec<f64>> {
    let column = &data.columns()[feature];
    let mut values = vec![f64::NAN, row[feature]];
    if column.is_categorical() {
        values.extend((0..column.n_levels()).map(f64::from));
    } else {
        values.extend([f64::NEG_INFINITY, f64::MIN, 0.0, f64::MAX, f64::INFINITY]);
    }
    values.into_iter().map(move |value| [&row[..feature], &[value], &row[feature + 1..]].concat())
}
