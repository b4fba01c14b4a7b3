"""Firth's penalised Cox fit, and its profile-likelihood inference (Heinze and Schemper 2001)."""

from dataclasses import replace
from functools import cached_property

import numpy as np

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

    @cached_property
    def _covariance(self) -> Floats:
        return self.peak.covariance()

    def _climb(self, j: int, value: float, start: Floats) -> Solution | None:
        """A peak with coefficient j at `value`; None if the likelihood overflows at the start."""
        own = np.arange(len(start)) == j
        start = np.where(own, value, start)
        with np.errstate(all="ignore"):
            at = self(start)
        if not at.is_finite():
            return None
        return maximize(self, start, self.free & ~own, maxiter=100, tol=1e-7, at_start=at)

    def _profile(self, j: int, value: float, near: Solution) -> Solution | None:
        """The best fit with coefficient j at `value`, given one that is `near` it.

        The others start where a normal likelihood would put them. If that is far from the truth,
        the data are sparse and there may be several peaks, so other starts are tried too.
        """
        peak, tangent = self.peak.params, self._covariance[j] / self._covariance[j, j]
        found = self._climb(j, value, near.params + (value - near.params[j]) * tangent)
        normal, se = peak + (value - peak[j]) * tangent, np.sqrt(self._covariance.diagonal())
        if found is not None and (np.abs(found.params - normal) <= 0.1 * se).all():
            return found
        starts = peak, 0 * peak, 2 * peak, 2 * normal - peak
        return min([found, *(self._climb(j, value, own) for own in starts)], key=self._deviance)

    def _deviance(self, profile: Solution | None) -> float:
        return np.inf if profile is None else 2 * max(self.peak.at.value - profile.at.value, 0.0)

    def statistics(self) -> Floats:
        """The penalised likelihood-ratio statistic of each coefficient being zero."""
        out = np.full(len(self.free), np.nan)
        for j in np.flatnonzero(self.free).tolist():
            out[j] = self._deviance(self._profile(j, 0.0, self.peak))
        return out

    def _limit(self, j: int, critical: float, sign: int) -> float:
        """Newton's method on the root of the deviance, which is nearly straight, within a bracket.

        Distances are in standard errors from the peak.
        """
        near, unit = self.peak, sign * np.sqrt(self._covariance[j, j])
        inside, outside, distance = 0.0, np.inf, critical
        while outside - inside > 1e-10 * (1 + inside):
            profile = self._profile(j, self.peak.params[j] + distance * unit, near)
            root, proposal = np.sqrt(self._deviance(profile)), np.inf
            inside, outside = (distance, outside) if root < critical else (inside, distance)
            if profile is not None and (fall := -profile.at.gradient[j] * unit) > 0:
                near, proposal = profile, distance + (critical - root) * root / fall
                if abs(critical - root) < 1e-6:
                    return self.peak.params[j] + proposal * unit
            most = min(outside, 2 * distance)
            distance = proposal if inside < proposal < most else (inside + most) / 2
        return self.peak.params[j] + distance * unit

    def limits(self, critical: float) -> Floats:
        """Two rows: where each profile has fallen by half the square of the normal quantile."""
        out = np.full((2, len(self.free)), np.nan)
        for j in np.flatnonzero(self.free).tolist():
            out[:, j] = self._limit(j, critical, -1), self._limit(j, critical, 1)
        return out
