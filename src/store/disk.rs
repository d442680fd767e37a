//! Writing a file so that no failure costs the old one.

use std::fs::{File, Metadata};
use std::io::{self, BufWriter, Write};
use std::path::{Path, PathBuf};

use tempfile::NamedTempFile;

use crate::error::{Error, ErrorKind, Result};

/// Linux gives up after as many.
const MAX_LINKS: usize = 40;

/// Fails now if writing to `path` would fail for want of a folder or of permission.
pub(crate) fn check_writable(path: &Path) -> Result<()> {
    if path.is_dir() {
        let problem = format!("{} is a folder.", path.display());
        return Err(Error::of(ErrorKind::CannotWrite, problem).with_remedy("Give the name of a file to write."));
    }
    match path.metadata().ok() {
        Some(existing) if !existing.is_file() => Ok(()),
        existing => begin(path, existing.as_ref()).map(drop),
    }
}

/// Replaces a file in one step, so that a kill or a full disk leaves the old one whole.
pub(crate) fn write_atomically(path: &Path, bytes: &[u8]) -> Result<()> {
    write_atomically_with(path, |out| out.write_all(bytes).map_err(Error::output))
}

/// The same for contents that are streamed. If `write` fails, its error is passed on and the old file stays.
pub(crate) fn write_atomically_with(path: &Path, write: impl FnOnce(&mut dyn Write) -> Result<()>) -> Result<()> {
    let failed = |cause| Error::cannot_write(path, cause);
    let fill = |file: &File| {
        let mut out = BufWriter::with_capacity(1 << 16, file);
        write(&mut out).map_err(|error| error.in_writing(path))?;
        out.flush().map_err(failed)
    };
    let existing = path.metadata().ok();
    // A pipe or a device must be written to, never replaced.
    if existing.as_ref().is_some_and(|existing| !existing.is_file()) {
        return fill(&File::create(path).map_err(failed)?);
    }
    let (draft, target) = begin(path, existing.as_ref())?;
    if let Some(existing) = existing {
        draft.as_file().set_permissions(existing.permissions()).map_err(failed)?;
    }
    fill(draft.as_file())?;
    draft.as_file().sync_all().map_err(failed)?;
    draft.persist(target).map(drop).map_err(|failure| failed(failure.error))
}

/// An empty draft, and the file that it is to become.
fn begin(path: &Path, existing: Option<&Metadata>) -> Result<(NamedTempFile, PathBuf)> {
    // Renaming asks only the folder's permission, so the file's own has to be asked here.
    let denied = || File::options().write(true).open(path).is_err_and(|e| e.kind() == io::ErrorKind::PermissionDenied);
    if existing.is_some_and(|existing| existing.permissions().readonly() || denied()) {
        let problem = format!("{} is read-only, and was left as it is.", path.display());
        let remedy = "Save under another name, or make the file writable.";
        return Err(Error::of(ErrorKind::CannotWrite, problem).with_remedy(remedy));
    }
    let target = follow_links(path).map_err(|cause| Error::cannot_write(path, cause))?;
    let folder = target.parent().filter(|folder| !folder.as_os_str().is_empty()).unwrap_or(Path::new("."));
    // `create_new` gives the draft the permissions of an ordinary file.
    match tempfile::Builder::new().prefix(".eventlens-").make_in(folder, |draft| File::create_new(draft)) {
        Ok(draft) => Ok((draft, target)),
        Err(cause) if target == path => Err(Error::cannot_write(path, cause)),
        Err(cause) => Err(Error::cannot_write(path, format!("it is a link to {}: {cause}", target.display()))),
    }
}

/// The file that `path` stands for, which need not exist yet.
fn follow_links(path: &Path) -> io::Result<PathBuf> {
    let mut target = path.to_owned();
    for _ in 0..MAX_LINKS {
        let Ok(next) = target.read_link() else { return Ok(target) };
        target.pop();
        target.push(next);
    }
    Err(io::Error::other("it is a link that leads back to itself"))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_read_only_file_is_refused_and_kept() {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("kept");
        std::fs::write(&path, "old").unwrap();
        let mut permissions = path.metadata().unwrap().permissions();
        permissions.set_readonly(true);
        std::fs::set_permissions(&path, permissions).unwrap();
        for refusal in [check_writable(&path), write_atomically(&path, b"new")] {
            assert!(refusal.unwrap_err().to_string().contains("is read-only"));
        }
        assert_eq!(std::fs::read(&path).unwrap(), b"old");
        assert_eq!(folder.path().read_dir().unwrap().count(), 1);
    }

    #[cfg(unix)]
    #[test]
    fn a_link_stays_a_link_even_if_its_target_is_missing() {
        let folder = tempfile::tempdir().unwrap();
        let link = |name: &str, target: &str| {
            let link = folder.path().join(name);
            std::os::unix::fs::symlink(target, &link).unwrap();
            link
        };
        link("near", "target");
        let far = link("far", "near");
        for bytes in [b"first", b"again"] {
            write_atomically(&far, bytes).unwrap();
            assert!(far.is_symlink());
            assert_eq!(std::fs::read(folder.path().join("target")).unwrap(), bytes);
        }
        for (path, words) in
            [(link("lost", "unmounted/target"), "is a link to"), (link("loop", "loop"), "back to itself")]
        {
            for refusal in [check_writable(&path), write_atomically(&path, b"new")] {
                assert!(refusal.unwrap_err().to_string().contains(words));
            }
            assert!(path.is_symlink());
        }
    }
}
