//! A folder of files to run the command in.

use std::fs;
use std::io::Write;
use std::path::PathBuf;
use std::process::{Command, Output, Stdio};

use serde_json::Value;
use tempfile::TempDir;

pub(crate) const BINARY: &str = env!("CARGO_BIN_EXE_boscage");
pub(crate) const TITANIC: &str = include_str!("../../../../examples/data/titanic.csv");

pub(crate) struct Desk(TempDir);

/// What a run that succeeded printed.
pub(crate) struct Printed {
    pub(crate) out: String,
    pub(crate) err: String,
}

impl Desk {
    /// A folder with `titanic.csv` and these files.
    pub(crate) fn with(files: &[(&str, &str)]) -> Self {
        let desk = Self(TempDir::new().unwrap());
        desk.write("titanic.csv", TITANIC);
        files.iter().for_each(|(name, text)| desk.write(name, text));
        desk
    }

    /// A folder with `titanic.csv` and a small `model` of it.
    pub(crate) fn with_model() -> Self {
        let desk = Self::with(&[]);
        desk.ok("train titanic.csv --target Survived --trees 10 --output model");
        desk
    }

    pub(crate) fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    pub(crate) fn write(&self, name: &str, bytes: impl AsRef<[u8]>) {
        fs::write(self.path(name), bytes).unwrap();
    }

    pub(crate) fn read(&self, name: &str) -> Vec<u8> {
        fs::read(self.path(name)).unwrap()
    }

    /// The names of the files, sorted.
    pub(crate) fn list(&self) -> Vec<String> {
        let entries = fs::read_dir(&self.0).unwrap();
        let mut names: Vec<_> =
            entries.map(|entry| entry.unwrap().file_name().into_string().unwrap()).collect();
        names.sort();
        names
    }

    /// The command with these arguments, which are split at spaces.
    pub(crate) fn command(&self, args: &str) -> Command {
        let mut command = Command::new(BINARY);
        command.args(args.split_whitespace()).current_dir(&self.0).env_remove("CLICOLOR_FORCE");
        command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
        command
    }

    pub(crate) fn ok(&self, args: &str) -> Printed {
        self.ok_with_input(args, "")
    }

    pub(crate) fn ok_with_input(&self, args: &str, input: &str) -> Printed {
        let mut child = self.command(args).spawn().unwrap();
        let mut stdin = child.stdin.take().unwrap();
        let Output { status, stdout, stderr } = std::thread::scope(|scope| {
            scope.spawn(move || stdin.write_all(input.as_bytes()));
            child.wait_with_output().unwrap()
        });
        let [out, err] = [stdout, stderr].map(|bytes| String::from_utf8(bytes).unwrap());
        assert!(status.success(), "{args}: {status}: {err}");
        Printed { out, err }
    }

    pub(crate) fn json(&self, args: &str) -> Value {
        serde_json::from_str(&self.ok(&format!("{args} --json")).out).unwrap()
    }

    /// The column `prediction` of `model` for a table.
    pub(crate) fn predict(&self, table: &str) -> Vec<String> {
        column(&self.ok_with_input("predict model -", table).out, "prediction")
    }

    /// Checks that a run ends with this status and a message that has all these parts.
    #[track_caller]
    pub(crate) fn refuses(&self, args: &str, status: i32, parts: &[&str]) {
        let output = self.command(args).output().unwrap();
        let message = String::from_utf8(output.stderr).unwrap();
        assert_eq!(output.status.code(), Some(status), "{args}: {message}");
        assert!(!message.contains("panicked"), "{args}: {message}");
        for part in parts {
            assert!(message.contains(part), "{args}: no `{part}` in: {message}");
        }
    }
}

/// The header and rows of a CSV, by a reader that is not ours.
pub(crate) fn rows(text: &str) -> Vec<Vec<String>> {
    let reader = csv::ReaderBuilder::new().has_headers(false).from_reader(text.as_bytes());
    reader.into_records().map(|row| row.unwrap().iter().map(String::from).collect()).collect()
}

pub(crate) fn column(text: &str, name: &str) -> Vec<String> {
    let rows = rows(text);
    let at = rows[0].iter().position(|found| found == name).unwrap();
    rows[1..].iter().map(|row| row[at].clone()).collect()
}

pub(crate) fn numbers(cells: &[String]) -> Vec<f64> {
    cells.iter().map(|cell| cell.parse().unwrap()).collect()
}

/// A CSV of a header and a line for each of `0..n_rows`.
pub(crate) fn table(header: &str, n_rows: usize, line: impl Fn(usize) -> String) -> String {
    [header.into()].into_iter().chain((0..n_rows).map(line)).map(|line| line + "\n").collect()
}

/// A fixed number below `limit` that has no pattern in `seed`.
pub(crate) fn noise(seed: usize, limit: usize) -> usize {
    boscage::sample::Rng::new(seed as u64).below(limit)
}

#[track_caller]
pub(crate) fn assert_near(found: &Value, expected: f64) {
    assert!((found.as_f64().unwrap() - expected).abs() < 1e-12, "{found} is not {expected}");
}
