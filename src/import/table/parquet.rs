//! Rows of a Parquet file.

use std::io::{BufReader, Read};

use bytes::Bytes;
use jiff::tz::TimeZone;
use parquet::basic::{Compression, ConvertedType, LogicalType, TimeUnit};
use parquet::column::reader::{ColumnReader, ColumnReaderImpl};
use parquet::data_type::DataType;
use parquet::errors::ParquetError;
use parquet::file::reader::{ChunkReader, FileReader, Length, SerializedFileReader};
use parquet::schema::types::{ColumnDescPtr, ColumnDescriptor};

use super::arrow_schema::{self, ArrowType};
use super::typed::{Meaning, push_float};
use super::{Advance, OwnedRow, Visit};
use crate::error::{Error, ErrorKind, Result};
use crate::import::limits::{self, MAX_COLUMNS, MAX_FIELD_BYTES, MAX_LINES, SAMPLED_BYTES};
use crate::import::source::{Input, Part, damaged};
use crate::import::time::zone_named;

const BATCH_ROWS: usize = 1024;

pub struct Parquet {
    file: SerializedFileReader<Input>,
    /// The columns that hold one value to a row. Lists are left out.
    columns: Vec<Column>,
}

struct Column {
    /// Its place in the file.
    leaf: usize,
    descriptor: ColumnDescPtr,
    meaning: Meaning,
}

impl Length for Input {
    fn len(&self) -> u64 {
        self.size()
    }
}

impl ChunkReader for Input {
    type T = BufReader<Input>;

    fn get_read(&self, start: u64) -> Result<Self::T, ParquetError> {
        Ok(BufReader::new(self.at(start)))
    }

    fn get_bytes(&self, start: u64, length: usize) -> Result<Bytes, ParquetError> {
        if start.saturating_add(length as u64) > self.size() {
            return Err(ParquetError::EOF("a page lies outside the file".into()));
        }
        let mut bytes = vec![0; length];
        self.at(start).read_exact(&mut bytes)?;
        Ok(bytes.into())
    }
}

impl Parquet {
    pub fn open(part: &Part) -> Result<Self> {
        let file = SerializedFileReader::new(part.input()?).map_err(damaged)?;
        let metadata = file.metadata().file_metadata();
        let arrow_schema = metadata.key_value_metadata().into_iter().flatten().find(|pair| pair.key == "ARROW:schema");
        let arrow_types = arrow_schema.and_then(|pair| arrow_schema::types(pair.value.as_deref()?)).unwrap_or_default();
        let column = |(leaf, descriptor): (usize, &ColumnDescPtr)| {
            let meaning = Meaning::of(descriptor, arrow_types.get(&descriptor.path().string()));
            Column { leaf, descriptor: descriptor.clone(), meaning }
        };
        let leaves = metadata.schema_descr().columns().iter().enumerate();
        let columns: Vec<_> = leaves.filter(|(_, column)| column.max_rep_level() == 0).map(column).collect();
        if columns.len() > MAX_COLUMNS {
            return Err(limits::too_many_columns(1));
        }
        let rows = file.metadata().row_groups().iter().map(|group| i128::from(group.num_rows().max(0)));
        if rows.sum::<i128>() > MAX_LINES.into() {
            return Err(limits::too_many_lines());
        }
        for chunk in file.metadata().row_groups().iter().flat_map(|group| group.columns()) {
            if matches!(chunk.compression(), Compression::BROTLI(_) | Compression::LZO) {
                return Err(Error::of(ErrorKind::Unsupported, "It is compressed with Brotli or LZO.")
                    .with_remedy("Save it with Snappy or Zstandard."));
            }
            if chunk.compressed_size().min(chunk.dictionary_page_offset().unwrap_or(chunk.data_page_offset())) < 0 {
                return Err(damaged("a column lies outside the file"));
            }
        }
        Ok(Self { file, columns })
    }

    pub fn names(&self) -> Vec<String> {
        self.columns.iter().map(|column| column.descriptor.path().string()).collect()
    }

