//! Which entity tends to follow which.

use foldhash::HashMap;
use rayon::prelude::*;
use serde::Serialize;

use super::links::Links;
use crate::events::Clock;
use crate::math::stats::{poisson_surprise, surprise_exceeded};
use crate::text;
use crate::train::Fit;

const MOST_PAIRS: usize = 2000;
/// A pair must have this many follow-ups among the events looked at, and stand this far above chance
/// both in the E step and in the log itself.
const LEAST_FOLLOW_UPS: f64 = 5.0;
const LEAST_LIFT: f64 = 1.25;
/// Of all the pairs tried, about this many would stand out by luck.
const FALSE_ALARMS: f64 = 0.05;

/// The directed pairs of one mode.
#[derive(Debug, Clone, Serialize)]
#[non_exhaustive]
pub struct ModePairs {
    /// The mode's name.
    pub mode: String,
    /// The part of all follow-ups that repeat the entity of the event that they follow.
    pub repeat_share: f64,
    /// Pairs of two different entities, those with the most follow-ups beyond chance first.
    pub pairs: Vec<Pair>,
}

/// Events of one entity that tend to follow those of another.
#[derive(Debug, Clone, Serialize)]
#[non_exhaustive]
pub struct Pair {
    /// The entity that comes first.
    pub from: String,
    /// The entity that follows.
    pub to: String,
    /// The follow-ups that the E step gives the pair, over the whole log.
    pub follow_ups: f64,
    /// What it would get if follow-ups between different entities went by how busy each is.
    pub by_chance: f64,
    /// How many times its usual share of the events `to` has within `delay_seconds` after `from`.
    /// Counted from the log, not from the model.
    pub lift: f64,
    /// The typical delay: the geometric mean, since delays span several time scales.
    pub delay_seconds: f64,
    #[serde(skip)]
    pub(crate) entities: [u32; 2],
}

impl Pair {
    pub(crate) fn beyond_chance(&self) -> f64 {
        self.follow_ups - self.by_chance
    }

    /// The follow-ups, the lift and the delay, as a table shows them.
    pub fn figures(&self, clock: Clock) -> [String; 3] {
        [
            text::significant(self.follow_ups, 1),
            format!("{}×", text::significant(self.lift, 2)),
            clock.duration(self.delay_seconds),
        ]
    }
}

impl ModePairs {
    pub(super) fn new(fit: &Fit, links: &Links, mode: usize) -> Self {
        let events = &fit.events;
        let column = &fit.log.modes[mode];
        let finest = events.scale.resolution.max(events.span() * 1e-12);
        let mut sums = HashMap::<[u32; 2], (f64, f64)>::default();
        let mut repeats = 0.0;
        let mut crossing = 0.0;
        for link in &links.links {
            let ends = [link.parent as usize, link.child as usize];
            let chance = f64::from(link.chance);
            let entities = ends.map(|event| events.entities(event)[mode]);
            if entities[0] == entities[1] {
                repeats += chance;
            } else {
                crossing += chance;
                let (follow_ups, log_delays) = sums.entry(entities).or_default();
                *follow_ups += chance;
                *log_delays += chance * (events.times()[ends[1]] - events.times()[ends[0]]).max(finest).ln();
            }
        }

        let share = |entity: u32| f64::from(column.counts[entity as usize]) / fit.log.event_count() as f64;
        let different = 1.0 - (0..column.counts.len() as u32).map(|entity| share(entity).powi(2)).sum::<f64>();
        let to_whole_log = events.len() as f64 / links.children as f64;
        let mut occurrences = vec![Vec::new(); column.counts.len()];
        links
            .runs
            .iter()
            .cloned()
            .flatten()
            .for_each(|event| occurrences[events.entities(event)[mode] as usize].push(event));
        let threshold = surprise_exceeded(FALSE_ALARMS / sums.len().max(1) as f64);
        let stands_out = |count: f64, by_chance: f64| {
            count >= LEAST_FOLLOW_UPS.max(LEAST_LIFT * by_chance) && poisson_surprise(count, by_chance) >= threshold
        };
        let notable = |(entities @ [from, to], (follow_ups, log_delays)): ([u32; 2], (f64, f64))| {
            let by_chance = crossing * share(from) * share(to) / different;
            let delay = (log_delays / follow_ups).exp();
            if !stands_out(follow_ups, by_chance) {
                return None;
            }
            // The model gives follow-ups to any two neighbours on its map, so ask the log as well.
            let (seen, others) = in_the_wake(fit, mode, &occurrences[from as usize], to, delay);
            let usual = others * share(to) / (1.0 - share(from));
            stands_out(seen, usual).then(|| Pair {
                from: column.labels[from as usize].clone(),
                to: column.labels[to as usize].clone(),
                follow_ups: follow_ups * to_whole_log,
                by_chance: by_chance * to_whole_log,
                lift: seen / usual,
                delay_seconds: delay * events.scale.unit(),
                entities,
            })
        };
        let candidates: Vec<_> = sums.into_iter().collect();
        let mut pairs: Vec<Pair> = candidates.into_par_iter().filter_map(notable).collect();
        pairs.sort_by(|a, b| b.beyond_chance().total_cmp(&a.beyond_chance()).then(a.entities.cmp(&b.entities)));
        pairs.truncate(MOST_PAIRS);
        let repeat_share = repeats / (repeats + crossing).max(f64::MIN_POSITIVE);
        Self { mode: column.name.clone(), repeat_share, pairs }
    }
}

/// Among the events up to `delay` after any of one entity's `occurrences`: those of `follower`, and
/// those of all other entities than that one. No event is counted twice.
fn in_the_wake(fit: &Fit, mode: usize, occurrences: &[usize], follower: u32, delay: f64) -> (f64, f64) {
    let times = fit.events.times();
    let entity = |event: usize| fit.events.entities(event)[mode];
    let max_parents = fit.model.window().map_or(usize::MAX, |window| window.max_parents);
    let mut seen = 0.0;
    let mut others = 0.0;
    for &first in occurrences {
        let wake = (first + 1..times.len()).take(max_parents).take_while(|&event| times[event] - times[first] <= delay);
        for next in wake.map(entity).take_while(|&next| next != entity(first)) {
            (seen, others) = (seen + f64::from(next == follower), others + 1.0);
        }
    }
    (seen, others)
}
