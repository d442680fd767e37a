"""Logs and models, and the questions that they answer."""

import json
import os
import warnings
from collections.abc import Iterable, Mapping, Sequence
from typing import Any, Literal, NamedTuple, TypeAlias

from . import _core, _tables
from ._arguments import File, Labels, Length, Names, Span, Time, Training, optional, span, subject, terms, text, texts
from ._errors import SkippedRowsWarning, invalid
from ._results import Figure, Result
from ._tables import ArrowStream, Frame, Kind
from ._work import Progress, Watch, watching

Source: TypeAlias = "File | ArrowStream | Log"
"""A path, a pandas, Polars or Arrow table, or a log."""
Sources: TypeAlias = "Source | Sequence[Source]"
ModelName: TypeAlias = Literal["extended", "rfp-hp", "gp-ptf", "cp-ptf", "cpt-ptf"]


def _listed(sources: "Sources | None") -> list[object]:
    return [] if sources is None else list(sources) if isinstance(sources, list | tuple) else [sources]


def _input(source: object) -> object:
    if isinstance(source, Log):
        return source._log
    return os.path.expanduser(source) if isinstance(source, str | os.PathLike) else _tables.stream(source)


def _inputs(sources: "Sources | None") -> list[object]:
    return [_input(source) for source in _listed(sources)]


def _warn(notes: Iterable[str]) -> None:
    for note in notes:
        warnings.warn(note, SkippedRowsWarning, stacklevel=3)


def read(
    source: Sources,
    *,
    time: Names | None = None,
    modes: Names | None = None,
    count: str | None = None,
    keep: Names | None = None,
    templates: str | None = None,
    blank: Literal["skip", "keep"] | None = None,
    where: Labels | None = None,
    since: Time | None = None,
    until: Time | None = None,
    time_format: str | None = None,
    date_order: Literal["dmy", "mdy"] | None = None,
    time_unit: Literal["ms", "s", "min", "h", "d"] | None = None,
    time_zone: str | None = None,
    year: int | None = None,
    resolution: Length | None = None,
    delimiter: str | None = None,
    encoding: str | None = None,
    keep_case: bool = False,
    header: bool | Literal["yes", "no"] | None = None,
    sheet: str | None = None,
    exclude: Span | list[Span] | None = None,
    merge: Names | None = None,
    same: Names | None = None,
    holidays: File | None = None,
    series: "Sources | None" = None,
    series_time: str | None = None,
    progress: Progress = None,
) -> "Log":
    """Reads a log from a table, a file, a folder or a saved project, or from a list of tables and files.

    What is not given is guessed, and `Log.notes` says how. Each argument means what the flag of its name means on the
    command line. A column of times that has a zone is shown in that zone, unless `time_zone` names another.
    """
    spans = exclude if isinstance(exclude, list) else [] if exclude is None else [exclude]
    options = {
        "time": time,
        "modes": modes,
        "count": count,
        "keep": keep,
        "templates": templates,
        "blank": blank,
        "where": terms(where),
        "since": since,
        "until": until,
        "time-format": time_format,
        "date-order": date_order,
        "time-unit": time_unit,
        "time-zone": time_zone,
        "year": year,
        "resolution": resolution,
        "delimiter": delimiter,
        "encoding": encoding,
        "header": header,
        "sheet": sheet,
        "exclude": [span(one) for one in spans],
        "merge": merge,
        "same": same,
        "holidays": holidays,
    }
    flags = [f"--{name}={value}" for name, values in options.items() for value in texts(values)]
    flags += ["--keep-case"] if keep_case else []
    sources = _listed(source)
    if not sources:
        raise invalid("There is nothing to read. Give a table or a path.")
    with watching("Reading", progress) as watch:
        log = _core.Log.read(watch, _inputs(source), flags, _inputs(series), series_time)
    _warn(log.losses())
    first = sources[0]
    return Log(log, first._kind if isinstance(first, Log) else _tables.kind_of(first), progress)


def open(path: File, *, kind: Kind | None = None, progress: Progress = None) -> "Model":
    """Opens a project that was saved here, by the command line or by the window. Its tables are of this `kind`."""
    with watching("Opening", progress) as watch:
        return Model(_core.Model.open(watch, os.path.expanduser(path)), kind, progress)


