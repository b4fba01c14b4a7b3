"""The results of a Cox regression."""

from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from pysurvstat.core import checks
from pysurvstat.core.curves import Evaluator
from pysurvstat.core.curves.proportional import ProportionalEvaluator
from pysurvstat.core.formatting import format_number
from pysurvstat.core.inference import ChiSquareTest
from pysurvstat.core.linear import linear_predictor
from pysurvstat.core.newton import quadratic_form
from pysurvstat.core.partial_likelihood import Hazards, PartialLikelihood
from pysurvstat.core.report import Report
from pysurvstat.core.sandwich import meat
from pysurvstat.core.types import Floats, Ints
from pysurvstat.formula.design import Design
from pysurvstat.formula.recipe import NewRows
from pysurvstat.metrics.discrimination import Concordance, sorted_concordance
from pysurvstat.models.cox.baseline import Baseline, CurveErrors, CurveVariance
from pysurvstat.models.cox.problem import CoxProblem
from pysurvstat.models.regression import Estimates, RegressionResults


class CoxResults(RegressionResults):
    """A fitted Cox model; see `RegressionResults` for what all regressions have.

    Attributes
    ----------
    hazard_ratios : Series
    llnull : float
        The log partial likelihood with all coefficients zero.
    lr_test, global_wald_test, score_test : ChiSquareTest
        Tests that all coefficients are zero. Only the Wald test uses a robust variance;
        `robust_score_test` is the score test that does.
    concordance : Concordance
        Harrell's C on the training rows, within strata.
    """

    effect = "hazard ratio"

    def __init__(
        self, model: Any, design: Design, estimates: Estimates, problem: CoxProblem
    ) -> None:
        super().__init__(model, design, estimates)
        self.problem = problem

    @cached_property
    def llnull(self) -> float:
        known = vars(self.problem).get("null")
        return self.problem.null_loglik() if known is None else known.value

    @property
    def hazard_ratios(self) -> pd.Series:
        return self.summary_frame()["hazard_ratio"]

    @property
    def bic(self) -> float:
        """As in R, the sample size is the number of events."""
        return float(np.log(self.n_events) * self.df_model - 2 * self.llf)

    def _test(self, vector: Floats, matrix: Floats) -> float:
        free = self.estimates.solution.free
        return quadratic_form(vector[free], matrix[free][:, free])

    @property
    def lr_test(self) -> ChiSquareTest:
        return ChiSquareTest(2 * (self.llf - self.llnull), self.df_model)

    @property
    def global_wald_test(self) -> ChiSquareTest:
        statistic = self._test(self.estimates.params, self.estimates.covariance)
        return ChiSquareTest(statistic, self.df_model)

    @property
    def score_test(self) -> ChiSquareTest:
        null, df = self.problem.null, int(self.estimates.solution.free.sum())
        return ChiSquareTest(self._test(null.gradient, null.information), df)

    @cached_property
    def robust_score_test(self) -> ChiSquareTest:
        problem, cluster = self.problem, self.design.cluster
        scores = problem.scores(np.zeros(len(problem.factor)))
        spread = meat(scores, problem.sets.sort(cluster))
        return ChiSquareTest(self._test(scores.sum(axis=0), spread), self.score_test.df)

    @cached_property
    def concordance(self) -> Concordance:
        problem, cluster = self.problem, self.design.cluster
        risk = linear_predictor(problem.Z.T, self.estimates.solution.params)
        if problem.offset is not None:
            risk += problem.offset
        # Rows that differ only by rounding, such as 0.1 + 0.2 and 0.3, are tied.
        noise = 1e-14 * float(max(risk.max(), -risk.min()))
        weights = problem.likelihood.weights
        return sorted_concordance(
            problem.sets, risk, weights, problem.sets.sort(cluster), noise=noise
        )

    def _linear(self, rows: NewRows) -> Floats:
        return linear_predictor(rows.X, self.estimates.params) + rows.offset

    @cached_property
    def _sample_center(self) -> float:
        """R's reference subject: the mean of each column, but 0 for those of -1, 0 and 1."""
        design = self.design
        # R weights these means only in an unpenalised fit of right-censored rows.
        plain = design.y.start is None and not self.model.options.l2
        varied = [np.abs(x - np.rint(x).clip(-1, 1)).max() > 1e-14 for x in design.X.T]
        risk = design.X @ np.where(varied, self.estimates.params, 0)
        return float(np.average(risk, weights=design.weights if plain else None))

    def _offset_center(self, weights: Floats | None) -> float:
        offset = self.design.offset
        return 0.0 if offset is None else float(np.average(offset, weights=weights))

    def predict(
        self, new: Any = None, kind: str = "lp", *, strata: Any = None, offset: Any = None
    ) -> pd.Series:
        """The linear predictor ("lp") or its exponential ("risk"), centred as in R.

        R centres within each stratum, so do not compare values across strata. The arguments
        are those of `predict_survival`.
        """
        checks.choice("kind", kind, ("lp", "risk"))
        design, rows = self.design, self.design.rows(new, strata=strata, offset=offset)
        lp = self._linear(rows)
        if design.strata is None:
            lp -= self._sample_center
        else:
            codes, weights = design.strata.codes, design.weights
            own = linear_predictor(design.X, self.estimates.params)
            total = np.bincount(codes, own if weights is None else own * weights)
            lp -= (total / np.bincount(codes, weights))[rows.strata] + self._offset_center(None)
        return pd.Series(rows.spread(lp if kind == "lp" else np.exp(lp)), rows.index, name=kind)

    @cached_property
    def _state(self) -> tuple[PartialLikelihood, Hazards]:
        """Kalbfleisch-Prentice curves take their variance from Breslow's hazard, as in R."""
        likelihood = self.problem.likelihood
        if self.model.product_limit:
            likelihood = PartialLikelihood(likelihood.sets, likelihood.weights, efron=False)
        return likelihood, likelihood.hazards(self.problem.eta(self.estimates.solution.params))

    @cached_property
    def _baseline(self) -> Baseline:
        return Baseline.of(*self._state, self.model.product_limit)

    @cached_property
    def _stratum_centers(self) -> Floats:
        return self.problem.stratum_centers(self.estimates.params)

    @cached_property
    def _curve_variance(self) -> CurveVariance:
        unit = None
        if self.model.product_limit:
            # R's Greenwood term counts each event at the risk of its reference subject.
            center = self._sample_center + self._offset_center(self.design.weights)
            unit = np.exp(np.clip(center - self._stratum_centers, -700, 700))
        return CurveVariance.of(*self._state, self.problem.Z, self._baseline.grid, unit)

    def evaluator(self, rows: NewRows) -> Evaluator:
        log_risk = self._linear(rows) - self._stratum_centers[rows.strata]
        baseline, errors = self._baseline, _LazyErrors(self, rows, log_risk)
        return ProportionalEvaluator(
            baseline.grid, baseline.exponent, rows.strata, log_risk, errors
        )

    def report(self, alpha: float = 0.05) -> Report:
        options = self.model.options
        facts = self.facts() | {"Ties": options.ties.capitalize()}
        closing = {"Log partial likelihood": format_number(self.llf)}
        notes = self.notes()
        if self.df_model:
            closing["Concordance"] = str(self.concordance)
            closing["Likelihood-ratio test"] = str(self.lr_test)
            closing["Wald test"] = str(self.global_wald_test)
            if not options.l2:
                closing["Score test"] = str(self.score_test)
            if self.estimates.robust and not options.l2:
                closing["Robust score test"] = str(self.robust_score_test)
                notes.append("The likelihood-ratio and plain score tests are not robust.")
        title = "Cox proportional hazards"
        title += ", with Kalbfleisch-Prentice curves" * self.model.product_limit
        return Report(title, facts, [self.coefficient_section(alpha)], closing, notes)


class _LazyErrors:
    """Standard errors cost more than the curves, so they wait until limits are asked for."""

    def __init__(self, results: CoxResults, rows: NewRows, log_risk: Floats) -> None:
        self.results, self.rows, self.log_risk = results, rows, log_risk

    @cached_property
    def errors(self) -> CurveErrors:
        results, problem = self.results, self.results.problem
        Z = (self.rows.X - problem.centers[self.rows.strata]) * problem.factor
        scale = np.outer(problem.factor, problem.factor)
        covariance = results.estimates.covariance / np.where(scale > 0, scale, 1)
        hazard = results._baseline.hazard
        return CurveErrors(Z, self.log_risk, covariance, hazard, results._curve_variance)

    def __call__(self, rows: Ints, points: Ints) -> Floats:
        return self.errors(rows, points)
