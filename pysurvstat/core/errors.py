"""The package's errors and warnings."""

import difflib
import os
import sys
import warnings
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from types import FrameType

_PACKAGE = os.path.dirname(os.path.dirname(__file__)) + os.sep
_COLLECTOR: ContextVar[list[tuple[type, str]] | None] = ContextVar("warnings", default=None)


class SurvivalError(Exception):
    """Base of every error that pysurvstat raises."""


class DataError(SurvivalError, ValueError):
    """The data hold an impossible or ambiguous value."""


class FormulaError(SurvivalError, ValueError):
    """A formula cannot be read, or names something that does not exist."""


class OptionError(SurvivalError, ValueError, TypeError):
    """An option is unknown, out of range or at odds with another."""


class FileError(SurvivalError, ValueError):
    """A model file is damaged, foreign or too new."""


class LimitError(SurvivalError, ValueError):
    """The input is past a documented limit."""


class NotAvailableError(SurvivalError, NotImplementedError):
    """This model or result does not offer what was asked for."""


class SurvivalWarning(UserWarning):
    """Base of every warning that pysurvstat gives."""


class ConvergenceWarning(SurvivalWarning):
    """A fit did not reach a finite maximum."""


class MetricWarning(SurvivalWarning):
    """A metric is undefined on these data, and is NaN."""


def warn(message: str, category: type[SurvivalWarning] = SurvivalWarning) -> None:
    """Warn at the user's line, however deep in the package the cause is found."""
    if (collector := _COLLECTOR.get()) is not None:
        return collector.append((category, message))
    frame: FrameType | None = sys._getframe()
    level = 1
    while frame is not None and frame.f_code.co_filename.startswith(_PACKAGE):
        frame, level = frame.f_back, level + 1
    warnings.warn(message, category, stacklevel=level)


@contextmanager
def collected_warnings() -> Iterator[list[tuple[type, str]]]:
    """Keep the package's warnings in a list. Unlike the standard library's, this is per thread."""
    found: list[tuple[type, str]] = []
    token = _COLLECTOR.set(found)
    try:
        yield found
    finally:
        _COLLECTOR.reset(token)


def suggest(name: object, known: Iterable[str]) -> str:
    """A sentence offering the nearest known name, or nothing."""
    folded = {option.casefold(): option for option in known}
    close = difflib.get_close_matches(str(name).casefold(), folded, n=1)
    return f" Did you mean {folded[close[0]]!r}?" if close else ""


def listing(values: Iterable[object], most: int = 5) -> str:
    """The first few values, for a message."""
    items = list(values)
    shown = ", ".join(repr(v) if isinstance(v, str) else str(v) for v in items[:most])
    return shown + (f" and {len(items) - most:,} more" if len(items) > most else "")
