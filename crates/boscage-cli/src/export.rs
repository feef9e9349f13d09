//! `boscage export`.

use std::io::{self, IsTerminal, Write};
use std::path::PathBuf;

use boscage::Runner;
use boscage::file::write_atomically;
use boscage_onnx::Precision;
use clap::{Args, ValueEnum};

use crate::args::Threshold;
use crate::failure::{Failure, Result};
use crate::files;
use crate::progress::Progress;

/// Write a model as a standard file, for serving from another language
#[derive(Args)]
#[command(after_help = "\
Example:
  boscage export titanic.bsc --format onnx --output titanic.onnx")]
pub(crate) struct Export {
    /// A model that was saved by `train`, from Python or from Rust
    model: PathBuf,

    /// The standard
    #[arg(long, value_name = "NAME", value_enum, default_value_t = Format::Onnx)]
    format: Format,

    /// The file to write; `-` is standard output
    #[arg(short, long, value_name = "FILE")]
    output: PathBuf,

    #[command(flatten)]
    threshold: Threshold,

    /// Take and give float32 numbers [default: float64]
    #[arg(long)]
    float32: bool,
}

#[derive(Clone, Copy, ValueEnum)]
enum Format {
    Onnx,
}

impl Export {
    pub(crate) fn run(self) -> Result {
        let output = Some(&*self.output).filter(|&path| path != "-");
        if output.is_none() && io::stdout().is_terminal() {
            return Err(Failure::Usage("an ONNX file is not text; give --output FILE".into()));
        }
        files::check_output(output, &[&self.model])?;
        let progress = Progress::new("reading the model");
        let (mut model, runner) =
            (crate::files::load_model(&self.model)?, progress.watch(Runner::new(), 1));
        self.threshold.apply(&mut model, None)?;
        let precision = if self.float32 { Precision::Single } else { Precision::Double };
        let bytes = match self.format {
            Format::Onnx => boscage_onnx::export(&model, precision, &runner),
        };
        let bytes = bytes.map_err(|error| Failure::Failed(error.to_string()))?;
        let write = |out: &mut dyn Write| {
            let written = out.write_all(&bytes).and_then(|()| out.flush());
            written.map_err(|cause| Failure::writing(output, cause))
        };
        match output {
            Some(path) => write_atomically(path, |file| write(file)),
            None => write(&mut io::stdout()),
        }
    }
}
