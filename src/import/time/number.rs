//! Times that are written as numbers.

use jiff::civil::Date;

use crate::events::{Clock, civil_seconds};
use crate::text::DAY;

/// The spreadsheet serial of 1 January 1970.
pub const SERIAL_OF_EPOCH: f64 = 25_569.0;
/// The seconds since 1970 from the year 2 to the year 9998.
pub const DATED: std::ops::Range<f64> = -6.21e10..2.533e11;
const LARGEST: f64 = 1e20;
/// The seconds to 1970 from the year 1, where .NET's ticks start, and from 1601, where Windows' file times do.
const TICKS_TO_EPOCH: i64 = 62_135_596_800;
const FILE_TIME_TO_EPOCH: i64 = 11_644_473_600;

/// What a number counts.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Scale {
    /// Ticks since 1970 in UTC, so many to the second.
    Unix(f64),
    /// Unix time in seconds, or in thousandths, millionths or billionths of one, as each number's size says.
    Epoch,
    /// .NET's steps of 100 ns since the year 1, on the wall clock.
    Ticks,
    /// Windows' steps of 100 ns since 1601, in UTC.
    FileTime,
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

    /// Whether the number names an instant, and not a reading of the wall clock.
    pub fn is_instant(self) -> bool {
        matches!(self, Scale::Unix(_) | Scale::Epoch | Scale::FileTime)
    }

    /// The time for `number`, which was written as `cell`.
    #[inline]
    pub fn time(self, number: f64, cell: &[u8]) -> Option<f64> {
        let time = match self {
            // Programs write 0 or -1 for "unknown".
            _ if (number == 0.0 || number == -1.0) && self.clock() == Clock::Calendar => return None,
            Scale::Unix(ticks) => number / ticks,
            Scale::Epoch => number / 1e3f64.powi(epoch_unit(number) as i32),
            Scale::Ticks => ticks_to_seconds(number, cell, TICKS_TO_EPOCH),
            Scale::FileTime => ticks_to_seconds(number, cell, FILE_TIME_TO_EPOCH),
            Scale::Serial => days_to_seconds(number - SERIAL_OF_EPOCH, cell),
            Scale::Year if number.fract() != 0.0 => return None,
            Scale::Year => civil_seconds(Date::new(number as i16, 1, 1).ok()?.into()),
            Scale::Elapsed(seconds) => number * seconds,
            Scale::Unknown => number,
        };
        let range = if self.clock() == Clock::Calendar { DATED } else { -LARGEST..LARGEST };
        range.contains(&time).then_some(time)
    }
}

/// 0 for seconds, up to 3 for nanoseconds. Each unit is taken up to the year 5138.
#[inline]
pub fn epoch_unit(number: f64) -> usize {
    [1e11, 1e14, 1e17].into_iter().filter(|&least| number.abs() >= least).count()
}

/// A float cannot hold all the digits, so the start is taken off first.
fn ticks_to_seconds(number: f64, cell: &[u8], seconds_to_epoch: i64) -> f64 {
    let exact = str::from_utf8(cell.trim_ascii()).ok().and_then(|digits| digits.parse::<i64>().ok());
    exact.unwrap_or(number as i64).saturating_sub(seconds_to_epoch * 10_000_000) as f64 / 1e7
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
