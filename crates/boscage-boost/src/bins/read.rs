//! Binning a table. Only a sample of its rows is sorted.

use boscage_cpu::{Cancelled, Runner};
use boscage_data::{Block, ColumnKind, Inputs, Schema, SparseMatrix};
use boscage_sample::Rng;

use super::{BYTE_BINS, Bins, Column, Edges, Feature};
use crate::rows::WORD;

/// The features that vary, in at most `max_bins` bins each if they are numbers.
pub(crate) fn bin(
    schema: &Schema,
    inputs: &Inputs<'_>,
    weights: Option<&[f64]>,
    max_bins: usize,
    runner: &Runner,
) -> Result<Vec<Feature>, Cancelled> {
    let rows = sample_rows(inputs.n_rows(), schema.n_features(), weights);
    let weights = weights.map(|weights| rows.iter().map(|&row| weights[row]).collect());
    let sample = Sample { rows, weights, max_bins };
    let mut features = match inputs.as_sparse() {
        Some(matrix) => bin_sparse(matrix, &sample, runner)?,
        None => {
            let bins = fit_dense(schema, inputs, &sample, runner)?;
            let mut features = bin_dense(inputs, bins, runner)?;
            if let Some(words) = inputs.words() {
                features.extend(bin_sparse(words, &sample, runner)?);
            }
            features
        }
    };
    features.retain(|feature| feature.n_bins() > 1);
    Ok(features)
}

/// The rows that the edges of bins are fitted to.
struct Sample {
    rows: Vec<usize>,
    weights: Option<Vec<f64>>,
    max_bins: usize,
}

/// In rising order, and with no row of weight 0.
fn sample_rows(n_rows: usize, n_features: usize, weights: Option<&[f64]>) -> Vec<usize> {
    const MOST_VALUES: usize = 1 << 24;
    let wanted = (MOST_VALUES / n_features.max(1)).clamp(20_000, 100_000) as f64;
    let rows = (0..n_rows).filter(|&row| weights.is_none_or(|weights| weights[row] > 0.0));
    let (chance, mut rng) = (wanted / rows.clone().count() as f64, Rng::new(0));
    rows.filter(|_| rng.unit() < chance).collect()
}

/// Rows that are read at once: few enough to stay cached while each feature is taken from them.
fn block_rows(n_features: usize) -> usize {
    ((1 << 15) / n_features.max(1)).max(1).next_multiple_of(WORD)
}

/// Runs an expression on the values of a dense block, which lie row by row.
macro_rules! with_values {
    ($block:expr, $values:ident => $body:expr) => {
        match $block {
            Block::F32(rows) => {
                let $values = rows.values();
                $body
            }
            Block::F64(rows) => {
                let $values = rows.values();
                $body
            }
            Block::Sparse(_) => unreachable!("a sparse matrix is binned by column"),
        }
    };
}

fn widened(value: impl Into<f64>) -> f64 {
    value.into()
}

fn fit_dense(
    schema: &Schema,
    inputs: &Inputs<'_>,
    sample: &Sample,
    runner: &Runner,
) -> Result<Vec<Bins>, Cancelled> {
    let n_features = schema.first_word();
    let is_category = |feature| {
        schema.kind(feature) == ColumnKind::Categorical && !schema.meaning(feature).ordered
    };
    let mut columns = vec![Vec::new(); n_features];
    let (per_block, mut buffer) = (block_rows(n_features), Vec::new());
    for rows in sample.rows.chunk_by(|a, b| a / per_block == b / per_block) {
        runner.check()?;
        with_values!(inputs.block_without_words(rows[0]..rows[rows.len() - 1] + 1, &mut buffer), values => {
            for (feature, column) in columns.iter_mut().enumerate() {
                if !is_category(feature) {
                    let value = |row: &usize| widened(values[(row - rows[0]) * n_features + feature]);
                    column.reserve_exact(sample.rows.len() - column.len());
                    column.extend(rows.iter().map(value));
                }
            }
        });
    }
    let fit = |(feature, values): (usize, Vec<f64>)| {
        runner.check()?;
        Ok(if is_category(feature) {
            Bins::Levels(schema.levels(feature).len())
        } else {
            Bins::Numbers(Edges::fit(&values, sample.weights.as_deref(), 0.0, sample.max_bins))
        })
    };
    runner.map(columns.into_iter().enumerate(), fit).into_iter().collect()
}

