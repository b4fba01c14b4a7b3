"""The exact (discrete logistic) partial likelihood.

With d tied events, the denominator is the sum over all d-subsets of the risk set of the product
of their risk scores. Let a subset be drawn with chance proportional to that product. For each
size k the kernel keeps the log of the sum, and the mean and covariance of the subset's summed
covariates. A new row either joins the subset or does not, which makes each update a mixture of
two distributions and keeps every number in range.
"""

import numpy as np

from pysurvstat.core import limits
from pysurvstat.core.jit import allocating_kernel
from pysurvstat.core.newton import Derivatives
from pysurvstat.core.risksets import RiskSets
from pysurvstat.core.types import Floats, Ints


class ExactLikelihood:
    """Rows are in the order of the `RiskSets`."""

    def __init__(self, sets: RiskSets, n_columns: int) -> None:
        self.sets = sets
        deaths = sets.n_events
        if sets.entry is None:
            # Risk sets are nested, so one pass serves all the slots of a stratum.
            self.depth = np.maximum.reduceat(deaths, sets.strata_bounds[:-1])
            updates = float(self.depth @ np.diff(sets.row_bounds))
        else:
            self.depth = deaths
            updates = float(deaths @ np.add(*sets.totals(np.ones(len(sets.order)))))
        work = updates * (n_columns**2 + 50)
        remedy = 'Use ties="efron", which is very close.'
        limits.enforce(work, limits.EXACT_TIE_WORK, "operations for exact ties", remedy)

    def derivatives(self, Z: Floats, eta: Floats) -> Derivatives:
        X = np.ascontiguousarray(Z.T)
        sets, p, size = self.sets, X.shape[1], self.depth.max() + 1
        gradient, information = sets.event @ X, np.zeros((p, p))
        state = np.empty(size), np.empty((size, p)), np.empty((size, p, p))
        entry = np.empty(0, np.intp) if sets.entry is None else sets.entry
        shape = sets.n_events, sets.bounds, sets.strata_bounds, entry
        logs = _denominators(X, eta, self.depth, *shape, *state, gradient, information)
        return Derivatives(float(sets.event @ eta) - logs, gradient, information)


@allocating_kernel
def _denominators(
    X: Floats,
    eta: Floats,
    depths: Ints,
    deaths: Ints,
    bounds: Ints,
    strata_bounds: Ints,
    entry: Ints,
    log_sum: Floats,
    mean: Floats,
    covariance: Floats,
    gradient: Floats,
    information: Floats,
) -> float:
    p, logs = X.shape[1], 0.0
    gap = np.empty(p)
    for s in range(len(strata_bounds) - 1):
        last = bounds[strata_bounds[s + 1]]
        end, members = last, 0
        for g in range(strata_bounds[s + 1] - 1, strata_bounds[s] - 1, -1):
            d = deaths[g]
            if d == 0:
                continue
            if len(entry):
                end, members = last, 0
            depth = depths[g if len(entry) else s]
            if members == 0:
                log_sum[: depth + 1], mean[: depth + 1], covariance[: depth + 1] = -np.inf, 0.0, 0.0
                log_sum[0] = 0.0
            for i in range(bounds[g], end):
                if len(entry) and entry[i] > g:
                    continue
                members += 1
                for k in range(min(members, depth), 0, -1):
                    joined = log_sum[k - 1] + eta[i]
                    total = np.logaddexp(log_sum[k], joined)
                    yes, no = np.exp(joined - total), np.exp(log_sum[k] - total)
                    log_sum[k] = total
                    for a in range(p):
                        gap[a] = mean[k - 1, a] + X[i, a] - mean[k, a]
                        mean[k, a] += yes * gap[a]
                    for a in range(p):
                        for b in range(p):
                            covariance[k, a, b] = no * covariance[k, a, b] + yes * (
                                covariance[k - 1, a, b] + no * gap[a] * gap[b]
                            )
            end = bounds[g]
            logs += log_sum[d]
            for a in range(p):
                gradient[a] -= mean[d, a]
                for b in range(p):
                    information[a, b] += covariance[d, a, b]
    return logs
