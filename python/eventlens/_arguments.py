"""Python's values as the text that the library reads."""

import os
from collections.abc import Iterable, Mapping, Sequence
from datetime import date, timedelta
from typing import NamedTuple, TypeAlias

from ._errors import invalid

File: TypeAlias = str | os.PathLike[str]
Names: TypeAlias = str | Sequence[str]
Time: TypeAlias = str | date | float
"""A date or a time on the log's clock, or a number where the log has no dates."""
Span: TypeAlias = Time | tuple[Time | None, Time | None]
"""`"FROM..TO"`, a pair, or one date. A date as the end includes its day."""
Length: TypeAlias = str | timedelta | float
"""Such as `"12h"`, `"7d"` or `"3mo"`. A number is in seconds, or in the log's own unit."""
Labels: TypeAlias = Mapping[str, object] | Names
"""`{"origin": "Newark"}`, with a list for any of several labels, or terms such as `"origin=Newark"`."""


class Subject(NamedTuple):
    """Which rows a question is about, and what it measures."""

    terms: list[str]
    sum: str | None
    mean: str | None
    share: str | None
    ratio: tuple[str, str] | None


class Training(NamedTuple):
    seed: int
    epochs: int | None
    holdout: str | None
    window: str | None
    max_parents: int | None
    protocol: str | None


def text(value: object) -> str:
    """A value as a cell that holds it is read."""
    if isinstance(value, timedelta):
        return f"{value.total_seconds()}s"
    if isinstance(value, bool):
        return str(value).lower()
    if isinstance(value, float):
        return str(value).removesuffix(".0")
    return os.fspath(value) if isinstance(value, os.PathLike) else str(value)


def optional(value: object) -> str | None:
    return None if value is None else text(value)


def texts(values: object) -> list[str]:
    """Of none, one or several values."""
    if isinstance(values, Iterable) and not isinstance(values, str):
        return [text(value) for value in values]
    return [] if values is None else [text(values)]


def span(written: Span) -> str:
    if isinstance(written, tuple | list):
        return "..".join(optional(end) or "" for end in written)
    return text(written)


def terms(labels: Labels | None) -> list[str]:
    if not isinstance(labels, Mapping):
        return texts(labels)
    for column, chosen in labels.items():
        if not texts(chosen):
            raise invalid(f'No label is given for "{column}". Give one or more, or leave the column out.')
    return [f"{column}={label}" for column, chosen in labels.items() for label in texts(chosen)]


def subject(
    entry: Labels | None,
    sum: str | None = None,
    mean: str | None = None,
    share: str | None = None,
    ratio: str | tuple[str, str] | None = None,
) -> Subject:
    if [sum, mean, share, ratio].count(None) < 3:
        raise invalid("A question has one measure. Give only one of `sum=`, `mean=`, `share=` and `ratio=`.")
    parts = ratio.split("/", 1) if isinstance(ratio, str) else texts(ratio)
    if ratio is not None and len(parts) != 2:
        raise invalid('A ratio has two columns. Write it like `ratio="errors/requests"`.')
    return Subject(terms(entry), sum, mean, share, (parts[0], parts[1]) if parts else None)
