//! From a series' levels to its steps, drifts and long episodes.

use std::ops::Range;

use super::drifts::ramp;
use super::edges::Edges;
use super::episodes::usual_spans;
use super::steps::{Evidence, Steps};
use super::{Finding, NEXT_TO_NOTHING, Test};
use crate::counts::baseline::{Baseline, Series};
use crate::counts::changes::ChangeKind;
use crate::counts::grid::round_down;
use crate::counts::measure::Amounts;
use crate::counts::table::{Span, Table, Term, length};

/// In nats. A label's share must pass the bar, and its own rate need only show the same move.
const LEAST_OF_RATE: f64 = 2.5;
/// A level is counted over at most so many turns of the cycle, or blocks if those are longer.
const LONGEST_COUNT: [f64; 2] = [26.0, 52.0];

/// A step or a ramp, by blocks.
struct Move {
    blocks: Range<usize>,
    /// The best cut, and the ends of the levels on either side.
    cut: [usize; 3],
    evidence: Evidence,
    rises: bool,
}

/// The lasting changes in the `share` of some rows, where their `rate` bears them out.
/// Those two are without their `episodes`, and `edges` has the share with them.
pub(super) fn find(
    edges: &Edges,
    terms: &[Term],
    [share, rate]: [&Series; 2],
    episodes: &[Finding],
    bar: f64,
) -> Vec<Finding> {
    let steps = Steps::new(share);
    let levels = steps.levels(bar);
    let rises = |cut: &usize| {
        steps.sum(levels[*cut]..levels[cut + 1]).value() > steps.sum(levels[cut - 1]..levels[*cut]).value()
    };
    let mut moves = Vec::new();
    for run in (1..levels.len() - 1).collect::<Vec<_>>().chunk_by(|a, b| rises(a) == rises(b)) {
        let mut sides = levels[run[0] - 1..run[run.len() - 1] + 2].to_vec();
        sides[0] = moves.last().map_or(0, |last: &Move| last.blocks.end);
        add_moves(edges, &steps, &sides, rises(&run[0]), &mut moves);
    }
    if moves.is_empty() {
        return Vec::new();
    }

    let grid = &edges.baseline.grid;
    let time = |block: usize| edges.baseline.table.clipped([grid.edges[block * grid.per_block]; 2])[0];
    let start_of = |next: usize| moves.get(next).map_or(rate.counts.len(), |next| next.blocks.start);
    let end_before = |place: usize| place.checked_sub(1).map_or(0, |last| moves[last].blocks.end);
    let rates = Steps::new(rate);
    let finding = |place: usize| {
        let Move { ref blocks, cut, evidence, rises } = moves[place];
        let levels = [cut[0]..cut[1], cut[1]..cut[2]].map(|side| steps.sum(side).value());
        let rate_rises = rates.sum(cut[1]..cut[2]).value() > rates.sum(cut[0]..cut[1]).value();
        if !terms.is_empty() && (rate_rises != rises || rates.evidence(cut).surprise < LEAST_OF_RATE) {
            return None;
        }
        let [earliest, middle, latest] = steps.posterior(cut, evidence.dispersion);
        // The step may lie anywhere among the blocks that episodes have masked.
        let is_masked = |block: &usize| steps.series.exposure[*block] <= 0.0;
        let first = (cut[0]..middle).rev().take_while(is_masked).last().unwrap_or(middle);
        let last = (middle..cut[2]).take_while(is_masked).last().map_or(middle, |block| block + 1);
        let (kind, span) = match blocks.is_empty() {
            true => (ChangeKind::Step, [edges.step([first, last].map(time), levels, evidence.dispersion); 2]),
            false => (ChangeKind::Drift, [blocks.start, blocks.end].map(time)),
        };
        let [earliest, latest] = [earliest, latest].map(time);
        let [compared, counted] =
            counted_spans(edges, span, [end_before(place), start_of(place + 1)].map(time), episodes);
        Some(Finding {
            members: vec![terms.into()],
            kind,
            rises,
            span,
            onset: if blocks.is_empty() { [earliest - grid.block() / 2.0, latest + grid.block() / 2.0] } else { span },
            counted: vec![counted],
            compared: vec![compared],
            surprise: evidence.surprise,
            bar,
            dispersion: evidence.dispersion * rate.unit,
            unit: rate.unit,
            test: Test::Step,
            is_storm: false,
        })
    };
    let mut found: Vec<Finding> = Vec::new();
    let mut each = (0..moves.len()).map(|place| (place, finding(place))).peekable();
    while let Some((place, next)) = each.next() {
        let Some(mut first) = next else { continue };
        let returns = |(_, back): &(usize, Option<Finding>)| {
            let sides = [place, place + 1, place + 2].map(|next| end_before(next)..start_of(next));
            let [before, inside, after] = sides.clone().map(|side| steps.sum(side).value().sqrt());
            let is_silent = inside.powi(2) < NEXT_TO_NOTHING * before.min(after).powi(2);
            let is_brief = sides[1].len() <= sides[0].len().min(sides[2].len());
            let is_back = (after - before).abs() < 0.5 * (inside - before).abs().min((inside - after).abs());
            let is_opposite = |back: &Finding| back.kind == ChangeKind::Step && back.rises != first.rises;
            first.kind == ChangeKind::Step
                && back.as_ref().is_some_and(is_opposite)
                && (is_silent || is_brief && is_back)
        };
        if let Some((_, Some(back))) = each.next_if(returns) {
            let span = [first.span[0], back.span[0]];
            let compared = usual_spans(edges.baseline, span);
            first = Finding { kind: ChangeKind::Episode, span, counted: vec![span], compared, ..first };
        }
        found.push(first);
    }
    found
}