class Log:
    """An event log, as `read` gives it. All but `fit` and `compare` is counted from the rows, with no training.

    `entry` keeps a question to the rows with some labels. It is about events, unless it is given one of:

    - `sum` or `mean`: a column of numbers
    - `share`: a test, such as `"delay>=15"`
    - `ratio`: the sum of one column over the sum of another, such as `"errors/requests"`
    """

    def __init__(self, log: _core.Log, kind: Kind | None, progress: Progress) -> None:
        self._log = log
        self._kind = kind
        self._progress = progress

    @property
    def notes(self) -> list[str]:
        """What was guessed, skipped and found in reading."""
        return self._log.notes()

    def inspect(self) -> dict[str, Any]:
        """The account of the reading, as `eventlens inspect --json` prints it."""
        account: dict[str, Any] = json.loads(self._log.json(Watch()))
        return account

    def __repr__(self) -> str:
        return self._log.text(Watch())

    def changes(
        self,
        *,
        entry: Labels | None = None,
        start: Time | None = None,
        end: Time | None = None,
        sum: str | None = None,
        mean: str | None = None,
        share: str | None = None,
        ratio: str | tuple[str, str] | None = None,
    ) -> Result:
        """What changed, when and for whom. Only the changes from `start` up to `end` are listed."""
        asked = subject(entry, sum, mean, share, ratio)
        with watching("Searching", self._progress) as watch:
            return Result(self._log.changes(watch, asked, (optional(start), optional(end))), self._kind)

    def why(
        self,
        during: Span | None = None,
        *,
        against: Span | None = None,
        entry: Labels | None = None,
        against_entry: Labels | None = None,
        sum: str | None = None,
        mean: str | None = None,
        share: str | None = None,
        ratio: str | tuple[str, str] | None = None,
    ) -> Result:
        """Who is behind the difference between a span and what is usual for it, another span, or other rows."""
        if during is None and against_entry is None:
            raise invalid('There is nothing to compare. Give a span such as "2024-03-02", or `against_entry=`.')
        asked = subject(entry, sum, mean, share, ratio)
        own = ".." if during is None else span(during)
        other = None if against is None else span(against)
        with watching("Comparing", self._progress) as watch:
            return Result(self._log.why(watch, asked, own, other, terms(against_entry)), self._kind)

    def totals(
        self,
        by: Names,
        *,
        entry: Labels | None = None,
        start: Time | None = None,
        end: Time | None = None,
        sum: str | None = None,
        mean: str | None = None,
        share: str | None = None,
        ratio: str | tuple[str, str] | None = None,
    ) -> Result:
        """The measure for each label of one column, or each pair of labels of two."""
        asked = subject(entry, sum, mean, share, ratio)
        with watching("Summing", self._progress) as watch:
            return Result(self._log.totals(watch, asked, texts(by), (optional(start), optional(end))), self._kind)

    def forecast(
        self,
        horizon: Length,
        *,
        step: Length | None = None,
        by: str | None = None,
        top: int | None = None,
        level: float = 0.9,
        entry: Labels | None = None,
        sum: str | None = None,
    ) -> Result:
        """What to expect after the end of the log, with ranges that are to hold with the chance `level`.

        With `by`, each label of that column has a forecast too, or the `top` busiest.
        """
        with watching("Forecasting", self._progress) as watch:
            answer = self._log.forecast(watch, subject(entry, sum), text(horizon), optional(step), by, top, level)
        return Result(answer, self._kind)

    def check(
        self,
        newer: "Sources | None" = None,
        *,
        last: Length | None = None,
        until: Time | None = None,
        direction: Literal["up", "down"] | None = None,
        at_least: float = 0,
        mute: Labels | None = None,
        level: float = 0.9,
        sum: str | None = None,
        mean: str | None = None,
        share: str | None = None,
        ratio: str | tuple[str, str] | None = None,
    ) -> Result:
        """Whether `newer` rows, or the `last` stretch of this log, are as their past led one to expect.

        Alerts can be kept to one `direction` and to `at_least` so many events. Rows with a label in `mute` are left
        out. With `until`, a silence up to then counts too.
        """
        if bool(_listed(newer)) == (last is not None):
            raise invalid('Give either newer rows, or `last=` with a length such as "1d".')
        if not at_least >= 0:
            raise invalid(f"`at_least=` cannot be {at_least}. Give 0 or more.")
        asked = subject(None, sum, mean, share, ratio)
        with watching("Checking", self._progress) as watch:
            answer = self._log.check(
                watch, asked, _inputs(newer), optional(last), optional(until), direction, at_least, terms(mute), level
            )
        return Result(answer, self._kind)

    def fit(
        self,
        *,
        model: ModelName = "extended",
        rank: int | Literal["auto"] | None = None,
        seed: int = 0,
        epochs: int | None = None,
        holdout: float | None = None,
        window: Length | None = None,
        max_parents: int | None = None,
        protocol: str | None = None,
        restarts: int = 1,
        threads: int | None = None,
        progress: Progress = None,
    ) -> "Model":
        """Fits a model and clusters each mode, as `eventlens fit` does. Ctrl+C cancels it."""
        if isinstance(rank, str) and rank != "auto":
            raise invalid(f'`rank=` cannot be "{rank}". Give a whole number, or "auto".')
        training = Training(seed, epochs, optional(holdout), optional(window), max_parents, protocol)
        given = None if isinstance(rank, str) else rank
        with watching("Training", self._progress if progress is None else progress, threads) as watch:
            fitted = self._log.fit(watch, training, model, given, rank == "auto", restarts)
        return Model(fitted, self._kind, self._progress)

    def compare(
        self,
        *,
        models: Sequence[ModelName] = (),
        ranks: Sequence[int] = (),
        seed: int = 0,
        epochs: int | None = None,
        holdout: float | None = None,
        window: Length | None = None,
        max_parents: int | None = None,
        protocol: str | None = None,
        threads: int | None = None,
    ) -> Result:
        """Scores some models, or all, at each of some ranks on one split."""
        training = Training(seed, epochs, optional(holdout), optional(window), max_parents, protocol)
        with watching("Comparing", self._progress, threads) as watch:
            return Result(self._log.compare(watch, training, texts(models), list(ranks)), self._kind)


