//! Results go to standard output, and all else to standard error.
//!
//! Every command prints through here, so that no label or file name can steer the terminal.

use std::io::{self, IsTerminal, Write};
use std::sync::mpsc::{RecvTimeoutError, channel};
use std::time::Duration;

use indicatif::{ProgressBar, ProgressStyle};
use serde::Serialize;

use super::escape::{Escaping, escaped};
use eventlens::{Error, Format, Progress, Result};

/// Prints a table as it is made.
pub(super) fn stream(json: bool, write: impl FnOnce(Format, &mut dyn Write) -> Result<()>) -> Result<()> {
    let format = if json { Format::Json } else { Format::Csv };
    let mut out = io::stdout().lock();
    // JSON reads an escape as the character itself. CSV has none, so a program gets the label as it is.
    unless_closed(if json || out.is_terminal() {
        write(format, &mut Escaping::new(out))
    } else {
        write(format, &mut out)
    })
}

/// A reader that has seen enough and closed the pipe is no error.
fn unless_closed(written: Result<()>) -> Result<()> {
    written.or_else(|error| if error.is_closed_pipe() { Ok(()) } else { Err(error) })
}

/// Prints a result as one JSON object, or as text.
pub(super) fn answer<T: Serialize>(json: bool, value: impl FnOnce() -> T, text: impl FnOnce() -> String) -> Result<()> {
    let body =
        if json { serde_json::to_string(&value()).map_err(|cause| Error::output(cause.into()))? } else { text() };
    // Text is escaped in a pipe too, since it goes on to a pager, a log or a mail.
    let body = escaped(body.trim_end());
    stream(json, |_, out| writeln!(out, "{body}").and_then(|()| out.flush()).map_err(Error::output))
}

pub(super) fn note(text: &str) {
    // With standard error closed too, there is no one left to tell.
    _ = writeln!(std::io::stderr(), "{}", escaped(text));
}

/// Does `work` under a progress bar, which shows only on a terminal.
pub(super) fn with_bar<T>(caption: &'static str, work: impl FnOnce(&Progress) -> T) -> T {
    let style =
        ProgressStyle::with_template("{msg} {bar:30} {percent}%").unwrap_or_else(|_| ProgressStyle::default_bar());
    let bar = ProgressBar::new(1000).with_style(style).with_message(caption);
    let progress = Progress::new();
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
