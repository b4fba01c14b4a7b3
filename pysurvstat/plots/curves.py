"""Subjects' predicted curves."""

from typing import Any

import numpy as np

from pysurvstat.core import checks, limits
from pysurvstat.core.columns import label
from pysurvstat.core.curves import SurvivalCurves
from pysurvstat.core.curves.incidence import IncidenceCurves
from pysurvstat.core.errors import DataError
from pysurvstat.core.types import Floats
from pysurvstat.plots import canvas
from pysurvstat.plots.canvas import COLOURS

_POINTS = 2000


def survival_curves(
    curves: Any,
    *,
    ax: Any = None,
    until: float | None = None,
    conf_int: bool = False,
    medians: bool = False,
    xlabel: str = "Time",
    alpha: float = 0.05,
) -> Any:
    """Draw each subject's curve as far as it is known, and return the axes.

    Parameters
    ----------
    curves : SurvivalCurves or IncidenceCurves
        Up to seven get a legend from their index; more are drawn as one faint bundle.
    ax : matplotlib.axes.Axes, optional
    until : float, optional
        The end of the time axis.
    conf_int : bool
        Shade pointwise intervals with coverage ``1 - alpha``.
    medians : bool
        Mark where each curve passes one half.
    xlabel : str
    alpha : float
    """
    rising = isinstance(curves, IncidenceCurves)
    curves = curves.complement if rising else curves
    curves = curves[~curves.missing]
    if not len(curves):
        raise DataError("There is no curve to draw.")
    limits.enforce(len(curves), limits.PLOTTED_CURVES, "curves", "Choose some with curves[a:b].")
    ends = curves.evaluator.end(curves.rows)
    if until is None:
        until = float(np.where(np.isinf(ends), curves.quantile(0.9), ends).max())
    checks.number("until", until, strict=True)
    times = _times(curves, until)
    known = np.where(times <= ends[:, None], 1.0, np.nan)
    values = curves.at(times).to_numpy() * known
    values = 1 - values if rising else values
    ax = canvas.axes(ax)
    stepped, few = curves.evaluator.stepped, len(curves) <= len(COLOURS)
    lines = []
    for k, row in enumerate(values):
        style = canvas.line_style(k) if few else {"color": COLOURS[0]}
        drawstyle = "steps-post" if stepped else "default"
        lines += ax.plot(times, row, drawstyle=drawstyle, alpha=1 if few else 0.25, **style)
    if conf_int:
        band, step = curves.conf_int(times, alpha), "post" if stepped else None
        for line, low, high in zip(
            lines, band["lower"].to_numpy() * known, band["upper"].to_numpy()
        ):
            ax.fill_between(times, low, high, step=step, color=line.get_color(), alpha=0.15, lw=0)
    if medians:
        ax.axhline(0.5, **canvas.GUIDE)
        for line, median in zip(lines, curves.median()):
            look = canvas.GUIDE | {"color": line.get_color(), "zorder": 3}
            ax.plot([median] * 2, [0, 0.5], marker="o", markevery=[1], ms=3.5, **look)
    if few and len(lines) > 1:
        canvas.legend(ax, lines, [label(name) for name in curves.index])
    ax.set(xlim=(times[0], until), ylim=(0, 1.02))
    return canvas.name_axes(
        ax, xlabel, "Cumulative incidence" if rising else "Survival probability"
    )


def _times(curves: SurvivalCurves, until: float) -> Floats:
    origin, knots = curves.evaluator.origin, curves.evaluator.knots(curves.rows)
    if knots is None or len(knots) > _POINTS:
        return np.linspace(origin, until, 300 if knots is None else _POINTS)
    return np.unique(np.concatenate([[origin], knots[knots < until], [until]]))
