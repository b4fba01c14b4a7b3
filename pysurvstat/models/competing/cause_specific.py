"""A Cox model for each cause, combined into absolute risks."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from pysurvstat.core.curves import SurvivalCurves
from pysurvstat.core.errors import DataError
from pysurvstat.core.frames import name_index
from pysurvstat.core.report import Report
from pysurvstat.formula.design import Design, Needs
from pysurvstat.formula.recipe import NewRows
from pysurvstat.models.base import Model
from pysurvstat.models.competing.absolute_risk import AbsoluteRisk
from pysurvstat.models.competing.incidence import IncidenceResults
from pysurvstat.models.cox.model import CoxOptions, CoxPH
from pysurvstat.models.options import Controls


class CauseSpecificResults(IncidenceResults):
    """Cox fits by cause.

    Attributes
    ----------
    fits : dict
        Each cause's `CoxResults`, in which the other causes count as censoring.
    params, bse, tvalues, pvalues : Series
        By cause and term.
    converged : bool
    """

    def __init__(self, model: Any, design: Design, fits: dict[Any, Any]) -> None:
        super().__init__(model, design)
        self.fits = fits

    def summary_frame(self, alpha: float = 0.05) -> pd.DataFrame:
        """The fits' tables, indexed by cause and term."""
        frames = {cause: res.summary_frame(alpha) for cause, res in self.fits.items()}
        return pd.concat(frames, names=["cause", "term"])

    def _by_cause(self, name: str) -> pd.Series:
        fits, names = self.fits, self.design.names
        codes = np.divmod(np.arange(len(fits) * len(names)), len(names) or 1)
        index = pd.MultiIndex([[*fits], name_index(names)], codes, names=["cause", "term"])
        return pd.Series(np.concatenate([getattr(res, name) for res in fits.values()]), index)

    params = property(lambda self: self._by_cause("params"))
    bse = property(lambda self: self._by_cause("bse"))
    tvalues = property(lambda self: self._by_cause("tvalues"))
    pvalues = property(lambda self: self._by_cause("pvalues"))
    converged = property(lambda self: all(res.converged for res in self.fits.values()))

    def conf_int(self, alpha: float = 0.05) -> pd.DataFrame:
        """Limits of the coefficients, in columns 0 and 1 as in statsmodels."""
        return self.summary_frame(alpha)[["lower", "upper"]].set_axis([0, 1], axis=1)

    def _evaluator(self, rows: NewRows, causes: Any) -> AbsoluteRisk:
        counted = np.array([cause in causes for cause in self.fits], dtype=np.intp)
        return AbsoluteRisk([res.evaluator(rows) for res in self.fits.values()], counted)

    def complement(self, rows: NewRows, cause: int) -> AbsoluteRisk:
        if self.causes[cause] not in self.fits:
            raise DataError(f"There are no events of cause {self.causes[cause]!r}.")
        return self._evaluator(rows, [self.causes[cause]])

    def predict_event_free(
        self, new: Any = None, *, strata: Any = None, offset: Any = None
    ) -> SurvivalCurves:
        """Each subject's chance of having had none of the causes."""
        rows = self.design.rows(new, strata=strata, offset=offset)
        return rows.curves(self._evaluator(rows, self.causes))

    def problems(self) -> list[str]:
        return [
            f"Cause {cause}: {text}" for cause, res in self.fits.items() for text in res.problems()
        ]

    def report(self, alpha: float = 0.05) -> Report:
        fits = self.fits.items()
        sections = [replace(res.coefficient_section(alpha), title=f"Cause {c}") for c, res in fits]
        notes = [f"Cause {cause}: {text}" for cause, res in fits for text in res.notes()]
        facts = next(iter(fits))[1].facts() | self.facts()
        return Report("Cause-specific Cox models", facts, sections, notes=notes)


@dataclass(frozen=True, kw_only=True, eq=False)
class CauseSpecificOptions(CoxOptions):
    cause: Any = None


class CauseSpecificCox(Model[CauseSpecificOptions, CauseSpecificResults]):
    """A Cox model for each cause, with absolute risks as in riskRegression's ``CSC``.

    Parameters
    ----------
    y : Surv
        With ``type="mstate"``; (start, stop] rows are allowed.
    X : DataFrame or array_like
    cause : optional
        The cause that predictions are about unless they name another.
    **options
        Those of `CoxPH`.

    References
    ----------
    Ozenne, Sørensen, Scheike, Torp-Pedersen and Gerds (2017), The R Journal 9(2):440.

    Examples
    --------
    >>> import pysurvstat as ps
    >>> formula, pbc = 'Surv(time, status, type="mstate") ~ age', ps.datasets.load("pbc")
    >>> res = ps.CauseSpecificCox.from_formula(formula, pbc).fit()
    >>> res.predict_incidence({"age": [40, 60]}, cause=2).at([1000, 2000]).shape
    (2, 2)
    """

    Options = CauseSpecificOptions
    needs = Needs(responses=("mstate",))

    def fit_design(self, design: Design, controls: Controls) -> CauseSpecificResults:
        options = CoxOptions(**{k: v for k, v in self.options.as_dict().items() if k != "cause"})
        fits = {}
        for cause in design.y.causes:
            if (y := design.y.of_cause(cause)).event.any():
                model = CoxPH.from_source(replace(self.source, y=self.y.of_cause(cause)), options)
                fits[cause] = model.fit_design(replace(design, y=y, shared=True), controls)
        return CauseSpecificResults(self, design, fits)