/// A run of the rows of a column.
enum Part<'a> {
    Bytes(&'a mut [u8]),
    Wide(&'a mut [u32]),
}

fn bin_dense(
    inputs: &Inputs<'_>,
    bins: Vec<Bins>,
    runner: &Runner,
) -> Result<Vec<Feature>, Cancelled> {
    let (n_rows, n_features) = (inputs.n_rows(), bins.len());
    let padded = n_rows.next_multiple_of(WORD);
    let empty = |bins: &Bins| match bins.len() {
        ..=BYTE_BINS => Column::Bytes(vec![0; padded]),
        _ => Column::Wide(vec![0; padded]),
    };
    let mut columns = Vec::from_iter(bins.iter().map(empty));
    let per_block = block_rows(n_features);
    let per_job = n_rows.div_ceil(4 * runner.n_threads()).next_multiple_of(per_block);
    let mut jobs = Vec::from_iter((0..n_rows).step_by(per_job).map(|first| (first, Vec::new())));
    for column in &mut columns {
        let parts: Vec<_> = match column {
            Column::Bytes(bins) => bins.chunks_mut(per_job).map(Part::Bytes).collect(),
            Column::Wide(bins) => bins.chunks_mut(per_job).map(Part::Wide).collect(),
            Column::Sparse { .. } => unreachable!("the columns were made dense"),
        };
        jobs.iter_mut().zip(parts).for_each(|((_, job), part)| job.push(part));
    }
    let done = runner.map_with(jobs, Vec::new, |buffer, (first, mut parts)| {
        for start in (first..n_rows.min(first + per_job)).step_by(per_block) {
            runner.check()?;
            with_values!(inputs.block_without_words(start..n_rows.min(start + per_block), buffer), values => {
                for (feature, part) in parts.iter_mut().enumerate() {
                    let values = values[feature..].iter().step_by(n_features);
                    write(&bins[feature], values.map(|&value| widened(value)), part, start - first);
                }
            });
        }
        Ok(())
    });
    done.into_iter().collect::<Result<(), _>>()?;
    let features = bins.into_iter().zip(columns).enumerate();
    Ok(features.map(|(source, (bins, column))| feature(source, bins, column, n_rows)).collect())
}

fn write(bins: &Bins, values: impl ExactSizeIterator<Item = f64>, part: &mut Part<'_>, at: usize) {
    // NaN becomes 0.
    let bin_of_level = |level: f64| (level + 1.0) as u32;
    match (bins, part) {
        (Bins::Numbers(edges), Part::Bytes(part)) => {
            let (n_chunks, mut values) = (values.len().div_ceil(8), values);
            for chunk in &mut part[at..].as_chunks_mut::<8>().0[..n_chunks] {
                *chunk = edges.bins_of(std::array::from_fn(|_| values.next().unwrap_or(0.0)));
            }
        }
        (_, Part::Bytes(part)) => {
            part[at..].iter_mut().zip(values).for_each(|(bin, it)| *bin = bin_of_level(it) as u8);
        }
        (_, Part::Wide(part)) => {
            part[at..].iter_mut().zip(values).for_each(|(bin, it)| *bin = bin_of_level(it));
        }
    }
}

fn bin_sparse(
    matrix: &SparseMatrix<'_>,
    sample: &Sample,
    runner: &Runner,
) -> Result<Vec<Feature>, Cancelled> {
    /// A column with an entry in more than one of this many rows is quicker to keep dense.
    const DENSE: usize = 8;
    let (n_rows, by_column) = (matrix.n_rows(), matrix.transposed());
    let mut weights = vec![0.0; n_rows];
    for (at, &row) in sample.rows.iter().enumerate() {
        weights[row] = sample.weights.as_ref().map_or(1.0, |weights| weights[at]);
    }
    let total: f64 = weights.iter().sum();
    let bin_column = |source| {
        runner.check()?;
        let (rows, values) = by_column.row(source);
        let entries = values.iter().zip(rows).map(|(&value, &row)| (value, weights[row as usize]));
        let (sampled, masses): (Vec<_>, Vec<_>) = entries.filter(|(_, mass)| *mass > 0.0).unzip();
        let has_zeros = sampled.len() < sample.rows.len();
        let zeros = (total - masses.iter().sum::<f64>()).max(f64::MIN_POSITIVE);
        let zeros = if has_zeros { zeros } else { 0.0 };
        let edges = Edges::fit(&sampled, Some(&masses), zeros, sample.max_bins);
        let (usual, bins) = (edges.bin_of(0.0), values.iter().map(|&value| edges.bin_of(value)));
        let column = if rows.len() * DENSE > n_rows {
            let mut dense = vec![usual; n_rows.next_multiple_of(WORD)];
            rows.iter().zip(bins).for_each(|(&row, bin)| dense[row as usize] = bin);
            Column::Bytes(dense)
        } else {
            Column::Sparse { rows: rows.to_vec(), bins: bins.collect(), usual }
        };
        Ok(feature(source, Bins::Numbers(edges), column, n_rows))
    };
    let filled = (0..matrix.n_columns()).filter(|&column| !by_column.row(column).0.is_empty());
    runner.map(filled, bin_column).into_iter().collect()
}

fn feature(source: usize, bins: Bins, column: Column, n_rows: usize) -> Feature {
    let has_missing = match &column {
        Column::Bytes(bins) => bins[..n_rows].contains(&0),
        Column::Wide(bins) => bins[..n_rows].contains(&0),
        Column::Sparse { bins, .. } => bins.contains(&0),
    };
    Feature { source, bins, has_missing, column }
}
