//! The questions that a program can ask of a project.

use super::Project;
use crate::analysis::findings::Findings;
use crate::analysis::forecast::Forecast;
use crate::error::Result;
use crate::progress::Progress;

impl Project {
    /// What tends to follow what, what was unusual, and whether the model fits.
    ///
    /// Unusual times are sought among the `entries`, given as `MODE=LABEL` terms. Terms for one mode
    /// add up and a mode left out is summed over, so `&[]` is the whole log.
    pub fn findings(&self, entries: &[&str]) -> Result<Findings> {
        Findings::new(&self.fit, &self.selection(entries)?, &Progress::default())
    }

    /// The events to expect among the `entries` (as in [`Project::findings`]) after the end of the log.
    ///
    /// The horizon is in the log's own unit where it has no seconds. It is refused if it is finer
    /// than the log's clock or longer than the log.
    pub fn forecast(&self, horizon_seconds: f64, entries: &[&str]) -> Result<Forecast> {
        Forecast::new(&self.fit, &self.selection(entries)?, horizon_seconds, &Progress::default())
    }
}
