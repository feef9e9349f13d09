//! Why a model predicts what it does for each row: SHAP values, and reasons in words.

use std::borrow::Cow;
use std::fmt;
use std::sync::OnceLock;

use boscage_cpu::Runner;
use boscage_data::words::rounded;
use boscage_data::{
    Categories, Column, ColumnKind, Inputs, Quantity, Rows, Table, Unseen, spell_time,
};
use boscage_ensemble::Link;
use boscage_explain::Places;
use ndarray::{Array2, Array3, Axis};

use crate::error::Error;
use crate::examples::Output;
use crate::model::{Model, spell_cell};

/// Which number of each prediction is explained. The default is the first output, and for classes
/// the probability of the model's [positive](Model::positive) one, or else of the one that is predicted.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Subject {
    /// The output, counted from 0.
    pub output: usize,
    /// A position among the output's [classes](Output::classes); `None` is the default.
    pub class: Option<usize>,
}

impl Model {
    /// What each column adds to each row's prediction: exact path-dependent SHAP values.
    ///
    /// The axes are the rows, the model's columns, and the columns of
    /// [`Predictions::values`](crate::Predictions). With the [`expected_value`](Self::expected_value),
    /// a row's values add up to its prediction. Under a [`Link`] they are of the trees' sums instead,
    /// such as one log-odds, and in a calibrated model of the probabilities before that.
    ///
    /// Under a [custom link](Link::Custom), as in a causal forest, the exact values of the sums are
    /// combined by its multipliers. They add up to the prediction, but only approach its Shapley values.
    pub fn shap_values(&self, table: &Table<'_>, runner: &Runner) -> Result<Array3<f64>, Error> {
        self.shap_values_of(&Inputs::new(self.schema(), table)?, Places::All, runner)
    }

    fn shap_values_of(
        &self,
        inputs: &Inputs<'_>,
        places: Places<'_>,
        runner: &Runner,
    ) -> Result<Array3<f64>, Error> {
        let Link::Custom(link) = self.link() else {
            return Ok(self.forest.shap_values(&self.shap, inputs, places, runner)?);
        };
        // Such a link has one output, so there are no places to choose from.
        let of_sums = self.forest.shap_values(&self.shap, inputs, Places::All, runner)?;
        let (from, sums) = (self.expected_sums(), self.forest.predict_inputs(inputs, runner)?);
        let mut values = Array2::zeros((inputs.n_rows(), self.schema().n_columns()));
        for (row, mut values) in values.rows_mut().into_iter().enumerate() {
            let multipliers = (link.multipliers)(&from, &sums.row(row).to_vec());
            for (place, multiplier) in multipliers.into_iter().enumerate() {
                values.scaled_add(multiplier, &of_sums.index_axis(Axis(0), row).column(place));
            }
        }
        Ok(values.insert_axis(Axis(2)))
    }

    /// The mean of the trees' sums for their training rows, from which SHAP values start. It is NaN
    /// for leaves that read the row, which have no SHAP values. A custom link is applied to it.
    pub fn expected_value(&self) -> Vec<f64> {
        match self.link() {
            Link::Custom(link) => vec![(link.apply)(&self.expected_sums())],
            _ => self.expected_sums(),
        }
    }

    fn expected_sums(&self) -> Vec<f64> {
        let none = |_| vec![f64::NAN; self.forest.outputs().width()];
        self.forest.expected_value(&self.shap).unwrap_or_else(none)
    }

