"""A separate Cox model for each column, all fitted at once."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from scipy import stats

from pysurvstat.core import checks
from pysurvstat.core.inference import chi2_pvalue, critical_value
from pysurvstat.core.linear import column_moments, reciprocal, standardize_in_place
from pysurvstat.core.newton import quadratic_form
from pysurvstat.core.partial_likelihood import PartialLikelihood
from pysurvstat.core.risksets import RiskSets
from pysurvstat.core.types import Floats, Ints
from pysurvstat.formula.design import Design, Needs
from pysurvstat.models.base import Model
from pysurvstat.models.cox.columnwise import fit_columns
from pysurvstat.models.cox.problem import CoxProblem
from pysurvstat.models.options import Controls, Options

_CELLS = 50_000


@dataclass(frozen=True, kw_only=True, eq=False)
class ScreenOptions(Options):
    ties: str = "efron"
    strata: Any = None

    def check(self) -> None:
        checks.choice("ties", self.ties, ("efron", "breslow"))


class Screen(Model[ScreenOptions, pd.DataFrame]):
    """The model behind `univariate_cox`."""

    Options = ScreenOptions
    needs = Needs(("right", "counting"), "univariate_cox", raw=True)

    def _numeric(self, design: Design, columns: Ints, rows: Ints) -> Floats:
        """Coefficients and standard errors of columns that are known in the same rows."""
        strata = design.strata_of(rows)
        sets, X = RiskSets(design.y[rows], strata), design.X.T[np.ix_(columns, rows)].T
        likelihood = PartialLikelihood(sets, np.ones(len(rows)), efron=self.options.ties == "efron")
        center, deviation = column_moments(X)
        Z = standardize_in_place(X, sets.order, center, reciprocal(deviation))
        with np.errstate(all="ignore"):
            blocks = np.array_split(Z, min(Z.size // _CELLS + 1, len(Z)))
            beta, information = np.hstack([fit_columns(likelihood, block) for block in blocks])
            return (
                np.array([beta, np.where(information > 0, information**-0.5, np.nan)]) / deviation
            )

    def _joint(self, design: Design, X: Floats, rows: Ints) -> tuple[float, int]:
        """The Wald statistic of a term with several columns, and its degrees of freedom."""
        strata = design.strata_of(rows)
        problem = CoxProblem(
            design.y[rows], np.asfortranarray(X), ties=self.options.ties, strata=strata
        )
        fit = problem.solve(0, None, **Controls().stopping())
        return quadratic_form(fit.params, fit.covariance()), int(fit.free.sum())

    def fit_design(self, design: Design, controls: Controls) -> pd.DataFrame:
        coding, known = design.recipe.coding, ~np.isnan(design.X)
        levels = {
            span.start: len(coding.variables[v].counts or ())
            for ((v, _),), span in zip(coding.parts, coding.spans)
        }
        spans = list(coding.slices.values())
        first = np.array([span.start for span in spans], dtype=np.intp)
        coef, se, statistic = np.full((3, len(spans)), np.nan)
        df, patterns = np.ones(len(spans), dtype=int), dict[bytes, list[int]]()
        for k, (span, key) in enumerate(zip(spans, np.packbits(known.T[first], axis=1))):
            if span.stop - span.start == 1 and levels.get(span.start, 0) <= 2:
                patterns.setdefault(key.tobytes(), []).append(k)
            elif design.y.event[rows := np.flatnonzero(known[:, span.start])].any():
                X = design.X[rows, span]
                X = (np.unique(X)[1:] == X) * 1.0 if levels.get(span.start) else X
                statistic[k], df[k] = self._joint(design, X, rows)
        for members in patterns.values():
            if design.y.event[rows := np.flatnonzero(known[:, first[members[0]]])].any():
                coef[members], se[members] = self._numeric(design, first[members], rows)
                statistic[members] = (coef[members] / se[members]) ** 2
        pvalue, margin = chi2_pvalue(statistic, df), critical_value(0.05) * se
        fdr, tested = np.full(len(spans), np.nan), np.isfinite(pvalue)
        if tested.any():
            fdr[tested] = stats.false_discovery_control(pvalue[tested])
        with np.errstate(over="ignore"):
            ratios = np.exp([coef, coef - margin, coef + margin])
        columns = {"coef": coef, "se": se, "z": coef / se, "df": df, "pvalue": pvalue, "fdr": fdr}
        columns |= dict(zip(("hazard_ratio", "hazard_ratio_lower", "hazard_ratio_upper"), ratios))
        return pd.DataFrame(columns | {"n": known.sum(axis=0)[first]}, list(coding.slices))


def univariate_cox(formula: Any, data: Any, **options: Any) -> pd.DataFrame:
    """Screen columns by fitting a Cox model to each on its own.

    Parameters
    ----------
    formula : str or Surv
        A formula whose variables are screened, or the outcomes.
    data : table or array_like
        The formula's table, or the columns. Each column uses the rows where it is known.
    ties : {"efron", "breslow"}
    strata, subset, context : optional
        As in `CoxPH`.

    Returns
    -------
    DataFrame
        A row for each column, in their order: ``coef``, ``se``, ``z``, ``df``, the Wald
        ``pvalue``, its Benjamini-Hochberg adjustment ``fdr``, the ``hazard_ratio`` with 95%
        limits, and ``n``. A factor with several levels has only its joint test. A constant
        column is NaN, and one that separates the events has an infinite ``coef`` and no test.

    Examples
    --------
    >>> import pysurvstat as ps
    >>> table = ps.univariate_cox("Surv(time, status) ~ .", ps.datasets.load("veteran"))
    >>> list(table.index[table["fdr"] < 0.05])
    ['celltype', 'karno']
    """
    return Screen.from_either(formula, data, **options).fit()
