"""A data frame, its CSV and the command line give the same."""

import pandas as pd
import polars as pl
import pyarrow as pa
import pytest

import eventlens

QUESTIONS = {
    "changes": lambda log: log.changes(),
    "changes --mean minutes": lambda log: log.changes(mean="minutes"),
    "why --during 2024-04-15..2024-05-26 --against 2024-03-04..2024-04-14": lambda log: log.why(
        ("2024-04-15", "2024-05-26"), against="2024-03-04..2024-04-14"
    ),
    "why --during 2024-04-20 --share minutes>=15": lambda log: log.why("2024-04-20", share="minutes>=15"),
    "totals --by kind,place --sum minutes": lambda log: log.totals(["kind", "place"], sum="minutes"),
    "forecast --horizon 7d --by kind --level 0.8": lambda log: log.forecast("7d", by="kind", level=0.8),
    "forecast --horizon 2d --entry place=North": lambda log: log.forecast(
        pd.Timedelta(days=2), entry={"place": "North"}
    ),
    "check --last 1d": lambda log: log.check(last="1d"),
}


@pytest.fixture(scope="module")
def csv(calls, tmp_path_factory):
    path = tmp_path_factory.mktemp("logs") / "calls.csv"
    calls.to_csv(path, index=False)
    return path


@pytest.fixture(scope="module")
def logs(calls, csv):
    batches = pa.Table.from_pandas(calls, preserve_index=False).to_batches(max_chunksize=777)
    return [eventlens.read(source) for source in (calls, pl.from_pandas(calls), pa.Table.from_batches(batches), csv)]


@pytest.mark.parametrize("line", QUESTIONS)
def test_every_face_gives_the_same_answer(line, logs, csv, command_line):
    command, *flags = line.split()
    expected = command_line(command, csv, *flags)
    for log in logs:
        assert QUESTIONS[line](log).to_dict() == expected


def test_those_answers_are_the_planted_ones(logs):
    change = logs[0].changes().table().iloc[0]
    assert (change.kind, change.labels) == ("step", "kind=Fall, place=North")
    assert abs(change.start - pd.Timestamp("2024-04-15")) < pd.Timedelta(days=2)
    drivers = logs[0].why("2024-04-15..2024-05-26", against="2024-03-04..2024-04-14").table()
    assert drivers.labels[0] == "kind=Fall, place=North"


def test_every_face_fits_the_same_factors(logs, csv, command_line):
    expected = command_line("fit", csv, "--epochs", "3", "--seed", "7")
    for log in logs:
        model = log.fit(epochs=3, seed=7)
        assert model.summary()["heldout_loglik"] == expected["heldout_loglik"]
        for mode in expected["modes"]:
            factors = model.factors(mode["name"], kind="pandas")
            assert list(factors.label) == [entity["name"] for entity in mode["entities"]]
            assert factors.filter(like="factor_").to_numpy().tolist() == [it["factors"] for it in mode["entities"]]


def test_a_project_opens_in_the_other_face(model, csv, command_line, tmp_path):
    model.save(tmp_path / "ours.eventlens")
    assert command_line("show", tmp_path / "ours.eventlens") == model.summary()
    assert command_line("update", tmp_path / "ours.eventlens", csv)["modes"] == model.summary()["modes"]

    printed = command_line("fit", csv, "--epochs", "1", "-o", tmp_path / "theirs.eventlens")
    assert eventlens.open(tmp_path / "theirs.eventlens").summary() == printed
    assert eventlens.read(tmp_path / "theirs.eventlens").changes().to_dict() == model.changes().to_dict()


def test_a_zone_is_that_of_the_command_line(calls, command_line, tmp_path):
    zoned = calls.assign(created=calls.created.dt.tz_localize("UTC").dt.tz_convert("America/New_York"))
    zoned.to_csv(tmp_path / "zoned.csv", index=False)
    expected = command_line("changes", tmp_path / "zoned.csv", "--time-zone", "America/New_York")
    for frame in (zoned, pl.from_pandas(zoned)):
        log = eventlens.read(frame)
        assert log.changes().to_dict() == expected
        assert pd.Timestamp(log.inspect()["start"]) == zoned.created.min().tz_localize(None)
    assert pd.Timestamp(eventlens.read(zoned, time_zone="UTC").inspect()["start"]) == calls.created.min()