    /// The SHAP values of one number of each row's prediction, with its reasons in words.
    ///
    /// ```
    /// use boscage::{Examples, Learner, Runner, Subject, Table};
    ///
    /// let table = Table::from_columns([("town", vec!["Ely", "Bath"].into())])?;
    /// let model = Learner::tree().fit(&Examples::regression(table.clone(), vec![10.0, 30.0])?)?;
    /// let explanation = model.explain(&table, Subject::default(), &Runner::new())?;
    /// assert_eq!(explanation.reasons(1, 3)[0].to_string(), "town is Bath (+10)");
    /// # Ok::<(), boscage::Error>(())
    /// ```
    pub fn explain<'a>(
        &'a self,
        table: &'a Table<'a>,
        subject: Subject,
        runner: &Runner,
    ) -> Result<Explanation<'a>, Error> {
        let (inputs, outputs) = (Inputs::new(self.schema(), table)?, self.outputs());
        let subject = Subject { class: subject.class.or(self.positive()), ..subject };
        let first = self.first_place(subject)?;
        let (classes, predictions) = self.predict_subject(&inputs, subject, first, runner)?;
        // The log-odds of the first of two classes are the opposite of the second's.
        let is_logit = self.link() == Link::Logit;
        let places: Vec<usize> =
            classes.iter().map(|class| if is_logit { 0 } else { first + class }).collect();
        let mut values =
            self.shap_values_of(&inputs, Places::OfEachRow(&places), runner)?.remove_axis(Axis(2));
        let (mut expected, mut usual) =
            (self.expected_value(), self.prediction_of(self.expected_sums()));
        if is_logit {
            expected.insert(0, -expected[0]);
            let of_first =
                values.rows_mut().into_iter().zip(&classes).filter(|(_, class)| **class == 0);
            of_first.for_each(|(mut row, _)| row.mapv_inplace(|value| 0.0 - value));
        }
        let positions = self.positions_in(table)?;
        Ok(Explanation {
            values,
            usual: usual.split_off(first),
            unseen: inputs.unseen().to_vec(),
            model: self,
            output: &outputs[subject.output],
            classes,
            predictions,
            expected: expected.split_off(first),
            table,
            inputs,
            first,
            cells: positions.into_iter().map(|position| (position, OnceLock::new())).collect(),
        })
    }

    /// For each row, the class that is explained (0 for regression), and the number predicted.
    fn predict_subject(
        &self,
        inputs: &Inputs<'_>,
        subject: Subject,
        first: usize,
        runner: &Runner,
    ) -> Result<(Vec<usize>, Vec<f64>), Error> {
        let all = self.predict_inputs(inputs, runner)?.values;
        let places = first..first + self.outputs()[subject.output].classes.len().max(1);
        let choose = |numbers: &[f64]| {
            let numbers = &numbers[places.clone()];
            let class = subject.class.unwrap_or_else(|| self.decision().of(numbers));
            (class, numbers[class])
        };
        Ok(all.rows().into_iter().filter_map(|row| row.to_slice()).map(choose).unzip())
    }

    /// Where the numbers of the subject's output start in a prediction. Fails if the model has no
    /// such output or class.
    pub fn first_place(&self, Subject { output, class }: Subject) -> Result<usize, Error> {
        let wrong = |name, value: usize, end: usize| {
            Err(boscage_split::Error::setting(name, value, format!("below {end}")).into())
        };
        match (self.outputs().get(output), class) {
            (None, _) => wrong("output", output, self.outputs().len()),
            (Some(Output { name, classes, .. }), Some(_)) if classes.is_empty() => {
                Err(Error::target(name, "is numbers, so it has no class to explain"))
            }
            (Some(Output { classes, .. }), Some(class)) if class >= classes.len() => {
                wrong("class", class, classes.len())
            }
            _ => Ok(self.outputs()[..output].iter().map(|each| each.classes.len().max(1)).sum()),
        }
    }
}

/// What each column adds to one number of each row's prediction. Methods that take a row panic if
/// the table has no such row.
#[derive(Debug)]
pub struct Explanation<'a> {
    /// The SHAP values, by row and by the model's column.
    pub values: Array2<f64>,
    /// The levels that training never saw, which were treated as missing.
    pub unseen: Vec<Unseen>,
    model: &'a Model,
    output: &'a Output,
    /// For each row; 0 for regression.
    classes: Vec<usize>,
    predictions: Vec<f64>,
    /// For each class.
    expected: Vec<f64>,
    /// The same as predictions, which differs under a link.
    usual: Vec<f64>,
    table: &'a Table<'a>,
    inputs: Inputs<'a>,
    /// Where the output starts in a prediction.
    first: usize,
    /// For each of the model's columns, where the table has it, and its cells once they are needed.
    cells: Vec<(usize, OnceLock<Cow<'a, Column<'a>>>)>,
}

/// What one cell of a row did to its prediction. It reads as `Sex is female (+0.31)`, or as
/// `review has refund (-0.2)`.
#[derive(Clone, Debug, PartialEq)]
pub struct Reason {
    /// The column's name.
    pub column: String,
    /// `is`, or for a column of text `has` or `lacks`.
    pub verb: &'static str,
    /// The cell in words, or the word of a text that did most.
    pub value: String,
    /// Its SHAP value.
    pub effect: f64,
}

