"""Tables of (start, stop] rows, for time-varying covariates and effects."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd

from pysurvstat.core import checks, limits
from pysurvstat.core.columns import to_numbers
from pysurvstat.core.curves.curves import read_times
from pysurvstat.core.errors import DataError, OptionError
from pysurvstat.core.risksets import TIME_TOLERANCE
from pysurvstat.core.surv import Surv
from pysurvstat.core.table import Table, to_pandas
from pysurvstat.core.types import Floats, Ints
from pysurvstat.formula.source import Source
from pysurvstat.formula.terms import read_formula


def _read(response: str, data: Any, made: list[str]) -> tuple[pd.DataFrame, Surv]:
    """The table and its outcomes. Columns of the response may be overwritten, and no others."""
    formula = read_formula(response if "~" in response else f"{response} ~ 1")
    frame = to_pandas(data)
    source = Source.from_formula(formula, frame, {}, None)
    source.y.require(("right", "counting", "mstate"), "A table of intervals")
    for name in set(made).intersection(source.table.names).difference(source.reserved):
        raise OptionError(f"The data already have a column {name!r}. Rename it first.")
    if source.y.start is None:
        remedy = (
            "Give it a small positive time, or start the intervals earlier with Surv(start, ...)."
        )
        bad = source.y.event & (source.y.time == 0)
        checks.refuse_rows(bad, frame.index, "An event at time zero fits in no interval", remedy)
    # The old outcome no longer describes a row, and would mislead a formula.
    return frame.drop(columns=[c for c in frame if str(c) in source.reserved]), source.y


def _starts(y: Surv) -> Floats:
    return np.zeros(len(y)) if y.start is None else y.start


def _slack(y: Surv) -> float:
    """Times closer than this are one time to a model, so they must not make an interval."""
    return 4 * TIME_TOLERANCE * max(float(np.abs(y.time).max(initial=0, where=~y.missing)), 1e-3)


def _cut(frame: pd.DataFrame, y: Surv, rows: Ints, times: Floats) -> tuple[pd.DataFrame, Ints]:
    """Cut the given rows at these times inside them. Also give each piece's original row."""
    whole = np.flatnonzero(~(_starts(y) == y.time) | y.missing)
    row, stop = np.append(rows, whole), np.append(times, y.time[whole])
    order = np.lexsort((stop, row))
    row, stop, last = row[order], stop[order], order >= len(rows)
    first = np.diff(row, prepend=-1) > 0
    keep = first | last | (np.diff(stop, prepend=0) > _slack(y))
    row, stop, last, first = row[keep], stop[keep], last[keep], first[keep]
    status: Any = (y.event[row] & last) * 1
    if y.missing.any():
        status = np.where(y.missing[row], np.nan, status)
    if y.cause is not None:
        codes = np.where(y.missing[row], -1, y.cause[row] * last)
        status = pd.Categorical.from_codes(codes, [y.censored, *y.causes])
    start = np.where(first, _starts(y)[row], np.roll(stop, 1))
    return frame.iloc[row].assign(start=start, stop=stop, event=status), row


