"""A fitted forest, kept compactly in arrays."""

from dataclasses import dataclass, replace

import numpy as np

from pysurvstat.core.types import Bools, Floats, Ints
from pysurvstat.models.forest.routing import find_leaves


@dataclass(frozen=True)
class Forest:
    """All trees end to end. Leaf k's curve falls by ``drops`` at ``times[points]``.

    Both are indexed by ``leaf_bounds[k]:leaf_bounds[k + 1]``. `in_bag` has a bit for each tree
    and training row.
    """

    roots: Ints
    column: Ints
    child: Ints
    threshold: Floats
    flags: Ints
    leaf_bounds: Ints
    points: Ints
    drops: Floats
    times: Floats
    in_bag: Ints

    @property
    def nodes(self) -> tuple[Ints, Ints, Ints, Floats, Ints]:
        return self.roots, self.column, self.child, self.threshold, self.flags

    def prefix(self, n_trees: int) -> "Forest":
        """The first trees, which are the forest that a smaller `n_trees` would grow."""
        return replace(self, roots=self.roots[:n_trees], in_bag=self.in_bag[:n_trees])

    def out_of_bag(self, rows: Ints) -> Bools:
        """Trees by training rows: whether the tree never saw the row."""
        return self.in_bag.take(rows >> 3, axis=1) & (128 >> (rows & 7)).astype(np.uint8) == 0

    def leaves(self, X: Floats, used: Bools | None = None) -> Ints:
        """Trees by rows: the leaf that each row reaches, or -1 where it is not `used`."""
        shape = len(self.roots), len(X)
        out = np.zeros(shape, dtype=np.int32) if used is None else used.astype(np.int32) - 1
        # With no columns every tree is a leaf, but the kernel still reads one.
        find_leaves(
            np.require(X if X.shape[1] else np.zeros((len(X), 1)), float, ("C", "W")),
            *self.nodes,
            out,
        )
        return out

    def time_lost(self) -> Floats:
        """For each leaf, the area above its curve up to the last time: a measure of risk."""
        lost = (self.times[-1] - self.times)[self.points]
        lost *= self.drops
        return np.diff(np.append(0, np.cumsum(lost, out=lost))[self.leaf_bounds])
