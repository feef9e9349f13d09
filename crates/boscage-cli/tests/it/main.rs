//! The real binary, on real files.

mod bad_input;
mod boost;
mod cases;
mod decisions;
mod desk;
mod explain;
mod export;
mod insight;
mod isolation;
mod options;
mod predict;
mod recommend;
mod report;
mod resaved;
mod research;
mod score;
mod scoring;
mod summary;
mod uncertainty;
#[cfg(unix)]
mod writing;
