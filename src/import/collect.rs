//! The pass over the whole file, in which each row becomes an event or is accounted for.

use std::ops::{ControlFlow, RangeInclusive};

use super::failure::quoted;
use super::filter::{self, ValueFilter};
use super::labels::Labels;
use super::layout::Layout;
use super::limits::{self, MAX_EVENTS};
use super::plan::Plan;
use super::skips::{Reason, Skips};
use super::table::{Mark, Row, Table};
use super::time::{NoTime, TimeFormat, TimeReader};
use super::{Question, ReadError, ReadOptions, Report, Result};
use crate::events::{Clock, Recorded};
use crate::progress::Progress;
use crate::text::{self, DAY, MINUTE};

/// The events in the order of the file, and the part of the report that does not need them sorted.
pub fn events(
    table: &mut Table,
    plan: &Plan,
    options: &ReadOptions,
    progress: &Progress,
) -> Result<(Recorded, Report)> {
    plan.check(options)?;
    if options.resolution.is_some_and(|step| !(step >= 0.0 && step.is_finite())) {
        return Err(ReadError::new("The resolution must be a duration such as 5m, or 0."));
    }
    let first_guess = TimeFormat::new(&plan.sample, &plan.time, options)?;
    let mut trial = TimeReader::new(&first_guess);
    plan.sample.sound_rows().for_each(|row| _ = trial.read(&row.row()));
    let format = trial.better_format().unwrap_or(first_guess);

    let notes = plan.notes(table, options);
    let collector = Collector::run(table, plan, &format, options, progress)?;
    // The rest of the file can overturn what its head suggested.
    let Some(better) = collector.clock.better_format() else { return collector.finish(notes, options) };
    drop(collector);
    Collector::run(table, plan, &better, options, progress)?.finish(notes, options)
}

/// How often something happened, and on which line first.
#[derive(Default)]
struct Occurrences {
    count: usize,
    first_line: u32,
}

impl Occurrences {
    fn add(&mut self, line: u32) {
        self.first_line = if self.count == 0 { line } else { self.first_line };
        self.count += 1;
    }
}

struct Collector<'a> {
    plan: &'a Plan,
    layout: &'a Layout,
    format: &'a TimeFormat,
    clock: TimeReader<'a>,
    filters: Vec<ValueFilter>,
    period: RangeInclusive<f64>,
    /// Parquet has rows and nothing else.
    may_have_footnotes: bool,
    modes: Vec<Labels>,
    times: Vec<f64>,
    lines: Vec<u32>,
    filtered: usize,
    skips: Skips,
    /// The first event's time as it is written.
    example: String,
    unreadable: Occurrences,
    first_unreadable: String,
    stray_quotes: Occurrences,
    long_rows: Occurrences,
}

impl<'a> Collector<'a> {
    fn run(
        table: &mut Table,
        plan: &'a Plan,
        format: &'a TimeFormat,
        options: &ReadOptions,
        progress: &Progress,
    ) -> Result<Self> {
        let layout = &plan.sample.layout;
        let mut collector = Self {
            plan,
            layout,
            format,
            clock: TimeReader::new(format),
            filters: ValueFilter::all(options, layout)?,
            period: filter::period(options, format.clock())?,
            may_have_footnotes: table.schema().is_none(),
            modes: plan.modes.iter().map(|&column| Labels::new(column, layout.names[column].clone())).collect(),
            times: Vec::new(),
            lines: Vec::new(),
            filtered: 0,
            skips: Skips::default(),
            example: String::new(),
            unreadable: Occurrences::default(),
            first_unreadable: String::new(),
            stray_quotes: Occurrences::default(),
            long_rows: Occurrences::default(),
        };
        let mut wanted = [&plan.time[..], &plan.modes].concat();
        wanted.extend(collector.filters.iter().map(|filter| filter.column));
        table.scan(Some(&wanted), progress, &mut |row| collector.add(row).map(ControlFlow::Continue))?;
        Ok(collector)
    }

    #[inline]
    fn add(&mut self, row: &Row) -> Result<()> {
        if row.line < self.layout.first_line {
            return Ok(());
        }
        if let Some(reason) = self.flaw(row) {
            self.skip(row, reason);
            return Ok(());
        }
        // Rows that are filtered out still bear on the format of the times.
        let time = self.clock.read(row);
        let wanted = self.filters.iter_mut().all(|filter| filter.keeps(row));
        let time = match time {
            Ok(time) if wanted && self.period.contains(&time) => time,
            Err(missing) if wanted || self.is_footnote(row) => {
                self.skip(row, if missing == NoTime::Blank { Reason::BlankTime } else { Reason::UnreadableTime });
                return Ok(());
            }
            _ => {
                self.skips.table_goes_on();
                self.filtered += 1;
                return Ok(());
            }
        };
        if let Some(mode) = self.modes.iter().find(|mode| row.lacks(mode.column)) {
            self.skips.add(Reason::BlankLabel(mode.column), row.line);
            return Ok(());
        }
        match self.times.len() {
            0 => self.example = self.clock.as_written(row),
            MAX_EVENTS => return Err(limits::too_many_events()),
            _ => {}
        }
        self.skips.table_goes_on();
        self.times.push(time);
        self.lines.push(row.line);
        Labels::push_row(&mut self.modes, row)
    }

    /// Why a row's cells cannot be trusted.
    #[inline]
    fn flaw(&mut self, row: &Row) -> Option<Reason> {
        match row.mark {
            Mark::None => {}
            Mark::SeveralLines => self.long_rows.add(row.line),
            Mark::StrayQuote => self.stray_quotes.add(row.line),
            Mark::NoLineEnd if !self.ends_in_part_of_a_cell(row) => {}
            Mark::NoLineEnd | Mark::CutShort => return Some(Reason::CutShort),
        }
        self.layout.misfit(row).map(Reason::from)
    }

