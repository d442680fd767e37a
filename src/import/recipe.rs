//! How a log's files are read.
//!
//! A recipe starts as what the user said. Reading guesses the rest and settles it, and a project saves
//! the result, so that a newer file is read as the first was. Which rows are wanted is no part of it.

use super::source::Part;
use super::time::BareClock;
use super::{Blank, DateOrder, ReadOptions, TimeUnit};
use crate::error::{Error, ErrorKind, Result};
use crate::events::{Clock, EventLog};
use crate::message::{Setting, phrase};

/// What is `None` or empty is left to be guessed.
#[derive(Debug, Clone, Default, PartialEq)]
pub(crate) struct Recipe {
    /// Whether a file has been read by it, so that what it says of a newer one may be out of date.
    pub is_settled: bool,
    pub delimiter: Option<char>,
    pub encoding: Option<String>,
    pub header: Option<bool>,
    pub sheet: Option<String>,
    /// The number of columns of a table with no header, which has nothing else to be known by.
    pub width: Option<usize>,
    pub time: Vec<String>,
    /// An empty list stands for a log of times alone.
    pub modes: Option<Vec<String>>,
    pub count: Option<String>,
    pub keep: Vec<String>,
    /// The column of messages, or `none`. Once the recipe is settled, `None` means that too.
    pub templates: Option<String>,
    pub times: TimeRules,
    /// The step of the clock.
    pub resolution: Option<f64>,
    pub keep_case: bool,
    pub blank: Option<Blank>,
}

/// How times are written.
#[derive(Debug, Clone, Default, PartialEq)]
pub(crate) struct TimeRules {
    /// As [`ReadOptions::time_format`] spells it.
    pub format: Option<String>,
    pub date_order: Option<DateOrder>,
    pub bare_clock: Option<BareClock>,
    pub unit: Option<TimeUnit>,
    pub zone: Option<String>,
    /// The year in which a log starts whose dates have none.
    pub year: Option<i16>,
}

impl Recipe {
    /// What the user said.
    pub fn asked(options: &ReadOptions) -> Self {
        Self {
            is_settled: false,
            delimiter: options.delimiter,
            encoding: options.encoding.clone(),
            header: options.header,
            sheet: options.sheet.clone(),
            width: None,
            time: options.time.clone(),
            modes: (!options.modes.is_empty()).then(|| options.modes.clone()),
            count: options.count.clone(),
            keep: options.keep.clone(),
            templates: options.templates.clone(),
            times: TimeRules {
                format: options.time_format.clone(),
                date_order: options.date_order,
                bare_clock: None,
                unit: options.time_unit,
                zone: options.time_zone.clone(),
                year: options.year,
            },
            resolution: options.resolution,
            keep_case: options.keep_case,
            blank: options.blank,
        }
    }

    /// For a log that came from no file: a newer file must have its modes and kept columns.
    pub fn of_log(log: &EventLog) -> Self {
        Self {
            is_settled: true,
            modes: Some(log.displayed_modes().map(|(_, mode)| mode.name.clone()).collect()),
            keep: log.kept.columns.iter().map(|column| column.name.clone()).collect(),
            resolution: Some(log.resolution),
            ..Self::default()
        }
    }

    /// The recipe for parts that may be datasets, whose times have been read already.
    pub(super) fn for_parts(&self, parts: &[Part]) -> Result<Self> {
        let datasets: Vec<_> = parts
            .iter()
            .filter_map(Part::columns)
            .filter_map(|all| all.names.first().zip(all.settled.as_ref()))
            .collect();
        let Some(&(time, first)) = datasets.first() else { return Ok(self.clone()) };
        if datasets.len() < parts.len() {
            return Err(Error::of(ErrorKind::InvalidSetting, "A dataset is not read together with other sources.")
                .with_remedy("Read those into a dataset first."));
        }
        let is_open = !self.is_settled && self.times.zone.is_none();
        let zone = if is_open { first.zone.clone() } else { self.times.zone.clone() };
        let name = |zone: &Option<String>| zone.as_deref().unwrap_or("UTC").trim().to_owned();
        if let Some((_, other)) =
            datasets.iter().find(|(_, other)| !name(&other.zone).eq_ignore_ascii_case(&name(&zone)))
        {
            let problem = format!("The dataset was read with the zone {}, and not {}.", name(&other.zone), name(&zone));
            let remedy = phrase!["Read it with ", Setting::TimeZone.to(name(&zone)), ", or give its own source."];
            return Err(Error::of(ErrorKind::InvalidSetting, problem).with_remedy(remedy));
        }
        let format = Some(if first.clock == Clock::Calendar { "dates" } else { "number" }.into());
        let unit = (first.clock == Clock::Elapsed).then_some(TimeUnit::Seconds);
        Ok(Self {
            time: vec![time.clone()],
            modes: self.modes.clone().or_else(|| Some(first.modes.clone())),
            count: self.count.clone().or_else(|| first.count.clone().filter(|_| !self.is_settled)),
            times: TimeRules { format, unit, zone, ..TimeRules::default() },
            width: None,
            ..self.clone()
        })
    }

    /// The same columns with the same meaning, in a file that another program may have saved.
    pub fn loosened(&self) -> Self {
        let times = TimeRules { format: None, ..self.times.clone() };
        Self { delimiter: None, header: None, times, ..self.clone() }
    }

    /// The column that is to get templates, if one is named.
    pub fn message_column(&self) -> Option<&String> {
        self.templates.as_ref().filter(|name| *name != "none")
    }

    /// The columns that it names.
    pub fn columns(&self) -> impl Iterator<Item = &String> {
        self.time
            .iter()
            .chain(self.modes.iter().flatten())
            .chain(&self.count)
            .chain(&self.keep)
            .chain(self.message_column())
    }
}
