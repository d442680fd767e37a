//! The pass over all rows, in which each is taken or accounted for.

mod account;
mod in_memory;

use std::ops::{ControlFlow, RangeInclusive};

use super::filter::{self, ValueFilter};
use super::joined::{Joined, Record};
use super::limits::{self, MAX_COUNT, MAX_REPEATS};
use super::plan::Plan;
use super::recipe::TimeRules;
use super::skips::{Occurrences, Reason, Skips};
use super::table::{Mark, Row};
use super::time::{NoTime, TimeFormat, TimeReader};
use super::{LogBuilder, Report, carried};
use crate::error::{Error, Result};
use crate::events::{Clock, Column, Rows};
use crate::note::Note;
use crate::progress::Progress;
use crate::text::{self, quoted};

/// The mode and the label of a log of times alone.
const ONE_STREAM: [&str; 2] = ["events", "all"];

/// The rows and the account of them. Only a settled recipe may give no events without an error. Columns that the
/// `known` rows have keep their roles.
pub fn rows(
    table: &mut Joined,
    mut plan: Plan,
    known: Option<&Rows>,
    progress: &Progress,
) -> Result<(Option<Rows>, Report)> {
    plan.check(table)?;
    let mut format = plan.format()?;
    let mut trial = TimeReader::new(&format);
    plan.sample.sound_rows().for_each(|row| _ = trial.read(&row.row()));
    let mut rules = trial.rules();
    let mut is_format_final = false;
    // The rest of the file can overturn what its head suggested.
    loop {
        let collector = Collector::run(table, &plan, &format, &rules, known, progress)?;
        if let Some(better) = collector.clock.better_format().filter(|_| !is_format_final) {
            rules = collector.clock.rules();
            format = better;
            is_format_final = true;
        } else if let Some(column) = collector.costly_mode() {
            plan.give_up(column);
        } else if let Some(column) = collector.measured_mode {
            plan.keep_blanks_for(column);
        } else {
            return collector.finish(table);
        }
    }
}

struct Collector<'a> {
    plan: &'a Plan<'a>,
    format: &'a TimeFormat,
    clock: TimeReader<'a>,
    filters: Vec<ValueFilter>,
    period: RangeInclusive<f64>,
    /// The columns that were named or guessed.
    wanted: Vec<usize>,
    /// The kept columns, and then those that come along unnamed.
    others: Vec<usize>,
    too_many_columns: Option<Note>,
    wrong_encoding: Box<dyn Fn(u32) -> Error>,
    /// Parquet has rows and nothing else.
    may_have_footnotes: bool,
    builder: LogBuilder,
    rows: usize,
    rows_with_events: usize,
    filtered: usize,
    zero_counts: usize,
    /// The events that lines have added by saying that they were repeated.
    repeats: usize,
    /// A guessed mode of numbers whose blanks have cost rows.
    measured_mode: Option<usize>,
    skips: Skips,
    /// The first event's time as it is written.
    example: String,
    unreadable: Unreadable,
    bad_counts: Unreadable,
    stray_quotes: Occurrences,
    long_rows: Occurrences,
    garbled: Occurrences,
}

/// The cells of a column that could not be read.
#[derive(Default)]
struct Unreadable {
    count: usize,
    /// `"soon" on line 7`
    first: String,
}

impl Unreadable {
    fn add(&mut self, cell: &str, line: u32, file: Option<&str>) {
        if self.count == 0 {
            self.first = format!("{} on {}", quoted(cell), text::place(line, file));
        }
        self.count += 1;
    }
}

