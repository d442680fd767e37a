//! From the runs that stand out to episodes, each with the spans that show what is usual for it.

use std::ops::Range;

use super::edges::Edges;
use super::runs::Run;
use super::{Finding, Test};
use crate::counts::baseline::{Baseline, is_clock_change};
use crate::counts::changes::ChangeKind;
use crate::counts::measure::Measure;
use crate::counts::table::{Span, Table, Term, length, overlap};
use crate::math::segmentation::poisson_gain;

/// A short episode is set against the same hours in so many turns of the cycle on either side.
const TURNS: i32 = 4;
/// Where storms are common, so many of the largest are listed, though they are as storms go.
const MOST_COMMON: usize = 5;
/// A storm has at least this many times the usual count.
const STORM: f64 = 3.0;

/// The clearest runs that do not touch, and after them a few that stand out only from the calm ones.
pub(in crate::counts) fn clearest(mut runs: Vec<Run>, is_wanted: impl Fn(&Run) -> bool) -> Vec<Run> {
    let gain = |run: &Run| poisson_gain(run.observed, run.expected.mean);
    let excess = |run: &Run| if run.surprise > run.bar { run.surprise - run.bar } else { -1.0 / gain(run) };
    runs.retain(|run| run.surprise > run.bar || is_wanted(run) && run.observed > STORM * run.expected.mean);
    runs.sort_by(|a, b| excess(b).total_cmp(&excess(a)));
    let (mut kept, mut common) = (Vec::<Run>::new(), 0);
    for run in runs {
        let touches = |other: &Run| other.bins.start < run.bins.end && run.bins.start < other.bins.end;
        if common < MOST_COMMON && !kept.iter().any(touches) {
            common += usize::from(run.surprise <= run.bar);
            kept.push(run);
        }
    }
    kept
}

impl Edges<'_> {
    /// The episodes of some runs, within `bounds`. Those that run into each other are one.
    pub fn episodes(&self, terms: &[Term], runs: &[Run], bounds: Span) -> Vec<Finding> {
        let Baseline { table, amounts, grid, .. } = self.baseline;
        let width = self.series.width;
        let mut found: Vec<Finding> = Vec::new();
        for run in runs {
            let level = run.expected.mean / self.series.sum(run.bins.clone()).base;
            let rises = run.observed > run.expected.mean;
            let mut span = self.episode(grid.span(run.bins.start * width..run.bins.end * width), level, bounds);
            let is_of_events = amounts.measure == Measure::Events;
            let silence = (!rises && terms.is_empty() && is_of_events).then(|| self.silence(span, bounds)).flatten();
            span = silence.unwrap_or(span);
            let sum = self.sum(span);
            if length(span) <= 0.0 || is_clock_change(table.clock, span, sum.amount / (level * sum.base)) {
                continue;
            }
            if let Some(other) = found.iter_mut().find(|other| other.rises == rises && overlap(other.span, span) >= 0.0)
            {
                if other.kind != ChangeKind::Gap && run.surprise > run.bar {
                    other.span = [other.span[0].min(span[0]), other.span[1].max(span[1])];
                }
                continue;
            }
            let dispersion = run.expected.variance / run.expected.mean;
            found.push(Finding {
                members: vec![terms.into()],
                kind: if silence.is_some() { ChangeKind::Gap } else { ChangeKind::Episode },
                rises,
                span,
                onset: [span[0]; 2],
                counted: Vec::new(),
                compared: Vec::new(),
                surprise: run.surprise,
                bar: run.bar,
                dispersion: dispersion * self.series.unit,
                unit: self.series.unit,
                is_storm: run.surprise <= run.bar,
                test: Test::Run { bins: run.bins.len() * width, observed: run.observed, expected: run.expected },
            });
        }
        for episode in &mut found {
            episode.onset = [episode.span[0] - grid.block(), episode.span[0] + grid.block()];
            (episode.counted, episode.compared) = (vec![episode.span], usual_spans(self.baseline, episode.span));
        }
        found
    }
}

/// The same hours in nearby turns of the cycle or, for a longer span, as many whole turns on either side.
pub(in crate::counts) fn usual_spans(baseline: &Baseline, span: Span) -> Vec<Span> {
    spans_around(baseline.table, span, baseline.cycle, baseline.grid.block(), baseline.known_until)
}

/// The same for a log with some `cycle` and length of `block`, which is known until some time.
pub(in crate::counts) fn spans_around(
    table: &Table,
    span: Span,
    cycle: Option<f64>,
    block: f64,
    until: f64,
) -> Vec<Span> {
    let known = [table.period[0], until];
    let clipped = |span: Span| span.map(|time| time.clamp(known[0], known[1]));
    let mut spans: Vec<Span> = match cycle {
        Some(cycle) if length(span) < cycle => {
            // Newer events may lie some turns after the last that are known.
            let skipped = ((span[1] - known[1]) / cycle - 1.0).ceil().max(0.0) as i32;
            let turns = (-TURNS - skipped..=TURNS).filter(|&turn| turn != 0);
            turns
                .map(|turn| span.map(|time| time + f64::from(turn) * cycle))
                .filter(|&span| clipped(span) == span)
                .collect()
        }
        cycle => {
            let reach = cycle
                .map_or(f64::from(TURNS) * length(span).max(block), |cycle| cycle * (length(span) / cycle).round());
            let start = span[0].min(known[1]);
            vec![clipped([start - reach, start]), clipped([span[1], span[1] + reach])]
        }
    };
    spans.retain(|&other| table.observed(other) > (length(other) / 2.0).max(length(span) / 4.0));
    spans
}

/// The blocks that a span reaches into.
pub(super) fn blocks_of(baseline: &Baseline, span: Span) -> Range<usize> {
    let grid = &baseline.grid;
    grid.bin_of(span[0]) / grid.per_block
        ..grid.bin_of(span[1] - 1e-3 * grid.unit.min(length(span))) / grid.per_block + 1
}
