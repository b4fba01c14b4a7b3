"""A Cox fit's linear predictors and expected events, and their standard errors."""

from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from pysurvstat.core import checks
from pysurvstat.core.curves.proportional import risk_scores
from pysurvstat.core.surv import Surv
from pysurvstat.core.types import Floats, Ints
from pysurvstat.formula.recipe import NewRows

KINDS = ("lp", "risk", "expected", "survival", "terms")


def sample_means(res: Any) -> Floats:
    """R's reference subject: the mean of each column, but 0 for those of -1, 0 and 1."""
    design, problem = res.design, res.problem
    means = problem.centers[0]
    if design.strata is not None:
        means = np.diff(problem.sets.row_bounds) @ problem.centers / res.nobs
    # R weights these means only in an unpenalised fit of right-censored rows.
    if design.weights is not None and design.y.start is None and not res.model.options.l2:
        means = np.average(design.X, axis=0, weights=design.weights)
    signs = np.arange(len(means))
    # The first rows rule most columns out.
    for rows in (slice(16), slice(None)):
        if len(signs):
            values = problem.unscaled(signs, rows)
            signs = signs[np.abs(values - np.rint(values).clip(-1, 1)).max(axis=1) <= 1e-14]
    return np.where(np.bincount(signs, minlength=len(means)), 0, means)


def stratum_means(res: Any) -> Floats:
    """Each stratum's column means; the sample's reference subject if there are no strata."""
    design = res.design
    if design.strata is None:
        return res.reference_means[None]
    codes = design.strata.codes
    weights = np.ones(res.nobs) if design.weights is None else design.weights
    totals = [np.bincount(codes, x * weights) for x in design.X.T]
    return (np.reshape(totals, (-1, codes.max() + 1)) / np.bincount(codes, weights)).T


def stratum_shifts(res: Any) -> Floats:
    """The linear predictor at each stratum's means, relative to the reference subject's."""
    design = res.design
    offset = 0 if design.offset is None or design.strata is None else design.offset.mean()
    return (res.stratum_means - res.reference_means) @ res.estimates.params + offset


def _centred(res: Any, rows: NewRows, reference: str) -> Floats:
    if reference == "strata" and res.design.strata is not None:
        return rows.X - res.stratum_means[rows.strata]
    return rows.X if reference == "zero" else rows.X - res.reference_means


def standard_errors(X: Floats, covariance: Floats) -> Floats:
    return np.sqrt(np.maximum(np.einsum("ij,ij->i", X @ covariance, X), 0))


class CurveErrors:
    """The standard errors of some rows' cumulative hazards; see `CurveVariance`.

    They cost more than the curves, so nothing is computed until they are asked for. `plain` asks
    for those of ``exp(-hazard)``, whatever the model's own kind of curve.
    """

    def __init__(self, res: Any, rows: NewRows, log_risk: Floats, *, plain: bool = False) -> None:
        self.res, self.rows, self.log_risk, self.plain = res, rows, log_risk, plain

    @cached_property
    def Z(self) -> Floats:
        return self.res.standardized(self.rows)

    def between(self, Z: Floats, first: Ints | int, last: Ints) -> tuple[Floats, Floats]:
        """``own`` and ``q`` of some rows of `Z`, between two points, at a risk score of 1."""
        res = self.res
        hazard = (res.hazard_baseline if self.plain else res.baseline).hazard
        parts = res.hazard_variance if self.plain else res.curve_variance
        slope = Z * (hazard[last] - hazard[first])[:, None]
        slope -= parts.drift.take(last, axis=0)
        slope += parts.drift.take(first, axis=0)
        return parts.own[last] - parts.own[first], slope

    def combined(self, own: Floats, slope: Floats) -> Floats:
        return np.sqrt(own + standard_errors(slope, self.res.standard_covariance) ** 2)

    @np.errstate(over="ignore")
    def __call__(self, rows: Ints, points: Ints) -> Floats:
        """From the start, which is point 0 as far as sums go, to each column of `points`."""
        out, Z = np.empty(points.shape), self.Z[rows]
        for k, last in enumerate(points.T):
            out[:, k] = self.combined(*self.between(Z, 0, last))
        return risk_scores(self.log_risk[rows, None]) * out


def linear(res: Any, rows: NewRows, kind: str, reference: str | None, se: bool) -> Any:
    reference = reference or ("sample" if kind == "terms" else "strata")
    checks.choice("reference", reference, ("strata", "sample", "zero"))
    estimates = res.estimates
    if kind == "terms":
        X = _centred(res, rows, reference)
        spans = res.design.recipe.coding.slices
        parts = {
            "estimate": {t: rows.spread(X[:, s] @ estimates.params[s]) for t, s in spans.items()}
        }
        if se:
            parts["se"] = {
                t: rows.spread(standard_errors(X[:, s], estimates.covariance[s, s]))
                for t, s in spans.items()
            }
        frames = {name: pd.DataFrame(columns, rows.index) for name, columns in parts.items()}
        return pd.concat(frames, axis=1) if se else frames["estimate"]
    # The value needs only one number for each stratum, which a saved model can keep.
    center = None if reference == "zero" else res.reference_means
    value = rows.linear(estimates.params, center)
    if reference == "strata" and res.design.strata is not None:
        value -= res.stratum_shifts[rows.strata]
    value = value if kind == "lp" else np.exp(value)
    if not se:
        return shaped(rows, kind, value, None)
    error = standard_errors(_centred(res, rows, reference), estimates.covariance)
    return shaped(rows, kind, value, error * (1 if kind == "lp" else value))


def shaped(rows: NewRows, kind: str, value: Floats, se: Floats | None) -> Any:
    if se is None:
        return rows.series(value, kind)
    return pd.DataFrame({"estimate": rows.spread(value), "se": rows.spread(se)}, rows.index)


def grid_span(res: Any, rows: NewRows, y: Surv) -> tuple[Ints, Ints]:
    """The points of the baseline's grid at which each complete row starts and stops."""
    y, grid = y[~rows.missing], res.hazard_baseline.grid
    start = np.full(len(y), -np.inf) if y.start is None else y.start
    # A time that the fit merged with an earlier or later one must land on the same point.
    ends = (np.where(y.missing, -np.inf, own + 1e-12 * np.abs(y.time)) for own in (start, y.time))
    first, last = (grid.locate(rows.strata, own[:, None])[:, 0] for own in ends)
    return first, last


def expected(res: Any, rows: NewRows, y: Surv, kind: str, se: bool, training: bool) -> Any:
    """The cumulative hazard over each row's own follow-up, or the chance of surviving it."""
    (first, last), hazard = grid_span(res, rows, y), res.hazard_baseline.hazard
    log_risk = res.log_risk(rows)
    risk = np.exp(log_risk) * np.where(y.missing[~rows.missing], np.nan, 1)
    value, error = risk * (hazard[last] - hazard[first]), None
    if training:
        # An event is spared part of the hazard of those tied with it.
        value = y.event - res.residuals("martingale").to_numpy()
    if se:
        errors = CurveErrors(res, rows, log_risk, plain=True)
        error = risk * errors.combined(*errors.between(errors.Z, first, last))
    if kind == "survival":
        value = np.exp(-value)
        error = None if error is None else error * value
    return shaped(rows, kind, value, error)
