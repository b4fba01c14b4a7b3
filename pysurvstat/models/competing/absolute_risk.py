"""Cumulative incidence from every cause's hazard."""

import numpy as np

from pysurvstat.core.curves import Evaluator
from pysurvstat.core.curves.proportional import ProportionalEvaluator, StepGrid, step_crossing
from pysurvstat.core.jit import kernel
from pysurvstat.core.sorting import sort_order
from pysurvstat.core.types import Floats, Ints

# So many rows' running products stay in the processor's nearest cache.
_TOGETHER = 512


class AbsoluteRisk(Evaluator):
    """One less the incidence of the causes that are `counted`, from every cause's hazard."""

    width = 16

    def __init__(self, hazards: list[ProportionalEvaluator], counted: Ints) -> None:
        self.strata, self.counted = hazards[0].strata, counted
        self.risks = np.array([own.risk for own in hazards])
        self.origin = min(own.origin for own in hazards)
        self.grid = grid = StepGrid.union([own.grid for own in hazards])
        totals = [own.exponent[own.grid.locate(grid.strata, grid.time[:, None])] for own in hazards]
        self.increments = np.diff(np.hstack(totals), axis=0, prepend=0)
        self.times = np.maximum(grid.time, self.origin)

    def _follow(self, rows: Ints, points: Ints, level: Floats | None = None) -> Floats:
        """Each curve at its ascending `points`, and then two more rows if there is a `level`.

        Those are its area up to the last point, and when it was last above its level by then.
        """
        order = sort_order(-points[:, -1].astype(np.float64))[0]
        own, out = rows[order], np.empty((points.shape[1] + 2 * (level is not None), len(rows)))
        per_row = self.grid.bounds[self.strata[own]], points[order], self.risks.take(own, axis=1)
        levels, state = np.empty(0) if level is None else level[order], np.empty((6, _TOGETHER))
        _accumulate(self.times, self.increments, self.counted, *per_row, levels, order, state, out)
        return out

    def survival(self, rows: Ints, times: Floats) -> Floats:
        if not times.size:
            return np.empty((len(rows), 0))
        ascending = times[0].argsort()
        found = self._follow(rows, self.grid.locate(self.strata[rows], times[:, ascending]))
        return found[ascending.argsort()].T

    def area(self, rows: Ints, tau: Floats) -> Floats:
        points = self.grid.locate(self.strata[rows], tau[:, None])
        remaining, area, _ = self._follow(rows, points, np.zeros(len(rows)))
        return area + remaining * (tau - self.times[points[:, 0]])

    def crossing(self, rows: Ints, level: Floats) -> Floats:
        last = self.grid.bounds[self.strata[rows, None] + 1] - 1

        def first_above(target: Floats) -> Floats:
            remaining, _, time = self._follow(rows, last, own := np.exp(-target))
            return np.where(remaining < own, time, np.nan)

        return step_crossing(first_above, level, self.end(rows))

    def end(self, rows: Ints) -> Floats:
        return self.grid.end(self.strata[rows])

    def knots(self, rows: Ints) -> Floats:
        return self.grid.times_in(self.strata[rows])


@kernel
def _accumulate(
    times: Floats,
    increments: Floats,
    counted: Ints,
    first: Ints,
    points: Ints,
    risks: Floats,
    level: Floats,
    order: Ints,
    state: Floats,
    out: Floats,
) -> None:
    """The Aalen-Johansen product. Increments that add to more than 1 share all that is left.

    Rows with one `first` point step through time together, which vectorises. They come in falling
    order of their `points`, so those that have arrived drop off the end.
    """
    free, remaining, total, own = state[0], state[1], state[2], state[3]
    area, above, begin = state[4], state[5], 0
    while begin < len(order):
        size, g, lowest = 0, first[begin], level[begin:]
        while size < min(len(free), len(order) - begin) and first[begin + size] == g:
            free[size] = remaining[size] = 1.0
            total[size] = own[size] = area[size] = 0.0
            above[size], size = times[g], size + 1
        for m in range(points.shape[1]):
            n = size
            while g < points[begin, m]:
                g += 1
                while points[begin + n - 1, m] < g:
                    n -= 1
                time, span = times[g], times[g] - times[g - 1]
                for i in range(n if len(level) else 0):
                    area[i] += remaining[i] * span
                    above[i] = time if remaining[i] >= lowest[i] else above[i]
                for k in range(len(counted)):
                    step, share, risk = increments[g, k], counted[k], risks[k, begin:]
                    for i in range(n if step else 0):
                        total[i] += step * risk[i]
                        own[i] += step * risk[i] * share
                for i in range(n):
                    remaining[i] = max(remaining[i] - free[i] * own[i] / max(total[i], 1.0), 0.0)
                    free[i] *= max(1 - total[i], 0.0)
                    total[i] = own[i] = 0.0
            for i in range(size):
                out[m, order[begin + i]] = remaining[i]
        for i in range(size if len(level) else 0):
            out[-2, order[begin + i]], out[-1, order[begin + i]] = area[i], above[i]
        begin += size
