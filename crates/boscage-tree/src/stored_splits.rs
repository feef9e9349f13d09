//! A tree's splits in a file: all the rules, and then each child as a small number.

use boscage_split::{Fork, NodeId};
use serde::de::Error;
use serde::{Deserialize, Deserializer, Serialize, Serializer};

/// In a tree grown depth first, a child is near its parent if it is a split, and near the leaf
/// before it if it is a leaf.
#[derive(Default)]
struct Distances {
    last_leaf: i64,
}

impl Distances {
    fn of(&mut self, parent: usize, child: NodeId) -> i64 {
        match child.leaf() {
            Some(leaf) => {
                2 * (leaf as i64 - std::mem::replace(&mut self.last_leaf, leaf as i64)) + 1
            }
            None => 2 * (i64::from(child.to_bits()) - parent as i64),
        }
    }

    fn child(&mut self, parent: usize, distance: i64) -> NodeId {
        if distance % 2 == 0 {
            return NodeId::of_split(parent.wrapping_add_signed((distance / 2) as isize));
        }
        self.last_leaf = self.last_leaf.wrapping_add(distance >> 1);
        NodeId::of_leaf(self.last_leaf as usize)
    }
}

pub(crate) fn serialize<R: Serialize, S: Serializer>(
    splits: &[Fork<R>],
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
) -> Result<Vec<Fork<R>>, D::Error> {
    let (rules, children) = <(Vec<R>, Vec<[i64; 2]>)>::deserialize(deserializer)?;
    if rules.len() != children.len() {
        return Err(D::Error::invalid_length(children.len(), &"children for each rule"));
    }
    let mut distances = Distances::default();
    let fork = |(parent, (rule, children)): (usize, (R, [i64; 2]))| Fork {
        rule,
        children: children.map(|distance| distances.child(parent, distance)),
    };
    Ok(rules.into_iter().zip(children).enumerate().map(fork).collect())
}
