//! The tests that a finding must pass after the scan: that it is its labels' own, and that the plain rows bear it out.

use jiff::ToSpan;
use rayon::prelude::*;

use crate::counts::baseline::Baseline;
use crate::counts::changes::ChangeKind;
use crate::counts::drivers::Pair;
use crate::counts::grid::{Grid, round_down};
use crate::counts::measure::Amounts;
use crate::counts::repeats::{Lots, breadth};
use crate::counts::scan::{Finding, NEXT_TO_NOTHING, Test, is_steady};
use crate::counts::table::{Span, Table, Terms, length, overlap};
use crate::events::civil_seconds;
use crate::math::stats::median;
use crate::text::DAY;

/// In nats: three standard errors. It is the bar for a second look at what the scan found.
pub(super) const CLEAR: f64 = 4.5;
/// The least move that is told, of the whole log and of a label against the rest.
const LEAST_RATIO: [f64; 2] = [1.1, 1.25];
/// The standard errors by which separate combinations must rise together in a storm, of the whole log and of a label.
const BROAD: [f64; 2] = [5.0, 2.5];
/// Rows beside a start or a stop are part of it if strays would lie so near with no more than this chance.
const TRICKLE: f64 = 0.02;
/// A step must hold over so many blocks on either side.
pub(super) const NEAR: f64 = 28.0;

impl Finding {
    pub(super) fn way(&self) -> f64 {
        if self.rises { 1.0 } else { -1.0 }
    }

    /// The measure of some rows over its spans.
    pub(in crate::counts) fn pair(&self, table: &Table, amounts: &Amounts, rows: &[u32]) -> Pair {
        Pair([&self.compared, &self.counted].map(|spans| amounts.over(table, rows, spans)))
    }
}

/// The finding, if it is more than a lot, a monthly job or a share in what a wider set of rows did.
pub(super) fn confirmed(baseline: &Baseline, lots: &Lots, mut finding: Finding) -> Option<Finding> {
    let Baseline { table, amounts, grid, .. } = baseline;
    let terms = finding.members[0].clone();
    let rows = table.rows_of(&terms);
    if !matches!(finding.test, Test::Step) {
        leave_out_odd_turns(baseline, &rows, &mut finding);
        if finding.is_storm
            && breadth(table, amounts, &rows, finding.span, &finding.compared) < BROAD[terms.len().min(1)]
        {
            return None;
        }
        if finding.rises && table.resolution < grid.unit {
            let around = grid.span(grid.bin_of(finding.span[0])..grid.bin_of(finding.span[1].next_down()) + 1);
            let (pair, lot) = (finding.pair(table, amounts, &rows), lots.dispersion(table, amounts, &rows, around));
            if lot > 2.0 * finding.unit
                && pair.gain() / lot < finding.bar / if finding.is_storm && terms.is_empty() { 1.0 } else { 2.0 }
            {
                return None;
            }
        }
        let is_of_a_few =
            !amounts.is_over_time() && table.resolution < grid.unit && !is_of_many_rows(baseline, &rows, &finding);
        if is_of_a_few || comes_monthly(baseline, &rows, &finding) {
            return None;
        }
    }
    let own = finding.pair(table, amounts, &rows);
    let moved = finding.way() * own.log_ratio(finding.unit);
    let is_its_own = |without: usize| {
        let wider: Terms = [&terms[..without], &terms[without + 1..]].concat();
        let rest = finding.pair(table, amounts, &table.rows_of(&wider)).without(own, amounts);
        let beyond = moved - finding.way() * rest.log_ratio(finding.unit);
        // Most of the move must be its own, unless it is a manifold one.
        beyond >= least_move(amounts, 1).max((moved / 2.0).min(1.5))
            && own.gain_apart(rest) / finding.dispersion >= if wider.is_empty() { CLEAR } else { finding.bar / 2.0 }
    };
    let is_large = own.gain() / finding.unit >= CLEAR && moved >= least_move(amounts, terms.len().min(1));
    (is_large && (0..terms.len()).all(is_its_own)).then_some(finding)
}

