"""Regression results in statsmodels' form, made safe for aliased terms."""

import math
from collections.abc import Mapping
from functools import cached_property
from itertools import compress
from types import SimpleNamespace
from typing import Any

import numpy as np
import pandas as pd
from statsmodels.base.model import LikelihoodModelResults

from pysurvstat.core.errors import (
    NotAvailableError,
    OptionError,
    listing,
)
from pysurvstat.core.formatting import format_level, format_number, format_pvalue
from pysurvstat.core.frames import float_frame, name_index
from pysurvstat.core.inference import (
    ChiSquareTest,
    critical_value,
    normal_pvalue,
    wald_columns,
)
from pysurvstat.core.newton import quadratic_form
from pysurvstat.core.report import Section
from pysurvstat.core.types import Floats
from pysurvstat.formula.coding import INTERCEPT
from pysurvstat.formula.design import Design
from pysurvstat.models import comparisons, contrasts
from pysurvstat.models.estimates import Estimates
from pysurvstat.models.results import Results
from pysurvstat.models.term_data import describe_terms


def _format_ratio(value: float) -> str:
    return "" if math.isnan(value) else format_number(value)


@np.errstate(all="ignore")
def coefficient_frame(
    wald: Mapping[str, Floats], index: pd.Index, effect: str, mask: Floats | float = 1.0
) -> pd.DataFrame:
    """`summary_frame`'s columns, from `wald_columns`. A NaN in `mask` blanks a row's ratios."""
    columns = {"coef": wald["estimate"], "se": wald["se"], "z": wald["estimate"] / wald["se"]}
    columns |= {name: wald[name] for name in ("pvalue", "lower", "upper")}
    if key := effect.replace(" ", "_"):
        ratios = np.exp([wald["estimate"], wald["lower"], wald["upper"]]) * mask
        columns.update(zip((key, f"{key}_lower", f"{key}_upper"), ratios))
    return float_frame(columns, index)


