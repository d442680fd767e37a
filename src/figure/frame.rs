//! Where a figure's plotting area lies, what it shows, and the axes and legend around it.

use super::labels::{self, LINE_HEIGHT, Room};
use super::scene::{Anchor, Shape};
use super::ticks::{Tick, ticks};
use super::{Axis, Figure, Ink, Mark, Palette, Point, Scale};

/// The values at the left and right, then those at the bottom and top.
pub type Bounds = [[f64; 2]; 2];

const KEY_WIDTH: f32 = 24.0;
/// How far a tick's name may reach into the margin around a figure.
const OVERHANG: f32 = 12.0;
const LONGEST_KEY: f32 = 220.0;

/// The map from a figure's units to the page.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Frame {
    /// Left, top, right and bottom of the whole figure.
    pub outer: [f32; 4],
    /// The same of the plotting area.
    pub area: [f32; 4],
    /// What the area shows.
    pub bounds: Bounds,
}

impl Frame {
    /// The room under the area for the ticks of an x axis.
    pub const TICKS_HEIGHT: f32 = 18.0;

    /// Where a point lies on the page.
    #[inline]
    pub fn place(&self, [x, y]: Point) -> [f32; 2] {
        let [left, top, right, bottom] = self.area;
        let [across, up] = self.bounds;
        // Far enough to be off any page, and near enough for a renderer's arithmetic.
        let share = |value: f64, [low, high]: [f64; 2]| ((value - low) / (high - low)).clamp(-1e3, 1e3) as f32;
        [left + share(x, across) * (right - left), bottom - share(y, up) * (bottom - top)]
    }

    /// The point at a place on the page.
    pub fn value(&self, [x, y]: [f32; 2]) -> Point {
        let [left, top, right, bottom] = self.area;
        let [across, up] = self.bounds;
        let value = |share: f32, [low, high]: [f64; 2]| low + f64::from(share) * (high - low);
        [value((x - left) / (right - left), across), value((bottom - y) / (bottom - top), up)]
    }

    /// The width and height of the area.
    pub fn size(&self) -> [f32; 2] {
        [self.area[2] - self.area[0], self.area[3] - self.area[1]]
    }

    /// Whether a place on the page is in the area, or within a margin of it.
    #[inline]
    pub fn shows(&self, [x, y]: [f32; 2], margin: f32) -> bool {
        let [left, top, right, bottom] = self.area;
        x >= left - margin && x <= right + margin && y >= top - margin && y <= bottom + margin
    }
}

impl Mark {
    /// Visits the points that the axes should hold. A NaN stands for any value.
    fn reach(&self, mut visit: impl FnMut(Point)) {
        match self {
            Mark::Line { points, .. } => points.iter().copied().for_each(visit),
            Mark::Band { points, .. } => {
                points.iter().flat_map(|&[x, low, high]| [[x, low], [x, high]]).for_each(visit)
            }
            Mark::Dots(dots) => dots.iter().for_each(|dot| visit(dot.at)),
            Mark::Cells(cells) | Mark::Strips(cells) => {
                cells.iter().flat_map(|c| [[c.x[0], c.y[0]], [c.x[1], c.y[1]]]).for_each(visit)
            }
            Mark::Rule { axis: 0, at, .. } => visit([*at, f64::NAN]),
            Mark::Rule { at, .. } => visit([f64::NAN, *at]),
            Mark::Rug { x, .. } => x.iter().for_each(|&x| visit([x, f64::NAN])),
            Mark::Arrow { from, to, .. } => [*from, *to].into_iter().for_each(visit),
            Mark::Span { .. }
            | Mark::Flag { .. }
            | Mark::Hatched { .. }
            | Mark::Labels(_)
            | Mark::Regions(_)
            | Mark::ScaleBar { .. }
            | Mark::Ellipse { .. }
            | Mark::Ring { .. } => {}
        }
    }
}

