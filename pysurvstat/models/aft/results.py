"""The results of an AFT regression."""

from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from pysurvstat.core import checks
from pysurvstat.core.errors import NotAvailableError
from pysurvstat.core.formatting import format_number
from pysurvstat.core.inference import ChiSquareTest, critical_value, wald_columns
from pysurvstat.core.report import Report
from pysurvstat.formula.design import Design
from pysurvstat.formula.recipe import NewRows
from pysurvstat.models.aft.curves import AFTEvaluator
from pysurvstat.models.aft.distributions import Extreme
from pysurvstat.models.aft.problem import AFTProblem
from pysurvstat.models.aft.residuals import residuals
from pysurvstat.models.estimates import Estimates
from pysurvstat.models.options import Controls
from pysurvstat.models.regression import RegressionResults, coefficient_frame
from pysurvstat.models.results import PredictiveResults


class AFTResults(RegressionResults, PredictiveResults):
    """A fitted AFT model; see `RegressionResults` for what all regressions have.

    Attributes
    ----------
    scale : float or Series
        R's scale, by stratum if there are strata. A Weibull's shape is its reciprocal.
    time_ratios : Series
        The factor by which each covariate stretches survival time, in a log-time model.
    llnull : float
        The log-likelihood with an intercept and the scales alone.
    lr_test : ChiSquareTest
    """

    def __init__(
        self,
        model: Any,
        design: Design,
        estimates: Estimates,
        problem: AFTProblem,
        substitute: float | None,
    ) -> None:
        self.problem, self.dist, self.substitute = problem, problem.dist, substitute
        super().__init__(model, design, estimates)
        # With no intercept a factor has a coefficient for every level, and those are no ratios.
        levels = design.recipe.coding.hides_intercept
        self.effect = "time ratio" * (self.dist.logged and (problem.intercept or not levels))
        self._covariates = slice(int(problem.intercept), len(design.names))

    @property
    def scale(self) -> Any:
        scales, strata = np.exp(self.estimates.params[len(self.design.names) :]), self.design.strata
        if strata is None:
            return float(scales[0]) if len(scales) else 1.0
        return pd.Series(scales, pd.Index(strata.labels, name=self.design.recipe.strata_name))

    @property
    def time_ratios(self) -> pd.Series:
        if not self.effect:
            raise NotAvailableError("Time ratios need a model of log time, with reference levels.")
        return self.summary_frame()["time_ratio"].iloc[self._covariates]

    @property
    def hazard_ratios(self) -> pd.Series:
        """``exp(-coefficient / scale)``, for a Weibull or exponential model."""
        return self.hazard_ratio_frame()["hazard_ratio"]

    def hazard_ratio_frame(self, alpha: float = 0.05) -> pd.DataFrame:
        """A Weibull or exponential fit in the columns of a Cox fit's `summary_frame`."""
        if not isinstance(self.dist.errors, Extreme) or self.problem.n_scales > 1:
            raise NotAvailableError("Hazards are proportional only in a Weibull with one scale.")
        if not self.effect:
            raise NotAvailableError("Hazard ratios need reference levels. Keep the intercept.")
        own, scale, covariance = self._covariates, np.mean(self.scale), self.estimates.covariance
        beta, variance = self._coef[own], np.diag(covariance)[own]
        if self.dist.has_scale:
            variance = variance + beta * (beta * covariance[-1, -1] - 2 * covariance[own, -1])
        wald = wald_columns(-beta / scale, np.sqrt(variance + 0 * beta) / scale, alpha)
        return coefficient_frame(wald, self._index[own], "hazard ratio")

    @cached_property
    def llnull(self) -> float:
        null = self.problem.without_covariates().solve(0, None, **Controls().stopping(200, 1e-7))
        return null.at.value + self.problem.constant

    @property
    def lr_test(self) -> ChiSquareTest:
        return ChiSquareTest(
            2 * (self.llf - self.llnull), self.df_model - 1 - self.problem.n_scales
        )

    def evaluator(self, rows: NewRows) -> AFTEvaluator:
        return AFTEvaluator(self.dist, rows, self.estimates)

    def predict(
        self, new: Any = None, kind: str = "response", *, strata: Any = None, offset: Any = None
    ) -> pd.Series:
        """The linear predictor ("lp"), or the same on the scale of time ("response").

        Higher means longer survival. "response" is not the median unless the errors are
        symmetric; for that see `predict_quantile`.
        """
        checks.choice("kind", kind, ("response", "lp"))
        rows = self.design.rows(new, strata=strata, offset=offset)
        lp = self.evaluator(rows).location
        return rows.series(lp if kind == "lp" else self.dist.back(lp), kind)

    def residuals(self, kind: str = "response", *, weighted: bool = False) -> Any:
        """Residuals of the training rows, as R's.

        "response", "deviance", "working", and the likelihood displacements "ldcase", "ldresp" and
        "ldshape" give a Series. "dfbeta" and "dfbetas" give a column for each parameter.
        """
        return residuals(self, kind, weighted)

    def predict_quantile(
        self,
        new: Any = None,
        q: float = 0.5,
        alpha: float = 0.05,
        *,
        strata: Any = None,
        offset: Any = None,
    ) -> pd.DataFrame:
        """The time by which the event has probability `q`: ``estimate``, ``se`` and limits.

        The limits are symmetric on the scale of the linear predictor.
        """
        checks.number("q", q, 0, 1, strict=True)
        rows = self.design.rows(new, strata=strata, offset=offset)
        curves, z = self.evaluator(rows), self.dist.errors.inverse_survival(np.array([[1 - q]]))
        center = curves.location + curves.scale * z.item()
        se = curves.error(np.arange(len(center)), z)[:, 0]
        margin, back = critical_value(alpha) * se, self.dist.back
        columns = [back(center), se * back(center) if self.dist.logged else se]
        values = np.column_stack([*columns, back(center - margin), back(center + margin)])
        return pd.DataFrame(rows.spread(values), rows.index, ["estimate", "se", "lower", "upper"])

    @cached_property
    def _collapsed(self) -> bool:
        return not self.converged and self.problem.collapsed(self.estimates.solution.params)

    @cached_property
    def _n_zeros(self) -> int:
        return int(np.count_nonzero(self.design.y.time == 0))

    def problems(self) -> list[str]:
        if not self._collapsed:
            return super().problems()
        return [
            "The fit did not converge: the columns fit the event times exactly, so the scale goes "
            "to zero. Use fewer columns or a larger l2."
        ]

    def notes(self) -> list[str]:
        notes = super().notes()
        if self.substitute is not None:
            count = self._n_zeros
            notes.append(
                f"{count:,} times of zero count as {self.substitute:g}, half the smallest positive."
            )
        return notes

    def report(self, alpha: float = 0.05) -> Report:
        closing = {"Scale": ", ".join(map(format_number, np.atleast_1d(self.scale)))}
        closing["Log-likelihood"] = format_number(self.llf)
        if self.problem.intercept and len(self.design.names) > 1:
            closing["Likelihood-ratio test"] = str(self.lr_test)
        title = f"{self.dist.title} accelerated failure time model"
        return Report(title, self.facts(), [self.coefficient_section(alpha)], closing, self.notes())
