"""What training learned about the table, replayed on new rows."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from pysurvstat.core import checks
from pysurvstat.core.columns import Factor, constant, cross, is_missing, to_factor, to_numbers
from pysurvstat.core.curves import Evaluator, SurvivalCurves
from pysurvstat.core.errors import DataError, OptionError
from pysurvstat.core.linear import linear_predictor
from pysurvstat.core.steps import FittedStep
from pysurvstat.core.table import Table, as_table, row_blocks
from pysurvstat.core.types import Bools, Floats, Ints
from pysurvstat.formula.coding import Coding, match_levels
from pysurvstat.formula.evaluate import Scope, State
from pysurvstat.formula.source import Context, array_column
from pysurvstat.formula.syntax import Node
from pysurvstat.formula.values import Basis


def any_missing(values: Sequence[Any], n: int) -> Bools:
    missing = np.zeros(n, dtype=bool)
    for rows in row_blocks(n):
        own = missing[rows]
        for value in values:
            if type(value) is Basis:
                own |= checks.rows_with(np.isnan(value.values[rows]))
            else:
                own |= is_missing(value[rows])
    return missing


def sum_offsets(nodes: Sequence[Node], scope: Scope) -> Floats | None:
    parts = [to_numbers(scope.column(node), node.text) for node in nodes]
    return np.sum(parts, axis=0) if parts else None


def cross_strata(nodes: Sequence[Node], scope: Scope) -> Factor | None:
    return cross([to_factor(scope.column(node)) for node in nodes]) if nodes else None


@dataclass(frozen=True)
class NewRows:
    """Rows to predict for. The arrays hold those that are not `missing`."""

    X: Floats
    offset: Floats
    strata: Ints
    index: pd.Index
    missing: Bools
    labelled: bool = True

    def spread(self, values: Floats) -> Floats:
        """New values of the complete rows, with NaN in the places of the others."""
        if len(values) == len(self.missing):
            return values
        out = np.full((len(self.index), *values.shape[1:]), np.nan)
        out[~self.missing] = values
        return out

    def series(self, values: Floats, name: str) -> pd.Series:
        """`spread`, under the rows' labels."""
        return pd.Series(self.spread(values), self.index, name=name, copy=False)

    def linear(self, coefficients: Floats, center: Floats | None = None) -> Floats:
        """The linear predictor of the complete rows, offset included."""
        out = linear_predictor(self.X, coefficients, center)
        out += self.offset
        return out

    def uncentred(self, coefficients: Floats, kind: str) -> pd.Series:
        """The linear predictor ("lp") or its exponential ("risk")."""
        checks.choice("kind", kind, ("lp", "risk"))
        lp = self.linear(coefficients)
        return self.series(lp if kind == "lp" else np.exp(lp), kind)

    def curves(self, evaluator: Evaluator) -> SurvivalCurves:
        """The curves of all the rows, given an evaluator of the complete ones."""
        return SurvivalCurves.from_evaluator(
            evaluator, self.index, self.missing, labelled=self.labelled
        )


@dataclass(frozen=True)
class Recipe:
    """Steps, knots, centres, levels and codings. It holds no training rows."""

    steps: list[FittedStep]
    nodes: Mapping[int, Node]
    coding: Coding
    offsets: list[Node]
    strata: list[Node]
    strata_levels: tuple[Any, ...]
    state: State
    context: Context
    positional: list[str] | None
    """For a model made from arrays, the columns that a bare array stands for."""
    spare_stratum: int | None = None
    """In a fold, the stratum that stands in for one without training rows."""

    def _learned(self) -> list[str]:
        return [key for key, own in self.state.items() if own and "levels" not in own]

    def labels(self) -> State:
        """The factors' levels, except where they depend on something learned."""
        learned = self._learned()
        levels = {key: own for key, own in self.state.items() if "levels" in own}
        return {key: own for key, own in levels.items() if not any(part in key for part in learned)}

    def is_fixed(self) -> bool:
        """Whether a row is coded the same whatever other rows are in the table."""
        own_functions = any(map(callable, (self.context or {}).values()))
        return not (self.steps or self._learned() or own_functions)

    def stratum_codes(self, strata: Factor, index: pd.Index) -> Ints:
        if self.spare_stratum is None:
            return match_levels(strata, self.strata_levels, self.strata_name, index).codes
        codes = strata.with_levels(self.strata_levels).codes
        return np.where(codes < 0, self.spare_stratum, codes)

    def apply(self, new: Any, *, use_strata: bool = True, **arrays: Any) -> NewRows:
        """Code new rows. `arrays` gives strata and offset where training had them as arrays."""
        table = self._table(new, arrays, use_strata)
        for step in self.steps:
            table = step.apply(table)
        table.load(node.value for node in self.nodes.values() if node.kind == "name")
        scope = Scope(table, self.context, self.state)
        values = {v: scope.variable(node) for v, node in self.nodes.items()}
        offset: Any = sum_offsets(self.offsets, scope)
        strata: Any = cross_strata(self.strata if use_strata else [], scope)
        extras = [value for value in (offset, strata) if value is not None]
        missing = any_missing([*(() if self.coding.raw else values.values()), *extras], len(table))
        index = table.index
        if np.count_nonzero(missing):
            rows = np.flatnonzero(~missing)
            index, values = index[rows], {v: value[rows] for v, value in values.items()}
            offset, strata = (None if own is None else own[rows] for own in (offset, strata))
        X = self.coding.matrix(values, index)
        if offset is None:
            offset = np.zeros(len(X))
        else:
            checks.finite("The offset", offset, index)
        codes = np.zeros(len(X), np.intp) if strata is None else self.stratum_codes(strata, index)
        return NewRows(X, offset, codes, table.index, missing, table.labelled)

    @property
    def strata_name(self) -> str:
        return ", ".join(node.text for node in self.strata)

    def _table(self, new: Any, arrays: dict[str, Any], use_strata: bool) -> Table:
        table = as_table(self._shape(new))
        columns, roles = {}, {"strata": self.strata if use_strata else [], "offset": self.offsets}
        for role, nodes in roles.items():
            name, given = array_column(role), arrays.get(role)
            needed = any(node.value == name for node in nodes)
            if given is not None and not needed:
                raise OptionError(f"{role}= is for models that were given {role} as an array.")
            if given is not None:
                columns[name] = given if np.ndim(given) else constant(given, len(table))
            elif needed and name not in table:
                raise DataError(f"The model was given {role} as an array, so pass {role}= too.")
        return table.assign(columns) if columns else table

    def _shape(self, new: Any) -> Any:
        """Read a bare array by position, and one row of a DataFrame as a row."""
        if isinstance(new, pd.Series):
            nodes = [*self.nodes.values(), *self.strata, *self.offsets]
            wanted = {name for node in nodes for name in node.names()}
            if self.steps or wanted.intersection(map(str, new.index)):
                return pd.DataFrame([new.to_dict()], index=[new.name or 0])
        if not isinstance(new, np.ndarray | list) or getattr(new, "dtype", np.dtype(float)).names:
            return new
        if self.positional is None or (len(new) and isinstance(new[0], Mapping)):
            return new
        names = self.positional
        if np.ndim(new) == 1 and len(names) != 1:
            new = new[None] if isinstance(new, np.ndarray) else [new]
        width = np.shape(new)[1] if np.ndim(new) > 1 else 1
        if width != len(names):
            raise DataError(f"The model has {len(names)} columns, the new rows {width}.")
        return Table(new, names)
