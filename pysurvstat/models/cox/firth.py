"""Firth's penalised Cox fit, and its profile-likelihood inference (Heinze and Schemper 2001)."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np
from scipy.optimize import brentq

from pysurvstat.core.newton import Derivatives, Solution, independent_columns, maximize
from pysurvstat.core.types import Floats
from pysurvstat.models.cox.problem import CoxProblem


class Firth:
    """The log partial likelihood plus half the log determinant of its information."""

    def __init__(self, problem: CoxProblem) -> None:
        self.problem, floor = problem, problem.likelihood.total_events
        self.free = (problem.factor > 0) & independent_columns(problem.null.information, floor)
        self.Z = problem.Z[self.free]
        # The penalty's own curvature changes slowly, so one numerical estimate guides all steps.
        self.correction = np.zeros((len(self.free), len(self.free)))

    def _penalty(self, eta: Floats, information: Floats) -> tuple[float, Floats]:
        """Its gradient is half the risk sets' covariance of z with ``(z - m)' A (z - m)``."""
        likelihood, Z = self.problem.likelihood, self.Z
        sign, log_determinant = np.linalg.slogdet(information)
        if not sign > 0:
            return -np.inf, np.zeros(len(Z))
        inverse, state = np.linalg.inv(information), likelihood.hazards(eta)
        turned = inverse @ Z
        squares = np.einsum("ji,ji->i", turned, Z)
        moments = likelihood.derivatives(np.vstack([Z, squares]), eta).information[-1, :-1]
        sums, shares = likelihood.denominator_sums(np.vstack([np.ones(len(eta)), Z]), state.risk)
        means = sums[1:] / sums[0]
        exposures = (likelihood.exposure(own, state) for own in likelihood.slot_means(Z, state))
        crossed = Z @ sum(map(np.multiply, turned, exposures), np.zeros(len(eta)))
        own = means @ (shares * np.einsum("jk,jk->k", inverse @ means, means))
        return log_determinant / 2, moments / 2 - crossed + own

    def __call__(self, params: Floats) -> Derivatives:
        plain = self.problem.derivatives(params)
        if not plain.is_finite():
            return plain
        information = plain.information[self.free][:, self.free]
        value, slope = self._penalty(self.problem.eta(params), information)
        plain.gradient[self.free] += slope
        return Derivatives(plain.value + value, plain.gradient, plain.information + self.correction)

    def solve(self, *, maxiter: int, tol: float) -> Solution:
        rough = maximize(self, np.zeros(len(self.free)), self.free, maxiter=maxiter, tol=1e-4)
        at, steps = self(rough.params), 1e-5 * np.eye(len(self.free))[self.free]
        curvature = np.zeros_like(self.correction)
        for j, step in zip(np.flatnonzero(self.free), steps):
            curvature[j] = (at.gradient - self(rough.params + step).gradient) / 1e-5
        symmetric = (curvature + curvature.T) / 2
        self.correction = (symmetric - at.information) * np.outer(self.free, self.free)
        found = maximize(self, rough.params, self.free, maxiter=maxiter, tol=tol)
        self.peak = found
        # Standard errors and the reported likelihood are the unpenalised ones at this estimate.
        plain = self.problem.derivatives(found.params)
        return replace(found, at=plain, iterations=found.iterations + rough.iterations)

    def _deviance(self, j: int) -> Callable[[float], float]:
        """Twice the fall of the profile from its peak, as a function of coefficient j."""
        others, start = self.free & (np.arange(len(self.free)) != j), self.peak.params.copy()

        def deviance(value: float) -> float:
            start[j] = value
            with np.errstate(all="ignore"):
                if not self(start).is_finite():
                    return 1e6
            found = maximize(self, start, others, maxiter=100, tol=1e-7)
            start[:] = found.params
            return 2 * (self.peak.at.value - found.at.value)

        return deviance

    def statistics(self) -> Floats:
        """The penalised likelihood-ratio statistic of each coefficient being zero."""
        return np.array(
            [self._deviance(j)(0.0) if own else np.nan for j, own in enumerate(self.free)]
        )

    def limits(self, critical: float) -> Floats:
        """Two rows: where each profile has fallen by half the square of the normal quantile."""
        out, se = np.full((2, len(self.free)), np.nan), np.sqrt(np.diag(self.peak.covariance()))
        for j in np.flatnonzero(self.free):
            for side, sign in enumerate((-1, 1)):
                deviance, near = self._deviance(int(j)), self.peak.params[j]
                step = sign * critical * se[j] * 0.6
                while deviance(near + step) < critical**2:
                    near, step = near + step, 1.5 * step
                out[side, j] = brentq(
                    lambda v, own=deviance: own(v) - critical**2, near, near + step, xtol=1e-9
                )
        return out
