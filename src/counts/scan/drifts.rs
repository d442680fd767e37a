//! Whether some steps the same way are better told as one steady move.

use std::ops::Range;

use super::steps::Steps;

/// The ramp and the steps are fitted to about so many cells.
const CELLS: usize = 36;
/// What each free parameter must gain, in squared standard errors.
const PENALTY: f64 = 4.0;

/// The blocks in which the ramp runs, if it fits better than steps at the inner `edges` do.
///
/// Both are fitted by least squares to the roots of the rates, whose variance does not depend on the level.
pub(super) fn ramp(steps: &Steps, edges: &[usize]) -> Option<Range<usize>> {
    let cuts = &edges[1..edges.len() - 1];
    let [first, last] = [cuts[0], cuts[cuts.len() - 1]];
    // Years at one level would leave too few cells for the move itself.
    let reach = (last - first).max((first - edges[0]).min(edges[edges.len() - 1] - last)) * 2;
    let [start, end] = [edges[0].max(first.saturating_sub(reach)), edges[edges.len() - 1].min(last + reach)];
    let cell = (end - start).div_ceil(CELLS);
    let sides: Vec<usize> = [start].into_iter().chain(cuts.iter().copied()).chain([end]).collect();
    let split = |side: &[usize]| {
        let (from, length) = (side[0], side[1] - side[0]);
        let parts = (length / cell).max(1);
        (0..parts).map(move |part| from + part * length / parts)
    };
    let knots: Vec<usize> = sides.windows(2).flat_map(split).chain([end]).collect();
    // The middle, the weight and the root of the rate of each cell.
    let cell_of = |ends: &[usize]| {
        let sum = steps.sum(ends[0]..ends[1]);
        [(ends[0] + ends[1]) as f64 / 2.0, sum.base, ((sum.amount + 0.25) / sum.base.max(1e-300)).sqrt()]
    };
    let cells: Vec<[f64; 3]> = knots.windows(2).map(cell_of).filter(|cell| cell[1] > 0.0).collect();
    let within = |side: &[usize]| {
        let inside = cells.iter().filter(|cell| (side[0] as f64..side[1] as f64).contains(&cell[0]));
        squares(inside.map(|cell| [0.0, cell[1], cell[2]]))
    };
    let of_steps: f64 = sides.windows(2).map(within).sum();
    let of_ramp = |[from, to]: [usize; 2]| {
        squares(cells.iter().map(|cell| [cell[0].clamp(from as f64, to as f64), cell[1], cell[2]]))
    };
    let ramps = knots.iter().flat_map(|&from| knots.iter().map(move |&to| [from, to]));
    let ramps = ramps.filter(|&[from, to]| from <= first && last <= to && to - from >= 2 * steps.shortest);
    let ramps: Vec<([usize; 2], f64)> = ramps.map(|ends| (ends, of_ramp(ends))).collect();
    let least = ramps.iter().map(|ramp| ramp.1).fold(of_steps, f64::min);
    let variance = (least / (cells.len() as f64 - 4.0).max(1.0)).max(0.25);
    let cost = |&([from, to], squares): &([usize; 2], f64)| {
        let knots = f64::from(from != 0) + f64::from(to != steps.series.counts.len());
        squares / variance + PENALTY * (2.0 + knots)
    };
    let best = ramps.iter().min_by(|a, b| cost(a).total_cmp(&cost(b)))?;
    (cost(best) < of_steps / variance + PENALTY * (2 * cuts.len() + 1) as f64).then(|| best.0[0]..best.0[1])
}

/// What a weighted line through points of x, weight and y leaves.
fn squares(points: impl Iterator<Item = [f64; 3]>) -> f64 {
    let (mut weights, mut means, [mut xx, mut xy, mut yy]) = (0.0, [0.0; 2], [0.0; 3]);
    for [x, weight, y] in points {
        weights += weight;
        let [dx, dy] = [x - means[0], y - means[1]];
        means = [means[0] + dx * weight / weights, means[1] + dy * weight / weights];
        xx += weight * dx * (x - means[0]);
        xy += weight * dx * (y - means[1]);
        yy += weight * dy * (y - means[1]);
    }
    if xx > 1e-9 * weights { yy - xy * xy / xx } else { yy }
}
