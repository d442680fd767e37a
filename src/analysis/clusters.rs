//! k-means on a mode's factors, with k chosen by BIC.

use std::cmp::Reverse;
use std::sync::Arc;

use ndarray::{Array2, Axis};
use rayon::prelude::*;

use super::cloud::{Bic, Cloud};
use super::stability::Stability;
use crate::error::Result;
use crate::events::Mode;
use crate::math::kmeans::nearest;
use crate::math::linear::squared_distance;
use crate::math::stats::running_totals;
use crate::model::Factors;
use crate::progress::Progress;
use crate::text;

pub(crate) const MAX_CLUSTERS: usize = 15;
const MIN_ENTITIES: usize = 4;
/// Entities with fewer events do not place the centres, unless that leaves under `MIN_PLACING` of them, or under
/// `PLACING_SHARE` of the events.
const RARE_BELOW: u32 = 30;
const MIN_PLACING: usize = 10;
const PLACING_SHARE: f64 = 0.5;
const MAX_PLACING: usize = 2000;
/// An entity changes its cluster once it lies so many posterior deviations beyond the border. Mean-field deviations
/// are too small: between seeds, places differ by about two of them.
const BEYOND_BORDER: f64 = 4.0;
/// Very strong evidence, on the scale of Kass and Raftery (1995).
const DECISIVE_BIC: f64 = 10.0;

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
    /// The k that the data chose.
    pub best_k: usize,
    /// Whether no k gives clusters that stand apart, so that these are only regions of the map.
    pub no_clear_groups: bool,
    pub of_entity: Vec<u8>,
    /// By events, most first. If they are shared, that is by the events of both roles.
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
    /// For the k that were left, each entity's cluster. It need not be that of the nearest centre.
    pub shelved_members: Vec<(usize, Vec<u8>)>,
    /// Whether another mode has the same entities in the same clusters. The centres are then in the clusters' order.
    pub is_shared: bool,
}

impl Clusters {
    /// `None` where there is nothing to cluster. `counts` are the events of the mode's entities.
    pub fn new(map: Arc<Factors>, counts: &[u32], progress: &Progress) -> Result<Option<Self>> {
        if map.entities() < MIN_ENTITIES || map.rank() == 0 {
            return Ok(None);
        }
        let counts: Arc<[u32]> = counts[..map.entities()].into();
        let rare_below = rare_below(&counts);
        let cloud = Cloud::new(&map, &counts, &placing(&counts, rare_below));
        let largest = MAX_CLUSTERS.min(cloud.weights.len() / 2);
        let centres = (1..largest + 1).into_par_iter().with_max_len(1).map(|k| cloud.centres(k, progress));
        let centres: Vec<Array2<f64>> = centres.collect::<Result<_>>()?;
        let bics: Vec<Bic> = centres.iter().map(|centres| cloud.bic(centres)).collect();
        let bic = |k: usize| bics[k - 1].total();

        // Those that are level with the best come first, the smallest of them leading.
        let mut choices: Vec<usize> = (2..=largest).collect();
        choices.sort_by(|&a, &b| bic(a).total_cmp(&bic(b)));
        let best = &bics[choices[0] - 1];
        choices.sort_by_key(|&k| if bics[k - 1].is_level_with(best) { k } else { usize::MAX });
        let if_clear = |&k: &usize| cloud.has_groups(&centres[k - 1], progress).map(|is| is.then_some(k)).transpose();
        // A dimension that holds only noise can make BIC prefer one cluster to two far apart, so its choice is always tried.
        let is_tried = |&&k: &&usize| bic(k) < bic(1) || k == choices[0];
        let clear_k = choices.iter().filter(is_tried).find_map(if_clear).transpose()?;
        let mut clusters = Self {
            no_clear_groups: clear_k.is_none(),
            bic: (1..=largest).map(|k| (k, bic(k))).collect(),
            best_k: clear_k.unwrap_or(choices[0]),
            of_entity: Vec::new(),
            groups: Vec::new(),
            rare_below,
            stability: None,
            map,
            counts,
            centres,
            refits: Vec::new(),
            shelved_names: vec![Vec::new(); MAX_CLUSTERS + 1],
            shelved_members: Vec::new(),
            is_shared: false,
        };
        clusters.choose_k(clusters.best_k);
        Ok(Some(clusters))
    }

