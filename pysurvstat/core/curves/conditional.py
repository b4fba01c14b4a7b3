"""Curves given survival to a time."""

import numpy as np

from pysurvstat.core.curves.evaluator import Evaluator
from pysurvstat.core.types import Floats, Ints


class ConditionalEvaluator(Evaluator):
    """``S(t) / S(since)`` from `since` on, and 1 before, on the original time axis."""

    def __init__(self, base: Evaluator, rows: Ints, since: Floats, reached: Floats) -> None:
        self.base, self.rows, self.since, self.reached = base, rows, since, reached
        self.width, self.origin, self.stepped = base.width, base.origin, base.stepped

    def survival(self, rows: Ints, times: Floats) -> Floats:
        return np.minimum(self.base.survival(self.rows[rows], times) / self.reached[rows, None], 1)

    def crossing(self, rows: Ints, level: Floats) -> Floats:
        found = self.base.crossing(self.rows[rows], level * self.reached[rows])
        return np.maximum(found, self.since[rows])

    def area(self, rows: Ints, tau: Floats) -> Floats:
        own, certain = self.rows[rows], np.clip(self.since[rows], self.origin, tau)
        later = self.base.area(own, tau) - self.base.area(own, certain)
        return certain - self.origin + later / self.reached[rows]

    def end(self, rows: Ints) -> Floats:
        return self.base.end(self.rows[rows])

    def knots(self, rows: Ints) -> Floats | None:
        return self.base.knots(self.rows[rows])
