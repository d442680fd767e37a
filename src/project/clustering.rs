//! A project's maps and clusters: finding them, naming them, and choosing how many there are.

use std::sync::{Arc, Mutex, PoisonError};

use super::Project;
use super::entity_set::{EntitySet, part_of};
use crate::analysis::clusters::{Cluster, Clusters};
use crate::analysis::homogeneity::joined_where_alike;
use crate::analysis::map::{Map, busiest_first};
use crate::analysis::stability::{average_aligned, turned_onto};
use crate::analysis::traits::traits;
use crate::counts::Table;
use crate::error::{Error, ErrorKind, Result};
use crate::math::random::Seed;
use crate::model::{CountMap, Factors};
use crate::progress::Progress;
use crate::text;
use crate::train::{self, Fit, Model, Settings};

/// The maps that have been laid out so far.
pub(super) type Pictures = Arc<Mutex<Vec<Arc<Map>>>>;

/// What an earlier project had of a set of entities.
struct Earlier<'a> {
    map: Factors,
    counts: Vec<u32>,
    /// The number that each of its entities has now.
    numbers: Vec<Option<usize>>,
    /// A sketch's are not worth keeping, unless the user has worked on them.
    clusters: Option<&'a Clusters>,
    /// The cluster that each of the present entities had.
    partition: Vec<Option<u8>>,
}

impl<'a> Earlier<'a> {
    fn of(project: &'a Project, now: &EntitySet) -> Option<Self> {
        let set = EntitySet::of(&project.fit, now.modes());
        let numbers = set.numbers_in(now);
        let clusters = project.clusters[set.roles[0].0].as_ref();
        let mut partition = vec![None; now.labels.len()];
        for (mode, entities) in &set.roles {
            // Two roles that were clustered apart have numbers that do not match.
            let is_alike = |own: &&Clusters| {
                clusters.is_some_and(|first| std::ptr::eq(first, *own) || own.is_shared && own.k() == first.k())
            };
            let of_entity = project.clusters[*mode].as_ref().filter(is_alike).map_or(&[][..], |own| &own.of_entity);
            for (&entity, &cluster) in entities.iter().zip(of_entity) {
                numbers[entity].into_iter().for_each(|number| partition[number] = Some(cluster));
            }
        }
        let map = set.join(|mode| Factors::clone(&project.maps[mode]))?;
        let clusters = clusters.filter(|clusters| !project.fit.is_sketch || clusters.is_annotated());
        Some(Self { map, counts: set.counts, numbers, clusters, partition })
    }
}

impl Project {
    /// The picture of a mode. Above rank 2, the first call takes a moment.
    pub(crate) fn map(&self, mode: usize, progress: &Progress) -> Result<Arc<Map>> {
        let pictures = || self.pictures.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some(map) = pictures().iter().find(|map| map.shows(&self.maps[mode])) {
            return Ok(map.clone());
        }
        let set = EntitySet::of(&self.fit, self.modes_clustered_with(mode));
        let factors = Arc::new(set.join(|mode| Factors::clone(&self.maps[mode])).expect("the maps are of this fit"));
        // A sketch is wanted at once, so it is drawn as during training.
        let whole = match self.fit.is_sketch {
            true => Map::new(factors, &set.counts, None),
            false => Map::laid_out(factors, &set.counts, progress)?,
        };
        let mut pictures = pictures();
        pictures.extend(set.roles.iter().map(|(role, numbers)| whole.part(numbers, self.maps[*role].clone()).into()));
        Ok(pictures.iter().find(|map| map.shows(&self.maps[mode])).expect("it was just added").clone())
    }

    /// What sets each of a mode's clusters apart, in a few words. They are empty where nothing does.
    pub(crate) fn cluster_traits(&self, mode: usize) -> Vec<String> {
        self.clusters[mode].as_ref().map(|clusters| traits(&self.fit.log, mode, clusters)).unwrap_or_default()
    }

    /// The same model, with maps that are the mean of so many fits from different seeds, and clusters
    /// marked by how well they come back in each. A cluster keeps its name if its busiest member had one.
    pub fn with_restarts(&self, restarts: usize, progress: &Progress) -> Result<Self> {
        let mut project = self.clustered(restarts, None, progress)?;
        project.inherit_names(self);
        Ok(project)
    }

    /// This project with a later fit of its events, or of more. Maps lie as they did, clusters keep their names, and
    /// they change only on evidence.
    pub(crate) fn with_fit(&self, fit: Fit, restarts: usize, progress: &Progress) -> Result<Self> {
        let mut project = Self { fit: Arc::new(fit), ..self.clone() }.clustered(restarts, Some(self), progress)?;
        project.inherit_names(self);
        Ok(project)
    }

