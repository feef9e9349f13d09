//! Lists with tied scores, against the textbook formulas on every order.

use boscage_metric::{List, ListMetric, Metric};
use rand::RngExt;

use crate::*;

const NAMES: &str = "precision@ recall@ f2@ hit_rate@ map@ map_min@ mrr@ ndcg@ ndcg_exp@";

/// Some of six items, with values that often tie.
fn some_items(rng: &mut Xoshiro256PlusPlus) -> Vec<(u32, f64)> {
    let all: Vec<_> = (0..6).map(|item| (item, rng.random_range(0..3).into())).collect();
    all.into_iter().filter(|_| rng.random_bool(0.7)).collect()
}

/// The textbook values of [`NAMES`], from the grades in the order shown.
fn textbook(shown: &[f64], ideal: &[f64], k: usize) -> [f64; 9] {
    let ranks: Vec<f64> =
        (1..).zip(shown).take(k).filter(|x| *x.1 > 0.0).map(|x| f64::from(x.0)).collect();
    let (hits, relevant) = (ranks.len() as f64, ideal.len() as f64);
    let (precision, recall) = (hits / k as f64, hits / relevant);
    let f2 = if hits > 0.0 { 5.0 * precision * recall / (4.0 * precision + recall) } else { 0.0 };
    let precisions: f64 = (1..).zip(&ranks).map(|(n, rank)| f64::from(n) / rank).sum();
    let dcg = |grades: &[f64], gain: fn(f64) -> f64| -> f64 {
        (2..).zip(grades).take(k).map(|(n, &grade)| gain(grade) / f64::from(n).log2()).sum()
    };
    let ndcg = |gain| dcg(shown, gain) / dcg(ideal, gain);
    let reciprocal = ranks.first().map_or(0.0, |rank| 1.0 / rank);
    let over_min = precisions / relevant.min(k as f64);
    [
        precision,
        recall,
        f2,
        hits.min(1.0),
        precisions / relevant,
        over_min,
        reciprocal,
        ndcg(|g| g),
        ndcg(|g| g.exp2() - 1.0),
    ]
}

/// Every order of the items in which scores never rise.
fn orders(items: &[(u32, f64)]) -> Vec<Vec<u32>> {
    let best = items.iter().map(|item| item.1).fold(0.0, f64::max);
    let firsts = (0..items.len()).filter(|&at| items[at].1 == best);
    let starting_with = |at: usize| {
        let rests = orders(&[&items[..at], &items[at + 1..]].concat());
        rests.into_iter().map(move |rest| [vec![items[at].0], rest].concat())
    };
    if items.is_empty() { vec![vec![]] } else { firsts.flat_map(starting_with).collect() }
}

#[test]
fn tied_lists_score_the_mean_over_every_order() {
    let mut rng = rng(2);
    for _ in 0..300 {
        let (grades, scores, k) =
            (some_items(&mut rng), some_items(&mut rng), rng.random_range(1..8));
        let mut ideal: Vec<f64> =
            grades.iter().map(|item| item.1).filter(|&grade| grade > 0.0).collect();
        ideal.sort_by(|a, b| b.total_cmp(a));
        if ideal.is_empty() || scores.is_empty() {
            continue;
        }
        let grade = |item: &u32| {
            grades.iter().find(|graded| graded.0 == *item).map_or(0.0, |graded| graded.1)
        };
        let values =
            |order: &Vec<u32>| textbook(&order.iter().map(grade).collect::<Vec<_>>(), &ideal, k);
        let all: Vec<_> = orders(&scores).iter().map(values).collect();
        let means: [f64; 9] =
            std::array::from_fn(|at| all.iter().map(|one| one[at]).sum::<f64>() / all.len() as f64);
        let list = List::new(&grades, &scores).unwrap();
        let names = NAMES.replace('@', &format!("@{k}"));
        for (name, mean) in names.split(' ').zip(means) {
            let Some(ListMetric::Ranking(score, k)) = named(name).list_metric() else { panic!() };
            assert_close(score.at(k).of([&list]), mean);
        }
        let text = |items: &[(u32, f64)]| {
            items.iter().map(|(item, x)| format!("u {item} {x}")).collect::<Vec<_>>().join(",")
        };
        assert_scores(keyed(&names), &text(&grades), &text(&scores), &means);
    }
}
