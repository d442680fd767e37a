//! A column of times of day beside a column of dates.

use super::format::Notation;
use super::zone::Offset;
use super::{as_number, number, written};
use crate::text::{DAY, HOUR, MINUTE};

/// How a column of times of day writes those that are bare numbers.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum BareClock {
    Hour,
    HourMinute,
    HourMinuteSecond,
    DayFraction,
    /// `16.5`, with no cell to tell the last two ways apart.
    HourTenths,
    /// `16.57`
    HourDotMinute,
    /// `16.95`
    DecimalHours,
}

impl BareClock {
    /// The cells of one way can pass for an earlier way, but for no later one.
    pub const ALL: [Self; 7] = [
        Self::Hour,
        Self::HourMinute,
        Self::HourMinuteSecond,
        Self::DayFraction,
        Self::HourTenths,
        Self::HourDotMinute,
        Self::DecimalHours,
    ];

    /// The first way that can write `number`, which was written as `cell`.
    pub fn least(number: f64, cell: &[u8]) -> Option<Self> {
        let whole_digits = cell.iter().take_while(|byte| byte.is_ascii_digit()).count();
        let decimals = cell.len().saturating_sub(whole_digits + 1);
        if number.fract() == 0.0 {
            return match number as u64 {
                // 99 and 9999 stand for "unknown", and must not change how the other rows are read.
                digits if digits > 240_000 || digits % 100 >= 60 || digits / 100 % 100 >= 60 => None,
                digits if digits > 2400 || whole_digits > 4 => Some(Self::HourMinuteSecond),
                digits if digits >= 100 || whole_digits > 2 => Some(Self::HourMinute),
                _ if decimals == 2 && whole_digits == 2 && cell[0] == b'0' => Some(Self::HourDotMinute),
                _ => Some(Self::Hour),
            };
        }
        (number < 24.0).then_some(match decimals {
            _ if number < 1.0 && whole_digits < 2 => Self::DayFraction,
            _ if decimals > 2 || number.fract() > 0.595 => Self::DecimalHours,
            1 => Self::HourTenths,
            _ => Self::HourDotMinute,
        })
    }

    /// The seconds since midnight.
    pub fn read(self, number: f64, cell: &[u8]) -> Option<f64> {
        let hhmmss = |digits: u64| written::clock_seconds(digits / 10_000, digits / 100 % 100, digits % 100);
        let whole = (number.fract() == 0.0).then_some(number as u64);
        match self {
            Self::Hour => Some(whole? as f64 * HOUR),
            Self::HourMinute => hhmmss(whole? * 100),
            Self::HourMinuteSecond => hhmmss(whole?),
            Self::DayFraction => Some(number::days_to_seconds(number, cell)),
            Self::HourDotMinute => hhmmss((number * 100.0).round() as u64 * 100),
            Self::HourTenths | Self::DecimalHours => Some((number * HOUR).round()),
        }
    }

    pub fn description(self) -> &'static str {
        match self {
            Self::Hour => "hours",
            Self::HourMinute => "HHMM",
            Self::HourMinuteSecond => "HHMMSS",
            Self::DayFraction => "fractions of a day",
            Self::HourDotMinute => "hours and minutes",
            Self::HourTenths | Self::DecimalHours => "hours with decimals",
        }
    }
}

/// `16.57.30`, `16h57` or `16h`, which are times only where one is expected.
pub fn loose_clock(cell: &str) -> Option<f64> {
    let two_digits = |part: &str| part.parse().ok().filter(|_| part.len() == 2);
    let (hour, rest) = cell.split_once(['h', 'H', '.'])?;
    let (minute, second) = match rest.trim().split_once('.') {
        Some((minute, second)) => (two_digits(minute)?, two_digits(second)?),
        None if cell.contains('.') => return None,
        None if rest.is_empty() => (0, 0),
        None => (two_digits(rest.trim())?, 0),
    };
    written::clock_seconds(hour.trim().parse().ok()?, minute, second).filter(|&seconds| seconds <= DAY)
}

/// Whether a column's times are one zone's midnights, written in UTC.
pub fn are_midnights_in_utc(notation: &Notation, cells: &[&str]) -> bool {
    let clock = |cell: &&str| match notation {
        Notation::Number(scale) if scale.is_instant() => {
            Some(scale.time(as_number(cell)?, cell.as_bytes())?.rem_euclid(DAY))
        }
        Notation::Dates { .. } => {
            written::parse(cell.as_bytes()).filter(|stamp| stamp.offset == Some(Offset::UTC))?.seconds
        }
        _ => None,
    };
    let clocks: Vec<f64> = cells.iter().filter_map(clock).collect();
    // Summer time moves midnight by an hour.
    let is_near_first = |clock: &f64| [0.0, HOUR, DAY - HOUR].contains(&(clock - clocks[0]).abs());
    2 * clocks.len() > cells.len() && clocks[0] % (15.0 * MINUTE) == 0.0 && clocks.iter().all(is_near_first)
}
