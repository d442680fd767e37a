//! Clusters and their records.

use ndarray::Array2;

use super::{Saved, v3};
use crate::analysis::clusters::{Cluster, Clusters};
use crate::analysis::stability::Stability;

same_fields! { Cluster, Cluster { members, events, name } }
same_fields! { Stability, Stability { clusters, entities } }

impl Saved<v3::Clusters> for Clusters {
    fn record(&self) -> v3::Clusters {
        v3::Clusters {
            bic: self.bic.clone(),
            best_k: self.best_k,
            no_clear_groups: self.no_clear_groups,
            of_entity: self.of_entity.clone(),
            groups: self.groups.record(),
            rare_below: self.rare_below,
            stability: self.stability.record(),
            map: self.map.record(),
            counts: self.counts.record(),
            centres: self.centres.iter().map(|centres| centres.iter().copied().collect()).collect(),
            refits: self.refits.record(),
            shelved_names: self.shelved_names.clone(),
        }
    }

    fn restore(record: v3::Clusters) -> Self {
        let rank = record.map.rank;
        let table = |flat: Vec<f64>| Array2::from_shape_vec((flat.len() / rank, rank), flat).expect("validated");
        Self {
            bic: record.bic,
            best_k: record.best_k,
            no_clear_groups: record.no_clear_groups,
            of_entity: record.of_entity,
            groups: Saved::restore(record.groups),
            rare_below: record.rare_below,
            stability: Saved::restore(record.stability),
            map: Saved::restore(record.map),
            counts: record.counts.into(),
            centres: record.centres.into_iter().map(table).collect(),
            refits: Saved::restore(record.refits),
            shelved_names: record.shelved_names,
            shelved_members: Vec::new(),
            is_shared: false,
        }
    }
}
