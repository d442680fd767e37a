//! The times at which a search tries steps, before each is moved to where it fits best.

use crate::events::Tensor;

/// Of the longest silences, so many get an edge at each end.
const SILENCES_PER_CELL: f64 = 0.05;

/// About `cells` cells: half of equal length and half of equal count, so that neither a quiet nor a
/// busy stretch is missed. The first edge is the first event, and the last lies just after the last.
pub(super) fn edges(events: &Tensor, cells: usize, more: &[f64]) -> Vec<f64> {
    let times = events.times();
    let half = (cells / 2).min(times.len() / 4).max(2);
    let mut edges = more.to_vec();
    edges.extend((1..half).map(|cell| events.start() + events.span() * cell as f64 / half as f64));
    edges.extend((1..half).map(|cell| times[cell * times.len() / half]));
    let stretches = times.len().div_ceil((SILENCES_PER_CELL * cells as f64) as usize);
    for stretch in times.chunks(stretches).zip(times[1..].chunks(stretches)) {
        let longest = stretch.0.iter().zip(stretch.1).max_by(|a, b| (a.1 - a.0).total_cmp(&(b.1 - b.0)));
        edges.extend(longest.into_iter().flat_map(|(last, next)| [last.next_up(), *next]));
    }
    edges.iter_mut().for_each(|edge| *edge = on_the_clock(*edge, events.scale.resolution));
    edges.retain(|&edge| events.start() < edge && edge < events.end());
    edges.extend([events.start(), events.end().next_up()]);
    edges.sort_by(f64::total_cmp);
    edges.dedup();
    edges
}

/// The nearest tick of the clock. The order of the events within one means nothing.
pub(super) fn on_the_clock(time: f64, resolution: f64) -> f64 {
    if resolution > 0.0 { (time / resolution).round() * resolution } else { time }
}
