//! `boscage recommend train`.

use std::time::Instant;

use clap::Args;

use super::learning::Learning;
use crate::failure::Result;
use crate::progress::Progress;

/// Train a recommender on interactions
#[derive(Args)]
#[command(allow_negative_numbers = true)]
pub(super) struct Train {
    #[command(flatten)]
    learning: Learning,
}

impl Train {
    pub(super) fn run(self) -> Result {
        let (options, progress) = (&self.learning, Progress::new("reading"));
        let recipe = options.recipe(&progress);
        let (data, read_seconds) = options.read(&recipe, &progress)?;
        let start = Instant::now();
        let recommender = recipe.fit(&data)?;
        let seconds = [("read", read_seconds), ("fit", start.elapsed().as_secs_f64())];
        options.output().map(|path| recommender.save(path)).transpose()?;
        drop(progress);
        options.print(options.report(&data), &seconds)
    }
}
