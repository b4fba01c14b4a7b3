"""Inverse probability of censoring weights, and their share of a metric's variance."""

import numpy as np

from pysurvstat.core.product_limit import ProductLimit, ratio
from pysurvstat.core.risksets import RiskSets
from pysurvstat.core.surv import Surv
from pysurvstat.core.types import Floats


def censoring_curve(sets: RiskSets, weights: Floats) -> ProductLimit:
    """G, the Kaplan-Meier curve of the censoring times.

    Events come before censorings at the same time, so they are not at risk of being censored.
    """
    remaining = np.roll(ProductLimit.of(sets, weights).n_risk * ~sets.first, -1)
    return ProductLimit(remaining, sets.ending(weights * ~sets.event), sets.first)


class Censoring:
    """Weights for the rows of `y`, from its own G or from that of a training sample.

    Attributes
    ----------
    slot, time : each row's slot, and its time with near ties merged
    event_weight : 1 / G just before a row's event; 0 if it is censored, and infinite if G is 0
    """

    def __init__(self, y: Surv, train: Surv) -> None:
        self.sets = sets = RiskSets(y)
        self.own = train is y
        source = sets if self.own else RiskSets(train)
        self.curve = censoring_curve(source, np.ones(len(train)))
        self._times, self._survival = source.time, np.append(1.0, self.curve.survival)
        self.slot = sets.unsort(sets.slot)
        self.time = sets.time[self.slot]
        with np.errstate(divide="ignore"):
            self.event_weight = np.where(y.event, 1 / self.before(sets.time)[self.slot], 0)

    def at(self, times: Floats) -> Floats:
        return self._survival[np.searchsorted(self._times, times, side="right")]

    def before(self, times: Floats) -> Floats:
        return self._survival[np.searchsorted(self._times, times, side="left")]

    def influence(self, as_case: Floats, times: Floats, as_controls: Floats) -> Floats:
        """Each row's effect, through G, on a sum of weighted terms; none if G is not theirs.

        `as_case` has a term for each row, weighted at its event. `as_controls` has one for each
        of `times`, weighted there.
        """
        sets = self.sets
        if not self.own:
            return np.zeros(len(self.slot))
        # G's step in a slot enters the weights of later events, and of horizons from there on.
        terms = np.bincount(self.slot, as_case, len(sets) + 1)
        terms += np.bincount(np.searchsorted(sets.time, times, "right"), as_controls, len(sets) + 1)
        n_risk = len(self.slot) - sets.bounds[:-1]
        jump = ratio(np.cumsum(terms[::-1])[-2::-1], n_risk)
        drift = np.cumsum(jump * self.curve.n_event / n_risk)
        return sets.unsort(~sets.event * jump[sets.slot] - drift[sets.slot])


def standard_error(influence: Floats) -> float:
    """riskRegression's: the sample deviation of the rows' influences, which sum to the error."""
    return (
        float(np.std(influence, ddof=1) * np.sqrt(len(influence))) if len(influence) > 1 else np.nan
    )
