//! The compiled part of the Python package. It converts arguments and results, and leaves all else to the library.

mod answer;
mod arguments;
mod arrow_in;
mod arrow_out;
mod log;
mod model;
mod work;

use pyo3::prelude::*;

#[pymodule(name = "_core")]
mod core {
    use pyo3::prelude::*;

    #[pymodule_export]
    use crate::{answer::Answer, answer::Figure, arrow_out::Table, log::Log, model::Model};

    #[pymodule_export]
    const VERSION: &str = env!("CARGO_PKG_VERSION");

    /// The sample of delayed flights, as CSV.
    #[pyfunction]
    fn flights() -> &'static [u8] {
        include_bytes!("../../sample-data/flight-delays.csv")
    }
}
