"""The shapes in which metrics come back."""

import numpy as np
import pandas as pd

from pysurvstat.core.inference import critical_value, normal_pvalue
from pysurvstat.core.types import Floats


def over_times(
    times: Floats, estimate: Floats, se: Floats, alpha: float, *, difference: bool
) -> pd.DataFrame:
    """A metric in [0, 1] at each time, or a difference of two with its p-value."""
    margin, floor = critical_value(alpha) * se, -1 if difference else 0
    columns = {"estimate": estimate, "se": se}
    columns |= {
        "lower": np.maximum(estimate - margin, floor),
        "upper": np.minimum(estimate + margin, 1),
    }
    if difference:
        with np.errstate(divide="ignore", invalid="ignore"):
            columns["pvalue"] = normal_pvalue(estimate / se)
    return pd.DataFrame(columns, index=pd.Index(times, name="time"))
