//! Text that never overlaps.

use std::sync::LazyLock;

use skrifa::charmap::Charmap;
use skrifa::metrics::GlyphMetrics;
use skrifa::prelude::{FontRef, LocationRef, MetadataProvider, Size};

use super::{Ink, REGULAR_FONT};

/// The glyphs of the plots' font, and their measures at its size.
static FONT: LazyLock<(Charmap, GlyphMetrics)> = LazyLock::new(|| {
    let font = FontRef::new(REGULAR_FONT).expect("the bundled font is whole");
    (font.charmap(), font.glyph_metrics(Size::new(TEXT_SIZE), LocationRef::default()))
});

/// The size of all text in a plot but its title.
pub(super) const TEXT_SIZE: f32 = 11.0;
pub(super) const LINE_HEIGHT: f32 = 14.0;
/// The first few dots are named whatever their names hide.
const ALWAYS_NAMED: usize = 8;

pub(super) fn has_glyph(c: char) -> bool {
    FONT.0.map(c).is_some()
}

/// In points. A character that our font lacks is taken to be wide, as those of Chinese are.
pub(super) fn width(text: &str) -> f32 {
    let (glyphs, metrics) = &*FONT;
    let advance = |c: char| glyphs.map(c).and_then(|glyph| metrics.advance_width(glyph));
    text.chars().map(|c| advance(c).unwrap_or(1.1 * TEXT_SIZE)).sum()
}

/// The text, cut to at most `room` points.
pub(super) fn fitted(text: &str, room: f32) -> String {
    let mut cuts = (2..=120).rev().map(|most| crate::text::shortened(text, most));
    cuts.find(|cut| width(cut) <= room).unwrap_or_default()
}

/// The room that is left in a rectangle. Rectangles are `[left, top, right, bottom]`.
pub(super) struct Room {
    within: [f32; 4],
    taken: Vec<[f32; 4]>,
    /// The dots that have been named.
    named: usize,
}

impl Room {
    pub fn new(within: [f32; 4]) -> Self {
        Self { within, taken: Vec::new(), named: 0 }
    }

    /// Takes the first free one of some centres for a line of text.
    pub fn take(&mut self, width: f32, centres: impl IntoIterator<Item = [f32; 2]>) -> Option<[f32; 2]> {
        self.take_block([width, LINE_HEIGHT], centres)
    }

    /// The same for text of any width and height.
    pub fn take_block(&mut self, size: [f32; 2], centres: impl IntoIterator<Item = [f32; 2]>) -> Option<[f32; 2]> {
        let centre = centres.into_iter().find(|&centre| self.is_free(around(centre, size)))?;
        let [left, top, right, bottom] = around(centre, size);
        self.taken.push([left - 6.0, top, right + 6.0, bottom]);
        Some(centre)
    }

    /// Takes the place above, below or beside a dot that hides least of the `dots`, if it hides no
    /// more than a name of that dot is worth. Only a centre that `is_allowed` is tried.
    pub fn take_beside(
        &mut self,
        width: f32,
        [x, y]: [f32; 2],
        radius: f32,
        dots: &[([f32; 2], f32)],
        is_allowed: impl Fn([f32; 2]) -> bool,
    ) -> Option<[f32; 2]> {
        if radius == 0.0 {
            return self.take(width, [[x, y]]);
        }
        let across = radius + 3.0 + width / 2.0;
        let up = radius + 1.0 + LINE_HEIGHT / 2.0;
        let dot = [x - radius, y - radius, x + radius, y + radius];
        // A name whose dot lies under another name could not be told from its neighbours'.
        if self.taken.iter().any(|&taken| overlap(taken, [x, y, x, y])) {
            return None;
        }
        let hidden = |[x, y]: [f32; 2]| {
            let under = dots
                .iter()
                .filter(|(at, r)| (at[0] - x).abs() < (width + r) / 2.0 && (at[1] - y).abs() < (LINE_HEIGHT + r) / 2.0);
            under.map(|(_, r)| r * r).sum::<f32>()
        };
        let mut places = [[x, y - up], [x, y + up], [x + across, y], [x - across, y]].map(|at| (hidden(at), at));
        places.sort_by(|a, b| a.0.total_cmp(&b.0));
        let worth = if self.named < ALWAYS_NAMED { f32::INFINITY } else { 1.5 * radius * radius };
        let centre = self.take(
            width,
            places.into_iter().filter(|place| place.0 <= worth && is_allowed(place.1)).map(|place| place.1),
        )?;
        self.named += 1;
        self.taken.push(dot);
        Some(centre)
    }

