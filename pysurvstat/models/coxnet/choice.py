"""Setting up a path on given rows, and choosing its penalty by cross-validation."""

from dataclasses import dataclass, replace

import numpy as np

from pysurvstat.core.folds import make_folds
from pysurvstat.core.linear import reciprocal, weighted_moments
from pysurvstat.core.types import Floats
from pysurvstat.formula.design import Design
from pysurvstat.models.cox.problem import CoxProblem
from pysurvstat.models.coxnet.path import Path

FOLDS = 5
# The search ends this many penalties after the best so far, since the smallest cost the most.
_PATIENCE = 10


@dataclass(frozen=True)
class Setup:
    """Everything about a path but its rows."""

    factors: Floats
    l1_ratio: float
    ties: str
    maxiter: int
    tol: float

    def path(self, problem: CoxProblem) -> Path:
        weights = problem.likelihood.weights
        spread = weighted_moments(problem.Z.T, None if np.ptp(weights) == 0 else weights)[1]
        if len(problem.centers) > 1:
            # Z is centred by stratum, but glmnet standardises over all rows.
            spread = weighted_moments(problem.unscaled().T, weights)[1] * problem.factor
        return Path(problem, self.factors, spread, self.l1_ratio, self.maxiter, self.tol)


def cross_validated_loglik(
    setup: Setup, design: Design, whole: CoxProblem, penalties: Floats, seed: int
) -> Floats:
    """For the first penalties, what held-out rows add to the log partial likelihood.

    That is the likelihood of all rows less that of the training rows (Verweij and van
    Houwelingen 1993), summed over folds, as in ``cv.glmnet``.
    """
    units = len(design.y) if design.units is None else int(design.units.max()) + 1
    fold = make_folds(design.y, min(FOLDS, units), np.random.default_rng(seed), design.units)
    parts = [np.flatnonzero(fold != k) for k in range(fold.max() + 1)]
    paths = [
        setup.path(CoxProblem.of(replace(design.take(rows), shared=False), setup.ties))
        for rows in parts
        if design.y.event[rows].any()
    ]
    unscale, scores = reciprocal(whole.factor), []
    for penalty in penalties:
        score = 0.0
        for path in paths:
            point = path.solve(penalty, max(setup.tol, 1e-4))
            active = np.flatnonzero(point.params)
            params = point.params[active] * path.problem.factor[active] * unscale[active]
            eta = params @ whole.Z[active] + (0 if whole.offset is None else whole.offset)
            with np.errstate(all="ignore"):
                score += whole.likelihood.value(eta) - point.loglik
        scores.append(score if np.isfinite(score) else -np.inf)
        if len(scores) - 1 - np.argmax(scores) >= _PATIENCE and score < max(scores) - 1:
            break
    return np.array(scores)
