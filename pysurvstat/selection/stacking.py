"""The convex combination of curves with the least out-of-fold integrated Brier score."""

from itertools import combinations_with_replacement

import numpy as np
from scipy.optimize import nnls

from pysurvstat.core.curves.combined import mixture
from pysurvstat.core.errors import collected_warnings
from pysurvstat.core.types import Floats
from pysurvstat.models.options import Controls
from pysurvstat.selection.batches import Checked
from pysurvstat.selection.resampling import HeldOut, run_folds
from pysurvstat.selection.scoring import Scorer
from pysurvstat.selection.splits import Split


def _without_fit(held: HeldOut) -> HeldOut:
    return HeldOut(None, held.curves, held.y, held.train)


def _cross_products(held: list[HeldOut], scorer: Scorer) -> Floats:
    """G such that the score of weights w is w' G w, from the scores of the halfway mixtures."""
    size, first = len(held), held[0]
    halves = np.empty((size, size))
    for a, b in combinations_with_replacement(range(size), 2):
        weights = np.bincount([a, b], minlength=size) / 2
        curves = mixture([own.curves for own in held], weights, scorer.tau)
        halves[a, b] = halves[b, a] = scorer("ibs", first.y, curves, first.train)
    return 2 * halves - np.add.outer(np.diag(halves), np.diag(halves)) / 2


def stacking_weights(
    checked: Checked, members: list[int], splits: list[Split], scorer: Scorer, controls: Controls
) -> Floats:
    """Weights for `members`, which are not negative and sum to one."""
    by_fold = run_folds(checked, splits, _without_fit, controls)
    with collected_warnings():
        found = [_cross_products([own[k].value for k in members], scorer) for own in by_fold]
    return simplex_minimum(np.mean([own for own in found if np.isfinite(own).all()], axis=0))


def simplex_minimum(gram: Floats) -> Floats:
    """The weights that minimise w' G w.

    That is the point of a convex hull nearest the origin. Non-negative least squares with one more
    row, which asks for a sum of one, gives it up to a factor.
    """
    values, vectors = np.linalg.eigh(gram)
    root = (vectors * np.sqrt(np.maximum(values, 0))).T
    weights = nnls(np.vstack([root, np.ones(len(gram))]), np.append(np.zeros(len(gram)), 1))[0]
    return weights / weights.sum()
