//! The rows of a selection, with the columns of their source.

use std::io::Write;
use std::sync::Arc;

use super::{Explorer, Selection};
use crate::analysis::events::Attributor;
use crate::error::{Error, Result};
use crate::events::{EventLog, Time};
use crate::progress::Progress;
use crate::project::rows::{Cell, RowWriter, optional, safe_cell};
use crate::project::{FileNames, Project};
use crate::text;

/// Some rows of a log, in time order until they are sorted.
#[derive(Debug, Clone)]
pub struct RowList {
    log: Arc<EventLog>,
    rows: Vec<u32>,
    columns: Vec<RowColumn>,
    /// For each of the log's rows that the model was asked about: its chance of being a follow-up, and its surprise.
    judged: Arc<foldhash::HashMap<u32, [f64; 2]>>,
}

/// A column of a [`RowList`].
#[derive(Debug, Clone, PartialEq)]
#[non_exhaustive]
pub struct RowColumn {
    /// Its name, which no other has.
    pub name: String,
    /// Whether it holds numbers.
    pub is_number: bool,
    /// What it is, unless it is the source's own.
    pub description: &'static str,
    field: Field,
}

#[derive(Debug, Clone, Copy, PartialEq)]
enum Field {
    Time,
    Count,
    Cell(usize),
    File,
    Line,
    Judged(usize),
}

impl Explorer {
    /// The selected rows.
    pub fn rows(&self, selection: &Selection) -> RowList {
        let (log, report) = (&self.dataset().log, &self.dataset().report);
        let rows = self.table().within(&self.rows_of(&selection.picks), self.span_of(selection)).to_vec();
        let mut list = RowList { log: log.clone(), rows, columns: Vec::new(), judged: Arc::default() };
        list.add(report.time_columns.first().map_or("time", String::as_str), false, "", Field::Time);
        for (place, column) in log.rows.columns.iter().enumerate() {
            let is_number =
                |value: &String| text::is_missing(value) || text::number_readings(value.as_bytes()) != [None; 2];
            let is_number = place >= log.modes.len() && column.values.iter().take(200).all(is_number);
            list.add(&column.name, is_number, "", Field::Cell(place));
        }
        if log.rows.counts.is_some() {
            list.add(report.recipe.count.as_deref().unwrap_or("count"), true, "", Field::Count);
        }
        if log.rows.files.len() > 1 {
            list.add("file", false, "The file that the row is in", Field::File);
        }
        list.add("row in file", true, "Where the row is in its file, counted from the file's top", Field::Line);
        list
    }
}

impl RowList {
    fn add(&mut self, name: &str, is_number: bool, description: &'static str, field: Field) {
        let mut name = name.to_owned();
        while self.columns.iter().any(|other| other.name == name) {
            name += "_";
        }
        self.columns.push(RowColumn { name, is_number, description, field });
    }

    /// How many rows it has.
    pub fn len(&self) -> usize {
        self.rows.len()
    }

    /// Whether it has none.
    pub fn is_empty(&self) -> bool {
        self.rows.is_empty()
    }

    /// The time, the source's other columns, and where each row is in it.
    pub fn columns(&self) -> &[RowColumn] {
        &self.columns
    }

    /// The place among the log's events of the row at a place in the list. A row of totals is no one event.
    pub fn event(&self, place: usize) -> Option<usize> {
        self.log.rows.counts.is_none().then(|| self.rows[place] as usize)
    }

    /// The same with what a model of this log makes of each row, unless they are totals.
    pub fn judged_by(mut self, project: &Project, progress: &Progress) -> Result<Self> {
        if self.log.rows.counts.is_none() && Arc::ptr_eq(&self.log, &project.fit.log) {
            let accounts = Attributor::new(&project.fit).attribute(&self.rows, progress)?;
            let judged = self.rows.iter().zip(accounts).filter_map(|(&row, account)| Some((row, account?)));
            self.judged =
                Arc::new(judged.map(|(row, account)| (row, [account.followup_chance, account.surprise])).collect());
            if project.fit.shows_follow_ups() {
                self.add("follow-up", true, "The chance that it followed up on an earlier event", Field::Judged(0));
            }
            let description = "How unexpected its labels were at its time, in nats. 2.3 more means a tenth as likely";
            self.add("surprise", true, description, Field::Judged(1));
        }
        Ok(self)
    }

