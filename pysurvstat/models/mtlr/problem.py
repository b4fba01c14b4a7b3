"""MTLR's objective on arrays, and its minimisation.

Row 0 of the parameters holds the biases and the others hold weights, with a column for each time
point. The columns of X are rotated to be orthogonal, which leaves the penalty as it is and drops
any beyond the number of rows. The Hessian is then close to ``variance[j] * Sigma + C1`` in each
row j apart, where Sigma is one small matrix over time points. That guides L-BFGS.
"""

from dataclasses import dataclass

import numpy as np

from pysurvstat.core.jit import kernel, reduction_kernel
from pysurvstat.core.rowspace import principal_axes
from pysurvstat.core.types import Floats, Ints

# This share of a row is added to every interval. It keeps the bias of an interval without
# events finite, and moves the curves by about 1e-8.
_PRIOR = 1e-10
_MEMORY = 20
_BLOCK_CELLS = 65_536


def interval_scores(params: Floats) -> Floats:
    """An interval's score sums the parameters of the later time points, so the last is 0."""
    out = np.zeros((len(params), params.shape[1] + 1))
    np.cumsum(params[:, ::-1], axis=1, out=out[:, -2::-1])
    return out


def softmax(scores: Floats) -> Floats:
    """Each row's interval probabilities up to a factor, in place."""
    _subtract_largest(scores)
    return np.exp(scores, out=scores)


@dataclass(frozen=True)
class Fit:
    params: Floats
    objective: float
    iterations: int
    converged: bool


