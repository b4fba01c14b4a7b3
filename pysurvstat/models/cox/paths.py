"""Survival curves of subjects whose covariates change over time."""

from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from pysurvstat.core import checks
from pysurvstat.core.columns import Factor, to_column, to_factor
from pysurvstat.core.curves import Evaluator, SurvivalCurves
from pysurvstat.core.curves.proportional import risk_scores, step_crossing
from pysurvstat.core.errors import DataError
from pysurvstat.core.inference import survival_limits
from pysurvstat.core.risksets import previous, running_sums
from pysurvstat.core.sorting import order_within, search_within, sort_order
from pysurvstat.core.surv import Surv
from pysurvstat.core.table import Table, as_table
from pysurvstat.core.types import Bools, Floats, Ints
from pysurvstat.formula.recipe import NewRows
from pysurvstat.models.cox.predictions import CurveErrors, grid_span


class PathEvaluator(Evaluator):
    """A curve gathers the hazard of each of its subject's *legs*, which are the rows in `order`.

    Subject i owns the legs ``bounds[i]:bounds[i + 1]``. A leg runs from the baseline's point
    `first` to `last`, and `before` is minus the log of survival as it starts.
    """

    width = 32

    def __init__(self, res: Any, rows: NewRows, y: Surv, order: Ints, begins: Bools) -> None:
        self.grid, self.exponent = res.baseline.grid, res.baseline.exponent
        self.order, self.begins, self.strata = order, begins, rows.strata[order]
        self.bounds = np.append(np.flatnonzero(begins), len(order))
        log_risk = res.log_risk(rows)
        self.risk, self.errors = risk_scores(log_risk[order]), CurveErrors(res, rows, log_risk)
        self.first, self.last = (own[order] for own in grid_span(res, rows, y))
        # A baseline that has reached zero has no further steps to give.
        spent = np.isinf(self.exponent[self.first])
        self.first[spent] = self.last[spent] = 0
        self.after = running_sums(self._gained(np.arange(len(order)), self.last), begins)
        self.before, self.stop = previous(self.after, begins), y.time[order]
        opening = np.where(self.last > self.first, self._time(self.first + 1), self.stop)
        self.origin = min(0.0, float(opening[begins].min()))
        # For areas, the legs cover all time from the origin, gaps included.
        self.start = np.where(begins, self.origin, np.asarray(y.start)[order])

    def _time(self, points: Ints, legs: Any = slice(None)) -> Floats:
        """A point that the fit merged with a leg's stop lies at that stop."""
        return np.minimum(self.grid.time[np.minimum(points, self.last[legs])], self.stop[legs])

    @np.errstate(over="ignore")
    def _gained(self, legs: Ints, points: Ints) -> Floats:
        return self.risk[legs] * (self.exponent[points] - self.exponent[self.first[legs]])

    def _locate(self, rows: Ints, times: Floats) -> tuple[Ints, Ints]:
        """The last leg to have started by each time, and the point that it has reached."""
        legs = search_within(self.start, self.bounds, rows[:, None], times) - 1
        legs = np.maximum(legs, self.bounds[rows, None])
        points = self.grid.search(self.grid.time, self.strata[legs], times) - 1
        first, last = self.first[legs], self.last[legs]
        return legs, np.where(times < self.stop[legs], points.clip(first, last), last)

    def survival(self, rows: Ints, times: Floats) -> Floats:
        legs, points = self._locate(rows, times)
        return np.exp(-self.before[legs] - self._gained(legs, points))

    def _error_parts(self, legs: Ints, points: Ints) -> Floats:
        """The variance's own part, and then its slopes, with a column for each leg."""
        own, slope = self.errors.between(self.errors.Z[self.order[legs]], self.first[legs], points)
        return np.vstack([own * self.risk[legs], slope.T]) * self.risk[legs]

    @cached_property
    def _errors_before(self) -> Floats:
        whole = self._error_parts(np.arange(len(self.order)), self.last)
        return previous(running_sums(whole, self.begins), self.begins)

    @np.errstate(over="ignore", invalid="ignore")
    def limits(
        self, rows: Ints, times: Floats, alpha: float, conf_type: str | None
    ) -> tuple[Floats, Floats]:
        legs, points = self._locate(rows, times)
        log_se = np.empty(legs.shape)
        for k, (leg, point) in enumerate(zip(legs.T, points.T)):
            parts = self._errors_before[:, leg] + self._error_parts(leg, point)
            log_se[:, k] = self.errors.combined(parts[0], parts[1:].T)
        return survival_limits(self.survival(rows, times), log_se, alpha, conf_type or "log")

    def crossing(self, rows: Ints, level: Floats) -> Floats:
        def first_above(target: Floats) -> Floats:
            legs = search_within(self.after, self.bounds, rows, target)
            legs -= (never := legs == self.bounds[rows + 1])
            needed = (
                self.exponent[self.first[legs]] + (target - self.before[legs]) / self.risk[legs]
            )
            points = self.grid.search(self.exponent, self.strata[legs], needed)
            return np.where(never, np.nan, self._time(points, legs))

        return step_crossing(first_above, level, self.end(rows))

    def _legs(self, rows: Ints) -> tuple[Ints, Ints]:
        """The legs of these subjects, and the position in `rows` of each one's owner."""
        sizes = self.bounds[rows + 1] - self.bounds[rows]
        owner = np.repeat(np.arange(len(rows)), sizes)
        return np.arange(len(owner)) + (self.bounds[rows + 1] - sizes.cumsum())[owner], owner

    def area(self, rows: Ints, tau: Floats) -> Floats:
        legs, owner = self._legs(rows)
        final = legs + 1 == self.bounds[rows + 1][owner]
        until = np.where(final, np.inf, self.start[legs + ~final])
        span = np.minimum(self.start[legs], tau[owner]), np.minimum(until, tau[owner])
        points = self.first[legs], self.last[legs]
        areas = self.grid.areas(self.exponent, points, span, self.risk[legs])
        return np.bincount(owner, np.exp(-self.before[legs]) * areas, len(rows))

    def end(self, rows: Ints) -> Floats:
        return self.stop[self.bounds[rows + 1] - 1]

    def knots(self, rows: Ints) -> Floats:
        legs = self._legs(rows)[0]
        times, stops = self.grid.times_in(self.strata[legs]), self.end(rows)
        return np.union1d(times[(times >= self.origin) & (times < stops.max())], stops)


