//! An HTML page under construction. All text goes in through here, and is escaped on the way.

use std::fmt::Write;
use std::io::Read;
use std::path::Path;

use crate::figure::{Figure, Ink, Palette, escape};

pub(super) const WIDE: [u32; 2] = [920, 300];
pub(super) const HALF: [u32; 2] = [450, 270];

const STYLE: &str = "
body { font: 15px/1.5 Inter, system-ui, sans-serif; color: #1c1f26; background: #fff; max-width: 920px; margin: 48px auto; padding: 0 24px }
h1 { font-size: 28px; margin: 0 0 16px; overflow-wrap: anywhere }
h2 { font-size: 20px; margin: 48px 0 8px; padding-top: 16px; border-top: 1px solid #dfe2e8 }
h3 { font-size: 16px; margin: 24px 0 8px }
body > svg { max-width: 100%; height: auto; margin: 8px 4px 8px 0; break-inside: avoid }
dl { display: grid; grid-template-columns: max-content 1fr; gap: 4px 24px }
dt, .aside { color: #5c6370 } dd { margin: 0 }
.findings { gap: 8px 24px; margin: 24px 0 }
.findings a { color: inherit; text-decoration: none }
.findings a:hover { text-decoration: underline }
.findings a::after { content: '\\a0→'; color: #2563d9 } .aside { font-size: 13px }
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

    /// A heading that links can lead to by its `id`.
    pub fn heading(&mut self, id: &str, text: &str) {
        self.element("h2", &format!(" id=\"{}\"", escape(id)), text);
    }

    /// Sentences by topic, each with the id of the heading that it leads to.
    pub fn links(&mut self, links: impl Iterator<Item = (&'static str, String, String)>) {
        self.0 += "<dl class=\"findings\">\n";
        let mut last = "";
        for (topic, sentence, id) in links {
            self.element("dt", "", if topic == last { "" } else { topic });
            _ = writeln!(self.0, "<dd><a href=\"#{}\">{}</a></dd>", escape(&id), escape(&sentence));
            last = topic;
        }
        self.0 += "</dl>\n";
    }

    pub fn subheading(&mut self, text: &str) {
        self.element("h3", "", text);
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
