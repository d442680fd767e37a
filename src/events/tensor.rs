//! Events as the models see them: untied times, in hours since the first.

use std::ops::Range;
use std::sync::Arc;

use rand::RngExt;
use rayon::prelude::*;

use super::{Clock, Entries, EventLog, Schema, delayed_in_order};
use crate::math::random::Seed;

/// The map between a log's recorded times and the models' times.
#[derive(Debug, Clone, Copy)]
pub(crate) struct TimeScale {
    pub clock: Clock,
    /// The recorded time that is 0 for the models.
    pub origin: f64,
    /// The clock's step, in the models' unit.
    pub resolution: f64,
}

impl TimeScale {
    pub fn of(log: &EventLog) -> Self {
        Self { clock: log.clock, origin: log.start(), resolution: log.resolution / log.clock.rate_unit() }
    }

    pub fn unit(&self) -> f64 {
        self.clock.rate_unit()
    }

    pub fn to_model(self, recorded: f64) -> f64 {
        (recorded - self.origin) / self.unit()
    }

    pub fn to_recorded(self, time: f64) -> f64 {
        self.origin + time * self.unit()
    }

    /// A length of the models' time, in words.
    pub fn duration(&self, length: f64) -> String {
        self.clock.duration(length * self.unit())
    }
}

#[derive(Debug)]
struct Events {
    times: Vec<f64>,
    entry: Vec<u32>,
    /// Each event's place in the log.
    source: Vec<u32>,
}

/// A stretch of events in time order. Cloning and slicing are cheap.
#[derive(Debug, Clone)]
pub(crate) struct Tensor {
    events: Arc<Events>,
    range: Range<usize>,
    pub schema: Arc<Schema>,
    /// The schema's, one pointer nearer for the hot loops.
    pub entries: Arc<Entries>,
    pub scale: TimeScale,
}

/// How many events each entity and entry has in a first part of the log. None has 0.
#[derive(Debug, Clone)]
pub(crate) struct Tally {
    pub events: usize,
    pub entities: Vec<Vec<u32>>,
    pub entries: Arc<Vec<u32>>,
}

impl Tensor {
    /// Spreads each time over its step of the clock, since ties make the likelihood unbounded.
    /// No event crosses `boundary`, so which events are held out does not depend on the seed.
    pub fn spread(log: &EventLog, boundary: usize, seed: Seed) -> Self {
        let scale = TimeScale::of(log);
        let mut rng = seed.of("spread").rng();
        let recorded = log.times.iter().map(|&time| scale.to_model(time));
        let delayed = || delayed_in_order(recorded, || scale.resolution * rng.random::<f64>(), boundary);
        let (_, (times, source)) = rayon::join(|| log.entries(), delayed);
        Self::at_times(log, times, source)
    }

    /// The events of `log` at the places `source`, with these model times.
    pub fn at_times(log: &EventLog, times: Vec<f64>, source: Vec<u32>) -> Self {
        let entry = log.entry();
        let entry = source.iter().map(|&event| entry[event as usize]).collect();
        Self::new(Schema::of(log), Events { times, entry, source })
    }

    /// The events of `log` with their ties left alone, in a `schema` that may have more labels.
    pub fn as_recorded(schema: Schema, log: &EventLog) -> Self {
        let times = log.times.iter().map(|&time| schema.scale.to_model(time)).collect();
        Self::new(
            schema,
            Events { times, entry: log.entry().to_vec(), source: (0..log.event_count() as u32).collect() },
        )
    }

    fn new(schema: Schema, events: Events) -> Self {
        Self {
            range: 0..events.times.len(),
            events: Arc::new(events),
            entries: schema.entries.clone(),
            scale: schema.scale,
            schema: Arc::new(schema),
        }
    }

    pub fn slice(&self, range: Range<usize>) -> Self {
        Self { range: self.range.start + range.start..self.range.start + range.end, ..self.clone() }
    }

    /// The events whose entities are all among the first `sizes` of their modes.
    pub fn known_to(&self, sizes: &[usize]) -> Self {
        let known = |&event: &usize| self.entities(event).iter().zip(sizes).all(|(&id, &size)| (id as usize) < size);
        let knows_all = self.schema.modes.iter().zip(sizes).all(|(mode, &size)| mode.labels.len() <= size);
        if knows_all || (0..self.len()).all(|event| known(&event)) {
            return self.clone();
        }
        let kept: Vec<u32> = (0..self.len()).filter(known).map(|event| event as u32).collect();
        let events = Events {
            times: kept.iter().map(|&event| self.times()[event as usize]).collect(),
            entry: kept.iter().map(|&event| self.entry()[event as usize]).collect(),
            source: kept.iter().map(|&event| self.source()[event as usize]).collect(),
        };
        Self { events: Arc::new(events), range: 0..kept.len(), ..self.clone() }
    }

