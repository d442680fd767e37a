//! Rows of an `.xlsx` workbook.

use std::collections::BTreeMap;
use std::io::{self, BufReader, Read};
use std::ops::ControlFlow;

use calamine::{DataRef, Dimensions, ExcelDateTime, Reader, SheetType, SheetVisible, Style, Xlsx};

use super::{Advance, OwnedRow, Visit};
use crate::error::{Error, ErrorKind, Result};
use crate::import::labels;
use crate::import::limits::{self, MAX_COLUMNS, MAX_FIELD_BYTES, MAX_ROW_BYTES, MAX_WORKBOOK_BYTES};
use crate::import::source::{Input, Part, damaged};
use crate::import::table::TableRules;
use crate::import::time::Shape;
use crate::message::{Setting, phrase};
use crate::progress::Progress;
use crate::text::{DAY, listed, quoted};

/// How many rows of a sheet are looked at to tell a log from a cover page.
const TRIAL_ROWS: usize = 60;

pub struct Workbook {
    book: Xlsx<BufReader<Input>>,
    file_size: u64,
    /// Those that the user can see come first.
    pub sheets: Vec<String>,
    pub sheet: String,
    /// The sheet's cells that are merged down several rows, by the line and column of their first.
    merged: BTreeMap<(u32, usize), Dimensions>,
}

impl Workbook {
    pub fn open(part: &Part, rules: &TableRules, progress: &Progress) -> Result<Self> {
        check_archive(part.input()?, progress)?;
        let book = Xlsx::new(BufReader::new(part.input()?)).map_err(damaged)?;
        let mut sheets: Vec<_> =
            book.sheets_metadata().iter().filter(|sheet| sheet.typ == SheetType::WorkSheet).collect();
        sheets.sort_by_key(|sheet| sheet.visible != SheetVisible::Visible);
        let visible = sheets.iter().filter(|sheet| sheet.visible == SheetVisible::Visible).count();
        let sheets = sheets.into_iter().map(|sheet| sheet.name.clone()).collect();
        let mut workbook = Self { book, file_size: part.size, sheets, sheet: String::new(), merged: BTreeMap::new() };
        workbook.sheet = match rules.sheet.as_deref().map(|name| workbook.sheet_named(name)) {
            Some(Ok(sheet)) => sheet,
            // Next month's workbook may well name its sheet otherwise.
            Some(Err(error)) if !rules.is_settled => return Err(error),
            _ => workbook.likeliest_sheet(visible.max(1), progress)?,
        };
        let merged = workbook.book.merge_cells_by_sheet_name(&workbook.sheet).map_err(damaged)?;
        let tall = merged.into_iter().filter(|cells| cells.end.0 > cells.start.0);
        workbook.merged =
            tall.map(|cells| ((cells.start.0.saturating_add(1), cells.start.1 as usize), cells)).collect();
        Ok(workbook)
    }

    fn sheet_named(&self, name: &str) -> Result<String> {
        let found = self.sheets.iter().find(|sheet| labels::key(sheet, false) == labels::key(name, false));
        found.cloned().ok_or_else(|| {
            Error::of(ErrorKind::NotFound, format!("There is no sheet {}.", quoted(name))).with_remedy(phrase![
                "Give ",
                Setting::Sheet,
                format!(" one of {}.", listed(&self.sheets))
            ])
        })
    }

