//! Each plot as plain data.
//!
//! A [`Figure`] is laid out once, into the [`Shape`]s of a [`Frame`]. The window paints those
//! shapes, [`Figure::svg`] writes them, and a PNG is that SVG rasterised.

pub(crate) mod bars;
pub(crate) mod changes;
pub(crate) mod colouring;
mod frame;
mod labels;
mod map;
mod palette;
mod profile;
pub(crate) mod questions;
mod scene;
mod scripts;
mod svg;
mod ticks;
mod timeline;
mod training;

use std::sync::Arc;

pub(crate) use colouring::Colouring;
pub(crate) use frame::{Bounds, Frame};
pub(crate) use map::{MapLook, dot_radius, map};
pub(crate) use palette::{Colour, Ink, Paint, Palette};
pub(crate) use profile::{WeekOf, hours, meetings, trend, week};
pub(crate) use scene::{Anchor, Disc, Shape};
pub(crate) use svg::{escape, rasterise};
pub(crate) use timeline::{compare_with, fit_height, overview, timeline, whole_timeline};
pub(crate) use training::{bic, elbo, held_out};

use crate::events::Clock;

pub(crate) const REGULAR_FONT: &[u8] = include_bytes!("../../assets/Inter-Regular.otf");
pub(crate) const BOLD_FONT: &[u8] = include_bytes!("../../assets/Inter-SemiBold.otf");

/// `[x, y]` in the units of the axes.
pub(crate) type Point = [f64; 2];

/// A plot. Its marks are drawn in order, and what is not finite in them is left out.
#[derive(Debug, Clone, Default)]
pub(crate) struct Figure {
    /// Drawn in exports. In the window it is the plot's accessible name.
    pub title: String,
    pub x: Axis,
    pub y: Axis,
    /// Whether a unit is as long on both axes.
    pub equal_aspect: bool,
    pub marks: Vec<Mark>,
    pub legend: Vec<(String, Paint)>,
}

#[derive(Debug, Clone, Default)]
pub(crate) struct Axis {
    pub label: String,
    pub scale: Scale,
    /// Fitted to the marks if `None`.
    pub range: Option<[f64; 2]>,
}

#[derive(Debug, Clone, Default)]
pub(crate) enum Scale {
    #[default]
    Number,
    /// Whole numbers.
    Integer,
    /// Numbers that are written multiplied by a factor, as for another unit.
    Multiplied(f64),
    /// Shares, where 1 is written 100%.
    Percent,
    /// A log's recorded times.
    Time(Clock),
    /// Ticks of one's own, as for logarithms.
    Ticks(Vec<(f64, String)>),
    /// The name at index `i` covers `i ± 0.5`. On the y axis the first is at the top.
    Categories(Vec<String>),
    Hidden,
}

#[derive(Debug, Clone)]
pub(crate) enum Mark {
    /// Broken at points that are not finite.
    Line { points: Vec<Point>, paint: Paint, width: f32, dashed: bool },
    /// The area between two curves, as `[x, low, high]` by rising `x`.
    Band { points: Vec<[f64; 3]>, paint: Paint },
    /// The first are on top. Those that would be buried under others are not drawn.
    Dots(Arc<[Dot]>),
    /// Bars and the cells of heat maps.
    Cells(Vec<Cell>),
    /// Cells that meet without a gap.
    Strips(Vec<Cell>),
    /// A numbered flag on a pole at the start of a stretch of x, with a bar along it.
    Flag { x: [f64; 2], ink: Ink, label: String },
    /// A stretch of x, over the whole height.
    Span { x: [f64; 2], paint: Paint, label: String },
    /// A stretch of x about which nothing is known.
    Hatched { x: [f64; 2], label: String },
    /// A dashed line across the plot, at a value of x (`axis` 0) or y (1).
    Rule { axis: usize, at: f64, paint: Paint, label: String },
    /// Ticks along the bottom.
    Rug { x: Vec<f64>, paint: Paint },
    /// Placed in order. One that would overlap another is left out.
    Labels(Vec<Label>),
    /// Bends to its right, so that an arrow back does not hide it. Stops `gap` points short of `to`.
    Arrow { from: Point, to: Point, paint: Paint, width: f32, gap: f32 },
    /// `centre + axes[0] cos θ + axes[1] sin θ`
    Ellipse { centre: Point, axes: [Point; 2], paint: Paint },
    /// An outline of a fixed size, to point at a dot.
    Ring { at: Point, radius: f32, paint: Paint },
}

#[derive(Debug, Clone, Copy)]
pub(crate) struct Dot {
    pub at: Point,
    /// In points.
    pub radius: f32,
    pub paint: Paint,
}

#[derive(Debug, Clone, Copy)]
pub(crate) struct Cell {
    pub x: [f64; 2],
    pub y: [f64; 2],
    pub paint: Paint,
}

#[derive(Debug, Clone)]
pub(crate) struct Label {
    pub at: Point,
    pub text: String,
    pub paint: Paint,
    /// The radius, in points, of the dot beside which it stands. With 0 it is centred on `at`.
    pub clearance: f32,
}

impl Figure {
    pub fn new(title: impl Into<String>, x: Axis, y: Axis) -> Self {
        Self { title: title.into(), x, y, ..Self::default() }
    }

    pub fn add(&mut self, mark: Mark) {
        self.marks.push(mark);
    }

    /// Adds a line to the legend.
    pub fn key(&mut self, name: impl Into<String>, paint: impl Into<Paint>) {
        self.legend.push((name.into(), paint.into()));
    }
}

impl Axis {
    pub fn new(label: impl Into<String>, scale: Scale) -> Self {
        Self { label: label.into(), scale, range: None }
    }

    pub fn number(label: impl Into<String>) -> Self {
        Self::new(label, Scale::Number)
    }

    pub fn time(clock: Clock) -> Self {
        Self::new("", Scale::Time(clock))
    }

    pub fn hidden() -> Self {
        Self::new("", Scale::Hidden)
    }

    pub fn over(self, range: [f64; 2]) -> Self {
        Self { range: Some(range), ..self }
    }
}

impl Mark {
    pub fn line(points: Vec<Point>, paint: impl Into<Paint>) -> Self {
        Self::Line { points, paint: paint.into(), width: 1.5, dashed: false }
    }

    pub fn dots(points: impl IntoIterator<Item = Point>, radius: f32, paint: impl Into<Paint>) -> Self {
        let paint = paint.into();
        Self::Dots(points.into_iter().map(|at| Dot { at, radius, paint }).collect())
    }

    pub fn horizontal_rule(y: f64, paint: impl Into<Paint>, label: impl Into<String>) -> Self {
        Self::Rule { axis: 1, at: y, paint: paint.into(), label: label.into() }
    }

    pub fn vertical_rule(x: f64, paint: impl Into<Paint>, label: impl Into<String>) -> Self {
        Self::Rule { axis: 0, at: x, paint: paint.into(), label: label.into() }
    }
}

impl Cell {
    /// The cell of a heat map with two [`Scale::Categories`] axes.
    pub fn at(column: usize, row: usize, paint: impl Into<Paint>) -> Self {
        let around = |i: usize| [i as f64 - 0.5, i as f64 + 0.5];
        Self { x: around(column), y: around(row), paint: paint.into() }
    }
}
