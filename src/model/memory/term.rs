//! The mixture of memory and the map as a term of a model's rate.

use std::ops::Range;
use std::sync::{Arc, Mutex, PoisonError};

use super::Memory;
use super::counts::ModeSet;
use super::ladder::ByScale;
use super::map::{KnownEvents, MapTerms};
use super::pace::{ObservedCurve, Pace};
use super::pending::Pending;
use super::reading::Reading;
use super::walk::Walk;
use super::weights::MAP_TERMS;
use crate::error::{Error, ErrorKind, Result};
use crate::events::Tensor;
use crate::model::term::{EventRates, Scope, Support, Term, TermCurve};
use crate::progress::Progress;

/// A curve is exact after each of the last so many events. Between earlier ones it is flat, with the same integral.
const DETAILED_EVENTS: usize = 500_000;
/// The integrals of many entries come from an even sample of the gaps between events, of this many readings in all.
const MOST_READINGS: usize = 300_000;

/// It has no delay scales, since its weights do not tell follow-ups from a moving level.
#[derive(Debug)]
pub(crate) struct Predictor {
    pub(super) memory: Arc<Memory>,
    pub(super) map: MapTerms,
    /// Memory can only be read from the first event on, so the last reading of a whole log is kept.
    last_read: Mutex<Option<Arc<RatesAtEvents>>>,
}

struct RatesAtEvents {
    events: Tensor,
    known: KnownEvents,
    from_memory: Vec<f64>,
}

impl std::fmt::Debug for RatesAtEvents {
    fn fmt(&self, formatter: &mut std::fmt::Formatter) -> std::fmt::Result {
        write!(formatter, "rates at {} events", self.events.len())
    }
}

impl Predictor {
    pub(super) fn new(memory: Arc<Memory>, map: MapTerms) -> Self {
        Self { memory, map, last_read: Mutex::default() }
    }

    pub(super) fn walk<'a>(&'a self, events: &'a Tensor, progress: &'a Progress) -> Walk<'a> {
        Walk::new(events, &self.map.pace, self.memory.ladder, self.memory.roles, progress)
    }

    fn read_all(&self, events: &Tensor) -> Result<RatesAtEvents> {
        let progress = Progress::default();
        let sets = ModeSet::list(events.modes());
        let mut walk = self.walk(events, &progress);
        let mut reading = Reading::default();
        let mut from_memory = Vec::with_capacity(events.len());
        for (event, &time) in events.times().iter().enumerate() {
            walk.read(|mode| events.entities(event)[mode] as usize >= self.map.sizes[mode], &mut reading);
            from_memory.push(self.map.pace.at(time) * self.memory.rate(&sets, &reading, time));
            walk.step(|_| {})?;
        }
        Ok(RatesAtEvents { events: events.clone(), known: self.map.known(events), from_memory })
    }

    /// Memory's part of [`Term::expected_by_entry`].
    fn remembered_by_entry(
        &self,
        events: &Tensor,
        entries: &[u32],
        [start, end]: [f64; 2],
        progress: &Progress,
    ) -> Result<Vec<f64>> {
        let sets = ModeSet::list(events.modes());
        let inside = events.between(start, end);
        let stride = ((inside.len() + 1) * entries.len()).div_ceil(MOST_READINGS).max(1);
        let place_of: foldhash::HashMap<u32, usize> = entries.iter().copied().zip(0..).collect();
        let mut walk = self.walk(events, progress);
        let mut reading = Reading::default();
        let mut sums = vec![0.0; entries.len()];
        walk.skip_to(inside.start)?;
        for gap in inside.start..=inside.end {
            let from = if gap == inside.start { self.map.pace.cumulative(start) } else { walk.last_time() };
            let until = if gap == inside.end { self.map.pace.cumulative(end) } else { walk.next_time };
            let ladder = &self.memory.ladder;
            let lasting = (ByScale::all(1.0) - ladder.decay(until - from)) * ladder.rates.map(f64::recip);
            let mut integral = |place: usize| {
                walk.counts.read(
                    from,
                    &walk.identities.labels(events.entries.get(entries[place])),
                    |_| false,
                    &mut reading,
                );
                reading.keys.iter_mut().flat_map(|key| &mut key.sources).for_each(|source| *source = *source * lasting);
                self.memory.rate(&sets, &reading, events.times().get(gap).copied().unwrap_or(end))
            };
            // The gap after an entry's own event holds the most, so it is never left to the sample.
            let own = gap.checked_sub(1).and_then(|last| place_of.get(&events.entry()[last]).copied());
            own.into_iter().for_each(|place| sums[place] += integral(place));
            if (gap - inside.start) % stride == stride / 2 {
                let others = (0..entries.len()).filter(|&place| Some(place) != own);
                others.for_each(|place| sums[place] += stride as f64 * integral(place));
            }
            walk.skip_to(inside.end.min(gap + 1))?;
        }
        Ok(sums)
    }
}

impl Term for Predictor {
    fn at_events<'a>(&'a self, events: &'a Tensor) -> Box<dyn EventRates + 'a> {
        // Nothing under this lock may use the thread pool, whose other threads wait for it.
        let mut last_read = self.last_read.lock().unwrap_or_else(PoisonError::into_inner);
        let kept = last_read.take().filter(|read| std::ptr::eq(read.events.times(), events.times()));
        let read = kept.unwrap_or_else(|| self.read_all(events).expect("nobody can cancel it").into());
        *last_read = Some(read.clone());
        Box::new(PredictorRates { predictor: self, read, first: 0, from_map: Vec::new() })
    }

