"""The random survival forest's model class."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from pysurvstat.core import checks, limits
from pysurvstat.core.errors import OptionError
from pysurvstat.formula.design import Design, Needs
from pysurvstat.models.base import Model
from pysurvstat.models.forest.growing import Grower
from pysurvstat.models.forest.results import ForestResults
from pysurvstat.models.options import Controls, PredictiveOptions


@dataclass(frozen=True, kw_only=True, eq=False)
class ForestOptions(PredictiveOptions):
    n_trees: int = 500
    mtry: int | None = None
    node_size: int = 15
    n_cuts: int = 10
    sample_fraction: float = 0.632
    seed: int = 0

    def check(self) -> None:
        super().check()
        for name in ("n_trees", "node_size", "n_cuts"):
            checks.count(name, getattr(self, name))
        if self.mtry is not None:
            checks.count("mtry", self.mtry)
        checks.count("seed", self.seed, 0)
        checks.number("sample_fraction", self.sample_fraction, 0.001, 1)


class RandomSurvivalForest(Model[ForestOptions, ForestResults]):
    """A random survival forest with log-rank splits, and randomForestSRC's defaults.

    A subject's curve is the mean over trees of the Kaplan-Meier curves of its leaves. Factors
    are split by level, and missing covariate values are sent to whichever side splits better.

    Parameters
    ----------
    y : Surv
        Right-censored outcomes.
    X : DataFrame or array_like
    n_trees : int
    mtry : int, optional
        How many columns each split tries; the square root of their number, rounded up.
    node_size : int
        A node is split if it has twice this many rows. Smaller leaves do occur.
    n_cuts : int
        How many random cuts of each column are tried.
    sample_fraction : float
        The share of rows that each tree draws, without replacement.
    seed : int
        The same seed gives the same forest on any number of threads.
    subset, blocks, steps, context : optional
        As in `CoxPH`.

    References
    ----------
    Ishwaran, Kogalur, Blackstone and Lauer (2008), Annals of Applied Statistics 2:841.

    Examples
    --------
    >>> import pysurvstat as ps
    >>> veteran = ps.datasets.load("veteran")
    >>> res = ps.RandomSurvivalForest.from_formula("Surv(time, status) ~ .", veteran).fit()
    >>> res.importance().index[0]
    'karno'
    """

    Options = ForestOptions
    needs = Needs(responses=("right",), raw=True)

    def fit_design(self, design: Design, controls: Controls) -> ForestResults:
        return self.fit_many([self], design, controls)[0]

    @classmethod
    def fit_many(
        cls, models: Sequence[Self], design: Design, controls: Controls
    ) -> list[ForestResults]:
        """Forests that differ only in `n_trees` are prefixes of the largest."""
        (n, p), n_jobs = design.X.shape, controls.n_jobs or -1
        grower, grown = Grower(design.y, design.X, _unordered_levels(design)), {}
        keys = [(tuple(model._settings(n, p).items()), model.options.seed) for model in models]
        for key in dict.fromkeys(keys):
            settings = dict(key[0])
            size = max(m.options.n_trees for m, own in zip(models, keys) if own == key)
            remedy = "Use fewer trees, or a smaller sample_fraction."
            limits.enforce(
                size * settings["sample"], limits.FOREST_ROWS, "rows in all trees", remedy
            )
            seeds = np.random.default_rng(key[1]).integers(2**52, size=size)
            grown[key] = grower.grow(seeds, **settings, n_jobs=n_jobs, progress=controls.progress)
        forests = [grown[key].prefix(model.options.n_trees) for model, key in zip(models, keys)]
        return [
            ForestResults(model, design, forest, dict(key[0]), n_jobs)
            for model, forest, key in zip(models, forests, keys)
        ]

    def _settings(self, n: int, p: int) -> dict[str, int]:
        options = self.options
        if (options.mtry or 0) > p:
            raise OptionError(f"mtry={options.mtry} is more than the {p} columns.")
        return {
            "sample": max(round(n * options.sample_fraction), 1),
            "mtry": int(options.mtry or np.ceil(np.sqrt(p))),
            "node_size": min(int(options.node_size), n),
            "n_cuts": min(int(options.n_cuts), 65_535),
        }


def _unordered_levels(design: Design) -> np.ndarray:
    """Each column's number of levels; 0 if its values have an order, as two levels always do."""
    coding, n_levels = design.recipe.coding, np.zeros(len(design.names), dtype=np.intp)
    for ((v, _),), span in zip(coding.parts, coding.spans):
        variable = coding.variables[v]
        if variable.raw and not variable.ordered and len(variable.labels) > 2:
            n_levels[span] = len(variable.labels)
    return n_levels
