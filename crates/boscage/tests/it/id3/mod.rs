//! ID3: published values, and its way with awkward columns.

mod mdl;

use boscage::sample::Rng;
use boscage::split::{Criterion, GainRatio, MultiwayRule, Rule, Sums};
use boscage::tree::{DecisionTree, ProbabilityLeaves};
use boscage::{
    Categories, Column, CriterionKind, Ensemble, Examples, Learner, MaxFeatures, Model, Monotone,
    Table, Tree,
};

/// The table of Quinlan's "Induction of Decision Trees" (1986).
pub(crate) fn weather() -> Examples<'static> {
    let column = |letters: &str, words: &[&'static str]| {
        let word = |letter| *words.iter().find(|word| word.starts_with(letter)).unwrap();
        Column::from(letters.chars().map(word).collect::<Vec<_>>())
    };
    let table = Table::from_columns([
        ("outlook", column("ssorrrossrsoor", &["sunny", "overcast", "rainy"])),
        ("temperature", column("hhhmcccmcmmmhm", &["hot", "mild", "cool"])),
        ("humidity", column("hhhhnnnhnnnhnh", &["high", "normal"])),
        ("windy", Vec::from_iter("ftfffttfffttft".chars().map(|c| c == 't')).into()),
        ("play", column("nnyyynynyyyyyn", &["yes", "no"])),
    ]);
    Examples::from_table(table.unwrap(), "play").unwrap()
}

fn trees(model: &Model) -> &[DecisionTree<MultiwayRule, ProbabilityLeaves>] {
    let forest = model
        .forest()
        .downcast::<boscage::split::MultiwayRule, boscage::tree::ProbabilityLeaves>()
        .unwrap();
    forest.members()
}

fn levels(keys: impl IntoIterator<Item = usize>) -> Column<'static> {
    Categories::from_keys(keys.into_iter().map(Some), usize::to_string).into()
}

fn examples<const N: usize>(columns: [Column<'static>; N], y: Column<'_>) -> Examples<'static> {
    Examples::classification(Table::from_unnamed_columns(columns.into()).unwrap(), y).unwrap()
}

fn predict(model: &Model, x: impl Into<Column<'static>>) -> Vec<f64> {
    let table = Table::from_unnamed_columns(vec![x.into()]).unwrap();
    model.predict(&table).unwrap().values.column(1).to_vec()
}

#[test]
fn the_weather_gains_are_quinlans() {
    let model = Learner::id3().fit(&weather()).unwrap();
    assert!((trees(&model)[0].gains()[0] / 14.0 - 0.246).abs() < 1e-3);

    let outlook = [[2.0, 3.0], [4.0, 0.0], [3.0, 2.0]];
    let children = outlook.each_ref().map(|sums| Sums { weight: sums.iter().sum(), sums });
    assert!((GainRatio.score(&children, GainRatio.gain(&children)) - 0.156).abs() < 1e-3);
}

#[test]
fn gain_ratio_does_not_reward_many_levels() {
    let y = || (0..40).map(|row| row / 20);
    let nearly_y = y().enumerate().map(|(row, y)| y.max(usize::from(row == 0)));
    let columns =
        [levels((0..40).map(|row| row / 2)), levels(nearly_y), levels((0..40).map(|row| row % 2))];
    let examples = examples(columns, levels(y()));
    let root = |criterion| {
        trees(&Learner::id3().criterion(criterion).fit(&examples).unwrap())[0].rule(0).feature()
    };
    assert_eq!([root(CriterionKind::Entropy), root(CriterionKind::GainRatio)], [0, 1]);
}

#[test]
fn missing_and_unseen_values_share_a_branch() {
    let x = Categories::from_keys([Some("a"), Some("a"), Some("b"), None], |x| x.to_string());
    let model = Learner::id3().fit(&examples([x.into()], levels([0, 0, 0, 1]))).unwrap();
    assert_eq!(predict(&model, vec!["a", "b", "z"]), [0.0, 0.0, 1.0]);

    let x = vec![4.0, 4.0, f64::NAN, f64::NAN, f64::NAN];
    let model = Learner::id3().fit(&examples([x.clone().into()], levels([0, 0, 1, 1, 1]))).unwrap();
    assert_eq!(predict(&model, x), [0.0, 0.0, 1.0, 1.0, 1.0], "M1");
}

#[test]
fn a_branch_without_rows_predicts_as_its_node() {
    let y = || levels([0, 1, 1, 1]);
    let model = Learner::id3().fit(&examples([vec!["a", "b", "b", "b"].into()], y())).unwrap();
    assert_eq!(predict(&model, vec!["z"]), [0.75]);
    let model = Learner::id3().fit(&examples([vec![1.0, 2.0, 3.0, 4.0].into()], y())).unwrap();
    assert_eq!(predict(&model, vec![1.5, 1.6, f64::NAN]), [0.0, 1.0, 0.75]);
}

#[test]
fn any_two_numbers_can_be_told_apart() {
    let (e, inf) = (f64::EPSILON, f64::INFINITY);
    let pairs = [[0.0, 1e-7], [16777216.0, 16777217.0], [1.0 + e, 1.0 + 2.0 * e], [1e308, 1.7e308]];
    for x in pairs.into_iter().chain([[-inf, inf], [-inf, 0.0], [0.0, inf]]) {
        let model = Learner::id3().fit(&examples([x.to_vec().into()], levels([0, 1]))).unwrap();
        let model = Model::from_bytes(&model.to_bytes().unwrap()).unwrap();
        assert_eq!(predict(&model, x.to_vec()), [0.0, 1.0], "{x:?}");
    }
}

