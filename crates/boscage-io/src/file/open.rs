//! Telling a source's format by its first bytes.

use std::io::{self, Cursor, Read};

use super::source::{Source, read_all};
use crate::error::{Problem, Result};
use crate::format::csv::{self, Chunks, Input};
use crate::format::libsvm;
#[cfg(feature = "parquet")]
use crate::format::parquet::{self, Content};
use crate::format::sheet::Sheet;
use crate::options::ReadOptions;

const GZIP: &[u8] = b"\x1f\x8b";
const ZIP: &[u8] = b"PK\x03\x04";

/// Formats that are not read, or not without a feature of this crate.
const OTHERS: [(&[u8], &str); 14] = [
    (b"PAR1\x15", "Parquet"),
    (ZIP, "a zip archive"),
    (b"\xd0\xcf\x11\xe0", "an xls workbook, or one with a password"),
    (b"\x28\xb5\x2f\xfd", "compressed with zstd"),
    (b"\xfd7zXZ", "compressed with xz"),
    (b"BZh91", "compressed with bzip2"),
    (b"7z\xbc\xaf", "a 7z archive"),
    (b"%PDF-", "a PDF"),
    (b"ARROW1\0", "an Arrow or Feather file"),
    (b"Obj\x01", "an Avro file"),
    (b"SQLite format 3", "an SQLite database"),
    (b"\x93NUMPY", "a NumPy array"),
    (b"\x89HDF", "an HDF5 file"),
    (b"\x89BOSCAGE", "a boscage model"),
];

pub(super) enum Opened {
    Sheet(Sheet),
    Libsvm(Chunks),
}

/// Opens a table. `named` are the columns that the caller expects, which mark the header.
pub(super) fn open(source: &Source, options: &ReadOptions, named: &[&str]) -> Result<Opened> {
    #[cfg(feature = "parquet")]
    if let Some(folder) = source.folder() {
        return crate::format::folder::open(folder).map(Opened::Sheet);
    }
    let (magic, input) = peek(source.input()?)?;
    #[cfg(feature = "parquet")]
    if magic.starts_with(parquet::MAGIC)
        && let Some(file) = source.file()
    {
        return parquet::open(Content::File(file?)).map(Opened::Sheet);
    }
    if magic.starts_with(GZIP) {
        return open_stream(
            Box::new(flate2::read::MultiGzDecoder::new(input)),
            options,
            named,
            true,
        );
    }
    open_stream(input, options, named, true)
}

fn open_stream(
    input: Input,
    options: &ReadOptions,
    named: &[&str],
    may_unzip: bool,
) -> Result<Opened> {
    let (magic, input) = peek(input)?;
    #[cfg(feature = "parquet")]
    if magic.starts_with(parquet::MAGIC) {
        return parquet::open(Content::Memory(read_all(input)?.into())).map(Opened::Sheet);
    }
    #[cfg(feature = "xlsx")]
    if magic.starts_with(ZIP) && may_unzip {
        let bytes = read_all(input)?;
        return match only_member(&bytes)? {
            Some(member) => open_stream(member, options, named, false),
            None => crate::format::xlsx::open(&bytes, options, named).map(Opened::Sheet),
        };
    }
    #[cfg(not(feature = "xlsx"))]
    let _ = may_unzip;
    if let Some((_, format)) = OTHERS.iter().find(|(start, _)| magic.starts_with(start)) {
        return Err(Problem::OtherFormat(format));
    }
    let mut chunks = Chunks::new(input);
    let sample = chunks.sample()?;
    if let Some(format) = other_text(sample) {
        return Err(Problem::OtherFormat(format));
    }
    if options.delimiter.is_none() && libsvm::recognise(sample) {
        return Ok(Opened::Libsvm(chunks));
    }
    csv::open(chunks, options, named).map(Opened::Sheet)
}

/// The one file in a zip archive, or `None` if the archive is a workbook.
#[cfg(feature = "xlsx")]
fn only_member(bytes: &[u8]) -> Result<Option<Input>> {
    use crate::error::guarded;
    let mut archive = guarded("zip", || zip::ZipArchive::new(Cursor::new(bytes)))?;
    let names = (0..archive.len())
        .filter_map(|at| Some(archive.by_index_raw(at).ok()?.name().ok()?.to_string()));
    let mut names = Vec::from_iter(names);
    let has = |part: &str| names.iter().any(|name| name.eq_ignore_ascii_case(part));
    if has("xl/workbook.bin") || has("content.xml") {
        return Err(Problem::OtherFormat("an xlsb or OpenDocument workbook"));
    }
    if has(crate::format::xlsx::WORKBOOK) || has("[Content_Types].xml") {
        return Ok(None);
    }
    names.retain(|name| {
        !name.ends_with('/') && !name.split('/').any(|it| it.starts_with('.') || it == "__MACOSX")
    });
    let [name] = &names[..] else {
        let cause = format!(
            "it holds {}; unpack it, and name the table",
            boscage_data::words::list(&names)
        );
        return Err(Problem::Format { format: "zip", cause });
    };
    let member = guarded("zip", || archive.by_name(name))?;
    Ok(Some(Box::new(Cursor::new(read_all(member)?))))
}

/// The name of a format of text that has no rows of cells.
fn other_text(sample: &[u8]) -> Option<&'static str> {
    let text = String::from_utf8_lossy(sample);
    let mut lines = text.lines().map(str::trim).filter(|line| !line.is_empty());
    let start = lines.clone().take(2).flat_map(str::chars).filter(|c| !c.is_whitespace());
    let start = String::from_iter(start.take(16)).to_lowercase();
    let has_keyword =
        |line: &str| line.get(..9).is_some_and(|it| it.eq_ignore_ascii_case("@relation"));
    if lines
        .find(|line| !line.starts_with('%'))
        .map_or(start.starts_with("%") && text.lines().count() > 20, has_keyword)
    {
        return Some("ARFF, whose rows are those after `@data`");
    }
    let formats = [
        ("{\"", "JSON"),
        ("[{", "JSON"),
        ("<?xml", "XML"),
        ("<!doctype", "HTML"),
        ("<html", "HTML"),
    ];
    formats.iter().find(|(opening, _)| start.starts_with(opening)).map(|&(_, format)| format)
}

/// The first bytes of an input, and the input still whole.
fn peek(mut input: Input) -> io::Result<(Vec<u8>, Input)> {
    let head = read_all(input.by_ref().take(16))?;
    Ok((head.clone(), Box::new(Cursor::new(head).chain(input))))
}
