"""Arithmetic on a design matrix, which is stored column by column."""

import numpy as np

from pysurvstat.core.jit import inline, kernel, reduction_kernel
from pysurvstat.core.types import Floats, Ints

Four = tuple[float, float, float, float]


def linear_predictor(X: Floats, coefficients: Floats, center: Floats | None = None) -> Floats:
    """``(X - center) @ coefficients``, with equal rows giving exactly equal results.

    BLAS rounds a row according to its position, which would break ties in rank statistics.
    """
    out, terms = np.zeros(len(X)), np.zeros((2, len(coefficients)))
    terms[0], terms[1] = coefficients, 0 if center is None else center
    _add_columns(np.ascontiguousarray(X.T), terms[0], terms[1], out)
    return out


def row_products(A: Floats, B: Floats) -> Floats:
    """``A @ B`` for a few columns, with the guarantee of `linear_predictor`."""
    out = np.zeros((len(A), B.shape[1]))
    _add_rows(np.require(A, float, ("C", "W")), np.require(B, float, ("C", "W")), out)
    return out


def column_moments(X: Floats) -> tuple[Floats, Floats]:
    """Each column's mean and standard deviation (divisor n - 1; 0 if constant up to rounding)."""
    mean, deviation = np.empty(X.shape[1]), np.empty(X.shape[1])
    _moments(np.ascontiguousarray(X.T), mean, deviation)
    return mean, deviation


def weighted_moments(X: Floats, weights: Floats | None) -> tuple[Floats, Floats]:
    """Each column's weighted mean and standard deviation, whose divisor is the total weight."""
    mean, deviation = column_moments(X)
    if weights is None:
        return mean, deviation * np.sqrt(1 - 1 / len(X))
    share = weights / weights.sum()
    mean = share @ X
    return mean, np.sqrt([share @ (x - m) ** 2 for x, m in zip(X.T, mean)]) * (deviation > 0)


def reciprocal(deviation: Floats) -> Floats:
    """The factor that standardises a column; a constant column becomes zero."""
    return np.divide(1.0, deviation, out=np.zeros(deviation.shape), where=deviation > 0)


def standardize_in_place(X: Floats, order: Ints, center: Floats, factor: Floats) -> Floats:
    """``(X[order] - center) * factor`` as columns by rows, in the memory of X."""
    columns = np.ascontiguousarray(X.T)
    _gather(columns, order.astype(np.uint32), center, factor, np.empty(len(order)))
    return columns


@inline
def _four(first: int, count: int) -> tuple[int, int, int, int]:
    """Four columns; the last one stands in for any that do not exist."""
    return first, min(first + 1, count - 1), min(first + 2, count - 1), min(first + 3, count - 1)


@inline
def _add_four(sums: Four, x: Four, y: float) -> Four:
    return sums[0] + x[0] * y, sums[1] + x[1] * y, sums[2] + x[2] * y, sums[3] + x[3] * y


@reduction_kernel
def add_squares(columns: Floats, weights: Floats, out: Floats, first: int) -> None:
    """Add ``columns diag(weights) columns'`` to `out`, for a row per weight from row `first` on.

    For the few columns of a regression this is over twice as fast as BLAS, which needs a
    weighted copy and spends its time on packing. Sixteen sums stay in registers.
    """
    p = len(out)
    for begin in range(0, len(weights), 1024):
        for a in range(0, p, 4):
            a0, a1, a2, a3 = _four(a, p)
            for b in range(0, a + 1, 4):
                b0, b1, b2, b3 = _four(b, p)
                s0 = s1 = s2 = s3 = (0.0, 0.0, 0.0, 0.0)
                for row in range(np.uint64(begin), np.uint64(min(begin + 1024, len(weights)))):
                    i, w = row + np.uint64(first), weights[row]
                    x = columns[a0, i], columns[a1, i], columns[a2, i], columns[a3, i]
                    s0 = _add_four(s0, x, w * columns[b0, i])
                    s1 = _add_four(s1, x, w * columns[b1, i])
                    s2 = _add_four(s2, x, w * columns[b2, i])
                    s3 = _add_four(s3, x, w * columns[b3, i])
                sums = s0, s1, s2, s3
                for k in range(min(4, p - a)):
                    for m in range(min(4, p - b)):
                        out[a + k, b + m] += sums[m][k]
    for a in range(p):
        for b in range(a):
            out[b, a] = out[a, b]


@reduction_kernel
def add_products(columns: Floats, weights: Floats, out: Floats, first: int) -> None:
    """Add ``columns @ weights`` to `out`, for a row per weight from row `first` on."""
    for j in range(len(out)):
        total = 0.0
        for i in range(len(weights)):
            total += columns[j, np.uint64(first + i)] * weights[i]
        out[j] += total


@kernel
def _add_columns(columns: Floats, coefficients: Floats, center: Floats, out: Floats) -> None:
    for begin in range(0, len(out), 2048):
        part = out[begin : begin + 2048]
        for j in range(len(coefficients)):
            column, coefficient, shift = columns[j, begin:], coefficients[j], center[j]
            for i in range(len(part)):
                part[i] += coefficient * (column[i] - shift)


@kernel
def _add_rows(A: Floats, B: Floats, out: Floats) -> None:
    for i in range(len(A)):
        for j in range(len(B)):
            factor = A[i, j]
            for k in range(B.shape[1]):
                out[i, k] += factor * B[j, k]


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
        deviation[j] *= deviation[j] > 1e-14 * abs(mean[j])


@kernel
def _gather(columns: Floats, order: Ints, center: Floats, factor: Floats, spare: Floats) -> None:
    for j in range(len(center)):
        shift, scale = center[j], factor[j]
        for i in range(len(order)):
            spare[i] = (columns[j, i] - shift) * scale
        for i in range(len(order)):
            columns[j, i] = spare[order[i]]
