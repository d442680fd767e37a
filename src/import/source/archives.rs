//! The members of zip and tar archives. Each becomes a part, also if it is left out.

use std::collections::HashMap;
use std::io::{BufReader, Read};
use std::ops::Range;

use tar::EntryType;
use zip::result::ZipError;
use zip::{CompressionMethod, ZipArchive};

use super::parts::{Part, Parts};
use super::{Input, Kind, Omission, damaged, stream_error};
use crate::error::{Error, ErrorKind, Result};
use crate::text::quoted;

const OTHER_METHODS: [(CompressionMethod, &str); 6] = [
    (CompressionMethod::DEFLATE64, "Deflate64"),
    (CompressionMethod::BZIP2, "bzip2"),
    (CompressionMethod::LZMA, "LZMA"),
    (CompressionMethod::ZSTD, "Zstandard"),
    (CompressionMethod::XZ, "xz"),
    (CompressionMethod::PPMD, "PPMd"),
];

impl Parts<'_> {
    /// Adds a zip archive's members, or the archive itself if it is an office document.
    pub(super) fn add_zip(&mut self, part: Part, input: Input, depth: usize) -> Result<()> {
        let mut archive = ZipArchive::new(BufReader::new(input)).map_err(zip_error)?;
        let kind = Kind::of_zip(archive.file_names_raw());
        if kind == Kind::Workbook {
            (0..archive.len()).try_for_each(|index| check_readable(&archive, index))?;
        }
        if kind != Kind::Zip {
            self.found.push(part.of_kind(kind));
            return Ok(());
        }
        // The library keeps only the last member of each name, and does not say which names those are.
        if archive.metadata().has_duplicate_names() {
            self.omit(format!("{}/…", part.name), Omission::Replaced);
        }
        for index in 0..archive.len() {
            self.count_file()?;
            let entry = archive.by_index_data(index).map_err(zip_error)?;
            let inner = String::from_utf8_lossy(entry.name_raw()).replace('\\', "/");
            let name = format!("{}/{inner}", part.name);
            match Omission::by_name(&inner).or(entry.is_symlink().then_some(Omission::Link)) {
                _ if entry.is_dir() => {}
                Some(omission) => self.omit(name, omission),
                None => {
                    check_readable(&archive, index)?;
                    self.add_member(&mut archive.by_index(index).map_err(zip_error)?, name, depth)?;
                }
            }
        }
        Ok(())
    }

    pub(super) fn add_tar(&mut self, part: &Part, depth: usize) -> Result<()> {
        let mut archive = tar::Archive::new(BufReader::new(part.stream()?));
        // Archives may be joined end to end. Reading on also reaches the checksum of a compressed one.
        archive.set_ignore_zeros(true);
        let mut parts_of: HashMap<String, Range<usize>> = HashMap::new();
        for member in archive.entries().map_err(damaged)? {
            self.count_file()?;
            let mut member = member.map_err(|cause| stream_error(&cause))?;
            let path = String::from_utf8_lossy(&member.path_bytes()).into_owned();
            let inner = path.split('/').filter(|step| !matches!(*step, "" | ".")).collect::<Vec<_>>().join("/");
            let omission = match member.header().entry_type() {
                EntryType::Directory | EntryType::XGlobalHeader => continue,
                _ if path.ends_with('/') => continue,
                EntryType::Regular | EntryType::Continuous | EntryType::GNUSparse => Omission::by_name(&inner),
                // GNU tar writes a file that is named twice as a link to itself.
                EntryType::Link if member.link_name_bytes().is_some_and(|target| *target == *path.as_bytes()) => {
                    continue;
                }
                EntryType::Link | EntryType::Symlink => Some(Omission::Link),
                _ => Some(Omission::Special),
            };
            let name = format!("{}/{inner}", part.name);
            let first = self.found.len();
            match omission {
                Some(omission) => self.omit(name, omission),
                None if is_pax_sparse(&mut member)? => return Err(unreadable(&inner, "is stored as a sparse file")),
                None => self.add_member(&mut member, name, depth)?,
            }
            // As in unpacking, the last member of a name stands.
            for earlier in parts_of.insert(inner, first..self.found.len()).into_iter().flatten() {
                self.found[earlier].kind = Kind::Omitted(Omission::Replaced);
            }
        }
        Ok(())
    }
}

/// The library fills in the holes of GNU's own sparse files, but would pass these on without theirs.
fn is_pax_sparse(member: &mut tar::Entry<impl Read>) -> Result<bool> {
    let extensions = member.pax_extensions().map_err(|cause| stream_error(&cause))?;
    Ok(extensions.into_iter().flatten().flatten().any(|extension| extension.key_bytes().starts_with(b"GNU.sparse.")))
}

fn check_readable(archive: &ZipArchive<BufReader<Input>>, index: usize) -> Result<()> {
    let entry = archive.by_index_data(index).map_err(zip_error)?;
    let problem = match entry.compression() {
        _ if entry.encrypted() => "has a password".into(),
        CompressionMethod::STORE | CompressionMethod::DEFLATE => return Ok(()),
        method => match OTHER_METHODS.iter().find(|(known, _)| *known == method) {
            Some((_, name)) => format!("is compressed with {name}"),
            None => format!("is compressed with a rare method, {method:?}"),
        },
    };
    Err(unreadable(&String::from_utf8_lossy(entry.name_raw()), &problem))
}

fn unreadable(member: &str, problem: &str) -> Error {
    Error::of(ErrorKind::Unsupported, format!("Its member {} {problem}, so Eventlens cannot read it.", quoted(member)))
        .with_remedy("Unpack it and open the folder, or save it again in the usual way.")
}

fn zip_error(cause: ZipError) -> Error {
    match cause {
        ZipError::Io(_) | ZipError::InvalidArchive(_) => damaged(cause),
        _ => Error::of(ErrorKind::Unsupported, format!("This zip archive cannot be opened ({cause})."))
            .with_remedy("Unpack it, and open the folder."),
    }
}