class MTLRProblem:
    """`Z` is standardised; a row's event lies in the intervals `first` to `last`."""

    def __init__(self, Z: Floats, first: Ints, last: Ints, counts: Floats, m: int) -> None:
        self.first, self.last, self.m = first, last, m
        self.share = counts / counts.sum()
        variance, self.axes = principal_axes(Z * np.sqrt(self.share)[:, None])
        self.rows = np.column_stack([np.ones(len(Z)), Z @ self.axes])
        self.variance = np.append(1.0, variance)[:, None]
        self.penalised = np.append(0.0, np.ones(len(variance)))[:, None]

    def start(self) -> Floats:
        """No weights, and biases from the marginal distribution (a few rounds of Turnbull's EM)."""
        size = self.m + 1
        pairs, group = np.unique(self.first * size + self.last, return_inverse=True)
        (first, last), share = np.divmod(pairs, size), np.bincount(group, self.share)
        mass = np.full(size, 1 / size)
        for _ in range(30):
            total = np.append(0, np.cumsum(mass))
            pull = share / np.maximum(total[last + 1] - total[first], share / 2)
            steps = np.bincount(first, pull, size + 1) - np.bincount(last + 1, pull, size + 1)
            mass = mass * np.maximum(np.cumsum(steps)[:-1], 0) + _PRIOR
        params = np.zeros((len(self.variance), self.m))
        params[0] = -np.diff(np.log(mass))
        return params

    def _evaluate(self, params: Floats, C1: float, curved: bool) -> tuple[float, Floats, Floats]:
        """The objective and its gradient; if `curved`, also Sigma in terms of intervals."""
        scores, size = interval_scores(params), self.m + 1
        typical = softmax(scores[:1].copy())[0]
        typical /= typical.sum()
        value, gradient = -_PRIOR * float(np.log(typical).sum()), np.zeros_like(scores)
        gradient[0] = _PRIOR * (size * typical - 1)
        sigma = (
            _PRIOR * size * (np.diag(typical) - np.outer(typical, typical)) if curved else typical
        )
        block = max(_BLOCK_CELLS // size, 256)
        for begin in range(0, len(self.rows), block):
            rows = slice(begin, begin + block)
            share, odds = self.share[rows], softmax(self.rows[rows] @ scores)
            prior = odds / odds.sum(axis=1, keepdims=True) if curved else odds
            chance = np.empty(len(odds))
            _residuals(odds, self.first[rows], self.last[rows], share, chance)
            value -= float(share @ np.log(chance))
            gradient += self.rows[rows].T @ odds
            if curved:
                # With P the prior and Q the posterior, odds now holds share * (P - Q).
                mixed = (2 * prior - odds / share[:, None]).T @ odds
                sigma += np.diag(odds.sum(axis=0)) - (mixed + mixed.T) / 2
        pull = C1 * self.penalised * params
        value += float(np.vdot(pull, params)) / 2
        return value, np.cumsum(gradient[:, :-1], axis=1) + pull, sigma

    def _guide(self, sigma: Floats, C1: float) -> tuple[Floats, Floats]:
        """The eigenvectors of Sigma over time points, and the inverse curvature along them."""
        values, vectors = np.linalg.eigh(np.cumsum(np.cumsum(sigma, 0), 1)[:-1, :-1])
        return vectors, 1 / (
            self.variance * np.maximum(np.abs(values), 1e-13) + C1 * self.penalised
        )

    def solve(self, C1: float, params: Floats, *, maxiter: int, tol: float) -> Fit:
        """Stop when a step's length, measured by the curvature, is below `tol`."""
        with np.errstate(all="ignore"):
            return self._descend(C1, params, maxiter, tol)

    def _descend(self, C1: float, params: Floats, maxiter: int, tol: float) -> Fit:
        value, gradient, sigma = self._evaluate(params, C1, True)
        moves, changes = np.empty((2, _MEMORY, params.size))
        inverse, along = np.empty((2, _MEMORY))
        stored, stretch = 0, 1.0
        vectors, softness = self._guide(sigma, C1)
        for iteration in range(maxiter + 1):
            direction = gradient.copy()
            _unwind(direction.ravel(), moves, changes, inverse, stored, along)
            direction = (direction @ vectors * softness * stretch) @ vectors.T
            _rewind(direction.ravel(), moves, changes, inverse, stored, along)
            gain = float(np.vdot(direction, gradient))
            if abs(gain) <= tol**2 or iteration == maxiter:
                break
            curved = iteration in (1, 4) or iteration % 10 == 9
            length = min(1.0, 10 / np.abs(direction).max())
            for _ in range(50):
                trial = params - length * direction
                new_value, new_gradient, sigma = self._evaluate(trial, C1, curved)
                if new_value <= value - 1e-4 * length * gain + 1e-14 * (1 + abs(value)):
                    break
                length /= 2
            else:
                break
            if curved:
                vectors, softness = self._guide(sigma, C1)
            move, change = trial - params, new_gradient - gradient
            # Censoring makes the objective non-convex; a pair that curves downward is skipped.
            if (curvature := float(np.vdot(move, change))) > 0:
                k = stored % _MEMORY
                moves[k], changes[k], inverse[k] = move.ravel(), change.ravel(), 1 / curvature
                turned = change @ vectors
                stored, stretch = stored + 1, curvature / float(np.vdot(turned * softness, turned))
            params, value, gradient = trial, new_value, new_gradient
        return Fit(params, value, iteration, abs(gain) <= tol**2)


@kernel
def _subtract_largest(scores: Floats) -> None:
    for i in range(len(scores)):
        largest = scores[i, 0]
        for k in range(scores.shape[1]):
            largest = max(largest, scores[i, k])
        for k in range(scores.shape[1]):
            scores[i, k] -= largest


@reduction_kernel
def _residuals(odds: Floats, first: Ints, last: Ints, share: Floats, chance: Floats) -> None:
    """Find each row's likelihood, and turn its odds into the gradient by interval."""
    for i in range(len(odds)):
        total = possible = 0.0
        low, high = first[i], last[i]
        for k in range(odds.shape[1]):
            total += odds[i, k]
            possible += odds[i, k] if (k >= low) & (k <= high) else 0.0
        chance[i] = possible / total
        outside = share[i] / total
        inside = outside - share[i] / possible
        for k in range(odds.shape[1]):
            odds[i, k] *= inside if (k >= low) & (k <= high) else outside


@reduction_kernel
def _unwind(
    vector: Floats, moves: Floats, changes: Floats, inverse: Floats, stored: int, along: Floats
) -> None:
    """The first loop of L-BFGS (Nocedal 1980), over a ring of the latest pairs."""
    for age in range(stored - 1, max(stored - len(moves), 0) - 1, -1):
        k, total = age % len(moves), 0.0
        for j in range(len(vector)):
            total += moves[k, j] * vector[j]
        along[k] = total = total * inverse[k]
        for j in range(len(vector)):
            vector[j] -= total * changes[k, j]


@reduction_kernel
def _rewind(
    vector: Floats, moves: Floats, changes: Floats, inverse: Floats, stored: int, along: Floats
) -> None:
    for age in range(max(stored - len(moves), 0), stored):
        k, total = age % len(moves), 0.0
        for j in range(len(vector)):
            total += changes[k, j] * vector[j]
        total = along[k] - total * inverse[k]
        for j in range(len(vector)):
            vector[j] += total * moves[k, j]
