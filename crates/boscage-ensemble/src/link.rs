//! From the sums of an ensemble to its predictions.

use boscage_data::{Outputs, SettingError};
use ndarray::Array2;
use serde::{Deserialize, Serialize};

/// The scale on which an ensemble adds up its trees, as in a generalised linear model.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub enum Link {
    /// The sums are the prediction.
    #[default]
    Identity,
    /// One sum is the log-odds of the second of two classes.
    Logit,
    /// Each sum is the logarithm of a class's probability, up to a constant.
    Softmax,
    /// Each sum is the logarithm of a number.
    Log,
    /// Any other way to make one number of the sums. A head gives it, and no file holds it.
    #[serde(skip)]
    Custom(&'static CustomLink),
}

/// A function from some sums to one number.
#[derive(Debug)]
pub struct CustomLink {
    /// The name of each sum. Links with the same names are equal.
    pub sums: &'static [&'static str],
    /// The function.
    pub apply: fn(&[f64]) -> f64,
    /// For a move from some sums to others, a factor for each sum, such that their changes times
    /// these add up to the change in the function. SHAP values pass through the link by them.
    pub multipliers: fn(from: &[f64], to: &[f64]) -> Vec<f64>,
}

impl PartialEq for CustomLink {
    fn eq(&self, other: &Self) -> bool {
        self.sums == other.sums
    }
}

impl Eq for CustomLink {}

impl Link {
    /// The form of the predictions that sums of this form give.
    pub fn outputs(self, sums: &Outputs) -> Result<Outputs, SettingError> {
        match (self, sums) {
            (Self::Identity, _) | (Self::Log, Outputs::Values(_)) => Ok(sums.clone()),
            (Self::Logit, Outputs::Values(1)) => Ok(Outputs::Classes(vec![2])),
            (Self::Softmax, &Outputs::Values(n_classes)) => Ok(Outputs::Classes(vec![n_classes])),
            (Self::Custom(link), &Outputs::Values(n_sums)) if n_sums == link.sums.len() => {
                Ok(Outputs::Values(1))
            }
            _ => Err(SettingError::needs("a link", "sums of numbers, and as many as it takes")),
        }
    }

    /// Turns one row's sums into its prediction.
    #[inline]
    pub fn apply(self, row: &mut Vec<f64>) {
        match self {
            Self::Identity => {}
            Self::Custom(link) => {
                row[0] = (link.apply)(row);
                row.truncate(1);
            }
            Self::Log => row.iter_mut().for_each(|sum| *sum = libm::exp(*sum)),
            Self::Logit | Self::Softmax => {
                if self == Self::Logit {
                    row.insert(0, 0.0);
                }
                softmax(row);
            }
        }
    }

    /// The predictions of many rows.
    pub fn apply_rows(self, sums: Array2<f64>) -> Array2<f64> {
        if self == Self::Identity {
            return sums;
        }
        let form = self.outputs(&Outputs::Values(sums.ncols()));
        let shape = (sums.nrows(), form.map_or(sums.ncols(), |form| form.width()));
        let (mut predictions, mut row) = (Vec::with_capacity(shape.0 * shape.1), Vec::new());
        for sums in sums.rows() {
            row.clear();
            row.extend(sums);
            self.apply(&mut row);
            predictions.extend_from_slice(&row);
        }
        Array2::from_shape_vec(shape, predictions).expect("each row has that width")
    }

    /// What a sum is called, if it is not the prediction.
    pub fn scale(self) -> Option<&'static str> {
        match self {
            Self::Identity | Self::Custom(_) => None,
            Self::Logit => Some("log-odds"),
            Self::Softmax => Some("log-probability"),
            Self::Log => Some("logarithm"),
        }
    }
}

/// Turns logarithms into shares. Returns the greatest, and the total of all relative to that one.
#[inline]
pub fn softmax(logs: &mut [f64]) -> (f64, f64) {
    let most = logs.iter().copied().fold(f64::NEG_INFINITY, f64::max);
    let odds = |log: f64| if log == most { 1.0 } else { libm::exp(log - most) };
    logs.iter_mut().for_each(|log| *log = odds(*log));
    let total: f64 = logs.iter().sum();
    logs.iter_mut().for_each(|odds| *odds /= total);
    (most, total)
}

#[test]
fn links_invert_their_scales_without_overflow() {
    let of = |link: Link, sums: &[f64]| {
        Vec::from_iter(
            link.apply_rows(ndarray::aview1(sums).insert_axis(ndarray::Axis(0)).to_owned()),
        )
    };
    let shares = of(Link::Logit, &[libm::log(3.0)]);
    assert!((shares[0] - 0.25).abs() + (shares[1] - 0.75).abs() < 1e-15);
    assert_eq!(of(Link::Logit, &[1e4]), [0.0, 1.0]);
    assert_eq!(of(Link::Softmax, &[900.0, 900.0, -900.0]), [0.5, 0.5, 0.0]);
    assert_eq!(of(Link::Log, &[0.0]), [1.0]);
}
