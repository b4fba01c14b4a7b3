"""What an expression can evaluate to.

A value is a column (numbers, a factor or dates), a `Basis` of several numeric columns, a
constant (a number, a string, True, False or None), a list of constants, or a `Contrast`.
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from pysurvstat.core.columns import Column, Dates, Factor, to_numbers
from pysurvstat.core.types import Floats


@dataclass(frozen=True, eq=False)
class Basis:
    """Several numeric columns that act as one variable, or that are `separate` terms."""

    values: Floats
    labels: tuple[str, ...]
    separate: bool = False

    @classmethod
    def numbered(cls, values: Floats) -> "Basis":
        return cls(values, tuple(str(j + 1) for j in range(values.shape[1])))

    def __len__(self) -> int:
        return len(self.values)

    def __getitem__(self, rows: Any) -> "Basis":
        return Basis(self.values[rows], self.labels, self.separate)


class Contrast(NamedTuple):
    """How a factor is coded. `base` is a level's label, or its position from 0."""

    kind: str = "treatment"
    base: str | int | None = None


class NotNumeric(Exception):
    """A function met this value where it needed numbers; the evaluator knows its name."""


def is_column(value: Any) -> bool:
    return isinstance(value, np.ndarray | Factor | Dates)


def numeric(value: Any) -> Any:
    """A column or a constant as numbers."""
    if isinstance(value, np.ndarray):
        return value
    if is_column(value):
        try:
            return to_numbers(value, "")
        except ValueError:
            raise NotNumeric(value) from None
    if not isinstance(value, float | int | list):
        raise ValueError(f"numbers are needed, not {type(value).__name__}")
    return np.array(value, dtype=float)


def column(value: Any) -> Column:
    if not is_column(value):
        raise ValueError("a column is needed")
    return value


def observed(value: Any) -> Floats:
    """The finite numbers of a column, from which centres and knots are learned."""
    numbers = np.atleast_1d(numeric(value))
    numbers = numbers[np.isfinite(numbers)]
    if not len(numbers):
        raise ValueError("there are no finite values")
    return numbers


def as_list(value: Any) -> list[Any]:
    if is_column(value):
        raise ValueError("constants such as c(1, 2) are needed, not a column")
    return value if isinstance(value, list) else [value]


def whole(value: Any, name: str, low: int, high: int) -> int:
    if not isinstance(value, float | int) or value % 1 or not low <= value <= high:
        raise ValueError(f"{name} must be a whole number from {low} to {high:,}")
    return int(value)


def elementwise(function: Callable[..., Any]) -> Callable[..., Any]:
    """Apply to columns and constants alike. Constants alone give a constant."""

    def apply(*values: Any) -> Any:
        rowwise = any(map(is_column, values))
        if rowwise and any(isinstance(value, list) for value in values):
            raise ValueError("a column cannot be combined with a list; for a set use %in%")
        result = np.asarray(function(*map(numeric, values)), dtype=float)
        return result if rowwise else result.tolist()

    return apply


def stateful(function: Callable[..., Any]) -> Callable[..., Any]:
    """Mark a function whose first argument is a dict that it fills in training and then reads."""
    function.stateful = True  # type: ignore[attr-defined]
    return function
