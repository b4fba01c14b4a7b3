"""The results of a Cox regression."""

from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from pysurvstat.core import checks
from pysurvstat.core.curves import Evaluator, SurvivalCurves
from pysurvstat.core.curves.proportional import ProportionalEvaluator, risk_scores
from pysurvstat.core.formatting import format_number
from pysurvstat.core.frames import float_frame
from pysurvstat.core.inference import ChiSquareTest
from pysurvstat.core.linear import linear_predictor
from pysurvstat.core.partial_likelihood import Hazards, PartialLikelihood
from pysurvstat.core.report import Report
from pysurvstat.core.sandwich import meat
from pysurvstat.core.types import Floats
from pysurvstat.formula.design import Design
from pysurvstat.formula.recipe import NewRows
from pysurvstat.metrics.discrimination import Concordance, sorted_concordance
from pysurvstat.models.cox import adjusted, diagnostics, paths, predictions
from pysurvstat.models.cox.baseline import Baseline, CurveVariance
from pysurvstat.models.cox.problem import CoxProblem
from pysurvstat.models.estimates import Estimates
from pysurvstat.models.regression import RegressionResults
from pysurvstat.models.results import PredictiveResults


class CoxResults(RegressionResults, PredictiveResults):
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
        with np.errstate(over="ignore"):
            return np.exp(self.params).rename("hazard_ratio")

    @property
    def bic(self) -> float:
        """As in R, the sample size is the number of events."""
        return float(np.log(self.n_events) * self.df_model - 2 * self.llf)

    def problems(self) -> list[str]:
        remedy = " firth=True gives a finite estimate." * bool(self.diverging)
        return [problem + remedy for problem in super().problems()]

    @cached_property
    def lr_test(self) -> ChiSquareTest:
        return ChiSquareTest(2 * (self.llf - self.llnull), self.df_model)

    @cached_property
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
        return sorted_concordance(problem.sets, risk, weights, problem.sets.sort(cluster), noise)

    def residuals(self, kind: str = "martingale", *, weighted: bool | None = None) -> Any:
        """Residuals of the training rows, as R's.

        "martingale" and "deviance" give a Series. "score", "dfbeta" and "dfbetas" give a column
        for each coefficient, as do "schoenfeld" and "scaled_schoenfeld", whose rows are the
        events, indexed by time. By default only the dfbetas are `weighted` by the case weights.
        """
        return diagnostics.residuals(self, kind, weighted)

    def test_ph(self, transform: str = "km", *, terms: bool = True) -> pd.DataFrame:
        """Score tests of proportional hazards, as R's ``cox.zph``.

        Each asks whether an effect changes with time, on the scale "km", "rank", "identity" or
        "log". There is a row for each term (or coefficient, if not `terms`), and then "GLOBAL".
        """
        return diagnostics.proportional_hazards(self, transform, terms)

    def predict(
        self,
        new: Any = None,
        kind: str = "lp",
        *,
        se: bool = False,
        reference: str | None = None,
        y: Any = None,
        strata: Any = None,
        offset: Any = None,
    ) -> Any:
        """Predictions for each row, as R's.

        Parameters
        ----------
        new, strata, offset : optional
            As in `predict_survival`.
        kind : {"lp", "risk", "terms", "expected", "survival"}
            The linear predictor, its exponential, or its part from each term; or the expected
            events over each row's own follow-up, or the chance of surviving that.
        se : bool
            Give a DataFrame of ``estimate`` and ``se``.
        reference : {"strata", "sample", "zero"}, optional
            What the linear predictor is relative to. By default each stratum's means, so do not
            compare values across strata; for "terms", the sample's.
        y : Surv, optional
            The new rows' follow-up, for a model made from arrays.
        """
        checks.choice("kind", kind, predictions.KINDS)
        rows = self.design.rows(new, strata=strata, offset=offset)
        if kind in ("expected", "survival"):
            y = self.design.y if new is None else self.model.outcomes(new, y)
            return predictions.expected(self, rows, y, kind, se, new is None)
        return predictions.linear(self, rows, kind, reference, se)

    def predict_path(
        self, new: Any, id: Any = None, *, y: Any = None, strata: Any = None, offset: Any = None
    ) -> SurvivalCurves:
        """The curve of a subject whose covariates change as in the (start, stop] rows of `new`.

        With `id`, a column name or an array, there is a curve for each subject. It runs on the
        original time axis, from the first start, and is flat in any gap. The other arguments are
        those of `predict`.
        """
        rows = self.design.rows(new, strata=strata, offset=offset)
        return paths.along_paths(self, new, self.model.outcomes(new, y), id, rows)

    def adjusted_survival(
        self, treatment: str, times: Any = None, *, levels: Any = None, alpha: float = 0.05
    ) -> adjusted.AdjustedCurves:
        """The sample's mean survival had everyone had each level of the column `treatment`.

        As riskRegression's ``ate``. By default `levels` are all that occur, and `times` are up to
        100 event times. Each subject's curve is ``exp(-cumulative hazard)``, also for `CoxKP`.
        """
        return adjusted.adjusted_survival(self, treatment, times, levels, alpha)

    def baseline_hazard(self, *, centered: bool = True) -> pd.DataFrame:
        """The cumulative ``hazard`` at each ``time`` with events, and the last, by stratum.

        It is for R's reference subject or, if not `centered`, for all covariates zero. Both have
        the mean offset, as in R's ``basehaz``.
        """
        baseline, strata = self.hazard_baseline, self.design.strata
        grid, kept = baseline.grid, baseline.grid.slots >= 0
        stratum = grid.strata[kept]
        center = self._reference_lp
        if not centered:
            center -= float(self.reference_means @ self.estimates.params)
        hazard = baseline.hazard[kept] * np.exp(center - self._stratum_centers)[stratum]
        index = None
        if strata is not None:
            index = pd.Index(strata.labels, name=self.design.recipe.strata_name)[stratum]
        return float_frame({"time": grid.time[kept], "hazard": hazard}, index)

    # The parts that curves and their variances are made of, each computed when first needed.

    @cached_property
    def reference_means(self) -> Floats:
        return predictions.sample_means(self)

    @cached_property
    def stratum_means(self) -> Floats:
        return predictions.stratum_means(self)

    @cached_property
    def stratum_shifts(self) -> Floats:
        return predictions.stratum_shifts(self)

    @cached_property
    def _reference_lp(self) -> float:
        design = self.design
        offset = 0.0 if design.offset is None else np.average(design.offset, weights=design.weights)
        return float(self.reference_means @ self.estimates.params + offset)

    @cached_property
    def _stratum_centers(self) -> Floats:
        return self.problem.stratum_centers(self.estimates.params)

    def log_risk(self, rows: NewRows) -> Floats:
        """The linear predictor relative to that of the stratum's baseline."""
        out, centers = rows.linear(self.estimates.params), self._stratum_centers
        out -= centers if len(centers) == 1 else centers[rows.strata]
        return out

    def standardized(self, rows: NewRows) -> Floats:
        return (rows.X - self.problem.centers[rows.strata]) * self.problem.factor

    @cached_property
    def standard_covariance(self) -> Floats:
        scale = np.outer(self.problem.factor, self.problem.factor)
        return self.estimates.covariance / np.where(scale > 0, scale, 1)

    @cached_property
    def likelihood_state(self) -> Hazards:
        return self.problem.hazards(self.estimates.solution.params)

    def _breslow(self) -> tuple[PartialLikelihood, Hazards]:
        """Kalbfleisch-Prentice curves take their variance from Breslow's hazard, as in R."""
        problem = self.problem
        likelihood = PartialLikelihood(problem.sets, problem.likelihood.weights, efron=False)
        return likelihood, likelihood.hazards(problem.eta(self.estimates.solution.params))

    @cached_property
    def hazard_baseline(self) -> Baseline:
        return Baseline.of(self.problem.likelihood, self.likelihood_state, product=False)

    @cached_property
    def hazard_variance(self) -> CurveVariance:
        problem, grid = self.problem, self.hazard_baseline.grid
        return CurveVariance.of(problem.likelihood, self.likelihood_state, problem.Z, grid, None)

    @cached_property
    def baseline(self) -> Baseline:
        """That of this model's own kind of curve."""
        product = self.model.product_limit
        return Baseline.of(*self._breslow(), product=True) if product else self.hazard_baseline

    @cached_property
    def curve_variance(self) -> CurveVariance:
        if not self.model.product_limit:
            return self.hazard_variance
        # R's Greenwood term counts each event at the risk of its reference subject.
        unit = risk_scores(self._reference_lp - self._stratum_centers)
        return CurveVariance.of(*self._breslow(), self.problem.Z, self.baseline.grid, unit)

    def evaluator(self, rows: NewRows) -> Evaluator:
        log_risk, baseline = self.log_risk(rows), self.baseline
        errors = predictions.CurveErrors(self, rows, log_risk)
        return ProportionalEvaluator(
            baseline.grid, baseline.exponent, rows.strata, log_risk, errors
        )

    def _tests(self) -> dict[str, Any]:
        tests = {"Likelihood-ratio test": self.lr_test, "Wald test": self.global_wald_test}
        if not self.model.options.l2:
            tests["Score test"] = self.score_test
            if self.estimates.robust:
                tests["Robust score test"] = self.robust_score_test
        return tests

    def facts(self) -> dict[str, str]:
        return super().facts() | {"Ties": self.model.options.ties.capitalize()}

    def report(self, alpha: float = 0.05) -> Report:
        closing, notes = {"Log partial likelihood": format_number(self.llf)}, self.notes()
        if self.df_model:
            closing["Concordance"] = str(self.concordance)
            closing |= {name: str(test) for name, test in self._tests().items()}
            if self.estimates.robust:
                notes.append("The likelihood-ratio and plain score tests are not robust.")
        title = "Cox proportional hazards"
        title += ", with Kalbfleisch-Prentice curves" * self.model.product_limit
        return Report(title, self.facts(), [self.coefficient_section(alpha)], closing, notes)
