//! An HTML page under construction. All text goes in through here, and is escaped on the way.

use std::fmt::Write;
use std::io::Read;
use std::path::Path;

use crate::counts::changes::wording::name;
use crate::figure::{Figure, Ink, Palette, escape};
use crate::project::explore::{Card, Contrast};

pub(super) const WIDE: [u32; 2] = [920, 300];
pub(super) const HALF: [u32; 2] = [440, 270];
const BARS_PER_COLUMN: usize = 6;

const STYLE: &str = "
body { font: 15px/1.5 Inter, system-ui, sans-serif; color: #1c1f26; background: #fff; max-width: 920px; margin: 48px auto; padding: 0 24px }
h1 { font-size: 28px; margin: 0; overflow-wrap: anywhere } .lead { font-size: 18px; margin: 4px 0 0 }
h2 { font-size: 20px; margin: 48px 0 8px; padding-top: 16px; border-top: 1px solid #dfe2e8 }
h3 { font-size: 13px; margin: 0 0 4px }
svg { max-width: 100%; height: auto; break-inside: avoid }
dl { display: grid; grid-template-columns: max-content 1fr; gap: 4px 24px }
dt, .aside { color: #5c6370 } dd { margin: 0 }
.aside { font-size: 13px }
.cards, .columns { display: grid; grid-template-columns: repeat(6, 1fr); gap: 12px; margin: 20px 0 }
.cards > div, .columns > div { grid-column: span 2; border: 1px solid #dfe2e8; border-radius: 8px; padding: 12px 14px; font-size: 13px; break-inside: avoid; display: flex; flex-direction: column; min-width: 0 }
.cards > div:nth-child(n+4), .columns > div { grid-column: span 3 }
.cards p, .change p { margin: 0 0 6px } .cards div > svg { margin-top: auto } strong { font-size: 24px; font-weight: 600 }
.change { display: grid; grid-template-columns: 124px 1fr 320px; gap: 16px; padding: 12px 0; border-bottom: 1px solid #eceef2; font-size: 14px; break-inside: avoid }
.change strong { font-size: 18px }
.bar { display: grid; grid-template-columns: 45% 1fr 7.5em; gap: 8px; align-items: center; margin: 2px 0 }
.bar span { overflow: hidden; text-overflow: ellipsis; white-space: nowrap }
.bar i { display: block; height: 8px; border-radius: 2px; background: #5b4bdb; print-color-adjust: exact } .bar i + i { height: 4px; margin-top: 1px; background: #b0b5bc }
details { border-bottom: 1px solid #eceef2; padding: 8px 0 } summary { cursor: pointer; color: #5b4bdb }
@media (max-width: 700px) { .cards, .columns, .change { display: block } .cards > div, .columns > div { margin: 12px 0 } }
table { border-collapse: collapse; width: 100%; font-size: 13px; margin: 8px 0 }
th, td { text-align: left; vertical-align: top; padding: 8px 16px 8px 0; border-bottom: 1px solid #eceef2; overflow-wrap: break-word; white-space: pre-line }
td:first-child { min-width: 11em } td:last-child:not(.number) { min-width: 20em }
th { color: #5c6370; font-weight: 600 }
.number { text-align: right; white-space: nowrap; font-variant-numeric: tabular-nums }
.swatch { display: inline-block; width: 10px; height: 10px; border-radius: 5px; margin-right: 8px }
.alarm { background: #fff3dc; padding: 8px 16px; border-radius: 8px }
pre { background: #f4f5f8; padding: 8px 16px; border-radius: 8px; white-space: pre-wrap; font-size: 13px }
";

pub(super) struct Page(String);

impl Page {
    pub fn new(title: &str) -> Self {
        let title = escape(title);
        Self(format!(
            "<html lang=\"en\">\n<meta charset=\"utf-8\">\n\
             <meta name=\"viewport\" content=\"width=device-width, initial-scale=1\">\n\
             <title>{title} · Eventlens</title>\n<style>{STYLE}</style>\n<body>\n<h1>{title}</h1>\n"
        ))
    }

    fn element(&mut self, tag: &str, attributes: &str, text: &str) {
        _ = writeln!(self.0, "<{tag}{attributes}>{}</{tag}>", escape(text));
    }

    pub fn heading(&mut self, text: &str) {
        self.element("h2", "", text);
    }

    pub fn lead(&mut self, text: &str) {
        self.element("p", " class=\"lead\"", text);
    }

    fn within(&mut self, tag: &str, attributes: &str, contents: impl FnOnce(&mut Self)) {
        _ = writeln!(self.0, "<{tag}{attributes}>");
        contents(self);
        _ = writeln!(self.0, "</{tag}>");
    }

    /// A part that is folded away under its title.
    pub fn fold(&mut self, title: &str, contents: impl FnOnce(&mut Self)) {
        self.within("details", "", |page| {
            page.element("summary", "", title);
            contents(page);
        });
    }

    /// Three side by side, and any others in twos.
    pub fn cards<'c>(&mut self, cards: impl Iterator<Item = &'c Card>) {
        self.within("div", " class=\"cards\"", |page| {
            for (place, card) in cards.enumerate() {
                page.within("div", "", |page| {
                    page.aside(&card.title);
                    page.element("strong", "", &card.number);
                    page.paragraph(&card.summary);
                    card.figure
                        .iter()
                        .for_each(|figure| page.figure(figure, if place < 3 { [268, 140] } else { [424, 170] }));
                });
            }
        });
    }

    pub fn change(&mut self, size: &str, sentence: &str, drivers: &[&str], chart: &Figure) {
        self.within("div", " class=\"change\"", |page| {
            page.element("strong", "", size);
            page.within("div", "", |page| {
                page.paragraph(sentence);
                drivers.iter().for_each(|driver| page.aside(driver));
            });
            page.figure(chart, [320, 112]);
        });
    }

    /// The first bars of the first so many columns.
    pub fn bars(&mut self, contrast: &Contrast, most: usize) {
        let against = contrast.baseline.as_ref().map(|baseline| format!(": the selection, over {baseline} in grey"));
        self.aside(&format!("Bars are {}{}.", contrast.caption, against.unwrap_or_default()));
        self.within("div", " class=\"columns\"", |page| {
            for column in contrast.columns.iter().take(most) {
                let bars = &column.bars[..column.bars.len().min(BARS_PER_COLUMN)];
                let longest = bars
                    .iter()
                    .flat_map(|bar| [bar.selected, bar.baseline])
                    .flatten()
                    .map(f64::abs)
                    .fold(f64::MIN_POSITIVE, f64::max);
                page.within("div", "", |page| {
                    page.element("h3", "", &column.column);
                    for bar in bars {
                        let [own, other] =
                            [bar.selected, bar.baseline].map(|value| 100.0 * value.unwrap_or(0.0).abs() / longest);
                        page.within("div", " class=\"bar\"", |page| {
                            page.element("span", "", &name(&bar.label));
                            _ = writeln!(
                                page.0,
                                "<div><i style=\"width: {own:.1}%\"></i><i style=\"width: {other:.1}%\"></i></div>"
                            );
                            page.element("span", " class=\"number\"", &bar.text);
                        });
                    }
                });
            }
        });
    }

    pub fn paragraph(&mut self, text: &str) {
        self.element("p", "", text);
    }

    /// Small print.
    pub fn aside(&mut self, text: &str) {
        self.element("p", " class=\"aside\"", text);
    }

    pub fn alarm(&mut self, text: &str) {
        self.element("p", " class=\"alarm\"", text);
    }

    pub fn code(&mut self, text: &str) {
        self.element("pre", "", text);
    }

    pub fn list(&mut self, items: impl IntoIterator<Item = impl AsRef<str>>) {
        self.0 += "<ul>\n";
        items.into_iter().for_each(|item| self.element("li", "", item.as_ref()));
        self.0 += "</ul>\n";
    }

    pub fn facts(&mut self, facts: &[(&str, String)]) {
        self.0 += "<dl>\n";
        for (caption, fact) in facts {
            self.element("dt", "", caption);
            self.element("dd", "", fact);
        }
        self.0 += "</dl>\n";
    }

    /// A column whose name starts with `#` holds numbers. A row may start with a swatch of an ink.
    pub fn table(&mut self, columns: &[&str], rows: impl IntoIterator<Item = (Option<Ink>, Vec<String>)>) {
        let class = |column: &str| if column.starts_with('#') { " class=\"number\"" } else { "" };
        self.0 += "<table>\n<tr>";
        columns.iter().for_each(|column| self.element("th", class(column), column.trim_start_matches('#')));
        for (mut ink, cells) in rows {
            self.0 += "<tr>";
            for (column, cell) in columns.iter().zip(cells) {
                let swatch = ink.take().map_or_else(String::new, |ink| {
                    let [r, g, b, _] = Palette::Light.colour(ink);
                    format!("<span class=\"swatch\" style=\"background: rgb({r} {g} {b})\"></span>")
                });
                _ = writeln!(self.0, "<td{}>{swatch}{}</td>", class(column), escape(&cell));
            }
        }
        self.0 += "</table>\n";
    }

    pub fn figure(&mut self, figure: &Figure, size: [u32; 2]) {
        self.0 += &figure.svg(size);
    }

    pub fn into_html(self) -> String {
        let html = self.0 + "</body>\n</html>\n";
        opening(html.as_bytes()) + &html
    }
}

const DOCTYPE: &str = "<!doctype html>\n<!-- Eventlens ";

/// A page's first two lines, with the checksum of the rest.
fn opening(rest: &[u8]) -> String {
    format!("{DOCTYPE}{:08x} -->\n", crc32fast::hash(rest))
}

/// Whether a file is a page just as it was written.
pub(in crate::project) fn is_untouched(path: &Path) -> bool {
    let (mut start, mut rest) = (vec![0; opening(&[]).len()], Vec::new());
    let Ok(mut file) = std::fs::File::open(path) else { return false };
    file.read_exact(&mut start).is_ok()
        && start.starts_with(DOCTYPE.as_bytes())
        && file.read_to_end(&mut rest).is_ok()
        && start == opening(&rest).as_bytes()
}
