//! Growing one forest on several workers.

mod plan;
mod survey;

pub use plan::{Dealer, Job, Plan};
pub use survey::Survey;
