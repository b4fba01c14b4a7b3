"""The observed and expected events of the log-rank test, and the variance of their difference."""

import numpy as np

from pysurvstat.core.product_limit import ProductLimit, ratio
from pysurvstat.core.risksets import RiskSets
from pysurvstat.core.surv import Surv
from pysurvstat.core.sweep import Sweep
from pysurvstat.core.types import Floats, Ints


def log_rank_sums(
    y: Surv, group: Ints, size: int, strata: Ints | None, rho: float
) -> tuple[Floats, Floats, Floats]:
    """Each event is weighted by the pooled survival just before it, to the power `rho`."""
    sets, ones = RiskSets(y, strata), np.ones(len(y))
    group, curve, sweep = sets.sort(group), ProductLimit.of(sets, ones), Sweep.over_risk_sets(sets)
    weight, at = curve.before**rho, sweep.slots
    observed = np.bincount(group, sets.event * weight[sets.slot], size)
    events, at_risk = (weight * curve.n_event)[at], curve.n_risk[at]
    spread = weight[at] * events * ratio(curve.survivors[at], at_risk - 1)
    shares = sweep.sums((group == np.arange(size)[:, None]) * 1.0, ones) / at_risk
    return observed, shares @ events, np.diag(shares @ spread) - (shares * spread) @ shares.T
