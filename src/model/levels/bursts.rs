//! A scan for the bursts and lulls that are too short to pay for two steps.
//!
//! Every run of consecutive events of the log, of an entity and of an entry is tried against the fitted
//! model. The bar is set so that a log that follows the model rarely passes it anywhere, and is raised
//! where the many lesser runs show that the log is burstier than that.

use std::ops::Range;

use foldhash::HashMap;
use rayon::prelude::*;

use super::field::{Field, Who};
use super::habit::{self, Habit};
use super::track::{best_level, log_sum};
use super::{Shift, ShiftKind};
use crate::error::Result;
use crate::events::Tensor;
use crate::math::segmentation::poisson_gain;
use crate::math::staircase::Staircase;
use crate::math::stats::running_totals;
use crate::model::background::EntityLevels;
use crate::progress::Progress;

/// The events within the runs that are tried, between the two that bound each.
const BURST_LENGTHS: [usize; 10] = [5, 7, 10, 14, 20, 28, 40, 56, 80, 128];
const LULL_LENGTHS: [usize; 6] = [0, 1, 3, 7, 15, 31];
/// The chance that a log that follows the model shows any burst, and any lull.
const FALSE_ALARMS: f64 = 0.005;
/// So many lesser runs are expected of such a log, by which its tail is judged.
const LESSER_RUNS: f64 = 30.0;
/// Something with more bursts or lulls than this is just like that.
const MOST_OF_ONE: usize = 3;
const LEAST_EVENTS: usize = 6;
/// Something with more events is scanned in stretches of so many, to bound memory.
const STRETCH: usize = 1 << 18;

struct Found {
    shift: Shift,
    /// Its events among all, and whether they are too many and not too few.
    events: Vec<u32>,
    is_burst: bool,
}

/// The events of something, with the background that it was due in each wait between two of them.
struct Series<'a> {
    who: &'a [Who],
    events: &'a [u32],
    times: Vec<f64>,
    odds: Vec<f32>,
    /// Running totals of the chances of being background, and of what was due by each event.
    counts: Vec<f64>,
    due: Vec<f64>,
}

/// `field` holds the fitted levels, and each event's chance of being background under them.
pub(super) fn scan(field: &Field, levels: &EntityLevels, mix: &Staircase, progress: &Progress) -> Result<Vec<Shift>> {
    let events = field.events;
    let entities = field.entities(LEAST_EVENTS);
    let habit = |&(mode, entity): &Who| {
        let own = field.events_of[mode].of(entity);
        let (times, chances) = (own.len() >= habit::LEAST_EVENTS).then(|| field.gather(own))?;
        Some(((mode, entity), field.hours.as_ref()?.habit(&times, &chances)?))
    };
    let habits = entities.par_iter().with_max_len(8).filter_map(habit).collect::<Vec<_>>().into_iter().collect();
    let of_entries = if field.varied_modes().count() > 1 { events_of_busy_entries(events) } else { Vec::new() };
    let of_entity = |&(mode, entity): &Who| (vec![(mode, entity)], Some(field.events_of[mode].of(entity)));
    let of_entry = |own| (entities_of(events, own), Some(own));
    let candidates: Vec<(Vec<Who>, Option<&[u32]>)> = (events.len() >= LEAST_EVENTS)
        .then(|| (Vec::new(), None))
        .into_iter()
        .chain(entities.iter().map(of_entity))
        .chain(of_entries.chunk_by(|&a, &b| events.entry()[a as usize] == events.entry()[b as usize]).map(of_entry))
        .collect();
    let count = |own: Option<&[u32]>| own.map_or(events.len(), <[u32]>::len);
    let tests: f64 = candidates.iter().map(|candidate| count(candidate.1) as f64).sum();
    let lesser = (tests / LESSER_RUNS).ln().max(4.0);

    let usual = Usual { field, levels, mix, habits };
    let search = |(who, own): &(Vec<Who>, Option<&[u32]>)| -> Result<Vec<Found>> {
        let count = count(*own);
        let stretches = count.div_ceil(STRETCH);
        let search_in = |stretch: usize| -> Result<Vec<Found>> {
            progress.check()?;
            let places = stretch * (count - 1) / stretches..=(stretch + 1) * (count - 1) / stretches;
            let own: Vec<u32> = places.map(|place| own.map_or(place as u32, |own| own[place])).collect();
            let series = usual.series(who, &own, [stretch == 0, stretch + 1 == stretches]);
            Ok([true, false].into_iter().flat_map(|is_burst| series.runs(is_burst, lesser, field)).collect())
        };
        if stretches == 1 {
            return search_in(0);
        }
        let found: Vec<Vec<Found>> = (0..stretches).into_par_iter().map(search_in).collect::<Result<_>>()?;
        Ok(found.into_iter().flatten().collect())
    };
    let found: Vec<Vec<Found>> = candidates.par_iter().with_max_len(8).map(search).collect::<Result<_>>()?;
    Ok(discoveries(found, tests, lesser, events.len()))
}

