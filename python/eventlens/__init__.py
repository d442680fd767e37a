"""Explore event logs: what changed, who is behind it, what belongs together and what comes next.

>>> import eventlens
>>> log = eventlens.read(eventlens.flights())
>>> log.changes().table()
>>> log.fit().map("destination")
"""

from . import _core
from ._errors import ArgumentError, DataError, Error, FileError, ModelError, SkippedRowsWarning
from ._log import Log, Model, Update, open, read
from ._results import Figure, Result
from ._tables import flights

__version__: str = _core.VERSION

__all__ = [
    "ArgumentError",
    "DataError",
    "Error",
    "Figure",
    "FileError",
    "Log",
    "Model",
    "ModelError",
    "Result",
    "SkippedRowsWarning",
    "Update",
    "flights",
    "open",
    "read",
]
