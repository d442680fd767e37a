//! The link between long work and whoever waits for it.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicU32, Ordering::Relaxed};

use crate::error::{Error, Result};

/// Says how far a piece of work is, and lets another thread cancel it. Clones share their state.
///
/// ```
/// use eventlens::{Dataset, ErrorKind, Progress, ReadOptions};
///
/// let progress = Progress::new();
/// let watcher = progress.clone();
/// watcher.cancel();
/// let read = Dataset::read("sample-data/flight-delays.csv", &ReadOptions::default(), &progress);
/// assert_eq!(read.unwrap_err().kind(), ErrorKind::Cancelled);
/// ```
#[derive(Debug, Clone)]
pub struct Progress {
    fraction: Arc<AtomicU32>,
    cancelled: Arc<AtomicBool>,
    stopped: Arc<AtomicBool>,
    ends_at_stop: bool,
    interrupted: Option<Arc<AtomicBool>>,
    /// Where this piece starts within the whole.
    offset: f64,
    /// How much of the whole this piece is.
    share: f64,
}

impl Default for Progress {
    fn default() -> Self {
        Self {
            fraction: Arc::default(),
            cancelled: Arc::default(),
            stopped: Arc::default(),
            ends_at_stop: false,
            interrupted: None,
            offset: 0.0,
            share: 1.0,
        }
    }
}

impl Progress {
    /// A handle on work that has not begun.
    pub fn new() -> Self {
        Self::default()
    }

    /// The share of the work that is done, from 0 to 1. Each call that is given this handle starts it afresh.
    pub fn fraction(&self) -> f32 {
        f32::from_bits(self.fraction.load(Relaxed))
    }

    /// Makes the work end soon with an error, and any later work with this handle too.
    pub fn cancel(&self) {
        self.cancelled.store(true, Relaxed);
    }

    /// Makes training end soon and keep what it has, and any later training with this handle too.
    ///
    /// The extended model is kept as a sketch: its maps and clusters, with no score until
    /// [`Project::with_score`](crate::Project::with_score). Further training gives back the whole fit that there was.
    pub fn stop(&self) {
        self.stopped.store(true, Relaxed);
    }

    /// Whether [`cancel`](Self::cancel) has been called.
    pub fn is_cancelled(&self) -> bool {
        self.cancelled.load(Relaxed)
    }

    pub(crate) fn is_stopped(&self) -> bool {
        self.stopped.load(Relaxed)
    }

    /// The handle for one of `count` equal parts of this work.
    pub(crate) fn part(&self, index: usize, count: usize) -> Self {
        let share = self.share / count as f64;
        Self { offset: self.offset + index as f64 * share, share, ..self.clone() }
    }

    /// A handle that also counts as cancelled for as long as `flag` is set, for work that can be tried again.
    pub fn interrupted_by(&self, flag: Arc<AtomicBool>) -> Self {
        Self { interrupted: Some(flag), ..self.clone() }
    }

    /// A handle that also counts as cancelled once training has been stopped.
    pub(crate) fn until_stopped(&self) -> Self {
        Self { ends_at_stop: true, ..self.clone() }
    }

    /// Records the share of the work that is done, and fails if the work was cancelled.
    pub(crate) fn report(&self, fraction: f64) -> Result<()> {
        let of_whole = self.offset + self.share * fraction.clamp(0.0, 1.0);
        self.fraction.store((of_whole as f32).to_bits(), Relaxed);
        self.check()
    }

    /// Fails if the work was cancelled.
    pub(crate) fn check(&self) -> Result<()> {
        let is_interrupted = self.interrupted.as_ref().is_some_and(|flag| flag.load(Relaxed));
        let is_stopped = self.ends_at_stop && self.is_stopped();
        if is_interrupted || is_stopped || self.cancelled.load(Relaxed) { Err(Error::cancelled()) } else { Ok(()) }
    }

    /// Does a whole piece of work, so that the fraction runs from 0 to 1.
    pub(crate) fn track<T>(&self, work: impl FnOnce(&Self) -> Result<T>) -> Result<T> {
        self.report(0.0)?;
        let result = work(self)?;
        // Finished work is kept, even if a cancellation has just come.
        _ = self.report(1.0);
        Ok(result)
    }
}
