//! How far to trust a prediction: quantiles, and intervals and label sets of a known coverage.

mod calibration;
mod columns;
mod quantiles;
mod select;
mod spread;

pub(crate) use calibration::Calibration;
pub use columns::Uncertainty;
pub(crate) use spread::Spreads;
