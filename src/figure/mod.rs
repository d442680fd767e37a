//! Each plot as plain data.
//!
//! A [`Figure`] is laid out once, into the [`Shape`]s of a [`Frame`]. The window paints those
//! shapes, [`Figure::svg`] writes them, and a PNG is that SVG rasterised.

pub(crate) mod bars;
pub(crate) mod changes;
pub(crate) mod colouring;
mod frame;
mod labels;
mod palette;
pub(crate) mod questions;
mod scene;
mod scripts;
mod svg;
mod ticks;
mod training;

use std::sync::Arc;

pub use changes::{effects, flag, flagged};
pub use frame::{Bounds, Frame};
pub use palette::{Colour, Ink, Paint, Palette};
pub use questions::{
    check, comparison, counts_by_entry, counts_by_time, decay, places_by_entry, places_by_time, qq_plot, range,
};
pub use scene::{Anchor, Disc, Shape};
pub(crate) use svg::escape;
pub use svg::pixels;
pub(crate) use training::{bic, elbo, held_out};

use crate::events::Clock;

/// The typeface whose measures the layout goes by.
pub const REGULAR_FONT: &[u8] = include_bytes!("../../assets/Inter-Regular.otf");
/// The same for titles and headings.
pub const BOLD_FONT: &[u8] = include_bytes!("../../assets/Inter-SemiBold.otf");

/// `[x, y]` in the units of the axes.
pub type Point = [f64; 2];

/// A plot. Its marks are drawn in order, and what is not finite in them is left out.
#[derive(Debug, Clone, Default)]
pub struct Figure {
    /// Drawn in exports. In the window it is the plot's accessible name.
    pub title: String,
    /// Across.
    pub x: Axis,
    /// Up.
    pub y: Axis,
    /// Whether a unit is as long on both axes.
    pub equal_aspect: bool,
    /// What is drawn.
    pub marks: Vec<Mark>,
    /// The name of each colour.
    pub legend: Vec<(String, Paint)>,
}

/// One axis of a [`Figure`].
#[derive(Debug, Clone, Default)]
pub struct Axis {
    /// What it measures. It may be empty.
    pub label: String,
    /// How its ticks are chosen and named.
    pub scale: Scale,
    /// Fitted to the marks if `None`.
    pub range: Option<[f64; 2]>,
}

/// What the values of an [`Axis`] are.
#[derive(Debug, Clone, Default)]
#[non_exhaustive]
pub enum Scale {
    /// Any numbers.
    #[default]
    Number,
    /// Whole numbers.
    Integer,
    /// Shares, where 1 is written 100%.
    Percent,
    /// A log's recorded times.
    Time(Clock),
    /// Ticks of one's own, as for logarithms.
    Ticks(Vec<(f64, String)>),
    /// The name at index `i` covers `i ± 0.5`. On the y axis the first is at the top.
    Categories(Vec<String>),
    /// No ticks.
    Hidden,
}

/// Something that a [`Figure`] draws.
#[derive(Debug, Clone)]
#[allow(missing_docs, reason = "each variant tells its fields")]
#[non_exhaustive]
pub enum Mark {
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
    /// Names that lie on groups of the dots before them.
    Regions(Vec<Region>),
    /// A round distance in the lower left corner, for a map whose units are equally long on both axes.
    ScaleBar { kilometres_per_unit: f64 },
    /// Bends to its right, so that an arrow back does not hide it. Stops `gap` points short of `to`.
    Arrow { from: Point, to: Point, paint: Paint, width: f32, gap: f32 },
    /// `centre + axes[0] cos θ + axes[1] sin θ`
    Ellipse { centre: Point, axes: [Point; 2], paint: Paint },
    /// An outline of a fixed size, to point at a dot.
    Ring { at: Point, radius: f32, paint: Paint },
}

/// One of [`Mark::Dots`].
#[derive(Debug, Clone, Copy)]
pub struct Dot {
    /// Its centre.
    pub at: Point,
    /// In points.
    pub radius: f32,
    /// Its colour.
    pub paint: Paint,
}

