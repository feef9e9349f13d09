//! What the text of one cell can mean.

pub(crate) mod number;
pub(crate) mod time;
pub(crate) mod word;
