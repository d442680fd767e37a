//! Whether the end of a log is as its past would have it.

use std::fmt;

use serde::Serialize;

use super::continuing::is_continuing;
use super::forecast::{baseline, checked_level, estimate, remembered_from};
use super::length::{calendar_steps, usual_step};
use super::projection::Projection;
use super::whole_if_it_is;
use crate::counts::baseline::{Baseline, Calendar};
use crate::counts::changes::wording::{Words, subject};
use crate::counts::changes::{Change, ChangeKind, Happening, label};
use crate::counts::grid::{Grid, round_down, units};
use crate::counts::measure::{Amounts, Measure};
use crate::counts::scan::{Edges, Finding, Plan, Pooled, Run, Runs, Scanned, Scanner, Usual, clearest, may_stand_out};
use crate::counts::table::{Combination, Span, Table, Term, length};
use crate::error::Result;
use crate::events::Time;
use crate::math::count::USUAL_LEVEL;
use crate::math::stats::{quantile, running_totals};
use crate::progress::Progress;
use crate::text;

/// The chance that a period in which nothing moves raises an alert.
const FALSE_ALARMS: f64 = 0.01;
/// The share of earlier blocks that may have been worse than a storm that raises an alert.
const STORMS: f64 = 0.03;
/// A series needs so many events in the period, or to have so many due in a week of them, to raise one.
const LEAST_EVENTS: [f64; 2] = [5.0, 10.0];
const MOST_ALERTS: usize = 50;
/// The readable report names this many new labels.
const MOST_LISTED: usize = 20;
const MOST_BINS: f64 = 12_000.0;
/// A move is taken to go on if it covers this part of the period, and all but this part of what remains after it.
const LASTING: f64 = 0.25;
const LEFT_OVER: f64 = 0.15;

/// The way that a measure moves.
#[derive(Debug, Clone, Copy, PartialEq, Eq, clap::ValueEnum)]
pub enum Direction {
    /// Rises.
    Up,
    /// Falls and silences.
    Down,
}

/// Which alerts are wanted.
#[derive(Debug, Clone, Default, PartialEq)]
#[non_exhaustive]
pub struct CheckOptions {
    /// What to watch.
    pub measure: Measure,
    /// Only those that go this way.
    pub direction: Option<Direction>,
    /// Only those that gain or lose at least so many events, or so much of a sum.
    pub at_least: f64,
    /// `COLUMN=LABEL` terms. Their rows are left out, so that they raise no alert for the whole log either.
    pub mute: Vec<String>,
    /// The level of the ranges, as in a [forecast](crate::ForecastOptions::level), if not 0.9. It has no bearing on alerts.
    pub level: Option<f64>,
}

/// Newer events against what their past led one to expect. As JSON, this is what `eventlens check --json` prints.
#[derive(Debug, Clone, Serialize)]
#[non_exhaustive]
pub struct Check {
    /// The start of the period that was checked.
    pub start: Time,
    /// Its end.
    pub end: Time,
    /// Its events.
    #[serde(serialize_with = "whole_if_it_is")]
    pub observed: f64,
    /// The mean count that was expected of it.
    pub expected: f64,
    /// The least count in the range. An ordinary period may lie outside it, which is no alert.
    #[serde(serialize_with = "whole_if_it_is")]
    pub low: f64,
    /// The greatest count in the range.
    #[serde(serialize_with = "whole_if_it_is")]
    pub high: f64,
    /// The chance that each range is to hold.
    pub level: f64,
    /// What chance does not explain: the new ones first, and then by weight.
    pub alerts: Vec<Change>,
    /// The labels that the past does not have, the busiest first. A new label alone is no alert.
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
    #[serde(serialize_with = "whole_if_it_is")]
    pub observed: f64,
    /// The mean count that was expected.
    pub expected: f64,
    /// The least count in the range.
    #[serde(serialize_with = "whole_if_it_is")]
    pub low: f64,
    /// The greatest count in the range.
    #[serde(serialize_with = "whole_if_it_is")]
    pub high: f64,
}

impl Check {
    /// Whether any alert is new, and not one that goes on from before the period.
    pub fn has_new_alert(&self) -> bool {
        self.alerts.iter().any(|alert| !alert.continuing)
    }

