//! What a file is. That goes by its first bytes, because its name often misleads.

use std::io::Read;

use super::compression::Compression;
use super::{Omission, stream_error};
use crate::error::Result;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Kind {
    Empty,
    Text,
    Workbook,
    Parquet,
    /// No file at all.
    InMemory,
    Compressed(Compression),
    Zip,
    Tar,
    /// In a folder or an archive, and not even opened.
    Omitted(Omission),
    /// Known, but not read.
    Foreign {
        what: &'static str,
        remedy: &'static str,
    },
}

impl Kind {
    pub fn of(bytes: impl Read) -> Result<Self> {
        let mut start = Vec::new();
        bytes.take(512).read_to_end(&mut start).map_err(|cause| stream_error(&cause))?;
        let foreign = |what, remedy| Kind::Foreign { what, remedy };
        let begins = |magic: &[u8]| start.starts_with(magic);
        Ok(match start[..] {
            [] => Kind::Empty,
            [0x1F, 0x8B, ..] => Kind::Compressed(Compression::Gzip),
            [0x28, 0xB5, 0x2F, 0xFD, ..] | [0x50..=0x5F, 0x2A, 0x4D, 0x18, ..] => Kind::Compressed(Compression::Zstd),
            [b'P', b'K', 3, 4, ..] | [b'P', b'K', 5, 6, ..] => Kind::Zip,
            [b'P', b'A', b'R', b'1', next, ..] if next.is_ascii_control() => Kind::Parquet,
            _ if matches!(start.get(257..265), Some(b"ustar\x0000" | b"ustar  \0")) => Kind::Tar,
            [0xD0, 0xCF, 0x11, 0xE0, ..] => {
                foreign("an old .xls workbook, or one with a password", "Save it as .xlsx or CSV, without a password.")
            }
            [0xFD, b'7', b'z', ..] => foreign("compressed with xz", "Unpack it with `xz -dk`, and open the result."),
            [b'B', b'Z', b'h', _, b'1', b'A', b'Y', ..] => {
                foreign("compressed with bzip2", "Unpack it with `bzip2 -dk`, and open the result.")
            }
            [0x04, 0x22, 0x4D, 0x18, ..] => {
                foreign("compressed with LZ4", "Unpack it with `lz4 -d`, and open the result.")
            }
            [b'7', b'z', 0xBC, 0xAF, ..] | [b'R', b'a', b'r', b'!', 0x1A, ..] => {
                foreign("a 7-Zip or RAR archive", "Unpack it, and open the folder.")
            }
            _ if begins(b"ARROW1\0") || begins(b"FEA1\0") || begins(&[0xFF; 4]) => foreign(
                "an Arrow or Feather file",
                "Convert it to Parquet, as with pandas.read_feather(FILE).to_parquet(\"log.parquet\").",
            ),
            _ if begins(b"SQLite format 3\0") => foreign(
                "an SQLite database",
                "Export its table as CSV, as with `sqlite3 -csv -header FILE \"select * from TABLE\" > log.csv`.",
            ),
            _ if start.get(8..12) == Some(b"DUCK") && start.get(13) == Some(&0) => {
                foreign("a DuckDB database", "Export its table with COPY TABLE TO 'log.parquet'.")
            }
            _ if begins(b"Obj\x01") => foreign("an Avro file", "Convert it to Parquet or JSON Lines."),
            [b'O', b'R', b'C', next, ..] if next < b'\t' => foreign("an ORC file", "Convert it to Parquet."),
            _ if begins(b"\x89HDF") => foreign("an HDF5 file", "Convert its table to Parquet or CSV."),
            _ if begins(b"ElfFile\0") => foreign("a Windows event log", "Save it as CSV from the Event Viewer."),
            _ if begins(b"LPKSHHRH") => foreign("a systemd journal", "Export it with `journalctl -o json`."),
            _ if begins(b"%PDF-") => foreign("a PDF document", "Export or download the log as CSV."),
            _ if begins(b"\x89PNG") || begins(b"\xFF\xD8\xFF") => {
                foreign("a picture", "Export or download the log as CSV.")
            }
            _ => Kind::Text,
        })
    }

    /// Office documents are zip archives too, and are told by the names of their members.
    pub fn of_zip<'a>(names: impl Iterator<Item = &'a [u8]>) -> Self {
        let mut kind = Kind::Zip;
        for name in names.map(<[u8]>::to_ascii_lowercase) {
            if name.ends_with(b"workbook.xml") {
                return Kind::Workbook;
            }
            if matches!(&name[..], b"[content_types].xml" | b"meta-inf/manifest.xml" | b"index/document.iwa") {
                kind = Kind::Foreign {
                    what: "an office document, but no .xlsx workbook",
                    remedy: "Save the table as .xlsx or CSV.",
                };
            }
        }
        kind
    }
}
