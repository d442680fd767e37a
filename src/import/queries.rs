//! A table of questions to a model: in each row a time, and labels or blanks.

use std::ops::ControlFlow;

use super::filter::Filters;
use super::joined::{Joined, Record};
use super::layout::{Misfit, places};
use super::limits::{self, MAX_ROWS};
use super::sample::{Reach, Sample};
use super::source::{Part, Parts};
use super::table::{Mark, TableRules};
use super::time::{TimeFormat, TimeParser, TimeReader};
use super::{Recipe, Source};
use crate::error::{Error, ErrorKind, Result};
use crate::events::EventLog;
use crate::progress::Progress;
use crate::text::{listed, quoted};

pub(crate) struct QueryRow<'a> {
    pub time: f64,
    pub written_time: String,
    /// As they are written, for each of the log's modes. A mode that the table lacks is blank.
    pub labels: Vec<&'a str>,
}

/// What `make` makes of each row, in the order of the file. No row is skipped: one that cannot be read is an error.
pub(crate) fn read_queries<T>(
    source: &Source,
    log: &EventLog,
    recipe: &Recipe,
    progress: &Progress,
    mut make: impl FnMut(QueryRow) -> T,
) -> Result<Vec<T>> {
    let parts = Parts::of(source, progress)?;
    let mut read = |encoding| read_in(&parts, encoding, log, recipe, progress, &mut make);
    // The questions may come from a script, or from the program that wrote the log.
    let queries = match read(None) {
        Err(error) if error.kind() == ErrorKind::Encoding && recipe.encoding.is_some() => read(recipe.encoding.clone()),
        queries => queries,
    };
    queries.map_err(|error| error.in_file(&source.name()))
}

fn read_in<T>(
    parts: &[Part],
    encoding: Option<String>,
    log: &EventLog,
    recipe: &Recipe,
    progress: &Progress,
    make: &mut impl FnMut(QueryRow) -> T,
) -> Result<Vec<T>> {
    let mode_names: Vec<String> = log.modes.iter().map(|mode| mode.name.clone()).collect();
    let asked = Recipe {
        encoding,
        header: Some(true),
        time: vec!["time".into()],
        keep: mode_names.clone(),
        ..Recipe::default()
    };
    let mut table = Joined::open(parts, TableRules::new(&asked, Filters::default()), progress)?;
    let names = table.layout.names.clone();
    let modes = places(&names, &mode_names);
    let find = |wanted: &[String]| {
        places(&names, wanted).into_iter().collect::<Option<Vec<_>>>().filter(|all| !all.is_empty())
    };
    let time = find(&recipe.time).or_else(|| find(&asked.time)).ok_or_else(|| {
        Error::of(ErrorKind::NoTimes, format!("It has no column \"time\", only {}.", listed(&names)))
            .with_remedy(format!("Start it with a header of \"time\" and any of {}.", listed(&mode_names)))
    })?;
    let parser = TimeParser::new(log.clock, &recipe.times)?;
    let format = match time.len() {
        1 => None,
        _ => Some(TimeFormat::new(&Sample::take(&mut table, Reach::HEAD, progress)?, &time, &recipe.times)?),
    };
    let mut reader = format.as_ref().map(TimeReader::new);
    let wrong_encoding = table.wrong_encoding();
    let wanted: Vec<usize> = time.iter().chain(modes.iter().flatten()).copied().collect();

    let mut queries = Vec::new();
    let mut add = |record: &Record| {
        let row = &record.row;
        let line = row.line;
        if record.is_header {
            return Ok(ControlFlow::Continue(()));
        } else if row.mark == Mark::Garbled {
            return Err(wrong_encoding(line));
        } else if queries.len() == MAX_ROWS {
            return Err(limits::too_many_lines());
        } else if !record.is_sound() && record.misfit != Some(Misfit::TooFew) {
            return Err(Error::of(ErrorKind::Damaged, format!("Line {line} does not fit the header.")).with_remedy(
                "Give it one field for each column, with quotes around a field that holds the separator.",
            ));
        }
        let written_time = time.iter().map(|&column| row.text(column)).collect::<Vec<_>>().join(" ");
        let read = match reader.as_mut().map(|reader| reader.read(row)) {
            Some(Ok(time)) => Ok(time),
            _ => parser.parse(&written_time).map(|typed| typed.start),
        };
        let place = || format!("Line {line}, column {}: ", quoted(&names[time[0]]));
        let time = read.map_err(|error| error.prefixed(place().into()))?;
        let labels = modes.iter().map(|column| column.map_or("", |column| row.text(column))).collect();
        queries.push(make(QueryRow { time, written_time, labels }));
        Ok(ControlFlow::Continue(()))
    };
    for part in 0..table.parts() {
        table.scan(part, Some(&wanted), &|share| progress.report(share), progress, &mut add)?;
    }
    Ok(queries)
}
