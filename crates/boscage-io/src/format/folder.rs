//! A folder of Parquet parts, as Spark and Hive write a table.

use std::fs::File;
use std::io::Read;
use std::path::{Path, PathBuf};

use boscage_data::TextList;
use percent_encoding::percent_decode_str;
use walkdir::{DirEntry, WalkDir};

use super::parquet::{Content, Groups, MAGIC, Rows};
use super::sheet::{Block, Blocks, Job, Sheet, Want};
use crate::error::{Problem, Result};
use crate::options::ReadOptions;
use crate::places::Places;
use crate::raw::Raw;
use crate::raw::texts::Texts;

/// The name of the folder for rows whose key is null.
const NULL_KEY: &str = "__HIVE_DEFAULT_PARTITION__";

/// Opens the parts in the order of their paths. Each `key=value` folder above one is a column.
pub(crate) fn open(folder: &Path) -> Result<Sheet> {
    let refuse = |cause: &str| Err(Problem::Folder(cause.into()));
    // One partition of such a table has its log in a folder above.
    let whole = folder.canonicalize()?;
    let is_key =
        |path: &&Path| path.file_name().is_some_and(|it| it.to_string_lossy().contains('='));
    let root = whole.ancestors().find(|path| !is_key(path)).unwrap_or(folder);
    for (log, format) in [("_delta_log", "Delta"), (".hoodie", "Hudi")] {
        if folder.join(log).exists() || root.join(log).exists() {
            return refuse(&format!(
                "it is a {format} table, whose parts include deleted rows; export it first"
            ));
        }
    }
    // Writers keep their markers, checksums and unfinished parts under such names.
    let is_data = |entry: &DirEntry| {
        let name = entry.file_name().to_string_lossy();
        entry.depth() == 0
            || !name.starts_with(['_', '.'])
            || entry.file_type().is_dir() && name.contains('=')
    };
    let mut paths = Vec::new();
    for entry in WalkDir::new(folder)
        .follow_links(true)
        .sort_by_file_name()
        .into_iter()
        .filter_entry(is_data)
    {
        let entry = entry.map_err(std::io::Error::from)?;
        if entry.file_type().is_file() && entry.metadata().is_ok_and(|found| found.len() > 0) {
            paths.push(entry.path().strip_prefix(folder).unwrap_or(entry.path()).to_owned());
        }
    }
    let mut paths = paths.into_iter();
    let Some(first) = paths.next() else { return refuse("it holds no Parquet file") };
    let part = Part::open(folder, first, 0)?;
    let header = part.names.clone();
    let parts = Parts { folder: folder.into(), paths, header: header.clone(), part };
    Ok(Sheet { header, delimiter: None, notices: Vec::new(), blocks: Box::new(parts) })
}

struct Parts {
    folder: PathBuf,
    paths: std::vec::IntoIter<PathBuf>,
    header: Vec<String>,
    part: Part,
}

struct Part {
    path: PathBuf,
    groups: Groups,
    /// The file's columns, and then the keys that are not among them.
    names: Vec<String>,
    values: Vec<String>,
}

impl Part {
    fn open(folder: &Path, path: PathBuf, n_read: u64) -> Result<Self> {
        let wrong = |cause: &dyn std::fmt::Display| {
            Problem::Folder(format!("`{}`: {cause}", path.display()))
        };
        let (mut file, mut magic) =
            (File::open(folder.join(&path)).map_err(|e| wrong(&e))?, [0; 5]);
        if file.read_exact(&mut magic).is_err() || magic != MAGIC {
            return Err(wrong(&"it is not Parquet; name one file, or move it out of the folder"));
        }
        let groups = Groups::new(Content::File(file), n_read).map_err(|problem| wrong(&problem))?;
        let (mut names, mut values) = (groups.header(), Vec::new());
        let decode = |text| percent_decode_str(text).decode_utf8_lossy().into_owned();
        let above = path.parent().into_iter().flatten().filter_map(|name| name.to_str());
        for (key, value) in above.filter_map(|name| name.split_once('=')) {
            if !names.contains(&decode(key)) {
                names.push(decode(key));
                values.push(if value == NULL_KEY { String::new() } else { decode(value) });
            }
        }
        Ok(Self { path, groups, names, values })
    }
}

impl Parts {
    /// For each column of the table, its place among those of the current part.
    fn positions(&self) -> Result<Vec<usize>> {
        let Part { names, path, .. } = &self.part;
        if *names == self.header {
            return Ok((0..names.len()).collect());
        }
        let differs = |name: &String, verb| {
            Problem::Folder(format!(
                "`{}` {verb} the column `{name}`, unlike the first part",
                path.display()
            ))
        };
        if let Some(name) = names.iter().find(|name| !self.header.contains(name)) {
            return Err(differs(name, "has"));
        }
        let find =
            |name| names.iter().position(|it| it == name).ok_or_else(|| differs(name, "lacks"));
        self.header.iter().map(find).collect()
    }
}

impl Blocks for Parts {
    fn next(&mut self, columns: &[usize]) -> Result<Option<Job>> {
        loop {
            let positions = self.positions()?;
            let n_stored = self.part.names.len() - self.part.values.len();
            let stored = columns.iter().map(|&at| positions[at]).filter(|&at| at < n_stored);
            if let Some(rows) = self.part.groups.next_rows(&Vec::from_iter(stored))? {
                let block = Keyed { rows, positions, n_stored, values: self.part.values.clone() };
                return Ok(Some(Box::new(move || Ok(Box::new(block)))));
            }
            let Some(path) = self.paths.next() else { return Ok(None) };
            self.part = Part::open(&self.folder, path, self.part.groups.n_read)?;
        }
    }

    fn stored_type(&self, column: usize) -> Option<arrow_schema::DataType> {
        self.part.groups.stored_type(column)
    }
}

/// Some rows of a part, with the values of its keys.
struct Keyed {
    rows: Rows,
    positions: Vec<usize>,
    n_stored: usize,
    values: Vec<String>,
}

impl Block for Keyed {
    fn places(&self) -> &Places {
        self.rows.places()
    }

    fn column(&self, at: usize, want: Want, options: &ReadOptions) -> Result<Raw<'static>> {
        let Some(key) = self.positions[at].checked_sub(self.n_stored) else {
            return self.rows.column(self.positions[at], want, options);
        };
        let value = TextList::from_iter([&self.values[key]]);
        Ok(Raw::Texts(Texts::new(value, vec![0; self.places().n_rows()])))
    }
}
