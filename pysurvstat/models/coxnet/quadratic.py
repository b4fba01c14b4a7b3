"""The elastic-net problem with a quadratic in place of the likelihood."""

import numpy as np

from pysurvstat.core.jit import reduction_kernel
from pysurvstat.core.types import Floats


@reduction_kernel
def cost(params: Floats, lasso: Floats, ridge: Floats) -> float:
    """The penalty."""
    total = 0.0
    for j in range(len(params)):
        total += lasso[j] * abs(params[j]) + ridge[j] * params[j] ** 2 / 2
    return total


def update_curvature(curvature: Floats, move: Floats, change: Floats) -> None:
    """BFGS, in place, given a move and the fall of the gradient; skipped if they disagree."""
    turned = curvature.dot(move)
    if (old := move.dot(turned)) > 0 and (new := move.dot(change)) > 1e-3 * old:
        _exchange(curvature, change, 1 / new, turned, 1 / old)


@reduction_kernel
def _exchange(matrix: Floats, added: Floats, gain: float, removed: Floats, loss: float) -> None:
    for j in range(len(matrix)):
        up, down = gain * added[j], loss * removed[j]
        for k in range(len(matrix)):
            matrix[j, k] += up * added[k] - down * removed[k]


def solve_quadratic(
    curvature: Floats, gradient: Floats, start: Floats, lasso: Floats, ridge: Floats, tol: float
) -> Floats:
    """Maximise ``g'd - d'Hd / 2 - lasso'|b| - ridge'b^2 / 2``, where b is `start` plus d.

    Coordinate descent finds which coefficients are zero. Where columns are nearly dependent it
    crawls, so between rounds of it the others are solved for directly.
    """
    beta, slope = start.copy(), gradient.copy()
    for _ in range(200):
        if _descend(curvature, slope, beta, lasso, ridge, tol):
            break
        active = np.flatnonzero(beta)
        rows, own = curvature[active], beta[active]
        system = rows[:, active] + np.diag(ridge[active] + 1e-12 * np.diag(curvature)[active])
        pull = slope[active] - lasso[active] * np.sign(own) - ridge[active] * own
        step = np.linalg.solve(system, pull)
        # The solution holds while no sign changes, so stop where the first one would.
        crossing = (own * (own + step) < 0) & (lasso[active] > 0)
        step *= np.min(-own[crossing] / step[crossing], initial=1.0)
        beta[active] = np.where(np.abs(own + step) < 1e-14 * np.abs(own), 0, own + step)
        slope -= step @ rows
    return beta


@reduction_kernel
def _descend(
    curvature: Floats, slope: Floats, beta: Floats, lasso: Floats, ridge: Floats, tol: float
) -> bool:
    """Some sweeps of coordinate descent; true once one moves nothing by more than `tol`."""
    # As many as cost what a direct solution does, whose overhead dominates for few columns.
    for _ in range(12 + 20_000 // (len(beta) ** 2 + 100)):
        largest = 0.0
        for j in range(len(beta)):
            pull, stiffness = slope[j] + curvature[j, j] * beta[j], curvature[j, j] + ridge[j]
            new = 0.0
            if abs(pull) > lasso[j] * (1 + 1e-12) and stiffness > 0:
                new = (pull - np.copysign(lasso[j], pull)) / stiffness
            if new != beta[j]:
                change, beta[j] = new - beta[j], new
                largest = max(largest, abs(change))
                for k in range(len(beta)):
                    slope[k] -= change * curvature[j, k]
        if largest <= tol:
            return True
    return False
