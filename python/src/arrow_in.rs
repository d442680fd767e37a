//! An Arrow C stream as the library's columns. No cell is copied.

use std::sync::Arc;

use arrow_array::cast::AsArray;
use arrow_array::ffi_stream::{FFI_ArrowArrayStream, RecordBatchStreamReader};
use arrow_array::types::*;
use arrow_array::{Array as _, ArrayRef, ArrowPrimitiveType, RecordBatchReader, new_empty_array};
use arrow_schema::{ArrowError, DataType, Fields, TimeUnit};
use eventlens::{Array, Columns, Dictionary, Error, ErrorKind, Result, Value};
use pyo3::prelude::*;
use pyo3::types::PyCapsule;

use crate::arrow_out::CAPSULE_NAME;

pub struct Stream(FFI_ArrowArrayStream);

impl<'py> FromPyObject<'_, 'py> for Stream {
    type Error = PyErr;

    fn extract(capsule: Borrowed<'_, 'py, PyAny>) -> PyResult<Self> {
        let pointer = capsule.cast::<PyCapsule>()?.pointer_checked(Some(CAPSULE_NAME))?;
        // SAFETY: a capsule of this name holds a stream. It is moved out, and the capsule keeps a released one.
        Ok(Self(unsafe { FFI_ArrowArrayStream::from_raw(pointer.as_ptr().cast()) }))
    }
}

impl Stream {
    pub fn columns(self) -> Result<Columns> {
        let unreadable = |cause: ArrowError| {
            Error::new(ErrorKind::Unsupported, format!("The table cannot be read ({cause})."))
                .with_remedy("Give a whole table, with columns of text, numbers and times.")
        };
        let batches = RecordBatchStreamReader::try_new(self.0).map_err(unreadable)?;
        let fields = batches.schema().fields().clone();
        let empty: Vec<ArrayRef> = fields.iter().map(|field| new_empty_array(field.data_type())).collect();
        let mut columns = Columns::new(flattened(&fields, &empty).into_iter().map(|(name, _)| name))?;
        for batch in batches {
            let arrays = flattened(&fields, batch.map_err(unreadable)?.columns());
            columns.push(arrays.into_iter().map(|(_, array)| array).collect())?;
        }
        Ok(columns)
    }
}

/// As in a Parquet file, the fields of a struct are columns named `a.b`, and lists are left out.
fn flattened(fields: &Fields, arrays: &[ArrayRef]) -> Vec<(String, Arc<dyn Array>)> {
    let mut columns = Vec::new();
    for (field, array) in fields.iter().zip(arrays) {
        let Some(nested) = array.as_struct_opt() else {
            columns.extend(cells(array).map(|cells| (field.name().clone(), cells)));
            continue;
        };
        for (name, inner) in flattened(nested.fields(), nested.columns()) {
            let zone = inner.zone().map(Arc::from);
            let cells = view(inner, array, zone, |inner, row| inner.value(row));
            columns.push((format!("{}.{name}", field.name()), cells));
        }
    }
    columns
}

/// An array, and how to get a cell of it that is not null.
struct View<Held, Get> {
    held: Held,
    get: Get,
    /// Only where it has nulls.
    nullable: Option<ArrayRef>,
    rows: usize,
    zone: Option<Arc<str>>,
}

impl<Held: Send + Sync, Get: Fn(&Held, usize) -> Value<'_> + Send + Sync> Array for View<Held, Get> {
    fn rows(&self) -> usize {
        self.rows
    }

    #[inline]
    fn value(&self, row: usize) -> Value<'_> {
        if self.nullable.as_ref().is_some_and(|array| array.is_null(row)) {
            Value::Null
        } else {
            (self.get)(&self.held, row)
        }
    }

    fn zone(&self) -> Option<&str> {
        self.zone.as_deref()
    }
}

fn view<Held: Send + Sync + 'static>(
    held: Held,
    array: &ArrayRef,
    zone: Option<Arc<str>>,
    get: impl Fn(&Held, usize) -> Value<'_> + Send + Sync + 'static,
) -> Arc<dyn Array> {
    Arc::new(View { held, get, nullable: (array.null_count() > 0).then(|| array.clone()), rows: array.len(), zone })
}

fn numbers<T: ArrowPrimitiveType>(
    array: &ArrayRef,
    value: impl Fn(T::Native) -> Value<'static> + Send + Sync + 'static,
) -> Arc<dyn Array> {
    let zone = if let DataType::Timestamp(_, zone) = array.data_type() { zone.clone() } else { None };
    view(array.as_primitive::<T>().values().clone(), array, zone, move |numbers, row| value(numbers[row]))
}

