//! Where results go, and how a model meets a table.

use std::path::Path;

use boscage::Model;
use boscage_io::{Field, Request, Spelling};
use same_file::Handle;

use crate::failure::{Failure, Result};

/// The name under which a model keeps the [`Spelling`] of its training file.
const SPELLING: &str = "spelling";

/// Refuses an output that is one of the inputs, by whatever name, or that cannot be written.
/// `None` is standard output.
pub(crate) fn check_output(output: Option<&Path>, inputs: &[&Path]) -> Result {
    // Opening a pipe would wait, and only a plain file can be lost.
    let of_file = |path: &Path| path.is_file().then(|| Handle::from_path(path).ok()).flatten();
    let of_stream = |stream: std::io::Result<Handle>| {
        stream.ok().filter(|stream| stream.as_file().metadata().is_ok_and(|found| found.is_file()))
    };
    let written = output.map_or_else(|| of_stream(Handle::stdout()), of_file);
    for &input in inputs.iter().filter(|_| written.is_some()) {
        if written == if input == "-" { of_stream(Handle::stdin()) } else { of_file(input) } {
            let output = output
                .map_or("standard output".into(), |path| format!("--output {}", path.display()));
            let input = boscage_io::Source::path(input);
            return Err(Failure::Usage(format!(
                "{output} is the same file as {}, which is being read; choose another",
                input.name()
            )));
        }
    }
    Ok(output.map_or(Ok(()), boscage::file::check_writable)?)
}

/// The same for a model, which never goes to standard output.
pub(crate) fn check_model_output(output: Option<&Path>, inputs: &[&Path]) -> Result {
    if output.is_some_and(|output| output == "-") {
        return Err(Failure::Usage("--output needs the name of a file for the model".into()));
    }
    check_output(output, inputs)
}

pub(crate) fn load_model(path: &Path) -> Result<Model> {
    Ok(boscage_causal::kinds(boscage_survival::kinds(Default::default())).load(path)?)
}

pub(crate) fn save_model(model: &mut Model, spelling: Spelling, path: &Path) -> Result {
    model.attach(SPELLING, &spelling)?;
    Ok(model.save(path)?)
}

/// A model, with what is needed to read a table by its schema.
pub(crate) struct Opened {
    pub(crate) model: Model,
    pub(crate) names: Vec<String>,
    spelling: Option<Spelling>,
}

impl Opened {
    pub(crate) fn load(path: &Path) -> Result<Self> {
        let model = load_model(path)?;
        let schema = model.schema();
        let names = (0..schema.n_columns()).map(|column| schema.name(column).into()).collect();
        let spelling = model.attachment(SPELLING)?;
        Ok(Self { model, names, spelling })
    }

    /// Asks for the model's features and nothing else.
    pub(crate) fn request(&self) -> Request<'_> {
        let schema = self.model.schema();
        let features = self.names.iter().enumerate().map(|(column, name)| Field {
            name,
            kind: schema.kind(column),
            levels: schema.levels(column),
        });
        let (features, spelling) = (features.collect(), self.spelling);
        Request { features, schema: Some(schema), spelling, ..Request::default() }
    }
}
