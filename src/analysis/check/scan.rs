//! The search of a period for counts that chance does not explain: of the whole log, each entity and each entry.

use std::ops::Range;

use foldhash::HashMap;
use rayon::prelude::*;

use super::windows::{LEAST_RISE, Window, extremes, search_cost};
use crate::analysis::forecast::past_origins;
use crate::error::Result;
use crate::events::Selection;
use crate::math::count::Count;
use crate::math::random::Seed;
use crate::math::stats::quantile;
use crate::model::{Frame, Outlook, Part, Parts};
use crate::progress::Progress;
use crate::train::Fit;

/// The chance of a false alert in one check, by Bonferroni's bound, where the model is right.
const FALSE_ALERTS: f64 = 0.03;
/// The same search is made of at most so many earlier periods, and of no fewer.
const PAST_PERIODS: usize = 12;
const LEAST_PAST_PERIODS: usize = 4;
/// Where the model is right, three periods in four stay below this part of the bar.
const USUAL_HEIGHT: f64 = 0.8;
/// A window is looked at closely if a Poisson count would reach this part of the bar.
const WORTH_A_LOOK: f64 = 0.3;
/// The rest of the log is taken to have run as expected for so many events more.
const STEADYING_EVENTS: f64 = 1.0;

/// A span of model time, as it is foreseen from an `origin` at or before its start.
#[derive(Debug, Clone, Copy)]
pub(super) struct Period {
    pub origin: f64,
    pub span: [f64; 2],
}

/// Modes and entities: none for the whole log, one for an entity, and one of each mode for an entry.
pub(super) type Who = Vec<(usize, u32)>;

/// A count that is far from what was expected.
#[derive(Debug, Clone)]
pub(super) struct Suspect {
    pub who: Who,
    pub span: [f64; 2],
    /// As places in the log's order.
    pub events: Vec<u32>,
    pub expected: Count,
    /// In nats: how surprising it is, and how surprising it must be.
    pub surprise: f64,
    pub bar: f64,
}

impl Suspect {
    pub fn is_rise(&self) -> bool {
        self.events.len() as f64 > self.expected.mean
    }
}

/// The suspects of a period that pass their bars.
pub(super) struct Scanner<'a> {
    pub outlook: &'a Outlook,
    pub period: Period,
    pub suspects: Vec<Suspect>,
}

impl<'a> Scanner<'a> {
    pub fn new(fit: &Fit, outlook: &'a Outlook, period: Period, seed: Seed, progress: &Progress) -> Result<Self> {
        let modes = outlook.events().modes();
        let varied: Vec<usize> =
            (0..modes).filter(|&mode| outlook.events().schema.modes[mode].labels.len() > 1).collect();
        let mut sets: Vec<Vec<usize>> =
            std::iter::once(Vec::new()).chain(varied.iter().map(|&mode| vec![mode])).collect();
        sets.extend((varied.len() > 1).then(|| (0..modes).collect()));
        let past = past_periods(outlook, period, seed);
        let search = |modes: &Vec<usize>| {
            let parts = outlook.parts(modes, |mode, entity| fit.level_if_stopped(mode, entity));
            Family::new(outlook, parts, modes, sets.len(), period, &past).suspects(period, &past, progress)
        };
        let suspects = sets.par_iter().map(search).collect::<Result<Vec<_>>>()?.concat();
        Ok(Self { outlook, period, suspects })
    }
}

/// Earlier periods of the same length and lead, evenly spread.
fn past_periods(outlook: &Outlook, Period { origin, span }: Period, seed: Seed) -> Vec<Period> {
    let mut origins = past_origins(origin, span[1] - origin, [outlook.settled_from(), origin], seed.of("check"));
    origins.retain(|&earlier| outlook.saw([earlier, earlier + span[1] - origin]));
    let moved = |&earlier: &f64| Period { origin: earlier, span: span.map(|time| time - origin + earlier) };
    origins.iter().step_by(origins.len().div_ceil(PAST_PERIODS).max(1)).map(moved).collect()
}

/// The subjects of one set of modes.
struct Family<'a> {
    outlook: &'a Outlook,
    parts: Parts<'a>,
    subjects: Vec<(Who, Part)>,
    /// The bar for one subject's count over a whole period.
    bar: f64,
}

impl<'a> Family<'a> {
    fn new(
        outlook: &'a Outlook,
        parts: Parts<'a>,
        modes: &[usize],
        families: usize,
        period: Period,
        past: &[Period],
    ) -> Self {
        let events = outlook.events();
        let all = Selection::all(events.modes());
        let (subjects, tested): (Vec<(Who, Part)>, usize) = match *modes {
            [] => (vec![(Vec::new(), parts.part(&all))], 1),
            [mode] => {
                let entities = parts.by_entity(&all, mode).into_iter();
                let count = entities.len();
                (entities.map(|(entity, part)| (vec![(mode, entity)], part)).collect(), count)
            }
            _ => {
                // Most entries are too rare to be missed, so only those that come often enough to rise are searched.
                let mut busy = Vec::new();
                for period in past.iter().chain([&period]) {
                    let mut counts = HashMap::<u32, usize>::default();
                    let entries = &events.entry()[events.between(period.span[0], period.span[1])];
                    entries.iter().for_each(|&entry| *counts.entry(entry).or_default() += 1);
                    busy.extend(counts.into_iter().filter(|&(_, count)| count >= LEAST_RISE).map(|(entry, _)| entry));
                }
                busy.sort_unstable();
                busy.dedup();
                let who = |&entry: &u32| events.entries.get(entry).iter().copied().enumerate().collect();
                (busy.iter().map(who).zip(parts.by_entry(&busy)).collect(), events.entries.len())
            }
        };
        // Each subject may rise or fall, over the whole period or a part of it.
        Self { outlook, parts, subjects, bar: ((4 * families * tested) as f64 / FALSE_ALERTS).ln() }
    }