    fn curve(&self, scope: Scope, progress: &Progress) -> Result<Box<dyn TermCurve>> {
        let Scope { events, selection, support: Support::All, .. } = scope else {
            return Err(Error::of(ErrorKind::Internal, "Memory cannot be summed over a list of entries."));
        };
        let mut walk = self.walk(events, progress);
        let members = walk.identities.members(selection, &self.map.sizes);
        let mut pending = Pending::new([&self.memory.mixture.memory, &self.memory.alone], &members, &walk.counts);
        let mut curve = PredictorCurve {
            map: self.map.curves(&events.known_to(&self.map.sizes), selection, progress)?,
            memory: self.memory.clone(),
            map_until_steps: Vec::new(),
            pace: self.map.pace.clone(),
            events: events.clone(),
            spent: Vec::with_capacity(events.len()),
            in_store: Vec::new(),
        };
        for &[time, _] in &self.memory.trust.steps {
            curve.map_until_steps.push(curve.map_until(time));
        }
        let mut spent = 0.0;
        for event in 0..events.len() {
            walk.step_with(&mut pending)?;
            let trust = self.memory.trust.at(events.times()[event].next_up());
            let [with, without] = pending.in_store(&walk.counts).map(|in_store| in_store.selected);
            let in_store = with * trust + without * (1.0 - trust);
            curve.spent.push(spent);
            spent += (in_store * (ByScale::all(1.0) - walk.decay())).sum();
            if event + DETAILED_EVENTS >= events.len() {
                curve.in_store.push(in_store);
            }
        }
        Ok(Box::new(curve))
    }

    fn expected_by_entry(
        &self,
        events: &Tensor,
        entries: &[u32],
        period: [f64; 2],
        progress: &Progress,
    ) -> Result<Vec<f64>> {
        let known = events.known_to(&self.map.sizes);
        let weights = self.memory.mixture.map.map(|weight| weight * self.memory.trust.mean(period));
        let from_map = self.map.expected_by_entry(weights, &known, entries, period, progress)?;
        let remembered = self.remembered_by_entry(events, entries, period, progress)?;
        Ok(from_map.iter().zip(remembered).map(|(map, memory)| map + memory).collect())
    }
}

struct PredictorRates<'a> {
    predictor: &'a Predictor,
    read: Arc<RatesAtEvents>,
    first: usize,
    from_map: Vec<[f64; MAP_TERMS]>,
}

impl EventRates for PredictorRates<'_> {
    fn load(&mut self, run: Range<usize>) {
        self.first = run.start;
        self.from_map = self.predictor.map.rates(&self.read.known, &[run]);
    }

    fn rate(&mut self, event: usize) -> f64 {
        let from_map = self.from_map[event - self.first]
            .iter()
            .zip(self.predictor.memory.map_weights(self.read.events.times()[event]));
        self.read.from_memory[event] + from_map.map(|(rate, weight)| rate * weight).sum::<f64>()
    }
}

struct PredictorCurve {
    map: [ObservedCurve; MAP_TERMS],
    memory: Arc<Memory>,
    /// The integral of the map's terms up to each step of the trust in them.
    map_until_steps: Vec<f64>,
    pace: Arc<Pace>,
    events: Tensor,
    /// Memory's integral up to each event.
    spent: Vec<f64>,
    /// What is in store after each of the last events.
    in_store: Vec<ByScale>,
}

impl PredictorCurve {
    fn of_map(&self, value: impl Fn(&ObservedCurve) -> f64) -> f64 {
        self.map.iter().zip(self.memory.mixture.map).map(|(curve, weight)| weight * value(curve)).sum()
    }

    fn map_until(&self, time: f64) -> f64 {
        let trust = &self.memory.trust;
        let steps = trust.steps_before(time);
        let [since, earlier] =
            steps.checked_sub(1).map_or([0.0; 2], |last| [trust.steps[last][0], self.map_until_steps[last]]);
        earlier + trust.after(steps) * self.of_map(|curve| curve.between(since, time))
    }

    /// Memory's rate in paced time, and its integral.
    fn of_memory(&self, time: f64) -> [f64; 2] {
        let times = self.events.times();
        let Some(last) = times.partition_point(|&other| other < time).checked_sub(1) else { return [0.0; 2] };
        let waited = self.pace.between(times[last], time);
        let Some(detailed) = (last + self.in_store.len()).checked_sub(times.len()) else {
            let gap = self.pace.between(times[last], times[last + 1]).max(f64::MIN_POSITIVE);
            let rate = (self.spent[last + 1] - self.spent[last]) / gap;
            return [rate, self.spent[last] + rate * waited];
        };
        let left = self.in_store[detailed] * self.memory.ladder.decay(waited);
        [(left * self.memory.ladder.rates).sum(), self.spent[last] + (self.in_store[detailed] - left).sum()]
    }
}

impl TermCurve for PredictorCurve {
    fn rate(&self, time: f64) -> f64 {
        self.memory.trust.at(time) * self.of_map(|curve| curve.at(time)) + self.pace.at(time) * self.of_memory(time)[0]
    }

    fn cumulative(&self, time: f64) -> f64 {
        self.map_until(time) + self.of_memory(time)[1]
    }
}
