//! Thread pools that are kept between calls but not across a fork.

use std::sync::{Arc, Mutex, PoisonError};

use rayon::{ThreadPool, ThreadPoolBuilder};

use crate::PerProcess;

/// Callers that ask for different sizes side by side would otherwise start threads at every call.
const MAX_KEPT: usize = 3;

/// Each pool with the size that was asked for, the latest used last.
type Kept = Vec<(usize, Arc<ThreadPool>)>;

/// A pool of `n_threads`, or of fewer if the system will not start so many; `None` if it starts none.
pub(crate) fn pool(n_threads: usize) -> Option<Arc<ThreadPool>> {
    static KEPT: PerProcess<Mutex<Kept>> = PerProcess::new();
    let mut kept = KEPT.get().lock().unwrap_or_else(PoisonError::into_inner);
    let pool = match kept.iter().position(|&(n_asked, _)| n_asked == n_threads) {
        Some(at) => kept.remove(at).1,
        None => Arc::new(start(n_threads)?),
    };
    if kept.len() == MAX_KEPT {
        kept.remove(0);
    }
    kept.push((n_threads, Arc::clone(&pool)));
    Some(pool)
}

fn start(n_threads: usize) -> Option<ThreadPool> {
    let builder =
        |n| ThreadPoolBuilder::new().num_threads(n).thread_name(|i| format!("boscage-{i}"));
    let mut sizes = std::iter::successors(Some(n_threads), |&n| (n > 1).then_some(n.isqrt()));
    sizes.find_map(|n| builder(n).build().ok())
}
