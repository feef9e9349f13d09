//! Python environments under `target/python`, made on first use.

use std::env::consts::{DLL_PREFIX, DLL_SUFFIX};
use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs};

use crate::shell::{Result, read, root, run};

const INTERPRETER: &str = if cfg!(windows) { "Scripts/python.exe" } else { "bin/python" };

/// The interpreter of the tests and lints, with the newest packages.
pub(crate) fn newest() -> Result<PathBuf> {
    environment("test", 11, "xtask/requirements.txt")
}

/// An interpreter with the oldest packages that `pyproject.toml` allows.
pub(crate) fn oldest() -> Result<PathBuf> {
    environment("oldest", 11, "xtask/requirements-oldest.txt")
}

/// A module of `xtask/requirements.txt`, ready to run at the root.
pub(crate) fn tool(module: &str) -> Result<Command> {
    let mut command = Command::new(newest()?);
    command.args(["-m", module]).current_dir(root());
    Ok(command)
}

/// Cargo, set up to compile the package's module for the tests' interpreter.
pub(crate) fn cargo(args: &str) -> Result<Command> {
    let mut command = crate::shell::cargo(args);
    command.env("PYO3_PYTHON", newest()?).env("PYO3_BUILD_EXTENSION_MODULE", "1");
    Ok(command)
}

/// Runs pytest on the package in its source folder, with the module from the last debug build.
pub(crate) fn pytest(python: &Path, options: &[&str]) -> Result {
    let target = env::var_os("CARGO_TARGET_DIR").unwrap_or("target".into());
    let built = root().join(target).join(format!("debug/{DLL_PREFIX}_boscage{DLL_SUFFIX}"));
    let source = root().join("crates/boscage-python/python");
    let name = if cfg!(windows) { "_boscage.pyd" } else { "_boscage.abi3.so" };
    let module = source.join("boscage").join(name);
    // Writing into the old file would crash a Python that has it loaded.
    _ = fs::remove_file(&module);
    fs::copy(built, module)?;
    let mut pytest = Command::new(python);
    run(pytest.args(["-m", "pytest"]).args(options).env("PYTHONPATH", source).current_dir(root()))
}

/// The interpreter of the environment `name`: Python 3.`minor` or later, with the `requirements`.
pub(crate) fn environment(name: &str, minor: u32, requirements: &str) -> Result<PathBuf> {
    let folder = root().join("target/python").join(name);
    let python = folder.join(INTERPRETER);
    let (wanted, installed) = (root().join(requirements), folder.join("installed.txt"));

    let is_current = fs::read(&installed).ok() == Some(fs::read(&wanted)?);
    if !is_current || !is_at_least(&python, minor) {
        empty_environment(&folder, minor)?;
        run(pip_install(&python).arg("--requirement").arg(&wanted))?;
        fs::copy(wanted, installed)?;
    }
    Ok(python)
}

/// Makes an environment of Python 3.`minor` or later in `folder`, and gives its interpreter.
pub(crate) fn empty_environment(folder: &Path, minor: u32) -> Result<PathBuf> {
    run(Command::new(base_interpreter(minor)?).args(["-m", "venv", "--clear"]).arg(folder))?;
    Ok(folder.join(INTERPRETER))
}

pub(crate) fn pip_install(python: &Path) -> Command {
    let mut command = Command::new(python);
    command.args(["-m", "pip", "install", "--quiet", "--disable-pip-version-check"]);
    command
}

/// Python 3.`minor` or later from `PATH`, or else from micromamba.
fn base_interpreter(minor: u32) -> Result<PathBuf> {
    let conda = root().join(format!("target/python/conda-3.{minor}"));
    let from_conda = conda.join(if cfg!(windows) { "python.exe" } else { "bin/python" });
    let versioned = (minor..minor + 4).map(|minor| format!("python3.{minor}").into());
    let mut candidates = versioned.chain(["python3".into(), "python".into(), from_conda.clone()]);
    if let Some(python) = candidates.find(|python: &PathBuf| is_at_least(python, minor)) {
        return Ok(python);
    }
    let mut create = Command::new("micromamba");
    create.args(["create", "--yes", "--quiet", "--channel", "conda-forge", "--prefix"]).arg(conda);
    run(create.arg(format!("python=3.{minor}"))).map_err(|error| {
        format!("this needs Python 3.{minor} or later on PATH, or micromamba to fetch it: {error}")
    })?;
    Ok(from_conda)
}

fn is_at_least(python: &Path, minor: u32) -> bool {
    let check = format!("import sys; sys.exit(sys.version_info < (3, {minor}))");
    read(Command::new(python).args(["-c", &check])).is_ok()
}
