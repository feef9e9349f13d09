//! The thin-against-wide study: how long each way of counting takes on each shape of table.

mod measure;
mod plot;
mod report;
mod shapes;

use std::fs::{self, File};
use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use boscage_data::{Dataset, Target};
use boscage_io::{ReadOptions, Source};
use clap::Parser;

use crate::measure::{Budget, Timing};
use crate::shapes::Shape;

type Result<T = ()> = std::result::Result<T, Box<dyn std::error::Error>>;

/// Times each way of counting, checks that all grow the same trees, and prints a Markdown table
#[derive(Parser)]
#[command(bin_name = "cargo xtask study")]
struct Options {
    /// A CSV or LIBSVM file of your own, in place of the generated shapes
    #[arg(conflicts_with_all = ["random", "plot", "resume"])]
    table: Option<PathBuf>,

    /// The table's column of classes
    #[arg(long, value_name = "COLUMN", requires = "table")]
    target: Option<String>,

    /// Time this many shapes drawn at random, in place of the grid
    #[arg(long, value_name = "N", conflicts_with = "plot", value_parser = clap::value_parser!(u64).range(1..))]
    random: Option<u64>,

    /// The seed of the random shapes
    #[arg(long, default_value_t = 0, requires = "random")]
    seed: u64,

    #[command(flatten)]
    budget: Budget,

    /// Draw the grid's times as SVG
    #[arg(long, value_name = "FILE")]
    plot: Option<PathBuf>,

    /// Add each result to this file as it comes, and skip the shapes that it already has
    #[arg(long, value_name = "FILE")]
    resume: Option<PathBuf>,
}

fn main() -> ExitCode {
    if let Err(error) = run(&Options::parse()) {
        eprintln!("error: {error}");
        return ExitCode::FAILURE;
    }
    ExitCode::SUCCESS
}

fn run(options: &Options) -> Result {
    if let Some(path) = &options.table {
        let timing = measure::all(&read(path, options.target.clone())?, &options.budget)?;
        print!("{}", report::markdown(&[("yours".into(), &timing)]));
        return Ok(());
    }
    let shapes = options.random.map_or_else(shapes::grid, |n| shapes::random(n, options.seed));
    let results = measure_shapes(&shapes, options)?;
    let rows = Vec::from_iter(results.iter().map(|(shape, timing)| (shape.to_string(), timing)));
    print!("{}", report::markdown(&rows));
    let Some(path) = &options.plot else { return Ok(()) };
    plot::draw(&results, path).map_err(|error| at(path, error))
}

fn measure_shapes(shapes: &[Shape], options: &Options) -> Result<Vec<(Shape, Timing)>> {
    let (mut saved, mut file) = (Vec::<(Shape, Timing)>::new(), None);
    if let Some(path) = &options.resume {
        let opened = File::options().create(true).append(true).open(path);
        file = Some(opened.map_err(|error| at(path, error))?);
        for line in fs::read_to_string(path).map_err(|error| at(path, error))?.lines() {
            saved.push(serde_json::from_str(line).map_err(|error| at(path, error))?);
        }
    }
    let mut results = Vec::new();
    for (number, shape) in (1..).zip(shapes) {
        if let Some(result) = saved.iter().find(|result| result.0 == *shape) {
            results.push(result.clone());
            continue;
        }
        let Shape { n_rows, n_features, .. } = shape;
        eprintln!("{number} of {}: {n_rows} x {n_features}, {shape}", shapes.len());
        let result = (*shape, measure::all(&shape.generate()?, &options.budget)?);
        if let Some(file) = &mut file {
            file.write_all((serde_json::to_string(&result)? + "\n").as_bytes())?;
        }
        results.push(result);
    }
    Ok(results)
}

/// The rows of a file that have a class.
fn read(path: &Path, target: Option<String>) -> Result<Dataset> {
    let loaded = boscage_io::read(&Source::path(path), &ReadOptions { target, ..<_>::default() })?;
    let target = loaded.target.ok_or("name the column of classes with --target")?;
    if target.column.to_numbers().iter().any(|number| number.fract().abs() > 0.0) {
        return Err(
            format!("`{}` holds fractions, and regression always scans", target.name).into()
        );
    }
    let (rows, classes): (Vec<_>, Vec<_>) =
        (0..loaded.table.n_rows()).filter_map(|row| Some((row, target.labels.code(row)?))).unzip();
    Ok(Dataset::new(&loaded.table.select(&rows), Target::classes(classes))?)
}

fn at(path: &Path, error: impl std::fmt::Display) -> Box<dyn std::error::Error> {
    format!("{}: {error}", path.display()).into()
}
