//! What each of a log's rows adds to a [`Measure`].

use std::borrow::Cow;

use super::measure::{Amounts, Measure};
use crate::error::{Error, ErrorKind, Result};
use crate::events::{Column, Rows};
use crate::import::{Recipe, passing};
use crate::message::{Setting, phrase};
use crate::text::{self, quoted};

/// Beyond these, the squares of sums would vanish or overflow.
const SMALLEST_AMOUNT: f64 = 1e-100;
const LARGEST_AMOUNT: f64 = 1e100;

/// A measure of a log's rows.
pub(crate) struct Measured<'a> {
    pub amounts: Amounts<'a>,
    /// The places among the rows' columns of those that it is taken from.
    pub columns: Vec<usize>,
}

/// The place of any of the rows' columns, by its name as spelled or, failing that, in any letter case.
pub(super) fn column_named(rows: &Rows, name: &str) -> Result<usize> {
    text::position(rows.columns.iter().map(|column| &column.name), name).ok_or_else(|| {
        let names: Vec<&str> = rows.columns.iter().map(|column| column.name.as_str()).collect();
        Error::of(ErrorKind::NotFound, format!("There is no column {}.", quoted(name))).with_remedy(phrase![
            format!("Choose one of: {}. A project has ids and free text only if they were kept", names.join(", ")),
            Setting::Keep.aside(),
            "."
        ])
    })
}

impl<'a> Measured<'a> {
    pub fn events(rows: &'a Rows) -> Self {
        let counts = rows.counts.as_ref().map(|counts| Cow::from(&counts[..]));
        Self { amounts: Amounts::new(Measure::Events, counts, None), columns: Vec::new() }
    }

    /// A sum and a ratio take each row's cell once. A mean and a share are by event, so they weigh a row by its count.
    pub fn new(rows: &'a Rows, recipe: &Recipe, measure: &Measure) -> Result<Self> {
        let mut columns = Vec::new();
        // A blank cell is NaN.
        let mut cells = |name: &str| -> Result<(String, Vec<f64>)> {
            if let Some(count) = recipe.count.as_ref().filter(|count| count.to_lowercase() == name.to_lowercase()) {
                return Ok((count.clone(), (0..rows.len()).map(|row| rows.count(row)).collect()));
            }
            let column = column_named(rows, name)?;
            columns.push(column);
            Ok((rows.columns[column].name.clone(), numbers(rows, column)?))
        };
        let each = |value: &dyn Fn(usize) -> f64| {
            Some((0..rows.len()).map(value).map(|value| if value.is_nan() { 0.0 } else { value }).collect::<Cow<_>>())
        };
        let amounts = match measure {
            Measure::Events => return Ok(Self::events(rows)),
            Measure::Sum(name) => {
                let (name, cells) = cells(name)?;
                Amounts::new(Measure::Sum(name), each(&|row| cells[row]), None)
            }
            Measure::Mean(name) => {
                let (name, cells) = cells(name)?;
                let weight = |row: usize| if cells[row].is_nan() { 0.0 } else { rows.count(row) };
                Amounts::new(Measure::Mean(name), each(&|row| weight(row) * cells[row]), each(&weight))
            }
            Measure::Ratio(over, under) => {
                // A name such as `bytes/s` holds a slash of its own.
                let written = format!("{over}/{under}");
                let mut splits = written.match_indices('/').map(|(at, _)| [&written[..at], &written[at + 1..]]);
                let are_known = |names: &[&str; 2]| names.iter().all(|name| column_named(rows, name).is_ok());
                let [over, under] = splits.find(are_known).unwrap_or([over, under]);
                let ((over, above), (under, below)) = (cells(over)?, cells(under)?);
                let both = |row: usize| f64::from(!above[row].is_nan() && !below[row].is_nan());
                let bases = each(&|row| both(row) * below[row]);
                if bases.iter().flat_map(|bases| bases.iter()).sum::<f64>() <= 0.0 {
                    let problem =
                        format!("The sum of {} is not above zero, so nothing has a ratio to it.", quoted(&under));
                    return Err(Error::of(ErrorKind::InvalidSetting, problem).with_remedy("Divide by another column."));
                }
                Amounts::new(Measure::Ratio(over, under), each(&|row| both(row) * above[row]), bases)
            }
            Measure::Share(test) => {
                let (column, passes) = passing(test, recipe.keep_case, |name| {
                    column_named(rows, name).map(|column| (column, &rows.columns[column].values[..]))
                })?;
                columns.push(column);
                let passed = |row: usize| f64::from(passes[rows.columns[column].ids[row] as usize]) * rows.count(row);
                let mut share = Amounts::new(measure.clone(), each(&passed), each(&|row| rows.count(row)));
                // A day of cancelled flights is no day of punctual ones.
                let numbers =
                    rows.columns[column].numbers().filter(|all| test.contains(['<', '>']) && all.contains(&None));
                share.tested = numbers.and_then(|numbers| {
                    each(&|row| f64::from(numbers[rows.columns[column].ids[row] as usize].is_some()) * rows.count(row))
                });
                share
            }
        };
        Ok(Self { amounts, columns })
    }

