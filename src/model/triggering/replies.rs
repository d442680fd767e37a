//! Replies: follow-ups that swap the two roles of their parent, where two modes share their entities.
//!
//! A parent adds `Σ_h mass_h / τ_h · exp(−t / τ_h)` to the rate of its own entry with those roles swapped.

use std::ops::Range;

use foldhash::HashMap;

use super::term::{FollowUpCurve, arriving};
use super::{SCALES, Triggering};
use crate::error::Result;
use crate::events::{MAX_MODES, Selection, Tensor, Window};
use crate::math::lanes::dot;
use crate::model::background::Background;
use crate::model::term::{EventRates, Parent, ScaleRate, Scope, Support, Term, TermCurve};
use crate::model::{FittedModel, sample_runs};
use crate::progress::Progress;

const MOST_EVENTS: usize = 60_000;
const ROUNDS: usize = 40;
/// In this round, a scale that does not outweigh its penalty is dropped. A few chance pairs would stretch the mean delay.
const PRUNING_ROUND: usize = 32;
/// The decay times start at these parts of the window.
const FIRST_DECAYS: [f64; SCALES] = [0.3, 0.05, 0.008];

#[derive(Debug, Clone)]
pub(crate) struct Replies {
    pub window: Window,
    pub masses: [f64; SCALES],
    pub decays: [f64; SCALES],
    roles: [usize; 2],
    /// For each of the two roles and each of its entities, the same entity in the other role.
    twins: [Vec<Option<u32>>; 2],
}

impl Replies {
    /// Among the entities that `model` knows. `None` unless two of its modes share theirs.
    pub fn new(model: &FittedModel, window: Window, masses: [f64; SCALES], decays: [f64; SCALES]) -> Option<Self> {
        let roles = model.schema.same?;
        let labels = roles.map(|mode| &model.schema.modes[mode].labels[..model.factors[mode].entities()]);
        let twins = [0, 1].map(|role| {
            let numbers: HashMap<&String, u32> = labels[1 - role].iter().zip(0..).collect();
            labels[role].iter().map(|label| numbers.get(label).copied()).collect()
        });
        Some(Self { window, masses, decays, roles, twins })
    }

    /// The entities of a reply. An event from an entity to itself has none, since that would be a repeat.
    fn reply_to(&self, entities: &[u32]) -> Option<[u32; MAX_MODES]> {
        let [first, second] = self.roles;
        let mut reply = [0; MAX_MODES];
        reply[..entities.len()].copy_from_slice(entities);
        reply[second] = (*self.twins[0].get(entities[first] as usize)?)?;
        reply[first] = (*self.twins[1].get(entities[second] as usize)?)?;
        (reply[first] != entities[first]).then_some(reply)
    }

    /// The events that `event` may be a reply to, each with its delay.
    fn parents<'a>(&self, events: &'a Tensor, event: usize) -> impl Iterator<Item = (usize, f64)> + use<'a> {
        let times = events.times();
        let reverse =
            self.reply_to(events.entities(event)).and_then(|reply| events.entries.find(&reply[..events.modes()]));
        let first = if reverse.is_some() { self.window.first_parent(times, event, times[event]) } else { event };
        let is_parent = move |&parent: &usize| Some(events.entry()[parent]) == reverse;
        (first..event).filter(is_parent).map(move |parent| (parent, times[event] - times[parent]))
    }

    fn rates(&self, delay: f64) -> [f64; SCALES] {
        std::array::from_fn(|scale| {
            self.masses[scale] / self.decays[scale] * (-(delay / self.decays[scale]).min(600.0)).exp()
        })
    }
}

impl Term for Replies {
    fn at_events<'a>(&'a self, events: &'a Tensor) -> Box<dyn EventRates + 'a> {
        Box::new(ReplyRates { replies: self, events, parents: Vec::new() })
    }

    fn curve(&self, scope: Scope, _: &Progress) -> Result<Box<dyn TermCurve>> {
        let Scope { events, selection, support, .. } = scope;
        let is_answered = |entry: u32| {
            self.reply_to(events.entries.get(entry)).is_some_and(|reply| {
                let reply = &reply[..events.modes()];
                let is_supported = match support {
                    Support::All => true,
                    Support::Entries(list) => events.entries.find(reply).is_some_and(|entry| list.contains(&entry)),
                };
                selection.contains(reply) && is_supported
            })
        };
        let answered: Vec<bool> = (0..events.entries.len() as u32).map(is_answered).collect();
        let masses = self.masses;
        let offspring = move |events: &Tensor, event: usize| {
            if answered[events.entry()[event] as usize] { masses } else { [0.0; SCALES] }
        };
        Ok(Box::new(FollowUpCurve::new(events, self.window, &self.decays, offspring)))
    }

