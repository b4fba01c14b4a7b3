"""A read-only view of the user's table, addressed by position."""

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from pysurvstat.core import checks
from pysurvstat.core.columns import Column, Dates, Factor, to_column, to_numbers
from pysurvstat.core.errors import DataError, FormulaError, listing, suggest
from pysurvstat.core.frames import row_numbers
from pysurvstat.core.types import Floats, Ints

# From this many columns on, a table is quicker to read as one matrix than column by column.
WIDE = 32
_BLOCK = 8192


class Table:
    """Named columns, each read when first used and never written to.

    Parameters
    ----------
    data : DataFrame, Series, mapping or array
        A pandas, Polars or Arrow table; a mapping of columns, or of one row's values; or an
        array, whose columns are named x1, x2, ...
    names : list of str, optional
        Other names for all the columns.

    Attributes
    ----------
    names : list of str
    index : pandas.Index
    labelled : bool
        Whether `index` is the user's own.
    bare : bool
        Whether the columns came as one array of numbers.
    """

    _source: "pd.DataFrame | Table | None"

    def __init__(self, data: Any, names: list[str] | None = None) -> None:
        self._reset(None)
        self.labelled = isinstance(data, pd.DataFrame | pd.Series)
        self.bare = type(data) is np.ndarray and data.dtype.kind in "fiu" and data.ndim in (1, 2)
        if self.bare:
            matrix = np.asarray(data.T if data.ndim == 2 else data[None], dtype=np.float64)
            self.names = names or [f"x{j + 1}" for j in range(len(matrix))]
            self.index = row_numbers(len(data))
            self._keep_matrix(self.names, matrix)
        else:
            frame = self._source = to_pandas(data)
            self._keys, self.index = frame.columns.tolist(), frame.index
            self.names = names or [*map(str, self._keys)]
        self._position = _positions(self.names)

    @property
    def shortest_run(self) -> int:
        """From this many numeric columns on, they move as one matrix and not one by one."""
        return 2 if self.bare else WIDE

    def _reset(self, source: "Table | None", rows: Ints | None = None) -> None:
        """A column is in `_columns`, is a row of `_matrix`, or is read from `_source`."""
        self._source = source
        self._rows = rows
        self._columns: dict[str, Column] = {}
        self._assigned: frozenset[str] = frozenset()
        self._keep_matrix([], np.empty((0, 0)))

    def _keep_matrix(self, names: Sequence[str], matrix: Floats) -> None:
        self._matrix, self._matrix_row = matrix, dict(zip(names, range(len(names))))

    def __len__(self) -> int:
        return len(self.index)

    def __contains__(self, name: object) -> bool:
        return name in self._position

    def __getitem__(self, name: str) -> Column:
        if name not in self._columns:
            self._columns[name] = self._read(name)
        return self._columns[name]

    def _read(self, name: str) -> Column:
        if name not in self._position:
            hint = suggest(name, self.names) or f" They have {listing(self.names, 8)}."
            raise FormulaError(f"The data have no column {name!r}.{hint}")
        if self._position[name] < 0:
            raise DataError(f"The data have more than one column named {name!r}.")
        if name in self._matrix_row or self._source is None:
            return self._matrix[self._matrix_row[name]]
        if isinstance(self._source, Table):
            column = self._source[name]
            return column if self._rows is None else column[self._rows]
        return to_column(self._source[self._keys[self._position[name]]], name)

    @cached_property
    def numeric(self) -> frozenset[str]:
        """The columns that are known, without being read, to hold plain numbers."""
        source, found = self._source, set(self._matrix_row)
        if isinstance(source, Table):
            found |= source.numeric.intersection(self._position) - self._assigned
        elif source is not None:
            kinds = [isinstance(t, np.dtype) and t.kind in "fiu" for t in source.dtypes.tolist()]
            found.update(n for n, ok in zip(self.names, kinds) if ok and self._position[n] >= 0)
        return frozenset(found)

    def load(self, names: Iterable[str]) -> None:
        """Read many columns ahead of use, in one go."""
        if len(unread := [name for name in names if name not in self._columns]) >= WIDE:
            unread = [name for name in unread if name in self.numeric]
            self._columns.update(zip(unread, self.numbers(unread).T))

    def numbers(self, names: Sequence[str]) -> Floats:
        """Numeric columns as a rows-by-columns array, which may be the user's: never write."""
        source, held = self._source, self._matrix_row.keys()
        if len(names) >= self.shortest_run and self.numeric.issuperset(names):
            if isinstance(source, Table) and held.isdisjoint(names):
                found = source.numbers(names)
                return found if self._rows is None else take_rows(found, self._rows)
            if isinstance(source, pd.DataFrame) and not held >= set(names):
                # The matrix only grows, so a reader on another thread is never misled.
                wanted = list(dict.fromkeys([*held, *names]))
                block = source.iloc[:, [self._position[name] for name in wanted]]
                self._keep_matrix(wanted, np.ascontiguousarray(block.to_numpy(np.float64).T))
            if self._matrix_row.keys() >= set(names):
                rows = [self._matrix_row[name] for name in names]
                run = slice(rows[0], rows[0] + len(rows))
                return self._matrix[run if rows == [*range(run.start, run.stop)] else rows].T
        out = np.empty((len(names), len(self)))
        for j, name in enumerate(names):
            out[j] = to_numbers(self[name], name)
        return out.T

    def _view(self, names: list[str], rows: Ints | None = None) -> "Table":
        view = object.__new__(Table)
        view._reset(self, rows)
        view.names, view.labelled, view.bare = names, self.labelled, self.bare
        view.index = self.index if rows is None else self.index[rows]
        view._position = self._position if names is self.names else _positions(names)
        return view

    def take(self, rows: Ints) -> "Table":
        """The rows at these positions. Factors keep the levels of the whole table."""
        return self._view(self.names, rows)

    def with_index(self, index: pd.Index | None) -> "Table":
        """The same rows under other labels, or under none."""
        view = self._view(self.names)
        view.index = row_numbers(len(self)) if index is None else index
        view.labelled = index is not None
        return view

    def assign(self, columns: Mapping[str, Any], drop: Iterable[str] = ()) -> "Table":
        """A table without the columns in `drop`, and with `columns` replaced or added."""
        gone = set(drop).difference(columns)
        kept = [name for name in self.names if name not in gone]
        view = self._view(kept + [name for name in columns if name not in self])
        view._columns = {name: to_column(values, name) for name, values in columns.items()}
        view._assigned = frozenset(columns)
        checks.shared_index({"the table": self, **view._columns})
        return view

    def assign_numbers(self, names: Sequence[str], matrix: Floats) -> "Table":
        """A table in which these columns are those of a rows-by-columns array."""
        view = self._view(self.names)
        view._keep_matrix(names, matrix.T)
        return view

    def to_frame(self) -> pd.DataFrame:
        """A pandas copy."""
        self.load(self.names)
        return pd.DataFrame({n: to_pandas_values(self[n]) for n in self.names}, index=self.index)


