//! Format 2, which is frozen. It takes a record from format 1 wherever the two are the same.

mod clusters;
mod levels;
mod log;
mod model;
mod note;
mod reading;

use serde::{Deserialize, Serialize};

pub use clusters::*;
pub use levels::*;
pub use log::*;
pub use model::*;
pub use note::*;
pub use reading::*;

#[derive(Serialize, Deserialize)]
pub struct File {
    pub log: Log,
    pub reading: Reading,
    pub fit: Fit,
    pub grouping: Grouping,
}
