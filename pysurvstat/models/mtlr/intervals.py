"""MTLR's time grid, and the intervals in which each row's event may lie.

Points t1 < ... < tm make the intervals [0, t1), [t1, t2), ..., [tm, inf), numbered from 0.
"""

import numpy as np

from pysurvstat.core.errors import DataError
from pysurvstat.core.risksets import TIME_TOLERANCE
from pysurvstat.core.surv import Surv
from pysurvstat.core.types import Floats, Ints


def frequencies(weights: Floats | None, n: int) -> Floats:
    """How many rows each row counts as. Whole weights are counts; others keep the total at n."""
    if weights is None:
        return np.ones(n)
    return weights * (n / weights.sum()) if (weights % 1).any() else weights


def default_points(y: Surv, counts: Floats, m: int | None) -> Floats:
    """m type-7 quantiles of all the times, by default one more than the root of the sample size."""
    lower, upper = y.bounds()
    times = np.where(lower > -np.inf, lower, upper)
    order = np.argsort(times)
    total = np.cumsum(counts[order])
    m = m or int(np.ceil(np.sqrt(min(round(total[-1]), 990**2)))) + 1
    place, part = np.divmod((total[-1] - 1) * np.arange(1, m + 1) / (m + 1), 1)
    below, above = (times[order[np.searchsorted(total[:-1], place + k, "right")]] for k in (0, 1))
    points = np.unique(below + part * (above - below))
    # Points that only rounding tells apart would make an interval that nothing can fall in.
    points = points[np.diff(points, prepend=0) > 2 * TIME_TOLERANCE * points]
    if not len(points):
        raise DataError("Nearly all times are zero, so there is no time grid. Give time_points=.")
    return points


def possible_intervals(y: Surv, points: Floats) -> tuple[Ints, Ints]:
    """The first and last interval of each row, by the rules of R's MTLR package.

    A censored row may have its event in the interval of its censoring. An interval-censored
    row whose lower end is a grid point also admits the interval that ends there.
    """
    lower, upper = y.bounds()
    # A time that differs from a point by rounding alone is on it.
    below, above = points * (1 - TIME_TOLERANCE), points * (1 + TIME_TOLERANCE)
    first, last = np.searchsorted(below, lower, "right"), np.searchsorted(below, upper, "right")
    between = np.isfinite(lower) & np.isfinite(upper) & (lower < upper)
    first[between] = np.searchsorted(above, lower[between], "left")
    last[between] = np.searchsorted(above, upper[between], "left")
    return first, last
