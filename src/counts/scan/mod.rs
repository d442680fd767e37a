//! The one scan: each series against its own baseline, where chance is its own scatter.

mod drifts;
mod edges;
mod episodes;
mod flanks;
mod lasting;
mod plan;
mod runs;
mod screening;
mod silences;
mod steps;

use std::collections::BTreeMap;

pub(super) use self::edges::Edges;
pub(super) use self::episodes::clearest;
pub(super) use self::episodes::spans_around;
use self::flanks::Flanks;
pub(super) use self::lasting::is_steady;
pub(super) use self::plan::{Plan, Pooled, Scanned, Scanner};
pub(super) use self::runs::{Run, Runs, Usual};
pub(super) use self::screening::may_stand_out;
use super::baseline::{Baseline, Series};
use super::changes::ChangeKind;
use super::measure::Measure;
use super::table::{Combination, Span, Term, Terms, length, overlap};
use crate::error::Result;
use crate::math::count::Count;
use crate::math::stats::{mean, quantile};
use crate::progress::Progress;

/// Below this part of the level beside it, a level counts as none.
pub(super) const NEXT_TO_NOTHING: f64 = 0.05;
/// A series with fewer events to a block shows a burst as well in its blocks as in their bins.
const BUSY: f64 = 4.0;
/// The events that keep the rest of the log's pace from following a few rows.
const PRIOR_EVENTS: f64 = 5.0;

/// Something that moved, before it is known whether another finding tells it better.
#[derive(Debug, Clone)]
pub(super) struct Finding {
    /// The combinations of labels that moved. The whole log is one with no label.
    pub members: Vec<Terms>,
    pub kind: ChangeKind,
    pub rises: bool,
    /// Both ends of a step are the same.
    pub span: Span,
    /// The earliest and the latest that it could have started. For a drift, all of it.
    pub onset: Span,
    pub counted: Vec<Span>,
    pub compared: Vec<Span>,
    pub surprise: f64,
    pub bar: f64,
    /// The variance of its amount over its mean, and the least that this could be.
    pub dispersion: f64,
    pub unit: f64,
    pub test: Test,
    /// Whether it stands out only from the calm times, so that it must show that it is broad.
    pub is_storm: bool,
}

#[derive(Debug, Clone, Copy)]
pub(super) enum Test {
    Step,
    /// A wait between two rows, against the log's other waits.
    Wait,
    /// With its length in the grid's bins.
    Run {
        bins: usize,
        observed: f64,
        expected: Count,
    },
}

impl Finding {
    /// A silence of the whole log.
    pub fn gap(span: Span, compared: Vec<Span>, [surprise, bar]: [f64; 2]) -> Self {
        Self {
            members: vec![Terms::new()],
            kind: ChangeKind::Gap,
            rises: false,
            span,
            onset: [span[0]; 2],
            counted: vec![span],
            compared,
            surprise,
            bar,
            dispersion: 1.0,
            unit: 1.0,
            test: Test::Wait,
            is_storm: false,
        }
    }

    pub fn is_of_whole_log(&self) -> bool {
        self.members[0].is_empty()
    }

    /// Whether it has an end at which things went back.
    pub fn is_passing(&self) -> bool {
        matches!(self.kind, ChangeKind::Episode | ChangeKind::Gap)
    }

    pub fn is_total(&self) -> bool {
        matches!(self.kind, ChangeKind::Start | ChangeKind::Stop)
    }

    /// Judges it again under another `dispersion`, if that is the larger.
    pub fn widen(&mut self, dispersion: f64) {
        if dispersion <= self.dispersion {
            return;
        }
        self.surprise = match self.test {
            Test::Step | Test::Wait => self.surprise * self.dispersion / dispersion,
            Test::Run { observed, expected: Count { mean, .. }, .. } => {
                self.surprise.min(Count { mean, variance: mean * dispersion / self.unit }.surprise(observed))
            }
        };
        self.dispersion = dispersion;
    }
}

/// The scan of a log's past.
struct LookBack<'a> {
    baseline: &'a Baseline<'a>,
    /// The whole log by blocks, and those blocks that say little of a level.
    whole: Series,
    odd: Vec<usize>,
    /// How far the whole log lay from its baseline in each block.
    levels: Vec<f64>,
}

impl<'a> LookBack<'a> {
    /// `findings` are those of the `whole` log.
    fn new(baseline: &'a Baseline, whole: &Series, findings: &[Finding]) -> Self {
        let whole = whole.coarsened(baseline.grid.per_block);
        let prior = PRIOR_EVENTS / whole.sum(0..whole.counts.len()).value().max(1e-300);
        let blocks = whole.counts.iter().zip(&whole.exposure);
        let levels = blocks.map(|(count, exposure)| (count + PRIOR_EVENTS) / (exposure + prior)).collect();
        Self { baseline, odd: masked_blocks(baseline, findings), whole, levels }
    }
}

