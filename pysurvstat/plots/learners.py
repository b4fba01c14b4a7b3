"""What the learners found. Each figure names the `top` columns, under their `labels`."""

from typing import Any

import numpy as np
import pandas as pd

from pysurvstat.core import checks, limits
from pysurvstat.plots import canvas
from pysurvstat.tables.labels import Labels


def _traces(ax: Any, frame: pd.DataFrame, top: int, labels: Any) -> None:
    """A line for each column: the first `top` named, and the rest in grey."""
    checks.count("top", top)
    canvas.check_series(top)
    words, x = Labels(labels, None, frame.columns), frame.index.to_numpy(float)
    rest = frame.iloc[:, top:].to_numpy()
    ax.plot(x, rest[:, rest.any(axis=0)], color="0.8", lw=0.6)
    named = frame.columns[:top]
    lines = [
        ax.plot(x, frame[name].to_numpy(), **canvas.line_style(k))[0]
        for k, name in enumerate(named)
    ]
    ax.axhline(0, **canvas.GUIDE)
    canvas.legend(ax, lines, [words.name(name) for name in named], above=True)


def coxnet_path(res: Any, *, ax: Any = None, top: int = 5, labels: Any = None) -> Any:
    """Draw a `CoxNet` fit's coefficients per SD along its penalties, marking the chosen one.

    The named columns are the first to enter.
    """
    canvas.require(res, "penalties", "a fitted CoxNet model")
    path, ax = res.path * res.design.X.std(axis=0), canvas.axes(ax, height=3.2)
    order = np.lexsort((-path.abs().sum().to_numpy(), -(path != 0).cummax().sum().to_numpy()))
    _traces(ax, path.iloc[:, order], top, labels)
    ax.axvline(res.penalty, **canvas.GUIDE)
    ax.set_xscale("log")
    ax.invert_xaxis()
    return canvas.name_axes(ax, "Penalty", "Coefficient per SD")


def mtlr_weights(
    res: Any, *, ax: Any = None, top: int = 5, labels: Any = None, xlabel: str = "Time"
) -> Any:
    """Draw an `MTLR` fit's weights over time, naming the columns with the largest."""
    canvas.require(res, "time_points", "a fitted MTLR model")
    weights, ax = res.weights.T, canvas.axes(ax, height=3.2)
    _traces(ax, weights.iloc[:, np.argsort(-weights.abs().sum().to_numpy())], top, labels)
    return canvas.name_axes(ax, xlabel, "Weight per SD")


def importance(res: Any, *, ax: Any = None, top: int = 15, labels: Any = None) -> Any:
    """Draw a forest's permutation importance, given the fit or its `importance()`."""
    checks.count("top", top)
    limits.enforce(top, limits.PLOTTED_ROWS, "bars", "Lower top=.")
    if not isinstance(values := res, pd.Series):
        canvas.require(res, "importance", "a fitted forest")
        values = res.importance()
    words, values = Labels(labels, None, values.index), values.nlargest(top)
    names = [canvas.wrapped(words.name(name), 22) for name in values.index]
    lines = 1 + max(name.count("\n") for name in names)
    ax = canvas.axes(ax, height=0.7 + len(names) * (0.07 + 0.13 * lines))
    ax.barh(range(len(names)), values.to_numpy(), color=canvas.COLOURS[0])
    ax.set_yticks(range(len(names)), names, **canvas.LITERAL)
    ax.set_ylim(len(names) - 0.4, -0.6)
    ax.locator_params(axis="x", nbins=4)
    return canvas.name_axes(ax, "Fall in C-index", "")