    /// Sets the rows from `start` to the table's end against those before `origin`, which is no later.
    pub(crate) fn new(
        table: &Table,
        amounts: &Amounts,
        [origin, start]: Span,
        options: &CheckOptions,
        progress: &Progress,
    ) -> Result<Self> {
        let period = [start, table.period[1].max(start)];
        let time = |time: f64| Time::new(table.clock, time);
        let observed = |span: Span| table.events(table.within(table.all(), span));
        let level = checked_level(options.level.unwrap_or(USUAL_LEVEL))?;
        let mut check = Self {
            start: time(period[0]),
            end: time(period[1]),
            observed: observed(period),
            expected: 0.0,
            low: 0.0,
            high: 0.0,
            level,
            alerts: Vec::new(),
            new_labels: new_labels(table, origin),
            already_held: 0,
            steps: Vec::new(),
            summary: "The files do not reach past the project's end, so there is nothing to check.".into(),
            notes: Vec::new(),
        };
        if length(period) <= 0.5 * table.resolution {
            return Ok(check);
        }
        let events = Amounts::events(table);
        let baseline = baseline(table, &events, [origin, period[1]]);
        let whole = [Projection::new(&baseline, table.all(), 1, period[1] - origin, None)];
        (check.expected, [check.low, check.high]) = estimate(&whole, &[whole[0].spread(0)], period, level);
        let steps = calendar_steps(table, period, usual_step(table, period, table.events(table.all())))?;
        let spread = [whole[0].spread_of_steps(&steps, 0)];
        let step = |&span: &Span| {
            let (expected, [low, high]) = estimate(&whole, &spread, span, level);
            CheckStep { start: time(span[0]), end: time(span[1]), observed: observed(span), expected, low, high }
        };
        check.steps = steps.iter().map(step).collect();
        progress.report(0.1)?;

        let is_wanted = |found: &Happening| {
            let finding = &found.finding;
            let pair = finding.pair(table, amounts, &table.rows_of_any(&finding.members));
            options.direction.is_none_or(|way| finding.rises == (way == Direction::Up))
                && pair.excess().abs() >= options.at_least
        };
        let mut found = happenings(table, amounts, origin, period, progress)?;
        found.retain(is_wanted);
        found.sort_by_key(|found| found.continuing);
        check.alerts = found.iter().take(MOST_ALERTS).map(|found| alert(&whole[0], amounts, found, period)).collect();
        check.summary = check.in_words(&Words { table, amounts }, period);
        Ok(check)
    }

    fn in_words(&self, words: &Words, period: Span) -> String {
        let old = self.alerts.iter().filter(|alert| alert.continuing).count();
        let verdict = match (self.alerts.len() - old, old) {
            (0, 0) => "Nothing stands out from chance".into(),
            (new, 0) => text::counted(new, "alert"),
            (0, old) => format!("No new alert, and {old} continuing"),
            (new, old) => format!("{}, and {old} continuing", text::counted(new, "new alert")),
        };
        let [expected, low, high] = [self.expected, self.low, self.high].map(|count| text::significant(count, 2));
        let came =
            if self.observed == 1.0 { "1 event".into() } else { format!("{} events", text::number(self.observed)) };
        let Words { table, amounts } = words;
        let (during, sum) = (words.during(period), amounts.over(table, table.all(), &[period]));
        let events = match amounts.measure {
            Measure::Events => format!("{came} came {during}"),
            _ if sum.base <= 0.0 => format!("{} had no value {during}. {came} came", words.noun()),
            _ => format!("{} was {} {during}. {came} came", words.noun(), words.total(sum)),
        };
        format!("{verdict}. {events}, where about {expected} were expected ({low} to {high}).")
    }
}

/// Bins that end where the period does, and of which it holds a few.
fn grid(table: &Table, origin: f64, period: Span) -> Grid {
    let known = origin - remembered_from(table, [origin, period[1]]);
    // A period far longer than its past must not be cut as finely as that past is.
    let ahead = period[1] - origin;
    let mut lengths = Grid::lengths(table, known.max(ahead));
    for unit in units(table).into_iter().rev() {
        if unit < lengths[0]
            && ahead <= MOST_BINS * unit
            && 2.0 * lengths[0] > length(period)
            && crate::counts::grid::is_multiple(lengths[0], unit)
        {
            lengths = [unit, lengths[0]];
        }
    }
    let end = if lengths[0] <= 1.5 * table.resolution {
        round_down(table, period[1] + 0.5 * lengths[0], lengths[0])
    } else {
        period[1]
    };
    let blocks = ((known.min(MOST_BINS * lengths[0]) + end - origin) / lengths[1] - 1e-6).ceil();
    Grid::from(table, [end - blocks * lengths[1], end], lengths)
}

