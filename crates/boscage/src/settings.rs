//! The built-in parts by name, for settings and files.

use boscage_data::SettingError;
use boscage_sample::{AllRows, Balanced, Bootstrap, ByGroup, Sampler, Size, Subsample};
use boscage_split::{Criterion, Entropy, GainRatio, Gini, Poisson, SquaredError};
use serde::{Deserialize, Serialize};

use crate::error::Error;
use crate::examples::{Examples, TargetValues};

/// How the rows of each tree are chosen.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub enum Sampling {
    /// See [`AllRows`].
    AllRows,
    /// See [`Bootstrap`].
    Bootstrap(Size),
    /// See [`Subsample`].
    Subsample(Size),
    /// See [`Balanced`].
    Balanced(Size),
    /// See [`ByGroup`].
    ByGroup(Size),
}

impl Sampling {
    /// The sampler of this name.
    pub fn sampler(self) -> Box<dyn Sampler> {
        match self {
            Self::AllRows => Box::new(AllRows),
            Self::Bootstrap(size) => Box::new(Bootstrap(size)),
            Self::Subsample(size) => Box::new(Subsample(size)),
            Self::Balanced(size) => Box::new(Balanced(size)),
            Self::ByGroup(size) => Box::new(ByGroup(size)),
        }
    }

    /// The names of the ways to draw rows.
    pub const NAMES: [&str; 5] = ["bootstrap", "subsample", "balanced", "group", "all"];

    /// What a learner that draws rows in this way does, once a user has given the `name` of a way,
    /// a `size`, groups, or none of those.
    ///
    /// Groups are drawn whole if rows are drawn at all. A subsample has by default as many
    /// distinct rows as a bootstrap, since all of them would leave none out of bag.
    pub fn changed(
        self,
        name: Option<&str>,
        size: Option<Size>,
        has_groups: bool,
    ) -> Result<Self, SettingError> {
        let own = if let Self::Subsample(own) = self { Some(own) } else { None };
        let name = match name {
            Some(name) => name,
            None if own.is_some() => "subsample",
            None if has_groups && (self != Self::AllRows || size.is_some()) => "group",
            None if size.is_some() => "bootstrap",
            None => return Ok(self),
        };
        Ok(match name {
            "bootstrap" => Self::Bootstrap(size.or(own).unwrap_or_default()),
            "subsample" => Self::Subsample(size.or(own).unwrap_or(Size::Fraction(0.632))),
            "balanced" => Self::Balanced(size.unwrap_or_default()),
            "group" if has_groups => Self::ByGroup(size.unwrap_or_default()),
            "group" => {
                return Err(SettingError::setting(
                    "sampler",
                    name,
                    "another, as there is no column of groups",
                ));
            }
            "all" if size.is_none() => Self::AllRows,
            "all" => {
                return Err(SettingError::setting(
                    "sample_size",
                    "given",
                    "none for the sampler `all`",
                ));
            }
            _ => {
                return Err(SettingError::setting(
                    "sampler",
                    name,
                    format!("one of {}", Self::NAMES.join(", ")),
                ));
            }
        })
    }

    /// Fails if the size suits no data.
    pub(crate) fn check(self) -> Result<(), boscage_split::Error> {
        let (Self::Bootstrap(size)
        | Self::Subsample(size)
        | Self::Balanced(size)
        | Self::ByGroup(size)) = self
        else {
            return Ok(());
        };
        let wrong = |value: f64, expected| {
            Err(boscage_split::Error::setting("sample_size", value, expected))
        };
        match size {
            Size::Count(0) => wrong(0.0, "at least 1"),
            Size::Fraction(share) if !(share > 0.0 && share.is_finite()) => {
                wrong(share, "a share above 0")
            }
            Size::Fraction(share) if share > 1.0 && matches!(self, Self::Subsample(_)) => {
                wrong(share, "at most 1, since a subsample draws no row twice")
            }
            _ => Ok(()),
        }
    }
}

