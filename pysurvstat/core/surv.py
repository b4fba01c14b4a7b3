"""The response of a survival model."""

from collections.abc import Collection, Mapping
from typing import Any

import numpy as np
import pandas as pd

from pysurvstat.core import checks, slips
from pysurvstat.core.columns import (
    Column,
    Durations,
    Factor,
    label,
    to_column,
    to_factor,
    to_numbers,
)
from pysurvstat.core.errors import DataError, OptionError, listing
from pysurvstat.core.types import Bools, Floats, Ints

_DESCRIPTIONS = {
    "right": "right-censored",
    "counting": "(start, stop]",
    "left": "left-censored",
    "interval": "interval-censored",
    "mstate": "competing-risk",
}


class Surv:
    """Follow-up times and their outcomes, as R's ``Surv``.

    ==============================================  =========================================
    ``Surv(time, event)``                           right-censored
    ``Surv(start, stop, event)``                    at risk over (start, stop]
    ``Surv(time, event, type="left")``              left-censored
    ``Surv(lower, upper, type="interval2")``        the event lies in (lower, upper]
    ``Surv(time, time2, code, type="interval")``    0 right, 1 exact, 2 left, 3 interval
    ``Surv(time, status, type="mstate")``           competing causes
    ==============================================  =========================================

    Parameters
    ----------
    time, time2, event : array_like
        Times are numbers or timedeltas (read as days). A status is 0/1, boolean, or 1/2 with
        2 the event. An open ``interval2`` end is missing or infinite; a lower end of 0 is open.
    type : str, optional
    censored : optional
        The status that means censored when ``type="mstate"``.
    names : mapping, optional
        What to call ``time``, ``time2`` and ``event`` in messages.
    index : pandas.Index, optional
        The rows' labels; by default those of the inputs.

    Attributes
    ----------
    type : {"right", "counting", "left", "interval", "mstate"}
    start : ndarray or None
    time : ndarray
        The end of follow-up; for "interval", the lower end (-inf if open).
    upper : ndarray or None
        For "interval", the upper end (inf if open).
    event : ndarray of bool
        Whether an event was seen; for "interval", whether it is known to have happened.
    cause : ndarray or None
        For "mstate", 0 if censored and otherwise 1 + the position in `causes`.
    missing : ndarray of bool

    Examples
    --------
    >>> Surv([5, 8, 12], [1, 0, 1])
    Surv([5, 8+, 12])
    """

    def __init__(
        self,
        time: Any,
        time2: Any = None,
        event: Any = None,
        *,
        type: str | None = None,
        censored: Any = 0,
        names: Mapping[str, str] | None = None,
        index: pd.Index | None = None,
    ) -> None:
        given = {"time": time, "time2": time2, "event": event}
        given = {role: value for role, value in given.items() if value is not None}
        called = {role: _name(role, value) for role, value in given.items()} | dict(names or {})
        columns = [(called[role], to_column(value, called[role])) for role, value in given.items()]
        own_index = checks.shared_index(given)
        self.index = own_index if index is None else index
        self.type = _resolve_type(type, len(columns))
        self.start: Floats | None = None
        self.upper: Floats | None = None
        self.cause: Ints | None = None
        self.causes: tuple[Any, ...] = ()
        self.event_label, self.censored = "", censored
        self.unit = "days" if any(isinstance(c, Durations) for _, c in columns) else ""
        status = columns.pop() if len(columns) > 1 and type != "interval2" else None
        # Copies, so that the response stays what it was when it was checked.
        times = [(name, np.array(to_numbers(column, name))) for name, column in columns]
        if self.type == "interval":
            self._set_interval(times, status)
        else:
            self._set_follow_up(times)
            self._set_status(status, censored)

    def _set_follow_up(self, times: list[tuple[str, Floats]]) -> None:
        for name, values in times:
            checks.finite(name, values, self.index)
        self.time_name, self.time = times[-1]
        self.missing: Bools = np.isnan(self.time)
        if len(times) == 2:
            name, self.start = times[0]
            self.missing |= np.isnan(self.start)
            problem = f"{self.time_name} is before {name}"
            checks.refuse_rows(self.time < self.start, self.index, problem, "Stop follows start.")

    def _set_status(self, status: tuple[str, Column] | None, censored: Any) -> None:
        if status is None:
            self.event: Bools = ~self.missing
            return
        name, column = status
        if self.type == "mstate":
            codes = self._read_causes(name, column, censored)
        else:
            codes = self._read_events(name, column)
        self.missing |= np.isnan(codes)
        self.event = (codes > 0) & ~self.missing
        if self.start is not None:
            checks.refuse_rows(
                self.event & (self.start == self.time),
                self.index,
                f"An event falls in an interval of length zero ({self.time_name} equals the start)",
                "The stop time must be greater than the start time.",
            )

    def _read_events(self, name: str, column: Column) -> Floats:
        if isinstance(column, Factor) and column.kind == "logical":
            self.event_label = name if "=" in name or "%in%" in name else f"{name} is true"
            return to_numbers(column, name)
        values = _status_numbers(name, column)
        base = 0
        if np.count_nonzero(values == 2):
            seen = values[~self.missing]
            # Rows of ones alone do not show the coding, so the other rows decide.
            basis = seen if ((seen == 0) | (seen == 2)).any() else values
            base = int((basis == 2).any() and not (basis == 0).any())
        codes = values - 1 if base else values
        if np.count_nonzero(odd := (codes != 0) & (codes != 1)):
            checks.refuse_rows(
                odd & ~np.isnan(codes) & ~self.missing,
                self.index,
                f"{name} must be 0/1, 1/2 or boolean, but has an invalid status value",
                f"Say which value is the event, as in {name} == 1, or set unknown codes to "
                'missing. For competing causes use type="mstate".',
                values,
            )
        self.event_label = f"{name} = {base + 1}"
        return codes

    def _read_causes(self, name: str, column: Column, censored: Any) -> Floats:
        slips.check_text(column, name)
        factor = to_factor(column)
        if label(censored) not in factor.labels and censored != 0:
            raise DataError(f"censored={censored!r} is not among {listing(factor.labels)}.")
        if label(censored) not in factor.labels and any(isinstance(v, str) for v in factor.levels):
            raise DataError(f"Name the censoring value of {name} with censored=.")
        self.causes = tuple(v for v in factor.levels if label(v) != label(censored))
        self.cause = np.maximum(factor.with_levels((censored, *self.causes)).codes, 0)
        return np.where(factor.codes < 0, np.nan, self.cause)

    def _set_interval(
        self, times: list[tuple[str, Floats]], status: tuple[str, Column] | None
    ) -> None:
        (self.time_name, lower), (upper_name, upper) = times
        if status is not None:
            code = _status_numbers(*status)
            unknown = ~np.isin(code, (0, 1, 2, 3)) & ~np.isnan(code)
            checks.refuse_rows(unknown, self.index, f"{status[0]} is not 0, 1, 2 or 3", "", code)
            gap = np.isnan(code) | np.isnan(lower) | ((code == 3) & np.isnan(upper))
            upper = np.select([gap, code == 0, code == 3], [np.nan, np.inf, upper], lower)
            lower = np.where(gap | (code == 2), np.nan, lower)
        checks.refuse_rows(
            (upper < lower) | (lower == np.inf) | (upper == -np.inf),
            self.index,
            f"{upper_name} is below {self.time_name}, or the wrong end is infinite,",
        )
        self.upper = np.where(np.isnan(upper), np.inf, upper)
        self.event = np.isfinite(self.upper)
        opened = ~np.isfinite(lower) | ((lower == 0) & (self.upper > 0))
        self.time = np.where(opened, -np.inf, lower)
        self.missing = opened & ~self.event

    def __len__(self) -> int:
        return len(self.time)

    def __getitem__(self, rows: Any) -> "Surv":
        """The rows at these positions, or where this mask is true."""
        rows = rows if isinstance(rows, slice) else np.atleast_1d(rows)
        part = self.changed()
        for name in ("start", "time", "upper", "event", "cause", "missing", "index"):
            if (values := getattr(self, name)) is not None:
                setattr(part, name, values[rows])
        return part

    def changed(self, **attributes: Any) -> "Surv":
        """A copy with these attributes, which are not checked."""
        other = object.__new__(Surv)
        other.__dict__ = self.__dict__ | attributes
        return other

    def __repr__(self) -> str:
        shown = ", ".join(self._describe_row(i) for i in range(min(len(self), 6)))
        return f"Surv([{shown}{f', ... {len(self):,} rows' if len(self) > 6 else ''}])"

    def _describe_row(self, i: int) -> str:
        if self.missing[i]:
            return "NA"
        if self.upper is not None:
            return f"({self.time[i]:g}, {self.upper[i]:g}]"
        mark = "" if self.event[i] else "-" if self.type == "left" else "+"
        if self.cause is not None and self.event[i]:
            mark = f":{self.causes[self.cause[i] - 1]}"
        end = f"{self.time[i]:g}{mark}"
        return end if self.start is None else f"({self.start[i]:g}, {end}]"

    @property
    def empty(self) -> Bools:
        """Rows that cover no time at all."""
        return np.zeros(len(self), bool) if self.start is None else self.start == self.time

    def cause_position(self, cause: Any, *, default_first: bool = False) -> int:
        """Where a cause stands in `causes`. It may go unnamed if there is only one."""
        labels = [label(own) for own in self.causes]
        if cause is None and labels and (default_first or len(labels) == 1):
            return 0
        if cause is None or label(cause) not in labels:
            raise OptionError(f"cause= must be one of {listing(self.causes, 10)}, not {cause!r}.")
        return labels.index(label(cause))

    def is_cause(self, cause: Any, *, default_first: bool = False) -> Bools:
        """Which rows have an event of this cause."""
        position = self.cause_position(cause, default_first=default_first)
        return self.event & (self.cause == position + 1)

    def with_events(self, event: Bools, event_label: str = "") -> "Surv":
        """The same follow-up as single-event data, with these rows as the events."""
        kind = "right" if self.start is None else "counting"
        return self.changed(type=kind, event=event, event_label=event_label, cause=None, causes=())

    def of_cause(self, cause: Any) -> "Surv":
        """Single-event outcomes in which the other causes are censoring."""
        return self.with_events(self.is_cause(cause), f"cause {cause}")

    def continues(self) -> bool:
        """Whether some row starts where one stops, as a subject's later rows do."""
        start = self.start
        return start is not None and bool(np.isin(start[start > start.min()], self.time).any())

    def require_no_entry(self, user: str) -> None:
        if self.start is not None:
            raise DataError(f"{user} does not take (start, stop] rows.")

    def bounds(self) -> tuple[Floats, Floats]:
        """The least and the greatest possible event time of each row; open ends are infinite."""
        if self.upper is not None:
            return self.time, self.upper
        if self.type == "left":
            return np.where(self.event, self.time, -np.inf), self.time
        return self.time, np.where(self.event, self.time, np.inf)

    def require(self, types: Collection[str], user: str, *, negative: bool = False) -> None:
        """Refuse a kind of response that `user` cannot take, and negative times."""
        if self.type not in types:
            wanted = " or ".join(_DESCRIPTIONS[kind] for kind in types)
            raise DataError(f"{user} needs {wanted} data, not {_DESCRIPTIONS[self.type]} data.")
        if negative or self.start is not None:
            return
        bad = self.time < 0
        if self.upper is not None:
            bad = bad & (self.time > -np.inf) | (self.upper < 0)
        remedy = "Correct these times or set them to missing."
        checks.refuse_rows(bad & ~self.missing, self.index, f"{self.time_name} is negative", remedy)


