//! A node's rows, as criteria, rule finders and leaf models see them.

use boscage_data::{Dataset, Row, Rows, Target};
use smallvec::SmallVec;

use crate::{Growth, LeafLimits};

/// The rows of one node, with their weights.
#[derive(Clone, Copy, Debug)]
pub struct NodeView<'a> {
    data: &'a Dataset,
    growth: Growth<'a>,
    rows: &'a [u32],
    bounds: Bounds,
    /// The rows' tags and the shift that makes one a count, from a splitter that has them at hand.
    pub(crate) counts: (&'a [u32], u32),
    /// Set by a splitter that knows the rows to have one class, which spares looking at each.
    pub(crate) known_class: Option<u32>,
    pub(crate) known_weight: Option<f64>,
}

impl<'a> NodeView<'a> {
    /// A view of `rows`, which are distinct, in the bag, and at least one.
    #[inline]
    pub fn new(data: &'a Dataset, growth: Growth<'a>, rows: &'a [u32]) -> Self {
        Self {
            data,
            growth,
            rows,
            bounds: Bounds::NONE,
            counts: (&[], 0),
            known_class: None,
            known_weight: None,
        }
    }

    /// The same view, with bounds on what the node may predict.
    #[inline]
    pub fn with_bounds(self, bounds: Bounds) -> Self {
        Self { bounds, ..self }
    }

    /// The same view, from a splitter that knows the rows' weight and so saves adding it up.
    #[inline]
    pub fn with_weight(self, weight: f64) -> Self {
        Self { known_weight: Some(weight), ..self }
    }

    /// The whole data set.
    #[inline]
    pub fn data(&self) -> &'a Dataset {
        self.data
    }

    /// The node's distinct rows, in no promised order.
    #[inline]
    pub fn rows(&self) -> &'a [u32] {
        self.rows
    }

    /// Each row with its weight, in which a bootstrap's repeats are counted.
    #[inline]
    pub fn weighted_rows(&self) -> impl ExactSizeIterator<Item = (usize, f64)> + Clone + use<'a> {
        let (bag, (tags, shift)) = (self.growth.bag, self.counts);
        self.rows.iter().enumerate().map(move |(at, &row)| {
            let count = tags.get(at).map_or_else(|| bag.counts()[row as usize], |tag| tag >> shift);
            (row as usize, f64::from(count) * bag.weight_of_a_count(row as usize))
        })
    }

    /// The features of a row.
    #[inline]
    pub fn row(&self, row: usize) -> impl Row + use<'a> {
        self.data.row(row)
    }

    /// The weight of all the rows.
    #[inline]
    pub fn weight(&self) -> f64 {
        self.known_weight.unwrap_or_else(|| self.weighted_rows().map(|(_, weight)| weight).sum())
    }

    /// How small a child may be.
    pub fn limits(&self) -> LeafLimits {
        self.growth.limits
    }

    /// What the node may predict.
    #[inline]
    pub fn bounds(&self) -> Bounds {
        self.bounds
    }

    /// Whether every row has the same target.
    #[inline]
    pub fn is_pure(&self) -> bool {
        fn all_same<T: PartialEq>(targets: &[T], rows: &[u32]) -> bool {
            rows.iter().all(|&row| targets[row as usize] == targets[rows[0] as usize])
        }
        self.is_plainly_pure()
            || match self.data.target() {
                Target::Classes(outputs) => {
                    outputs.iter().all(|labels| all_same(&labels.classes, self.rows))
                }
                Target::Values(outputs) => outputs.iter().all(|values| all_same(values, self.rows)),
            }
    }

    #[inline]
    pub(crate) fn is_plainly_pure(&self) -> bool {
        self.known_class.is_some() || self.rows.len() == 1
    }

    /// The class of every row, if the target is one output of classes and they have the same.
    #[inline]
    pub fn only_class(&self) -> Option<u32> {
        let labels = || self.data.target().as_labels().filter(|_| self.is_pure());
        self.known_class.or_else(|| Some(labels()?.classes[self.rows[0] as usize]))
    }

    /// The weighted mean of `values`, which has an entry for each row of the data.
    #[inline]
    pub fn mean(&self, values: &[f64]) -> f64 {
        // Measuring from one of the values keeps the mean of equal values exact.
        let origin = values[self.rows[0] as usize];
        if self.rows.len() == 1 {
            return origin;
        }
        let add = |(sum, total), (row, weight): (usize, f64)| {
            (sum + weight * (values[row] - origin), total + weight)
        };
        let (sum, total) = self.weighted_rows().fold((0.0, 0.0), add);
        origin + sum / total
    }

    /// The share of the weight that each class present has, by rising class. `classes` has an entry
    /// for each row of the data.
    pub fn class_shares(&self, classes: &[u32]) -> SmallVec<[(u32, f64); 8]> {
        let mut shares = SmallVec::<[(u32, f64); 8]>::new();
        let mut total = 0.0;
        for (row, weight) in self.weighted_rows() {
            total += weight;
            let class = classes[row];
            // Rows usually come class by class, so the last entry is the one.
            let found = match shares.last() {
                Some(last) if last.0 == class => Ok(shares.len() - 1),
                _ => shares.binary_search_by_key(&class, |(class, _)| *class),
            };
            match found {
                Ok(at) => shares[at].1 += weight,
                Err(at) => shares.insert(at, (class, weight)),
            }
        }
        shares.iter_mut().for_each(|(_, share)| *share /= total);
        shares
    }
}

/// The range that monotone constraints leave for a node's prediction: its value, or its share of
/// the second of two classes.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Bounds {
    /// The least allowed.
    pub low: f64,
    /// The most allowed.
    pub high: f64,
}

impl Bounds {
    /// No constraint.
    pub const NONE: Self = Self { low: f64::NEG_INFINITY, high: f64::INFINITY };

    /// The allowed value that is nearest to `value`.
    #[inline]
    pub fn clamp(self, value: f64) -> f64 {
        if value < self.low {
            self.low
        } else if value > self.high {
            self.high
        } else {
            value
        }
    }
}
