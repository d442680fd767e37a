//! From cells to times.

mod clock_column;
mod conclusion;
mod format;
mod number;
mod reader;
mod typed;
mod vote;
mod words;
mod written;
mod years;
mod zone;

pub use clock_column::{BareClock, are_midnights_in_utc, loose_clock};
pub use format::{Notation, TimeFormat, guess_notation};
pub use number::Scale;
pub use reader::{NoTime, TimeReader};
pub use typed::TimeParser;
pub use words::is_calendar_word;
pub use zone::zone_named;

use crate::text::number_readings;

/// What a cell looks like, taken alone.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Shape {
    Blank,
    Text,
    Number,
    TimeOfDay,
    /// With or without a time of day.
    Date,
}

impl Shape {
    pub fn of(text: &str) -> Self {
        if text.is_empty() {
            Shape::Blank
        } else if !text.chars().any(char::is_numeric) {
            Shape::Text
        } else if number_readings(text.as_bytes()) != [None, None] {
            Shape::Number
        } else {
            match written::parse(text.as_bytes()) {
                Some(written::Stamp { date: None, .. }) => Shape::TimeOfDay,
                Some(_) => Shape::Date,
                None => Shape::Text,
            }
        }
    }
}

/// A cell as a number, with either decimal mark.
pub fn as_number(text: &str) -> Option<f64> {
    let [point, comma] = number_readings(text.as_bytes());
    point.or(comma)
}

/// The seconds since midnight, if a cell writes a time of day.
pub fn time_of_day(text: &str) -> Option<f64> {
    written::parse(text.as_bytes())?.seconds
}