class Model(Log):
    """A log with its fitted model and clusters, as `Log.fit` and `open` give it. It answers all that a log does."""

    def __init__(self, model: _core.Model, kind: Kind | None, progress: Progress) -> None:
        super().__init__(model.log(), kind, progress)
        self._model = model

    @property
    def modes(self) -> list[str]:
        """The columns of labels that it has maps of."""
        return self._model.modes()

    def summary(self) -> dict[str, Any]:
        """Its scores, follow-ups and clusters, as `eventlens fit --json` prints them."""
        with watching("Summing up", self._progress) as watch:
            summary: dict[str, Any] = json.loads(self._model.json(watch))
        return summary

    def __repr__(self) -> str:
        return self._model.text(Watch()).rstrip()

    def factors(self, mode: str, *, kind: Kind | None = None) -> Frame:
        """A row for each label of a mode, with its events, its cluster and its factor."""
        return _tables.frame(self._model.factors(Watch(), mode), kind or self._kind)

    def map(self, mode: str) -> Figure:
        """The map of a mode, on which labels that behave alike lie close."""
        with watching("Drawing", self._progress) as watch:
            return Figure(self._model.map(watch, mode))

    def neighbours(self, mode: str, label: object, most: int = 5) -> list[str]:
        """The labels that lie nearest to one."""
        return self._model.neighbours(Watch(), mode, text(label), most)

    def with_clusters(self, mode: str, count: int | None = None, *, names: Mapping[int, str] | None = None) -> "Model":
        """The same model with so many clusters in a mode, or with `names` for some. They are numbered from 1."""
        model = self._model.with_clusters(Watch(), mode, count, list((names or {}).items()))
        return Model(model, self._kind, self._progress)

    def explain(self, *, entry: Labels | None = None) -> Result:
        """What tends to follow what, what was unusual, and whether the model fits."""
        with watching("Explaining", self._progress) as watch:
            return Result(self._model.explain(watch, subject(entry)), self._kind)

    def timeline(
        self, *, entry: Labels | None = None, start: Time | None = None, end: Time | None = None, points: int = 500
    ) -> Result:
        """The model's rate and the observed one, over so many equal spans."""
        period = (optional(start), optional(end))
        with watching("Summing", self._progress) as watch:
            return Result(self._model.timeline(watch, subject(entry), period, points), self._kind)

    def events(
        self,
        *,
        entry: Labels | None = None,
        start: Time | None = None,
        end: Time | None = None,
        kind: Kind | None = None,
    ) -> Frame:
        """A row for each event, with its chance of being a follow-up, its likeliest parent and its surprise.

        Where the log was read from a table, `line` is the number of the event's row, from 1.
        """
        with watching("Explaining", self._progress) as watch:
            table = self._model.events(watch, subject(entry), (optional(start), optional(end)))
        return _tables.frame(table, kind or self._kind)

    def rates(self, queries: Source, *, history: "Sources | None" = None, kind: Kind | None = None) -> Frame:
        """The rate at each row of a table with a column `time` and any of the modes. A blank label is summed over.

        `history` has events after the model's own, to answer later queries from.
        """
        with watching("Answering", self._progress) as watch:
            table, notes = self._model.rates(watch, _input(queries), _inputs(history))
        _warn(notes)
        return _tables.frame(table, kind or self._kind)

    def update(self, newer: Sources, *, until: Time | None = None) -> "Update":
        """Takes in the `newer` rows that this model does not hold, and refits from it. This model stays as it is."""
        if not _listed(newer):
            raise invalid("There is nothing to take in. Give a table or a path.")
        with watching("Updating", self._progress) as watch:
            model, counts, notes = self._model.update(watch, _inputs(newer), optional(until))
        _warn(notes)
        return Update(Model(model, self._kind, self._progress), *counts)

    def save(self, path: File, *, force: bool = False) -> None:
        """Saves it as a project. Without `force`, it replaces only a project that has not changed in the meantime."""
        self._model.save(Watch(), os.path.expanduser(path), force)

    def export(self, folder: File, *, force: bool = False) -> None:
        """Writes its tables, its figures and `report.html` into a folder."""
        with watching("Exporting", self._progress) as watch:
            self._model.export(watch, os.path.expanduser(folder), force)


class Update(NamedTuple):
    """A model with newer rows taken in."""

    model: Model
    new_events: int
    already_held: int
    revised_totals: int
