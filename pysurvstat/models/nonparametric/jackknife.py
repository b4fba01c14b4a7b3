"""The infinitesimal-jackknife variance of sums of hazard increments, in O(n log n).

A cluster's influence on such a sum at time t is ``A(t) - W(t) C(t)``. Here W is its weight at
risk, C is a running sum that all share, and A changes only when one of its rows enters or ends.
So the products of A and W, summed over clusters, need updating at those moments alone.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from pysurvstat.core.jit import allocating_kernel
from pysurvstat.core.risksets import RiskSets, previous
from pysurvstat.core.sorting import group_order, order_within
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
    n, size = len(weights), len(parts) + 1
    entry = sets.strata_bounds[sets.stratum[sets.slot]] if sets.entry is None else sets.entry
    # The first n moments are the rows' entries, and the others their ends.
    changes, factors = np.empty((size, 2 * n)), np.zeros((size, len(sets)))
    changes[-1, :n], changes[-1, n:] = 1, -1
    for change, factor, part in zip(changes, factors, parts):
        exposure = sets.accumulate(part.drift)
        change[:n] = previous(exposure, sets.first)[entry]
        change[n:] = part.jump - exposure[sets.slot]
        factor[:] = part.factor
        factors[-1] -= factor * exposure
    slot = np.concatenate([entry, sets.slot])
    if cluster is None:
        order, owner = np.add.outer(np.arange(n), [0, n]).ravel(), np.arange(n)
    else:
        order = order_within(group_order(slot), np.tile(cluster, 2))
        owner = cluster * len(sets.strata_bounds) + sets.stratum[sets.slot]
    steps = np.zeros((len(sets), size * (size + 1) // 2))
    _product_steps(order, owner, slot, weights, changes, steps)
    variance = np.zeros(len(sets))
    for a, b, total in zip(*np.tril_indices(size), sets.accumulate(steps.T)):
        variance += (1 + (a != b)) * factors[a] * factors[b] * total
    return np.maximum(variance, 0)


@allocating_kernel
def _product_steps(
    order: Ints, owner: Ints, slot: Ints, weights: Floats, changes: Floats, steps: Floats
) -> None:
    """Follow each owner through its moments, and note how its products change in each slot."""
    n, size, current = len(weights), len(changes), -1
    state, before = np.zeros(size), np.zeros(size)
    for m in order:
        row = m - n * (m >= n)
        for a in range(size):
            before[a] = state[a] if owner[row] == current else 0.0
            state[a] = before[a] + weights[row] * changes[a, m]
            for b in range(a + 1):
                steps[slot[m], a * (a + 1) // 2 + b] += state[a] * state[b] - before[a] * before[b]
        current = owner[row]
