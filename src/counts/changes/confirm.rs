//! The tests that a finding must pass after the scan: that it is its labels' own, and that the plain rows bear it out.

use jiff::ToSpan;

use crate::counts::baseline::Baseline;
use crate::counts::changes::ChangeKind;
use crate::counts::drivers::Pair;
use crate::counts::measure::Amounts;
use crate::counts::repeats::{Lots, breadth};
use crate::counts::scan::{Finding, NEXT_TO_NOTHING, Test, is_steady};
use crate::counts::table::{Span, Table, Terms, length};
use crate::events::civil_seconds;
use crate::math::stats::median;
use crate::text::DAY;

/// In nats: three standard errors. It is the bar for a second look at what the scan found.
pub(super) const CLEAR: f64 = 4.5;
/// The least move that is told, of the whole log and of a label against the rest.
const LEAST_RATIO: [f64; 2] = [1.1, 1.25];
/// The standard errors by which separate combinations must rise together, for a storm that is as storms go.
const BROAD: f64 = 5.0;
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
    if let Test::Run { .. } = finding.test {
        leave_out_odd_turns(baseline, &rows, &mut finding);
        let is_a_storm = finding.surprise <= finding.bar;
        if is_a_storm && breadth(table, amounts, finding.span, &finding.compared) < BROAD {
            return None;
        }
        if finding.rises && table.resolution < grid.unit {
            let around = grid.span(grid.bin_of(finding.span[0])..grid.bin_of(finding.span[1].next_down()) + 1);
            let (pair, lot) = (finding.pair(table, amounts, &rows), lots.dispersion(table, amounts, &rows, around));
            if lot > 2.0 * finding.unit && pair.gain() / lot < finding.bar / 2.0 {
                return None;
            }
        }
        if comes_monthly(baseline, &rows, &finding) {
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
            && own.gain_apart(rest) / finding.dispersion >= CLEAR
    };
    let is_large = own.0.iter().all(|sum| sum.base > 0.0) && moved >= least_move(amounts, terms.len().min(1));
    (is_large && (0..terms.len()).all(is_its_own)).then_some(finding)
}

/// The log of the least ratio that is told. A mean or a share matters at any size that is sure.
fn least_move(amounts: &Amounts, depth: usize) -> f64 {
    if amounts.is_over_time() { LEAST_RATIO[depth].ln() } else { 1e-3 }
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
                *(if finding.rises { &mut finding.compared } else { &mut finding.counted }) = vec![side];
            }
            let [earlier, later] = [[start - NEAR * block, start], [end, end + NEAR * block]].map(|span| over(&[span]));
            finding.way() * (later.value() - earlier.value()) > moved / 3.0
        }
    }
}
