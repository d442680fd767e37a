//! The maps as they are shown, and their clusters.

use serde::{Deserialize, Serialize};

pub use crate::store::v1::{Cluster, Clusters, Factors, Stability};

#[derive(Serialize, Deserialize)]
pub struct Grouping {
    /// How many fits the maps are the mean of.
    pub restarts: usize,
    pub maps: Vec<Factors>,
    pub clusters: Vec<Option<Clusters>>,
}
