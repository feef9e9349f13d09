//! A table coded for training, with its target.

use std::collections::BTreeMap;
use std::ops::Range;
use std::sync::Arc;

use boscage_cpu::Runner;

use crate::{CodedColumn, DenseRows, Error, Inputs, Row, Rows, Schema, Table, Target, coding};

/// Everything that trees are grown from: coded features, the target, and any weights, groups and
/// auxiliary columns. A clone copies the target and shares the rest.
#[derive(Clone, Debug)]
pub struct Dataset {
    features: Arc<CodedFeatures>,
    n_rows: usize,
    target: Target,
    weights: Option<Arc<[f64]>>,
    groups: Option<Arc<[u32]>>,
    auxiliary: BTreeMap<String, Arc<[f64]>>,
}

#[derive(Debug)]
struct CodedFeatures {
    schema: Schema,
    columns: Vec<CodedColumn>,
}

impl Dataset {
    /// Codes a table, on every core.
    pub fn new(table: &Table<'_>, target: Target) -> Result<Self, Error> {
        Self::with_schema(Schema::of(table), table, target, &Runner::new())
    }

    /// Codes the columns of a table that `schema` names, with its levels, on `runner`'s threads.
    pub fn with_schema(
        schema: Schema,
        table: &Table<'_>,
        target: Target,
        runner: &Runner,
    ) -> Result<Self, Error> {
        let n_rows = table.n_rows();
        if n_rows == 0 {
            return Err(Error::NoRows);
        }
        Error::check_limit("rows", n_rows, crate::MAX_ROWS)?;
        Error::check_limit("features", schema.n_features(), crate::MAX_FEATURES)?;
        target.check(n_rows)?;
        let columns = coding::code(&Inputs::new(&schema, table)?, runner)?;
        let (features, auxiliary) = (Arc::new(CodedFeatures { schema, columns }), BTreeMap::new());
        Ok(Self { features, n_rows, target, weights: None, groups: None, auxiliary })
    }

    /// Gives each row a weight. Only their ratios matter, and a row of weight 0 is as if absent.
    pub fn with_weights(self, mut weights: Vec<f64>) -> Result<Self, Error> {
        check_weights(&weights, self.n_rows)?;
        // Further from 1, a weight times the square of a target could overflow or vanish.
        let heaviest = weights.iter().copied().fold(0.0, f64::max);
        if !(1e-30..1e30).contains(&heaviest) {
            weights.iter_mut().for_each(|weight| *weight /= heaviest);
        }
        let differ_from_one = weights.iter().any(|&weight| weight != 1.0);
        Ok(Self { weights: differ_from_one.then(|| weights.into()), ..self })
    }

    /// Puts each row in a numbered group, for samplers that keep a group together.
    pub fn with_groups(self, groups: Vec<u32>) -> Result<Self, Error> {
        Error::check_length("the list of groups", groups.len(), self.n_rows)?;
        Ok(Self { groups: Some(groups.into()), ..self })
    }

    /// Adds a column that is neither a feature nor predicted, such as a treatment or an exposure,
    /// for responses and leaf models to read. It replaces any of the same name.
    pub fn with_auxiliary(mut self, name: &str, values: Vec<f64>) -> Result<Self, Error> {
        Error::check_length(&format!("the column `{name}`"), values.len(), self.n_rows)?;
        self.auxiliary.insert(name.into(), values.into());
        Ok(self)
    }

    /// The same data with another target, such as residuals. No feature is copied or coded again.
    pub fn with_target(&self, target: Target) -> Result<Self, Error> {
        target.check(self.n_rows)?;
        Ok(Self {
            features: self.features.clone(),
            n_rows: self.n_rows,
            target,
            weights: self.weights.clone(),
            groups: self.groups.clone(),
            auxiliary: self.auxiliary.clone(),
        })
    }

    /// The names, kinds and levels of the features.
    pub fn schema(&self) -> &Schema {
        &self.features.schema
    }

    /// The number of rows.
    #[inline]
    pub fn n_rows(&self) -> usize {
        self.n_rows
    }

    /// The number of features.
    #[inline]
    pub fn n_features(&self) -> usize {
        self.features.columns.len()
    }

    /// The coded column of each feature.
    #[inline]
    pub fn columns(&self) -> &[CodedColumn] {
        &self.features.columns
    }

    /// What is to be predicted.
    #[inline]
    pub fn target(&self) -> &Target {
        &self.target
    }

    /// The weight of each row, or `None` if all are 1.
    #[inline]
    pub fn weights(&self) -> Option<&[f64]> {
        self.weights.as_deref()
    }

    /// The rows whose weight is above 0.
    pub fn rows_with_weight(&self) -> impl Iterator<Item = usize> {
        (0..self.n_rows).filter(|&row| self.weights().is_none_or(|weights| weights[row] > 0.0))
    }

    /// The group of each row, if there are groups.
    pub fn groups(&self) -> Option<&[u32]> {
        self.groups.as_deref()
    }

    /// The [auxiliary column](Self::with_auxiliary) of this name, if there is one.
    pub fn auxiliary(&self, name: &str) -> Option<&[f64]> {
        self.auxiliary.get(name).map(|values| &values[..])
    }

    /// Some of the rows as values again, which suits reading each many times.
    pub fn decode<'b>(&self, rows: Range<usize>, buffer: &'b mut Vec<f64>) -> DenseRows<'b, f64> {
        let n_features = self.n_features();
        buffer.resize(rows.len() * n_features, 0.0);
        for (feature, column) in self.features.columns.iter().enumerate() {
            for (cells, row) in buffer.chunks_exact_mut(n_features).zip(rows.clone()) {
                cells[feature] = column.value(column.code(row));
            }
        }
        DenseRows::new(buffer, rows.len(), n_features)
    }
}

/// Says why `weights` cannot be those of `n_rows` rows.
pub fn check_weights(weights: &[f64], n_rows: usize) -> Result<(), Error> {
    Error::check_length("the list of weights", weights.len(), n_rows)?;
    let mut total = 0.0;
    for (row, &weight) in weights.iter().enumerate() {
        total += weight;
        if weight < 0.0 || !total.is_finite() {
            return Err(Error::Weight { row, weight });
        }
    }
    if total == 0.0 {
        return Err(Error::ZeroWeights);
    }
    Ok(())
}

impl Rows for Dataset {
    fn n_rows(&self) -> usize {
        self.n_rows
    }

    #[inline]
    fn row(&self, row: usize) -> impl Row {
        CodedRow { columns: &self.features.columns, row }
    }
}

struct CodedRow<'a> {
    columns: &'a [CodedColumn],
    row: usize,
}

impl Row for CodedRow<'_> {
    #[inline]
    fn value(&self, feature: usize) -> f64 {
        let column = &self.columns[feature];
        column.value(column.code(self.row))
    }
}

#[test]
fn another_target_shares_the_features_and_keeps_the_auxiliary_columns() {
    let table = Table::from_columns([("x", vec![1.0, 2.0].into())]).unwrap();
    let data = Dataset::new(&table, Target::classes([0, 1])).unwrap();
    assert!(data.clone().with_auxiliary("dose", vec![5.0]).is_err());
    let data = data.with_auxiliary("dose", vec![5.0, 7.0]).unwrap();
    let other = data.with_target(Target::values([0.5, -0.5])).unwrap();
    assert!(std::ptr::eq(data.columns(), other.columns()));
    assert_eq!((other.auxiliary("dose"), other.auxiliary("x")), (Some(&[5.0, 7.0][..]), None));
    assert!(data.with_target(Target::values([0.5])).is_err());
}
