"""Arithmetic on a design matrix, which is stored column by column."""

import numpy as np

from pysurvstat.core.jit import kernel, reduction_kernel
from pysurvstat.core.types import Floats, Ints


def linear_predictor(X: Floats, coefficients: Floats) -> Floats:
    """``X @ coefficients``, with equal rows giving exactly equal results.

    BLAS rounds a row according to its position, which would break ties in rank statistics.
    """
    out = np.zeros(len(X))
    _add_columns(np.ascontiguousarray(X.T), np.array(coefficients, dtype=np.float64), out)
    return out


def column_moments(X: Floats) -> tuple[Floats, Floats]:
    """Each column's mean and standard deviation (divisor n - 1; 0 if constant up to rounding)."""
    mean, deviation = np.empty(X.shape[1]), np.empty(X.shape[1])
    _moments(np.ascontiguousarray(X.T), mean, deviation)
    deviation[deviation <= 1e-14 * np.abs(mean)] = 0
    return mean, deviation


def reciprocal(deviation: Floats) -> Floats:
    """The factor that standardises a column; a constant column becomes zero."""
    return np.divide(1.0, deviation, out=np.zeros_like(deviation), where=deviation > 0)


def standardized_rows(X: Floats, order: Ints, center: Floats, factor: Floats) -> Floats:
    """``(X[order] - center) * factor`` stored row by row, with no copy in between."""
    place = np.empty_like(order)
    place[order] = np.arange(len(order))
    out = np.empty(X.shape)
    _scatter(np.ascontiguousarray(X.T), place, center, factor, out)
    return out


@kernel
def _add_columns(columns: Floats, coefficients: Floats, out: Floats) -> None:
    for begin in range(0, len(out), 2048):
        part = out[begin : begin + 2048]
        for j in range(len(coefficients)):
            column, coefficient = columns[j, begin : begin + 2048], coefficients[j]
            for i in range(len(part)):
                part[i] += coefficient * column[i]


@reduction_kernel
def _moments(columns: Floats, mean: Floats, deviation: Floats) -> None:
    n = columns.shape[1]
    for j in range(len(mean)):
        total = 0.0
        for i in range(n):
            total += columns[j, i]
        rough = total / n
        total = squares = 0.0
        for i in range(n):
            gap = columns[j, i] - rough
            total += gap
            squares += gap * gap
        mean[j] = rough + total / n
        deviation[j] = np.sqrt(max(squares - total * total / n, 0.0) / max(n - 1, 1))


@kernel
def _scatter(columns: Floats, place: Ints, center: Floats, factor: Floats, out: Floats) -> None:
    for i in range(len(place)):
        row = place[i]
        for j in range(len(center)):
            out[row, j] = (columns[j, i] - center[j]) * factor[j]
