"""Answers and figures, which draw themselves in a notebook."""

import html
import json
from functools import cached_property
from pathlib import Path
from typing import Any

from . import _core, _tables
from ._arguments import File
from ._errors import invalid
from ._tables import Frame, Kind
from ._work import Watch


class Figure:
    """A plot."""

    def __init__(self, figure: _core.Figure) -> None:
        self._figure = figure

    def svg(self) -> str:
        """A whole `<svg>` element."""
        return self._figure.svg(Watch())

    def png(self) -> bytes:
        """The bytes of a PNG file."""
        return self._figure.png(Watch())

    def save(self, path: File) -> None:
        """Writes it as SVG or PNG, as the name says."""
        suffix = Path(path).suffix.lower()
        if suffix not in (".svg", ".png"):
            raise invalid(f"{path} is no name for a figure. End it in .svg or .png.")
        Path(path).write_bytes(self.png() if suffix == ".png" else self.svg().encode())

    def _repr_svg_(self) -> str:
        return self.svg()


class Result:
    """The answer to a question: its sentences, its tables and its figure."""

    def __init__(self, answer: _core.Answer, kind: Kind | None) -> None:
        self._answer = answer
        self._kind = kind

    @cached_property
    def _tables(self) -> dict[str, _core.Table]:
        return dict(self._answer.tables())

    @property
    def table_names(self) -> list[str]:
        """The names of its tables, the main one first."""
        return list(self._tables)

    def table(self, name: str | None = None, *, kind: Kind | None = None) -> Frame:
        """Its main table, or one of `table_names`, of the kind that the log was read from."""
        table = self._tables.get(name or self.table_names[0])
        if table is None:
            raise invalid(f'There is no table "{name}". Choose one of: {", ".join(self.table_names)}.')
        return _tables.frame(table, kind or self._kind)

    def figure(self) -> Figure | None:
        """Its figure. Only `explain` has none, where it finds no follow-ups."""
        figure = self._answer.figure(Watch())
        return None if figure is None else Figure(figure)

    def to_dict(self) -> dict[str, Any]:
        """All of it, with the keys of the command line's JSON."""
        found: dict[str, Any] = json.loads(self._answer.json())
        return found

    def __getitem__(self, key: str) -> Any:
        """One key of `to_dict`, such as `"summary"`."""
        return self.to_dict()[key]

    def __repr__(self) -> str:
        return (self._answer.text() or str(self.table())).rstrip()

    def _repr_html_(self) -> str:
        figure = self.figure()
        picture = f'<div style="overflow-x: auto">{figure.svg()}</div>' if figure else ""
        return f'{picture}<pre style="white-space: pre-wrap">{html.escape(repr(self))}</pre>'
