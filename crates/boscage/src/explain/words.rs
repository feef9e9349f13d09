//! The word that stands for a column of text among a row's reasons.

use std::cell::Cell;

use boscage_data::Row;

use crate::model::Model;

/// `has` or `lacks`, and the word without which (or with which) the row's prediction would go least
/// far `towards` where the column took it.
pub(super) fn telling_word(
    model: &Model,
    row: impl Row,
    column: usize,
    towards: impl Fn(&[f64]) -> f64,
) -> (&'static str, String) {
    /// The most absent and present words that are tried, of those that the trees test soonest.
    const MOST_TRIED: [usize; 2] = [3, 10];
    /// Nearly every word is absent, so one that is present says more.
    const ABSENT_COUNTS: f64 = 0.1;
    let schema = model.schema();
    let mut values = Vec::from_iter((0..schema.n_features()).map(|feature| row.value(feature)));
    let soonness = vec![Cell::new(0.0_f64); values.len()];
    for tree in model.forest().trees() {
        let depth = Cell::new(0.0);
        tree.leaf(&|feature| {
            depth.update(|depth| depth + 1.0);
            soonness[feature].update(|sum| sum + 1.0 / depth.get());
            values[feature]
        });
    }
    let is_tested = |&at: &usize| soonness[at].get() > 0.0 && schema.column_of(at) == column;
    let mut tested = Vec::from_iter((schema.first_word()..values.len()).filter(is_tested));
    tested.sort_by(|&a, &b| soonness[b].get().total_cmp(&soonness[a].get()));
    let (reached, mut n_tried, mut best) =
        (towards(&model.predict_row(&values)), [0; 2], (0.0, None));
    for feature in tested {
        let has = values[feature] as usize;
        n_tried[has] += 1;
        if n_tried[has] <= MOST_TRIED[has] {
            values[feature] = 1.0 - has as f64;
            let gain = (reached - towards(&model.predict_row(&values))) * [ABSENT_COUNTS, 1.0][has];
            values[feature] = has as f64;
            if gain > best.0 {
                best = (gain, schema.word(feature).map(|(_, word)| (["lacks", "has"][has], word)));
            }
        }
    }
    let (verb, word) = best.1.unwrap_or(("has", "no single telling word"));
    (verb, word.into())
}
