//! A part in any format as rows of text cells.

mod access_log;
mod arrow_schema;
mod delimited;
mod dialect;
mod in_memory;
mod json;
mod keys;
mod lines;
mod logfmt;
mod parquet;
mod pipeline;
mod program_log;
mod row;
mod server_log;
mod splitter;
mod syslog;
mod text_window;
mod typed;
mod words;
mod workbook;
mod xes;

use std::ops::ControlFlow;
use std::panic::{AssertUnwindSafe, catch_unwind};

pub use in_memory::InMemory;
pub use row::{Mark, OwnedRow, Row};

use self::server_log::Style;
pub use self::text_window::wrong_encoding;
use self::text_window::{Text, TextWindow};
use super::filter::Filters;
use super::recipe::Recipe;
use super::source::{Kind, Part, damaged};
use super::templates;
use crate::error::{Error, ErrorKind, Result};
use crate::progress::Progress;

/// Is given each row, and says whether to go on.
pub type Visit<'a> = dyn FnMut(&Row) -> Result<ControlFlow<()>> + 'a;

/// Takes the share of the file that is done, and fails if the work was cancelled.
pub type Advance<'a> = dyn Fn(f64) -> Result<()> + Sync + 'a;

/// What opening a table needs of a recipe.
#[derive(Debug, Clone, Default)]
pub struct TableRules {
    pub delimiter: Option<char>,
    pub encoding: Option<String>,
    pub header: Option<bool>,
    pub sheet: Option<String>,
    /// The columns that will be asked for.
    pub chosen: Vec<String>,
    pub is_settled: bool,
}

impl TableRules {
    pub fn new(recipe: &Recipe, filters: Filters) -> Self {
        let named = recipe.columns().cloned().chain(filters.columns().map(String::from));
        let is_derived = |name: &str| recipe.message_column().is_some() && name.eq_ignore_ascii_case(templates::COLUMN);
        Self {
            delimiter: recipe.delimiter,
            encoding: recipe.encoding.clone(),
            header: recipe.header,
            sheet: recipe.sheet.clone(),
            chosen: named.filter(|name| !is_derived(name)).collect(),
            is_settled: recipe.is_settled,
        }
    }
}

pub enum Table {
    Delimited(delimited::Delimited),
    ServerLog(Text, Style),
    Logfmt(logfmt::Logfmt),
    Json(json::Json),
    Xes(xes::Xes),
    Workbook(Box<workbook::Workbook>),
    Parquet(parquet::Parquet),
    InMemory(InMemory),
}

impl Table {
    pub fn open(part: &Part, rules: &TableRules, progress: &Progress) -> Result<Self> {
        match part.kind {
            _ if let Some(columns) = part.columns() => InMemory::open(columns.clone()).map(Table::InMemory),
            Kind::Empty => Err(Error::of(ErrorKind::TooFewEvents, "The file is empty, so there are no events.")
                .with_remedy("Export or download it again.")),
            Kind::Foreign { what, remedy } => {
                Err(Error::of(ErrorKind::Unsupported, format!("This is {what}.")).with_remedy(remedy))
            }
            Kind::Workbook => {
                contained(|| Ok(Table::Workbook(workbook::Workbook::open(part, rules, progress)?.into())))
            }
            Kind::Parquet => contained(|| parquet::Parquet::open(part).map(Table::Parquet)),
            _ => Self::of_text(Text::new(part, rules.encoding.as_deref())?, rules, progress),
        }
    }

    fn of_text(text: Text, rules: &TableRules, progress: &Progress) -> Result<Self> {
        let mut window = TextWindow::open(&text)?;
        window.extend()?;
        if let Some(encoding) = utf16_without_mark(window.rest()) {
            return Err(wrong_encoding(text.encoding.name(), 1, encoding));
        }
        let start = String::from_utf8_lossy(window.rest());
        let advance = |_| progress.check();
        if json::begins(&start) {
            return json::Json::open(text, rules, &advance).map(Table::Json);
        }
        let opening = start.trim_start().chars().take(4096).collect::<String>().to_lowercase();
        if ["<!doctype", "<html", "<?xml", "<log ", "<log>", "<!--"].iter().any(|tag| opening.starts_with(tag)) {
            if opening.contains("<log") && ["xes", "<trace"].iter().any(|sign| opening.contains(sign)) {
                return xes::Xes::open(text, rules, &advance).map(Table::Xes);
            }
            return Err(Error::of(ErrorKind::Unsupported, "This is a web page or XML, not a table.")
                .with_remedy("Export or download the log as CSV."));
        }
        // Whoever gives a delimiter, or counts columns, means the fields as they stand in the line.
        let counts_columns =
            rules.chosen.iter().any(|name| name.trim_start_matches("column ").parse::<usize>().is_ok());
        if rules.delimiter.is_none() && !counts_columns {
            let start = lines::without_colours(&start);
            if let Some(style) = Style::of(&start) {
                return Ok(Table::ServerLog(text, style));
            } else if logfmt::begins(&start) {
                return logfmt::Logfmt::open(text, rules, &advance).map(Table::Logfmt);
            }
        }
        let dialect = dialect::choose(&text, rules.delimiter)?;
        Ok(Table::Delimited(delimited::Delimited { text, dialect }))
    }

