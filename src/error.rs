//! What can go wrong, and what to do about it.

use std::fmt;
use std::panic::{RefUnwindSafe, UnwindSafe};
use std::path::Path;
use std::sync::Arc;

use crate::message::{self, Face, Phrase, Remedy};

/// A result whose error is an [`Error`].
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// An error of the system or of another library.
type Underlying = dyn std::error::Error + Send + Sync;

/// Why something failed.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum ErrorKind {
    /// The work was cancelled.
    Cancelled,
    /// A file cannot be opened or read.
    CannotRead,
    /// A file, a folder or the output cannot be written.
    CannotWrite,
    /// A file is in the way that Eventlens did not write, or that has changed since. Nothing was written.
    WouldReplace,
    /// A file is of a kind that is not read, or a project is of a newer version.
    Unsupported,
    /// A file is damaged, cut short, or does not hold together.
    Damaged,
    /// A file's bytes do not fit its encoding.
    Encoding,
    /// A file can be read in two ways. The remedy names the setting that decides.
    Ambiguous,
    /// No column of times was found, or its times cannot be read.
    NoTimes,
    /// No column of labels was found.
    NoModes,
    /// A column, a sheet, a mode or a label was named that is not there.
    NotFound,
    /// A setting or an argument has a value that cannot be used.
    InvalidSetting,
    /// There are no events, or too few for what was asked.
    TooFewEvents,
    /// The input is past a stated limit.
    LimitExceeded,
    /// The model cannot give the answer: it diverged, would run away, or lacks what is asked of it.
    Model,
    /// The system lacks something, such as threads or a display.
    System,
    /// A fault of Eventlens itself.
    Internal,
}

/// A failure. `Display` gives the file, the cause and the remedy, which names the library's fields.
///
/// ```
/// use eventlens::{ErrorKind, ReadOptions};
///
/// let error = eventlens::read_log("missing.csv", &ReadOptions::default()).unwrap_err();
/// assert_eq!(error.kind(), ErrorKind::CannotRead);
/// ```
#[derive(Debug, Clone)]
pub struct Error(Box<Details>);

#[derive(Debug, Clone)]
struct Details {
    kind: ErrorKind,
    file: Option<String>,
    cause: Phrase,
    remedy: Option<Remedy>,
    source: Option<Arc<Underlying>>,
    doubt: Option<Doubt>,
}

/// A cell that reads in several ways, so that the window can ask which is meant.
#[derive(Debug, Clone, PartialEq)]
pub struct Doubt {
    /// The cell, as it is written.
    pub cell: String,
    /// Each value of the remedy's first setting, and what the cell then means.
    pub readings: Vec<(&'static str, String)>,
}

// The underlying error is only ever read.
impl UnwindSafe for Error {}
impl RefUnwindSafe for Error {}

impl Error {
    /// A failure of the caller's own, to pass on with the library's. `problem` is one or more whole sentences.
    pub fn new(kind: ErrorKind, problem: impl Into<String>) -> Self {
        Self::of(kind, problem.into())
    }

    /// The same, where the sentences may name settings.
    pub(crate) fn of(kind: ErrorKind, cause: impl Into<Phrase>) -> Self {
        Self(Box::new(Details { kind, file: None, cause: cause.into(), remedy: None, source: None, doubt: None }))
    }

    pub(crate) fn cancelled() -> Self {
        Self::of(ErrorKind::Cancelled, "Cancelled.")
    }

    pub(crate) fn cannot_read(path: &Path, cause: impl Into<Box<Underlying>>) -> Self {
        let cause = cause.into();
        Self::of(ErrorKind::CannotRead, format!("Cannot read {}: {cause}.", path.display()))
            .with_remedy("Check the name, and that you may read the file.")
            .with_source(cause)
    }

    pub(crate) fn cannot_write(path: &Path, cause: impl Into<Box<Underlying>>) -> Self {
        let cause = cause.into();
        Self::of(ErrorKind::CannotWrite, format!("Cannot write {}: {cause}.", path.display()))
            .with_remedy("Choose a folder that exists, has room and that you may write to.")
            .with_source(cause)
    }

    /// A failure to write to a stream, which has no name.
    pub fn output(cause: std::io::Error) -> Self {
        Self::of(ErrorKind::CannotWrite, format!("Cannot write the output: {cause}.")).with_source(cause)
    }

    /// Names the file whose stream could not be written. Any other error stays as it is.
    pub(crate) fn in_writing(self, path: &Path) -> Self {
        match &self.0.source {
            Some(cause) if self.kind() == ErrorKind::CannotWrite => {
                let mut named = Self::cannot_write(path, cause.to_string());
                named.0.source = Some(cause.clone());
                named
            }
            _ => self,
        }
    }

    /// Adds what the user can do about it, in whole sentences.
    pub fn with_remedy(mut self, remedy: impl Into<Remedy>) -> Self {
        self.0.remedy = Some(remedy.into());
        self
    }

    pub(crate) fn with_source(mut self, source: impl Into<Box<Underlying>>) -> Self {
        self.0.source = Some(source.into().into());
        self
    }

    pub(crate) fn with_doubt(mut self, doubt: Doubt) -> Self {
        self.0.doubt = Some(doubt);
        self
    }

    /// Puts words in front of the cause, such as the setting that it is about.
    pub(crate) fn prefixed(mut self, words: Phrase) -> Self {
        self.0.cause = words.and(std::mem::take(&mut self.0.cause));
        self
    }

    /// Names the file that the error is about, unless it names one already.
    pub(crate) fn in_file(mut self, file: &str) -> Self {
        self.0.file.get_or_insert_with(|| file.into());
        self
    }

    /// Why it failed.
    pub fn kind(&self) -> ErrorKind {
        self.0.kind
    }

    /// The name of the log, or of the part of it, that was being read or fitted.
    pub fn file(&self) -> Option<&str> {
        self.0.file.as_deref()
    }

    /// What went wrong, without the file and the remedy.
    pub fn problem(&self) -> String {
        self.0.cause.worded(Face::Library)
    }

    /// What the user can do about it.
    pub fn remedy(&self) -> Option<&Remedy> {
        self.0.remedy.as_ref()
    }

    /// The cell that reads in several ways, if that is why it failed.
    pub fn doubt(&self) -> Option<&Doubt> {
        self.0.doubt.as_ref()
    }

    pub(crate) fn is_cancelled(&self) -> bool {
        self.kind() == ErrorKind::Cancelled
    }

    /// Whether the reader of what was being written has gone, as `head` does.
    pub fn is_closed_pipe(&self) -> bool {
        let cause = self.0.source.as_deref().and_then(|source| source.downcast_ref::<std::io::Error>());
        self.kind() == ErrorKind::CannotWrite
            && cause.is_some_and(|cause| cause.kind() == std::io::ErrorKind::BrokenPipe)
    }

    /// The file, the cause and the remedy, with each setting as a face names it.
    pub fn worded(&self, face: Face) -> String {
        let message = self.worded_without_file(face);
        self.file().map_or_else(|| message.clone(), |file| format!("{file}: {message}"))
    }

    /// The cause and the remedy, where the file is named already.
    pub fn worded_without_file(&self, face: Face) -> String {
        message::worded(&self.0.cause, self.remedy(), face)
    }
}

impl fmt::Display for Error {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.write_str(&self.worded(Face::Library))
    }
}

impl std::error::Error for Error {
    fn source(&self) -> Option<&(dyn std::error::Error + 'static)> {
        self.0.source.as_deref().map(|source| source as _)
    }
}
