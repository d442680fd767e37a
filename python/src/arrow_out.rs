//! The library's tables as Arrow C streams.

use std::ffi::CStr;
use std::sync::Arc;

use arrow_array::ffi_stream::FFI_ArrowArrayStream;
use arrow_array::{
    ArrayRef, BooleanArray, Float64Array, Int64Array, LargeStringArray, RecordBatch, RecordBatchIterator,
    TimestampMicrosecondArray,
};
use eventlens::{Cells, Time};
use pyo3::prelude::*;
use pyo3::types::PyCapsule;

pub const CAPSULE_NAME: &CStr = c"arrow_array_stream";

#[pyclass(frozen, module = "eventlens._core")]
pub struct Table(RecordBatch);

impl From<eventlens::Table> for Table {
    fn from(table: eventlens::Table) -> Self {
        let columns = table.columns.into_iter().map(|(name, cells)| (name, array(cells), true));
        Self(RecordBatch::try_from_iter_with_nullable(columns).expect("a table has columns, all of one length"))
    }
}

fn array(cells: Cells) -> ArrayRef {
    match cells {
        Cells::Text(cells) => Arc::new(LargeStringArray::from(cells)),
        Cells::Count(cells) => Arc::new(Int64Array::from_iter(cells.into_iter().map(|cell| cell.map(|n| n as i64)))),
        Cells::Number(cells) => Arc::new(Float64Array::from(cells)),
        Cells::Flag(cells) => Arc::new(BooleanArray::from(cells)),
        Cells::Time(cells) if cells.iter().flatten().all(|time| time.civil().is_some()) => {
            let micros = |time: Time| (time.seconds() * 1e6).round() as i64;
            Arc::new(TimestampMicrosecondArray::from_iter(cells.into_iter().map(|cell| cell.map(micros))))
        }
        Cells::Time(cells) => Arc::new(Float64Array::from_iter(cells.into_iter().map(|cell| cell.map(Time::seconds)))),
    }
}

#[pymethods]
impl Table {
    /// The protocol lets a table keep its own schema, whichever is requested.
    #[pyo3(signature = (requested_schema = None))]
    fn __arrow_c_stream__<'py>(
        &self,
        py: Python<'py>,
        requested_schema: Option<Bound<'py, PyAny>>,
    ) -> PyResult<Bound<'py, PyCapsule>> {
        drop(requested_schema);
        let batches = RecordBatchIterator::new([Ok(self.0.clone())], self.0.schema());
        PyCapsule::new_with_value(py, FFI_ArrowArrayStream::new(Box::new(batches)), CAPSULE_NAME)
    }
}
