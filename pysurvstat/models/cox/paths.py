"""Survival curves of subjects whose covariates change over time."""

from typing import Any

import numpy as np
import pandas as pd

from pysurvstat.core import checks
from pysurvstat.core.columns import Factor, to_column, to_factor
from pysurvstat.core.curves import SurvivalCurves
from pysurvstat.core.curves.proportional import ProportionalEvaluator, StepGrid
from pysurvstat.core.errors import DataError
from pysurvstat.core.risksets import running_sums
from pysurvstat.core.surv import Surv
from pysurvstat.core.table import Table, as_table
from pysurvstat.core.types import Bools, Floats, Ints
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


def _in_turn(table: Table, y: Surv, subjects: Any) -> tuple[Factor, Ints, Bools]:
    """The subjects; their rows in order of time; and where each one's begin in that order."""
    if y.start is None:
        raise DataError("A covariate path needs (start, stop] rows.")
    column = table[subjects] if isinstance(subjects, str) else subjects
    owner = to_factor(to_column(np.zeros(len(y)) if column is None else column, "id"))
    checks.shared_index({"the rows": table, "id": owner})
    checks.refuse_rows(owner.codes < 0, table.index, "id is missing")
    order = np.lexsort((y.start, owner.codes))
    begins = np.append(True, np.diff(owner.codes[order]) > 0)
    overlap = ~begins & (y.start[order] < np.roll(y.time[order], 1))
    remedy = "Name the subjects with id=."
    checks.refuse_rows(overlap, table.index[order], "Intervals overlap", remedy)
    return owner.without_unused(), order, begins


def along_paths(res: Any, new: Any, y: Surv, subjects: Any, rows: NewRows) -> SurvivalCurves:
    """A curve for each subject, which gathers the hazard of each of its rows in turn."""
    table, missing = as_table(new), rows.missing | y.missing
    checks.refuse_rows(missing, table.index, "A covariate path has a missing value")
    owner, order, begins = _in_turn(table, y, subjects)

    # Each row gives an opening point, the baseline's points inside it, and its own stop.
    first, last = (own[order] for own in grid_span(res, rows, y))
    sizes = last - first + 2
    row = np.repeat(np.arange(len(y)), sizes)
    step = np.arange(len(row)) - (np.cumsum(sizes) - sizes)[row]
    keep = (step > 0) | begins[row]
    row, step = row[keep], step[keep]
    point, opening = np.minimum(first[row] + step, last[row]), step == 0
    inside, row = ~opening & (step < sizes[row] - 1), order[row]
    baseline, parts, risk = res.baseline, res.curve_variance, np.exp(res.log_risk(rows))[row]

    def gathered(cumulative: Floats, factor: Any) -> Floats:
        with np.errstate(invalid="ignore"):
            increments = cumulative[..., point] - cumulative[..., point - 1]
        increments = np.where(inside, np.nan_to_num(increments, posinf=np.inf), 0)
        return running_sums(increments * factor, opening)

    slope = gathered(baseline.hazard, risk * res.standardized(rows)[row].T)
    slope -= gathered(parts.drift.T, risk)
    through_params = standard_errors(slope.T, res.standard_covariance)
    errors = _PathErrors(np.sqrt(gathered(parts.own, risk**2) + through_params**2))

    time = np.where(inside, np.minimum(baseline.grid.time[point], y.time[row]), y.time[row])
    bounds, n = np.append(np.flatnonzero(opening), len(time)), len(owner.levels)
    grid = StepGrid(np.where(opening, -np.inf, time), bounds, np.where(opening, -1, point))
    exponent = gathered(baseline.exponent, risk)
    evaluator = ProportionalEvaluator(grid, exponent, np.arange(n), np.zeros(n), errors)
    return SurvivalCurves.from_evaluator(evaluator, pd.Index(owner.levels), np.zeros(n, dtype=bool))
