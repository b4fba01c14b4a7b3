"""The infinitesimal-jackknife variance of a sum of hazard increments, in O(n log n).

Cluster c's influence at time t is ``A_c(t) - W_c(t) C(t)``. Here W is its weight at risk, C is
the running sum of ``gain * hazard``, and A changes only when one of its rows enters or ends. So
the sums of AA, AW and WW over clusters can be updated at those moments alone.
"""

import numpy as np

from pysurvstat.core.risksets import RiskSets, order_within, running_sums
from pysurvstat.core.types import Floats, Ints


def jackknife_variance(
    sets: RiskSets, weights: Floats, cluster: Ints | None, gain: Floats, hazard: Floats
) -> Floats:
    """The variance at each slot. `gain` is what one more event in a slot would add to the sum.

    `weights` and `cluster` are for sorted rows.
    """
    n = len(weights)
    drift = gain * hazard
    exposure = sets.accumulate(drift)
    entry = sets.strata_bounds[sets.stratum[sets.slot]] if sets.entry is None else sets.entry
    before = np.where(sets.first, 0, np.roll(exposure, 1))
    slot = np.concatenate([entry, sets.slot])
    jump = sets.event * gain[sets.slot] - exposure[sets.slot]
    change = np.array([np.concatenate([before[entry], jump]), np.repeat([1.0, -1.0], n)])
    change *= np.tile(weights, 2)

    owner = np.tile(np.arange(n) if cluster is None else cluster, 2)
    order = order_within(np.argsort(slot, kind="stable"), owner)
    slot, owner, change = slot[order], owner[order], change[:, order]
    stratum = sets.stratum[slot]
    first = np.append(True, (owner[1:] != owner[:-1]) | (stratum[1:] != stratum[:-1]))
    a, w = running_sums(change, first)

    def total(products: Floats) -> Floats:
        steps = products - np.where(first, 0, np.roll(products, 1))
        return sets.accumulate(np.bincount(slot, steps, len(sets)))

    return np.maximum(total(a * a) - 2 * exposure * total(a * w) + exposure**2 * total(w * w), 0)
