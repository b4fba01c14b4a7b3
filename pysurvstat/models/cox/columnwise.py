"""Newton's method for many Cox models of one column each, all at once."""

import numpy as np

from pysurvstat.core.partial_likelihood import PartialLikelihood
from pysurvstat.core.types import Floats


def fit_columns(likelihood: PartialLikelihood, Z: Floats) -> Floats:
    """Each column's coefficient and information; an infinite coefficient has information 0."""
    beta, step = np.zeros((2, len(Z)))
    value, gradient, information = likelihood.column_derivatives(Z, beta)
    moving = np.flatnonzero(information > 1e-10 * likelihood.total_events)
    beta[np.setdiff1d(np.arange(len(Z)), moving)] = np.nan
    step[moving] = gradient[moving] / information[moving]
    for _ in range(40):
        if not len(moving := moving[~(np.abs(step[moving]) <= 1e-9)]):
            break
        trial = beta[moving] + step[moving]
        new, gradient, curvature = likelihood.column_derivatives(Z[moving], trial)
        better = (new >= value[moving] - 1e-11 * np.abs(new)) & (curvature > 1e-9)
        taken = moving[better]
        beta[taken], value[taken] = trial[better], new[better]
        information[taken] = curvature[better]
        step[moving] /= 2
        step[taken] = gradient[better] / curvature[better]
    runaway = information < 1e-7
    runaway[moving] = True
    return np.array([np.where(runaway, beta * np.inf, beta + step), information * ~runaway])
