"""What goes wrong, and the checks of arguments that several files share."""

import importlib
import operator
from pathlib import Path
from typing import Any


class DatasetError(Exception):
    """A dataset is missing, unfinished, damaged or too new. The message names the file."""


class ProgramError(Exception):
    """The program failed or was stopped. The message is its own, and `status` its exit status."""

    def __init__(self, message: str, status: int = 1) -> None:
        super().__init__(message)
        self.status = status


class UsageError(ProgramError, ValueError):
    """The program refused the options."""


def damaged(path: Path, what: object) -> DatasetError:
    return DatasetError(
        f"{path} is damaged: {what}; copy it again, or run tokenmill verify on the dataset"
    )


def imported(module: str, purpose: str, package: str | None = None) -> Any:
    """An optional dependency."""
    try:
        return importlib.import_module(module)
    except ModuleNotFoundError as error:
        if error.name not in (module, module.partition(".")[0]):
            raise
        package = package or module
        raise ImportError(f"{purpose} needs {package}; run: pip install {package}") from None


def at_least(least: int, name: str, value: int) -> int:
    """The value as a Python int, which cannot overflow as NumPy's do."""
    try:
        number = operator.index(value)
    except TypeError:
        raise TypeError(f"{name} must be a whole number, not {value!r}") from None
    if number < least:
        raise ValueError(f"{name} must be at least {least}, not {number}")
    return number
