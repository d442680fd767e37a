//! k-means on a mode's factors, with k chosen by BIC.

use std::cmp::Reverse;
use std::f64::consts::TAU;
use std::sync::Arc;

use ndarray::{Array2, Axis};
use rayon::prelude::*;

use super::separation::Cloud;
use super::stability::Stability;
use crate::error::Result;
use crate::events::Mode;
use crate::math::kmeans::{KMeans, nearest};
use crate::math::random::Seed;
use crate::math::stats::{mean, median, variance};
use crate::model::Factors;
use crate::progress::Progress;
use crate::text;

pub(crate) const MAX_CLUSTERS: usize = 15;
const MIN_ENTITIES: usize = 4;
/// Entities with fewer events do not place the centres, unless that leaves under `MIN_PLACING`.
const RARE_BELOW: u32 = 30;
const MIN_PLACING: usize = 10;
const MAX_PLACING: usize = 4000;

#[derive(Debug, Clone)]
pub(crate) struct Cluster {
    /// Busiest first.
    pub members: Vec<u32>,
    pub events: usize,
    /// The user's name for it.
    pub name: Option<String>,
}

#[derive(Debug, Clone)]
pub(crate) struct Clusters {
    /// From k = 1. Lower is better.
    pub bic: Vec<(usize, f64)>,
    /// BIC's choice among the k whose clusters stand apart or, if there is none, from 2 on.
    pub best_k: usize,
    /// Whether there is none.
    pub no_clear_groups: bool,
    pub of_entity: Vec<u8>,
    /// By events, most first.
    pub groups: Vec<Cluster>,
    pub rare_below: u32,
    pub stability: Option<Stability>,
    pub map: Arc<Factors>,
    pub counts: Arc<[u32]>,
    /// The centres for each k.
    pub centres: Vec<Array2<f64>>,
    /// Each entity's cluster in each refit.
    pub refits: Vec<Arc<[u8]>>,
    /// The user's names for the clusters of other k, which a change of k must not lose.
    pub shelved_names: Vec<Vec<Option<String>>>,
}

impl Clusters {
    /// `None` where there is nothing to cluster. `counts` are the events of the mode's entities.
    pub fn new(map: Arc<Factors>, counts: &[u32], progress: &Progress) -> Result<Option<Self>> {
        if map.entities() < MIN_ENTITIES || map.rank() == 0 {
            return Ok(None);
        }
        let counts: Arc<[u32]> = counts[..map.entities()].into();
        let mut descending = counts.to_vec();
        descending.sort_unstable_by_key(|&count| Reverse(count));
        let rare_below = descending[MIN_PLACING.min(counts.len()) - 1].min(RARE_BELOW);
        let placing: Vec<usize> = (0..counts.len()).filter(|&entity| counts[entity] >= rare_below).collect();
        let placing: Vec<usize> = placing.iter().copied().step_by(placing.len().div_ceil(MAX_PLACING)).collect();
        let points = Array2::from_shape_fn((placing.len(), map.rank()), |(point, r)| map.means[(placing[point], r)]);

        // Starts are cheap on a small mode, and each one makes it likelier that all seeds find the same best.
        // After Stop, a large mode makes do with few.
        let starts = (10_000 / placing.len()).clamp(if progress.is_stopped() { 2 } else { 10 }, 100);
        let best_of = |k: usize| {
            let mut rng = Seed::new(0).of("k-means").at(k).rng();
            let tries = (0..starts).map(|_| progress.check().map(|()| KMeans::fit(&points, k, &mut rng)));
            tries.reduce(|best, next| Ok(std::cmp::min_by(best?, next?, |a, b| a.scatter.total_cmp(&b.scatter))))
        };
        let largest = MAX_CLUSTERS.min(placing.len() / 2);
        let fits: Vec<KMeans> =
            (1..largest + 1).into_par_iter().with_max_len(1).filter_map(best_of).collect::<Result<_>>()?;
        let floor = variance_floor(&map, &placing);
        let bic: Vec<(usize, f64)> = (1..).zip(fits.iter().map(|fit| bic(fit, map.rank(), floor))).collect();
        let variances =
            |all: &Array2<f64>| Array2::from_shape_fn(points.dim(), |(point, r)| all[(placing[point], r)].powi(2));
        // The paper's models know no uncertainty, and go by BIC alone.
        let cloud = map.deviations.as_ref().map(variances).map(|variances| Cloud { variances, points });
        let mut by_bic = bic[1..].to_vec();
        by_bic.sort_by(|a, b| a.1.total_cmp(&b.1));
        let if_clear = |&(k, _): &(usize, f64)| {
            let is_clear = cloud.as_ref().map_or(Ok(true), |cloud| cloud.has_groups(&fits[k - 1].centres, progress));
            is_clear.map(|is_clear| is_clear.then_some(k)).transpose()
        };
        let clear_k = by_bic.iter().take_while(|choice| choice.1 < bic[0].1).find_map(if_clear).transpose()?;
        let best_k = clear_k.or(by_bic.first().map(|choice| choice.0)).unwrap_or(1);
        let mut clusters = Self {
            no_clear_groups: clear_k.is_none(),
            bic,
            best_k,
            of_entity: Vec::new(),
            groups: Vec::new(),
            rare_below,
            stability: None,
            map,
            counts,
            centres: fits.into_iter().map(|fit| fit.centres).collect(),
            refits: Vec::new(),
            shelved_names: vec![Vec::new(); MAX_CLUSTERS + 1],
        };
        clusters.choose_k(best_k);
        Ok(Some(clusters))
    }