/// A rectangle in the units of the axes.
#[derive(Debug, Clone, Copy)]
pub struct Cell {
    /// From and to, across.
    pub x: [f64; 2],
    /// From and to, up.
    pub y: [f64; 2],
    /// Its colour.
    pub paint: Paint,
}

/// A name beside a dot.
#[derive(Debug, Clone)]
pub struct Label {
    /// What it names.
    pub at: Point,
    /// One line.
    pub text: String,
    /// Its colour.
    pub paint: Paint,
    /// The radius, in points, of the dot beside which it stands. With 0 it is centred on `at`.
    pub clearance: f32,
    /// If it is given, the label covers no dot of another ink.
    pub own: Option<Ink>,
}

/// The name of a group of dots. It lies as near their middle as it can without covering a dot of another ink.
#[derive(Debug, Clone)]
pub struct Region {
    /// One line, or a few.
    pub text: String,
    /// The colour of the text.
    pub paint: Paint,
    /// That of the dots.
    pub own: Ink,
    /// Where they lie.
    pub members: Vec<Point>,
}

impl Figure {
    /// With no marks yet.
    pub fn new(title: impl Into<String>, x: Axis, y: Axis) -> Self {
        Self { title: title.into(), x, y, ..Self::default() }
    }

    /// Draws a mark over the earlier ones.
    pub fn add(&mut self, mark: Mark) {
        self.marks.push(mark);
    }

    /// Runs the y axis from zero, or below it, to the highest line or band within the range of x.
    pub(crate) fn fit_height(&mut self) {
        let [start, end] = self.x.range.unwrap_or([f64::MIN, f64::MAX]);
        let mut ends = [0.0_f64; 2];
        let mut reach = |from: f64, to: f64, value: f64| {
            if to >= start && from <= end {
                ends = [ends[0].min(value), ends[1].max(value)]
            }
        };
        for mark in &self.marks {
            match mark {
                Mark::Line { points, .. } => {
                    points.windows(2).for_each(|pair| reach(pair[0][0], pair[1][0], pair[0][1]))
                }
                Mark::Band { points, .. } => {
                    points.windows(2).for_each(|pair| reach(pair[0][0], pair[1][0], pair[0][2]))
                }
                _ => {}
            }
        }
        self.y.range = Some(ends.map(|end| 1.12 * end));
    }

    /// Adds a line to the legend.
    pub fn key(&mut self, name: impl Into<String>, paint: impl Into<Paint>) {
        self.legend.push((name.into(), paint.into()));
    }
}

impl Axis {
    /// One that is fitted to the marks.
    pub fn new(label: impl Into<String>, scale: Scale) -> Self {
        Self { label: label.into(), scale, range: None }
    }

    /// One of plain numbers.
    pub fn number(label: impl Into<String>) -> Self {
        Self::new(label, Scale::Number)
    }

    /// One of a log's times, in [seconds](crate::Time::seconds).
    pub fn time(clock: Clock) -> Self {
        Self::new("", Scale::Time(clock))
    }

    /// One with no ticks.
    pub fn hidden() -> Self {
        Self::new("", Scale::Hidden)
    }

    /// The same with a fixed range.
    pub fn over(self, range: [f64; 2]) -> Self {
        Self { range: Some(range), ..self }
    }
}

impl Mark {
    /// A solid line.
    pub fn line(points: Vec<Point>, paint: impl Into<Paint>) -> Self {
        Self::Line { points, paint: paint.into(), width: 1.5, dashed: false }
    }

    /// Dots of one size and colour.
    pub fn dots(points: impl IntoIterator<Item = Point>, radius: f32, paint: impl Into<Paint>) -> Self {
        let paint = paint.into();
        Self::Dots(points.into_iter().map(|at| Dot { at, radius, paint }).collect())
    }

    /// A [`Mark::Rule`] at a value of y.
    pub fn horizontal_rule(y: f64, paint: impl Into<Paint>, label: impl Into<String>) -> Self {
        Self::Rule { axis: 1, at: y, paint: paint.into(), label: label.into() }
    }

    /// A [`Mark::Rule`] at a value of x.
    pub fn vertical_rule(x: f64, paint: impl Into<Paint>, label: impl Into<String>) -> Self {
        Self::Rule { axis: 0, at: x, paint: paint.into(), label: label.into() }
    }
}