    pub fn k(&self) -> usize {
        self.groups.len()
    }

    /// Whether the user chose this k, or named one of its clusters.
    pub fn is_annotated(&self) -> bool {
        self.k() != self.best_k || self.groups.iter().any(|group| group.name.is_some())
    }

    /// Groups the entities around the centres found for `k`, or for the nearest k there is.
    pub fn choose_k(&mut self, k: usize) {
        let (before, k) = (self.k(), k.clamp(1, self.centres.len()));
        self.shelved_names[before] = self.groups.drain(..).map(|group| group.name).collect();
        self.shelved_members.push((before, std::mem::take(&mut self.of_entity)));
        let shelved = self.shelved_members.extract_if(.., |shelved| shelved.0 == k).last();
        self.group(shelved.map_or_else(|| self.nearest_centres(k), |shelved| shelved.1));
    }

    fn nearest_centres(&self, k: usize) -> Vec<u8> {
        (0..self.counts.len()).map(|entity| nearest(self.centres[k - 1].view(), self.map.of(entity)).0 as u8).collect()
    }

    /// Makes the groups of entities with these clusters, and numbers them.
    fn group(&mut self, of_entity: Vec<u8>) {
        self.groups = vec![Cluster { members: Vec::new(), events: 0, name: None }; MAX_CLUSTERS];
        for ((&cluster, &count), entity) in of_entity.iter().zip(self.counts.iter()).zip(0..) {
            let group = &mut self.groups[usize::from(cluster)];
            group.members.push(entity);
            group.events += count as usize;
        }
        self.groups.retain(|group| !group.members.is_empty());
        if !self.is_shared {
            self.groups.sort_by_key(|group| Reverse(group.events));
        }
        self.of_entity = of_entity;
        let names = &self.shelved_names[self.groups.len()];
        for (number, group) in self.groups.iter_mut().enumerate() {
            group.members.iter().for_each(|&entity| self.of_entity[entity as usize] = number as u8);
            group.members.sort_by_key(|&entity| Reverse(self.counts[entity as usize]));
            group.name = names.get(number).cloned().flatten();
        }
        self.judge();
    }

    /// Takes over a `partition` of these entities. Its clusters get their centres on this map, and an entity leaves
    /// its own only if its posterior lies well beyond the border. One that has none joins the nearest.
    pub fn follow(&mut self, partition: &[Option<u8>]) {
        let mut numbers: Vec<u8> = partition.iter().flatten().copied().collect();
        numbers.sort_unstable();
        numbers.dedup();
        let k = numbers.len();
        if !(1..=self.centres.len()).contains(&k) {
            return;
        }
        let own = |entity: usize| numbers.binary_search(&partition[entity]?).ok();
        let cloud = Cloud::new(&self.map, &self.counts, &(0..self.counts.len()).collect::<Vec<_>>());
        let mut centres = Array2::zeros((k, self.map.rank()));
        let mut totals = Array2::zeros((k, 1));
        for (entity, cluster) in (0..partition.len()).filter_map(|entity| Some((entity, own(entity)?))) {
            // A rare entity has a say only in a cluster of such.
            let weight = cloud.weights[entity] * if self.counts[entity] < self.rare_below { 1e-6 } else { 1.0 };
            centres.row_mut(cluster).scaled_add(weight, &cloud.points.row(entity));
            totals[(cluster, 0)] += weight;
        }
        centres /= &totals;
        let centre = |cluster: usize| centres.row(cluster).to_slice().expect("standard layout");
        let cluster = |entity: usize| {
            let (best, distance) = nearest(centres.view(), self.map.of(entity));
            let stays = |&own: &usize| {
                let line = centre(best).iter().zip(centre(own)).map(|(to, from)| (to - from).powi(2));
                let variance: f64 =
                    line.zip(cloud.variances.row(entity)).map(|(along, variance)| along * variance).sum();
                (squared_distance(centre(own), self.map.of(entity)) - distance) / 2.0 <= BEYOND_BORDER * variance.sqrt()
            };
            own(entity).filter(stays).unwrap_or(best) as u8
        };
        let of_entity = (0..partition.len()).map(cluster).collect();
        self.centres[k - 1] = centres;
        self.shelved_members.clear();
        self.group(of_entity);
    }

