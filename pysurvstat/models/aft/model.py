"""The AFT model class."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from pysurvstat.core import checks
from pysurvstat.core.errors import DataError, OptionError
from pysurvstat.core.sandwich import wants_robust
from pysurvstat.core.surv import Surv
from pysurvstat.formula.design import Design, Needs
from pysurvstat.models.aft.distributions import DISTRIBUTIONS
from pysurvstat.models.aft.problem import AFTProblem
from pysurvstat.models.aft.results import AFTResults
from pysurvstat.models.base import Model, alike
from pysurvstat.models.estimates import Estimates, solve_path
from pysurvstat.models.options import Controls, RegressionOptions


@dataclass(frozen=True, kw_only=True, eq=False)
class AFTOptions(RegressionOptions):
    dist: str = "weibull"
    zero_times: str = "refuse"

    def check(self) -> None:
        super().check()
        checks.choice("dist", self.dist, DISTRIBUTIONS)
        checks.choice("zero_times", self.zero_times, ("refuse", "half_min"))


class AFT(Model[AFTOptions, AFTResults]):
    """Accelerated failure time regression, equal to R's ``survreg``.

    The log of time (time itself, for "gaussian" and "logistic") is a linear predictor plus a
    scale times a standard error. A positive coefficient means longer survival.

    Parameters
    ----------
    y : Surv
        Right-, left- or interval-censored outcomes, or (start, stop] rows for delayed entry.
    X : DataFrame or array_like, optional
        An intercept is added.
    dist : {"weibull", "exponential", "lognormal", "loglogistic", "gaussian", "logistic"}
    zero_times : {"refuse", "half_min"}
        A time of zero has no log. "half_min" puts half the smallest positive time in its place.
    strata : str or array_like, optional
        Each stratum gets its own scale.
    robust : bool, optional
        The sandwich variance. As in R, the default is to use it only with clusters.
    weights, cluster, offset, subset, l2, blocks, steps, context : optional
        As in `CoxPH`. The intercept and the scales are not penalised.

    References
    ----------
    Kalbfleisch and Prentice (2002), The Statistical Analysis of Failure Time Data, chapter 3.

    Examples
    --------
    >>> import pysurvstat as ps
    >>> lung = ps.datasets.load("lung")
    >>> ps.AFT.from_formula("Surv(time, status) ~ sex", lung).fit().params.round(3).to_dict()
    {'Intercept': 5.489, 'sex': 0.396, 'Log(scale)': -0.281}
    """

    Options = AFTOptions
    needs = Needs(responses=("right", "left", "interval", "counting"), intercept="column")

    def parameter_names(self, design: Design) -> list[str]:
        groups = [""] if design.strata is None else [f"[{s}]" for s in design.strata.labels]
        scales = [f"Log(scale){group}" for group in groups]
        return design.names + scales * DISTRIBUTIONS[self.options.dist].has_scale

    def data_needs(self) -> Needs:
        logged = DISTRIBUTIONS[self.options.dist].logged
        return super().data_needs()._replace(negative_times=not logged)

    def _substitute(self, y: Surv) -> float | None:
        """What stands in for times of zero, if there are any and they need it."""
        if y.start is not None:
            remedy = 'Move the origin of time, or use dist="gaussian".'
            checks.refuse_rows(y.start < 0, y.index, "The start time is negative", remedy)
        zero = y.time == 0
        if not zero.any():
            return None
        if self.options.zero_times == "refuse":
            problem = f"A {self.options.dist} model takes the log of {y.time_name}, which is zero"
            remedy = 'Pass zero_times="half_min" to use half the smallest positive time instead.'
            checks.refuse_rows(zero, y.index, problem, remedy)
        ends = np.concatenate(y.bounds())
        if (smallest := ends.min(where=ends > 0, initial=np.inf)) == np.inf:
            raise DataError(f"Every value of {y.time_name} is zero.")
        return float(smallest) / 2

    def fit_design(self, design: Design, controls: Controls) -> AFTResults:
        return self.fit_many([self], design, controls)[0]

    @classmethod
    def fit_many(
        cls, models: Sequence[Self], design: Design, controls: Controls
    ) -> list[AFTResults]:
        if not alike(models, but="l2"):
            return super().fit_many(models, design, controls)
        options, y = models[0].options, design.y
        dist, penalties = DISTRIBUTIONS[options.dist], [model.options.l2 for model in models]
        if design.strata is not None and not dist.has_scale:
            raise OptionError("Strata give each group a scale, and the exponential has none.")
        robust = wants_robust(options.robust, design.cluster, None)
        substitute = models[0]._substitute(y) if dist.logged else None
        lower, upper = (
            dist.forward(ends if substitute is None else np.where(ends == 0, substitute, ends))
            for ends in y.bounds()
        )
        names = models[0].parameter_names(design)
        problem = AFTProblem(
            dist,
            (lower, upper, None if y.start is None else dist.forward(y.start)),
            design.lend(),
            intercept=design.recipe.coding.intercept,
            strata=design.strata_codes,
            weights=design.weights,
            offset=design.offset,
        )
        design.rebuild_with(problem.restore)
        found = []
        for model, solution in zip(models, solve_path(problem, penalties, names, controls, 200)):
            estimates = Estimates(
                names, problem, solution, model.options.l2, robust, design.cluster
            )
            found.append(AFTResults(model, design, estimates, problem, substitute))
        return found