/// `None` for a type that has no one value in a row.
fn cells(array: &ArrayRef) -> Option<Arc<dyn Array>> {
    use DataType as Type;
    use TimeUnit::{Microsecond, Millisecond, Nanosecond, Second};
    macro_rules! each {
        ($typed:expr, $value:path) => {
            view($typed.clone(), array, None, |typed, row| $value(typed.value(row)))
        };
    }
    let decimal = |digits: Option<i128>, scale: i8| {
        let zeros = 10i128.checked_pow(scale.min(0).unsigned_abs().into());
        let digits = digits.zip(zeros).and_then(|(digits, zeros)| digits.checked_mul(zeros));
        digits.map_or(Value::Text("too large a number"), |digits| Value::Decimal(digits, scale.max(0).unsigned_abs()))
    };
    Some(match *array.data_type() {
        Type::Null => view((), array, None, |(), _| Value::Null),
        Type::Boolean => each!(array.as_boolean(), Value::Boolean),
        Type::Utf8 => each!(array.as_string::<i32>(), Value::Text),
        Type::LargeUtf8 => each!(array.as_string::<i64>(), Value::Text),
        Type::Utf8View => each!(array.as_string_view(), Value::Text),
        Type::Binary => each!(array.as_binary::<i32>(), Value::Bytes),
        Type::LargeBinary => each!(array.as_binary::<i64>(), Value::Bytes),
        Type::BinaryView => each!(array.as_binary_view(), Value::Bytes),
        Type::FixedSizeBinary(_) => each!(array.as_fixed_size_binary(), Value::Bytes),
        Type::Int8 => numbers::<Int8Type>(array, |n| Value::Integer(n.into())),
        Type::Int16 => numbers::<Int16Type>(array, |n| Value::Integer(n.into())),
        Type::Int32 => numbers::<Int32Type>(array, |n| Value::Integer(n.into())),
        Type::Int64 => numbers::<Int64Type>(array, Value::Integer),
        Type::UInt8 => numbers::<UInt8Type>(array, |n| Value::Integer(n.into())),
        Type::UInt16 => numbers::<UInt16Type>(array, |n| Value::Integer(n.into())),
        Type::UInt32 => numbers::<UInt32Type>(array, |n| Value::Integer(n.into())),
        Type::UInt64 => numbers::<UInt64Type>(array, Value::Unsigned),
        Type::Float16 => numbers::<Float16Type>(array, |x| Value::Float32(x.into())),
        Type::Float32 => numbers::<Float32Type>(array, Value::Float32),
        Type::Float64 => numbers::<Float64Type>(array, Value::Float),
        Type::Decimal32(_, scale) => numbers::<Decimal32Type>(array, move |n| decimal(Some(n.into()), scale)),
        Type::Decimal64(_, scale) => numbers::<Decimal64Type>(array, move |n| decimal(Some(n.into()), scale)),
        Type::Decimal128(_, scale) => numbers::<Decimal128Type>(array, move |n| decimal(Some(n), scale)),
        Type::Decimal256(_, scale) => numbers::<Decimal256Type>(array, move |n| decimal(n.to_i128(), scale)),
        Type::Date32 => numbers::<Date32Type>(array, |days| Value::Date(days.into())),
        Type::Date64 => numbers::<Date64Type>(array, |ms| Value::Date(ms.div_euclid(86_400_000))),
        Type::Time32(Second) => numbers::<Time32SecondType>(array, |s| Value::TimeOfDay(i64::from(s) * 1_000_000)),
        Type::Time32(_) => numbers::<Time32MillisecondType>(array, |ms| Value::TimeOfDay(i64::from(ms) * 1000)),
        Type::Time64(Microsecond) => numbers::<Time64MicrosecondType>(array, Value::TimeOfDay),
        Type::Time64(_) => numbers::<Time64NanosecondType>(array, |ns| Value::TimeOfDay(ns / 1000)),
        Type::Duration(Second) => numbers::<DurationSecondType>(array, |s| Value::Duration(s as f64)),
        Type::Duration(Millisecond) => numbers::<DurationMillisecondType>(array, |ms| Value::Duration(ms as f64 / 1e3)),
        Type::Duration(Microsecond) => numbers::<DurationMicrosecondType>(array, |us| Value::Duration(us as f64 / 1e6)),
        Type::Duration(Nanosecond) => numbers::<DurationNanosecondType>(array, |ns| Value::Duration(ns as f64 / 1e9)),
        Type::Timestamp(Second, _) => {
            numbers::<TimestampSecondType>(array, |s| Value::Timestamp(s.saturating_mul(1_000_000)))
        }
        Type::Timestamp(Millisecond, _) => {
            numbers::<TimestampMillisecondType>(array, |ms| Value::Timestamp(ms.saturating_mul(1000)))
        }
        Type::Timestamp(Microsecond, _) => numbers::<TimestampMicrosecondType>(array, Value::Timestamp),
        Type::Timestamp(Nanosecond, _) => {
            numbers::<TimestampNanosecondType>(array, |ns| Value::Timestamp(ns.saturating_add(500).div_euclid(1000)))
        }
        Type::Dictionary(..) => {
            let coded = array.as_any_dictionary();
            Arc::new(Dictionary { keys: cells(&coded.keys().slice(0, array.len()))?, values: cells(coded.values())? })
        }
        _ => return None,
    })
}