fn happenings(
    table: &Table,
    amounts: &Amounts,
    origin: f64,
    period: Span,
    progress: &Progress,
) -> Result<Vec<Happening>> {
    let grid = grid(table, origin, period);
    let parts = amounts.parts();
    let plan = Plan::new(table, grid.bins() / grid.per_block, FALSE_ALARMS / parts.len() as f64);
    let calendar = Calendar::fit(table, &parts[0], origin);
    let horizon = period[1] - origin;
    let mut all = Vec::new();
    for part in &parts {
        let baseline = Baseline::new(table, part, &calendar, grid.clone(), [origin, period[1]]);
        let whole = Projection::new(&baseline, table.all(), 1, horizon, None);
        let mut findings = scan(&whole, &[], period, plan.alarms).findings;
        findings.extend(plan.findings(table, &LookAhead::new(&whole, period), progress)?);
        findings.retain(|finding| !is_as_new_labels_are(table, finding, origin, period));
        for mut found in Happening::of(&baseline, amounts, findings) {
            let rows = table.rows_of_any(&found.finding.members);
            let seen = Finding { rises: found.finding.rises != part.is_negated, ..found.finding.clone() };
            found.continuing =
                is_continuing(&Projection::new(&baseline, &rows, 1, horizon, Some(&whole)), &seen, period);
            all.push(found);
        }
    }
    // An old alert must not take in a new one.
    let (old, new) = all.into_iter().partition(|found| found.continuing);
    Ok([new, old].into_iter().flat_map(|found| Happening::joined(table, amounts, grid.block(), found)).collect())
}

/// The scan of a period against its past.
struct LookAhead<'a> {
    whole: &'a Projection<'a>,
    period: Span,
    /// The first row and the one past the last: of the period, and of the seven before it.
    rows: [[u32; 2]; 2],
}

impl<'a> LookAhead<'a> {
    fn new(whole: &'a Projection, period: Span) -> Self {
        let Baseline { table, grid, known_until: origin, .. } = whole.baseline;
        let week = [origin - 7.0 * (period[1] - origin).max(grid.block()), *origin];
        let rows = [period, week].map(|span| span.map(|time| table.count_before(table.all(), time) as u32));
        Self { whole, period, rows }
    }
}

impl Scanner for LookAhead<'_> {
    fn width(&self, rows: &[u32]) -> Option<usize> {
        let events = |edges: [u32; 2]| {
            let [first, end] = edges.map(|edge| rows.partition_point(|&row| row < edge));
            self.whole.baseline.table.events(&rows[first..end])
        };
        self.rows.into_iter().zip(LEAST_EVENTS).any(|(edges, least)| events(edges) >= least).then_some(1)
    }

    fn may_stand_out(&self, rows: &[u32], _: usize, pooled: &Pooled, alarms: f64) -> bool {
        may_stand_out(self.whole.baseline.binned(rows, 1), pooled, -alarms.ln())
    }

    fn scan(&self, Combination { terms, rows }: &Combination, width: usize, alarms: f64) -> Scanned {
        let baseline = self.whole.baseline;
        let projection =
            Projection::new(baseline, rows, width, self.period[1] - baseline.known_until, Some(self.whole));
        scan(&projection, terms, self.period, alarms)
    }
}

/// The runs of the period against the level at the origin, with the scatter of earlier periods against theirs.
fn scan(projection: &Projection, terms: &[Term], period: Span, alarms: f64) -> Scanned {
    let Projection { baseline, series, rows, lead, block, .. } = projection;
    let (grid, origin) = (&baseline.grid, baseline.known_until);
    let known = projection.known_exposure();
    let level = |bin: usize| {
        let periods = ((origin - grid.edges[bin + 1]) / (*lead as f64 * block) + 1e-6).floor() + 1.0;
        let back = if bin < baseline.learned { periods as usize * lead } else { 0 };
        // What has not been seen is not impossible.
        projection.level(back).map(|level| level.max(0.5 / known))
    };
    let levels: Vec<Option<f64>> = (0..grid.bins()).map(level).collect();
    let expected =
        running_totals(levels.iter().zip(&series.exposure).map(|(level, exposure)| level.unwrap_or(0.0) * exposure));
    let usual = |bins: std::ops::Range<usize>| {
        let mean = expected[bins.end] - expected[bins.start];
        Some(Usual { range: [mean; 2], inflation: 1.0 + mean / levels[bins.start]? / known })
    };
    let first = levels.iter().position(Option::is_some).unwrap_or(0).min(baseline.learned);
    // Earlier storms widen the scatter, but one that is as bad as the worst few is still worth an alert.
    let is_a_storm = |run: &Run| {
        run.surprise_if_calm > 0.8 * run.bar
            && run.precedents as f64 <= STORMS * (baseline.learned / grid.per_block) as f64
    };
    let runs = Runs::scan(
        baseline,
        series,
        usual,
        [first..baseline.learned, grid.bin_of(period[0])..grid.bins()],
        terms,
        alarms,
    );
    Scanned {
        events: series.counts.iter().sum(),
        dispersions: runs.dispersions,
        findings: Edges { baseline, series, rows }.episodes(terms, &clearest(runs.outlying, is_a_storm), period),
    }
}

