//! The link between long work and whoever waits for it.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicU32, Ordering::Relaxed};

use crate::error::{Error, Result};

/// Says how far a piece of work is, and lets another thread cancel it. Clones share their state.
#[derive(Debug, Clone)]
pub(crate) struct Progress {
    fraction: Arc<AtomicU32>,
    cancelled: Arc<AtomicBool>,
    interrupted: Option<Arc<AtomicBool>>,
    /// Where this piece starts within the whole, and how much of the whole it is.
    span: (f64, f64),
}

impl Default for Progress {
    fn default() -> Self {
        Self { fraction: Arc::default(), cancelled: Arc::default(), interrupted: None, span: (0.0, 1.0) }
    }
}

impl Progress {
    /// The handle for one of `count` equal parts of this work.
    pub fn part(&self, index: usize, count: usize) -> Self {
        let size = self.span.1 / count as f64;
        Self { span: (self.span.0 + index as f64 * size, size), ..self.clone() }
    }

    /// A handle that also counts as cancelled for as long as `flag` is set, for work that can be tried again.
    pub fn interrupted_by(&self, flag: Arc<AtomicBool>) -> Self {
        Self { interrupted: Some(flag), ..self.clone() }
    }

    /// Records the share of the work that is done, and fails if the work was cancelled.
    pub fn report(&self, fraction: f64) -> Result<()> {
        self.fraction.store(((self.span.0 + self.span.1 * fraction.clamp(0.0, 1.0)) as f32).to_bits(), Relaxed);
        self.check()
    }

    /// Fails if the work was cancelled.
    pub fn check(&self) -> Result<()> {
        let is_interrupted = self.interrupted.as_ref().is_some_and(|flag| flag.load(Relaxed));
        if is_interrupted || self.cancelled.load(Relaxed) { Err(Error::cancelled()) } else { Ok(()) }
    }

    pub fn fraction(&self) -> f32 {
        f32::from_bits(self.fraction.load(Relaxed))
    }

    pub fn cancel(&self) {
        self.cancelled.store(true, Relaxed);
    }
}