    /// The same model with new maps, and with clusters that have no names.
    fn clustered(&self, restarts: usize, earlier: Option<&Self>, progress: &Progress) -> Result<Self> {
        let fits = self.restarted(restarts, progress)?;
        let mut project = Self {
            restarts: fits.len(),
            maps: fits[0].iter().cloned().map(Arc::new).collect(),
            clusters: vec![None; fits[0].len()],
            pictures: Pictures::default(),
            ..self.clone()
        };
        let mut count_maps = None;
        for set in EntitySet::all(&self.fit) {
            let maps = fits.iter().filter_map(|fit| set.join(|mode| fit[mode].clone()));
            let maps: Vec<Factors> = maps.map(|map| map.by_relevance(&set.counts)).collect();
            let mut map = match &maps[..] {
                [only] => only.clone(),
                maps => average_aligned(&maps.iter().collect::<Vec<_>>(), &set.counts),
            };
            let before = earlier.and_then(|earlier| Earlier::of(earlier, &set));
            if let Some(before) = &before {
                map = turned_onto(map, &before.map, &before.counts, &before.numbers);
            }
            let map = Arc::new(map);
            let mut clusters = self.clusters_of(&set, map.clone(), progress)?;
            if let Some(clusters) = &mut clusters {
                let mut guide = None;
                match before.as_ref().and_then(|before| Some((before.clusters?, &before.partition))) {
                    Some((earlier, partition)) => clusters.carry_on(earlier, partition),
                    None if clusters.no_clear_groups => {
                        guide = self.regions_by_counts(&set, &mut count_maps, progress)?;
                        guide.iter().for_each(|guide| clusters.follow_regions(guide));
                    }
                    None => {}
                }
                let mut refits = Vec::new();
                for map in maps.iter().filter(|_| maps.len() > 1) {
                    let Some(mut refit) = self.clusters_of(&set, Arc::new(map.clone()), progress)? else {
                        continue;
                    };
                    if refit.no_clear_groups && clusters.no_clear_groups {
                        refit.follow_regions(guide.as_ref().unwrap_or(clusters));
                    }
                    refits.push(refit.of_entity.into());
                }
                clusters.compare_with(refits);
            }
            if let [(mode, _)] = set.roles[..] {
                (project.maps[mode], project.clusters[mode]) = (map, clusters);
                continue;
            }
            for (mode, numbers) in &set.roles {
                let (map, counts) = (Arc::new(part_of(&map, numbers)), &self.fit.log.modes[*mode].counts);
                project.clusters[*mode] = clusters.as_ref().map(|all| all.for_role(numbers, map.clone(), counts));
                project.maps[*mode] = map;
            }
        }
        Ok(project)
    }

    /// A map's own clusters. They are clear groups only if the events bear them out.
    fn clusters_of(&self, set: &EntitySet, map: Arc<Factors>, progress: &Progress) -> Result<Option<Clusters>> {
        let Some(mut clusters) = Clusters::new(map, &set.counts, progress)? else { return Ok(None) };
        clusters.no_clear_groups |= !set.modes().all(|mode| self.fit.has_meaningful_map(mode));
        if !clusters.no_clear_groups {
            clusters.join(&joined_where_alike(&self.fit.log, &set.roles, &clusters));
        }
        Ok(Some(clusters))
    }

    /// The maps of this fit, and of others with seeds of their own. One that is stopped is left out.
    fn restarted(&self, restarts: usize, progress: &Progress) -> Result<Vec<Vec<Factors>>> {
        let Fit { log, settings, model, .. } = &*self.fit;
        Settings { restarts, ..settings.clone() }.check(log)?;
        let mut fits = vec![model.factors.to_vec()];
        for restart in (1..restarts).take_while(|_| !progress.is_stopped()) {
            let seed = rand::RngExt::random(&mut Seed::new(settings.seed).of("restart").at(restart).rng());
            // Maps can be averaged only at one rank, which is the one already chosen.
            let settings = Settings { seed, auto_rank: false, ..settings.clone() };
            match train::factors(log.clone(), &settings, &progress.part(restart, restarts)) {
                Err(error) if error.is_cancelled() && progress.is_stopped() => progress.check()?,
                maps => fits.push(maps?),
            }
        }
        Ok(fits)
    }

    /// The clusters of a set's map by its counts alone, which no seed changes. `None` if that map shows only chance.
    /// The paper's models are there to be judged, so they get no such help, and a sketch has no time for it.
    fn regions_by_counts(
        &self,
        set: &EntitySet,
        count_maps: &mut Option<Vec<CountMap>>,
        progress: &Progress,
    ) -> Result<Option<Clusters>> {
        let Fit { events, settings, is_sketch, .. } = &*self.fit;
        if count_maps.is_none() && settings.model == Model::Extended && !is_sketch {
            *count_maps = Some(CountMap::all(events, &events.tally(), 0, true, progress)?);
        }
        let Some(maps) = count_maps else { return Ok(None) };
        let rank = set.modes().map(|mode| maps[mode].rank).fold(settings.rank, usize::min);
        let map = set.join(|mode| maps[mode].factors(rank));
        map.map_or(Ok(None), |map| Clusters::new(Arc::new(map), &set.counts, progress))
    }

    /// A mode, and the other one if the two have one clustering.
    fn modes_clustered_with(&self, mode: usize) -> Vec<usize> {
        let is_shared = self.clusters[mode].as_ref().is_some_and(|clusters| clusters.is_shared);
        self.fit.log.same.filter(|_| is_shared).map_or_else(|| vec![mode], Vec::from)
    }

    /// Gives each name of an earlier project's clusters to the cluster that now holds its busiest member.
    pub(crate) fn inherit_names(&mut self, earlier: &Project) {
        self.keep_colours_of(earlier);
        for (mode, clusters) in self.fit.log.modes.iter().zip(&mut self.clusters) {
            let Ok(index) = earlier.mode_index(&mode.name) else { continue };
            let (old_mode, old) = (&earlier.fit.log.modes[index], earlier.clusters.get(index).and_then(Option::as_ref));
            let Some((clusters, old)) = clusters.as_mut().zip(old) else { continue };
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
        let k = |project: &Self, mode: usize| project.clusters[mode].as_ref().map(Clusters::k);
        for role in self.modes_clustered_with(mode) {
            // A role that has no member in some cluster numbers the rest otherwise.
            if k(self, role) == k(self, mode) {
                self.clusters[role].iter_mut().for_each(|clusters| clusters.rename(cluster - 1, name.into()));
            }
        }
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
        for role in self.modes_clustered_with(index) {
            self.clusters[role].iter_mut().for_each(|clusters| clusters.choose_k(k));
        }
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