    /// The events from `present` on, after only so many `recalled` earlier ones, and the place of `present` among them.
    /// Each entity of the older ones keeps one, moved up to their start, so that it is not taken for new.
    pub fn with_recent_past(&self, present: usize, recalled: usize) -> (Self, usize) {
        let first = present.saturating_sub(recalled);
        if first == 0 {
            return (self.clone(), present);
        }
        let mut is_new: Vec<Vec<bool>> = self.schema.modes.iter().map(|mode| vec![true; mode.labels.len()]).collect();
        let is_kept = |&event: &usize| {
            let news =
                is_new.iter_mut().zip(self.entities(event)).map(|(new, &id)| std::mem::take(&mut new[id as usize]));
            news.fold(false, |any, new| any | new)
        };
        let mut kept: Vec<usize> = (0..first).rev().filter(is_kept).collect();
        kept.reverse();
        kept.extend(first..present);
        let place = kept.len();
        kept.extend(present..self.len());
        let events = Events {
            times: kept.iter().map(|&event| self.times()[event.max(first)]).collect(),
            entry: kept.iter().map(|&event| self.entry()[event]).collect(),
            source: kept.iter().map(|&event| self.source()[event]).collect(),
        };
        (Self { events: Arc::new(events), range: 0..kept.len(), ..self.clone() }, place)
    }

    pub fn len(&self) -> usize {
        self.range.len()
    }

    pub fn modes(&self) -> usize {
        self.entries.modes()
    }

    #[inline]
    pub fn times(&self) -> &[f64] {
        &self.events.times[self.range.clone()]
    }

    /// Each event's entry.
    #[inline]
    pub fn entry(&self) -> &[u32] {
        &self.events.entry[self.range.clone()]
    }

    /// Each event's place in the log.
    pub fn source(&self) -> &[u32] {
        &self.events.source[self.range.clone()]
    }

    #[inline]
    pub fn entities(&self, event: usize) -> &[u32] {
        self.entries.get(self.events.entry[self.range.start + event])
    }

    pub fn start(&self) -> f64 {
        self.times()[0]
    }

    pub fn end(&self) -> f64 {
        self.times()[self.len() - 1]
    }

    pub fn span(&self) -> f64 {
        self.end() - self.start()
    }

    /// When observing next stops after an event.
    #[inline]
    pub fn observed_until(&self, event: usize) -> f64 {
        let spans = &self.schema.unobserved;
        let next = spans.get(spans.partition_point(|span| span[0] < self.times()[event]));
        next.map_or(self.end(), |span| span[0].min(self.end()))
    }

    /// The span less what was not observed.
    pub fn observed_span(&self) -> f64 {
        self.schema.observed_length([self.start(), self.end()])
    }

    /// The events from `start` up to, but not at, `end`.
    pub fn between(&self, start: f64, end: f64) -> Range<usize> {
        let before = |time: f64| self.times().partition_point(|&other| other < time);
        before(start)..before(end.max(start))
    }

    /// The entries that have events here, in order.
    pub fn distinct_entries(&self) -> Vec<u32> {
        let mut present = vec![false; self.entries.len()];
        self.entry().iter().for_each(|&entry| present[entry as usize] = true);
        (0..).zip(present).filter_map(|(entry, present)| present.then_some(entry)).collect()
    }

    pub fn tally(&self) -> Tally {
        let mut entries = vec![0; self.entry().iter().max().map_or(0, |&last| last as usize + 1)];
        self.entry().iter().for_each(|&entry| entries[entry as usize] += 1);
        let of_mode = |mode: usize| {
            let mut counts = vec![0; self.schema.modes[mode].labels.len()];
            self.entries.of_mode(mode).zip(&entries).for_each(|(id, count)| counts[id as usize] += count);
            counts.truncate(counts.iter().rposition(|&count| count > 0).map_or(0, |last| last + 1));
            counts
        };
        let entities = (0..self.modes()).into_par_iter().map(of_mode).collect();
        Tally { events: self.len(), entities, entries: entries.into() }
    }
}

impl Tally {
    /// The number of entities in each mode.
    pub fn sizes(&self) -> Vec<usize> {
        self.entities.iter().map(Vec::len).collect()
    }
}
