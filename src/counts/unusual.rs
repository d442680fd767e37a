//! The episodes and gaps among the changes, as the days and hours that stand out for some rows.

use serde::Serialize;

use super::changes::{Change, Changes};
use super::filter::LabelFilter;
use super::table::{Span, Table, length, overlap};
use crate::events::{Clock, Time};
use crate::math::stats::poisson_surprise;
use crate::text::{self, DAY, HOUR, MINUTE};

const MOST_LISTED: usize = 15;
const MOST_CONTRIBUTORS: usize = 3;
/// A label is named if it accounts for this part of the difference.
const LEAST_CONTRIBUTION: f64 = 0.1;
/// In standard deviations. An episode that moves the selected rows less is no unusual time for them.
const LEAST_SCORE: f64 = 3.0;
/// A grain suits a log that has so many windows of it.
const WINDOWS: std::ops::RangeInclusive<f64> = 14.0..=1e6;

/// The unusual times at one grain, such as days.
#[derive(Debug, Clone, Serialize)]
#[non_exhaustive]
pub struct UnusualTimes {
    /// `Days`, `Hours`, or what else suits the log.
    pub grain: String,
    /// How many such windows the log has.
    pub windows: usize,
    /// How many times stood out, which may be more than are listed.
    pub found: usize,
    /// The weightiest first.
    pub times: Vec<UnusualTime>,
}

/// A stretch of time with far more or fewer events than usual.
#[derive(Debug, Clone, Serialize)]
#[non_exhaustive]
pub struct UnusualTime {
    /// Its start.
    pub start: Time,
    /// Its end.
    pub end: Time,
    /// The stretch in words.
    pub when: String,
    /// The events in it.
    pub observed: usize,
    /// The events that it would have had at the rate of the spans that it is compared with.
    pub expected: f64,
    /// How far it stands out, in standard deviations of a Poisson count; negative for too few events.
    pub score: f64,
    /// The entities that account for most of the difference, the largest part first.
    pub contributors: Vec<Contributor>,
    /// In recorded time.
    #[serde(skip)]
    pub(crate) span: [f64; 2],
}

/// An entity's part in an unusual time.
#[derive(Debug, Clone, Serialize)]
#[non_exhaustive]
pub struct Contributor {
    /// Its mode's name.
    pub mode: String,
    /// Its label. The key in JSON is `entity`.
    #[serde(rename = "entity")]
    pub label: String,
    /// Its events in that time.
    pub observed: usize,
    /// Its events at its own rate in the spans that the time is compared with.
    pub expected: f64,
}

/// Up to two named lengths of time that suit a log, the coarser first.
fn grains(table: &Table) -> Vec<(String, f64)> {
    let span = length(table.period);
    let suits = |width: f64| width >= table.resolution && WINDOWS.contains(&(span / width));
    let units = [("Days", DAY), ("Hours", HOUR), ("Minutes", MINUTE), ("Seconds", 1.0)].into_iter();
    let units = units.filter(|unit| table.clock != Clock::Unitless && suits(unit.1)).take(2);
    let mut grains: Vec<_> = units.map(|(name, width)| (name.into(), width)).collect();
    let width = 10_f64.powf((span / 50.0).log10().floor()).max(table.resolution);
    if grains.is_empty() && suits(width) {
        grains.push((format!("Stretches of {}", table.clock.duration(width)), width));
    }
    grains
}

impl UnusualTimes {
    /// What to say when there is no list at all.
    pub(crate) const TOO_SHORT: &str = "The log is too short, for its clock, to tell what is usual.";

    /// One list for each grain, the coarser first; none if the log is too short to tell.
    pub(crate) fn among(table: &Table, found: &Changes, filter: &LabelFilter) -> Vec<Self> {
        let (rows, grains) = (filter.rows(table), grains(table));
        let mut lists: Vec<Vec<UnusualTime>> = vec![Vec::new(); grains.len()];
        for change in found.changes.iter().filter(|change| change.is_passing() && filter.concerns(change)) {
            let span = change.span();
            let fills = |grain: &(String, f64)| length(span) >= grain.1 / 2.0;
            let Some(grain) = grains.iter().position(fills).or(grains.len().checked_sub(1)) else { break };
            let is_told = |time: &UnusualTime| overlap(time.span, span) > length(time.span).max(length(span)) / 2.0;
            if !lists[grain].iter().any(is_told) {
                lists[grain].extend(UnusualTime::of(table, &rows, change));
            }
        }
        let list = |((grain, width), mut times): ((String, f64), Vec<UnusualTime>)| {
            let found = times.len();
            times.truncate(MOST_LISTED);
            let windows = (table.period[1] / width - 1e-6).ceil() - (table.period[0] / width).floor();
            Self { grain, windows: windows as usize, found, times }
        };
        grains.into_iter().zip(lists).map(list).collect()
    }