    /// Of the first `count` sheets, the first that has the most rows with a date, or at least a number, and a label.
    fn likeliest_sheet(&mut self, count: usize, progress: &Progress) -> Result<String> {
        let mut best: Option<(usize, String)> = None;
        for sheet in self.sheets.clone().into_iter().take(count) {
            self.sheet.clone_from(&sheet);
            let (mut rows, mut score) = (0, 0);
            self.scan(&|_| progress.check(), &mut |row| {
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
            .ok_or_else(|| Error::of(ErrorKind::TooFewEvents, "The workbook has no sheets, so there are no events."))
    }

    pub fn scan(&mut self, advance: &Advance, visit: &mut Visit) -> Result<()> {
        let mut cells = self.book.worksheet_cells_reader(&self.sheet).map_err(damaged)?;
        let last_line = f64::from(cells.dimensions().end.0) + 1.0;
        let (mut row, mut unpacked) = (OwnedRow::default(), 0);
        let masks: Vec<_> = cells.styles().iter().map(digit_mask).collect();
        let mut merges = Merges::default();
        loop {
            let cell = cells.next_cell_with_style_id().map_err(damaged)?;
            let line = cell.as_ref().map(|(cell, _)| cell.get_position().0.saturating_add(1));
            if line != Some(row.line) {
                advance((f64::from(row.line) / last_line).min(1.0))?;
                if !row.row().is_blank() {
                    merges.fill(&mut row, &self.merged)?;
                    if visit(&row.row())?.is_break() {
                        return Ok(());
                    }
                }
                // One long shared string can fill any number of cells.
                unpacked += row.size() as u64;
                limits::check_unpacking(self.file_size, unpacked)?;
                row.restart(line.unwrap_or(0));
            }
            let Some((cell, style)) = cell else { return Ok(()) };
            let column = cell.get_position().1 as usize;
            if column >= MAX_COLUMNS {
                return Err(limits::too_many_columns(row.line));
            }
            if *cell.get_value() != DataRef::Empty {
                row.skip_to(column);
                push_value(&mut row, cell.get_value(), masks.get(style).and_then(Option::as_deref));
            }
            if row.size() > MAX_ROW_BYTES || row.row().cell(column).len() > MAX_FIELD_BYTES {
                return Err(limits::row_too_long(row.line));
            }
        }
    }
}

/// The merged cells that reach down to the row being read: for each column, the last line and the text.
#[derive(Default)]
struct Merges(BTreeMap<usize, (u32, Vec<u8>)>);

impl Merges {
    /// A cell that is merged down several rows belongs to each, though only the first holds it.
    fn fill(&mut self, row: &mut OwnedRow, merged: &BTreeMap<(u32, usize), Dimensions>) -> Result<()> {
        let line = row.line;
        self.0.retain(|_, (last_line, _)| *last_line >= line);
        if let Some((&last_column, _)) = self.0.last_key_value() {
            let own = std::mem::take(row);
            let own = own.row();
            row.restart(line);
            for column in 0..own.len().max(last_column + 1) {
                let above = self.0.get(&column).filter(|_| own.lacks(column));
                row.push_bytes(above.map_or(own.cell(column), |(_, text)| text));
                if row.size() > MAX_ROW_BYTES {
                    return Err(limits::row_too_long(line));
                }
            }
        }
        for (&(_, column), cells) in merged.range((line, 0)..(line, MAX_COLUMNS)) {
            self.0.insert(column, (cells.end.0.saturating_add(1), row.row().cell(column).into()));
        }
        Ok(())
    }
}

/// Unpacks the archive once to measure it, because the sizes that it states may be false.
fn check_archive(file: Input, progress: &Progress) -> Result<()> {
    let file_size = file.size();
    let mut archive = zip::ZipArchive::new(BufReader::new(file)).map_err(damaged)?;
    let mut unpacked = 0;
    for index in 0..archive.len() {
        let mut part = archive.by_index(index).map_err(damaged)?;
        while let read @ 1.. = io::copy(&mut part.by_ref().take(1 << 20), &mut io::sink()).map_err(damaged)? {
            unpacked += read;
            progress.check()?;
            limits::check_unpacking(file_size, unpacked)?;
            if unpacked > MAX_WORKBOOK_BYTES {
                let most = MAX_WORKBOOK_BYTES >> 30;
                return Err(limits::exceeded(
                    format!("It unpacks past the limit of {most} GB."),
                    "Save the sheet as CSV.",
                ));
            }
        }
    }
    Ok(())
}

/// A number format that shows a code with its leading zeros, such as `00000` or `000-0000`.
fn digit_mask(style: &Style) -> Option<String> {
    let mask = style.number_format.as_ref()?.format_code.split(';').next()?.replace(['\\', '"'], "");
    (mask.starts_with('0') && mask.len() > 1 && mask.chars().all(|c| "0- ".contains(c))).then_some(mask)
}

/// A whole number as its mask shows it.
fn masked(number: f64, mask: &str) -> String {
    let mut digits = number.to_string();
    let filled: Vec<char> =
        mask.chars().rev().map(|c| if c == '0' { digits.pop().unwrap_or('0') } else { c }).collect();
    digits.chars().chain(filled.into_iter().rev()).collect()
}

fn push_value(row: &mut OwnedRow, value: &DataRef, mask: Option<&str>) {
    match value {
        DataRef::Float(number)
            if let Some(mask) = mask
                && *number >= 0.0
                && number.fract() == 0.0 =>
        {
            row.push(masked(*number, mask));
        }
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
    // Exactly one day is the midnight at the end of a day.
    if days <= 1.0 || moment.is_duration() {
        return clock((days * DAY * 1e3).round() as u64);
    }
    let (year, month, day, hour, minute, second, milli) = moment.to_ymd_hms_milli();
    match ((u64::from(hour) * 60 + u64::from(minute)) * 60 + u64::from(second)) * 1000 + u64::from(milli) {
        0 => format!("{year:04}-{month:02}-{day:02}"),
        ms => format!("{year:04}-{month:02}-{day:02} {}", clock(ms)),
    }
}