    fn is_free(&self, wanted: [f32; 4]) -> bool {
        let [left, top, right, bottom] = self.within;
        let inside = wanted[0] >= left && wanted[1] >= top && wanted[2] <= right && wanted[3] <= bottom;
        inside && !self.taken.iter().any(|&taken| overlap(taken, wanted))
    }
}

fn around([x, y]: [f32; 2], [width, height]: [f32; 2]) -> [f32; 4] {
    [x - width / 2.0, y - height / 2.0, x + width / 2.0, y + height / 2.0]
}

/// The dots that have been drawn, by the squares of the page that they touch.
#[derive(Default)]
pub(super) struct Obstacles(foldhash::HashMap<[i32; 2], Vec<([f32; 4], Ink)>>);

impl Obstacles {
    fn squares(rect: [f32; 4]) -> impl Iterator<Item = [i32; 2]> {
        let [left, top, right, bottom] = rect.map(|edge| (edge / 24.0).floor() as i32);
        (left..=right).flat_map(move |column| (top..=bottom).map(move |row| [column, row]))
    }

    pub fn add(&mut self, at: [f32; 2], radius: f32, ink: Ink) {
        let rect = around(at, [2.0 * radius; 2]);
        Self::squares(rect).for_each(|square| self.0.entry(square).or_default().push((rect, ink)));
    }

    /// Whether text of some size would cover a dot of another ink than its `own`.
    pub fn covers_other(&self, centre: [f32; 2], size: [f32; 2], own: Ink) -> bool {
        let text = around(centre, size);
        Self::squares(text)
            .filter_map(|square| self.0.get(&square))
            .flatten()
            .any(|&(dot, ink)| ink != own && overlap(dot, text))
    }
}

fn overlap(a: [f32; 4], b: [f32; 4]) -> bool {
    a[0] < b[2] && b[0] < a[2] && a[1] < b[3] && b[1] < a[3]
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn text_is_as_wide_as_it_is_drawn() {
        for text in ["illicit little list", "WWW MMM 00000", "Zürich – Besançon × 3…"] {
            let svg = format!(
                r#"<svg xmlns="http://www.w3.org/2000/svg" width="200" height="20"><text x="2" y="14" font-family="Inter" font-size="11">{text}</text></svg>"#
            );
            let picture = crate::figure::svg::rasterise(&svg, [200, 20]).unwrap();
            let last_inked = (0..200).rfind(|&x| (0..20).any(|y| picture.pixel(x, y).unwrap().alpha() > 0)).unwrap();
            assert!((width(text) + 2.0 - last_inked as f32).abs() < 4.0, "{text}: {} for {last_inked}", width(text));
        }
    }

    #[test]
    fn crowded_labels_never_overlap_and_the_first_wins() {
        let mut room = Room::new([0.0, 0.0, 300.0, 200.0]);
        let dots = (0..500).map(|i| [(150 + i * 37) as f32 % 300.0, (100 + i * 53) as f32 % 200.0]);
        let placed: Vec<_> = dots.map(|at| room.take_beside(50.0, at, 3.0, &[], |_| true)).collect();
        assert_eq!(placed[0], Some([150.0, 89.0]));
        let placed: Vec<[f32; 2]> = placed.into_iter().flatten().collect();
        assert!(placed.len() > 10);
        for (i, a) in placed.iter().enumerate() {
            assert!(placed[..i].iter().all(|b| (a[0] - b[0]).abs() >= 50.0 || (a[1] - b[1]).abs() >= LINE_HEIGHT));
        }
    }
}
