//! A thread pool that is kept between calls but not across a fork.

use std::sync::{Arc, Mutex, PoisonError};

use rayon::{ThreadPool, ThreadPoolBuilder};

struct Kept {
    process: u32,
    n_asked: usize,
    pool: Arc<ThreadPool>,
}

/// A pool of `n_threads`, or of fewer if the system will not start so many; `None` if it starts none.
pub(crate) fn pool(n_threads: usize) -> Option<Arc<ThreadPool>> {
    static KEPT: Mutex<Option<Kept>> = Mutex::new(None);
    let process = std::process::id();
    let mut kept = KEPT.lock().unwrap_or_else(PoisonError::into_inner);
    // A forked child has the parent's pool but none of its threads: dropping it could hang.
    std::mem::forget(kept.take_if(|kept| kept.process != process));
    if kept.as_ref().is_none_or(|kept| kept.n_asked != n_threads) {
        let builder =
            |n| ThreadPoolBuilder::new().num_threads(n).thread_name(|i| format!("boscage-{i}"));
        let mut sizes = std::iter::successors(Some(n_threads), |&n| (n > 1).then_some(n.isqrt()));
        let pool = Arc::new(sizes.find_map(|n| builder(n).build().ok())?);
        *kept = Some(Kept { process, n_asked: n_threads, pool });
    }
    kept.as_ref().map(|kept| Arc::clone(&kept.pool))
}
