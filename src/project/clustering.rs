//! A project's maps and clusters: finding them, naming them, and choosing how many there are.

use std::sync::{Arc, Mutex, PoisonError};

use super::Project;
use crate::analysis::clusters::{Cluster, Clusters};
use crate::analysis::map::{Map, busiest_first};
use crate::analysis::stability::average_aligned;
use crate::analysis::traits::traits;
use crate::counts::Table;
use crate::error::{Error, ErrorKind, Result};
use crate::math::random::Seed;
use crate::model::Factors;
use crate::progress::Progress;
use crate::text;
use crate::train::{self, Settings};

/// The maps that have been laid out so far.
pub(super) type Pictures = Arc<Mutex<Vec<Arc<Map>>>>;

impl Project {
    /// The picture of a mode. Above rank 2, the first call takes a moment.
    pub(crate) fn map(&self, mode: usize, progress: &Progress) -> Result<Arc<Map>> {
        let pictures = || self.pictures.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some(map) = pictures().iter().find(|map| map.shows(&self.maps[mode])) {
            return Ok(map.clone());
        }
        let (factors, counts) = (self.maps[mode].clone(), &self.fit.log.modes[mode].counts);
        // A sketch is wanted at once, so it is drawn as during training.
        let map = match self.fit.is_sketch {
            true => Arc::new(Map::new(factors, counts, None)),
            false => Arc::new(Map::laid_out(factors, counts, progress)?),
        };
        pictures().push(map.clone());
        Ok(map)
    }

    /// What sets each of a mode's clusters apart, in a few words. They are empty where nothing does.
    pub(crate) fn cluster_traits(&self, mode: usize) -> Vec<String> {
        self.clusters[mode].as_ref().map(|clusters| traits(&self.fit.log, mode, clusters)).unwrap_or_default()
    }

    /// The same model, with maps that are the mean of so many fits from different seeds, and clusters
    /// marked by how well they come back in each. A cluster keeps its name if its busiest member had one.
    pub fn with_restarts(&self, restarts: usize, progress: &Progress) -> Result<Self> {
        let mut project = self.clustered(restarts, progress, |_, map| map)?;
        project.inherit_names(self);
        Ok(project)
    }

    /// The same with clusters that have no names. `turn` may turn the map of a mode before it is clustered.
    pub(super) fn clustered(
        &self,
        restarts: usize,
        progress: &Progress,
        turn: impl Fn(usize, Factors) -> Factors,
    ) -> Result<Self> {
        let log = &self.fit.log;
        let settings = &self.fit.settings;
        Settings { restarts, ..settings.clone() }.check(log)?;
        let mut fits = vec![self.fit.model.factors.clone()];
        for restart in (1..restarts).take_while(|_| !progress.is_stopped()) {
            let seed = rand::RngExt::random(&mut Seed::new(settings.seed).of("restart").at(restart).rng());
            // Maps can be averaged only at one rank, which is the one already chosen.
            let settings = Settings { seed, auto_rank: false, ..settings.clone() };
            let refit = train::fit(log.clone(), &settings, &progress.part(restart, restarts))?;
            fits.push(refit.model.factors);
        }
        let mut project = Self {
            restarts: fits.len(),
            maps: Vec::new(),
            clusters: Vec::new(),
            pictures: Pictures::default(),
            ..self.clone()
        };
        for (index, mode) in log.modes.iter().enumerate() {
            let cluster = |map: &Factors| Clusters::new(Arc::new(map.clone()), &mode.counts, progress);
            let same_entities = |map: &&Factors| map.entities() == fits[0][index].entities();
            let maps = fits.iter().map(|fit| &fit[index]).filter(same_entities);
            let maps: Vec<Factors> = maps.map(|map| map.by_relevance(&mode.counts)).collect();
            let maps: Vec<&Factors> = maps.iter().collect();
            let map = if let [only] = maps[..] { only.clone() } else { average_aligned(&maps, &mode.counts) };
            let map = turn(index, map);
            let mut clusters = cluster(&map)?;
            if let Some(clusters) = clusters.as_mut().filter(|_| maps.len() > 1) {
                let refits = maps.iter().filter_map(|map| cluster(map).transpose());
                clusters.compare_with(refits.map(|refit| Ok(refit?.of_entity.into())).collect::<Result<_>>()?);
            }
            project.maps.push(Arc::new(map));
            project.clusters.push(clusters);
        }
        Ok(project)
    }