    fn expected_by_entry(
        &self,
        events: &Tensor,
        entries: &[u32],
        [start, end]: [f64; 2],
        _: &Progress,
    ) -> Result<Vec<f64>> {
        let times = events.times();
        let inside = events.between(start, end);
        let mut by_parent = vec![0.0; events.entries.len()];
        for event in self.window.first_parent(times, inside.start, start)..inside.end {
            let [from, to] = [(start - times[event]).max(0.0), self.window.influence(times, event, end)];
            let scales = self.masses.iter().zip(self.decays);
            by_parent[events.entry()[event] as usize] +=
                scales.map(|(mass, decay)| mass * arriving(from, to, decay)).sum::<f64>();
        }
        let parent = |&entry: &u32| events.entries.find(&self.reply_to(events.entries.get(entry))?[..events.modes()]);
        Ok(entries.iter().map(|entry| parent(entry).map_or(0.0, |parent| by_parent[parent as usize])).collect())
    }

    fn decay_times(&self) -> &[f64] {
        &self.decays
    }

    fn window(&self) -> Option<Window> {
        Some(self.window)
    }

    fn history_length(&self) -> usize {
        self.window.max_parents
    }
}

struct ReplyRates<'a> {
    replies: &'a Replies,
    events: &'a Tensor,
    /// Those of the current event, each with its delay and its rate at each scale.
    parents: Vec<(usize, f64, [f64; SCALES])>,
}

impl EventRates for ReplyRates<'_> {
    fn load(&mut self, _: Range<usize>) {}

    fn rate(&mut self, event: usize) -> f64 {
        self.parents.clear();
        let parents = self.replies.parents(self.events, event);
        self.parents.extend(parents.map(|(parent, delay)| (parent, delay, self.replies.rates(delay))));
        self.parents.iter().flat_map(|parent| parent.2).fold(0.0, |sum, rate| sum + rate)
    }

    fn by_scale(&self, scales: &mut [ScaleRate]) {
        scales.fill(ScaleRate::default());
        for (_, delay, rates) in &self.parents {
            for (scale, rate) in scales.iter_mut().zip(rates) {
                scale.rate += rate;
                scale.weighted_delay += rate * delay;
            }
        }
    }

    fn parents(&self, parents: &mut Vec<Parent>) {
        for &(event, _, rates) in &self.parents {
            parents.extend((0..SCALES).map(|scale| Parent { event, scale, rate: rates[scale] }));
        }
    }
}

/// Replies, and the factors that they leave on the other parts of the rate.
pub(in crate::model) struct ReplyFit {
    pub replies: Replies,
    pub background: f64,
    pub scales: [f64; SCALES],
}