    /// Joins clusters, by the new number of each. If that would leave one, they stay, but only as regions.
    pub fn join(&mut self, numbers: &[u8]) {
        let k = numbers.iter().max().map_or(0, |&last| usize::from(last) + 1);
        self.no_clear_groups |= k == 1;
        if (2..self.k()).contains(&k) {
            self.group(self.of_entity.iter().map(|&cluster| numbers[usize::from(cluster)]).collect());
            self.best_k = k;
        }
    }

    /// The entities that placed the centres.
    pub fn placing(&self) -> Vec<usize> {
        placing(&self.counts, self.rare_below)
    }

    /// Draws regions where those of a `guide` lie. A continuum can be cut in many ways that are about as good, and
    /// the least change to the map would tip k-means from one to another.
    pub fn follow_regions(&mut self, guide: &Self) {
        self.follow(&guide.of_entity.iter().copied().map(Some).collect::<Vec<_>>());
        self.best_k = self.k();
    }

    /// Keeps the `earlier` clusters, which are this `partition`, unless there are now groups that are decisively
    /// better. It always keeps a k that the user chose, or named a cluster of.
    pub fn carry_on(&mut self, earlier: &Self, partition: &[Option<u8>]) {
        let is_chosen = earlier.k() != earlier.best_k;
        let bic = |k: usize| self.bic.get(k - 1).map_or(f64::INFINITY, |bic| bic.1);
        let are_better =
            !self.no_clear_groups && (earlier.no_clear_groups || bic(earlier.k()) > bic(self.best_k) + DECISIVE_BIC);
        // Joined islands have no centre to go by.
        let nearest = self.nearest_centres(self.best_k);
        let is_split = |group: &Cluster| {
            group.members.windows(2).any(|pair| nearest[pair[0] as usize] != nearest[pair[1] as usize])
        };
        let are_islands = self.groups.iter().any(is_split);
        if (are_better || are_islands) && (!earlier.is_annotated() || earlier.k() == self.best_k) {
            return;
        }
        self.follow(partition);
        if !is_chosen && !are_better {
            self.best_k = self.k();
        }
    }

