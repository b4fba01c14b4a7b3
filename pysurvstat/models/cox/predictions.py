"""What a Cox fit predicts besides survival curves at fixed covariates."""

from typing import Any

import numpy as np
import pandas as pd

from pysurvstat.core import checks
from pysurvstat.core.columns import to_column, to_factor
from pysurvstat.core.curves import SurvivalCurves
from pysurvstat.core.curves.proportional import ProportionalEvaluator, StepGrid
from pysurvstat.core.errors import DataError
from pysurvstat.core.linear import linear_predictor
from pysurvstat.core.risksets import running_sums
from pysurvstat.core.surv import Surv
from pysurvstat.core.table import as_table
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


def _spread(X: Floats, covariance: Floats) -> Floats:
    return np.sqrt(np.maximum(np.einsum("ij,ij->i", X @ covariance, X), 0))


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
                t: rows.spread(_spread(X[:, s], estimates.covariance[s, s]))
                for t, s in spans.items()
            }
        frames = {name: pd.DataFrame(columns, rows.index) for name, columns in parts.items()}
        return pd.concat(frames, axis=1) if se else frames["estimate"]
    # The value needs only one number for each stratum, which a saved model can keep.
    center = None if reference == "zero" else res.reference_means
    value = linear_predictor(rows.X, estimates.params, center) + rows.offset
    if reference == "strata" and res.design.strata is not None:
        value -= res.stratum_shifts[rows.strata]
    value = value if kind == "lp" else np.exp(value)
    if not se:
        return shaped(rows, kind, value, None)
    error = _spread(_centred(res, rows, reference), estimates.covariance)
    return shaped(rows, kind, value, error * (1 if kind == "lp" else value))


def shaped(rows: NewRows, kind: str, value: Floats, se: Floats | None) -> Any:
    if se is None:
        return pd.Series(rows.spread(value), rows.index, name=kind, copy=False)
    return pd.DataFrame({"estimate": rows.spread(value), "se": rows.spread(se)}, rows.index)


def _span(res: Any, rows: NewRows, y: Surv) -> tuple[Ints, Ints]:
    """The points of the baseline's grid at which each complete row starts and stops."""
    y, grid = y[~rows.missing], res.hazard_baseline.grid
    start = np.full(len(y), -np.inf) if y.start is None else y.start
    # A time that the fit merged with an earlier or later one must land on the same point.
    ends = (np.where(y.missing, -np.inf, own + 1e-12 * np.abs(y.time)) for own in (start, y.time))
    first, last = (grid.locate(rows.strata, own[:, None])[:, 0] for own in ends)
    return first, last


def expected(res: Any, rows: NewRows, y: Surv, kind: str, se: bool, training: bool) -> Any:
    """The cumulative hazard over each row's own follow-up, or the chance of surviving it."""
    (first, last), hazard = _span(res, rows, y), res.hazard_baseline.hazard
    risk = np.exp(res.log_risk(rows)) * np.where(y.missing[~rows.missing], np.nan, 1)
    gained, error = hazard[last] - hazard[first], None
    value = risk * gained
    if training:
        # An event is spared part of the hazard of those tied with it.
        value = y.event - res.residuals("martingale").to_numpy()
    if se:
        parts = res.hazard_variance
        slope = res.standardized(rows) * gained[:, None] - parts.drift[last] + parts.drift[first]
        error = risk * np.sqrt(
            parts.own[last] - parts.own[first] + _spread(slope, res.standard_covariance) ** 2
        )
    if kind == "survival":
        value = np.exp(-value)
        error = None if error is None else error * value
    return shaped(rows, kind, value, error)


class _PathErrors:
    def __init__(self, log_se: Floats) -> None:
        self.log_se = log_se

    def __call__(self, rows: Ints, points: Ints) -> Floats:
        return self.log_se[points]


def along_paths(res: Any, new: Any, y: Surv, subjects: Any, rows: NewRows) -> SurvivalCurves:
    """A curve for each subject, which gathers the hazard of each of its rows in turn."""
    table = as_table(new)
    checks.refuse_rows(
        rows.missing | y.missing, table.index, "A covariate path has a missing value"
    )
    if y.start is None:
        raise DataError("A covariate path needs (start, stop] rows.")
    column = table[subjects] if isinstance(subjects, str) else subjects
    owner = to_factor(
        to_column(np.zeros(len(y)) if column is None else column, "id")
    ).without_unused()
    checks.shared_index({"the rows": table, "id": owner})
    checks.refuse_rows(owner.codes < 0, table.index, "id is missing")
    order = np.lexsort((y.start, owner.codes))
    begins = np.append(True, np.diff(owner.codes[order]) > 0)
    overlap = ~begins & (y.start[order] < np.roll(y.time[order], 1))
    checks.refuse_rows(
        overlap, table.index[order], "Intervals overlap", "Name the subjects with id=."
    )

    # Each row gives an opening point, the baseline's points inside it, and its own stop.
    first, last = (own[order] for own in _span(res, rows, y))
    sizes = last - first + 2
    row, step = (
        np.repeat(np.arange(len(y)), sizes),
        np.arange(sizes.sum()) - np.repeat(np.cumsum(sizes) - sizes, sizes),
    )
    keep = (step > 0) | begins[row]
    row, step = row[keep], step[keep]
    point, opening = np.minimum(first[row] + step, last[row]), step == 0
    inside, row = ~opening & (step < sizes[row] - 1), order[row]
    baseline, parts, risk = res.baseline, res.curve_variance, np.exp(res.log_risk(rows))[row]

    def gathered(cumulative: Floats, factor: Any) -> Floats:
        with np.errstate(invalid="ignore"):
            increments = np.nan_to_num(
                cumulative[..., point] - cumulative[..., point - 1], posinf=np.inf
            )
        return running_sums(np.where(inside, increments, 0) * factor, opening)

    time = np.where(
        opening,
        -np.inf,
        np.where(inside, np.minimum(baseline.grid.time[point], y.time[row]), y.time[row]),
    )
    slope = gathered(baseline.hazard, risk * res.standardized(rows)[row].T) - gathered(
        parts.drift.T, risk
    )
    log_se = np.sqrt(gathered(parts.own, risk**2) + _spread(slope.T, res.standard_covariance) ** 2)
    grid, n = (
        StepGrid(time, np.append(np.flatnonzero(opening), len(time)), np.where(opening, -1, point)),
        len(owner.levels),
    )
    evaluator = ProportionalEvaluator(
        grid, gathered(baseline.exponent, risk), np.arange(n), np.zeros(n), _PathErrors(log_se)
    )
    return SurvivalCurves.from_evaluator(evaluator, pd.Index(owner.levels), np.zeros(n, dtype=bool))
