//! What is wrong or surprising in some examples, found before any tree is grown.

use std::borrow::Cow;

use boscage_data::words::{count, counted, quoted};
use boscage_data::{Notice, Topic, Totals};
use foldhash::HashMap;

use crate::error::Error;
use crate::examples::{Examples, TargetValues, Targets};

impl Examples<'_> {
    /// Refuses a target that cannot be what was meant, and tells of one that may not be. Training
    /// does this first.
    pub fn check_target(&self) -> Result<Vec<Notice>, Error> {
        let mut notices = Vec::new();
        for (at, targets) in self.targets.iter().enumerate() {
            // A row that lacks several is counted once.
            let first_lacking = |row: usize| self.targets.iter().position(|own| !own.has(row));
            let n_missing =
                (0..self.n_rows()).filter(|&row| first_lacking(row) == Some(at)).count();
            notices.extend(targets.missing_notice(n_missing));
            notices.extend(targets.check_classes()?);
        }
        Ok(notices)
    }

    /// Without a last row that is the sum of the others, and a notice if there was one.
    pub fn without_totals(&self) -> (Cow<'_, Examples<'_>>, Option<Notice>) {
        self.without_totals_of(&Totals::default())
    }

    /// Counts these rows among those that come before another batch.
    pub(crate) fn add_to(&self, totals: &mut Totals) {
        let targets = Vec::from_iter(self.targets.iter().filter_map(Targets::numbers));
        totals.add(&self.table, &Vec::from_iter(targets.iter().map(AsRef::as_ref)));
    }

    /// As [`without_totals`](Self::without_totals), for a batch that follows `earlier` rows.
    pub(crate) fn without_totals_of(
        &self,
        earlier: &Totals,
    ) -> (Cow<'_, Examples<'_>>, Option<Notice>) {
        let numbers = Vec::from_iter(self.targets.iter().filter_map(Targets::numbers));
        let targets = Vec::from_iter(numbers.iter().map(AsRef::as_ref));
        let Some(notice) = earlier.in_last_row(&self.table, &targets) else {
            return (Cow::Borrowed(self), None);
        };
        let mut rest = self.select(&Vec::from_iter(0..self.n_rows() - 1));
        rest.targets.iter_mut().for_each(Targets::drop_absent_classes);
        (Cow::Owned(rest), Some(notice))
    }
}

impl Targets {
    /// The targets as numbers, if their column held numbers.
    fn numbers(&self) -> Option<Cow<'_, [f64]>> {
        let value =
            |&class: &u32| *self.output.class_values.get(class as usize).unwrap_or(&f64::NAN);
        (self.output.kind == boscage_data::ColumnKind::Numeric).then(|| match &self.given {
            TargetValues::Values(values) => values.into(),
            TargetValues::Classes(classes) => classes.iter().map(value).collect(),
        })
    }

    fn drop_absent_classes(&mut self) {
        let TargetValues::Classes(classes) = &self.given else { return };
        let mut occurs = vec![false; self.output.classes.len()];
        classes.iter().for_each(|&class| {
            occurs.get_mut(class as usize).into_iter().for_each(|slot| *slot = true)
        });
        let mut output = self.output.clone();
        let [mut labels, mut values] = [occurs.iter(), occurs.iter()];
        output.classes.retain(|_| labels.next() == Some(&true));
        output.class_values.retain(|_| values.next() == Some(&true));
        // Absent classes come last in it, so no row has their numbers.
        self.given = self.in_classes_of(&output).given;
        self.output = output;
    }

    pub(crate) fn missing_notice(&self, n_rows: usize) -> Option<Notice> {
        let message = format!("left out {} with no `{}`", counted(n_rows, "row"), self.output.name);
        (n_rows > 0).then(|| Topic::UnusedRows.notice(message))
    }

    fn check_classes(&self) -> Result<Option<Notice>, Error> {
        /// Memory goes as the rows times the classes, so more classes than this are refused.
        const MOST_SINGLE_ROWS: usize = 1000;
        let (name, labels) = (&self.output.name, &self.output.classes);
        let TargetValues::Classes(classes) = &self.given else { return Ok(None) };
        let mut sizes = vec![0_usize; labels.len()];
        let present = (0..classes.len()).filter(|&row| self.has(row));
        present.for_each(|row| sizes[classes[row] as usize] += 1);
        let n_rows: usize = sizes.iter().sum();
        let n_single = sizes.iter().filter(|&&size| size == 1).count();

        let notice = |problem: String| {
            Ok(Some(Topic::Target.notice(format!("the target `{name}` {problem}"))))
        };
        if let Some(only) = sizes.iter().position(|&size| size == n_rows && size > 0) {
            let label = quoted(&labels[only]);
            if n_rows == classes.len() {
                return notice(format!("has one class, {label}, so every prediction is that"));
            }
            return Err(Error::target(
                name,
                format!(
                    "is {label} or blank. A row without a target is left out, which leaves one class \
                 and nothing to learn; if blank means another class, write its label in those {}",
                    counted(classes.len() - n_rows, "row")
                ),
            ));
        }
        if n_rows > 20 && 2 * n_single > n_rows {
            let problem = format!(
                "looks like an id or a measurement, not classes: {} of its {} have a class of \
                 their own. Predict another column, or this one by regression",
                count(n_single),
                counted(n_rows, "row")
            );
            return if n_single > MOST_SINGLE_ROWS {
                Err(Error::target(name, problem))
            } else {
                notice(problem)
            };
        }
        let mut folded = HashMap::default();
        let alike = labels
            .iter()
            .find_map(|label| Some((folded.insert(label.trim().to_lowercase(), label)?, label)));
        alike.map_or(Ok(None), |(one, other)| notice(format!(
            "has classes that differ only in letter case or spaces, such as {} and {}; if they mean \
             the same, spell them alike",
            quoted(one),
            quoted(other)
        )))
    }
}
