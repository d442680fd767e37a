//! Why a file was not read, and what the user can be asked about it.

use super::Source;
use crate::error::Error;
use crate::text;

/// A failure to read a file.
#[derive(Debug, Clone)]
pub(crate) struct ReadError {
    pub error: Error,
    /// The choice that may mend it.
    pub question: Option<Question>,
}

/// Which control of the import screen answers a failure.
#[derive(Debug, Clone, PartialEq)]
pub(crate) enum Question {
    Encoding,
    /// A date as it is written, and its two readings.
    DateOrder {
        example: String,
        day_first: String,
        month_first: String,
    },
    TimeColumn,
    TimeFormat,
    Modes,
    Delimiter,
}

impl ReadError {
    pub(super) fn new(message: impl Into<String>) -> Self {
        Error::new(message).into()
    }

    pub(super) fn ask(question: Question, message: impl Into<String>) -> Self {
        Self { error: Error::new(message), question: Some(question) }
    }

    pub(super) fn in_file(self, source: &Source) -> Self {
        Self { error: self.error.in_file(&source.name()), ..self }
    }
}

impl From<Error> for ReadError {
    fn from(error: Error) -> Self {
        Self { error, question: None }
    }
}

impl From<ReadError> for Error {
    fn from(failure: ReadError) -> Self {
        failure.error
    }
}

/// Text from the file, safe to put in a message.
pub(super) fn quoted(text: &str) -> String {
    format!("\"{}\"", text::shortened(text, 60))
}

/// `"a", "b" and "c"`, with a count in place of the end of a long list.
pub(super) fn listed<T: AsRef<str>>(items: &[T]) -> String {
    const MOST: usize = 40;
    let mut shown: Vec<String> = items.iter().take(MOST).map(|item| quoted(item.as_ref())).collect();
    if items.len() > MOST {
        shown.push(format!("{} more", text::count(items.len() - MOST)));
    }
    match shown.split_last() {
        Some((last, others)) if !others.is_empty() => format!("{} and {last}", others.join(", ")),
        _ => shown.concat(),
    }
}
