//! The waits between a log's events that stand apart from all its others. Bins would blur their ends, and hide a short one.

use super::Finding;
use super::edges::Edges;
use super::episodes::usual_spans;
use super::flanks::Flanks;
use crate::counts::baseline::{Baseline, is_clock_change};
use crate::counts::table::{Span, length};
use crate::math::stats::mean;

/// So many of the longest waits show their tail, and at most so many of them are gaps.
const TAIL: usize = 50;
const MOST_GAPS: usize = 5;

/// The gaps of the whole log. Each wait is measured by the events that were due in it. Those have an exponential
/// tail, so the spacings of the longest, times their ranks, are independent exponentials of one scale (Rényi).
pub(super) fn gaps(edges: &Edges, flanks: &Flanks, alarms: f64) -> Vec<Finding> {
    let Baseline { table, .. } = edges.baseline;
    let waits = longest_waits(edges, flanks);
    if waits.len() <= TAIL {
        return Vec::new();
    }
    let spacings: Vec<f64> = (1..=TAIL).map(|rank| rank as f64 * (waits[rank - 1].0 - waits[rank].0)).collect();
    let evidence = |rank: usize| {
        let others = &spacings[rank..];
        // A tail that is heavier than an exponential's shows in the next few spacings.
        let scale = mean(others).max(mean(&others[..2 * MOST_GAPS])).max(1.0);
        let surprise = others.len() as f64 * (spacings[rank - 1] / scale / others.len() as f64).ln_1p();
        (rank, scale, surprise, ((rank * (rank + 1)) as f64 / alarms).ln())
    };
    let Some((gaps, scale, surprise, bar)) = (1..=MOST_GAPS).map(evidence).rfind(|found| found.2 > found.3) else {
        return Vec::new();
    };
    // By itself too, a gap must be longer than the longest of so many waits would be.
    let least = scale * (edges.series.counts.iter().sum::<f64>() / scale / alarms).ln();
    let spans = waits[..gaps].iter().filter(|wait| wait.0 > least).map(|&(_, wait)| edges.rounded_inwards(wait));
    let gap = |span: Span| Finding {
        dispersion: scale,
        ..Finding::gap(span, usual_spans(edges.baseline, span), [surprise, bar])
    };
    spans.filter(|&span| !is_clock_change(table.clock, span, 0.0)).map(gap).collect()
}

/// The events that were due in each of the longest waits, the most first.
fn longest_waits(Edges { baseline, series, rows }: &Edges, flanks: &Flanks) -> Vec<(f64, Span)> {
    let Baseline { table, amounts, grid, .. } = baseline;
    let due: Vec<f64> =
        (0..grid.bins()).map(|bin| flanks.usual(bin..bin + 1).map_or(0.0, |usual| usual.range[0])).collect();
    let fastest = |bin: usize| due[bin] / table.observed(grid.span(bin..bin + 1)).max(1e-300);
    let rates: Vec<f64> = (0..series.counts.len()).map(fastest).collect();
    let mut times = rows.iter().filter(|&&row| amounts.amount(row) > 0.0).map(|&row| table.time(row));
    let (mut last, mut bin) = (times.next().unwrap_or_default(), 0);
    let (mut waits, mut least): (Vec<(f64, Span)>, f64) = (Vec::new(), 0.0);
    let keep_longest = |waits: &mut Vec<(f64, Span)>| {
        waits.sort_by(|a, b| b.0.total_cmp(&a.0));
        waits.truncate(TAIL + 1);
    };
    for time in times {
        let wait = [std::mem::replace(&mut last, time) + table.resolution, time];
        while bin + 1 < rates.len() && grid.edges[bin + 1] <= wait[0] {
            bin += 1;
        }
        let is_within_bin = time <= grid.edges[bin + 1];
        if length(wait) <= 0.0 || is_within_bin && length(wait) * rates[bin] <= least {
            continue;
        }
        waits.push((baseline.between(rows, &due, wait), wait));
        if waits.len() > 4 * TAIL {
            keep_longest(&mut waits);
            least = waits[TAIL].0;
        }
    }
    keep_longest(&mut waits);
    waits
}