    /// These clusters for one role of their entities. `numbers` says which entities those are.
    pub fn for_role(&self, numbers: &[usize], map: Arc<Factors>, counts: &[u32]) -> Self {
        let pick = |of_entity: &[u8]| numbers.iter().map(|&entity| of_entity[entity]).collect::<Vec<u8>>();
        let in_order = |centres: &Array2<f64>| {
            let mut events = vec![0; centres.nrows()];
            let clusters = self.nearest_centres(centres.nrows()).into_iter().zip(self.counts.iter());
            clusters.for_each(|(cluster, &count)| events[usize::from(cluster)] += u64::from(count));
            let mut order: Vec<usize> = (0..events.len()).collect();
            order.sort_by_key(|&cluster| Reverse(events[cluster]));
            centres.select(Axis(0), &order).as_standard_layout().into_owned()
        };
        let mut role = Self {
            map,
            counts: counts[..numbers.len()].into(),
            centres: self.centres.iter().map(in_order).collect(),
            refits: self.refits.iter().map(|refit| pick(refit).into()).collect(),
            shelved_members: Vec::new(),
            is_shared: true,
            ..self.clone()
        };
        role.group(pick(&self.of_entity));
        role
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

    /// An empty name brings back the automatic one.
    pub fn rename(&mut self, cluster: usize, name: String) {
        self.groups[cluster].name = Some(name.trim().to_owned()).filter(|name| !name.is_empty());
    }
}

/// The fewest events with which an entity places the centres.
fn rare_below(counts: &[u32]) -> u32 {
    let mut descending = counts.to_vec();
    descending.sort_unstable_by_key(|&count| Reverse(count));
    let totals = running_totals(descending.iter().map(|&count| f64::from(count)));
    let busiest = totals.partition_point(|&total| total < PLACING_SHARE * totals[counts.len()]);
    descending[busiest.max(MIN_PLACING).min(counts.len()) - 1].min(RARE_BELOW)
}

/// An even sample of the entities that are not rare.
fn placing(counts: &[u32], rare_below: u32) -> Vec<usize> {
    let common: Vec<usize> = (0..counts.len()).filter(|&entity| counts[entity] >= rare_below).collect();
    common.iter().copied().step_by(common.len().div_ceil(MAX_PLACING)).collect()
}

#[cfg(test)]
mod tests {
    use std::f64::consts::TAU;

    use super::*;
    use crate::math::random::{Seed, normal};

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
    fn the_bar_drops_where_most_events_are_of_rare_entities() {
        assert_eq!(ring(2, &[[35; 20], [20; 20], [20; 20], [5; 20]].concat(), 0).unwrap().rare_below, 20);
    }

    #[test]
    fn ten_points_in_two_groups_are_not_split_further() {
        assert!((0..40).all(|seed| ring(2, &[100; 10], seed).unwrap().k() == 2));
    }

    fn partition(clusters: &Clusters) -> Vec<Option<u8>> {
        clusters.of_entity.iter().copied().map(Some).collect()
    }

    #[test]
    fn regions_stay_under_jitter_and_give_way_to_clear_groups() {
        let mut rng = Seed::new(1).rng();
        let places = Array2::from_shape_simple_fn((60, 2), || normal(&mut rng));
        let mut jittered = |first: [f64; 2]| {
            let mut means = places.mapv(|place| place + 0.03 * normal(&mut rng));
            means.row_mut(0).assign(&ndarray::arr1(&first));
            let map = Factors { deviations: Some(means.mapv(|_| 0.1)), means };
            Clusters::new(Arc::new(map), &[50; 60], &Progress::default()).unwrap().unwrap()
        };
        let mut earlier = jittered([0.0; 2]);
        earlier.choose_k(4);
        earlier.best_k = 4;
        let together = |clusters: &Clusters| -> Vec<bool> {
            clusters.of_entity.iter().flat_map(|a| clusters.of_entity.iter().map(move |b| a == b)).collect()
        };
        for _ in 0..10 {
            let mut later = jittered([0.0; 2]);
            later.carry_on(&earlier, &partition(&earlier));
            assert!(together(&later) == together(&earlier) && later.best_k == 4);
            later.choose_k(2);
            later.choose_k(4);
            assert!(together(&later) == together(&earlier));
        }

        let other = (1..60).find(|&entity| earlier.of_entity[entity] != earlier.of_entity[0]).unwrap();
        let centre = earlier.centres[3].row(nearest(earlier.centres[3].view(), earlier.map.of(other)).0);
        let mut moved = jittered([1.5 * centre[0], 1.5 * centre[1]]);
        moved.carry_on(&earlier, &partition(&earlier));
        assert_eq!(moved.of_entity[0], moved.of_entity[other]);

        let mut grouped = ring(3, &[50; 60], 0).unwrap();
        grouped.carry_on(&earlier, &partition(&earlier));
        assert_eq!((grouped.k(), grouped.no_clear_groups), (3, false));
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
