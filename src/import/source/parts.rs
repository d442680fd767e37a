//! The files that a source holds, once its folders and archives are opened.

use std::collections::HashSet;
use std::fs::File;
use std::io::{IsTerminal, Read};
use std::path::{Path, PathBuf};

use walkdir::WalkDir;

use super::compression::{Compression, Stream};
use super::input::Spool;
use super::{Input, Kind, Omission, STANDARD_INPUT, Source, name_of, omission};
use crate::error::{Error, ErrorKind, Result};
use crate::import::Columns;
use crate::import::limits::{self, MAX_ARCHIVE_DEPTH, MAX_FILES};
use crate::progress::Progress;

/// One file that may hold a table.
#[derive(Clone)]
pub struct Part {
    /// With the folder or the archive that it was found in: `download.zip/calls.csv`.
    pub name: String,
    /// Whether the user named this very file. One that was only found may be left out.
    pub is_named: bool,
    /// Of the bytes once they are decompressed.
    pub kind: Kind,
    pub size: u64,
    /// The columns that its folders name, as in `city=Paris/part-0.parquet`.
    pub partition: Vec<(String, String)>,
    location: Location,
    compression: Option<Compression>,
}

#[derive(Clone)]
enum Location {
    /// Opened only while it is read, since a folder may have more files than can be open at once.
    Path(PathBuf),
    Held(Input),
    Columns(Columns),
}

impl Part {
    /// The bytes as they are stored.
    pub fn input(&self) -> Result<Input> {
        match &self.location {
            Location::Path(path) => {
                File::open(path).and_then(Input::of_file).map_err(|cause| Error::cannot_read(path, cause))
            }
            Location::Held(input) => Ok(input.clone()),
            Location::Columns(_) => Ok(Input::of_bytes([].into())),
        }
    }

    /// The table itself, if it is in memory and has no bytes.
    pub fn columns(&self) -> Option<&Columns> {
        if let Location::Columns(columns) = &self.location { Some(columns) } else { None }
    }

    /// The bytes once they are decompressed.
    pub fn stream(&self) -> Result<Stream> {
        Stream::new(self.input()?, self.compression)
    }

    /// The name without its extensions.
    pub fn stem(&self) -> &str {
        let folders = self.name.rfind('/').map_or(0, |slash| slash + 1);
        &self.name[..self.name[folders..].find('.').map_or(self.name.len(), |dot| folders + dot)]
    }

    /// The first extension in the name, so that `a.csv` and `b.csv.gz` have the same.
    pub fn extension(&self) -> String {
        let name = self.name.rsplit('/').next().unwrap_or_default();
        let mut extensions = name.split('.').skip(1);
        extensions.find(|extension| extension.starts_with(char::is_alphabetic)).unwrap_or_default().to_lowercase()
    }

    /// The names of the parts that are omitted, each with the reason.
    pub fn omissions(parts: &[Self]) -> Vec<(Omission, String)> {
        let omission = |part: &Self| match part.kind {
            Kind::Omitted(omission) => Some((omission, part.name.clone())),
            _ => None,
        };
        parts.iter().filter_map(omission).collect()
    }

    pub(super) fn of_kind(self, kind: Kind) -> Self {
        Self { kind, ..self }
    }

    fn new(name: String, location: Location, is_named: bool) -> Self {
        let partition = partition_of(&name);
        Self { name, is_named, kind: Kind::Empty, size: 0, partition, location, compression: None }
    }
}

/// Lists the parts of a source.
pub struct Parts<'a> {
    pub(super) found: Vec<Part>,
    files_seen: usize,
    spool: Spool,
    /// The size of the file on disk that is being unpacked, and that of the spool before it.
    outermost: (u64, u64),
    paths: HashSet<PathBuf>,
    progress: &'a Progress,
}

impl<'a> Parts<'a> {
    /// In the order in which they are named, and by name within a folder or an archive. At least one is not omitted.
    pub fn of(source: &Source, progress: &'a Progress) -> Result<Vec<Part>> {
        let mut parts = Self {
            found: Vec::new(),
            files_seen: 0,
            spool: Spool::default(),
            outermost: (0, 0),
            paths: HashSet::new(),
            progress,
        };
        match source {
            Source::Path(path) => parts.add_path(path, name_of(path))?,
            _ => parts.add_source(source)?,
        }
        if parts.found.iter().all(|part| matches!(part.kind, Kind::Omitted(_))) {
            return Err(no_table(&parts.found).in_file(&source.name()));
        }
        Ok(parts.found)
    }

