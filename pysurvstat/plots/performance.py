"""Figures that judge predictions. Most take one model's, or a dict of several by name."""

from typing import Any

import numpy as np

from pysurvstat import metrics
from pysurvstat.core.formatting import format_pvalue, format_time
from pysurvstat.plots import canvas


def calibration(
    y: Any, curves: Any, time: float, *, ax: Any = None, groups: int = 10, alpha: float = 0.05
) -> Any:
    """Draw `metrics.calibration_curve`: observed against predicted risk by `time`."""
    named, ax, marks, top = canvas.series(curves), canvas.axes(ax, height=3.2), [], 0.0
    for k, own in enumerate(named.values()):
        found = metrics.calibration_curve(y, own, time, groups, alpha=alpha)
        look = canvas.line_style(k) | {"marker": canvas.MARKERS[k % 7], "ms": 3.5, "lw": 0.8}
        ax.vlines(found["predicted"], found["lower"], found["upper"], look["color"], lw=0.7)
        marks += ax.plot(found["predicted"], found["observed"], **look)
        top = max(top, found[["predicted", "observed", "upper"]].max(axis=None))
    top = min(1.02, 1.08 * top)
    ax.plot([0, top], [0, top], **canvas.GUIDE)
    ax.set(xlim=(0, top), ylim=(0, top))
    if any(named):
        canvas.legend(ax, marks, list(named))
    return canvas.name_axes(ax, f"Predicted risk by time {format_time(time)}", "Observed risk")


def d_calibration(y: Any, curves: Any, *, ax: Any = None, bins: int = 10) -> Any:
    """Draw `metrics.d_calibration`, whose bars are level for a calibrated model."""
    found, ax = metrics.d_calibration(y, curves, bins), canvas.axes(ax)
    shares = 100 * found.table["observed"] / found.table["observed"].sum()
    ax.bar(
        found.table["lower"], shares, 1 / bins, align="edge", color=canvas.COLOURS[5], ec="white"
    )
    ax.axhline(100 / bins, **canvas.GUIDE | {"color": "black", "zorder": 3})
    ax.set_xlim(0, 1)
    pvalue = format_pvalue(found.pvalue, relation=True)
    ax.set_title(f"D-calibration P {pvalue}", size=canvas.SIZE, loc="right")
    return canvas.name_axes(ax, "Predicted survival at the event time", "Subjects, %")


def roc(y: Any, risk: Any, time: float, *, ax: Any = None, **options: Any) -> Any:
    """Draw `metrics.roc`, with its options, and give each area in the legend."""
    ax, lines, names = canvas.axes(ax, height=3.2), [], []
    for k, (name, own) in enumerate(canvas.series(risk).items()):
        found = metrics.roc(y, own, time, **options)
        false, true = found["false_positive"].to_numpy(), found["true_positive"].to_numpy()
        lines += ax.plot(false, true, **canvas.line_style(k))
        names.append((name and f"{name}, ") + f"AUC {abs(np.trapezoid(true, false)):.2f}")
    ax.plot([0, 1], [0, 1], **canvas.GUIDE)
    ax.set(xlim=(0, 1), ylim=(0, 1.02))
    canvas.legend(ax, lines, names)
    return canvas.name_axes(ax, "1 − specificity", f"Sensitivity at time {format_time(time)}")


def auc(
    y: Any, risk: Any, times: Any, *, ax: Any = None, xlabel: str = "Time", **options: Any
) -> Any:
    """Draw `metrics.auc`, with its options, over time and with its pointwise bands."""
    named, ax, lines, times = canvas.series(risk), canvas.axes(ax), [], np.unique(times)
    for k, own in enumerate(named.values()):
        found = metrics.auc(y, own, times, **options)
        lines += ax.plot(
            times, found["estimate"].to_numpy(), marker=".", ms=3, **canvas.line_style(k)
        )
        canvas.band(ax, times, found["lower"], found["upper"], k)
    ax.axhline(0.5, **canvas.GUIDE)
    if any(named):
        canvas.legend(ax, lines, list(named), above=True)
    return canvas.name_axes(ax, xlabel, "AUC")
