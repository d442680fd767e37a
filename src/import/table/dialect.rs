//! Which character separates the fields.
//!
//! Even rows are not enough to tell: `1,5;a;b` splits evenly at commas too. The right delimiter is
//! the one that also leaves a column of times whole.

use std::ops::ControlFlow;

use super::OwnedRow;
use super::delimited::Delimited;
use super::text_window::Text;
use crate::error::{Error, ErrorKind, Result};
use crate::import::layout::commonest;
use crate::import::time::Shape;
use crate::message::{Setting, phrase};

/// The likelier to occur inside a field, the later.
const DELIMITERS: [u8; 5] = *b"\t;|, ";
/// The delimiter of a file with one column, which no text holds.
const NO_DELIMITER: u8 = 0x1F;
const TRIAL_ROWS: usize = 200;
const TRIAL_BYTES: usize = 1 << 20;

#[derive(Debug, Clone, Copy)]
pub struct Dialect {
    pub delimiter: u8,
    /// Whether spaces come before fields.
    pub padded: bool,
    /// Whether a run of delimiters counts as one, as where tabs line the columns up.
    pub aligned: bool,
}

impl Dialect {
    fn padded(delimiter: u8) -> Self {
        Self { delimiter, padded: true, aligned: false }
    }

    #[inline]
    pub fn is_padding(self, byte: u8) -> bool {
        self.padded && (byte == b' ' || (self.aligned && byte == self.delimiter))
    }
}

pub fn choose(text: &Text, given: Option<char>) -> Result<Dialect> {
    let delimiter = match given {
        Some(given) if given.is_ascii() && !"\"\r\n".contains(given) => given as u8,
        Some(given) => {
            return Err(Error::of(ErrorKind::InvalidSetting, format!("{given:?} cannot separate fields."))
                .with_remedy(phrase!["Give ", Setting::Delimiter, " an ASCII character such as ;"]));
        }
        None if holds_times_alone(&trial(text, Dialect::padded(NO_DELIMITER))) => NO_DELIMITER,
        None => {
            let scores = DELIMITERS.map(|delimiter| (delimiter, score(text, with_alignment(text, delimiter))));
            let best = scores.into_iter().rev().filter(|&(_, score)| score > 0.0).max_by(|a, b| a.1.total_cmp(&b.1));
            best.map_or(b',', |(delimiter, _)| delimiter)
        }
    };
    let dialect = with_alignment(text, delimiter);
    let unpadded = Dialect { padded: false, ..dialect };
    let starts_with_space = |row: &OwnedRow| (1..row.row().len()).any(|at| row.row().cell(at).starts_with(b" "));
    let is_padded = delimiter == b' ' || dialect.aligned || trial(text, unpadded).iter().any(starts_with_space);
    Ok(if is_padded { dialect } else { unpadded })
}

/// Tabs line columns up if the rows have as many values as the first, but not as many tabs. A table
/// with blank cells is the other way round.
fn with_alignment(text: &Text, delimiter: u8) -> Dialect {
    let plain = Dialect::padded(delimiter);
    if delimiter != b'\t' {
        return plain;
    }
    let rows = trial(text, plain);
    let rows: Vec<_> = rows.iter().map(OwnedRow::row).filter(|row| row.filled() > 1).collect();
    let Some(values) = commonest(rows.iter().map(|row| row.filled())) else { return plain };
    let full: Vec<_> = rows.iter().filter(|row| row.filled() == values).collect();
    let most_values = rows.iter().map(|row| row.filled()).max();
    let aligned = most_values == Some(values)
        && 4 * full.len() >= 3 * rows.len()
        && full.iter().any(|row| row.len() != full[0].len() && row.used() != full[0].used());
    Dialect { aligned, ..plain }
}

/// Whether each whole line is one time, which a space or a comma would otherwise split.
fn holds_times_alone(lines: &[OwnedRow]) -> bool {
    let Some((first, others)) = lines.split_first() else { return false };
    let is_time = |line: &OwnedRow| {
        let line = line.text(0);
        // Three columns of small numbers read as a date too.
        let names_month = line.contains(char::is_alphabetic) && !line.replace(", ", " ").contains([',', ';', '|']);
        Shape::of(line) == Shape::Date && (line.contains(':') || names_month) && !line.contains('\t')
    };
    let has_one_name = Shape::of(first.text(0)) == Shape::Text && !first.text(0).contains(['\t', ';', '|', ',']);
    (has_one_name || is_time(first)) && 10 * others.iter().filter(|line| is_time(line)).count() > 9 * others.len()
}

/// The first rows, or as many of them as can be read.
fn trial(text: &Text, dialect: Dialect) -> Vec<OwnedRow> {
    let (mut rows, mut size) = (Vec::new(), 0);
    // A fault of the file itself comes up again, and is reported, once the dialect is chosen.
    let _ = Delimited { text: text.clone(), dialect }.scan(&|_| Ok(()), &mut |row| {
        rows.push(row.keep());
        size += row.bytes.len();
        Ok(if rows.len() < TRIAL_ROWS && size < TRIAL_BYTES {
            ControlFlow::Continue(())
        } else {
            ControlFlow::Break(())
        })
    });
    rows
}

fn score(text: &Text, dialect: Dialect) -> f64 {
    let rows = trial(text, dialect);
    let Some(width) = commonest(rows.iter().map(|row| row.row().len()).filter(|&width| width > 1)) else { return 0.0 };
    let even: Vec<_> = rows.iter().filter(|row| row.row().len() == width).collect();
    let share = |count: usize| count as f64 / rows.len() as f64;
    let best_share_of = |shape: Shape| {
        let count = |column: usize| even.iter().filter(|row| Shape::of(row.text(column)) == shape).count();
        share((0..width).map(count).max().unwrap_or(0))
    };
    let has_header = even[0].row().texts().all(|text| matches!(Shape::of(text), Shape::Text | Shape::Blank));
    let evidence = share(even.len()) * if has_header { 1.2 } else { 1.0 }
        + 0.5 * best_share_of(Shape::Date)
        + 0.25 * best_share_of(Shape::Number);
    // The wrong delimiter leaves the quotes around fields in them.
    let evidence = evidence * (1.0 - 0.6 * share(rows.iter().filter(|row| row.row().bytes.contains(&b'"')).count()));
    // Dates and names split at spaces all too well.
    if dialect.delimiter == b' ' { 0.45 * evidence } else { evidence }
}
