//! Checking newer files against a log, or the end of a log against the rest of it.

use super::update::held_in_words;
use super::{Dataset, Project};
use crate::counts::{Check, CheckOptions, Length, Measured, Table};
use crate::error::{Error, ErrorKind, Result};
use crate::events::{Clock, EventLog, Time};
use crate::import::{Recipe, Source};
use crate::note::Note;
use crate::progress::Progress;
use crate::text::{self, DAY};

impl Dataset {
    /// Sets `newer` rows against what this log led one to expect. They are read as its own source was, and those that it
    /// holds already are not counted.
    ///
    /// The period ends with the last of them or, so that a silence at the end counts too, just before `until`.
    pub fn check(
        &self,
        newer: impl IntoIterator<Item = impl Into<Source>>,
        until: Option<Time>,
        options: &CheckOptions,
        progress: &Progress,
    ) -> Result<Check> {
        self.check_source(&Source::all(newer), until, options, progress)
    }

    fn check_source(
        &self,
        source: &Source,
        until: Option<Time>,
        options: &CheckOptions,
        progress: &Progress,
    ) -> Result<Check> {
        let end = self.period().end;
        if let Some(until) = until.filter(|&until| until <= end || !until.seconds().is_finite()) {
            let problem = format!("There is nothing to check until {until}, since the project runs to {end}.");
            return Err(Error::of(ErrorKind::InvalidSetting, problem).with_remedy("Give a later time."));
        }
        let last = until.map(|until| Time::from(until.seconds().next_down()));
        progress.track(|progress| {
            let newer = self.with_newer(source, last, &progress.part(0, 2))?;
            let (log, origin) = (&newer.dataset.log, end.seconds());
            let end = until.map_or(log.period_of_rows()[1], Time::seconds);
            let resumed = (newer.already_held == 0).then(|| self.resumption(log, end)).flatten();
            let mut check = check_of(
                log,
                &self.report.recipe,
                [origin, resumed.unwrap_or(origin), end],
                options,
                &progress.part(1, 2),
            )?;
            check.already_held = newer.already_held;
            check.notes.extend(resumed.map(|start| {
                format!(
                    "The files start {} after the project ends, and that time was not checked. \
                     If events were due then, add their files.",
                    log.clock.duration(start - origin)
                )
            }));
            check.notes.extend(held_in_words(newer.already_held));
            check.notes.extend(Note::for_scripts(&newer.notes));
            Ok(check)
        })
    }

    /// Sets the `last` stretch of this log against the rest of it. It ends with the log, or just before `until`.
    pub fn check_last(
        &self,
        last: Length,
        until: Option<Time>,
        options: &CheckOptions,
        progress: &Progress,
    ) -> Result<Check> {
        let log = &self.log;
        let [first, end] = log.period_of_rows();
        let end = until.map_or(end, Time::seconds);
        let refusal = |problem: String, remedy| Error::of(ErrorKind::InvalidSetting, problem).with_remedy(remedy);
        let start = last.before(log.clock, end)?;
        // A row of totals stands for its whole step of the clock, and months are of unequal length.
        let near = log.rows.times.partition_point(|&time| time < start - log.resolution / 4.0);
        let start = log.rows.times.get(near).map_or(start, |&time| start.min(time));
        if (end - start).is_nan() || end - start <= 0.75 * log.resolution {
            let step = log.clock.duration(log.resolution);
            return Err(refusal(format!("This log's clock has steps of {step}."), "Check a longer stretch."));
        }
        if start - first < end - start {
            let covered = log.clock.duration((end - first).max(0.0));
            let problem = format!("The log covers only {covered}, which leaves too little to tell what is usual.");
            return Err(refusal(problem, "Check a shorter stretch, or give more of the log."));
        }
        progress.track(|progress| check_of(log, &self.report.recipe, [start, start, end], options, progress))
    }

    /// The time of the first newer row, if the silence before it is better read as files that were not given:
    /// it is longer than the files themselves and than a day, and no ordinary wait.
    fn resumption(&self, extended: &EventLog, end: f64) -> Option<f64> {
        let [start, origin] = self.log.period_of_rows();
        let times = &extended.rows.times;
        let first = *times.get(times.partition_point(|&time| time <= self.log.rows.times[self.log.rows.len() - 1]))?;
        let day = if extended.clock == Clock::Unitless { 0.0 } else { DAY.min((origin - start) / 20.0) };
        let is_long = first - origin >= (end - first).max(0.9 * day);
        let is_ordinary = || self.query().forecast(first - origin).is_ok_and(|silence| silence.low <= 0.0);
        (is_long && !is_ordinary()).then_some(first)
    }
}

impl Project {
    /// [`Dataset::check`] for this project's rows, with every alert wanted.
    pub fn check(
        &self,
        newer: impl IntoIterator<Item = impl Into<Source>>,
        until: Option<Time>,
        progress: &Progress,
    ) -> Result<Check> {
        self.dataset().check(newer, until, &CheckOptions::default(), progress)
    }
}

/// The rows from `start` to `end` against those before `origin`.
fn check_of(
    log: &EventLog,
    recipe: &Recipe,
    [origin, start, end]: [f64; 3],
    options: &CheckOptions,
    progress: &Progress,
) -> Result<Check> {
    let measured = Measured::over_time(&log.rows, recipe, &options.measure)?;
    let (mut table, _) = Table::measuring(log, &measured);
    table.period[1] = end;
    // A label may be muted before its first row comes.
    let (mut muted, mut notes) = (Vec::new(), Vec::new());
    for term in &options.mute {
        let (column, label) = table.split_term(term)?;
        match table.label_named(column, label) {
            Ok(term) => muted.push(term),
            Err(_) => notes.push(format!("No row has {}, so nothing is muted by it.", text::shortened(term, 80))),
        }
    }
    let is_wanted = |&row: &u32| table.time(row) < end && !muted.iter().any(|&term| table.has(row, &[term]));
    let wanted: Vec<u32> = table.all().iter().copied().filter(is_wanted).collect();
    if table.events(table.within(&wanted, [table.period[0], origin])) <= 0.0 {
        return Err(Error::of(ErrorKind::TooFewEvents, "No events are left before the period to tell what is usual.")
            .with_remedy("Mute fewer labels, or give more of the log."));
    }
    let fewer = (wanted.len() < table.times.len()).then(|| (table.only(&wanted), measured.amounts.only(&wanted)));
    let (table, amounts) = fewer.as_ref().map_or((&table, &measured.amounts), |(table, amounts)| (table, amounts));
    let mut check = Check::new(table, amounts, [origin, start], options, progress)?;
    check.notes.extend(notes);
    Ok(check)
}
