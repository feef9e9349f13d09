//! Leaves of four means, from which a forest's effect follows.

use boscage::Link;
use boscage::data::{Outputs, Target};
use boscage::ensemble::CustomLink;
use boscage::split::NodeView;
use boscage::tree::{LeafModel, RegressionLeaves};

/// The effect is the slope of the centred outcome on the centred treatment. The means are averaged
/// over the trees before any is divided, so a leaf needs no rows of both treatments.
pub(crate) const SLOPE: Link = Link::Custom(&CustomLink {
    sums: &["outcome", "treatment", "outcome × treatment", "treatment²"],
    apply: |means| slope(four(means)),
    multipliers: |from, to| multipliers(four(from), four(to)).into(),
});

fn four(means: &[f64]) -> [f64; 4] {
    std::array::from_fn(|at| means[at])
}

pub(crate) fn slope([y, w, yw, ww]: [f64; 4]) -> f64 {
    let variance = ww - w * w;
    if variance > 1e-12 * ww { (yw - y * w) / variance } else { f64::NAN }
}

/// The slope's gradient at the midpoints of the slope, the variance and the means. It is exact for
/// the whole move, as `Δ(ab) = ā Δb + b̄ Δa` is, and so a column that changes only how much the
/// treatment varies gets no credit.
fn multipliers(from: [f64; 4], to: [f64; 4]) -> [f64; 4] {
    let middle = |of: fn([f64; 4]) -> f64| f64::midpoint(of(from), of(to));
    let (y, w) = (middle(|[y, ..]| y), middle(|[_, w, ..]| w));
    let (effect, variance) = (middle(slope), middle(|[_, w, _, ww]| ww - w * w));
    [-w, 2.0 * effect * w - y, 1.0, -effect].map(|factor| factor / variance)
}

/// The outcome and the treatment of each of a node's rows, with its weight.
pub(crate) fn rows<'a>(node: &NodeView<'a>) -> impl Iterator<Item = [f64; 3]> + use<'a> {
    let Target::Values(outputs) = node.data().target() else { unreachable!("they were centred") };
    let (outcomes, treatments) = (&outputs[0], &outputs[1]);
    node.weighted_rows().map(|(row, weight)| [outcomes[row], treatments[row], weight])
}

pub(crate) fn means(node: &NodeView<'_>) -> [f64; 4] {
    let add = |sums: [f64; 4], [y, w, weight]: [f64; 3]| {
        let terms = [y, w, y * w, w * w];
        std::array::from_fn(|at| sums[at] + weight * terms[at])
    };
    let weight = node.weight();
    rows(node).fold([0.0; 4], add).map(|sum| sum / weight)
}

pub(crate) struct Moments;

impl LeafModel for Moments {
    type Leaves = RegressionLeaves;

    fn outputs(&self, _target: &Target) -> Outputs {
        Outputs::Values(4)
    }

    fn empty(&self, _target: &Target) -> RegressionLeaves {
        RegressionLeaves::new(4)
    }

    fn fit(&self, node: &NodeView<'_>, leaves: &mut RegressionLeaves) {
        means(node).into_iter().for_each(|mean| leaves.push(mean));
    }
}
