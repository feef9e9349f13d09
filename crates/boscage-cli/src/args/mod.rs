//! Options that several commands share.

pub(crate) mod labelled;
mod learning;
mod reading;
mod supervised;
mod threshold;
mod training;
mod writing;

use boscage::NamedMetric;
use clap::Args;
pub(crate) use reading::Reading;
pub(crate) use supervised::Supervised;
pub(crate) use threshold::Threshold;
pub(crate) use training::{Training, TrainingInput};
pub(crate) use writing::Writing;

#[derive(Args)]
pub(crate) struct Metrics {
    #[arg(long, value_name = "A,B", value_delimiter = ',', help = format!(
        "The metrics to report [default: accuracy or rmse, and a few more]: {}",
        NamedMetric::known_names()
    ))]
    pub(crate) metrics: Vec<NamedMetric>,
}

/// A parser of the names in `table`, which also lists them in the help.
pub(crate) fn one_of<T: Clone + Send + Sync>(
    table: &'static [(&'static str, T)],
) -> impl clap::builder::TypedValueParser<Value = T> {
    use clap::builder::{PossibleValuesParser, TypedValueParser};
    PossibleValuesParser::new(table.iter().map(|(name, _)| name)).map(|given| {
        let found = table.iter().find(|(name, _)| *name == given);
        found.expect("only these names are possible").1.clone()
    })
}
