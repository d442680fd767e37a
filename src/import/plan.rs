//! The columns to read: those that the user chose, and guesses for the rest.

use super::failure::{listed, quoted};
use super::filter::ValueFilter;
use super::guess::{self, Profile};
use super::layout::Layout;
use super::sample::{Reach, Sample};
use super::table::Table;
use super::time::Shape;
use super::{Question, ReadError, ReadOptions, Result};
use crate::events::MAX_MODES;
use crate::progress::Progress;
use crate::text;

pub struct Plan {
    pub sample: Sample,
    pub profiles: Vec<Profile>,
    pub time: Vec<usize>,
    pub modes: Vec<usize>,
}

impl Plan {
    /// A plan may lack its time or its modes; see [`Self::check`].
    pub fn new(table: &mut Table, options: &ReadOptions, progress: &Progress) -> Result<Self> {
        let plan = Self::from_sample(Sample::take(table, Reach::HEAD, options, progress)?, options);
        if !plan.sample.complete && plan.may_change_further_on(options) {
            return Ok(Self::from_sample(Sample::take(table, Reach::FAR, options, progress)?, options));
        }
        Ok(plan)
    }

    /// The head of a sorted file makes a column look constant, and that of a large file makes many
    /// users look like ids.
    fn may_change_further_on(&self, options: &ReadOptions) -> bool {
        self.profiles.iter().any(|profile| {
            let modes_wanted = match profile.unsuitable {
                Some(Profile::CONSTANT) if profile.shape == Shape::Date => {
                    return options.time.is_empty() && !profile.name.says_other_time();
                }
                Some(Profile::ID) if profile.distinct < profile.filled => 3,
                Some(Profile::CONSTANT | Profile::ID) => 2,
                _ => 0,
            };
            options.modes.is_empty() && self.modes.len() < modes_wanted
        })
    }

    fn from_sample(sample: Sample, options: &ReadOptions) -> Self {
        let layout = &sample.layout;
        let profiles: Vec<_> = (0..layout.names.len()).map(|column| Profile::new(&sample, column)).collect();
        let chosen = |names| columns_named(layout, names).into_iter().flatten().collect::<Vec<_>>();
        let (mut time, mut modes) = (chosen(&options.time), chosen(&options.modes));
        if options.time.is_empty() {
            time = guess::time_columns(&sample, &profiles, &modes, options);
        }
        if options.modes.is_empty() {
            let filters = ValueFilter::all(options, layout).unwrap_or_default();
            let pinned = filters.iter().filter(|filter| filter.pins()).map(|filter| filter.column);
            modes = guess::modes(&profiles, &pinned.chain(time.clone()).collect::<Vec<_>>());
        }
        Self { sample, profiles, time, modes }
    }

    pub fn names(&self, columns: &[usize]) -> Vec<String> {
        columns.iter().map(|&column| self.sample.layout.names[column].clone()).collect()
    }

    /// Fails unless the plan can be carried out.
    pub fn check(&self, options: &ReadOptions) -> Result<()> {
        let layout = &self.sample.layout;
        let ask = |question, message: String| Err(ReadError::ask(question, message));
        if self.sample.rows.is_empty() {
            return Err(ReadError::new("There are no events: it has a header, but no rows below it. Export it again."));
        }
        if let ([only], Some(_)) = (&layout.names[..], layout.delimiter) {
            let message = format!(
                "It has only one column, {}, but a log needs a time and at least one label. If another character \
                 separates the fields, give it with --delimiter.",
                quoted(only)
            );
            return ask(Question::Delimiter, message);
        }
        for (names, flag, question) in
            [(&options.time, "--time", Question::TimeColumn), (&options.modes, "--modes", Question::Modes)]
        {
            if let Some(name) = columns_named(layout, names).into_iter().find_map(Result::err) {
                return ask(question, layout.lacks(name, flag));
            }
        }
        match (self.time.len(), self.modes.len()) {
            (0, _) => ask(Question::TimeColumn, self.no_time()),
            (7.., _) => {
                ask(Question::TimeColumn, "--time takes at most six columns, from the year to the second.".into())
            }
            (_, 0) => ask(Question::Modes, self.no_modes()),
            (_, count) if count > MAX_MODES => ask(
                Question::Modes,
                format!("--modes names {count} columns, but the limit is {MAX_MODES}. Choose fewer."),
            ),
            _ => {
                let all = [&self.time[..], &self.modes].concat();
                let Some(twice) = (0..all.len()).find(|&at| all[..at].contains(&all[at])) else { return Ok(()) };
                let name = quoted(&layout.names[all[twice]]);
                ask(Question::Modes, format!("Column {name} is chosen twice. Name it only once in --time and --modes."))
            }
        }
    }

    fn no_time(&self) -> String {
        let names = &self.sample.layout.names;
        let likeliest = self.profiles.iter().zip(names).find_map(|(profile, name)| {
            let example =
                profile.examples.first().filter(|_| profile.name.says_time() || profile.shape == Shape::TimeOfDay)?;
            Some(format!(
                " Column {} has values like {}, which is no full date in a known form.",
                quoted(name),
                quoted(example)
            ))
        });
        format!(
            "No column seems to hold times.{} Choose one of {} with --time, and give --time-format if it is written in \
             an unusual way.",
            likeliest.unwrap_or_default(),
            listed(names)
        )
    }

    fn no_modes(&self) -> String {
        let columns = self.sample.layout.names.iter().zip(&self.profiles).enumerate();
        let reasons: Vec<_> = (columns.filter(|(column, _)| !self.time.contains(column)).take(12))
            .map(|(_, (name, profile))| {
                format!("{} is {}", quoted(name), profile.unsuitable.unwrap_or("filtered to one value"))
            })
            .collect();
        if reasons.is_empty() {
            return "It has times, but no column of labels. Add one that says who, what or where.".into();
        }
        format!("No column seems to hold labels: {}. Choose the columns with --modes.", reasons.join(", "))
    }

    /// What was taken for granted about the table.
    pub fn notes(&self, table: &Table, options: &ReadOptions) -> Vec<String> {
        let layout = &self.sample.layout;
        let mut notes = Vec::new();
        if let (Some(sheet), None, count @ 2..) = (table.sheet(), &options.sheet, table.sheets().len()) {
            notes.push(format!("Of {count} sheets, {} was read; --sheet chooses another.", quoted(sheet)));
        }
        if layout.rows_above > 0 {
            notes.push(format!("Ignored {} above the table.", text::counted(layout.rows_above, "line")));
        }
        if !layout.named && options.header.is_none() {
            notes.push("The table seems to have no header, so its columns are numbered.".into());
        }
        if options.time.is_empty() {
            notes.push(format!("Guessed the time: {}. --time chooses another.", listed(&self.names(&self.time))));
        }
        if options.modes.is_empty() {
            notes.push(format!("Guessed the modes: {}. --modes chooses others.", listed(&self.names(&self.modes))));
        }
        notes
    }
}

/// Each name's column. The command line splits a list at commas, even those inside a name.
fn columns_named<'a>(layout: &Layout, mut names: &'a [String]) -> Vec<Result<usize, &'a str>> {
    let mut columns = Vec::new();
    while let Some(first) = names.first() {
        let found = (1..=names.len().min(8)).find_map(|parts| Some((parts, layout.find(&names[..parts].join(","))?)));
        columns.push(found.map(|(_, column)| column).ok_or(first.as_str()));
        names = &names[found.map_or(1, |(parts, _)| parts)..];
    }
    columns
}