    fn add_source(&mut self, source: &Source) -> Result<()> {
        match source {
            Source::Path(path) => self.add_argument(path),
            Source::Paths(paths) => paths.iter().try_for_each(|path| self.add_argument(path)),
            Source::Memory { name, bytes } => {
                self.add(Part::new(name.clone(), Location::Held(Input::of_bytes(bytes.clone())), true), 0)
            }
            Source::Columns(columns) => {
                let part = Part::new(columns.name.clone(), Location::Columns(columns.clone()), true);
                self.found.push(Part {
                    kind: Kind::InMemory,
                    size: columns.rows() as u64,
                    partition: Vec::new(),
                    ..part
                });
                Ok(())
            }
            Source::Several(sources) => sources.iter().try_for_each(|source| self.add_source(source)),
        }
    }

    fn add_argument(&mut self, path: &Path) -> Result<()> {
        if path != Path::new(STANDARD_INPUT) {
            // The folders tell apart files of one name, and may hold a partition's columns.
            return self.add_path(path, slashed(path));
        }
        if std::io::stdin().is_terminal() {
            return Err(Error::of(ErrorKind::CannotRead, "Standard input is a terminal.")
                .with_remedy("Pipe a log into it, or name a file."));
        }
        if !self.paths.insert(path.into()) {
            return Ok(());
        }
        let progress = self.progress;
        let input = self.spool.add(&mut std::io::stdin(), |size| progress.check().and(limits::check_spool(size)))?;
        self.add(Part::new(name_of(path), Location::Held(input), true), 0)
    }

    fn add_path(&mut self, path: &Path, name: String) -> Result<()> {
        let metadata = path.metadata().map_err(|cause| Error::cannot_read(path, cause))?;
        if metadata.is_dir() {
            return self.add_folder(path, name.trim_end_matches('/'));
        }
        if !metadata.is_file() {
            // Even opening a pipe may block for ever.
            let cause = format!("{} is a pipe or a device, which cannot be read twice.", path.display());
            return Err(Error::of(ErrorKind::CannotRead, cause)
                .with_remedy("Save its contents to a file, or send them to standard input and name - as the file."));
        }
        File::open(path).map_err(|cause| Error::cannot_read(path, cause))?;
        self.add_file(path, name, true)
    }

    fn add_folder(&mut self, folder: &Path, name: &str) -> Result<()> {
        let mut entries = WalkDir::new(folder).min_depth(1).sort_by_file_name().into_iter();
        while let Some(entry) = entries.next() {
            let entry = entry.map_err(|cause| Error::cannot_read(folder, cause))?;
            let inner = slashed(entry.path().strip_prefix(folder).unwrap_or(entry.path()));
            self.count_file().map_err(|error| error.in_file(name))?;
            let name = format!("{name}/{inner}");
            if entry.file_type().is_dir() {
                // With the slash, only a hidden folder is told by its name.
                if let Some(omission) = Omission::by_name(&format!("{inner}/")) {
                    entries.skip_current_dir();
                    self.omit(name, omission);
                }
                continue;
            }
            match Omission::by_name(&inner) {
                Some(omission) => self.omit(name, omission),
                None if entry.path().is_file() => self.add_file(entry.path(), name, false)?,
                None => self.omit(name, if entry.path_is_symlink() { Omission::Link } else { Omission::Special }),
            }
        }
        Ok(())
    }

    fn add_file(&mut self, path: &Path, name: String, is_named: bool) -> Result<()> {
        // A file that is named twice, or linked to, is read once.
        if !self.paths.insert(path.canonicalize().unwrap_or_else(|_| path.into())) {
            self.omit(name, Omission::ReadAlready);
            return Ok(());
        }
        self.add(Part::new(name, Location::Path(path.into()), is_named), 0)
    }