#[test]
fn a_split_that_gains_nothing_may_lead_to_one_that_does() {
    let xor = examples([levels([0, 0, 1, 1]), levels([0, 1, 0, 1])], levels([0, 1, 1, 0]));
    let model = Learner::id3().fit(&xor).unwrap();
    assert_eq!(model.predict(xor.table()).unwrap().classes(0), [0, 1, 1, 0]);
}

#[test]
fn a_rare_level_or_a_stray_gap_does_not_forbid_a_split() {
    let y = || (0..61).map(|row| usize::from((20..40).contains(&row)));
    let numbers = (0..61).map(|row| if row == 60 { f64::NAN } else { f64::from(row / 20) });
    for x in [levels((0..61).map(|row| row / 20)), Vec::from_iter(numbers).into()] {
        let model = Learner::id3().min_leaf(5).fit(&examples([x.clone()], levels(y()))).unwrap();
        assert_eq!(predict(&model, x), Vec::from_iter(y().map(|y| y as f64)));
    }
}

#[test]
fn a_category_is_used_once_on_a_path() {
    let mut rng = Rng::new(0);
    let mut column = |n_levels| levels((0..300).map(|_| rng.below(n_levels)));
    let examples = examples([column(3), column(9), column(30)], column(3));
    for min_leaf in [1, 4] {
        let model = Learner::id3_forest().n_trees(5).min_leaf(min_leaf).fit(&examples).unwrap();
        for tree in trees(&model) {
            let mut path = Vec::new();
            for (split, depth) in
                tree.walk().filter_map(|(node, depth)| Some((node.split()?, depth)))
            {
                path.truncate(depth);
                assert!(!path.contains(&tree.rule(split).feature()), "{model}");
                path.push(tree.rule(split).feature());
            }
            assert!(tree.depth() >= 2);
        }
    }
}

#[test]
fn features_are_drawn_evenly_from_those_that_can_split() {
    let (y, constant) = (|| levels((0..20).map(|row| row % 2)), || levels([0; 20]));
    let examples = examples([constant(), y(), constant(), y(), constant()], y());
    for max_features in [MaxFeatures::Count(1), MaxFeatures::All] {
        let model =
            Learner::id3_forest().n_trees(400).max_features(max_features).fit(&examples).unwrap();
        let n_first = trees(&model).iter().filter(|tree| tree.rule(0).feature() == 1).count();
        assert!(n_first.abs_diff(200) < 40, "{n_first}");
    }
}

#[test]
fn a_column_of_names_is_left_out() {
    let noisy = (0..200).map(|row| (row + usize::from(row % 10 == 0)) % 2);
    let examples = examples([levels(0..200), levels((0..200).map(|row| row % 2))], levels(noisy));
    let training = Learner::id3().train(&examples).unwrap();
    assert_eq!(training.left_out, ["x0"]);
    assert_eq!(trees(&training.model)[0].rule(0).feature(), 1);
}

#[test]
fn a_forest_votes_and_is_the_same_on_any_threads() {
    let table = boscage::testkit::data::table();
    let examples = Examples::from_table(table, "few").unwrap();
    let [one, two, seven] =
        [1, 2, 7].map(|n| Learner::id3_forest().n_trees(8).threads(n).fit(&examples).unwrap());
    assert!([two, seven].iter().all(|other| other.to_bytes().unwrap() == one.to_bytes().unwrap()));
    let votes = one.predict(examples.table()).unwrap().values * 8.0;
    assert!(
        votes.iter().all(|votes| votes.fract() == 0.0) && votes.iter().any(|&votes| votes == 3.0)
    );
}

#[test]
fn what_id3_cannot_do_is_refused() {
    let numbers = Examples::regression(weather().table().clone(), vec![0.5; 14]).unwrap();
    assert_eq!(
        Learner::id3().fit(&numbers).unwrap_err().to_string(),
        "ID3 needs one target of classes"
    );
    let error = Learner::id3().monotone(vec![Monotone::Rising; 4]).fit(&weather()).unwrap_err();
    assert!(error.to_string().contains("not ID3"), "{error}");
}

#[test]
fn a_damaged_rule_is_not_sound() {
    let data = boscage::testkit::data::classes(2);
    let levels = |feature, levels: &[u32]| MultiwayRule::Levels { feature, levels: levels.into() };
    let intervals = |feature, thresholds: &[f64], missing| MultiwayRule::Intervals {
        feature,
        thresholds: thresholds.into(),
        missing,
    };
    for rule in
        [levels(3, &[0, 2]), levels(5, &[0, 1]), intervals(0, &[], 1), intervals(0, &[1.0], 0)]
    {
        assert!(rule.is_sound(data.schema(), &()), "{rule:?}");
    }
    let bad_levels = [levels(3, &[]), levels(3, &[2, 0]), levels(3, &[3]), levels(0, &[0])];
    let bad_intervals =
        [intervals(0, &[], 0), intervals(0, &[1.0], 3), intervals(0, &[2.0, 1.0], 3)];
    let bad_features = [intervals(3, &[1.0], 2), intervals(7, &[1.0], 2)];
    for rule in bad_levels.iter().chain(&bad_intervals).chain(&bad_features) {
        assert!(!rule.is_sound(data.schema(), &()), "{rule:?}");
    }
}
