"""The CoxNet model class."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from pysurvstat.core import checks, limits
from pysurvstat.core.errors import OptionError, suggest
from pysurvstat.core.types import Floats
from pysurvstat.formula.design import Design, Needs
from pysurvstat.models.base import Model, alike
from pysurvstat.models.cox.problem import CoxProblem
from pysurvstat.models.coxnet.choice import Setup
from pysurvstat.models.coxnet.results import CoxNetResults
from pysurvstat.models.options import Controls, PredictiveOptions


@dataclass(frozen=True, kw_only=True, eq=False)
class CoxNetOptions(PredictiveOptions):
    penalty: Any = None
    l1_ratio: float = 1.0
    unpenalized: str | Sequence[str] = ()
    n_penalties: int = 100
    min_ratio: float | None = None
    ties: str = "efron"
    weights: Any = None
    strata: Any = None
    cluster: Any = None
    offset: Any = None
    seed: int = 0

    def check(self) -> None:
        super().check()
        checks.number("l1_ratio", self.l1_ratio, 0, 1)
        checks.choice("ties", self.ties, ("efron", "breslow"))
        checks.count("n_penalties", self.n_penalties)
        checks.count("seed", self.seed, 0)
        if self.min_ratio is not None:
            checks.number("min_ratio", self.min_ratio, 0, 1, strict=True)
        if self.penalty is not None:
            for penalty in np.ravel(self.penalty).tolist() or [self.penalty]:
                checks.number("penalty", penalty)


class CoxNet(Model[CoxNetOptions, CoxNetResults]):
    """The lasso and elastic-net path of a Cox model, on the scale of R's glmnet.

    The fit minimises minus the log partial likelihood over the total weight, plus ``penalty *
    (l1_ratio * |b| + (1 - l1_ratio) / 2 * b ** 2)`` for each standardised coefficient b.

    Parameters
    ----------
    y : Surv
        Right-censored or (start, stop] outcomes.
    X : DataFrame or array_like
    penalty : float or array_like, optional
        glmnet's ``lambda``. By default, `n_penalties` values from the largest that matters down
        to `min_ratio` times that (0.0001, or 0.01 with more columns than rows). With several,
        results use the one that five-fold cross-validation prefers, unless told another.
    l1_ratio : float
        glmnet's ``alpha``: 1 is the lasso and 0 is ridge.
    unpenalized : str or list of str
        Terms, coefficients or blocks that always stay in, such as clinical variables.
    n_penalties : int
    min_ratio : float, optional
    ties : {"efron", "breslow"}
    seed : int
        For the folds that choose the penalty. They keep the rows of a `cluster` together.
    weights, strata, cluster, offset, subset, blocks, steps, context : optional
        As in `CoxPH`.

    References
    ----------
    Simon, Friedman, Hastie and Tibshirani (2011), Journal of Statistical Software 39(5).

    Examples
    --------
    >>> import pysurvstat as ps
    >>> data = ps.datasets.load("gse7390").drop(columns="grade")
    >>> model = ps.CoxNet.from_formula("Surv(time, event) ~ .", data, unpenalized="er", penalty=1)
    >>> model.fit().selected()
    ['er[T.positive]']
    """

    Options = CoxNetOptions
    needs = Needs(responses=("right", "counting"))

    def _factors(self, design: Design) -> Floats:
        """1 for a penalised column and 0 for others, rescaled as in glmnet to average 1."""
        factors = np.ones(len(design.names))
        for name in checks.texts(self.options.unpenalized):
            terms, blocks = design.recipe.coding.slices, self.options.blocks or {}
            if name in terms or name in design.names:
                factors[terms[name] if name in terms else design.names.index(name)] = 0
            elif name in blocks:
                for member in terms.keys() & blocks[name]:
                    factors[terms[member]] = 0
            else:
                hint = suggest(name, [*terms, *blocks])
                raise OptionError(f"unpenalized names {name!r}, which is no term or block.{hint}")
        return factors / factors.mean() if factors.any() else factors

    def setup(self, design: Design, controls: Controls) -> Setup:
        if controls.start_params is not None:
            raise OptionError("CoxNet takes no start_params: its path starts from zero.")
        if self.options.l1_ratio == 0:
            remedy = "Use an l1_ratio above 0, which keeps most at zero."
            limits.enforce(len(design.names), limits.SQUARE_COLUMNS, "ridge coefficients", remedy)
        options, stopping = self.options, controls.stopping(500, 1e-7)
        return Setup(self._factors(design), options.l1_ratio, options.ties, **stopping)

    @classmethod
    def fit_many(
        cls, models: Sequence[Self], design: Design, controls: Controls
    ) -> list[CoxNetResults]:
        """Models that differ only in one `penalty` each are points of one path."""
        first, own = models[0], [model.options.penalty for model in models]
        if len(models) < 2 or not alike(models, but="penalty") or not all(map(np.isscalar, own)):
            return super().fit_many(models, design, controls)
        whole = first.update(penalty=own).fit_design(design, controls)
        points = {point.penalty: point for point in whole.points}
        return [
            CoxNetResults(m, design, whole.setup, whole.solver, [points[k]])
            for m, k in zip(models, own)
        ]

    def fit_design(self, design: Design, controls: Controls) -> CoxNetResults:
        options, setup = self.options, self.setup(design, controls)
        path = setup.path(CoxProblem.of(design, options.ties))
        if options.penalty is None:
            penalties = path.penalties(options.n_penalties, options.min_ratio)
        else:
            penalties = np.unique(np.array(options.penalty, dtype=float))[::-1]
        points = list(path.walk(penalties, stop_early=options.penalty is None))
        return CoxNetResults(self, design, setup, path, points)
