"""What can go wrong."""

import re


class Error(Exception):
    """A failure. Its message gives the cause and the remedy."""

    kind: str = "internal"
    """Why it failed, such as `no_times` or `not_found`."""


class ArgumentError(Error, ValueError):
    """An argument cannot be used, or names a column or a label that is not there."""


class DataError(Error, ValueError):
    """The table or the file cannot be read as a log, or has too few events."""


class FileError(Error, OSError):
    """A file cannot be read or written, or must not be replaced."""


class ModelError(Error):
    """The model cannot give the answer."""


class SkippedRowsWarning(UserWarning):
    """Some rows or files gave no events."""


_CLASSES: dict[type[Error], str] = {
    ArgumentError: "invalid_setting not_found",
    DataError: "ambiguous damaged encoding limit_exceeded no_modes no_times too_few_events unsupported",
    FileError: "cannot_read cannot_write would_replace",
    ModelError: "model",
}


def of_kind(name: str, message: str) -> Error:
    """The exception for a kind of error, as Rust names it."""
    kind = re.sub(r"(?<=.)(?=[A-Z])", "_", name).lower()
    error = next((of for of, kinds in _CLASSES.items() if kind in kinds.split()), Error)(message)
    error.kind = kind
    return error


def invalid(message: str) -> Error:
    return of_kind("InvalidSetting", message)
