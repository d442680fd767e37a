"""Bad input raises an exception that says what to do."""

import pandas as pd
import polars as pl
import pyarrow as pa
import pytest

import eventlens
from eventlens import ArgumentError, DataError, FileError

DAYS = pd.date_range("2024-03-01", periods=40)


def broken_stream():
    def batches():
        yield pa.record_batch({"time": DAYS})
        raise RuntimeError("the source went away")

    return pa.RecordBatchReader.from_batches(pa.record_batch({"time": DAYS}).schema, batches())


@pytest.mark.parametrize(
    ("table", "error", "kind", "words"),
    [
        (pd.DataFrame({"a": ["x", "y"] * 20, "b": "z"}), DataError, "no_times", "`time=`"),
        (pd.DataFrame({"time": DAYS, "a": ["x", 1] * 20}), DataError, "unsupported", 'Column "a"'),
        (pd.DataFrame({"time": DAYS, "a": [1, "x"] * 20}), DataError, "unsupported", 'Column "a"'),
        (pl.DataFrame({"time": DAYS, "a": [object()] * 40}), DataError, "unsupported", 'Column "a"'),
        (pd.DataFrame({"time": DAYS, "a": "x"}).iloc[:0], DataError, "too_few_events", "no rows"),
        (pd.DataFrame(), DataError, "too_few_events", "no rows"),
        (pl.DataFrame(), DataError, "too_few_events", "no rows"),
        (pd.DataFrame([[1, 2, 3]], columns=["time", "a", "a"]), ArgumentError, "invalid_setting", 'named "a"'),
        (pa.table([DAYS, DAYS], names=["a", "a"]), ArgumentError, "invalid_setting", 'named "a"'),
        (pd.DataFrame({"time": ["02/03/2024", "03/03/2024"], "a": "x"}), DataError, "ambiguous", '`date_order="dmy"`'),
        (pl.Series([1, 2]), DataError, "unsupported", "whole table"),
        (broken_stream(), DataError, "unsupported", "went away"),
        ("absent.csv", FileError, "cannot_read", "absent.csv"),
    ],
)
def test_a_table_that_is_no_log_is_refused(table, error, kind, words):
    with pytest.raises(error, match=words) as raised:
        eventlens.read(table)
    assert raised.value.kind == kind


@pytest.mark.parametrize(("source", "words"), [(7, "data frame"), (pl.LazyFrame({"a": [1]}), "collect")])
def test_what_is_no_table_is_refused(source, words):
    with pytest.raises(TypeError, match=words):
        eventlens.read(source)


@pytest.mark.parametrize(
    ("call", "words"),
    [
        (lambda log: eventlens.read(log, modes="colour"), "`modes=`"),
        (lambda log: eventlens.read(log, time_unit="weeks"), "`time_unit=`.*min"),
        (lambda log: eventlens.read(log, resolution="soon"), "`resolution=`"),
        (lambda log: log.changes(sum="minutes", mean="minutes"), "one measure"),
        (lambda log: log.changes(entry={"place": "Paris"}), "Paris"),
        (lambda log: log.changes(entry={"place": []}), "place"),
        (lambda log: log.changes(start="2024-04-02", end="2024-04-01"), "`end=`"),
        (lambda log: log.changes().table("alerts"), "effects"),
        (lambda log: log.why(), "`against_entry=`"),
        (lambda log: log.forecast("7d", level=95), "`level=0.95`"),
        (lambda log: log.forecast(float("nan")), "no duration|not a duration"),
        (lambda log: log.check(), "`last=`"),
        (lambda log: log.fit(rank=-1), "`rank=`"),
        (lambda log: log.fit(rank=17), "`rank="),
        (lambda log: log.fit(model="best"), "`model=`.*extended"),
        (lambda log: log.fit(threads=0), "`threads=`"),
        (lambda log: log.factors("colour"), "kind, place"),
    ],
)
def test_a_remedy_names_pythons_arguments(model, call, words):
    with pytest.raises(ArgumentError, match=words) as raised:
        call(model)
    assert "--" not in str(raised.value) and "::" not in str(raised.value)


def test_a_foreign_file_is_replaced_only_by_force(model, tmp_path):
    thesis = tmp_path / "thesis.txt"
    thesis.write_text("mine")
    with pytest.raises(FileError, match="`force=`"):
        model.save(thesis)
    assert thesis.read_text() == "mine"
    model.save(thesis, force=True)
    assert eventlens.open(thesis).modes == model.modes