def split_follow_up(response: str, data: Any, cuts: Any) -> pd.DataFrame:
    """Split each row's follow-up at fixed times, as R's ``survSplit``.

    Parameters
    ----------
    response : str
        Such as ``"Surv(time, status)"``.
    data : table
    cuts : array_like or "events"
        "events" cuts at every event time, so that a term such as ``x:log(stop)`` is R's ``tt()``.

    Returns
    -------
    DataFrame
        With ``start``, ``stop``, ``event`` (0/1, or the cause) and ``period`` (from 1) in place of
        the response's columns. The pieces of a row keep its index label.

    Examples
    --------
    >>> split_follow_up("Surv(t, died)", {"t": [5], "died": [1]}, [2]).to_dict("list")
    {'start': [0.0, 2.0], 'stop': [2.0, 5.0], 'event': [0, 1], 'period': [1, 2]}
    """
    frame, y = _read(response, data, ["start", "stop", "event", "period"])
    if isinstance(cuts, str):
        checks.choice("cuts", cuts, ["events"])
    cuts = np.unique(y.time[y.event] if isinstance(cuts, str) else read_times(cuts, "cuts"))
    slack = _slack(y)
    first = np.searchsorted(cuts, _starts(y) + slack, side="right")
    counts = np.maximum(np.searchsorted(cuts, y.time - slack) - first, 0) * ~y.missing
    cells = int(counts.sum()) * (frame.shape[1] + 4)
    limits.enforce(cells, limits.CURVE_CELLS, "cells in the split table", "Use fewer cuts.")
    rows = np.repeat(np.arange(len(y)), counts)
    inside = cuts[np.arange(len(rows)) + (first - np.cumsum(counts) + counts)[rows]]
    out, _ = _cut(frame, y, rows, inside)
    out["period"] = np.searchsorted(cuts, out["start"].to_numpy() + slack, side="right") + 1
    return out


def _long_rows(
    long: Any, subjects: pd.Index, id: str, time: str
) -> tuple[pd.DataFrame, Ints, Floats]:
    """A long table's other columns, with each row's subject and time."""
    frame = to_pandas(long)
    table = Table(frame)
    table[id]
    times, row = to_numbers(table[time], time), subjects.get_indexer(frame[id])
    checks.refuse_rows(row < 0, frame.index, f"{id} is not in the baseline table", values=frame[id])
    return frame.drop(columns=[id, time]), row, times


def build_intervals(
    response: str,
    baseline: Any,
    *,
    id: str,
    measurements: Any = None,
    time: str = "time",
    switches: Mapping[str, Any] | None = None,
    events: Mapping[str, Any] | None = None,
) -> pd.DataFrame:
    """Make (start, stop] rows from one row for each subject, as R's ``tmerge`` is used to.

    A value holds from just after its time, so a row never knows what happened at its own end.
    No interval has length zero.

    Parameters
    ----------
    response : str
        Each subject's whole follow-up, such as ``"Surv(futime, death)"``.
    baseline : table
    id : str
        The column that names the subject in every table.
    measurements : table, optional
        Rows of `id`, `time` and values, each carried forward until the next that is not missing.
        Before the first, a column has its value in `baseline`, or is missing.
    time : str
        The column of times in the long tables.
    switches : dict, optional
        New 0/1 columns, each with the baseline column or the array of times after which it is 1.
        A missing time means never.
    events : dict, optional
        New 0/1 columns, each with a table of `id` and `time`. They mark the intervals that end in
        such an event, which may happen more than once.

    Returns
    -------
    DataFrame
        With ``start``, ``stop`` and ``event`` in place of the response's columns.

    Examples
    --------
    >>> people = {"id": [7], "t": [10], "died": [1], "surgery": [4]}
    >>> rows = build_intervals("Surv(t, died)", people, id="id", switches={"operated": "surgery"})
    >>> rows[["start", "stop", "event", "operated"]].to_numpy().tolist()
    [[0.0, 4.0, 0.0, 0.0], [4.0, 10.0, 1.0, 1.0]]
    """
    switches, events, table = switches or {}, events or {}, Table(baseline)
    frame, y = _read(response, baseline, ["start", "stop", "event", *switches, *events])
    table[id]
    subjects = pd.Index(frame[id])
    checks.refuse_rows(
        subjects.duplicated() | subjects.isna(),
        frame.index,
        f"{id} is missing or repeated",
        values=subjects,
    )
    since = {}
    for name, own in switches.items():
        column = table[own] if isinstance(own, str) else table.assign({name: own})[name]
        since[name] = to_numbers(column, name)
    happened = {name: _long_rows(long, subjects, id, time)[1:] for name, long in events.items()}
    moments = [(np.arange(len(y)), times) for times in since.values()] + list(happened.values())
    if measurements is not None:
        values, row, times = _long_rows(measurements, subjects, id, time)
        checks.refuse_rows(
            np.isnan(times) & values.notna().any(axis=1).to_numpy(),
            values.index,
            f"{time} is missing",
        )
        moments.append((row, times))
    rows, cuts = (
        np.concatenate(part) for part in zip((np.empty(0, np.intp), np.empty(0)), *moments)
    )
    slack = _slack(y)
    inside = (cuts > _starts(y)[rows] + slack) & (cuts < y.time[rows] - slack) & ~y.missing[rows]
    out, owner = _cut(frame, y, rows[inside], cuts[inside])
    out, known = out.reset_index(drop=True), out["start"].to_numpy() + slack
    for name, times in since.items():
        out[name] = (times[owner] <= known) * 1
    for name, (row, times) in happened.items():
        upto = [_latest(row, times, owner, end) for end in (known, out["stop"].to_numpy() + slack)]
        out[name] = (upto[1] != upto[0]) * 1
    if measurements is not None:
        row, times = moments[-1]
        for name in values:
            out[name] = _carried(values[name], row, times, owner, known, out.get(name))
    return out


