//! Figures as SVG and PNG files.

use resvg::{tiny_skia, usvg};

use super::{Anchor, BOLD_FONT, Colour, Figure, Ink, Palette, REGULAR_FONT, Shape, labels, scripts};
use crate::error::{Error, ErrorKind, Result};

const MARGIN: f32 = 16.0;
const TITLE_SIZE: f32 = 14.0;
const PIXELS_PER_POINT: u32 = 2;

/// Text that stays text in XML and HTML, without the characters that XML forbids.
pub(crate) fn escape(text: &str) -> String {
    let mut escaped = String::with_capacity(text.len());
    for c in text.chars() {
        match c {
            '&' => escaped.push_str("&amp;"),
            '<' => escaped.push_str("&lt;"),
            '>' => escaped.push_str("&gt;"),
            '"' => escaped.push_str("&quot;"),
            '\'' => escaped.push_str("&#39;"),
            '\t' | '\n' | '\r' => escaped.push(c),
            '\0'..='\u{1f}' | '\u{fffe}' | '\u{ffff}' => {}
            _ => escaped.push(c),
        }
    }
    escaped
}

impl Figure {
    /// A whole `<svg>` element, on white, of a width and height in points. It has no ids, so that
    /// a page can hold many.
    pub fn svg(&self, size: [u32; 2]) -> String {
        let palette = Palette::Light;
        let [width, height] = size.map(|length| length as f32);
        let title_height = if self.title.is_empty() { 0.0 } else { 2.0 * TITLE_SIZE };
        // A figure with no title is part of a page, which has margins of its own.
        let margin = if self.title.is_empty() { 4.0 } else { MARGIN };
        let frame = self.frame([margin, margin + title_height, width - 2.0 * margin.min(8.0), height - margin]);
        let [left, top, ..] = frame.area;
        let [inner_width, inner_height] = frame.size();
        let all = |shapes: Vec<Shape>| shapes.iter().map(element).collect::<String>();
        let axes = all(self.axes(&frame, palette)) + &all(self.captions(&frame, palette));
        let marks = all(self.shapes(&frame, palette));
        let title = escape(&labels::fitted(&self.title, (width - 2.0 * MARGIN) * 0.95 * Shape::TEXT_SIZE / TITLE_SIZE));
        let [surface, ink] = [Ink::Surface, Ink::Text].map(|ink| painted("fill", palette.colour(ink)));
        let text_size = Shape::TEXT_SIZE;
        let baseline = MARGIN + TITLE_SIZE * 0.8;
        // The inner `<svg>` clips the marks.
        format!(
            r#"<svg xmlns="http://www.w3.org/2000/svg" width="{width}" height="{height}" viewBox="0 0 {width} {height}" role="img" aria-label="{title}" font-family="Inter, Helvetica, Arial, sans-serif" font-size="{text_size}" stroke-linejoin="round">
<rect width="{width}" height="{height}" {surface}/>
<text x="{MARGIN}" y="{baseline}" font-size="{TITLE_SIZE}" font-weight="600" {ink}>{title}</text>
{axes}<svg x="{left}" y="{top}" width="{inner_width}" height="{inner_height}" viewBox="{left} {top} {inner_width} {inner_height}">
{marks}</svg>
</svg>
"#
        )
    }

    /// The same picture, with two pixels to a point.
    pub fn png(&self, size: [u32; 2]) -> Result<Vec<u8>> {
        let pixels = size.map(|length| length * PIXELS_PER_POINT);
        rasterise(&self.svg(size), pixels)?.encode_png().map_err(cannot_draw)
    }
}

fn cannot_draw(cause: impl std::fmt::Display) -> Error {
    Error::of(ErrorKind::System, format!("The picture cannot be drawn ({cause})."))
        .with_remedy("Save it as SVG instead.")
}

/// An SVG document as premultiplied RGBA bytes, at a width and height in pixels.
pub fn pixels(svg: &str, size: [u32; 2]) -> Result<Vec<u8>> {
    Ok(rasterise(svg, size)?.take())
}

/// Draws an SVG document so that it fills a width and height in pixels.
pub(super) fn rasterise(svg: &str, [width, height]: [u32; 2]) -> Result<tiny_skia::Pixmap> {
    let mut fonts = usvg::fontdb::Database::new();
    [REGULAR_FONT, BOLD_FONT].into_iter().for_each(|font| fonts.load_font_data(font.to_vec()));
    // The system's fonts are slow to list, and only other scripts need them.
    if !svg.chars().all(|c| c.is_ascii() || labels::has_glyph(c)) {
        fonts.load_system_fonts();
    }
    let svg = &scripts::with_families(svg, |c| scripts::family_with(&fonts, c));
    let options = usvg::Options { fontdb: fonts.into(), ..Default::default() };
    let tree = usvg::Tree::from_str(svg, &options).map_err(cannot_draw)?;
    let mut pixmap = tiny_skia::Pixmap::new(width, height).ok_or_else(|| cannot_draw("it has no size"))?;
    let scale = width as f32 / tree.size().width();
    resvg::render(&tree, tiny_skia::Transform::from_scale(scale, scale), &mut pixmap.as_mut());
    Ok(pixmap)
}

