//! Saving and opening a project.

use std::path::Path;

use super::Project;
use crate::error::Result;
pub(crate) use crate::store::disk::{check_writable, write_atomically, write_atomically_with};
pub(crate) use crate::store::is_project;
use crate::store::{self, Contents};

impl Project {
    /// Saves the project as one file. If that fails, an earlier file at `path` stays whole.
    ///
    /// A read-only file is refused. A link is followed, and stays a link.
    pub fn save(&self, path: impl AsRef<Path>) -> Result<()> {
        let Self { fit, report, options, restarts, maps, clusters, pictures: _ } = self.clone();
        store::save(&Contents { fit, report, options, restarts, maps, clusters }, path.as_ref())
    }

    /// Opens a project that this or any earlier release saved. It needs neither the original log nor any training.
    pub fn open(path: impl AsRef<Path>) -> Result<Self> {
        store::open(path.as_ref()).map(Self::from)
    }
}

impl From<Contents> for Project {
    fn from(contents: Contents) -> Self {
        let Contents { fit, report, options, restarts, maps, clusters } = contents;
        Self { fit, report, options, restarts, maps, clusters, pictures: Default::default() }
    }
}
