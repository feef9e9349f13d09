//! The ready-made [`Trainer`](crate::Trainer)s, each with its own settings.

/// A method for each setting, which sets its field and returns the learner.
macro_rules! setters {
    ($($(#[$doc:meta])* $name:ident: $type:ty => $($field:ident).+ $(, settling $tunable:ident)?;)*) => {$(
        $(#[$doc])*
        #[must_use]
        pub fn $name(mut self, $name: $type) -> Self {
            self.$($field).+ = $name.into();
            $(self.unset.0.$tunable = false;)?
            self
        }
    )*};
}

mod boost;
mod forest;
mod isolation;
mod params;

pub use boost::{BoostLearner, History, Loss, StoppingLoss, Validation};
pub use forest::{Learner, Method, Tunable};
pub use isolation::{Isolation, IsolationLearner, PathLength, TreeSample};
