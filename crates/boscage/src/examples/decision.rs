//! From the probabilities of the classes to the one that is predicted.

use boscage_data::{SettingError, likeliest};
use serde::{Deserialize, Serialize};

use crate::error::Error;
use crate::examples::{Examples, Output};

/// How a model of one output picks a class. By default it is the likeliest.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Decision {
    /// For each class, the cost of getting one of its rows wrong. The class of least expected cost
    /// is picked, unless there is a threshold.
    pub costs: Option<Vec<f64>>,
    /// A class that is picked when, and only when, its probability is at least this.
    pub threshold: Option<(usize, f64)>,
}

impl Decision {
    /// The class that it picks, given the probability of each.
    pub fn of(&self, probabilities: &[f64]) -> usize {
        let worth = |class: usize| match (self.threshold, &self.costs) {
            (Some((own, least)), _) if own == class => {
                if probabilities[class] >= least {
                    f64::INFINITY
                } else {
                    -1.0
                }
            }
            (_, Some(costs)) => probabilities[class] * costs[class],
            _ => probabilities[class],
        };
        if self.is_likeliest() {
            return likeliest(probabilities);
        }
        (1..probabilities.len()).fold(0, |best, at| if worth(at) > worth(best) { at } else { best })
    }

    /// Whether it has neither costs nor a threshold.
    pub fn is_likeliest(&self) -> bool {
        self.costs.is_none() && self.threshold.is_none()
    }

    pub(crate) fn suits(&self, outputs: &[Output]) -> bool {
        let n_classes = if let [only] = outputs { only.classes.len() } else { 0 };
        self.costs.as_ref().is_none_or(|costs| n_classes > 0 && costs.len() == n_classes)
            && self.threshold.is_none_or(|(class, _)| class < n_classes)
    }

    pub(crate) fn set_threshold(
        &mut self,
        positive: Option<usize>,
        threshold: f64,
    ) -> Result<(), SettingError> {
        if !(0.0..=1.0).contains(&threshold) {
            return Err(SettingError::setting(
                "threshold",
                threshold,
                "a probability, from 0 to 1",
            ));
        }
        let needs =
            || SettingError::needs("a threshold", "two classes, or a positive one that is named");
        self.threshold = Some((positive.ok_or_else(needs)?, threshold));
        Ok(())
    }
}

impl Examples<'_> {
    /// Gives, by label, the cost of getting a row of that class wrong; it is 1 for any other. A model
    /// then calibrates its probabilities, keeps the costs, and predicts the class of least expected cost.
    #[must_use]
    pub fn costs(mut self, costs: impl IntoIterator<Item = (impl Into<String>, f64)>) -> Self {
        self.named.costs = costs.into_iter().map(|(label, cost)| (label.into(), cost)).collect();
        self
    }

    /// Has a model predict its [positive](Self::positive) class where the probability is at least this.
    #[must_use]
    pub fn threshold(mut self, threshold: f64) -> Self {
        self.named.threshold = Some(threshold);
        self
    }

    /// Fails unless there is one output, of classes, as `part` needs.
    pub(crate) fn only_classes(&self, part: &'static str) -> Result<&Output, SettingError> {
        match &self.targets[..] {
            [only] if !only.output.classes.is_empty() => Ok(&only.output),
            _ => Err(SettingError::needs(part, "a classification with one target")),
        }
    }

    /// Of two classes, the one that costs more to miss.
    pub(super) fn costlier(&self, output: &Output) -> Option<usize> {
        let cost = |class| {
            let mut given = self.named.costs.iter();
            given.find(|(label, _)| output.class(label).ok() == Some(class)).map_or(1.0, |it| it.1)
        };
        (output.classes.len() == 2 && cost(0) != cost(1)).then(|| usize::from(cost(1) > cost(0)))
    }

    /// That of their costs and threshold. Each row has a target.
    pub(crate) fn decision(&self) -> Result<Decision, Error> {
        let mut decision = Decision::default();
        for (at, (label, cost)) in self.named.costs.iter().enumerate() {
            let output = self.only_classes("a cost")?;
            let class = output.class(label)?;
            if !(*cost > 0.0 && cost.is_finite()) {
                return Err(SettingError::setting("a cost", cost, "a number above 0").into());
            } else if self.named.costs[..at]
                .iter()
                .any(|(other, _)| output.class(other).ok() == Some(class))
            {
                return Err(Error::target(
                    &output.name,
                    format!("has two costs for the class `{label}`"),
                ));
            }
            decision.costs.get_or_insert_with(|| vec![1.0; output.classes.len()])[class] = *cost;
        }
        if let Some(threshold) = self.named.threshold {
            let output = self.only_classes("a threshold")?;
            decision.set_threshold(self.positive_among(output, &self.prior())?, threshold)?;
        }
        Ok(decision)
    }
}
