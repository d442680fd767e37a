//! Why a file in a folder or an archive is not read.

use std::collections::BTreeMap;

use crate::text::{counted, listed};

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Omission {
    Replaced,
    Link,
    Special,
    ReadAlready,
    Empty,
    NoLog,
    OtherColumns,
    OtherFormat,
}

impl Omission {
    /// Whether a path within a folder or an archive shows that it is no log.
    pub fn by_name(path: &str) -> Option<Self> {
        (path.split('/').any(is_hidden) || is_clutter(path)).then_some(Omission::NoLog)
    }

    /// Follows "Left out 2 files".
    fn reason(self) -> &'static str {
        match self {
            Omission::Replaced => "in favour of a later member of the same name",
            Omission::Link => "stored as a link",
            Omission::Special => "of a special type, such as a pipe or a device",
            Omission::ReadAlready => "already read under another name",
            Omission::Empty => "with nothing to read",
            Omission::NoLog => "hidden, or named like a document",
            Omission::OtherColumns => "with other columns",
            Omission::OtherFormat => "named like another but for the format",
        }
    }
}

/// A sentence for each reason, which names the files.
pub fn statements(omitted: Vec<(Omission, String)>) -> impl Iterator<Item = String> {
    let mut by_reason: BTreeMap<Omission, Vec<String>> = BTreeMap::new();
    omitted.into_iter().for_each(|(omission, name)| by_reason.entry(omission).or_default().push(name));
    by_reason.into_iter().map(|(omission, names)| {
        format!("Left out {} {}: {}.", counted(names.len(), "file"), omission.reason(), listed(&names))
    })
}

/// What systems, spreadsheets and Spark leave beside the data: `.DS_Store`, `__MACOSX`, `~$calls.xlsx`, `_SUCCESS`.
fn is_hidden(name: &str) -> bool {
    let is_bookkeeping =
        ["__MACOSX", "_SUCCESS", "_temporary", "_metadata", "_common_metadata", "_committed", "_started"];
    (name.starts_with('.') && name != "..")
        || name.starts_with("~$")
        || is_bookkeeping.iter().any(|start| name.starts_with(start))
}

fn is_clutter(path: &str) -> bool {
    const NAMES: [&str; 6] = ["readme", "license", "licence", "copying", "thumbs", "desktop"];
    const EXTENSIONS: [&str; 13] =
        ["md", "pdf", "html", "htm", "doc", "docx", "png", "jpg", "svg", "crc", "md5", "sha256", "eventlens"];
    let name = path.rsplit('/').next().unwrap_or_default().to_lowercase();
    let (stem, extension) = name.rsplit_once('.').unwrap_or((&name, ""));
    EXTENSIONS.contains(&extension) || (NAMES.contains(&stem) && ["", "txt", "db", "ini"].contains(&extension))
}