impl<'a> Collector<'a> {
    /// `rules` are those by which the bounds of the period are read.
    fn run(
        table: &mut Joined,
        plan: &'a Plan,
        format: &'a TimeFormat,
        rules: &TimeRules,
        known: Option<&Rows>,
        progress: &Progress,
    ) -> Result<Self> {
        let recipe = plan.recipe;
        let filters = ValueFilter::all(plan.filters, recipe.keep_case, &plan.sample.layout)?;
        let mut wanted = [&plan.time[..], &plan.modes, &plan.keep, plan.count.as_slice()].concat();
        wanted.extend(filters.iter().map(|filter| filter.column));
        let modes = match &recipe.modes {
            _ if plan.modes.is_empty() => vec![ONE_STREAM[0].into()],
            // A newer file may write the names in another case.
            Some(names) if recipe.is_settled => names.clone(),
            _ => plan.names(&plan.modes),
        };
        let mut builder = LogBuilder::new(modes).keeping(plan.names(&plan.keep)).keep_case(recipe.keep_case);
        let (unnamed, too_many_columns) = carried::unnamed(plan);
        for (name, &column) in plan.names(&unnamed).into_iter().zip(&unnamed) {
            let role = known.and_then(|known| carried::known_role(known, &name));
            let role = role.or_else(|| carried::role_by_templates(plan, column));
            builder.carry(name, role);
        }
        let others = [&plan.keep[..], &unnamed].concat();
        let modelled = [&plan.time[..], &plan.modes, plan.count.as_slice()].concat();
        let mut collector = Self {
            plan,
            format,
            clock: TimeReader::new(format),
            filters,
            period: plan.filters.period(format.clock(), rules)?,
            wanted: wanted.clone(),
            others: others.clone(),
            too_many_columns,
            wrong_encoding: Box::new(table.wrong_encoding()),
            may_have_footnotes: table.first().schema().is_none(),
            builder: recipe.resolution.into_iter().fold(builder, LogBuilder::resolution),
            rows: 0,
            rows_with_events: 0,
            filtered: 0,
            zero_counts: 0,
            repeats: 0,
            measured_mode: None,
            skips: Skips::default(),
            example: String::new(),
            unreadable: Unreadable::default(),
            bad_counts: Unreadable::default(),
            stray_quotes: Occurrences::default(),
            long_rows: Occurrences::default(),
            garbled: Occurrences::default(),
        };
        let total: f64 = (0..table.parts()).map(|part| table.part(part).size as f64).sum();
        let mut done = 0.0;
        for part in 0..table.parts() {
            let is_own = |column: &usize| !modelled.contains(column) && table.has(part, *column);
            let own: Vec<usize> = others.iter().copied().filter(is_own).collect();
            collector.builder.start_file(&table.part(part).name, plan.names(&own));
            if let Some(file) = table.file(part) {
                collector.clock.file = Some(file.into());
                collector.skips.file = Some(file.into());
            }
            let size = table.part(part).size as f64;
            let advance = |share: f64| progress.report((done + share * size) / total.max(1.0));
            match table.in_memory(part) {
                Some(columns) => collector.add_columns(columns, &advance)?,
                None => table.scan(part, Some(&wanted), &advance, progress, |record| {
                    collector.add(record).map(ControlFlow::Continue)
                })?,
            }
            collector.skips.end_table();
            done += size;
        }
        Ok(collector)
    }

    #[inline]
    fn add(&mut self, record: &Record) -> Result<()> {
        let (row, plan) = (&record.row, self.plan);
        if let Some(reason) = self.flaw(record)? {
            self.rows += 1;
            self.skip(record, reason);
            return Ok(());
        }
        // Rows that are filtered out still bear on the format of the times.
        let time = self.clock.read(row);
        let Some((time, count)) = self.judge(record, time, |column| row.lacks(column)) else { return Ok(()) };
        let label = |&column: &usize| {
            if plan.keeps_blanks && row.lacks(column) { Column::BLANK.as_bytes() } else { row.cell(column) }
        };
        // A line that says "repeated 9 times" is nine rows, since a later one does not revise it as it would a total.
        self.repeats += row.count.saturating_sub(1) as usize;
        if self.repeats > MAX_REPEATS {
            return Err(limits::too_many_repeats(row.line));
        }
        for _ in 0..row.count {
            self.builder.add_time(time, row.line, count, self.clock.is_in_repeated_hour)?;
            if self.others.is_empty() && !plan.modes.is_empty() {
                self.builder.add_cells(plan.modes.iter().map(label))?;
            } else {
                let labels =
                    plan.modes.iter().map(label).chain(plan.modes.is_empty().then_some(ONE_STREAM[1].as_bytes()));
                self.builder.add_cells(labels.chain(self.others.iter().map(|&column| row.cell(column))))?;
            }
        }
        Ok(())
    }

    /// Accounts for a sound row, and gives its time and count if it is taken. `lacks` says if a mode is blank in it.
    #[inline(always)]
    fn judge(
        &mut self,
        record: &Record,
        time: Result<f64, NoTime>,
        lacks: impl Fn(usize) -> bool,
    ) -> Option<(f64, Option<f64>)> {
        let (row, plan) = (&record.row, self.plan);
        self.rows += 1;
        let wanted = self.filters.iter_mut().all(|filter| filter.keeps(row));
        let time = match time {
            Ok(time) if wanted && self.period.contains(&time) => time,
            Err(missing) if wanted || self.is_footnote(record) => {
                self.skip(record, if missing == NoTime::Blank { Reason::BlankTime } else { Reason::UnreadableTime });
                return None;
            }
            _ => {
                self.skips.table_goes_on();
                self.filtered += 1;
                return None;
            }
        };
        self.skips.table_goes_on();
        if !plan.keeps_blanks
            && let Some(&column) = plan.modes.iter().find(|&&column| lacks(column))
        {
            self.skips.add(Reason::BlankLabel(column), row.line);
            // A last row with no line end may be blank only because the file was cut.
            if row.mark != Mark::NoLineEnd && plan.may_be_measured(column) {
                self.measured_mode.get_or_insert(column);
            }
            return None;
        }
        let count = match plan.count {
            Some(column) => Some(self.count(row, column)?),
            None => None,
        };
        if self.builder.times().is_empty() {
            self.example = self.clock.as_written(row);
        }
        *if count == Some(0.0) { &mut self.zero_counts } else { &mut self.rows_with_events } += 1;
        Some((time, count))
    }

