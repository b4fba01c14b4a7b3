"""Newton's method for a log-likelihood whose parameters are on a scale of about one."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from scipy.linalg import lapack

from pysurvstat.core.errors import DataError
from pysurvstat.core.types import Bools, Floats

# R's toler.chol.
SINGULAR = float(np.finfo(float).eps ** 0.75)
# A change in the log-likelihood below this fraction of it is rounding error.
_NOISE = 1e-11
_HALVINGS = 40
# Up to this size NumPy's wrappers cost more than the work, and SciPy's bare LAPACK is used. Past
# it SciPy's threads would start, and compete with NumPy's.
_SMALL = 24


class Derivatives(NamedTuple):
    """A log-likelihood, its gradient and minus its Hessian."""

    value: float
    gradient: Floats
    information: Floats

    def penalised(self, params: Floats, ridge: Floats) -> "Derivatives":
        """Less the penalty ``sum(ridge * params**2) / 2``."""
        pull = ridge * params
        return Derivatives(
            self.value - float(pull @ params) / 2,
            self.gradient - pull,
            self.information + np.diag(ridge),
        )

    def is_finite(self) -> bool:
        # No entry of an information overflows before its diagonal does.
        sizes = self.information.diagonal().tolist() + self.gradient.tolist()
        return math.isfinite(sum(sizes, self.value))


Objective = Callable[[Floats], Derivatives]


def with_ridge(objective: Objective, ridge: Floats) -> Objective:
    if not np.count_nonzero(ridge):
        return objective
    return lambda params: objective(params).penalised(params, ridge)


@dataclass(frozen=True)
class Solution:
    """Where the search ended.

    `free` marks the parameters that were fitted; the others are aliased and stay 0. `moving`
    marks those that had not settled: if the likelihood had `converged`, they are infinite.
    """

    params: Floats
    at: Derivatives
    free: Bools
    moving: Bools
    iterations: int
    converged: bool

    def covariance(self) -> Floats:
        """The inverse information, with zeros for aliased parameters."""
        block, out = _block(self.free), np.zeros(self.at.information.shape)
        information = self.at.information[block]
        out[block] = solve(information, np.eye(len(information)))
        return (out + out.T) / 2


def _block(keep: Bools) -> Any:
    """The index of a square matrix's kept rows and columns."""
    return ... if np.count_nonzero(keep) == len(keep) else np.ix_(keep, keep)


def _cholesky(matrix: Floats) -> Floats | None:
    """The lower factor, or None if the matrix is not positive definite."""
    if len(matrix) <= _SMALL:
        factor, failed = lapack.dpotrf(matrix, True)
        return None if failed else factor
    try:
        return np.linalg.cholesky(matrix)
    except np.linalg.LinAlgError:
        return None


def independent_columns(gram: Floats, floor: float = 0.0) -> Bools:
    """Which columns add something to those before them. As in R, the later of a pair is dropped.

    `floor` is the size that a diagonal entry is judged against if all of them are smaller.
    """
    threshold = SINGULAR * max([floor, *gram.diagonal().tolist()])
    factor = _cholesky(gram)
    if factor is not None and all(x * x > threshold for x in factor.diagonal().tolist()):
        return np.ones(len(gram), dtype=bool)
    factor, keep = np.zeros_like(gram), np.zeros(len(gram), dtype=bool)
    for j in range(len(gram)):
        rest = gram[j:, j] - factor[j:, :j] @ factor[j, :j]
        if rest[0] > threshold:
            factor[j:, j], keep[j] = rest / np.sqrt(rest[0]), True
    return keep


def solve(information: Floats, right: Floats) -> Floats:
    """Solve with a matrix that should be positive definite, and make it so if it is not."""
    if 0 < len(information) <= _SMALL:
        _, solved, failed = lapack.dposv(information, right, True)
        if not failed:
            return solved
    elif _cholesky(information) is not None:
        return np.linalg.solve(information, right)
    values, vectors = np.linalg.eigh(information)
    values = np.maximum(np.abs(values), 1e-14 * np.abs(values).max() + 1e-150)
    return (vectors / values) @ (vectors.T @ right)


def quadratic_form(vector: Floats, matrix: Floats) -> float:
    """``vector' inverse(matrix) vector``, over the part of `matrix` that has full rank."""
    size = np.sqrt(np.abs(matrix.diagonal()))
    size[size == 0] = 1
    vector, matrix = vector / size, matrix / size / size[:, None]
    keep = independent_columns(matrix)
    return float(vector[keep].dot(solve(matrix[_block(keep)], vector[keep])))


def _bend(information: Floats, before: Floats, last: Floats, step: Floats) -> Floats:
    """Chebyshev's third-order correction of a Newton `step`, which saves about one iteration.

    Steps keep much the same direction, so the change of the information over the `last` one
    supplies the third derivatives that matter.
    """
    turned = information.dot(last)
    along = float(step.dot(turned) / last.dot(turned))
    rest = along * (step - along / 2 * last)
    return solve(information, before.dot(rest) - information.dot(rest))


@np.errstate(all="ignore")
def maximize(
    objective: Objective,
    start: Floats,
    free: Bools,
    *,
    maxiter: int,
    tol: float,
    at_start: Derivatives | None = None,
    hopeless: Callable[[Floats], bool] = lambda params: False,
) -> Solution:
    """Climb until no parameter moves by more than `tol`, halving any step that fails.

    The search gives up where `hopeless` says that the likelihood has no maximum.
    """
    params = start
    at = objective(start) if at_start is None else at_start
    if not at.is_finite():
        raise DataError("The likelihood overflows at the start. Check the offset and start_params.")
    block, step, previous = _block(free), np.zeros(len(start)), np.inf
    places, converged, iteration = block if block is ... else free, False, 0
    history: tuple[Floats, Floats] | None = None

    while True:
        information = at.information[block]
        step[places] = own = solve(information, at.gradient[places])
        size = max(map(abs, own.tolist()), default=0.0)
        noise = _NOISE * max(abs(at.value), 1.0)
        if size <= tol:
            return Solution(params + step, at, free, np.zeros(len(free), bool), iteration, True)
        # Near a finite maximum steps collapse. Steps that keep their length while the
        # likelihood has stopped rising lead to infinity, or are rounding error if tiny.
        collapsing = size <= previous / 2
        converged = not collapsing and bool(at.gradient @ step < noise)
        if converged or iteration == maxiter or hopeless(params):
            break
        if history and collapsing and size * size > tol:
            bend = _bend(information, *history, own)
            if bend.dot(bend) < size * size / 16:
                step[places] = own = own + bend
        for halving in range(_HALVINGS):
            trial_params = params + (step / 2**halving if halving else step)
            trial = objective(trial_params)
            if trial.is_finite() and trial.value >= at.value - noise:
                break
        else:
            break
        params, at, previous, iteration = trial_params, trial, size, iteration + 1
        history = None if halving else (information, own)

    moving = np.abs(step) > max(1e-3, 1e-5 * size)
    return Solution(params, at, free, moving, iteration, converged)