def as_surv(y: Any) -> Surv:
    """Check that `y` is a response."""
    if not isinstance(y, Surv):
        raise DataError(f"y must be made with Surv(time, event), not be {type(y).__name__}.")
    return y


def _name(role: str, values: Any) -> str:
    return values.name if isinstance(values, pd.Series) and isinstance(values.name, str) else role


def _resolve_type(kind: str | None, n_columns: int) -> str:
    if kind is None:
        return "counting" if n_columns == 3 else "right"
    needs = {"right": (1, 2), "counting": (3,), "left": (2,), "interval": (3,), "interval2": (2,)}
    needs["mstate"] = (2, 3)
    checks.choice("type", kind, needs)
    if n_columns not in needs[kind]:
        raise OptionError(f"Surv(type={kind!r}) takes {needs[kind][-1]} columns, not {n_columns}.")
    return kind.removesuffix("2")


def _status_numbers(name: str, column: Column) -> Floats:
    if not isinstance(column, Factor):
        return to_numbers(column, name)
    if all(isinstance(level, int | float) for level in column.levels):
        return column.lookup(np.array(column.levels, dtype=float))
    if any(text.strip().isdigit() for text in column.labels):
        to_numbers(column, name)
    raise DataError(
        f"{name} holds words ({listing(column.labels)}). Say which one is the event, as in "
        f'{name} == "{_likely_event(column.labels)}".'
    )


def _likely_event(labels: list[str]) -> str:
    words = ("de", "di", "ev", "y", "t", "rel")
    return next((text for text in labels if text.casefold().startswith(words)), labels[-1])
