//! The events, and what is known of their period. All times are recorded times.

use serde::{Deserialize, Serialize};

pub use crate::store::v1::{Clock, Entries, Mode};

#[derive(Serialize, Deserialize)]
pub struct Log {
    pub clock: Clock,
    pub resolution: f64,
    pub times: Vec<f64>,
    pub lines: Vec<u32>,
    pub entry: Vec<u32>,
    pub entries: Entries,
    pub modes: Vec<Mode>,
    pub display_order: Vec<usize>,
    #[serde(default)]
    pub context: Context,
    /// Two modes that draw on one set of entities.
    pub same: Option<[usize; 2]>,
    #[serde(default)]
    pub kept: Kept,
}

#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Kept {
    pub columns: Vec<KeptColumn>,
    pub file: Option<KeptColumn>,
}

#[derive(Serialize, Deserialize)]
pub struct KeptColumn {
    pub name: String,
    pub values: Vec<String>,
    /// Each event's index into `values`.
    pub ids: Vec<u32>,
}

#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Context {
    pub unobserved: Vec<[f64; 2]>,
    pub holidays: Vec<Holiday>,
    pub series: Vec<OutsideSeries>,
}

#[derive(Serialize, Deserialize)]
pub struct Holiday {
    pub name: String,
    pub days: Vec<f64>,
}

#[derive(Serialize, Deserialize)]
pub struct OutsideSeries {
    pub name: String,
    /// One more than the values.
    pub edges: Vec<f64>,
    pub values: Vec<Option<f64>>,
}
