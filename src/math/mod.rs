//! Mathematics that knows nothing of events.

pub(crate) mod columns;
pub(crate) mod count;
pub(crate) mod groups;
pub(crate) mod kmeans;
pub(crate) mod lanes;
pub(crate) mod linear;
pub(crate) mod random;
pub(crate) mod records;
pub(crate) mod segmentation;
pub(crate) mod smoothing;
pub(crate) mod staircase;
pub(crate) mod stats;
pub(crate) mod tsne;