impl Scanner for LookBack<'_> {
    fn width(&self, rows: &[u32]) -> Option<usize> {
        let is_busy = self.baseline.table.events(rows) >= BUSY * self.levels.len() as f64;
        Some(if is_busy { 1 } else { self.baseline.grid.per_block })
    }

    /// A label has changed only if its share of the log did. One that has much of the log is its own yardstick there.
    fn may_stand_out(&self, rows: &[u32], width: usize, pooled: &Pooled, alarms: f64) -> bool {
        let mut share = self.baseline.binned(rows, width);
        let blocks = share.exposure.chunks_mut(self.baseline.grid.per_block / width).zip(&self.levels);
        blocks.for_each(|(bins, level)| bins.iter_mut().for_each(|exposure| *exposure *= level));
        10 * rows.len() > self.baseline.table.times.len() || may_stand_out(share, pooled, step_bar(alarms))
    }

    fn scan(&self, Combination { terms, rows }: &Combination, width: usize, alarms: f64) -> Scanned {
        scan(self.baseline, terms, rows, &self.baseline.series(rows, width), Some((&self.whole, &self.odd)), alarms)
    }
}

/// The findings of the whole log, whose series is `whole`, and of each label and combination. Where nothing moves,
/// there is one with the chance `alarms`.
pub(super) fn look_back(baseline: &Baseline, whole: &Series, alarms: f64, progress: &Progress) -> Result<Vec<Finding>> {
    let (table, grid) = (baseline.table, &baseline.grid);
    let plan = Plan::new(table, grid.bins() / grid.per_block, alarms);
    let (Scanned { mut findings, .. }, ()) =
        rayon::join(|| scan(baseline, &[], table.all(), whole, None, plan.alarms), || table.index_modes());
    let scanner = LookBack::new(baseline, whole, &findings);
    findings.extend(plan.findings(table, &scanner, progress)?);
    Ok(findings)
}

/// Steps have half of a series' false alarms, and the best of all cuts passes a bar about ten times as often as one does.
fn step_bar(alarms: f64) -> f64 {
    (10.0 / (alarms / 2.0)).ln()
}

/// Episodes are sought in a series' rate. Lasting changes are sought in what those leave, and in a label's share of
/// the `whole` log, which takes out the weather that all labels have in common.
fn scan(
    baseline: &Baseline,
    terms: &[Term],
    rows: &[u32],
    series: &Series,
    whole: Option<(&Series, &[usize])>,
    alarms: f64,
) -> Scanned {
    let grid = &baseline.grid;
    let mut rate = series.coarsened(grid.per_block);
    let flanks = Flanks::of(series, &rate);
    let bins = 0..series.counts.len();
    let runs = Runs::scan(baseline, series, |bins| flanks.usual(bins), [bins.clone(), bins], terms, alarms / 2.0);
    let edges = Edges { baseline, series, rows };
    let mut findings = edges.episodes(terms, &clearest(runs.outlying, |_| terms.is_empty()), baseline.period);
    allow_for_drift(baseline, series, &flanks, &mut findings);
    findings.retain(|found| found.surprise > found.bar || found.is_storm);
    if terms.is_empty() && baseline.amounts.measure == Measure::Events && baseline.table.resolution < grid.unit {
        let mut gaps = silences::gaps(&edges, &flanks, alarms / 2.0);
        gaps.retain(|gap| findings.iter().all(|found| found.rises || overlap(found.span, gap.span) <= 0.0));
        findings.extend(gaps);
    }
    // An export may be cut off within its first or last block.
    let is_cut_off =
        |span: Span| span[1] <= grid.edges[grid.per_block] || span[0] >= grid.edges[grid.bins() - grid.per_block];

    let with_episodes = whole.map_or_else(|| rate.clone(), |whole| share_of(&rate, whole.0));
    let mut share = with_episodes.clone();
    let own = masked_blocks(baseline, &findings);
    mask(&mut rate, &own);
    mask(&mut share, &own);
    if let Some((_, odd)) = whole {
        mask(&mut share, odd);
        level_out(&mut share);
    }
    // What starts with the log and lasts is a level, and only a step can tell that it ended.
    let is_first_level = |span: Span| is_at_edge(baseline, span) && span[0] - baseline.period[0] < length(span);
    findings.retain(|episode| (episode.rises || !is_cut_off(episode.span)) && !is_first_level(episode.span));

    let mut dispersions = runs.dispersions;
    dispersions.push((0, mean(&with_episodes.squared_differences(0..rate.counts.len(), 1))));
    let edges = Edges { baseline, series: &with_episodes, rows };
    let lasting = lasting::find(&edges, terms, [&share, &rate], &findings, step_bar(alarms));
    // A run beside a step has one flank at each level, and one at the log's edge is that step itself.
    findings.retain(|episode| {
        let is_part = |of: &Finding| match of.is_passing() {
            true => of.rises == episode.rises && overlap(of.span, episode.span) > 0.0,
            false => is_at_edge(baseline, episode.span) && overlap(of.onset, episode.span) > -length(episode.span),
        };
        !lasting.iter().any(is_part)
    });
    // Nothing can fall at the very start. A quiet start ends in a step.
    let is_quiet_start = |episode: &mut Finding| !episode.rises && episode.span[0] <= grid.edges[grid.per_block];
    let quiet_starts: Vec<Finding> = findings.extract_if(.., is_quiet_start).collect();
    findings.extend(quiet_starts.into_iter().filter_map(|quiet| lasting::step_after(&edges, quiet, &lasting)));
    findings.extend(lasting);
    Scanned { events: series.counts.iter().sum(), dispersions, findings }
}

