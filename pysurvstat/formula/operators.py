"""R's operators, in which a missing operand gives a missing result."""

import operator
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from pysurvstat.core.columns import Dates, Durations, Factor, label, logical, to_column, to_factor
from pysurvstat.formula.values import as_list, column, elementwise, is_column, numeric, whole

_COMPARISONS = {
    "==": operator.eq,
    "!=": operator.ne,
    "<": operator.lt,
    "<=": operator.le,
    ">": operator.gt,
    ">=": operator.ge,
}


def has_labels(value: Any) -> bool:
    return isinstance(value, str) or (isinstance(value, Factor) and value.kind != "logical")


def _truth(truth: Any, missing: Any) -> Any:
    return logical(truth, missing) if np.ndim(truth) else np.nan if missing else bool(truth)


def _days(value: Any) -> Any:
    dates = to_column([pd.Timestamp(value)], "") if isinstance(value, str) else value
    return dates.days if isinstance(dates, Dates) else numeric(value)


def _compare(symbol: str, left: Any, right: Any) -> Any:
    if isinstance(left, list) or isinstance(right, list):
        raise ValueError("a list cannot be compared; for a set use %in%")
    if Dates in (type(left), type(right)):
        a, b = _days(left), _days(right)
    elif symbol in ("==", "!=") and (has_labels(left) or has_labels(right)):
        numbering: dict[str, int] = {}
        a, b = (_label_numbers(side, numbering) for side in (left, right))
    elif ordered := [v for v in (left, right) if isinstance(v, Factor) and v.ordered]:
        numbering = {text: k for k, text in enumerate(ordered[0].labels)}
        a, b = (_label_numbers(side, numbering) for side in (left, right))
    else:
        a, b = numeric(left), numeric(right)
    return _truth(_COMPARISONS[symbol](a, b), np.isnan(a) | np.isnan(b))


def _label_numbers(value: Any, numbering: dict[str, int]) -> Any:
    """Numbers that are equal where labels are; new labels extend `numbering`."""
    if not is_column(value):
        absent = value != value
        return np.float64(np.nan if absent else numbering.setdefault(label(value), len(numbering)))
    factor = to_factor(value)
    return factor.lookup([numbering.setdefault(text, len(numbering)) for text in factor.labels])


def _is_in(left: Any, right: Any) -> Factor:
    """As in R, a missing value is in no set unless NA is listed."""
    factor, wanted = to_factor(column(left)), {label(value) for value in as_list(right)}
    return logical(factor.lookup([text in wanted for text in factor.labels], "nan" in wanted))


def _combine(decisive: bool, left: Any, right: Any) -> Any:
    """Three-valued logic: one True decides "or", and one False decides "and"."""
    a, b = numeric(left), numeric(right)
    decided = (np.abs(a) > 0) | (np.abs(b) > 0) if decisive else (a == 0) | (b == 0)
    return _truth(decided == decisive, (np.isnan(a) | np.isnan(b)) & ~decided)


def _negate(value: Any) -> Any:
    numbers = numeric(value)
    return _truth(numbers == 0, np.isnan(numbers))


def _subtract(left: Any, right: Any) -> Any:
    if type(left) is Dates and (type(right) is Dates or isinstance(right, str)):
        return Durations(left.days - _days(right))
    return elementwise(np.subtract)(left, right)


def sequence(first: Any, last: Any, by: Any = 1.0) -> list[float]:
    steps = whole(np.floor(abs((last - first) / by) + 1e-10), "the length", 0, 100_000)
    return [first + np.sign(last - first).item() * abs(by) * k for k in range(steps + 1)]


OPERATORS: dict[str, Callable[..., Any]] = {
    "+": elementwise(np.add),
    "-": _subtract,
    "*": elementwise(np.multiply),
    "/": elementwise(np.divide),
    "^": elementwise(np.power),
    "%%": elementwise(np.mod),
    "%/%": elementwise(np.floor_divide),
    ":": sequence,
    "%in%": _is_in,
    "&": partial(_combine, False),
    "|": partial(_combine, True),
    "!": _negate,
    **{symbol: partial(_compare, symbol) for symbol in _COMPARISONS},
}
