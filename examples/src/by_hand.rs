//! The ready-made forest, composed by hand from the component crates.

use boscage::Runner;
use boscage::data::Dataset;
use boscage::ensemble::{Error, Forest, ForestParams};
use boscage::sample::Bootstrap;
use boscage::split::{BinaryRule, BinarySplitter, Gini, MaxFeatures, SplitOptions};
use boscage::tree::{ClassShares, ProbabilityLeaves};

/// What `Learner::forest()` grows for classes. Any of the four parts can be swapped for your own.
pub fn random_forest(
    data: &Dataset,
    runner: &Runner,
) -> Result<Forest<BinaryRule, ProbabilityLeaves>, Error> {
    let (sampler, criterion, leaf_model) = (Bootstrap::default(), Gini, ClassShares);
    let splitter =
        BinarySplitter::new(data, criterion, SplitOptions::for_forest(MaxFeatures::Sqrt))?;
    ForestParams::default().fit(&sampler, &splitter, &leaf_model, runner)
}

#[cfg(test)]
mod tests {
    use boscage::testkit::{check_ensemble, data};
    use boscage::{Examples, Learner, ModelFile};

    use super::*;

    #[test]
    fn it_has_the_bytes_of_the_ready_made_forest() {
        let data = data::classes(3);
        let forest = random_forest(&data, &Runner::new()).unwrap();
        check_ensemble(&forest, &data::table());

        let classes = data.target().as_labels().unwrap().classes.iter().copied().map(f64::from);
        let examples = Examples::classification(data::table(), Vec::from_iter(classes)).unwrap();
        let model = Learner::forest().fit(&examples).unwrap();

        let (mut by_hand, mut ready_made) = (ModelFile::new(), ModelFile::new());
        by_hand.put_forest(&forest).unwrap();
        model.forest().put_in(&mut ready_made).unwrap();
        assert!(by_hand.to_bytes() == ready_made.to_bytes());
    }
}
