"""A valid test of whether SIR's columns carry any information about the outcome."""

from dataclasses import dataclass

import numpy as np

from pysurvstat.core.formatting import format_pvalue
from pysurvstat.core.types import Floats, Ints

_CELLS = 2_000_000


@dataclass(frozen=True)
class PermutationTest:
    """The leading eigenvalue as `statistic`, and its `pvalue` among `n` permutations."""

    statistic: float
    pvalue: float
    n: int
    df: float = np.nan

    def __repr__(self) -> str:
        return f"p {format_pvalue(self.pvalue, relation=True)} ({self.n:,} permutations)"


def permutation_test(
    whitened: Floats, group: Ints, slices: Ints, n: int, seed: int
) -> PermutationTest:
    """Permute the rows within groups, and refit the leading direction each time.

    That leaves the components, the groups' means and their pooled covariance as they are, so
    only the slice means need computing again. Slices are numbered group by group.
    """
    # An order that depends on the rows' contents alone keeps the p-value free of the table's.
    order = np.lexsort((np.einsum("ij,ij->i", whitened, whitened).round(6), slices))
    rows, group, sizes = whitened[order], group[order], np.bincount(slices)
    starts, scale = np.cumsum(sizes) - sizes, 1 / np.sqrt(sizes * len(rows))[:, None]

    def leading(arrangements: Ints) -> Floats:
        means = np.add.reduceat(rows[arrangements], starts, axis=1) * scale
        return np.linalg.svd(means, compute_uv=False)[:, 0] ** 2

    observed, rng = leading(np.arange(len(rows))[None])[0], np.random.default_rng(seed)
    batch, reached = max(_CELLS // rows.size, 1), 0
    for done in range(0, n, batch):
        keys = group + rng.random((min(batch, n - done), len(rows)))
        reached += int(np.sum(leading(np.argsort(keys, axis=1)) >= observed * (1 - 1e-10)))
    return PermutationTest(float(observed), float(reached + 1) / (n + 1), n)
