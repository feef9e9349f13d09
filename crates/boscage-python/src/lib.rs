//! The compiled module of the Python package, `boscage._boscage`.
//!
//! It converts input, calls the library and maps errors. The package itself is in `python/boscage`,
//! where `_boscage.pyi` describes what is exported here.
//!
//! To bind more of the library, add a module that takes its data as a [`table::PyTable`], runs long
//! work through [`watch::Work`], and is exported below.

mod arrow;
mod error;
mod model;
mod settings;
mod table;
mod target;
mod watch;

#[pyo3::pymodule]
mod _boscage {
    #[pymodule_export]
    use crate::{model::PyModel, model::train, table::PyTable};

    #[pymodule_export]
    const VERSION: &str = env!("CARGO_PKG_VERSION");
}