impl ReplyFit {
    /// Adds replies to the extended model by expectation maximisation. `None` where they do not outweigh their penalty.
    pub fn new(model: &FittedModel, events: &Tensor, progress: &Progress) -> Result<Option<Self>> {
        let Some((background, triggering)) = model.term::<Background>().zip(model.term::<Triggering>()) else {
            return Ok(None);
        };
        let window = triggering.window;
        let decays = FIRST_DECAYS.map(|part| (part * window.length).max(events.scale.resolution / 2.0));
        let Some(mut replies) = Replies::new(model, window, [0.03; SCALES], decays) else { return Ok(None) };
        let runs = sample_runs(0..events.len(), MOST_EVENTS);
        // For each event: the background and each scale of the other follow-ups, and its delays as a reply.
        let sample =
            model.causes(events, &runs, progress, |sample: &mut Vec<([f64; 1 + SCALES], Vec<f64>)>, causes| {
                let chance = causes.background / causes.total();
                let mut rates = [0.0; 1 + SCALES];
                rates[0] =
                    (causes.background * background.without_one(events.entry()[causes.event], chance)).max(1e-200);
                rates[1..].iter_mut().zip(causes.by_scale()).for_each(|(rate, scale)| *rate = scale.rate);
                sample.push((rates, replies.parents(events, causes.event).map(|parent| parent.1).collect()));
            })?;
        let sample: Vec<_> = sample.into_iter().flatten().collect();

        let times = events.times();
        let lasts = |event: usize| window.influence(times, event, events.observed_until(event));
        let sampled = || runs.iter().cloned().flatten();
        let mut integrals = [0.0; 1 + SCALES];
        let alone =
            FittedModel::new(model.schema.clone(), model.factors.clone(), Support::All).with(background.clone());
        let curve = alone.curve(events, &Selection::all(events.modes()), progress)?;
        for run in &runs {
            integrals[0] += curve.cumulative_background(times[run.end - 1])
                - curve.cumulative_background(times[run.start.saturating_sub(1)]);
        }
        for (scale, integral) in integrals[1..].iter_mut().enumerate() {
            *integral = triggering.masses[scale]
                * sampled().map(|event| arriving(0.0, lasts(event), triggering.decays[scale])).sum::<f64>();
        }
        // The time for which events await a reply, at even quantiles.
        let mut waits: Vec<f64> =
            sampled().filter(|&event| replies.reply_to(events.entities(event)).is_some()).map(lasts).collect();
        let awaiting = waits.len() as f64;
        waits.sort_by(f64::total_cmp);
        let stride = waits.len().div_ceil(500).max(1);
        let waits: Vec<f64> = waits.into_iter().skip(stride / 2).step_by(stride).collect();
        let over_waits = |of: &dyn Fn(f64) -> f64| {
            waits.iter().map(|&wait| of(wait)).sum::<f64>() * awaiting / waits.len().max(1) as f64
        };

        let mut weights = [1.0; 1 + SCALES];
        let without: f64 =
            sample.iter().map(|(rates, _)| rates.iter().sum::<f64>().ln()).sum::<f64>() - integrals.iter().sum::<f64>();
        let penalty = (sample.len() as f64).ln();
        let mut gain = 0.0;
        for round in 0..ROUNDS {
            let mut worth = [0.0; SCALES];
            progress.check()?;
            let arrived = replies.decays.map(|decay| over_waits(&|wait| arriving(0.0, wait, decay)));
            let mut others = [0.0; 1 + SCALES];
            let mut counts = [[0.0; 2]; SCALES];
            gain = -without - dot(&weights, &integrals) - dot(&replies.masses, &arrived);
            for (rates, delays) in &sample {
                let mut own = [[0.0; 2]; SCALES];
                for &delay in delays {
                    own.iter_mut()
                        .zip(replies.rates(delay))
                        .for_each(|(sums, rate)| *sums = [sums[0] + rate, sums[1] + rate * delay]);
                }
                let rates: [f64; 1 + SCALES] = std::array::from_fn(|part| weights[part] * rates[part]);
                let total = rates.iter().sum::<f64>() + own.iter().map(|sums| sums[0]).sum::<f64>();
                gain += total.ln();
                if round == PRUNING_ROUND {
                    worth
                        .iter_mut()
                        .zip(own)
                        .for_each(|(worth, sums)| *worth -= (1.0 - sums[0] / total).max(1e-12).ln());
                }
                others.iter_mut().zip(rates).for_each(|(count, rate)| *count += rate / total);
                counts
                    .as_flattened_mut()
                    .iter_mut()
                    .zip(own.as_flattened())
                    .for_each(|(count, rate)| *count += rate / total);
            }
            // The other follow-ups may only give way, or they would win back what their decoys took.
            let most = |part: usize| if part == 0 { 10.0 } else { 1.0 };
            weights = std::array::from_fn(|part| (others[part] / integrals[part].max(1e-100)).clamp(1e-9, most(part)));
            for (scale, [count, delays]) in counts.into_iter().enumerate() {
                // The replies that the window cut off are filled in, each with its mean delay.
                let [mass, decay] = [replies.masses[scale], replies.decays[scale]];
                let late = mass * (awaiting - arrived[scale]);
                let late_delays = mass * over_waits(&|wait| (wait + decay) * (1.0 - arriving(0.0, wait, decay)));
                let is_dropped = round == PRUNING_ROUND && worth[scale] - count < penalty;
                replies.masses[scale] = if is_dropped { 0.0 } else { count / arrived[scale].max(1e-9) }.max(1e-12);
                let mean = (delays + late_delays) / (count + late).max(1e-100);
                replies.decays[scale] =
                    mean.max(events.scale.resolution / 2.0).max(1e-6 * window.length).min(window.length);
            }
        }
        let scales = std::array::from_fn(|scale| weights[1 + scale]);
        Ok((gain > SCALES as f64 * penalty).then_some(Self { replies, background: weights[0], scales }))
    }
}

impl FittedModel {
    /// Its delay scales that are those of replies.
    pub fn reply_scales(&self) -> Range<usize> {
        let scales = self.decay_times().len();
        scales - self.term::<Replies>().map_or(0, |_| SCALES)..scales
    }
}
