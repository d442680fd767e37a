//! What the model makes of single events: whether each was a follow-up, of what, and how surprising.

use std::ops::Range;

use crate::error::Result;

use crate::progress::Progress;
use crate::train::Fit;

/// An earlier event with a smaller chance than this is not worth naming as a parent.
const LEAST_PARENT_CHANCE: f64 = 1e-4;
/// Explaining a few unwanted events is cheaper than gathering the parents of a new run.
const LONGEST_SKIP: usize = 8;
const LONGEST_RUN: usize = 128;
/// Stands for the place of an event that the model cannot judge.
const UNKNOWN: u32 = u32::MAX;

/// The model's account of one event.
#[derive(Debug, Clone, Copy, PartialEq)]
pub(crate) struct Attribution {
    pub followup_chance: f64,
    /// The likeliest parent's place in the log, and its chance.
    pub parent: Option<(u32, f64)>,
    /// In nats: −ln of the chance that the event's entry has an event within one mean gap of the
    /// log, at the rate that the entry had just before it.
    pub surprise: f64,
}

/// Explains the events of a log, a batch at a time.
pub(crate) struct Attributor<'a> {
    fit: &'a Fit,
    /// The place of each of the log's events among the fit's, which are in another order where times are tied.
    places: Vec<u32>,
    /// The mean time between two events of the log, in the model's unit.
    mean_gap: f64,
}

impl<'a> Attributor<'a> {
    pub fn new(fit: &'a Fit) -> Self {
        let log = &fit.log;
        let mut places = vec![UNKNOWN; log.event_count()];
        for (place, &event) in (0..).zip(fit.events.source()) {
            places[event as usize] = place;
        }
        let observed = log.context.observed_length([log.start(), log.end() + log.resolution]);
        Self { fit, places, mean_gap: observed / fit.events.scale.unit() / log.event_count() as f64 }
    }

    /// The place among the fit's events of one of the log's, if the model knows all its labels.
    pub fn place(&self, event: u32) -> Option<u32> {
        Some(self.places[event as usize]).filter(|&place| place != UNKNOWN)
    }

    /// One account for each of `events`, which are places in the log. An event with a label that
    /// the model does not know has none.
    pub fn attribute(&self, events: &[u32], progress: &Progress) -> Result<Vec<Option<Attribution>>> {
        let mut wanted: Vec<usize> = events.iter().filter_map(|&event| Some(self.place(event)? as usize)).collect();
        wanted.sort_unstable();
        let source = self.fit.events.source();
        let found = self.fit.reported_model().causes(
            &self.fit.events,
            &runs(&wanted),
            progress,
            |found: &mut Vec<_>, causes| {
                if wanted.binary_search(&causes.event).is_err() {
                    return;
                }
                let total = causes.total();
                let followup_chance = (1.0 - causes.background / total).clamp(0.0, 1.0);
                let parents =
                    (followup_chance >= LEAST_PARENT_CHANCE).then(|| causes.parent_chances()).into_iter().flatten();
                let chances = parents.map(|(parent, chance)| (source[parent], chance));
                let likeliest = chances.max_by(|a, b| a.1.total_cmp(&b.1));
                let parent = likeliest.filter(|parent| parent.1 >= LEAST_PARENT_CHANCE);
                found.push(Attribution {
                    // With no rate at all there is no follow-up either.
                    followup_chance: if parent.is_none() && causes.background == 0.0 { 0.0 } else { followup_chance },
                    parent: parent.map(|(parent, chance)| (parent, chance.min(followup_chance))),
                    surprise: surprise(total * self.mean_gap),
                });
            },
        )?;
        let found = found.concat();
        let of = |&event: &u32| Some(found[wanted.binary_search(&(self.place(event)? as usize)).ok()?]);
        Ok(events.iter().map(of).collect())
    }
}

/// −ln of the chance of at least one event, where this many are expected.
fn surprise(expected: f64) -> f64 {
    let chance = -(-expected).exp_m1();
    chance.max(f64::MIN_POSITIVE).ln().abs()
}

