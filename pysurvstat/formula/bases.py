"""Splines, polynomials and scaling, equal to R's column for column."""

from typing import Any

import numpy as np

from pysurvstat.core import limits
from pysurvstat.core.types import Floats
from pysurvstat.formula.values import Basis, as_list, column, numeric, observed, stateful, whole


def _learn_knots(
    state: dict[str, Any], x: Any, df: Any, fixed: int, knots: Any, boundary: Any
) -> None:
    """Keep the boundary and the interior knots, which by default are quantiles."""
    seen = observed(x)
    low, high = (seen.min(), seen.max()) if boundary is None else sorted(as_list(boundary))
    if not low < high:
        raise ValueError("a spline needs more than one distinct value")
    if knots is not None:
        inner = np.sort(numeric(as_list(knots)))
        whole(len(inner), "the number of knots", 0, limits.SPLINE_COLUMNS)
        if not ((low <= inner) & (inner <= high)).all():
            raise ValueError(f"knots must lie between {low:g} and {high:g}")
    else:
        count = 0 if df is None else whole(df, "df", fixed, limits.SPLINE_COLUMNS) - fixed
        inside = seen[(seen >= low) & (seen <= high)]
        inner = np.quantile(inside, np.linspace(0, 1, count + 2)[1:-1])
        for edge in (low, high):
            # R moves a quantile that falls on a boundary an eighth of the way to the next knot.
            on_edge = inner == edge
            if on_edge.all() and count:
                raise ValueError("all interior knots fall on a boundary; give knots= or a lower df")
            if on_edge.any():
                gaps = inner[~on_edge] - edge
                inner[on_edge] += gaps[np.abs(gaps).argmin()] / 8
    state.update(boundary=[float(low), float(high)], knots=inner.tolist())


def _b_splines(state: dict[str, Any], degree: int, intercept: bool) -> Any:
    from scipy.interpolate import BSpline

    low, high = state["boundary"]
    knots = np.array([low] * (degree + 1) + state["knots"] + [high] * (degree + 1))
    return BSpline(knots, np.eye(len(knots) - degree - 1)[:, 0 if intercept else 1 :], degree)


def _rows(x: Any) -> Floats:
    values = numeric(column(x))
    if np.isinf(values).any():
        raise ValueError("there are infinite values")
    return values


@stateful
def bs(
    state: dict[str, Any],
    x: Any,
    df: Any = None,
    knots: Any = None,
    degree: Any = 3,
    intercept: bool = False,
    Boundary_knots: Any = None,
    *,
    include_intercept: bool = False,
) -> Basis:
    """B-splines. Outside the boundary the outer polynomials continue."""
    degree, intercept = whole(degree, "degree", 1, 20), bool(intercept or include_intercept)
    if not state:
        _learn_knots(state, x, df, degree + intercept, knots, Boundary_knots)
    return Basis.numbered(_b_splines(state, degree, intercept)(_rows(x)))


@stateful
def ns(
    state: dict[str, Any],
    x: Any,
    df: Any = None,
    knots: Any = None,
    intercept: bool = False,
    Boundary_knots: Any = None,
) -> Basis:
    """Natural cubic splines: B-splines rotated so that none curves at the boundary."""
    if not state:
        _learn_knots(state, x, df, 1 + bool(intercept), knots, Boundary_knots)
    splines, values = _b_splines(state, 3, bool(intercept)), _rows(x)
    # Adding 0 clears negative zeros, whose sign would flip a reflection.
    rotation, _ = np.linalg.qr(splines(state["boundary"], nu=2).T + 0.0, mode="complete")
    splines.c = np.ascontiguousarray(splines.c @ rotation[:, 2:])
    nearest = np.clip(values, *state["boundary"])
    out = splines(nearest)
    outside = np.flatnonzero(np.abs(values - nearest) > 0)
    out[outside] += (values - nearest)[outside, None] * splines(nearest[outside], nu=1)
    return Basis.numbered(out)


@stateful
def poly(state: dict[str, Any], x: Any, degree: Any = 1, *, raw: bool = False) -> Basis:
    from formulaic.transforms import poly as orthogonal

    values, degree = _rows(x), whole(degree, "degree", 1, 30)
    if raw:
        return Basis.numbered(values[:, None] ** np.arange(1, degree + 1))
    if not state and len(np.unique(observed(values))) <= degree:
        raise ValueError("the degree must be less than the number of distinct values")
    return Basis.numbered(np.asarray(orthogonal(values, degree, _state=state), dtype=float))


@stateful
def scale(state: dict[str, Any], x: Any, center: Any = True, scale: Any = True) -> Floats:
    if not state:
        seen = observed(x)
        state["center"] = float(seen.mean() if center is True else center)
        spread = np.sqrt(np.sum((seen - state["center"]) ** 2) / max(len(seen) - 1, 1))
        state["scale"] = float(spread if scale is True else scale) or 1.0
    return (numeric(column(x)) - state["center"]) / state["scale"]


@stateful
def center(state: dict[str, Any], x: Any) -> Floats:
    return scale(state, x, True, False)
