"""The elastic-net path of a Cox model, by proximal quasi-Newton steps.

Each step solves a quadratic model on a working set of columns. Its curvature is the exact
information, kept up to date by BFGS and recomputed only when steps stop shrinking fast. So a
penalty costs about two gradients, which also check the columns outside the set.
"""

import math
from collections.abc import Iterable, Iterator
from dataclasses import dataclass

import numpy as np

from pysurvstat.core.newton import independent_columns
from pysurvstat.core.types import Floats, Ints
from pysurvstat.models.cox.problem import CoxProblem
from pysurvstat.models.coxnet.quadratic import cost, solve_quadratic, update_curvature


@dataclass(frozen=True)
class Point:
    """A solution in the problem's standardised coefficients, and its log partial likelihood."""

    penalty: float
    params: Floats
    loglik: float
    converged: bool


class Path:
    """Minimise minus the log partial likelihood over the total weight, plus glmnet's penalty.

    `factors` weight each column's penalty, and `spread` is its weighted standard deviation in Z.
    """

    def __init__(
        self,
        problem: CoxProblem,
        factors: Floats,
        spread: Floats,
        l1_ratio: float,
        maxiter: int,
        tol: float,
    ) -> None:
        self.problem, self.l1_ratio, self.maxiter, self.tol = problem, l1_ratio, maxiter, tol
        total = problem.likelihood.weights.sum()
        self.lasso, self.ridge = total * factors * spread, total * factors * spread**2
        self.usable, self.free = problem.factor > 0, factors == 0
        self.work: Ints = np.empty(0, dtype=np.intp)
        self.curvature: Floats | None = None
        self.move_to(np.zeros(len(factors)))
        if (forced := np.flatnonzero(self.free & self.usable)).size:
            information = problem.likelihood.derivatives(problem.Z[forced], self.eta).information
            floor = problem.likelihood.total_events
            self.usable[forced] = independent_columns(information, floor)
        self.n_usable = np.count_nonzero(self.usable)
        self.null = self.solve(1e100, tol * 1e-3)
        self.move_to(self.null.params)
        penalised = self.usable & ~self.free
        pull = np.abs(self.gradient[penalised]) / self.lasso[penalised]
        self.largest = float(pull.max(initial=0)) / max(l1_ratio, 1e-3)

    @np.errstate(all="ignore")
    def move_to(self, params: Floats) -> None:
        """Start again from these coefficients."""
        self._choose(np.flatnonzero(params))
        self._evaluate(params)

    def _choose(self, work: Ints) -> None:
        Z = self.problem.Z
        self.work, self.columns, self.curvature = work, Z if len(work) == len(Z) else Z[work], None

    def _evaluate(self, params: Floats) -> None:
        problem, likelihood = self.problem, self.problem.likelihood
        self.params, self.eta = params, params[self.work].dot(self.columns)
        if problem.offset is not None:
            self.eta += problem.offset
        state = likelihood.hazards(self.eta)
        self.value = likelihood.value(self.eta, state)
        self.gradient = problem.Z.dot(likelihood.observed - state.expected)

    def _widen(self, lasso: Floats) -> bool:
        """If a column outside the working set should enter, make a new set with room to spare."""
        if len(self.work) == self.n_usable:
            return False
        excess = np.abs(self.gradient) / np.maximum(lasso, 1e-300)
        excess[~self.usable] = -1
        outside = excess > 1 + 1e-9
        outside[self.work] = False
        if not outside.any():
            return False
        kept = self.usable & ((self.params != 0) | self.free)
        excess[kept] = np.inf
        # The information costs rows times columns squared, so tall data can afford more.
        spare = int(np.clip(len(self.eta) // 20, 40, 500))
        spare = max(spare, int(min(outside.sum(), kept.sum())))
        size = min(np.count_nonzero(kept) + spare, self.n_usable)
        self._choose(np.sort(np.argpartition(-excess, size - 1)[:size]))
        return True

    @np.errstate(all="ignore")
    def solve(self, penalty: float, tol: float | None = None) -> Point:
        """Go from the current coefficients to the solution at `penalty`."""
        tol = tol or self.tol
        lasso = penalty * self.l1_ratio * self.lasso
        ridge = penalty * (1 - self.l1_ratio) * self.ridge

        previous = np.inf
        for _ in range(self.maxiter):
            if self._widen(lasso):
                previous = np.inf
            work, start, value, gradient = self.work, self.params, self.value, self.gradient
            if self.curvature is None:
                exact = self.problem.likelihood.derivatives(self.columns, self.eta)
                self.curvature = exact.information
            proposal = start.copy()
            proposal[work] = solve_quadratic(
                self.curvature, gradient[work], start[work], lasso[work], ridge[work], tol / 100
            )
            step = proposal - start
            size = np.maximum.reduce(np.abs(step), initial=0)
            # Steps shrink by a steady factor, which foretells the error left after this one.
            shrink = min(max(size / previous, 0.05), 1) if previous < np.inf else 1
            if size * shrink <= tol:
                return Point(penalty, proposal, value + float(gradient @ step), True)
            floor = value - cost(start, lasso, ridge) - 1e-11 * max(abs(value), 1)
            for halving in range(40):
                self._evaluate(proposal if halving == 0 else start + step / 2**halving)
                gain = self.value - cost(self.params, lasso, ridge) - floor
                if gain >= 0 and math.isfinite(self.gradient.dot(self.gradient)):
                    break
            else:
                self._evaluate(start)
                break
            if halving or (previous < np.inf and size > 0.3 * previous):
                self.curvature = None
            else:
                update_curvature(self.curvature, step[work], (gradient - self.gradient)[work])
            previous = size
        return Point(penalty, self.params, self.value, False)

    def penalties(self, count: int, min_ratio: float | None) -> Floats:
        """glmnet's sequence: even in the log, down from where the first column enters."""
        p, n = self.problem.Z.shape
        return self.largest * np.geomspace(1, min_ratio or (0.01 if n < p else 1e-4), count)

    def walk(self, penalties: Iterable[float], *, stop_early: bool) -> Iterator[Point]:
        """Solve each penalty from the one before.

        As in glmnet, stop early once 99% of the deviance is explained, or once four steps have
        added less than a thousandth of what is.
        """
        likelihood, gains = self.problem.likelihood, []
        sizes = likelihood.event_weight[likelihood.event_weight > 0]
        room = -float(sizes @ np.log(sizes)) - self.null.loglik
        for penalty in penalties:
            yield (point := self.solve(penalty))
            gains.append(point.loglik - self.null.loglik)
            stalled = len(gains) > 4 and gains[-1] - gains[-5] < 1e-3 * gains[-1]
            if stop_early and (stalled or gains[-1] > 0.99 * room or not point.converged):
                return
