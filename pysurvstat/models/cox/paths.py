"""Survival curves of subjects whose covariates change over time."""

from typing import Any

import numpy as np
import pandas as pd

from pysurvstat.core import checks
from pysurvstat.core.columns import to_column, to_factor
from pysurvstat.core.curves import SurvivalCurves
from pysurvstat.core.curves.proportional import ProportionalEvaluator, StepGrid
from pysurvstat.core.errors import DataError
from pysurvstat.core.risksets import running_sums
from pysurvstat.core.surv import Surv
from pysurvstat.core.table import as_table
from pysurvstat.core.types import Floats, Ints
from pysurvstat.formula.recipe import NewRows
from pysurvstat.models.cox.predictions import (
    grid_span,
    standard_errors,
)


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
    first, last = (own[order] for own in grid_span(res, rows, y))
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
    log_se = np.sqrt(
        gathered(parts.own, risk**2) + standard_errors(slope.T, res.standard_covariance) ** 2
    )
    grid, n = (
        StepGrid(time, np.append(np.flatnonzero(opening), len(time)), np.where(opening, -1, point)),
        len(owner.levels),
    )
    evaluator = ProportionalEvaluator(
        grid, gathered(baseline.exponent, risk), np.arange(n), np.zeros(n), _PathErrors(log_se)
    )
    return SurvivalCurves.from_evaluator(evaluator, pd.Index(owner.levels), np.zeros(n, dtype=bool))
