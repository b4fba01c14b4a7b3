"""Checks on options and on rows of data."""

import math
from collections.abc import Collection, Iterable
from numbers import Integral, Real
from typing import Any

import numpy as np
import pandas as pd

from pysurvstat.core.errors import DataError, OptionError, listing, suggest
from pysurvstat.core.types import Bools, Floats


def choice(name: str, value: object, allowed: Collection[str]) -> None:
    """Require one of a few words."""
    if not isinstance(value, str) or value not in allowed:
        raise OptionError(
            f"{name} must be one of {listing(allowed, 12)}, not {value!r}.{suggest(value, allowed)}"
        )


def number(
    name: str, value: Any, low: float = 0, high: float = math.inf, *, strict: bool = False
) -> None:
    """Require a finite number from `low` to `high`, or strictly between them."""
    real = isinstance(value, float | Real) and not isinstance(value, bool)
    inside = real and (low < value < high if strict else low <= value <= high)
    if not inside or math.isinf(value):
        bounds = f"above {low}" if strict else f"of at least {low}"
        if high < math.inf:
            bounds += f" and below {high}" if strict else f" and at most {high}"
        raise OptionError(f"{name} must be a number {bounds}, not {value!r}.")


def count(name: str, value: Any, low: int = 1) -> None:
    """Require a whole number of at least `low`."""
    if not isinstance(value, Integral) or isinstance(value, bool) or int(value) < low:
        raise OptionError(f"{name} must be a whole number of at least {low}, not {value!r}.")


def flag(name: str, value: object, *, optional: bool = False) -> None:
    """Require True or False, since any text would count as true."""
    if not isinstance(value, bool | np.bool_) and not (optional and value is None):
        raise OptionError(f"{name} must be True or False, not {value!r}.")


def texts(given: str | Iterable[Any]) -> list[str]:
    """An option that takes one text or several."""
    return [given] if isinstance(given, str) else [*map(str, given)]


def refuse_rows(
    bad: Bools | np.bool_,
    index: pd.Index | None,
    problem: str,
    remedy: str = "",
    values: Any = None,
) -> None:
    """Raise if any row is `bad`, naming the first such rows and their values."""
    if not np.count_nonzero(bad):
        return
    rows = np.flatnonzero(bad)
    labels = rows if index is None else index[rows]
    message = f"{problem} in row{'s' if len(rows) > 1 else ''} {listing(labels)}"
    if values is not None:
        message += f" (found {listing(np.asarray(values)[rows[:5]].tolist())})"
    raise DataError(f"{message}. {remedy}".rstrip())


def rows_with(flags: Bools) -> Bools:
    """Which rows have a flag in any column. Usually none has, which is far quicker to see."""
    if flags.ndim == 1:
        return flags
    return np.asarray(flags.any(axis=1)) if np.count_nonzero(flags) else np.zeros(len(flags), bool)


def finite(name: str, values: Floats, index: pd.Index | None) -> None:
    """Refuse infinite values; missing ones pass."""
    remedy = "Correct these values or set them to missing."
    refuse_rows(rows_with(np.isinf(values)), index, f"{name} is infinite", remedy)


def case_weights(weights: Floats, index: pd.Index | None, *, allow_zero: bool) -> None:
    """Refuse weights that no model can use."""
    finite("weights", weights, index)
    refuse_rows(weights < 0, index, "weights are negative", values=weights)
    if not allow_zero:
        refuse_rows(weights == 0, index, "weights are zero", "Leave these rows out with subset=.")


def shared_index(inputs: dict[str, Any]) -> pd.Index | None:
    """The one index of inputs that are passed separately; None if none has an index.

    Rows are matched by position, so lengths or indexes that disagree are refused.
    """
    index, owner, first, size = None, "", "", -1
    for name, value in inputs.items():
        if value is None:
            continue
        if size < 0:
            first, size = name, len(value)
        elif len(value) != size:
            raise DataError(f"{first} has {size:,} rows but {name} has {len(value):,}.")
        own = getattr(value, "index", None)
        if not isinstance(own, pd.Index) or not getattr(value, "labelled", True):
            continue
        if index is None:
            index, owner = own, name
        elif not index.equals(own):
            raise DataError(
                f"The indexes of {owner} and {name} disagree, so their rows may not be the same "
                "subjects. Align them (.loc or .reindex), or pass .to_numpy() to match by position."
            )
    return index