impl Figure {
    fn range(&self, index: usize) -> [f64; 2] {
        let axis: &Axis = [&self.x, &self.y][index];
        let [low, high] = match (axis.range, &axis.scale) {
            (Some(range), _) => range,
            (None, Scale::Categories(names)) if index == 0 => [-0.5, names.len() as f64 - 0.5],
            (None, Scale::Categories(names)) => [names.len() as f64 - 0.5, -0.5],
            (None, scale) => {
                let mut low = f64::INFINITY;
                let mut high = f64::NEG_INFINITY;
                for mark in &self.marks {
                    mark.reach(|point| {
                        if point[index].is_finite() {
                            low = low.min(point[index]);
                            high = high.max(point[index]);
                        }
                    });
                }
                let margin = if matches!(scale, Scale::Time(_)) { 0.0 } else { 0.06 * (high - low) };
                [if low == 0.0 { low } else { low - margin }, high + margin]
            }
        };
        match high - low {
            length if !length.is_finite() => [0.0, 1.0],
            0.0 if low == 0.0 => [0.0, 1.0],
            0.0 => [low - low.abs() * 0.05, high + high.abs() * 0.05],
            _ => [low, high],
        }
    }

    /// Lays the figure out in a rectangle.
    pub fn frame(&self, outer: [f32; 4]) -> Frame {
        let [left, top, right, bottom] = outer;
        let bounds = [self.range(0), self.range(1)];
        let header = self.keys(outer).last().map(|at| at[1] - top + LINE_HEIGHT);
        let header = header.unwrap_or(if self.y.label.is_empty() { 0.0 } else { LINE_HEIGHT * 1.5 });
        let has_ticks = |axis: &Axis| !matches!(axis.scale, Scale::Hidden);
        let footer =
            Frame::TICKS_HEIGHT * f32::from(has_ticks(&self.x)) + LINE_HEIGHT * f32::from(!self.x.label.is_empty());
        let top = top + header.max(6.0 * f32::from(has_ticks(&self.y)));
        let mut frame = Frame { outer, area: [left, top, right, (bottom - footer).max(top + 1.0)], bounds };
        if has_ticks(&self.y) {
            let widest = self.ticks(&frame, 1).iter().map(|tick| labels::width(&tick.1)).fold(28.0, f32::max);
            frame.area[0] += (widest + 8.0).min((right - left) * 0.42);
        }
        frame.area[2] = right.max(frame.area[0] + 1.0);
        if self.equal_aspect {
            let size = frame.size().map(f64::from);
            let unit = ((bounds[0][1] - bounds[0][0]) / size[0]).max((bounds[1][1] - bounds[1][0]) / size[1]);
            let widened =
                |i: usize| [-0.5, 0.5].map(|side| bounds[i][0].midpoint(bounds[i][1]) + side * unit * size[i]);
            frame.bounds = [widened(0), widened(1)];
        }
        frame
    }

    fn ticks(&self, frame: &Frame, index: usize) -> Vec<Tick> {
        let scale = &[&self.x, &self.y][index].scale;
        let spacing = match (index, scale) {
            (0, Scale::Time(_)) => 76.0,
            (0, Scale::Integer) => 28.0,
            (0, _) => 52.0,
            _ => 22.0 + frame.size()[1] / 20.0,
        };
        ticks(scale, frame.bounds[index], f64::from(frame.size()[index] / spacing))
    }

    /// Where each line of the legend starts. They flow on from the y axis's label.
    fn keys(&self, [left, top, right, _]: [f32; 4]) -> Vec<[f32; 2]> {
        let indent = if self.y.label.is_empty() { 0.0 } else { labels::width(&self.y.label) + 16.0 };
        let mut next = [left + indent, top + LINE_HEIGHT / 2.0];
        let place = |(name, _): &(String, _)| {
            let width = labels::width(name).min(LONGEST_KEY) + KEY_WIDTH;
            if next[0] > left && next[0] + width - 10.0 > right {
                next = [left, next[1] + LINE_HEIGHT + 2.0];
            }
            let at = next;
            next[0] += width;
            at
        };
        self.legend.iter().map(place).collect()
    }

