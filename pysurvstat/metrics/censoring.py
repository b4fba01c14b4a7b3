"""Inverse probability of censoring weights, and their share of a metric's variance."""

import math
from typing import Any

import numpy as np

from pysurvstat.core.jit import reduction_kernel
from pysurvstat.core.linear import reciprocal
from pysurvstat.core.product_limit import ProductLimit
from pysurvstat.core.risksets import RiskSets
from pysurvstat.core.surv import Surv
from pysurvstat.core.types import Bools, Floats, Ints


def censoring_curve(sets: RiskSets, weights: Floats) -> ProductLimit:
    """G, the Kaplan-Meier curve of the censoring times.

    Events come before censorings at the same time, so they are not at risk of being censored.
    """
    at_risk = ProductLimit.of(sets, weights).n_risk
    remaining = np.concatenate([at_risk[1:] * ~sets.first[1:], [0.0]])
    return ProductLimit(remaining, sets.ending(weights * ~sets.event), sets.first)


class Censoring:
    """Weights for the rows of `y`, from its own G or from that of a training sample.

    Attributes
    ----------
    slot, time : each row's slot, and its time with near ties merged
    event_weight : 1 / G just before a row's event; 0 if it is censored, or if G is 0
    """

    def __init__(self, y: Surv, train: Surv) -> None:
        self.sets = sets = RiskSets(y)
        self.own, self._censored = train is y, ~y.event
        source = sets if self.own else RiskSets(train)
        curve = censoring_curve(source, np.ones(len(train)))
        self._times, self._survival = source.time, np.concatenate([[1.0], curve.survival])
        self.slot = sets.unsort(sets.slot)
        self.time = sets.time[self.slot]
        before = self._survival[:-1] if self.own else self.before(sets.time)
        self.event_weight = reciprocal(before)[self.slot] * y.event
        self._share = 1 / (len(y) - sets.bounds[:-1])
        self._rate = curve.n_event * self._share if self.own else None

    def at(self, times: Any) -> Floats:
        return self._survival[self._times.searchsorted(times, side="right")]

    def before(self, times: Floats) -> Floats:
        return self._survival[self._times.searchsorted(times, side="left")]

    def standard_error(self, terms: Floats, as_case: Floats, times: Floats, late: Floats) -> float:
        """That of the sum of the rows' `terms`, as riskRegression's; it allows for their own G.

        `as_case` is the part of each term that is weighted at the row's event. `late` is the sum
        of the parts that are weighted at each of `times`.
        """
        n, size = len(terms), len(self.sets) + 1
        if n < 2:
            return np.nan
        if self._rate is None:
            return float(terms.std(ddof=1) * np.sqrt(n))
        by_slot = np.bincount(self.sets.time.searchsorted(times, side="right"), late, size)
        per_slot = self._share, self._rate, by_slot, np.empty(size)
        squares = _squared_influence(terms, as_case, self.slot, self._censored, *per_slot)
        return math.sqrt(squares * n / (n - 1))


@reduction_kernel
def _squared_influence(
    terms: Floats,
    as_case: Floats,
    slot: Ints,
    censored: Bools,
    share: Floats,
    rate: Floats,
    jump: Floats,
    drift: Floats,
) -> float:
    """G's step in a slot enters the weights of later events, and of horizons from there on."""
    mean = 0.0
    for i in range(len(terms)):
        jump[slot[i]] += as_case[i]
        mean += terms[i]
    later, total = jump[len(share)], mean / len(terms)
    for g in range(len(share) - 1, -1, -1):
        jump[g], later = later * share[g], later + jump[g]
    for g in range(len(share)):
        total += jump[g] * rate[g]
        drift[g] = total
    squares = 0.0
    for i in range(len(terms)):
        squares += (terms[i] + censored[i] * jump[slot[i]] - drift[slot[i]]) ** 2
    return squares
