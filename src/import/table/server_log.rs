//! The logs whose lines always have the same fields: those of web servers, syslog and programs.

use super::text_window::Text;
use super::{Advance, OwnedRow, Visit, access_log, lines, program_log, syslog};
use crate::error::Result;
use crate::import::time::Shape;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Style {
    Access,
    Syslog,
    Program,
}

impl Style {
    /// The style that a file's first lines are in.
    pub fn of(start: &str) -> Option<Self> {
        if lines::mostly(start, |line| access_log::cells(line).is_some_and(|cells| Shape::of(cells[0]) == Shape::Date))
        {
            Some(Style::Access)
        } else if program_log::begins(start) {
            Some(Style::Program)
        } else {
            lines::mostly(start, syslog::is_entry).then_some(Style::Syslog)
        }
    }

    pub fn names(self) -> &'static [&'static str] {
        match self {
            Style::Access => &access_log::NAMES,
            Style::Syslog => &syslog::NAMES,
            Style::Program => &program_log::NAMES,
        }
    }

    pub fn scan(self, text: &Text, advance: &Advance, visit: &mut Visit) -> Result<()> {
        let mut syslog = syslog::Reader::default();
        let parse = |line: &str, row: &mut OwnedRow| {
            Ok(match self {
                Style::Access => access_log::cells(line).map(|cells| row.push_texts(&cells)).is_some(),
                Style::Syslog => syslog.read(line, row),
                Style::Program => program_log::cells(line).map(|cells| row.push_texts(&cells)).is_some(),
            })
        };
        lines::scan(text, advance, parse, visit)
    }
}
