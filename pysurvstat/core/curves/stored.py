"""Curves that are given as a rows-by-times array, as another library predicts them."""

import numpy as np
import pandas as pd

from pysurvstat.core import checks
from pysurvstat.core.curves.grid import GridEvaluator
from pysurvstat.core.jit import kernel
from pysurvstat.core.types import Bools, Floats, Ints

# Rounding in another library's output, even in single precision, is no reason to refuse it.
_SLACK = 1e-6
_GAP, _KNOWN, _OUTSIDE, _RISES = 1, 2, 4, 8


class StoredEvaluator(GridEvaluator):
    def __init__(self, times: Floats, values: Floats, interpolation: str) -> None:
        super().__init__(times, interpolation)
        self.stored = values

    def values(self, rows: Ints) -> Floats:
        return self.stored.take(rows, axis=0)


def read_curves(values: Floats, index: pd.Index, add_start: bool) -> tuple[Floats, Bools]:
    """The known curves, checked and freed of rounding error; and which rows have none."""
    out = np.empty((len(values), values.shape[1] + add_start))
    flags = np.empty(len(values), np.int8)
    _copy_and_flag(values, out, flags)
    missing = flags == _GAP
    if np.count_nonzero(flags != _KNOWN):
        checks.refuse_rows((flags & _GAP > 0) & ~missing, index, "A curve has missing values")
        checks.refuse_rows(flags & _OUTSIDE > 0, index, "Survival is outside [0, 1]")
        remedy = "Pass survival probabilities, not risks or hazards."
        checks.refuse_rows(flags & _RISES > 0, index, "A curve rises", remedy)
        out = out[~missing]
    return out, missing


@kernel
def _copy_and_flag(values: Floats, out: Floats, flags: Ints) -> None:
    added = out.shape[1] - values.shape[1]
    for i in range(len(values)):
        out[i, 0], lowest, found = 1.0, np.inf, 0
        for k in range(values.shape[1]):
            value = values[i, k]
            found |= _KNOWN if value == value else _GAP
            found |= _OUTSIDE * ((value < -_SLACK) | (value > 1 + _SLACK))
            found |= _RISES * (value > lowest + _SLACK)
            lowest = min(lowest, value)
            out[i, k + added] = min(max(lowest, 0.0), 1.0)
        flags[i] = found
