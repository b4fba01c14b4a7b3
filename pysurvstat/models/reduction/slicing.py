"""Double slicing: within each group, events and censored rows are cut by time apart."""

import numpy as np

from pysurvstat.core.risksets import TIME_TOLERANCE
from pysurvstat.core.sorting import order_within, search_within, sort_order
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
    cell = 2 * group + event
    order = order_within(sort_order(time)[0], cell)
    sizes = np.bincount(cell, minlength=2 * group.max() + 2)
    counts = np.minimum(slices or 1 + (sizes >= 2 * AUTO_ROWS), np.maximum(2 * sizes, 1))
    bounds = np.append(0, counts.cumsum())
    labels = search_within(_cuts(time[order], sizes, counts), bounds, cell, time) - 1
    if slices is None:
        # Ties can leave the upper half nearly empty.
        upper = np.bincount(cell, labels - bounds[cell], len(sizes)) >= AUTO_LEAST
        labels = np.where(upper[cell], labels, bounds[cell])
        # Too few censored rows join the latest events, and too few events the earliest censored.
        censored, events = sizes.reshape(-1, 2).T
        few = (censored < AUTO_LEAST) & (events > 0)
        joins = np.where(few, bounds[1::2] + upper[1::2], bounds[:-1:2])
        moved = np.where(event, (~few & (events < AUTO_LEAST))[group], few[group])
        labels = np.where(moved, joins[group], labels)
    return np.unique(labels, return_inverse=True)[1]


def _cuts(ascending: Floats, sizes: Ints, counts: Ints) -> Floats:
    """The least time of each slice of each cell: type-7 quantiles, closed on the right."""
    cell = np.repeat(np.arange(len(sizes)), counts)
    k = np.arange(len(cell)) - (counts.cumsum() - counts)[cell]
    # A row lies above a quantile exactly when it lies above the order statistic below it.
    below = (sizes.cumsum() - sizes)[cell] + k * (sizes[cell] - 1) // counts[cell]
    cuts = ascending.take(below, mode="clip")
    return np.where(k > 0, np.nextafter(cuts + TIME_TOLERANCE * np.abs(cuts), np.inf), -np.inf)
