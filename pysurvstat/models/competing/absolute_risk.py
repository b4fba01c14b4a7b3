"""Cumulative incidence from every cause's hazard."""

from collections.abc import Callable
from typing import Any

import numpy as np

from pysurvstat.core import limits
from pysurvstat.core.curves.curves import BLOCK_CELLS
from pysurvstat.core.curves.grid import GridEvaluator, pick
from pysurvstat.core.jit import kernel
from pysurvstat.core.sorting import group_order
from pysurvstat.core.types import Floats, Ints

# So many rows' running products stay in the processor's nearest cache.
_TOGETHER = 512


class AbsoluteRisk(GridEvaluator):
    """One less the incidence of the causes that are `counted`, from every cause's hazard."""

    def __init__(self, hazards: list[Any], counted: Ints) -> None:
        self.strata, self.counted = hazards[0].strata, counted
        self.risks = np.array([own.risk for own in hazards])
        times = np.unique(np.concatenate([own.grid.time for own in hazards]))[1:]
        super().__init__(np.append(0.0, times) if times[0] > 0 else times, "step")
        every = np.arange(len(hazards[0].grid.bounds) - 1)
        remedy = "Use fewer strata."
        cells = len(every) * len(times) * len(hazards)
        limits.enforce(cells, limits.CURVE_CELLS, "hazards", remedy)
        totals = [own.exponent[own.grid.locate(every, self.times[None])] for own in hazards]
        self.increments = np.ascontiguousarray(np.diff(totals, prepend=0).transpose(1, 2, 0))
        # Even at a time of its own for each row, `survival` fills only a square of this side.
        self.width = min(self.width, int(BLOCK_CELLS**0.5))

    def _at(self, rows: Ints, points: Ints) -> Floats:
        """The curves at ascending points of `times`."""
        order, out = group_order(self.strata[rows]), np.empty((len(points), len(rows)))
        strata, risks = self.strata[rows[order]], self.risks.take(rows[order], axis=1)
        state = np.empty((4, _TOGETHER))
        _accumulate(self.increments, strata, risks, self.counted, points, order, state, out)
        return out.T

    def values(self, rows: Ints) -> Floats:
        return self._at(rows, np.arange(len(self.times)))

    def survival(self, rows: Ints, times: Floats) -> Floats:
        points, place = np.unique(self._locate(times)[0], return_inverse=True)
        found = pick(self._at(rows, points), place.reshape(times.shape))
        return np.where(times < self.origin, 1.0, found)

    def _in_parts(
        self, method: Callable[[Ints, Floats], Floats], rows: Ints, own: Floats
    ) -> Floats:
        """For the methods that need whole curves, which `width` does not allow for."""
        parts = np.array_split(np.arange(len(rows)), len(rows) * len(self.times) // BLOCK_CELLS + 1)
        return np.concatenate([method(rows[part], own[part]) for part in parts if len(part)])

    def crossing(self, rows: Ints, level: Floats) -> Floats:
        return self._in_parts(super().crossing, rows, level)

    def area(self, rows: Ints, tau: Floats) -> Floats:
        return self._in_parts(super().area, rows, tau)


@kernel
def _accumulate(
    increments: Floats,
    strata: Ints,
    risks: Floats,
    counted: Ints,
    points: Ints,
    order: Ints,
    state: Floats,
    out: Floats,
) -> None:
    """The Aalen-Johansen product. Increments that add to more than 1 share all that is left.

    Rows come by stratum, and those of one stratum step through time together, which vectorises.
    """
    free, remaining, total, own, begin = state[0], state[1], state[2], state[3], 0
    while begin < len(order):
        n, stratum, since = 0, strata[begin], 0
        while n < len(free) and begin + n < len(order) and strata[begin + n] == stratum:
            free[n], remaining[n], total[n], own[n], n = 1.0, 1.0, 0.0, 0.0, n + 1
        for m in range(len(points)):
            for g in range(since, points[m] + 1):
                falls = False
                for k in range(len(counted)):
                    step, risk = increments[stratum, g, k], risks[k, begin:]
                    falls, share = falls or step != 0, step * counted[k]
                    for i in range(n if step else 0):
                        total[i] += step * risk[i]
                        own[i] += share * risk[i]
                for i in range(n if falls else 0):
                    remaining[i] = max(remaining[i] - free[i] * own[i] / max(total[i], 1.0), 0.0)
                    free[i] *= max(1 - total[i], 0.0)
                    total[i] = own[i] = 0.0
            since = points[m] + 1
            for i in range(n):
                out[m, order[begin + i]] = remaining[i]
        begin += n
