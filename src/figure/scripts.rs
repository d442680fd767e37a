//! Text in scripts that our own font lacks.
//!
//! The rasteriser gives up on a fallback font that shapes a line into another number of glyphs, as
//! Indic and Arabic fonts do. So each run of such text is given its font by name.

use resvg::usvg::fontdb::{Database, Style, Weight};
use skrifa::prelude::{FontRef, MetadataProvider};

use super::{escape, labels};

/// The plainest of the families that have a character.
pub(super) fn family_with(fonts: &Database, c: char) -> Option<String> {
    let has = |data: &[u8], index| FontRef::from_index(data, index).is_ok_and(|font| font.charmap().map(c).is_some());
    let faces = fonts.faces().filter(|face| fonts.with_face_data(face.id, has) == Some(true));
    let ranked = faces.filter_map(|face| {
        let family = &face.families.first()?.0;
        let is_plain = face.style == Style::Normal && face.weight == Weight::NORMAL && !face.monospaced;
        Some((!is_plain, !family.contains("Sans"), family))
    });
    ranked.min().map(|(.., family)| family.clone())
}

/// The document with a `<tspan>` around each run of text that needs another family.
pub(super) fn with_families(svg: &str, mut family_with: impl FnMut(char) -> Option<String>) -> String {
    let mut known = foldhash::HashMap::<char, Option<String>>::default();
    let mut out = String::with_capacity(svg.len());
    let mut open: Option<String> = None;
    let mut is_in_tag = false;
    for c in svg.chars() {
        is_in_tag = c == '<' || is_in_tag && c != '>';
        let family = match c {
            // Joiners belong to the letters around them.
            '\u{200c}' | '\u{200d}' => open.clone(),
            _ if is_in_tag || c.is_ascii() || labels::has_glyph(c) => None,
            _ => known.entry(c).or_insert_with(|| family_with(c)).clone(),
        };
        if family != open {
            out.extend(open.map(|_| "</tspan>"));
            out.extend(family.as_ref().map(|name| format!("<tspan font-family=\"'{}'\">", escape(name))));
            open = family;
        }
        out.push(c);
    }
    out
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_run_of_another_script_gets_its_font_and_tags_are_left_alone() {
        let family = |c: char| Some(if c < '\u{980}' { "Deva" } else { "Tamil" }.to_owned());
        let marked = with_families("<text id=\"दि\">é दिल्ली × சென்னை</text>", family);
        let [deva, tamil] = ["Deva", "Tamil"].map(|name| format!("<tspan font-family=\"'{name}'\">"));
        assert_eq!(marked, format!("<text id=\"दि\">é {deva}दिल्ली</tspan> × {tamil}சென்னை</tspan></text>"));
    }
}