    pub fn scan(&self, wanted: Option<&[usize]>, advance: &Advance, visit: &mut Visit) -> Result<()> {
        let total_rows = self.file.metadata().file_metadata().num_rows().max(1) as f64;
        // A cell that is cut a little past the limit is refused below.
        let longest = |place| match wanted {
            Some(wanted) => MAX_FIELD_BYTES + if wanted.contains(&place) { 4 } else { 0 },
            None => SAMPLED_BYTES,
        };
        let mut row = OwnedRow::default();
        for group in 0..self.file.num_row_groups() {
            let group = self.file.get_row_group(group).map_err(damaged)?;
            let mut columns = Vec::new();
            for (place, column) in self.columns.iter().enumerate() {
                let reader = group.get_column_reader(column.leaf).map_err(damaged)?;
                columns.push((place, cells(reader, column, longest(place))));
            }
            for _ in 0..if self.columns.is_empty() { 0 } else { group.metadata().num_rows() } {
                row.restart(row.line + 1);
                for (place, push_next) in &mut columns {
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

/// Text and bytes are cut after `longest` bytes.
fn cells(reader: ColumnReader, column: &Column, longest: usize) -> Cells {
    let meaning = column.meaning.clone();
    let present = column.descriptor.max_def_level();
    match reader {
        ColumnReader::BoolColumnReader(reader) => batched(reader, present, |row, truth| row.push(truth)),
        ColumnReader::FloatColumnReader(reader) => batched(reader, present, |row, &x| push_float(row, x)),
        ColumnReader::DoubleColumnReader(reader) => batched(reader, present, |row, &x| push_float(row, x)),
        ColumnReader::Int32ColumnReader(reader) => batched(reader, present, move |row, &n| {
            meaning.push_integer(row, if meaning == Meaning::Unsigned { n.cast_unsigned().into() } else { n.into() });
        }),
        ColumnReader::Int64ColumnReader(reader) => batched(reader, present, move |row, &n| {
            meaning.push_integer(row, if meaning == Meaning::Unsigned { n.cast_unsigned().into() } else { n.into() });
        }),
        ColumnReader::Int96ColumnReader(reader) => {
            batched(reader, present, move |row, moment| meaning.push_integer(row, moment.to_micros().into()))
        }
        ColumnReader::ByteArrayColumnReader(reader) => {
            batched(reader, present, move |row, bytes| meaning.push_bytes(row, bytes.data(), longest))
        }
        ColumnReader::FixedLenByteArrayColumnReader(reader) => {
            batched(reader, present, move |row, bytes| meaning.push_bytes(row, bytes.data(), longest))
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
            rows = reader.read_records(BATCH_ROWS, Some(&mut levels), None, &mut values).map_err(damaged)?.0;
            (next_row, next_value) = (0, 0);
        }
        if levels.get(next_row).is_some_and(|&level| level < present) {
            row.push("");
        } else {
            push(row, values.get(next_value).ok_or_else(|| damaged("a column ends early"))?);
            next_value += 1;
        }
        next_row += 1;
        Ok(())
    })
}

impl Meaning {
    /// Parquet itself has no durations and no zones: Arrow records them beside its schema.
    fn of(column: &ColumnDescriptor, arrow_type: Option<&ArrowType>) -> Self {
        use ConvertedType as Old;
        let tick = |unit: &TimeUnit| match unit {
            TimeUnit::MILLIS => 1_000_000,
            TimeUnit::MICROS => 1000,
            TimeUnit::NANOS => 1,
        };
        let zone = Some(match arrow_type {
            Some(ArrowType::Timestamp { zone }) => zone_named(zone).unwrap_or(TimeZone::UTC),
            _ => TimeZone::UTC,
        });
        match (column.logical_type_ref(), column.converted_type()) {
            _ if let Some(&ArrowType::Duration { nanos }) = arrow_type => Meaning::Duration { nanos },
            // Spark, Hive and Impala write instants so.
            _ if column.physical_type() == parquet::basic::Type::INT96 => Meaning::Moment { nanos: 1000, zone },
            (Some(LogicalType::Timestamp(kind)), _) => {
                Meaning::Moment { nanos: tick(&kind.unit), zone: zone.filter(|_| kind.is_adjusted_to_u_t_c) }
            }
            (Some(LogicalType::Time(kind)), _) => Meaning::TimeOfDay { nanos: tick(&kind.unit) },
            (Some(LogicalType::Float16), _) => Meaning::HalfFloat,
            (Some(LogicalType::Uuid), _) => Meaning::Uuid,
            (_, Old::TIMESTAMP_MILLIS) => Meaning::Moment { nanos: 1_000_000, zone },
            (_, Old::TIMESTAMP_MICROS) => Meaning::Moment { nanos: 1000, zone },
            (_, Old::TIME_MILLIS) => Meaning::TimeOfDay { nanos: 1_000_000 },
            (_, Old::TIME_MICROS) => Meaning::TimeOfDay { nanos: 1000 },
            (_, Old::DATE) => Meaning::Date,
            (_, Old::DECIMAL) => Meaning::Decimal { scale: column.type_scale().clamp(0, 76) as usize },
            (_, Old::UINT_8 | Old::UINT_16 | Old::UINT_32 | Old::UINT_64) => Meaning::Unsigned,
            _ => Meaning::Plain,
        }
    }
}
