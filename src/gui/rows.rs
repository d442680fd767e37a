//! The rows behind a selection and a span: finding, sorting and writing them.

use std::io::Write;
use std::sync::Arc;

use super::job::Same;
use super::results::Question;
use super::table::{Sort, pasted};
use crate::analysis::events::{Attribution, Attributor};
use crate::error::{Error, Result};
use crate::events::{Column, EventLog, Selection, Time};
use crate::progress::Progress;
use crate::project::{Cell, FileNames, RowWriter};
use crate::train::Fit;

/// A list holds no more, but a file gets them all.
const MOST_LISTED: usize = 250_000;

/// The events in a span that any of some selections holds.
#[derive(Clone, PartialEq)]
pub(crate) struct RowsIn {
    pub fit: Same<Fit>,
    pub selections: Vec<Selection>,
    pub span: [f64; 2],
}

pub(crate) struct Rows {
    log: Arc<EventLog>,
    pub rows: Vec<ListedEvent>,
    /// How many there are, listed or not.
    pub total: usize,
}

pub(crate) struct ListedEvent {
    /// Its place in the log.
    pub event: u32,
    /// Its place among the fit's events, and the model's account of it.
    pub judged: Option<(u32, Attribution)>,
}

/// A column of the rows.
#[derive(Debug, Clone, Copy, PartialEq)]
pub(crate) enum Field {
    Time,
    Mode(usize),
    Kept(usize),
    File,
    Line,
    FollowUp,
    Parent,
    Surprise,
}

impl Field {
    pub fn all(log: &EventLog) -> Vec<Self> {
        let modes = log.displayed_modes().map(|(mode, _)| Self::Mode(mode));
        [Self::Time]
            .into_iter()
            .chain(modes)
            .chain((0..log.kept.columns.len()).map(Self::Kept))
            .chain(log.kept.file.as_ref().map(|_| Self::File))
            .chain([Self::Line, Self::FollowUp, Self::Parent, Self::Surprise])
            .collect()
    }

    /// Its name in a file.
    pub fn name(self, log: &EventLog) -> &str {
        match self {
            Self::Time => "time",
            Self::Mode(mode) => &log.modes[mode].name,
            Self::Kept(column) => &log.kept.columns[column].name,
            Self::File => Column::FILE,
            Self::Line => "line",
            Self::FollowUp => "followup_chance",
            Self::Parent => "parent_line",
            Self::Surprise => "surprise",
        }
    }

    pub fn cell<'a>(self, log: &'a EventLog, row: &ListedEvent) -> Cell<'a> {
        let event = row.event as usize;
        let rounded = |value: f64| Cell::Number((value * 1e6).round() / 1e6);
        match (self, row.judged) {
            (Self::Time, _) => Cell::Time(Time::new(log.clock, log.times[event])),
            (Self::Mode(mode), _) => Cell::Text(&log.modes[mode].labels[log.entities(event)[mode] as usize]),
            (Self::Kept(column), _) => Cell::Text(log.kept.columns[column].text(event)),
            (Self::File, _) => log.kept.file.as_ref().map_or(Cell::Blank, |file| Cell::Text(file.text(event))),
            (Self::Line, _) => Cell::Count(log.lines[event] as usize),
            (_, None) => Cell::Blank,
            (Self::FollowUp, Some((_, account))) => rounded(account.followup_chance),
            (Self::Surprise, Some((_, account))) => rounded(account.surprise),
            // A parent with next to no chance would only be noise in the column.
            (Self::Parent, Some((_, account))) => match account.parent.filter(|parent| parent.1 >= 0.01) {
                Some((parent, _)) => Cell::Count(log.lines[parent as usize] as usize),
                None => Cell::Blank,
            },
        }
    }
}

impl Question for RowsIn {
    type Answer = Rows;
    const KEPT: usize = 2;

    fn answer(self, progress: &Progress) -> Result<Rows> {
        self.find(MOST_LISTED, progress)
    }
}

impl RowsIn {
    fn find(&self, most: usize, progress: &Progress) -> Result<Rows> {
        let log = &self.fit.0.log;
        let [first, end] = self.span.map(|edge| log.times.partition_point(|&time| time < edge) as u32);
        let is_selected = |&event: &u32| self.selections.iter().any(|one| one.contains(log.entities(event as usize)));
        let mut selected = (first..end).filter(is_selected);
        let events: Vec<u32> = selected.by_ref().take(most).collect();
        let total = events.len() + selected.count();
        let attributor = Attributor::new(&self.fit.0);
        let accounts = attributor.attribute(&events, progress)?;
        let row = |(event, account)| ListedEvent { event, judged: attributor.place(event).zip(account) };
        Ok(Rows { log: log.clone(), rows: events.into_iter().zip(accounts).map(row).collect(), total })
    }

    pub fn write(&self, sort: Sort, out: impl Write, progress: &Progress) -> Result<()> {
        let found = self.find(usize::MAX, progress)?;
        let log = &found.log;
        let fields = Field::all(log);
        let names: Vec<&str> = fields.iter().map(|field| field.name(log)).collect();
        let files = FileNames::of_log(log);
        let mut table = RowWriter::csv(out, &names).map_err(Error::output)?;
        for &place in found.order(sort).iter() {
            let cells = fields.iter().map(|field| match (field, field.cell(log, &found.rows[place as usize])) {
                (Field::File, Cell::Text(path)) => Cell::Text(files.name(path)),
                (_, cell) => cell,
            });
            table.row(cells).map_err(Error::output)?;
        }
        table.finish().map_err(Error::output)
    }
}

impl Rows {
    /// Text runs upwards and figures downwards, as a table's arrows say.
    pub fn order(&self, sort: Sort) -> Arc<[u32]> {
        let field = Field::all(&self.log).get(sort.column).copied().unwrap_or(Field::Time);
        let numbers = match field {
            Field::Kept(column) => {
                self.log.kept.columns[column].numbers().map(|all| (all, &self.log.kept.columns[column].ids))
            }
            _ => None,
        };
        let cell = |row: &ListedEvent| match &numbers {
            Some((numbers, ids)) => numbers[ids[row.event as usize] as usize].map_or(Cell::Blank, Cell::Number),
            None => field.cell(&self.log, row),
        };
        let key = |row: &ListedEvent| match cell(row) {
            Cell::Text(text) => (0.0, text.to_lowercase()),
            Cell::Count(count) => (-(count as f64), String::new()),
            Cell::Number(number) => (-number, String::new()),
            _ => (f64::INFINITY, String::new()),
        };
        let keys: Vec<_> = self.rows.iter().map(key).collect();
        let mut order: Vec<u32> = (0..keys.len() as u32).collect();
        order.sort_by(|&a, &b| {
            let [a, b] = [a, b].map(|row| &keys[row as usize]);
            a.0.total_cmp(&b.0).then_with(|| a.1.cmp(&b.1))
        });
        if sort.is_reversed {
            order.reverse();
        }
        order.into()
    }

    pub fn tab_separated(&self, order: &[u32]) -> String {
        let log = &self.log;
        let fields = Field::all(log);
        let line = |cell: &dyn Fn(&Field) -> String| fields.iter().map(cell).collect::<Vec<_>>().join("\t") + "\n";
        let rows =
            order.iter().map(|&place| line(&|field| pasted(&field.cell(log, &self.rows[place as usize]).for_csv())));
        [line(&|field| pasted(field.name(log)))].into_iter().chain(rows).collect()
    }
}
