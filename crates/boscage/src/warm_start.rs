//! Growing more trees for a model, and taking single trees out of one.

use boscage_data::{Dataset, Rows, Target};

use crate::{Ensemble, Error, Examples, Learner, Model, Training, Tree, Trees, with_forest};

impl Learner {
    /// Grows as many trees as `model` lacks of this learner's number, and returns it with them.
    ///
    /// With the same examples and settings, the result is the model that [`train`](Self::train)
    /// grows at once. Other examples are read by the model's columns, levels and classes. There are
    /// then no out-of-bag results, as it is unknown which of them the earlier trees saw.
    pub fn train_more(&self, model: &Model, examples: &Examples<'_>) -> Result<Training, Error> {
        model.check_has_target("adding trees")?;
        if self.forest.n_trees < model.n_trees() {
            let expected = format!("at least the {} that the model has", model.n_trees());
            return Err(
                boscage_split::Error::setting("n_trees", self.forest.n_trees, expected).into()
            );
        }
        let mut examples = examples.clone();
        if examples.task() != model.task() || examples.answers.len() != model.outputs().len() {
            let problem = format!(
                "does not suit a model for {} of {} output(s)",
                model.task(),
                model.outputs().len()
            );
            return Err(Error::target(&examples.answers[0].output.name, problem));
        }
        for (answers, known) in examples.answers.iter_mut().zip(model.outputs()) {
            *answers = answers.in_classes_of(known);
            if let Some(new) = answers.output.classes.get(known.classes.len()) {
                let problem = format!("has the class `{new}`, which the earlier trees lack");
                return Err(Error::target(&known.name, problem));
            }
        }
        self.train_after(Some(model), &examples)
    }

    /// The learner of only the trees that come after those of a model.
    pub(crate) fn after(&self, model: &Model) -> Self {
        let mut rest = self.clone().n_trees(self.forest.n_trees - model.n_trees());
        rest.forest.first_tree = self.forest.first_tree.wrapping_add(model.n_trees());
        rest
    }

    /// A hash of all that bags are drawn from, which is the same only if they can be drawn again.
    ///
    /// Where the first tree sends some of the rows stands for their features, in any layout.
    pub(crate) fn bags_fingerprint(&self, data: &Dataset, trees: &Trees) -> u64 {
        fn mix(hash: u64, word: u64) -> u64 {
            (hash.rotate_left(23) ^ word).wrapping_mul(0x9e37_79b9_7f4a_7c15)
        }
        let floats = |hash, values: &[f64]| values.iter().map(|v| v.to_bits()).fold(hash, mix);
        let codes = |hash, codes: &[u32]| codes.iter().map(|&code| code.into()).fold(hash, mix);
        let hash = format!("{:?}", self.sampling).bytes().map(u64::from).fold(0, mix);
        let hash = floats(hash, data.weights().unwrap_or_default());
        let hash = codes(hash, data.groups().unwrap_or_default());
        let rows = (0..data.n_rows()).step_by(data.n_rows().div_ceil(512)).map(|row| data.row(row));
        let hash = with_forest!(trees, forest => rows.map(|row| forest.members()[0].leaf(&row) as u64).fold(hash, mix));
        match data.target() {
            Target::Classes(outputs) => {
                outputs.iter().fold(hash, |hash, labels| codes(hash, &labels.classes))
            }
            Target::Values(outputs) => {
                outputs.iter().fold(hash, |hash, values| floats(hash, values))
            }
        }
    }
}

impl Trees {
    /// Adds trees of the same kind, schema and outputs.
    pub fn merge(&mut self, more: Self) -> Result<(), Error> {
        Ok(match (self, more) {
            (Self::Shares(forest), Self::Shares(more)) => forest.merge(more),
            (Self::Means(forest), Self::Means(more)) => forest.merge(more),
            (Self::Multiway(forest), Self::Multiway(more)) => forest.merge(more),
            _ => Err(boscage_ensemble::Error::Mismatch("rules or leaves")),
        }?)
    }
}

