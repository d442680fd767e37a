//! The maps and their clusters.

use super::model::{MAX_RESTARTS, factors};
use super::{Flaw, is_number, is_share, numbers, require, v3};
use crate::analysis::clusters::MAX_CLUSTERS;

pub(super) fn grouping(grouping: &v3::Grouping, model: &v3::Model, log: &v3::Log) -> Result<(), Flaw> {
    let v3::Grouping { restarts, maps, clusters: all_clusters } = grouping;
    require((1..=MAX_RESTARTS).contains(restarts), "its number of restarts is out of range")?;
    require(maps.len() == log.modes.len() && all_clusters.len() == maps.len(), "a mode lacks its map")?;
    for (mode, fitted) in model.factors.iter().enumerate() {
        factors(&maps[mode], fitted.entities, fitted.rank)?;
        if let Some(found) = &all_clusters[mode] {
            factors(&found.map, fitted.entities, fitted.rank)?;
            require(found.counts == log.modes[mode].counts[..fitted.entities], "its clusters miscount the events")?;
            members(found)?;
            other_groupings(found)?;
        }
    }
    Ok(())
}

fn members(clusters: &v3::Clusters) -> Result<(), Flaw> {
    const FLAW: Flaw = "its clusters do not match their members";
    let entities = clusters.map.entities;
    require((1..=MAX_CLUSTERS).contains(&clusters.groups.len()) && clusters.of_entity.len() == entities, FLAW)?;
    let mut placed = vec![false; entities];
    for (number, group) in (0..).zip(&clusters.groups) {
        let mut events = 0;
        for member in group.members.iter().map(|&member| member as usize) {
            require(clusters.of_entity.get(member) == Some(&number) && !placed[member], FLAW)?;
            placed[member] = true;
            events += clusters.counts[member] as usize;
        }
        require(!group.members.is_empty() && events == group.events, FLAW)?;
    }
    require(!placed.contains(&false), FLAW)
}

/// Those for the other values of k, and those of the refits.
fn other_groupings(clusters: &v3::Clusters) -> Result<(), Flaw> {
    let v3::Clusters { map, bic, centres, .. } = clusters;
    let are_centres = |(centres, k): (&Vec<f64>, usize)| (1..=k).any(|found| numbers(centres, found * map.rank));
    require(
        map.rank > 0
            && bic.len() == centres.len()
            && (1..=MAX_CLUSTERS).contains(&bic.len())
            && (1..=bic.len()).contains(&clusters.best_k)
            && clusters.groups.len() <= bic.len()
            && bic.iter().zip(1..).all(|(&(k, score), place)| k == place && is_number(score))
            && centres.iter().zip(1..).all(are_centres)
            && clusters.shelved_names.len() == MAX_CLUSTERS + 1,
        "its choices of k are malformed",
    )?;
    let is_grouping = |of_entity: &Vec<u8>| {
        of_entity.len() == map.entities && of_entity.iter().all(|&cluster| usize::from(cluster) < MAX_CLUSTERS)
    };
    let is_stability = |stability: &v3::Stability| {
        stability.clusters.len() == clusters.groups.len()
            && stability.entities.len() == map.entities
            && stability.clusters.iter().all(|&score| is_share(score))
            && stability.entities.iter().all(|&score| is_share(score.into()))
    };
    require(
        clusters.refits.iter().all(is_grouping) && clusters.stability.as_ref().is_none_or(is_stability),
        "its clusters' stability is malformed",
    )
}
