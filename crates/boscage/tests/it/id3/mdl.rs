//! The intervals of a number, against Fayyad and Irani's rule written as their paper has it.

use boscage::Learner;
use boscage::sample::Rng;
use boscage::split::MultiwayRule;

use super::{examples, levels, trees};

#[derive(Clone, Copy, Debug)]
struct Row {
    x: f64,
    class: usize,
    weight: f64,
}

fn weight(rows: &[Row]) -> f64 {
    rows.iter().map(|row| row.weight).sum()
}

/// The entropy, and the number of classes.
fn entropy(rows: &[Row]) -> (f64, f64) {
    let of_class = |class| rows.iter().filter(move |row| row.class == class).map(|row| row.weight);
    let shares = (0..8).map(|class| of_class(class).sum::<f64>() / weight(rows));
    let present = shares.filter(|&share| share > 0.0);
    present.fold((0.0, 0.0), |(bits, k), share| (bits - share * share.log2(), k + 1.0))
}

/// Tries every threshold of sorted rows, not only the boundaries between classes.
fn plain_thresholds(rows: &[Row]) -> Vec<f64> {
    let left_over = |at: usize| {
        let bits = |side: &[Row]| weight(side) * entropy(side).0;
        (bits(&rows[..at]) + bits(&rows[at..])) / weight(rows)
    };
    let cuts = (1..rows.len()).filter(|&at| rows[at - 1].x < rows[at].x);
    let best =
        cuts.reduce(|best, at| if left_over(at) < left_over(best) - 1e-11 { at } else { best });
    let Some(at) = best else { return vec![] };
    let [(e, k), (e1, k1), (e2, k2)] = [rows, &rows[..at], &rows[at..]].map(entropy);
    let delta = (3f64.powf(k) - 2.0).log2() - (k * e - k1 * e1 - k2 * e2);
    let n = rows.len() as f64;
    if e - left_over(at) <= ((n - 1.0).log2() + delta) / n {
        return vec![];
    }
    let middle = vec![rows[at - 1].x.midpoint(rows[at].x)];
    [plain_thresholds(&rows[..at]), middle, plain_thresholds(&rows[at..])].concat()
}

fn thresholds(rows: &[Row]) -> Vec<f64> {
    let x = Vec::from_iter(rows.iter().map(|row| row.x));
    let examples = examples([x.into()], levels(rows.iter().map(|row| row.class)));
    let examples = examples.weights(rows.iter().map(|row| row.weight).collect()).unwrap();
    let model = Learner::id3().max_depth(1).fit(&examples).unwrap();
    let tree = &trees(&model)[0];
    match (tree.n_splits() > 0).then(|| tree.rule(0)) {
        Some(MultiwayRule::Intervals { thresholds, .. }) => thresholds.to_vec(),
        _ => vec![],
    }
}

#[test]
fn intervals_equal_the_plain_reference() {
    let mut n_with = [0; 4];
    for seed in 0..600 {
        let mut rng = Rng::new(seed);
        let (n_values, n_classes, noise) = (2 + rng.below(150), 2 + rng.below(6), rng.unit() * 0.5);
        let bands: Vec<_> = (0..1 + rng.below(7)).map(|_| rng.below(n_classes)).collect();
        let mut rows = Vec::from_iter((0..2 + rng.below(150)).map(|_| {
            let x = rng.below(n_values);
            let is_noise = rng.unit() < noise;
            let class =
                if is_noise { rng.below(n_classes) } else { bands[x * bands.len() / n_values] };
            let weight = [1.0, 1.0 + rng.below(3) as f64, 0.1 + rng.unit()][seed as usize % 3];
            Row { x: x as f64, class, weight }
        }));
        let found = thresholds(&rows);
        rows.sort_by(|a, b| a.x.total_cmp(&b.x));
        assert_eq!(found, plain_thresholds(&rows), "seed {seed}");
        n_with[found.len().min(3)] += 1;
    }
    assert!(n_with.iter().all(|&n_cases| n_cases > 40), "the cases are too alike: {n_with:?}");
}

#[test]
fn a_long_chain_of_cuts_needs_no_stack() {
    let row = |x: usize| Row { x: x as f64, class: x / 25 % 2, weight: 1.0 };
    let rows: Vec<_> = (0..25 * 3000).map(row).collect();
    let thread = std::thread::Builder::new().stack_size(256 << 10).spawn(move || thresholds(&rows));
    assert_eq!(thread.unwrap().join().unwrap().len(), 2999);
}
