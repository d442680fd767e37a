//! Telling each happening once, of the rows that it happened to.

use rayon::prelude::*;

use super::confirm::NEAR;
use super::{ChangeKind, Happening};
use crate::counts::baseline::Baseline;
use crate::counts::drivers::{Driver, Drivers, Pair};
use crate::counts::measure::Amounts;
use crate::counts::scan::Finding;
use crate::counts::table::{Span, Table, Terms, length, overlap};

/// A wide finding gives way to at most so many narrower ones, or to any number that start or stop.
const MOST_NARROWER: usize = 3;
/// A driver is named if it has this part of the move.
const LEAST_PART: f64 = 0.1;

/// How much of the log moved in the first weeks of a finding, and how far and how surely.
pub(super) fn weight(baseline: &Baseline, finding: &Finding) -> f64 {
    let Baseline { table, amounts, grid, .. } = baseline;
    let pair = finding.pair(table, amounts, &table.rows_of_any(&finding.members));
    let counted: f64 = finding.counted.iter().map(|&span| table.observed(span)).sum();
    let lasts = match finding.kind {
        _ if finding.is_passing() => counted,
        // In its first weeks a drift has gone only part of its way.
        ChangeKind::Drift => length(finding.span).min(NEAR * grid.block()) / 2.0,
        _ => table.period[1] - finding.span[0],
    };
    let lasts = lasts.min(NEAR * grid.block());
    let sureness = 1.0 - 0.7 * (finding.bar / finding.surprise).min(1.0);
    pair.excess().abs() * lasts / counted.max(1e-300) * pair.log_ratio(finding.unit).abs().min(2.0) * sureness
}

/// Whether two findings could be one happening, by their times and ways.
fn is_simultaneous(a: &Finding, b: &Finding) -> bool {
    match (a.is_passing(), b.is_passing()) {
        (true, true) => a.rises == b.rises && overlap(a.span, b.span) > 0.0,
        (false, false) => a.rises == b.rises && overlap(a.onset, b.onset) >= 0.0,
        (false, true) => is_simultaneous(b, a),
        (true, false) => {
            let [near, far] = if a.rises == b.rises { a.span } else { [a.span[1], a.span[0]] };
            let edge = a.onset.map(|time| time + near - a.span[0]);
            let level = length(if a.rises == b.rises { b.counted[0] } else { b.compared[0] });
            b.kind != ChangeKind::Drift
                && overlap(edge, b.onset) >= 0.0
                && (b.span[0] - near).abs() <= (b.span[0] - far).abs()
                && (b.is_total() || 3.0 * length(a.span) >= level)
        }
    }
}

/// Each finding with its drivers. One whose rest did not move gives way to the narrower findings that account for
/// it or, where the scan has none, is told of its drivers alone.
pub(super) fn narrowed(baseline: &Baseline, findings: &[(Finding, f64)]) -> Vec<Happening> {
    let Baseline { table, amounts, .. } = baseline;
    let sizes: Vec<usize> = findings.iter().map(|found| table.rows_of_any(&found.0.members).len()).collect();
    let narrow = |((finding, weight), &size): (&(Finding, f64), &usize)| {
        let rows = table.rows_of_any(&finding.members);
        let all = finding.pair(table, amounts, &rows);
        let shared = |members: &[Terms]| {
            table.rows_of_any(&members.iter().map(|terms| joined(terms, &finding.members[0])).collect::<Vec<_>>())
        };
        let part = |members: &[Terms]| finding.pair(table, amounts, &shared(members));
        let accounts_for_it = |members: &[Terms]| {
            let is_minority = 3.0 * table.events(&shared(members)) < 2.0 * table.events(&rows);
            !members.is_empty()
                && (is_minority || members.len() == 1)
                && leaves_little(finding, all, part(members), amounts, is_minority)
        };
        let others =
            findings.iter().zip(&sizes).filter(|(other, others)| **others < size && is_simultaneous(finding, &other.0));
        let mut narrower: Vec<(&Finding, f64)> = others
            .map(|(other, _)| (&other.0, part(&other.0.members).excess() / all.excess()))
            .filter(|other| other.1 > 0.01)
            .collect();
        narrower.sort_by(|a, b| b.1.total_cmp(&a.1));
        let is_manifold = |other: &Finding| {
            let Pair([before, after]) = other.pair(table, amounts, &table.rows_of_any(&other.members));
            before.value().min(after.value()) < 0.1 * before.value().max(after.value())
        };
        let few = narrower.iter().enumerate().filter(|(place, other)| *place < MOST_NARROWER || is_manifold(other.0));
        if accounts_for_it(&few.map(|(_, other)| other.0.members[0].clone()).collect::<Vec<_>>()) {
            return None;
        }

        let found = Drivers::find(table, amounts, &rows, [&finding.compared, &finding.counted], finding.unit);
        let rest = finding.way() * found.rest.log_ratio(finding.unit);
        let leads = |driver: &Driver| {
            finding.way() * driver.sums.log_ratio(finding.unit) > rest.max(0.0)
                && driver.sums.excess() / all.excess() > LEAST_PART
        };
        let leading = found.list.into_iter().filter(leads);
        let drivers: Vec<Terms> = leading.map(|driver| driver.terms).collect();
        let mut happening = Happening::new(finding.clone(), *weight);
        if drivers.len() <= MOST_NARROWER && finding.kind != ChangeKind::Gap && accounts_for_it(&drivers) {
            let members = drivers.iter().map(|terms| shortest(table, joined(terms, &finding.members[0])));
            happening.finding.members = members.collect();
        } else {
            happening.drivers = drivers;
        }
        Some(happening)
    };
    findings.par_iter().zip(&sizes).filter_map(narrow).collect()
}

