//! Typed rows, written one at a time as CSV or as JSON.

use std::borrow::Cow;
use std::io::{self, BufWriter, Write};

use serde::{Serialize, Serializer};

use crate::events::{EventLog, Time};

/// How a table is written.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub enum Format {
    /// UTF-8 with a header. A label that a spreadsheet would run as a formula gets a leading apostrophe.
    Csv,
    /// One object, whose one key holds a list with an object for each row.
    Json,
}

/// A value in a table.
#[derive(Debug, Clone, Copy, PartialEq, Serialize)]
#[serde(untagged)]
pub(crate) enum Cell<'a> {
    Blank,
    Text(&'a str),
    Count(usize),
    Number(f64),
    /// 1 or 0 in CSV.
    Flag(bool),
    Time(Time),
}

impl Cell<'_> {
    pub fn for_csv(&self) -> Cow<'_, str> {
        match *self {
            Self::Blank => "".into(),
            Self::Text(text) => safe_cell(text),
            Self::Count(count) => count.to_string().into(),
            Self::Number(number) => number.to_string().into(),
            Self::Flag(flag) => if flag { "1" } else { "0" }.into(),
            Self::Time(time) => time.to_string().into(),
        }
    }
}

/// `map_or(Cell::Blank, cell)`, for a value that may be missing.
pub(crate) fn optional<'a, T>(value: Option<T>, cell: fn(T) -> Cell<'a>) -> Cell<'a> {
    value.map_or(Cell::Blank, cell)
}

/// Users' text for a cell. A leading apostrophe keeps a spreadsheet from running it as a formula.
pub(crate) fn safe_cell(text: &str) -> Cow<'_, str> {
    let is_number =
        text.strip_prefix('-').is_some_and(|rest| rest.bytes().all(|byte| byte.is_ascii_digit() || byte == b'.'));
    let is_formula = text.trim_start().starts_with(['=', '+', '-', '@']) || text.starts_with(['\t', '\r']);
    if is_formula && !is_number { format!("'{text}").into() } else { text.into() }
}

/// A header with a column for each mode between some of our own. A mode whose name is taken gets `_label` after it.
pub(crate) fn header_with_modes(before: &[&str], log: &EventLog, after: &[&str]) -> Vec<String> {
    header_with(before, &log.displayed_modes().map(|(_, mode)| mode.name.clone()).collect::<Vec<_>>(), after)
}

/// The same with any of the user's columns.
pub(crate) fn header_with(before: &[&str], columns: &[String], after: &[&str]) -> Vec<String> {
    let mut header: Vec<String> = before.iter().chain(after).map(|&name| name.into()).collect();
    for (place, column) in (before.len()..).zip(columns) {
        let mut name = column.clone();
        while header.contains(&name) {
            name += "_label";
        }
        header.insert(place, name);
    }
    header
}

/// A table on its way out. It holds no more than a row.
pub(crate) enum RowWriter<W: Write> {
    Csv(Box<csv::Writer<W>>),
    Json { out: BufWriter<W>, columns: Vec<String>, is_empty: bool },
}

impl<W: Write> RowWriter<W> {
    /// `name` is the key that holds the rows in JSON.
    pub fn new(format: Format, out: W, name: &str, columns: &[impl AsRef<str>]) -> io::Result<Self> {
        if format == Format::Csv {
            return Self::csv(out, columns);
        }
        let mut out = BufWriter::new(out);
        write!(out, "{{\"{name}\":[")?;
        Ok(Self::Json { out, columns: columns.iter().map(|name| name.as_ref().into()).collect(), is_empty: true })
    }

    /// Every cell that is not a number is in quotes.
    pub fn csv(out: W, columns: &[impl AsRef<str>]) -> io::Result<Self> {
        let csv = csv::WriterBuilder::new().quote_style(csv::QuoteStyle::NonNumeric).from_writer(out);
        let mut writer = Self::Csv(Box::new(csv));
        writer.row(columns.iter().map(|name| Cell::Text(name.as_ref())))?;
        Ok(writer)
    }

    pub fn row<'a>(&mut self, cells: impl IntoIterator<Item = Cell<'a>>) -> io::Result<()> {
        match self {
            Self::Csv(csv) => {
                let written = cells.into_iter().try_for_each(|cell| csv.write_field(cell.for_csv().as_bytes()));
                written.and_then(|()| csv.write_record(None::<&[u8]>)).map_err(|error| match error.into_kind() {
                    // The caller tells a closed pipe by this error's kind.
                    csv::ErrorKind::Io(cause) => cause,
                    other => io::Error::other(format!("{other:?}")),
                })
            }
            Self::Json { out, columns, is_empty } => {
                if !std::mem::take(is_empty) {
                    out.write_all(b",")?;
                }
                Ok(serde_json::Serializer::new(out).collect_map(columns.iter().zip(cells))?)
            }
        }
    }

    pub fn finish(self) -> io::Result<()> {
        match self {
            Self::Csv(mut csv) => csv.flush(),
            Self::Json { mut out, .. } => out.write_all(b"]}\n").and_then(|()| out.flush()),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::events::Clock;

    fn written(format: Format) -> String {
        let mut bytes = Vec::new();
        let mut table = RowWriter::new(format, &mut bytes, "rows", &["label", "n", "x", "ok", "when"]).unwrap();
        let noon = Cell::Time(Time::new(Clock::Calendar, 43_200.0));
        let elapsed = Cell::Time(Time::new(Clock::Elapsed, 2.5));
        table.row([Cell::Text("007"), Cell::Count(3), Cell::Number(0.5), Cell::Flag(true), noon]).unwrap();
        table.row([Cell::Text("=1+1"), Cell::Blank, Cell::Number(2.0), Cell::Flag(false), elapsed]).unwrap();
        table.finish().unwrap();
        String::from_utf8(bytes).unwrap()
    }

    #[test]
    fn json_keeps_each_cells_type_and_labels_as_they_are() {
        let rows = serde_json::json!({ "rows": [
            { "label": "007", "n": 3, "x": 0.5, "ok": true, "when": "1970-01-01T12:00:00" },
            { "label": "=1+1", "n": null, "x": 2.0, "ok": false, "when": 2.5 },
        ]});
        assert_eq!(serde_json::from_str::<serde_json::Value>(&written(Format::Json)).unwrap(), rows);
        assert_eq!(written(Format::Csv).lines().nth(2), Some("\"'=1+1\",\"\",2,0,2.5"));
    }

    #[test]
    fn formulas_become_text_and_all_else_stays() {
        for formula in ["=1+1", "+SUM(A1)", "-2+3", "@cmd", " =1", "\tx"] {
            assert_eq!(safe_cell(formula), format!("'{formula}"));
        }
        for plain in ["Fall", "-8845298781299428018", "-1.5", "a=b", "<b>"] {
            assert_eq!(safe_cell(plain), plain);
        }
    }
}