    fn cell(&self, row: u32, field: Field) -> Cell<'_> {
        let (rows, place) = (&self.log.rows, row as usize);
        match field {
            Field::Time => Cell::Time(Time::new(rows.clock, rows.times[place])),
            Field::Count => Cell::Number(rows.count(place)),
            Field::Cell(column) => Cell::Text(rows.columns[column].text(place)),
            Field::File => optional(rows.file_name(place), Cell::Text),
            Field::Line => Cell::Count(rows.lines[place] as usize),
            Field::Judged(which) => {
                optional(self.judged.get(&row).map(|both| (both[which] * 1e6).round() / 1e6), Cell::Number)
            }
        }
    }

    /// The cells of the row at a place in the list, as people read them.
    pub fn texts(&self, place: usize) -> Vec<String> {
        let text = |column: &RowColumn| match (column.field, self.cell(self.rows[place], column.field)) {
            (_, Cell::Time(time)) => self.log.clock.moment(time.seconds(), self.log.resolution),
            (Field::Judged(0), Cell::Number(chance)) => text::percent(chance),
            (Field::Judged(_), Cell::Number(nats)) => format!("{nats:.1}"),
            (_, Cell::Count(line)) => text::count(line),
            (_, Cell::Text(text)) => text.into(),
            (_, other) => other.for_csv().into(),
        };
        self.columns.iter().map(text).collect()
    }

    /// Sorted by a column: times and text upwards and numbers downwards, unless that is reversed. Blanks come last.
    pub fn sorted(mut self, column: usize, is_reversed: bool) -> Self {
        let Some(RowColumn { field, is_number, .. }) = self.columns.get(column).cloned() else { return self };
        let rows = &self.log.rows;
        let of_values: Vec<f64> = match field {
            Field::Cell(column) => match rows.columns[column].numbers().filter(|_| is_number) {
                Some(numbers) => numbers.into_iter().map(|number| number.map_or(f64::NAN, |number| -number)).collect(),
                None => {
                    let values = &rows.columns[column].values;
                    let mut order: Vec<usize> = (0..values.len()).collect();
                    order.sort_by_cached_key(|&id| values[id].to_lowercase());
                    let mut ranks = vec![0.0; values.len()];
                    order.into_iter().enumerate().for_each(|(rank, id)| ranks[id] = rank as f64);
                    ranks
                }
            },
            _ => Vec::new(),
        };
        let key = |row: u32| match (field, self.cell(row, field)) {
            (Field::Cell(column), _) => of_values[rows.columns[column].ids[row as usize] as usize],
            (Field::File, _) => rows.file(row as usize) as f64,
            (_, Cell::Time(time)) => time.seconds(),
            (_, Cell::Count(count)) => -(count as f64),
            (_, Cell::Number(number)) => -number,
            _ => f64::NAN,
        };
        let way = if is_reversed { -1.0 } else { 1.0 };
        let mut keyed: Vec<(f64, u32)> = self.rows.iter().map(|&row| (way * key(row), row)).collect();
        keyed.sort_by(|a, b| a.0.is_nan().cmp(&b.0.is_nan()).then(a.0.total_cmp(&b.0)));
        self.rows = keyed.into_iter().map(|(_, row)| row).collect();
        self
    }

    /// Writes all of it as CSV, with files named without their folders.
    pub fn write_csv(&self, out: impl Write) -> Result<()> {
        let files = FileNames::of_rows(&self.log.rows);
        let names: Vec<&str> = self.columns.iter().map(|column| column.name.as_str()).collect();
        let mut table = RowWriter::csv(out, &names).map_err(Error::output)?;
        for &row in &self.rows {
            let cells = self.columns.iter().map(|column| match (column.field, self.cell(row, column.field)) {
                (Field::File, Cell::Text(path)) => Cell::Text(files.name(path)),
                (_, cell) => cell,
            });
            table.row(cells).map_err(Error::output)?;
        }
        table.finish().map_err(Error::output)
    }

    /// Its first rows with a header, as a spreadsheet takes them from the clipboard.
    pub fn tab_separated(&self, most: usize) -> String {
        let header = Self::pasted_line(self.columns.iter().map(|column| &column.name));
        let line = |&row: &u32| {
            Self::pasted_line(self.columns.iter().map(|column| self.cell(row, column.field).for_csv().to_string()))
        };
        [header].into_iter().chain(self.rows.iter().take(most).map(line)).collect()
    }

    /// Any cells as one such line. Text that a spreadsheet would run as a formula gets a leading apostrophe.
    pub fn pasted_line(cells: impl IntoIterator<Item = impl AsRef<str>>) -> String {
        let cells =
            cells.into_iter().map(|cell| safe_cell(&cell.as_ref().replace(['\t', '\n', '\r'], " ")).into_owned());
        cells.collect::<Vec<_>>().join("\t") + "\n"
    }
}
