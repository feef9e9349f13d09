//! The losses that a boosted model can be saved with.

use std::fmt;
use std::str::FromStr;

use boscage_boost::{GammaLoss, LogLoss, Objective, PoissonLoss, QuantileLoss, SquaredLoss};
use boscage_data::SettingError;
use boscage_ensemble::Link;
use serde::{Deserialize, Serialize};

use crate::examples::Task;
use crate::model::TargetHead;

/// What boosting minimises. It parses from its name, such as `poisson` or `quantile=0.9`.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub enum Loss {
    /// For classes.
    LogLoss,
    /// The prediction is the mean.
    SquaredError,
    /// The prediction is the median.
    AbsoluteError,
    /// The prediction is this quantile.
    Quantile(f64),
    /// For counts and rates, whose predicted mean is above 0.
    Poisson,
    /// For amounts above 0, whose spread grows with their mean.
    Gamma,
}

impl Loss {
    const NAMED: [(&str, Self); 5] = [
        ("log-loss", Self::LogLoss),
        ("squared-error", Self::SquaredError),
        ("absolute-error", Self::AbsoluteError),
        ("poisson", Self::Poisson),
        ("gamma", Self::Gamma),
    ];

    /// The usual one for a task.
    pub fn of(task: Task) -> Self {
        if task == Task::Classification { Self::LogLoss } else { Self::SquaredError }
    }

    /// The task that it is for.
    pub fn task(self) -> Task {
        if self == Self::LogLoss { Task::Classification } else { Task::Regression }
    }

    pub(super) fn objective(self) -> Box<dyn Objective> {
        match self {
            Self::LogLoss => Box::new(LogLoss),
            Self::SquaredError => Box::new(SquaredLoss),
            Self::AbsoluteError => Box::new(QuantileLoss(0.5)),
            Self::Quantile(level) => Box::new(QuantileLoss(level)),
            Self::Poisson => Box::new(PoissonLoss),
            Self::Gamma => Box::new(GammaLoss),
        }
    }

    /// What its objective's value is multiplied by to be this loss.
    pub(super) fn factor(self) -> f64 {
        if self == Self::AbsoluteError { 2.0 } else { 1.0 }
    }

    pub(super) fn head(self, n_classes: usize) -> TargetHead {
        let quantile = if let Self::Quantile(level) = self { Some(level) } else { None };
        TargetHead { link: self.link(n_classes), quantile }
    }

    /// What makes predictions of the margins, given the number of classes if there are any.
    pub fn link(self, n_classes: usize) -> Link {
        match self {
            Self::LogLoss if n_classes == 2 => Link::Logit,
            Self::LogLoss => Link::Softmax,
            Self::Poisson | Self::Gamma => Link::Log,
            _ => Link::Identity,
        }
    }
}

impl FromStr for Loss {
    type Err = SettingError;

    fn from_str(text: &str) -> Result<Self, SettingError> {
        let name = text.replace('_', "-");
        let level = name.strip_prefix("quantile=").and_then(|level| level.parse().ok());
        let quantile = level.filter(|&level| level > 0.0 && level < 1.0).map(Self::Quantile);
        let named = Self::NAMED.iter().find(|(own, _)| *own == name).map(|&(_, loss)| loss);
        named.or(quantile).ok_or_else(|| {
            let names = Self::NAMED.map(|(name, _)| name).join(", ");
            SettingError::setting(
                "loss",
                text,
                format!("{names}, or quantile=Q with Q between 0 and 1"),
            )
        })
    }
}

impl fmt::Display for Loss {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Quantile(level) => write!(f, "quantile={level}"),
            _ => {
                f.write_str(Self::NAMED.iter().find(|(_, loss)| loss == self).map_or("", |it| it.0))
            }
        }
    }
}