    /// How many events a row stands for. A row that does not say is skipped.
    fn count(&mut self, row: &Row, column: usize) -> Option<f64> {
        let count = filter::number(row.text(column), self.plan.sample.layout.has_decimal_comma());
        let count = count.filter(|count| (0.0..=MAX_COUNT).contains(count)).map(f64::abs);
        if count.is_none() {
            self.bad_counts.add(row.text(column), row.line, self.skips.file.as_deref());
            self.skips.add(Reason::UnreadableCount, row.line);
        }
        count
    }

    /// Why a row's cells cannot be trusted.
    #[inline]
    fn flaw(&mut self, record: &Record) -> Result<Option<Reason>> {
        let row = &record.row;
        let file = self.skips.file.as_deref();
        match row.mark {
            _ if record.is_header => return Ok(Some(Reason::RepeatedHeader)),
            Mark::None => {}
            Mark::SeveralLines => self.long_rows.add(row.line, file),
            Mark::StrayQuote => self.stray_quotes.add(row.line, file),
            Mark::Garbled if self.wanted.iter().any(|&column| row.text(column).contains('\u{FFFD}')) => {
                return Err((self.wrong_encoding)(row.line));
            }
            Mark::Garbled => self.garbled.add(row.line, file),
            Mark::Malformed => return Ok(Some(Reason::Malformed)),
            Mark::NoLineEnd if !self.ends_in_part_of_a_cell(record) => {}
            Mark::NoLineEnd | Mark::CutShort => return Ok(Some(Reason::CutShort)),
        }
        Ok(record.misfit.map(Reason::from))
    }

    /// Whether the file's last cell is shorter than any time before it, or the start of a known label.
    fn ends_in_part_of_a_cell(&self, record: &Record) -> bool {
        let Some(column) = record.last_column else { return false };
        let cell = record.row.text(column);
        if self.plan.time.contains(&column) && self.format.clock() == Clock::Calendar {
            let others = self.plan.sample.sound_rows().filter(|other| other.line != record.row.line);
            let lengths: Vec<_> = others.map(|other| other.text(column).len()).filter(|&length| length > 0).collect();
            return lengths.len() >= 20 && lengths.iter().all(|&length| length > cell.len());
        }
        let mut modes = self.plan.modes.iter().zip(self.builder.modes());
        self.rows_with_events >= 20 && modes.any(|(&mode, labels)| mode == column && labels.looks_cut(cell))
    }

    /// Whether a row that gave no time looks like a remark or a total.
    fn is_footnote(&self, record: &Record) -> bool {
        let row = &record.row;
        let modes = &self.plan.modes;
        let lacks_cells = record.misfit.is_some() || modes.is_empty() || modes.iter().any(|&column| row.lacks(column));
        let starts_like_a_time = row.text(self.plan.time[0]).starts_with(|c: char| c.is_ascii_digit());
        let mut labels = modes.iter().zip(self.builder.modes());
        let may_be_cut = matches!(row.mark, Mark::NoLineEnd | Mark::CutShort)
            && record.last_column < Some(self.plan.time[0])
            && labels.all(|(&column, labels)| labels.any_starts_with(row.text(column).trim_start_matches('"')));
        self.may_have_footnotes && !record.is_header && lacks_cells && !starts_like_a_time && !may_be_cut
    }

    #[cold]
    fn skip(&mut self, record: &Record, reason: Reason) {
        let row = &record.row;
        if self.is_footnote(record) {
            return self.skips.add_unless_footnote(reason, row.line);
        }
        if reason == Reason::UnreadableTime {
            self.unreadable.add(&self.clock.as_written(row), row.line, self.skips.file.as_deref());
        }
        let is_cut = reason == Reason::TooFewFields && row.mark == Mark::NoLineEnd;
        self.skips.add(if is_cut { Reason::CutShort } else { reason }, row.line);
    }
}
