//! Work without the GIL, and its failures as exceptions.

use std::sync::mpsc::{RecvTimeoutError, channel};
use std::time::Duration;

use eventlens::{Error, ErrorKind, Face, Progress, Result};
use pyo3::prelude::*;

const POLL: Duration = Duration::from_millis(50);
/// As much as a program's main thread has.
const STACK_BYTES: usize = 8 << 20;

/// How the caller wants a piece of work done: `_work.Watch`.
#[derive(FromPyObject)]
pub struct Watch<'py> {
    /// Is called with the share that is done.
    show: Bound<'py, PyAny>,
    /// 0 for all cores.
    threads: usize,
}

impl Watch<'_> {
    /// Waits for `work`, and cancels it on Ctrl+C or on an exception in showing its progress.
    pub fn run<T: Send>(&self, work: impl FnOnce(&Progress) -> Result<T> + Send) -> PyResult<T> {
        let (py, progress) = (self.show.py(), Progress::new());
        // A pool for each call, since the global one would hang in a forked process.
        let pool = rayon::ThreadPoolBuilder::new().num_threads(self.threads).stack_size(STACK_BYTES).build();
        let pool =
            pool.map_err(|cause| raised(Error::new(ErrorKind::System, format!("Cannot start threads: {cause}."))))?;
        std::thread::scope(|scope| {
            let (working, mut finished) = channel::<()>();
            let worker = scope.spawn(|| {
                let _working = working;
                pool.install(|| work(&progress))
            });
            let mut watched = Ok(());
            while watched.is_ok() {
                let finished = &mut finished;
                if py.detach(move || finished.recv_timeout(POLL)) != Err(RecvTimeoutError::Timeout) {
                    break;
                }
                watched = py.check_signals().and_then(|()| self.show.call1((progress.fraction(),)).map(drop));
            }
            if watched.is_err() {
                progress.cancel();
            }
            // The worker may need the GIL to let go of a table.
            let outcome = py.detach(|| worker.join());
            watched?;
            let fault =
                || Error::new(ErrorKind::Internal, "Eventlens met a fault of its own. Standard error says where.");
            outcome.unwrap_or_else(|_| Err(fault())).map_err(raised)
        })
    }
}

/// The exception for an error.
pub fn raised(error: Error) -> PyErr {
    Python::attach(|py| {
        let details = (format!("{:?}", error.kind()), error.worded(Face::Python));
        let exception = py.import("eventlens._errors").and_then(|errors| errors.call_method1("of_kind", details));
        exception.map_or_else(|failure| failure, PyErr::from_value)
    })
}