impl Model {
    /// One of the trees, counted from 0, as a model of its own.
    pub fn member(&self, tree: usize) -> Result<Self, Error> {
        self.check_tree(tree)?;
        let trees = match self.trees() {
            Trees::Shares(forest) => Trees::Shares(forest.only(tree)),
            Trees::Means(forest) => Trees::Means(forest.only(tree)),
            Trees::Multiway(forest) => Trees::Multiway(forest.only(tree)),
        };
        let mut about = self.about.clone();
        let params = &mut about.learner.forest;
        params.n_trees = 1;
        (params.seed, params.first_tree) =
            with_forest!(self.trees(), forest => forest.origin(tree));
        about.out_of_bag = None;
        let mut member = Self::new(trees, about);
        member.inherit(self);
        Ok(member)
    }

    pub(crate) fn check_tree(&self, tree: usize) -> Result<(), Error> {
        if tree < self.n_trees() {
            return Ok(());
        }
        let expected = format!("a number from 0 to {}", self.n_trees() - 1);
        Err(boscage_split::Error::setting("tree", tree, expected).into())
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Table;

    fn examples(rows: std::ops::Range<i32>, n_classes: i32) -> Examples<'static> {
        let x: Vec<i32> = rows.clone().map(|row| row * 7 % 31).collect();
        let y: Vec<i32> = rows.map(|row| row * row / 5 % n_classes).collect();
        Examples::classification(Table::from_columns([("x", x.into())]).unwrap(), y).unwrap()
    }

    #[test]
    fn growing_in_steps_gives_the_model_grown_at_once() {
        let (examples, learner) = (examples(0..80, 3), |n| Learner::forest().seed(4).n_trees(n));
        let mut model = learner(3).fit(&examples).unwrap();
        for n_trees in [8, 8, 20] {
            model = learner(n_trees).train_more(&model, &examples).unwrap().model;
        }
        assert!(model.out_of_bag().is_some());
        assert_eq!(
            model.to_bytes().unwrap(),
            learner(20).fit(&examples).unwrap().to_bytes().unwrap()
        );
        assert!(learner(19).train_more(&model, &examples).is_err());
    }

    #[test]
    fn other_rows_end_the_out_of_bag_results_and_may_bring_no_new_class() {
        let (first, second) = (examples(0..80, 3), examples(1..81, 2));
        let model = Learner::forest().n_trees(5).fit(&first).unwrap();
        let more = Learner::forest().n_trees(9).train_more(&model, &second).unwrap();
        let again = Learner::forest().n_trees(12).train_more(&more.model, &second).unwrap();
        assert!(more.out_of_bag.is_none() && again.out_of_bag.is_none());
        assert_eq!(again.model.outputs(), model.outputs());
        let error = Learner::forest().train_more(&model, &examples(0..80, 4)).unwrap_err();
        assert!(error.to_string().contains("the class `3`"), "{error}");
    }

    #[test]
    fn rows_that_have_moved_under_the_same_targets_end_them_too() {
        let first = examples(0..80, 3);
        let moved =
            Examples::new(first.table().select(&Vec::from_iter((0..80).rev())), first.answers())
                .unwrap();
        let model = Learner::forest().n_trees(5).fit(&first).unwrap();
        let more = Learner::forest().n_trees(9).train_more(&model, &moved).unwrap();
        assert_eq!(
            (more.unscored, more.model.out_of_bag()),
            (Some(crate::Unscored::OtherRows), None)
        );
    }

    #[test]
    fn a_forest_is_the_mean_of_its_members() {
        let examples = examples(0..80, 3);
        let model = Learner::forest().n_trees(4).fit(&examples).unwrap();
        let predict = |model: &Model| model.predict(examples.table()).unwrap().values;
        let members = (0..4).map(|tree| predict(&model.member(tree).unwrap()));
        assert_eq!(members.reduce(|a, b| a + b).unwrap() / 4.0, predict(&model));
        assert!(model.member(4).is_err());
    }
}