    pub fn k(&self) -> usize {
        self.groups.len()
    }

    /// Groups the entities around the centres found for `k`, or for the nearest k there is.
    pub fn choose_k(&mut self, k: usize) {
        let before = self.k();
        self.shelved_names[before] = self.groups.drain(..).map(|group| group.name).collect();
        let centres = &self.centres[k.clamp(1, self.centres.len()) - 1];
        self.groups = vec![Cluster { members: Vec::new(), events: 0, name: None }; centres.nrows()];
        for (entity, &count) in self.counts.iter().enumerate() {
            let group = &mut self.groups[nearest(centres.view(), self.map.of(entity)).0];
            group.members.push(entity as u32);
            group.events += count as usize;
        }
        self.groups.retain(|group| !group.members.is_empty());
        self.groups.sort_by_key(|group| Reverse(group.events));
        self.of_entity = vec![0; self.counts.len()];
        let names = &self.shelved_names[self.groups.len()];
        for (number, group) in self.groups.iter_mut().enumerate() {
            group.members.iter().for_each(|&entity| self.of_entity[entity as usize] = number as u8);
            group.members.sort_by_key(|&entity| Reverse(self.counts[entity as usize]));
            group.name = names.get(number).cloned().flatten();
        }
        self.judge();
    }

    /// Marks the clusters by how well they come back in these other groupings of the same entities.
    pub fn compare_with(&mut self, refits: Vec<Arc<[u8]>>) {
        self.refits = refits;
        self.judge();
    }

    fn judge(&mut self) {
        let placing = |entity: usize| self.counts[entity] >= self.rare_below;
        self.stability =
            (!self.refits.is_empty()).then(|| Stability::new(&self.of_entity, self.k(), &self.refits, placing));
    }

    /// The user's name for a cluster, or else its busiest members.
    pub fn name(&self, cluster: usize, mode: &Mode) -> String {
        let group = &self.groups[cluster];
        group.name.clone().unwrap_or_else(|| {
            let labels = group.members.iter().take(2).map(|&entity| text::shortened(&mode.labels[entity as usize], 40));
            labels.collect::<Vec<_>>().join(", ")
        })
    }

    /// Removes the user's names, and gives each with its k and its cluster.
    pub fn take_names(&mut self) -> Vec<(usize, usize, String)> {
        let k = self.k();
        self.shelved_names[k] = self.groups.iter_mut().map(|group| group.name.take()).collect();
        let mut taken = Vec::new();
        for (k, names) in self.shelved_names.iter_mut().enumerate() {
            taken.extend(names.drain(..).enumerate().filter_map(|(cluster, name)| Some((k, cluster, name?))));
        }
        taken
    }

    /// An empty name brings back the automatic one.
    pub fn rename(&mut self, cluster: usize, name: String) {
        self.groups[cluster].name = Some(name.trim().to_owned()).filter(|name| !name.is_empty());
    }
}

/// The least variance that a cluster is granted, so that BIC does not split what is only noise.
fn variance_floor(map: &Factors, entities: &[usize]) -> f64 {
    let along = |values: &Array2<f64>, r: usize| values.column(r).select(Axis(0), entities).to_vec();
    let dimensions = 0..map.rank();
    let floor = match &map.deviations {
        Some(deviations) => dimensions.map(|r| median(along(deviations, r)).powi(2)).fold(f64::INFINITY, f64::min),
        None => 0.01 * mean(&dimensions.map(|r| variance(&along(&map.means, r))).collect::<Vec<_>>()),
    };
    floor.max(1e-12)
}

