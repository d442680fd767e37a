//! From cells to times.

mod format;
mod number;
mod reader;
mod vote;
mod words;
mod written;

pub use format::{Notation, TimeFormat, guess_notation};
pub use number::{Scale, readings};
pub use reader::{NoTime, TimeReader};
pub use words::is_calendar_word;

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
        } else if number::readings(text.as_bytes()) != [None, None] {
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
    let [point, comma] = number::readings(text.as_bytes());
    point.or(comma)
}

/// The seconds since midnight, if a cell writes a time of day.
pub fn time_of_day(text: &str) -> Option<f64> {
    written::parse(text.as_bytes())?.seconds
}
