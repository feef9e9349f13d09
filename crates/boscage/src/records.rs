//! Models that predict straight from the user's own records.

use std::collections::BTreeMap;
use std::fmt::{self, Debug};

use boscage_data::{Categories, Features, Number, RecordReader, spell};

use crate::error::Error;
use crate::examples::{Examples, Targets, Task};
use crate::learner::Learner;
use crate::model::{Model, Predictions};

impl Learner {
    /// Learns each record's `label`, which is called `name`, from its features. A record whose
    /// label is `None` is left out.
    pub fn classifier<T, L: Eq + Debug>(
        &self,
        records: &[T],
        features: &Features<T>,
        name: &str,
        label: impl Fn(&T) -> L,
    ) -> Result<Classifier<T, L>, Error> {
        let model = self.fit(&Examples::classes_of(records, features, name, &label)?)?;
        Classifier::new(model, features, records.iter().map(label))
    }

    /// Learns each record's `value`, which is called `name`, from its features. A record whose
    /// value is missing is left out.
    pub fn regressor<T, N: Number>(
        &self,
        records: &[T],
        features: &Features<T>,
        name: &str,
        value: impl Fn(&T) -> N,
    ) -> Result<Regressor<T>, Error> {
        Regressor::new(self.fit(&Examples::values_of(records, features, name, value)?)?, features)
    }
}

impl Examples<'static> {
    /// What [`Learner::classifier`] learns from, to give it weights or groups, or to validate on.
    pub fn classes_of<T, L: Eq + Debug>(
        records: &[T],
        features: &Features<T>,
        name: &str,
        label: impl Fn(&T) -> L,
    ) -> Result<Self, Error> {
        let labels = records.iter().map(|record| text_of(&label(record)));
        let labels = Categories::from_keys(labels, String::clone);
        let targets = Targets::new(name, &labels.into(), Some(Task::Classification))?;
        Self::new(features.table(records)?, [targets])
    }

    /// What [`Learner::regressor`] learns from, to give it weights or groups, or to validate on.
    pub fn values_of<T, N: Number>(
        records: &[T],
        features: &Features<T>,
        name: &str,
        value: impl Fn(&T) -> N,
    ) -> Result<Self, Error> {
        let number = |(row, record)| {
            value(record)
                .to_number()
                .map_err(|why| Error::target(name, format!("of row {row} {why}")))
        };
        let values: Vec<f64> = records.iter().enumerate().map(number).collect::<Result<_, _>>()?;
        let targets = Targets::new(name, &values.into(), Some(Task::Regression))?;
        Self::new(features.table(records)?, [targets])
    }
}

fn text_of(label: &impl Debug) -> Option<String> {
    let mut text = String::new();
    spell(label, &mut text).then_some(text)
}

/// A model that takes a record of type `T` to a label of type `L`.
pub struct Classifier<T, L> {
    predictor: Predictor<T>,
    /// In the order of the model's classes.
    labels: Vec<L>,
}

impl<T, L: Debug> Classifier<T, L> {
    /// Joins a model, such as a loaded one, to the features that it reads and the labels that it
    /// gives. Each of its classes must be among `labels`, which may repeat.
    pub fn new(
        model: Model,
        features: &Features<T>,
        labels: impl IntoIterator<Item = L>,
    ) -> Result<Self, Error> {
        let predictor = Predictor::new(model, features, Task::Classification)?;
        let output = &predictor.model.outputs()[0];
        let mut by_text: BTreeMap<_, _> =
            output.classes.iter().map(|c| (c.as_str(), None)).collect();
        for label in labels {
            if let Some(slot) = text_of(&label).and_then(|text| by_text.get_mut(text.as_str())) {
                *slot = Some(label);
            }
        }
        let find = |class: &String| {
            let lacking = || format!("has the class `{class}`, which is not among the labels");
            by_text
                .remove(class.as_str())
                .flatten()
                .ok_or_else(|| Error::target(&output.name, lacking()))
        };
        let labels = output.classes.iter().map(find).collect::<Result<_, _>>()?;
        Ok(Self { predictor, labels })
    }
}

impl<T, L> Classifier<T, L> {
    /// The predicted label of a record.
    pub fn predict(&self, record: &T) -> Result<&L, Error> {
        Ok(&self.labels[self.model().decision().of(&self.predictor.one(record)?)])
    }

    /// Each label with its probability for a record.
    pub fn probabilities(&self, record: &T) -> Result<Vec<(&L, f64)>, Error> {
        Ok(self.labels.iter().zip(self.predictor.one(record)?).collect())
    }

    /// The predicted label of each record, on every core.
    pub fn predict_all(&self, records: &[T]) -> Result<Vec<&L>, Error> {
        let classes = self.predictor.all(records)?.classes(0);
        Ok(classes.into_iter().map(|class| &self.labels[class as usize]).collect())
    }

    /// The model inside, to print, score or save.
    pub fn model(&self) -> &Model {
        &self.predictor.model
    }
}

/// A model that takes a record of type `T` to a number.
pub struct Regressor<T>(Predictor<T>);

impl<T> Regressor<T> {
    /// Joins a model, such as a loaded one, to the features that it reads.
    pub fn new(model: Model, features: &Features<T>) -> Result<Self, Error> {
        Predictor::new(model, features, Task::Regression).map(Self)
    }

    /// The prediction for a record.
    pub fn predict(&self, record: &T) -> Result<f64, Error> {
        Ok(self.0.one(record)?[0])
    }

    /// The prediction for each record, on every core.
    pub fn predict_all(&self, records: &[T]) -> Result<Vec<f64>, Error> {
        Ok(self.0.all(records)?.values.into_iter().collect())
    }

    /// The model inside, to print, score or save.
    pub fn model(&self) -> &Model {
        &self.0.model
    }
}

struct Predictor<T> {
    model: Model,
    reader: RecordReader<T>,
}

impl<T> Predictor<T> {
    fn new(model: Model, features: &Features<T>, task: Task) -> Result<Self, Error> {
        if model.task() != task || model.outputs().len() != 1 {
            let problem = format!("of this model is not a single output for {task}");
            return Err(Error::target(&model.outputs()[0].name, problem));
        }
        Ok(Self { reader: RecordReader::new(features, model.schema())?, model })
    }

    fn one(&self, record: &T) -> Result<Vec<f64>, Error> {
        let row = self.reader.row(record)?;
        Ok(self.model.predict_row(&row))
    }

    fn all(&self, records: &[T]) -> Result<Predictions<'_>, Error> {
        self.model.predict(&self.reader.table(records)?)
    }
}

impl<T, L: Debug> Debug for Classifier<T, L> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Classifier")
            .field("labels", &self.labels)
            .field("model", self.model())
            .finish()
    }
}

impl<T> Debug for Regressor<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Regressor").field("model", self.model()).finish()
    }
}
