//! Rows of an `.xlsx` workbook.

use std::io::{self, BufReader, Read};
use std::ops::ControlFlow;

use calamine::{DataRef, ExcelDateTime, Reader, SheetType, SheetVisible, Xlsx};

use super::{Advance, OwnedRow, Visit};
use crate::import::failure::{listed, quoted};
use crate::import::limits::{self, MAX_COLUMNS, MAX_FIELD_BYTES, MAX_ROW_BYTES, MAX_WORKBOOK_BYTES};
use crate::import::source::{Input, unreadable};
use crate::import::time::Shape;
use crate::import::{ReadError, ReadOptions, Result, Source, labels};
use crate::progress::Progress;
use crate::text::DAY;

/// How many rows of a sheet are looked at to tell a log from a cover page.
const TRIAL_ROWS: usize = 60;

pub struct Workbook {
    book: Xlsx<BufReader<Box<dyn Input>>>,
    file_size: u64,
    pub sheets: Vec<String>,
    pub sheet: String,
}

impl Workbook {
    pub fn open(source: &Source, options: &ReadOptions, progress: &Progress) -> Result<Self> {
        check_archive(source, progress)?;
        let (file, file_size) = source.open()?;
        let book = Xlsx::new(BufReader::new(file)).map_err(unreadable)?;
        let mut sheets: Vec<_> =
            book.sheets_metadata().iter().filter(|sheet| sheet.typ == SheetType::WorkSheet).collect();
        sheets.sort_by_key(|sheet| sheet.visible != SheetVisible::Visible);
        let sheets = sheets.into_iter().map(|sheet| sheet.name.clone()).collect();
        let mut workbook = Self { book, file_size, sheets, sheet: String::new() };
        workbook.sheet = match &options.sheet {
            Some(name) => workbook.sheet_named(name)?,
            None => workbook.likeliest_sheet(progress)?,
        };
        Ok(workbook)
    }

    fn sheet_named(&self, name: &str) -> Result<String> {
        let found = self.sheets.iter().find(|sheet| labels::key(sheet, false) == labels::key(name, false));
        found.cloned().ok_or_else(|| {
            ReadError::new(format!("There is no sheet {}. Give --sheet one of {}.", quoted(name), listed(&self.sheets)))
        })
    }

    /// The first of the sheets that have the most rows with a date, or at least a number, and a label.
    fn likeliest_sheet(&mut self, progress: &Progress) -> Result<String> {
        let mut best: Option<(usize, String)> = None;
        for sheet in self.sheets.clone() {
            self.sheet.clone_from(&sheet);
            let (mut rows, mut score) = (0, 0);
            self.scan(&|_| Ok(progress.check()?), &mut |row| {
                let has = |shape| usize::from(row.filled() > 1 && row.texts().any(|text| Shape::of(text) == shape));
                score += (4 * has(Shape::Date)).max(has(Shape::Number));
                rows += 1;
                Ok(if rows < TRIAL_ROWS { ControlFlow::Continue(()) } else { ControlFlow::Break(()) })
            })?;
            if best.as_ref().is_none_or(|(best, _)| 2 * score > 3 * best) {
                best = Some((score, sheet));
            }
        }
        best.map(|(_, sheet)| sheet)
            .ok_or_else(|| ReadError::new("The workbook has no sheets, so there are no events."))
    }

