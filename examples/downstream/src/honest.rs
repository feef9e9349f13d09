//! An honest regression forest (Wager and Athey, 2018): half of each tree's rows choose its
//! splits, and the other half fill its leaves.

use boscage::ensemble::ForestParams;
use boscage::sample::{Size, Subsample};
use boscage::split::{BinarySplitter, MaxFeatures, SplitOptions, SquaredError};
use boscage::tree::{Grower, MeanValue};
use boscage::{Error, Fitted, Kind, Trainer, TrainingJob, TrainingOptions};

const SAMPLER: Subsample = Subsample(Size::Fraction(0.5));

#[derive(Clone, Debug, Default, serde::Serialize, serde::Deserialize)]
pub(crate) struct HonestForest(ForestParams);

impl Kind for HonestForest {
    const KIND: &str = "downstream/honest forest";
}

impl Trainer for HonestForest {
    fn grow(&self, job: &TrainingJob<'_>) -> Result<Fitted, Error> {
        let (data, runner) = (job.data()?, job.runner);
        let options = SplitOptions::for_forest(MaxFeatures::All);
        let splitter = BinarySplitter::new(data, SquaredError, options)?;
        let outputs = data.target().outputs();
        let forest = self.0.fit_with(&SAMPLER, data, outputs, runner, |bag, mut rng| {
            let [for_splits, for_leaves] = bag.split(0.5, data.groups(), &mut rng);
            let mut grower = Grower::new(&splitter, &MeanValue, &self.0.limits)?;
            grower.grow(&for_splits, rng, runner)?.refit(&MeanValue, data, &for_leaves)
        })?;
        Ok(Fitted::new(forest))
    }

    fn options(&self) -> TrainingOptions {
        TrainingOptions::bagged(SAMPLER)
    }
}