def row_blocks(n: int) -> Iterator[slice]:
    """Runs of rows that fit the cache, so that a table stored by row is read from memory once."""
    return (slice(begin, begin + _BLOCK) for begin in range(0, n, _BLOCK))


def take_rows(matrix: Floats, rows: Ints) -> Floats:
    """Some rows, in the layout that the matrix has."""
    by_row = matrix.strides[0] > matrix.strides[1]
    return matrix[rows] if by_row else matrix.T.take(rows, axis=1).T


def as_table(data: Any) -> Table:
    return data if isinstance(data, Table) else Table(data)


def _positions(names: list[str]) -> dict[str, int]:
    """Each name's place; -1 marks a repeated name, which is an error only if it is used."""
    position = dict(zip(names, range(len(names))))
    if len(position) < len(names):
        position.update((name, -1) for name, times in Counter(names).items() if times > 1)
    return position


def to_pandas_values(column: Column) -> Any:
    if isinstance(column, Factor):
        values = pd.Categorical.from_codes(column.codes, column.levels, column.ordered)
        plain = {"text": "object", "logical": "boolean"}.get(column.kind)
        return values.astype(plain) if plain else values
    if isinstance(column, Dates):
        convert = pd.to_datetime if type(column) is Dates else pd.to_timedelta
        return convert(column.days, unit="D")
    return column


def to_pandas(data: Any) -> pd.DataFrame:
    if isinstance(data, pd.DataFrame):
        # Shallow, so that columns which the user adds or replaces later do not reach the model.
        return data.copy(deep=False)
    if isinstance(data, pd.Series):
        return data.to_frame("x1" if data.name is None else data.name)
    if isinstance(data, Mapping):
        columns = {str(k): v for k, v in data.items() if pd.api.types.is_list_like(v)}
        checks.shared_index(columns)
        return pd.DataFrame(dict(data) if columns else [data])
    if isinstance(data, list | tuple | pd.Categorical | pd.Index) or (
        isinstance(data, np.ndarray) and data.ndim in (1, 2)
    ):
        frame = pd.DataFrame(data)
        return frame.rename(columns=lambda c: f"x{c + 1}" if isinstance(c, int) else c)
    import narwhals

    table = narwhals.from_native(data, eager_only=True, allow_series=True, pass_through=True)
    if isinstance(table, narwhals.DataFrame | narwhals.Series):
        return to_pandas(table.to_pandas())
    raise DataError(
        f"The data must be a pandas, Polars or Arrow table or an array, not {type(data).__name__}."
    )
