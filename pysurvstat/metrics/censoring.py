"""Inverse probability of censoring weights."""

import numpy as np

from pysurvstat.core.product_limit import ProductLimit, ratio
from pysurvstat.core.risksets import RiskSets
from pysurvstat.core.surv import Surv
from pysurvstat.core.types import Floats


class Censoring:
    """G, the Kaplan-Meier curve of a sample's censoring times.

    Events come before censorings at the same time, so they are not at risk of being censored
    then. An event at t is weighted by 1 / G just before t.
    """

    def __init__(self, y: Surv) -> None:
        self.sets = sets = RiskSets(y)
        at_risk = ProductLimit.of(sets, np.ones(len(y)))
        censored = np.diff(sets.bounds) - at_risk.n_event
        self.curve = ProductLimit(at_risk.survivors - censored, censored, sets.first)
        self.n_risk = at_risk.n_risk
        self._survival = np.append(1.0, self.curve.survival)

    def at(self, times: Floats | float) -> Floats:
        return self._survival[np.searchsorted(self.sets.time, times, side="right")]

    def before(self, times: Floats) -> Floats:
        return self._survival[np.searchsorted(self.sets.time, times, side="left")]

    def influence(self, later: Floats) -> Floats:
        """Each row's effect, through G, on a sum of weighted terms.

        `later` holds, for each slot, the sum of the terms whose weights involve G's step there.
        """
        sets = self.sets
        jump = ratio(later, self.n_risk)
        drift = np.cumsum(jump * ratio(self.curve.n_event, self.n_risk))
        return sets.unsort(~sets.event * jump[sets.slot] - drift[sets.slot])
