//! What a pass over the rows comes to: the rows, their report and the settled recipe, or why there is none.

use super::Collector;
use crate::error::{Error, ErrorKind, Result};
use crate::events::Rows;
use crate::import::joined::Joined;
use crate::import::plan::affordable_rows;
use crate::import::skips::{Occurrences, Reason};
use crate::import::{Blank, Recipe, Report};
use crate::message::{Phrase, Setting, phrase};
use crate::note::{Note, NoteKind};
use crate::text::{self, DAY, MINUTE, quoted};

impl Collector<'_> {
    /// The guessed mode to give up, if blanks cost more rows than a guess may.
    pub(super) fn costly_mode(&self) -> Option<usize> {
        let lost = |&column: &usize| self.skips.rows(Reason::BlankLabel(column));
        let all_lost: usize = self.plan.modes.iter().map(lost).sum();
        let is_too_many = all_lost > affordable_rows(self.rows_with_events + self.zero_counts + all_lost);
        self.plan.modes.iter().copied().max_by_key(lost).filter(|&column| is_too_many && self.plan.may_give_up(column))
    }

    pub(super) fn finish(mut self, table: &Joined) -> Result<(Option<Rows>, Report)> {
        let plan = self.plan;
        if plan.recipe.is_settled {
            self.clock.check_date_order()?;
        }
        let mut notes = [table.notes(), plan.notes(), self.clock.conclude()?].concat();
        self.check_cells()?;
        notes.extend(self.notes());
        let mut report = Report {
            rows_read: self.rows - self.skips.below.count,
            rows_filtered: self.filtered + self.zero_counts,
            skipped: std::mem::take(&mut self.skips).finish(&plan.sample.layout.names),
            time_columns: plan.names(&plan.time),
            recipe: self.settled_recipe(table),
            notes,
            ..Report::default()
        };
        report
            .notes
            .extend(report.skipped.iter().map(|skipped| Note::new(NoteKind::Skipped, format!("Skipped {skipped}."))));
        let times = self.builder.times();
        let Some(&first) = times.first().filter(|_| self.rows_with_events > 0 || plan.recipe.is_settled) else {
            let is_quiet = plan.recipe.is_settled && report.rows_skipped() <= report.rows_filtered;
            return if is_quiet { Ok((None, report)) } else { Err(self.no_events(&report)) };
        };
        let has_hours = times.iter().any(|time| time % DAY != 0.0);
        let precision = [DAY, MINUTE, 1.0].into_iter().skip(has_hours.into()).find(|step| first % step == 0.0);
        let clock = self.format.clock();
        report.time_example = (text::shortened(&self.example, 80), clock.moment(first, precision.unwrap_or(0.0)));
        Ok((Some(self.builder.finish(clock, &mut report.notes)?), report))
    }

    fn settled_recipe(&self, table: &Joined) -> Recipe {
        let plan = self.plan;
        let mut recipe = Recipe {
            is_settled: true,
            time: plan.names(&plan.time),
            modes: Some(plan.names(&plan.modes)),
            count: plan.names(plan.count.as_slice()).pop(),
            keep: plan.names(&plan.keep),
            times: self.clock.rules(),
            blank: plan.keeps_blanks.then_some(Blank::Keep).or(plan.recipe.blank),
            ..plan.recipe.clone()
        };
        table.settle(&mut recipe);
        recipe
    }

    /// Refuses a column of times or of counts that mostly cannot be read: it must be the wrong one.
    fn check_cells(&self) -> Result<()> {
        let plan = self.plan;
        let with_time = self.rows_with_events + self.filtered + self.zero_counts + self.bad_counts.count;
        if self.unreadable.count > with_time {
            let problem =
                format!("Most times in column {} cannot be read, such as {}.", self.format.name, self.unreadable.first);
            let error = Error::of(ErrorKind::NoTimes, problem);
            if plan.recipe.is_settled {
                return Err(error.with_remedy("Write them as the project's own log does."));
            }
            let formats = ": unix, unix-ms, excel, number or a pattern such as \"%d.%m.%Y %H:%M\". Or check ";
            let mut remedy =
                phrase!["Give ", Setting::TimeFormat, formats, Setting::Time, " and ", Setting::DateOrder, "."];
            if let [date, _] = plan.time[..] {
                let date = text::shortened(&plan.sample.layout.names[date], 60);
                remedy = phrase![
                    remedy,
                    " A pattern spans both columns, and ",
                    Setting::Time.to(date),
                    " takes the dates alone."
                ];
            }
            return Err(error.with_remedy(remedy));
        }
        match plan.count {
            Some(column) if self.bad_counts.count > self.rows_with_events + self.zero_counts => {
                let column = quoted(&plan.sample.layout.names[column]);
                let problem = format!(
                    "Most counts in column {column} are no numbers of events, such as {}.",
                    self.bad_counts.first
                );
                Err(Error::of(ErrorKind::InvalidSetting, problem).with_remedy(phrase!["Check ", Setting::Count, "."]))
            }
            _ => Ok(()),
        }
    }

    fn notes(&self) -> Vec<Note> {
        let mut statements = Vec::new();
        if let Occurrences { count: count @ 1.., first_place } = &self.skips.below {
            statements.push(format!("Ignored {} below the table, from {first_place}.", text::counted(*count, "line")));
        }
        let oddities = [
            (&self.stray_quotes, "A quote that never closes was taken as an ordinary character"),
            (&self.long_rows, "A quoted field runs over several lines"),
            (&self.garbled, "A column that is not used has bytes that are no text"),
        ];
        for (Occurrences { count, first_place }, oddity) in oddities.into_iter().filter(|(seen, _)| seen.count > 0) {
            statements.push(format!("{oddity} in {}, first on {first_place}.", text::counted(*count, "row")));
        }
        if self.plan.count.is_none() && self.builder.times().len() > self.rows_with_events {
            let events = text::counted(self.builder.times().len(), "event");
            statements.push(format!("{events} counted in {}.", text::counted(self.rows_with_events, "row")));
        }
        let assumptions = statements.into_iter().map(|statement| Note::new(NoteKind::Assumption, statement));
        assumptions.chain(self.too_many_columns.clone()).collect()
    }

    fn no_events(&self, report: &Report) -> Error {
        let mut problem = Phrase::from("There are no events.");
        if self.filtered > 0 {
            let rows = format!(" left out {}.", text::counted(self.filtered, "row"));
            problem = phrase![problem, " ", Setting::Filters, ", ", Setting::Since, " or ", Setting::Until, rows];
        } else if self.zero_counts > 0 {
            problem = problem.and(" Every count is 0.");
        }
        let problem =
            report.skipped.iter().fold(problem, |problem, skipped| problem.and(format!(" Skipped {skipped}.")));
        let error = Error::of(ErrorKind::TooFewEvents, problem);
        match self.filters.iter().find_map(|filter| filter.complaint(&self.plan.sample.layout)) {
            Some(complaint) => error.with_remedy(complaint),
            None if report.rows_filtered > 0 || self.plan.recipe.is_settled => error,
            None => error.with_remedy(phrase![
                "Each row needs a time and a label in every mode: check ",
                Setting::Time,
                " and ",
                Setting::Modes,
                "."
            ]),
        }
    }
}
