//! What a fit says about its log, beyond maps and timelines.

use serde::Serialize;

use super::checks::Checks;
use super::follow_ups::FollowUps;
use crate::counts::UnusualTimes;
use crate::error::Result;
use crate::events::Clock;
use crate::progress::Progress;
use crate::train::Fit;

/// What tends to follow what, what was unusual, and whether the model fits.
///
/// Lengths of time are in seconds, or in the log's own unit where it has none.
#[derive(Debug, Clone, Serialize)]
#[non_exhaustive]
pub struct Findings {
    /// For the whole log.
    pub follow_ups: FollowUps,
    /// For the selected entries: days and then hours, or what else suits the log.
    pub unusual: Vec<UnusualTimes>,
    /// For the whole log.
    pub checks: Checks,
    /// The selected entries in words; empty for the whole log.
    #[serde(skip)]
    pub(crate) among: String,
    #[serde(skip)]
    pub(crate) clock: Clock,
}

impl Findings {
    pub(crate) fn new(fit: &Fit, unusual: Vec<UnusualTimes>, progress: &Progress) -> Result<Self> {
        let (follow_ups, checks) = rayon::join(|| FollowUps::new(fit, progress), || Checks::new(fit, progress));
        Ok(Self { follow_ups: follow_ups?, unusual, checks: checks?, among: String::new(), clock: fit.log.clock })
    }
}

#[cfg(test)]
mod measured;
#[cfg(test)]
mod tests;
