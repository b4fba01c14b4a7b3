"""Whatever a user brings becomes one of three kinds of column: numbers, a factor or dates."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import compress, count, repeat
from typing import Any, Literal, TypeAlias

import numpy as np
import pandas as pd

from pysurvstat.core.errors import DataError, listing
from pysurvstat.core.sorting import search
from pysurvstat.core.types import Bools, Floats, Ints

_DAY = pd.Timedelta(days=1)
_NUMBER_KINDS = {"floating", "integer", "mixed-integer-float", "decimal", "empty"}


def label(level: object) -> str:
    """The text by which a level is shown and matched, so that 2, 2.0 and "2" are one level."""
    if isinstance(level, tuple):
        return ", ".join(map(label, level))
    return f"{level:.15g}" if isinstance(level, float) else str(level)


def _labels(levels: Sequence[Any]) -> list[str]:
    """Each level's `label`, with no Python call apiece for the many levels of an identifier."""
    kinds = set(map(type, levels))
    if kinds == {tuple} and len(set(map(len, levels))) == 1 and levels[0]:
        return [*map(", ".join, zip(*map(_labels, zip(*levels))))]
    return [*map(str if kinds <= {int, str} else label, levels)]


@dataclass(frozen=True, eq=False)
class Factor:
    """A categorical column: `codes` index `levels`, and -1 is missing.

    `kind` says where it came from. Plain "text" is checked for slips before it is used as a
    factor, and loses levels that no row has; a "declared" factor is taken at its word.
    """

    codes: Ints
    levels: tuple[Any, ...]
    kind: Literal["text", "declared", "logical"] = "declared"
    ordered: bool = False
    contrasts: Any = None

    def __len__(self) -> int:
        return len(self.codes)

    def __getitem__(self, rows: Any) -> "Factor":
        return replace(self, codes=self.codes[rows])

    @property
    def labels(self) -> list[str]:
        return _labels(self.levels)

    def lookup(self, per_level: Any, missing: Any = np.nan) -> Any:
        """Each row's entry in `per_level`."""
        return np.concatenate([per_level, [missing]])[self.codes]

    def counts(self) -> Ints:
        known = self.codes if self.codes.min(initial=0) >= 0 else self.codes[self.codes >= 0]
        return np.bincount(known, minlength=len(self.levels))

    def with_levels(self, levels: Sequence[Any], *, keep_others: bool = False) -> "Factor":
        """Recode by label. Other levels become missing, or are kept after `levels`."""
        levels, own = tuple(levels), self.labels
        position = dict(zip(_labels(levels), count()))
        if keep_others:
            others = [v for v, text in zip(self.levels, own) if text not in position]
            position.update(zip(_labels(others), count(len(levels))))
            levels += tuple(others)
        codes = np.fromiter(map(position.get, own, repeat(-1)), np.intp, len(own))
        return replace(self, codes=self.lookup(codes, -1), levels=levels)

    def without_unused(self) -> "Factor":
        seen = np.zeros(len(self.levels) + 1, dtype=bool)
        seen[self.codes] = True
        used = seen[:-1]
        if np.count_nonzero(used) == len(used):
            return self
        levels = tuple(compress(self.levels, used.tolist()))
        return replace(self, codes=self.lookup(np.cumsum(used) - 1, -1), levels=levels)


@dataclass(frozen=True, eq=False)
class Dates:
    """Dates as days since 1970. They can be subtracted and compared, but are not numbers."""

    days: Floats

    def __len__(self) -> int:
        return len(self.days)

    def __getitem__(self, rows: Any) -> "Dates":
        return Dates(self.days[rows])


@dataclass(frozen=True, eq=False)
class Durations(Dates):
    """Timedeltas in days. They count as numbers, and let a summary name the unit."""

    def __getitem__(self, rows: Any) -> "Durations":
        return Durations(self.days[rows])


Column: TypeAlias = Floats | Factor | Dates


def logical(truth: Any, missing: Any = False) -> Factor:
    """A True/False column that can be missing."""
    return Factor(np.where(missing, -1, truth).astype(np.intp), (False, True), "logical")


def to_column(values: Any, name: str) -> Column:
    """Read one column of any dtype. The result may share memory with `values`: never write."""
    if isinstance(values, Factor | Dates):
        return values
    if not isinstance(values, np.ndarray | pd.Series):
        values = _to_series(values, name)
    if values.ndim != 1:
        if values.shape[1:] != (1,):
            raise DataError(f"{name} must be one column, but has shape {values.shape}.")
        values = values[:, 0]
    raw = values.values if isinstance(values, pd.Series) else values
    if isinstance(raw, np.ndarray) and raw.dtype.kind in "fiub" and not hasattr(raw, "mask"):
        return logical(raw) if raw.dtype.kind == "b" and len(raw) else np.asarray(raw, np.float64)
    return _from_series(pd.Series(values, copy=False), name)


def constant(value: Any, n: int) -> Column:
    """A column with one value in all its rows."""
    return to_column([value], repr(value))[np.zeros(n, dtype=np.intp)]


def _to_series(values: Any, name: str) -> Any:
    if isinstance(values, pd.DataFrame):
        return values.squeeze(axis=1)
    if not pd.api.types.is_list_like(values) or isinstance(values, set | dict):
        raise DataError(f"{name} must be a column of values, not {type(values).__name__}.")
    if type(values).__module__.startswith(("polars", "pyarrow")):
        return values.to_pandas()
    return pd.Series(values)


