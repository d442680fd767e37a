"""Tables on their way in and out."""

import datetime
import decimal
from xml.etree import ElementTree

import pandas as pd
import polars as pl
import pyarrow as pa
import pytest

import eventlens

HOURS = pd.date_range("2024-03-01", periods=60, freq="h")


def counted(table, by="x", **options):
    totals = eventlens.read(table, **options).totals(by).table(kind="pandas")
    return dict(zip(totals[by], totals.events, strict=True))


@pytest.mark.parametrize(
    ("values", "type", "labels"),
    [
        (["a", "火"], pa.string(), ["a", "火"]),
        (["a", "far longer than twelve bytes"], pa.string_view(), ["a", "far longer than twelve bytes"]),
        (["a", "b"], pa.dictionary(pa.int8(), pa.large_string()), ["a", "b"]),
        ([b"a", b"\xff"], pa.binary(), ["a", "ff"]),
        ([True, False], pa.bool_(), ["true", "false"]),
        ([-3, 7], pa.int8(), ["-3", "7"]),
        ([2**64 - 1, 2**64 - 2], pa.uint64(), [str(2**64 - 1), str(2**64 - 2)]),
        ([200.0, 0.1], pa.float32(), ["200", "0.1"]),
        ([decimal.Decimal("1.50"), decimal.Decimal("-0.05")], pa.decimal128(5, 2), ["1.50", "-0.05"]),
        ([datetime.date(2024, 2, 29), datetime.date(1969, 1, 1)], pa.date32(), ["2024-02-29", "1969-01-01"]),
        ([datetime.time(16, 57), datetime.time(0, 0, 1)], pa.time64("ns"), ["16:57:00", "00:00:01"]),
        ([1500, 2000], pa.duration("ms"), ["1.5 s", "2 s"]),
    ],
)
def test_each_type_gives_its_labels_and_a_null_is_blank(values, type, labels):
    table = pa.table({"time": HOURS, "x": pa.array([*values, None] * 20, type)}).slice(4)
    expected = {labels[0]: 18, labels[1]: 19, "(blank)": 19}
    assert counted(table, time="time", modes="x", blank="keep") == expected


@pytest.mark.parametrize("unit", ["s", "ms", "us", "ns"])
def test_every_unit_of_time_gives_the_same_moment(unit):
    account = eventlens.read(pd.DataFrame({"at": HOURS.as_unit(unit), "x": ["a", "b"] * 30})).inspect()
    assert (account["start"], account["end"]) == ("2024-03-01T00:00:00", "2024-03-03T11:00:00")


def test_what_is_peculiar_to_pandas_is_read_as_it_is_shown():
    months = pd.period_range("2019-01", periods=60, freq="M")
    frame = pd.DataFrame({"x": pd.cut([1, 7, 8] * 20, [0, 5, 10]), 0: pd.array([1, 2, 2] * 20, "Int64")}, index=months)
    assert eventlens.read(frame).inspect()["end"] == "2023-12-01T00:00:00"
    assert counted(frame) == {"(0, 5]": 20, "(5, 10]": 40}
    assert counted(frame, "0") == {"1": 20, "2": 40}


def test_the_fields_of_a_struct_are_columns_and_lists_are_left_out():
    frame = pl.DataFrame({"time": HOURS, "x": [{"y": "a"}, {"y": "b"}, None] * 20, "tags": [[1]] * 60, "none": None})
    assert counted(frame.slice(3), "x.y", blank="keep") == {"a": 19, "b": 19, "(blank)": 19}


def test_rows_that_are_left_out_are_warned_of():
    frame = pd.DataFrame({"time": HOURS.where(HOURS.hour != 5), "x": ["a", "b"] * 30})
    with pytest.warns(eventlens.SkippedRowsWarning, match="3 rows"):
        assert eventlens.read(frame).inspect()["events"] == 57


def test_tables_come_back_in_the_callers_kind(calls):
    for table in (calls, pl.from_pandas(calls), pa.Table.from_pandas(calls, preserve_index=False)):
        assert type(eventlens.read(table).totals("kind").table()) is type(table)


def test_totals_are_those_of_pandas(calls):
    totals = eventlens.read(calls).totals("kind", mean="minutes", entry={"place": ["North", "East"]}).table()
    groups = calls[calls.place.isin(["North", "East"])].groupby("kind")
    assert dict(zip(totals.kind, totals.value, strict=True)) == pytest.approx(groups.minutes.mean().to_dict())
    assert dict(zip(totals.kind, totals["first"], strict=True)) == groups.created.min().to_dict()


def test_every_result_has_its_tables_and_draws_itself_with_labels_as_text(model):
    results = [
        model.changes(),
        model.changes(mean="minutes"),
        model.why("2024-05-01"),
        model.totals("kind"),
        model.forecast("7d", by="kind", sum="minutes"),
        model.check(last="1d"),
        model.timeline(points=20),
        model.explain(),
        model.compare(models=["cp-ptf"], epochs=1),
    ]
    for result in results:
        assert all(len(result.table(name, kind="polars").columns) > 2 for name in result.table_names)
        assert not ElementTree.fromstring(f"<div>{result._repr_html_()}</div>").findall(".//b")
    for figure in (results[3].figure(), model.map("kind")):
        assert "<b>=1</b>" in "".join(ElementTree.fromstring(figure._repr_svg_()).itertext())
    assert model.map("kind").png().startswith(b"\x89PNG")


def test_events_join_back_to_their_rows(model, calls):
    events = model.events()
    rows = calls.iloc[events.line - 1]
    assert (list(rows.created), list(rows.kind)) == (list(events.time), list(events.kind))


def test_a_frame_or_a_log_goes_wherever_a_path_does(calls, tmp_path):
    older, newer = calls[calls.created < "2024-05-20"], calls[calls.created >= "2024-05-19"]
    newer.to_csv(tmp_path / "newer.csv", index=False)
    model = eventlens.read(older).fit(epochs=1, rank=2)
    queries = pd.DataFrame({"time": pd.to_datetime(["2024-05-21", "2024-05-25"]), "kind": ["Fall", None]})
    answers = []
    for source in (tmp_path / "newer.csv", pl.from_pandas(newer), eventlens.read(newer)):
        update = model.update(source)
        assert (update.new_events, update.already_held) == (
            len(calls) - len(older),
            len(older) + len(newer) - len(calls),
        )
        answers.append((model.check(source).to_dict(), list(model.rates(queries, history=source).rate_per_day)))
    assert answers[0] == answers[1] == answers[2]
    assert eventlens.read([older, tmp_path / "newer.csv"]).inspect()["events"] == len(calls)


def test_a_frame_is_an_outside_series(calls):
    days = pd.date_range("2024-03-01", "2024-05-31")
    rain = pd.DataFrame({"day": days, "rain": days.day * 7 % 5})
    assert "rain" in list(eventlens.read(calls, series=rain).changes().table("effects").name)
