"""Curves given survival to a time."""

import numpy as np

from pysurvstat.core.curves.evaluator import Evaluator
from pysurvstat.core.types import Floats, Ints

# Areas and steps are found on the original curve, where rounding swamps smaller remainders.
_LEAST_FOR_AREAS, _LEAST_FOR_STEPS = 1e-9, 1e-6


class ConditionalEvaluator(Evaluator):
    """``S(t) / S(since)`` from `since` on, and 1 before, on the original time axis."""

    def __init__(self, base: Evaluator, rows: Ints, since: Floats, reached: Floats) -> None:
        self.base, self.rows, self.since, self.reached = base, rows, since, reached
        self.width, self.origin, self.stepped = base.width, base.origin, base.stepped

    def survival(self, rows: Ints, times: Floats) -> Floats:
        return np.minimum(self.base.survival(self.rows[rows], times) / self.reached[rows, None], 1)

    def crossing(self, rows: Ints, level: Floats) -> Floats:
        found = self.base.crossing(self.rows[rows], level * self.reached[rows])
        lost = self.stepped & (self.reached[rows] < _LEAST_FOR_STEPS)
        return np.where(lost, np.nan, np.maximum(found, self.since[rows]))

    def area(self, rows: Ints, tau: Floats) -> Floats:
        own, certain = self.rows[rows], np.clip(self.since[rows], self.origin, tau)
        later = self.base.area(own, tau) - self.base.area(own, certain)
        reached = np.where(self.reached[rows] < _LEAST_FOR_AREAS, np.nan, self.reached[rows])
        return certain - self.origin + later / reached

    def end(self, rows: Ints) -> Floats:
        return self.base.end(self.rows[rows])

    def knots(self, rows: Ints) -> Floats | None:
        return self.base.knots(self.rows[rows])
