//! How the events to come are shared among the labels of some modes.
//!
//! A key is one label in each of those modes. Its rate is its own fading counts, and a share of the whole
//! log's rate. All keys have the same weights, so the rate of any set of them follows from their sum.

use std::ops::Range;

use foldhash::HashMap;

use super::fading::Fading;
use super::hours::{HourMix, OwnHours, WeekCounts};
use super::response::Response;
use super::silence::fallen_silent;
use super::{Outlook, weights};
use crate::events::Selection;
use crate::math::count::Count;
use crate::math::lanes::dot;
use crate::model::memory::{ByScale, SCALES};

/// A key's share is a blend of those at the slowest scales and, last, the product of its labels' shares.
const SHARES: usize = 4;

pub(crate) struct Parts<'a> {
    outlook: &'a Outlook,
    modes: Vec<usize>,
    response: Response,
    blend: [f64; SHARES],
    /// The share of the whole rate that goes to labels not seen before.
    new_labels: f64,
    /// For each mode and label: `None`, or its present level over its mean if it has stopped.
    stopped: Vec<Vec<Option<f64>>>,
    /// For each mode and label, its share of the known events.
    label_shares: Vec<Vec<f64>>,
    /// All that has not stopped. `None` with no modes, when it is the whole log.
    live: Option<Part>,
}

/// Some keys together.
pub(crate) struct Part {
    /// Its events, but for those of labels that have stopped.
    events: Vec<u32>,
    counts: Fading,
    hours: OwnHours,
    /// The sum over its keys of the product of their labels' shares.
    independent: f64,
    /// The paced rate that is left of its stopped labels.
    trickle: f64,
}

/// Some spans as they are seen from one moment, with all that is the same for every part.
pub(crate) struct Frame {
    /// The events before that moment, and its paced time.
    passed: usize,
    now: f64,
    counts: ByScale,
    spans: Vec<Span>,
}

struct Span {
    total: Count,
    length: f64,
    /// A part's events for one fading count of its own, and for a share of 1.
    per_count: ByScale,
    per_share: f64,
    dispersion: f64,
    hours: HourMix,
}

fn slow_shares(own: ByScale, all: ByScale, independent: f64) -> [f64; SHARES] {
    std::array::from_fn(|share| match SCALES + 1 - SHARES + share {
        SCALES => independent,
        scale => (own.0[scale] + independent) / (all.0[scale] + 1.0),
    })
}

impl Outlook {
    /// Fits the weights for the keys of `modes`. `stopped(mode, entity)` is the present level, over its
    /// mean, of an entity that is known to have stopped.
    pub fn parts(&self, modes: &[usize], stopped: impl Fn(usize, u32) -> Option<f64>) -> Parts<'_> {
        let sizes: Vec<usize> = self.events.schema.modes.iter().map(|mode| mode.labels.len()).collect();
        let stopped_in = |mode: usize| {
            let silent = fallen_silent(&self.events.slice(0..self.known), mode);
            (0..).zip(silent).map(|(entity, silent)| stopped(mode, entity).or(silent)).collect()
        };
        let mut parts = Parts {
            outlook: self,
            modes: modes.into(),
            response: Response::new(&self.ladder, ByScale::default()),
            blend: [0.0; SHARES],
            new_labels: 0.0,
            stopped: (0..sizes.len())
                .map(|mode| if modes.contains(&mode) { stopped_in(mode) } else { Vec::new() })
                .collect(),
            label_shares: sizes.iter().map(|&size| vec![0.0; size]).collect(),
            live: None,
        };
        if !modes.is_empty() {
            parts.fit();
            parts.live = Some(parts.part(&Selection::all(sizes.len())));
        }
        parts
    }
}