    /// `3 of 480 stand out.`
    pub(crate) fn summary(&self) -> String {
        let searched = text::count(self.windows);
        match self.found {
            0 => format!("Nothing stands out among {searched}."),
            1 => format!("1 stands out among {searched}."),
            found if found > self.times.len() => {
                format!("{} stand out among {searched}. These are the first {}.", text::count(found), self.times.len())
            }
            found => format!("{found} stand out among {searched}."),
        }
    }
}

impl UnusualTime {
    /// The `rows` during an episode, against the spans that it is compared with.
    fn of(table: &Table, rows: &[u32], change: &Change) -> Option<Self> {
        let span = change.span();
        let compared: Vec<Span> = change.compared_with.iter().map(|ends| ends.map(|time| time.seconds())).collect();
        let scale = table.observed(span) / compared.iter().map(|&other| table.observed(other)).sum::<f64>().max(1e-300);
        let during = table.within(rows, span);
        let around: Vec<u32> = compared.iter().flat_map(|&other| table.within(rows, other)).copied().collect();
        let (observed, expected) = (table.events(during), scale * table.events(&around));
        // What has not been seen is not impossible.
        let score = poisson_surprise(observed, expected.max(scale / 2.0));
        if score.abs() < LEAST_SCORE || (score > 0.0) != change.rises() {
            return None;
        }
        let mut contributors = Vec::new();
        for column in &table.columns[..table.modes] {
            let mut sums = vec![[0.0; 2]; column.labels.len()];
            for (side, rows) in [during, &around].into_iter().enumerate() {
                rows.iter().for_each(|&row| sums[column.ids[row as usize] as usize][side] += table.events(&[row]));
            }
            // A label that has all of the rows explains nothing.
            let has_others = rows.iter().any(|&row| column.ids[row as usize] != column.ids[rows[0] as usize]);
            for (label, [seen, usual]) in column.labels.iter().zip(sums).filter(|_| has_others) {
                let part = (seen - scale * usual) / (observed - expected);
                if part >= LEAST_CONTRIBUTION {
                    let (mode, label, observed) = (column.name.into(), label.clone(), seen.round() as usize);
                    contributors.push((part, Contributor { mode, label, observed, expected: scale * usual }));
                }
            }
        }
        contributors.sort_by(|a, b| b.0.total_cmp(&a.0));
        let contributors = contributors.into_iter().take(MOST_CONTRIBUTORS).map(|found| found.1).collect();
        let [start, end] = span.map(|time| Time::new(table.clock, time));
        let when = in_words(table, span);
        Some(Self { start, end, when, observed: observed.round() as usize, expected, score, contributors, span })
    }

    /// `887 events, 402 expected`
    pub(crate) fn counts(&self) -> String {
        format!("{}, {} expected", text::counted(self.observed, "event"), text::significant(self.expected, 2))
    }

    /// `Disabled vehicle (+310), Northfield (+52)`
    pub(crate) fn accounted_for(&self) -> String {
        let parts = self.contributors.iter().map(|part| {
            let difference = (part.observed as f64 - part.expected).round();
            let sign = if difference > 0.0 { "+" } else { "" };
            format!("{} ({sign}{})", text::shortened(&part.label, 40), text::number(difference))
        });
        Some(parts.collect::<Vec<_>>().join(", "))
            .filter(|list| !list.is_empty())
            .unwrap_or("No entity in particular".into())
    }
}

/// `Sat 23 January 2016`, `Sat 23 January 2016, 14:00 for 3 h`
fn in_words(table: &Table, span: Span) -> String {
    let clock = table.clock;
    let precision = [DAY, MINUTE].into_iter().find(|unit| span[0] % unit == 0.0).unwrap_or(table.resolution);
    let lead = clock.civil(span[0]).map_or_else(|| "From ".into(), |civil| civil.strftime("%a ").to_string());
    let moment = format!("{lead}{}", clock.moment(span[0], precision));
    match length(span) {
        length if length == DAY && precision == DAY && clock == Clock::Calendar => moment,
        length => format!("{moment} for {}", clock.duration(length)),
    }
}
