//! Where a table starts, and what its columns are called.

use std::collections::{BTreeMap, HashMap, HashSet};

use super::guess::Name;
use super::labels;
use super::table::{Mark, OwnedRow, Row, Table, TableRules};
use super::time::Shape;
use crate::error::{Error, ErrorKind, Result};
use crate::message::{Setting, phrase};
use crate::text::{listed, quoted};

/// The header is looked for among this many rows.
pub const HEAD_ROWS: usize = 300;

#[derive(Debug, Clone, Default)]
pub struct Layout {
    /// Unique and never blank.
    pub names: Vec<String>,
    /// Whether the names come from the file.
    pub named: bool,
    /// The rows of data start here.
    pub first_line: u32,
    /// The rows above the table, such as a title.
    pub rows_above: usize,
    pub delimiter: Option<u8>,
    /// Whether the first rows hold any date.
    pub has_dates: bool,
    /// The zones of the first columns, where a table in memory has them.
    pub zones: Vec<Option<String>>,
    /// The header's line, if its bytes do not fit the encoding.
    pub garbled_header: Option<u32>,
    /// The header's cells as they are written. Empty if no row is the header.
    header: Vec<String>,
    /// Whether the header is one of several remarks, which come again wherever the program was started again.
    has_remarks: bool,
    /// The column that best tells a row of data from a header: one of dates, or else of numbers.
    telling: usize,
    /// A row of text with fewer fields has lost some.
    fewest_fields: usize,
    /// A row of text with more fields has gained some, even if the last are blank.
    most_fields: usize,
}

/// How a row of text fails to match the columns.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Misfit {
    TooFew,
    TooMany,
}

impl Layout {
    /// `rows` are the table's first.
    pub fn find_in(rows: &[OwnedRow], table: &Table, rules: &TableRules) -> Result<Self> {
        let has_date = |row: &OwnedRow| row.row().texts().any(|text| Shape::of(text) == Shape::Date);
        let has_dates = rows.iter().rev().take(20).any(has_date);
        if let Some(names) = table.schema() {
            let zone = |column| Some(table.in_memory()?.zone(column)?.to_owned());
            let zones = (0..names.len()).map(zone).collect();
            return Ok(Self { names: unique(names), named: true, has_dates, zones, ..Self::default() });
        }
        if rows.is_empty() {
            return Err(Error::of(ErrorKind::TooFewEvents, "It holds no rows, so there are no events.")
                .with_remedy("Export or download it again."));
        }
        let delimiter = table.delimiter();
        let mut rows: Vec<Row> = rows.iter().map(OwnedRow::row).collect();
        rows.truncate(second_header(&rows).unwrap_or(rows.len()));
        let body = Body::new(&rows, delimiter);
        let header = match rules.header {
            Some(false) => None,
            Some(true) => body.header(rules).or(Some(body.first_row())),
            None => body.header(rules),
        };
        let mut start = header.map_or_else(|| body.first_row(), |header| header + 1);
        let has_remarks = header.is_some_and(|header| lists_fields(&rows[header]));
        start += rows[start..].iter().take_while(|row| has_remarks && row.text(0).starts_with('#')).count();
        let data = &rows[start..];
        let used = commonest(data.iter().map(Row::used)).unwrap_or(0);
        let mut names = header.map_or(Ok(Vec::new()), |header| body.names(&rows[header], used))?;
        let fields = commonest(data.iter().map(Row::len)).unwrap_or(0);
        let widest = data.iter().filter(|row| delimiter.is_none() || row.len() == fields).map(Row::used).max();
        let last_name = names.iter().rposition(|name| !name.is_empty()).map_or(0, |last| last + 1);
        names.resize(last_name.max(widest.unwrap_or(0)), String::new());

        let width = names.len();
        // Some programs leave out the blank fields at the end of a row.
        let short_rows = data.iter().filter(|row| row.len() < width && row.filled() > 1).count();
        let ragged = short_rows > 2 && 10 * short_rows > data.len();
        // Where the last column may be blank, a row with a field too many can end in a blank too.
        let ends_blank = 10 * data.iter().filter(|row| row.len() >= width && row.used() < width).count() > data.len();
        Ok(Self {
            names: unique(names),
            named: header.is_some(),
            first_line: header.map_or_else(|| rows[start].line, |_| rows[start - 1].line.saturating_add(1)),
            rows_above: header.unwrap_or(start),
            delimiter,
            has_dates,
            zones: Vec::new(),
            garbled_header: header
                .map(|header| rows[header])
                .filter(|row| row.mark == Mark::Garbled)
                .map(|row| row.line),
            header: header.map_or_else(Vec::new, |header| header_cells(&rows[header])),
            has_remarks,
            telling: (0..body.shapes.len()).rev().max_by_key(|&column| body.shapes[column]).unwrap_or(0),
            fewest_fields: if ragged { 0 } else { width },
            most_fields: if ends_blank { fields.max(width) } else { usize::MAX },
        })
    }

