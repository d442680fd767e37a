//! A figure's marks as shapes on the page.

use std::f64::consts::TAU;

use super::labels::{self, LINE_HEIGHT, Obstacles, Room};
use super::{Colour, Dot, Figure, Frame, Ink, Mark, Paint, Palette, Point, Region};

/// What a renderer has to be able to draw, in points from the top left.
#[derive(Debug, Clone)]
#[allow(missing_docs, reason = "each variant tells its fields")]
pub enum Shape {
    Line {
        points: Vec<[f32; 2]>,
        width: f32,
        colour: Colour,
        dashed: bool,
    },
    /// `[x, one y, the other y]`
    Band {
        points: Vec<[f32; 3]>,
        colour: Colour,
    },
    /// Convex.
    Polygon {
        points: Vec<[f32; 2]>,
        colour: Colour,
    },
    /// Left, top, right, bottom.
    Rect {
        rect: [f32; 4],
        colour: Colour,
    },
    Discs(Vec<Disc>),
    /// One line, whose middle is at the height of `at`.
    Text {
        at: [f32; 2],
        anchor: Anchor,
        text: String,
        colour: Colour,
        halo: Option<Colour>,
        /// Bold, and a little larger.
        is_heading: bool,
    },
}

/// A filled circle on the page.
#[derive(Debug, Clone, Copy)]
pub struct Disc {
    /// Its centre.
    pub at: [f32; 2],
    /// In points.
    pub radius: f32,
    /// Its colour.
    pub colour: Colour,
}

/// Which part of a text lies at its place.
#[derive(Debug, Clone, Copy)]
pub enum Anchor {
    /// Its left end.
    Start,
    /// Its middle.
    Middle,
    /// Its right end.
    End,
}

impl Shape {
    /// In points.
    pub const TEXT_SIZE: f32 = labels::TEXT_SIZE;
    /// The same for a heading.
    pub const HEADING_SIZE: f32 = 12.5;

    pub(super) fn line(points: Vec<[f32; 2]>, width: f32, colour: Colour) -> Self {
        Shape::Line { points, width, colour, dashed: false }
    }
}

impl Figure {
    /// The marks, to be clipped to the frame's area. Text comes last, so that nothing covers it.
    pub fn shapes(&self, frame: &Frame, palette: Palette) -> Vec<Shape> {
        let has_names = self.marks.iter().any(|mark| matches!(mark, Mark::Regions(regions) if !regions.is_empty()));
        let mut scene = Scene {
            frame,
            palette,
            obstacles: has_names.then(Obstacles::default),
            shapes: Vec::new(),
            texts: Vec::new(),
            room: Room::new(frame.area),
        };
        self.marks.iter().for_each(|mark| scene.draw(mark));
        scene.shapes.append(&mut scene.texts);
        scene.shapes
    }
}

struct Scene<'a> {
    frame: &'a Frame,
    palette: Palette,
    shapes: Vec<Shape>,
    texts: Vec<Shape>,
    room: Room,
    /// Kept only where names must stay off them.
    obstacles: Option<Obstacles>,
}

fn finite(values: &[f64]) -> bool {
    values.iter().all(|value| value.is_finite())
}

fn around(step: usize) -> (f64, f64) {
    (step as f64 * TAU / 48.0).sin_cos()
}

