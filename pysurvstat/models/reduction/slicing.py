"""Double slicing: within each group, events and censored rows are cut by time apart."""

import numpy as np

from pysurvstat.core.risksets import TIME_TOLERANCE
from pysurvstat.core.sorting import order_within, sort_order
from pysurvstat.core.types import Bools, Floats, Ints

# With slices="auto", rows are halved if both halves get about this many. Fewer than AUTO_LEAST
# never form a slice, since one outlier could then take over the leading direction.
# validation/slicing.py measures this choice.
AUTO_ROWS = 10
AUTO_LEAST = 5


def double_slices(time: Floats, event: Bools, group: Ints, slices: int | None) -> Ints:
    """Each row's slice, numbered from 0 by group, then censored before events, then by time.

    `slices` of None sizes them to the rows.
    """
    order = order_within(sort_order(time)[0], group)
    out, used = np.empty(len(time), dtype=np.intp), 0
    for rows in np.split(order, np.flatnonzero(np.diff(group[order])) + 1):
        censored, events = rows[~event[rows]], rows[event[rows]]
        early, late = _cut(time[censored], slices), _cut(time[events], slices)
        late += early.max(initial=-1) + 1
        if slices is None and len(censored) and len(events):
            if len(censored) < AUTO_LEAST:
                early[:] = late[-1]
            elif len(events) < AUTO_LEAST:
                late[:] = early[0]
        _, labels = np.unique(np.append(early, late), return_inverse=True)
        out[np.append(censored, events)] = used + labels
        used += labels.max() + 1
    return out


def _cut(ascending: Floats, slices: int | None) -> Ints:
    """Cut at type-7 quantiles, closed on the right. Numbers may be skipped."""
    n = len(ascending)
    count = min(slices or (2 if n >= 2 * AUTO_ROWS else 1), 2 * n)
    # A row lies above a quantile exactly when it lies above the order statistic below it.
    cuts = ascending[np.arange(1, count) * (n - 1) // max(count, 1)]
    labels = np.searchsorted(cuts + TIME_TOLERANCE * np.abs(cuts), ascending, side="left")
    # Ties can leave the upper half nearly empty.
    return labels * (slices is not None or labels.sum() >= AUTO_LEAST)
