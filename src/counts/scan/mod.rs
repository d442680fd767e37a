//! The one scan: each series against its own baseline, where chance is its own scatter.

mod drifts;
mod edges;
mod episodes;
mod flanks;
mod lasting;
mod runs;
mod steps;

use std::collections::BTreeMap;

pub(super) use self::edges::Edges;
pub(super) use self::episodes::clearest;
pub(super) use self::episodes::spans_around;
use self::flanks::Flanks;
pub(super) use self::lasting::is_steady;
pub(super) use self::runs::{Run, Runs, Usual};
use super::baseline::{Baseline, Series};
use super::changes::ChangeKind;
use super::table::{Span, Table, Term, Terms, length, overlap};
use crate::error::Result;
use crate::math::count::Count;
use crate::math::stats::{mean, quantile};
use crate::progress::Progress;

/// Below this part of the level beside it, a level counts as none.
pub(super) const NEXT_TO_NOTHING: f64 = 0.05;
/// The fewest events of a label, of two labels and of three, that make a series.
const LEAST_EVENTS: [f64; 3] = [10.0, 30.0, 30.0];
/// The most rows that are sorted into combinations of two labels, and of three.
const MOST_ROWS: [usize; 2] = [100_000_000, 20_000_000];
/// The most blocks in all the series of one depth, or ten for each row if that is more.
const MOST_BLOCKS: f64 = 40e6;
/// A series with fewer events to a block shows a burst as well in its blocks as in their bins.
const BUSY: f64 = 4.0;
/// A series with so many independent events has half its scatter from its column.
const BORROWED_EVENTS: f64 = 200.0;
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
    /// With its length in the grid's bins.
    Run {
        bins: usize,
        observed: f64,
        expected: Count,
    },
}

impl Finding {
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
            Test::Step => self.surprise * self.dispersion / dispersion,
            Test::Run { observed, expected: Count { mean, .. }, .. } => {
                self.surprise.min(Count { mean, variance: mean * dispersion / self.unit }.surprise(observed))
            }
        };
        self.dispersion = dispersion;
    }
}

/// What the scan of one series found.
pub(super) struct Scanned {
    pub columns: Vec<usize>,
    pub events: f64,
    /// Of its runs, by their length in bins, and under 0 that of the blocks in which steps are sought.
    pub dispersions: Vec<(usize, f64)>,
    pub findings: Vec<Finding>,
}

/// Which series are tried, and the chance of a false alarm that each has.
pub(super) struct Plan {
    /// The fewest events of a label and of each longer combination.
    pub least: Vec<f64>,
    /// For the whole log, a label, and each longer combination.
    pub alarms: Vec<f64>,
}

impl Plan {
    /// The chance of any false alarm is shared out equally over the depths, and then over their series.
    pub fn new(table: &Table, blocks: usize, alarms: f64) -> Self {
        let (rows, events) = (table.times.len(), table.events(table.all()));
        let mut plan = Self { least: Vec::new(), alarms: vec![1.0] };
        for depth in 1..=LEAST_EVENTS.len().min(table.modes) {
            let sets: Vec<u32> = (0..1_u32 << table.modes).filter(|set| set.count_ones() as usize == depth).collect();
            if depth > 1 && rows * sets.len() > MOST_ROWS[depth - 2] {
                break;
            }
            let affordable = MOST_BLOCKS.max(10.0 * rows as f64) / blocks as f64;
            let combinations = |set: &u32| {
                let columns = (0..table.modes).filter(|column| set >> column & 1 == 1);
                columns.map(|column| table.columns[column].labels.len() as f64).product::<f64>().min(rows as f64)
            };
            let is_affordable = sets.iter().map(combinations).sum::<f64>() <= affordable;
            let least =
                LEAST_EVENTS[depth - 1].max(if is_affordable { 0.0 } else { events * sets.len() as f64 / affordable });
            plan.least.push(least);
            plan.alarms.push(1.0 / sets.iter().map(|set| combinations(set).min(events / least)).sum::<f64>().max(1.0));
        }
        let share = alarms / plan.alarms.len() as f64;
        plan.alarms.iter_mut().for_each(|alarms| *alarms *= share);
        plan
    }
}

