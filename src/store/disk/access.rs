//! Who may read a file that we write, on Unix.

use std::fs::{File, Metadata, Permissions};
use std::io;
use std::os::unix::fs::{MetadataExt, PermissionsExt, fchown};
use std::path::{Path, PathBuf};

/// Who besides its owner may read a file.
struct Readers {
    group: u32,
    group_reads: bool,
    others_read: bool,
}

impl Readers {
    fn of(path: &Path) -> Option<Self> {
        let metadata = path.metadata().ok()?;
        // With an access list, the group's bits only bound what the list grants.
        let group_reads = metadata.mode() & 0o040 != 0 && list::of(path).is_none();
        Some(Self { group: metadata.gid(), group_reads, others_read: metadata.mode() & 0o004 != 0 })
    }

    /// The permissions that a copy which belongs to `group` may have.
    fn allowed(&self, group: u32) -> u32 {
        match (self.others_read, self.group_reads && group == self.group) {
            (true, _) => !0,
            (false, true) => !0o007,
            (false, false) => !0o077,
        }
    }
}

/// Gives a draft the owner, group and permissions of the file `old` that it replaces, or else those of any new
/// file in `folder`, less whatever would let more people read it than each of `originals`.
pub(super) fn settle(
    draft: &File,
    folder: &Path,
    old: Option<(&Path, &Metadata)>,
    originals: &[PathBuf],
) -> io::Result<()> {
    let mut limits: Vec<Readers> = originals.iter().filter_map(|path| Readers::of(path)).collect();
    let mode = if let Some((path, old)) = old {
        // Only the superuser can give a file away, and only a member can give it to a group.
        if fchown(draft, Some(old.uid()), Some(old.gid())).or_else(|_| fchown(draft, None, Some(old.gid()))).is_err() {
            limits.extend(Readers::of(path));
        }
        old.mode()
    } else {
        if let Some(shared) = limits.iter().find(|limit| limit.group_reads && !limit.others_read) {
            _ = fchown(draft, None, Some(shared.group));
        }
        // The umask cannot be read without setting it, so ask a file.
        let ordinary = super::hidden_name().permissions(Permissions::from_mode(0o666)).tempfile_in(folder)?;
        ordinary.as_file().metadata()?.mode()
    };
    let group = draft.metadata()?.gid();
    let narrowed = limits.iter().fold(mode, |mode, limit| mode & limit.allowed(group));
    match old {
        Some((path, _)) => list::set(draft, list::of(path).filter(|_| narrowed == mode))?,
        // The folder may have handed down a list of readers.
        None if limits.iter().any(|limit| !limit.others_read) => list::set(draft, None)?,
        None => {}
    }
    // A file system without permissions refuses even to be told those that it shows.
    if draft.metadata()?.mode() == narrowed { Ok(()) } else { draft.set_permissions(Permissions::from_mode(narrowed)) }
}

/// Lets every user who saves in a folder wait on a lock file.
pub(super) fn open_to_all(file: &File) {
    _ = file.set_permissions(Permissions::from_mode(0o666));
}

/// POSIX access control lists, which Linux keeps as an extended attribute.
#[cfg(target_os = "linux")]
mod list {
    use rustix::fs::{XattrFlags, fremovexattr, fsetxattr, getxattr};

    use super::*;

    const NAME: &str = "system.posix_acl_access";

    pub fn of(path: &Path) -> Option<Vec<u8>> {
        let mut list = vec![0; 1 << 16];
        let length = getxattr(path, NAME, &mut list[..]).ok()?;
        list.truncate(length);
        Some(list)
    }

    pub fn set(file: &File, list: Option<Vec<u8>>) -> io::Result<()> {
        match list {
            Some(list) => fsetxattr(file, NAME, &list, XattrFlags::empty())?,
            None => _ = fremovexattr(file, NAME),
        }
        Ok(())
    }
}

#[cfg(not(target_os = "linux"))]
mod list {
    use super::*;

    pub fn of(_: &Path) -> Option<Vec<u8>> {
        None
    }

    pub fn set(_: &File, _: Option<Vec<u8>>) -> io::Result<()> {
        Ok(())
    }
}
