"""The arrays that a model is fitted on, and what a family needs them to be."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from pysurvstat.core.columns import Factor
from pysurvstat.core.errors import DataError
from pysurvstat.core.surv import Surv
from pysurvstat.core.table import take_rows
from pysurvstat.core.types import Floats, Ints
from pysurvstat.formula.recipe import NewRows, Recipe


class Needs(NamedTuple):
    """What a model family asks of its data."""

    responses: tuple[str, ...]
    name: str = ""
    roles: frozenset[str] = frozenset()
    intercept: str = "implicit"
    groups: str = ""
    """If the right-hand side names groups and no covariates: "strata", or "apart" from those."""
    raw: bool = False
    """Whether each variable is one column as it is: a factor's codes, and NaN where missing."""
    zero_weights: bool = False
    negative_times: bool = False
    events: bool = True


@dataclass
class Design:
    """The rows that a fit uses. `positions` places them among the model's raw rows."""

    y: Surv
    _matrix: Floats | Callable[[], Floats]
    weights: Floats | None
    offset: Floats | None
    strata: Factor | None
    cluster: Ints | None
    others: dict[str, Any]
    index: pd.Index
    labelled: bool
    positions: Ints
    dropped: dict[str, int]
    """How many rows were left out, by reason."""
    recipe: Recipe
    role_names: dict[str, list[str]]
    """The expressions behind the strata and other roles."""
    shared: bool = False
    """Whether several fits will read this design."""

    @property
    def X(self) -> Floats:
        """The model matrix, stored column by column."""
        if callable(self._matrix):
            self._matrix = self._matrix()
        return self._matrix

    def lend(self) -> Floats:
        """The matrix, for a fit that will overwrite it and then call `rebuild_with`."""
        return self.X.copy(order="F") if self.shared else self.X

    def rebuild_with(self, restore: Callable[[], Floats]) -> None:
        """Say how to get a lent matrix back, should it be needed. This halves a fit's memory."""
        if not self.shared:
            self._matrix = restore

    @property
    def names(self) -> list[str]:
        return self.recipe.coding.names

    @property
    def strata_codes(self) -> Ints | None:
        return None if self.strata is None else self.strata.codes

    @property
    def units(self) -> Ints | None:
        """The subjects or clusters whose rows a fold must keep together."""
        groups = self.others.get("groups")
        return self.cluster if groups is None else groups.without_unused().codes

    def take(self, rows: Ints) -> "Design":
        """Some of the rows, with the coding as it is."""
        weights, offset = (None if v is None else v[rows] for v in (self.weights, self.offset))
        strata = None if self.strata is None else self.strata[rows].without_unused()
        levels = () if strata is None else strata.levels
        return Design(
            self.y[rows], take_rows(self.X, rows), weights, offset, strata,
            None if self.cluster is None else np.unique(self.cluster[rows], return_inverse=True)[1],
            {role: value[rows] for role, value in self.others.items()},
            self.index[rows], self.labelled, self.positions[rows], self.dropped,
            replace(self.recipe, strata_levels=levels, spare_stratum=largest_stratum(strata)),
            self.role_names, shared=True,
        )  # fmt: skip

    def split(self, train: Ints, test: Ints) -> tuple["Design", NewRows]:
        """A training design and held-out rows, given their positions among the raw rows."""
        design, held = (self.take(np.searchsorted(self.positions, own)) for own in (train, test))
        if not design.y.event.any():
            raise DataError("The training rows have no events.")
        rows = held.rows()
        if held.strata is not None:
            rows = replace(rows, strata=design.recipe.stratum_codes(held.strata, held.index))
        return design, rows

    def strata_of(self, rows: Ints) -> Ints | None:
        """The strata of some rows, numbered without gaps."""
        return None if self.strata is None else self.strata[rows].without_unused().codes

    def rows(self, new: Any = None, **options: Any) -> NewRows:
        """New rows coded as in training, or the training rows themselves."""
        if new is not None:
            return self.recipe.apply(new, **options)
        n = len(self.X)
        offset = np.zeros(n) if self.offset is None else self.offset
        strata = np.zeros(n, dtype=np.intp) if self.strata is None else self.strata.codes
        return NewRows(self.X, offset, strata, self.index, np.zeros(n, dtype=bool), self.labelled)


def largest_stratum(strata: Factor | None) -> int | None:
    return None if strata is None else int(strata.counts().argmax())
