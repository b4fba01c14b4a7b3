"""The infinitesimal-jackknife variance of sums of hazard increments, in O(n log n).

A cluster's influence on such a sum at time t is ``A(t) - W(t) C(t)``. Here W is its weight at
risk, C is a running sum that all share, and A changes only when one of its rows enters or ends.
So the products of A and W, summed over clusters, need updating at those moments alone.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from pysurvstat.core.risksets import RiskSets, running_sums
from pysurvstat.core.sorting import order_within
from pysurvstat.core.types import Floats, Ints


class Part(NamedTuple):
    """A sum that enters an estimate times `factor`, which may change from slot to slot.

    Per unit of weight, a sorted row adds `jump` when it ends, and takes away `drift` in each
    slot where it is at risk.
    """

    jump: Floats
    drift: Floats
    factor: Floats | float = 1.0

    @classmethod
    def of(cls, sets: RiskSets, gain: Floats, hazard: Floats) -> "Part":
        """`gain` is what one more event in a slot would add to the sum."""
        return cls(sets.event * gain[sets.slot], gain * hazard)

    def influence(self, sets: RiskSets, weights: Floats) -> Floats:
        """Each sorted row's influence on the whole sum."""
        return weights * (self.jump - sets.over_follow_up(self.drift))


def jackknife_variance(
    sets: RiskSets, weights: Floats, cluster: Ints | None, parts: Sequence[Part]
) -> Floats:
    """The variance at each slot. `weights` and `cluster` are for sorted rows."""
    n, changes, shared = len(weights), [], np.zeros(len(sets))
    entry = sets.strata_bounds[sets.stratum[sets.slot]] if sets.entry is None else sets.entry
    for part in parts:
        exposure = sets.accumulate(part.drift)
        before = np.where(sets.first, 0, np.roll(exposure, 1))
        changes.append(np.concatenate([before[entry], part.jump - exposure[sets.slot]]))
        shared -= part.factor * exposure
    change = np.array([*changes, np.repeat([1.0, -1.0], n)]) * np.tile(weights, 2)
    factors = [*(part.factor for part in parts), shared]

    slot = np.concatenate([entry, sets.slot])
    owner = np.tile(np.arange(n) if cluster is None else cluster, 2)
    order = order_within(np.argsort(slot, kind="stable"), owner)
    slot, owner = slot[order], owner[order]
    stratum = sets.stratum[slot]
    first = np.append(True, (owner[1:] != owner[:-1]) | (stratum[1:] != stratum[:-1]))
    state, variance = running_sums(change[:, order], first), np.zeros(len(sets))
    for a, b in zip(*np.tril_indices(len(state))):
        products = state[a] * state[b]
        steps = products - np.where(first, 0, np.roll(products, 1))
        total = sets.accumulate(np.bincount(slot, steps, len(sets)))
        variance += (1 + (a != b)) * factors[a] * factors[b] * total
    return np.maximum(variance, 0)
