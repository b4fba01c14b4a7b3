"""Cumulative incidence from every cause's hazard."""

from typing import Any

import numpy as np

from pysurvstat.core import limits
from pysurvstat.core.curves.grid import GridEvaluator
from pysurvstat.core.jit import kernel
from pysurvstat.core.types import Floats, Ints


class AbsoluteRisk(GridEvaluator):
    """One less the incidence of the causes that are `counted`, from every cause's hazard."""

    def __init__(self, hazards: list[Any], counted: Ints) -> None:
        self.strata, self.counted = hazards[0].strata, counted
        self.risks = np.column_stack([own.risk for own in hazards])
        times = np.unique(np.concatenate([own.grid.time for own in hazards]))[1:]
        super().__init__(np.append(0.0, times) if times[0] > 0 else times, "step")
        every = np.arange(len(hazards[0].grid.bounds) - 1)
        remedy = "Use fewer strata."
        cells = len(every) * len(times) * len(hazards)
        limits.enforce(cells, limits.CURVE_CELLS, "hazards", remedy)
        totals = [own.exponent[own.grid.locate(every, self.times[None])] for own in hazards]
        self.increments = np.ascontiguousarray(np.diff(totals, prepend=0).transpose(1, 2, 0))

    def values(self, rows: Ints) -> Floats:
        out = np.empty((len(rows), len(self.times)))
        _accumulate(self.increments, self.strata[rows], self.risks[rows], self.counted, out)
        return out


@kernel
def _accumulate(
    increments: Floats, strata: Ints, risks: Floats, counted: Ints, out: Floats
) -> None:
    """The Aalen-Johansen product. Increments that add to more than 1 share all that is left."""
    for i in range(len(out)):
        free = remaining = 1.0
        for g in range(out.shape[1]):
            total = own = 0.0
            for k in range(len(counted)):
                step = increments[strata[i], g, k] * risks[i, k]
                total, own = total + step, own + step * counted[k]
            remaining = max(remaining - free * own / max(total, 1.0), 0.0)
            free *= max(1 - total, 0.0)
            out[i, g] = remaining