/// Judges episodes again for what a drift does to the scan. Most runs then lie between their flanks and show no
/// scatter, though their differences do. And at an end of the log, the one flank lags behind.
fn allow_for_drift(baseline: &Baseline, series: &Series, flanks: &Flanks, episodes: &mut [Finding]) {
    if episodes.is_empty() {
        return;
    }
    let bins_of = |episode: &Finding| {
        let [first, last] =
            [episode.span[0], episode.span[1].next_down()].map(|time| baseline.grid.bin_of(time) / series.width);
        first..last + 1
    };
    let mut calm = series.clone();
    mask(&mut calm, &episodes.iter().flat_map(bins_of).collect::<Vec<_>>());
    let mut by_length = BTreeMap::new();
    for episode in episodes {
        let trend = flanks.trend_at_end(bins_of(episode));
        let Test::Run { bins, observed, expected } = &mut episode.test else { continue };
        let mean = (expected.mean * trend).clamp(observed.min(expected.mean), observed.max(expected.mean));
        if mean != expected.mean {
            let moved = Count { mean, variance: expected.variance * mean / expected.mean };
            episode.surprise *= moved.surprise(*observed) / expected.surprise(*observed).max(1e-300);
            *expected = moved;
        }
        let run = baseline.grid.per_block.min(*bins) / series.width;
        let dispersion =
            by_length.entry(run).or_insert_with(|| calm.dispersion_of_neighbours(0..calm.counts.len(), run));
        episode.widen(series.unit * *dispersion);
    }
}

/// Whether a span is long enough to be a level, and so near an end of the log that it has no flank there.
fn is_at_edge(baseline: &Baseline, span: Span) -> bool {
    let grid = &baseline.grid;
    let shortest = steps::shortest_level(grid.bins() / grid.per_block) as f64 * grid.block();
    length(span) >= shortest && (span[0] - baseline.period[0]).min(baseline.period[1] - span[1]) < length(span)
}

/// The blocks of clear episodes and of holidays, which say little of a level.
fn masked_blocks(baseline: &Baseline, findings: &[Finding]) -> Vec<usize> {
    let is_clear = |found: &&Finding| !matches!(found.test, Test::Step) && found.surprise > found.bar;
    let episodes = findings.iter().filter(is_clear).filter(|episode| !is_at_edge(baseline, episode.span));
    let width = baseline.grid.per_block;
    let is_holiday = |block: &usize| baseline.holiday_share(block * width..(block + 1) * width) > 0.5;
    let holidays = (0..baseline.grid.bins() / width).filter(is_holiday);
    episodes.flat_map(|episode| episodes::blocks_of(baseline, episode.span)).chain(holidays).collect()
}

/// No block weighs more than two usual ones. A storm's many rows do not show a share that much more surely.
fn level_out(share: &mut Series) {
    let most = 2.0 * quantile(share.exposure.iter().copied().filter(|&exposure| exposure > 0.0), 0.6);
    for (count, exposure) in share.counts.iter_mut().zip(&mut share.exposure).filter(|block| *block.1 > most) {
        (*count, *exposure) = (*count * most / *exposure, most);
    }
}

/// Takes some blocks as not observed.
fn mask(series: &mut Series, blocks: &[usize]) {
    blocks.iter().for_each(|&block| (series.counts[block], series.exposure[block]) = (0.0, 0.0));
}

/// A series whose exposure follows how the rest of the log moved.
fn share_of(own: &Series, whole: &Series) -> Series {
    let [own_level, level] = [own, whole].map(|series| series.sum(0..series.counts.len()).value() * series.unit);
    let mut share = own.clone();
    for block in 0..own.counts.len() {
        let rest = (whole.counts[block] * whole.unit - own.counts[block] * own.unit).max(0.0);
        let due = (whole.exposure[block] * level - own.exposure[block] * own_level).max(0.0);
        let prior = PRIOR_EVENTS * whole.unit;
        share.exposure[block] *= (rest + prior) / (due + prior);
    }
    share
}
