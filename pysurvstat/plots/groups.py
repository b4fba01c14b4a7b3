"""Curves by group: Kaplan-Meier, cumulative incidence, log-log and adjusted."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd

from pysurvstat.core import checks
from pysurvstat.core.curves.curves import read_times
from pysurvstat.core.types import Floats
from pysurvstat.models.nonparametric.comparing import gray_test, logrank
from pysurvstat.plots import canvas
from pysurvstat.plots.canvas import LITERAL, SIZE
from pysurvstat.tables.labels import Labels
from pysurvstat.tables.outcomes import chosen_cause, curves_at, group_names
from pysurvstat.tables.styles import read_style

_POINTS = 2000
_LINE = SIZE * 1.3


def _thinned(times: Floats) -> Floats:
    """More steps or marks than this cannot be seen, so keep the first in each narrow bin."""
    times = np.unique(times)
    if len(times) <= _POINTS:
        return times
    bins = ((times - times[0]) / np.ptp(times) * _POINTS).astype(int)
    return times[np.diff(bins, prepend=-1) > 0]


def _by_group(res: Any, times: Floats, alpha: float, cause: Any, *names: str) -> Floats:
    """Columns by groups by times."""
    values = curves_at(res, times, alpha, cause)[list(names)].to_numpy(float)
    return values.T.reshape(len(names), len(res.groups), len(times))


def _test(res: Any, cause: Any, style: str) -> str:
    design, competing = res.design, res.design.y.type == "mstate"
    plain = design.weights is None and design.cluster is None and design.y.event.any()
    if len(res.groups) < 2 or not plain or (competing and design.y.start is not None):
        return ""
    codes = design.strata_codes
    found = gray_test(design.y, codes, cause=cause) if competing else logrank(design.y, codes)
    text = read_style(style).pvalue(found.pvalue)
    relation = f"{text[0]} {text[1:]}" if text[0] in "<>" else f"= {text}"
    return ("Gray's test" if competing else "Log-rank") + f" P {relation}"


def _risk_table(ax: Any, res: Any, names: list[str], ticks: Floats, cause: Any) -> None:
    # With (start, stop] rows nobody is at risk at the origin itself, but just after it.
    entering = (res.design.y.start is not None) & (ticks == ax.get_xlim()[0])
    (counts,) = _by_group(
        res, np.where(entering, np.nextafter(ticks, np.inf), ticks), 0.05, cause, "n_risk"
    )

    def write(text: str, x: float, system: str, shift: float, line: float, **look: Any) -> None:
        ax.annotate(
            text, (x, 0), (shift, -line * _LINE), (system, ax.xaxis.label), "offset points",
            annotation_clip=False, size=SIZE, va="top", **look, **LITERAL,
        )  # fmt: skip

    beside, line = max(map(len, names)) <= 12, 1.2
    edge = -4 - 0.32 * SIZE * len(f"{counts[:, 0].max():.0f}")
    write("Number at risk", 0, "axes fraction", edge + 4, 0.2, weight="bold")
    for name, own in zip(names, counts):
        if len(names) > 1 and beside:
            write(name, 0, "axes fraction", edge - 2, line, ha="right")
        elif len(names) > 1:
            write(
                name := canvas.wrapped(name, 44), 0, "axes fraction", edge + 4, line, style="italic"
            )
            line += 1 + name.count("\n")
        for tick, count in zip(ticks, own):
            write(f"{count:.0f}", tick, "data", 0, line, ha="center", gid="at-risk")
        line += 1


def kaplan_meier(
    res: Any,
    *,
    ax: Any = None,
    ticks: Any = None,
    until: float | None = None,
    conf_int: bool = True,
    censors: bool = True,
    at_risk: bool = True,
    test: bool = True,
    cause: Any = None,
    labels: Mapping[str, str] | None = None,
    levels: Mapping[str, Any] | None = None,
    style: str = "plain",
    xlabel: str = "Time",
    alpha: float = 0.05,
) -> Any:
    """Draw a `KaplanMeier` fit's curves, or an `AalenJohansen` fit's incidence of `cause`.

    Parameters
    ----------
    res : results
    ax : matplotlib.axes.Axes, optional
        The numbers at risk hang below it, so give its figure ``layout="constrained"``.
    ticks : array_like, optional
        The times that get a tick and numbers at risk.
    until : float, optional
        The end of the time axis.
    conf_int, censors, at_risk, test : bool
        Whether to show pointwise bands, censor marks, numbers at risk, and the log-rank or Gray's
        test. Those tests do not allow for weights or clusters, and are then left out.
    cause, xlabel, alpha : optional
    labels, levels, style : optional
        As in `tables.regression`.

    Returns
    -------
    matplotlib.axes.Axes
    """
    from matplotlib.ticker import MaxNLocator

    names, y = group_names(res, labels, levels), res.design.y
    canvas.check_series(len(names))
    cause, origin = chosen_cause(res, cause), 0.0 if y.start is None else min(0.0, y.start.min())
    if until is None:
        until = float(
            y.time.max() if ticks is None else max(y.time.max(), *read_times(ticks, "ticks"))
        )
    checks.number("until", until, origin, strict=True)
    if ticks is None:
        ticks = MaxNLocator(5, steps=[1, 2, 2.5, 5, 10]).tick_values(origin, until)
    ticks = np.unique(read_times(ticks, "ticks"))
    ticks = ticks[(ticks >= origin) & (ticks <= until)]
    tall = sum(1 + (len(name) > 12) * 2 * (1 + len(name) // 40) for name in names)
    ax = canvas.axes(ax, height=2.9 + 0.15 * (at_risk + tall))
    codes, censored, lines, top = res.design.rows().strata, res.censored_rows(), [], 0.0
    ends = pd.Series(y.time).groupby(codes).max().to_numpy()
    times = np.union1d(_thinned(y.time[y.time <= until]), [origin, until, *ends[ends <= until]])
    estimate, lower, upper = _by_group(res, times, alpha, cause, "estimate", "lower", "upper")
    for k, own in enumerate(times <= ends[:, None]):
        look, start = canvas.line_style(k), float(cause is None)
        lines += ax.step([origin, *times[own]], [start, *estimate[k, own]], where="post", **look)
        top = np.nanmax([top, *(upper if conf_int else estimate)[k, own]])
        if conf_int:
            canvas.band(ax, times[own], lower[k, own], upper[k, own], k, stepped=True)
        if censors:
            marks = _thinned(y.time[censored & (codes == k) & (y.time <= until)])
            heights = estimate[k, np.searchsorted(times, marks, "right") - 1]
            ax.plot(marks, heights, "|", color=look["color"], ms=4, mew=0.7)
    ax.set(
        xticks=ticks,
        xlim=(origin, until),
        ylim=(0, 1.02 if cause is None else min(1.02, 1.2 * top or 1)),
    )
    canvas.name_axes(
        ax, xlabel, "Survival probability" if cause is None else f"Cumulative incidence ({cause})"
    )
    if len(names) > 1:
        canvas.legend(ax, lines, names, above=True, title=_test(res, cause, style) if test else "")
    if at_risk and len(ticks):
        _risk_table(ax, res, names, ticks, cause)
    return ax


def cumulative_incidence(res: Any, cause: Any = None, **options: Any) -> Any:
    """Draw an `AalenJohansen` fit's incidence of one cause, with the options of `kaplan_meier`."""
    canvas.require(res, "causes", "a fitted AalenJohansen model")
    return kaplan_meier(res, cause=cause, **options)


