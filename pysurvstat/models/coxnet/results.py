"""The results of a penalised Cox path."""

import copy
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from pysurvstat.core import checks
from pysurvstat.core.curves import SurvivalCurves
from pysurvstat.core.curves.proportional import ProportionalEvaluator
from pysurvstat.core.errors import ConvergenceWarning, listing, warn
from pysurvstat.core.formatting import format_number
from pysurvstat.core.frames import name_index
from pysurvstat.core.report import Report, Section
from pysurvstat.core.types import Floats
from pysurvstat.formula.design import Design
from pysurvstat.formula.recipe import NewRows
from pysurvstat.models.cox.baseline import Baseline
from pysurvstat.models.coxnet.choice import Setup, cross_validated_loglik
from pysurvstat.models.coxnet.path import Path, Point
from pysurvstat.models.results import SHOWN, PredictiveResults


class CoxNetResults(PredictiveResults):
    """A fitted path. Methods take any `penalty`; one that is off the path is solved exactly.

    Attributes
    ----------
    penalties : ndarray
        Largest first.
    path : DataFrame
        The coefficients, with a row for each penalty.
    penalty : float
        The default one. Among several it is chosen by cross-validation, when first needed.
    params : Series
        The coefficients at that penalty.
    converged : bool
    """

    def __init__(
        self, model: Any, design: Design, setup: Setup, solver: Path, points: list[Point]
    ) -> None:
        super().__init__(model, design)
        self.setup, self.solver, self.problem, self.points = setup, solver, solver.problem, points
        self.penalties = np.array([point.penalty for point in points])
        self.converged = all(point.converged for point in points)
        self.warn_of_problems()

    def problems(self) -> list[str]:
        return _failures(self.points)

    @property
    def path(self) -> pd.DataFrame:
        values = np.array([point.params for point in self.points]) * self.problem.factor
        index = pd.Index(self.penalties, name="penalty")
        return pd.DataFrame(values, index, name_index(self.design.names), copy=False)

    @cached_property
    def cv_loglik(self) -> pd.Series:
        """The cross-validated log partial likelihood, until well past its maximum."""
        seed = self.model.options.seed
        scores = cross_validated_loglik(self.setup, self.design, self.problem, self.penalties, seed)
        return pd.Series(scores, pd.Index(self.penalties[: len(scores)], name="penalty"))

    @property
    def penalty(self) -> float:
        return float(self.penalties[0] if len(self.points) == 1 else self.cv_loglik.idxmax())

    def choices(self) -> dict[str, Any]:
        return super().choices() | {"penalty": self.penalty, "coefficients": self.selected()}

    def _point(self, penalty: float | None) -> Point:
        penalty = self.penalty if penalty is None else penalty
        checks.number("penalty", penalty)
        nearest = self.points[int(np.abs(self.penalties - penalty).argmin())]
        if nearest.penalty == penalty:
            return nearest
        solver = copy.copy(self.solver)
        solver.move_to(nearest.params)
        point = solver.solve(penalty)
        for problem in _failures([point]):
            warn(problem, ConvergenceWarning)
        return point

    def _coefficients(self, penalty: float | None) -> Floats:
        return self._point(penalty).params * self.problem.factor

    def coefficients(self, penalty: float | None = None) -> pd.Series:
        """The coefficients at one penalty, on the scale of the columns as they were given."""
        return pd.Series(self._coefficients(penalty), name_index(self.design.names))

    @property
    def params(self) -> pd.Series:
        return self.coefficients()

    def selected(self, penalty: float | None = None) -> list[str]:
        """The coefficients that are not zero."""
        return [self.design.names[j] for j in np.flatnonzero(self._point(penalty).params)]

    def predict(
        self,
        new: Any = None,
        kind: str = "lp",
        *,
        penalty: float | None = None,
        strata: Any = None,
        offset: Any = None,
    ) -> pd.Series:
        """The linear predictor ("lp") or its exponential ("risk"); not centred, as in glmnet."""
        rows = self.design.rows(new, strata=strata, offset=offset)
        return rows.uncentred(self._coefficients(penalty), kind)

    def _baseline(self, penalty: float | None) -> tuple[Baseline, Any]:
        """The baseline, and the linear predictor that it is for in each stratum."""
        problem, params = self.problem, self._point(penalty).params
        state = problem.hazards(params)
        baseline = Baseline.of(problem.likelihood, state, product=False)
        return baseline, problem.stratum_centers(params * problem.factor)

    @cached_property
    def _default_baseline(self) -> tuple[Baseline, Any]:
        return self._baseline(None)

    def evaluator(self, rows: NewRows, penalty: float | None = None) -> ProportionalEvaluator:
        baseline, centers = self._default_baseline if penalty is None else self._baseline(penalty)
        log_risk = rows.linear(self._coefficients(penalty)) - centers[rows.strata]
        return ProportionalEvaluator(baseline.grid, baseline.exponent, rows.strata, log_risk)

    def predict_survival(
        self,
        new: Any = None,
        *,
        penalty: float | None = None,
        strata: Any = None,
        offset: Any = None,
    ) -> SurvivalCurves:
        """Each subject's curve at one penalty, made as `CoxPH` makes it. It has no intervals."""
        rows = self.design.rows(new, strata=strata, offset=offset)
        return rows.curves(self.evaluator(rows, penalty))

    def report(self, alpha: float = 0.05) -> Report:
        options, point, facts = self.model.options, self._point(None), self.facts()
        facts |= {"Ties": options.ties.capitalize(), "Penalty": f"{point.penalty:.4g}"}
        if len(self.points) > 1:
            facts["Penalty"] += (
                f", by cross-validation among {len(self.points)} from "
                f"{self.penalties[0]:.3g} to {self.penalties[-1]:.3g}"
            )
        kept = np.count_nonzero(point.params)
        facts["Selected"] = f"{kept:,} of {len(point.params):,} columns"
        largest = np.argsort(-np.abs(point.params), kind="stable")[: min(kept, SHOWN)]
        frame = self.params.iloc[largest].to_frame("coef")
        with np.errstate(over="ignore"):
            frame["hazard ratio"] = np.exp(frame["coef"])
        notes = [*self.problems(), "Coefficients are shrunken and selected, so they have no tests."]
        if kept > SHOWN:
            notes.append(
                f"The {SHOWN} with the largest standardised effects are shown; see .params."
            )
        title = "Lasso" if options.l1_ratio == 1 else f"Elastic-net (l1_ratio {options.l1_ratio:g})"
        section = Section(frame, {name: (name, format_number) for name in frame})
        closing = {"Log partial likelihood": format_number(point.loglik)}
        return Report(f"{title} Cox regression", facts, [section], closing, notes)


def _failures(points: list[Point]) -> list[str]:
    failed = [float(f"{point.penalty:.3g}") for point in points if not point.converged]
    message = (
        f"The fit did not converge at the penalty {listing(failed)}; a coefficient may be infinite."
    )
    return [message] if failed else []
