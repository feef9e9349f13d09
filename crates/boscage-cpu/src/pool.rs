//! A thread pool that is kept between calls but not across a fork.

use std::sync::{Arc, Mutex, PoisonError};

use rayon::{ThreadPool, ThreadPoolBuilder};

struct Kept {
    process: u32,
    pool: Arc<ThreadPool>,
}

/// A pool of `n_threads`, or `None` if the system will not start them.
pub(crate) fn pool(n_threads: usize) -> Option<Arc<ThreadPool>> {
    static KEPT: Mutex<Option<Kept>> = Mutex::new(None);
    let process = std::process::id();
    let mut kept = KEPT.lock().unwrap_or_else(PoisonError::into_inner);
    // A forked child has the parent's pool but none of its threads: dropping it could hang.
    std::mem::forget(kept.take_if(|kept| kept.process != process));
    if kept.as_ref().is_none_or(|kept| kept.pool.current_num_threads() != n_threads) {
        let builder = ThreadPoolBuilder::new().num_threads(n_threads);
        let pool = builder.thread_name(|i| format!("boscage-{i}")).build().ok()?;
        *kept = Some(Kept { process, pool: Arc::new(pool) });
    }
    kept.as_ref().map(|kept| Arc::clone(&kept.pool))
}