/// The findings of the whole log and of each label and combination. Where nothing moves, there is one with the chance `alarms`.
pub(super) fn look_back(baseline: &Baseline, alarms: f64, progress: &Progress) -> Result<Vec<Finding>> {
    let (table, grid) = (baseline.table, &baseline.grid);
    let blocks = grid.bins() / grid.per_block;
    let plan = Plan::new(table, blocks, alarms);
    let whole = baseline.series(table.all(), 1);
    let mut findings = scan(baseline, &[], table.all(), &whole, None, plan.alarms[0]).findings;
    let rest = whole.coarsened(grid.per_block);
    let odd = masked_blocks(baseline, &findings);
    let scanned = table.map_combinations(&plan.least, |terms, rows| {
        progress.check().ok()?;
        let width = if table.events(rows) >= BUSY * blocks as f64 { 1 } else { grid.per_block };
        Some(scan(baseline, terms, rows, &baseline.series(rows, width), Some((&rest, &odd)), plan.alarms[terms.len()]))
    });
    progress.check()?;
    findings.extend(with_borrowed_scatter(scanned));
    Ok(findings)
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
    let mut findings = Edges { baseline, series, rows }.episodes(
        terms,
        &clearest(runs.outlying, |_| terms.is_empty()),
        baseline.period,
    );
    // An export may be cut off within its first or last block.
    let is_cut_off =
        |span: Span| span[1] <= grid.edges[grid.per_block] || span[0] >= grid.edges[grid.bins() - grid.per_block];
    let events = rate.counts.iter().sum();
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
    // The best of all cuts passes a bar about ten times as often as one cut does.
    let lasting = lasting::find(&edges, terms, [&share, &rate], &findings, (10.0 / (alarms / 2.0)).ln());
    // A run beside a step has one flank at each level, and one at the log's edge is that step itself.
    findings.retain(|episode| {
        let is_part = |of: &Finding| match of.is_passing() {
            true => of.rises == episode.rises && overlap(of.span, episode.span) > 0.0,
            false => is_at_edge(baseline, episode.span) && overlap(of.onset, episode.span) > -length(episode.span),
        };
        !lasting.iter().any(is_part)
    });
    findings.extend(lasting);
    Scanned { columns: terms.iter().map(|term| term.0).collect(), events, dispersions, findings }
}

/// Whether a span is long enough to be a level, and so near an end of the log that it has no flank there.
fn is_at_edge(baseline: &Baseline, span: Span) -> bool {
    let grid = &baseline.grid;
    let shortest = steps::shortest_level(grid.bins() / grid.per_block) as f64 * grid.block();
    length(span) >= shortest && (span[0] - baseline.period[0]).min(baseline.period[1] - span[1]) < length(span)
}

/// The blocks of clear episodes and of holidays, which say little of a level.
fn masked_blocks(baseline: &Baseline, findings: &[Finding]) -> Vec<usize> {
    let is_clear = |found: &&Finding| matches!(found.test, Test::Run { .. }) && found.surprise > found.bar;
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

/// The findings that still pass once each series has borrowed scatter from those of its columns, the more the thinner it is.
pub(super) fn with_borrowed_scatter(scanned: Vec<Scanned>) -> Vec<Finding> {
    let mut each: BTreeMap<(&[usize], usize), Vec<f64>> = BTreeMap::new();
    for series in &scanned {
        for &(bins, dispersion) in &series.dispersions {
            each.entry((&series.columns, bins)).or_default().push(dispersion);
        }
    }
    // An estimate from a few clumps is mostly too low, so the upper quartile is taken.
    let pooled: BTreeMap<_, f64> =
        each.into_iter().filter(|all| all.1.len() > 3).map(|(key, all)| (key, quantile(all, 0.7))).collect();
    let mut findings = Vec::new();
    for series in &scanned {
        for mut finding in series.findings.iter().cloned() {
            let bins = if let Test::Run { bins, .. } = finding.test { bins } else { 0 };
            let column = pooled.get(&(&series.columns[..], bins)).copied().unwrap_or(1.0);
            let own = finding.dispersion / finding.unit;
            let weight = BORROWED_EVENTS / (BORROWED_EVENTS + series.events / own);
            finding.widen(finding.dispersion * (column / own).powf(weight));
            findings.extend((finding.surprise > finding.bar || finding.is_storm).then_some(finding));
        }
    }
    findings
}
