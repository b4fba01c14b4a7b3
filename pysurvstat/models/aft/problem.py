"""An AFT regression on arrays, standardised for fitting."""

import copy
from collections.abc import Iterator
from functools import cached_property
from itertools import pairwise

import numpy as np

from pysurvstat.core.jit import reduction_kernel
from pysurvstat.core.linear import (
    add_squares,
    column_moments,
    reciprocal,
    standardize_in_place,
    weighted_moments,
)
from pysurvstat.core.newton import (
    Derivatives,
    Solution,
    independent_columns,
    maximize,
    solve,
    with_ridge,
)
from pysurvstat.core.rowspace import RowSpaceSolution, principal_axes
from pysurvstat.core.sorting import group_order, order_within
from pysurvstat.core.types import Bools, Floats, Ints
from pysurvstat.models.aft.distributions import Distribution
from pysurvstat.models.aft.likelihood import EXACT, LEFT, RIGHT, censoring_kinds, row_terms

_BLOCK = 4096


class AFTProblem:
    """Rows are sorted by kind of censoring, and then by stratum.

    `Z` holds standardised columns, in the memory of X. The response is divided by `unit`. The
    parameters are the coefficients of Z and then the log scale of each stratum.
    """

    def __init__(
        self,
        dist: Distribution,
        times: tuple[Floats, Floats, Floats | None],
        X: Floats,
        *,
        intercept: bool,
        strata: Ints | None,
        weights: Floats | None,
        offset: Floats | None,
    ) -> None:
        """`times` are each row's lower and upper end and its entry, on the predictor's scale."""
        self.dist, self.intercept = dist, intercept
        lower, upper, entry = times
        kinds = censoring_kinds(lower, upper)
        order = group_order(kinds) if strata is None else order_within(group_order(strata), kinds)
        self.order = order
        self.bounds = kinds[order].searchsorted(np.arange(5, dtype=np.int8)).tolist()
        self.weights = None if weights is None else weights[order]
        self.strata = np.zeros(len(order), np.intp) if strata is None else strata[order]
        self.n_scales = dist.has_scale * (1 if strata is None else int(strata.max()) + 1)

        exact = kinds == EXACT
        exact_weight = exact * 1.0 if weights is None else exact * weights
        known = np.where(kinds == LEFT, upper, lower)
        self.constant = -float(exact_weight @ known) if dist.logged else 0.0
        known -= 0 if offset is None else offset
        mean, deviation = weighted_moments(known[:, None], None)
        self.origin = mean.item() if intercept else 0.0
        self.unit = (deviation.item() or 1.0) if dist.has_scale else 1.0
        self.constant -= float(exact_weight.sum() * np.log(self.unit))
        base = self.origin if offset is None else offset[order] + self.origin
        self.lower, self.upper = ((ends[order] - base) / self.unit for ends in (lower, upper))
        self.entry = None if entry is None else (entry[order] - base) / self.unit

        self.center, deviation = column_moments(X)
        self.spread = deviation.copy()
        if intercept:
            self.center[0], deviation[0] = 0, 1
        else:
            self.center, deviation = 0 * deviation, np.hypot(deviation, self.center)
        self.factor = reciprocal(deviation)
        self.Z = standardize_in_place(X, order, self.center, self.factor)

    def restore(self) -> Floats:
        """X again, up to rounding."""
        out = np.empty_like(self.Z)
        out[:, self.order] = self.Z * reciprocal(self.factor)[:, None] + self.center[:, None]
        return out.T

    def without_covariates(self) -> "AFTProblem":
        null = copy.copy(self)
        null.Z, null.spread, null.factor = np.ones((1, len(self.order))), np.zeros(1), np.ones(1)
        return null

    @property
    def shift(self) -> Floats:
        """What the user's parameters have beyond `to_user`."""
        out = np.zeros(len(self.Z) + self.n_scales)
        out[: self.intercept], out[len(self.Z) :] = self.origin, np.log(self.unit)
        return out

    def to_user(self, params: Floats) -> Floats:
        out = params.copy()
        out[..., : len(self.Z)] *= self.factor * self.unit
        if self.intercept:
            out[..., 0] -= out[..., : len(self.Z)] @ self.center
        return out

    def _from_user(self, params: Floats) -> Floats:
        out, p = params - self.shift, len(self.Z)
        out[: self.intercept] += out[:p] @ self.center
        out[:p] *= reciprocal(self.factor) / self.unit
        return out

    def log_scales(self, params: Floats, rows: slice = slice(None)) -> Floats:
        """That of each sorted row."""
        return (params[len(self.Z) :] if self.n_scales else np.zeros(1))[self.strata[rows]]

    def terms(self, params: Floats) -> Iterator[tuple[slice, Floats]]:
        """Weighted `row_terms`, in blocks that stay in the processor's cache."""
        for kind, (first, last) in enumerate(pairwise(self.bounds)):
            for begin in range(first, last, _BLOCK):
                rows = slice(begin, min(begin + _BLOCK, last))
                entry = None if self.entry is None else self.entry[rows]
                ends = self.lower[rows], self.upper[rows], entry
                location = params[: len(self.Z)] @ self.Z[:, rows]
                log_scale = self.log_scales(params, rows)
                terms = row_terms(self.dist.errors, kind, *ends, location, log_scale)
                yield rows, terms if self.weights is None else terms * self.weights[rows]

    def derivatives(self, params: Floats) -> Derivatives:
        p, n, size = len(self.Z), len(params), len(self.Z) + max(self.n_scales, 1)
        value, squares = 0.0, np.zeros((p, p))
        gradient, information = np.zeros(size), np.zeros((size, size))
        for rows, terms in self.terms(params):
            add_squares(self.Z, terms[3], squares, rows.start)
            value += _add_terms(self.Z, rows.start, self.strata, terms, gradient, information)
        information[:p, :p], information[p:, :p] = squares, information[:p, p:].T
        return Derivatives(value, gradient[:n], information[:n, :n])

    def scores(self, params: Floats) -> Floats:
        """Each sorted row's weighted gradient."""
        p = len(self.Z)
        out = np.zeros((len(params), len(self.order)))
        for rows, (_, location, scale, *_) in self.terms(params):
            out[:p, rows] = self.Z[:, rows] * location
            if self.n_scales:
                out[p + self.strata[rows], np.arange(rows.start, rows.stop)] = scale
        return out.T

    def ridge(self, l2: float) -> Floats:
        """R's penalty, on the user's coefficients times their columns' standard deviations."""
        out = np.zeros(len(self.Z) + self.n_scales)
        if l2:
            out[: len(self.Z)] = l2 * (self.spread * self.factor * self.unit) ** 2
        return out

    def _least_squares(self, ridge: Floats) -> tuple[Floats, Bools]:
        """A start that treats every time as an event, and the columns that are not aliased."""
        (p, n), errors = self.Z.shape, self.dist.errors
        y = self.lower.copy()
        y[self.bounds[LEFT] :] = self.upper[self.bounds[LEFT] :]
        y[self.bounds[-2] :] = (y[self.bounds[-2] :] + self.lower[self.bounds[-2] :]) / 2
        gram = np.diag(ridge[:p])
        add_squares(self.Z, np.ones(n), gram, 0)
        free = independent_columns(gram)
        beta = np.zeros(p)
        beta[free] = solve(gram[free][:, free], (self.Z @ y)[free])
        residuals = y - beta @ self.Z
        # An outlier many scales out would cost Newton's method a step for each.
        spread, largest = weighted_moments(residuals[:, None], None)[1].item(), residuals.max()
        scale = max(spread / errors.deviation, largest / 5, 0.05)
        scale = scale if self.n_scales else 1.0
        if self.intercept:
            beta[0] += max(-errors.mean * scale, largest - 5 * scale)
        start = np.concatenate([beta, np.full(self.n_scales, np.log(scale))])
        return start, np.concatenate([free, np.ones(self.n_scales, dtype=bool)])

    def collapsed(self, params: Floats) -> bool:
        """Whether a scale is going to zero, where the likelihood grows without bound."""
        # With a column for every event, an exact fit exists and is soon beyond doubt.
        smallest = -4 if len(self.Z) >= self.bounds[RIGHT] > 0 else -20
        return bool(np.count_nonzero(params[len(self.Z) :] < smallest))

    @cached_property
    def _row_space(self) -> tuple[Floats, "AFTProblem"]:
        axes, inner = principal_axes(self.Z[1:].T)[1], copy.copy(self)
        inner.Z = np.vstack([self.Z[:1], axes.T @ self.Z[1:]])
        inner.factor, inner.center = np.ones(len(inner.Z)), np.zeros(len(inner.Z))
        inner.spread = np.append(0, inner.factor[1:])
        return axes, inner

    def solve(self, l2: float, start: Floats | None, *, maxiter: int, tol: float) -> Solution:
        p = len(self.Z)
        if l2 and self.intercept and p > len(self.order) + 1:
            axes, inner = self._row_space
            if start is not None:
                own = self._from_user(start)
                reduced = np.concatenate([own[:1], own[1:p] @ axes, own[p:]])
                start = inner.to_user(reduced) + inner.shift
            found = inner.solve(l2, start, maxiter=maxiter, tol=tol)
            return RowSpaceSolution.of(found, axes, 1, l2 * self.unit**2, self.factor[1:] > 0)
        ridge = self.ridge(l2)
        objective, (guess, free) = with_ridge(self.derivatives, ridge), self._least_squares(ridge)
        guess = guess if start is None else self._from_user(start) * free
        return maximize(objective, guess, free, maxiter=maxiter, tol=tol, hopeless=self.collapsed)


@reduction_kernel
def _add_terms(
    Z: Floats, first: int, strata: Ints, terms: Floats, gradient: Floats, information: Floats
) -> float:
    """Add the gradient, and the information's columns for the scales; return the likelihood."""
    p, n, value, begin = len(Z), terms.shape[1], 0.0, 0
    while begin < n:
        # A run of rows in one stratum.
        end, s = begin + 1, p + strata[first + begin]
        while end < n and p + strata[first + end] == s:
            end += 1
        own, slope, curvature = terms[:, begin:end], 0.0, 0.0
        for i in range(end - begin):
            value, slope, curvature = value + own[0, i], slope + own[2, i], curvature + own[5, i]
        gradient[s] += slope
        information[s, s] += curvature
        location, mixed = terms[1, begin:end], terms[4, begin:end]
        for j in range(p):
            z, slope, curvature = Z[j, first + begin :], 0.0, 0.0
            for i in range(end - begin):
                slope, curvature = slope + z[i] * location[i], curvature + z[i] * mixed[i]
            gradient[j] += slope
            information[j, s] += curvature
        begin = end
    return value
