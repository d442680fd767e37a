//! A mode's clusters, as a list shows them.

use std::sync::Arc;

use super::Pick;
use crate::analysis::attributes::Agreement;
use crate::analysis::stability::Stability;
use crate::figure::{self, Figure, Ink};
use crate::project::Project;

/// The clusters of one mode. A label's number is its place among [`Dataset::labels`](crate::Dataset::labels).
#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct Grouping {
    /// The mode's name.
    pub mode: String,
    /// The busiest first, so that cluster 1 is at place 0.
    pub groups: Vec<Group>,
    /// The place among `groups` of each label that the model knows.
    pub of_label: Vec<u8>,
    /// With restarts, the share of them that keep each label with its cluster.
    pub stays: Option<Vec<f32>>,
    /// Whether gaps part the clusters. Otherwise they are regions of one cloud.
    pub is_clear: bool,
    /// Why the map means nothing, if it does not.
    pub doubt: Option<String>,
    /// The number of clusters that the data suggest.
    pub best_k: usize,
    /// The most that can be chosen.
    pub most_k: usize,
    /// The BIC of each number.
    pub bic: Figure,
}

/// One cluster of a [`Grouping`].
#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct Group {
    /// The name that it was given, or else its busiest members.
    pub name: String,
    /// Whether it was given one.
    pub is_named: bool,
    /// Its colour in every figure.
    pub ink: Ink,
    /// The numbers of its labels, the busiest first.
    pub members: Vec<u32>,
    /// Their events.
    pub events: usize,
    /// With restarts, how well it comes back: from 0 to 1, and in a word.
    pub stability: Option<(f64, &'static str)>,
    /// What selects its rows.
    pub pick: Pick,
}

impl Grouping {
    /// `cluster` or `region`
    pub fn noun(&self) -> &'static str {
        if self.is_clear { "cluster" } else { "region" }
    }

    /// What regions are good for, or that the map means nothing. `None` for clear groups.
    pub fn caveat(&self) -> Option<String> {
        let words =
            "Neighbours on the map behave alike, but the borders are not sharp. Regions are handy to name and compare.";
        self.doubt.clone().or_else(|| (!self.is_clear).then(|| words.into()))
    }
}

impl Project {
    /// A mode's clusters. `None` if there is no such mode, or it is not clustered.
    pub fn grouping(&self, mode: &str) -> Option<Grouping> {
        let (log, index) = (&self.fit.log, self.mode_index(mode).ok()?);
        let (mode, clusters) = (&log.modes[index], self.clusters[index].as_ref()?);
        let group = |(place, ink): (usize, Ink)| {
            let (group, name) = (&clusters.groups[place], clusters.name(place, mode));
            let labels = Arc::new(group.members.iter().map(|&entity| mode.labels[entity as usize].clone()).collect());
            Group {
                pick: Pick::Labels { column: mode.name.clone(), labels, cluster: Some(name.clone()) },
                name,
                is_named: group.name.is_some(),
                ink,
                members: group.members.clone(),
                events: log.events_among(index, &group.members),
                stability: clusters
                    .stability
                    .as_ref()
                    .map(|all| (all.clusters[place], Stability::word(all.clusters[place]))),
            }
        };
        Some(Grouping {
            mode: mode.name.clone(),
            groups: self.inks(index).into_iter().enumerate().map(group).collect(),
            of_label: clusters.of_entity.clone(),
            stays: clusters.stability.as_ref().map(|all| all.entities.clone()),
            is_clear: !clusters.no_clear_groups,
            doubt: (!self.fit.has_meaningful_map(index)).then(|| self.cluster_summary(index)),
            best_k: clusters.best_k,
            most_k: clusters.bic.len(),
            bic: figure::bic(clusters),
        })
    }

    /// What sets each of a mode's clusters apart, in a few words. They are empty where nothing does.
    pub fn cluster_descriptions(&self, mode: &str) -> Vec<String> {
        self.mode_index(mode).map(|index| self.cluster_traits(index)).unwrap_or_default()
    }

    /// The other columns that a mode's clusters agree with, the closest first.
    pub fn cluster_agreements(&self, mode: &str) -> Vec<Agreement> {
        self.mode_index(mode).map(|index| self.agreements(index)).unwrap_or_default()
    }
}
