//! Results go to standard output, and all else to standard error.

use std::io::{ErrorKind, Write};
use std::sync::mpsc::{RecvTimeoutError, channel};
use std::time::Duration;

use indicatif::{ProgressBar, ProgressStyle};
use serde::Serialize;

use crate::error::{Error, Result};
use crate::progress::Progress;

/// A reader that has seen enough and closed the pipe is no error.
pub(super) fn print(bytes: &[u8]) -> Result<()> {
    let mut out = std::io::stdout().lock();
    match out.write_all(bytes).and_then(|()| out.flush()) {
        Err(cause) if cause.kind() != ErrorKind::BrokenPipe => {
            Err(Error::new(format!("Cannot write the output: {cause}.")))
        }
        _ => Ok(()),
    }
}

/// Prints a result as one JSON object, or as text.
pub(super) fn answer<T: Serialize>(json: bool, value: impl FnOnce() -> T, text: impl FnOnce() -> String) -> Result<()> {
    let body =
        if json { serde_json::to_string(&value()).map_err(|cause| Error::new(cause.to_string()))? } else { text() };
    print(format!("{}\n", body.trim_end()).as_bytes())
}

pub(super) fn note(text: &str) {
    // With standard error closed too, there is no one left to tell.
    _ = writeln!(std::io::stderr(), "{text}");
}

/// Does `work` under a progress bar, which shows only on a terminal.
pub(super) fn with_bar<T>(caption: &'static str, work: impl FnOnce(&Progress) -> T) -> T {
    let style =
        ProgressStyle::with_template("{msg} {bar:30} {percent}%").unwrap_or_else(|_| ProgressStyle::default_bar());
    let (bar, progress) = (ProgressBar::new(1000).with_style(style).with_message(caption), Progress::default());
    std::thread::scope(|scope| {
        let (_working, finished) = channel::<()>();
        let watched = progress.clone();
        scope.spawn(move || {
            while finished.recv_timeout(Duration::from_millis(100)) == Err(RecvTimeoutError::Timeout) {
                bar.set_position((1000.0 * watched.fraction()) as u64);
            }
            bar.finish_and_clear();
        });
        work(&progress)
    })
}
