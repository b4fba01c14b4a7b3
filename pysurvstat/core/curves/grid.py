"""Curves known at shared times, and joined by steps, lines or a monotone spline."""

from abc import abstractmethod

import numpy as np

from pysurvstat.core.curves.evaluator import LEVEL_TOLERANCE, Evaluator, midpoint_rule
from pysurvstat.core.types import Floats, Ints

INTERPOLATIONS = ("step", "linear", "spline")


class GridEvaluator(Evaluator):
    """Interpolation between values that a subclass supplies block by block.

    `times` begin at the origin. On each interval a curve is a polynomial in the fraction u of
    the interval that has passed.
    """

    def __init__(self, times: Floats, interpolation: str) -> None:
        self.times, self.interpolation = times, interpolation
        self.origin, self.stepped = float(times[0]), interpolation == "step"
        self.width = len(times) * (8 if interpolation == "spline" else 3)
        # The last interval is the flat stretch past the end.
        self.spans = np.append(np.diff(times), np.inf)

    @abstractmethod
    def values(self, rows: Ints) -> Floats:
        """The curves at `times`."""

    def _polynomials(self, values: Floats) -> list[Floats]:
        """The coefficients of 1, u, ... on every interval."""
        if self.stepped:
            return [values]
        fall = np.diff(values, append=values[:, -1:])
        if self.interpolation == "linear" or len(self.times) < 3:
            return [values, fall]
        slopes = _hyman_slopes(self.times, values)
        left, right = np.zeros((2, *values.shape))
        left[:, :-1], right[:, :-1] = (s * self.spans[:-1] for s in (slopes[:, :-1], slopes[:, 1:]))
        return [values, left, 3 * fall - 2 * left - right, left + right - 2 * fall]

    def _locate(self, times: Floats) -> tuple[Ints, Floats]:
        inside = np.clip(times, self.times[0], self.times[-1])
        interval = np.searchsorted(self.times, inside, side="right") - 1
        return interval, (inside - self.times[interval]) / self.spans[interval]

    def survival(self, rows: Ints, times: Floats) -> Floats:
        interval, u = self._locate(times)
        found = _horner(_pick(self._polynomials(self.values(rows)), interval), u)
        return np.where(times < self.origin, 1.0, np.clip(found, 0, 1))

    def crossing(self, rows: Ints, level: Floats) -> Floats:
        values, level = self.values(rows), level[:, None]
        if self.stepped:
            times = np.append(self.times, np.nan)
            reached = times[(values > level + LEVEL_TOLERANCE).sum(axis=1)]
            passed = times[(values >= level - LEVEL_TOLERANCE).sum(axis=1)]
            return midpoint_rule(reached, passed, self.end(rows))
        above = (values > level).sum(axis=1, keepdims=True)
        interval = np.clip(above - 1, 0, max(len(self.times) - 2, 0))
        polynomial, u = _pick(self._polynomials(values), interval), np.zeros(level.shape)
        for halving in range(1, 53):
            trial = u + 0.5**halving
            u = np.where(_horner(polynomial, trial) > level, trial, u)
        found = np.where(above == 0, self.origin, self.times[interval] + u * self.spans[interval])
        return np.where(above == len(self.times), np.nan, found)[:, 0]

    def area(self, rows: Ints, tau: Floats) -> Floats:
        integral = [c / (k + 1) for k, c in enumerate(self._polynomials(self.values(rows)))]
        whole = np.zeros_like(integral[0])
        np.cumsum(np.sum(integral, axis=0)[:, :-1] * self.spans[:-1], axis=1, out=whole[:, 1:])
        interval, u = self._locate(tau[:, None])
        part = _horner(_pick(integral, interval), u) * (tau[:, None] - self.times[interval])
        return (_pick([whole], interval)[0] + part)[:, 0]

    def end(self, rows: Ints) -> Floats:
        return np.full(len(rows), self.times[-1])

    def knots(self, rows: Ints) -> Floats | None:
        return self.times if self.stepped else None


class StoredEvaluator(GridEvaluator):
    """Curves given as a rows-by-times array."""

    def __init__(self, times: Floats, values: Floats, interpolation: str) -> None:
        if times[0] > 0:
            times, values = np.append(0.0, times), np.insert(values, 0, 1.0, axis=1)
        super().__init__(times, interpolation)
        self.stored = values

    def values(self, rows: Ints) -> Floats:
        return self.stored[rows]


def _pick(arrays: list[Floats], interval: Ints) -> list[Floats]:
    return [np.take_along_axis(array, interval, axis=1) for array in arrays]


def _horner(coefficients: list[Floats], u: Floats) -> Floats:
    out = coefficients[-1]
    for coefficient in coefficients[-2::-1]:
        out = out * u + coefficient
    return out


def _hyman_slopes(times: Floats, values: Floats) -> Floats:
    """Knot slopes of R's ``splinefun(method="hyman")``.

    They are those of the cubic spline whose third derivative at each end is that of the cubic
    through the four outer points, clipped so that the curve cannot rise (Hyman 1983).
    """
    from scipy.interpolate import make_interp_spline

    secants = np.diff(values) / np.diff(times)
    second = np.diff(secants) / (times[2:] - times[:-2])
    if len(times) == 3:
        slopes = secants[:, :1] + second * (2 * times - times[0] - times[1])
    else:
        third = 6 * np.diff(second) / (times[3:] - times[:-3])
        ends = ([(3, third[:, 0])], [(3, third[:, -1])])
        slopes = make_interp_spline(times, values.T, bc_type=ends)(times, nu=1).T
    padded = np.pad(secants, ((0, 0), (1, 1)), mode="edge")
    return np.clip(slopes, 3 * np.maximum(padded[:, :-1], padded[:, 1:]), 0)