    /// Gives each name of an earlier project's clusters to the cluster that now holds its busiest member.
    pub(crate) fn inherit_names(&mut self, earlier: &Project) {
        let modes = self.fit.log.modes.iter().zip(&mut self.clusters);
        for ((mode, clusters), (old_mode, old)) in modes.zip(earlier.fit.log.modes.iter().zip(&earlier.clusters)) {
            let Some((clusters, old)) = clusters.as_mut().zip(old.as_ref()) else { continue };
            // The busiest cluster goes last, so that its name wins where two meet.
            for (group, name) in old.groups.iter().rev().filter_map(|group| Some((group, group.name.clone()?))) {
                let busiest = &old_mode.labels[group.members[0] as usize];
                let entity = mode.labels.iter().position(|label| label == busiest);
                if let Some(&cluster) = entity.and_then(|entity| clusters.of_entity.get(entity)) {
                    clusters.rename(cluster.into(), name);
                }
            }
        }
    }

    /// The names of a mode's clusters, in the order of their numbers. One that has not been named is
    /// called by its busiest members. A mode that is too small to cluster has none.
    pub fn cluster_names(&self, mode: &str) -> Result<Vec<String>> {
        let index = self.mode_index(mode)?;
        let names =
            |all: &Clusters| (0..all.k()).map(|cluster| all.name(cluster, &self.fit.log.modes[index])).collect();
        Ok(self.clusters[index].as_ref().map(names).unwrap_or_default())
    }

    /// Names a cluster, which is numbered from 1. An empty name brings back the automatic one.
    pub fn rename_cluster(&mut self, mode: &str, cluster: usize, name: &str) -> Result<()> {
        let mode = self.mode_index(mode)?;
        self.cluster(mode, cluster)?;
        self.clusters[mode].iter_mut().for_each(|clusters| clusters.rename(cluster - 1, name.into()));
        Ok(())
    }

    /// Groups a mode into `k` clusters. Each `k` keeps the names that its clusters were given.
    pub fn set_cluster_count(&mut self, mode: &str, k: usize) -> Result<()> {
        let index = self.mode_index(mode)?;
        let most = self.clusters[index].as_ref().map_or(1, |clusters| clusters.bic.len());
        if !(1..=most).contains(&k) {
            return Err(Error::of(
                ErrorKind::InvalidSetting,
                format!("\"{mode}\" can have from 1 to {most} clusters, not {k}."),
            ));
        }
        self.clusters[index].iter_mut().for_each(|clusters| clusters.choose_k(k));
        Ok(())
    }

    /// The labels that behave most like one, nearest first. Rare ones are left out, since their places say little.
    pub fn neighbours(&self, mode: &str, label: &str, most: usize) -> Result<Vec<&str>> {
        let index = self.mode_index(mode)?;
        let mode = &self.fit.log.modes[index];
        let table = Table::of(&self.fit.log);
        let label = table.label(table.label_named(self.fit.log.column_of(index), label)?);
        // A label may have too few events to be in the model's sample.
        let Some(entity) = mode.labels.iter().position(|other| other == label) else { return Ok(Vec::new()) };
        let rare_below = self.clusters[index].as_ref().map_or(0, |clusters| clusters.rare_below);
        let common = busiest_first(&mode.counts).into_iter().filter(|&other| mode.counts[other as usize] >= rare_below);
        let nearest = Map::new(self.maps[index].clone(), &mode.counts, None).neighbours(entity as u32, common, most);
        Ok(nearest.into_iter().map(|other| mode.labels[other as usize].as_str()).collect())
    }

    /// The cluster with a number from 1.
    pub(super) fn cluster(&self, mode: usize, number: usize) -> Result<&Cluster> {
        let groups = self.clusters[mode].as_ref().map_or(&[][..], |clusters| &clusters.groups);
        groups.get(number.wrapping_sub(1)).ok_or_else(|| {
            let name = &self.fit.log.modes[mode].name;
            let clusters = text::counted(groups.len(), "cluster");
            Error::of(
                ErrorKind::NotFound,
                format!("\"{name}\" has {clusters}, numbered from 1, and so no cluster {number}."),
            )
        })
    }
}
