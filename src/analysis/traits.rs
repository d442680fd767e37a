//! What sets each cluster apart from the rest of its mode, in a few words. All of it is counted from the events.

use std::ops::Range;

use foldhash::HashMap;

use super::clusters::Clusters;
use crate::events::{Clock, EventLog};
use crate::math::stats::{poisson_surprise, whole_part};
use crate::model::sample_runs;
use crate::text::{self, DAY, HOUR, WEEK};

const MOST_TRAITS: usize = 3;
/// A larger log is sampled.
const MOST_EVENTS: usize = 1_000_000;
/// A trait is told if it is this many times as common in the cluster as outside it,
const LEAST_RATIO: f64 = 1.3;
/// if the difference comes to this share of the cluster's events,
const LEAST_EXCESS: f64 = 0.02;
/// and if it is this far beyond chance. The bar is high, since the clusters were cut to differ.
const LEAST_SURPRISE: f64 = 5.0;
/// Each is a quarter of the day, from midnight on.
const QUARTERS: [&str; 4] = ["at night", "in the morning", "in the afternoon", "in the evening"];

/// A cluster's events of some kind, and the whole mode's.
#[derive(Clone, Copy)]
struct Contingency {
    ours: usize,
    all: usize,
}

impl Contingency {
    /// Its share of the cluster's events, and of the other events.
    fn shares(self, whole: Self) -> [f64; 2] {
        [self.ours as f64 / whole.ours as f64, (self.all - self.ours) as f64 / (whole.all - whole.ours).max(1) as f64]
    }

    /// How far it stands out, if it does, as the best of so many `candidates`.
    fn surprise(self, whole: Self, candidates: usize) -> Option<f64> {
        let [here, elsewhere] = self.shares(whole);
        let share = whole.ours as f64 / whole.all as f64;
        let among_ours = poisson_surprise(self.ours as f64, share * self.all as f64);
        let among_others = poisson_surprise((self.all - self.ours) as f64, (1.0 - share) * self.all as f64);
        let surprise = among_ours.hypot(among_others);
        let bar = (LEAST_SURPRISE.powi(2) + 2.0 * (candidates as f64).ln()).sqrt();
        (here >= LEAST_RATIO * elsewhere && here - elsewhere >= LEAST_EXCESS && surprise >= bar).then_some(surprise)
    }

    fn in_words(self, whole: Self, kind: &str) -> String {
        let [here, elsewhere] = self.shares(whole).map(text::percent);
        format!("{here} {kind} (others {elsewhere})")
    }
}

/// The words for each cluster in turn, such as `41% at night (others 12%)`.
pub(crate) fn traits(log: &EventLog, mode: usize, clusters: &Clusters) -> Vec<String> {
    let counts = Counts::new(log, mode, clusters);
    let describe = |cluster: usize| {
        let whole = counts.in_cells(cluster, |_| true);
        let mut found = counts.among_themselves(cluster, whole).into_iter().collect::<Vec<_>>();
        // Where they keep to themselves, naming one of them adds nothing.
        let told = log.twin_mode(mode).filter(|_| !found.is_empty());
        let others =
            log.displayed_modes().map(|(other, _)| other).filter(|&other| other != mode && Some(other) != told);
        found.extend(others.filter_map(|other| counts.partner(cluster, other, whole)));
        found.extend(counts.times(cluster, whole));
        found.sort_by(|a, b| b.0.total_cmp(&a.0));
        found.into_iter().take(MOST_TRAITS).map(|found| found.1).collect::<Vec<_>>().join("; ")
    };
    (0..clusters.k()).map(describe).collect()
}

struct Counts<'a> {
    log: &'a EventLog,
    mode: usize,
    clusters: &'a Clusters,
    /// Each cluster's events in each quarter of a day of the week: in the log's first half, then in its second.
    cells: Vec<[usize; 56]>,
    /// For each cluster and mode, the events with each entity.
    met: Vec<Vec<Vec<u32>>>,
}

impl<'a> Counts<'a> {
    fn new(log: &'a EventLog, mode: usize, clusters: &'a Clusters) -> Self {
        let mut cells = vec![[0; 56]; clusters.k()];
        let mut met = vec![log.modes.iter().map(|mode| vec![0; mode.labels.len()]).collect::<Vec<_>>(); clusters.k()];
        let middle = log.start().midpoint(log.end());
        for event in sample_runs(0..log.event_count(), MOST_EVENTS).into_iter().flatten() {
            let time = log.times[event];
            let entities = log.entities(event);
            let Some(&cluster) = clusters.of_entity.get(entities[mode] as usize) else { continue };
            let quarter = whole_part((time - text::MONDAY) / (6.0 * HOUR)).rem_euclid(28) as usize;
            cells[usize::from(cluster)][quarter + 28 * usize::from(time > middle)] += 1;
            met[usize::from(cluster)].iter_mut().zip(entities).for_each(|(met, &entity)| met[entity as usize] += 1);
        }
        Self { log, mode, clusters, cells, met }
    }

    fn part(&self, cluster: usize, count: impl Fn(usize) -> usize) -> Contingency {
        Contingency { ours: count(cluster), all: (0..self.cells.len()).map(count).sum() }
    }

