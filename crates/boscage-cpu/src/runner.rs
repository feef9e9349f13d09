//! Spreading jobs over threads.

use std::fmt;
use std::sync::{Arc, Mutex, PoisonError};

use crate::Lazy;
use crate::pool::pool;

/// Watches long work. Its methods are called from any of the working threads.
pub trait Monitor: Send + Sync {
    /// A stage of `n_steps` steps begins, such as `"growing trees"`.
    fn begin(&self, _stage: &str, _n_steps: usize) {}

    /// One more step of the current stage is done.
    fn step(&self) {}

    /// Whether the work should stop. Asked many times a second.
    fn is_cancelled(&self) -> bool {
        false
    }
}

/// The work stopped because its [`Monitor`] asked.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[error("the work was cancelled")]
pub struct Cancelled;

/// Where work runs and who watches it. The default is every core, unwatched.
#[derive(Clone, Default)]
pub struct Runner {
    n_threads: usize,
    monitor: Option<Arc<dyn Monitor>>,
}

impl Runner {
    /// More threads than this would only exhaust the system.
    const MAX_THREADS: usize = 1024;

    /// Every core, unwatched.
    pub const fn new() -> Self {
        Self { n_threads: 0, monitor: None }
    }

    /// Uses `n_threads` threads; 0 means one for each core.
    pub fn threads(self, n_threads: usize) -> Self {
        Self { n_threads: n_threads.min(Self::MAX_THREADS), ..self }
    }

    /// Reports progress to `monitor`, and stops when it asks.
    pub fn monitor(self, monitor: Arc<dyn Monitor>) -> Self {
        Self { monitor: Some(monitor), ..self }
    }

    /// The number of threads that work will use.
    pub fn n_threads(&self) -> usize {
        // Asking reads files under /proc, which is too slow to repeat for each prediction.
        static N_CORES: Lazy<usize> =
            Lazy::new(|| std::thread::available_parallelism().map_or(1, usize::from));
        if self.n_threads == 0 { *N_CORES } else { self.n_threads }
    }

    /// Tells the monitor that a stage begins.
    pub fn begin(&self, stage: &str, n_steps: usize) {
        self.monitor.iter().for_each(|monitor| monitor.begin(stage, n_steps));
    }

    /// Tells the monitor that a step is done.
    pub fn step(&self) {
        self.monitor.iter().for_each(|monitor| monitor.step());
    }

    /// Fails if the monitor wants the work stopped.
    pub fn check(&self) -> Result<(), Cancelled> {
        match &self.monitor {
            Some(monitor) if monitor.is_cancelled() => Err(Cancelled),
            _ => Ok(()),
        }
    }

    /// Runs `work` on each job, and returns the results in the order of the jobs.
    pub fn map<J, T: Send>(
        &self,
        jobs: impl IntoIterator<Item = J, IntoIter: Send>,
        work: impl Fn(J) -> T + Sync,
    ) -> Vec<T> {
        self.map_with(jobs, || (), |(), job| work(job))
    }

    /// As [`map`](Self::map), with one `scratch` value for each thread to reuse.
    ///
    /// The calling thread works too, so small jobs do not wait for another to wake.
    pub fn map_with<J, S, T: Send>(
        &self,
        jobs: impl IntoIterator<Item = J, IntoIter: Send>,
        scratch: impl Fn() -> S + Sync,
        work: impl Fn(&mut S, J) -> T + Sync,
    ) -> Vec<T> {
        let jobs = jobs.into_iter();
        let n_workers = self.n_threads().min(jobs.size_hint().1.unwrap_or(usize::MAX));
        let Some(pool) = (n_workers > 1).then(|| pool(self.n_threads())).flatten() else {
            let mut scratch = scratch();
            return jobs.map(|job| work(&mut scratch, job)).collect();
        };
        let queue = Mutex::new(jobs.enumerate());
        let results = Mutex::new(Vec::new());
        let next_job = || queue.lock().unwrap_or_else(PoisonError::into_inner).next();
        let worker = || {
            let mut scratch = scratch();
            let done = std::iter::from_fn(next_job).map(|(i, job)| (i, work(&mut scratch, job)));
            let mut done: Vec<_> = done.collect();
            results.lock().unwrap_or_else(PoisonError::into_inner).append(&mut done);
        };
        pool.in_place_scope(|scope| {
            (1..n_workers).for_each(|_| scope.spawn(|_| worker()));
            worker();
        });
        let mut results = results.into_inner().unwrap_or_else(PoisonError::into_inner);
        results.sort_by_key(|(i, _)| *i);
        results.into_iter().map(|(_, result)| result).collect()
    }

    /// Runs `work` so that rayon's parallel iterators inside it use this runner's threads.
    pub fn install<T: Send>(&self, work: impl FnOnce() -> T + Send) -> T {
        match pool(self.n_threads()) {
            Some(pool) => pool.install(work),
            None => work(),
        }
    }
}

impl fmt::Debug for Runner {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Runner").field("n_threads", &self.n_threads()).finish_non_exhaustive()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn results_keep_the_order_of_their_jobs() {
        let expected: Vec<_> = (0..1000).map(|i| i * 3).collect();
        for n_threads in [1, 2, 7] {
            assert_eq!(Runner::new().threads(n_threads).map(0..1000, |i| i * 3), expected);
        }
    }

    #[test]
    fn jobs_can_spread_jobs_of_their_own() {
        let runner = Runner::new().threads(2);
        let sums = runner.map(0..8, |i| runner.map(0..i, |j| j).iter().sum::<usize>());
        assert_eq!(sums, [0, 0, 1, 3, 6, 10, 15, 21]);
    }
}
