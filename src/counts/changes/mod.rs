//! What changed, when and for whom.

mod attribution;
mod change;
mod confirm;
mod effects;
mod grouping;
mod ranking;
pub(crate) mod wording;

use rayon::prelude::*;

pub(super) use self::change::by_column;
pub use self::change::{Change, ChangeKind, Changes, Effect, Label, Member, Rename, Values};
use self::grouping::Grouping;
use self::wording::Words;
use super::baseline::{Baseline, Calendar, Series, hours_moved};
use super::drivers::Pair;
use super::grid::Grid;
use super::measure::Amounts;
use super::repeats::Lots;
use super::scan::{self, Finding};
use super::table::{Span, Table, Term, Terms};
use crate::error::Result;
use crate::events::{Clock, Time};
use crate::message::{Face, Setting, phrase};
use crate::progress::Progress;
use crate::text::{self, DAY};

/// The chance that a log in which nothing moves is said to have a change.
const FALSE_ALARMS: f64 = 0.05;
/// Only so many findings, the weightiest, are looked into.
const MOST_FINDINGS: usize = 1000;

/// A finding that is to be told.
#[derive(Debug, Clone)]
pub(super) struct Happening {
    pub finding: Finding,
    /// The combinations within it that moved further than the rest.
    drivers: Vec<Terms>,
    pub weight: f64,
    /// In a handover, how many of the members give way.
    leaving: usize,
    pub continuing: bool,
}

pub(crate) fn label(table: &Table, term: Term) -> Label {
    Label { mode: table.columns[term.0].name.into(), label: table.label(term).into() }
}

impl Changes {
    pub(crate) fn find(table: &Table, amounts: &Amounts, progress: &Progress) -> Result<Self> {
        if let Some(silence) = table.long_silence() {
            return Self::around(table, amounts, silence, progress);
        }
        let end = table.period[1];
        let grid = Grid::new(table, table.period, end);
        let parts = amounts.parts();
        let (declustered, calendar) =
            rayon::join(|| amounts.declustered(table), || Calendar::fit(table, &parts[0], end));
        let views: Vec<&Amounts> = declustered.iter().chain(&parts).collect();
        let (mut happenings, mut notes) = (Vec::new(), Vec::new());

        for (place, view) in views.iter().enumerate().rev() {
            progress.report(1.0 - (place + 1) as f64 / views.len() as f64)?;
            let baseline = Baseline::new(table, view, &calendar, grid.clone(), [end; 2]);
            let whole = baseline.series(table.all(), 1);
            let findings = scan::look_back(&baseline, &whole, FALSE_ALARMS / views.len() as f64, progress)?;
            // Without their repeats the rows date a lasting change better, and an episode worse.
            let order = |happening: Happening| ((happening.finding.is_passing() == (place == 0), place), happening);
            happenings.extend(Happening::of(&baseline, amounts, findings).into_iter().map(order));
            if place == views.len() - 1 {
                notes.extend(time_zone_note(&baseline, &whole));
            }
        }
        progress.check()?;
        happenings.sort_by_key(|happening| happening.0);
        let mut happenings =
            Happening::joined(table, amounts, grid.block(), happenings.into_iter().map(|found| found.1).collect());
        notes.extend(ranking::rank(table, &mut happenings));
        let changes = happenings.par_iter().map(|happening| happening.told(table, amounts)).collect();
        Ok(Self { effects: Effect::of(table, &parts[0], &calendar), notes, ..Self::default() }.with(changes))
    }

    /// A long silence is a gap, and each side of it is scanned as a log of its own.
    fn around(table: &Table, amounts: &Amounts, silence: Span, progress: &Progress) -> Result<Self> {
        let sides = [[table.period[0], silence[0]], [silence[1], table.period[1]]];
        let gap = Finding::gap(silence, sides.into(), [f64::INFINITY, 0.0]);
        let events = Amounts::events(table);
        let mut changes = vec![Happening::new(gap, table.events(table.all())).told(table, &events)];
        let mut both = Self::default();
        for (place, period) in sides.into_iter().enumerate().rev() {
            let side = Self::find(&Table { period, ..table.only(table.all()) }, amounts, &progress.part(1 - place, 2))?;
            changes.extend(side.changes);
            // Where both sides have an effect, the later one's is kept.
            let is_new = |effect: &Effect| both.effects.iter().all(|known| known.name != effect.name);
            both.effects.extend(side.effects.into_iter().filter(is_new).collect::<Vec<_>>());
            both.notes.extend(side.notes);
        }
        both.notes.dedup();
        changes[1..].sort_by(|a, b| b.weight.total_cmp(&a.weight));
        Ok(both.with(changes))
    }

    /// The same with another list.
    pub(crate) fn with(self, changes: Vec<Change>) -> Self {
        let summary = match changes.len() {
            0 => "No change stands out from chance.".into(),
            1 => "1 change.".into(),
            count => format!("{}, the weightiest first.", text::counted(count, "change")),
        };
        Self { changes, summary, ..self }
    }
}

fn time_zone_note(baseline: &Baseline, whole: &Series) -> Option<String> {
    let times = hours_moved(baseline, whole);
    let dates: Vec<String> = times.iter().take(4).map(|&time| baseline.table.clock.moment(time, DAY)).collect();
    let statement = format!(
        "The daily hours move by one hour around {}, as they do with summer time in a log that is kept in UTC. ",
        wording::listed(&dates)
    );
    let note = phrase![statement, "If so, give the local time zone", Setting::TimeZone.aside(), "."];
    (!dates.is_empty()).then(|| note.worded(Face::CommandLine))
}

