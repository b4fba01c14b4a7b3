"""A Cox regression on arrays, sorted and standardised for fitting."""

import copy
from functools import cached_property
from typing import Any

import numpy as np

from pysurvstat.core.linear import column_moments, reciprocal, standardize_in_place
from pysurvstat.core.newton import Derivatives, Solution, independent_columns, maximize, with_ridge
from pysurvstat.core.partial_likelihood import Hazards, PartialLikelihood
from pysurvstat.core.risksets import RiskSets
from pysurvstat.core.rowspace import RowSpaceSolution, principal_axes
from pysurvstat.core.surv import Surv
from pysurvstat.core.types import Floats, Ints
from pysurvstat.formula.design import Design
from pysurvstat.models.cox.exact import ExactLikelihood


class CoxProblem:
    """`Z` holds columns by sorted rows, scaled to unit variance and centred within each stratum.

    Centring by stratum leaves the likelihood as it is, and turns a column that only tells the
    strata apart into zeros. `Z = (X - centers[stratum]) * factor`, and the offset is centred alike.
    Z takes over the memory of X.
    """

    shift = constant = 0.0

    def __init__(
        self,
        y: Surv,
        X: Floats,
        *,
        ties: str,
        strata: Ints | None = None,
        weights: Floats | None = None,
        offset: Floats | None = None,
    ) -> None:
        self.sets = sets = RiskSets(y, strata)
        self.order = sets.order
        self.exact = ExactLikelihood(sets, X.shape[1]) if ties == "exact" else None
        self.likelihood = PartialLikelihood(sets, sets.sort_weights(weights), efron=ties == "efron")
        mean, deviation = column_moments(X)
        self.factor = reciprocal(deviation)
        self.Z = standardize_in_place(X, sets.order, mean, self.factor)
        self.centers = mean[None]
        if strata is not None:
            self.centers = mean + self._center_by_stratum(self.Z) * deviation
        self.offset, self.offset_centers = None, np.zeros(len(self.centers))
        if offset is not None:
            self.offset = offset[sets.order]
            self.offset_centers = self._center_by_stratum(self.offset[None])[:, 0]

    @classmethod
    def of(cls, design: Design, ties: str) -> "CoxProblem":
        rows = {"strata": design.strata_codes, "weights": design.weights, "offset": design.offset}
        problem = cls(design.y, design.lend(), ties=ties, **rows)
        design.rebuild_with(problem.restore)
        return problem

    def _center_by_stratum(self, columns: Floats) -> Floats:
        """Centre in place, and return the strata-by-columns means."""
        sizes = np.diff(self.sets.row_bounds)
        means = np.add.reduceat(columns, self.sets.row_bounds[:-1], axis=1) / sizes
        for column, own in zip(columns, means):
            column -= np.repeat(own, sizes)
        return means.T

    def unscaled(self, columns: Any = slice(None), rows: Any = slice(None)) -> Floats:
        """Part of Z on the scale of X, up to rounding."""
        out = self.Z[columns, rows] * reciprocal(self.factor)[columns, None]
        stratum = self.sets.stratum[self.sets.slot[rows]] if len(self.centers) > 1 else [0]
        out += self.centers.T[columns].take(stratum, axis=1)
        return out

    def restore(self) -> Floats:
        """X again, up to rounding."""
        out = np.empty_like(self.Z)
        for j, column in enumerate(out):
            column[self.order] = self.unscaled(slice(j, j + 1))[0]
        return out.T

    def eta(self, params: Floats) -> Floats:
        """The centred linear predictor of the sorted rows, given standardised coefficients."""
        eta = params.dot(self.Z) if np.count_nonzero(params) else np.zeros(len(self.order))
        return eta if self.offset is None else eta + self.offset

    def hazards(self, params: Floats) -> Hazards:
        return self.likelihood.hazards(self.eta(params))

    def stratum_centers(self, coefficients: Floats) -> Floats:
        """The linear predictor, on the user's scale, at which each stratum's baseline stands."""
        return self.centers @ coefficients + self.offset_centers

    def derivatives(self, params: Floats) -> Derivatives:
        return (self.exact or self.likelihood).derivatives(self.Z, self.eta(params))

    @cached_property
    def null(self) -> Derivatives:
        with np.errstate(all="ignore"):
            return self.derivatives(np.zeros(len(self.Z)))

    def null_loglik(self) -> float:
        """The likelihood at zero, without the derivatives that make `null` dear on wide data."""
        eta = self.eta(np.zeros(len(self.Z)))
        return (self.exact or self.likelihood).derivatives(self.Z[:0], eta).value

    def to_user(self, params: Floats) -> Floats:
        return params * self.factor

    def ridge(self, l2: float) -> Floats:
        return np.full(len(self.Z), float(l2))

    @cached_property
    def _row_space(self) -> tuple[Floats, "CoxProblem"]:
        axes, inner = principal_axes(self.Z.T)[1], copy.copy(self)
        inner.Z, inner.factor = axes.T @ self.Z, np.ones(axes.shape[1])
        vars(inner).pop("null", None)
        return axes, inner

    def solve(self, l2: float, start: Floats | None, *, maxiter: int, tol: float) -> Solution:
        """Maximise, less ``l2 / 2`` times the squared standardised coefficients."""
        if l2 and len(self.Z) > len(self.order):
            axes, inner = self._row_space
            start = None if start is None else (start * reciprocal(self.factor)) @ axes
            found = inner.solve(l2, start, maxiter=maxiter, tol=tol)
            return RowSpaceSolution.of(found, axes, 0, l2, self.factor > 0)
        ridge, zero = self.ridge(l2), np.zeros(len(self.factor))
        free, objective = self.factor > 0, with_ridge(self.derivatives, ridge)
        if not l2 and self.null.is_finite():
            free &= independent_columns(self.null.information, self.likelihood.total_events)
        if start is not None:
            start = np.divide(start, self.factor, out=zero, where=free)
            return maximize(objective, start, free, maxiter=maxiter, tol=tol)
        at_zero = self.null.penalised(zero, ridge) if l2 else self.null
        return maximize(objective, zero, free, maxiter=maxiter, tol=tol, at_start=at_zero)

    def scores(self, params: Floats) -> Floats:
        """The weighted score residuals of the sorted, standardised rows."""
        return self.likelihood.scores(self.Z, self.hazards(params))
