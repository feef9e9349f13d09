//! Where a table's bytes come from.

use std::fs::File;
use std::io::{self, Cursor, Read, Seek, SeekFrom};
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, PoisonError};
use std::time::SystemTime;

use crate::error::{Error, Problem};
use crate::format::csv::Input;

/// A file, a folder of Parquet parts, standard input, or bytes in memory. Its format is known by
/// its content.
#[derive(Clone, Debug)]
pub struct Source {
    name: String,
    origin: Origin,
}

#[derive(Clone, Debug)]
enum Origin {
    Path(PathBuf),
    /// A file that stays the same one, whatever its path comes to name.
    Open(Arc<Handle>),
    StandardInput,
    Memory(Shared),
}

#[derive(Debug)]
struct Handle {
    file: Mutex<File>,
    version: (u64, Option<SystemTime>),
}

impl Handle {
    fn open(path: &Path) -> io::Result<Self> {
        let file = File::open(path)?;
        Ok(Self { version: version(&file)?, file: file.into() })
    }

    fn with<T>(&self, work: impl FnOnce(&mut File) -> T) -> T {
        work(&mut self.file.lock().unwrap_or_else(PoisonError::into_inner))
    }
}

fn version(file: &File) -> io::Result<(u64, Option<SystemTime>)> {
    file.metadata().map(|found| (found.len(), found.modified().ok()))
}

/// Reads an open file from its start, wherever other readers of it are.
struct Pass(Arc<Handle>, u64);

impl Read for Pass {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let n_read = self
            .0
            .with(|file| file.seek(SeekFrom::Start(self.1)).and_then(|_| file.read(buffer)))?;
        self.1 += n_read as u64;
        Ok(n_read)
    }
}

#[derive(Clone, Debug)]
struct Shared(Arc<Vec<u8>>);

impl AsRef<[u8]> for Shared {
    fn as_ref(&self) -> &[u8] {
        &self.0
    }
}

impl Source {
    /// The file or folder at `path`; `-` is standard input.
    pub fn path(path: impl AsRef<Path>) -> Self {
        match path.as_ref() {
            path if path == "-" => {
                Self { name: "standard input".into(), origin: Origin::StandardInput }
            }
            path => Self { name: path.display().to_string(), origin: Origin::Path(path.into()) },
        }
    }

    /// The content of a file, which messages call `name`.
    pub fn bytes(name: &str, bytes: impl Into<Vec<u8>>) -> Self {
        Self { name: name.into(), origin: Origin::Memory(Shared(Arc::new(bytes.into()))) }
    }

    /// What messages call the source.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// The same content, fit to be read twice: a file is kept open, and a pipe is held in memory.
    pub fn rereadable(&self) -> Result<Self, Error> {
        let origin = match &self.origin {
            Origin::Path(path) if path.is_file() => {
                Handle::open(path).map(|it| Origin::Open(it.into()))
            }
            Origin::Path(path) if path.is_dir() => return Ok(self.clone()),
            Origin::Open(_) | Origin::Memory(_) => return Ok(self.clone()),
            _ => self.input().and_then(read_all).map(|bytes| Origin::Memory(Shared(bytes.into()))),
        };
        Ok(Self { name: self.name.clone(), origin: origin.map_err(|it| self.error(it.into()))? })
    }

    pub(crate) fn error(&self, problem: Problem) -> Error {
        Error { file: self.name.clone(), problem }
    }

    pub(super) fn input(&self) -> io::Result<Input> {
        Ok(match &self.origin {
            Origin::Path(path) => Box::new(File::open(path)?),
            Origin::Open(handle) => Box::new(Pass(handle.clone(), 0)),
            Origin::StandardInput => Box::new(io::stdin()),
            Origin::Memory(bytes) => Box::new(Cursor::new(bytes.clone())),
        })
    }

    /// The source as a file in which a reader can seek, if it is one.
    #[cfg(feature = "parquet")]
    pub(super) fn file(&self) -> Option<io::Result<File>> {
        match &self.origin {
            Origin::Path(path) if path.is_file() => Some(File::open(path)),
            Origin::Open(handle) => Some(handle.with(|file| file.try_clone())),
            _ => None,
        }
    }

    #[cfg(feature = "parquet")]
    pub(super) fn folder(&self) -> Option<&Path> {
        match &self.origin {
            Origin::Path(path) if path.is_dir() => Some(path),
            _ => None,
        }
    }

    /// Whether an open file was written to since it was opened.
    pub(super) fn has_changed(&self) -> bool {
        matches!(&self.origin, Origin::Open(it) if it.with(|file| version(file)).ok() != Some(it.version))
    }
}

pub(super) fn read_all(mut input: impl Read) -> io::Result<Vec<u8>> {
    let mut bytes = Vec::new();
    input.read_to_end(&mut bytes)?;
    Ok(bytes)
}