/// How splits are scored.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum CriterionKind {
    /// See [`Gini`].
    Gini,
    /// See [`Entropy`].
    Entropy,
    /// See [`SquaredError`].
    SquaredError,
    /// See [`Poisson`].
    Poisson,
    /// See [`GainRatio`].
    GainRatio,
    /// See [`AbsoluteErrorSplitter`](boscage_split::AbsoluteErrorSplitter). Leaves predict medians.
    AbsoluteError,
}

impl CriterionKind {
    const NAMES: &[(&str, Self)] = &[
        ("gini", Self::Gini),
        ("entropy", Self::Entropy),
        ("log_loss", Self::Entropy),
        ("gain_ratio", Self::GainRatio),
        ("squared_error", Self::SquaredError),
        ("absolute_error", Self::AbsoluteError),
        ("poisson", Self::Poisson),
    ];

    /// The criterion of this name; `None` for absolute error, which has a splitter of its own.
    pub fn criterion(self) -> Option<&'static dyn Criterion> {
        Some(match self {
            Self::Gini => &Gini,
            Self::Entropy => &Entropy,
            Self::SquaredError => &SquaredError,
            Self::Poisson => &Poisson,
            Self::GainRatio => &GainRatio,
            Self::AbsoluteError => return None,
        })
    }
}

impl std::str::FromStr for CriterionKind {
    type Err = Error;

    fn from_str(name: &str) -> Result<Self, Error> {
        let found = Self::NAMES.iter().find(|(known, _)| *known == name.replace('-', "_"));
        found.map(|(_, kind)| *kind).ok_or_else(|| {
            let known: Vec<_> = Self::NAMES.iter().map(|(known, _)| *known).collect();
            boscage_split::Error::setting("criterion", name, format!("one of {}", known.join(", ")))
                .into()
        })
    }
}

/// The kind of [`IndexSet`](crate::IndexSet) that is intersected. It never changes the model.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum SetKind {
    /// See [`Bitset`](boscage_index::Bitset).
    #[default]
    Bitset,
    /// See [`SortedVec`](boscage_index::SortedVec).
    SortedVec,
    /// See [`Roaring`](boscage_index::Roaring).
    Roaring,
}

/// A factor on the weight of each row, by its class. Those of several outputs multiply.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub enum ClassWeights {
    /// No factor.
    #[default]
    Equal,
    /// Factors that give every class the same weight in all.
    Balanced,
    /// For each output, a factor for each of its classes.
    Given(Vec<Vec<f64>>),
    /// As `Balanced`, but among the rows of each tree, after they are drawn.
    BalancedInEachBag,
}

impl ClassWeights {
    /// The weight of each row, with its classes' factors; `None` if there is neither.
    pub(crate) fn row_weights(&self, examples: &Examples<'_>) -> Result<Option<Vec<f64>>, Error> {
        if matches!(self, Self::Equal | Self::BalancedInEachBag) {
            return Ok(examples.weights.clone());
        }
        let mut weights: Vec<f64> =
            (0..examples.n_rows()).map(|row| examples.weight(row)).collect();
        let mut shares = examples.prior().into_iter();
        for (number, targets) in examples.targets.iter().enumerate() {
            let (name, n_classes) = (&targets.output.name, targets.output.classes.len());
            let TargetValues::Classes(classes) = &targets.given else {
                return Err(Error::target(name, "is numbers, but class weights need classes"));
            };
            let balanced = shares
                .by_ref()
                .take(n_classes)
                .map(|share| if share > 0.0 { 1.0 / (share * n_classes as f64) } else { 0.0 });
            let factors = match self {
                Self::Given(outputs) => outputs.get(number).cloned().unwrap_or_default(),
                _ => balanced.collect(),
            };
            if factors.len() != n_classes
                || factors.iter().any(|factor| !(0.0..f64::INFINITY).contains(factor))
            {
                let expected = format!(
                    "a finite number that is not negative for each of the {n_classes} classes of `{name}`"
                );
                return Err(boscage_split::Error::setting(
                    "class_weights",
                    format!("{factors:?}"),
                    expected,
                )
                .into());
            }
            weights
                .iter_mut()
                .zip(classes)
                .for_each(|(weight, &class)| *weight *= factors[class as usize]);
        }
        Ok(Some(weights))
    }
}