/// The rise that ends a `quiet` start of a series, unless the first of its `lasting` changes tells that already.
pub(super) fn step_after(edges: &Edges, quiet: Finding, lasting: &[Finding]) -> Option<Finding> {
    let (time, block) = (quiet.span[1], edges.baseline.grid.block());
    let next = lasting.first().map_or(edges.baseline.period[1], |next| next.onset[0]);
    let [compared, counted] = counted_spans(edges, [time; 2], [quiet.span[0], next], &[]).map(|span| vec![span]);
    let (span, onset) = ([time; 2], [time - block, time + block]);
    let step =
        Finding { kind: ChangeKind::Step, rises: true, test: Test::Step, span, onset, compared, counted, ..quiet };
    (next - time > length(quiet.span)).then_some(step)
}

/// Tells the steps between some `sides`, which all go one way, as a drift or else as the parts around their longest level.
fn add_moves(edges: &Edges, steps: &Steps, sides: &[usize], rises: bool, moves: &mut Vec<Move>) {
    let last = sides.len() - 1;
    if sides[0] >= sides[1] {
        return;
    }
    let cuts = (1..last).map(|cut| [sides[cut - 1], sides[cut], sides[cut + 1]]);
    let clearest = cuts.map(|cut| (cut, steps.evidence(cut))).max_by(|a, b| a.1.surprise.total_cmp(&b.1.surprise));
    let Some((cut, evidence)) = clearest else { return };
    let Baseline { table, amounts, grid, .. } = edges.baseline;
    let span =
        |blocks: &Range<usize>| table.clipped(grid.span(blocks.start * grid.per_block..blocks.end * grid.per_block));
    if let Some(blocks) = ramp(steps, sides).filter(|blocks| is_steady(table, amounts, edges.rows, span(blocks), rises))
    {
        moves.push(Move { blocks, cut: [sides[0], cut[1], sides[last]], evidence, rises });
    } else if let Some(longest) = (1..last - 1).max_by_key(|&level| sides[level + 1] - sides[level]) {
        add_moves(edges, steps, &sides[..longest + 2], rises, moves);
        let mut rest = sides[longest..].to_vec();
        rest[0] = moves.last().map_or(rest[0], |last| last.blocks.end);
        add_moves(edges, steps, &rest, rises, moves);
    } else {
        moves.push(Move { blocks: cut[1]..cut[1], cut, evidence, rises });
    }
}

/// Whether the plain rows of a span move steadily: no fifth of it gives back much of the whole move.
pub(in crate::counts) fn is_steady(table: &Table, amounts: &Amounts, rows: &[u32], span: Span, rises: bool) -> bool {
    let value = |part: [f64; 2]| {
        amounts.over(table, rows, &[part.map(|part| span[0] + part * length(span))]).value()
            * if rises { 1.0 } else { -1.0 }
    };
    let fifths = [0.0, 0.2, 0.4, 0.6, 0.8].map(|from| value([from, from + 0.2]));
    // A drift does not start on the way up to a peak, or end past a trough.
    let ends = [value([0.0, 0.1]) - value([0.1, 0.2]), value([0.8, 0.9]) - value([0.9, 1.0])];
    // Nor is it a drift where it has long come to nothing.
    let is_alive = fifths[..2] != [0.0; 2] && fifths[3..] != [0.0; 2];
    is_alive
        && ends.iter().all(|back| *back < 0.5 * (fifths[4] - fifths[0]))
        && (0..5)
            .all(|later| fifths[..later].iter().all(|earlier| earlier - fifths[later] < (fifths[4] - fifths[0]) / 3.0))
}

/// The spans before and after a move over which its levels are counted: whole turns of the cycle, as far as the next
/// move or a swamping episode. A drift with no level beside it is counted at its own end.
fn counted_spans(edges: &Edges, span: Span, bounds: Span, episodes: &[Finding]) -> [Span; 2] {
    let baseline = edges.baseline;
    let block = baseline.grid.block();
    let turn = baseline.cycle.filter(|&cycle| cycle <= 24.0 * block).unwrap_or(block).max(block);
    let least = turn.max(3.0 * block).max(length(span) / 7.0);
    [(0, -1.0), (1, 1.0)].map(|(end, way): (usize, f64)| {
        let side = |reach: f64| [span[end].min(span[end] + way * reach), span[end].max(span[end] + way * reach)];
        let most =
            if length(span) > 0.0 { 4.0 * least } else { (LONGEST_COUNT[0] * turn).max(LONGEST_COUNT[1] * block) };
        let mut reach = (way * (bounds[end] - span[end])).min(most);
        if reach < least && length(span) > 0.0 {
            let inner = span[end] - way * (least / turn).round().max(1.0) * turn;
            let inner = round_down(baseline.table, inner + block / 2.0, block);
            return [span[end].min(inner), span[end].max(inner)];
        }
        // A drift may start right at a step, and its first blocks are then the step's level.
        reach = reach.max(least.min(way * (baseline.period[end] - span[end])));
        for episode in episodes.iter().filter(|episode| episode.rises) {
            let distance = way * (episode.span[1 - end] - span[end]);
            let amount = |span: Span| edges.sum(span).amount;
            if (least..reach).contains(&distance) && amount(episode.span) > 0.25 * amount(side(reach)) {
                reach = distance;
            }
        }
        // The log's own first and last blocks are never quite whole.
        let turns = (reach / turn + 0.1).floor();
        side(if turns > 0.0 { reach.min(turns * turn) } else { reach })
    })
}
