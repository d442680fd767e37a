//! Which character separates the fields.
//!
//! Even rows are not enough to tell: `1,5;a;b` splits evenly at commas too. The right delimiter is
//! the one that also leaves a column of times whole.

use std::ops::ControlFlow;

use super::OwnedRow;
use super::delimited::Delimited;
use crate::import::layout::commonest;
use crate::import::time::Shape;
use crate::import::{Question, ReadError, Result};

/// The likelier to occur inside a field, the later.
const DELIMITERS: [u8; 5] = *b"\t;|, ";
const TRIAL_ROWS: usize = 200;
const TRIAL_BYTES: usize = 1 << 20;

#[derive(Debug, Clone, Copy)]
pub struct Dialect {
    pub delimiter: u8,
    /// Whether spaces come before fields.
    pub padded: bool,
}

impl Default for Dialect {
    fn default() -> Self {
        Self { delimiter: b',', padded: false }
    }
}

pub fn choose(table: &Delimited, given: Option<char>) -> Result<Dialect> {
    let delimiter = match given {
        Some(given) if given.is_ascii() && !"\"\r\n".contains(given) => given as u8,
        Some(given) => {
            let message = format!("{given:?} cannot separate fields. Give --delimiter an ASCII character such as ;");
            return Err(ReadError::ask(Question::Delimiter, message));
        }
        None => {
            let scores = DELIMITERS.map(|delimiter| (delimiter, score(table, delimiter)));
            let best = scores.into_iter().rev().filter(|&(_, score)| score > 0.0).max_by(|a, b| a.1.total_cmp(&b.1));
            best.map_or(b',', |(delimiter, _)| delimiter)
        }
    };
    let starts_with_space = |row: &OwnedRow| (1..row.row().len()).any(|at| row.row().cell(at).starts_with(b" "));
    let padded = delimiter == b' ' || trial(table, Dialect { delimiter, padded: false }).iter().any(starts_with_space);
    Ok(Dialect { delimiter, padded })
}

/// The first rows, or as many of them as can be read.
fn trial(table: &Delimited, dialect: Dialect) -> Vec<OwnedRow> {
    let (mut rows, mut size) = (Vec::new(), 0);
    // A fault of the file itself comes up again, and is reported, once the dialect is chosen.
    let _ = table.with_dialect(dialect).scan(&|_| Ok(()), &mut |row| {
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

fn score(table: &Delimited, delimiter: u8) -> f64 {
    let rows = trial(table, Dialect { delimiter, padded: true });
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
    if delimiter == b' ' { 0.45 * evidence } else { evidence }
}
