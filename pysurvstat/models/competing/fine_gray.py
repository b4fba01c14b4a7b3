"""Fine-Gray regression of the subdistribution hazard."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from pysurvstat.core.curves.proportional import ProportionalEvaluator, StepGrid
from pysurvstat.core.errors import DataError, OptionError
from pysurvstat.core.formatting import format_number
from pysurvstat.core.report import Report
from pysurvstat.core.types import Floats
from pysurvstat.formula.design import Design, Needs
from pysurvstat.formula.recipe import NewRows
from pysurvstat.models.base import Model
from pysurvstat.models.competing.incidence import IncidenceResults
from pysurvstat.models.competing.subdistribution import SubdistributionProblem
from pysurvstat.models.estimates import Estimates, solve_path
from pysurvstat.models.options import Controls, PredictiveOptions
from pysurvstat.models.regression import RegressionResults


class FineGrayResults(IncidenceResults, RegressionResults):
    """A fitted Fine-Gray model; see `RegressionResults`. `n_events` counts its own cause."""

    effect = "subdistribution hazard ratio"

    def __init__(
        self, model: Any, design: Design, estimates: Estimates, problem: SubdistributionProblem
    ) -> None:
        RegressionResults.__init__(self, model, design, estimates)
        self.problem, self.n_events = problem, int(problem.own.sum())
        self.cause = self.causes[self.chosen(None)]

    @cached_property
    def _baseline(self) -> tuple[StepGrid, Floats]:
        problem = self.problem
        grid = StepGrid.of(problem.sets, problem.events > 0)
        return grid, grid.pick(np.cumsum(problem.state(self.estimates.solution.params).hazard))

    def complement(self, rows: NewRows, cause: int) -> ProportionalEvaluator:
        if self.causes[cause] != self.cause:
            raise OptionError(f"This model is of cause {self.cause!r}. Fit another for the others.")
        center = self.problem.center @ self.estimates.params + self.problem.offset_center
        log_risk = rows.linear(self.estimates.params) - center
        return ProportionalEvaluator(*self._baseline, rows.strata, log_risk)

    def predict(self, new: Any = None, kind: str = "lp", *, offset: Any = None) -> pd.Series:
        """The linear predictor ("lp") or its exponential ("risk"), not centred."""
        return self.design.rows(new, offset=offset).uncentred(self.estimates.params, kind)

    def report(self, alpha: float = 0.05) -> Report:
        closing = {"Log pseudo-likelihood": format_number(self.llf)}
        if self.df_model:
            closing["Wald test"] = str(self.global_wald_test)
        title = f"Fine-Gray regression of cause {self.cause}"
        return Report(title, self.facts(), [self.coefficient_section(alpha)], closing, self.notes())


@dataclass(frozen=True, kw_only=True, eq=False)
class FineGrayOptions(PredictiveOptions):
    cause: Any = None
    cluster: Any = None
    offset: Any = None


class FineGray(Model[FineGrayOptions, FineGrayResults]):
    """Proportional subdistribution hazards, equal to cmprsk's ``crr``, standard errors included.

    A coefficient says how a covariate moves the cumulative incidence of `cause`.

    Parameters
    ----------
    y : Surv
        ``Surv(time, status, type="mstate")``.
    X : DataFrame or array_like
    cause
        The status of interest.
    cluster, offset, subset, blocks, steps, context : optional
        As in `CoxPH`.

    References
    ----------
    Fine and Gray (1999), JASA 94:496.

    Examples
    --------
    >>> import pysurvstat as ps
    >>> formula, pbc = 'Surv(time, status, type="mstate") ~ age', ps.datasets.load("pbc")
    >>> res = ps.FineGray.from_formula(formula, pbc, cause=1).fit()
    >>> bool(res.params["age"] < 0)
    True
    """

    Options = FineGrayOptions
    needs = Needs(responses=("mstate",))

    def fit_design(self, design: Design, controls: Controls) -> FineGrayResults:
        design.y.require_no_entry("FineGray")
        own = design.y.is_cause(self.options.cause)
        if not own.any():
            raise DataError(f"There are no events of cause {self.options.cause!r}.")
        problem = SubdistributionProblem(design.y, own, design.X.copy(order="F"), design.offset)
        (solution,) = solve_path(problem, [0.0], design.names, controls, 100)
        estimates = Estimates(design.names, problem, solution, 0.0, True, design.cluster)
        return FineGrayResults(self, design, estimates, problem)