    /// An axis's ticks, with their names cut to fit. A name for which there is no room is left empty.
    pub fn named_ticks(&self, frame: &Frame, axis: usize) -> Vec<Tick> {
        let outer = frame.outer;
        let mut ticks = self.ticks(frame, axis);
        if axis == 0 {
            let mut room = Room::new([outer[0] - OVERHANG, f32::MIN, outer[2] + OVERHANG, f32::MAX]);
            let column = frame.size()[0] / ticks.len() as f32 - 7.0;
            for (at, name) in &mut ticks {
                if matches!(self.x.scale, Scale::Categories(_)) {
                    *name = labels::fitted(name, column.max(32.0));
                }
                if room.take(labels::width(name), [[frame.place([*at, 0.0])[0], 0.0]]).is_none() {
                    name.clear();
                }
            }
            return ticks;
        }
        let mut last = f32::INFINITY;
        for (at, name) in &mut ticks {
            let y = frame.place([0.0, *at])[1];
            if (y - last).abs() >= labels::TEXT_SIZE - 0.5 {
                *name = labels::fitted(name, frame.area[0] - outer[0] - 8.0);
                last = y;
            } else {
                name.clear();
            }
        }
        ticks
    }

    /// The grid and the ticks, for a renderer that has none of its own.
    pub fn axes(&self, frame: &Frame, palette: Palette) -> Vec<Shape> {
        let [left, _, right, bottom] = frame.area;
        let grid = |points: [[f32; 2]; 2]| Shape::line(points.into(), 1.0, palette.colour(Ink::Grid));
        let is_categories = |axis: &Axis| matches!(axis.scale, Scale::Categories(_));
        let mut shapes = Vec::new();
        for (at, name) in self.named_ticks(frame, 0) {
            let x = frame.place([at, 0.0])[0];
            shapes.extend((!is_categories(&self.x)).then(|| grid([[x, bottom], [x, bottom + 4.0]])));
            shapes.extend(quiet_text([x, bottom + 11.0], Anchor::Middle, name, palette));
        }
        for (at, name) in self.named_ticks(frame, 1) {
            let y = frame.place([0.0, at])[1];
            shapes.extend((!is_categories(&self.y)).then(|| grid([[left, y], [right, y]])));
            shapes.extend(quiet_text([left - 6.0, y], Anchor::End, name, palette));
        }
        if !matches!(self.x.scale, Scale::Hidden | Scale::Categories(_)) {
            shapes.push(grid([[left, bottom], [right, bottom]]));
        }
        shapes
    }

    /// The axes' labels and the legend, which lie outside the area so that they hide no data.
    pub fn captions(&self, frame: &Frame, palette: Palette) -> Vec<Shape> {
        let [left, top, right, _] = frame.area;
        let outer = frame.outer;
        let mut shapes = Vec::new();
        let ends = [[left.midpoint(right), outer[3] - LINE_HEIGHT / 2.0], [outer[0], outer[1] + LINE_HEIGHT / 2.0]];
        for ((axis, at), anchor) in [&self.x, &self.y].into_iter().zip(ends).zip([Anchor::Middle, Anchor::Start]) {
            shapes.extend(quiet_text(at, anchor, labels::fitted(&axis.label, outer[2] - outer[0]), palette));
        }
        for ((name, paint), [x, y]) in self.legend.iter().zip(self.keys(outer)).filter(|(_, at)| at[1] < top) {
            shapes.push(Shape::Rect { rect: [x, y - 4.0, x + 8.0, y + 4.0], colour: palette.colour(*paint) });
            shapes.extend(quiet_text([x + 12.0, y], Anchor::Start, labels::fitted(name, LONGEST_KEY), palette));
        }
        shapes
    }
}

fn quiet_text(at: [f32; 2], anchor: Anchor, text: String, palette: Palette) -> Option<Shape> {
    (!text.is_empty()).then(|| Shape::Text {
        at,
        anchor,
        text,
        colour: palette.colour(Ink::Muted),
        halo: None,
        is_heading: false,
    })
}
