"""How an effect changes with time, or along a covariate."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from pysurvstat.core import checks
from pysurvstat.core.columns import to_numbers
from pysurvstat.core.errors import DataError
from pysurvstat.core.formatting import format_pvalue
from pysurvstat.core.inference import critical_value
from pysurvstat.models.cox.diagnostics import transformed_times
from pysurvstat.plots import canvas
from pysurvstat.tables.effects import Terms, known_names
from pysurvstat.tables.labels import Labels


def schoenfeld(
    res: Any,
    name: str,
    *,
    ax: Any = None,
    transform: str = "km",
    labels: Any = None,
    levels: Any = None,
    xlabel: str = "Time",
    alpha: float = 0.05,
) -> Any:
    """Draw one Cox coefficient's scaled Schoenfeld residuals, which trace it over time.

    The smooth is a least-squares cubic spline with a pointwise band; the dotted line is the fitted
    coefficient, and the p-value that of `test_ph`.
    """
    from scipy.interpolate import BSpline

    canvas.require(res, "test_ph", "a fitted Cox model")
    residuals = res.residuals("scaled_schoenfeld")
    checks.choice("name", name, list(res.params.dropna().index))
    times, values = residuals.index.get_level_values(-1).to_numpy(float), residuals[name].to_numpy()
    x = transformed_times(res, transform, times)
    if len(np.unique(x)) < 6:
        raise DataError("A Schoenfeld plot needs events at six or more times.")
    knots = np.quantile(np.unique(x), [0, 0, 0, 0, 0.5, 1, 1, 1, 1])
    grid = np.linspace(x.min(), x.max(), 100)
    basis, along = (BSpline.design_matrix(own, knots, 3).toarray() for own in (x, grid))
    carry = along @ np.linalg.pinv(basis.T @ basis)
    smooth, variance = carry @ (basis.T @ values), len(x) * res.naive_cov_params.loc[name, name]
    margin = critical_value(alpha) * np.sqrt(variance * (carry * along).sum(axis=1))
    ax = canvas.axes(ax)
    ax.plot(x, values, ".", color="0.5", ms=2.5, mew=0, rasterized=len(x) > 2000)
    ax.plot(grid, smooth, **canvas.line_style(0))
    canvas.band(ax, grid, smooth - margin, smooth + margin, 0)
    ax.axhline(res.params[name], **canvas.GUIDE | {"color": "black", "zorder": 3})
    order = np.argsort(times)
    ticks = np.unique([float(f"{t:.2g}") for t in np.interp(grid[10::20], x[order], times[order])])
    ax.set_xticks(np.interp(ticks, times[order], x[order]), [f"{t:g}" for t in ticks])
    pvalue = format_pvalue(res.test_ph(transform, terms=False).loc[name, "pvalue"], relation=True)
    ax.set_title(f"Proportional hazards P {pvalue}", size=canvas.SIZE, loc="right")
    shown = Terms(res, Labels(labels, levels, known_names(res))).coefficient_labels()[name]
    return canvas.name_axes(ax, xlabel, f"Coefficient of {shown}")


def effect_curve(
    res: Any,
    column: str,
    *,
    ax: Any = None,
    reference: float | None = None,
    at: Mapping[str, Any] | None = None,
    xlabel: str | None = None,
    alpha: float = 0.05,
) -> Any:
    """Draw the hazard (or time) ratio along a column, such as a spline's, with its band.

    It is against `reference`, by default the median, over the central 98% of the training values.
    `at` gives one value to each column that the effect depends on.
    """
    canvas.require(res, "contrast", "a fitted regression")
    values = to_numbers(res.model.source.table[column], column)[res.design.positions]
    reference = float(np.nanmedian(values)) if reference is None else reference
    low, high = np.nanquantile(values, [0.01, 0.99])
    grid = np.union1d(np.linspace(low, high, 200), [reference])
    found = res.contrast({column: grid}, {column: reference}, at=at, alpha=alpha)
    if len(found) > len(grid):
        raise DataError("Give at= one value for each column, and draw each setting on its own.")
    ax = canvas.axes(ax)
    ax.plot(grid, found["estimate"].to_numpy(), **canvas.line_style(0))
    canvas.band(ax, grid, found["lower"], found["upper"], 0)
    ax.axhline(float(bool(res.effect)), **canvas.GUIDE)
    if res.effect:
        ax.set_yscale("log")
        canvas.ratio_axis(ax.yaxis, *ax.get_ylim())
    effect = (res.effect or "difference").capitalize()
    return canvas.name_axes(ax, xlabel or column, f"{effect} against {reference:.4g}")
