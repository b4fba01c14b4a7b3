"""The shapes in which metrics come back."""

import pandas as pd

from pysurvstat.core.frames import float_frame
from pysurvstat.core.inference import wald_columns
from pysurvstat.core.types import Floats


def over_times(
    times: Floats, estimate: Floats, se: Floats, alpha: float, *, difference: bool
) -> pd.DataFrame:
    """A metric in [0, 1] at each time, or a difference of two with its p-value."""
    columns = wald_columns(estimate, se, alpha, -1 if difference else 0, 1)
    if not difference:
        del columns["pvalue"]
    return float_frame(columns, pd.Index(times, name="time"))
