//! Everything that a project can be shared as, in one folder.

use std::path::Path;

use super::{Project, write_atomically};
use crate::error::{Error, Result};
use crate::progress::Progress;

impl Project {
    /// Writes the tables, the figures and the report into `folder`, which is made if need be.
    pub(crate) fn export(&self, folder: &Path, progress: &Progress) -> Result<()> {
        std::fs::create_dir_all(folder).map_err(|cause| Error::cannot_write(folder, cause))?;
        write_atomically(&folder.join("factors.csv"), &self.factor_table().into_bytes())?;
        write_atomically(&folder.join("entries.csv"), &self.entry_table(progress)?.into_bytes())?;
        write_atomically(&folder.join("training.csv"), &self.curve_table().into_bytes())?;
        self.write_report(&folder.join("report.html"), progress)
    }

    pub(crate) fn write_report(&self, path: &Path, _progress: &Progress) -> Result<()> {
        write_atomically(path, self.text().as_bytes())
    }
}
