//! A table binned for boosting, with its target.

use std::sync::Arc;

use boscage_cpu::Runner;
use boscage_cpu::simd::Level;
use boscage_data::{Error as DataError, Inputs, Schema, SettingError, Table, Target};

use crate::histogram::Layout;
use crate::{Error, bins};

/// How a table is binned, and what else is known of its rows.
#[derive(Clone, Debug)]
pub struct Binning<'a> {
    /// The most bins for the values of a numeric feature, from 2 to 255. Missing values have one
    /// more, and a category has one for each level.
    pub max_bins: usize,
    /// The weight of each row. Weight `k` acts as `k` copies, but in limits that count rows.
    pub weights: Option<&'a [f64]>,
    /// The group of each row. A group is held out whole, and an objective may compare its rows.
    pub groups: Option<&'a [u32]>,
    /// The SIMD level of all work on the data. It changes the speed and never the model.
    pub simd: Level,
}

impl Default for Binning<'_> {
    fn default() -> Self {
        Self { max_bins: 255, weights: None, groups: None, simd: boscage_cpu::simd::level() }
    }
}

/// Everything that boosting learns from. It takes up to two bytes a value, and can serve many fits.
#[derive(Debug)]
pub struct BinnedData<'a> {
    pub(crate) schema: Schema,
    pub(crate) layout: Arc<Layout>,
    pub(crate) target: &'a Target,
    pub(crate) weights: Option<&'a [f64]>,
    pub(crate) groups: Option<&'a [u32]>,
    pub(crate) level: Level,
}

impl<'a> BinnedData<'a> {
    /// Bins a table in the default way, on every core.
    pub fn new(table: &Table<'_>, target: &'a Target) -> Result<Self, Error> {
        Binning::default().bin(Schema::of(table), table, target, &Runner::new())
    }

    /// The names, kinds and levels of the features.
    pub fn schema(&self) -> &Schema {
        &self.schema
    }

    /// The number of rows.
    pub fn n_rows(&self) -> usize {
        self.layout.n_rows
    }

    /// What is to be predicted.
    pub fn target(&self) -> &'a Target {
        self.target
    }

    pub(crate) fn weight(&self, row: usize) -> f64 {
        self.weights.map_or(1.0, |weights| weights[row])
    }
}

impl<'a> Binning<'a> {
    /// Bins the columns of a table that `schema` names.
    pub fn bin(
        &self,
        schema: Schema,
        table: &Table<'_>,
        target: &'a Target,
        runner: &Runner,
    ) -> Result<BinnedData<'a>, Error> {
        let Self { max_bins, weights, groups, simd } = *self;
        let n_rows = table.n_rows();
        if !(2..bins::BYTE_BINS).contains(&max_bins) {
            return Err(SettingError::setting("max_bins", max_bins, "from 2 to 255").into());
        } else if n_rows == 0 {
            return Err(DataError::NoRows.into());
        }
        DataError::check_limit("rows", n_rows, boscage_data::MAX_ROWS)?;
        DataError::check_limit("features", schema.n_features(), boscage_data::MAX_FEATURES)?;
        DataError::check_length("the list of groups", groups.map_or(n_rows, <[_]>::len), n_rows)?;
        target.check(n_rows)?;
        weights.map_or(Ok(()), |weights| boscage_data::check_weights(weights, n_rows))?;
        let weights = weights.filter(|weights| weights.iter().any(|&weight| weight != 1.0));

        let features =
            bins::bin(&schema, &Inputs::new(&schema, table)?, weights, max_bins, runner)?;
        let layout = Layout::new(features.into_iter().map(Arc::new).collect(), n_rows, runner);
        Ok(BinnedData { schema, layout: Arc::new(layout), target, weights, groups, level: simd })
    }
}