/// When one label moves for good, the others' shares move the other way. So each lasting finding must also pass
/// against the rows that no weightier one of that time has.
pub(super) fn without_displaced(baseline: &Baseline, findings: Vec<(Finding, f64)>) -> Vec<(Finding, f64)> {
    let Baseline { table, amounts, .. } = baseline;
    let is_lasting = |finding: &Finding| !finding.is_of_whole_log() && matches!(finding.test, Test::Step);
    let holds = |(place, found): (usize, &(Finding, f64))| {
        let own = &found.0;
        let could_displace = |other: &&Finding| {
            let is_sibling =
                other.members[0].len() == 1 && own.members[0].iter().any(|term| term.0 == other.members[0][0].0);
            is_sibling
                && is_lasting(other)
                && other.rises != own.rises
                && !own.members[0].contains(&other.members[0][0])
        };
        let pair = |terms: &Terms| own.pair(table, amounts, &table.rows_of(terms));
        let weightier = findings[..place].iter().map(|other| &other.0).filter(could_displace);
        let mut others: Vec<&Terms> = weightier.map(|other| &other.members[0]).collect();
        if !is_lasting(own) || others.is_empty() {
            return true;
        }
        others.sort();
        others.dedup();
        others.retain(|terms| terms[0].0 == own.members[0][0].0);
        let moved = pair(&own.members[0]);
        let rest = pair(&Terms::new()).without(moved, amounts);
        let unmoved = others.into_iter().fold(rest, |rest, terms| rest.without(pair(terms), amounts));
        // Where little else is left, the label's own rate is the better witness.
        own.surprise * moved.gain_apart(unmoved).max(moved.gain()) >= own.bar * moved.gain_apart(rest)
    };
    findings.par_iter().enumerate().filter(|&found| holds(found)).map(|found| found.1.clone()).collect()
}

/// The log of the least ratio that is told. A mean or a share matters at any size that is sure.
fn least_move(amounts: &Amounts, depth: usize) -> f64 {
    if amounts.is_over_time() { LEAST_RATIO[depth].ln() } else { 1e-3 }
}

/// Whether a mean or a share moved by more than its own rows' residuals make likely, which a few odd rows never do.
fn is_of_many_rows(baseline: &Baseline, rows: &[u32], finding: &Finding) -> bool {
    let Baseline { table, amounts, .. } = baseline;
    let usual = amounts.over(table, rows, &finding.compared).value();
    let residuals =
        || table.within(rows, finding.span).iter().map(|&row| amounts.amount(row) - usual * amounts.base(row));
    residuals().sum::<f64>().powi(2) > 2.0 * CLEAR * residuals().map(|residual| residual * residual).sum::<f64>()
}

/// A flood or an outage in a nearby week is not what is usual.
fn leave_out_odd_turns(baseline: &Baseline, rows: &[u32], finding: &mut Finding) {
    let sum = |span: &Span| baseline.amounts.over(baseline.table, rows, &[*span]);
    let usual = median(finding.compared.iter().map(|span| sum(span).value()));
    if finding.compared.len() > 2 {
        let dispersion = finding.dispersion;
        finding.compared.retain(|span| {
            let (sum, mean) = (sum(span), usual * sum(span).base);
            let is_flood = sum.amount > 4.0 * mean + 2.0 * CLEAR * dispersion;
            !is_flood && (sum.amount > NEXT_TO_NOTHING * mean || mean < 2.0 * CLEAR * dispersion)
        });
    }
}

