"""The MTLR model class."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from pysurvstat.core import checks, limits
from pysurvstat.core.curves.curves import read_times
from pysurvstat.core.errors import OptionError
from pysurvstat.core.linear import reciprocal, weighted_moments
from pysurvstat.formula.design import Design, Needs
from pysurvstat.models.base import Model, alike
from pysurvstat.models.mtlr.curves import Parameters
from pysurvstat.models.mtlr.intervals import default_points, frequencies, possible_intervals
from pysurvstat.models.mtlr.problem import MTLRProblem
from pysurvstat.models.mtlr.results import MTLRResults
from pysurvstat.models.options import Controls, PredictiveOptions


@dataclass(frozen=True, kw_only=True, eq=False)
class MTLROptions(PredictiveOptions):
    C1: float = 1.0
    time_points: Any = None
    weights: Any = None

    def check(self) -> None:
        super().check()
        checks.number("C1", self.C1, strict=True)
        if self.time_points is None:
            return
        if np.ndim(self.time_points):
            points = read_times(self.time_points, "time_points")
            if not len(points) or np.diff(points, prepend=0).min() <= 0 or np.isinf(points[-1]):
                raise OptionError("time_points must be positive, finite and increasing.")
        else:
            checks.count("time_points", self.time_points)
        count = len(self.time_points) if np.ndim(self.time_points) else self.time_points
        limits.enforce(count, limits.TIME_POINTS, "time points", "Use fewer.")


class MTLR(Model[MTLROptions, MTLRResults]):
    """Multi-task logistic regression, with the objective and curves of R's MTLR package.

    Each time point has its own weight for each covariate, so curves may cross.

    Parameters
    ----------
    y : Surv
        Right-, left- or interval-censored outcomes.
    X : DataFrame or array_like, optional
    C1 : float
        The fit minimises ``C1 / 2`` times the squared weights of the standardised columns, less
        the mean log-likelihood.
    time_points : int or array_like, optional
        The points, or how many quantiles of the times to use: ``ceil(sqrt(n)) + 1`` by default.
    weights, subset, blocks, steps, context : optional
        As in `CoxPH`. Whole weights act as repeated rows.

    References
    ----------
    Yu, Greiner, Lin and Baracos (2011), Advances in Neural Information Processing Systems 24.

    Examples
    --------
    >>> import pysurvstat as ps
    >>> lung = ps.datasets.load("lung")
    >>> res = ps.MTLR.from_formula("Surv(time, status) ~ age + sex", lung, time_points=4).fit()
    >>> res.weights.shape
    (2, 4)
    """

    Options = MTLROptions
    needs = Needs(responses=("right", "left", "interval"))

    def fit_design(self, design: Design, controls: Controls) -> MTLRResults:
        return self.fit_many([self], design, controls)[0]

    @classmethod
    def fit_many(
        cls, models: Sequence[Self], design: Design, controls: Controls
    ) -> list[MTLRResults]:
        """Models with one grid go from the strongest penalty down, each starting from the last."""
        given = models[0].options.time_points
        if not alike(models, but="C1"):
            return super().fit_many(models, design, controls)
        if controls.start_params is not None:
            raise OptionError(
                'MTLR takes no start_params. For warm starts use fit_path("C1", ...).'
            )
        counts = frequencies(design.weights, len(design.y))
        points = read_times(given) if np.ndim(given) else default_points(design.y, counts, given)
        center, deviation = weighted_moments(design.X, design.weights)
        deviation *= np.sqrt(counts.sum() / max(counts.sum() - 1, 1))
        Z = (design.X - center) * reciprocal(deviation)
        problem = MTLRProblem(Z, *possible_intervals(design.y, points), counts, len(points))
        params, found = problem.start(), {}
        for k in np.argsort([-model.options.C1 for model in models], kind="stable"):
            fit = problem.solve(models[k].options.C1, params, **controls.stopping(5000, 1e-7))
            params = fit.params
            fitted = Parameters(points, center, deviation, params[0], problem.axes @ params[1:])
            found[k] = MTLRResults(models[k], design, fitted, fit)
        return [found[k] for k in range(len(models))]
