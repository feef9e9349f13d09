//! Lets `cargo build` link the module on every system, as maturin does for a wheel.

fn main() {
    pyo3_build_config::add_extension_module_link_args();
}