    #[inline]
    pub fn misfit(&self, row: &Row) -> Option<Misfit> {
        let width = self.names.len();
        if row.len() == width || self.delimiter.is_none() {
            None
        } else if row.len() < self.fewest_fields {
            Some(Misfit::TooFew)
        } else {
            (row.len() > self.most_fields || row.used() > width).then_some(Misfit::TooMany)
        }
    }

    /// Whether a row is a header, as in files that were joined end to end. Its columns may be in another order.
    #[inline]
    pub fn is_header(&self, row: &Row) -> bool {
        !self.header.is_empty()
            && ((self.has_remarks && row.cell(0).starts_with(b"#"))
                || (!row.cell(self.telling).first().is_some_and(u8::is_ascii_digit) && self.has_names(row)))
    }

    fn has_names(&self, row: &Row) -> bool {
        let is_name = |column: usize, name: &String| bare(row.cell(column)).eq_ignore_ascii_case(name.as_bytes());
        let telling = &self.header[self.telling.min(self.header.len() - 1)];
        if !telling.is_empty() && is_name(self.telling, telling) {
            return true;
        }
        let in_place =
            self.header.iter().enumerate().filter(|&(column, name)| !name.is_empty() && is_name(column, name));
        let is_somewhere = |name: &&String| !name.is_empty() && (0..row.len()).any(|column| is_name(column, name));
        let is_most = |count: usize| 2 * count > self.header.len();
        is_most(in_place.count())
            || (is_somewhere(&telling) && is_most(self.header.iter().filter(is_somewhere).count()))
    }

    /// The layout of the rows below a later header, unless that is the same header again.
    pub fn below(&self, header: &Row) -> Option<Self> {
        if self.has_remarks && !lists_fields(header) {
            return None;
        }
        let cells = header_cells(header);
        if cells.len() == self.header.len() && cells.iter().zip(&self.header).all(|(a, b)| a.eq_ignore_ascii_case(b)) {
            return None;
        }
        let names = unique(cells.clone());
        let telling = self.names.get(self.telling).and_then(|name| places(&names, std::slice::from_ref(name))[0]);
        Some(Self {
            fewest_fields: if self.fewest_fields == 0 { 0 } else { names.len() },
            most_fields: usize::MAX,
            telling: telling.unwrap_or(0),
            header: cells,
            names,
            ..self.clone()
        })
    }

    /// Fields that end at semicolons come from where the decimal mark is a comma.
    pub fn has_decimal_comma(&self) -> bool {
        self.delimiter == Some(b';')
    }

    /// The column of this name, whatever its case and outer spaces, or of this number.
    pub fn find(&self, name: &str) -> Option<usize> {
        let by_key = |keep_case| {
            let key = labels::key(name, keep_case);
            self.names.iter().position(|name| labels::key(name, keep_case) == key)
        };
        let by_number = || name.trim().parse::<usize>().ok()?.checked_sub(1).filter(|&at| at < self.names.len());
        by_key(true).or_else(|| by_key(false)).or_else(by_number)
    }

    /// The error for a column that `setting` names and the table lacks.
    pub fn lacks(&self, name: &str, setting: Setting) -> Error {
        Error::of(ErrorKind::NotFound, format!("There is no column {}.", quoted(name))).with_remedy(phrase![
            "Give ",
            setting,
            format!(" one of {}.", listed(&self.names))
        ])
    }
}

/// Where each of `wanted` is among `names`: as it is spelled or, failing that, in any case.
pub fn places(names: &[String], wanted: &[String]) -> Vec<Option<usize>> {
    let exact: HashMap<&String, usize> = names.iter().zip(0..).collect();
    let taken: HashSet<&String> = wanted.iter().collect();
    let others = names.iter().zip(0..).filter(|(name, _)| !taken.contains(name));
    let loose: HashMap<String, usize> = others.map(|(name, place)| (labels::key(name, false), place)).collect();
    wanted.iter().map(|name| exact.get(name).or_else(|| loose.get(&labels::key(name, false))).copied()).collect()
}

