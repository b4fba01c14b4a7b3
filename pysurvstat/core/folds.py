"""Folds for cross-validation."""

import numpy as np

from pysurvstat.core.errors import DataError
from pysurvstat.core.surv import Surv
from pysurvstat.core.types import Ints


def make_folds(y: Surv, count: int, rng: np.random.Generator, units: Ints | None = None) -> Ints:
    """Each row's fold, stratified on status and time. Rows of one unit stay together.

    Units are lined up by status and then time, and each run of `count` is dealt out at random.
    """
    lower, upper = y.bounds()
    time, status = np.where(lower > -np.inf, lower, upper), y.event * 1
    owner = np.arange(len(y)) if units is None else np.unique(units, return_inverse=True)[1]
    n = int(owner.max()) + 1
    if n < count:
        kind = "rows" if units is None else "subjects or clusters"
        raise DataError(f"{count} folds need at least {count} {kind}, but there are {n}.")
    latest, events = np.full(n, -np.inf), np.bincount(owner, status)
    np.maximum.at(latest, owner, time)
    line = np.lexsort((rng.random(n), latest, -events))
    hands = rng.permuted(np.tile(np.arange(count), (-(-n // count), 1)), axis=1)
    fold = np.empty(n, dtype=np.intp)
    fold[line] = hands.ravel()[:n]
    return fold[owner]