    pub fn scan(&mut self, advance: &Advance, visit: &mut Visit) -> Result<()> {
        let mut cells = self.book.worksheet_cells_reader(&self.sheet).map_err(unreadable)?;
        let last_line = f64::from(cells.dimensions().end.0) + 1.0;
        let (mut row, mut unpacked) = (OwnedRow::default(), 0);
        loop {
            let cell = cells.next_cell().map_err(unreadable)?;
            let line = cell.as_ref().map(|cell| cell.get_position().0.saturating_add(1));
            if line != Some(row.line) {
                // One long shared string can fill any number of cells.
                unpacked += row.size() as u64;
                limits::check_unpacking(self.file_size, unpacked)?;
                advance((f64::from(row.line) / last_line).min(1.0))?;
                if !row.row().is_blank() && visit(&row.row())?.is_break() {
                    return Ok(());
                }
                row.restart(line.unwrap_or(0));
            }
            let Some(cell) = cell else { return Ok(()) };
            let column = cell.get_position().1 as usize;
            if column >= MAX_COLUMNS {
                return Err(limits::too_many_columns(row.line));
            }
            if *cell.get_value() != DataRef::Empty {
                row.skip_to(column);
                push_value(&mut row, cell.get_value());
            }
            if row.size() > MAX_ROW_BYTES || row.row().cell(column).len() > MAX_FIELD_BYTES {
                return Err(limits::row_too_long(row.line));
            }
        }
    }
}

/// Unpacks the archive once to measure it, because the sizes that it states may be false.
fn check_archive(source: &Source, progress: &Progress) -> Result<()> {
    let (file, file_size) = source.open()?;
    let mut archive = zip::ZipArchive::new(BufReader::new(file)).map_err(unreadable)?;
    if !archive.file_names_raw().any(|name| name.to_ascii_lowercase().ends_with(b"workbook.xml")) {
        return Err(ReadError::new(
            "This is a zip archive, but no .xlsx workbook. Unpack it, or save the table as .xlsx or CSV.",
        ));
    }
    let mut unpacked = 0;
    for index in 0..archive.len() {
        let mut part = archive.by_index(index).map_err(unreadable)?;
        while let read @ 1.. = io::copy(&mut part.by_ref().take(1 << 20), &mut io::sink()).map_err(unreadable)? {
            unpacked += read;
            progress.check()?;
            limits::check_unpacking(file_size, unpacked)?;
            if unpacked > MAX_WORKBOOK_BYTES {
                let most = MAX_WORKBOOK_BYTES >> 30;
                return Err(ReadError::new(format!("It unpacks past the limit of {most} GB. Save the sheet as CSV.")));
            }
        }
    }
    Ok(())
}

fn push_value(row: &mut OwnedRow, value: &DataRef) {
    match value {
        DataRef::Int(number) => row.push(number),
        DataRef::Float(number) => row.push(number),
        DataRef::String(text) | DataRef::DateTimeIso(text) | DataRef::DurationIso(text) => row.push(text),
        DataRef::SharedString(text) => row.push(text),
        DataRef::Bool(truth) => row.push(if *truth { "TRUE" } else { "FALSE" }),
        DataRef::DateTime(moment) => row.push(written(moment)),
        DataRef::Error(_) | DataRef::Empty => row.push(""),
    }
}

/// A date, a time of day or a duration in the text that a CSV file would hold.
fn written(moment: &ExcelDateTime) -> String {
    const YEAR_10000: f64 = 2_958_466.0;
    let days = moment.as_f64();
    if !(0.0..YEAR_10000).contains(&days) {
        return days.to_string();
    }
    let clock = |ms: u64| {
        let fraction = if ms.is_multiple_of(1000) { String::new() } else { format!(".{:03}", ms % 1000) };
        format!("{:02}:{:02}:{:02}{fraction}", ms / 3_600_000, ms / 60_000 % 60, ms / 1000 % 60)
    };
    if days < 1.0 || moment.is_duration() {
        return clock((days * DAY * 1e3).round() as u64);
    }
    let (year, month, day, hour, minute, second, milli) = moment.to_ymd_hms_milli();
    match ((u64::from(hour) * 60 + u64::from(minute)) * 60 + u64::from(second)) * 1000 + u64::from(milli) {
        0 => format!("{year:04}-{month:02}-{day:02}"),
        ms => format!("{year:04}-{month:02}-{day:02} {}", clock(ms)),
    }
}