/// The events of the entries that have enough for a run, entry after entry.
fn events_of_busy_entries(events: &Tensor) -> Vec<u32> {
    let mut counts = vec![0u8; events.entries.len()];
    events.entry().iter().for_each(|&entry| counts[entry as usize] = counts[entry as usize].saturating_add(1));
    let keys = (0..).zip(events.entry()).filter(|(_, entry)| usize::from(counts[**entry as usize]) >= LEAST_EVENTS);
    let mut keys: Vec<u64> = keys.map(|(event, &entry): (u64, _)| u64::from(entry) << 32 | event).collect();
    keys.sort_unstable();
    keys.iter().map(|&key| key as u32).collect()
}

fn entities_of(events: &Tensor, of_entry: &[u32]) -> Vec<Who> {
    events.entities(of_entry[0] as usize).iter().copied().enumerate().collect()
}

/// What the fitted model expects of anything.
struct Usual<'a> {
    field: &'a Field<'a>,
    levels: &'a EntityLevels,
    mix: &'a Staircase,
    habits: HashMap<Who, Habit>,
}

impl Usual<'_> {
    /// For consecutive events of `who`, which may include its first and its last.
    fn series<'a>(&self, who: &'a [Who], own: &'a [u32], [has_first, has_last]: [bool; 2]) -> Series<'a> {
        let Self { field, levels, mix, habits } = self;
        let events = field.events;
        let level = who
            .iter()
            .filter_map(|&(mode, entity)| levels.of(mode, entity))
            .fold(Staircase::flat(1.0), |all, one| all.times(one));
        let level = if who.is_empty() { mix } else { &level };
        let partners = (who.len() == 1 && !levels.is_empty() && events.modes() > 1)
            .then(|| running_totals(field.exposure(who[0], &field.placed)));
        let cumulative = |time: f64| match &partners {
            Some(totals) => Field::between_edges(totals, field.position(time)),
            None => field.shared.cumulative(time),
        };
        let (times, chances) = field.gather(own);
        let at_events: Vec<f64> = times.iter().map(|&time| cumulative(time)).collect();
        let own_habits: Vec<&Habit> = who.iter().filter_map(|who| habits.get(who)).collect();
        let liking = |span: [f64; 2]| match &field.hours {
            Some(hours) => own_habits.iter().map(|habit| hours.mean(habit, span)).product(),
            None => 1.0,
        };
        let whole_wait = |span: [f64; 2]| level.integral(span, cumulative).max(0.0) * liking(span);
        let wait = |event: usize| {
            let span = [times[event - 1], times[event]];
            let stair = level.stair(span[0]);
            match level.breaks.get(stair) {
                Some(&next) if next < span[1] => whole_wait(span),
                _ => level.levels[stair] * (at_events[event] - at_events[event - 1]).max(0.0) * liking(span),
            }
        };
        let due = running_totals((1..times.len()).map(wait));
        let outside = f64::from(has_first) * whole_wait([events.start(), times[0]])
            + f64::from(has_last) * whole_wait([times[times.len() - 1], events.end()]);
        let counts = running_totals(chances.iter().map(|&chance| f64::from(chance)));
        let scale = counts[times.len()] / (due[times.len() - 1] + outside).max(1e-300);
        let odds = chances.iter().map(|chance| (1.0 / chance.max(1e-20) - 1.0).max(0.0)).collect();
        Series { who, events: own, times, odds, counts, due: due.into_iter().map(|due| due * scale).collect() }
    }
}

/// Those that pass the bar, are rare for their owner, and are not of the same events as a clearer one.
fn discoveries(found: Vec<Vec<Found>>, tests: f64, lesser: f64, events: usize) -> Vec<Shift> {
    let bars = [false, true].map(|is_burst| {
        let count = found.iter().flatten().filter(|found| found.is_burst == is_burst).count() as f64;
        let stretching = lesser / (tests / count.max(1.0)).ln().max(1.0);
        (tests / FALSE_ALARMS).ln() * stretching.max(1.0)
    });
    let mut passed = Vec::new();
    for mut of_one in found {
        of_one.retain(|found| found.shift.gain > bars[usize::from(found.is_burst)]);
        let counts = [false, true].map(|is_burst| of_one.iter().filter(|found| found.is_burst == is_burst).count());
        passed.extend(
            of_one
                .into_iter()
                .filter(|found| found.shift.who.is_empty() || counts[usize::from(found.is_burst)] <= MOST_OF_ONE),
        );
    }
    passed.sort_by(|a, b| b.shift.gain.total_cmp(&a.shift.gain));
    let mut is_claimed = vec![false; events];
    passed.retain(|found| {
        let claimed = found.events.iter().filter(|&&event| is_claimed[event as usize]).count();
        let is_new = 2 * claimed < found.events.len() || !found.is_burst;
        found.events.iter().filter(|_| is_new && found.is_burst).for_each(|&event| is_claimed[event as usize] = true);
        is_new
    });
    passed.into_iter().map(|found| found.shift).collect()
}

