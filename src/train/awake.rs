//! Keeps threads from falling asleep between the parts of a step.
//!
//! A step hands out work three times in half a millisecond, and waking a thread takes a good part of that.

use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::time::{Duration, Instant};

use rayon::Yield;

/// A step has work for so many threads.
const MOST_THREADS: usize = 4;
/// A thread that finds no work for so long goes back to the pool, so it can never hold anything up.
const PATIENCE: Duration = Duration::from_micros(300);

/// Does `work` in the pool, while other threads keep looking for parts of it.
pub(super) fn with_threads_awake<T: Send>(work: impl FnOnce() -> T + Send) -> T {
    let is_done = AtomicBool::new(false);
    let keep_looking = || {
        let mut last_found = Instant::now();
        while !is_done.load(Relaxed) && last_found.elapsed() < PATIENCE {
            match rayon::yield_now() {
                Some(Yield::Executed) => last_found = Instant::now(),
                _ => std::hint::spin_loop(),
            }
        }
    };
    rayon::scope(|scope| {
        let owner = rayon::current_thread_index();
        for _ in 1..rayon::current_num_threads().min(MOST_THREADS) {
            scope.spawn(move |_| _ = (rayon::current_thread_index() != owner).then(keep_looking));
        }
        let result = work();
        is_done.store(true, Relaxed);
        result
    })
}