    /// The same, to be followed over time. A level is weighed by its denominator, and no weight is negative.
    pub fn over_time(rows: &'a Rows, recipe: &Recipe, measure: &Measure) -> Result<Self> {
        let measured = Self::new(rows, recipe, measure)?;
        let Measure::Ratio(_, under) = &measured.amounts.measure else { return Ok(measured) };
        let Some(row) = (0..rows.len()).find(|&row| measured.amounts.base(row as u32) < 0.0) else {
            return Ok(measured);
        };
        let problem = format!(
            "Column {} is negative on {}, so a ratio to it cannot be followed over time.",
            quoted(under),
            rows.place(row)
        );
        let remedy = phrase!["Leave such rows out", Setting::Filters.aside().to(format!("'{under}>=0'")), "."];
        Err(Error::of(ErrorKind::InvalidSetting, problem).with_remedy(remedy))
    }
}

/// Each row's number in a column, or NaN.
fn numbers(rows: &Rows, column: usize) -> Result<Vec<f64>> {
    let column = &rows.columns[column];
    let refusal = |row: Option<usize>, problem: &str| {
        let name = quoted(&column.name);
        let problem = row.map_or_else(
            || format!("Column {name} has no numbers."),
            |row| format!("Column {name} has {} on {}, which is {problem}.", quoted(column.text(row)), rows.place(row)),
        );
        Error::of(ErrorKind::InvalidSetting, problem).with_remedy(phrase![
            "Choose a column of numbers, or leave such rows out",
            Setting::Filters.aside(),
            "."
        ])
    };
    let Some(numbers) = column.numbers() else {
        let is_text = |cell: &str| {
            text::is_code(cell) || !Column::is_missing(cell) && text::number_readings(cell.as_bytes()) == [None; 2]
        };
        return Err(refusal((0..rows.len()).find(|&row| is_text(column.text(row))), "no number"));
    };
    let mut cells: Vec<f64> = column.ids.iter().map(|&id| numbers[id as usize].unwrap_or(f64::NAN)).collect();
    if let Some(row) = cells.iter().position(|cell| cell.abs() > LARGEST_AMOUNT) {
        return Err(refusal(Some(row), "too large to add up"));
    }
    let is_tiny = |cell: &f64| *cell != 0.0 && cell.abs() < SMALLEST_AMOUNT;
    if let Some(row) = cells.iter().position(is_tiny) {
        // Beside larger ones, such as among p-values, it adds nothing.
        if !cells.iter().any(|cell| cell.abs() >= SMALLEST_AMOUNT) {
            return Err(refusal(Some(row), "too small to add up"));
        }
        cells.iter_mut().filter(|cell| is_tiny(cell)).for_each(|cell| *cell = 0.0);
    }
    Ok(cells)
}
