//! Where a table comes from, and which format it has.

use std::fs::File;
use std::io::{self, Cursor, Read};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use crate::csv::{self, Chunks};
use crate::error::Result;
use crate::gather::Sheet;
use crate::{Error, Problem, ReadOptions, libsvm};

const GZIP: &[u8] = b"\x1f\x8b";
/// With the byte that begins a page or a footer, since a CSV may have a column `PAR1`.
const PARQUET: &[u8] = b"PAR1\x15";
const ZIP: &[u8] = b"PK\x03\x04";
/// Also older Excel, zstd, xz, bzip2 and PDF.
const NOT_TEXT: [&[u8]; 7] =
    [PARQUET, ZIP, b"\xd0\xcf\x11\xe0", b"\x28\xb5\x2f\xfd", b"\xfd7zXZ", b"BZh91", b"%PDF-"];

pub(crate) type Input = Box<dyn Read + Send>;

/// A file, standard input, or bytes in memory. Its format is known by its content.
#[derive(Clone, Debug)]
pub struct Source {
    name: String,
    origin: Origin,
}

#[derive(Clone, Debug)]
enum Origin {
    Path(PathBuf),
    StandardInput,
    Memory(Shared),
}

#[derive(Clone, Debug)]
struct Shared(Arc<Vec<u8>>);

impl AsRef<[u8]> for Shared {
    fn as_ref(&self) -> &[u8] {
        &self.0
    }
}

impl Source {
    /// The file at `path`; `-` is standard input.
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

    pub(crate) fn error(&self, problem: Problem) -> Error {
        Error { file: self.name.clone(), problem }
    }

    fn input(&self) -> io::Result<Input> {
        Ok(match &self.origin {
            Origin::Path(path) => Box::new(File::open(path)?),
            Origin::StandardInput => Box::new(io::stdin()),
            Origin::Memory(bytes) => Box::new(Cursor::new(bytes.clone())),
        })
    }

    /// The same content, held in memory if it comes through a pipe, so that it can be read twice.
    pub fn rereadable(&self) -> Result<Self, Error> {
        match &self.origin {
            Origin::Memory(_) => Ok(self.clone()),
            Origin::Path(path) if path.is_file() => Ok(self.clone()),
            _ => match self.input().and_then(read_all) {
                Ok(bytes) => Ok(Self::bytes(&self.name, bytes)),
                Err(error) => Err(self.error(error.into())),
            },
        }
    }

    /// Opens the table. `named` are the columns that the caller expects, which mark the header.
    pub(crate) fn open(&self, options: &ReadOptions, named: &[&str]) -> Result<Opened> {
        let (mut magic, mut input) = peek(self.input()?)?;
        let gzipped = magic.starts_with(GZIP);
        if gzipped {
            (magic, input) = peek(Box::new(flate2::read::MultiGzDecoder::new(input)))?;
        }
        #[cfg(feature = "parquet")]
        if magic.starts_with(PARQUET) {
            return Ok(Opened::Sheet(match &self.origin {
                Origin::Path(path) if path.is_file() && !gzipped => {
                    crate::parquet::open(File::open(path)?)?
                }
                _ => crate::parquet::open(bytes::Bytes::from(read_all(input)?))?,
            }));
        }
        #[cfg(feature = "xlsx")]
        if magic.starts_with(ZIP) {
            return crate::xlsx::open(read_all(input)?, options, named).map(Opened::Sheet);
        }
        if NOT_TEXT.iter().any(|start| magic.starts_with(start)) {
            return Err(Problem::UnknownFormat);
        }
        let mut chunks = Chunks::new(input);
        if options.delimiter.is_none() && libsvm::recognise(chunks.sample()?) {
            return Ok(Opened::Libsvm(chunks));
        }
        csv::open(chunks, options, named).map(Opened::Sheet)
    }
}

pub(crate) enum Opened {
    Sheet(Sheet),
    Libsvm(Chunks),
}

/// The first bytes of an input, and the input still whole.
fn peek(mut input: Input) -> io::Result<(Vec<u8>, Input)> {
    let head = read_all(input.by_ref().take(5))?;
    Ok((head.clone(), Box::new(Cursor::new(head).chain(input))))
}

fn read_all(mut input: impl Read) -> io::Result<Vec<u8>> {
    let mut bytes = Vec::new();
    input.read_to_end(&mut bytes)?;
    Ok(bytes)
}
