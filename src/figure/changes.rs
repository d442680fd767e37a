//! Changes: the strip chart of levels, their flags on a timeline, and the effects of the calendar.

use super::{Axis, Cell, Figure, Ink, Mark, Scale};
use crate::analysis::timeline::whole_period;
use crate::counts::{Change, ChangeKind, Changes, Effect, Strip};
use crate::events::EventLog;
use crate::text;

/// A level of this many times the usual, or one over it, has the full colour.
const FULL_COLOUR: f64 = 3.0;
/// A level under this part of its row's mean counts as silence, which is never the usual.
const SILENT: f64 = 0.05;
/// A shorter piece is widened to this part of the period, so that it can be seen.
const NARROWEST: f64 = 1.0 / 250.0;
const MOST_FLAGS: usize = 8;
/// A first level that lasts for this part of a row is its usual one.
const SETTLED: f64 = 0.05;

/// The first level of a row, so that a rise is warm after it came. If that is brief, the level that the row is
/// at or under for half of the time in which it has events.
fn usual_level(strip: &Strip) -> f64 {
    let mut pieces: Vec<[f64; 2]> = strip.pieces.iter().map(|&([from, to], level)| [level, to - from]).collect();
    let length = |pieces: &[[f64; 2]]| pieces.iter().map(|piece| piece[1]).sum::<f64>();
    let mean = pieces.iter().map(|[level, length]| level * length).sum::<f64>() / length(&pieces);
    pieces.retain(|piece| piece[0] > SILENT * mean);
    if let Some(&[level, _]) = pieces.first().filter(|first| first[1] >= SETTLED * length(&pieces)) {
        return level;
    }
    pieces.sort_by(|a, b| a[0].total_cmp(&b[0]));
    let mut left = length(&pieces) / 2.0;
    let middle = pieces.iter().find(|piece| {
        left -= piece[1];
        left <= 0.0
    });
    middle.map_or(1.0, |piece| piece[0])
}

fn strip_name(log: &EventLog, strip: &Strip) -> String {
    strip.label.as_ref().map_or("The whole log".into(), |label| {
        let name = text::shortened(&label.label, 28);
        let has_two_roles = log.mode_named(&label.mode).is_ok_and(|mode| log.twin_mode(mode).is_some());
        if has_two_roles { format!("{name} as {}", label.mode) } else { name }
    })
}

/// Entities against time, coloured by their level.
pub(crate) fn strip_chart(log: &EventLog, strips: &[Strip]) -> Figure {
    let period = whole_period(log);
    let names = strips.iter().map(|strip| strip_name(log, strip)).collect();
    let mut figure =
        Figure::new("Levels over time", Axis::time(log.clock).over(period), Axis::new("", Scale::Categories(names)));
    let colour = |ratio: f64| Ink::Contrast((ratio.ln() / FULL_COLOUR.ln()).clamp(-1.0, 1.0) as f32);
    let mut cells = Vec::new();
    for (row, strip) in strips.iter().enumerate() {
        let usual = usual_level(strip);

        let y = [-0.45, 0.45].map(|side| row as f64 + side);
        cells.extend(strip.pieces.iter().map(|&(x, level)| Cell { x, y, paint: colour(level / usual).into() }));
    }
    // The short ones lie on top.
    cells.sort_by(|a, b| (b.x[1] - b.x[0]).total_cmp(&(a.x[1] - a.x[0])));
    for cell in &mut cells {
        let missing = (NARROWEST * (period[1] - period[0]) - (cell.x[1] - cell.x[0])).max(0.0);
        cell.x = [cell.x[0] - missing / 2.0, cell.x[1] + missing / 2.0];
    }
    figure.add(Mark::Strips(cells));
    figure.marks.extend(log.context.unobserved.iter().map(|&x| Mark::Hatched { x, label: "not observed".into() }));
    for (name, ratio) in [("a third or less", 1.0 / FULL_COLOUR), ("usual", 1.0), ("3× or more", FULL_COLOUR)] {
        figure.key(name, colour(ratio));
    }
    figure
}

/// The weightiest changes that are wanted and touch a range, each with its place in the list.
pub fn flagged(changes: &Changes, is_wanted: impl Fn(usize) -> bool, range: [f64; 2]) -> Vec<(usize, &Change)> {
    let is_shown = |&(place, change): &(usize, &Change)| {
        let [start, end] = change.span();
        // A drift would put a bar over most of the plot, and says nothing of any one time.
        change.kind != ChangeKind::Drift && start <= range[1] && end >= range[0] && is_wanted(place)
    };
    changes.changes.iter().enumerate().filter(is_shown).take(MOST_FLAGS).collect()
}

/// A change's mark on a timeline, with its number in the list.
pub fn flag(&(place, change): &(usize, &Change)) -> Mark {
    Mark::Flag { x: change.span(), ink: Ink::Muted, label: (place + 1).to_string() }
}

fn effect_ink(effect: &Effect) -> Ink {
    if (effect.low..=effect.high).contains(&1.0) { Ink::Muted } else { Ink::Text }
}

/// Each effect's ratio with its range, on a scale of logarithms.
pub fn effects(effects: &[Effect]) -> Figure {
    const WIDEST: f64 = 16.0;
    let place = |ratio: f64| ratio.clamp(1.0 / WIDEST, WIDEST).ln();
    let ends = effects.iter().flat_map(|effect| [effect.low, effect.high]).map(place);
    let [low, high] = ends.fold([-0.1, 0.1], |[low, high]: [f64; 2], end| [low.min(end), high.max(end)]);
    let ratios: &[f64] = match high - low {
        ..0.6 => &[0.6, 0.7, 0.8, 0.9, 1.0, 1.1, 1.2, 1.3, 1.5],
        ..1.6 => &[0.25, 0.35, 0.5, 0.75, 1.0, 1.5, 2.0, 3.0, 4.0],
        _ => &[0.1, 0.25, 0.5, 1.0, 2.0, 4.0, 10.0],
    };
    let ticks = ratios.iter().map(|ratio| (ratio.ln(), format!("{ratio}×"))).collect();
    let margin = 0.08 * (high - low);
    let x = Axis::new("times the usual rate, with its 90% range", Scale::Ticks(ticks));
    let names = effects.iter().map(|effect| text::shortened(&effect.name, 32)).collect();
    let mut figure = Figure::new(
        "Effects on the rate",
        x.over([low - margin, high + margin]),
        Axis::new("", Scale::Categories(names)),
    );
    figure.add(Mark::vertical_rule(0.0, Ink::Muted, ""));
    for (row, effect) in effects.iter().enumerate() {
        let at = |ratio: f64| [place(ratio), row as f64];
        figure.add(Mark::line(vec![at(effect.low), at(effect.high)], effect_ink(effect)));
        figure.add(Mark::dots([at(effect.ratio)], 4.0, effect_ink(effect)));
    }
    figure
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn neither_a_long_silence_nor_a_burst_is_the_usual_level() {
        let pieces = vec![([0.0, 20.0], 4.0), ([20.0, 20.1], 200.0), ([20.1, 100.0], 0.001)];
        assert_eq!(usual_level(&Strip { label: None, pieces }), 4.0);
    }
}
