"""Tables on their way in and out, through Arrow's C stream."""

import importlib.util
import os
import sys
from typing import TYPE_CHECKING, Any, Literal, Protocol, TypeAlias

import pyarrow

from . import _core
from ._errors import invalid, of_kind

if TYPE_CHECKING:
    import pandas

Kind: TypeAlias = Literal["pandas", "polars", "arrow"]
Frame: TypeAlias = Any
"""A pandas or Polars `DataFrame`, or a `pyarrow.Table`."""


class ArrowStream(Protocol):
    """Any table that follows Arrow's PyCapsule interface."""

    def __arrow_c_stream__(self, requested_schema: Any = None) -> object: ...


def _is_frame_of(library: str, table: object) -> bool:
    return library in sys.modules and isinstance(table, sys.modules[library].DataFrame)


def kind_of(source: object) -> Kind | None:
    """`None` for a path."""
    if isinstance(source, str | os.PathLike):
        return None
    return "pandas" if _is_frame_of("pandas", source) else "polars" if _is_frame_of("polars", source) else "arrow"


def stream(table: object) -> tuple[object, str]:
    """A table's stream, and what messages call it."""
    name = type(table).__name__
    if _is_frame_of("pandas", table):
        table = _from_pandas(table)
    elif _is_frame_of("polars", table):
        table = _from_polars(table)
    if not hasattr(table, "__arrow_c_stream__"):
        remedy = "Call its `collect()` first." if hasattr(table, "collect") else "Give a data frame or a path."
        raise TypeError(f"A {name} is no table that can be read. {remedy}")
    return table.__arrow_c_stream__(), name


def _mixed(name: object, cause: object) -> Exception:
    remedy = "Convert it to one type, such as text, or drop it."
    return of_kind("Unsupported", f'Column "{name}" has values of mixed or unknown types ({cause}). {remedy}')


def _from_polars(frame: Frame) -> Frame:
    import polars

    # Polars would send the addresses of Python's objects.
    for name, dtype in frame.schema.items():
        if dtype == polars.Object:
            raise _mixed(name, "Python objects")
    # It sends these two types in forms that are its own, and lists are not read anyway.
    lists = [name for name, dtype in frame.schema.items() if dtype in (polars.List, polars.Array)]
    return frame.drop(lists).cast({polars.Null: polars.String, polars.Int128: polars.String})


def _from_pandas(frame: Frame) -> "pyarrow.Table":
    import pandas

    # An index holds data if it has a name or times. Any other only numbers the rows.
    levels = [frame.index.get_level_values(level) for level in range(frame.index.nlevels)]
    timed = (pandas.DatetimeIndex, pandas.PeriodIndex, pandas.TimedeltaIndex)
    named = [("time" if it.name is None and isinstance(it, timed) else it.name, it) for it in levels]
    columns = [(name, level) for name, level in named if name is not None and name not in frame.columns]
    columns += frame.items()
    return pyarrow.Table.from_arrays([_array(*column) for column in columns], [str(name) for name, _ in columns])


def _array(name: object, column: "pandas.Series") -> "pyarrow.Array":
    import pandas

    # Arrow would have a period as a bare number, and an interval as its two ends.
    values = column.array
    try:
        if isinstance(column.dtype, pandas.CategoricalDtype):
            keys = pyarrow.array(values.codes, mask=values.codes < 0)
            labels = _array(name, values.categories)
            whole = labels.combine_chunks() if isinstance(labels, pyarrow.ChunkedArray) else labels
            return pyarrow.DictionaryArray.from_arrays(keys, whole)
        if isinstance(column.dtype, pandas.PeriodDtype):
            return pyarrow.array(values.to_timestamp())
        if isinstance(column.dtype, pandas.IntervalDtype):
            return pyarrow.array(pandas.Series(values).astype(str).mask(values.isna()), from_pandas=True)
        return pyarrow.array(column, from_pandas=True)
    except (pyarrow.ArrowException, TypeError, OverflowError, UnicodeError) as cause:
        raise _mixed(name, cause) from None


def frame(table: ArrowStream, kind: Kind | None) -> Frame:
    """With no `kind`, it is of the first of pandas, Polars and Arrow that is installed."""
    wanted = kind or next((name for name in ("pandas", "polars") if importlib.util.find_spec(name)), "arrow")
    if wanted == "polars":
        import polars

        return polars.DataFrame(table)
    if wanted == "pandas":
        return pyarrow.table(table).to_pandas()
    if wanted == "arrow":
        return pyarrow.table(table)
    raise invalid(f'`kind=` cannot be "{kind}". Choose one of: pandas, polars, arrow.')


def flights(kind: Kind | None = None) -> Frame:
    """A sample: the departures from New York in 2013 that were an hour or more late."""
    from pyarrow import csv

    return frame(csv.read_csv(pyarrow.BufferReader(_core.flights())), kind)
