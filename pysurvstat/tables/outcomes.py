"""The table of survival or incidence by group."""

from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np
import pandas as pd

from pysurvstat.core import checks
from pysurvstat.core.curves.curves import read_times
from pysurvstat.core.errors import OptionError
from pysurvstat.core.formatting import format_level, format_time
from pysurvstat.tables.labels import Labels
from pysurvstat.tables.styles import read_style
from pysurvstat.tables.table import Table


def group_names(res: Any, labels: Any, levels: Any) -> list[str]:
    if not hasattr(res, "groups"):
        raise OptionError("This needs a fitted KaplanMeier or AalenJohansen model.")
    words = Labels(labels, levels, res.groups.names)
    if res.design.strata is None:
        return ["All"]
    return [words.group(res.groups.names, group) for group in res.groups.tolist()]


def chosen_cause(res: Any, cause: Any) -> Any:
    """The cause that is asked for, or the model's own; None where there is only one."""
    if res.design.y.type == "mstate":
        return res.causes[res.chosen(cause)]
    if cause is not None:
        raise OptionError("cause= needs a fitted AalenJohansen model.")
    return None


def curves_at(res: Any, times: Any, alpha: float, cause: Any) -> pd.DataFrame:
    """``estimate`` is survival or incidence, by group and then time; NaN where it is not known."""
    frame = res.summary_frame(times, alpha, **({} if cause is None else {"cause": cause}))
    frame = frame.rename(columns={"incidence": "estimate", "survival": "estimate"})
    last = np.append(res.sets.first[1:], True)
    ends = np.where(res.curve.survival[last] > 0, res.sets.time[last], np.inf)
    unknown = frame["time"].to_numpy() > np.repeat(ends, len(frame) // len(ends))
    frame.loc[unknown, ["estimate", "se", "lower", "upper"]] = np.nan
    return frame


def survival(
    res: Any,
    times: Any = (),
    *,
    cause: Any = None,
    labels: Mapping[str, str] | None = None,
    levels: Mapping[str, Any] | None = None,
    style: str = "plain",
    digits: int = 1,
    alpha: float = 0.05,
    title: str = "",
    notes: str | Iterable[str] = (),
) -> Table:
    """A Kaplan-Meier fit's medians and survival at `times`, by group.

    For an Aalen-Johansen fit it has the incidence of `cause` instead. The other parameters are
    those of `regression`.
    """
    names, form = group_names(res, labels, levels), read_style(style, digits)
    level, cause = f"({format_level(alpha)} CI)", chosen_cause(res, cause)
    competing, n, events = cause is not None, np.diff(res.sets.row_bounds), res.event_counts(cause)
    header, columns = ["Group", "Events/N"], [names, [f"{d:,}/{k:,}" for d, k in zip(events, n)]]
    parts, limits = [], ["estimate", "lower", "upper"]

    def add(heading: str, measure: str, frame: pd.DataFrame, scale: float, missing: str) -> None:
        header.append(f"{heading} {level}")
        values = (frame[limits] * scale).to_numpy()
        columns.append([form.interval(a, b, c, missing=missing) for a, b, c in values])
        kept = frame.filter(["time", *limits]).reset_index(drop=True)
        parts.append(kept.assign(group=names, measure=measure, n=n, events=events))

    if not competing:
        add("Median", "median", res.median(alpha), 1, "NR")
    measure = "incidence" if competing else "survival"
    for t in np.unique(read_times(times)) if np.size(times) else ():
        heading = f"{measure.capitalize()} at {format_time(t)}, %"
        add(heading, measure, curves_at(res, [t], alpha, cause), 100, "NA")
    if not parts:
        raise OptionError("Give the times at which to show the incidence.")
    shown, facts = "".join("".join(own) for own in columns[2:]), res.facts()
    own = [f"Cause: {cause}."] * competing
    own += [f"{key}: {facts[key]}." for key in ("Rows", "Time unit", "Weights") if key in facts]
    own += ["NR: not reached."] * ("NR" in shown)
    own += ["NA: past follow-up, or undefined."] * ("NA" in shown)
    frame = pd.concat(parts, ignore_index=True)
    frame = frame.reindex(columns=["group", "measure", "time", "n", "events", *limits])
    return Table(
        header, [list(row) for row in zip(*columns)], frame, 1, title, own + checks.texts(notes)
    )