def _from_series(series: pd.Series, name: str) -> Column:
    if isinstance(series.dtype, pd.CategoricalDtype):
        levels = _natives(series.cat.categories)
        return Factor(series.cat.codes.to_numpy(np.intp), levels, ordered=bool(series.cat.ordered))
    kind = pd.api.types.infer_dtype(series, skipna=True)
    if kind in _NUMBER_KINDS or series.isna().all():
        return pd.to_numeric(series).to_numpy(np.float64, na_value=np.nan)
    if kind == "boolean":
        return logical(series.to_numpy(bool, na_value=False), series.isna().to_numpy())
    if kind.startswith("timedelta"):
        return Durations(_days(pd.to_timedelta(series)))
    if kind.startswith("date"):
        return Dates(_days(pd.to_datetime(series, utc=True) - pd.Timestamp(0, tz="UTC")))
    if kind == "complex":
        raise DataError(f"{name} holds complex numbers.")
    try:
        codes, distinct = pd.factorize(series)
    except (TypeError, NotImplementedError):
        raise DataError(f"{name} must hold one number or label in each row.") from None
    return text_factor(codes, distinct.tolist())


def _days(durations: pd.Series) -> Floats:
    return (durations / _DAY).to_numpy(np.float64, na_value=np.nan)


def _natives(levels: Any) -> tuple[Any, ...]:
    """Levels as Python's own whole numbers, fractions and text."""
    values = np.asarray(levels)
    if values.dtype.kind in "fiu" and ((np.abs(values) < 2**53) & (values == values.round())).all():
        return tuple(values.astype(np.int64).tolist())
    plain = levels.tolist()
    return tuple(plain if set(map(type, plain)) <= {str} else map(_native, levels))


def _native(level: Any) -> Any:
    if isinstance(level, np.generic):
        level = level.item()
    if isinstance(level, float) and level.is_integer() and abs(level) < 2**53:
        return int(level)
    return level if isinstance(level, str | int | float) else str(level)


def text_factor(codes: Ints, distinct: Sequence[Any]) -> Factor:
    """Text with levels in dictionary order, as in R's English locales. Blank text is missing."""
    labels = tuple(_labels(distinct))
    levels = sorted(sorted(set(filter(str.strip, labels)), key=str.swapcase), key=str.casefold)
    return Factor(codes, labels, "text").with_levels(levels)


def _factorize(values: Floats) -> tuple[Ints, Floats]:
    """The distinct numbers in order, and each row's place among them; -1 for NaN."""
    distinct = np.unique(values)
    return search(distinct, values) - 1, distinct[~np.isnan(distinct)]


def to_factor(column: Column) -> Factor:
    """The distinct values of a column as levels."""
    if isinstance(column, Factor):
        return column
    codes, distinct = _factorize(column.days if isinstance(column, Dates) else column)
    levels = _natives(distinct)
    if type(column) is Dates:
        levels = tuple(str(pd.Timestamp(0) + _DAY * v).removesuffix(" 00:00:00") for v in levels)
    factor = Factor(codes, levels)
    if float in set(map(type, levels)):
        # 0.1 + 0.2 and 0.3 print alike, so they are one level.
        factor = factor.with_levels(list({label(level): level for level in levels}.values()))
    return factor


def to_numbers(column: Column, name: str) -> Floats:
    """A column that must be numeric. True counts as 1 and a duration as its days."""
    if isinstance(column, np.ndarray):
        return column
    if isinstance(column, Durations):
        return column.days
    if isinstance(column, Dates):
        raise DataError(
            f"{name} holds dates, where numbers are needed. Subtract the starting date to get days."
        )
    if column.kind == "logical":
        return column.lookup([0.0, 1.0])
    labels = column.without_unused().labels
    odd = [text for text in labels if not _is_number(text)]
    raise DataError(
        f"{name} must be numeric, but holds {'text' if column.kind == 'text' else 'categories'} "
        f"such as {listing(odd or labels)}. Convert it with pd.to_numeric, or read the file with "
        "na_values=, decimal= or thousands=."
    )


def read_numbers(values: Any, name: str) -> Floats:
    """`to_numbers` of a user's column."""
    return to_numbers(to_column(values, name), name)


def _is_number(text: str) -> bool:
    try:
        return text.isascii() and math.isfinite(float(text))
    except ValueError:
        return False


def is_missing(column: Column) -> Bools:
    if isinstance(column, Factor):
        return column.codes < 0
    return np.isnan(column.days if isinstance(column, Dates) else column)


def cross(factors: Sequence[Factor]) -> Factor:
    """The combinations that occur, with the first factor varying slowest. Levels are tuples."""
    first, *others = (factor.without_unused() for factor in factors)
    codes, parts = first.codes, [first.levels]
    for factor in others:
        size = len(factor.levels)
        joint = np.where((codes < 0) | (factor.codes < 0), np.nan, codes * size + factor.codes)
        codes, seen = _factorize(joint)
        earlier, own = (places.tolist() for places in np.divmod(seen.astype(np.intp), size))
        parts = [tuple(map(part.__getitem__, earlier)) for part in parts]
        parts.append(tuple(map(factor.levels.__getitem__, own)))
    return Factor(codes, tuple(zip(*parts)))
