"""Steps that keep some columns, and drop the others along with the terms that use them."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from pysurvstat.core import checks
from pysurvstat.core.steps import FittedStep, Training
from pysurvstat.core.table import Table
from pysurvstat.core.types import Bools
from pysurvstat.formula.design import Design
from pysurvstat.formula.source import Source
from pysurvstat.models.cox.problem import CoxProblem
from pysurvstat.models.cox.screening import Screen
from pysurvstat.models.coxnet import CoxNet
from pysurvstat.models.coxnet.choice import cross_validated_loglik
from pysurvstat.models.options import Controls


@dataclass(frozen=True)
class _Selected(FittedStep):
    kept: list[str]
    removed: frozenset[str] = frozenset()
    by_outcome: bool = True
    unusable: Bools | None = field(default=None, repr=False)

    @property
    def supervised(self) -> Sequence[str]:
        return self.kept if self.by_outcome else ()

    def choices(self) -> dict[str, Any]:
        return {"selected": self.kept} if self.by_outcome else {}

    def apply(self, table: Table) -> Table:
        return table.assign({}, drop=self.removed)


def _keep(candidates: list[str], kept: set[str], unusable: Bools | None = None) -> _Selected:
    ordered = [name for name in candidates if name in kept]
    return _Selected(ordered, frozenset(candidates).difference(kept), unusable=unusable)


@dataclass(frozen=True)
class KeepOnly:
    """A step that drops every covariate outside these blocks and columns."""

    columns: tuple[str, ...]

    def learn(self, training: Training) -> _Selected:
        kept = training.resolve(self.columns)
        return _Selected(kept, frozenset(training.covariates).difference(kept), by_outcome=False)


def _candidates(training: Training, columns: Any) -> list[str]:
    return list(training.covariates) if columns is None else training.resolve(columns)


def _column_of(design: Design) -> list[str]:
    """The table's column behind each column of a design that has no interactions."""
    spans = design.recipe.coding.slices.items()
    return [name for name, span in spans for _ in range(span.stop - span.start)]


@dataclass(frozen=True)
class SelectCoxNet:
    """A step that keeps the columns to which `CoxNet` gives a coefficient.

    A factor stays if any of its levels does. If none would stay, the first to enter the path do.
    Rows with a missing value among the candidates are dropped, so put `Impute` first to keep them.

    Parameters
    ----------
    columns : str or list of str, optional
        The candidate blocks or columns; by default all of the formula's covariates.
    adjust : str or list of str
        Blocks or columns that are in the selection model unpenalised, and always stay.
    penalty : float, optional
        By default five-fold cross-validation, inside the training rows, chooses it.
    l1_ratio : float
    seed : int

    Examples
    --------
    >>> import pysurvstat as ps
    >>> veteran, step = ps.datasets.load("veteran"), ps.SelectCoxNet(penalty=0.3)
    >>> res = ps.CoxPH.from_formula("Surv(time, status) ~ .", veteran, steps=[step]).fit()
    >>> list(res.params.index)
    ['karno']
    """

    columns: str | Sequence[str] | None = None
    adjust: str | Sequence[str] = ()
    penalty: float | None = None
    l1_ratio: float = 1.0
    seed: int = 0

    def __post_init__(self) -> None:
        checks.number("l1_ratio", self.l1_ratio, 0.001, 1)
        checks.count("seed", self.seed, 0)
        if self.penalty is not None:
            checks.number("penalty", self.penalty)

    def reads(self, training: Training) -> list[str]:
        return [
            n
            for own in (self.columns, self.adjust)
            for n in training.resolve(own or (), strict=False)
        ]

    def learn(self, training: Training) -> _Selected:
        forced = training.resolve(self.adjust)
        candidates = [name for name in _candidates(training, self.columns) if name not in forced]
        if not candidates:
            return _keep([], set())
        source = Source.for_step(training, candidates + forced, weighted=True)
        model = CoxNet.spec(l1_ratio=self.l1_ratio, unpenalized=forced).bind(source)
        design, controls = model.design(), Controls(tol=1e-5)
        setup, problem = model.setup(design, controls), CoxProblem.of(design, model.options.ties)
        path = setup.path(problem)
        penalties, penalty = path.penalties(50, 0.01), self.penalty
        if penalty is None:
            scores = cross_validated_loglik(setup, design, problem, penalties, self.seed)
            penalty = penalties[scores.argmax()]
        columns, kept = np.array(_column_of(design)), set[str]()
        for own in np.union1d(penalties, penalty)[::-1]:
            kept = set(columns[path.solve(own).params != 0].tolist()).difference(forced)
            if kept and own <= penalty:
                break
        unusable = np.ones(len(training.y), dtype=bool)
        unusable[design.positions] = False
        return _keep(candidates, kept, unusable)


@dataclass(frozen=True)
class SelectUnivariate:
    """A step that keeps the columns that pass `univariate_cox`, and at least the best one.

    Parameters
    ----------
    columns : str or list of str, optional
        The candidate blocks or columns; by default all of the formula's covariates.
    k : int, optional
        Keep at most this many.
    pvalue, fdr : float, optional
        Keep those at or below this p-value, or adjusted p-value. With no rule at all,
        `pvalue` is 0.1.
    """

    columns: str | Sequence[str] | None = None
    k: int | None = None
    pvalue: float | None = None
    fdr: float | None = None

    def __post_init__(self) -> None:
        if self.k is not None:
            checks.count("k", self.k)
        for name in ("pvalue", "fdr"):
            if getattr(self, name) is not None:
                checks.number(name, getattr(self, name), 0, 1)

    def reads(self, training: Training) -> list[str]:
        return training.resolve(self.columns or (), strict=False)

    def learn(self, training: Training) -> _Selected:
        if not (candidates := _candidates(training, self.columns)):
            return _keep([], set())
        model = Screen.spec().bind(Source.for_step(training, candidates, weighted=False))
        design = model.design()
        table = model.fit_design(design, Controls()).sort_values("pvalue", kind="stable")
        rules = {"pvalue": self.pvalue, "fdr": self.fdr}
        if self.k is None and self.pvalue is None and self.fdr is None:
            rules["pvalue"] = 0.1
        passed = [
            int((table[name] <= most).sum()) for name, most in rules.items() if most is not None
        ]
        count = max(min([*passed, self.k or len(table)]), 1)
        return _keep(candidates, set(table.index[:count]), np.isnan(design.X).any(axis=1))