    /// Visits the rows that are not blank, from the first. Long cells outside `wanted` may be cut.
    pub fn scan(&mut self, wanted: Option<&[usize]>, advance: &Advance, visit: &mut Visit) -> Result<()> {
        // Only the pass over the chosen columns is long enough to gain from a second thread.
        let mut run = |scan: &(dyn Fn(&mut Visit) -> Result<()> + Sync)| {
            if wanted.is_some() { pipeline::run(scan, visit) } else { scan(visit) }
        };
        match self {
            Table::Delimited(table) => run(&|visit| table.scan(advance, visit)),
            Table::ServerLog(text, style) => run(&|visit| style.scan(text, advance, visit)),
            Table::Logfmt(logfmt) => run(&|visit| logfmt.scan(advance, visit)),
            Table::Json(json) => run(&|visit| json.scan(advance, visit)),
            Table::Xes(xes) => run(&|visit| xes.scan(advance, visit)),
            Table::Workbook(workbook) => contained(|| workbook.scan(advance, visit)),
            Table::Parquet(parquet) => contained(|| parquet.scan(wanted, advance, visit)),
            Table::InMemory(table) => run(&|visit| table.scan(wanted, advance, visit)),
        }
    }

    pub fn delimiter(&self) -> Option<u8> {
        if let Table::Delimited(table) = self { Some(table.dialect.delimiter) } else { None }
    }

    pub fn in_memory(&self) -> Option<&InMemory> {
        if let Table::InMemory(table) = self { Some(table) } else { None }
    }

    fn text(&self) -> Option<&Text> {
        match self {
            Table::Delimited(delimited::Delimited { text, .. })
            | Table::ServerLog(text, _)
            | Table::Logfmt(logfmt::Logfmt { text, .. })
            | Table::Json(json::Json { text, .. })
            | Table::Xes(xes::Xes { text, .. }) => Some(text),
            Table::Workbook(_) | Table::Parquet(_) | Table::InMemory(_) => None,
        }
    }

    /// The name of the encoding, if the table is text.
    pub fn encoding(&self) -> Option<&'static str> {
        self.text().map(|text| text.encoding.name())
    }

    pub fn sheets(&self) -> Vec<String> {
        if let Table::Workbook(workbook) = self { workbook.sheets.clone() } else { Vec::new() }
    }

    /// The sheet that is read.
    pub fn sheet(&self) -> Option<&str> {
        if let Table::Workbook(workbook) = self { Some(&workbook.sheet) } else { None }
    }

    /// The column names, where the format keeps them apart from the rows.
    pub fn schema(&self) -> Option<Vec<String>> {
        match self {
            Table::Delimited(_) | Table::Workbook(_) => None,
            Table::ServerLog(_, style) => Some(style.names().iter().map(|&name| name.into()).collect()),
            Table::Logfmt(logfmt::Logfmt { keys, .. })
            | Table::Json(json::Json { keys, .. })
            | Table::Xes(xes::Xes { keys, .. }) => Some(keys.names.clone()),
            Table::Parquet(parquet) => Some(parquet.names()),
            Table::InMemory(table) => Some(table.columns.names.clone()),
        }
    }

    /// The columns that say who and what, in a format that always has the same.
    pub fn usual_modes(&self) -> &'static [&'static str] {
        match self {
            Table::ServerLog(_, Style::Access) => &["client", "path", "status"],
            Table::ServerLog(_, Style::Syslog) => &["host", "program", "severity", templates::COLUMN],
            Table::ServerLog(_, Style::Program) => &["level", "source", templates::COLUMN],
            Table::Xes(_) => &["concept:name", "org:resource"],
            _ => &[],
        }
    }
}

/// Latin text in UTF-16 has a zero in every other byte, and none in between. Padding has them in runs.
fn utf16_without_mark(text: &[u8]) -> Option<&'static str> {
    let (pairs, _) = text[..text.len().min(512)].as_chunks::<2>();
    let mostly = |test: fn(&&[u8; 2]) -> bool| 2 * pairs.iter().filter(test).count() > pairs.len();
    if mostly(|pair| matches!(pair, [1..=255, 0])) {
        Some("utf-16le")
    } else {
        mostly(|pair| matches!(pair, [0, 1..=255])).then_some("utf-16be")
    }
}

/// The decoders of binary formats can panic on a damaged file.
fn contained<T>(decode: impl FnOnce() -> Result<T>) -> Result<T> {
    catch_unwind(AssertUnwindSafe(decode)).unwrap_or_else(|_| Err(damaged("its contents are inconsistent")))
}
