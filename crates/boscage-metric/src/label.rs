//! Metrics of predicted classes, which are numbered from 0.

use serde::{Deserialize, Serialize};

use crate::metric::mean_metric;
use crate::{Metric, Pair};

/// The share of rows whose class is predicted rightly.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Accuracy;

impl Accuracy {
    #[inline]
    fn term(self, row: Pair<u32>) -> f64 {
        f64::from(row.actual == row.predicted)
    }
}

mean_metric!(Accuracy, Pair<u32>);

/// The weight of the rows that concern one class.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct ClassTotal {
    /// Rows that have the class and are predicted to.
    pub correct: f64,
    /// Rows that have the class.
    pub actual: f64,
    /// Rows that are predicted to have the class.
    pub predicted: f64,
}

impl ClassTotal {
    fn plus(self, other: Self) -> Self {
        Self {
            correct: self.correct + other.correct,
            actual: self.actual + other.actual,
            predicted: self.predicted + other.predicted,
        }
    }
}

/// The diagonal and margins of a confusion matrix: all that the label metrics need of it.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct ClassTotals(Vec<ClassTotal>);

impl ClassTotals {
    /// Adds a row.
    #[inline]
    pub fn add(&mut self, row: Pair<u32>, weight: f64) {
        self.make_room(row.actual.max(row.predicted) as usize + 1);
        self.0[row.predicted as usize].predicted += weight;
        let class = &mut self.0[row.actual as usize];
        class.actual += weight;
        // A branch here would be mispredicted at every wrong row.
        class.correct += weight * f64::from(row.actual == row.predicted);
    }

    /// Adds the rows of other totals.
    pub fn merge(&mut self, other: &Self) {
        self.make_room(other.0.len());
        self.0.iter_mut().zip(&other.0).for_each(|(ours, &theirs)| *ours = ours.plus(theirs));
    }

    /// The totals of one class.
    pub fn class(&self, class: u32) -> ClassTotal {
        self.0.get(class as usize).copied().unwrap_or_default()
    }

    #[inline]
    fn make_room(&mut self, n_classes: usize) {
        if self.0.len() < n_classes {
            self.0.resize(n_classes, ClassTotal::default());
        }
    }

    fn sum(&self, term: impl Fn(&ClassTotal) -> f64) -> f64 {
        self.0.iter().map(term).sum()
    }
}

/// What a precision, recall or F-score of 0/0 counts as.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub enum ZeroDivision {
    /// As 0.
    #[default]
    Zero,
    /// As 1.
    One,
    /// As undefined, which leaves the class out of an average.
    Nan,
}

/// A score of one class against the rest.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub enum ClassScore {
    /// The share of the rows predicted to have the class that do.
    Precision,
    /// The share of the rows with the class that are predicted to have it.
    Recall,
    /// F-beta, in which recall counts beta times as much as precision.
    F(f64),
}

impl ClassScore {
    /// The score of a class with these totals.
    pub fn of(self, class: ClassTotal, zero_division: ZeroDivision) -> f64 {
        let (scale, whole) = match self {
            Self::Precision => (1.0, class.predicted),
            Self::Recall => (1.0, class.actual),
            Self::F(beta) => (1.0 + beta * beta, beta * beta * class.actual + class.predicted),
        };
        match zero_division {
            _ if whole > 0.0 => scale * class.correct / whole,
            ZeroDivision::Zero => 0.0,
            ZeroDivision::One => 1.0,
            ZeroDivision::Nan => f64::NAN,
        }
    }

    /// The metric that is this score, averaged over the classes.
    pub fn averaged(self, average: Average) -> Averaged {
        Averaged { score: self, average, zero_division: ZeroDivision::Zero, classes: None }
    }
}

/// How the scores of several classes become one.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Average {
    /// The score of this class alone.
    Class(u32),
    /// The plain mean of the classes' scores.
    Macro,
    /// The score of the classes' summed totals.
    Micro,
    /// The mean of the classes' scores, weighted by their actual rows.
    Weighted,
}

