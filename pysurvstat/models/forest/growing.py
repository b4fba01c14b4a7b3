"""Preparing the training rows, growing the trees, and joining them into a `Forest`."""

from typing import Any

import numpy as np

from pysurvstat.core.parallel import parallel_map
from pysurvstat.core.risksets import RiskSets
from pysurvstat.core.surv import Surv
from pysurvstat.core.types import Floats, Ints
from pysurvstat.models.forest.forest import Forest
from pysurvstat.models.forest.routing import UNORDERED
from pysurvstat.models.forest.trees import MISSING, grow

# Rows times trees in one task: enough to outweigh handing it to a thread.
_TASK = 400_000


def _rank_columns(X: Floats, n_levels: Ints) -> tuple[Ints, list[Floats]]:
    """Ranks as two bytes, and for each column the value above which each rank is passed."""
    ranks, cuts = np.empty(X.shape[::-1], dtype=np.uint16), []
    for j, values in enumerate(X.T):
        order = np.argsort(values)
        ascending = values[order]
        known = np.searchsorted(ascending, np.inf)
        steps = np.flatnonzero(ascending[1:known] > ascending[: max(known - 1, 0)]) + 1
        steps = steps[:: len(steps) // (MISSING - 1) + 1]
        own = np.zeros(len(values), dtype=np.uint16)
        own[steps] = 1
        own = ascending[:known] if n_levels[j] else np.cumsum(own[:known], dtype=np.uint16)
        ranks[j, order[:known]], ranks[j, order[known:]] = own, MISSING
        middle = ascending[steps - 1] / 2 + ascending[steps] / 2
        cuts.append(
            np.append(np.where(middle < ascending[steps], middle, ascending[steps - 1]), np.inf)
        )
    return ranks, cuts


class Grower:
    """Training rows in the form that `trees.grow` needs."""

    def __init__(self, y: Surv, X: Floats, n_levels: Ints) -> None:
        sets = RiskSets(y)
        ranks, cuts = _rank_columns(X, n_levels)
        slot, blend = sets.unsort(sets.slot), np.zeros(len(y), dtype=np.uint64)
        # Ties are ordered by the covariates, so that the order of the table does not matter.
        for own in ranks:
            blend = blend * np.uint64(1_000_003) + own
        self.order = np.lexsort((blend, ~y.event, slot))
        self.ranks, self.n_levels = np.ascontiguousarray(ranks[:, self.order]), n_levels
        self.outcomes = (2 * slot + y.event)[self.order].astype(np.uint32)
        self.times, self.cuts = sets.time, np.concatenate([[np.inf], *cuts])
        self.cut_bounds = np.cumsum([1, *map(len, cuts)])

    def _grow_some(self, seeds: Ints, n: int, settings: tuple[int, int, int]) -> list[list[Any]]:
        nodes, ends = np.empty((2 * n, 4), dtype=np.int64), np.empty(n, dtype=np.int64)
        points, drops, trees = np.empty(n, dtype=np.uint32), np.empty(n), []
        in_bag, unsorted = np.empty((2, len(self.order)), dtype=bool)
        for seed in seeds:
            data = self.ranks, self.n_levels, self.outcomes, seed, in_bag, n
            size, leaves = grow(*data, *settings, nodes, ends, points, drops)
            unsorted[self.order], steps = in_bag, ends[leaves - 1]
            parts = nodes[:size], ends[:leaves], points[:steps], drops[:steps]
            trees.append([*(part.copy() for part in parts), np.packbits(unsorted)])
        return trees

    def grow(
        self,
        seeds: Ints,
        *,
        sample: int,
        mtry: int,
        node_size: int,
        n_cuts: int,
        n_jobs: int | None,
        progress: bool | None,
    ) -> Forest:
        """A tree for each seed. Each depends on its seed alone, not on the threads."""
        tasks = np.array_split(seeds, min(len(seeds), -(-len(seeds) * sample // _TASK)))
        batches = parallel_map(
            lambda some: self._grow_some(some, sample, (mtry, node_size, n_cuts)),
            tasks,
            n_jobs=n_jobs,
            progress=progress,
            label="Trees",
            threads=True,
        )
        nodes, ends, points, drops, in_bag = zip(*(tree for batch in batches for tree in batch))
        sizes, leaves, steps = (np.array([len(a) for a in part]) for part in (nodes, ends, drops))
        roots, first_leaf, first_step = (np.cumsum(n) - n for n in (sizes, leaves, steps))
        column, child, rule, flags = np.concatenate(nodes).T
        child += np.where(column < 0, np.repeat(first_leaf, sizes), np.repeat(roots, sizes))
        cut = np.minimum(self.cut_bounds[column] + rule, self.cut_bounds[column + 1] - 1)
        return Forest(
            roots=roots.astype(np.int32),
            column=column.astype(np.int32),
            child=child.astype(np.int32),
            threshold=np.where(flags & UNORDERED, rule, self.cuts[cut]),
            flags=flags.astype(np.int8),
            leaf_bounds=np.append(0, np.concatenate(ends) + np.repeat(first_step, leaves)),
            points=np.concatenate(points),
            drops=np.concatenate(drops),
            times=self.times,
            in_bag=np.array(in_bag),
        )