class RegressionResults(Results, LikelihoodModelResults):
    """Coefficients with Wald inference.

    Attributes
    ----------
    params, bse, tvalues, pvalues : Series
        NaN for an aliased term, which is one that earlier terms determine.
    llf : float
        The log-likelihood, without any penalty.
    df_model : float
        The number of fitted parameters; under `l2`, the effective number.
    converged : bool
    diverging : list of str
        Coefficients that are infinite: the likelihood keeps rising as they grow.
    cov_type : {"nonrobust", "robust", "cluster"}
    """

    use_t = False
    effect = ""
    """The name of the exponentiated coefficient, if it has one."""

    def __init__(self, model: Any, design: Design, estimates: Estimates) -> None:
        Results.__init__(self, model, design)
        self.estimates, solution = estimates, estimates.solution
        self.iterations, self.converged = solution.iterations, solution.converged
        self.aliased, moving = self._named(~solution.free), self._named(solution.moving)
        # Columns are centred for the fit, so the intercept drifts along with any of them.
        self._moving = [name for name in moving if name != INTERCEPT] or moving
        self.diverging = self._moving if self.converged else []
        self.cov_type = "robust" if estimates.robust else "nonrobust"
        if design.cluster is not None:
            self.cov_type = "cluster"
        self.warn_of_problems()

    def _named(self, mask: Any) -> list[str]:
        return [*compress(self.estimates.names, mask.tolist())]

    def problems(self) -> list[str]:
        moving = listing(self._moving)
        if not self.converged:
            still = moving and f" Still moving, and possibly infinite: {moving}."
            return [f"The fit did not converge in {self.iterations} iterations.{still}"]
        if self.diverging:
            return [
                f"The coefficient may be infinite for {moving}: the likelihood keeps rising, as "
                "when a group has no events. Its estimate, standard error and p-value mean nothing."
            ]
        return []

    @property
    def _index(self) -> pd.Index:
        return name_index(self.estimates.names)

    def _series(self, values: Floats) -> pd.Series:
        return pd.Series(values.copy(), self._index, copy=False)

    @cached_property
    def _coef(self) -> Floats:
        return np.where(self.estimates.solution.free, self.estimates.params, np.nan)

    @cached_property
    def _wald(self) -> tuple[Floats, Floats, Floats]:
        se = np.sqrt(np.abs(self.estimates.covariance.diagonal())) + 0 * self._coef
        with np.errstate(divide="ignore", invalid="ignore"):
            return self._coef, se, self._coef / se

    @cached_property
    def _pvalues(self) -> Floats:
        return normal_pvalue(self._wald[2])

    def _limits(self, alpha: float) -> Floats:
        coef, se, _ = self._wald
        margin = critical_value(alpha) * se
        return np.array([coef - margin, coef + margin])

    def _test(self, vector: Floats, matrix: Floats) -> float:
        free = self.estimates.solution.free
        return quadratic_form(vector[free], matrix[free][:, free])

    @cached_property
    def global_wald_test(self) -> ChiSquareTest:
        """That the coefficients of all covariates are zero."""
        statistic = self.estimates.wald_test(~np.isnan(self._is_effect)).statistic
        return ChiSquareTest(statistic, self.df_model - int(np.isnan(self._is_effect).sum()))

    @property
    def params(self) -> pd.Series:
        return self._series(self._coef)

    @property
    def bse(self) -> pd.Series:
        return self._series(self._wald[1])

    @property
    def tvalues(self) -> pd.Series:
        return self._series(self._wald[2])

    @property
    def pvalues(self) -> pd.Series:
        return self._series(self._pvalues)

    @property
    def df_model(self) -> float:
        return self.estimates.df

    @property
    def df_resid(self) -> float:
        return self.nobs - self.df_model

    @property
    def llf(self) -> float:
        return self.estimates.llf

    @property
    def aic(self) -> float:
        return 2 * (self.df_model - self.llf)

    @property
    def bic(self) -> float:
        return float(np.log(self.nobs) * self.df_model - 2 * self.llf)

    def _square(self, matrix: Floats) -> pd.DataFrame:
        free = self.estimates.solution.free
        return pd.DataFrame(
            np.where(np.outer(free, free), matrix, np.nan), self._index, self._index
        )

    @property
    def normalized_cov_params(self) -> pd.DataFrame:
        return self._square(self.estimates.covariance)

    @property
    def naive_cov_params(self) -> pd.DataFrame:
        """The model-based covariance, where `cov_params` is the robust one."""
        return self._square(self.estimates.naive_covariance)

    def cov_params(self, *args: Any, **options: Any) -> Any:
        """The covariance of the coefficients. Arguments are statsmodels'."""
        if args or options:
            return self._plain.cov_params(*args, **options)
        return self.normalized_cov_params

    def conf_int(self, alpha: float = 0.05) -> pd.DataFrame:
        """Limits of the coefficients, in columns 0 and 1 as in statsmodels."""
        return pd.DataFrame(self._limits(alpha).T, self._index, [0, 1], copy=True)

    @property
    def _is_effect(self) -> Floats:
        """1 for the coefficients of covariates, and NaN for an intercept or a scale."""
        coding, mask = self.design.recipe.coding, np.full(len(self.estimates.names), np.nan)
        mask[coding.intercept : len(coding.names)] = 1
        return mask

    def summary_frame(self, alpha: float = 0.05) -> pd.DataFrame:
        """``coef``, ``se``, ``z``, ``pvalue``, ``lower``, ``upper``, and the ratio's columns.

        If a step built or chose terms with sight of the outcomes, ``pvalue_valid`` marks the rest.
        """
        (coef, se, _), (lower, upper) = self._wald, self._limits(alpha)
        wald = {"estimate": coef, "se": se, "pvalue": self._pvalues, "lower": lower, "upper": upper}
        frame = coefficient_frame(wald, self._index, self.effect, self._is_effect)
        if self.fitted_terms:
            frame["pvalue_valid"] = ~self._index.isin(self.fitted_terms)
        return frame

    def coefficient_section(self, alpha: float) -> Section:
        level, key = format_level(alpha), self.effect.replace(" ", "_")
        shown = {"coef": "coef", "se": "robust se" if self.estimates.robust else "se"}
        prefix = f"{key}_" if key else ""
        shown |= {key: self.effect} if key else {}
        shown |= {f"{prefix}lower": f"lower {level}", f"{prefix}upper": f"upper {level}"}
        columns: dict[str, Any] = {name: (head, format_number) for name, head in shown.items()}
        if key:
            columns |= {n: (shown[n], _format_ratio) for n in shown if n.startswith(key)}
        columns |= {"z": ("z", "{:z.2f}".format), "pvalue": ("p", format_pvalue)}
        frame = self.summary_frame(alpha)
        if self.fitted_terms:
            columns["pvalue_valid"] = "", lambda valid: "" if valid else "not valid"
        return Section(frame, columns)

    @cached_property
    def n_clusters(self) -> int:
        return 0 if self.design.cluster is None else int(self.design.cluster.max()) + 1

    @cached_property
    def rows_key(self) -> str:
        """The same for fits whose rows have the same labels, in any order."""
        return f"{pd.util.hash_pandas_object(self.design.index).to_numpy().sum():x}"

    @cached_property
    def term_data(self) -> dict[int, Any]:
        return describe_terms(self)

    def facts(self) -> dict[str, str]:
        facts = super().facts()
        if self.estimates.robust:
            by = f", over {self.n_clusters:,} clusters" if self.n_clusters else ""
            facts["Variance"] = f"robust (sandwich){by}"
        if l2 := getattr(self.model.options, "l2", 0):
            facts["Penalty"] = f"ridge, l2 = {l2:g}"
        return facts

    @cached_property
    def fitted_terms(self) -> list[str]:
        """Coefficients of columns that a step built or chose with sight of the outcomes."""
        recipe = self.design.recipe
        if not (built := {name for step in recipe.steps for name in step.supervised}):
            return []
        found = {v for v, node in recipe.nodes.items() if not built.isdisjoint(node.names())}
        coding, names = recipe.coding, list[str]()
        for part, span in zip(coding.parts, coding.spans):
            if any(v in found for v, _ in part):
                run = not coding.variables[part[0][0]].name
                names += [name for name in coding.names[span] if not run or name in built]
        return names

    def step_remarks(self) -> list[str]:
        """What the steps have to say in place of invalid p-values."""
        steps = self.design.recipe.steps if self.fitted_terms else []
        return [remark for step in steps for remark in step.remarks()]

    def notes(self) -> list[str]:
        """What a reader of the coefficients must know."""
        notes = self.problems()
        if self.aliased:
            notes.append(f"Not estimable, being constant or aliased: {listing(self.aliased, 20)}.")
        if self.fitted_terms:
            notes.append(
                f"Built or selected with these same outcomes: {listing(self.fitted_terms)}. The "
                "p-value of such a term is no valid test. Its effect, its interval and the tests "
                "of the whole model are overstated too."
            )
        return notes + self.step_remarks()

    @cached_property
    def _plain(self) -> LikelihoodModelResults:
        """The same numbers as bare statsmodels results, with zeros for aliased terms."""
        model = SimpleNamespace(data=SimpleNamespace(cov_names=self.estimates.names))
        plain = LikelihoodModelResults(model, self.estimates.params, self.estimates.covariance)
        plain.df_resid = self.df_resid
        return plain

    def _constraints(self, hypotheses: Any) -> tuple[Floats, Floats]:
        from statsmodels.formula._manager import FormulaManager

        found = FormulaManager().get_linear_constraints(hypotheses, self.estimates.names)
        matrix = np.asarray(found.constraint_matrix, dtype=float)
        if involved := self._named(matrix.any(axis=0) & ~self.estimates.solution.free):
            raise OptionError(f"{listing(involved)} cannot be tested, being aliased.")
        return matrix, np.asarray(found.constraint_values, dtype=float).reshape(-1, 1)

    def t_test(self, r_matrix: Any, cov_p: Any = None, use_t: bool | None = None) -> Any:
        """z tests of linear hypotheses such as ``"x = z"``, as in statsmodels."""
        return self._plain.t_test(self._constraints(r_matrix), cov_p=cov_p, use_t=use_t)

    def wald_test(self, r_matrix: Any, **options: Any) -> Any:
        """A joint chi-square test of linear hypotheses, as in statsmodels."""
        matrix, values = self._constraints(r_matrix)
        if options.get("invcov") is None:
            # statsmodels takes a pseudo-inverse, which would lose rows on a small scale.
            size = np.sqrt(np.diag(matrix @ self.estimates.covariance @ matrix.T))[:, None]
            matrix, values = matrix / size, values / size
        return self._plain.wald_test((matrix, values), **options)

    def wald_test_terms(self, skip_single: bool = False) -> Any:
        """A Wald test of each term's coefficients together, as in statsmodels."""
        from statsmodels.stats.contrast import WaldTestResults

        rows = {}
        for term, columns in self.design.recipe.coding.slices.items():
            if (test := self.estimates.wald_test(columns)).df > skip_single:
                rows[term] = test.statistic, test.pvalue, test.df
        names = ["statistic", "pvalue", "df_constraint"]
        table = pd.DataFrame.from_dict(rows, orient="index", columns=names)
        return WaldTestResults(None, "chi2", None, table=table)

    def anova(self, *others: "RegressionResults") -> pd.DataFrame:
        """Likelihood-ratio tests of each term in turn; or, given other fits, of each fit in turn.

        The columns are ``llf``, ``aic``, ``statistic``, ``df`` and ``pvalue``. Other fits must be
        nested, and on the same rows.
        """
        return comparisons.nested([self, *others]) if others else comparisons.sequential(self)

    def drop1(self) -> pd.DataFrame:
        """As `anova`, for leaving out each term that is in no interaction."""
        return comparisons.drop_one(self)

    def contrast(
        self,
        setting: Mapping[str, Any],
        reference: Mapping[str, Any],
        *,
        at: Mapping[str, Any] | None = None,
        alpha: float = 0.05,
    ) -> pd.DataFrame:
        """The effect of one setting of some columns against another, such as a hazard ratio.

        Parameters
        ----------
        setting, reference : dict
            A value, or a list of them, for the same columns.
        at : dict, optional
            Values of the columns that the effect depends on; all combinations are given.
        alpha : float

        Returns
        -------
        DataFrame
            ``estimate``, ``lower`` and ``upper`` on the scale of the model's ratio, if it has one;
            ``coef`` and ``se`` on that of the linear predictor; and the Wald ``pvalue``.
        """
        index, coef, se = contrasts.contrast(self, setting, reference, at or {})
        wald = wald_columns(coef, se, alpha)
        with np.errstate(over="ignore"):
            shown = {
                k: np.exp(wald[k]) if self.effect else wald[k]
                for k in ("estimate", "lower", "upper")
            }
        return pd.DataFrame(shown | {"pvalue": wald["pvalue"], "coef": coef, "se": se}, index)

    def t_test_pairwise(self, *args: Any, **options: Any) -> None:
        """statsmodels' version assumes a patsy formula."""
        raise NotAvailableError("t_test_pairwise is not offered; use contrast().")
