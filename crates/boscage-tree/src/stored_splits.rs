//! A tree's splits in a file: all the rules, and then each child as a small number.

use std::hint::select_unpredictable;

use serde::de::Error;
use serde::{Deserialize, Deserializer, Serialize, Serializer};

use crate::NodeId;
use crate::splits::SplitNode;

/// In a tree grown depth first, a child is near its parent if it is a split, and near the leaf
/// before it if it is a leaf.
#[derive(Default)]
struct Distances {
    last_leaf: i64,
}

/// Whether a child is a leaf cannot be predicted, so neither way branches on it.
impl Distances {
    #[inline]
    fn of(&mut self, parent: usize, child: NodeId) -> i64 {
        let first_leaf = NodeId::of_leaf(0).to_bits();
        let (is_leaf, number) =
            (child.to_bits() >= first_leaf, i64::from(child.to_bits() % first_leaf));
        let from = select_unpredictable(is_leaf, self.last_leaf, parent as i64);
        self.last_leaf = select_unpredictable(is_leaf, number, self.last_leaf);
        2 * (number - from) + i64::from(is_leaf)
    }

    #[inline]
    fn child(&mut self, parent: usize, distance: i64) -> NodeId {
        let is_leaf = distance & 1 == 1;
        let number = select_unpredictable(is_leaf, self.last_leaf, parent as i64)
            .wrapping_add(distance >> 1);
        self.last_leaf = select_unpredictable(is_leaf, number, self.last_leaf);
        select_unpredictable(
            is_leaf,
            NodeId::of_leaf(number as usize),
            NodeId::of_split(number as usize),
        )
    }
}

pub(crate) fn serialize<R: Serialize, S: Serializer>(
    splits: &[SplitNode<R>],
    serializer: S,
) -> Result<S::Ok, S::Error> {
    let mut distances = Distances::default();
    let children = splits
        .iter()
        .enumerate()
        .map(|(parent, split)| split.children.map(|child| distances.of(parent, child)));
    let rules = splits.iter().map(|split| &split.rule);
    (rules.collect::<Vec<_>>(), children.collect::<Vec<_>>()).serialize(serializer)
}

pub(crate) fn deserialize<'de, R: Deserialize<'de>, D: Deserializer<'de>>(
    deserializer: D,
) -> Result<Vec<SplitNode<R>>, D::Error> {
    let (rules, children) = <(Vec<R>, Vec<[i64; 2]>)>::deserialize(deserializer)?;
    if rules.len() != children.len() {
        return Err(D::Error::invalid_length(children.len(), &"children for each rule"));
    }
    let mut distances = Distances::default();
    let node = |(parent, (rule, children)): (usize, (R, [i64; 2]))| SplitNode {
        rule,
        children: children.map(|distance| distances.child(parent, distance)),
    };
    Ok(rules.into_iter().zip(children).enumerate().map(node).collect())
}
