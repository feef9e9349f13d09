//! The text of a level of the user's own type.

use std::any::type_name;
use std::fmt::{Debug, Write};

/// Sets `text` to the level that a value is, and says whether it is one: `None` is not.
///
/// The level is the value's `Debug` text, without `Some(..)` around it, and for a string or a
/// character without quotes and escapes. So it is spelled as a table in a file would spell it.
pub fn spell<K: Debug>(value: &K, text: &mut String) -> bool {
    text.clear();
    // Writing to a string fails only if a `Debug` does, and then the text so far is the level.
    let _ = write!(text, "{value:?}");
    // No bound tells `Option<E>` from `E`, and `E` may have a variant `None` of its own.
    let option = type_name::<Option<()>>().trim_end_matches("()>");
    let mut name = type_name::<K>().trim_start_matches('&');
    while let Some(inner) = name.strip_prefix(option) {
        if !text.starts_with("Some(") {
            return false;
        }
        text.pop();
        text.drain(.."Some(".len());
        name = inner.trim_start_matches('&');
    }
    let quoted = ['"', '\''].iter().find_map(|&q| text.strip_prefix(q)?.strip_suffix(q));
    if let Some(plain) = quoted.and_then(unescape) {
        *text = plain;
    }
    true
}

/// Undoes the escapes of a string's `Debug`.
fn unescape(escaped: &str) -> Option<String> {
    let (mut plain, mut rest) = (String::with_capacity(escaped.len()), escaped.chars());
    while let Some(c) = rest.next() {
        plain.push(match (c, if c == '\\' { rest.next() } else { None }) {
            (_, Some('n')) => '\n',
            (_, Some('r')) => '\r',
            (_, Some('t')) => '\t',
            (_, Some('0')) => '\0',
            (_, Some('u')) => {
                let (digits, after) = rest.as_str().strip_prefix('{')?.split_once('}')?;
                rest = after.chars();
                char::from_u32(u32::from_str_radix(digits, 16).ok()?)?
            }
            (_, Some(c)) | (c, None) => c,
        });
    }
    Some(plain)
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    fn level(value: impl Debug) -> Option<String> {
        let mut text = String::from("left over");
        spell(&value, &mut text).then_some(text)
    }

    #[test]
    fn only_the_none_of_an_option_is_missing() {
        #[derive(Debug)]
        enum Cover {
            None,
        }
        assert_eq!(level(None::<Cover>), None);
        assert_eq!(level(Some(&None::<u8>)), None);
        for found in [level(Cover::None), level(Some(Cover::None)), level(Some("None"))] {
            assert_eq!(found.as_deref(), Some("None"));
        }
    }

    #[test]
    fn values_are_spelled_as_a_file_would() {
        let found = [level(-7), level(Some(true)), level('\''), level(""), level((1, 2))];
        assert_eq!(found.map(Option::unwrap), ["-7", "true", "'", "", "(1, 2)"]);
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..Default::default() })]

        #[test]
        fn any_string_is_its_own_level(chars: Vec<char>) {
            let text = String::from_iter(chars);
            prop_assert_eq!(level(Some(&text)), Some(text));
        }
    }
}
