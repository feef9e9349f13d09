//! Running work without the GIL, while Python still hears Ctrl-C and shows progress.

use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::mpsc::{self, RecvTimeoutError};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use boscage::{Monitor, Runner};
use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;

/// How a call is to be run.
pub(crate) struct Work {
    runner: Runner,
    verbose: bool,
}

impl Work {
    /// `n_jobs` is as in scikit-learn, except that `None` is every core.
    pub(crate) fn new(n_jobs: Option<isize>, verbose: bool) -> PyResult<Self> {
        let n_threads = match n_jobs {
            None => 0,
            Some(0) => return Err(PyValueError::new_err("n_jobs is 0; expected another number")),
            Some(n @ 1..) => n.unsigned_abs(),
            Some(n) => (Runner::new().n_threads() + 1).saturating_sub(n.unsigned_abs()).max(1),
        };
        Ok(Self { runner: Runner::new().threads(n_threads), verbose })
    }

    /// The threads, for work that is too short to be watched.
    pub(crate) fn into_runner(self) -> Runner {
        self.runner
    }

    /// As [`run`](Self::run), but sparing work of few steps, such as a row through a tree, what
    /// would take longer than the work: a thread to watch it, or even a wait to get the GIL back.
    pub(crate) fn run_steps<T: Send>(
        self,
        py: Python<'_>,
        n_steps: usize,
        work: impl FnOnce(&Runner) -> T + Send,
    ) -> PyResult<T> {
        match n_steps {
            _ if self.verbose => self.run(py, work),
            ..1_000 => Ok(work(&self.runner)),
            1_000..1_000_000 => Ok(py.detach(|| work(&self.runner))),
            _ => self.run(py, work),
        }
    }

    /// Runs `work` on another thread. Python handles signals only on its own, so that one waits
    /// here, and cancels the work if a handler raises.
    pub(crate) fn run<T: Send>(
        self,
        py: Python<'_>,
        work: impl FnOnce(&Runner) -> T + Send,
    ) -> PyResult<T> {
        const TICK: Duration = Duration::from_millis(50);
        let watcher = Arc::new(Watcher::default());
        let runner = self.runner.monitor(watcher.clone());
        let report = |end: &str| {
            Python::attach(|py| {
                py.check_signals()?;
                if self.verbose { watcher.draw(py, end) } else { Ok(()) }
            })
        };
        py.detach(|| {
            std::thread::scope(|scope| {
                let (working, ended) = mpsc::channel::<()>();
                let worker = std::thread::Builder::new().spawn_scoped(scope, || {
                    let _working = working;
                    work(&runner)
                })?;
                while ended.recv_timeout(TICK) == Err(RecvTimeoutError::Timeout) {
                    report("").inspect_err(|_| watcher.cancelled.store(true, Ordering::Relaxed))?;
                }
                let result = worker.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic));
                report("\n").map(|()| result)
            })
        })
    }
}

#[derive(Default)]
struct Watcher {
    cancelled: AtomicBool,
    progress: Mutex<Progress>,
}

#[derive(Clone, Default)]
struct Progress {
    stage: String,
    n_steps: usize,
    n_done: usize,
}

impl Watcher {
    fn progress(&self) -> MutexGuard<'_, Progress> {
        self.progress.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// Draws on `sys.stderr`, which a notebook shows, rather than on the process's own.
    fn draw(&self, py: Python<'_>, end: &str) -> PyResult<()> {
        const WIDTH: usize = 30;
        let Progress { stage, n_steps, n_done } = self.progress().clone();
        let Some(filled) = (WIDTH * n_done).checked_div(n_steps) else { return Ok(()) };
        let line = format!("\r{stage:<16} [{:WIDTH$}] {n_done}/{n_steps}{end}", "#".repeat(filled));
        let stderr = py.import("sys")?.getattr("stderr")?;
        stderr.call_method1("write", (line,))?;
        stderr.call_method0("flush").map(drop)
    }
}

impl Monitor for Watcher {
    fn begin(&self, stage: &str, n_steps: usize) {
        *self.progress() = Progress { stage: stage.into(), n_steps, n_done: 0 };
    }

    fn step(&self) {
        self.progress().n_done += 1;
    }

    fn is_cancelled(&self) -> bool {
        self.cancelled.load(Ordering::Relaxed)
    }
}
