//! Where a table of results is written.

use std::io::{self, IsTerminal, Write};
use std::path::{Path, PathBuf};

use boscage::Table;
use boscage::file::write_atomically;
use boscage_io::{ReadOptions, Request, Source, StoredType, Writer};
use clap::Args;

use crate::failure::{Failure, Result};
use crate::files;
use crate::terminal::PlainLines;

#[derive(Args)]
pub(crate) struct Writing {
    /// Write to this file: Parquet if it ends in .parquet, a workbook if in .xlsx, otherwise CSV [default: standard output]
    #[arg(short, long, value_name = "FILE")]
    pub(crate) output: Option<PathBuf>,

    /// Do not put `'` before text that a spreadsheet would run as a formula
    #[arg(long)]
    raw: bool,
}

impl Writing {
    /// Refuses an output that cannot be written, or that is one of the inputs.
    pub(crate) fn check(&self, inputs: &[&Path]) -> Result {
        self.writer(io::sink())?;
        files::check_output(self.output(), inputs)
    }

    pub(crate) fn is_on_screen(&self) -> bool {
        self.output().is_none() && io::stdout().is_terminal()
    }

    /// Prepares to pass on the columns that `request` keeps, and returns the types to write them in.
    pub(crate) fn kept_types(
        &self,
        source: &mut Source,
        request: &mut Request<'_>,
        options: &ReadOptions,
    ) -> Result<Vec<(String, StoredType)>> {
        let writer = self.writer(io::sink())?;
        if request.keep.is_empty() || !writer.has_types() {
            return Ok(Vec::new());
        }
        request.keep_types = writer.has_parquet_types();
        *source = source.rereadable()?;
        Ok(boscage_io::kept_types(source, request, options)?)
    }

    /// Runs `work` with a function that writes a batch of rows.
    pub(crate) fn write<T>(
        &self,
        work: impl FnOnce(&mut dyn FnMut(&Table<'_>) -> Result) -> Result<T>,
    ) -> Result<T> {
        self.write_typed(Vec::new(), work)
    }

    /// As [`write`](Self::write), with the types of some columns of text.
    pub(crate) fn write_typed<T>(
        &self,
        types: Vec<(String, StoredType)>,
        work: impl FnOnce(&mut dyn FnMut(&Table<'_>) -> Result) -> Result<T>,
    ) -> Result<T> {
        let failed = |cause| Failure::writing(self.output(), cause);
        let write = |out: &mut (dyn Write + Send)| {
            let mut writer = self.writer(out)?.with_types(types);
            let result = work(&mut |table| writer.write(table).map_err(failed))?;
            writer.finish().map_err(failed)?;
            Ok(result)
        };
        match self.output() {
            Some(path) => write_atomically(path, |file| write(file)),
            None if self.is_on_screen() => write(&mut PlainLines(io::stdout())),
            None => write(&mut io::stdout()),
        }
    }

    fn output(&self) -> Option<&Path> {
        self.output.as_deref().filter(|&path| path != "-")
    }

    /// The writer that the output's extension asks for.
    fn writer<W: Write + Send>(&self, out: W) -> Result<Writer<W>> {
        let extension = self.output().and_then(Path::extension).unwrap_or_default();
        match &*extension.to_string_lossy().to_lowercase() {
            #[cfg(feature = "parquet")]
            "parquet" | "pq" => Ok(Writer::parquet(out)),
            #[cfg(feature = "xlsx")]
            "xlsx" => Ok(Writer::xlsx(out)),
            other if ["parquet", "pq", "xlsx", "xls", "gz", "json", "tsv"].contains(&other) => {
                Err(Failure::Usage(format!(
                    "--output cannot be a .{other} file; name a .csv, .parquet or .xlsx one"
                )))
            }
            _ => Ok(Writer::csv(out, self.raw)),
        }
    }
}