/// Whether the same day of the nearby months, counted from either end, mostly has half of the move or more.
fn comes_monthly(baseline: &Baseline, rows: &[u32], finding: &Finding) -> bool {
    let Baseline { table, amounts, .. } = baseline;
    let Some(start) = table.clock.civil(finding.span[0]).filter(|_| length(finding.span) <= 3.0 * DAY) else {
        return false;
    };
    let [usual, observed] = finding.pair(table, amounts, rows).0.map(|sum| sum.value());
    let from_end = i32::from(start.days_in_month() - start.day());
    [false, true].into_iter().any(|is_from_end| {
        let shifted = |months: i32| {
            let mut day = start.checked_add(months.months()).ok()?;
            if is_from_end {
                day = day.last_of_month().checked_sub(from_end.days()).ok()?;
            }
            let span = [civil_seconds(day), civil_seconds(day) + length(finding.span)];
            (table.period[0] <= span[0] && span[1] <= baseline.known_until)
                .then(|| amounts.over(table, rows, &[span]).value())
        };
        let others: Vec<f64> = [-3, -2, -1, 1, 2, 3].into_iter().filter_map(shifted).collect();
        let alike = others.iter().filter(|&&value| (value - usual) / (observed - usual) > 0.5).count();
        alike >= 2 && 3 * alike > 2 * others.len()
    })
}

/// Sets the quiet `side` of a start or a stop. If its few rows all lie next to the change, they are its first or last.
fn take_in_trickle(table: &Table, rows: &[u32], mut side: Span, finding: &mut Finding) {
    let trickle = table.within(rows, side);
    let (end, outermost) = if finding.rises { (1, trickle.first()) } else { (0, trickle.last()) };
    if let Some(&row) = outermost {
        let unit = Grid::lengths(table, length(table.period))[1];
        let time = round_down(table, table.time(row), unit) + if finding.rises { 0.0 } else { unit };
        if ((time - side[end]).abs() / length(side)).powf(trickle.len() as f64) < TRICKLE {
            (side[end], finding.span) = (time, [time; 2]);
            if overlap(finding.onset, [time - unit, time + unit]) < 0.0 {
                finding.onset = [time - unit, time + unit];
            }
            let busy = if finding.rises { &mut finding.counted } else { &mut finding.compared };
            busy[0][1 - end] = time;
        }
    }
    *(if finding.rises { &mut finding.compared } else { &mut finding.counted }) = vec![side];
}

/// Whether a reader who counts the rows finds what the finding says. A step from or to next to nothing is named so.
pub(super) fn is_borne_out(table: &Table, amounts: &Amounts, block: f64, finding: &mut Finding) -> bool {
    let rows = table.rows_of_any(&finding.members);
    let over = |spans: &[Span]| amounts.over(table, &rows, spans);
    let Pair([before, after]) = finding.pair(table, amounts, &rows);
    let moved = finding.way() * (after.value() - before.value());
    if before.base <= 0.0 || after.base <= 0.0 || moved <= 0.0 {
        return false;
    }
    let [start, end] = finding.span;
    match finding.kind {
        ChangeKind::Episode | ChangeKind::Gap => [true, false].into_iter().all(|is_before| {
            let flank: Vec<Span> =
                finding.compared.iter().copied().filter(|span| (span[0] < start) == is_before).collect();
            let flank = over(&flank);
            flank.base <= 0.0 || finding.way() * (after.value() - flank.value()) > moved / 3.0
        }),
        ChangeKind::Drift => is_steady(table, amounts, &rows, finding.span, finding.rises),
        _ => {
            let (side, kind, busy) = match finding.rises {
                true => ([table.period[0], start], ChangeKind::Start, after),
                false => ([end, table.period[1]], ChangeKind::Stop, before),
            };
            let quiet = over(&[side]);
            let is_nothing =
                quiet.value().abs() <= NEXT_TO_NOTHING * busy.value() && quiet.amount <= NEXT_TO_NOTHING * busy.amount;
            if is_nothing && amounts.is_over_time() {
                finding.kind = kind;
                take_in_trickle(table, &rows, side, finding);
            }
            let [earlier, later] = [[start - NEAR * block, start], [end, end + NEAR * block]].map(|span| over(&[span]));
            finding.way() * (later.value() - earlier.value()) > moved / 5.0
        }
    }
}
