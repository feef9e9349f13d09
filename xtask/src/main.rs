//! The chores of this repository, run as `cargo xtask TASK`.

mod dist;
mod installs;
mod layers;
mod modules;
mod python;
mod shell;

use std::path::PathBuf;
use std::process::{Command, ExitCode};

use shell::{Result, cargo, root, run};

const USAGE: &str = "\
Usage: cargo xtask TASK

Tasks:
  test      Everything that CI runs: the lints, then all tests
  lint      rustfmt, clippy, the direction of dependencies, ruff and mypy
  pytest    Only the Python tests; any options go to pytest
  oldest    The same, on the oldest versions of scikit-learn, pandas, PySpark and the rest
  dist      Builds the wheel, the sdist and the command into `dist`, and tries the binaries
  installs  Packages the crates, and tries installing from the sdist and from the last commit
  bench     Boscage beside its peers; `cargo xtask bench --help` lists the options
  study     Each way of counting on thin and wide tables, or yours; it too takes --help";

fn main() -> ExitCode {
    let args: Vec<String> = std::env::args().skip(1).collect();
    let args: Vec<&str> = args.iter().map(String::as_str).collect();
    let outcome = match args.as_slice() {
        ["test"] => test(),
        ["lint"] => lint(),
        ["pytest", options @ ..] => pytest(python::newest, options),
        ["oldest", options @ ..] => pytest(python::oldest, options),
        ["dist"] => dist(),
        ["installs"] => installs(),
        ["bench", options @ ..] => bench(options),
        ["study", options @ ..] => study(options),
        _ => {
            eprintln!("{USAGE}");
            return ExitCode::from(2);
        }
    };
    if let Err(error) = outcome {
        eprintln!("error: {error}");
        return ExitCode::FAILURE;
    }
    ExitCode::SUCCESS
}

fn test() -> Result {
    lint()?;
    // One build, with one set of features, serves the Rust tests and the Python module.
    run(&mut python::cargo("build --workspace --all-features --lib --tests")?)?;
    run(&mut python::cargo("test --workspace --all-features --no-fail-fast")?)?;
    python::pytest(&python::newest()?, &[])
}

fn pytest(interpreter: fn() -> Result<PathBuf>, options: &[&str]) -> Result {
    run(&mut python::cargo("build --package boscage-python --all-features")?)?;
    python::pytest(&interpreter()?, options)
}

fn dist() -> Result {
    dist::sdist()?;
    installs::with_pip(dist::wheel()?)?;
    installs::as_binary(&dist::binary()?)
}

fn installs() -> Result {
    let url = format!("file://{}", root().display());
    run(&mut cargo("package --workspace --locked"))?;
    installs::with_pip(dist::sdist()?)?;
    installs::with_pip(format!("git+{url}"))?;
    installs::with_cargo(&url)
}

fn lint() -> Result {
    run(&mut cargo("fmt --all --check"))?;
    layers::check()?;
    modules::check()?;
    run(python::tool("ruff")?.arg("check"))?;
    run(python::tool("ruff")?.args(["format", "--check"]))?;
    run(&mut python::tool("mypy")?)?;
    run(&mut python::cargo("clippy --workspace --all-targets --all-features -- -D warnings")?)
}

/// Runs `benches/peers` in the caller's folder, so that relative paths mean what the caller meant.
fn bench(options: &[&str]) -> Result {
    let named = options.iter().enumerate().find_map(|(at, &option)| match option {
        "--python" => options.get(at + 1).copied(),
        _ => option.strip_prefix("--python="),
    });
    let python = match named {
        Some(python) => PathBuf::from(python),
        None => {
            let python = python::environment("bench", 12, "benches/peers/requirements.txt")?;
            let wheel = dist::wheel()?;
            // pip would keep an earlier build of the same version.
            run(python::pip_install(&python).args(["--force-reinstall", "--no-deps"]).arg(wheel))?;
            python
        }
    };
    run(Command::new(python)
        .args(["-m", "peers"])
        .args(options)
        .env("PYTHONPATH", root().join("benches")))
}

/// Runs `benches/study`, also in the caller's folder.
fn study(options: &[&str]) -> Result {
    let mut command = cargo("run --release --package boscage-study --manifest-path");
    command.arg(root().join("Cargo.toml")).arg("--").args(options);
    run(command.current_dir(std::env::current_dir()?))
}
