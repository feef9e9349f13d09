//! Each way of installing boscage, tried in a new folder outside the checkout.

use std::ffi::OsStr;
use std::fs;
use std::path::Path;
use std::process::Command;

use tempfile::TempDir;

use crate::python;
use crate::shell::{Result, cargo, root, run};

/// Opens the command's model, and fits another.
const PYTHON_JOB: &str = "\
import boscage, pandas; X = pandas.read_csv('titanic.csv'); y = X.pop('Survived'); \
assert boscage.load('titanic.bsc').score(X, y) > 0.9; \
assert boscage.RandomForestClassifier(oob_score=True, random_state=0).fit(X, y).oob_score_ > 0.8";

/// Installs a wheel, an sdist or a URL in a new environment, and runs its command and package.
pub(crate) fn with_pip(package: impl AsRef<OsStr>) -> Result {
    let folder = folder_with_data()?;
    let python = python::empty_environment(&folder.path().join("env"), 11)?;
    run(python::pip_install(&python).arg("--no-cache-dir").arg(package).arg("pandas"))?;
    train_and_predict(&python.with_file_name("boscage"), &folder)?;
    run(Command::new(python).args(["-W", "ignore", "-c", PYTHON_JOB]).current_dir(&folder))
}

/// Installs the command from the last commit of a repository, and runs it.
pub(crate) fn with_cargo(url: &str) -> Result {
    let folder = folder_with_data()?;
    let mut install = cargo("install --locked boscage-cli --git");
    run(install.args([url, "--root", "."]).current_dir(&folder))?;
    train_and_predict(&folder.path().join("bin/boscage"), &folder)
}

pub(crate) fn as_binary(program: &Path) -> Result {
    train_and_predict(program, &folder_with_data()?)
}

fn train_and_predict(program: &Path, folder: &TempDir) -> Result {
    let train = "train titanic.csv --target Survived --output titanic.bsc";
    let predict = "predict titanic.bsc titanic.csv --proba --output predicted.parquet";
    [train, predict]
        .into_iter()
        .try_for_each(|job| run(Command::new(program).args(job.split(' ')).current_dir(folder)))
}

fn folder_with_data() -> Result<TempDir> {
    let folder = TempDir::new()?;
    fs::copy(root().join("examples/data/titanic.csv"), folder.path().join("titanic.csv"))?;
    Ok(folder)
}
