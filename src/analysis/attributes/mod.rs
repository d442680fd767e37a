//! What is known of each entity apart from its place on the map: the columns that were kept, and a few measures.

mod agreement;
mod places;
#[cfg(test)]
mod tests;

use std::cmp::Reverse;

use foldhash::HashMap;

pub use self::agreement::Agreement;
pub(crate) use self::places::Places;
use super::events::Attributor;
use super::timeline::whole_period;
use crate::error::Result;
use crate::events::{Clock, Column, EventLog};
use crate::progress::Progress;
use crate::text::HOUR;
use crate::train::Fit;

/// An entity with fewer events gets no measure, which would be mostly chance.
const LEAST_EVENTS: f64 = 20.0;
/// Each half of the period starts with this many events, which draws a small entity's trend towards none.
const PRIOR_EVENTS: f64 = 5.0;
/// The follow-ups of a larger log are counted in evenly spread runs of events.
const MOST_ATTRIBUTED: usize = 400_000;
const RUN: usize = 128;

/// What is known of each label apart from its place, to colour or size a map by.
#[derive(Debug, Clone, Copy, PartialEq, Eq, serde::Serialize, serde::Deserialize)]
pub enum Attribute {
    /// The rate in the later half of the period over that in the earlier half.
    Trend,
    /// The middle one of the busiest three hours of the day.
    BusiestHour,
    /// The part of its events that follow an earlier one.
    FollowUpShare,
    /// The mean of a kept column of numbers, or the commonest value of one of text.
    Kept(usize),
}

/// A value for each entity of a mode.
#[derive(Debug, Clone, PartialEq)]
pub(crate) enum Values {
    Numbers(Vec<Option<f64>>),
    /// Places among a kept column's values, each with the entity's events that have it.
    Texts(Vec<Option<(u32, u32)>>),
}

impl Attribute {
    /// Those that a fit can give.
    pub(crate) fn all(fit: &Fit) -> Vec<Self> {
        let log = &fit.log;
        let has_hours = log.clock == Clock::Calendar && log.resolution <= HOUR;
        let measures =
            [(Self::Trend, true), (Self::BusiestHour, has_hours), (Self::FollowUpShare, fit.shows_follow_ups())];
        let measures = measures.into_iter().filter_map(|(measure, is_known)| is_known.then_some(measure));
        measures.chain((0..log.kept.columns.len()).map(Self::Kept)).collect()
    }

    pub(crate) fn name(self, log: &EventLog) -> &str {
        match self {
            Self::Trend => "Trend",
            Self::BusiestHour => "Busiest hour",
            Self::FollowUpShare => "Share of follow-ups",
            Self::Kept(column) => &log.kept.columns[column].name,
        }
    }

    pub(crate) fn values(self, fit: &Fit, mode: usize, progress: &Progress) -> Result<Values> {
        Ok(match self {
            Self::Trend => Values::Numbers(trends(&fit.log, mode)),
            Self::BusiestHour => Values::Numbers(busiest_hours(&fit.log, mode)),
            Self::FollowUpShare => Values::Numbers(follow_up_shares(fit, mode, progress)?),
            Self::Kept(column) => kept(&fit.log, mode, &fit.log.kept.columns[column]),
        })
    }
}

/// Each event's entity in a mode.
fn entities(log: &EventLog, mode: usize) -> impl Iterator<Item = usize> {
    (0..log.event_count()).map(move |event| log.entities(event)[mode] as usize)
}

fn kept(log: &EventLog, mode: usize, column: &Column) -> Values {
    let size = log.modes[mode].labels.len();
    let cells = entities(log, mode).zip(column.ids.iter().copied());
    if let Some(numbers) = column.numbers() {
        return Values::Numbers(means(
            size,
            1.0,
            cells.filter_map(|(entity, id)| Some((entity, numbers[id as usize]?))),
        ));
    }
    let is_given: Vec<bool> = column.values.iter().map(|value| !value.is_empty()).collect();
    let mut counts = HashMap::<(usize, u32), u32>::default();
    cells.filter(|cell| is_given[cell.1 as usize]).for_each(|cell| *counts.entry(cell).or_default() += 1);
    let mut commonest = vec![None; size];
    for ((entity, id), count) in counts {
        commonest[entity] = commonest[entity].max(Some((count, Reverse(id))));
    }
    Values::Texts(commonest.into_iter().map(|found| found.map(|(count, id)| (id.0, count))).collect())
}

/// The mean of each entity that has at least so many values.
fn means(size: usize, least: f64, values: impl Iterator<Item = (usize, f64)>) -> Vec<Option<f64>> {
    let mut sums = vec![(0.0, 0.0); size];
    for (entity, value) in values {
        sums[entity].0 += value;
        sums[entity].1 += 1.0;
    }
    sums.into_iter().map(|(sum, count)| Some(sum / count).filter(|mean| count >= least && mean.is_finite())).collect()
}

fn trends(log: &EventLog, mode: usize) -> Vec<Option<f64>> {
    let [first, last] = whole_period(log);
    let middle = first.midpoint(last);
    let [earlier, later] = [[first, middle], [middle, last]].map(|half| log.context.observed_length(half));
    let mut counts = vec![[0.0; 2]; log.modes[mode].labels.len()];
    entities(log, mode).zip(&log.times).for_each(|(entity, &time)| counts[entity][usize::from(time >= middle)] += 1.0);
    let prior_rate = 2.0 * PRIOR_EVENTS / (earlier + later);
    let trend = |[before, after]: [f64; 2]| {
        Some((after / later + prior_rate) / (before / earlier + prior_rate))
            .filter(|ratio| before + after >= LEAST_EVENTS && ratio.is_finite())
    };
    counts.into_iter().map(trend).collect()
}

fn busiest_hours(log: &EventLog, mode: usize) -> Vec<Option<f64>> {
    let mut counts = vec![[0u32; 24]; log.modes[mode].labels.len()];
    for (entity, time) in entities(log, mode).zip(&log.times) {
        counts[entity][(time / HOUR).floor().rem_euclid(24.0) as usize] += 1;
    }
    let busiest = |hours: [u32; 24]| {
        let around = |&hour: &usize| (hours[(hour + 23) % 24] + hours[hour] + hours[(hour + 1) % 24], hours[hour]);
        let hour = (0..24).max_by_key(around)?;
        (f64::from(hours.iter().sum::<u32>()) >= LEAST_EVENTS).then_some(hour as f64)
    };
    counts.into_iter().map(busiest).collect()
}

fn follow_up_shares(fit: &Fit, mode: usize, progress: &Progress) -> Result<Vec<Option<f64>>> {
    let log = &fit.log;
    let stride = log.event_count().div_ceil(MOST_ATTRIBUTED);
    let events: Vec<u32> =
        (0..log.event_count() as u32).filter(|&event| (event as usize / RUN).is_multiple_of(stride)).collect();
    let accounts = Attributor::new(fit).attribute(&events, progress)?;
    let chances = events
        .iter()
        .zip(accounts)
        .filter_map(|(&event, account)| Some((log.entities(event as usize)[mode] as usize, account?.followup_chance)));
    Ok(means(log.modes[mode].labels.len(), LEAST_EVENTS, chances))
}
