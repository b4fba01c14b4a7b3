"""Which rows train and which are held out."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from pysurvstat.core import checks
from pysurvstat.core.columns import to_column, to_factor
from pysurvstat.core.errors import OptionError
from pysurvstat.core.folds import make_folds
from pysurvstat.core.surv import Surv
from pysurvstat.core.types import Ints


@dataclass(frozen=True)
class Split:
    """Positions among the model's raw rows."""

    repeat: int
    fold: int
    train: Ints
    test: Ints


def make_splits(
    source: Any, rows: Ints, units: Ints | None, folds: Any, repeats: int, seed: int
) -> list[Split]:
    """Splits of the usable `rows`. `folds` is their number, or each raw row's fold."""
    checks.count("repeats", repeats)
    checks.count("seed", seed, 0)
    y = source.y[rows]
    if np.ndim(folds):
        checks.shared_index({"the model": source.table, "folds": folds})
        labels = [to_factor(to_column(folds, "folds"))[rows].without_unused().codes]
        if repeats > 1 or labels[0].min() < 0 or labels[0].max() < 1:
            raise OptionError("Given folds must be two or more, cover every row, and not repeat.")
        if units is not None and _divides(labels[0], units):
            raise OptionError("These folds split the rows of a subject or cluster.")
    else:
        checks.count("folds", folds, 2)
        if units is None:
            _check_one_row_each(y)
        rng = np.random.default_rng(seed)
        labels = [make_folds(y, folds, rng, units) for _ in range(repeats)]
    return [
        Split(repeat, fold, rows[own != fold], rows[own == fold])
        for repeat, own in enumerate(labels)
        for fold in range(own.max() + 1)
    ]


def _divides(folds: Ints, units: Ints) -> bool:
    return len(np.unique([units, folds], axis=1).T) > len(np.unique(units))


def _check_one_row_each(y: Surv) -> None:
    """A subject's later rows start where an earlier one stopped, and must not be held out alone."""
    if y.continues():
        raise OptionError(
            "Some (start, stop] rows start where others stop, so they may belong to one subject. "
            'Name the subjects with groups="id" or cluster(id), so that each stays in one fold. '
            "If every row is its own subject, pass groups=range(len(data))."
        )
