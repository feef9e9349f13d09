//! The progress bar, which is drawn only on a terminal.

use std::fmt::Display;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::Duration;

use boscage::{Monitor, Runner};
use indicatif::{ProgressBar, ProgressStyle};

use crate::terminal;

/// A line on standard error that shows what is going on, until it is dropped.
pub(crate) struct Progress(ProgressBar);

impl Progress {
    pub(crate) fn new(stage: &'static str) -> Self {
        let bar = ProgressBar::new_spinner().with_style(style("{spinner:.green} {msg}"));
        if !bar.is_hidden() {
            bar.set_message(stage);
            bar.enable_steady_tick(Duration::from_millis(100));
        }
        Self(bar)
    }

    pub(crate) fn hidden() -> Self {
        Self(ProgressBar::hidden())
    }

    pub(crate) fn say(&self, stage: String) {
        self.0.set_message(stage);
    }

    pub(crate) fn note(&self, text: impl Display) {
        self.0.suspend(|| terminal::note(text));
    }

    /// `runner`, showing its stages here. They are numbered if there are several folds.
    pub(crate) fn watch(&self, runner: Runner, n_folds: usize) -> Runner {
        if self.0.is_hidden() {
            return runner;
        }
        runner.monitor(Arc::new(Stages { bar: self.0.clone(), n_folds, n_begun: 0.into() }))
    }
}

impl Drop for Progress {
    fn drop(&mut self) {
        self.0.finish_and_clear();
    }
}

struct Stages {
    bar: ProgressBar,
    n_folds: usize,
    n_begun: AtomicUsize,
}

impl Monitor for Stages {
    fn begin(&self, stage: &str, n_steps: usize) {
        let fold = self.n_begun.fetch_add(1, Ordering::Relaxed) + 1;
        self.bar.set_message(match self.n_folds {
            1 => stage.into(),
            n_folds => format!("fold {fold} of {n_folds}: {stage}"),
        });
        self.bar.reset();
        self.bar.set_length(n_steps as u64);
        let bar = style("{spinner:.green} {msg} {bar:28.green/dim} {pos}/{len}, {eta} left");
        self.bar.set_style(bar.progress_chars("━╸─"));
    }

    fn step(&self) {
        self.bar.inc(1);
    }
}

fn style(template: &'static str) -> ProgressStyle {
    ProgressStyle::with_template(template).expect("the templates are fixed")
}