    /// Real logs stray further than the model does. So the bars for falls and for rises are raised until
    /// three earlier periods in four stay as far below them as they would if the model were right.
    fn suspects(&self, period: Period, past: &[Period], progress: &Progress) -> Result<Vec<Suspect>> {
        let mut suspects = self.search(period, progress)?;
        suspects.retain(|suspect| suspect.surprise > suspect.bar);
        if suspects.is_empty() || past.len() < LEAST_PAST_PERIODS {
            return Ok(suspects);
        }
        let heights = |&period: &Period| {
            let mut heights = [0.0f64; 2];
            for suspect in self.search(period, progress)? {
                let height = &mut heights[usize::from(suspect.is_rise())];
                *height = height.max(suspect.surprise / suspect.bar);
            }
            Ok(heights)
        };
        let heights: Vec<[f64; 2]> = past.par_iter().map(heights).collect::<Result<_>>()?;
        let factors =
            [0, 1].map(|side| (quantile(heights.iter().map(|both| both[side]), 0.75) / USUAL_HEIGHT).max(1.0));
        suspects.iter_mut().for_each(|suspect| suspect.bar *= factors[usize::from(suspect.is_rise())]);
        suspects.retain(|suspect| suspect.surprise > suspect.bar);
        Ok(suspects)
    }

    fn search(&self, period: Period, progress: &Progress) -> Result<Vec<Suspect>> {
        let frame = self.parts.frame(period.origin, &[period.span]);
        let mut suspects = Vec::new();
        for (who, part) in &self.subjects {
            progress.check()?;
            suspects.extend(self.search_one(who, part, period, &frame));
        }
        Ok(suspects)
    }

    /// `whole` is the frame of the whole period.
    fn search_one(&self, who: &Who, part: &Part, period: Period, whole: &Frame) -> Vec<Suspect> {
        let all = self.outlook.events();
        let [start, end] = period.span;
        let own = &part.events()[self.parts.within(part, period.span)];
        let expected = self.parts.expect_even_if_new(whole, part)[0].mean;
        let paced = |time: f64| self.outlook.paced(time);
        let length = paced(end) - paced(start);
        if (own.len() < LEAST_RISE && expected < WORTH_A_LOOK * self.bar) || end <= start {
            return Vec::new();
        }
        let times: Vec<f64> =
            [start].into_iter().chain(own.iter().map(|&event| all.times()[event as usize])).chain([end]).collect();
        let marks: Vec<f64> = times.iter().map(|&time| (paced(time) - paced(start)) / length.max(1e-100)).collect();
        let finest = (all.scale.resolution / (end - start)).max(1e-9);
        let mut windows = extremes(&marks, expected, finest, WORTH_A_LOOK * self.bar);
        windows.push(Window { marks: [0, own.len() + 1], events: 0..own.len() });

        let span = |window: &Window| {
            let [from, to] = window.marks.map(|mark| times[mark]);
            [from, to.max(from + finest * (end - start))]
        };
        let spans: Vec<[f64; 2]> = windows.iter().map(span).collect();
        let own_frame = (windows.len() > 1).then(|| self.parts.frame(period.origin, &spans));
        let frame = own_frame.as_ref().unwrap_or(whole);
        let counts = self.parts.expect_even_if_new(frame, part);
        let suspect = |place: usize| {
            let Window { marks: [first, last], events } = windows[place].clone();
            let observed = events.len() as f64;
            let expected = counts[place];
            let mut surprise = expected.surprise(observed);
            if !who.is_empty() {
                surprise =
                    surprise.min(beside_the_rest(expected, observed, frame.total(place), self.all_in(spans[place])));
            }
            let share = if events.len() == own.len() && last > own.len() { 1.0 } else { marks[last] - marks[first] };
            let bar = self.bar + search_cost(share.max(finest));
            Suspect { who: who.clone(), span: spans[place], events: own[events].into(), expected, surprise, bar }
        };
        let is_enough = |suspect: &Suspect| !suspect.is_rise() || suspect.events.len() >= LEAST_RISE;
        (0..windows.len()).map(suspect).filter(is_enough).collect()
    }

    fn all_in(&self, [start, end]: [f64; 2]) -> Range<usize> {
        self.outlook.events().between(start, end.next_up())
    }
}

/// The surprise of a count if it was to move as the rest of the log did. What all share is told of the whole log.
fn beside_the_rest(expected: Count, observed: f64, total: Count, all: Range<usize>) -> f64 {
    let rest = (all.len() as f64 - observed).max(0.0) + STEADYING_EVENTS;
    let moved = expected.scaled(rest / ((total.mean - expected.mean).max(0.0) + STEADYING_EVENTS));
    if (observed > moved.mean) == (observed > expected.mean) { moved.surprise(observed) } else { 0.0 }
}
