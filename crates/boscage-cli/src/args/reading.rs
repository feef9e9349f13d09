//! How a table is read.

use boscage::Runner;
use boscage_io::{Decimal, ReadOptions};
use clap::Args;

#[derive(Args)]
pub(crate) struct Reading {
    /// The number of threads, which never changes a result [default: one for each core]
    #[arg(long, value_name = "N")]
    threads: Option<usize>,

    #[command(flatten)]
    file: File,
}

#[derive(Args)]
#[command(next_help_heading = "Reading (found from the file unless given)")]
struct File {
    /// The character between cells, or `tab`, `space` or `::`
    #[arg(long, value_name = "CHAR", value_parser = delimiter)]
    delimiter: Option<u8>,

    /// The decimal mark: `.` or `,`
    #[arg(long, value_name = "MARK")]
    decimal: Option<Decimal>,

    /// Texts that mean a missing value, besides the usual ones
    #[arg(long, value_name = "A,B", value_delimiter = ',', allow_hyphen_values = true)]
    missing: Vec<String>,

    /// The first row names the columns
    #[arg(long, conflicts_with = "no_header")]
    header: bool,

    /// No row names the columns; they are x0, x1 and so on
    #[arg(long)]
    no_header: bool,

    /// 01/02/2024 is the first of February
    #[arg(long, conflicts_with = "month_first")]
    day_first: bool,

    /// 01/02/2024 is the second of January
    #[arg(long)]
    month_first: bool,

    /// 24-03-05 is the fifth of March 2024
    #[arg(long, conflicts_with_all = ["day_first", "month_first"])]
    year_first: bool,

    /// The index of a LIBSVM file's first column
    #[arg(long, value_name = "0|1", value_parser = clap::value_parser!(u8).range(..=1))]
    first_index: Option<u8>,

    /// The sheet of a workbook, by name or counted from 1
    #[arg(long, value_name = "NAME")]
    sheet: Option<String>,
}

impl Reading {
    pub(crate) fn runner(&self) -> Runner {
        Runner::new().threads(self.threads.unwrap_or(0))
    }

    pub(crate) fn options(&self) -> ReadOptions {
        let either = |yes: bool, no: bool| (yes || no).then_some(yes);
        let file = &self.file;
        ReadOptions {
            missing: file.missing.clone(),
            delimiter: file.delimiter,
            header: either(file.header, file.no_header),
            decimal: file.decimal,
            day_first: either(file.day_first, file.month_first),
            year_first: file.year_first,
            first_index: file.first_index,
            sheet: file.sheet.clone(),
            runner: self.runner(),
            ..ReadOptions::default()
        }
    }
}

fn delimiter(text: &str) -> Result<u8, &'static str> {
    match text.as_bytes() {
        b"tab" | b"\\t" => Ok(b'\t'),
        b"space" => Ok(b' '),
        b"::" => Ok(b':'),
        &[byte] if !b"\"\r\n".contains(&byte) => Ok(byte),
        _ => Err("expected `tab`, `space`, `::` or one ASCII character other than a quote"),
    }
}
