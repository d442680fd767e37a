//! A change to the events, which the window makes and then refits.

use std::path::PathBuf;
use std::sync::Arc;

use crate::error::Result;
use crate::project::Dataset;

#[derive(Debug, Clone)]
pub(crate) enum Amendment {
    /// Takes a span as not observed.
    Exclude([f64; 2]),
    /// Counts the `old` labels of a mode as `new`.
    Merge { mode: String, old: Vec<String>, new: String },
    /// Keeps only some entities of a mode, or leaves them out.
    Filter { mode: usize, entities: Arc<[u32]>, keeps: bool },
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
            Self::Filter { mode, entities, keeps } => dataset.filtering(*mode, entities, *keeps),
            Self::Holidays(Some(source)) => dataset.with_holidays(source),
            Self::Holidays(None) => Ok(dataset.without_holidays()),
            Self::Series(Some(file)) => dataset.with_series(file, None),
            Self::Series(None) => Ok(dataset.without_series()),
        }
    }
}