impl Scene<'_> {
    fn draw(&mut self, mark: &Mark) {
        let frame = self.frame;
        let palette = self.palette;
        let [left, top, right, bottom] = frame.area;
        let across = |x: f64| frame.place([x, 0.0])[0];
        match *mark {
            Mark::Line { ref points, paint, width, dashed } => {
                for run in points.split(|point| !finite(point)).filter(|run| run.len() > 1) {
                    let mut points: Vec<_> = run.iter().map(|&point| frame.place(point)).collect();
                    points.dedup();
                    self.shapes.push(Shape::Line { points, width, colour: palette.colour(paint), dashed });
                }
            }
            Mark::Band { ref points, paint } => {
                let place =
                    |&[x, low, high]: &[f64; 3]| [across(x), frame.place([x, low])[1], frame.place([x, high])[1]];
                for run in points.split(|point| !finite(point)).filter(|run| run.len() > 1) {
                    let points = run.iter().map(place).collect();
                    self.shapes.push(Shape::Band { points, colour: palette.colour(paint) });
                }
            }
            Mark::Dots(ref dots) => self.dots(dots),
            Mark::Flag { x, ink, ref label } if finite(&x) => self.flag(x.map(across), ink, label),
            Mark::Cells(ref cells) | Mark::Strips(ref cells) => {
                let has_gaps = matches!(mark, Mark::Cells(_));
                for cell in cells.iter().filter(|cell| finite(&cell.x) && finite(&cell.y)) {
                    let [a, b] = [0, 1].map(|end| frame.place([cell.x[end], cell.y[end]]));
                    let gap = |i: usize| if has_gaps && (a[i] - b[i]).abs() > 5.0 { 0.5 } else { 0.0 };
                    let low = |i: usize| a[i].min(b[i]) + gap(i);
                    let high = |i: usize| a[i].max(b[i]) - gap(i);
                    let rect = [low(0), low(1), high(0), high(1)];
                    self.shapes.push(Shape::Rect { rect, colour: palette.colour(cell.paint) });
                }
            }
            Mark::Span { x, paint, ref label } if finite(&x) => {
                let from = across(x[0]).max(left);
                let to = across(x[1]).max(across(x[0]) + 1.0).min(right);
                if from < to {
                    self.shapes.push(Shape::Rect { rect: [from, top, to, bottom], colour: palette.colour(paint) });
                    let half = labels::width(label) / 2.0 + 5.0;
                    self.caption(label, Ink::Muted.into(), &[[from + half, top + 9.0], [to - half, top + 9.0]]);
                }
            }
            Mark::Hatched { x, ref label } if finite(&x) => self.hatch(x.map(across), label),
            Mark::Rule { axis, at, paint, ref label } if at.is_finite() => {
                let [x, y] = frame.place([at, at]);
                let half = labels::width(label) / 2.0 + 4.0;
                let (points, places) = match axis {
                    0 => (vec![[x, top], [x, bottom]], [[x + half, top + 8.0], [x - half, top + 8.0]]),
                    _ => (vec![[left, y], [right, y]], [[right - half, y - 8.0], [right - half, y + 9.0]]),
                };
                self.shapes.push(Shape::Line { points, width: 1.0, colour: palette.colour(paint), dashed: true });
                self.caption(label, paint, &places);
            }
            Mark::Rug { ref x, paint } => {
                let colour = palette.colour(paint);
                let tick = |x: f32| Shape::Rect { rect: [x - 0.5, bottom - 10.0, x + 0.5, bottom], colour };
                self.shapes.extend(x.iter().map(|&x| across(x)).filter(|x| (left..=right).contains(x)).map(tick));
            }
            Mark::Labels(ref all) => {
                let dots: Vec<_> = all.iter().map(|label| (frame.place(label.at), label.clearance)).collect();
                for label in all.iter().filter(|label| frame.shows(frame.place(label.at), 0.0)) {
                    let width = labels::width(&label.text);
                    let obstacles = self.obstacles.as_ref().zip(label.own);
                    let is_allowed =
                        |at| obstacles.is_none_or(|(all, own)| !all.covers_other(at, [width, Shape::TEXT_SIZE], own));
                    if let Some(at) =
                        self.room.take_beside(width, frame.place(label.at), label.clearance, &dots, is_allowed)
                    {
                        self.text(at, &label.text, label.paint, label.clearance > 0.0);
                    }
                }
            }
            Mark::Regions(ref all) => all.iter().for_each(|region| self.region(region)),
            Mark::ScaleBar { kilometres_per_unit } => self.scale_bar(kilometres_per_unit),
            Mark::Arrow { from, to, paint, width, gap } if finite(&from) && finite(&to) => {
                self.arrow([from, to], palette.colour(paint), width, gap);
            }
            Mark::Ellipse { centre, axes: [a, b], paint } if finite([centre, a, b].as_flattened()) => {
                let point = |(sin, cos)| frame.place([0, 1].map(|i| centre[i] + a[i] * cos + b[i] * sin));
                let points: Vec<_> = (0..=48).map(around).map(point).collect();
                let colour = palette.colour(paint.ink.faded(paint.opacity * 0.07));
                self.shapes.push(Shape::Polygon { points: points[1..].to_vec(), colour });
                self.shapes.push(Shape::line(points, 1.0, palette.colour(paint)));
            }
            Mark::Ring { at, radius, paint } if finite(&at) => {
                let [x, y] = frame.place(at);
                let point = |(sin, cos): (f64, f64)| [x + radius * cos as f32, y + radius * sin as f32];
                self.shapes.push(Shape::line((0..=48).map(around).map(point).collect(), 1.5, palette.colour(paint)));
            }
            Mark::Span { .. }
            | Mark::Flag { .. }
            | Mark::Hatched { .. }
            | Mark::Rule { .. }
            | Mark::Arrow { .. }
            | Mark::Ellipse { .. }
            | Mark::Ring { .. } => {}
        }
    }

    /// Tries places in a spiral from the middle of the dots: for the whole name, and then for its first line alone.
    fn region(&mut self, region: &Region) {
        const LINE: f32 = 15.0;
        const GOLDEN_ANGLE: f32 = 2.399_963;
        let places: Vec<[f32; 2]> = region.members.iter().map(|&at| self.frame.place(at)).collect();
        let Some(obstacles) = self.obstacles.as_ref().filter(|_| !places.is_empty()) else { return };
        let middle = [0, 1].map(|axis| crate::math::stats::median(places.iter().map(|at| f64::from(at[axis]))) as f32);
        let lines: Vec<&str> = region.text.lines().collect();
        for lines in [&lines[..], &lines[..lines.len().min(1)]] {
            // Bold letters are wider, and a heading's are larger.
            let width = lines.iter().map(|line| 1.2 * labels::width(line)).fold(0.0, f32::max);
            let size = [width, LINE * lines.len() as f32];
            let is_near =
                |at: &[f32; 2]| places.iter().any(|dot| (0..2).all(|i| (dot[i] - at[i]).abs() < size[i] / 2.0 + 20.0));
            let spiral = (0..900).map(|step| {
                let (distance, (sin, cos)) = (7.0 * (step as f32).sqrt(), (step as f32 * GOLDEN_ANGLE).sin_cos());
                [middle[0] + 1.4 * distance * cos, middle[1] + distance * sin]
            });
            let free = spiral.filter(|&at| !obstacles.covers_other(at, size, region.own)).filter(is_near);
            let Some([x, y]) = self.room.take_block(size, free) else { continue };
            for (place, line) in lines.iter().enumerate() {
                self.texts.push(Shape::Text {
                    at: [x, y - size[1] / 2.0 + LINE * (place as f32 + 0.5)],
                    anchor: Anchor::Middle,
                    text: if place + 1 == lines.len() { line.trim_end_matches(',') } else { line }.into(),
                    colour: self.palette.colour(region.paint),
                    halo: Some(self.palette.colour(Ink::Surface.faded(0.85))),
                    is_heading: true,
                });
            }
            return;
        }
    }

    fn scale_bar(&mut self, kilometres_per_unit: f64) {
        let [left, _, _, bottom] = self.frame.area;
        let per_point =
            kilometres_per_unit * (self.frame.bounds[0][1] - self.frame.bounds[0][0]) / f64::from(self.frame.size()[0]);
        let kilometres = super::ticks::round_step(60.0 * per_point);
        let ([from, y], length) = ([left + 8.0, bottom - 8.0], (kilometres / per_point) as f32);
        let points = vec![[from, y - 4.0], [from, y], [from + length, y], [from + length, y - 4.0]];
        self.shapes.push(Shape::line(points, 1.0, self.palette.colour(Ink::Text)));
        let (amount, unit) = if kilometres < 1.0 { (1000.0 * kilometres, "m") } else { (kilometres, "km") };
        self.room.take_block([length, 22.0], [[from + length / 2.0, y - 6.0]]);
        self.text(
            [from + length / 2.0, y - 9.0],
            &format!("{} {unit}", crate::text::number(amount)),
            Ink::Text.into(),
            true,
        );
    }

    /// A flag for which there is no room leaves only its pole.
    fn flag(&mut self, [start, end]: [f32; 2], ink: Ink, label: &str) {
        let [left, top, right, bottom] = self.frame.area;
        let pole = vec![[start, top], [start, bottom]];
        self.shapes.push(Shape::Line {
            points: pole,
            width: 1.0,
            colour: self.palette.colour(ink.faded(0.5)),
            dashed: true,
        });
        let colour = self.palette.colour(ink);
        self.shapes
            .push(Shape::Rect { rect: [start.max(left), top, end.max(start + 1.0).min(right), top + 3.0], colour });
        let width = labels::width(label) + 8.0;
        let from = start.max(left).min(right - width);
        if let Some(at) = self.room.take(width - 4.0, [[from + width / 2.0, top + 8.0]]) {
            self.texts.push(Shape::Rect { rect: [from, top, from + width, top + 15.0], colour });
            self.text(at, label, Ink::Surface.into(), false);
        }
    }

    fn hatch(&mut self, [start, end]: [f32; 2], label: &str) {
        const SPACING: usize = 7;
        let [left, top, right, bottom] = self.frame.area;
        let from = start.max(left);
        let to = end.max(start + 1.0).min(right);
        if from >= to {
            return;
        }
        let height = bottom - top;
        self.shapes.push(Shape::Rect { rect: [from, top, to, bottom], colour: self.palette.colour(Ink::Surface) });
        for foot in (0..(to - from + height) as usize).step_by(SPACING).map(|step| from - height + step as f32) {
            let points = [foot.max(from), (foot + height).min(to)].map(|x| [x, bottom - (x - foot)]);
            self.shapes.push(Shape::line(points.into(), 1.0, self.palette.colour(Ink::Muted.faded(0.25))));
        }
        let width = labels::width(label);
        if let Some(at) = self.room.take(width, (width < to - from + 16.0).then_some([from.midpoint(to), top + 32.0])) {
            self.text(at, label, Ink::Muted.into(), true);
        }
    }

    /// Keeps a few dots in each small square, so that the work of drawing is bound by the page.
    fn dots(&mut self, dots: &[Dot]) {
        const MARGIN: f64 = 16.0;
        let (side, most) = if dots.len() > 20_000 { (5.0, 1) } else { (2.0, 3) };
        let bounds = self.frame.bounds;
        let size = self.frame.size().map(f64::from);
        let [columns, rows] = size.map(|length| ((length + 2.0 * MARGIN) / side) as usize + 2);
        // The squares are fixed to the data, so that panning does not change which dots are kept.
        let per_unit = [0, 1].map(|i| size[i] / side / (bounds[i][1] - bounds[i][0]));
        let first = [0, 1].map(|i| (bounds[i][0] * per_unit[i] - MARGIN / side).floor());
        let mut drawn = vec![0u8; columns * rows];
        let mut discs = Vec::new();
        for dot in dots {
            let column = dot.at[0] * per_unit[0] - first[0];
            let row = dot.at[1] * per_unit[1] - first[1];
            // One branch and not four, since each would be a toss of a coin.
            if !((0.0 <= column) & (column < columns as f64) & (0.0 <= row) & (row < rows as f64)) {
                continue;
            }
            let here = &mut drawn[row as u32 as usize * columns + column as u32 as usize];
            if *here < most {
                *here += 1;
                self.obstacles.iter_mut().for_each(|all| all.add(self.frame.place(dot.at), dot.radius, dot.paint.ink));
                discs.push(Disc {
                    at: self.frame.place(dot.at),
                    radius: dot.radius,
                    colour: self.palette.colour(dot.paint),
                });
            }
        }
        discs.reverse();
        self.shapes.push(Shape::Discs(discs));
    }

    fn arrow(&mut self, ends: [Point; 2], colour: Colour, width: f32, gap: f32) {
        let [from, to] = ends.map(|end| self.frame.place(end));
        let bend =
            [from[0].midpoint(to[0]) - 0.15 * (to[1] - from[1]), from[1].midpoint(to[1]) + 0.15 * (to[0] - from[0])];
        let length = (to[0] - from[0]).hypot(to[1] - from[1]);
        let head = 5.0 + 1.5 * width;
        if length < gap + head {
            return;
        }
        let along =
            |t: f32| [0, 1].map(|i| (1.0 - t).powi(2) * from[i] + 2.0 * t * (1.0 - t) * bend[i] + t * t * to[i]);
        let neck = 1.0 - (gap + head) / length;
        let base = along(neck);
        let tip = along(1.0 - gap / length);
        let wing = |side: f32| [base[0] + side * (tip[1] - base[1]), base[1] - side * (tip[0] - base[0])];
        self.shapes.push(Shape::line((0..=16).map(|i| along(neck * i as f32 / 16.0)).collect(), width, colour));
        self.shapes.push(Shape::Polygon { points: vec![tip, wing(-0.45), wing(0.45)], colour });
    }

    fn caption(&mut self, text: &str, paint: Paint, centres: &[[f32; 2]; 2]) {
        let lower = centres.map(|[x, y]| [x, y + LINE_HEIGHT]);
        if !text.is_empty()
            && let Some(at) = self.room.take(labels::width(text), centres.iter().copied().chain(lower))
        {
            self.text(at, text, paint, false);
        }
    }

    fn text(&mut self, at: [f32; 2], text: &str, paint: Paint, halo: bool) {
        let colour = self.palette.colour(paint);
        let halo = halo.then(|| self.palette.colour(Ink::Surface.faded(0.8)));
        self.texts.push(Shape::Text { at, anchor: Anchor::Middle, text: text.into(), colour, halo, is_heading: false });
    }
}