impl Parts<'_> {
    fn fit(&mut self) {
        let outlook = self.outlook;
        let Outlook { events, ladder, all, .. } = outlook;
        let mut numbers = HashMap::<Vec<u32>, usize>::default();
        let mut key_of_entry = vec![None; events.entries.len()];
        // Each key's last time, and its counts then.
        let mut keys: Vec<(f64, ByScale)> = Vec::new();
        let mut rates = Vec::new();
        let mut sampled = outlook.sampled().peekable();
        for (event, &time) in all.times[..outlook.known].iter().enumerate() {
            let entities = events.entities(event);
            let key = *key_of_entry[events.entry()[event] as usize].get_or_insert_with(|| {
                *numbers.entry(self.modes.iter().map(|&mode| entities[mode]).collect()).or_insert(keys.len())
            });
            keys.resize(keys.len().max(key + 1), (time, ByScale::default()));
            let own = keys[key].1.faded(ladder.decay(time - keys[key].0));
            if sampled.next_if_eq(&event).is_some() {
                let shares =
                    self.modes.iter().map(|&mode| self.label_shares[mode][entities[mode] as usize] / event as f64);
                let independent: f64 = shares.product();
                let counts = all.of_first(event, time);
                let per_count = outlook.per_count(time);
                let whole = outlook.inflow + (counts * per_count * outlook.response.children).sum();
                rates.extend((own * per_count).0);
                rates.extend(slow_shares(own, counts, independent).map(|share| share * whole));
                rates.push(f64::from(independent == 0.0) * whole);
            }
            keys[key] = (time, own + 1.0);
            self.modes.iter().for_each(|&mode| self.label_shares[mode][entities[mode] as usize] += 1.0);
        }
        self.label_shares.iter_mut().flatten().for_each(|share| *share /= outlook.known as f64);
        let integrals = [&outlook.exposure().0.0[..], &[outlook.sampled().len() as f64; SHARES + 1]].concat();
        let weights = weights::likeliest(&rates, &integrals);
        self.response = Response::new(ladder, ByScale(std::array::from_fn(|scale| weights[scale])));
        self.blend = std::array::from_fn(|share| weights[SCALES + share]);
        self.new_labels = weights[SCALES + SHARES];
    }

    /// The share of the known events that some entities of a mode had, but for those that have stopped.
    fn share_of(&self, mode: usize, entities: &[u32]) -> f64 {
        let live =
            entities.iter().map(|&entity| entity as usize).filter(|&entity| self.stopped[mode][entity].is_none());
        live.map(|entity| self.label_shares[mode][entity]).sum()
    }

    /// The product of a selection's shares in this set's modes, but for one that is left `out`.
    fn independent(&self, selection: &Selection, out: Option<usize>) -> f64 {
        let modes = self.modes.iter().filter(|&&mode| Some(mode) != out);
        modes.map(|&mode| self.share_of(mode, &selection.members(mode, self.stopped[mode].len()))).product()
    }

    /// The keys that have these `events`.
    fn part_of(&self, independent: f64, events: impl Iterator<Item = u32>) -> Part {
        let outlook = self.outlook;
        let mut live = Vec::new();
        let mut left = 0.0;
        for event in events {
            let entities = outlook.events.entities(event as usize);
            match self.modes.iter().filter_map(|&mode| self.stopped[mode][entities[mode] as usize]).reduce(f64::min) {
                Some(level) if (event as usize) < outlook.known => left += level,
                _ => live.push(event),
            }
        }
        let known = live.iter().map(|&event| event as usize).take_while(|&event| event < outlook.known);
        let hours = WeekCounts::new(outlook.events.scale, known.map(|event| outlook.events.times()[event]));
        Part {
            counts: Fading::new(outlook.ladder, live.iter().map(|&event| outlook.all.times[event as usize]).collect()),
            hours: OwnHours::new(&hours, &outlook.hours),
            independent,
            trickle: left / outlook.ladder.longest,
            events: live,
        }
    }

    fn selected<'a>(&'a self, selection: &'a Selection) -> impl Iterator<Item = u32> + 'a {
        selection.events(&self.outlook.events).map(|event| event as u32)
    }

    /// A selection that narrows only this set's modes.
    pub fn part(&self, selection: &Selection) -> Part {
        if self.modes.is_empty() {
            // The outlook has the whole log's counts already.
            return Part { events: self.selected(selection).collect(), ..self.part_of(1.0, std::iter::empty()) };
        }
        self.part_of(self.independent(selection, None), self.selected(selection))
    }

    /// The same for each selected entity of one of those modes.
    pub fn by_entity(&self, selection: &Selection, mode: usize) -> Vec<(u32, Part)> {
        let mut events = vec![Vec::new(); self.stopped[mode].len()];
        self.selected(selection)
            .for_each(|event| events[self.outlook.events.entities(event as usize)[mode] as usize].push(event));
        let of_others = self.independent(selection, Some(mode));
        let part = |entity: u32| {
            (entity, self.part_of(of_others * self.share_of(mode, &[entity]), events[entity as usize].iter().copied()))
        };
        selection.members(mode, events.len()).into_iter().map(part).collect()
    }

    /// The same for each of some `entries`, which are in order. The set must have all modes.
    pub fn by_entry(&self, entries: &[u32]) -> Vec<Part> {
        let all = &self.outlook.events;
        let mut events = vec![Vec::new(); entries.len()];
        for (event, entry) in (0..).zip(all.entry()) {
            entries.binary_search(entry).into_iter().for_each(|place| events[place].push(event));
        }
        let part = |(&entry, events): (&u32, Vec<u32>)| {
            let entities = all.entries.get(entry).iter().enumerate();
            self.part_of(entities.map(|(mode, &entity)| self.share_of(mode, &[entity])).product(), events.into_iter())
        };
        entries.iter().zip(events).map(part).collect()
    }

    /// Looks from the model time `origin` at later `spans`, knowing only the events before it.
    pub fn frame(&self, origin: f64, spans: &[[f64; 2]]) -> Frame {
        let outlook = self.outlook;
        let passed = outlook.events.times().partition_point(|&time| time < origin);
        let now = outlook.pace.cumulative(origin);
        let warm_up = outlook.warm_up(now);
        let mut frame = Frame { passed, now, counts: outlook.all.of_first(passed, now), spans: Vec::new() };
        let live = self.live.as_ref().map(|live| self.state(&frame, live));
        let span = |&span: &[f64; 2]| {
            let paced = span.map(|time| (outlook.pace.cumulative(time) - now).max(0.0));
            let length = (paced[1] - paced[0]).max(0.0);
            let total = outlook.total(frame.counts * warm_up, paced);
            let passage = self.response.passage(paced);
            let per_count = passage.per_count * warm_up;
            let per_share = passage.per_inflow * total.mean / length.max(1e-300);
            // The parts add up to the whole, but for what goes to new labels.
            let sum = live.map_or(0.0, |(counts, shares)| {
                (counts * per_count).sum() + (dot(&shares, &self.blend) + self.new_labels) * per_share
            });
            let factor = if sum > 0.0 { total.mean / sum } else { 0.0 };
            Span {
                total,
                length,
                per_count: per_count * factor,
                per_share: per_share * factor,
                dispersion: passage.dispersion,
                hours: HourMix::new(outlook.events.scale, &outlook.pace, if live.is_some() { span } else { [0.0; 2] }),
            }
        };
        frame.spans = spans.iter().map(span).collect();
        frame
    }

    /// A part's fading counts and its shares, at a frame's moment.
    fn state(&self, frame: &Frame, part: &Part) -> (ByScale, [f64; SHARES]) {
        let counts =
            part.counts.of_first(part.events.partition_point(|&event| (event as usize) < frame.passed), frame.now);
        (counts, slow_shares(counts, frame.counts, part.independent))
    }

    /// A part's count in each span of a frame.
    pub fn expect(&self, frame: &Frame, part: &Part) -> Vec<Count> {
        self.expect_with(frame, part, 0.0)
    }

    /// The same, but a part with no past may take all that goes to new labels.
    pub fn expect_even_if_new(&self, frame: &Frame, part: &Part) -> Vec<Count> {
        let has_past = part.events.first().is_some_and(|&first| (first as usize) < frame.passed);
        let is_new = !has_past && !part.events.is_empty();
        self.expect_with(frame, part, if is_new { self.new_labels.max(1.0 / frame.passed as f64) } else { 0.0 })
    }

    fn expect_with(&self, frame: &Frame, part: &Part, extra_share: f64) -> Vec<Count> {
        if self.live.is_none() {
            return frame.spans.iter().map(|span| span.total).collect();
        }
        let (counts, shares) = self.state(frame, part);
        let share = dot(&shares, &self.blend) + extra_share;
        // A share is known only as well as the events behind it tell.
        let behind = slow_events(frame);
        let deviations: [f64; SHARES] =
            std::array::from_fn(|place| (shares[place] * (1.0 - shares[place]).max(0.0) / behind[place]).sqrt());
        let share_variance = dot(&deviations, &self.blend).powi(2);
        let of_span = |span: &Span| {
            let hours = part.hours.factor(&span.hours);
            let mean = hours * ((counts * span.per_count).sum() + share * span.per_share) + part.trickle * span.length;
            // Its own clumps grow with its mean, and the swings of the whole with the square of its share.
            let swings = (span.total.variance - span.dispersion * span.total.mean).max(0.0);
            let shared = swings * (mean / span.total.mean.max(1e-100)).powi(2);
            Count {
                mean,
                variance: span.dispersion * (mean + share_variance * (hours * span.per_share).powi(2)) + shared,
            }
        };
        frame.spans.iter().map(of_span).collect()
    }

    /// Which of a part's events lie in a span of model time.
    pub fn within(&self, part: &Part, [start, end]: [f64; 2]) -> Range<usize> {
        let times = self.outlook.events.times();
        let before = |time: f64| part.events.partition_point(|&event| times[event as usize] < time);
        before(start)..before(end)
    }
}

/// How many events each share is as good as.
fn slow_events(frame: &Frame) -> [f64; SHARES] {
    std::array::from_fn(|share| {
        let faded = frame.counts.0.get(SCALES + 1 - SHARES + share).map_or(f64::INFINITY, |count| 2.0 * count);
        faded.min(frame.passed as f64) + 1.0
    })
}

impl Frame {
    /// The count of all events in one of its spans.
    pub fn total(&self, span: usize) -> Count {
        self.spans[span].total
    }
}

impl Part {
    /// Its events, as places in the log's order.
    pub fn events(&self) -> &[u32] {
        &self.events
    }
}
