//! Rows of a Parquet file.

use std::fs::File;

use jiff::tz::TimeZone;
use jiff::{SignedDuration, Timestamp};
use parquet::basic::{Compression, ConvertedType, LogicalType, TimeUnit};
use parquet::column::reader::{ColumnReader, ColumnReaderImpl};
use parquet::data_type::DataType;
use parquet::file::reader::{FileReader, SerializedFileReader};
use parquet::schema::types::{ColumnDescPtr, ColumnDescriptor};

use super::{Advance, OwnedRow, Visit};
use crate::import::limits::{self, MAX_COLUMNS, MAX_FIELD_BYTES, MAX_LINES};
use crate::import::source::unreadable;
use crate::import::{ReadError, Result, Source};

const BATCH_ROWS: usize = 1024;
const NANOS_PER_DAY: i128 = 86_400_000_000_000;

pub struct Parquet {
    file: Box<dyn FileReader>,
    /// The columns that hold one value to a row, with their places in the file. Lists are left out.
    columns: Vec<(usize, ColumnDescPtr)>,
}

impl Parquet {
    pub fn open(source: &Source) -> Result<Self> {
        let file: Box<dyn FileReader> = match source {
            Source::Path(path) => {
                Box::new(SerializedFileReader::new(File::open(path).map_err(unreadable)?).map_err(unreadable)?)
            }
            Source::Memory { bytes, .. } => {
                Box::new(SerializedFileReader::new(bytes::Bytes::from_owner(bytes.clone())).map_err(unreadable)?)
            }
        };
        let leaves = file.metadata().file_metadata().schema_descr().columns().iter().cloned().enumerate();
        let columns: Vec<_> = leaves.filter(|(_, column)| column.max_rep_level() == 0).collect();
        if columns.len() > MAX_COLUMNS {
            return Err(limits::too_many_columns(1));
        }
        let rows = file.metadata().row_groups().iter().map(|group| i128::from(group.num_rows().max(0)));
        if rows.sum::<i128>() > MAX_LINES.into() {
            return Err(limits::too_many_lines());
        }
        for chunk in file.metadata().row_groups().iter().flat_map(|group| group.columns()) {
            if matches!(chunk.compression(), Compression::BROTLI(_) | Compression::LZO) {
                return Err(ReadError::new("It is compressed with Brotli or LZO. Save it with Snappy or Zstandard."));
            }
            if chunk.compressed_size().min(chunk.dictionary_page_offset().unwrap_or(chunk.data_page_offset())) < 0 {
                return Err(unreadable("a column lies outside the file"));
            }
        }
        Ok(Self { file, columns })
    }

    pub fn names(&self) -> Vec<String> {
        self.columns.iter().map(|(_, column)| column.path().string()).collect()
    }

    pub fn scan(&self, wanted: Option<&[usize]>, advance: &Advance, visit: &mut Visit) -> Result<()> {
        let total_rows = self.file.metadata().file_metadata().num_rows().max(1) as f64;
        let mut row = OwnedRow::default();
        for group in 0..self.file.num_row_groups() {
            let group = self.file.get_row_group(group).map_err(unreadable)?;
            let mut columns = Vec::new();
            for (place, (leaf, column)) in self.columns.iter().enumerate() {
                if wanted.is_none_or(|wanted| wanted.contains(&place)) {
                    columns.push((place, cells(group.get_column_reader(*leaf).map_err(unreadable)?, column)));
                }
            }
            for _ in 0..if columns.is_empty() { 0 } else { group.metadata().num_rows() } {
                row.restart(row.line + 1);
                for (place, push_next) in &mut columns {
                    row.skip_to(*place);
                    push_next(&mut row)?;
                    if row.row().cell(*place).len() > MAX_FIELD_BYTES {
                        return Err(limits::row_too_long(row.line));
                    }
                }
                advance(f64::from(row.line) / total_rows)?;
                if visit(&row.row())?.is_break() {
                    return Ok(());
                }
            }
        }
        Ok(())
    }
}

/// Adds a column's next value to a row.
type Cells = Box<dyn FnMut(&mut OwnedRow) -> Result<()>>;

fn cells(reader: ColumnReader, column: &ColumnDescriptor) -> Cells {
    let (meaning, present) = (Meaning::of(column), column.max_def_level());
    match reader {
        ColumnReader::BoolColumnReader(reader) => batched(reader, present, |row, truth| row.push(truth)),
        ColumnReader::FloatColumnReader(reader) => batched(reader, present, |row, &x| push_float(row, x.is_nan(), x)),
        ColumnReader::DoubleColumnReader(reader) => batched(reader, present, |row, &x| push_float(row, x.is_nan(), x)),
        ColumnReader::Int32ColumnReader(reader) => batched(reader, present, move |row, &n| {
            meaning.push_integer(row, if meaning == Meaning::Unsigned { n.cast_unsigned().into() } else { n.into() });
        }),
        ColumnReader::Int64ColumnReader(reader) => batched(reader, present, move |row, &n| {
            meaning.push_integer(row, if meaning == Meaning::Unsigned { n.cast_unsigned().into() } else { n.into() });
        }),
        ColumnReader::Int96ColumnReader(reader) => batched(reader, present, |row, moment| {
            Meaning::Moment { nanos: 1000, utc: false }.push_integer(row, moment.to_micros().into());
        }),
        ColumnReader::ByteArrayColumnReader(reader) => {
            batched(reader, present, move |row, bytes| meaning.push_bytes(row, bytes.data()))
        }
        ColumnReader::FixedLenByteArrayColumnReader(reader) => {
            batched(reader, present, move |row, bytes| meaning.push_bytes(row, bytes.data()))
        }
    }
}

