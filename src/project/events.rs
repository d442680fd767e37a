//! A row for each event, to join back to the table that it came from.

use std::io::Write;
use std::ops::{Bound, Range, RangeBounds};

use super::rows::{Cell, Format, RowWriter, header_with_modes, optional};
use super::{FileNames, Query, Table};
use crate::analysis::events::{Attribution, Attributor};
use crate::error::{Error, Result};
use crate::events::{Column, EventLog, Selection, Time};

/// Events are explained this many at a time.
const BATCH: usize = 16_384;

/// One event, and what the model makes of it.
///
/// The figures are `None` where the event has a label that the model does not know. They are rounded to six decimals.
/// Those on follow-ups are also `None` where the clock cannot show any.
#[derive(Debug, Clone, PartialEq)]
#[non_exhaustive]
pub struct Event<'a> {
    /// Its line in the source, from 1.
    pub line: usize,
    /// The file that the line is in, where the log was read from several.
    pub file: Option<&'a str>,
    /// When it was recorded.
    pub time: Time,
    /// Its label in each of [`Project::modes`](super::Project::modes).
    pub labels: Vec<&'a str>,
    /// Its cell in each of [`Project::kept_columns`](super::Project::kept_columns).
    pub kept: Vec<&'a str>,
    /// Whether it was kept from training, to score the model on.
    pub held_out: bool,
    /// The chance that it followed up on an earlier event, and did not come of itself.
    pub followup_chance: Option<f64>,
    /// The line of the event that it most likely followed, if any has a chance of 0.0001.
    pub parent_line: Option<usize>,
    /// The file that the parent's line is in, where there are several.
    pub parent_file: Option<&'a str>,
    /// The chance that it followed that very event; 0 if there is none.
    pub parent_chance: Option<f64>,
    /// How unexpected its labels were at its time, in nats.
    ///
    /// This is −ln of the chance that its entry has an event within the log's mean time between two
    /// events, at the rate that the entry had just before it. So it is never negative, and has no
    /// unit of time. An event that is 2.3 more surprising than another was a tenth as likely.
    pub surprise: Option<f64>,
}

/// The events of a [`Query`] in time order, worked out a batch at a time as they are asked for.
///
/// It ends after an error, which comes only of cancelling, or of a query that narrows a column that is no mode.
pub struct Events<'a> {
    query: Query<'a>,
    selection: Result<Selection>,
    attributor: Attributor<'a>,
    /// The places in the log that the query's period holds.
    period: Range<usize>,
    /// Those of them that have not been looked at.
    unread: Range<usize>,
    batch: std::vec::IntoIter<(u32, Option<Attribution>)>,
}

impl<'a> Query<'a> {
    /// Each selected event that was recorded in `period`; `..` is the whole log.
    pub fn events(&self, period: impl RangeBounds<Time>) -> Events<'a> {
        let times = &self.source.fit.log.times;
        let before = |time: &Time| times.partition_point(|&other| other < time.seconds());
        let through = |time: &Time| times.partition_point(|&other| other <= time.seconds());
        let first = match period.start_bound() {
            Bound::Included(time) => before(time),
            Bound::Excluded(time) => through(time),
            Bound::Unbounded => 0,
        };
        let end = match period.end_bound() {
            Bound::Included(time) => through(time),
            Bound::Excluded(time) => before(time),
            Bound::Unbounded => times.len(),
        };
        Events {
            query: self.clone(),
            selection: self.filter.selection(self.log),
            attributor: Attributor::new(&self.source.fit),
            period: first..end,
            unread: first..end,
            batch: Vec::new().into_iter(),
        }
    }
}