/// Whether a finding is of a new label, in a column whose labels often start with about as many events.
fn is_as_new_labels_are(table: &Table, finding: &Finding, origin: f64, period: Span) -> bool {
    let &[(column, label)] = &finding.members[0][..] else { return false };
    let column = &table.columns[column];
    let birth = |label: u32| column.rows_of(label).first().map_or(f64::INFINITY, |&row| table.time(row));
    let at_first =
        |label: u32| table.events(table.within(column.rows_of(label), [birth(label), birth(label) + length(period)]));
    if birth(label) < origin {
        return false;
    }
    let settled = table.period[0] + (origin - table.period[0]) / 4.0;
    let others: Vec<f64> = (0..column.labels.len() as u32)
        .filter(|&other| (settled..origin).contains(&birth(other)))
        .map(at_first)
        .collect();
    others.len() >= 5 && at_first(label) <= 3.0 * quantile(others, 0.95)
}

fn alert(whole: &Projection, amounts: &Amounts, found: &Happening, period: Span) -> Change {
    let (table, finding) = (whole.baseline.table, &found.finding);
    let mut alert = found.told(table, amounts);
    let due = |span: Span| whole.sum(span).base;
    let goes_on = due(finding.span) >= LASTING * due(period)
        && due([finding.span[1], period[1]]) <= LEFT_OVER * due(finding.span);
    let rows = table.rows_of_any(&finding.members);
    let is_new = table.count_before(&rows, whole.baseline.known_until) == 0 && amounts.measure == Measure::Events;
    if alert.kind == ChangeKind::Episode && goes_on {
        let is_silent = table.events(table.within(&rows, finding.span)) == 0.0;
        alert.kind = if is_new {
            ChangeKind::Start
        } else if is_silent {
            ChangeKind::Stop
        } else {
            ChangeKind::Step
        };
        alert.end = None;
    }
    if is_new && !rows.is_empty() {
        let first =
            table.clock.moment(table.time(rows[0]), table.resolution.max(length(period).min(text::HOUR) / 60.0));
        let events = text::counted(table.events(&rows) as usize, "event");
        alert.summary = format!(
            "{} {} new: {events} since {first}.",
            subject(&alert.members),
            if alert.members.len() > 1 { "are" } else { "is" }
        );
    }
    alert
}

fn new_labels(table: &Table, origin: f64) -> Vec<NewLabel> {
    table.index_modes();
    let known = table.count_before(table.all(), origin) as u32;
    let modes = table.columns[..table.modes].iter().enumerate();
    let terms = modes.flat_map(|(column, mode)| (0..mode.labels.len() as u32).map(move |id| (column, id)));
    let (new, known): (Vec<Term>, Vec<Term>) = terms
        .partition(|&(column, label)| table.columns[column].rows_of(label).first().is_none_or(|&row| row >= known));
    // An entity that is known in its other role is not new.
    let is_a_role = |term: &Term| table.same.is_some_and(|same| same.contains(&term.0));
    let known: foldhash::HashSet<&str> = known.into_iter().filter(is_a_role).map(|term| table.label(term)).collect();
    let new_label = |term: Term| {
        let found = label(table, term);
        NewLabel { mode: found.mode, label: found.label, events: table.events(&table.rows_of(&[term])).ceil() as usize }
    };
    let new = new.into_iter().filter(|term| !(is_a_role(term) && known.contains(table.label(*term))));
    let mut labels: Vec<NewLabel> = new.map(new_label).filter(|label| label.events > 0).collect();
    labels.sort_by_key(|label| std::cmp::Reverse(label.events));
    labels
}

/// What `eventlens check` prints.
impl fmt::Display for Check {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        writeln!(out, "{}", self.summary)?;
        for alert in &self.alerts {
            writeln!(out, "{}: {}", if alert.continuing { "Continuing" } else { "Alert" }, alert.summary)?;
        }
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