/// `present` is the definition level of a value that is not null.
fn batched<T: DataType>(
    mut reader: ColumnReaderImpl<T>,
    present: i16,
    push: impl Fn(&mut OwnedRow, &T::T) + 'static,
) -> Cells {
    let (mut levels, mut values) = (Vec::new(), Vec::new());
    let (mut rows, mut next_row, mut next_value) = (0, 0, 0);
    Box::new(move |row| {
        if next_row == rows {
            levels.clear();
            values.clear();
            (rows, _, _) = reader.read_records(BATCH_ROWS, Some(&mut levels), None, &mut values).map_err(unreadable)?;
            (next_row, next_value) = (0, 0);
        }
        if levels.get(next_row).is_some_and(|&level| level < present) {
            row.push("");
        } else {
            push(row, values.get(next_value).ok_or_else(|| unreadable("a column ends early"))?);
            next_value += 1;
        }
        next_row += 1;
        Ok(())
    })
}

/// Data frames write a missing number as NaN.
fn push_float(row: &mut OwnedRow, missing: bool, number: impl std::fmt::Display) {
    if missing { row.push("") } else { row.push(number) }
}

/// What a column's integers or bytes stand for. `nanos` is the length of a tick.
#[derive(Clone, Copy, PartialEq)]
enum Meaning {
    Plain,
    Unsigned,
    Decimal { scale: usize },
    Date,
    TimeOfDay { nanos: i128 },
    Moment { nanos: i128, utc: bool },
}

impl Meaning {
    fn of(column: &ColumnDescriptor) -> Self {
        use ConvertedType as Old;
        let tick = |unit: &TimeUnit| match unit {
            TimeUnit::MILLIS => 1_000_000,
            TimeUnit::MICROS => 1000,
            TimeUnit::NANOS => 1,
        };
        match (column.logical_type_ref(), column.converted_type()) {
            (Some(LogicalType::Timestamp(kind)), _) => {
                Meaning::Moment { nanos: tick(&kind.unit), utc: kind.is_adjusted_to_u_t_c }
            }
            (Some(LogicalType::Time(kind)), _) => Meaning::TimeOfDay { nanos: tick(&kind.unit) },
            (_, Old::TIMESTAMP_MILLIS) => Meaning::Moment { nanos: 1_000_000, utc: true },
            (_, Old::TIMESTAMP_MICROS) => Meaning::Moment { nanos: 1000, utc: true },
            (_, Old::TIME_MILLIS) => Meaning::TimeOfDay { nanos: 1_000_000 },
            (_, Old::TIME_MICROS) => Meaning::TimeOfDay { nanos: 1000 },
            (_, Old::DATE) => Meaning::Date,
            (_, Old::DECIMAL) => Meaning::Decimal { scale: column.type_scale().clamp(0, 76) as usize },
            (_, Old::UINT_8 | Old::UINT_16 | Old::UINT_32 | Old::UINT_64) => Meaning::Unsigned,
            _ => Meaning::Plain,
        }
    }

    fn push_integer(self, row: &mut OwnedRow, number: i128) {
        let civil = |nanos: i128| {
            let since = SignedDuration::from_micros(i64::try_from(number * nanos / 1000).ok()?);
            Timestamp::from_duration(since).ok().map(|instant| TimeZone::UTC.to_datetime(instant))
        };
        let pushed = match self {
            Meaning::Date => civil(NANOS_PER_DAY).map(|civil| row.push(civil.date())),
            Meaning::TimeOfDay { nanos } => civil(nanos).map(|civil| row.push(civil.time())),
            Meaning::Moment { nanos, utc } => {
                civil(nanos).map(|civil| row.push(format_args!("{civil}{}", if utc { "Z" } else { "" })))
            }
            Meaning::Decimal { scale: scale @ 1.. } => {
                let digits = format!("{:01$}", number.unsigned_abs(), scale + 1);
                let (whole, fraction) = digits.split_at(digits.len() - scale);
                return row.push(format_args!("{}{whole}.{fraction}", if number < 0 { "-" } else { "" }));
            }
            _ => None,
        };
        pushed.unwrap_or_else(|| row.push(number));
    }

    fn push_bytes(self, row: &mut OwnedRow, bytes: &[u8]) {
        if let (Meaning::Decimal { .. }, 1..=16) = (self, bytes.len()) {
            let sign = i128::from(bytes[0].cast_signed() >> 7);
            return self.push_integer(row, bytes.iter().fold(sign, |number, &byte| number << 8 | i128::from(byte)));
        }
        match str::from_utf8(bytes) {
            Ok(text) => row.push(text),
            Err(_) => row.push(bytes.iter().map(|byte| format!("{byte:02x}")).collect::<String>()),
        }
    }
}
