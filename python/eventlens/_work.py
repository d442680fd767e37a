"""How long work shows its progress."""

import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import NamedTuple, TypeAlias

from ._errors import invalid

Progress: TypeAlias = bool | Callable[[float], object] | None
"""A bar or none, or a function of the share that is done. `None` is a bar in a terminal or a notebook."""

_QUIET_SECONDS = 0.5
_BAR_WIDTH = 30
_MOST_THREADS = 1024


class Watch(NamedTuple):
    show: Callable[[float], object] = lambda _: None
    threads: int = 0


class _Bar:
    """A line on standard error, which quick work never shows."""

    def __init__(self, caption: str) -> None:
        self._caption = caption
        self._started = time.monotonic()
        self._line = ""

    def __call__(self, share: float) -> None:
        line = f"{self._caption} {'█' * int(share * _BAR_WIDTH):░<{_BAR_WIDTH}} {share:4.0%}"
        if line != self._line and time.monotonic() - self._started > _QUIET_SECONDS:
            self._line = line
            print(f"\r{line}", end="", file=sys.stderr, flush=True)

    def clear(self) -> None:
        if self._line:
            print(f"\r{' ' * len(self._line)}\r", end="", file=sys.stderr, flush=True)


@contextmanager
def watching(caption: str, progress: Progress, threads: int | None = None) -> Iterator[Watch]:
    if threads is not None and not 1 <= threads <= _MOST_THREADS:
        raise invalid(f"`threads=` cannot be {threads}. Give 1 to {_MOST_THREADS}.")
    if progress is None:
        progress = "ipykernel" in sys.modules or (sys.stderr is not None and sys.stderr.isatty())
    if callable(progress):
        yield Watch(progress, threads or 0)
        progress(1.0)
    elif progress:
        bar = _Bar(caption)
        try:
            yield Watch(bar, threads or 0)
        finally:
            bar.clear()
    else:
        yield Watch(threads=threads or 0)
