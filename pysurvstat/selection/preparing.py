"""Steps that change columns without seeing the outcomes."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from pysurvstat.core.columns import Column, Dates, Factor, is_missing, to_factor
from pysurvstat.core.errors import DataError
from pysurvstat.core.linear import reciprocal
from pysurvstat.core.steps import FittedStep, Training
from pysurvstat.core.table import Table
from pysurvstat.core.types import Floats


def _means(X: Floats, weights: Floats | None) -> Floats:
    """Each column's mean over its finite values; NaN if it has none."""
    known = np.isfinite(X)
    own = np.ones(len(X)) if weights is None else weights
    with np.errstate(invalid="ignore"):
        return own @ np.where(known, X, 0) / (own @ known)


@dataclass(frozen=True)
class _Numeric(FittedStep):
    """A change of numeric columns. Those that new rows lack are not needed, so are skipped."""

    names: list[str]

    def change(self, X: Floats, present: Any) -> Floats:
        raise NotImplementedError

    def apply(self, table: Table) -> Table:
        present = [k for k, name in enumerate(self.names) if name in table]
        names = [self.names[k] for k in present]
        return table.assign_numbers(names, self.change(table.numbers(names), present))


@dataclass(frozen=True)
class Impute:
    """A step that fills missing values with the training mean, or mode for a categorical column.

    A numeric column counts as categorical if the formula uses it so, as in ``factor(stage)``.

    Parameters
    ----------
    columns : str or list of str, optional
        Blocks or columns. By default, all that the formula or a later step reads as covariates.

    Examples
    --------
    >>> import pysurvstat as ps
    >>> lung = ps.datasets.load("lung")
    >>> formula = "Surv(time, status) ~ age + meal.cal"
    >>> ps.CoxPH.from_formula(formula, lung, steps=[ps.Impute()]).fit().nobs
    228
    """

    columns: str | Sequence[str] | None = None

    def learn(self, training: Training) -> "_Imputed":
        table, weights = training.table, training.weights
        names = training.needed if self.columns is None else training.resolve(self.columns)
        numeric, modes, plain = [], {}, table.numeric - training.categorical
        for name in names:
            if name in plain or (
                isinstance(table[name], np.ndarray) and name not in training.categorical
            ):
                numeric.append(name)
            elif not is_missing(table[name]).all():
                modes[name] = _typical(table[name], weights)
        means = _means(table.numbers(numeric), weights)
        if np.isnan(means).any() and not training.lenient:
            raise DataError(f"{numeric[np.isnan(means).argmax()]} is missing in every row.")
        return _Imputed(numeric, np.nan_to_num(means), modes)


def _typical(column: Column, weights: Floats | None) -> Any:
    if isinstance(column, Dates):
        return float(_means(column.days[:, None], weights)[0])
    factor = to_factor(column)
    return factor.levels[int(np.bincount(factor.codes + 1, weights)[1:].argmax())]


@dataclass(frozen=True)
class _Imputed(_Numeric):
    means: Floats
    modes: dict[str, Any]

    def change(self, X: Floats, present: Any) -> Floats:
        return np.where(np.isnan(X), self.means[present], X)

    def apply(self, table: Table) -> Table:
        present = [name for name in self.modes if name in table and is_missing(table[name]).any()]
        filled = {name: _fill(table[name], self.modes[name]) for name in present}
        return super().apply(table.assign(filled) if filled else table)


def _fill(column: Column, value: Any) -> Column:
    if isinstance(column, Dates):
        return replace(column, days=np.nan_to_num(column.days, nan=value))
    if isinstance(column, np.ndarray) and not isinstance(value, str):
        return np.where(np.isnan(column), value, column)
    own = to_factor(column)
    one = Factor(np.zeros(1, np.intp), (value,)).with_levels(own.levels, keep_others=True)
    return replace(own, codes=np.where(own.codes < 0, one.codes[0], own.codes), levels=one.levels)


@dataclass(frozen=True)
class Standardize:
    """A step that gives numeric columns the training mean 0 and standard deviation 1.

    Parameters
    ----------
    columns : str or list of str, optional
        Blocks or columns. By default, the numeric covariates, except those inside a function
        such as ``log(x)`` or ``factor(x)``, whose meaning would change.
    """

    columns: str | Sequence[str] | None = None

    def learn(self, training: Training) -> "_Standardized":
        table = training.table
        if self.columns is None:
            names = [name for name in training.needed if name not in training.transformed]
        else:
            names = training.resolve(self.columns)
        names = [n for n in names if n in table.numeric or isinstance(table[n], np.ndarray)]
        X = table.numbers(names)
        center, known = _means(X, None), np.isfinite(X).sum(axis=0)
        deviation = np.sqrt(_means((X - center) ** 2, None) * known / np.maximum(known - 1, 1))
        deviation[~(deviation > 1e-14 * np.abs(center))] = 1
        return _Standardized(names, np.nan_to_num(center), reciprocal(deviation))


@dataclass(frozen=True)
class _Standardized(_Numeric):
    center: Floats
    factor: Floats

    def change(self, X: Floats, present: Any) -> Floats:
        return (X - self.center[present]) * self.factor[present]
