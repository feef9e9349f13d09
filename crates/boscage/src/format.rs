//! The version of the model file, and how bytes can fail to be one.

/// The version of the format that is written. Every earlier one is read too.
pub const FORMAT_VERSION: u32 = 3;

/// Why some bytes are not a usable model.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
#[expect(missing_docs, reason = "each message explains its variant and fields")]
pub enum FileError {
    #[error("it is not a boscage model")]
    NotAModel,
    #[error("it has format version {0}, and this boscage reads up to version {FORMAT_VERSION}")]
    Version(u32),
    #[error("it is damaged: it is cut short")]
    CutShort,
    #[error("it is damaged: its checksum does not match")]
    Checksum,
    #[error("it is damaged: its parts do not fit together")]
    Unsound,
    #[error("its section `{name}` cannot be used: {problem}")]
    Section { name: String, problem: String },
    #[error(
        "it holds a model of another kind ({0}); open it with the command or the crate for that kind"
    )]
    Kind(String),
}
