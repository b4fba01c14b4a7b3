"""Principal axes, and ridge fits that need only the space which the rows span."""

from dataclasses import dataclass

import numpy as np

from pysurvstat.core import limits
from pysurvstat.core.newton import Solution
from pysurvstat.core.types import Bools, Floats


def principal_axes(X: Floats, most: int | None = None) -> tuple[Floats, Floats]:
    """The non-zero eigenvalues of ``X' X``, largest first, and the first unit axes as columns."""
    limits.enforce(
        min(X.shape), limits.SQUARE_COLUMNS, "columns to decompose", "Use fewer columns."
    )
    wide = X.shape[1] > len(X)
    values, vectors = np.linalg.eigh(X @ X.T if wide else X.T @ X)
    rank = np.count_nonzero(values > 1e-13 * values.max(initial=0))
    values, vectors = values[::-1][:rank], vectors[:, ::-1][:, :rank][:, :most]
    return values, X.T @ (vectors / np.sqrt(values[:most])) if wide else vectors


@dataclass(frozen=True)
class RowSpaceSolution(Solution):
    """A ridge fit that was made on the principal `axes` of its columns.

    With more columns than rows that is far smaller and loses nothing: the likelihood is flat in
    every other direction, where the penalty alone sets coefficients to 0 with variance 1 / ridge.
    `penalised` says which parameters the axes stand for.
    """

    inner: Solution
    axes: Floats
    penalised: slice
    ridge: float

    @classmethod
    def of(
        cls, inner: Solution, axes: Floats, first: int, ridge: float, varying: Bools
    ) -> "RowSpaceSolution":
        """The parameters from `first` on belong to the axes; unpenalised ones may follow."""
        p, rank = axes.shape

        def widen(values: Floats, middle: Floats) -> Floats:
            return np.concatenate([values[:first], middle, values[first + rank :]])

        params = widen(inner.params, axes @ inner.params[first : first + rank])
        free, moving = widen(inner.free, varying), widen(inner.moving, np.zeros(p, dtype=bool))
        state = inner.at, free, moving, inner.iterations, inner.converged
        return cls(params, *state, inner, axes, slice(first, first + p), ridge)

    def covariance(self) -> Floats:
        limits.enforce(len(self.params), limits.SQUARE_COLUMNS, "covariances a side", "Use CoxNet.")
        own, inner = self.penalised, self.inner.covariance()
        reduced = slice(own.start, own.start + self.axes.shape[1])
        inner[reduced, reduced] -= np.eye(self.axes.shape[1]) / self.ridge
        basis = np.zeros((len(self.params), len(inner)))
        basis[own, reduced] = self.axes
        basis[: own.start, : own.start] = np.eye(own.start)
        basis[own.stop :, reduced.stop :] = np.eye(len(inner) - reduced.stop)
        out = basis @ inner @ basis.T
        diagonal = np.arange(own.start, own.stop)
        out[diagonal, diagonal] += self.free[own] / self.ridge
        return out
