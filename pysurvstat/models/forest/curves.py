"""The mean of the leaves' Kaplan-Meier curves, summed from their few steps.

In the kernels `leaves` is trees by rows, with -1 for a tree that does not count, and leaf k's
steps are ``bounds[k]:bounds[k + 1]`` of `points` and `drops`. Sums are over trees, not yet means.
"""

import numpy as np

from pysurvstat.core.curves.evaluator import LEVEL_TOLERANCE, Evaluator, midpoint_rule
from pysurvstat.core.jit import allocating_kernel, kernel
from pysurvstat.core.types import Floats, Ints
from pysurvstat.models.forest.forest import Forest


class ForestEvaluator(Evaluator):
    """With `training`, row i of X is training row ``training[i]`` and is predicted out of bag."""

    def __init__(self, forest: Forest, X: Floats, training: Ints | None = None) -> None:
        self.forest, self.X, self.training = forest, X, training
        self.width = len(forest.roots) + X.shape[1]
        self._last: tuple[Ints, Ints, Ints] | None = None

    def _steps(self, rows: Ints) -> tuple[tuple[Ints, Ints, Ints, Floats], Ints]:
        """The kernels' arrays, and each row's number of trees. The last block is remembered."""
        forest, last = self.forest, self._last
        if last is None or not np.array_equal(last[0], rows):
            used = None if self.training is None else forest.out_of_bag(self.training[rows])
            leaves = forest.leaves(self.X[rows], used)
            last = self._last = rows, leaves, np.count_nonzero(leaves >= 0, axis=0)
        return (last[1], forest.leaf_bounds, forest.points, forest.drops), last[2]

    def _by_own_time(self, rows: Ints, times: Floats) -> Floats:
        steps, trees = self._steps(rows)
        out = np.zeros((2, len(rows)))
        _fallen_and_lost(*steps, self.forest.times, np.array(times, dtype=float), out)
        return out / trees

    def survival(self, rows: Ints, times: Floats) -> Floats:
        if times.shape[1] == 1:
            fallen = self._by_own_time(rows, np.broadcast_to(times[:, 0], len(rows)))[0, :, None]
        else:
            steps, trees = self._steps(rows)
            distinct, back = np.unique(times[0], return_inverse=True)
            sums = np.zeros((len(rows), len(distinct) + 1))
            _fallen_by_bucket(*steps, np.searchsorted(distinct, self.forest.times), sums)
            fallen = np.cumsum(sums, axis=1, out=sums).take(back, axis=1) / trees[:, None]
        return np.maximum(1 - fallen, 0)

    def area(self, rows: Ints, tau: Floats) -> Floats:
        return tau - self._by_own_time(rows, tau)[1]

    def crossing(self, rows: Ints, level: Floats) -> Floats:
        (steps, trees), times = self._steps(rows), self.forest.times
        needed = (1 - level + np.array([[-LEVEL_TOLERANCE], [LEVEL_TOLERANCE]])) * trees
        found = np.empty(needed.shape, dtype=np.intp)
        _first_past(*steps, len(times), needed, found)
        reached, passed = np.append(times, np.nan)[found]
        return midpoint_rule(reached, passed, self.end(rows))

    def end(self, rows: Ints) -> Floats:
        return np.full(len(rows), self.forest.times[-1])

    def knots(self, rows: Ints) -> Floats:
        return self.forest.times


@kernel
def _fallen_and_lost(
    leaves: Ints, bounds: Ints, points: Ints, drops: Floats, times: Floats, own: Floats, out: Floats
) -> None:
    """How far each curve has fallen by its own time, and the area above it until then."""
    for t in range(len(leaves)):
        for i in range(len(own)):
            leaf = leaves[t, i]
            if leaf >= 0:
                fallen = lost = 0.0
                for k in range(bounds[leaf], bounds[leaf + 1]):
                    since = own[i] - times[points[k]]
                    fallen += drops[k] * (since >= 0)
                    lost += drops[k] * max(since, 0.0)
                out[0, i] += fallen
                out[1, i] += lost


@kernel
def _fallen_by_bucket(
    leaves: Ints, bounds: Ints, points: Ints, drops: Floats, bucket: Ints, out: Floats
) -> None:
    for t in range(len(leaves)):
        for i in range(len(out)):
            leaf = leaves[t, i]
            if leaf >= 0:
                for k in range(bounds[leaf], bounds[leaf + 1]):
                    out[i, bucket[points[k]]] += drops[k]


@allocating_kernel
def _first_past(
    leaves: Ints, bounds: Ints, points: Ints, drops: Floats, size: int, needed: Floats, out: Ints
) -> None:
    """The first of `size` points at which each curve has fallen by more than is `needed`.

    Drops are summed by runs of points, and the search then enters the one run that matters.
    """
    shift = int(np.log2(size + 1)) // 2
    coarse, fine = np.zeros((size >> shift) + 1), np.zeros(1 << shift)
    own_points, own_drops = np.empty(0, np.uint32), np.empty(0)
    for i in range(leaves.shape[1]):
        room = used = 0
        for t in range(len(leaves)):
            room += bounds[leaves[t, i] + 1] - bounds[leaves[t, i]] if leaves[t, i] >= 0 else 0
        if room > len(own_drops):
            own_points, own_drops = np.empty(2 * room, np.uint32), np.empty(2 * room)
        coarse[:] = 0.0
        for t in range(len(leaves)):
            leaf = leaves[t, i]
            if leaf >= 0:
                for k in range(bounds[leaf], bounds[leaf + 1]):
                    own_points[used], own_drops[used], used = points[k], drops[k], used + 1
                    coarse[points[k] >> shift] += drops[k]
        opened = -1
        for side in range(2):
            run, rest = _passing(coarse, needed[side, i])
            if run != opened:
                fine[:], opened = 0.0, run
                for k in range(used):
                    if own_points[k] >> shift == run:
                        fine[own_points[k] - (run << shift)] += own_drops[k]
            out[side, i] = min((run << shift) + min(_passing(fine, rest)[0], len(fine) - 1), size)


@kernel
def _passing(drops: Floats, needed: float) -> tuple[int, float]:
    """The first place by which the drops exceed `needed`, and what is still needed before it."""
    for k in range(len(drops)):
        if drops[k] > max(needed, 0.0):
            return k, needed
        needed -= drops[k]
    return len(drops), needed
