//! How far to trust a prediction: quantiles, and intervals and label sets of a known coverage.

mod columns;
mod intervals;
mod quantiles;
mod select;

pub use columns::Uncertainty;