impl<'a> Events<'a> {
    fn log(&self) -> &'a EventLog {
        &self.query.source.fit.log
    }

    fn refill(&mut self) -> Result<()> {
        let log = self.log();
        let selection = self.selection.as_ref().map_err(Error::clone)?;
        let selected = self.unread.by_ref().filter(|&event| selection.contains(log.entities(event)));
        let events: Vec<u32> = selected.take(BATCH).map(|event| event as u32).collect();
        let accounts = self.attributor.attribute(&events, &self.query.progress)?;
        self.query.progress.report(1.0 - self.unread.len() as f64 / self.period.len() as f64)?;
        self.batch = events.into_iter().zip(accounts).collect::<Vec<_>>().into_iter();
        Ok(())
    }

    fn next_account(&mut self) -> Option<Result<(usize, Option<Attribution>)>> {
        if self.batch.len() == 0
            && !self.unread.is_empty()
            && let Err(error) = self.refill()
        {
            self.unread = 0..0;
            return Some(Err(error));
        }
        self.batch.next().map(|(event, account)| Ok((event as usize, account)))
    }

    fn row(&self, event: usize, account: Option<Attribution>) -> Event<'a> {
        let log = self.log();
        let entities = log.entities(event);
        let rounded = |value: f64| (value * 1e6).round() / 1e6;
        let origin = account.filter(|_| !self.query.source.fit.hides_follow_ups());
        let parent = origin.and_then(|account| account.parent);
        let file = |event| log.kept.file.as_ref().map(|file| file.text(event));
        Event {
            line: log.lines[event] as usize,
            file: file(event),
            kept: log.kept.columns.iter().map(|column| column.text(event)).collect(),
            parent_file: parent.and_then(|(parent, _)| file(parent as usize)),
            time: Time::new(log.clock, log.times[event]),
            labels: log.displayed_modes().map(|(k, mode)| mode.labels[entities[k] as usize].as_str()).collect(),
            held_out: event >= self.query.source.fit.boundary.events,
            followup_chance: origin.map(|account| rounded(account.followup_chance)),
            parent_line: parent.map(|(parent, _)| log.lines[parent as usize] as usize),
            parent_chance: origin.map(|_| parent.map_or(0.0, |(_, chance)| rounded(chance))),
            surprise: account.map(|account| rounded(account.surprise)),
        }
    }

    fn header(&self) -> Vec<String> {
        let figures = ["held_out", "followup_chance", "parent_line", "parent_chance", "surprise"];
        let kept = &self.log().kept;
        let files = if kept.file.is_some() { &["file", "parent_file"][..] } else { &[] };
        let mut header = header_with_modes(&["line", "time"], self.log(), &[&figures, files].concat());
        for column in &kept.columns {
            let mut name = column.name.clone();
            while header.contains(&name) {
                name += "_kept";
            }
            header.push(name);
        }
        header
    }

    /// What `eventlens events` prints, all of it in memory.
    pub fn table(mut self) -> Result<Table> {
        let (header, log) = (self.header(), self.log());
        let mut rows = Vec::new();
        while let Some((index, account)) = self.next_account().transpose()? {
            rows.push((index, self.row(index, account)));
        }
        let mut table = Table::of(rows)
            .count("line", |row| row.1.line)
            .time("time", |row| row.1.time)
            .texts(&header[2..][..log.modes.len()], |row, mode| row.1.labels[mode].to_owned())
            .flag("held_out", |row| row.1.held_out)
            .number("followup_chance", |row| row.1.followup_chance)
            .count("parent_line", |row| row.1.parent_line)
            .number("parent_chance", |row| row.1.parent_chance)
            .number("surprise", |row| row.1.surprise);
        if log.kept.file.is_some() {
            table = table.text("file", |row| row.1.file.map(String::from));
            table = table.text("parent_file", |row| row.1.parent_file.map(String::from));
        }
        for (column, name) in log.kept.columns.iter().zip(&header[header.len() - log.kept.columns.len()..]) {
            table = match column.numbers() {
                Some(numbers) => table.number(name, |row| numbers[column.ids[row.0] as usize]),
                None => table.text(name, |row| Some(column.text(row.0).to_owned()).filter(|text| !text.is_empty())),
            };
        }
        Ok(table.into())
    }

    /// Writes what `eventlens events` prints, without holding it in memory.
    pub fn write(self, format: Format, out: impl Write) -> Result<()> {
        self.write_naming(None, format, out)
    }

    /// The same, with `names` in place of the files' paths if they are given.
    pub(super) fn write_naming(mut self, names: Option<&FileNames>, format: Format, out: impl Write) -> Result<()> {
        let shown = |file| names.map_or(file, |names| names.name(file));
        let (header, kept) = (self.header(), &self.log().kept);
        let numbers: Vec<_> = kept.columns.iter().map(Column::numbers).collect();
        let mut table = RowWriter::new(format, out, "events", &header).map_err(Error::output)?;
        while let Some((index, account)) = self.next_account().transpose()? {
            let event = self.row(index, account);
            let place = [Cell::Count(event.line), Cell::Time(event.time)];
            let figures = [
                Cell::Flag(event.held_out),
                optional(event.followup_chance, Cell::Number),
                optional(event.parent_line, Cell::Count),
                optional(event.parent_chance, Cell::Number),
                optional(event.surprise, Cell::Number),
            ];
            let labels = event.labels.into_iter().map(Cell::Text);
            let [file, parent_file] = [event.file, event.parent_file].map(|file| file.map(shown));
            let files = file.into_iter().flat_map(|file| [Cell::Text(file), optional(parent_file, Cell::Text)]);
            let cells = kept.columns.iter().zip(&numbers).map(|(column, numbers)| match numbers {
                Some(numbers) => optional(numbers[column.ids[index] as usize], Cell::Number),
                None => optional(Some(column.text(index)).filter(|text| !text.is_empty()), Cell::Text),
            });
            table
                .row(place.into_iter().chain(labels).chain(figures).chain(files).chain(cells))
                .map_err(Error::output)?;
        }
        table.finish().map_err(Error::output)
    }
}

impl<'a> Iterator for Events<'a> {
    type Item = Result<Event<'a>>;

    fn next(&mut self) -> Option<Self::Item> {
        Some(self.next_account()?.map(|(event, account)| self.row(event, account)))
    }
}

impl std::fmt::Debug for Events<'_> {
    fn fmt(&self, out: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        out.debug_struct("Events").field("unread", &self.unread).finish_non_exhaustive()
    }
}
