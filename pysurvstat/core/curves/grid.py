"""Curves known at shared times, and joined by steps, lines or a monotone spline."""

from abc import abstractmethod
from functools import cached_property

import numpy as np

from pysurvstat.core.curves.evaluator import LEVEL_TOLERANCE, Evaluator, midpoint_rule
from pysurvstat.core.jit import reduction_kernel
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

    @cached_property
    def _slope_map(self) -> tuple[Floats, Ints, Ints]:
        """Each knot's slope as weights on the values, and the run of weights that matter."""
        weights = np.ascontiguousarray(_spline_slopes(self.times, np.eye(len(self.times))).T)
        matters = np.abs(weights) > 1e-18 * np.abs(weights).max(axis=1, keepdims=True)
        return weights, matters.argmax(axis=1), len(weights) - matters[:, ::-1].argmax(axis=1)

    def _slopes(self, values: Floats, knots: Ints) -> Floats:
        out = np.empty((len(values), knots.shape[1]))
        _monotone_slopes(np.ascontiguousarray(values), self.spans, *self._slope_map, knots, out)
        return out

    def _polynomials(self, values: Floats, interval: Ints) -> list[Floats]:
        """The coefficients of 1, u, ... on the given intervals of each curve."""
        last, start = len(self.times) - 1, _pick(values, interval)
        if self.stepped:
            return [start]
        following = np.minimum(interval + 1, last)
        fall = _pick(values, following) - start
        if self.interpolation == "linear" or last < 2:
            return [start, fall]
        span = np.where(interval < last, self.spans[interval], 0)
        left, right = (self._slopes(values, knots) * span for knots in (interval, following))
        return [start, left, 3 * fall - 2 * left - right, left + right - 2 * fall]

    def _locate(self, times: Floats) -> tuple[Ints, Floats]:
        inside = np.clip(times, self.times[0], self.times[-1])
        interval = np.searchsorted(self.times, inside, side="right") - 1
        return interval, (inside - self.times[interval]) / self.spans[interval]

    def survival(self, rows: Ints, times: Floats) -> Floats:
        interval, u = self._locate(times)
        found = _horner(self._polynomials(self.values(rows), interval), u)
        if not self.stepped:
            found.clip(0, 1, out=found)
        early = times < self.origin
        return np.where(early, 1.0, found) if np.count_nonzero(early) else found

    def crossing(self, rows: Ints, level: Floats) -> Floats:
        values, level = self.values(rows), level[:, None]
        if self.stepped:
            times = np.append(self.times, np.nan)
            reached = times[(values > level + LEVEL_TOLERANCE).sum(axis=1)]
            passed = times[(values >= level - LEVEL_TOLERANCE).sum(axis=1)]
            return midpoint_rule(reached, passed, self.end(rows))
        above = (values > level).sum(axis=1, keepdims=True)
        interval = np.clip(above - 1, 0, max(len(self.times) - 2, 0))
        polynomial, u = self._polynomials(values, interval), np.zeros(level.shape)
        for halving in range(1, 53):
            trial = u + 0.5**halving
            u = np.where(_horner(polynomial, trial) > level, trial, u)
        found = np.where(above == 0, self.origin, self.times[interval] + u * self.spans[interval])
        return np.where(above == len(self.times), np.nan, found)[:, 0]

    def area(self, rows: Ints, tau: Floats) -> Floats:
        every = np.arange(np.searchsorted(self.times, tau.max(), side="right"))[None]
        passed = np.clip(tau[:1, None] if np.ptp(tau) == 0 else tau[:, None], None, self.times[-1])
        passed = np.clip(passed - self.times[every], 0, self.spans[every])
        integral = [c / (k + 1) for k, c in enumerate(self._polynomials(self.values(rows), every))]
        return (_horner(integral, passed / self.spans[every]) * passed).sum(axis=1)

    def end(self, rows: Ints) -> Floats:
        return np.full(len(rows), self.times[-1])

    def knots(self, rows: Ints) -> Floats | None:
        return self.times if self.stepped else None


def _pick(values: Floats, places: Ints) -> Floats:
    """Some columns of `values`. `places` has one row for all, or one for each."""
    return values.T[places[0]].T if len(places) == 1 else np.take_along_axis(values, places, axis=1)


def _horner(coefficients: list[Floats], u: Floats) -> Floats:
    out = coefficients[-1]
    for coefficient in coefficients[-2::-1]:
        out = out * u + coefficient
    return out


def _spline_slopes(times: Floats, values: Floats) -> Floats:
    """Knot slopes of R's default cubic spline, which are linear in the values.

    Its third derivative at each end is that of the cubic through the four outer points.
    """
    from scipy.interpolate import make_interp_spline

    secants = np.diff(values) / np.diff(times)
    second = np.diff(secants) / (times[2:] - times[:-2])
    if len(times) == 3:
        return secants[:, :1] + second * (2 * times - times[0] - times[1])
    third = 6 * np.diff(second) / (times[3:] - times[:-3])
    ends = ([(3, third[:, 0])], [(3, third[:, -1])])
    return make_interp_spline(times, values.T, bc_type=ends)(times, nu=1).T


@reduction_kernel
def _monotone_slopes(
    values: Floats, spans: Floats, weights: Floats, low: Ints, high: Ints, knots: Ints, out: Floats
) -> None:
    """The slopes at `knots`, which has one row for all curves or one for each.

    Hyman's (1983) filter: a slope within three times both secants cannot make a rise.
    """
    for i in range(len(out)):
        for k in range(out.shape[1]):
            knot, slope = knots[min(i, len(knots) - 1), k], 0.0
            for j in range(np.uint64(low[knot]), np.uint64(high[knot])):
                slope += weights[knot, j] * values[i, j]
            a, b = max(knot - 1, 0), min(knot, len(spans) - 2)
            earlier = (values[i, a + 1] - values[i, a]) / spans[a]
            later = (values[i, b + 1] - values[i, b]) / spans[b]
            out[i, k] = min(max(slope, 3 * max(earlier, later)), 0.0)
