"""The Cox model classes."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import ClassVar, Self

from pysurvstat.core import checks, limits
from pysurvstat.core.errors import OptionError
from pysurvstat.core.sandwich import wants_robust
from pysurvstat.formula.design import Design, Needs
from pysurvstat.models.base import Model, alike
from pysurvstat.models.cox.firth import Firth
from pysurvstat.models.cox.firth_results import FirthResults
from pysurvstat.models.cox.problem import CoxProblem
from pysurvstat.models.cox.results import CoxResults
from pysurvstat.models.estimates import Estimates, solve_path
from pysurvstat.models.options import Controls, RegressionOptions


@dataclass(frozen=True, kw_only=True, eq=False)
class CoxOptions(RegressionOptions):
    ties: str = "efron"
    firth: bool = False

    def check(self) -> None:
        super().check()
        checks.choice("ties", self.ties, ("efron", "breslow", "exact"))
        checks.flag("firth", self.firth)
        if self.firth and (self.l2 or self.robust or self.ties == "exact"):
            raise OptionError("firth=True goes with neither l2, a robust variance nor exact ties.")


class CoxPH(Model[CoxOptions, CoxResults]):
    """Cox's proportional-hazards regression, equal to R's ``coxph``.

    Predicted curves are ``exp(-cumulative hazard)``, as in R's ``survfit``. `CoxKP` makes the
    same fit and gives Kalbfleisch-Prentice curves.

    Parameters
    ----------
    y : Surv
        Right-censored or (start, stop] outcomes.
    X : DataFrame or array_like, optional
        Covariates. Text, boolean and categorical columns are coded as in a formula.
    ties : {"efron", "breslow", "exact"}
        "exact" is the discrete logistic likelihood; it takes no weights or robust variance.
    weights, strata, cluster, offset, subset : str or array_like, optional
        A column name, an expression such as ``"age > 50"``, or an array. `strata` may be a list
        of names.
    robust : bool, optional
        The sandwich variance. As in R, the default is to use it with clusters, and with weights
        that are not whole numbers unless there is a penalty.
    l2 : float
        The ridge penalty on standardised coefficients: R's ``ridge(..., theta=l2)``.
    firth : bool
        Firth's penalty, which keeps estimates finite with few events, and profile-likelihood
        limits and p-values.
    blocks : dict, optional
        Names for groups of columns, which formulas and steps can use.
    steps : list, optional
        Changes of the table that are learned before the formula applies.
    context : dict, optional
        Further functions and constants that the formula may name.

    References
    ----------
    Cox (1972), JRSS B 34:187. Efron (1977), JASA 72:557.

    Examples
    --------
    >>> import pysurvstat as ps
    >>> lung = ps.datasets.load("lung")
    >>> res = ps.CoxPH.from_formula("Surv(time, status) ~ age + sex", lung).fit()
    >>> res.params.round(4).to_dict()
    {'age': 0.017, 'sex': -0.5132}
    """

    Options = CoxOptions
    needs = Needs(responses=("right", "counting"))
    product_limit: ClassVar[bool] = False

    def fit_design(self, design: Design, controls: Controls) -> CoxResults:
        return self.fit_many([self], design, controls)[0]

    @classmethod
    def fit_many(
        cls, models: Sequence[Self], design: Design, controls: Controls
    ) -> list[CoxResults]:
        if not alike(models, but="l2"):
            return super().fit_many(models, design, controls)
        options, penalties = models[0].options, [model.options.l2 for model in models]
        robust = [
            wants_robust(options.robust, design.cluster, None if l2 else design.weights)
            for l2 in penalties
        ]
        if options.ties == "exact" and (any(robust) or design.weights is not None):
            raise OptionError('ties="exact" takes no weights, clusters or robust variance.')
        problem = CoxProblem.of(design, options.ties)
        if options.firth:
            if design.cluster is not None:
                raise OptionError("Profile-likelihood inference with firth=True ignores clusters.")
            limits.enforce(
                len(design.names), limits.PROFILED_COLUMNS, "profiles", "Use l2= instead."
            )
            firth = Firth(problem)
            solution = firth.solve(**controls.stopping())
            estimates = Estimates(design.names, problem, solution, 0.0, False, None)
            return [FirthResults(model, design, estimates, firth) for model in models]
        solutions = solve_path(problem, penalties, design.names, controls, 100)
        return [
            CoxResults(
                model, design, Estimates(design.names, problem, *fit, design.cluster), problem
            )
            for model, fit in zip(models, zip(solutions, penalties, robust))
        ]


class CoxKP(CoxPH):
    """Cox regression with Kalbfleisch-Prentice curves: R's ``survfit(fit, stype=1)``.

    The fit and the options are those of `CoxPH`. With no covariates the curve is Kaplan-Meier's.

    References
    ----------
    Kalbfleisch and Prentice (1973), Biometrika 60:267.

    Examples
    --------
    >>> import pysurvstat as ps
    >>> lung = ps.datasets.load("lung")
    >>> res = ps.CoxKP.from_formula("Surv(time, status) ~ age + sex", lung).fit()
    >>> res.predict_survival({"age": [60, 60], "sex": [1, 2]}).median().tolist()
    [286.0, 428.0]
    """

    product_limit = True
