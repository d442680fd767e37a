//! Logs with known answers, and the gradient check that every objective goes through.

mod constant_rate;

use std::f64::consts::TAU;
use std::sync::Arc;

use rand::RngExt;

pub use self::constant_rate::ConstantRate;
use super::background::{Background, Cycle, EntryBatch, Slots, TimeLevels};
use super::hawkes::{Hawkes, grid, offspring_table};
use super::triggering::Triggering;
use super::{FittedModel, Gradient, Objective};
use crate::events::{Clock, EventLog, LabelColumn, Recorded, Tensor, Window};
use crate::math::random::{Categorical, Seed, normal};
use crate::progress::Progress;
use crate::text::HOUR;

/// Monday, 1 January 2024, 00:00.
pub const MONDAY: f64 = 1_704_067_200.0;

/// A log of modes `a`, `b`, … whose entities are labelled `0`, `1`, ….
pub fn log_of(clock: Clock, events: impl IntoIterator<Item = (f64, Vec<u32>)>) -> Arc<EventLog> {
    let (times, rows): (Vec<f64>, Vec<Vec<u32>>) = events.into_iter().unzip();
    let column = |mode: usize| {
        let ids: Vec<u32> = rows.iter().map(|row| row[mode]).collect();
        let labels = (0..=*ids.iter().max().unwrap()).map(|id| id.to_string()).collect();
        LabelColumn { name: char::from(b'a' + mode as u8).into(), labels, ids }
    };
    let lines = (2..).take(times.len()).collect();
    let columns = (0..rows[0].len()).map(column).collect();
    Arc::new(EventLog::new(Recorded { clock, times, lines, columns, resolution: None }).unwrap())
}

/// A calendar log from [`MONDAY`] on, stamped to the second, with a daily cycle and uneven entities.
/// A share `follow_ups` of its events follow another after `delay` hours on average; half of those
/// keep their parent's entry.
pub struct Planted {
    pub sizes: Vec<usize>,
    pub events: usize,
    pub per_hour: f64,
    /// The daily cycle's swing, from 0 to 1.
    pub swing: f64,
    pub follow_ups: f64,
    pub delay: f64,
    pub seed: u64,
}

impl Default for Planted {
    fn default() -> Self {
        Self {
            sizes: vec![6, 5],
            events: 10_000,
            per_hour: 5.0,
            swing: 0.8,
            follow_ups: 0.0,
            delay: 1.0 / 3.0,
            seed: 0,
        }
    }
}

impl Planted {
    pub fn log(&self) -> Arc<EventLog> {
        let entries = grid(&self.sizes);
        let weights: Vec<f64> =
            entries.iter().map(|row| row.iter().map(|&id| 1.0 / f64::from(2 + id)).product()).collect();
        let shares: Vec<f64> = weights.iter().map(|weight| weight / weights.iter().sum::<f64>()).collect();
        let mut time_levels =
            TimeLevels::new(Vec::new(), Cycle { cells: 24, cell_length: 1.0, phase: 0.0 }, Slots::ByPeriod);
        time_levels.shapes[0] = (0..24).map(|hour| 1.0 - self.swing * (TAU * f64::from(hour) / 24.0).cos()).collect();
        let children = |parent: usize, mass: f64| {
            Categorical::new(
                shares.iter().enumerate().map(|(child, share)| mass * 0.5 * (share + f64::from(child == parent))),
            )
        };
        let process = Hawkes {
            backgrounds: shares
                .iter()
                .map(|share| time_levels.rate(&[share * self.per_hour * (1.0 - self.follow_ups)]))
                .collect(),
            offspring: (0..entries.len())
                .map(|parent| [self.follow_ups, 0.0, 0.0].map(|mass| children(parent, mass)))
                .collect(),
            decays: [self.delay; 3],
            window: Window { length: f64::INFINITY, max_parents: usize::MAX },
        };
        let events = process.events(&[], 0.0, Seed::new(self.seed).rng()).take(self.events);
        log_of(Clock::Calendar, events.map(|(hours, entry)| (MONDAY + (hours * HOUR).floor(), entries[entry].clone())))
    }

    /// The same log without what a closure, a late start and an outage take from it.
    pub fn moving_log(&self) -> Arc<EventLog> {
        let mut events = rows(&self.log());
        let length = events[events.len() - 1].0 - MONDAY;
        events.retain(|(time, entities)| {
            let done = (time - MONDAY) / length;
            let is_closed = entities[0] == 0 && done > 0.6;
            let is_unopened = entities[entities.len() - 1] == 1 && done < 0.3;
            !(is_closed || is_unopened || (0.45..0.52).contains(&done))
        });
        log_of(Clock::Calendar, events)
    }

