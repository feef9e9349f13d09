//! Why a learner, or one of its parts, cannot be set up.

/// A setting that is out of range, or that does not suit the data.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
#[non_exhaustive]
#[expect(missing_docs, reason = "each message explains its variant and fields")]
pub enum SettingError {
    #[error("{name} is {value}; expected {expected}")]
    Setting { name: &'static str, value: String, expected: String },
    #[error("{part} needs {needs}")]
    Needs { part: &'static str, needs: String },
}

impl SettingError {
    /// The setting `name` has a value that is not what is `expected`.
    pub fn setting(name: &'static str, value: impl ToString, expected: impl Into<String>) -> Self {
        Self::Setting { name, value: value.to_string(), expected: expected.into() }
    }

    /// `part` does not suit the data.
    pub fn needs(part: &'static str, needs: impl Into<String>) -> Self {
        Self::Needs { part, needs: needs.into() }
    }
}
