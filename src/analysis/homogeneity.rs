//! Whether the events bear clusters out.
//!
//! A flexible model can put entities that behave alike in two places on its map. So two clusters are one, unless
//! Pearson's test of homogeneity tells them apart: by the labels that they meet, by their hours, or by what they follow.

use ndarray::Array2;

use super::clusters::Clusters;
use crate::events::{Clock, EventLog, WEEKEND, hour_of_week};

/// Clusters were chosen to differ. The best split of entities that do not gains about as much as the edge of the
/// Marchenko–Pastur law allows, and a real one must gain this many times that.
const LEAST_SIGNAL: f64 = 1.5;

/// One cluster's entities, and its events in each cell of each table.
struct Profile {
    clusters: Vec<u8>,
    entities: f64,
    tables: Vec<Vec<f32>>,
}

impl Profile {
    /// The largest statistic of any table, as a multiple of what it takes to tell the two apart.
    fn contrast(&self, other: &Self) -> f64 {
        let entities = self.entities + other.entities;
        let of_table = |(ours, theirs): (&Vec<f32>, &Vec<f32>)| {
            let totals = [ours, theirs].map(|cells| cells.iter().map(|&count| f64::from(count)).sum::<f64>());
            let (mut statistic, mut cells) = (0.0, 0.0);
            for (a, b) in
                ours.iter().zip(theirs).map(|(&a, &b)| (f64::from(a), f64::from(b))).filter(|(a, b)| a + b > 0.0)
            {
                statistic += (a * totals[1] - b * totals[0]).powi(2) / ((totals[0] * totals[1]).max(1.0) * (a + b));
                cells += 1.0;
            }
            (statistic - cells) / (LEAST_SIGNAL * (entities + 2.0 * f64::sqrt(entities * cells)))
        };
        self.tables.iter().zip(&other.tables).map(of_table).fold(0.0, f64::max)
    }

    fn absorb(&mut self, other: Self) {
        self.clusters.extend(other.clusters);
        self.entities += other.entities;
        self.tables
            .iter_mut()
            .flatten()
            .zip(other.tables.into_iter().flatten())
            .for_each(|(ours, theirs)| *ours += theirs);
    }
}

/// Each cluster's number once those that the events cannot tell apart are joined. `roles` has each mode of the clustered
/// entities, with their numbers among all of them.
pub(crate) fn joined_where_alike(log: &EventLog, roles: &[(usize, Vec<usize>)], clusters: &Clusters) -> Vec<u8> {
    let mut profiles = profiles(log, roles, clusters);
    loop {
        let pairs = (0..profiles.len()).flat_map(|b| (0..b).map(move |a| (a, b)));
        let least = pairs.map(|(a, b)| (profiles[a].contrast(&profiles[b]), a, b)).min_by(|x, y| x.0.total_cmp(&y.0));
        let Some((_, a, b)) = least.filter(|least| least.0 < 1.0) else { break };
        let absorbed = profiles.remove(b);
        profiles[a].absorb(absorbed);
    }
    let mut numbers = vec![0; clusters.k()];
    for (profile, number) in profiles.iter().zip(0..) {
        profile.clusters.iter().for_each(|&cluster| numbers[usize::from(cluster)] = number);
    }
    numbers
}

fn profiles(log: &EventLog, roles: &[(usize, Vec<usize>)], clusters: &Clusters) -> Vec<Profile> {
    let k = clusters.k();
    let mut placing = vec![None; clusters.of_entity.len()];
    clusters.placing().into_iter().for_each(|entity| placing[entity] = Some(clusters.of_entity[entity]));
    let mut tables: Vec<Array2<f32>> = Vec::new();
    for (mode, numbers) in roles {
        let others = || (0..log.modes.len()).filter(|other| other != mode);
        let widths = others().map(|other| log.modes[other].labels.len()).chain([2 * 24, k + 1]);
        let mut counts: Vec<Array2<f32>> = widths.map(|width| Array2::zeros((k, width))).collect();
        let mut previous = k;
        let entries = log.entries();
        let by_entity: Vec<_> = numbers.iter().map(|&number| (placing[number], clusters.of_entity[number])).collect();
        for (&entry, &time) in log.entry().iter().zip(&log.times) {
            let entities = entries.get(entry);
            let Some(&(placing, own)) = by_entity.get(entities[*mode] as usize) else { continue };
            if let Some(cluster) = placing.map(usize::from) {
                let cells = others().map(|other| entities[other] as usize).chain([hour(log.clock, time), previous]);
                counts.iter_mut().zip(cells).for_each(|(counts, cell)| counts[(cluster, cell)] += 1.0);
            }
            previous = own.into();
        }
        tables.extend(counts);
    }
    let profile = |cluster: usize| Profile {
        clusters: vec![cluster as u8],
        entities: placing.iter().filter(|&&own| own == Some(cluster as u8)).count() as f64,
        tables: tables.iter().map(|table| table.row(cluster).to_vec()).collect(),
    };
    (0..k).map(profile).collect()
}

/// The hour of a weekday, or 24 more at the weekend.
fn hour(clock: Clock, time: f64) -> usize {
    let hour = if clock == Clock::Unitless { 0 } else { hour_of_week(time) };
    hour % 24 + 24 * usize::from(hour >= WEEKEND)
}

#[cfg(test)]
mod tests {
    use std::sync::Arc;

    use rand::RngExt;

    use super::*;
    use crate::math::random::Seed;
    use crate::model::Factors;
    use crate::model::testing::log_of;
    use crate::progress::Progress;
    use crate::text::HOUR;

    #[test]
    fn islands_that_behave_alike_are_joined_and_those_with_other_partners_or_hours_are_not() {
        // Of four islands, the third has partners of its own, and the fourth has hours of its own.
        let mut rng = Seed::new(0).rng();
        let event = |_| {
            let entity: u32 = rng.random_range(0..24);
            let hour = 24 * rng.random_range(0..100) + rng.random_range(0..if entity % 4 == 3 { 12 } else { 24 });
            let partner = rng.random_range(0..if entity % 4 == 2 { 4 } else { 8 });
            (HOUR * (f64::from(hour) + rng.random::<f64>()), vec![entity, partner])
        };
        let log = log_of(Clock::Calendar, (0..6000).map(event));
        let island = |entity: usize| log.modes[0].labels[entity].parse::<usize>().unwrap() % 4;
        let means =
            Array2::from_shape_fn((24, 2), |(entity, r)| (island(entity) >> r & 1) as f64 + 1e-3 * entity as f64);
        let map = Arc::new(Factors { means, deviations: None });
        let mut clusters = Clusters::new(map, &log.modes[0].counts, &Progress::default()).unwrap().unwrap();
        assert_eq!(clusters.k(), 4);
        clusters.join(&joined_where_alike(&log, &[(0, (0..24).collect())], &clusters));
        for (a, b) in (0..24).flat_map(|a| (0..a).map(move |b| (a, b))) {
            assert_eq!(clusters.of_entity[a] == clusters.of_entity[b], island(a).max(1) == island(b).max(1));
        }
        assert_eq!((clusters.best_k, clusters.no_clear_groups), (3, false));
    }
}