impl<'a> Explanation<'a> {
    /// The class whose probability is explained for a row; `None` for regression.
    pub fn class(&self, row: usize) -> Option<&'a str> {
        self.output.classes.get(self.classes[row]).map(String::as_str)
    }

    /// Where a row's values start from.
    pub fn expected_value(&self, row: usize) -> f64 {
        self.expected[self.classes[row]]
    }

    /// What they come to, through any link: the predicted number, or the probability of the [`class`](Self::class).
    pub fn prediction(&self, row: usize) -> f64 {
        self.predictions[row]
    }

    /// Each column's mean absolute value, which ranks the columns.
    pub fn mean_sizes(&self) -> Vec<f64> {
        let n_rows = self.values.nrows().max(1) as f64;
        self.values.fold_axis(Axis(0), 0.0, |sum, value| sum + value.abs() / n_rows).to_vec()
    }

    /// The `top` cells of a row that moved its prediction most, either way. Those that did nothing
    /// are left out.
    pub fn reasons(&self, row: usize, top: usize) -> Vec<Reason> {
        /// Effects that cancel leave rounding of about this share of the others.
        const NOISE: f64 = 1e-12;
        let effects = self.values.row(row);
        let noise = NOISE * effects.fold(0.0, |sum, effect| sum + effect.abs());
        let mut columns: Vec<_> =
            (0..effects.len()).filter(|&c| effects[c].abs() > noise).collect();
        columns.sort_by(|&a, &b| effects[b].abs().total_cmp(&effects[a].abs()));
        let reason = |column: usize| {
            let ((position, cells), schema) = (&self.cells[column], self.model.schema());
            let (verb, value) = if schema.words(column).is_empty() {
                let cells = cells.get_or_init(|| self.table.column(*position));
                ("is", spell_briefly(cells, &schema.meaning(column).quantity, row))
            } else {
                let place = self.first + self.classes[row];
                let towards = |prediction: &[f64]| effects[column].signum() * prediction[place];
                super::words::telling_word(self.model, self.inputs.row(row), column, towards)
            };
            Reason { column: schema.name(column).into(), verb, value, effect: effects[column] }
        };
        columns.into_iter().take(top).map(reason).collect()
    }

    /// The rows as named columns: `prediction`, or `class` and its `probability`; `expected_value`;
    /// `shap_NAME` for each of the model's columns; and `reasons`, the `top` ones in words.
    pub fn columns(&self, top: usize) -> Vec<(String, Column<'static>)> {
        let (rows, mut columns) = (0..self.values.nrows(), Vec::new());
        let mut push = |name: &str, column| columns.push((name.to_owned(), column));
        if self.output.classes.is_empty() {
            push(&self.model.name_of_prediction(), self.predictions.clone().into());
        } else {
            let classes = rows.clone().map(|row| self.class(row));
            push("class", Categories::from_keys(classes, |&class| class.into()).into());
            push("probability", self.predictions.clone().into());
        }
        push(
            "expected_value",
            Vec::from_iter(rows.clone().map(|row| self.expected_value(row))).into(),
        );
        for (column, values) in self.values.columns().into_iter().enumerate() {
            push(&format!("shap_{}", self.model.schema().name(column)), values.to_vec().into());
        }
        let reasons = rows.map(|row| Some(in_words(&self.reasons(row, top))));
        push("reasons", Categories::from_keys(reasons, String::clone).into());
        columns
    }

    /// A row's prediction and its `top` reasons, as in `Survived is 1 with probability 0.93, against
    /// 0.38 on average: Sex is female (+0.31), Pclass is 1 (+0.15)`.
    pub fn sentence(&self, row: usize, top: usize) -> String {
        let (prediction, expected) = (self.prediction(row), self.usual[self.classes[row]]);
        let reasons = self.reasons(row, top);
        let scale =
            reasons.iter().map(|r| r.effect.abs()).fold((prediction - expected).abs(), f64::max);
        let [prediction, expected] = [prediction, expected].map(|number| match self.output.kind {
            _ if self.class(row).is_some() => rounded(number, 0.1),
            ColumnKind::Time => spell_time(number.round()),
            _ => rounded(number, if scale > 0.0 { scale } else { number }),
        });
        let class =
            self.class(row).map_or(String::new(), |class| format!("{class} with probability "));
        // The link of the mean sum is not the mean prediction.
        let (start, scale) = match self.model.scale() {
            Some(scale) => (format!("a baseline of {expected}"), format!("; in its {scale}")),
            None if self.model.link() != Link::Identity => {
                (format!("a baseline of {expected}"), String::new())
            }
            None => (format!("{expected} on average"), String::new()),
        };
        let head = format!("{} is {class}{prediction}, against {start}", self.output.name);
        if reasons.is_empty() { head } else { format!("{head}{scale}: {}", in_words(&reasons)) }
    }
}

impl fmt::Display for Reason {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { column, verb, value, effect } = self;
        let sign = if *effect > 0.0 { "+" } else { "" };
        write!(f, "{column} {verb} {value} ({sign}{})", rounded(*effect, *effect))
    }
}

/// As [`spell_cell`], with a fraction cut to six digits, which say enough of a measurement, and
/// with a duration or a time of day in its own words.
pub fn spell_briefly(column: &Column<'_>, quantity: &Quantity, row: usize) -> String {
    match column.number(row) {
        value if let Some(words) = quantity.spell(value) => words,
        value if column.kind() == ColumnKind::Numeric && value.fract().abs() > 0.0 => {
            rounded(value, 1e-3 * value)
        }
        _ => spell_cell(column, row),
    }
}

fn in_words(reasons: &[Reason]) -> String {
    Vec::from_iter(reasons.iter().map(Reason::to_string)).join(", ")
}
