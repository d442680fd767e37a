//! A change to the events. If there is a model, the window then refits it.

use std::collections::BTreeSet;
use std::path::PathBuf;

use eventlens::{Dataset, Result};

#[derive(Debug, Clone)]
pub(crate) enum Amendment {
    /// Takes a span as not observed.
    Exclude([f64; 2]),
    /// Counts the `old` labels of a mode as `new`.
    Merge { mode: String, old: Vec<String>, new: String },
    /// Keeps only some labels of a mode, or leaves them out.
    Filter { mode: String, labels: BTreeSet<String>, keeps: bool },
    /// A place, a file, or none.
    Holidays(Option<String>),
    /// Adds a file's series, or removes all.
    Series(Option<PathBuf>),
}

impl Amendment {
    pub fn apply(&self, dataset: Dataset) -> Result<Dataset> {
        match self {
            Self::Exclude([from, to]) => dataset.excluding((*from).into()..(*to).into()),
            Self::Merge { mode, old, new } => {
                old.iter().try_fold(dataset, |dataset, old| dataset.merging(mode, old, new))
            }
            Self::Filter { mode, labels, keeps } => dataset.filtered(mode, labels, *keeps),
            Self::Holidays(Some(source)) => dataset.with_holidays(source),
            Self::Holidays(None) => Ok(dataset.without_holidays()),
            Self::Series(Some(file)) => dataset.with_series(file, None),
            Self::Series(None) => Ok(dataset.without_series()),
        }
    }
}
