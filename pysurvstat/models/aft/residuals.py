"""Residuals of an AFT fit, as R's ``residuals.survreg``."""

from typing import Any

import numpy as np
import pandas as pd

from pysurvstat.core import checks
from pysurvstat.core.errors import NotAvailableError
from pysurvstat.core.types import Floats
from pysurvstat.models.aft.distributions import Extreme
from pysurvstat.models.aft.likelihood import EXACT, INTERVAL, LEFT, row_terms

KINDS = ("response", "deviance", "working", "dfbeta", "dfbetas", "ldcase", "ldresp", "ldshape")


def _saturated(problem: Any, log_scale: Floats) -> tuple[Floats, Floats]:
    """The location that suits each sorted row best, and its likelihood there."""
    bounds, errors = problem.bounds, problem.dist.errors
    best, value = problem.lower.copy(), np.zeros(len(log_scale))
    best[bounds[LEFT] : bounds[INTERVAL]] = problem.upper[bounds[LEFT] : bounds[INTERVAL]]
    between = slice(bounds[INTERVAL], None)
    width, scale = problem.upper[between] - best[between], np.exp(log_scale[between])
    skewed = -scale * np.log(width / scale) + width + scale * np.log(-np.expm1(-width / scale))
    best[between] += skewed if isinstance(errors, Extreme) else width / 2
    for kind in (EXACT, INTERVAL):
        rows = slice(bounds[kind], bounds[kind + 1])
        ends = problem.lower[rows], problem.upper[rows], None
        value[rows] = row_terms(errors, kind, *ends, best[rows], log_scale[rows])[0]
    return best, value


def residuals(res: Any, kind: str, weighted: bool) -> Any:
    checks.choice("kind", kind, KINDS)
    problem, solution, index = res.problem, res.estimates.solution, res.design.index
    (p, n), params, back = problem.Z.shape, solution.params, problem.order.argsort(kind="stable")
    weights = np.ones(n) if problem.weights is None else problem.weights
    terms = np.hstack([own for _, own in problem.terms(params)]) / weights
    value, slope, scale_slope, curvature, mixed, scale_curvature = terms
    log_scale = problem.log_scales(params)
    factor = weights if weighted else np.ones(n)

    def stacked(for_location: Floats, for_scale: Floats) -> Floats:
        scales = (problem.strata == np.arange(problem.n_scales)[:, None]) * for_scale
        return np.vstack([problem.Z * for_location, scales]).T

    if kind.startswith("dfbeta"):
        values = problem.to_user(stacked(slope, scale_slope) @ solution.covariance())
        values *= factor[:, None]
        if kind == "dfbetas":
            se = np.sqrt(np.diag(res.estimates.naive_covariance))
            values /= np.where(solution.free, se, np.nan)
        return pd.DataFrame(values[back], index, res.estimates.names)
    if kind.startswith("ld"):
        scale = np.exp(log_scale)
        parts = {"ldcase": (slope, scale_slope), "ldresp": (curvature * scale, mixed * scale)}
        moved = stacked(*parts.get(kind, (mixed, scale_curvature)))
        values = np.einsum("ij,ij->i", moved @ solution.covariance(), moved)
    elif kind == "working":
        values = slope / curvature * problem.unit
    else:
        if kind == "deviance" and problem.entry is not None:
            raise NotAvailableError("Deviance residuals are not defined with delayed entry.")
        best, most = _saturated(problem, log_scale)
        values = np.sign(slope) * np.sqrt(np.maximum(2 * (most - value), 0))
        if kind == "response":
            fitted = res.predict(kind="lp").to_numpy()[problem.order]
            gap = (best - params[:p] @ problem.Z) * problem.unit
            values = res.dist.back(fitted + gap) - res.dist.back(fitted)
    return pd.Series((values * factor)[back], index, name=kind)