/// Unless less than this part of so many `events` were due, they cannot gain `least`.
fn sparsest_burst(events: f64, least: f64) -> f64 {
    // The gain per event is `r − 1 − ln r`, which is below both `−ln r` and `(1 − r)² / 2r`.
    let each = least / events;
    (-each).exp().min(1.0 + each - (each * (2.0 + each)).sqrt())
}

impl Series<'_> {
    /// The level of the events after `first` and before `last`, and what it gains, if that passes `least`.
    /// A burst takes in its last event too.
    fn judge(&self, first: usize, last: usize, is_burst: bool, least: f64) -> Option<(f64, f64)> {
        let inside = first + 1..last + usize::from(is_burst);
        let due = self.due[last] - self.due[first];
        let count = self.counts[inside.end] - self.counts[inside.start];
        // By Jensen's inequality, events of unequal chances gain no more than if all had their mean chance.
        let events = inside.len() as f64;
        if is_burst && poisson_gain(events, due * events / count.max(1e-300)) < least {
            return None;
        }
        let odds = &self.odds[inside];
        let level = best_level(odds, due);
        let gain = log_sum(odds, level) - log_sum(odds, 1.0) - (level - 1.0) * due;
        (gain > least).then_some((level, gain))
    }

    /// The best runs of one kind that do not overlap.
    fn runs(&self, is_burst: bool, least: f64, field: &Field) -> Vec<Found> {
        let lengths = if is_burst { &BURST_LENGTHS[..] } else { &LULL_LENGTHS };
        let mut runs: Vec<(Range<usize>, (f64, f64))> = Vec::new();
        for reach in
            lengths.iter().map(|length| length + usize::from(!is_burst)).filter(|&reach| reach < self.times.len())
        {
            // A run can pass only where this blend of what came and what was due is above the bar.
            let (per_count, per_due, bar) =
                if is_burst { (sparsest_burst(reach as f64, least), -1.0, 0.0) } else { (-1.0, 1.0, least) };
            let runs_here = self.times.len() - reach;
            let [dues, later_dues] = [0, reach].map(|first| &self.due[first..][..runs_here]);
            let [counts, later_counts] =
                [1, reach + usize::from(is_burst)].map(|first| &self.counts[first..][..runs_here]);
            for first in (0..runs_here).step_by(reach.div_ceil(8)) {
                if per_count * (later_counts[first] - counts[first]) + per_due * (later_dues[first] - dues[first]) > bar
                {
                    let judged = self.judge(first, first + reach, is_burst, least);
                    runs.extend(judged.map(|judged| (first..first + reach, judged)));
                }
            }
        }
        runs.sort_by(|a, b| b.1.1.total_cmp(&a.1.1));
        let mut is_taken = vec![false; if runs.is_empty() { 0 } else { self.times.len() }];
        runs.retain(|(run, _)| {
            let is_free = !is_taken[run.clone()].contains(&true);
            is_taken[run.clone()].iter_mut().for_each(|is_taken| *is_taken |= is_free);
            is_free
        });
        runs.into_iter().map(|(run, (level, gain))| self.found(run, level, gain, field)).collect()
    }

    fn found(&self, run: Range<usize>, level: f64, gain: f64, field: &Field) -> Found {
        let is_burst = level > 1.0;
        let [first, last] = [self.times[run.start], self.times[run.end]];
        let due = self.due[run.end] - self.due[run.start];
        let step = field.events.scale.resolution.max(1e-9 * (last - first));
        // A lull most likely began a little after the event before it.
        let wait = (last - first) / due.max(1e-9);
        let span = match is_burst {
            true => [(first / step).floor() * step, (last / step).floor() * step + step],
            false => [first + 0.7 * wait, last - 0.7 * wait].map(|time| (time / step).round() * step),
        };
        let length = field.events.schema.observed_length(span).max(step);
        let events = if is_burst { run.len() + 1 } else { run.len() - 1 };
        let chain = self.times.len() as f64 / self.counts[self.times.len()];
        let usual = due * chain / (last - first).max(step);
        let doubt = if is_burst { [span[0]; 2] } else { [first, first + 5.0 * wait] };
        let rates = [usual, events as f64 / length];
        let shift = Shift { who: self.who.into(), kind: ShiftKind::Episode, span, doubt, rates, factor: level, gain };
        Found { shift, events: self.events[run.start..=run.end].to_vec(), is_burst }
    }
}