/// Whether the rows beside a `part` moved far less than it did, and would be no finding by themselves.
fn leaves_little(finding: &Finding, all: Pair, part: Pair, amounts: &Amounts, is_minority: bool) -> bool {
    let rest = all.without(part, amounts);
    let share = rest.excess() / all.excess();
    let moved = rest.log_ratio(finding.unit) / part.log_ratio(finding.unit);
    let is_no_finding = share < 0.6 && rest.gain() / finding.dispersion < finding.bar / 2.0;
    // To name most of the rows tells little, unless the rest stood quite still.
    match is_minority {
        true => share < LEAST_PART || is_no_finding && moved < 1.0 / 3.0,
        false => moved < LEAST_PART && (share < LEAST_PART || is_no_finding),
    }
}

fn joined(a: &Terms, b: &Terms) -> Terms {
    let mut terms = [&a[..], &b[..]].concat();
    terms.sort();
    terms.dedup();
    terms
}

/// The same rows with no label that the others imply.
fn shortest(table: &Table, mut terms: Terms) -> Terms {
    let rows = table.rows_of(&terms).len();
    for place in (0..terms.len()).rev() {
        let without = [&terms[..place], &terms[place + 1..]].concat();
        if !without.is_empty() && table.rows_of(&without).len() == rows {
            terms = without;
        }
    }
    terms
}

/// Leaves out each happening whose rows and time wider ones explain. Of two with the same rows, the first stays.
pub(super) fn once_each(table: &Table, is_count: bool, mut happenings: Vec<Happening>) -> Vec<Happening> {
    happenings.sort_by_cached_key(|happening| std::cmp::Reverse(table.rows_of_any(&happening.finding.members).len()));
    let events = Amounts::events(table);
    let mut told: Vec<Happening> = Vec::new();
    for happening in happenings {
        let own = &happening.finding;
        let could_explain = |other: &&Finding| {
            let is_wider = other.members != own.members;
            let is_within_drift =
                other.is_of_whole_log() && (other.kind == ChangeKind::Drift) != (own.kind == ChangeKind::Drift);
            let is_brief = other.is_passing() && !own.is_passing() && 3.0 * length(other.span) < length(own.counted[0]);
            is_simultaneous(own, other)
                && !is_brief
                && !(is_wider && (is_within_drift || own.is_total() && !other.is_total()))
        };
        let others: Vec<&Finding> = told.iter().map(|other| &other.finding).filter(could_explain).collect();
        let rows = table.rows_of_any(&own.members);
        let spans = if own.rises { &own.counted } else { &own.compared };
        // The rows that a fall has lost are known only by those that it had.
        let explained = |row: u32| {
            let part = |other: &Finding| match own.is_passing() && other.is_passing() {
                true if own.rises => f64::from(overlap(widened(other.span), [table.time(row); 2]) >= 0.0),
                true => overlap(widened(other.span), own.span) / length(own.span),
                false => 1.0,
            };
            let having = others.iter().filter(|other| other.members.iter().any(|terms| table.has(row, terms)));
            having.map(|other| part(other)).fold(0.0, f64::max) * events.amount(row)
        };
        let moved = || spans.iter().flat_map(|&span| table.within(&rows, span));
        let is_news = || {
            let Pair(sums) = own.pair(table, &events, &rows);
            let [before, after] = sums.map(|sum| sum.value());
            let of_rows =
                moved().map(|&row| explained(row)).sum::<f64>() / moved().map(|&row| events.amount(row)).sum::<f64>();
            // Of a count, the rows that are explained may be all of the excess. What is left must still pass the bar.
            let part = if is_count { of_rows * before.max(after) / (after - before).abs() } else { of_rows };
            of_rows < 0.5
                && own.surprise.max(own.bar) * (1.0 - part.min(1.0)).powi(2) >= (1.0 - LEAST_PART).powi(2) * own.bar
        };
        if others.is_empty() || is_news() {
            told.push(happening);
        }
    }
    told
}

/// An episode's edges are not sharp, and what lies just outside them is its own.
fn widened(span: Span) -> Span {
    [span[0] - length(span) / 2.0, span[1] + length(span) / 2.0]
}
