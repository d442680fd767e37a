//! Whether newer events are what a fit expected.

mod alerts;
mod scan;
#[cfg(test)]
mod tests;
mod windows;

use std::fmt;

use serde::Serialize;

use self::scan::{Period, Scanner};
use super::changes::{Change, Label};
use super::forecast::{Past, calendar_steps, no_memory, usual_step};
use crate::error::Result;
use crate::events::{Clock, EventLog, Selection, Tensor, Time};
use crate::math::count::Count;
use crate::math::random::Seed;
use crate::model::Outlook;
use crate::progress::Progress;
use crate::text::{self, DAY};
use crate::train::Fit;

/// The readable report names this many new labels.
const MOST_LISTED: usize = 20;
/// In nats. A silence between a project and its newer files that is less surprising is an ordinary wait.
const ORDINARY_WAIT: f64 = 5.0;

/// Newer events against what a project expected. As JSON, this is what `eventlens check --json` prints.
#[derive(Debug, Clone, Serialize)]
#[non_exhaustive]
pub struct Check {
    /// The start of the period that was checked.
    pub start: Time,
    /// Its end.
    pub end: Time,
    /// The events that the project does not hold yet.
    pub observed: usize,
    /// The mean count that the project expected of the period.
    pub expected: f64,
    /// The least count in the 90% range. One ordinary period in ten lies outside it, which is no alert.
    pub low: u64,
    /// The greatest count in the 90% range.
    pub high: u64,
    /// What chance does not explain, the clearest first. `before_per_day` is the rate that was expected.
    pub alerts: Vec<Change>,
    /// The labels that the project does not know, the busiest first. A new label alone is no alert.
    pub new_labels: Vec<NewLabel>,
    /// The events of the files that the project holds already, and that were not counted again.
    pub already_held: usize,
    /// The period in steps that follow the calendar.
    pub steps: Vec<CheckStep>,
    /// The result in a sentence or two.
    pub summary: String,
    /// What was skipped or left unchecked.
    pub notes: Vec<String>,
}

/// A label that only the newer events have.
#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct NewLabel {
    /// The mode's name.
    pub mode: String,
    /// The label.
    pub label: String,
    /// Its events.
    pub events: usize,
}

/// One step of a [`Check`].
#[derive(Debug, Clone, Serialize)]
#[non_exhaustive]
pub struct CheckStep {
    /// When it starts.
    pub start: Time,
    /// When it ends.
    pub end: Time,
    /// The events that came.
    pub observed: usize,
    /// The mean count that was expected.
    pub expected: f64,
    /// The least count in the 90% range.
    pub low: u64,
    /// The greatest count in the 90% range.
    pub high: u64,
}

impl Check {
    /// `log` is the fit's log and then the newer events. The period ends with them, or at `until`.
    pub(crate) fn new(
        fit: &Fit,
        log: &EventLog,
        already_held: usize,
        until: Option<f64>,
        progress: &Progress,
    ) -> Result<Self> {
        let known = fit.log.event_count();
        let origin = fit.log.end() + log.resolution;
        let end = until.unwrap_or(log.end() + log.resolution).max(origin);
        let mut check = Self {
            start: Time::new(log.clock, origin),
            end: Time::new(log.clock, end),
            observed: log.event_count() - known,
            expected: 0.0,
            low: 0,
            high: 0,
            alerts: Vec::new(),
            new_labels: new_labels(&fit.log, log),
            already_held,
            steps: Vec::new(),
            summary: "The files do not reach past the project's end, so there is nothing to check.".into(),
            notes: Vec::new(),
        };
        let seed = Seed::new(fit.settings.seed);
        let events = Tensor::spread(log, known, seed);
        let outlook = fit.model.outlook(&events, known, known).ok_or_else(no_memory)?;
        if end <= origin {
            return Ok(check);
        }
        progress.report(0.2)?;

        let mut start = origin;
        if let Some(resumed) = resumption(&outlook, log, known, end).filter(|_| already_held == 0) {
            start = resumed;
            check.start = Time::new(log.clock, start);
            check.notes.push(format!(
                "The files start {} after the project ends, and that time was not checked. \
                 If events were due then, add their files.",
                log.clock.duration(start - origin)
            ));
        }
        let [origin, from, to] = [origin, start, end].map(|time| events.scale.to_model(time));
        let period = Period { origin, span: [from, to] };
        let (alerts, counted) = rayon::join(
            || Ok(alerts::of(&Scanner::new(fit, &outlook, period, seed, progress)?, log, &fit.log)),
            || check.count(&outlook, log, known, period, seed),
        );
        check.alerts = counted.and(alerts)?;
        check.summary = check.in_words(log);
        Ok(check)
    }