fn painted(part: &str, [red, green, blue, alpha]: Colour) -> String {
    let opacity = if alpha < 255 { format!(r#" {part}-opacity="{:.2}""#, f32::from(alpha) / 255.0) } else { "".into() };
    format!(r##"{part}="#{red:02x}{green:02x}{blue:02x}"{opacity}"##)
}

fn listed(points: impl IntoIterator<Item = [f32; 2]>) -> String {
    points.into_iter().map(|[x, y]| format!("{x:.1},{y:.1}")).collect::<Vec<_>>().join(" ")
}

fn element(shape: &Shape) -> String {
    let polygon = |points: String, colour| format!("<polygon points=\"{points}\" {}/>\n", painted("fill", colour));
    match *shape {
        Shape::Line { ref points, width, colour, dashed } => {
            let points = listed(points.iter().copied());
            let stroke = painted("stroke", colour);
            let dashes = if dashed { r#" stroke-dasharray="4 3""# } else { "" };
            format!("<polyline points=\"{points}\" fill=\"none\" {stroke} stroke-width=\"{width}\"{dashes}/>\n")
        }
        Shape::Band { ref points, colour } => {
            let there = points.iter().map(|p| [p[0], p[1]]);
            let back = points.iter().rev().map(|p| [p[0], p[2]]);
            polygon(listed(there.chain(back)), colour)
        }
        Shape::Polygon { ref points, colour } => polygon(listed(points.iter().copied()), colour),
        Shape::Rect { rect: [x, y, right, bottom], colour } => {
            let width = right - x;
            let height = bottom - y;
            let fill = painted("fill", colour);
            format!("<rect x=\"{x:.1}\" y=\"{y:.1}\" width=\"{width:.1}\" height=\"{height:.1}\" {fill}/>\n")
        }
        Shape::Discs(ref discs) => (discs.iter())
            .map(|disc| {
                let [x, y] = disc.at;
                let radius = disc.radius;
                let fill = painted("fill", disc.colour);
                format!("<circle cx=\"{x:.1}\" cy=\"{y:.1}\" r=\"{radius:.1}\" {fill}/>\n")
            })
            .collect(),
        Shape::Text { at: [x, y], anchor, ref text, colour, halo, is_heading } => {
            let anchor = match anchor {
                Anchor::Start => "start",
                Anchor::Middle => "middle",
                Anchor::End => "end",
            };
            let halo =
                halo.map(|halo| format!(r#" {} stroke-width="3" paint-order="stroke""#, painted("stroke", halo)));
            let y = y + 0.36 * Shape::TEXT_SIZE;
            let fill = painted("fill", colour);
            let mut halo = halo.unwrap_or_default();
            halo.extend(is_heading.then(|| format!(r#" font-size="{}" font-weight="600""#, Shape::HEADING_SIZE)));
            format!("<text x=\"{x:.1}\" y=\"{y:.1}\" text-anchor=\"{anchor}\" {fill}{halo}>{}</text>\n", escape(text))
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::figure::{Axis, Cell, Label, Mark};

    #[test]
    fn hostile_labels_stay_text_and_bad_numbers_are_left_out() {
        let mut figure = Figure::new("<b> & \u{1}", Axis::number("x"), Axis::number("y"));
        figure.add(Mark::line(vec![[0.0, 0.0], [1.0, 1.0], [2.0, f64::NAN], [3.0, f64::INFINITY]], Ink::Accent));
        figure.add(Mark::dots([[f64::NAN, 0.0], [0.5, 0.5]], 3.0, Ink::Warm));
        let label = Label {
            at: [1.5, 0.5],
            text: "</text>\u{ffff}".into(),
            paint: Ink::Text.into(),
            clearance: 3.0,
            own: None,
        };
        figure.add(Mark::Labels(vec![label]));
        let svg = figure.svg([400, 300]);
        let document = usvg::roxmltree::Document::parse(&svg).unwrap();
        let texts: Vec<_> =
            document.descendants().filter(|node| node.is_text()).filter_map(|node| node.text()).collect();
        assert!(texts.contains(&"</text>") && texts.iter().any(|text| text.starts_with("<b> &")));
        assert!(!svg.contains("NaN") && !svg.contains("inf"));
        assert_eq!(svg.matches("<circle").count(), 1);
    }

    #[test]
    fn a_png_shows_the_marks_and_the_title() {
        let mut figure = Figure::new("Title", Axis::hidden().over([0.0, 1.0]), Axis::hidden().over([0.0, 1.0]));
        figure.add(Mark::Cells(vec![Cell { x: [0.0, 9.0], y: [0.0, 9.0], paint: Ink::Accent.into() }]));
        let picture = tiny_skia::Pixmap::decode_png(&figure.png([200, 100]).unwrap()).unwrap();
        let red = |x, y| picture.pixel(x, y).unwrap().red();
        assert_eq!(red(200, 130), Palette::Light.colour(Ink::Accent)[0]);
        assert_eq!(red(390, 130), 255, "marks are clipped");
        assert!((32..90).any(|x| red(x, 46) < 100), "the title has ink");
    }
}