/// Short ranges that cover some rising places.
fn runs(places: &[usize]) -> Vec<Range<usize>> {
    let mut runs: Vec<Range<usize>> = Vec::new();
    for &place in places {
        match runs.last_mut() {
            Some(run) if place < run.end + LONGEST_SKIP && place < run.start + LONGEST_RUN => run.end = place + 1,
            _ => runs.push(place..place + 1),
        }
    }
    runs
}

#[cfg(test)]
mod tests {
    use std::sync::OnceLock;

    use super::*;
    use crate::analysis::timeline::Origin;
    use crate::events::Clock;
    use crate::math::stats::median;
    use crate::model::testing::{MONDAY, Planted, log_of};
    use crate::text::{DAY, HOUR};
    use crate::train::{self, Settings};

    /// A quiet hour, at which the commonest entry has one planted event.
    const NIGHT: f64 = MONDAY + 20.0 * DAY + 0.25 * HOUR;

    /// A log that is all but silent at midnight, in which every fifth event is echoed after half a minute.
    fn fit() -> &'static Fit {
        static FIT: OnceLock<Fit> = OnceLock::new();
        FIT.get_or_init(|| {
            let log = Planted { sizes: vec![4, 3], events: 4000, swing: 1.0, ..Planted::default() }.log();
            let mut events = vec![(NIGHT, vec![0, 0])];
            for (event, &time) in log.times.iter().enumerate() {
                let labels = log.entry_name(log.entities(event));
                let entities: Vec<u32> = labels.split(" × ").map(|label| label.parse().unwrap()).collect();
                events.extend((event % 5 == 0).then(|| (time + 30.0, entities.clone())));
                events.push((time, entities));
            }
            let settings = Settings { epochs: Some(5), ..Settings::default() };
            train::fit(log_of(Clock::Calendar, events), &settings, &Progress::default()).unwrap()
        })
    }

    fn all(fit: &Fit) -> Vec<Attribution> {
        let events: Vec<u32> = (0..fit.log.event_count() as u32).collect();
        Attributor::new(fit).attribute(&events, &Progress::default()).unwrap().into_iter().flatten().collect()
    }

    #[test]
    fn planted_echoes_name_their_parents() {
        let log = &fit().log;
        let all = all(fit());
        let is_echo_of = |event: usize, parent: usize| {
            log.times[event] - log.times[parent] == 30.0 && log.entry()[event] == log.entry()[parent]
        };
        let echoes = (0..all.len()).filter(|&event| (event.saturating_sub(9)..event).any(|at| is_echo_of(event, at)));
        let named = |event: usize| all[event].parent.is_some_and(|(parent, _)| is_echo_of(event, parent as usize));
        assert!(echoes.clone().filter(|&event| named(event)).count() > 720, "of 800");
        assert!(median(echoes.map(|event| all[event].followup_chance)) > 0.7);
        assert!(median(all.iter().map(|event| event.followup_chance)) < 0.1);
    }

    #[test]
    fn a_common_entry_at_a_dead_hour_is_among_the_most_surprising() {
        let all = all(fit());
        let planted = all[fit().log.times.iter().position(|&time| time == NIGHT).unwrap()];
        assert!(all.iter().filter(|other| other.surprise > planted.surprise).count() < all.len() / 50);
        assert!(all.iter().all(|event| event.surprise.is_finite() && event.surprise >= 0.0));
    }

    #[test]
    fn scattered_events_get_the_account_that_each_gets_alone() {
        let attributor = Attributor::new(fit());
        let events = [4000, 0, 17, 19, 900, 1027, 1028];
        for (event, found) in events.into_iter().zip(attributor.attribute(&events, &Progress::default()).unwrap()) {
            let found = found.unwrap();
            let origin = Origin::of(fit(), attributor.place(event).unwrap(), &Progress::default()).unwrap();
            assert!((found.followup_chance + origin.background - 1.0).abs() < 1e-6);
            let parent = origin.parents.first().filter(|parent| parent.1 >= LEAST_PARENT_CHANCE);
            let parent = parent.map(|parent| fit().events.source()[parent.0 as usize]);
            assert_eq!(found.parent.map(|parent| parent.0), parent);
        }
    }
}