    pub fn tensor(&self) -> Tensor {
        Tensor::spread(&self.log(), self.events, Seed::new(self.seed))
    }
}

/// A log of two modes with one set of entities, in which each event gets a reply with this `chance`, within five minutes.
pub fn with_replies(log: &EventLog, chance: f64) -> Arc<EventLog> {
    let mut rng = Seed::new(0).of("replies").rng();
    let mut events = rows(log);
    for (time, entities) in events.clone() {
        let reply = (time + f64::from(rng.random_range(5..300)), vec![entities[1], entities[0]]);
        events.extend((entities[0] != entities[1] && rng.random_bool(chance)).then_some(reply));
    }
    EventLog { same: Some([0, 1]), ..EventLog::clone(&log_of(Clock::Calendar, events)) }.into()
}

/// The events of a log from [`log_of`], with entities as their labels.
pub fn rows(log: &EventLog) -> Vec<(f64, Vec<u32>)> {
    let labels =
        |event| log.modes.iter().zip(log.entities(event)).map(|(mode, &id)| mode.labels[id as usize].parse().unwrap());
    (0..log.event_count()).map(|event| (log.times[event], labels(event).collect())).collect()
}

/// A new log drawn from a fitted model, over the period of its `events`. Entities are labelled by
/// their numbers in the model.
pub fn log_from(model: &FittedModel, events: &Tensor, seed: u64) -> Arc<EventLog> {
    let background = model.term::<Background>().expect("a background");
    let triggering = model.term::<Triggering>().expect("a model with follow-ups");
    let entries = grid(&model.sizes());
    let mut batch = EntryBatch::default();
    for entities in &entries {
        batch.push(entities, events.entries.find(entities).map_or(0.0, |entry| background.entry_count(entry)));
    }
    background.fill(&mut batch);
    let profile = |entry: usize| (0..batch.rates.width()).map(|slot| batch.rates[(entry, slot)]).collect::<Vec<_>>();
    let process = Hawkes {
        backgrounds: (0..entries.len()).map(|entry| background.time_levels.rate(&profile(entry))).collect(),
        offspring: offspring_table(triggering, &entries),
        decays: triggering.decays,
        window: triggering.window,
    };
    let drawn = process.events(&[], events.start(), Seed::new(seed).rng()).take_while(|event| event.0 < events.end());
    log_of(events.scale.clock, drawn.map(|(time, entry)| (events.scale.to_recorded(time), entries[entry].clone())))
}

/// The starting parameters, each moved a little so that no slope is 0 by symmetry.
pub fn shaken_start(objective: &dyn Objective) -> Vec<f64> {
    let mut rng = Seed::new(9).rng();
    objective.start(&Progress::default()).unwrap().iter().map(|value| value + 0.02 * normal(&mut rng)).collect()
}

/// Checks a spread of the parameters in every block against central differences.
pub fn check_gradient(objective: &mut dyn Objective, parameters: &[f64], step: usize) {
    let mut gradient = Gradient::zeros(parameters.len());
    let mut scratch = Gradient::zeros(parameters.len());
    assert!(objective.evaluate(parameters, step, &mut gradient).is_finite());
    for (name, block) in objective.layout().blocks.clone() {
        let scale = gradient.values[block.clone()].iter().fold(1e-2, |largest, slope| slope.abs().max(largest));
        for place in block.clone().step_by((block.len() / 24) | 1) {
            let mut at = |shift: f64| {
                let mut shifted = parameters.to_vec();
                shifted[place] += shift;
                scratch.clear();
                objective.evaluate(&shifted, step, &mut scratch)
            };
            // This step balances the stencil's error against the rounding of a nearly singular prior.
            let numeric = (8.0 * (at(1e-3) - at(-1e-3)) - (at(2e-3) - at(-2e-3))) / 12e-3;
            let analytic = gradient.values[place];
            assert!(
                (numeric - analytic).abs() < 1e-5 * scale,
                "{name}[{}]: {analytic} against {numeric}",
                place - block.start
            );
        }
    }
    gradient.clear();
    assert!(gradient.values.iter().all(|&slope| slope == 0.0), "a slope lies outside the touched ranges");
}