/// A name without the byte order mark of a file that was joined on, and the quotes that the mark hid.
fn bare(cell: &[u8]) -> &[u8] {
    match cell.trim_ascii().strip_prefix("\u{FEFF}".as_bytes()) {
        Some([b'"', name @ .., b'"']) | Some(name) => name,
        None => cell.trim_ascii(),
    }
}

/// Where another export was pasted on with its columns in another order. Its rows say nothing of the first's.
fn second_header(rows: &[Row]) -> Option<usize> {
    let is_text = |row: &Row| row.filled() > 1 && row.texts().all(|text| Shape::of(text) <= Shape::Text);
    let names = |at: usize| header_cells(&rows[at]).iter().map(|name| name.to_lowercase()).collect::<Vec<_>>();
    let mut of_text = (0..rows.len()).filter(|&at| is_text(&rows[at]));
    let mut above = of_text.next()?;
    of_text.find(|&at| {
        let before = std::mem::replace(&mut above, at);
        let [first, second] = [before, at].map(names);
        let known: HashSet<_> = first.iter().filter(|name| !name.is_empty()).collect();
        let has_moved = |&(place, name): &(usize, &String)| known.contains(name) && first.get(place) != Some(name);
        at > before + 1 && second.iter().enumerate().filter(has_moved).count() > 1
    })
}

/// IIS, CloudFront and Zeek name their columns in one of several remarks.
fn lists_fields(row: &Row) -> bool {
    row.len() > 1 && ["#Fields:", "#fields"].contains(&row.text(0))
}

fn header_cells(header: &Row) -> Vec<String> {
    (usize::from(lists_fields(header))..header.used())
        .map(|column| String::from_utf8_lossy(bare(header.cell(column))).into())
        .collect()
}

/// The commonest value; of several, the greatest.
pub fn commonest<T: Ord>(values: impl Iterator<Item = T>) -> Option<T> {
    let mut counts = BTreeMap::<T, usize>::new();
    values.for_each(|value| *counts.entry(value).or_default() += 1);
    counts.into_iter().max_by_key(|&(_, count)| count).map(|(value, _)| value)
}

fn unique(names: Vec<String>) -> Vec<String> {
    let mut taken = HashSet::new();
    let name = |(name, number): (String, usize)| {
        let mut name = name.split(char::is_control).filter(|part| !part.is_empty()).collect::<Vec<_>>().join(" ");
        if name.is_empty() {
            name = format!("column {number}");
        }
        while !taken.insert(name.clone()) {
            name = format!("{name} ({number})");
        }
        name
    };
    names.into_iter().zip(1..).map(name).collect()
}

/// What the rows of data look like, so that the rows above them stand out.
struct Body<'a> {
    rows: &'a [Row<'a>],
    spaced: bool,
    is_text: bool,
    /// The usual number of cells that are not blank.
    filled: usize,
    /// The usual shape of each column.
    shapes: Vec<Shape>,
}

