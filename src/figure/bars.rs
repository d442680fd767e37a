//! Amounts by name, as bars.

use super::{Axis, Cell, Figure, Ink, Mark, Scale};
use crate::text;

/// A bar from zero for each name, the first at the top.
pub(crate) fn bars(title: &str, unit: &str, rows: impl IntoIterator<Item = (String, f64, Ink)>) -> Figure {
    let (mut names, mut cells) = (Vec::new(), Vec::new());
    for (name, amount, ink) in rows {
        let y = [-0.35, 0.35].map(|side| names.len() as f64 + side);
        cells.push(Cell { x: [amount.min(0.0), amount.max(0.0)], y, paint: ink.faded(0.7) });
        names.push(text::shortened(&name, 40));
    }
    let mut figure = Figure::new(title, Axis::number(unit), Axis::new("", Scale::Categories(names)));
    figure.add(Mark::Cells(cells));
    figure.add(Mark::vertical_rule(0.0, Ink::Muted, ""));
    figure
}
