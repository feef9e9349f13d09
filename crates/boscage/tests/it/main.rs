//! The public behaviour of the learners.

mod id3;
mod kits;
mod records;
mod text;