/// Precision, recall or F-beta as one number. Make it with [`ClassScore::averaged`].
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Averaged {
    score: ClassScore,
    average: Average,
    zero_division: ZeroDivision,
    classes: Option<Vec<u32>>,
}

impl Averaged {
    /// Sets what 0/0 counts as.
    pub fn zero_division(self, zero_division: ZeroDivision) -> Self {
        Self { zero_division, ..self }
    }

    /// Averages over these classes, rather than over those that are seen on either side.
    pub fn over(self, classes: &[u32]) -> Self {
        Self { classes: Some(classes.to_vec()), ..self }
    }
}

impl Metric for Averaged {
    type Observation<'a> = Pair<u32>;
    type State = ClassTotals;

    #[inline]
    fn update(&self, state: &mut ClassTotals, row: Pair<u32>, weight: f64) {
        state.add(row, weight);
    }

    fn merge(&self, state: &mut ClassTotals, other: &ClassTotals) {
        state.merge(other);
    }

    fn finish(&self, state: &ClassTotals) -> f64 {
        let score = |class| self.score.of(class, self.zero_division);
        let classes: Vec<ClassTotal> = match &self.classes {
            Some(classes) => classes.iter().map(|&class| state.class(class)).collect(),
            None => state.0.iter().copied().filter(|c| c.actual + c.predicted > 0.0).collect(),
        };
        let mean = |weight: fn(&ClassTotal) -> f64| {
            let mut mean = crate::Mean::default();
            let defined = classes.iter().filter(|&&class| !score(class).is_nan());
            defined.for_each(|class| mean.add(score(*class), weight(class)));
            mean.value()
        };
        match self.average {
            _ if state.0.is_empty() => f64::NAN,
            Average::Class(class) => score(state.class(class)),
            Average::Micro => score(classes.iter().fold(ClassTotal::default(), |a, &b| a.plus(b))),
            Average::Macro => mean(|_| 1.0),
            // Where no class has an actual row, scikit-learn weighs them alike.
            Average::Weighted => Some(mean(|class| class.actual))
                .filter(|value| !value.is_nan())
                .unwrap_or_else(|| mean(|_| 1.0)),
        }
    }
}

/// Agreement of predicted with actual classes that one large class cannot inflate.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Agreement {
    /// The mean recall of the classes that have actual rows.
    BalancedAccuracy,
    /// Matthews's correlation; 0 if either side has a single class.
    Mcc,
    /// Cohen's kappa; undefined if both sides have the same single class.
    Kappa,
}

impl Metric for Agreement {
    type Observation<'a> = Pair<u32>;
    type State = ClassTotals;

    #[inline]
    fn update(&self, state: &mut ClassTotals, row: Pair<u32>, weight: f64) {
        state.add(row, weight);
    }

    fn merge(&self, state: &mut ClassTotals, other: &ClassTotals) {
        state.merge(other);
    }

    fn finish(&self, state: &ClassTotals) -> f64 {
        // Each side is divided by its own sum, so that a lone class has a share of exactly 1.
        let (n_actual, n_predicted) = (state.sum(|c| c.actual), state.sum(|c| c.predicted));
        let actual = |class: &ClassTotal| class.actual / n_actual;
        let predicted = |class: &ClassTotal| class.predicted / n_predicted;
        let chance = state.sum(|c| actual(c) * predicted(c));
        let above_chance = state.sum(|c| c.correct) / n_actual - chance;
        match self {
            _ if state.0.is_empty() => f64::NAN,
            Self::BalancedAccuracy => {
                let recalls = state.sum(|&c| ClassScore::Recall.of(c, ZeroDivision::Zero));
                recalls / state.sum(|c| f64::from(c.actual > 0.0))
            }
            Self::Kappa => above_chance / (1.0 - chance),
            Self::Mcc => {
                let spread = (1.0 - state.sum(|c| actual(c) * actual(c)))
                    * (1.0 - state.sum(|c| predicted(c) * predicted(c)));
                if spread > 0.0 { above_chance / spread.sqrt() } else { 0.0 }
            }
        }
    }
}
