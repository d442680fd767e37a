//! What a fit says about its log, beyond maps and timelines.

use serde::Serialize;

use super::checks::Checks;
use super::follow_ups::FollowUps;
use super::unusual::UnusualTimes;
use crate::error::Result;
use crate::events::Selection;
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
}

impl Findings {
    pub(crate) fn new(fit: &Fit, selection: &Selection, progress: &Progress) -> Result<Self> {
        let (of_events, checks) = rayon::join(
            || -> Result<_> {
                let follow_ups = FollowUps::new(fit, progress)?;
                progress.report(0.5)?;
                Ok((follow_ups, UnusualTimes::find(fit, selection, progress)?))
            },
            || Checks::new(fit, progress),
        );
        let (follow_ups, unusual) = of_events?;
        Ok(Self { follow_ups, unusual, checks: checks? })
    }
}

#[cfg(test)]
mod measured;
#[cfg(test)]
mod tests;
