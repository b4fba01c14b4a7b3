"""Principal components and (partial) sliced inverse regression on arrays."""

from dataclasses import dataclass

import numpy as np
from scipy import linalg, sparse

from pysurvstat.core.errors import DataError
from pysurvstat.core.linear import reciprocal
from pysurvstat.core.newton import independent_columns
from pysurvstat.core.rowspace import principal_axes
from pysurvstat.core.types import Bools, Floats, Ints


def components(centred: Floats, count: int) -> tuple[Floats, float]:
    """The leading unit axes as columns, and the share of the variance along them."""
    values, axes = principal_axes(centred, count)
    if count > len(values):
        raise DataError(f"pca={count} is too many: these columns have {len(values)} components.")
    largest = axes[np.abs(axes).argmax(axis=0), np.arange(count)]
    return axes * np.sign(largest), float(values[:count].sum() / values.sum())


def group_means(X: Floats, codes: Ints) -> Floats:
    counts = np.bincount(codes)
    members = sparse.csc_array((1 / counts[codes], codes, np.arange(len(codes) + 1)))
    return members @ X


@dataclass(frozen=True)
class Whitened:
    """Rows centred within their groups and rotated to a pooled covariance of one.

    `back` turns a direction there into one on the columns; `free` marks those not aliased.
    """

    rows: Floats
    back: Floats
    free: Bools

    @classmethod
    def of(cls, X: Floats, group: Ints) -> "Whitened":
        """`X` is centred. Pooling covariances with weights n_w / n is one sum over all rows."""
        factor = reciprocal(np.sqrt(np.einsum("ij,ij->j", X, X) / len(X)))
        within = (X - group_means(X, group)[group]) * factor
        covariance = within.T @ within / len(X)
        free = independent_columns(covariance, 1.0)
        if not free.any():
            raise DataError("No column varies within the groups, so there is no direction.")
        back = np.zeros((len(free), int(free.sum())))
        back[free] = np.linalg.inv(np.linalg.cholesky(covariance[np.ix_(free, free)])).T
        return cls(within @ back, back * factor[:, None], free)

    def solve(self, slices: Ints) -> tuple[Floats, Floats]:
        """The eigenvalues of the slice means' covariance, largest first, and their vectors."""
        shares = np.bincount(slices) / len(slices)
        means = group_means(self.rows, slices) * np.sqrt(shares)[:, None]
        _, singular, vectors = linalg.svd(means, full_matrices=False)
        return singular**2, vectors.T
