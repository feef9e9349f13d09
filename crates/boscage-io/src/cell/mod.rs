//! What the text of one cell can mean. Every route reads its text here.

pub(crate) mod duration;
pub(crate) mod epoch;
pub(crate) mod number;
pub(crate) mod period;
pub(crate) mod time;
pub(crate) mod word;