    pub(super) fn count_file(&mut self) -> Result<()> {
        self.files_seen += 1;
        if self.files_seen > MAX_FILES { Err(limits::too_many_files()) } else { self.progress.check() }
    }

    /// `depth` counts the archives and compressions around the part.
    fn add(&mut self, part: Part, depth: usize) -> Result<()> {
        let name = part.name.clone();
        self.unpack(part, depth).map_err(|error| error.in_file(&name))
    }

    fn unpack(&mut self, mut part: Part, depth: usize) -> Result<()> {
        if depth > MAX_ARCHIVE_DEPTH {
            return Err(limits::archives_too_deep());
        }
        let input = part.input()?;
        part.size = input.size();
        if depth == 0 {
            self.outermost = (part.size, self.spool.size());
        }
        part.kind = Kind::of(input.clone())?;
        if let Kind::Compressed(compression) = part.kind {
            part.compression = Some(compression);
            part.kind = Kind::of(part.stream()?)?;
            // Other kinds are not read from start to end, and inside an archive every byte counts to its limit.
            if part.kind != Kind::Tar && (part.kind != Kind::Text || depth > 0) {
                let location = Location::Held(self.hold(&mut part.stream()?)?);
                return self.unpack(Part { location, compression: None, ..part }, depth + 1);
            }
        }
        let first_member = self.found.len();
        match part.kind {
            Kind::Tar => self.add_tar(&part, depth)?,
            Kind::Zip => self.add_zip(part, input, depth)?,
            Kind::Empty if !part.is_named => self.omit(part.name, Omission::Empty),
            _ => self.found.push(part),
        }
        self.found[first_member..].sort_by(|a, b| a.name.cmp(&b.name));
        Ok(())
    }

    pub(super) fn add_member(&mut self, bytes: &mut dyn Read, name: String, depth: usize) -> Result<()> {
        let location = Location::Held(self.hold(bytes)?);
        self.add(Part::new(name, location, false), depth + 1)
    }

    pub(super) fn omit(&mut self, name: String, omission: Omission) {
        let part = Part::new(name, Location::Held(Input::of_bytes([].into())), false);
        self.found.push(part.of_kind(Kind::Omitted(omission)));
    }

    fn hold(&mut self, bytes: &mut dyn Read) -> Result<Input> {
        let (packed, spooled_before) = self.outermost;
        let progress = self.progress;
        self.spool.add(bytes, |size| {
            progress.check()?;
            limits::check_unpacking(packed, size - spooled_before)?;
            limits::check_spool(size)
        })
    }
}

fn no_table(omitted: &[Part]) -> Error {
    let left_out = omission::statements(Part::omissions(omitted)).map(|statement| format!(" {statement}"));
    let problem =
        format!("It holds no file that may be a log, so there are no events.{}", left_out.collect::<String>());
    Error::of(ErrorKind::TooFewEvents, problem).with_remedy("Choose a log, or a folder or an archive of logs.")
}

fn slashed(path: &Path) -> String {
    path.to_string_lossy().replace(std::path::MAIN_SEPARATOR, "/")
}

/// The folders of a path that are named `column=value`, as Hive, Spark and Arrow write them.
fn partition_of(path: &str) -> Vec<(String, String)> {
    let folders = path.rsplit_once('/').map_or("", |(folders, _)| folders).split('/');
    let value = |value: &str| if value == "__HIVE_DEFAULT_PARTITION__" { String::new() } else { unescaped(value) };
    let pairs = folders.filter_map(|folder| folder.split_once('=')).filter(|(column, _)| !column.is_empty());
    pairs.map(|(column, written)| (unescaped(column), value(written))).collect()
}

/// `Côte%20Verte` as `Côte Verte`.
fn unescaped(text: &str) -> String {
    let mut pieces = text.split('%');
    let mut bytes = pieces.next().unwrap_or_default().as_bytes().to_vec();
    for piece in pieces {
        match piece.split_at_checked(2).and_then(|(hex, rest)| Some((u8::from_str_radix(hex, 16).ok()?, rest))) {
            Some((byte, rest)) => bytes.extend([byte].into_iter().chain(rest.bytes())),
            None => bytes.extend(b"%".iter().chain(piece.as_bytes())),
        }
    }
    String::from_utf8_lossy(&bytes).into()
}
