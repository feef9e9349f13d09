//! Drawings and reports through the public API.

mod drawing;
mod report;
