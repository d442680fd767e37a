//! Work off the UI thread.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Arc;
use std::sync::mpsc::{Receiver, channel};

use eframe::egui::{Context, Id};

use eventlens::Progress;
use eventlens::{Error, ErrorKind, Result};

/// Work on a thread of its own. Dropping it cancels the work, so a stale result reaches no one.
pub(crate) struct Job<T> {
    progress: Progress,
    result: Receiver<Result<T>>,
}

/// Each of a window's threads holds a clone of this while it lives.
fn thread_token(ctx: &Context) -> Arc<()> {
    ctx.data_mut(|data| data.get_temp_mut_or_default::<Arc<()>>(Id::unique("threads")).clone())
}

/// The jobs of a window whose threads have not ended, cancelled or not.
#[cfg(test)]
pub(crate) fn live_threads(ctx: &Context) -> usize {
    Arc::strong_count(&thread_token(ctx)) - 2
}

/// On a shared pool, the answer to a click would queue behind training or a report.
fn on_own_pool<T: Send>(work: impl FnOnce() -> T + Send) -> T {
    match rayon::ThreadPoolBuilder::new().num_threads(rayon::current_num_threads()).build() {
        Ok(pool) => pool.install(work),
        Err(_) => work(),
    }
}

impl<T: Send + 'static> Job<T> {
    /// Starts the work, and wakes the window when it ends. A panic in it becomes an error.
    pub fn spawn(ctx: &Context, work: impl FnOnce(&Progress) -> Result<T> + Send + 'static) -> Self {
        let (sender, result) = channel();
        let job = Self { progress: Progress::default(), result };
        let failed = sender.clone();
        let progress = job.progress.clone();
        let token = thread_token(ctx);
        let ctx = ctx.clone();
        let run = move || {
            let outcome = catch_unwind(AssertUnwindSafe(|| on_own_pool(|| work(&progress)))).unwrap_or_else(|panic| {
                let cause = panic.downcast_ref::<String>().map(String::as_str).or(panic.downcast_ref().copied());
                Err(Error::new(
                    ErrorKind::Internal,
                    format!(
                        "Eventlens ran into a fault of its own ({}). Your data is as it was. Please report this.",
                        cause.unwrap_or("no details")
                    ),
                ))
            });
            _ = sender.send(outcome);
            drop(token);
            ctx.request_repaint();
        };
        if let Err(cause) = std::thread::Builder::new().name("job".into()).spawn(run) {
            _ = failed.send(Err(Error::new(
                ErrorKind::System,
                format!("Cannot start the work: {cause}. Close other programs."),
            )));
        }
        job
    }

    /// The result, once.
    pub fn poll(&self) -> Option<Result<T>> {
        self.result.try_recv().ok()
    }

    /// Empties a slot whose job has ended, and gives the result.
    pub fn finish(slot: &mut Option<Self>) -> Option<Result<T>> {
        slot.as_ref()?.poll().inspect(|_| *slot = None)
    }

    /// Makes any training in it end soon and keep what it has.
    pub fn stop(&self) {
        self.progress.stop();
    }

    pub fn fraction(&self) -> f32 {
        self.progress.fraction()
    }
}

impl<T> Drop for Job<T> {
    fn drop(&mut self) {
        self.progress.cancel();
    }
}

/// A value that only one view needs. A job works it out from a key, and again whenever the key changes.
pub(crate) struct Derived<K, T> {
    running: Option<(K, Job<T>)>,
    done: Option<(K, Result<T>)>,
}

impl<K, T> Default for Derived<K, T> {
    fn default() -> Self {
        Self { running: None, done: None }
    }
}

impl<K: PartialEq + Clone + Send + 'static, T: Send + 'static> Derived<K, T> {
    /// The newest value and its key, which may be an earlier one. Work under way is left to end,
    /// so that values keep coming while a key changes with every frame.
    pub fn latest(
        &mut self,
        ctx: &Context,
        key: K,
        work: impl FnOnce(K, &Progress) -> Result<T> + Send + 'static,
    ) -> Option<&(K, Result<T>)> {
        if let Some(result) = self.running.as_ref().and_then(|(_, job)| job.poll()) {
            self.done = self.running.take().map(|(key, _)| (key, result));
        }
        if self.running.is_none() && self.done.as_ref().is_none_or(|(done, _)| *done != key) {
            self.running = Some((key.clone(), Job::spawn(ctx, move |progress| work(key, progress))));
        }
        self.done.as_ref()
    }
}

/// A value that is quick to work out, but not so quick as to do it in every frame.
pub(crate) struct Cached<K, T>(Option<(K, T)>);

impl<K, T> Default for Cached<K, T> {
    fn default() -> Self {
        Self(None)
    }
}

impl<K: PartialEq, T> Cached<K, T> {
    pub fn get(&mut self, key: K, make: impl FnOnce() -> T) -> &T {
        self.0.take_if(|(held, _)| *held != key);
        &self.0.get_or_insert_with(|| (key, make())).1
    }
}

/// A shared value as a key: equal only to itself.
pub(crate) struct Same<T>(pub Arc<T>);

impl<T> Same<T> {
    pub fn of(value: &Arc<T>) -> Self {
        Self(value.clone())
    }
}

impl<T> Clone for Same<T> {
    fn clone(&self) -> Self {
        Self::of(&self.0)
    }
}

impl<T> PartialEq for Same<T> {
    fn eq(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.0, &other.0)
    }
}

impl<T> std::fmt::Debug for Same<T> {
    fn fmt(&self, out: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        std::fmt::Pointer::fmt(&self.0, out)
    }
}
