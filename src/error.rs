//! What can go wrong, in words that say what to do about it.

use std::path::Path;

/// A result whose error is an [`Error`].
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// A failure. Its `Display` text is written for the user: the cause, then the remedy.
#[derive(Debug, Clone, thiserror::Error)]
#[error("{message}")]
pub struct Error {
    message: String,
    cancelled: bool,
}

impl Error {
    pub(crate) fn new(message: impl Into<String>) -> Self {
        Self { message: message.into(), cancelled: false }
    }

    pub(crate) fn cancelled() -> Self {
        Self { message: "Cancelled.".into(), cancelled: true }
    }

    pub(crate) fn cannot_read(path: &Path, cause: impl std::fmt::Display) -> Self {
        Self::new(format!("Cannot read {}: {cause}. Check the name, and that you may read the file.", path.display()))
    }

    pub(crate) fn cannot_write(path: &Path, cause: impl std::fmt::Display) -> Self {
        Self::new(format!(
            "Cannot write {}: {cause}. Choose a folder that exists, has room and that you may write to.",
            path.display()
        ))
    }

    /// The same error, naming the file that it is about.
    pub(crate) fn in_file(self, file: &str) -> Self {
        Self { message: format!("{file}: {}", self.message), ..self }
    }

    pub(crate) fn is_cancelled(&self) -> bool {
        self.cancelled
    }
}
