"""Solving a regression, and its estimates on the user's scale."""

from collections.abc import Mapping
from functools import cached_property
from typing import Any, Protocol

import numpy as np
import pandas as pd

from pysurvstat.core import checks, limits
from pysurvstat.core.columns import read_numbers
from pysurvstat.core.errors import (
    OptionError,
    listing,
)
from pysurvstat.core.inference import ChiSquareTest
from pysurvstat.core.newton import Solution, quadratic_form
from pysurvstat.core.sandwich import sandwich
from pysurvstat.core.types import Floats, Ints
from pysurvstat.models.options import Controls


class Problem(Protocol):
    """A regression whose rows are sorted and whose parameters are standardised.

    The user's parameters are ``to_user(params) + shift``, where `to_user` is linear and acts on
    the last axis. `constant` completes the log-likelihood.
    """

    order: Ints
    constant: float

    @property
    def shift(self) -> Floats | float: ...
    def to_user(self, params: Floats) -> Floats: ...
    def ridge(self, l2: float) -> Floats: ...
    def scores(self, params: Floats) -> Floats: ...
    def solve(self, l2: float, start: Floats | None, *, maxiter: int, tol: float) -> Solution: ...


class Estimates:
    """Coefficients on the user's scale. Aliased ones, and their covariances, are 0 here.

    Covariances wait until they are asked for, since predictions need none.
    """

    def __init__(
        self,
        names: list[str],
        problem: Problem,
        solution: Solution,
        l2: float,
        robust: bool,
        cluster: Ints | None,
    ) -> None:
        self.names, self.problem, self.solution = names, problem, solution
        self.robust, self._cluster, self._ridge = robust, cluster, problem.ridge(l2)
        self.params = problem.to_user(solution.params) + problem.shift
        self.llf = (
            solution.at.value + float(self._ridge @ solution.params**2) / 2 + problem.constant
        )

    @cached_property
    def _inverse(self) -> Floats:
        return self.solution.covariance()

    def _to_user(self, matrix: Floats) -> Floats:
        return self.problem.to_user(self.problem.to_user(matrix).T)

    @cached_property
    def naive_covariance(self) -> Floats:
        return self._to_user(self._inverse)

    @cached_property
    def covariance(self) -> Floats:
        if not self.robust:
            return self.naive_covariance
        cluster = None if self._cluster is None else self._cluster[self.problem.order]
        return self._to_user(
            sandwich(self._inverse, self.problem.scores(self.solution.params), cluster)
        )

    def wald_test(self, columns: Any) -> ChiSquareTest:
        """That the coefficients in these places are zero, leaving out any that are aliased."""
        own = np.arange(len(self.names))[columns][self.solution.free[columns]]
        statistic = quadratic_form(self.params[own], self.covariance[own][:, own])
        return ChiSquareTest(statistic, len(own))

    @cached_property
    def df(self) -> float:
        free = int(self.solution.free.sum())
        return free - float(self._ridge @ np.diag(self._inverse)) if self._ridge.any() else free


def solve_path(
    problem: Problem, penalties: list[float], names: list[str], controls: Controls, maxiter: int
) -> list[Solution]:
    """Solve from the strongest ridge penalty down, each from the one before."""
    size = min(len(names), len(problem.order)) if all(penalties) else len(names)
    limits.enforce(size, limits.SQUARE_COLUMNS, "coefficients", "Use fewer columns, or CoxNet.")
    start, found = read_start(controls.start_params, names), {}
    for l2 in sorted(set(penalties), reverse=True):
        found[l2] = problem.solve(l2, start, **controls.stopping(maxiter))
        if found[l2].converged:
            start = problem.to_user(found[l2].params) + problem.shift
    return [found[l2] for l2 in penalties]


def read_start(start: Any, names: list[str]) -> Floats | None:
    """`start_params` in the order of `names`; a Series is matched by name."""
    if start is None:
        return None
    if isinstance(start, pd.Series | Mapping):
        if unknown := set(start.keys()).difference(names):
            raise OptionError(f"start_params has {listing(sorted(unknown, key=str))}, not a term.")
        start = [start.get(name, 0.0) for name in names]
    values = read_numbers(start, "start_params")
    if len(values) != len(names):
        raise OptionError(f"start_params needs {len(names)} values, not {len(values)}.")
    checks.finite("start_params", values, None)
    return np.nan_to_num(values)