def _latest(row: Ints, times: Floats, owner: Ints, until: Floats) -> Ints:
    """For each (owner, until), which of the (row, time) pairs is its last by then; -1 if none."""
    pairs = pd.DataFrame({"row": row, "time": times, "at": np.arange(len(row))}).dropna()
    asked = pd.DataFrame({"row": owner, "time": np.nan_to_num(until, nan=-np.inf)})
    asked = asked.sort_values("time")
    found = pd.merge_asof(asked, pairs.sort_values("time"), on="time", by="row")["at"]
    return found.set_axis(asked.index).sort_index().fillna(-1).to_numpy(np.intp)


def _carried(
    values: pd.Series, row: Ints, times: Floats, owner: Ints, until: Floats, initial: Any
) -> Any:
    if values.name in ("start", "stop", "event"):
        raise OptionError(f"The measurements have a column {values.name!r}. Rename it first.")
    given = values.notna().to_numpy()
    values, row, times = values[given].reset_index(drop=True), row[given], times[given]
    distinct = pd.DataFrame({"row": row, "time": times, "value": values}).drop_duplicates()
    if (clash := distinct.duplicated(["row", "time"])).any():
        first = distinct["time"][clash].iloc[0]
        raise DataError(f"{values.name} has two values for one subject at time {first:g}.")
    found = values.reindex(_latest(row, times, owner, until)).reset_index(drop=True)
    return (
        found
        if initial is None
        else found.astype(object).where(found.notna(), initial).infer_objects()
    )


def check_intervals(
    data: Any, *, id: str, start: str = "start", stop: str = "stop"
) -> pd.DataFrame:
    """The rows whose intervals are wrong for their subject; empty if all is well.

    The ``problem`` is "overlap" or "gap" (with the subject's earlier rows), "not positive" (the
    length) or "missing". The other columns are `id`, `start` and `stop`.
    """
    frame, table = to_pandas(data), Table(data)
    table[id]
    begin, end = (to_numbers(table[name], name) for name in (start, stop))
    subject = pd.factorize(frame[id])[0]
    order = np.lexsort((end, begin, subject))
    subject, begin, end = subject[order], begin[order], end[order]
    reached = pd.Series(end).groupby(subject).cummax().groupby(subject).shift().to_numpy()
    gap, slack = begin - reached, TIME_TOLERANCE * np.maximum(np.abs(begin), 1e-3)
    kinds = [np.isnan(begin + end) | (subject < 0), end <= begin, gap < -slack, gap > slack]
    problem = np.select(kinds, ["missing", "not positive", "overlap", "gap"], "")
    return frame.iloc[order][[id, start, stop]].assign(problem=problem)[problem != ""]