def log_log(
    res: Any, *, ax: Any = None, labels: Any = None, levels: Any = None, xlabel: str = "Time"
) -> Any:
    """Draw a `KaplanMeier` fit so that proportional hazards give parallel curves."""
    names, y = group_names(res, labels, levels), res.design.y
    y.require(("right", "counting"), "A log-log plot")
    canvas.check_series(len(names))
    times, ax = np.exp(_thinned(np.log(y.time[y.event & (y.time > 0)]))), canvas.axes(ax)
    (survival,) = _by_group(res, times * (1 + 1e-12), 0.05, None, "estimate")
    values = np.log(-np.log(np.where((survival > 0) & (survival < 1), survival, np.nan)))
    lines = [
        ax.step(times, own, where="post", **canvas.line_style(k))[0] for k, own in enumerate(values)
    ]
    ax.set_xscale("log")
    canvas.ratio_axis(ax.xaxis, *ax.get_xlim())
    if len(names) > 1:
        canvas.legend(ax, lines, names)
    return canvas.name_axes(ax, xlabel, "log(−log survival)")


def adjusted(
    curves: Any, *, ax: Any = None, labels: Any = None, levels: Any = None, xlabel: str = "Time"
) -> Any:
    """Draw the result of a Cox fit's `adjusted_survival`, with its bands."""
    canvas.require(curves, "differences", "the result of adjusted_survival()")
    frame, ax, lines = curves.curves, canvas.axes(ax), []
    words, groups = Labels(labels, levels, frame.index.names), frame.index.unique().tolist()
    canvas.check_series(len(groups))
    for k, level in enumerate(groups):
        own = frame.loc[[level]]
        lines += ax.step(
            [0, *own["time"]], [1, *own["estimate"]], where="post", **canvas.line_style(k)
        )
        canvas.band(ax, own["time"], own["lower"], own["upper"], k, stepped=True)
    ax.set(xlim=(0, None), ylim=(0, 1.02))
    canvas.legend(ax, lines, [words.group(frame.index.names, level) for level in groups])
    return canvas.name_axes(ax, xlabel, "Adjusted survival probability")