impl Happening {
    fn new(finding: Finding, weight: f64) -> Self {
        Self { finding, drivers: Vec::new(), weight, leaving: 0, continuing: false }
    }

    /// Those of the findings in one view of a measure that hold, the weightiest first. `amounts` is the measure itself.
    pub fn of(baseline: &Baseline, amounts: &Amounts, findings: Vec<Finding>) -> Vec<Self> {
        let (table, view) = (baseline.table, baseline.amounts);
        if findings.is_empty() {
            return Vec::new();
        }
        let lots = Lots::of(table, view);
        let confirmed = findings.into_par_iter().filter_map(|finding| confirm::confirmed(baseline, &lots, finding));
        let mut findings: Vec<(Finding, f64)> = confirmed
            .map(|found| (attribution::weight(baseline, &found), found))
            .map(|(weight, found)| (found, weight))
            .collect();
        findings.sort_by(|a, b| b.1.total_cmp(&a.1));
        findings.truncate(MOST_FINDINGS);
        let findings = confirm::without_displaced(baseline, findings);
        let is_borne_out = |mut happening: Self| {
            let rows = table.rows_of_any(&happening.finding.members);
            let [seen, whole] =
                [view, amounts].map(|amounts| happening.finding.pair(table, amounts, &rows).excess().abs());
            happening.finding.rises ^= view.is_negated;
            // Gains that losses cancel are no change of their sum.
            let holds = 2.0 * whole >= seen
                && confirm::is_borne_out(table, amounts, baseline.grid.block(), &mut happening.finding);
            happening.weight *= whole / seen.max(1e-300);
            holds.then_some(happening)
        };
        attribution::narrowed(baseline, &findings).into_par_iter().filter_map(is_borne_out).collect()
    }

    /// One happening is one change. Of two that have the same rows, the earlier in the list is kept.
    pub fn joined(table: &Table, amounts: &Amounts, block: f64, happenings: Vec<Self>) -> Vec<Self> {
        Grouping { table, amounts, block }.joined(attribution::once_each(table, amounts.is_count, happenings))
    }

    pub fn told(&self, table: &Table, amounts: &Amounts) -> Change {
        let finding = &self.finding;
        let day = if table.clock == Clock::Unitless { 1.0 } else { DAY };
        let pair = |members: &[Terms]| finding.pair(table, amounts, &table.rows_of_any(members));
        let values = |Pair(sums): Pair| match sums.map(|sum| sum.value()) {
            [before, after] if amounts.is_over_time() => {
                Values::PerDay { before_per_day: before * day, after_per_day: after * day }
            }
            [before, after] => Values::Level { before, after },
        };
        let member = |terms: &Terms, within: &[Terms]| Member {
            labels: terms.iter().map(|&term| label(table, term)).collect(),
            values: values(pair(&within.iter().map(|own| [&own[..], &terms[..]].concat()).collect::<Vec<_>>())),
        };
        let members: Vec<Member> = finding
            .members
            .iter()
            .filter(|terms| !terms.is_empty())
            .map(|terms| member(terms, &[Terms::new()]))
            .collect();
        let drivers: Vec<Member> = self.drivers.iter().map(|terms| member(terms, &finding.members)).collect();
        let labels = |members: &[Member]| {
            let mut seen = foldhash::HashSet::default();
            members
                .iter()
                .flat_map(|member| &member.labels)
                .filter(|&label| seen.insert(label))
                .cloned()
                .collect::<Vec<_>>()
        };
        let rename = Some(self.leaving).filter(|&leaving| leaving > 0).and_then(|leaving| {
            let [old, new] = [&members[..leaving], &members[leaving..]].map(labels);
            let is_one = |labels: &[Label]| labels.iter().all(|other| other.label == labels[0].label);
            let (mode, labels) = (old[0].mode.clone(), [&old, &new].map(|labels| labels[0].label.clone()));
            (is_one(&old) && is_one(&new)).then(|| Rename { mode, old: labels[0].clone(), new: labels[1].clone() })
        });
        let all = pair(&finding.members);
        let per_day = |side: usize, spans: &[Span]| {
            all.0[side].amount * day / spans.iter().map(|&span| table.observed(span)).sum::<f64>()
        };
        let time = |time: f64| Time::new(table.clock, time);
        let [before, after] = values(all).both();
        let change = Change {
            kind: finding.kind,
            start: time(finding.span[0]),
            end: (finding.is_passing() || finding.kind == ChangeKind::Drift).then(|| time(finding.span[1])),
            entities: labels(&members),
            is_entry: matches!(&members[..], [only] if only.labels.len() > 1),
            led_by: labels(&drivers),
            members,
            drivers,
            values: values(all),
            before_per_day: per_day(0, &finding.compared),
            after_per_day: per_day(1, &finding.counted),
            ratio: (before > 0.0).then(|| after / before),
            counted: finding.counted.iter().map(|span| span.map(time)).collect(),
            compared_with: finding.compared.iter().map(|span| span.map(time)).collect(),
            weight: self.weight,
            rename,
            continuing: self.continuing,
            summary: String::new(),
        };
        Change { summary: Words { table, amounts }.of_change(&change, self), ..change }
    }
}