impl<'a> Body<'a> {
    fn new(rows: &'a [Row<'a>], delimiter: Option<u8>) -> Self {
        let wide: Vec<_> = rows.iter().filter(|row| row.filled() > 1).collect();
        let usual = if wide.is_empty() { rows.iter().collect() } else { wide[wide.len() / 2..].to_vec() };
        let width = commonest(usual.iter().map(|row| row.used())).unwrap_or(0);
        let shape = |column| commonest(usual.iter().map(|row| Shape::of(row.text(column)))).unwrap_or(Shape::Blank);
        Self {
            rows,
            spaced: delimiter == Some(b' '),
            is_text: delimiter.is_some(),
            filled: commonest(usual.iter().map(|row| row.filled())).unwrap_or(0),
            shapes: (0..width).map(shape).collect(),
        }
    }

    /// Whether a row has a date where the others do or, if they have none, most of their numbers.
    fn is_data(&self, row: &Row) -> bool {
        let telling = self.shapes.iter().max().copied().filter(|&shape| shape > Shape::Text);
        let columns = || (0..self.shapes.len()).filter(|&column| Some(self.shapes[column]) == telling);
        let matches = columns().filter(|&column| Some(Shape::of(row.text(column))) == telling).count();
        // A data frame without column names numbers them from 0.
        let is_numbering = row.len() > 2 && row.texts().zip(0..).all(|(text, number)| text.parse() == Ok(number));
        let enough = if telling == Some(Shape::Date) { matches > 0 } else { 2 * matches > columns().count() };
        enough && !self.is_comment(row) && !(is_numbering && row.line == 1)
    }

    fn is_comment(&self, row: &Row) -> bool {
        self.spaced && row.text(0).starts_with(['#', '%'])
    }

    /// Where the table starts if it has no header.
    fn first_row(&self) -> usize {
        let is_wide = |row: &Row| row.filled() >= self.filled && !self.is_comment(row);
        self.rows.iter().position(|row| self.is_data(row) || is_wide(row)).unwrap_or(0)
    }

    /// The row above the data that is most like a list of names.
    fn header(&self, rules: &TableRules) -> Option<usize> {
        if let Some(fields) = self.rows.iter().take_while(|row| row.text(0).starts_with('#')).position(lists_fields) {
            return Some(fields);
        }
        // "Exported, 2024-04-02" can pass for data, but not for a full row of it.
        let is_full = |row: &Row| self.is_data(row) && row.filled() >= self.filled.min(3);
        let Some(data) = self.rows.iter().position(is_full) else { return Some(self.first_row()) };
        let named: Vec<_> = rules.chosen.iter().map(|name| labels::key(name, false)).collect();
        let merit = |&at: &usize| {
            let row = self.rows[at];
            let names: HashSet<_> = row.texts().filter(|text| Shape::of(text) == Shape::Text).collect();
            let chosen = names.iter().filter(|name| named.contains(&labels::key(name, false))).count();
            let not_units = names.iter().filter(|name| !name.starts_with(['(', '['])).count();
            let fits = !self.is_text || row.len() == self.rows[data].len();
            (chosen, fits, not_units, names.iter().any(|name| Name::new(name).says_time()), at)
        };
        (0..data).filter(|&at| self.may_be_header(&self.rows[at], &self.rows[data..])).max_by_key(merit)
    }

    fn may_be_header(&self, row: &Row, data: &[Row]) -> bool {
        if self.is_comment(row) {
            return row.text(0).starts_with('#') && row.used() - usize::from(row.text(0) == "#") == self.shapes.len();
        }
        // A row of data with a bad time shares its labels with the rows below.
        let recurs = |&(column, text): &(usize, &str)| {
            !text.is_empty() && data.iter().any(|other| other.text(column) == text && self.is_data(other))
        };
        let is_numbering = row.text(0) == "0" && row.text(1) == "1" && row.line == 1;
        !self.is_data(row)
            && row.filled() >= self.filled.min(2)
            && 2 * row.filled() >= self.filled
            && (is_numbering || 2 * row.texts().enumerate().filter(recurs).count() < row.filled())
    }

    /// The header's names, lined up with rows that use `used` cells.
    fn names(&self, header: &Row, used: usize) -> Result<Vec<String>> {
        let mut names: Vec<String> = header.texts().map(String::from).collect();
        if lists_fields(header) {
            names.remove(0);
        } else if self.is_comment(header) {
            names[0].remove(0);
            names.retain(|name| !name.is_empty());
        }
        if !self.is_text || used <= names.len() {
            return Ok(names);
        }
        let split_time = self.shapes.windows(2).position(|pair| pair == [Shape::Date, Shape::TimeOfDay]);
        let data = || self.rows.iter().filter(|row| self.is_data(row));
        let is_numbered = data().zip(1..).all(|(row, number)| row.text(0).parse() == Ok(number));
        match split_time {
            Some(date) if self.spaced && used == names.len() + 1 && date < names.len() => {
                names.insert(date + 1, format!("{} of day", names[date]));
            }
            // R writes row numbers with no name above them.
            _ if is_numbered && used == names.len() + 1 => names.insert(0, String::new()),
            _ => {
                let line = header.line;
                let problem =
                    format!("The header on line {line} names {} columns, but the rows have {used}.", names.len());
                return Err(Error::of(ErrorKind::Ambiguous, problem).with_remedy(phrase![
                    "Check ",
                    Setting::Delimiter,
                    " and put fields that contain it in quotes, or give ",
                    Setting::Header.to("no"),
                    "."
                ]));
            }
        }
        Ok(names)
    }
}