    /// Whether the file's last cell is shorter than any time before it, or the start of a known label.
    fn ends_in_part_of_a_cell(&self, row: &Row) -> bool {
        let column = row.len() - 1;
        let cell = row.text(column);
        if self.plan.time.contains(&column) && self.format.clock() == Clock::Calendar {
            let others = self.plan.sample.sound_rows().filter(|other| other.line != row.line);
            let lengths: Vec<_> = others.map(|other| other.text(column).len()).filter(|&length| length > 0).collect();
            return lengths.len() >= 20 && lengths.iter().all(|&length| length > cell.len());
        }
        self.times.len() >= 20 && self.modes.iter().any(|mode| mode.column == column && mode.looks_cut(cell))
    }

    /// Whether a row that gave no time looks like a remark or a total.
    fn is_footnote(&self, row: &Row) -> bool {
        let lacks_cells = self.layout.misfit(row).is_some() || self.modes.iter().any(|mode| row.lacks(mode.column));
        let starts_like_a_time = row.text(self.plan.time[0]).starts_with(|c: char| c.is_ascii_digit());
        let may_be_cut = matches!(row.mark, Mark::NoLineEnd | Mark::CutShort)
            && self.plan.time[0] >= row.len()
            && self.modes.iter().all(|mode| mode.any_starts_with(row.text(mode.column).trim_start_matches('"')));
        self.may_have_footnotes && lacks_cells && !starts_like_a_time && !may_be_cut
    }

    #[cold]
    fn skip(&mut self, row: &Row, reason: Reason) {
        if self.layout.is_header(row) {
            return self.skips.add(Reason::RepeatedHeader, row.line);
        }
        if self.is_footnote(row) {
            return self.skips.add_unless_footnote(reason, row.line);
        }
        if reason == Reason::UnreadableTime {
            self.unreadable.add(row.line);
            if self.unreadable.count == 1 {
                self.first_unreadable = self.clock.as_written(row);
            }
        }
        let is_cut = reason == Reason::TooFewFields && row.mark == Mark::NoLineEnd;
        self.skips.add(if is_cut { Reason::CutShort } else { reason }, row.line);
    }

    fn finish(mut self, mut notes: Vec<String>, options: &ReadOptions) -> Result<(Recorded, Report)> {
        notes.extend(self.clock.conclude()?);
        self.check_times()?;
        notes.extend(self.notes());
        let mut report = Report {
            rows_filtered: self.filtered,
            skipped: std::mem::take(&mut self.skips).finish(&self.layout.names),
            time_columns: self.plan.names(&self.plan.time),
            ..Report::default()
        };
        report.rows_read = self.times.len() + report.rows_filtered + report.rows_skipped();
        let Some(&first) = self.times.first() else { return Err(self.no_events(&report)) };
        let has_hours = self.times.iter().any(|time| time % DAY != 0.0);
        let precision = [DAY, MINUTE, 1.0].into_iter().skip(has_hours.into()).find(|step| first % step == 0.0);
        let clock = self.format.clock();
        report.time_example = (text::shortened(&self.example, 80), clock.moment(first, precision.unwrap_or(0.0)));
        notes.extend(report.skipped.iter().map(|skipped| format!("Skipped {skipped}.")));
        let columns =
            self.modes.into_iter().map(|mode| mode.merge(options.keep_case, &mut notes)).collect::<Result<_>>()?;
        report.notes = notes;
        Ok((Recorded { clock, times: self.times, lines: self.lines, columns, resolution: options.resolution }, report))
    }

    /// Refuses a column most of whose times cannot be read: the format must be wrong.
    fn check_times(&self) -> Result<()> {
        if self.unreadable.count <= self.times.len() + self.filtered {
            return Ok(());
        }
        let message = format!(
            "Most times in column {} cannot be read, such as {} on line {}. Check --time and --date-order, or give \
             --time-format: unix, unix-ms, excel, number or a pattern such as \"%d.%m.%Y %H:%M\".",
            self.format.name,
            quoted(&self.first_unreadable),
            self.unreadable.first_line
        );
        Err(ReadError::ask(Question::TimeFormat, message))
    }

    fn notes(&self) -> Vec<String> {
        let mut notes = Vec::new();
        if let Some((count, line)) = self.skips.footnotes() {
            notes.push(format!("Ignored {} below the table, from line {line}.", text::counted(count, "line")));
        }
        let oddities = [
            (&self.stray_quotes, "A quote that never closes was taken as an ordinary character"),
            (&self.long_rows, "A quoted field runs over several lines"),
        ];
        for (Occurrences { count, first_line }, oddity) in oddities.into_iter().filter(|(seen, _)| seen.count > 0) {
            notes.push(format!("{oddity} in {}, first on line {first_line}.", text::counted(*count, "row")));
        }
        notes
    }

    fn no_events(&self, report: &Report) -> ReadError {
        let mut message = String::from("There are no events.");
        if report.rows_filtered > 0 {
            message +=
                &format!(" --where, --since or --until left out {}.", text::counted(report.rows_filtered, "row"));
            message.extend(
                self.filters.iter().find_map(|filter| filter.complaint(self.layout)).map(|text| format!(" {text}")),
            );
        }
        message.extend(report.skipped.iter().map(|skipped| format!(" Skipped {skipped}.")));
        if report.rows_filtered == 0 {
            message += " Each row needs a time and a label in every mode: check --time and --modes.";
        }
        ReadError::new(message)
    }
}