/// For a mixture of round Gaussians with one variance.
fn bic(fit: &KMeans, dimensions: usize, floor: f64) -> f64 {
    let n = fit.sizes.iter().sum::<usize>() as f64;
    let d = dimensions as f64;
    let k = fit.sizes.len() as f64;
    let variance = (fit.scatter / (d * (n - k))).max(floor);
    let mixing: f64 =
        fit.sizes.iter().filter(|&&size| size > 0).map(|&size| size as f64 * (size as f64 / n).ln()).sum();
    let log_likelihood = mixing - 0.5 * n * d * (TAU * variance).ln() - fit.scatter / (2.0 * variance);
    -2.0 * log_likelihood + k * (d + 1.0) * n.ln()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::math::random::normal;

    /// Entity `i` lies around centre `i % k` of a ring.
    fn ring(k: usize, counts: &[u32], seed: u64) -> Option<Clusters> {
        let mut rng = Seed::new(seed).rng();
        let centre = |entity: usize| (TAU * (entity % k) as f64 / k as f64).sin_cos();
        let means =
            (0..counts.len()).flat_map(|entity| <[f64; 2]>::from(centre(entity))).map(|x| x + 0.05 * normal(&mut rng));
        let map =
            Factors { means: Array2::from_shape_vec((counts.len(), 2), means.collect()).unwrap(), deviations: None };
        Clusters::new(Arc::new(map), counts, &Progress::default()).unwrap()
    }

    #[test]
    fn bic_finds_planted_groups_and_numbers_them_by_events() {
        for k in 2..=7 {
            let counts: Vec<u32> = (0..12 * k).map(|entity| 40 + 10 * (entity % k) as u32).collect();
            let clusters = ring(k, &counts, k as u64).unwrap();
            assert_eq!((clusters.k(), clusters.no_clear_groups), (k, false));
            assert!(clusters.of_entity.iter().enumerate().all(|(entity, &c)| usize::from(c) == k - 1 - entity % k));
        }
    }

    #[test]
    fn one_cloud_has_no_clear_groups_and_three_entities_are_not_clustered() {
        assert!(ring(1, &[50; 80], 0).unwrap().no_clear_groups);
        assert!(ring(3, &[50; 3], 0).is_none());
    }

    fn are_clear(places: Vec<[f64; 2]>, deviation: f64) -> bool {
        let means = Array2::from(places);
        let counts = vec![50; means.nrows()];
        let map = Factors { deviations: Some(means.mapv(|_| deviation)), means };
        !Clusters::new(Arc::new(map), &counts, &Progress::default()).unwrap().unwrap().no_clear_groups
    }

    #[test]
    fn clouds_of_any_size_and_shape_are_seldom_called_clear() {
        type Shape = fn(f64, f64, f64) -> [f64; 2];
        let shapes: [Shape; 5] = [
            |x, y, _| [x, y],
            |x, y, _| [x, 0.1 * y],
            |_, y, even| [even, 0.01 * y],
            |x, y, _| [x.exp(), y],
            |x, y, even| [(3.0 * even).cos() + 0.05 * x, (3.0 * even).sin() + 0.05 * y],
        ];
        let mut rng = Seed::new(0).rng();
        for (number, shape) in shapes.iter().enumerate() {
            let mut place = || shape(normal(&mut rng), normal(&mut rng), rand::RngExt::random(&mut rng));
            let sizes = [4, 5, 6, 8, 12, 20, 50, 200].repeat(10);
            let clear = sizes.iter().filter(|&&n| are_clear((0..n).map(|_| place()).collect(), 0.01)).count();
            assert!(20 * clear <= sizes.len(), "shape {number}: {clear}");
        }
    }

    #[test]
    fn groups_are_not_clear_where_their_members_could_be_anywhere() {
        let places: Vec<_> = (0..40).map(|i| [f64::from(i % 2), 0.001 * f64::from(i)]).collect();
        assert!(are_clear(places.clone(), 0.1) && !are_clear(places, 0.3));
    }

    #[test]
    fn the_bar_for_rare_entities_drops_until_ten_pass() {
        assert_eq!(ring(2, &(1..=14).collect::<Vec<_>>(), 0).unwrap().rare_below, 5);
        assert_eq!(ring(2, &[100; 14], 0).unwrap().rare_below, 30);
    }

    #[test]
    fn names_survive_a_look_at_another_k() {
        let mut clusters = ring(3, &[50; 30], 0).unwrap();
        clusters.rename(1, " Night shift ".into());
        clusters.choose_k(5);
        assert!(clusters.groups.iter().all(|group| group.name.is_none()));
        clusters.choose_k(3);
        assert_eq!(clusters.groups[1].name.as_deref(), Some("Night shift"));
    }
}
