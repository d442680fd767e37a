//! A steady rise or fall in the place of a run of steps.

use super::decomposition::Stretch;
use super::track::{DECISIVE_GAIN, Interval, Track};
use crate::math::staircase::Staircase;
use crate::math::stats::peak;

const STAIRS_PER_STEP: usize = 4;
const LEAST_STAIRS: usize = 12;
const MOST_STAIRS: usize = 256;
/// As parts of a step's penalty: a drift over the whole run, and each end that lies inside it.
const DRIFT_PENALTY: f64 = 0.85;
const END_PENALTY: f64 = 0.35;

/// The part of a stretch that lies in one stair.
struct StairInterval {
    stair: usize,
    part: Interval,
    count: f64,
    stepped_level: f64,
}

/// The stairs of a drift that fits a run of stretches better than their steps do, if there is one.
pub(super) fn fit(track: &Track, run: &[Stretch]) -> Option<Staircase> {
    let [first, last] = [&run[0], &run[run.len() - 1]];
    let [start, end] = [first.span[0], last.span[1]];
    let stairs = (STAIRS_PER_STEP * run.len()).clamp(LEAST_STAIRS, MOST_STAIRS);
    let edge = |stair: f64| start + (end - start) * stair / stairs as f64;
    let ladder = Staircase {
        breaks: (1..stairs).map(|stair| edge(stair as f64)).collect(),
        levels: (0..stairs).map(|stair| stair as f64).collect(),
    };
    let cells = run.iter().flat_map(|stretch| {
        stretch.parts.iter().flat_map(|&span| ladder.pieces(span)).map(|(span, stair)| {
            let part = track.part(span);
            StairInterval {
                stair: stair as usize,
                count: track.evidence.count(&part.events),
                part,
                stepped_level: stretch.level(),
            }
        })
    });
    let cells: Vec<StairInterval> = cells.collect();
    let total: f64 = cells.iter().map(|cell| cell.count).sum();
    let by_counts = |level: &dyn Fn(&StairInterval) -> f64| -> f64 {
        cells.iter().map(|cell| cell.count * level(cell).ln() - level(cell) * cell.part.exposure).sum()
    };
    // The levels of the stairs, scaled to the counts. Growth may compound, or add the same each day.
    let levels = |span: [f64; 2], compounds: bool, log_ratio: f64| {
        let shape = |stair: usize| {
            let done = ((edge(stair as f64 + 0.5) - span[0]) / (span[1] - span[0])).clamp(0.0, 1.0);
            if compounds { (log_ratio * done).exp() } else { 1.0 + log_ratio.exp_m1() * done }
        };
        let shape: Vec<f64> = (0..stairs).map(shape).collect();
        let scale = total / cells.iter().map(|cell| shape[cell.stair] * cell.part.exposure).sum::<f64>();
        shape.into_iter().map(|level| level * scale).collect::<Vec<f64>>()
    };
    let rough = (last.level() / first.level()).ln();
    let within = |span: [f64; 2], share: f64| span[0] + share * (span[1] - span[0]);
    let shares = [0.0, 0.5, 0.85];
    let ends = shares.into_iter().flat_map(|head| shares.map(|tail| [head, tail]));
    let tried = ends.flat_map(|ends| [(ends, true), (ends, false)]).map(|([head, tail], compounds)| {
        let span = [within(first.span, head), within(last.span, 1.0 - tail)];
        let fit = |stretching: f64| {
            let levels = levels(span, compounds, stretching * rough);
            by_counts(&|cell| levels[cell.stair])
        };
        let stretching = peak(0.7, 3.0, fit);
        let penalty =
            track.rules.penalty * (DRIFT_PENALTY + END_PENALTY * (f64::from(head > 0.0) + f64::from(tail > 0.0)));
        (fit(stretching) - penalty, penalty, levels(span, compounds, stretching * rough))
    });
    let (worth, penalty, levels) = tried.max_by(|a, b| a.0.total_cmp(&b.0))?;

    let steps_penalty = track.rules.penalty * (run.len() - 1) as f64;
    if worth < by_counts(&|cell| cell.stepped_level) - DECISIVE_GAIN * steps_penalty {
        return None;
    }
    let exact = |cell: &StairInterval, level: f64| track.evidence.log_likelihood(&cell.part, level);
    let gain: f64 = cells.iter().map(|cell| exact(cell, levels[cell.stair]) - exact(cell, cell.stepped_level)).sum();
    (gain - penalty > -steps_penalty).then_some(Staircase { levels, ..ladder })
}
