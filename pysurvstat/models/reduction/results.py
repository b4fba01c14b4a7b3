"""The results of sliced inverse regression."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from pysurvstat.core import checks
from pysurvstat.core.curves import Evaluator
from pysurvstat.core.errors import OptionError, listing
from pysurvstat.core.folds import make_folds
from pysurvstat.core.formatting import format_count, format_number, format_pvalue
from pysurvstat.core.inference import chi2_pvalue
from pysurvstat.core.linear import linear_predictor
from pysurvstat.core.report import Report, Section
from pysurvstat.core.steps import FittedStep
from pysurvstat.core.table import Table
from pysurvstat.core.types import Bools, Floats, Ints
from pysurvstat.formula.design import Design
from pysurvstat.formula.recipe import NewRows
from pysurvstat.models.cox import CoxKP
from pysurvstat.models.options import Controls
from pysurvstat.models.reduction.permutation import PermutationTest, permutation_test
from pysurvstat.models.results import PredictiveResults


@dataclass(frozen=True)
class Reduction:
    """A score is ``(X - center) @ loadings``; `directions` are its unit-length form."""

    eigenvalues: Floats
    directions: Floats
    loadings: Floats
    center: Floats
    explained: float
    free: Bools


class SIRResults(PredictiveResults, FittedStep):
    """Fitted directions, leading one first. A higher score means a higher risk.

    Attributes
    ----------
    eigenvalues : Series
    directions : DataFrame
        Unit-length columns, on the principal components if there are any, and otherwise on the
        (scaled) columns.
    loadings : DataFrame
        The same directions as weights of the original columns.
    dimension_tests : DataFrame
        For each d, the test that d directions are enough: ``statistic``, ``df``, ``pvalue``.
    slices : Series
        Each training row's slice.
    """

    def __init__(
        self,
        model: Any,
        design: Design,
        reduction: Reduction,
        slices: Ints,
        contrasts: int,
        whitened: Floats,
    ) -> None:
        super().__init__(model, design)
        self.reduction, self._slices, self._contrasts = reduction, slices, contrasts
        name = model.options.name or model.score_name
        self._names = [name] + [f"{name}{k + 1}" for k in range(1, reduction.loadings.shape[1])]
        self._whitened, self._sizes = whitened, np.bincount(slices)

    @property
    def supervised(self) -> list[str]:
        return self._names[: self.model.options.n_directions]

    @property
    def _inputs(self) -> list[str]:
        count = self.model.options.pca
        return [f"PC{k + 1}" for k in range(count)] if count else self.design.names

    @property
    def eigenvalues(self) -> pd.Series:
        values = self.reduction.eigenvalues
        return pd.Series(values, pd.RangeIndex(1, len(values) + 1, name="direction"), copy=True)

    @property
    def directions(self) -> pd.DataFrame:
        return pd.DataFrame(self.reduction.directions, self._inputs, self._names, copy=True)

    @property
    def loadings(self) -> pd.DataFrame:
        return pd.DataFrame(self.reduction.loadings, self.design.names, self._names, copy=True)

    @property
    def slices(self) -> pd.Series:
        return pd.Series(self._slices, self.design.index, name="slice", copy=True)

    @property
    def dimension_tests(self) -> pd.DataFrame:
        values, d = self.reduction.eigenvalues, np.arange(len(self._names))
        statistic = self.nobs * np.cumsum(values[::-1])[::-1][d]
        df = (len(values) - d) * (self._contrasts - d)
        columns = {"statistic": statistic, "df": df, "pvalue": chi2_pvalue(statistic, df)}
        return pd.DataFrame(columns, pd.Index(d, name="d"))

    def transform(self, X: Any = None) -> pd.DataFrame:
        """The scores of new rows, or of the training rows. The groups are not needed.

        Columns are centred at their training means. A row with a missing value gives NaN.
        """
        rows, names = self.design.rows(X, use_strata=False), self.supervised
        return pd.DataFrame(rows.spread(self._scores(rows.X, len(names))), rows.index, names)

    def _scores(self, X: Floats, count: int) -> Floats:
        center, loadings = self.reduction.center, self.reduction.loadings.T[:count]
        return np.array([linear_predictor(X, own, center) for own in loadings]).T

    def permutation_test(self, n: int = 999, seed: int = 0) -> PermutationTest:
        """Test that the columns are unrelated to the outcome, given the groups.

        The rows of X are permuted within groups `n` times, and each time the leading direction
        is fitted again. The statistic is its eigenvalue. Unlike the Cox p-value of the score,
        this test has the size that it claims.
        """
        checks.count("n", n)
        checks.count("seed", seed, 0)
        group = self.design.rows().strata
        return permutation_test(self._whitened, group, self._slices, n, seed)

    @cached_property
    def _default_test(self) -> PermutationTest:
        """Fewer permutations keep a summary quick on a large table."""
        return self.permutation_test(999 if self._whitened.size <= 200_000 else 99)

    def remarks(self) -> list[str]:
        return [f"Permutation test of {self._names[0]}: {self._default_test}."]

    def cross_fitted(self, folds: int = 5, seed: int = 0) -> pd.Series:
        """Each training row's leading score from a direction fitted without its fold.

        Each fold's scores are in standard deviations of its training rows' scores. Use them for
        effect sizes and plots. Their Cox p-value is still too small; see `permutation_test`.
        """
        checks.count("folds", folds, 2)
        design, out = self.design, np.empty(self.nobs)
        fold = make_folds(design.y, folds, np.random.default_rng(seed), design.units)
        for k in range(folds):
            fitted = self.model.fit_design(design.take(np.flatnonzero(fold != k)), Controls())
            scores = fitted._scores(design.X, 1)[:, 0]
            out[fold == k] = scores[fold == k] / scores[fold != k].std(ddof=1)
        return pd.Series(out, design.index, name=self._names[0])

    @cached_property
    def _cox(self) -> Any:
        design = self.design
        scores = self._scores(design.X, self.model.options.n_directions or 1)
        return CoxKP(design.y, scores, strata=design.strata_codes).fit()

    def evaluator(self, rows: NewRows) -> Evaluator:
        """The curves of a Cox-KP model of the leading score, with a baseline for each group."""
        return self._cox.evaluator(
            replace(rows, X=self._scores(rows.X, len(self._cox.design.names)))
        )

    def apply(self, table: Table) -> Table:
        """As a step: the table with the scores in place of the columns that they reduce."""
        used = {name for node in self.design.recipe.nodes.values() for name in node.names()}
        if taken := [name for name in self.supervised if name in table and name not in used]:
            raise OptionError(f"The data already have a column {taken[0]!r}. Choose another name=.")
        scores = self.transform(table)
        return table.assign({name: scores[name].to_numpy() for name in scores}, drop=used)

    def report(self, alpha: float = 0.05) -> Report:
        options, reduction, sizes = self.model.options, self.reduction, self._sizes
        facts = self.facts()
        facts["Columns"] = f"{len(self.design.names):,}" + ", standardised" * options.scale
        if options.pca:
            facts["Components"] = f"{options.pca}, with {reduction.explained:.1%} of the variance"
        facts["Slices"] = f"{len(sizes)}, of {sizes.min():,} to {sizes.max():,} rows"
        tests = self.dimension_tests.set_axis(self._names)
        tests["eigenvalue"] = reduction.eigenvalues[: len(tests)]
        columns = {
            "eigenvalue": ("eigenvalue", format_number),
            "statistic": ("chi-square", "{:.2f}".format),
            "df": ("df", format_count),
            "pvalue": ("p", format_pvalue),
        }
        notes = ["Each row tests whether the directions above it are enough."]
        if aliased := [name for name, free in zip(self._inputs, reduction.free) if not free]:
            notes.append(f"Left out, being constant or aliased: {listing(aliased, 20)}.")
        title = "Sliced" if self.design.strata is None else "Partial sliced"
        closing = {"Permutation test": str(self._default_test)}
        return Report(
            f"{title} inverse regression", facts, [Section(tests, columns)], closing, notes
        )
