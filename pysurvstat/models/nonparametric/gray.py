"""The scores of Gray's (1988) test and their variance, with cmprsk's corrections for ties.

Arrays are groups by slots. `reach` is a group's size as estimated at each time: those at risk,
over the chance of being free of all causes until then.
"""

import numpy as np

from pysurvstat.core.product_limit import ProductLimit
from pysurvstat.core.risksets import RiskSets
from pysurvstat.core.surv import Surv
from pysurvstat.core.types import Bools, Floats, Ints


def _over(numerator: Floats, denominator: Floats) -> Floats:
    out = np.zeros(np.broadcast_shapes(np.shape(numerator), np.shape(denominator)))
    return np.divide(numerator, denominator, out=out, where=denominator != 0)


def gray_scores(
    y: Surv, own: Bools, group: Ints, strata: Ints | None, rho: float
) -> tuple[Floats, Floats]:
    """`own` marks the events of the cause that is tested."""
    sets, size = RiskSets(y, strata), int(group.max()) + 1
    members = sets.sort(group) == np.arange(size)[:, None]
    curves = [ProductLimit.of(sets, inside * 1.0) for inside in members]
    at_risk, free = (
        np.array([getattr(c, name) for c in curves]) for name in ("n_risk", "survival")
    )
    events = np.array([sets.ending(inside & sets.sort(own)) for inside in members])
    others, pooled = np.array([curve.n_event for curve in curves]) - events, events.sum(axis=0)
    free_before = np.array([curve.before for curve in curves])
    reach = _over(at_risk, free_before)
    total, steps = reach.sum(axis=0), _over(events, reach)

    # The score compares each group's events with its share of the subdistribution's risk set.
    exposed = reach * (1 - sets.accumulate(steps) + steps)
    common = pooled / total
    spared = 1 - sets.accumulate(common)
    weight = (spared + common) ** rho
    score = (events - pooled * _over(exposed, exposed.sum(axis=0))) @ weight

    # A group's events move the score at once, and again through its later incidence.
    last, variance = sets.strata_bounds[1:][sets.stratum] - 1, np.zeros((size, size))
    for k in range(size):
        direct = weight * reach * ((np.arange(size) == k)[:, None] - reach[k] / total)
        so_far = sets.accumulate(direct * _over(common, spared + common))
        later, odds = so_far[:, last] - so_far, _over(spared, free[k])
        ties = 1 - _over(np.maximum(pooled - 1, 0), total * free_before[k] - 1)
        effect = direct + (1 - odds) * later
        variance += (effect * ties * _over(common, reach[k])) @ effect.T
        ties = 1 - _over(np.maximum(others[k] - 1, 0), at_risk[k] - 1)
        variance += (later * odds**2 * ties * _over(others[k], reach[k] ** 2)) @ later.T
    return score, variance
