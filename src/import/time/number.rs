//! Times that are written as numbers.

use jiff::civil::Date;

use crate::events::{Clock, civil_seconds};
use crate::text::DAY;

/// The spreadsheet serial of 1 January 1970.
pub const SERIAL_OF_EPOCH: f64 = 25_569.0;
const LARGEST: f64 = 1e20;

/// What a number counts.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Scale {
    /// Ticks since 1970 in UTC, so many to the second.
    Unix(f64),
    /// Days since 30 December 1899, as in a spreadsheet.
    Serial,
    Year,
    /// Units since some start, each of so many seconds.
    Elapsed(f64),
    Unknown,
}

impl Scale {
    pub fn clock(self) -> Clock {
        match self {
            Scale::Elapsed(_) => Clock::Elapsed,
            Scale::Unknown => Clock::Unitless,
            _ => Clock::Calendar,
        }
    }

    /// The time for `number`, which was written as `cell`.
    #[inline]
    pub fn time(self, number: f64, cell: &[u8]) -> Option<f64> {
        let time = match self {
            // Programs write 0 or -1 for "unknown".
            Scale::Unix(_) | Scale::Serial if number == 0.0 || number == -1.0 => return None,
            Scale::Unix(ticks) => number / ticks,
            Scale::Serial => days_to_seconds(number - SERIAL_OF_EPOCH, cell),
            Scale::Year if number.fract() != 0.0 => return None,
            Scale::Year => civil_seconds(Date::new(number as i16, 1, 1).ok()?.into()),
            Scale::Elapsed(seconds) => number * seconds,
            Scale::Unknown => number,
        };
        // From the year 2 to the year 9998.
        let range = if self.clock() == Clock::Calendar { -6.21e10..2.533e11 } else { -LARGEST..LARGEST };
        range.contains(&time).then_some(time)
    }
}

/// A second is no round decimal of a day, so a time that is within the rounding of `cell` of a
/// whole second is that second.
pub fn days_to_seconds(days: f64, cell: &[u8]) -> f64 {
    let after_mark = cell.iter().rposition(|byte| b".,".contains(byte)).map_or(&[][..], |mark| &cell[mark + 1..]);
    let decimals = after_mark.iter().take_while(|byte| byte.is_ascii_digit()).count();
    let seconds = days * DAY;
    let slack = (0.51 * DAY / 10f64.powi(decimals.min(20) as i32)).max(5e-4);
    if (seconds - seconds.round()).abs() <= slack { seconds.round() } else { (seconds * 1e3).round() / 1e3 }
}

/// A cell's value if its decimal mark is a point, and if it is a comma.
#[inline]
pub fn readings(cell: &[u8]) -> [Option<f64>; 2] {
    let cell = cell.trim_ascii();
    if (1..=18).contains(&cell.len()) && cell.iter().all(u8::is_ascii_digit) {
        return [Some(cell.iter().fold(0u64, |value, digit| value * 10 + u64::from(digit - b'0')) as f64); 2];
    }
    str::from_utf8(cell).map_or([None; 2], |text| [with_marks(text, '.', ','), with_marks(text, ',', '.')])
}

/// The ASCII for a full-width character, as East Asian keyboards type them.
fn narrow(c: char) -> char {
    if ('！'..='～').contains(&c) { char::from((c as u32 - '！' as u32) as u8 + b'!') } else { c }
}

/// Thousands may be grouped by `group`, by spaces or by apostrophes, but only in threes.
fn with_marks(text: &str, decimal: char, group: char) -> Option<f64> {
    let mut plain = [0; 64];
    let (mut length, mut run, mut grouped, mut in_whole_part) = (0, 0, false, true);
    for c in text.chars().map(narrow) {
        let byte = match c {
            '0'..='9' => {
                run += 1;
                c as u8
            }

            _ if c == group || matches!(c, ' ' | '\u{A0}' | '\u{202F}' | '\'' | '’') => {
                let in_threes = if grouped { run == 3 } else { (1..=3).contains(&run) && plain[length - run] != b'0' };
                (in_whole_part && in_threes).then_some(())?;
                (run, grouped) = (0, true);
                continue;
            }
            _ if c == decimal || c == 'e' || c == 'E' => {
                (!in_whole_part || !grouped || run == 3).then_some(())?;
                in_whole_part = false;
                if c == decimal { b'.' } else { b'e' }
            }
            '-' | '−' => b'-',
            '+' => b'+',
            _ => return None,
        };
        run = if byte.is_ascii_digit() { run } else { 0 };
        *plain.get_mut(length)? = byte;
        length += 1;
    }
    (!in_whole_part || !grouped || run == 3).then_some(())?;
    str::from_utf8(&plain[..length]).ok()?.parse().ok().filter(|number: &f64| number.is_finite())
}
