"""Checks of the positions that compiled kernels follow without looking at their bounds."""

from typing import Any

import numpy as np


def _inside(positions: Any, size: int, least: Any = 0) -> bool:
    return positions.dtype.kind in "iu" and bool(((positions >= least) & (positions < size)).all())


def _partition(bounds: Any, size: int) -> bool:
    return _inside(bounds, size + 1) and bool((bounds[1:] >= bounds[:-1]).all())


def _forest(res: Any) -> bool:
    trees, width = res.forest, len(res.design.names)
    size, split = len(trees.column), trees.column >= 0
    return (
        all(own.shape == (size,) for own in (trees.child, trees.threshold, trees.flags))
        and _inside(trees.roots, size)
        and _inside(trees.column, width, -1)
        and _inside(trees.child[split], size - 1, np.flatnonzero(split) + 1)
        and _inside(trees.child[~split], len(trees.leaf_bounds) - 1)
        and _partition(trees.leaf_bounds, len(trees.drops))
        and trees.points.shape == trees.drops.shape
        and _inside(trees.points, len(trees.times))
    )


def _steps(res: Any, grid: Any, *values: Any) -> bool:
    strata = max(len(res.design.recipe.strata_levels), 1)
    same = all(own.shape == grid.time.shape for own in values)
    return same and len(grid.bounds) > strata and _partition(grid.bounds, len(grid.time))


def _cox(res: Any) -> bool:
    return all(_steps(res, own.grid, own.exponent) for own in (res.baseline, res.hazard_baseline))


def _grouped(res: Any) -> bool:
    sets, size = res.sets, len(res.sets.time)
    slots = (sets.first, sets.stratum, res.curve.survivors, res.curve.n_event, res.curve.first)
    return (
        all(own.shape == (size,) for own in slots)
        and _partition(sets.strata_bounds, size)
        and _partition(sets.bounds, len(sets.slot))
        and _inside(sets.slot, size)
        and _steps(res, res._grid)
    )


_CHECKS = {
    "forest": _forest,
    "cox": _cox,
    "firth": _cox,
    "coxnet": lambda res: _steps(res, (own := res._default_baseline[0]).grid, own.exponent),
    "fine_gray": lambda res: _steps(res, *res._baseline),
    "kaplan_meier": _grouped,
    "aalen_johansen": _grouped,
}


def check(name: str, built: Any) -> None:
    if name in _CHECKS and not _CHECKS[name](built):
        raise ValueError(f"the arrays of the {name} record do not fit together")
