//! Why a command stops, in the user's terms.

use std::io;
use std::path::Path;

use boscage_io::{Places, Source};

use crate::terminal;

pub(crate) type Result<T = (), E = Failure> = std::result::Result<T, E>;

#[derive(Debug)]
pub(crate) enum Failure {
    /// The command line is wrong.
    Usage(String),
    /// The work could not be done.
    Failed(String),
    /// Whoever read the output has had enough.
    ClosedPipe,
}

impl Failure {
    /// Tells the user, and returns the exit status.
    pub(crate) fn tell(self) -> u8 {
        let (message, status) = match self {
            Self::ClosedPipe => return 0,
            Self::Failed(message) => (message, 1),
            Self::Usage(message) => (message, 2),
        };
        terminal::error(&message);
        status
    }

    /// A failed write to a file, or else to standard output.
    pub(crate) fn writing(path: Option<&Path>, cause: io::Error) -> Self {
        let path = path.unwrap_or("standard output".as_ref()).into();
        boscage::Error::Io { action: "write", path, cause }.into()
    }

    /// An error about a table, with the file's name, and its line where the library counts rows.
    pub(crate) fn in_file(error: boscage::Error, source: &Source, places: &Places) -> Self {
        let message = match error.row() {
            Some(row) => {
                error.to_string().replacen(&format!("row {row}"), &places.of(row).to_string(), 1)
            }
            None if matches!(error, boscage::Error::Data(_) | boscage::Error::Target { .. }) => {
                error.to_string()
            }
            None => return error.into(),
        };
        Self::Failed(format!("{}: {message}", source.name()))
    }
}

impl From<boscage::Error> for Failure {
    fn from(error: boscage::Error) -> Self {
        match error {
            boscage::Error::Io { cause, .. } if cause.kind() == io::ErrorKind::BrokenPipe => {
                Self::ClosedPipe
            }
            boscage::Error::Setting(boscage::split::Error::Setting { name, value, expected }) => {
                Self::Usage(format!("{} is {value}; expected {expected}", option(name)))
            }
            boscage::Error::OutOfMemory(memory) => Self::Failed(memory.message(option)),
            other => Self::Failed(other.to_string()),
        }
    }
}

/// The option for one of the library's settings.
fn option(setting: &str) -> String {
    format!("--{}", setting.trim_start_matches("n_").replace('_', "-"))
}

impl From<boscage_io::Error> for Failure {
    fn from(error: boscage_io::Error) -> Self {
        Self::Failed(error.to_string())
    }
}