    /// Sets the total and the steps, with the ranges that a forecast would have given.
    fn count(&mut self, outlook: &Outlook, log: &EventLog, known: usize, period: Period, seed: Seed) -> Result<()> {
        let events = outlook.events();
        let [start, end] = [self.start, self.end].map(Time::seconds);
        let steps = calendar_steps(log, [start, end], usual_step(log, end - start, log.event_count()))?;
        let in_model_time = steps.iter().map(|step| step.map(|time| events.scale.to_model(time)));
        let spans: Vec<[f64; 2]> = std::iter::once(period.span).chain(in_model_time).collect();
        let parts = outlook.parts(&[], |_, _| None);
        let whole = parts.part(&Selection::all(events.modes()));
        let past = Past::new(outlook, &parts, &spans, [outlook.settled_from(), period.origin], seed.of("forecast"));
        let [for_total, for_steps] = past.widening(&whole).unwrap_or([1.0; 2]);
        let counts = parts.expect(&parts.frame(period.origin, &spans), &whole);
        self.expected = counts[0].mean;
        [self.low, self.high] = counts[0].widened(for_total).range().map(|end| end as u64);

        let to_total = self.expected / counts[1..].iter().map(|count| count.mean).sum::<f64>().max(1e-300);
        let mut counted = 0;
        let step = |(&span, count): (&[f64; 2], &Count)| {
            let count = count.scaled(to_total).widened(for_steps);
            let [low, high] = count.range().map(|end| end as u64);
            let observed = log.times[known + counted..].partition_point(|&time| time < span[1]);
            counted += observed;
            let [start, end] = span.map(|time| Time::new(log.clock, time));
            CheckStep { start, end, observed, expected: count.mean, low, high }
        };
        self.steps = steps.iter().zip(&counts[1..]).map(step).collect();
        Ok(())
    }

    fn in_words(&self, log: &EventLog) -> String {
        let verdict = match self.alerts.len() {
            0 => "Nothing stands out from chance".into(),
            alerts => text::counted(alerts, "alert"),
        };
        format!(
            "{verdict}. {} came in the {} from {}, where about {} were expected ({} to {}).",
            text::counted(self.observed, "event"),
            log.clock.duration(self.end.seconds() - self.start.seconds()),
            log.clock.moment(self.start.seconds(), alerts::precision(log, self.end.seconds() - self.start.seconds())),
            text::significant(self.expected, 2),
            text::count(self.low as usize),
            text::count(self.high as usize),
        )
    }
}

/// The time of the first newer event, if the silence before it is better read as files that were not given:
/// it is longer than the files themselves and than a day, and no ordinary wait.
fn resumption(outlook: &Outlook, log: &EventLog, known: usize, end: f64) -> Option<f64> {
    let first = *log.times.get(known)?;
    let origin = log.times[known - 1] + log.resolution;
    let day = if log.clock == Clock::Unitless { 0.0 } else { DAY.min((origin - log.start()) / 20.0) };
    if first - origin < (end - first).max(0.9 * day) {
        return None;
    }
    let silence = [origin, first].map(|time| outlook.events().scale.to_model(time));
    let parts = outlook.parts(&[], |_, _| None);
    (parts.frame(silence[0], &[silence]).total(0).surprise(0.0) > ORDINARY_WAIT).then_some(first)
}

fn new_labels(older: &EventLog, log: &EventLog) -> Vec<NewLabel> {
    let mut labels = Vec::new();
    for (index, mode) in log.displayed_modes() {
        let twin = log.twin_mode(index).map(|twin| older.modes[twin].labels.iter().collect::<foldhash::HashSet<_>>());
        for entity in older.modes[index].labels.len()..mode.labels.len() {
            let Label { mode: name, label, .. } = Label::of(log, (index, entity as u32));
            // An entity that is known in its other role is not new.
            if !twin.as_ref().is_some_and(|known| known.contains(&label)) {
                labels.push(NewLabel { mode: name, label, events: mode.counts[entity] as usize });
            }
        }
    }
    labels.sort_by_key(|label| std::cmp::Reverse(label.events));
    labels
}

/// What `eventlens check` prints.
impl fmt::Display for Check {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        writeln!(out, "{}", self.summary)?;
        self.alerts.iter().try_for_each(|alert| writeln!(out, "Alert: {}", alert.summary))?;
        for NewLabel { mode, label, events } in self.new_labels.iter().take(MOST_LISTED) {
            let [mode, label] = [mode, label].map(|name| text::shortened(name, 60));
            writeln!(out, "New label: {label} ({mode}), {}", text::counted(*events, "event"))?;
        }
        match self.new_labels.len().saturating_sub(MOST_LISTED) {
            0 => Ok(()),
            rest => writeln!(out, "And {}.", text::counted(rest, "more new label")),
        }
    }
}
