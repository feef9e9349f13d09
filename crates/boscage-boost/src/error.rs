//! Why a model was not fitted.

/// Why a model was not fitted.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// The table, the target, the weights or the groups cannot be used.
    #[error(transparent)]
    Data(#[from] boscage_data::Error),
    /// A setting is out of range, or the objective does not suit the target.
    #[error(transparent)]
    Setting(#[from] boscage_data::SettingError),
    /// The model to go on from does not suit the data.
    #[error(transparent)]
    Ensemble(#[from] boscage_ensemble::Error),
    /// The gradients left the range of single precision.
    #[error(
        "the gradients of round {round} are not finite; {}",
        if *round == 1 { "scale the target down" } else { "lower the learning rate" }
    )]
    Diverged {
        /// The round, counted from 1.
        round: usize,
    },
    /// The work does not fit in memory.
    #[error(transparent)]
    OutOfMemory(#[from] boscage_cpu::OutOfMemory),
    /// The monitor stopped the work.
    #[error(transparent)]
    Cancelled(#[from] boscage_cpu::Cancelled),
}