def _in_turn(table: Table, y: Surv, subjects: Any) -> tuple[Factor, Ints, Bools]:
    """The subjects; their rows in order of time; and where each one's begin in that order."""
    if y.start is None:
        raise DataError("A covariate path needs (start, stop] rows.")
    column = table[subjects] if isinstance(subjects, str) else subjects
    owner = to_factor(to_column(np.zeros(len(y)) if column is None else column, "id"))
    checks.shared_index({"the rows": table, "id": owner})
    checks.refuse_rows(owner.codes < 0, table.index, "id is missing")
    order = order_within(sort_order(y.start)[0], owner.codes)
    begins = np.append(True, np.diff(owner.codes[order]) > 0)
    overlap = ~begins & (y.start[order] < np.roll(y.time[order], 1))
    remedy = "Name the subjects with id=."
    checks.refuse_rows(overlap, table.index[order], "Intervals overlap", remedy)
    return owner.without_unused(), order, begins


def along_paths(res: Any, new: Any, y: Surv, subjects: Any, rows: NewRows) -> SurvivalCurves:
    """A curve for each subject in the (start, stop] rows of `new`."""
    table, missing = as_table(new), rows.missing | y.missing
    checks.refuse_rows(missing, table.index, "A covariate path has a missing value")
    owner, order, begins = _in_turn(table, y, subjects)
    evaluator, index = PathEvaluator(res, rows, y, order, begins), pd.Index(owner.levels)
    return SurvivalCurves.from_evaluator(evaluator, index, np.zeros(len(index), dtype=bool))
