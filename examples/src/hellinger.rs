//! A [`Criterion`]: the Hellinger distance of Cieslak and Chawla (2008), for a rare class.

use boscage::data::Target;
use boscage::split::{Criterion, Error, Sums};

/// How differently two classes spread over the children. How rare either is plays no part.
#[derive(Clone, Copy, Debug)]
pub struct Hellinger;

impl Criterion for Hellinger {
    fn gain(&self, children: &[Sums<'_>]) -> f64 {
        let total = |class: usize| children.iter().map(|child| child.sums[class]).sum::<f64>();
        let (first, second) = (total(0), total(1));
        let gap =
            |child: &Sums<'_>| (child.sums[0] / first).sqrt() - (child.sums[1] / second).sqrt();
        let distance = children.iter().map(|child| gap(child).powi(2)).sum::<f64>().sqrt();
        distance * (first + second)
    }

    fn check(&self, target: &Target) -> Result<(), Error> {
        match target.as_labels() {
            Some(labels) if labels.n_classes == 2 => Ok(()),
            _ => Err(Error::needs("the Hellinger distance", "two classes")),
        }
    }
}

#[cfg(test)]
mod tests {
    use boscage::data::Dataset;
    use boscage::ensemble::ForestParams;
    use boscage::sample::Bootstrap;
    use boscage::split::{BinarySplitter, Gini, MultiwaySplitter, SplitOptions};
    use boscage::testkit::{check_criterion, check_splitter, data};
    use boscage::tree::{ClassShares, DecisionTree, TreeLimits};
    use boscage::{MaxFeatures, Runner};

    use super::*;
    use crate::toy::{n_wrong, points};

    #[test]
    fn it_keeps_the_laws_and_serves_id3_too() {
        let data = data::classes(2);
        check_criterion(&Hellinger, &data);
        check_splitter(&MultiwaySplitter::new(&data, Hellinger, MaxFeatures::All).unwrap());
        assert!(Hellinger.check(data::classes(3).target()).is_err());
    }

    #[test]
    fn making_a_class_rare_moves_the_split_of_gini_but_not_its_own() {
        fn root(data: &Dataset, criterion: impl Criterion) -> Option<f64> {
            let splitter = BinarySplitter::new(data, criterion, SplitOptions::default()).unwrap();
            let tree =
                DecisionTree::fit(&splitter, &ClassShares, &TreeLimits::default(), 0).unwrap();
            tree.rule(0).threshold(tree.tables())
        }
        let (_, even) = points(500, 0, |x, y| x > 0.3 + 0.4 * y);
        let classes = &even.target().as_labels().unwrap().classes;
        let rare =
            even.clone().with_weights(classes.iter().map(|&c| [50.0, 1.0][c as usize]).collect());
        let rare = rare.unwrap();
        assert_eq!(root(&even, Hellinger), root(&rare, Hellinger));
        assert_ne!(root(&even, Gini), root(&rare, Gini));
    }

    #[test]
    fn a_forest_of_it_finds_a_rare_class_out_of_bag() {
        let (_, data) = points(1000, 0, |x, y| x < 0.2 && y < 0.2);
        let (sampler, runner) = (Bootstrap::default(), Runner::new());
        let splitter = BinarySplitter::new(&data, Hellinger, SplitOptions::default()).unwrap();
        let forest =
            ForestParams::default().fit(&sampler, &splitter, &ClassShares, &runner).unwrap();
        assert!(n_wrong(&forest.out_of_bag(&sampler, &data, &runner).unwrap(), &data) <= 4);
    }
}
