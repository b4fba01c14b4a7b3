"""The product-limit (Kaplan-Meier) estimate."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from pysurvstat.core.jit import inline, kernel
from pysurvstat.core.risksets import RiskSets, previous
from pysurvstat.core.types import Bools, Floats, Ints


@dataclass(frozen=True)
class ProductLimit:
    """Kaplan-Meier and Nelson-Aalen estimates, with one value for each slot of the risk sets."""

    survivors: Floats
    n_event: Floats
    first: Bools

    @classmethod
    def of(cls, sets: RiskSets, weights: Floats) -> "ProductLimit":
        return cls(*sets.totals(weights), sets.first)

    @cached_property
    def n_risk(self) -> Floats:
        return self.survivors + self.n_event

    @cached_property
    def survival(self) -> Floats:
        out = np.empty(len(self.first))
        _products(self.n_risk, self.survivors, self.first, out)
        return out

    @property
    def before(self) -> Floats:
        """The survival just before each slot."""
        return previous(self.survival, self.first, 1.0)

    @cached_property
    def hazard(self) -> Floats:
        return ratio(self.n_event, self.n_risk)

    @property
    def greenwood(self) -> Floats:
        """Each slot's share of the variance of log survival; 0 where nobody survives."""
        return ratio(self.hazard, self.survivors)


def ratio(numerator: Floats, denominator: Floats) -> Floats:
    """A quotient that is 0 where the denominator is."""
    return np.divide(numerator, denominator, out=np.zeros(len(numerator)), where=denominator > 0)


def window_survival(last: Ints, event: Bools, n_times: int, begin: Ints, end: Ints) -> Floats:
    """The estimate after `n_times` event times, for each window ``begin:end`` of the rows.

    A row is at risk at the first `last` event times, and `event` says if it dies at the last of
    them. Neighbouring windows should overlap, since each is reached by editing the one before.
    """
    out = np.empty(len(begin))
    _windows(last, event, begin, end, np.zeros((2, n_times + 1)), out)
    return out


@inline
def _survive(so_far: float, at_risk: float, survivors: float) -> float:
    # Dividing first leaves no branch to mispredict.
    share = survivors / at_risk
    return so_far * (share if survivors < at_risk else 1.0)


@kernel
def _products(at_risk: Floats, survivors: Floats, first: Bools, out: Floats) -> None:
    survival = 1.0
    for g in range(len(first)):
        survival = _survive(1.0 if first[g] else survival, at_risk[g], survivors[g])
        out[g] = survival


@kernel
def _windows(last: Ints, event: Bools, begin: Ints, end: Ints, counts: Floats, out: Floats) -> None:
    leaving, dying = counts[0], counts[1]
    low = high = 0
    for w in range(len(out)):
        for old, new, sign in ((high, end[w], 1), (low, begin[w], -1)):
            change = sign if new > old else -sign
            for i in range(min(old, new), max(old, new)):
                leaving[last[i]] += change
                dying[last[i]] += change * event[i]
        low, high = begin[w], end[w]
        survival, at_risk = 1.0, 0.0
        for g in range(len(leaving) - 1, 0, -1):
            at_risk += leaving[g]
            survival = _survive(survival, at_risk, at_risk - dying[g])
        out[w] = survival
