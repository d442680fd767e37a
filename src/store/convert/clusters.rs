//! Clusters and their records.

use super::{Saved, v2};
use crate::analysis::clusters::{Cluster, Clusters};
use crate::analysis::stability::Stability;

same_fields! { Cluster, Cluster { members, events, name } }
same_fields! { Stability, Stability { clusters, entities } }
same_fields! { Clusters, Clusters {
    bic, best_k, no_clear_groups, of_entity, groups, rare_below, stability, map, counts, centres, refits, shelved_names,
} }