    fn in_cells(&self, cluster: usize, is_counted: impl Fn(usize) -> bool) -> Contingency {
        self.part(cluster, |any| (0..56).filter(|&cell| is_counted(cell)).map(|cell| self.cells[any][cell]).sum())
    }

    /// The entity of another mode that stands out most.
    fn partner(&self, cluster: usize, other: usize, whole: Contingency) -> Option<(f64, String)> {
        let labels = &self.log.modes[other].labels;
        let part = |entity: usize| self.part(cluster, |any| self.met[any][other][entity] as usize);
        let common = |&entity: &usize| f64::from(self.met[cluster][other][entity]) >= LEAST_EXCESS * whole.ours as f64;
        let clear = (0..labels.len()).filter(common);
        let clear = clear.filter_map(|entity| Some((part(entity).surprise(whole, labels.len())?, entity)));
        let (surprise, entity) = clear.max_by(|a, b| a.0.total_cmp(&b.0))?;
        Some((surprise, part(entity).in_words(whole, &format!("with {}", text::shortened(&labels[entity], 40)))))
    }

    /// Where another mode has the same entities: the events whose other end is a member too.
    fn among_themselves(&self, cluster: usize, whole: Contingency) -> Option<(f64, String)> {
        let twin = self.log.twin_mode(self.mode)?;
        let in_twin: HashMap<&String, usize> = self.log.modes[twin].labels.iter().zip(0..).collect();
        let labels = &self.log.modes[self.mode].labels;
        let members = self.clusters.groups[cluster].members.iter();
        let members: Vec<usize> =
            members.filter_map(|&member| in_twin.get(&labels[member as usize]).copied()).collect();
        let part = self.part(cluster, |any| members.iter().map(|&member| self.met[any][twin][member] as usize).sum());
        Some((part.surprise(whole, 1)?, part.in_words(whole, "with its own members")))
    }

    /// The time of day, the part of the week and the half of the period that stand out.
    fn times(&self, cluster: usize, whole: Contingency) -> Vec<(f64, String)> {
        let log = self.log;
        let shows = |step: f64, cycle: f64| {
            log.clock == Clock::Calendar && log.resolution <= step && log.end() - log.start() >= 2.0 * cycle
        };
        let best_of = |kinds: &[(&str, Range<usize>)], cycle: usize| {
            let clear = kinds.iter().filter_map(|(kind, cells)| {
                let part = self.in_cells(cluster, |cell| cells.contains(&(cell % cycle)));
                Some((part.surprise(whole, kinds.len())?, part.in_words(whole, kind)))
            });
            clear.max_by(|a, b| a.0.total_cmp(&b.0))
        };
        let quarters: Vec<_> = (0..4).map(|quarter| (QUARTERS[quarter], quarter..quarter + 1)).collect();
        let found = [
            best_of(&quarters, 4).filter(|_| shows(HOUR, DAY)),
            best_of(&[("on weekdays", 0..20), ("at weekends", 20..28)], 28).filter(|_| shows(DAY, WEEK)),
            best_of(&[("in the log's first half", 0..28), ("in the log's second half", 28..56)], 56),
        ];
        found.into_iter().flatten().collect()
    }
}

#[cfg(test)]
mod tests {
    use std::sync::Arc;

    use rand::RngExt;

    use super::*;
    use crate::math::random::Seed;
    use crate::model::Factors;
    use crate::model::testing::{MONDAY, log_of};
    use crate::progress::Progress;

    /// The words for the even and the odd entities of mode `a`, where `habit` may change each event of an odd one.
    fn words(habit: impl Fn(&mut f64, &mut u32)) -> Vec<String> {
        let mut rng = Seed::new(0).rng();
        let events = (0..6000).map(|event| {
            let entity = if event % 3 == 0 { 1 } else { 0 } + 2 * rng.random_range(0..5);
            let mut hour = f64::from(rng.random_range(0..24));
            let mut partner = rng.random_range(0..4);
            if entity % 2 == 1 {
                habit(&mut hour, &mut partner);
            }
            (MONDAY + f64::from(event / 100) * DAY + hour * HOUR, vec![entity, partner])
        });
        let log = log_of(Clock::Calendar, events);
        let is_odd = |entity: usize| f64::from(log.modes[0].labels[entity].parse::<u32>().unwrap() % 2);
        let map = Factors { means: ndarray::Array2::from_shape_fn((10, 1), |at| is_odd(at.0)), deviations: None };
        traits(&log, 0, &Clusters::new(Arc::new(map), &log.modes[0].counts, &Progress::default()).unwrap().unwrap())
    }

    #[test]
    fn planted_habits_are_named_and_chance_is_not() {
        assert_eq!(words(|_, _| {}), ["", ""]);
        assert!(words(|hour, _| *hour %= 6.0)[1].starts_with("100% at night (others 2"));
        let partner = &words(|_, partner| *partner = 3)[1];
        assert!(partner.starts_with("100% with 3 (others 2") && !partner.contains(';'), "{partner}");
    }
}
