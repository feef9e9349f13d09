//! Which of two classes is the positive one.

use boscage_data::Lookup;
use boscage_data::words::boolean;

use crate::Error;

/// A class with less than this share of the rows is taken for the one that is looked for.
const RARE: f64 = 0.25;

/// The class that precision, recall and the areas score by default; `None` unless there are two.
///
/// It is the label that spells 1 or true; or else a class with under a quarter of the `weights`,
/// which are each label's rows or share; or else the later one.
///
/// ```
/// use boscage_metric::positive_class;
///
/// assert_eq!(positive_class(&["0", "1"], &[5.0, 95.0]), Some(1));
/// assert_eq!(positive_class(&["bad", "good"], &[5.0, 95.0]), Some(0));
/// assert_eq!(positive_class(&["bad", "good"], &[30.0, 70.0]), Some(1));
/// ```
pub fn positive_class(labels: &[impl AsRef<str>], weights: &[f64]) -> Option<u32> {
    let [first, second] = labels else { return None };
    let labels = [first.as_ref(), second.as_ref()];
    // Beside anything but a false, `T` or `Y` is just a letter.
    let is_true = |class: usize| {
        let is_letter =
            matches!(labels[class].trim().as_bytes(), [only] if only.is_ascii_alphabetic());
        label_number(labels[class]) == Some(1.0)
            && (!is_letter || label_number(labels[1 - class]) == Some(0.0))
    };
    let is_first_rare = matches!(weights, [own, other] if *own < RARE * (own + other));
    Some(match [0, 1].map(is_true) {
        [true, false] => 0,
        [false, true] => 1,
        _ => u32::from(!is_first_rare),
    })
}

/// The class of the label that a user asked for: the exact match, or else the one in another letter
/// case, or else the one that spells the same number, as `1.0` and `yes` do.
pub fn find_label(labels: &[impl AsRef<str>], wanted: &str) -> Result<u32, Error> {
    let texts = || labels.iter().map(AsRef::as_ref);
    let same_number = || {
        let number = label_number(wanted)?;
        texts().position(|label| label_number(label) == Some(number))
    };
    match Lookup::new(labels).find(wanted).or_else(same_number) {
        Some(class) => Ok(class as u32),
        None => Err(Error::UnknownLabel {
            label: wanted.into(),
            known: texts().take(20).collect::<Vec<_>>().join("`, `"),
        }),
    }
}

/// The finite number that a label spells, where any spelling of true is 1 and of false 0.
pub fn label_number(label: &str) -> Option<f64> {
    let label = label.trim();
    match boolean(label) {
        Some((truth, _)) => Some(truth.into()),
        None => label.parse::<f64>().ok().filter(|number| number.is_finite()).map(|x| x + 0.0),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn one_or_true_comes_first_then_a_rare_class_then_the_later() {
        for (labels, first_share, expected) in [
            (["-1", "1"], 0.05, 1),
            (["1.0", "2"], 0.95, 0),
            (["No", "Yes"], 0.05, 1),
            (["TRUE", "false"], 0.95, 0),
            (["N", "Y"], 0.05, 1),
            (["X", "Y"], 0.05, 0),
            (["bad", "good"], 0.24, 0),
            (["bad", "good"], 0.25, 1),
            (["fine", "fraud"], 0.95, 1),
        ] {
            let found = positive_class(&labels, &[first_share, 1.0 - first_share]);
            assert_eq!(found, Some(expected), "{labels:?}");
        }
        assert_eq!(positive_class(&["0", "1", "2"], &[1.0; 3]), None);
    }

    #[test]
    fn a_label_is_found_by_its_text_or_its_number() {
        assert_eq!(find_label(&["bad", "good"], "Good"), Ok(1));
        assert_eq!(find_label(&["false", "true"], "no"), Ok(0));
        assert_eq!(find_label(&["0", "1"], "1.0"), Ok(1));
        assert!(find_label(&["bad", "good"], "ugly").unwrap_err().to_string().contains("`bad`"));
    }
}
