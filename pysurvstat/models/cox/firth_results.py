"""The results of a Cox regression with Firth's penalty."""

from functools import cached_property
from typing import Any

import numpy as np

from pysurvstat.core.inference import ChiSquareTest, chi2_pvalue, critical_value
from pysurvstat.core.types import Floats
from pysurvstat.formula.design import Design
from pysurvstat.models.cox.firth import Firth
from pysurvstat.models.cox.results import CoxResults
from pysurvstat.models.estimates import Estimates


class FirthResults(CoxResults):
    """A Cox fit with Firth's penalty.

    Its `pvalues`, `conf_int` and `lr_test` come from the penalised profile likelihood.
    """

    def __init__(self, model: Any, design: Design, estimates: Estimates, firth: Firth) -> None:
        super().__init__(model, design, estimates, firth.problem)
        self.firth, self._known_limits = firth, dict[float, Floats]()

    @cached_property
    def _pvalues(self) -> Floats:
        return chi2_pvalue(self.firth.statistics(), 1)

    def _limits(self, alpha: float) -> Floats:
        if alpha not in self._known_limits:
            self._known_limits[alpha] = (
                self.firth.limits(critical_value(alpha)) * self.problem.factor
            )
        return self._known_limits[alpha]

    @cached_property
    def lr_test(self) -> ChiSquareTest:
        null = self.firth(np.zeros(len(self.problem.Z))).value
        return ChiSquareTest(2 * (self.firth.peak.at.value - null), self.df_model)

    def _tests(self) -> dict[str, Any]:
        return {"Penalised likelihood-ratio test": self.lr_test}

    def facts(self) -> dict[str, str]:
        return super().facts() | {"Penalty": "Firth's, with profile-likelihood limits and p-values"}
