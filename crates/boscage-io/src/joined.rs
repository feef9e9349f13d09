//! A whole table, read by a model's schema.

use boscage_data::{Column, Table};

use crate::{Batch, Batches, Error, Places};

impl Batches<'_> {
    /// All the rows that are left, as one batch.
    pub fn joined(mut self) -> Result<Batch, Error> {
        let mut batches: Vec<Batch> = self.by_ref().collect::<Result<_, _>>()?;
        let mut places = Places::default();
        batches.iter().for_each(|batch| places.append(&batch.places));
        let take =
            |batch: &mut Batch| std::mem::replace(&mut batch.table, Table::without_columns(0));
        let table = Table::stack(&batches.iter_mut().map(take).collect::<Vec<_>>());
        let table = table.map_err(|error| self.source.error(error.into()))?;
        let targets = batches.iter().filter_map(|batch| batch.target.as_ref());
        let kept = |(at, (name, _)): (usize, &(String, _))| {
            (name.clone(), Column::stack(batches.iter().map(|batch| &batch.kept[at].1)))
        };
        Ok(Batch {
            table,
            target: batches[0].target.is_some().then(|| Column::stack(targets)),
            kept: batches[0].kept.iter().enumerate().map(kept).collect(),
            places,
            notices: batches.iter().flat_map(|batch| batch.notices.clone()).collect(),
        })
    }
}
